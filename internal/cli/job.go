package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"tensorctl/internal/convert"
	"tensorctl/internal/cpu"
	"tensorctl/internal/engine"
	"tensorctl/internal/formula"
	"tensorctl/internal/gpu"
	"tensorctl/internal/kernel"
	"tensorctl/internal/npy"
	"tensorctl/internal/output"
)

// compute runs the job that build returns and writes its result.
func (a *app) compute(options output.Options, build func() (formula.Result, error)) error {
	// The device comes first so that the stages of a pipeline start their GPUs
	// at once, not each after its input has begun.
	device, err := a.openDevice()
	if err != nil {
		return err
	}
	defer device.Close() //nolint:errcheck // the result no longer depends on it

	result, err := build()
	if err != nil {
		return err
	}
	out, err := output.Open(options, a.stdout, npy.TypeOf(result.DType, false), result.Job.Shape)
	if err != nil {
		return err
	}
	defer out.Discard()
	result.Job.Order = out.Order

	var progress engine.Progress
	if streamsToTerminal := out.Style.Columns > 0 && out.Wanted() == nil; !a.quiet && !streamsToTerminal {
		a.bar = startProgressBar(a.stderr, &progress)
	}
	tallies, err := engine.Engine{Device: device, Threads: a.threadCount(), Progress: &progress}.Run(result.Job, out)
	a.bar.stop()
	if err != nil {
		return result.Explain(err)
	}
	if err := out.Commit(); err != nil {
		return err
	}
	for _, warning := range result.Warnings(tallies) {
		a.warn(warning)
	}
	return nil
}

// evaluate is compute for a formula.
func (a *app) evaluate(options output.Options, overflow convert.Policy, build func(*formula.Formula) (formula.Term, error)) error {
	return a.compute(options, func() (formula.Result, error) {
		f := formula.New(overflow, a.warn)
		term, err := build(f)
		if err != nil {
			return formula.Result{}, err
		}
		return f.Finish(term), nil
	})
}

func (a *app) term(f *formula.Formula, arg string) (formula.Term, error) {
	operand, err := a.operands.Open(arg)
	if err != nil {
		return formula.Term{}, err
	}
	return f.Operand(operand)
}

func (a *app) threadCount() int { return cmp.Or(a.threads, runtime.GOMAXPROCS(0)) }

func (a *app) openDevice() (kernel.Device, error) {
	name := strings.ToLower(cmp.Or(a.device, os.Getenv("TENSORCTL_DEVICE"), "cpu"))
	if name == "cpu" {
		return openCPU()
	}
	kind, number, numbered := strings.Cut(name, ":")
	index, err := strconv.ParseUint(number, 10, 16)
	if kind != "cuda" || numbered && err != nil {
		source := "--device"
		if a.device == "" {
			source = "TENSORCTL_DEVICE"
		}
		return nil, fmt.Errorf("%s %q: write cpu, cuda or cuda:N", source, name)
	}
	device, err := a.openGPU(int(index))
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w; --device=cpu gives the same bytes", name, err)
	}
	return device, nil
}

func (a *app) openGPU(index int) (*gpu.Device, error) {
	driver, err := a.loadCUDA()
	if err != nil {
		return nil, err
	}
	return gpu.Open(driver, index)
}

func openCPU() (*cpu.Device, error) {
	limit, err := cpu.ParseLevel(cmp.Or(os.Getenv("TENSORCTL_CPU"), cpu.AVX512.String()))
	if err != nil {
		return nil, fmt.Errorf("TENSORCTL_CPU: %w", err)
	}
	return cpu.New(limit), nil
}
