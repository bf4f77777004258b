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

// PowU returns base^exponent for unsigned integers, wrapped, and a mask that is
// set where it did not fit the lane.
func PowU(base, exponent kernel.Value) (power, wrapped kernel.Value) {
	const result, resultWrapped, square, squareWrapped, bitsLeft = 0, 1, 2, 3, 4
	n := base.Int
	wraps := func(x, y kernel.Value) kernel.Value { return MulHigh(x, y, false).IsZero().Not() }
	state := kernel.While([]kernel.Value{result: n(1), resultWrapped: n(0), square: base, squareWrapped: n(0), bitsLeft: exponent},
		func(s []kernel.Value) kernel.Value { return s[bitsLeft].IsZero().Not() },
		func(s []kernel.Value) []kernel.Value {
			skip := s[bitsLeft].And(n(1)).IsZero()
			return []kernel.Value{
				result:        skip.Select(s[result], s[result].Mul(s[square])),
				resultWrapped: s[resultWrapped].Or(s[squareWrapped].Or(wraps(s[result], s[square])).AndNot(skip)),
				square:        s[square].Mul(s[square]),
				squareWrapped: s[squareWrapped].Or(wraps(s[square], s[square])),
				bitsLeft:      s[bitsLeft].ShrU(n(1)),
			}
		})
	return state[result], state[resultWrapped]
}
