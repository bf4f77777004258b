package cli

import (
	"io"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/formula"
	"tensorctl/internal/kernel"
	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/output"
	"tensorctl/internal/reduce"
	"tensorctl/internal/tensor"
)

// onDevice does a command's work with the device open and the progress bar on.
//
// The device comes before the operands so that the stages of a pipeline start
// their GPUs at once, not each after its input has begun.
func (a *app) onDevice(work func(kernel.Device) error) error {
	device, err := a.openDevice()
	if err != nil {
		return err
	}
	defer device.Close() //nolint:errcheck // the result no longer depends on it
	if !a.quiet {
		a.bar = startProgressBar(a.stderr, &a.progress)
		defer a.bar.stop()
	}
	return work(device)
}

// folding is onDevice for a command that sums tensors up.
func (a *app) folding(work func(reduce.Folder) error) error {
	return a.onDevice(func(device kernel.Device) error {
		processor, err := openCPU()
		if err != nil {
			return err
		}
		return work(reduce.Folder{Engine: a.engine(device), CPU: processor})
	})
}

func (a *app) engine(device kernel.Device) engine.Engine {
	return engine.Engine{Device: device, Threads: a.threadCount(), Progress: &a.progress}
}

// recipe makes a command's result of its operands.
type recipe func(*formula.Formula, []formula.Term) (formula.Term, error)

// evaluate writes what build makes of the operands that args name.
func (a *app) evaluate(options output.Options, overflow convert.Policy, args []string, build recipe) error {
	return a.onDevice(func(device kernel.Device) error {
		operands, err := a.operands.Open(args...)
		if err != nil {
			return err
		}
		result, err := build.apply(formula.New(overflow, a.warn), operands)
		if err != nil {
			return err
		}
		return a.compute(device, options, result)
	})
}

func (build recipe) apply(f *formula.Formula, operands []*operand.Operand) (_ formula.Result, err error) {
	terms := make([]formula.Term, len(operands))
	for i, operand := range operands {
		if terms[i], err = f.Operand(operand); err != nil {
			return formula.Result{}, err
		}
	}
	term, err := build(f, terms)
	if err != nil {
		return formula.Result{}, err
	}
	return f.Finish(term), nil
}

// compute runs a job into its output.
func (a *app) compute(device kernel.Device, options output.Options, result formula.Result) error {
	var tallies []kernel.Tally
	err := a.write(options, npy.TypeOf(result.DType, false), result.Job.Shape, func(out *output.Output) (err error) {
		result.Job.Order = out.Order
		tallies, err = a.engine(device).Run(result.Job, out)
		return result.Explain(err)
	})
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings(tallies) {
		a.warn(warning)
	}
	return nil
}

// write is the last step of a command, and ends its progress bar.
func (a *app) write(options output.Options, element npy.Type, shape tensor.Shape, fill func(*output.Output) error) error {
	return output.Write(options, a.stdout, element, shape, func(out *output.Output) error {
		defer a.bar.stop()
		if streamsToTerminal := out.Style.Columns > 0 && out.Wanted() == nil; streamsToTerminal {
			a.bar.stop()
		}
		// What was spooled to measure an operand is work too.
		a.progress.Total.Store(a.progress.Done.Load())
		return fill(out)
	})
}

// save writes a stored operand as convert would, as one job among many: to w
// unless the options have a path.
func save(e engine.Engine, in *operand.Operand, options output.Options, w io.Writer) error {
	result, err := conversion(0, false).apply(formula.New(0, nil), []*operand.Operand{in})
	if err != nil {
		return err
	}
	return output.Write(options, w, npy.TypeOf(result.DType, false), in.Shape, func(out *output.Output) error {
		_, err := e.Run(result.Job, out)
		return err
	})
}
