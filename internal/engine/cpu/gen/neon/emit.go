package main

import (
	"math"

	. "tensorctl/internal/engine/cpu/gen/a64"
	"tensorctl/internal/engine/kernel"
)

// emitter writes the instructions of one primitive, and returns the registers of its result.
type emitter func(s site, x, y, z value) []V

// site is one use of a primitive.
type site struct {
	loop
	kernel.Primitive
}

// emitters has everything but the division of 64-bit integers.
var emitters = map[string]emitter{
	"add_i32": binary(ADD), "add_i64": binary(ADD), "add_f32": binary(FADD), "add_f64": binary(FADD),
	"sub_i32": binary(SUB), "sub_i64": binary(SUB), "sub_f32": binary(FSUB), "sub_f64": binary(FSUB),
	"mul_i32": binary(MUL), "mul_i64": mulLow64, "mul_f32": binary(FMUL), "mul_f64": binary(FMUL),
	"mulhighu_i64": mulHigh64,
	"div_f32":      binary(FDIV), "div_f64": binary(FDIV),
	"sqrt_f32": unary(FSQRT), "sqrt_f64": unary(FSQRT),
	"fma_f64": fma,

	"roundeven_f32": unary(FRINTN), "roundeven_f64": unary(FRINTN),
	"ceil_f32": unary(FRINTP), "ceil_f64": unary(FRINTP),
	"floor_f32": unary(FRINTM), "floor_f64": unary(FRINTM),
	"trunc_f32": unary(FRINTZ), "trunc_f64": unary(FRINTZ),

	"and_i32": binary(AND), "and_i64": binary(AND),
	"andnot_i32": binary(BIC), "andnot_i64": binary(BIC),
	"or_i32": binary(ORR), "or_i64": binary(ORR),
	"xor_i32": binary(EOR), "xor_i64": binary(EOR),
	"shl_i32": shift(SHL, USHL), "shl_i64": shift(SHL, USHL),
	"shr_i32": shift(SSHR, SSHL), "shr_i64": shift(SSHR, SSHL),
	"shru_i32": shift(USHR, USHL), "shru_i64": shift(USHR, USHL),

	"eq_i32": binary(CMEQ), "eq_i64": binary(CMEQ), "eq_f32": binary(FCMEQ), "eq_f64": binary(FCMEQ),
	"lt_i32": swapped(CMGT), "lt_i64": swapped(CMGT), "lt_f32": swapped(FCMGT), "lt_f64": swapped(FCMGT),
	"ltu_i32": swapped(CMHI), "ltu_i64": swapped(CMHI),
	"le_f32": swapped(FCMGE), "le_f64": swapped(FCMGE),
	"select_i32": choose, "select_i64": choose,
	"atmost_f64": limit(binary(FCMGT)), "atleast_f64": limit(swapped(FCMGT)),

	"extend_i8_i32": resize(SXTL), "extend_i16_i32": resize(SXTL), "extend_i32_i64": resize(SXTL),
	"extendu_i8_i32": resize(UXTL), "extendu_i16_i32": resize(UXTL), "extendu_i32_i64": resize(UXTL),
	"narrow_i32_i8": resize(XTN), "narrow_i32_i16": resize(XTN), "narrow_i64_i32": resize(XTN),
	"resize_f32_f64": resize(FCVTL), "resize_f64_f32": resize(FCVTN),
	"fromhalf_i16_f32": resize(FCVTL), "tohalf_f32_i16": resize(FCVTN),
	"tofloat_i32": unary(SCVTF), "tofloat_i64": unary(SCVTF), "tofloatu_i64": unary(UCVTF), "tofloat_i32_f64": int32ToFloat64,
	"toint_f32": unary(FCVTZS), "toint_f64": unary(FCVTZS), "toint_f64_i32": float64ToInt32,

	"first_pair_f64": half(ZIP1), "second_pair_f64": half(ZIP2), "interleave_f64_pair": interleave,
}

func unary(op Op) emitter {
	return func(s site, x, _, _ value) []V { return []V{s.Do(op, s.From.Size(), s.read(x))} }
}

func binary(op Op) emitter {
	return func(s site, x, y, _ value) []V { return []V{s.Do(op, s.From.Size(), s.read(x), s.read(y))} }
}

