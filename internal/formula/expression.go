package formula

import (
	"math/big"
	"slices"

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

// Step is Apply inside an expression.
func (f *Formula) Step(op *ops.Op, operands ...Term) (Term, error) {
	isBool := func(t Term) bool { return t.literal.DType() == tensor.Bool }
	if all(operands, func(t Term) bool { return t.integer() != nil }) && !all(operands, isBool) {
		integers := make([]*big.Int, len(operands))
		for i, t := range operands {
			integers[i] = t.integer()
		}
		switch n, err := op.Unbounded(integers); {
		case err != nil:
			return Term{}, err
		case n != nil:
			return number(literal.Integer(n)), nil
		}
	}
	return f.keepWeak(operands, func(f *Formula) (Term, error) { return f.Apply(op, 0, operands...) })
}

// keepWeak builds a term so that, if its operands are literals, it promotes as one.
func (f *Formula) keepWeak(operands []Term, build func(*Formula) (Term, error)) (Term, error) {
	if all(operands, Term.isNumber) {
		return f.fold(build)
	}
	result, err := build(f)
	result.ofLiterals = all(operands, Term.isLiteral)
	return result, err
}

func all(terms []Term, holds func(Term) bool) bool {
	return !slices.ContainsFunc(terms, func(t Term) bool { return !holds(t) })
}

// integer returns the value of a number that is an integer or a bool, and nil for any other term.
func (t Term) integer() *big.Int {
	if !t.isNumber() {
		return nil
	}
	return t.literal.Values[0].Int
}

// fold computes a term that has no inputs at once, with the errors and warnings
// of a job, and returns it as a number.
func (f *Formula) fold(build func(*Formula) (Term, error)) (Term, error) {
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
