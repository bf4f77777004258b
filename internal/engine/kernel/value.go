package kernel

import (
	"fmt"
	"math"
)

// Value is one element of a program under construction. Its methods add
// instructions to that program. Floating results round to nearest even and keep
// subnormals; integer results wrap. Integers are signed unless a name ends in U.
type Value struct {
	b    *Builder
	reg  Reg
	lane Lane
}

// Lane returns x's type.
func (x Value) Lane() Lane { return x.lane }

// Constant returns the bits of x, if they are the same for every element.
func (x Value) Constant() (word uint64, ok bool) {
	word, ok = x.b.constants[x.reg]
	return word, ok
}

// As returns the same bits as another lane of the same size. It costs nothing.
func (x Value) As(lane Lane) Value {
	if lane.Size() != x.lane.Size() {
		panic(fmt.Sprintf("kernel: %s viewed as %s", x.lane, lane))
	}
	x.lane = lane
	return x
}

// Bits returns x as the integer lane of its size.
func (x Value) Bits() Value { return x.As(x.lane.Bits()) }

// Word returns a constant of x's lane that has the low bits of word.
func (x Value) Word(word uint64) Value { return x.b.Bits(x.lane, word) }

// Int returns the constant n in x's integer lane.
func (x Value) Int(n int64) Value { return x.Word(uint64(n)) }

// Float returns the constant f in x's floating lane.
func (x Value) Float(f float64) Value {
	if x.lane == F32 {
		return x.Word(uint64(math.Float32bits(float32(f))))
	}
	return x.Word(math.Float64bits(f))
}

// SignBit returns the constant of x's lane that has only the top bit set.
func (x Value) SignBit() Value { return x.Word(1 << (8*x.lane.Size() - 1)) }

func (x Value) to(op Op, lane Lane, rest ...Value) Value {
	return x.b.Apply(Primitive{op, x.lane, lane}, append([]Value{x}, rest...)...)
}

func (x Value) same(op Op, rest ...Value) Value { return x.to(op, x.lane, rest...) }

func (x Value) bitwise(op Op, y Value) Value { return x.Bits().same(op, y.Bits()).As(x.lane) }

// Add returns x + y.
func (x Value) Add(y Value) Value { return x.same(Add, y) }

// Sub returns x - y.
func (x Value) Sub(y Value) Value { return x.same(Sub, y) }

// Mul returns x * y.
func (x Value) Mul(y Value) Value { return x.same(Mul, y) }

// MulHighU returns the upper half of the 128-bit product of two I64.
func (x Value) MulHighU(y Value) Value { return x.same(MulHighU, y) }

// Div returns x / y. For I64 it truncates, and the result is unspecified if y
// is 0 or the quotient does not fit.
func (x Value) Div(y Value) Value { return x.same(Div, y) }

// DivU is Div for unsigned I64.
func (x Value) DivU(y Value) Value { return x.same(DivU, y) }

// FMA returns x*y + z for F64, rounded once.
func (x Value) FMA(y, z Value) Value { return x.same(FMA, y, z) }

// Sqrt returns the square root of x.
func (x Value) Sqrt() Value { return x.same(Sqrt) }

// Ceil rounds x up to a whole number.
func (x Value) Ceil() Value { return x.same(Ceil) }

// Floor rounds x down to a whole number.
func (x Value) Floor() Value { return x.same(Floor) }

// Trunc rounds x towards zero to a whole number.
func (x Value) Trunc() Value { return x.same(Trunc) }

// RoundEven rounds x to the nearest whole number, ties to even.
func (x Value) RoundEven() Value { return x.same(RoundEven) }

// And returns the bits x & y, in x's lane.
func (x Value) And(y Value) Value { return x.bitwise(And, y) }

// AndNot returns the bits x &^ y, in x's lane.
func (x Value) AndNot(y Value) Value { return x.bitwise(AndNot, y) }

// Or returns the bits x | y, in x's lane.
func (x Value) Or(y Value) Value { return x.bitwise(Or, y) }

// Xor returns the bits x ^ y, in x's lane.
func (x Value) Xor(y Value) Value { return x.bitwise(Xor, y) }

// Not flips every bit.
func (x Value) Not() Value { return x.Xor(x.Int(-1)) }

// Shl returns x << count. In all shifts the count is unsigned, and one of the
// lane's width or more shifts every bit out.
func (x Value) Shl(count Value) Value { return x.same(Shl, count) }

// Shr returns x >> count, filling with the sign.
func (x Value) Shr(count Value) Value { return x.same(Shr, count) }

// ShrU returns x >> count, filling with zeros.
func (x Value) ShrU(count Value) Value { return x.same(ShrU, count) }

