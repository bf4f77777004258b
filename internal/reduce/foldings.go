package reduce

import (
	"math"

	"tensorctl/internal/cpu"
	"tensorctl/internal/tensor"
)

// In this file, float64(x*y) keeps a product from being fused with its sum.

// shortRow is the length under which a plain loop beats setting up a vector one.
const shortRow = 32

// floatSum is a sum and what rounding has taken from it.
type floatSum struct{ rounded, lost float64 }

func (s floatSum) value() float64 {
	if math.IsNaN(s.lost) { // the sum is not finite
		return s.rounded
	}
	return s.rounded + s.lost
}

type floatSums[X cpu.Float] struct{}

func rowSum[X cpu.Float](folds *cpu.Folds, x []X, origin float64) (sum float64) {
	if len(x) >= shortRow {
		return cpu.Sum(folds, x, origin)
	}
	for _, v := range x {
		sum += float64(v) - origin
	}
	return sum
}

func (floatSums[X]) Rows(folds *cpu.Folds, into []floatSum, x []X) {
	n := len(x) / len(into)
	for i := range into {
		into[i] = floatSum{rounded: rowSum(folds, x[i*n:][:n], 0)}
	}
}

func (floatSums[X]) Columns(folds *cpu.Folds, into []floatSum, x []X) {
	for i, sum := range cpu.ColumnSums(folds, x, len(into)) {
		into[i] = floatSum{rounded: sum}
	}
}

// Merge is Knuth's two-sum.
func (floatSums[X]) Merge(into, later []floatSum, _, _ int64) {
	for i, s := range later {
		a, b := into[i].rounded, s.rounded
		sum := a + b
		taken := sum - a
		into[i] = floatSum{sum, into[i].lost + ((a - (sum - taken)) + (b - taken))}
	}
}

// spread has the mean as a distance from the first number, so that a large one
// does not drown the deviations, and the sum of their squares. That is NaN only
// if a number is not finite.
type spread struct{ first, mean, squares float64 }

type spreads[X cpu.Float] struct{}

func (spreads[X]) Rows(folds *cpu.Folds, into []spread, x []X) {
	n := len(x) / len(into)
	for i := range into {
		row := x[i*n:][:n]
		s := spread{first: float64(row[0])}
		s.mean = rowSum(folds, row, s.first) / float64(n)
		if n >= shortRow {
			// The centre is rounded, and the excess that this causes is known.
			centre := s.first + s.mean
			off := (centre - s.first) - s.mean
			s.squares = max(cpu.Squares(folds, row, centre)-float64(float64(n)*off*off), 0)
		} else {
			for _, v := range row {
				deviation := (float64(v) - s.first) - s.mean
				s.squares += float64(deviation * deviation)
			}
		}
		if math.IsNaN(s.squares) && allFinite(row, 1) {
			s.squares = math.Inf(1)
		}
		into[i] = s
	}
}

// allFinite looks at every stride'th number. If they are finite, a NaN came of
// differences that overflowed, and so their squares would too.
func allFinite[X cpu.Float](x []X, stride int) bool {
	for at := 0; at < len(x); at += stride {
		if !tensor.IsFinite(float64(x[at])) {
			return false
		}
	}
	return true
}

func (spreads[X]) Columns(folds *cpu.Folds, into []spread, x []X) {
	means, squares := cpu.ColumnSpreads(folds, x, len(into))
	for i := range into {
		into[i] = spread{float64(x[i]), means[i], squares[i]}
		if math.IsNaN(squares[i]) && allFinite(x[i:], len(into)) {
			into[i].squares = math.Inf(1)
		}
	}
}

// Merge is Chan, Golub and LeVeque's.
func (spreads[X]) Merge(into, later []spread, earlier, count int64) {
	share := float64(count) / float64(earlier+count)
	weight := share * float64(earlier)
	for i, b := range later {
		a := &into[i]
		apart := (b.first - a.first) + (b.mean - a.mean)
		a.mean += float64(apart * share)
		between := float64(apart * apart * weight)
		if !(between <= math.MaxFloat64) {
			// A weight below 1 may bring it back into range. Any NaN that is due is in the squares already.
			if between = float64(apart * weight * apart); math.IsNaN(between) {
				between = math.Inf(1)
			}
		}
		a.squares += b.squares + between
	}
}
