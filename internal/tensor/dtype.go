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

// The dtypes. Up to Complex128, each is before any that it casts to safely. The small floats,
// which promotion never gives, follow. The pinned hashes depend on these numbers, so a new one goes last.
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
	Float8E4M3FN
	Float8E5M2
	Float8E4M3FNUZ
	Float8E5M2FNUZ
	Float8E8M0FNU
	Float4E2M1FN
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

type dtypeRow struct {
	names  []string // NumPy's name, then the short name, then other aliases
	code   string   // NumPy's byte code, without its order mark
	kind   Kind
	size   int
	signed bool
	digits int         // significant bits
	maxExp int         // every magnitude is at most 2^maxExp
	float  FloatFormat // of a float, or of each part of a complex number
}

// VoidCode is the byte code of the small floats that NumPy cannot tell apart.
const VoidCode = "V1"

var (
	binary32 = FloatFormat{8, 23, 127, IEEE}
	binary64 = FloatFormat{11, 52, 1023, IEEE}
)

var dtypes = [...]dtypeRow{
	Bool:   {names: []string{"bool", "pred"}, code: "b1", kind: Boolean, size: 1, digits: 1},
	Int8:   intRow("i1", 8, "int8", "i8", "s8"),
	Uint8:  intRow("u1", 8, "uint8", "u8"),
	Int16:  intRow("i2", 16, "int16", "i16", "s16"),
	Uint16: intRow("u2", 16, "uint16", "u16"),
	Int32:  intRow("i4", 32, "int32", "i32", "s32"),
	Uint32: intRow("u4", 32, "uint32", "u32"),
	Int64:  intRow("i8", 64, "int64", "i64", "s64"),
	Uint64: intRow("u8", 64, "uint64", "u64"),

	Float16:  floatRow("f2", FloatFormat{5, 10, 15, IEEE}, "float16", "f16", "half", "fp16"),
	BFloat16: floatRow("V2", FloatFormat{8, 7, 127, IEEE}, "bfloat16", "bf16"),
	Float32:  floatRow("f4", binary32, "float32", "f32", "fp32"),
	Float64:  floatRow("f8", binary64, "float64", "f64", "fp64", "double"),

	Complex64:  complexRow("c8", binary32, "complex64", "c64"),
	Complex128: complexRow("c16", binary64, "complex128", "c128"),

	Float8E4M3FN:   floatRow(VoidCode, FloatFormat{4, 3, 7, OnlyNaN}, "float8_e4m3fn", "e4m3fn"),
	Float8E5M2:     floatRow("f1", FloatFormat{5, 2, 15, IEEE}, "float8_e5m2", "e5m2"),
	Float8E4M3FNUZ: floatRow(VoidCode, FloatFormat{4, 3, 8, UnsignedZero}, "float8_e4m3fnuz", "e4m3fnuz"),
	Float8E5M2FNUZ: floatRow(VoidCode, FloatFormat{5, 2, 16, UnsignedZero}, "float8_e5m2fnuz", "e5m2fnuz"),
	Float8E8M0FNU:  floatRow(VoidCode, FloatFormat{8, 0, 127, OnlyPositive}, "float8_e8m0fnu", "e8m0fnu"),
	Float4E2M1FN:   floatRow(VoidCode, FloatFormat{2, 1, 1, OnlyFinite}, "float4_e2m1fn", "e2m1fn"),
}

func intRow(code string, bits int, names ...string) dtypeRow {
	row := dtypeRow{names: names, code: code, kind: Integer, size: bits / 8, signed: code[0] == 'i', digits: bits}
	if row.signed {
		row.digits--
	}
	row.maxExp = row.digits
	return row
}

func floatRow(code string, f FloatFormat, names ...string) dtypeRow {
	_, maxExp := math.Frexp(f.decode(f.MaxCode()))
	return dtypeRow{
		names: names, code: code, kind: Floating, size: (f.Bits() + 7) / 8,
		signed: f.Specials != OnlyPositive, digits: f.FractionBits + 1, maxExp: maxExp, float: f,
	}
}

