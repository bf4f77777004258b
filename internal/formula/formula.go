// Package formula turns operands and operations into one job for the engine. It
// gives literals their dtypes, broadcasts shapes, and puts failed checks into words.
package formula

import (
	"cmp"
	"fmt"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/literal"
	"tensorctl/internal/operand"
	"tensorctl/internal/ops"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// Formula is a job under construction.
type Formula struct {
	builder  *convert.Builder
	inputs   []*source.Tensor
	loaded   map[*operand.Operand]Term
	overflow convert.Policy
	warn     func(message string)
}

// Term is a tensor in a formula.
type Term struct {
	name    string
	shape   tensor.Shape
	value   convert.Value
	literal *literal.Tensor // in place of value, until it adopts a dtype
}

// New starts a formula. Without an overflow policy, conversions fail and
// integer arithmetic warns.
func New(overflow convert.Policy, warn func(message string)) *Formula {
	return &Formula{builder: convert.NewBuilder(), loaded: map[*operand.Operand]Term{}, overflow: overflow, warn: warn}
}

// Operand returns the term for an operand, which is read once however often it is used.
func (f *Formula) Operand(o *operand.Operand) (Term, error) {
	term, ok := f.loaded[o]
	if ok {
		return term, nil
	}
	term = Term{name: o.Name, shape: o.Shape, literal: o.Literal}
	if o.Literal == nil {
		stored, err := o.Tensor()
		if err != nil {
			return Term{}, err
		}
		term.value = f.input(stored)
	}
	f.loaded[o] = term
	return term, nil
}

func (f *Formula) input(t *source.Tensor) convert.Value {
	f.inputs = append(f.inputs, t)
	return f.builder.Input(t.DType)
}

// Apply returns op(x, y), as the dtype want unless that is 0.
func (f *Formula) Apply(op *ops.Op, x, y Term, want tensor.DType) (Term, error) {
	shape, err := tensor.Broadcast(x.shape, y.shape)
	if err != nil {
		return Term{}, fmt.Errorf("%s of shape %s and %s of shape %s do not broadcast: %w", x.name, x.shape, y.name, y.shape, err)
	}
	result := Term{name: fmt.Sprintf("%s(%s, %s)", op.Name, x.name, y.name), shape: shape}
	signature, err := op.Resolve(x.typeBeside(y), y.typeBeside(x), want)
	if err != nil {
		return Term{}, fmt.Errorf("%s and %s: %w", x.name, y.name, err)
	}
	if op.Group == ops.Comparison {
		x, y, signature = standIns(x, y, signature)
	}
	if x, err = f.adopt(x, y, signature[0]); err != nil {
		return Term{}, err
	}
	if y, err = f.adopt(y, x, signature[1]); err != nil {
		return Term{}, err
	}
	result.value = op.Apply(f.builder, signature, cmp.Or(f.overflow, convert.Warn), x.value, y.value)
	return f.Convert(result, want, false)
}

// Convert returns t as the dtype to, or as its own if that is 0. With round,
// floats first go to the nearest whole number.
func (f *Formula) Convert(t Term, to tensor.DType, round bool) (Term, error) {
	t, err := f.typed(t)
	if err != nil {
		return Term{}, err
	}
	if round {
		t.value = convert.Round(t.value)
	}
	t.value = f.builder.Cast(t.value, cmp.Or(to, t.value.DType), cmp.Or(f.overflow, convert.Error))
	return t, nil
}

// Finish returns the job that computes a term, which Convert or a method that
// takes a dtype returned. The formula must not be used again.
func (f *Formula) Finish(t Term) Result {
	program, faults := f.builder.Finish(t.value)
	return Result{
		Job:   engine.Job{Program: program, Inputs: f.inputs, Shape: t.shape},
		DType: t.value.DType, name: t.name, faults: faults,
	}
}

// Copy returns the job that moves stored elements and changes no bit, not even a bool's.
func Copy(o *operand.Operand) (Result, error) {
	t, err := o.Tensor()
	if err != nil {
		return Result{}, err
	}
	return Result{Job: engine.Job{Program: convert.Copy(t.DType), Inputs: []*source.Tensor{t}, Shape: o.Shape}, DType: t.DType}, nil
}
