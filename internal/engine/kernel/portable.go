package kernel

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/x448/float16"
)

var portable = map[Primitive]Loop{
	{Add, I32, I32}: add[int32], {Add, I64, I64}: add[int64], {Add, F32, F32}: add[float32], {Add, F64, F64}: add[float64],
	{Sub, I32, I32}: sub[int32], {Sub, I64, I64}: sub[int64], {Sub, F32, F32}: sub[float32], {Sub, F64, F64}: sub[float64],
	{Mul, I32, I32}: mul[int32], {Mul, I64, I64}: mul[int64], {Mul, F32, F32}: mul[float32], {Mul, F64, F64}: mul[float64],
	{Div, I64, I64}: quotient[int64], {DivU, I64, I64}: quotient[uint64],
	{Div, F32, F32}: div[float32], {Div, F64, F64}: div[float64],
	{MulHighU, I64, I64}: mulHigh,
	{FMA, F64, F64}:      fma,

	{Sqrt, F32, F32}: sqrt[float32], {Sqrt, F64, F64}: sqrt[float64],
	{Floor, F32, F32}: floor[float32], {Floor, F64, F64}: floor[float64],
	{Ceil, F32, F32}: ceil[float32], {Ceil, F64, F64}: ceil[float64],
	{Trunc, F32, F32}: trunc[float32], {Trunc, F64, F64}: trunc[float64],
	{RoundEven, F32, F32}: roundEven[float32], {RoundEven, F64, F64}: roundEven[float64],

	{And, I32, I32}: and[uint32], {And, I64, I64}: and[uint64],
	{AndNot, I32, I32}: andNot[uint32], {AndNot, I64, I64}: andNot[uint64],
	{Or, I32, I32}: or[uint32], {Or, I64, I64}: or[uint64],
	{Xor, I32, I32}: xor[uint32], {Xor, I64, I64}: xor[uint64],
	{Shl, I32, I32}: shl[uint32], {Shl, I64, I64}: shl[uint64],
	{Shr, I32, I32}: shr[int32], {Shr, I64, I64}: shr[int64],
	{ShrU, I32, I32}: shr[uint32], {ShrU, I64, I64}: shr[uint64],

	{Eq, I32, I32}: eq[int32, int32], {Eq, I64, I64}: eq[int64, int64],
	{Eq, F32, I32}: eq[float32, int32], {Eq, F64, I64}: eq[float64, int64],
	{Lt, I32, I32}: lt[int32, int32], {Lt, I64, I64}: lt[int64, int64],
	{Lt, F32, I32}: lt[float32, int32], {Lt, F64, I64}: lt[float64, int64],
	{LtU, I32, I32}: lt[uint32, int32], {LtU, I64, I64}: lt[uint64, int64],
	{Le, F32, I32}: le[float32, int32], {Le, F64, I64}: le[float64, int64],
	{Select, I32, I32}: choose[uint32], {Select, I64, I64}: choose[uint64],
	{AtMost, F64, F64}: atMost, {AtLeast, F64, F64}: atLeast,

	{Extend, I8, I32}: cast[int8, int32], {Extend, I16, I32}: cast[int16, int32], {Extend, I32, I64}: cast[int32, int64],
	{ExtendU, I8, I32}: cast[uint8, int32], {ExtendU, I16, I32}: cast[uint16, int32], {ExtendU, I32, I64}: cast[uint32, int64],
	{Narrow, I32, I8}: cast[int32, int8], {Narrow, I32, I16}: cast[int32, int16], {Narrow, I64, I32}: cast[int64, int32],
	{Resize, F32, F64}: cast[float32, float64], {Resize, F64, F32}: cast[float64, float32],
	{ToFloat, I32, F32}: cast[int32, float32], {ToFloat, I32, F64}: cast[int32, float64],
	{ToFloat, I64, F64}: cast[int64, float64], {ToFloatU, I64, F64}: cast[uint64, float64],
	{ToInt, F32, I32}: cast[float32, int32], {ToInt, F64, I32}: cast[float64, int32], {ToInt, F64, I64}: cast[float64, int64],
	{ToHalf, F32, I16}: toHalf, {FromHalf, I16, F32}: fromHalf,

	{First, Pair, F64}: first, {Second, Pair, F64}: second, {Interleave, F64, Pair}: interleave,
}

