package matmul

import (
	"slices"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
)

// task is one worker's share of a slab.
type task struct {
	*product
	*worker
	box, band box

	// These are the part of the depth that is being multiplied.
	depth       span
	left, right *panels

	// The sums have whole tiles, so there may be more of them than the box has results.
	sums   []byte
	places tensor.Layout
}

// run does the index'th task of a block, over a span of the depth.
func (t *task) run(index int64, depth span) error {
	if t.oneSlab() {
		index = int64(t.index)
	}
	size := t.box.size
	t.places = tensor.Dense(tensor.Shape{size.batch, roundUp(size.rows, t.tile.rows), roundUp(size.columns, t.tile.columns)}, tensor.C)
	t.sums = t.product.sums.Bytes[index*t.task.results().Count()*t.sumSize:][:t.places.Shape.Count()*t.sumSize]
	if depth.start == 0 && !t.direct {
		clear(t.sums)
	}
	end := depth.start + depth.length
	for from := depth.start; from < end; from += t.task.depth {
		t.depth = span{from, min(t.task.depth, end-from)}
		err := t.withPanels(leftSide, func(left *panels) error {
			return t.withPanels(rightSide, func(right *panels) error {
				t.left, t.right = left, right
				t.compute()
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	if t.direct || end < t.whole.depth {
		return nil
	}
	return t.finish()
}

// withPanels calls use with panels that hold the task's slab of one operand.
func (t *task) withPanels(side int, use func(*panels) error) error {
	if shared := t.shared[side]; shared != nil {
		return use(&shared.panels)
	}
	if t.own[side] == nil {
		t.own[side] = t.newPacker(side, t.task)
	}
	return t.own[side].lend(t.worker, t.box.slab(side, t.depth), use)
}

func (t *task) compute() {
	switch {
	case t.direct:
		t.setTiles()
	case t.kernel != nil:
		t.multiply(t.kernel.Add, t.sums, t.places)
	default:
		t.addDots()
	}
}

// inBand returns where the band has the task's results.
func (t *task) inBand() tensor.Layout {
	start, origin := t.box.start, t.band.start
	return tensor.Dense(t.band.size.results(), tensor.C).Slice(tensor.Box{
		Start: tensor.Index{start.batch - origin.batch, start.rows - origin.rows, start.columns - origin.columns},
		Shape: t.box.size.results(),
	})
}

// multiply runs a kernel on the tiles of every matrix and run. They go to the places of a layout, as sums do.
func (t *task) multiply(kernel func(down, across, depth int, a, b, c cpu.Matrix), data []byte, to tensor.Layout) {
	start, size := t.box.start, t.box.size
	down, across := int(parts(size.rows, t.tile.rows)), int(parts(size.columns, t.tile.columns))
	end := t.depth.start + t.depth.length
	for step := t.depth.start; step < end; step += runLength {
		a, b := t.left.offset(start.batch, start.rows, step), t.right.offset(start.batch, start.columns, step)
		for batch := range size.batch {
			kernel(down, across, int(min(runLength, end-step)),
				t.left.matrix(a+batch*t.left.batchStride, t.left.panelStride),
				t.right.matrix(b+batch*t.right.batchStride, t.right.panelStride),
				cpu.Matrix{Data: data, First: int((to.Offset + batch*to.Strides[0]) * t.sumSize), Stride: int(to.Strides[1] * t.sumSize)})
		}
	}
}

// setTiles goes straight to the band, unless some tiles reach past the task's results.
func (t *task) setTiles() {
	if t.places.Shape.Count() == t.box.size.results().Count() {
		t.multiply(t.kernel.Set, t.product.band.Bytes, t.inBand())
		return
	}
	t.multiply(t.kernel.Set, t.sums, t.places)
	t.putInBand(t.sums)
}

// loop is an axis of a task's dot products: its length, and its strides in the two operands and in the sums.
type loop struct{ n, a, b, sums int64 }

// addDots computes each result on its own, from panels of one line.
func (t *task) addDots() {
	start, size := t.box.start, t.box.size
	first := loop{a: t.left.offset(start.batch, start.rows, t.depth.start), b: t.right.offset(start.batch, start.columns, t.depth.start)}
	loops := []loop{
		{size.batch, t.left.batchStride, t.right.batchStride, t.places.Strides[0]},
		{size.rows, t.left.panelStride, 0, t.places.Strides[1]},
		{size.columns, 0, t.right.panelStride, 1},
	}
	runs, rest := t.depth.length/runLength, t.depth.length%runLength
	if runs > 0 {
		t.dotsAlong(innermostLast(append(loops, loop{runs, runLength, runLength, 0})), first, runLength)
	}
	if rest > 0 {
		first.a += runs * runLength
		first.b += runs * runLength
		t.dotsAlong(innermostLast(loops), first, int(rest))
	}
}

// innermostLast returns the loops with the one that the kernel takes at the end. That is the last one that is long
// enough to keep it busy, which reads memory most in order, or else the longest.
func innermostLast(loops []loop) []loop {
	const enough = 16
	best := 0
	for i, l := range loops {
		if l.n >= min(loops[best].n, enough) {
			best = i
		}
	}
	return slices.Concat(loops[:best], loops[best+1:], loops[best:best+1])
}

func (t *task) dotsAlong(loops []loop, at loop, depth int) {
	l := loops[0]
	if len(loops) == 1 {
		sums := cpu.Matrix{Data: t.sums, First: int(at.sums * t.sumSize), Stride: int(l.sums * t.sumSize)}
		t.dots(int(l.n), depth, t.left.matrix(at.a, l.a), t.right.matrix(at.b, l.b), sums)
		return
	}
	for i := range l.n {
		t.dotsAlong(loops[1:], loop{a: at.a + i*l.a, b: at.b + i*l.b, sums: at.sums + i*l.sums}, depth)
	}
}

// finish converts the sums to the results' dtype, and puts them in the band.
func (t *task) finish() error {
	if t.DType.Kind() == tensor.Integer {
		t.narrowIntegers()
	}
	results, err := t.convert(t.toResult, t.places.Shape.Count(), t.sums, t.DType.Size())
	if err == nil {
		t.putInBand(results)
	}
	return err
}

// putInBand takes results that lie as the sums do.
func (t *task) putInBand(results []byte) {
	to := t.inBand()
	t.copier.Copy(t.DType.Size(), t.product.band.Bytes, to, results, tensor.Layout{Shape: to.Shape, Strides: t.places.Strides})
}
