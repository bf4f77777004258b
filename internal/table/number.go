package table

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"tensorctl/internal/literal"
	"tensorctl/internal/tensor"
)

var nan = math.Float64frombits(tensor.Float64.NaN())

// value is a number, or with no kind an empty cell.
type value struct {
	kind   tensor.Kind
	re, im float64 // the nearest
	// An integer or a bool also has its exact size, unless that is huge.
	size     uint64
	huge     bool
	infinite bool // although its digits are finite
}

func (v *value) negative() bool { return v.re < 0 }

// fitsFloat reports whether re is the very integer.
func (v *value) fitsFloat() bool {
	size := math.Abs(v.re)
	return size < 0x1p53 || size < 0x1p64 && uint64(size) == v.size
}

// parse sets v to a number, whose decimal mark is a point, and reports whether text is one.
func (v *value) parse(text []byte) bool {
	if x, whole, length := scanPlain(text, '.'); length == len(text) {
		if *v = (value{kind: tensor.Floating, re: x}); whole {
			v.kind, v.size = tensor.Integer, uint64(math.Abs(x))
		}
		return true
	}
	// What follows is only quicker than parseRare.
	digits := bytes.TrimPrefix(text, []byte("-"))
	if size, err := strconv.ParseUint(string(digits), 10, 64); err == nil {
		if *v = (value{kind: tensor.Integer, re: float64(size), size: size}); len(digits) < len(text) {
			v.re = -v.re
		}
		return true
	}
	if bytes.ContainsAny(digits, ".eE") && len(bytes.Trim(digits, "0123456789.eE+-")) == 0 {
		if x, err := strconv.ParseFloat(string(text), 64); err == nil {
			*v = value{kind: tensor.Floating, re: x}
			return true
		}
	}
	return v.parseRare(string(text))
}

func parseLiteral(text string) (literal.Number, bool) {
	return literal.ParseNumber(strings.ReplaceAll(text, "\u2212", "-")) // the typesetter's minus
}

func (v *value) parseRare(text string) bool {
	n, ok := parseLiteral(text)
	*v = value{kind: n.Kind, re: n.Re, im: n.Im}
	if n.Int != nil {
		v.setSize(n.Int)
	}
	if math.IsNaN(v.re) {
		v.re = nan
	}
	if math.IsNaN(v.im) {
		v.im = nan
	}
	v.infinite = (math.IsInf(v.re, 0) || math.IsInf(v.im, 0)) && !strings.ContainsAny(text, "iI")
	return ok
}

func (v *value) setSize(n *big.Int) {
	size := new(big.Int).Abs(n)
	v.size, v.huge = size.Uint64(), !size.IsUint64()
}

// adopt makes v of a dtype's kind, so that the other cells cannot round it. It
// returns the problem, if the dtype cannot hold it.
func (v *value) adopt(dtype tensor.DType, text []byte, anyRange bool) string {
	const allow = "; choose another --dtype, or allow it with --overflow warn, wrap or saturate"
	switch {
	case v.im != 0 && dtype.Kind() != tensor.Complex && !anyRange:
		return fmt.Sprintf("has an imaginary part, so it does not fit %s%s", dtype, allow)
	case dtype.Kind() >= tensor.Floating:
		if v.kind == tensor.Integer && !v.fitsFloat() {
			n, _ := parseLiteral(string(text))
			v.re = n.RealFor(dtype) // or it would be rounded twice
		}
		v.kind = max(v.kind, tensor.Floating)
		if size := max(math.Abs(v.re), math.Abs(v.im)); size > tensor.Float16.MaxFloat() && !anyRange && overflows(dtype.Part(), size) {
			return fmt.Sprintf("does not fit %s%s", dtype, allow)
		}
		return ""
	case v.kind >= tensor.Floating && !v.makeWhole(text):
		return fmt.Sprintf("is not a whole number, so it does not fit %s; choose a floating --dtype, and then convert --round", dtype)
	}
	least, greatest := dtype.Limits()
	if v.negative() {
		greatest = -uint64(least)
	}
	if !anyRange && (v.huge || v.size > greatest) {
		return fmt.Sprintf("does not fit %s%s", dtype, allow)
	}
	return ""
}

func overflows(dtype tensor.DType, size float64) bool {
	return size > dtype.MaxFloat() && tensor.IsFinite(size) && math.IsInf(dtype.Float(dtype.Round(size)), 0)
}

// makeWhole turns such as 1e3 and 12.0 into integers.
func (v *value) makeWhole(text []byte) bool {
	if !tensor.IsFinite(v.re) || v.re != math.Trunc(v.re) {
		return false
	}
	isReal := v.kind == tensor.Floating
	v.kind, v.im, v.size = tensor.Integer, 0, uint64(min(math.Abs(v.re), 0x1p63))
	// Only in a large or tiny number could float64 have hidden a fraction that matters.
	if hidden := v.size >= 1<<32 || v.size == 0 && bytes.Contains(text, []byte("-")); !hidden || !isReal {
		return v.size < 1<<53
	}
	n, _ := parseLiteral(strings.Replace(string(text), ",", ".", 1))
	exact := n.Exact()
	if exact == nil || !exact.IsInt() {
		return false
	}
	v.setSize(exact.Num())
	return true
}

// groupedNumber has separators between its thousands. dressedNumber has a percent
// or currency sign, an accountant's minus, or a comma that may be its decimal mark.
var (
	groupedNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?\d{1,3}((,\d{3})+(\.\d*)?|(\.\d{3})+(,\d*)?|([ '’\x{a0}\x{202f}\x{fffd}]\d{3})+([.,]\d*)?)$`)
	})
	dressedNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\([\d.,]+\)|\d[\d.,]*-|[-+]?\d[\d.,]* ?[%\p{Sc}]|[-+]?\p{Sc} ?[-+]?\d[\d.,]*|[-+]?\d+,\d+)$`)
	})
)

// looksNumeric reports whether a person would take a cell that is not a number for one.
func looksNumeric(text []byte) bool {
	return bytes.ContainsAny(text, "0123456789") && (groupedNumber().Match(text) || dressedNumber().Match(text))
}
