package formula

import (
	"math/big"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/kernel"
	"tensorctl/internal/literal"
	"tensorctl/internal/ops"
	"tensorctl/internal/tensor"
)

// Named returns t under the text that it has in an expression. Messages about t,
// and about the checks that were added for it, then quote that.
func (f *Formula) Named(t Term, text string) Term {
	f.inExpression = true
	for len(f.origins) < f.builder.Checks() {
		f.origins = append(f.origins, text)
	}
	t.name = text
	return t
}

// Step is Apply inside an expression, where what is made of literals alone
// promotes as a literal does.
func (f *Formula) Step(op *ops.Op, operands ...Term) (Term, error) {
	if all(operands, Term.isNumber) {
		return f.fold(op, operands)
	}
	result, err := f.Apply(op, 0, operands...)
	result.ofLiterals = all(operands, Term.isLiteral)
	return result, err
}

func all(terms []Term, holds func(Term) bool) bool {
	return !slices.ContainsFunc(terms, func(t Term) bool { return !holds(t) })
}

// fold computes an operation on numbers at once, and returns a number.
func (f *Formula) fold(op *ops.Op, operands []Term) (Term, error) {
	isBool := func(t Term) bool { return t.literal.DType() == tensor.Bool }
	if all(operands, func(t Term) bool { return t.integer() != nil }) && !all(operands, isBool) {
		integers := make([]*big.Int, len(operands))
		for i, t := range operands {
			integers[i] = t.integer()
		}
		if n, err := op.Unbounded(integers); err != nil {
			return Term{}, err
		} else if n != nil {
			return number(literal.Integer(n)), nil
		}
	}
	return f.foldWith(func(alone *Formula) (Term, error) { return alone.Apply(op, 0, operands...) })
}

// integer returns the value of a number that is an integer or a bool, and nil for any other term.
func (t Term) integer() *big.Int {
	if !t.isNumber() {
		return nil
	}
	return t.literal.Values[0].Int
}

// foldWith runs a formula that has no inputs, with the errors and warnings of a job.
func (f *Formula) foldWith(build func(alone *Formula) (Term, error)) (Term, error) {
	alone := New(f.overflow, f.warn)
	alone.inExpression = true // so that its advice is an expression's
	term, err := build(alone)
	if err != nil {
		return Term{}, err
	}
	result := alone.Finish(alone.Named(term, term.name))
	program := result.Job.Program
	outputs, findings := program.Trace(nil)
	if slices.ContainsFunc(findings, program.IsFatal) {
		return Term{}, result.Explain(&engine.CheckError{Findings: findings})
	}
	tallies := make([]kernel.Tally, len(program.Checks))
	for _, finding := range findings {
		tallies[finding.Check].Count = 1
	}
	for _, warning := range result.Warnings(tallies) {
		f.warn(warning)
	}
	return number(literal.Decode(result.DType, outputs[0])), nil
}

// Where returns x where condition is not zero, and y elsewhere.
func (f *Formula) Where(condition, x, y Term) (Term, error) {
	operands := []Term{condition, x, y}
	if all(operands, Term.isNumber) {
		return f.foldWith(func(alone *Formula) (Term, error) { return alone.choose(condition, x, y) })
	}
	result, err := f.choose(condition, x, y)
	result.ofLiterals = all(operands, Term.isLiteral)
	return result, err
}

func (f *Formula) choose(condition, x, y Term) (Term, error) {
	shape, err := broadcast([]Term{condition, x, y})
	if err != nil {
		return Term{}, err
	}
	if condition, err = f.Convert(condition, tensor.Bool, false); err != nil {
		return Term{}, err
	}
	choices := []Term{x, y}
	types := typesOf(choices)
	dtype := ops.Common(types[0], types[1])
	var values [2]convert.Value
	for i, t := range choices {
		if values[i], err = f.adopt(t, types[i], dtype); err != nil {
			return Term{}, err
		}
		values[i] = f.builder.Cast(values[i], dtype, convert.Wrap)
	}
	return Term{shape: shape, value: convert.Select(condition.value.Re.IsZero(), values[1], values[0])}, nil
}

// Clip returns minimum(maximum(x, low), high). As in NumPy, an integer bound
// that no element can reach need not fit x's dtype.
func (f *Formula) Clip(x, low, high Term) (Term, error) {
	if _, err := broadcast([]Term{x, low, high}); err != nil {
		return Term{}, err
	}
	if dtype := typesOf([]Term{x})[0].DType; !x.isNumber() && dtype.Kind() == tensor.Integer {
		least, greatest := dtype.Limits()
		low, high = within(low, big.NewInt(least), -1), within(high, new(big.Int).SetUint64(greatest), +1)
	}
	raised, err := f.Step(ops.Named("maximum"), x, low)
	if err != nil {
		return Term{}, err
	}
	raised.name = x.name
	return f.Step(ops.Named("minimum"), raised, high)
}

// within replaces an integer bound by limit if it lies beyond that, on the given side.
func within(bound Term, limit *big.Int, side int) Term {
	if n := bound.integer(); n != nil && n.Cmp(limit) == side {
		return number(literal.Integer(limit))
	}
	return bound
}
