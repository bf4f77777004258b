package cli

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/formula"
	"tensorctl/internal/kernel"
	"tensorctl/internal/npy"
	"tensorctl/internal/output"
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

// evaluate writes the term that build makes of the operands that args name.
func (a *app) evaluate(options output.Options, overflow convert.Policy, args []string,
	build func(*formula.Formula, []formula.Term) (formula.Term, error),
) error {
	return a.onDevice(func(device kernel.Device) error {
		operands, err := a.operands.Open(args...)
		if err != nil {
			return err
		}
		f := formula.New(overflow, a.warn)
		terms := make([]formula.Term, len(operands))
		for i, operand := range operands {
			if terms[i], err = f.Operand(operand); err != nil {
				return err
			}
		}
		term, err := build(f, terms)
		if err != nil {
			return err
		}
		return a.compute(device, options, f.Finish(term))
	})
}

// compute runs a job into its output.
func (a *app) compute(device kernel.Device, options output.Options, result formula.Result) error {
	var tallies []kernel.Tally
	err := a.write(options, npy.TypeOf(result.DType, false), result.Job.Shape, func(out *output.Output) (err error) {
		result.Job.Order = out.Order
		tallies, err = engine.Engine{Device: device, Threads: a.threadCount(), Progress: &a.progress}.Run(result.Job, out)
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

// write opens an output and commits it if fill succeeds.
func (a *app) write(options output.Options, element npy.Type, shape tensor.Shape, fill func(*output.Output) error) error {
	out, err := output.Open(options, a.stdout, element, shape)
	if err != nil {
		return err
	}
	defer out.Discard()
	if streamsToTerminal := out.Style.Columns > 0 && out.Wanted() == nil; streamsToTerminal {
		a.bar.stop()
	}
	// What was spooled to measure an operand is work too.
	a.progress.Total.Store(a.progress.Done.Load())
	if err := fill(out); err != nil {
		return err
	}
	a.bar.stop()
	return out.Commit()
}
