package compare

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
	"tensorctl/internal/vmath"
)

// distance is |actual - expected| and |expected|, as F64, both times unit.
type distance struct {
	error, size kernel.Value
	unit        kernel.Value // 1, or a quarter where either would overflow
}

func (p pair) distance() distance {
	x, y := p.wide()
	measure := func(scale func(kernel.Value) kernel.Value) []kernel.Value {
		apart, size := make([]kernel.Value, len(x)), make([]kernel.Value, len(x))
		for i := range x {
			apart[i], size[i] = scale(x[i]).Sub(scale(y[i])), scale(y[i])
		}
		return []kernel.Value{length(apart), length(size), scale(x[0].Float(1))}
	}
	d := measure(func(x kernel.Value) kernel.Value { return x })
	if p.hasLong() {
		d[0] = p.longError()
	}
	if p.actual.DType.Part() == tensor.Float64 || p.expected.DType.Part() == tensor.Float64 {
		d = kernel.If(d[0].Add(d[1]).IsInf(), func() []kernel.Value {
			return measure(func(x kernel.Value) kernel.Value { return x.Mul(x.Float(0.25)) })
		}, d...)
	}
	return distance{d[0], d[1], d[2]}
}

func length(parts []kernel.Value) kernel.Value {
	if len(parts) == 1 {
		return parts[0].Abs()
	}
	return vmath.Hypot(parts[0], parts[1])
}

func (d distance) allowed(atol, rtol float64) kernel.Value {
	absolute, relative := d.unit.Mul(d.unit.Float(atol)), d.size.Mul(d.size.Float(rtol))
	switch {
	case rtol == 0:
		return absolute
	case atol == 0:
		return relative
	}
	return absolute.Add(relative)
}

func (d distance) absolute() kernel.Value { return d.unscaled(d.error) }

func (d distance) unscaled(x kernel.Value) kernel.Value { return x.Mul(d.unit.Float(1).Div(d.unit)) }

// relative returns an rtol that is just enough on its own.
func (d distance) relative() kernel.Value {
	ratio := d.error.Div(d.size)
	return nextUpWhere(ratio.Mul(d.size).Lt(d.error), ratio).AndNot(d.error.IsZero())
}

// excess returns an atol that is just enough beside rtol, or less than 0.
func (d distance) excess(rtol float64) kernel.Value {
	allowed := d.allowed(0, rtol)
	rest := d.error.Sub(allowed)
	return d.unscaled(nextUpWhere(rest.Add(allowed).Lt(d.error).And(rest.Gt(rest.Float(0))), rest))
}

// nextUpWhere moves a finite x, from 0 up, to the next float where the I64 mask is set.
func nextUpWhere(mask, x kernel.Value) kernel.Value { return x.Bits().Sub(mask).As(kernel.F64) }

// hasLong reports whether either is a 64-bit integer, which would lose digits in an F64.
func (p pair) hasLong() bool { return !p.actual.DType.FitsFloat64() || !p.expected.DType.FitsFloat64() }

func (p pair) longError() kernel.Value {
	if p.actual.DType.Kind() <= tensor.Integer && p.expected.DType.Kind() <= tensor.Integer {
		// Rounded up, it exceeds a tolerance only if the true error does.
		gap, carry := p.gap(p.actual, p.expected)
		rounded := gap.ToFloatU()
		back := p.Cast(convert.Value{DType: tensor.Float64, Re: rounded}, tensor.Uint64, convert.Saturate).Re
		return carry.Select(nextUpWhere(carry, rounded.Add(rounded.Float(0x1p64))), nextUpWhere(back.LtU(gap), rounded))
	}
	long, other := p.actual, p.expected
	if long.DType.FitsFloat64() {
		long, other = other, long
	}
	// Both pieces of the integer are exact, and so is a difference that is small.
	size := p.Widen(long)[0].Abs()
	low := long.Re.And(long.Re.Int(1<<11 - 1)).And(size.Ge(size.Float(0x1p53)))
	long.Re = long.Re.Sub(low)
	apart := p.Widen(other)
	apart[0] = apart[0].Sub(p.Widen(long)[0]).Sub(low.ToFloat(kernel.F64))
	return length(apart)
}
