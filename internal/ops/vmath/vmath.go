// Package vmath builds mathematical functions from the kernel primitives, so
// that no device needs a version of its own.
//
// A transcendental function has two programs. The narrow one, for F32, works in
// plain F64. The wide one, for F64, carries each sensitive step in two F64.
// Either way the result is rounded from a value that is within a small fraction
// of its last place, and so is exact wherever it can be. Zeros, infinities and
// NaN give what C99's Annex F lays down.
package vmath

import (
	"math"
	"slices"

	"tensorctl/internal/engine/kernel"
)

//go:generate go run ./gen -out coefficients.go

// The fields of a float64.
const (
	fractionBits = 52
	fractionMask = 1<<fractionBits - 1
	exponentMask = 0x7ff << fractionBits
	exponentBias = 1023
)

// shifter is the float64 that, added to a small whole number, leaves that
// number in the low bits.
const shifter = 0x1.8p52

// Routines lists the stretches that are worth fusing.
func Routines() []*kernel.Routine {
	return slices.Concat(exp, expm1, tanh, log, log2, log10, log1p, sin, cos, atan2, hypot, powSize, powIsUnusual, powUnusual,
		tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh, exp2, sigmoid, cbrt, rsqrt, erf, logAddExp, logAddExpCancels,
		distance, allowance, steps, mulOverflows, mulOverflowsU, kernel.Family{exceeds, ratio, quotient32, quotientU32})
}

// unary makes a function of its two programs, both of which take and give F64.
func unary(name string, narrow, wide func(x kernel.Value) kernel.Value) kernel.Family {
	return kernel.Family{
		kernel.Unary(name+"_f32", kernel.F32, func(x kernel.Value) kernel.Value {
			return narrow(x.Resize(kernel.F64)).Resize(kernel.F32)
		}),
		kernel.Unary(name+"_f64", kernel.F64, wide),
	}
}

// binary is unary for two operands.
func binary(name string, narrow, wide func(x, y kernel.Value) kernel.Value) kernel.Family {
	return kernel.Family{
		kernel.Binary(name+"_f32", kernel.F32, func(x, y kernel.Value) kernel.Value {
			return narrow(x.Resize(kernel.F64), y.Resize(kernel.F64)).Resize(kernel.F32)
		}),
		kernel.Binary(name+"_f64", kernel.F64, wide),
	}
}

// rarely returns unusual() where mask is set, and usual elsewhere.
func rarely(mask kernel.Value, unusual func() kernel.Value, usual kernel.Value) kernel.Value {
	return kernel.If(mask, func() []kernel.Value { return []kernel.Value{unusual()} }, usual)[0]
}

func infinity(like kernel.Value) kernel.Value { return like.Float(math.Inf(1)) }

// nanWhere makes x a NaN where mask is set. A set mask is itself one.
func nanWhere(mask, x kernel.Value) kernel.Value { return x.Or(mask) }

// negateWhere flips the sign of x where the top bit of sign is set.
func negateWhere(sign, x kernel.Value) kernel.Value { return x.Xor(sign.And(sign.SignBit())) }

func atMost(x kernel.Value, limit float64) kernel.Value { return x.AtMost(x.Float(limit)) }

func atLeast(x kernel.Value, limit float64) kernel.Value { return x.AtLeast(x.Float(limit)) }

// lowBits returns, as an I64, something whose low bits are the whole number n.
func lowBits(n kernel.Value) kernel.Value { return n.Add(n.Float(shifter)).Bits() }

// powerOfTwo returns 2^k for a whole k from -1022 to 1023.
func powerOfTwo(k kernel.Value) kernel.Value {
	biased := k.Add(k.Float(shifter + exponentBias)).Bits()
	return biased.Shl(biased.Int(fractionBits)).As(kernel.F64)
}

// scale returns x * 2^k for a whole k of up to twice that size. If x is near 1,
// only the second product can round.
func scale(x, k kernel.Value) kernel.Value {
	half := k.Mul(k.Float(0.5)).Floor()
	return x.Mul(powerOfTwo(half)).Mul(powerOfTwo(k.Sub(half)))
}