// Eq returns the mask x == y. All comparisons but Ne are false for a NaN.
func (x Value) Eq(y Value) Value { return x.to(Eq, x.lane.Bits(), y) }

// Ne returns the mask x != y.
func (x Value) Ne(y Value) Value { return x.Eq(y).Not() }

// Lt returns the mask x < y.
func (x Value) Lt(y Value) Value { return x.to(Lt, x.lane.Bits(), y) }

// LtU is Lt for unsigned integers.
func (x Value) LtU(y Value) Value { return x.same(LtU, y) }

// Le returns the mask x <= y.
func (x Value) Le(y Value) Value {
	if x.lane.IsFloat() {
		return x.to(Le, x.lane.Bits(), y)
	}
	return y.Lt(x).Not()
}

// Gt returns the mask x > y.
func (x Value) Gt(y Value) Value { return y.Lt(x) }

// Ge returns the mask x >= y.
func (x Value) Ge(y Value) Value { return y.Le(x) }

// IsZero returns the mask x == 0.
func (x Value) IsZero() Value { return x.Eq(x.Word(0)) }

// IsNegative returns the mask x < 0.
func (x Value) IsNegative() Value { return x.Lt(x.Word(0)) }

// IsNumber returns a mask that is set unless the float x is a NaN.
func (x Value) IsNumber() Value { return x.Eq(x) }

// IsInf returns a mask that is set where the float x is either infinity.
func (x Value) IsInf() Value { return x.Abs().Eq(x.Float(math.Inf(1))) }

// IsFinite returns a mask that is set where the float x is neither infinite nor a NaN.
func (x Value) IsFinite() Value { return x.Abs().Lt(x.Float(math.Inf(1))) }

// AtMost returns limit where the F64 x is above it, and x elsewhere, so a NaN is passed on.
func (x Value) AtMost(limit Value) Value { return x.same(AtMost, limit) }

// AtLeast returns limit where the F64 x is below it, and x elsewhere, so a NaN is passed on.
func (x Value) AtLeast(limit Value) Value { return x.same(AtLeast, limit) }

// Select returns a where the mask x is set and b elsewhere.
func (x Value) Select(a, b Value) Value {
	if word, constant := x.Constant(); constant {
		if word != 0 {
			return a
		}
		return b.As(a.lane)
	}
	return x.Fit(a.lane.Bits()).same(Select, a.Bits(), b.As(a.lane).Bits()).As(a.lane)
}

// Abs clears the sign of a float.
func (x Value) Abs() Value { return x.AndNot(x.SignBit()) }

// Neg flips the sign of a float.
func (x Value) Neg() Value { return x.Xor(x.SignBit()) }

// CopySign returns the magnitude of the float x with the sign of y.
func (x Value) CopySign(y Value) Value { return x.Abs().Or(y.And(y.SignBit())) }

// Fit returns the integer or mask x in another integer lane: unchanged, through
// Extend, which copies the sign, or through Narrow, which keeps the low bits.
func (x Value) Fit(lane Lane) Value { return x.fit(Extend, lane) }

// FitU is Fit through ExtendU, which adds zeros.
func (x Value) FitU(lane Lane) Value { return x.fit(ExtendU, lane) }

func (x Value) fit(extend Op, lane Lane) Value {
	switch {
	case lane.Size() > x.lane.Size():
		return x.to(extend, lane)
	case lane.Size() < x.lane.Size():
		return x.to(Narrow, lane)
	}
	return x
}

// Resize returns the float x in a floating lane.
func (x Value) Resize(lane Lane) Value {
	if lane == x.lane {
		return x
	}
	return x.to(Resize, lane)
}

// ToFloat returns the integer x in a floating lane that is at least as wide.
func (x Value) ToFloat(lane Lane) Value { return x.to(ToFloat, lane) }

// ToFloatU returns the unsigned I64 x as an F64.
func (x Value) ToFloatU() Value { return x.to(ToFloatU, F64) }

// ToInt truncates the float x to an integer lane that is no wider. The result
// is unspecified if it does not fit.
func (x Value) ToInt(lane Lane) Value { return x.to(ToInt, lane) }

// ToHalf rounds the F32 x to IEEE binary16, as an I16.
func (x Value) ToHalf() Value { return x.to(ToHalf, I16) }

// FromHalf returns the IEEE binary16 in the I16 x as an F32.
func (x Value) FromHalf() Value { return x.to(FromHalf, F32) }

// First returns the first half of a Pair.
func (x Value) First() Value { return x.to(First, F64) }

// Second returns the second half of a Pair.
func (x Value) Second() Value { return x.to(Second, F64) }

// Interleave returns the Pair of two F64.
func (x Value) Interleave(y Value) Value { return x.to(Interleave, Pair, y) }
