package ptx

import (
	"strconv"
	"strings"

	"tensorctl/internal/engine/kernel"
)

// In a template $d is the result, $a to $c are the operands, # is the width of
// the operands in bits and ~ that of the result.
//
// Floating arithmetic must always say .rn: without it the driver may fuse a
// multiply with an add. Nothing may say .approx, .full or .ftz.
var (
	floatTemplates = map[kernel.Op]string{
		kernel.Add:       "add.rn.f# $d, $a, $b",
		kernel.Sub:       "sub.rn.f# $d, $a, $b",
		kernel.Mul:       "mul.rn.f# $d, $a, $b",
		kernel.Div:       "div.rn.f# $d, $a, $b",
		kernel.FMA:       "fma.rn.f# $d, $a, $b, $c",
		kernel.Sqrt:      "sqrt.rn.f# $d, $a",
		kernel.Ceil:      "cvt.rpi.f#.f# $d, $a",
		kernel.Floor:     "cvt.rmi.f#.f# $d, $a",
		kernel.Trunc:     "cvt.rzi.f#.f# $d, $a",
		kernel.RoundEven: "cvt.rni.f#.f# $d, $a",
		kernel.Eq:        mask("eq.f"),
		kernel.Lt:        mask("lt.f"),
		kernel.Le:        mask("le.f"),
		kernel.AtMost:    "setp.lt.f# %p, $b, $a; selp.b# $d, $b, $a, %p",
		kernel.AtLeast:   "setp.lt.f# %p, $a, $b; selp.b# $d, $b, $a, %p",
		kernel.ToInt:     "cvt.rzi.s~.f# $d, $a",
		kernel.ToHalf:    "cvt.rn.f16.f32 %h, $a; cvt.u32.u16 $d, %h",

		kernel.Interleave: "mov.b64 $d, $a; mov.b64 $D, $b",
	}
	bitTemplates = map[kernel.Op]string{
		kernel.Add:      "add.s# $d, $a, $b",
		kernel.Sub:      "sub.s# $d, $a, $b",
		kernel.Mul:      "mul.lo.s# $d, $a, $b",
		kernel.MulHighU: "mul.hi.u# $d, $a, $b",
		kernel.Div:      "div.s# $d, $a, $b",
		kernel.DivU:     "div.u# $d, $a, $b",
		kernel.And:      "and.b# $d, $a, $b",
		kernel.AndNot:   "not.b# $d, $b; and.b# $d, $a, $d",
		kernel.Or:       "or.b# $d, $a, $b",
		kernel.Xor:      "xor.b# $d, $a, $b",
		kernel.Eq:       mask("eq.s"),
		kernel.Lt:       mask("lt.s"),
		kernel.LtU:      mask("lt.u"),
		kernel.Select:   "setp.ne.b# %p, $a, 0; selp.b# $d, $b, $c, %p",
		kernel.Extend:   "cvt.s~.s# $d, $a",
		kernel.ExtendU:  "cvt.u~.u# $d, $a",
		kernel.Narrow:   "cvt.u~.u# $d, $a",
		kernel.ToFloat:  "cvt.rn.f~.s# $d, $a",
		kernel.ToFloatU: "cvt.rn.f~.u# $d, $a",
		kernel.FromHalf: "cvt.u16.u32 %h, $a; cvt.f32.f16 $d, %h",
		kernel.First:    "mov.b64 $d, $a",
		kernel.Second:   "mov.b64 $d, $A",
	}
	// specialTemplates is for primitives whose lanes differ in more than a width.
	specialTemplates = map[string]string{
		"resize_f32_f64": "cvt.f64.f32 $d, $a",
		"resize_f64_f32": "cvt.rn.f32.f64 $d, $a",
		// A shift takes a 32-bit count and clamps it to the width.
		"shl_i32":  "shl.b32 $d, $a, $b",
		"shr_i32":  "shr.s32 $d, $a, $b",
		"shru_i32": "shr.u32 $d, $a, $b",
		"shl_i64":  shortCount + "shl.b64 $d, $a, %w",
		"shr_i64":  shortCount + "shr.s64 $d, $a, %w",
		"shru_i64": shortCount + "shr.u64 $d, $a, %w",
	}
)

const shortCount = "min.u64 %t, $b, 64; cvt.u32.u64 %w, %t; "

func mask(comparison string) string {
	return "setp." + comparison + "# %p, $a, $b; selp.s# $d, -1, 0, %p"
}

func templateOf(p kernel.Primitive) string {
	template, ok := specialTemplates[p.String()]
	switch {
	case ok:
	case p.From.IsFloat():
		template, ok = floatTemplates[p.Op]
	default:
		template, ok = bitTemplates[p.Op]
	}
	if !ok {
		panic("ptx: no template for " + p.String())
	}
	return strings.NewReplacer("#", strconv.Itoa(8*p.From.Size()), "~", strconv.Itoa(8*p.To.Size())).Replace(template)
}
