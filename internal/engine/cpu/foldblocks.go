package cpu

import (
	"slices"
	"unsafe"

	"tensorctl/internal/tensor"
)

// The functions in this file take x as matrices of rows by columns, and give a
// result for each column of each. Row r goes to partial sum r mod 4, and the four
// are then added from first to last. So a column's result does not depend on how
// many others lie beside it, although a matrix of one column has a loop of its own.

// Lanes is the number of partial sums.
const Lanes = 4

// BlockScratchBytes is the memory that Folds takes for each result.
const BlockScratchBytes = 4 * 8

// blockLoop sets into[i] from the i'th of count runs of x, each of steps*Lanes numbers.
type blockLoop func(into, origin, mean, x unsafe.Pointer, steps, count int)

// term is what a block adds up of each x.
type term uint16

const (
	values            term = iota // x
	squaredValues                 // x^2
	differences                   // x - origin
	squaredDeviations             // ((x - origin) - mean)^2
)

// of returns the term. The conversion keeps a product from being fused with its sum.
func (t term) of(x, origin, mean float64) float64 {
	switch t {
	case values:
		return x
	case differences:
		return x - origin
	case squaredDeviations:
		x = (x - origin) - mean
	}
	return float64(x * x)
}

// BlockSums returns the sum of each column.
func BlockSums[X Float](f *Folds, x []X, rows, width int) []float64 {
	c, _ := f.blockColumns(len(x) / rows)
	sumBlocks(f.set, values, c, x, rows, width)
	return c.into
}

// BlockSquares returns the sum of the squares in each column.
func BlockSquares[X Float](f *Folds, x []X, rows, width int) []float64 {
	c, _ := f.blockColumns(len(x) / rows)
	sumBlocks(f.set, squaredValues, c, x, rows, width)
	return c.into
}

// BlockSpreads returns each column's first number, the sum of its differences from
// that, and the sum of its squared deviations from its mean.
func BlockSpreads[X Float](f *Folds, x []X, rows, width int) (firsts, sums, squares []float64) {
	c, squares := f.blockColumns(len(x) / rows)
	for at := 0; at < len(c.origin); at += width {
		for i, v := range x[at*rows:][:width] {
			c.origin[at+i] = float64(v)
		}
	}
	sumBlocks(f.set, differences, c, x, rows, width)
	for i, sum := range c.into {
		c.mean[i] = sum / float64(rows)
	}
	sumBlocks(f.set, squaredDeviations, columns[float64]{squares, c.origin, c.mean}, x, rows, width)
	return c.origin, c.into, squares
}

// blockColumns returns n columns and n spare numbers, none of them cleared.
func (f *Folds) blockColumns(n int) (c columns[float64], spare []float64) {
	f.scratch = slices.Grow(f.scratch[:0], n*BlockScratchBytes)[:n*BlockScratchBytes]
	all := tensor.Elements[float64](f.scratch)
	return columns[float64]{all[:n], all[n : 2*n], all[2*n : 3*n]}, all[3*n:]
}

func sumBlocks[X Float](set *instructionSet, t term, c columns[float64], x []X, rows, width int) {
	loops := set.blocks[loopKey{t, uint16(unsafe.Sizeof(X(0)))}]
	switch {
	case width > 1:
		clear(c.into)
		for i := 0; i < len(c.into); i += width {
			sumDown(loops.down, t, c.slice(i, i+width), x[i*rows:][:rows*width])
		}
	case loops.along != nil && rows%Lanes == 0:
		loops.along(from(c.into, 0), from(c.origin, 0), from(c.mean, 0), from(x, 0), rows/Lanes, len(c.into))
	default:
		sumAlong(t, c, x, rows)
	}
}

// loopKey is a term and the size of the numbers that it is taken of.
type loopKey struct {
	term term
	size uint16
}

// blockLoops are the vector forms of sumAlong, and of sumDown for one strip of one lane.
type blockLoops struct {
	along blockLoop
	down  foldLoop
}

// sumAlong sums runs of n consecutive numbers.
func sumAlong[X Float](t term, c columns[float64], x []X, n int) {
	for i := range c.into {
		var p, q, r, s float64
		run, origin, mean := x[i*n:][:n], c.origin[i], c.mean[i]
		for ; len(run) >= Lanes; run = run[Lanes:] {
			p += t.of(float64(run[0]), origin, mean)
			q += t.of(float64(run[1]), origin, mean)
			r += t.of(float64(run[2]), origin, mean)
			s += t.of(float64(run[3]), origin, mean)
		}
		switch len(run) {
		case 3:
			r += t.of(float64(run[2]), origin, mean)
			fallthrough
		case 2:
			q += t.of(float64(run[1]), origin, mean)
			fallthrough
		case 1:
			p += t.of(float64(run[0]), origin, mean)
		}
		c.into[i] = p + q + r + s
	}
}

// sumDown adds the columns of one matrix to c, a lane at a time. That reads few
// enough rows at once for the processor to prefetch them all.
func sumDown[X Float](loop foldLoop, t term, c columns[float64], x []X) {
	const strip = StripBytes / 8
	width := len(c.into)
	rows, stride := len(x)/width, Lanes*width
	for lane := range min(Lanes, rows) {
		x, steps, done := x[lane*width:], (rows-lane+Lanes-1)/Lanes, 0
		for ; loop != nil && width-done >= strip; done += strip {
			loop(from(c.into, done), from(c.origin, done), from(c.mean, done), from(x, done), nil, steps, stride*int(unsafe.Sizeof(X(0))))
		}
		for ; done < width; done += strip {
			sumStrip(t, c.slice(done, min(done+strip, width)), x[done:], steps, stride)
		}
	}
}

// sumStrip sums so many rows, which are stride numbers apart, and then adds their sums to c.
func sumStrip[X Float](t term, c columns[float64], x []X, rows, stride int) {
	var room [StripBytes / 8]float64
	sums, origin, mean := room[:len(c.into)], c.origin[:len(c.into)], c.mean[:len(c.into)]
	for row := range rows {
		for i, v := range x[row*stride:][:len(sums)] {
			sums[i] += t.of(float64(v), origin[i], mean[i])
		}
	}
	for i, sum := range sums {
		c.into[i] += sum
	}
}
