package vmath

import "tensorctl/internal/kernel"

// Quotient returns x / y for integers, truncated. Dividing by 0 gives 0, and the
// lane's least value divided by -1 wraps.
func Quotient(x, y kernel.Value, signed bool) kernel.Value {
	zero := y.IsZero()
	if !signed {
		return quotientU(x, zero.Select(y.Int(1), y)).AndNot(zero)
	}
	negates := y.Eq(y.Int(-1))
	quotient := quotientS(x, zero.Or(negates).Select(y.Int(1), y))
	return negates.Select(x.Int(0).Sub(x), quotient).AndNot(zero)
}

// Vector units have no integer division, but an F64 quotient of 32-bit
// integers never rounds across a whole number.

func quotientS(x, y kernel.Value) kernel.Value {
	if x.Lane() == kernel.I64 {
		return x.Div(y)
	}
	return x.ToFloat(kernel.F64).Div(y.ToFloat(kernel.F64)).ToInt(kernel.I32)
}

func quotientU(x, y kernel.Value) kernel.Value {
	if x.Lane() == kernel.I64 {
		return x.DivU(y)
	}
	return x.FitU(kernel.I64).ToFloatU().Div(y.FitU(kernel.I64).ToFloatU()).ToInt(kernel.I64).Fit(kernel.I32)
}

// MulHigh returns the upper half of the double-width product of two integers.
func MulHigh(x, y kernel.Value, signed bool) kernel.Value {
	var high kernel.Value
	if x.Lane() == kernel.I64 {
		high = x.MulHighU(y)
	} else {
		product := x.FitU(kernel.I64).Mul(y.FitU(kernel.I64))
		high = product.ShrU(product.Int(32)).Fit(kernel.I32)
	}
	if !signed {
		return high
	}
	return high.Sub(y.And(x.IsNegative())).Sub(x.And(y.IsNegative()))
}
