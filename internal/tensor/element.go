package tensor

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/x448/float16"
)

// Element is a Go type as which stored elements can be seen.
type Element interface {
	uint8 | uint16 | uint32 | uint64 | [2]uint64 | int8 | int16 | int32 | int64 | float32 | float64
}

// Elements returns the same memory as elements of T.
func Elements[T Element](data []byte) []T {
	var one T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(one)))
}

// IsFinite reports whether x is neither infinite nor a NaN.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Bits returns one little-endian element of at most 8 bytes, zero-extended.
func Bits(element []byte) uint64 {
	var word [8]byte
	copy(word[:], element)
	return binary.LittleEndian.Uint64(word[:])
}

// AppendBits appends the low bytes of word as one element of the real dtype d.
func (d DType) AppendBits(dst []byte, word uint64) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+d.Size()]
}

// NaN returns the bits of the floating dtype d's positive quiet NaN with no payload.
func (d DType) NaN() uint64 {
	width := 8 * d.Size()
	return (1<<(width-1) - 1) &^ (1<<(d.Digits()-2) - 1)
}

// Float returns the value that word encodes in the floating dtype d.
func (d DType) Float(word uint64) float64 {
	switch d {
	case Float16:
		return float64(float16.Frombits(uint16(word)).Float32())
	case BFloat16:
		return float64(math.Float32frombits(uint32(word) << 16))
	case Float32:
		return float64(math.Float32frombits(uint32(word)))
	}
	return math.Float64frombits(word)
}

// Round returns the bits of the value of the floating dtype d nearest to x,
// ties to even.
func (d DType) Round(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return d.NaN()
	case d == Float64:
		return math.Float64bits(x)
	}
	// Rounding to d's own spacing first leaves the conversions below exact.
	_, exponent := math.Frexp(x)
	spacing := max(exponent, 3-dtypes[d].maxExp) - d.Digits()
	x = math.Ldexp(math.RoundToEven(math.Ldexp(x, -spacing)), spacing)
	if math.Abs(x) > d.MaxFloat() {
		x = math.Copysign(math.Inf(1), x)
	}
	switch d {
	case Float16:
		return uint64(float16.Fromfloat32(float32(x)).Bits())
	case BFloat16:
		return uint64(math.Float32bits(float32(x)) >> 16)
	}
	return uint64(math.Float32bits(float32(x)))
}

// SwapBytes reverses, in place, the byte order of elements of dtype d.
func (d DType) SwapBytes(data []byte) {
	const evenBytes = 0x00ff00ff00ff00ff
	size := d.Part().Size()
	if size == 1 {
		return
	}
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		switch size {
		case 2:
			word = word&evenBytes<<8 | word>>8&evenBytes
		case 4:
			word = bits.RotateLeft64(bits.ReverseBytes64(word), 32)
		default:
			word = bits.ReverseBytes64(word)
		}
		binary.LittleEndian.PutUint64(data, word)
	}
	for ; len(data) > 0; data = data[size:] {
		slices.Reverse(data[:size])
	}
}
