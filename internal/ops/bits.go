package ops

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/tensor"
)

// integer returns an integer or bool of the first operand's dtype.
func (c call) integer(n kernel.Value) convert.Value { return convert.Value{DType: c.x.DType, Re: n} }

func bitwise(combine binary) body {
	return func(c call) convert.Value { return c.integer(combine(c.x.Re, c.y.Re)) }
}

func invertBool(c call) convert.Value { return c.integer(c.x.Re.Xor(c.x.Re.Int(1))) }

func invertInt(c call) convert.Value { return c.integer(convert.WrapInt(c.x.DType, c.x.Re.Not())) }

func shiftLeft(c call) convert.Value {
	return c.integer(convert.WrapInt(c.x.DType, c.x.Re.Shl(c.y.Re)))
}

func shiftRight(c call) convert.Value {
	if c.x.DType.Signed() {
		return c.integer(c.x.Re.Shr(c.y.Re))
	}
	return c.integer(c.x.Re.ShrU(c.y.Re))
}

// lowHalves returns the constant in which runs of width ones and of width zeros alternate, ones lowest.
func lowHalves(like kernel.Value, width int64) kernel.Value {
	return like.Word(^uint64(0) / (1<<width + 1))
}

// countOnes adds neighbouring fields of 1, 2, 4 and more bits, until one field is left.
func countOnes(c call) convert.Value {
	n := negateWhere(negative(c.x), c.x.Re)
	for width := int64(1); width < int64(8*c.x.DType.Size()); width *= 2 {
		low := lowHalves(n, width)
		n = n.And(low).Add(n.ShrU(n.Int(width)).And(low))
	}
	return convert.Value{DType: tensor.Uint8, Re: n.Fit(kernel.I32)}
}

func swapBytes(c call) convert.Value { return swapped(c.x) }

func swapBytesOfParts(c call) convert.Value {
	re, im := c.x.Parts()
	return convert.Value{DType: c.x.DType, Re: swapped(re).Re, Im: swapped(im).Re}
}

// swapped exchanges neighbouring bytes, then pairs of them, and so on.
func swapped(v convert.Value) convert.Value {
	word := v.As(v.DType.Unsigned())
	for width := int64(8); width < int64(8*v.DType.Size()); width *= 2 {
		n, low := word.Re, lowHalves(word.Re, width)
		word.Re = n.And(low).Shl(n.Int(width)).Or(n.ShrU(n.Int(width)).And(low))
	}
	return word.As(v.DType)
}
