// Package ops is the table of elementwise operations: the names of each, the
// dtypes in which it computes, and the program that does so.
package ops

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
	"tensorctl/internal/vmath"
)

// Group is a heading under which operations are listed.
type Group string

// The groups.
const (
	Arithmetic Group = "Arithmetic"
	Comparison Group = "Comparison"
	Bits       Group = "Bits"
)

// Op is one operation.
type Op struct {
	Name    string
	Aliases []string // NumPy's names for it
	Group   Group
	Summary string
	Example string // operands that show what it does

	// One body for each kind of dtype that the operation computes in.
	bools, ints, floats, complexes body
	// lift, if set, picks another dtype for operands of a kind with no body.
	lift func(common tensor.DType, operands []Type) tensor.DType
	// instead, if set, tells what to do with a kind that is refused.
	instead string
}

// body computes an operation on two values of the dtypes that Resolve chose.
type body func(c call, x, y convert.Value) convert.Value

// call is one use of an operation in a program.
type call struct {
	*convert.Builder
	op     *Op
	policy convert.Policy
}

// All lists every operation.
var All = []*Op{
	{
		Name: "add", Group: Arithmetic, Summary: "A + B", Example: "'[[1],[2]]' '[10,20]'",
		bools: bitwise(kernel.Value.Or), ints: addInts, floats: floatwise(kernel.Value.Add), complexes: complexwise(vmath.Complex.Add),
	},
	{
		Name: "sub", Aliases: []string{"subtract"}, Group: Arithmetic, Summary: "A - B", Example: "'[10,20]' 0.5",
		ints: subInts, floats: floatwise(kernel.Value.Sub), complexes: complexwise(vmath.Complex.Sub),
		instead: "use xor, or --dtype int8",
	},
	{
		Name: "mul", Aliases: []string{"multiply"}, Group: Arithmetic, Summary: "A * B", Example: "'[1,2,3]' -2",
		bools: bitwise(kernel.Value.And), ints: mulInts, floats: floatwise(kernel.Value.Mul), complexes: complexwise(vmath.Complex.Mul),
	},
	{
		Name: "div", Aliases: []string{"divide", "true_divide"}, Group: Arithmetic, Summary: "A / B, in floating point", Example: "'[0,51,255]' 255",
		floats: floatwise(kernel.Value.Div), complexes: complexwise(vmath.Complex.Div), lift: toFloat64,
	},
	{
		Name: "floordiv", Aliases: []string{"floor_divide"}, Group: Arithmetic, Summary: "A / B rounded down, as Python's //", Example: "'[7,-7]' 2",
		ints: quotient(floored), floats: floatwise(vmath.FloorDiv), lift: boolToInt8,
	},
	{
		Name: "mod", Aliases: []string{"remainder"}, Group: Arithmetic, Summary: "The remainder with the sign of B, as Python's %", Example: "'[7,-7]' 3",
		ints: remainder(floored), floats: floatwise(vmath.Mod), lift: boolToInt8,
	},
	{
		Name: "truncdiv", Group: Arithmetic, Summary: "A / B for integers, rounded towards zero, as C's /", Example: "'[7,-7]' 2",
		ints: quotient(truncated), lift: boolToInt8, instead: "use div or floordiv",
	},
	{
		Name: "fmod", Group: Arithmetic, Summary: "The remainder with the sign of A, as C's %", Example: "'[7,-7]' 3",
		ints: remainder(truncated), floats: floatwise(vmath.Fmod), lift: boolToInt8,
	},
	{
		Name: "minimum", Group: Arithmetic, Summary: "The lesser of A and B, or NaN if either is", Example: "'[1,5,nan]' 3",
		bools: bitwise(kernel.Value.And), ints: pickInt(kernel.Value.Lt), floats: pickFloat(kernel.Value.Lt, kernel.Value.Or), instead: unordered,
	},
	{
		Name: "maximum", Group: Arithmetic, Summary: "The greater of A and B, or NaN if either is", Example: "'[-1,5,nan]' 0",
		bools: bitwise(kernel.Value.Or), ints: pickInt(kernel.Value.Gt), floats: pickFloat(kernel.Value.Gt, kernel.Value.And), instead: unordered,
	},
	{
		Name: "copysign", Group: Arithmetic, Summary: "The magnitude of A with the sign of B", Example: "2.5 '[1,-1]'",
		floats: copySign, lift: toSmallestFloat,
	},

	equality("eq", "equal", "A == B", false),
	equality("ne", "not_equal", "A != B", true),
	ordering("lt", "less", "A < B", kernel.Value.Lt),
	ordering("le", "less_equal", "A <= B", kernel.Value.Le),
	ordering("gt", "greater", "A > B", kernel.Value.Gt),
	ordering("ge", "greater_equal", "A >= B", kernel.Value.Ge),

	logic("and", "bitwise_and", "A & B", kernel.Value.And),
	logic("or", "bitwise_or", "A | B", kernel.Value.Or),
	logic("xor", "bitwise_xor", "A ^ B", kernel.Value.Xor),
	{
		Name: "shl", Aliases: []string{"left_shift", "bitwise_left_shift"}, Group: Bits, Summary: "A << B", Example: "1 '[0,4,8]'",
		ints: shiftLeft, lift: boolToInt8, instead: needsIntegers,
	},
	{
		Name: "shr", Aliases: []string{"right_shift", "bitwise_right_shift"}, Group: Bits, Summary: "A >> B, keeping the sign", Example: "'[256,-256]' 4",
		ints: shiftRight, lift: boolToInt8, instead: needsIntegers,
	},
}

const (
	unordered     = "complex numbers have no order, so convert to a real dtype first"
	needsIntegers = "convert the operands to one integer dtype first"
)

func equality(name, alias, summary string, negate bool) *Op {
	holds := kernel.Value.Eq
	if negate {
		holds = kernel.Value.Ne
	}
	op := ordering(name, alias, summary, holds)
	op.complexes = compareComplexes(negate)
	return op
}

func ordering(name, alias, summary string, holds binary) *Op {
	return &Op{
		Name: name, Aliases: []string{alias}, Group: Comparison, Summary: summary, Example: "'[1,2,3]' 2",
		bools: compareInts(holds), ints: compareInts(holds), floats: compareFloats(holds), instead: unordered,
	}
}

func logic(name, alias, summary string, combine binary) *Op {
	return &Op{
		Name: name, Aliases: []string{alias}, Group: Bits, Summary: summary, Example: "'[12,10]' 6",
		bools: bitwise(combine), ints: bitwise(combine), instead: needsIntegers,
	}
}

// Apply adds the operation to a program, for operands that cast safely to the
// dtypes in signature. The policy is for integer results that do not fit.
func (op *Op) Apply(b *convert.Builder, signature Signature, policy convert.Policy, x, y convert.Value) convert.Value {
	x, y = b.Cast(x, signature[0], convert.Wrap), b.Cast(y, signature[1], convert.Wrap)
	return op.body(x.DType)(call{b, op, policy}, x, y)
}

func (op *Op) body(dtype tensor.DType) body {
	switch dtype.Kind() {
	case tensor.Boolean:
		return op.bools
	case tensor.Integer:
		return op.ints
	case tensor.Floating:
		return op.floats
	}
	return op.complexes
}
