package reduce

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"tensorctl/internal/kernel"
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

type floatSums struct{ kernel.Folds }

func (f floatSums) sum(x []float64, origin float64) (sum float64) {
	if len(x) >= shortRow {
		return f.Sum(x, origin)
	}
	for _, v := range x {
		sum += v - origin
	}
	return sum
}

func (f floatSums) Rows(into []floatSum, x []float64) {
	n := len(x) / len(into)
	for i := range into {
		into[i] = floatSum{rounded: f.sum(x[i*n:][:n], 0)}
	}
}

func (floatSums) Columns(into []floatSum, x []float64) {
	clear(into)
	n := len(into)
	for ; len(x) >= 4*n; x = x[4*n:] {
		a, b, c, d := x[:n], x[n:][:n], x[2*n:][:n], x[3*n:][:n]
		for i := range into {
			into[i].rounded += (a[i] + b[i]) + (c[i] + d[i])
		}
	}
	for ; len(x) > 0; x = x[n:] {
		for i, v := range x[:n] {
			into[i].rounded += v
		}
	}
}

// Merge is Knuth's two-sum.
func (floatSums) Merge(into, later []floatSum, _, _ int64) {
	for i, s := range later {
		a, b := into[i].rounded, s.rounded
		sum := a + b
		taken := sum - a
		into[i] = floatSum{sum, into[i].lost + ((a - (sum - taken)) + (b - taken))}
	}
}

// intSum is a 128-bit integer, which no sum can overflow.
type intSum struct {
	high int64
	low  uint64
}

func (s intSum) plus(high int64, low uint64) intSum {
	low, carry := bits.Add64(s.low, low, 0)
	return intSum{s.high + high + int64(carry), low}
}

func (s intSum) big() *big.Int {
	n := big.NewInt(s.high)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(s.low))
}

// intSums takes its numbers for uint64 unless signed is all ones.
type intSums struct{ signed int64 }

func (f intSums) Rows(into []intSum, x []int64) {
	n := len(x) / len(into)
	for i := range into {
		var sum intSum
		for _, v := range x[i*n:][:n] {
			sum = sum.plus(v>>63&f.signed, uint64(v))
		}
		into[i] = sum
	}
}

func (f intSums) Columns(into []intSum, x []int64) {
	clear(into)
	for ; len(x) > 0; x = x[len(into):] {
		for i, v := range x[:len(into)] {
			into[i] = into[i].plus(v>>63&f.signed, uint64(v))
		}
	}
}

func (intSums) Merge(into, later []intSum, _, _ int64) {
	for i, s := range later {
		into[i] = into[i].plus(s.high, s.low)
	}
}

// spread has the mean as a distance from the first number, so that a large one
// does not drown the deviations, and the sum of their squares.
type spread struct{ first, mean, squares float64 }

type spreads struct{ floatSums }

func (f spreads) Rows(into []spread, x []float64) {
	n := len(x) / len(into)
	for i := range into {
		row := x[i*n:][:n]
		s := spread{first: row[0], mean: f.sum(row, row[0]) / float64(n)}
		if n >= shortRow {
			// The centre is rounded, and the excess that this causes is known.
			centre := s.first + s.mean
			off := (centre - s.first) - s.mean
			s.squares = max(f.Squares(row, centre)-float64(float64(n)*off*off), 0)
		} else {
			for _, v := range row {
				deviation := (v - s.first) - s.mean
				s.squares += float64(deviation * deviation)
			}
		}
		into[i] = s
	}
}

func (spreads) Columns(into []spread, x []float64) {
	n := len(into)
	for i, v := range x[:n] {
		into[i] = spread{first: v}
	}
	for rest := x; len(rest) > 0; rest = rest[n:] {
		for i, v := range rest[:n] {
			into[i].mean += v - into[i].first
		}
	}
	for i, rows := 0, float64(len(x)/n); i < n; i++ {
		into[i].mean /= rows
	}
	for ; len(x) > 0; x = x[n:] {
		for i, v := range x[:n] {
			deviation := (v - into[i].first) - into[i].mean
			into[i].squares += float64(deviation * deviation)
		}
	}
}

// Merge is Chan, Golub and LeVeque's.
func (spreads) Merge(into, later []spread, earlier, count int64) {
	share := float64(count) / float64(earlier+count)
	weight := share * float64(earlier)
	for i, b := range later {
		a := &into[i]
		apart := (b.first - a.first) + (b.mean - a.mean)
		a.mean += float64(apart * share)
		a.squares += b.squares + float64(apart*apart*weight)
	}
}

// extreme is the greatest key, and where it first is.
type extreme struct{ key, index int64 }

// greatestKeys takes keys that are whole numbers.
type greatestKeys[N number] struct {
	greatest   func([]N) N // of a long row
	positional bool        // or else the index may be wrong
}

func (f greatestKeys[N]) Rows(into []extreme, x []N) {
	n := len(x) / len(into)
	for i := range into {
		row := x[i*n:][:n]
		key, index := row[0], 0
		if n < shortRow {
			for at, other := range row {
				if other > key {
					key, index = other, at
				}
			}
		} else if key = f.greatest(row); f.positional {
			index = slices.Index(row, key)
		}
		into[i] = extreme{int64(key), int64(index)}
	}
}

func (greatestKeys[N]) Columns(into []extreme, x []N) {
	for i, key := range x[:len(into)] {
		into[i] = extreme{key: int64(key)}
	}
	for index := int64(1); len(x) > len(into); index++ {
		x = x[len(into):]
		for i, key := range x[:len(into)] {
			best := into[i]
			if int64(key) > best.key {
				best = extreme{int64(key), index}
			}
			into[i] = best
		}
	}
}

func (greatestKeys[N]) Merge(into, later []extreme, earlier, _ int64) {
	for i, b := range later {
		if b.key > into[i].key {
			into[i] = extreme{b.key, earlier + b.index}
		}
	}
}
