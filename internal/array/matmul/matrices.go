package matmul

import (
	"cmp"
	"math"
	"slices"

	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// An operand's axes fall into three groups, each of which counts as one axis in C order.
// Its lines are the rows of the left operand, or the columns of the right one.
const (
	batchAxes = iota
	lineAxes
	depthAxes
)

// operand is a tensor as a batch of matrices.
type operand struct {
	*source.Tensor
	groups [3]tensor.Layout // with no offset
	// order lists the groups by the shortest step that each takes through the storage.
	order []int
	// strides has one for each group. It is nil if the axes of some group do not act as one.
	strides []int64
}

// matrices is a Request as a batch of matrix products whose results, in C order, are the request's in some order.
type matrices struct {
	shape tensor.Shape // of the request's results
	order tensor.Order
	whole extent
	a, b  operand // left and right
}

// transposeCost is how many elements of an operand can be packed in the time that a reader takes to transpose a result.
const transposeCost = 4

// chooseOrder takes Fortran order for a large product that is wider than it is high. Bands of rows would each
// read all of the larger operand, but bands of columns read it once.
func chooseOrder(r Request, memory int64) matrices {
	c, fortran := asMatrices(r, tensor.C), asMatrices(r, tensor.Fortran)
	bandRows := max(memory/bandShare/int64(r.DType.Size())/c.whole.columns, 1)
	switch {
	case c.whole.batch > 1 || c.whole.rows >= c.whole.columns || c.whole.rows <= bandRows:
		return c
	case r.PrefersC && (c.whole.depth <= transposeCost*bandRows || bandRows >= enoughRows):
		return c
	}
	return fortran
}

// asMatrices takes for columns the fastest axes along which only one operand moves, and for rows those
// before them along which only the other does.
func asMatrices(r Request, order tensor.Order) matrices {
	left, right := r.A, r.B
	kept := len(left.Layout.Shape) - r.Summed
	m := matrices{shape: left.Layout.Shape[:kept], order: order}
	var batch, depth []int
	for axis, n := range left.Layout.Shape {
		switch {
		case axis >= kept:
			depth = append(depth, axis)
		case n > 1:
			batch = append(batch, axis)
		}
	}
	if order == tensor.Fortran {
		slices.Reverse(batch)
	}
	if len(batch) > 0 && left.Layout.Strides[batch[len(batch)-1]] != 0 {
		left, right = right, left
	}
	batch, columns := splitRepeating(batch, left)
	batch, rows := splitRepeating(batch, right)
	m.a, m.b = newOperand(left, batch, rows, depth), newOperand(right, batch, columns, depth)
	// A matrix of contiguous lines needs no packing on the left. With one row, the results keep their order if it goes there.
	if len(rows) == 0 && m.b.order[0] == depthAxes {
		m.a, m.b = m.b, m.a
	}
	m.whole = extent{m.a.count(batchAxes), m.a.count(lineAxes), m.b.count(lineAxes), m.a.count(depthAxes)}
	return m
}

// splitRepeating takes off the last of some axes for as long as t repeats along them.
func splitRepeating(axes []int, t *source.Tensor) (rest, repeating []int) {
	n := len(axes)
	for n > 0 && t.Layout.Strides[axes[n-1]] == 0 {
		n--
	}
	return axes[:n], axes[n:]
}

func newOperand(t *source.Tensor, groups ...[]int) operand {
	o := operand{Tensor: t}
	for i, axes := range groups {
		group := &o.groups[i]
		*group = tensor.Layout{Shape: tensor.Shape{1}, Strides: []int64{0}}
		for _, axis := range axes {
			group.Shape = append(group.Shape, t.Layout.Shape[axis])
			group.Strides = append(group.Strides, t.Layout.Strides[axis])
		}
	}
	o.order, o.strides = o.fastestFirst(), o.mergedStrides()
	return o
}

func (o operand) mergedStrides() (strides []int64) {
	for group, layout := range o.groups {
		merged, ok := tensor.Dense(tensor.Shape{o.count(group)}, tensor.C).Compose(layout)
		if !ok {
			return nil
		}
		strides = append(strides, merged.Strides[0])
	}
	return strides
}

func (o operand) count(group int) int64 { return o.groups[group].Shape.Count() }

// inPlace is source.Tensor.InPlace for a slab, whose view has an axis for each group.
func (o operand) inPlace(s slab, use func(data []byte, view tensor.Layout) error) (used bool, _ error) {
	if o.strides == nil {
		return false, nil
	}
	view := tensor.Layout{Strides: o.strides, Offset: o.Layout.Offset}.Slice(tensor.Box{Start: tensor.Index{s[0].start, s[1].start, s[2].start}, Shape: s.shape()})
	return o.InPlace(view, use)
}

// repeats reports whether all the matrices of the batch are one.
func (o operand) repeats() bool { return o.groups[batchAxes].Distinct().Shape.Count() == 1 }

func (o operand) bytes() int64 { return o.Layout.Distinct().Shape.Count() * int64(o.DType.Size()) }

func (o operand) fastestFirst() []int {
	shortest := func(group int) int64 {
		layout := o.groups[group]
		if axes := layout.FastestFirst(); len(axes) > 0 {
			return max(layout.Strides[axes[0]], -layout.Strides[axes[0]])
		}
		return math.MaxInt64
	}
	groups := []int{lineAxes, depthAxes, batchAxes}
	slices.SortStableFunc(groups, func(x, y int) int { return cmp.Compare(shortest(x), shortest(y)) })
	return groups
}
