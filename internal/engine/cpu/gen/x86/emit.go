package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"tensorctl/internal/engine/kernel"
)

// emitter writes the instructions of one primitive. It may overwrite only operands that are spent.
type emitter func(s site, x, y, z vector) vector

// site is one use of a primitive.
type site struct {
	loop
	kernel.Primitive
}

// instrN is the type of an instruction that has masked forms too. Go's assembler
// lists operands in reverse: second source, first source, destination.
type instrN = func(...operand.Op)

// sharedEmitters are for the primitives that every instruction set does alike.
var sharedEmitters = map[string]emitter{
	"add_i32": binary(VPADDD), "add_i64": binary(VPADDQ), "add_f32": binary(VADDPS), "add_f64": binary(VADDPD),
	"sub_i32": binary(VPSUBD), "sub_i64": binary(VPSUBQ), "sub_f32": binary(VSUBPS), "sub_f64": binary(VSUBPD),
	"mul_i32": binary(VPMULLD), "mul_f32": binary(VMULPS), "mul_f64": binary(VMULPD),
	"div_f32": binary(VDIVPS), "div_f64": binary(VDIVPD),
	"sqrt_f32": unary(VSQRTPS), "sqrt_f64": unary(VSQRTPD),
	"fma_f64": fma,
	// For a NaN, or two zeros, these two instructions give their second source.
	"atmost_f64": swapped(VMINPD), "atleast_f64": swapped(VMAXPD),

	"shl_i32": binary(VPSLLVD), "shl_i64": binary(VPSLLVQ),
	"shr_i32":  binary(VPSRAVD),
	"shru_i32": binary(VPSRLVD), "shru_i64": binary(VPSRLVQ),

	"extend_i8_i32": unary(VPMOVSXBD), "extend_i16_i32": unary(VPMOVSXWD), "extend_i32_i64": unary(VPMOVSXDQ),
	"extendu_i8_i32": unary(VPMOVZXBD), "extendu_i16_i32": unary(VPMOVZXWD), "extendu_i32_i64": unary(VPMOVZXDQ),
	"resize_f32_f64": unary(VCVTPS2PD),
	"tofloat_i32":    unary(VCVTDQ2PS), "tofloat_i32_f64": unary(VCVTDQ2PD), "toint_f32": unary(VCVTTPS2DQ),
	"tohalf_f32_i16": toHalf, "fromhalf_i16_f32": unary(VCVTPH2PS),
}

// Immediate operands.
const (
	toNearest, down, up, towardsZero operand.U8 = 0, 1, 2, 3
	equal, less, lessOrEqual         operand.U8 = 0x00, 0x11, 0x12 // ordered and quiet
)

// do returns instr(x, y) in a new register for the result's lane.
func (s site) do(instr instrN, x, y vector) vector {
	dst := s.register(s.To)
	instr(y.VecVirtual, x.VecVirtual, dst.VecVirtual)
	return dst
}

// with returns instr(x, imm) in a new register for the result's lane.
func (s site) with(instr instrN, x vector, imm operand.U8) vector {
	dst := s.register(s.To)
	instr(imm, x.VecVirtual, dst.VecVirtual)
	return dst
}

func (s site) word(word uint64) vector { return s.constant(s.From, word) }

func unary(instr instrN) emitter {
	return func(s site, x, _, _ vector) vector {
		dst := s.register(s.To)
		instr(x.VecVirtual, dst.VecVirtual)
		return dst
	}
}

func binary(instr instrN) emitter {
	return func(s site, x, y, _ vector) vector { return s.do(instr, x, y) }
}

func swapped(instr instrN) emitter {
	return func(s site, x, y, _ vector) vector { return s.do(instr, y, x) }
}

func round(instr instrN, mode operand.U8) emitter {
	return func(s site, x, _, _ vector) vector { return s.with(instr, x, mode) }
}

func toHalf(s site, x, _, _ vector) vector { return s.with(VCVTPS2PH, x, toNearest) }

// clone is for an instruction that overwrites an operand which is still needed.
func (s site) clone(x vector) vector { return unary(VMOVAPD)(s, x, x, x) }

// fma has no form with a separate destination.
func fma(s site, x, y, z vector) vector {
	switch {
	case x.spent:
		VFMADD213PD(z.VecVirtual, y.VecVirtual, x.VecVirtual)
		return x
	case y.spent:
		return fma(s, y, x, z)
	case !z.spent:
		z = s.clone(z)
	}
	VFMADD231PD(y.VecVirtual, x.VecVirtual, z.VecVirtual)
	return z
}
