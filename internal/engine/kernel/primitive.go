// Package kernel defines the programs that every device runs: the primitives,
// their meaning in portable Go, a builder, and the interface to a back end.
//
// A program computes each output element from the input elements at the same
// position, using only what IEEE 754 and two's complement define exactly. So
// all back ends agree on every bit, except the sign and payload of a NaN that
// a floating primitive returns.
package kernel

import (
	"maps"
	"slices"
	"strings"
	"unsafe"
)

// Lane is the type of one element of a value. A mask is an I32 or I64 whose
// bits are all ones or all zeros.
type Lane uint8

// The lanes. I8, I16 and Pair exist only to be loaded and stored.
const (
	I8 Lane = iota
	I16
	I32
	I64
	F32
	F64
	Pair // two F64
)

var lanes = [...]struct {
	name string
	size int
}{
	I8: {"i8", 1}, I16: {"i16", 2}, I32: {"i32", 4}, I64: {"i64", 8},
	F32: {"f32", 4}, F64: {"f64", 8}, Pair: {"pair", 16},
}

// String returns a short name such as "f32".
func (l Lane) String() string { return lanes[l].name }

// Size returns the bytes in one element.
func (l Lane) Size() int { return lanes[l].size }

func (l Lane) lowBits(word uint64) uint64 { return word & (1<<(8*l.Size()) - 1) }

// IsFloat reports whether l is F32 or F64.
func (l Lane) IsFloat() bool { return l == F32 || l == F64 }

// Bits returns the integer lane as wide as l.
func (l Lane) Bits() Lane {
	switch l {
	case F32:
		return I32
	case F64:
		return I64
	}
	return l
}

// Op is a family of primitives. The Value method of the same name defines it.
type Op string

// The families.
const (
	Add        Op = "add"
	Sub        Op = "sub"
	Mul        Op = "mul"
	MulHighU   Op = "mulhighu"
	Div        Op = "div"
	DivU       Op = "divu"
	FMA        Op = "fma"
	Sqrt       Op = "sqrt"
	Floor      Op = "floor"
	Ceil       Op = "ceil"
	Trunc      Op = "trunc"
	RoundEven  Op = "roundeven"
	And        Op = "and"
	AndNot     Op = "andnot"
	Or         Op = "or"
	Xor        Op = "xor"
	Shl        Op = "shl"
	Shr        Op = "shr"
	ShrU       Op = "shru"
	Eq         Op = "eq"
	Lt         Op = "lt"
	LtU        Op = "ltu"
	Le         Op = "le"
	Select     Op = "select"
	AtMost     Op = "atmost"
	AtLeast    Op = "atleast"
	Extend     Op = "extend"
	ExtendU    Op = "extendu"
	Narrow     Op = "narrow"
	Resize     Op = "resize"
	ToFloat    Op = "tofloat"
	ToFloatU   Op = "tofloatu"
	ToInt      Op = "toint"
	ToHalf     Op = "tohalf"
	FromHalf   Op = "fromhalf"
	First      Op = "first"
	Second     Op = "second"
	Interleave Op = "interleave"
)

// Arity returns how many operands op takes.
func (op Op) Arity() int {
	switch op {
	case FMA, Select:
		return 3
	case Sqrt, Floor, Ceil, Trunc, RoundEven, Extend, ExtendU, Narrow, Resize, ToFloat, ToFloatU, ToInt, ToHalf, FromHalf, First, Second:
		return 1
	}
	return 2
}

// Primitive is one operation on operands of the lane From, giving the lane To.
type Primitive struct {
	Op       Op
	From, To Lane
}

// String returns a name that is unique and a valid identifier, such as "add_f32".
func (p Primitive) String() string {
	name := string(p.Op) + "_" + p.From.String()
	if p.To.Size() != p.From.Size() {
		name += "_" + p.To.String()
	}
	return name
}

// Loop sets n elements at dst from those at a, b and c, ignoring operands that
// it does not take. dst may be an operand whose elements have the same size.
type Loop func(n int, dst, a, b, c unsafe.Pointer)

// Portable returns the loop that defines p.
func (p Primitive) Portable() Loop {
	loop, ok := portable[p]
	if !ok {
		panic("kernel: no primitive " + p.String())
	}
	return loop
}

// Primitives lists all that a back end must implement, by name.
func Primitives() []Primitive {
	return slices.SortedFunc(maps.Keys(portable), func(a, b Primitive) int {
		return strings.Compare(a.String(), b.String())
	})
}
