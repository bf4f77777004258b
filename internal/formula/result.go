package formula

import (
	"errors"
	"fmt"
	"strings"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
	"tensorctl/internal/text"
)

// Result is a finished formula.
type Result struct {
	Job    engine.Job
	DType  tensor.DType
	name   string
	faults []convert.Fault
}

// Explain puts an engine.CheckError into words, and returns any other error as it is.
func (r Result) Explain(err error) error {
	failed, ok := errors.AsType[*engine.CheckError](err)
	if !ok {
		return err
	}
	fault := r.faults[failed.Check]
	values := make([]string, len(fault.Operands))
	for i, dtype := range fault.Operands {
		values[i] = text.Number(dtype, failed.Witnesses[i])
	}
	what := strings.Join(values, ", ")
	if fault.Operation != "" {
		what = fault.Operation + "(" + what + ")"
	}
	if len(failed.Index) > 0 {
		what += " at index " + failed.Index.String()
	}

	const policies = "--overflow warn, wrap or saturate"
	switch fault.Cause {
	case convert.DividesByZero:
		return fmt.Errorf("%s: %s divides by zero; %s makes such results 0", r.name, what, policies)
	case convert.Overflows:
		return fmt.Errorf("%s: %s does not fit %s; %sallow it with %s", r.name, what, withRange(fault.Result), widen(fault), policies)
	}
	if from := fault.Operands[0]; from.Kind() == tensor.Complex && fault.Result.Kind() != tensor.Complex &&
		from.Part().Float(tensor.Bits(failed.Witnesses[0][from.Part().Size():])) != 0 {
		return fmt.Errorf("%s: %s has an imaginary part, so it does not fit %s; drop it with %s", r.name, what, fault.Result, policies)
	}
	return fmt.Errorf("%s: %s does not fit %s; choose another --dtype, or allow it with %s",
		r.name, what, withRange(fault.Result), policies)
}

// Warnings returns a line for each check that was set.
func (r Result) Warnings(tallies []kernel.Tally) []string {
	var warnings []string
	for check, tally := range tallies {
		if tally.Count == 0 {
			continue
		}
		count := fmt.Sprintf("%d of %d elements", tally.Count, r.Job.Shape.Count())
		if len(r.Job.Shape) > 0 {
			count += fmt.Sprintf(", first at index %s,", r.Job.Index(tally.First))
		}
		warnings = append(warnings, fmt.Sprintf("%s: %s %s", r.name, count, consequence(r.faults[check])))
	}
	return warnings
}

func consequence(fault convert.Fault) string {
	switch from, to := fault.Operands[0], fault.Result; {
	case fault.Cause == convert.DividesByZero:
		return "divided by zero and became 0"
	case fault.Cause == convert.Overflows:
		return fmt.Sprintf("overflowed %s and wrapped; %schoose --overflow wrap, saturate or error", to, widen(fault))
	case from.Kind() == tensor.Complex && to.Kind() != tensor.Complex:
		return fmt.Sprintf("had an imaginary part or did not fit %s", to)
	case to.Kind() != tensor.Integer:
		return fmt.Sprintf("did not fit %s and became infinite", to)
	case from.Kind() == tensor.Integer:
		return fmt.Sprintf("did not fit %s and wrapped", to)
	default:
		return fmt.Sprintf("did not fit %s and were clamped (NaN to 0)", to)
	}
}

// widen suggests a dtype in which an operation that overflowed does not.
func widen(fault convert.Fault) string {
	narrow := fault.Result
	for _, wide := range tensor.DTypes() {
		signed := narrow.Signed() || fault.Operation == "sub"
		if wide.Kind() == tensor.Integer && wide.Size() == 2*narrow.Size() && wide.Signed() == signed {
			return fmt.Sprintf("widen with --dtype %s, or ", wide)
		}
	}
	if fault.Operation == "truncdiv" {
		return ""
	}
	return "widen with --dtype float64, or "
}

// withRange returns a dtype's name and the values that it holds.
func withRange(dtype tensor.DType) string {
	if dtype.Kind() <= tensor.Integer {
		least, greatest := dtype.Limits()
		return fmt.Sprintf("%s (%d to %d)", dtype, least, greatest)
	}
	return fmt.Sprintf("%s (up to %.5g)", dtype, dtype.MaxFloat())
}
