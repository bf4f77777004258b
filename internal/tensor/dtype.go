// Package tensor describes tensors without holding their data: dtypes and
// their promotion, shapes and broadcasting, and where elements lie in storage.
package tensor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// DType is an element type. The zero value means that none was chosen.
type DType uint8

// The dtypes, each before any that it casts to safely.
const (
	Bool DType = iota + 1
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128
)

// Kind is a family of dtypes. A later kind can stand for any earlier one.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota + 1
	Integer
	Floating
	Complex
)

var dtypes = [...]struct {
	names  []string // NumPy's name, then the short name, then other aliases
	code   string   // NumPy's byte code, without its order mark
	kind   Kind
	size   int
	signed bool
	digits int // significant bits
	maxExp int // every magnitude is at most 2^maxExp
}{
	Bool:       {[]string{"bool", "pred"}, "b1", Boolean, 1, false, 1, 0},
	Int8:       {[]string{"int8", "i8", "s8"}, "i1", Integer, 1, true, 7, 7},
	Uint8:      {[]string{"uint8", "u8"}, "u1", Integer, 1, false, 8, 8},
	Int16:      {[]string{"int16", "i16", "s16"}, "i2", Integer, 2, true, 15, 15},
	Uint16:     {[]string{"uint16", "u16"}, "u2", Integer, 2, false, 16, 16},
	Int32:      {[]string{"int32", "i32", "s32"}, "i4", Integer, 4, true, 31, 31},
	Uint32:     {[]string{"uint32", "u32"}, "u4", Integer, 4, false, 32, 32},
	Int64:      {[]string{"int64", "i64", "s64"}, "i8", Integer, 8, true, 63, 63},
	Uint64:     {[]string{"uint64", "u64"}, "u8", Integer, 8, false, 64, 64},
	Float16:    {[]string{"float16", "f16", "half", "fp16"}, "f2", Floating, 2, true, 11, 16},
	BFloat16:   {[]string{"bfloat16", "bf16"}, "V2", Floating, 2, true, 8, 128},
	Float32:    {[]string{"float32", "f32", "fp32"}, "f4", Floating, 4, true, 24, 128},
	Float64:    {[]string{"float64", "f64", "fp64", "double"}, "f8", Floating, 8, true, 53, 1024},
	Complex64:  {[]string{"complex64", "c64"}, "c8", Complex, 8, true, 24, 128},
	Complex128: {[]string{"complex128", "c128"}, "c16", Complex, 16, true, 53, 1024},
}

// DTypes lists every dtype.
func DTypes() []DType {
	all := make([]DType, len(dtypes)-1)
	for i := range all {
		all[i] = DType(i + 1)
	}
	return all
}

// String returns NumPy's name for d.
func (d DType) String() string {
	if d == 0 {
		return ""
	}
	return dtypes[d].names[0]
}

// Names returns every name of d.
func (d DType) Names() []string { return slices.Clone(dtypes[d].names) }

// Code returns NumPy's byte code for d without its order mark, such as "f4".
func (d DType) Code() string { return dtypes[d].code }

// Kind returns d's family.
func (d DType) Kind() Kind { return dtypes[d].kind }

// Size returns the bytes in one element.
func (d DType) Size() int { return dtypes[d].size }

// Signed reports whether d has negative values.
func (d DType) Signed() bool { return dtypes[d].signed }

// Digits returns the number of significant bits.
func (d DType) Digits() int { return dtypes[d].digits }

// Part returns the dtype of each half of a complex dtype, and any other dtype itself.
func (d DType) Part() DType {
	switch d {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return d
}

// Limits returns the least and greatest values of an integer or bool dtype.
func (d DType) Limits() (least int64, greatest uint64) {
	if d.Signed() {
		least = -1 << d.Digits()
	}
	return least, math.MaxUint64 >> (64 - d.Digits())
}

// MaxFloat returns the largest finite value of a floating or complex dtype.
func (d DType) MaxFloat() float64 {
	return math.Ldexp(1-math.Ldexp(1, -d.Digits()), dtypes[d].maxExp)
}

// FitsFloat64 reports whether float64 holds every value, or part, of d exactly.
func (d DType) FitsFloat64() bool { return d.Digits() <= Float64.Digits() }

// MaxExponent returns the least power of two that no magnitude in d is above.
func (d DType) MaxExponent() int { return dtypes[d].maxExp }

// Spans reports whether no value of other is too large in magnitude for d.
func (d DType) Spans(other DType) bool {
	mine, theirs := dtypes[d], dtypes[other]
	return mine.maxExp > theirs.maxExp || mine.maxExp == theirs.maxExp && mine.digits >= theirs.digits
}

// CastsSafely reports whether NumPy calls the cast from d to target safe: every
// value survives it, except that float64 is deemed to hold 64-bit integers.
func (d DType) CastsSafely(target DType) bool {
	if target.Kind() < d.Kind() || d.Signed() && !target.Signed() {
		return false
	}
	return target.Part() == Float64 || target.Digits() >= d.Digits() && target.Spans(d)
}

// Promote returns the smallest dtype to which both a and b cast safely.
func Promote(a, b DType) DType {
	for d := max(a, b); ; d++ {
		if a.CastsSafely(d) && b.CastsSafely(d) {
			return d
		}
	}
}

// DTypeOfCode returns the dtype with a NumPy byte code such as "f4", or 0.
func DTypeOfCode(code string) DType {
	for _, d := range DTypes() {
		if d.Code() == code {
			return d
		}
	}
	return 0
}

// ErrNotDType says that a name does not even resemble a dtype's.
var ErrNotDType = errors.New("not a dtype")

// ParseDType reads a dtype's name as a user types it.
func ParseDType(text string) (DType, error) {
	name := strings.ToLower(text)
	for _, d := range DTypes() {
		code := strings.ToLower(d.Code())
		marked := name == "<"+code || name == "="+code || d.Size() == 1 && (name == "|"+code || name == ">"+code)
		if marked || slices.Contains(dtypes[d].names, name) {
			return d, nil
		}
	}
	if code, big := strings.CutPrefix(name, ">"); big && DTypeOfCode(code) != 0 {
		return 0, fmt.Errorf("a dtype has no byte order: write %s; "+
			"--byte-order big is for writing such data, and for reading it with from-raw", DTypeOfCode(code))
	}
	if d := DTypeOfCode(name); d != 0 {
		return 0, fmt.Errorf("%q is ambiguous, because short names count bits and NumPy's codes count bytes: "+
			"write %s or '<%s'", text, d, name)
	}
	var candidates, all []string
	for _, d := range DTypes() {
		all = append(all, d.String())
		if strings.TrimRight(d.String(), "0123456789") == name {
			candidates = append(candidates, d.String())
		}
	}
	if candidates != nil {
		return 0, fmt.Errorf("%q needs a size: write one of %s", text, strings.Join(candidates, ", "))
	}
	return 0, fmt.Errorf("%q is %w: write one of %s", text, ErrNotDType, strings.Join(all, ", "))
}