func complexRow(code string, part FloatFormat, names ...string) dtypeRow {
	row := floatRow(code, part, names...)
	row.kind = Complex
	row.size *= 2
	return row
}

// NumDTypes is how many dtypes there are, and so the greatest of them.
const NumDTypes = len(dtypes) - 1

// DTypes lists every dtype.
func DTypes() []DType {
	all := make([]DType, NumDTypes)
	for i := range all {
		all[i] = DType(i + 1)
	}
	return all
}

// ArithmeticDTypes lists the dtypes that operations compute in: all but the small floats.
func ArithmeticDTypes() []DType { return slices.DeleteFunc(DTypes(), DType.IsSmallFloat) }

// IsSmallFloat reports whether d is a float of one byte or less. Those are stored and moved, but not computed in.
func (d DType) IsSmallFloat() bool { return d.Kind() == Floating && d.Size() == 1 }

// Arithmetic returns the dtype that d counts as in arithmetic and reductions: float32 for a small float, and otherwise d.
func (d DType) Arithmetic() DType {
	if d.IsSmallFloat() {
		return Float32
	}
	return d
}

// FloatFormat returns the encoding of a floating dtype, or of each part of a complex one.
func (d DType) FloatFormat() FloatFormat { return dtypes[d].float }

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

// Unsigned returns the unsigned integer dtype of d's size, or 0 for complex128, which has none.
func (d DType) Unsigned() DType { return DTypeOfCode(fmt.Sprint("u", d.Size())) }

// Limits returns the least and greatest values of an integer or bool dtype.
func (d DType) Limits() (least int64, greatest uint64) {
	if d.Signed() {
		least = -1 << d.Digits()
	}
	return least, math.MaxUint64 >> (64 - d.Digits())
}

// MaxFloat returns the largest finite value of a floating or complex dtype.
func (d DType) MaxFloat() float64 {
	f := d.FloatFormat()
	return f.decode(f.MaxCode())
}

// MinFloat returns the least finite value of a floating or complex dtype.
func (d DType) MinFloat() float64 {
	if !d.Signed() {
		return d.FloatFormat().Smallest()
	}
	return -d.MaxFloat()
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
	if target.IsSmallFloat() {
		return d == target
	}
	if target.Kind() < d.Kind() || d.Signed() && !target.Signed() {
		return false
	}
	return target.Part() == Float64 || target.Digits() >= d.Digits() && target.Spans(d)
}

// Promote returns the smallest dtype to which both a and b cast safely. A small float counts as float32, even beside itself.
func Promote(a, b DType) DType {
	a, b = a.Arithmetic(), b.Arithmetic()
	for d := max(a, b); ; d++ {
		if a.CastsSafely(d) && b.CastsSafely(d) {
			return d
		}
	}
}

// DTypeOfCode returns the dtype with a NumPy byte code such as "f4", or 0.
func DTypeOfCode(code string) DType {
	for _, d := range DTypes() {
		if d.Code() == code && code != VoidCode {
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
		if marked && d.Code() != VoidCode || slices.Contains(dtypes[d].names, name) {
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
	if small := smallFloatsLike(name); small != nil {
		return 0, fmt.Errorf("%q is not a dtype's whole name: write %s", text, strings.Join(small, " or "))
	}
	if candidates != nil {
		return 0, fmt.Errorf("%q needs a size: write one of %s", text, strings.Join(candidates, ", "))
	}
	return 0, fmt.Errorf("%q is %w: write one of %s", text, ErrNotDType, strings.Join(all, ", "))
}

// smallFloatsLike lists the small floats that a part of a name, such as fp8 or e4m3, may mean.
func smallFloatsLike(name string) (names []string) {
	name = strings.Replace(name, "fp", "float", 1)
	for _, d := range DTypes() {
		if d.IsSmallFloat() && strings.ContainsAny(name, "0123456789") && len(name) >= len("e4m3") && strings.Contains(d.String(), name) {
			names = append(names, d.String())
		}
	}
	return names
}
