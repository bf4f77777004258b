package cpu

import (
	"math"
	"slices"
)

// Folds sums numbers up for one goroutine, with the same bits at every level. A
// slice that it returns is valid until its next use.
type Folds struct {
	set     *instructionSet
	scratch []byte
}

// Folds returns a new one.
func (d *Device) Folds() *Folds { return &Folds{set: d.set} }

// run folds x as a matrix of 16 columns, and returns a result for each.
func (f *Folds) run(kind fold[float64], start float64, x, y []float64, origin float64) []float64 {
	c := newColumns(&f.scratch, StripBytes/8, start, origin)
	kind.add(f.set, c, x, y)
	return c.into
}

// Least returns the least x that is not a NaN, or +Inf if there is none.
func (f *Folds) Least(x []float64) float64 { return slices.Min(f.run(least, math.Inf(1), x, x, 0)) }

// Greatest returns the greatest x that is not a NaN, or -Inf if there is none.
func (f *Folds) Greatest(x []float64) float64 {
	return slices.Max(f.run(greatest, math.Inf(-1), x, x, 0))
}

// Sum returns the sum of x - origin.
func (f *Folds) Sum(x []float64, origin float64) float64 { return total(f.run(sum, 0, x, x, origin)) }

// Squares returns the sum of (x - origin)^2.
func (f *Folds) Squares(x []float64, origin float64) float64 {
	return total(f.run(squares, 0, x, x, origin))
}

// Dot returns the sum of x*y.
func (f *Folds) Dot(x, y []float64) float64 { return total(f.run(dot, 0, x, y, 0)) }

// total adds neighbours in place, until one is left.
func total(parts []float64) float64 {
	for n := len(parts) / 2; n > 0; n /= 2 {
		for i := range n {
			parts[i] = parts[2*i] + parts[2*i+1]
		}
	}
	return parts[0]
}

// ColumnSums returns the sum of each of a matrix's n columns.
func (f *Folds) ColumnSums(x []float64, n int) []float64 {
	c, fours := newColumns(&f.scratch, n, 0.0, 0), len(x)-len(x)%(4*n)
	sumByFours.add(f.set, c, x[:fours], x)
	sum.add(f.set, c, x[fours:], x)
	return c.into
}

// ColumnSpreads returns, for each of a matrix's n columns, how far its mean is from
// its first number, and the sum of the squares of its deviations.
func (f *Folds) ColumnSpreads(x []float64, n int) (means, sums []float64) {
	c := newColumns(&f.scratch, n, 0.0, 0)
	c.origin = x[:n]
	sum.add(f.set, c, x, x)
	for i, rows := 0, float64(len(x)/n); i < n; i++ {
		c.mean[i], c.into[i] = c.into[i]/rows, 0
	}
	squares.add(f.set, c, x, x)
	return c.mean, c.into
}

// GreatestKeys returns the greatest of x ^ flip in each of a matrix's n columns.
// Its last row may be short, unless that is the first.
func GreatestKeys[K Key](f *Folds, x []K, n int, flip K) []K {
	c := newColumns(&f.scratch, n, x[0]^flip, flip)
	for i, v := range x[:n] {
		c.into[i] = v ^ flip
	}
	greatestKey[K]().add(f.set, c, x[n:], x[n:])
	return c.into
}
