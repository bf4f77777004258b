package reduce

import (
	"math"
	"unsafe"

	"tensorctl/internal/engine/cpu"
)

// compensated is a sum and what rounding has taken from it.
type compensated struct{ rounded, lost float64 }

// plus is Knuth's two-sum. It takes and gives values, so that a running sum stays in registers.
func (s compensated) plus(x float64) compensated {
	sum := s.rounded + x
	taken := sum - s.rounded
	return compensated{sum, s.lost + ((s.rounded - (sum - taken)) + (x - taken))}
}

func (s compensated) plusSum(other compensated) compensated {
	s = s.plus(other.rounded)
	s.lost += other.lost
	return s
}

func (s compensated) value() float64 {
	if math.IsNaN(s.lost) { // the sum is not finite
		return s.rounded
	}
	return s.rounded + s.lost
}

// scaled returns s * 2^exponent.
func (s compensated) scaled(exponent int) compensated {
	return compensated{math.Ldexp(s.rounded, exponent), math.Ldexp(s.lost, exponent)}
}

// Fewer than 2^63 numbers below largeTerm cannot overflow, and nor can any that are divided by 2^largeExponent.
const (
	largeTerm     = 0x1p950
	largeExponent = 128
	largeUnit     = 1 << largeExponent
)

// floatSum is usual + large * 2^largeExponent. The large terms are kept apart so
// that scaling them down costs the others no digits.
type floatSum struct{ usual, large compensated }

func (s *floatSum) over(divisor float64) float64 {
	if s.large.value() == 0 {
		return s.usual.value() / divisor
	}
	total := s.usual.scaled(-largeExponent)
	total = total.plusSum(s.large)
	return total.value() / divisor * largeUnit
}

func floatSumOver(r *Run, build buildFunc, divisor float64) method {
	parts, areFloat32 := floatParts(r, build)
	if areFloat32 {
		return newMethod(r, parts, narrowSums{}, quotients(func(sum *compensated) float64 { return sum.value() / divisor }))
	}
	return newMethod(r, parts, wideSums{}, quotients(func(sum *floatSum) float64 { return sum.over(divisor) }))
}

// quotients returns the finish that interleaves the parts of results.
func quotients[S compensated | floatSum](quotient func(*S) float64) func(words []uint64, parts [][]S) error {
	return func(words []uint64, parts [][]S) error {
		for part, sums := range parts {
			for i := range sums {
				words[i*len(parts)+part] = floatWord(quotient(&sums[i]))
			}
		}
		return nil
	}
}

// isFloat64 reports whether numbers can be so large or small that their sums leave float64's range.
func isFloat64[X cpu.Float]() bool { return unsafe.Sizeof(X(0)) == 8 }

// column copies the i'th column of some matrices, times a factor, into room.
func column[X cpu.Float](room *[blockRows]float64, x []X, rows, columns, i int, factor float64) []float64 {
	x = x[i/columns*rows*columns+i%columns:]
	for row := range rows {
		room[row] = float64(x[row*columns]) * factor
	}
	return room[:rows]
}

// narrowSums adds float32, of which no sum is large.
type narrowSums struct{}

func (narrowSums) Rounds() bool { return true }

func (narrowSums) Fold(s *scratch, into []compensated, x []float32, rows, columns int) {
	for i, sum := range cpu.BlockSums(s.folds, x, rows, columns) {
		into[i] = compensated{rounded: sum}
	}
}

func (narrowSums) Merge(_ *scratch, into, later []compensated, _, _ int64) {
	for i, sum := range into {
		for at := i; at < len(later); at += len(into) {
			sum = sum.plusSum(later[at])
		}
		into[i] = sum
	}
}

type wideSums struct{}

func (wideSums) Rounds() bool { return true }

func (wideSums) Fold(s *scratch, into []floatSum, x []float64, rows, columns int) {
	for i, sum := range cpu.BlockSums(s.folds, x, rows, columns) {
		into[i].usual, into[i].large = compensated{rounded: sum}, compensated{}
		if !(math.Abs(sum) < largeTerm) {
			into[i] = sumOfLarge(column(&s.column, x, rows, columns, i, 1))
		}
	}
}

// sumOfLarge sums a block that may overflow. It rounds so little that large terms cancel.
func sumOfLarge(block []float64) (s floatSum) {
	for _, x := range block {
		switch {
		case math.IsNaN(x):
			return floatSum{usual: compensated{rounded: x}}
		case math.Abs(x) < largeTerm:
			s.usual = s.usual.plus(x)
		default:
			s.large = s.large.plus(x / largeUnit)
		}
	}
	return s
}

func (wideSums) Merge(_ *scratch, into, later []floatSum, _, _ int64) {
	for i := range into {
		a := &into[i]
		usual := a.usual
		for at := i; at < len(later); at += len(into) {
			b := &later[at]
			usual = usual.plusSum(b.usual)
			if b.large != (compensated{}) {
				a.large = a.large.plusSum(b.large)
			}
		}
		a.usual = usual
	}
}
