package main

import (
	"fmt"

	. "tensorctl/internal/engine/cpu/gen/a64"
	"tensorctl/internal/engine/cpu/gen/plan"
)

// tile writes one micro-kernel.
type tile struct {
	*Func
	plan.Tile
	runs [][]V // the accumulators, row by row
}

// writeTile generates the loop over the depth, and then puts the accumulators into c.
func writeTile(function plan.Function, planned plan.Tile) {
	t := tile{Func: begin(function), Tile: planned}
	depth, b, c, stride := t.Param("depth"), t.Param("b"), t.Param("c"), t.Param("stride")
	bBytes := t.Columns * t.Size
	row := t.Computed("MOVD", c)
	for range t.Rows {
		t.runs = append(t.runs, zeros(t.Func, t.Vectors))
		prefetch(t.Func, row, 0, t.Columns*t.ResultSize())
		t.Scalar("ADD", stride, row)
	}

	a, aStride := t.Param("a"), t.Param("aStride")
	rows := linesAt(t.Func, a, aStride, t.Rows)
	below := t.Computed("SUB", rows[0], a)
	countDown(t.Func, "steps", depth, t.Unroll, func() {
		for _, row := range rows {
			t.Prefetch(row.Plus(below))
		}
		prefetch(t.Func, b, t.LookAhead*bBytes, t.Unroll*bBytes)
		for range t.Unroll * t.Size / VectorBytes {
			t.steps(rows, b, VectorBytes/t.Size)
		}
	})
	countDown(t.Func, "step", depth, 1, func() { t.steps(rows, b, 1) })
	if t.Adds {
		t.addToSums(c, stride)
	} else {
		t.setResults(c, stride)
	}
}

// steps adds the products of the next n numbers of each left row, which fit a vector, and the next n rows of b to the accumulators.
func (t tile) steps(rows []R, b R, n int) {
	var factors []V
	for _, row := range rows {
		factors = append(factors, t.Load(row.Next(), n*t.Size, 1)...)
	}
	for k := range n {
		for v := range t.Vectors {
			right := t.Load(b.Next(), VectorBytes, 1)[0]
			for i, vectors := range t.runs {
				t.FMLAByElement(vectors[v], t.Size, right, factors[i], k)
			}
		}
	}
}

// setResults stores the accumulators as a sum of one run would be: with no -0, and with the canonical NaN.
func (t tile) setResults(c, stride R) {
	zero, nan := t.Zero(), t.Constant(plan.Repeated(t.Size, t.NaN()))
	for _, vectors := range t.runs {
		for _, run := range vectors {
			t.Into(run, FADD, t.Size, run, zero)
			t.Into(run, BIF, t.Size, nan, t.Do(FCMEQ, t.Size, run, run))
		}
		t.Store(c.At(0), VectorBytes, vectors...)
		t.Scalar("ADD", stride, c)
	}
}

// addToSums adds the accumulators to rows of float64.
func (t tile) addToSums(c, stride R) {
	for _, vectors := range t.runs {
		for v, run := range vectors {
			runs := []V{run}
			if t.Size == 4 {
				runs = widened(t.Func, run)
			}
			place := c.At(v * len(runs) * VectorBytes)
			sums := t.Load(place, VectorBytes, len(runs))
			for i, sum := range sums {
				t.Into(sum, FADD, 8, runs[i], sum)
			}
			t.Store(place, VectorBytes, sums...)
		}
		t.Scalar("ADD", stride, c)
	}
}

// writeDots has each line in the first element of a register. Its loads take two steps at once.
func writeDots(function plan.Function, size int) {
	f := begin(function)
	n, a, aStep, b, bStep := f.Param("n"), f.Param("a"), f.Param("aStep"), f.Param("b"), f.Param("bStep")
	sums, sumStep := f.Param("sums"), f.Param("sumStep")
	for _, lines := range []int{plan.DotLines, 1} {
		label := fmt.Sprint("lines", lines)
		countDown(f, label, n, lines, func() {
			runs, x, y, depth := zeros(f, lines), linesAt(f, a, aStep, lines), linesAt(f, b, bStep, lines), f.Param("depth")
			for _, steps := range []int{2, 1} {
				countDown(f, fmt.Sprint(label, "Steps", steps), depth, steps, func() {
					for i, run := range runs {
						left, right := f.Load(x[i].Next(), size, steps), f.Load(y[i].Next(), size, steps)
						for k := range steps {
							f.Into(run, FMLA, size, left[k], right[k])
						}
					}
				})
			}
			for _, run := range runs {
				if size == 4 {
					run = f.Do(FCVTL, 4, run)
				}
				f.Store(sums.At(0), 8, f.Do(FADD, 8, run, f.Load(sums.At(0), 8, 1)[0]))
				f.Scalar("ADD", sumStep, sums)
			}
		})
	}
}

// linesAt returns the starts of the next lines, and moves next past them.
func linesAt(f *Func, next, step R, lines int) (starts []R) {
	for range lines {
		starts = append(starts, f.Computed("MOVD", next))
		f.Scalar("ADD", step, next)
	}
	return starts
}
