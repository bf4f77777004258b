package formula

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/literal"
	"tensorctl/internal/random"
	"tensorctl/internal/tensor"
	"tensorctl/internal/vmath"
)

// Distribution turns draws into values. Users keep its bytes in golden files, so
// no step of it, nor their order, may ever change.
type Distribution struct {
	Name   string
	values func(d drawing, first, second literal.Number) (convert.Value, error)
}

// Distributions lists them all.
var Distributions = []Distribution{{"uniform", drawing.uniform}, {"int", drawing.integer}, {"normal", drawing.normal}}

// Random returns a shape full of values from a distribution with two parameters.
func (f *Formula) Random(from Distribution, first, second literal.Number, shape tensor.Shape, stream random.Stream) (Term, error) {
	term := Term{name: fmt.Sprintf("random %s %s %s", from.Name, first.Text, second.Text), shape: shape}
	_, err := shape.Bytes(int64(tensor.Uint64.Size()))
	if err == nil {
		err = finiteReals(first, second)
	}
	if err == nil {
		term.value, err = from.values(drawing{f, shape, stream}, first, second)
	}
	if err != nil {
		return Term{}, fmt.Errorf("%s: %w", term.name, err)
	}
	return term, nil
}

// drawing is where a distribution gets its draws.
type drawing struct {
	formula *Formula
	shape   tensor.Shape
	stream  random.Stream
}

func (d drawing) draw(stream random.Stream) kernel.Value {
	return d.formula.input(stream.Tensor(d.shape)).Re
}

// fraction returns the top 53 bits of each draw as a float from 0 up to 1.
func (d drawing) fraction(stream random.Stream) kernel.Value {
	r := d.draw(stream)
	whole := r.ShrU(r.Int(11)).ToFloat(kernel.F64)
	return whole.Mul(whole.Float(0x1p-53))
}

func (d drawing) uniform(low, high literal.Number) (convert.Value, error) {
	span := high.Re - low.Re
	switch {
	case span < 0:
		return convert.Value{}, errors.New("HIGH is below LOW; swap them")
	case math.IsInf(span, 0):
		return convert.Value{}, errors.New("HIGH - LOW is too large for float64; narrow the range")
	}
	u := d.fraction(d.stream)
	return convert.FromFloat(tensor.Float64, u.Float(low.Re).Add(u.Float(span).Mul(u))), nil
}

func (d drawing) integer(low, high literal.Number) (convert.Value, error) {
	if low.Int == nil || high.Int == nil {
		return convert.Value{}, errors.New("LOW and HIGH must be integers, with no point or exponent; for floats, use random uniform")
	}
	span, last := new(big.Int).Sub(high.Int, low.Int), new(big.Int).Sub(high.Int, big.NewInt(1))
	dtype := tensor.Int64
	switch {
	case span.Sign() <= 0:
		return convert.Value{}, errors.New("HIGH is excluded, so it must be above LOW")
	case low.Int.IsInt64() && last.IsInt64():
	case low.Int.IsUint64() && last.IsUint64():
		dtype = tensor.Uint64
	default:
		return convert.Value{}, errors.New("the range fits neither int64 nor uint64; narrow it")
	}
	offset := d.draw(d.stream)
	if span.IsUint64() { // otherwise it is 2^64
		offset = offset.MulHighU(offset.Word(span.Uint64()))
	}
	return convert.Value{DType: dtype, Re: offset.Add(offset.Word(lowWord(low.Int)))}, nil
}

// normal is the method of Box and Muller, less its second value.
func (d drawing) normal(mean, deviation literal.Number) (convert.Value, error) {
	if deviation.Re < 0 {
		return convert.Value{}, errors.New("STD is negative; give MEAN, then a deviation from 0 up")
	}
	even, odd := d.stream.Deal()
	u, v := d.fraction(even), d.fraction(odd)
	f := u.Float
	radius, cosine := f(-2).Mul(vmath.Log1p(u.Neg())).Sqrt(), vmath.Cos(f(2*math.Pi).Mul(v))
	return convert.FromFloat(tensor.Float64, f(mean.Re).Add(f(deviation.Re).Mul(radius).Mul(cosine))), nil
}
