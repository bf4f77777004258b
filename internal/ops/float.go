package ops

import (
	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/vmath"
)

// floatwise computes 16-bit floats in F32 and rounds back, as NumPy does.
func floatwise(compute binary) body {
	return func(_ call, x, y convert.Value) convert.Value {
		return convert.FromFloat(x.DType, compute(x.Float(), y.Float()))
	}
}

func complexwise(compute func(x, y vmath.Complex) vmath.Complex) body {
	return func(_ call, x, y convert.Value) convert.Value {
		z := compute(vmath.Complex{Re: x.Re, Im: x.Im}, vmath.Complex{Re: y.Re, Im: y.Im})
		return convert.FromParts(x.DType, z.Re, z.Im)
	}
}

// pickFloat returns the preferred operand or a NaN. Equal operands can differ
// only in the sign of zero, which mergeSigns decides.
func pickFloat(prefers, mergeSigns binary) body {
	return floatwise(func(x, y kernel.Value) kernel.Value {
		picked := prefers(x, y).Or(x.IsNumber().Not()).Select(x, y)
		return x.Eq(y).Select(mergeSigns(x, y), picked)
	})
}

func copySign(_ call, x, y convert.Value) convert.Value {
	size := x.Float().Abs()
	return convert.FromFloat(x.DType, y.SignBit().Select(size.Neg(), size))
}
