package cpu

import (
	"slices"
	"unsafe"

	"tensorctl/internal/tensor"
)

// StripBytes is the width of the columns that a vector loop folds at once.
const StripBytes = 128

// Key is an integer of which folds can find the greatest.
type Key interface{ int8 | int16 | int32 | int64 }

type number interface{ Key | float64 }

// foldLoop goes down one strip of a matrix, whose rows are stride bytes apart.
type foldLoop func(into, origin, mean, x, y unsafe.Pointer, steps, stride int)

// columns is an accumulator for each column of a matrix, and what is to be taken from its numbers.
type columns[N number] struct{ into, origin, mean []N }

// newColumns returns n of them in scratch, with no mean.
func newColumns[N number](scratch *[]byte, n int, start, origin N) columns[N] {
	size := 3 * n * int(unsafe.Sizeof(start))
	*scratch = slices.Grow((*scratch)[:0], size)[:size]
	all := tensor.Elements[N](*scratch)
	c := columns[N]{all[:n], all[n : 2*n], all[2*n:]}
	for i := range n {
		c.into[i], c.origin[i], c.mean[i] = start, origin, 0
	}
	return c
}

func (c columns[N]) slice(from, to int) columns[N] {
	return columns[N]{c.into[from:to], c.origin[from:to], c.mean[from:to]}
}

// fold is a way of adding rows to columns.
type fold[N number] struct {
	name   string // of its foldLoop
	height int    // the rows in one step
	// step defines it. Its rows start x and y, and are stride numbers apart.
	step func(c columns[N], x, y []N, stride int)
}

// add adds the matrices x and y, which have one size. If a step is one row, the last may be short.
func (f fold[N]) add(set *instructionSet, c columns[N], x, y []N) {
	n, size := len(c.into), int(unsafe.Sizeof(N(0)))
	steps, done := len(x)/(f.height*n), 0
	if loop := set.folds[f.name]; loop != nil && steps > 0 {
		for at := func(numbers []N) unsafe.Pointer { return unsafe.Pointer(&numbers[done]) }; (n-done)*size >= StripBytes; {
			loop(at(c.into), at(c.origin), at(c.mean), at(x), at(y[:len(x)]), steps, n*size)
			done += StripBytes / size
		}
	}
	whole := steps * f.height * n
	for at := done; done < n && at < whole; at += f.height * n {
		f.step(c.slice(done, n), x[at:], y[at:], n)
	}
	if whole < len(x) {
		f.step(c.slice(0, len(x)-whole), x[whole:], y[whole:], n)
	}
}

// The conversions keep a product from being fused with its sum.
var (
	least = fold[float64]{"least", 1, func(c columns[float64], x, _ []float64, _ int) {
		for i, v := range x[:len(c.into)] {
			if v < c.into[i] {
				c.into[i] = v
			}
		}
	}}
	greatest = fold[float64]{"greatest", 1, func(c columns[float64], x, _ []float64, _ int) {
		for i, v := range x[:len(c.into)] {
			if v > c.into[i] {
				c.into[i] = v
			}
		}
	}}
	sum = fold[float64]{"sum", 1, func(c columns[float64], x, _ []float64, _ int) {
		for i, v := range x[:len(c.into)] {
			c.into[i] += v - c.origin[i]
		}
	}}
	sumByFours = fold[float64]{"sumByFours", 4, func(c columns[float64], x, _ []float64, stride int) {
		for i := range c.into {
			c.into[i] += (x[i] + x[stride+i]) + (x[2*stride+i] + x[3*stride+i])
		}
	}}
	squares = fold[float64]{"squares", 1, func(c columns[float64], x, _ []float64, _ int) {
		for i, v := range x[:len(c.into)] {
			deviation := (v - c.origin[i]) - c.mean[i]
			c.into[i] += float64(deviation * deviation)
		}
	}}
	dot = fold[float64]{"dot", 1, func(c columns[float64], x, y []float64, _ int) {
		for i, v := range x[:len(c.into)] {
			c.into[i] += float64(v * y[i])
		}
	}}
)

func greatestKey[K Key]() fold[K] {
	names := [...]string{1: "greatestKey8", 2: "greatestKey16", 4: "greatestKey32", 8: "greatestKey64"}
	return fold[K]{names[unsafe.Sizeof(K(0))], 1, func(c columns[K], x, _ []K, _ int) {
		for i, v := range x[:len(c.into)] {
			c.into[i] = max(c.into[i], v^c.origin[i])
		}
	}}
}
