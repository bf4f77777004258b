// Package scan computes running sums and products. It takes the elements of each line strictly
// from first to last, so a result depends only on the values and their indexes.
package scan

import (
	"math"
	"math/big"

	"tensorctl/internal/tensor"
)

// Operation is what a scan does with each element.
type Operation string

// The operations, under NumPy's names.
const (
	Sum     Operation = "cumsum"
	Product Operation = "cumprod"
)

// CarryBytes is the most memory that a Scanner keeps for each column.
const CarryBytes = 16

// Scanner scans down the columns of matrices, which are in C order and in pieces of any length.
type Scanner struct {
	// Overflows is the integer results so far that did not fit their dtype.
	Overflows Overflows

	rows, columns int64
	size          int64 // of an element
	position      int64 // how many elements it has had
	step          stepFunc
	// Either of these replaces step if it is set.
	lines  linesFunc
	floats *floatLines
}

// Overflows is a count of results, and the first of them.
type Overflows struct {
	Count    int64
	Position int64
	Value    *big.Int
}

// span is consecutive elements that all start their lines, or all continue them.
// It is either a part of one row or some whole rows.
type span struct {
	column, width int
	starts        bool
}

// stepFunc scans the elements of a span.
type stepFunc func(dst, src []byte, s span)

// linesFunc scans lines that lie one after another, with its carry in a register. So many elements continue the last line.
type linesFunc func(dst, src []byte, continuing int)

// New returns a Scanner for int64, uint64, float64 or complex128. Integers that do not fit wrap, unless they saturate.
func New(operation Operation, dtype tensor.DType, rows, columns int64, saturate bool) *Scanner {
	s := &Scanner{rows: rows, columns: columns, size: int64(dtype.Size())}
	limits := integers{Scanner: s, signed: dtype.Signed(), saturate: saturate}
	switch {
	case columns == 1 && dtype == tensor.Float64:
		s.floats = &floatLines{adds: operation == Sum, length: rows}
	case columns == 1 && dtype.Kind() == tensor.Integer && operation == Sum:
		s.lines = limits.lineSums()
	case dtype.Kind() == tensor.Integer && operation == Sum:
		s.step = limits.sums()
	case dtype.Kind() == tensor.Integer:
		s.step = limits.products()
	case dtype == tensor.Complex128 && operation == Product:
		s.step = complexProducts(columns)
	default:
		s.step = floats(operation, columns, dtype.Size()/8)
	}
	return s
}

// Take starts to put the results for the elements in src, which follow so many others, into dst.
// Many goroutines may call it at once. The functions that it returns must then be called in the order of their pieces.
func (s *Scanner) Take(position int64, dst, src []byte) (finish func()) {
	if s.floats != nil {
		return s.floats.take(position, tensor.Elements[float64](dst), tensor.Elements[float64](src))
	}
	return func() { s.scanNext(dst, src) }
}

func (s *Scanner) scanNext(dst, src []byte) {
	if s.lines != nil {
		s.lines(dst, src, int((s.rows-s.position%s.rows)%s.rows))
		s.position += int64(len(src)) / s.size
		return
	}
	for len(src) > 0 {
		left := int64(len(src)) / s.size
		row, column := s.position/s.columns%s.rows, s.position%s.columns
		width := min(s.columns-column, left)
		n := width
		if width == s.columns && row > 0 {
			n *= min(s.rows-row, left/width)
		}
		s.step(dst[:n*s.size], src[:n*s.size], span{int(column), int(width), row == 0})
		dst, src = dst[n*s.size:], src[n*s.size:]
		s.position += n
	}
}

var quietNaN = math.Float64frombits(tensor.Float64.NaN())

// canonical makes any NaN the one that every machine writes.
func canonical(x float64) float64 {
	if math.IsNaN(x) {
		return quietNaN
	}
	return x
}

// floats scans each part of an element by itself.
func floats(operation Operation, columns int64, parts int) stepFunc {
	carries, adds := make([]float64, columns*int64(parts)), operation == Sum
	return func(dst, src []byte, s span) {
		out, x := tensor.Elements[float64](dst), tensor.Elements[float64](src)
		carry := carries[s.column*parts:][:s.width*parts]
		for at := 0; at < len(x); at += len(carry) {
			for i, v := range x[at:][:len(carry)] {
				switch {
				case s.starts:
				case adds:
					v += carry[i]
				default:
					v *= carry[i]
				}
				carry[i], out[at+i] = v, canonical(v)
			}
		}
	}
}

// floatLines scans lines of float64 that lie one after another.
type floatLines struct {
	adds   bool
	length int64
	carry  float64
}

// take scans the lines that start in a piece at once. Only the elements before them have to wait for the carry.
func (l *floatLines) take(position int64, out, x []float64) (finish func()) {
	waiting := min((l.length-position%l.length)%l.length, int64(len(x)))
	last := l.scan(out[waiting:], x[waiting:], 0, 0)
	return func() {
		l.carry = l.scan(out[:waiting], x[:waiting], l.carry, int(waiting))
		if waiting < int64(len(x)) {
			l.carry = last
		}
	}
}

// scan returns the last result. So many elements continue from the carry.
func (l *floatLines) scan(out, x []float64, carry float64, continuing int) float64 {
	adds, length := l.adds, int(l.length)
	out = out[:len(x)]
	for i, v := range x {
		switch {
		case i == continuing:
			carry, continuing = v, continuing+length
		case adds:
			carry += v
		default:
			carry *= v
		}
		out[i] = canonical(carry)
	}
	return carry
}

func complexProducts(columns int64) stepFunc {
	carries := make([]float64, 2*columns)
	return func(dst, src []byte, s span) {
		out, x := tensor.Elements[float64](dst), tensor.Elements[float64](src)
		for i := 0; i < len(x); i += 2 {
			carry := carries[2*s.column+i%(2*s.width):]
			re, im := x[i], x[i+1]
			if !s.starts {
				// The conversions keep the compiler from fusing a product with a sum, as it would on some machines.
				re, im = float64(carry[0]*re)-float64(carry[1]*im), float64(carry[0]*im)+float64(carry[1]*re)
			}
			carry[0], carry[1] = re, im
			out[i], out[i+1] = canonical(re), canonical(im)
		}
	}
}
