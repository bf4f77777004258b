package compare

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
)

// pair is an actual and an expected element in a program under construction.
// The masks that its methods return are all I32.
type pair struct {
	*convert.Builder
	actual, expected convert.Value
}

// newPair starts a program. If the two are one tensor, it has one input.
func newPair(actual, expected tensor.DType, oneTensor bool) pair {
	p := pair{Builder: convert.NewBuilder()}
	p.actual = p.Input(actual)
	if p.expected = p.actual; !oneTensor {
		p.expected = p.Input(expected)
	}
	return p
}

func mask(x kernel.Value) kernel.Value { return x.Fit(kernel.I32) }

// every returns the mask that is set where test holds for each two parts.
func every(x, y []kernel.Value, test func(x, y kernel.Value) kernel.Value) kernel.Value {
	holds := test(x[0], y[0])
	if len(x) > 1 {
		holds = holds.And(test(x[1], y[1]))
	}
	return mask(holds)
}

func (p pair) finite() kernel.Value {
	return mask(p.actual.IsFinite()).And(mask(p.expected.IsFinite()))
}

// wide returns both as equally many F64 parts.
func (p pair) wide() (actual, expected []kernel.Value) {
	dtype := max(p.actual.DType, p.expected.DType, tensor.Float64)
	if dtype.Kind() == tensor.Complex {
		dtype = tensor.Complex128
	}
	return p.Cast(p.actual, dtype, convert.Wrap).Numbers(), p.Cast(p.expected, dtype, convert.Wrap).Numbers()
}

// equal is set where the values are equal, or NaN in the same parts.
func (p pair) equal() kernel.Value {
	x, y := p.actual.Numbers(), p.expected.Numbers()
	if p.actual.DType != p.expected.DType {
		if p.hasLong() {
			return mask(p.distance().error.IsZero())
		}
		x, y = p.wide()
	}
	return every(x, y, func(x, y kernel.Value) kernel.Value {
		if !x.Lane().IsFloat() {
			return x.Eq(y)
		}
		return x.Eq(y).Or(x.IsNumber().Or(y.IsNumber()).Not())
	})
}

// sameBits is for one dtype.
func (p pair) sameBits() kernel.Value {
	if p.actual.Re.Lane() == kernel.I16 {
		return p.actual.Re.Fit(kernel.I32).Eq(p.expected.Re.Fit(kernel.I32))
	}
	return every(p.actual.Numbers(), p.expected.Numbers(), func(x, y kernel.Value) kernel.Value { return x.Bits().Eq(y.Bits()) })
}

// fails is set where an element does not pass.
func (p pair) fails(t Tolerance) kernel.Value {
	if t.Bitwise {
		return p.sameBits().Not()
	}
	differs := p.equal().Not()
	switch {
	case t.Unlimited:
		return differs.AndNot(p.finite())
	case t.Atol == 0 && t.Rtol == 0 && t.ULP == nil:
		return differs
	}
	return kernel.If(differs, func() []kernel.Value {
		return []kernel.Value{p.finite().And(p.within(t)).Not()}
	}, differs)[0]
}

// within is for finite elements.
func (p pair) within(t Tolerance) kernel.Value {
	var near []kernel.Value
	if t.Atol > 0 || t.Rtol > 0 {
		d := p.distance()
		near = append(near, mask(d.error.Le(d.allowed(t.Atol, t.Rtol))))
	}
	if t.ULP != nil {
		steps := p.steps()
		near = append(near, mask(steps.Word(*t.ULP).LtU(steps)).Not())
	}
	if len(near) > 1 {
		return near[0].Or(near[1])
	}
	return near[0]
}
