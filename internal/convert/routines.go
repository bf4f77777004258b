package convert

import (
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
)

// Routines are the steps that nearly every job takes, and so are worth fusing.
var Routines = []*kernel.Routine{
	settleF32, settleF64, toBool, toFloat16, toBFloat16, fromBFloat16, isFiniteF32, isFiniteF64, finiteBeyondF32, finiteBeyondF64,
}

var (
	settleF32 = kernel.Unary("settle_f32", kernel.F32, func(x kernel.Value) kernel.Value {
		return x.IsNumber().Select(x, x.Word(tensor.Float32.NaN()))
	})
	settleF64 = kernel.Unary("settle_f64", kernel.F64, func(x kernel.Value) kernel.Value {
		return x.IsNumber().Select(x, x.Word(tensor.Float64.NaN()))
	})
	toBool = kernel.Unary("to_bool", kernel.I8, func(x kernel.Value) kernel.Value {
		x = x.FitU(kernel.I32)
		return x.Int(1).AndNot(x.IsZero())
	})
	// Not every device narrows even a settled NaN to the settled float16.
	toFloat16 = kernel.Unary("to_float16", kernel.F32, func(x kernel.Value) kernel.Value {
		return orNaN(tensor.Float16, x, x.ToHalf().FitU(kernel.I32))
	})
	toBFloat16 = kernel.Unary("to_bfloat16", kernel.F32, func(x kernel.Value) kernel.Value {
		bits := x.Bits()
		odd := bits.ShrU(bits.Int(16)).And(bits.Int(1))
		return orNaN(tensor.BFloat16, x, bits.Add(bits.Int(0x7fff)).Add(odd).ShrU(bits.Int(16)))
	})
	fromBFloat16 = kernel.Unary("from_bfloat16", kernel.I16, func(x kernel.Value) kernel.Value {
		x = x.FitU(kernel.I32)
		return x.Shl(x.Int(16)).As(kernel.F32)
	})
	isFiniteF32     = kernel.Unary("is_finite_f32", kernel.F32, kernel.Value.IsFinite)
	isFiniteF64     = kernel.Unary("is_finite_f64", kernel.F64, kernel.Value.IsFinite)
	finiteBeyondF32 = finiteBeyond(kernel.F32)
	finiteBeyondF64 = finiteBeyond(kernel.F64)
)

// orNaN narrows the I32 bits of a 16-bit float, or gives its NaN where x is one.
func orNaN(dtype tensor.DType, x, bits kernel.Value) kernel.Value {
	return x.IsNumber().Select(bits, bits.Word(dtype.NaN())).Fit(kernel.I16)
}

// finiteBeyond returns the routine (x, limit) that gives the mask limit <= |x| < infinity.
func finiteBeyond(lane kernel.Lane) *kernel.Routine {
	return kernel.Binary("finite_beyond_"+lane.String(), lane, func(x, limit kernel.Value) kernel.Value {
		return x.Abs().Ge(limit).And(x.IsFinite())
	})
}