func swapped(op Op) emitter {
	return func(s site, x, y, z value) []V { return binary(op)(s, y, x, z) }
}

func fma(s site, x, y, z value) []V { return []V{s.Into(s.own(z), FMLA, 8, s.read(x), s.read(y))} }

// choose has an instruction to overwrite each of its operands.
func choose(s site, mask, x, y value) []V {
	switch {
	case y.disposable():
		return []V{s.Into(s.own(y), BIT, 1, s.read(x), s.read(mask))}
	case x.disposable():
		return []V{s.Into(s.own(x), BIF, 1, s.read(y), s.read(mask))}
	}
	return []V{s.Into(s.own(mask), BSL, 1, s.read(x), s.read(y))}
}

// limit takes y where a comparison finds x beyond it. FMIN and FMAX would treat the zeros and a NaN limit otherwise.
func limit(beyond emitter) emitter {
	return func(s site, x, y, z value) []V {
		return []V{s.Into(beyond(s, x, y, z)[0], BSL, 1, s.read(y), s.read(x))}
	}
}

// shift has one instruction for a constant count, and one for a vector of them.
// The second reads only the low byte of a count, and goes right if that is negative.
func shift(byConstant, byVector Op) emitter {
	return func(s site, x, count, _ value) []V {
		size := s.From.Size()
		if count.Constant && 0 < count.Word && count.Word < uint64(8*size) {
			return []V{s.Shift(byConstant, size, s.read(x), int(count.Word))}
		}
		// To saturate at the top of the element and come back leaves min(count, 127).
		spare := 8*size - 7
		counts := s.Shift(USHR, size, s.Shift(UQSHL, size, s.read(count), spare), spare)
		if s.Op != kernel.Shl {
			counts = s.Do(NEG, size, counts)
		}
		return []V{s.Do(byVector, size, s.read(x), counts)}
	}
}

// resize applies an instruction that doubles or halves the size of an element, as often as it takes.
func resize(op Op) emitter {
	return func(s site, x, _, _ value) []V {
		v := s.read(x)
		for size := s.From.Size(); size < s.To.Size(); size *= 2 {
			v = s.Do(op, size, v)
		}
		for size := s.From.Size() / 2; size >= s.To.Size(); size /= 2 {
			v = s.Do(op, size, v)
		}
		return []V{v}
	}
}

func int32ToFloat64(s site, x, _, _ value) []V { return []V{s.Do(SCVTF, 8, s.Do(SXTL, 4, s.read(x)))} }

func float64ToInt32(s site, x, _, _ value) []V { return []V{s.Do(XTN, 4, s.Do(FCVTZS, 8, s.read(x)))} }

// mulLow64 gets both cross products from one multiplication, with the digits of y exchanged.
func mulLow64(s site, x, y, _ value) []V {
	a, b := s.read(x), s.read(y)
	cross := s.Do(UADDLP, 4, s.Do(MUL, 4, a, s.Do(REV64, 4, b)))
	return []V{s.Into(s.Shift(SHL, 8, cross, 32), UMLAL, 4, s.Do(XTN, 4, a), s.Do(XTN, 4, b))}
}

// mulHigh64 is long multiplication on 32-bit digits. No partial sum can carry.
func mulHigh64(s site, x, y, _ value) []V {
	digits := func(v V) (low, high V) { return s.Do(XTN, 4, v), s.Shift(SHRN, 4, v, 32) }
	carry := func(v V) V { return s.Shift(USHR, 8, v, 32) }
	xLow, xHigh := digits(s.read(x))
	yLow, yHigh := digits(s.read(y))
	first := s.Into(carry(s.Do(UMULL, 4, xLow, yLow)), UMLAL, 4, xHigh, yLow)
	second := s.Into(s.Do(AND, 8, first, s.constant(math.MaxUint32)), UMLAL, 4, xLow, yHigh)
	return []V{s.Into(s.Do(ADD, 8, carry(first), carry(second)), UMLAL, 4, xHigh, yHigh)}
}

func half(zip Op) emitter {
	return func(s site, x, _, _ value) []V { return []V{s.Do(zip, 8, x.parts...)} }
}

func interleave(s site, x, y, _ value) []V {
	return []V{s.Do(ZIP1, 8, s.read(x), s.read(y)), s.Do(ZIP2, 8, s.read(x), s.read(y))}
}
