package ops

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
)

// ordered returns an integer in a form that signed comparisons put in order.
func ordered(v convert.Value) kernel.Value {
	if v.DType.Digits() == 8*v.Re.Lane().Size() {
		return v.Re.Xor(v.Re.SignBit())
	}
	return v.Re
}

// compareInts is exact also for int64 against uint64, which no dtype unites.
func compareInts(holds binary) body {
	return func(_ call, x, y convert.Value) convert.Value {
		if x.DType == y.DType {
			return convert.FromMask(holds(ordered(x), ordered(y)))
		}
		a, b := x.Re, y.Re
		// Unless a top bit is set, the two agree as signed. If one is, it is
		// on a negative or on a huge operand, and the signed one is the lesser.
		apart := holds(a.Int(0), a.Int(1))
		if y.DType.Signed() {
			apart = holds(a.Int(1), a.Int(0))
		}
		return convert.FromMask(a.Or(b).IsNegative().Select(apart, holds(a, b)))
	}
}

func compareFloats(holds binary) body {
	return func(_ call, x, y convert.Value) convert.Value {
		return convert.FromMask(holds(x.Float(), y.Float()))
	}
}

func compareComplexes(negate bool) body {
	return func(_ call, x, y convert.Value) convert.Value {
		equal := x.Re.Eq(y.Re).And(x.Im.Eq(y.Im))
		if negate {
			equal = equal.Not()
		}
		return convert.FromMask(equal)
	}
}