type (
	integer interface {
		int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
	pair   = [2]uint64
	// element is whatever a lane can hold.
	element interface{ number | pair }
	pointer = unsafe.Pointer
)

// The map functions are small enough to be inlined together with f.

func map1[A, R element](n int, dst, a pointer, f func(A) R) {
	result, x := unsafe.Slice((*R)(dst), n), unsafe.Slice((*A)(a), n)
	for i := range result {
		result[i] = f(x[i])
	}
}

func map2[A, R element](n int, dst, a, b pointer, f func(A, A) R) {
	result, x, y := unsafe.Slice((*R)(dst), n), unsafe.Slice((*A)(a), n), unsafe.Slice((*A)(b), n)
	for i := range result {
		result[i] = f(x[i], y[i])
	}
}

func map3[T element](n int, dst, a, b, c pointer, f func(T, T, T) T) {
	result, x, y, z := unsafe.Slice((*T)(dst), n), unsafe.Slice((*T)(a), n), unsafe.Slice((*T)(b), n), unsafe.Slice((*T)(c), n)
	for i := range result {
		result[i] = f(x[i], y[i], z[i])
	}
}

func add[T number](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x + y })
}

func sub[T number](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x - y })
}

func mul[T number](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x * y })
}

func div[T float](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x / y })
}

func quotient[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T {
		if y == 0 {
			return 0 // only in a lane whose result is discarded, but it must not trap
		}
		return x / y
	})
}

func mulHigh(n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y uint64) uint64 {
		high, _ := bits.Mul64(x, y)
		return high
	})
}

func fma(n int, dst, a, b, c pointer) {
	// Only a direct call becomes the processor's instruction.
	map3(n, dst, a, b, c, func(x, y, z float64) float64 { return math.FMA(x, y, z) }) //nolint:gocritic // see above
}

// A float64 root has digits enough to round correctly to float32.
func sqrt[T float](n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x T) T { return T(math.Sqrt(float64(x))) })
}

func ceil[T float](n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x T) T { return T(math.Ceil(float64(x))) })
}

func floor[T float](n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x T) T { return T(math.Floor(float64(x))) })
}

func trunc[T float](n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x T) T { return T(math.Trunc(float64(x))) })
}

func roundEven[T float](n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x T) T { return T(math.RoundToEven(float64(x))) })
}

func and[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x & y })
}

func andNot[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x &^ y })
}

func or[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x | y })
}

func xor[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x ^ y })
}

func shl[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x << uint64(y) })
}

func shr[T integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) T { return x >> uint64(y) })
}

func mask[M integer](set bool) M {
	var bit M
	if set {
		bit = 1
	}
	return -bit
}

func eq[T number, M integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) M { return mask[M](x == y) })
}

func lt[T number, M integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) M { return mask[M](x < y) })
}

func le[T number, M integer](n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y T) M { return mask[M](x <= y) })
}

func choose[T integer](n int, dst, a, b, c pointer) {
	map3(n, dst, a, b, c, func(set, x, y T) T { return x&set | y&^set })
}

func atMost(n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, limit float64) float64 {
		if limit < x {
			return limit
		}
		return x
	})
}

func atLeast(n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, limit float64) float64 {
		if x < limit {
			return limit
		}
		return x
	})
}

func cast[From, To number](n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x From) To { return To(x) })
}

func toHalf(n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x float32) uint16 { return float16.Fromfloat32(x).Bits() })
}

func fromHalf(n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x uint16) float32 { return float16.Frombits(x).Float32() })
}

func first(n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x pair) uint64 { return x[0] })
}

func second(n int, dst, a, _, _ pointer) {
	map1(n, dst, a, func(x pair) uint64 { return x[1] })
}

func interleave(n int, dst, a, b, _ pointer) {
	map2(n, dst, a, b, func(x, y uint64) pair { return pair{x, y} })
}
