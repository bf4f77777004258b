package ops

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/vmath"
)

type binary func(x, y kernel.Value) kernel.Value

func bitwise(combine binary) body {
	return func(_ call, x, y convert.Value) convert.Value {
		x.Re = combine(x.Re, y.Re)
		return x
	}
}

func shiftLeft(_ call, x, count convert.Value) convert.Value {
	x.Re = convert.WrapInt(x.DType, x.Re.Shl(count.Re))
	return x
}

func shiftRight(_ call, x, count convert.Value) convert.Value {
	if x.DType.Signed() {
		x.Re = x.Re.Shr(count.Re)
	} else {
		x.Re = x.Re.ShrU(count.Re)
	}
	return x
}

func pickInt(prefers binary) body {
	return func(_ call, x, y convert.Value) convert.Value {
		x.Re = prefers(ordered(x), ordered(y)).Select(x.Re, y.Re)
		return x
	}
}

// outcome is the result of integer arithmetic in the operands' lane.
type outcome struct {
	result   kernel.Value
	leftLane kernel.Value // set where the true result does not fit the lane
	tooLow   kernel.Value // where it does not fit, set if it is below the range
}

func addInts(c call, x, y convert.Value) convert.Value {
	a, b := x.Re, y.Re
	sum := a.Add(b)
	if x.DType.Signed() {
		return c.fit(outcome{sum, sum.Xor(a).And(sum.Xor(b)).IsNegative(), b.IsNegative()}, x, y)
	}
	return c.fit(outcome{sum, sum.LtU(a), a.Int(0)}, x, y)
}

func subInts(c call, x, y convert.Value) convert.Value {
	a, b := x.Re, y.Re
	difference := a.Sub(b)
	if x.DType.Signed() {
		return c.fit(outcome{difference, a.Xor(b).And(a.Xor(difference)).IsNegative(), a.IsNegative()}, x, y)
	}
	return c.fit(outcome{difference, a.LtU(b), a.Int(-1)}, x, y)
}

func mulInts(c call, x, y convert.Value) convert.Value {
	a, b := x.Re, y.Re
	product, high := a.Mul(b), vmath.MulHigh(a, b, x.DType.Signed())
	if x.DType.Signed() {
		return c.fit(outcome{product, high.Ne(product.IsNegative()), a.Xor(b).IsNegative()}, x, y)
	}
	return c.fit(outcome{product, high.IsZero().Not(), a.Int(0)}, x, y)
}

// fit applies the overflow policy to the outcome of an operation on x and y.
func (c call) fit(o outcome, x, y convert.Value) convert.Value {
	dtype := x.DType
	result, overflowed := convert.WrapInt(dtype, o.result), o.leftLane
	if dtype.Size() < o.result.Lane().Size() {
		overflowed = result.Ne(o.result) // the lane holds every result of narrower operands
	}
	c.Report(c.policy, overflowed, convert.Fault{Cause: convert.Overflows, Operation: c.op.Name, Result: dtype}, x, y)
	if c.policy == convert.Saturate {
		least, greatest := dtype.Limits()
		result = overflowed.Select(o.tooLow.Select(result.Int(least), result.Word(greatest)), result)
	}
	return convert.Value{DType: dtype, Re: result}
}

// rounding is the direction in which an integer quotient goes.
type rounding bool

const (
	truncated rounding = false
	floored   rounding = true
)

func quotient(round rounding) body {
	return func(c call, x, y convert.Value) convert.Value {
		q, _ := c.divide(round, x, y)
		if !x.DType.Signed() {
			return convert.Value{DType: x.DType, Re: q}
		}
		return c.fit(outcome{q, x.Re.Eq(q.SignBit()).And(y.Re.Eq(q.Int(-1))), q.Int(0)}, x, y)
	}
}

func remainder(round rounding) body {
	return func(c call, x, y convert.Value) convert.Value {
		_, x.Re = c.divide(round, x, y)
		return x
	}
}

// divide returns the quotient and remainder, both 0 where the divisor is.
func (c call) divide(round rounding, x, y convert.Value) (q, rest kernel.Value) {
	a, b := x.Re, y.Re
	c.Report(c.policy, b.IsZero(), convert.Fault{Cause: convert.DividesByZero, Operation: c.op.Name, Result: x.DType}, x, y)
	q = vmath.Quotient(a, b, x.DType.Signed())
	rest = a.Sub(q.Mul(b)).AndNot(b.IsZero())
	if round == floored && x.DType.Signed() {
		// A set mask is -1.
		opposed := rest.Xor(b).IsNegative().AndNot(rest.IsZero())
		return q.Add(opposed), rest.Add(b.And(opposed))
	}
	return q, rest
}
