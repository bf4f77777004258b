package tensor

import (
	"cmp"
	"slices"
)

// Order says which axis varies fastest in storage.
type Order uint8

// The orders.
const (
	C       Order = iota // the last axis varies fastest
	Fortran              // the first axis varies fastest
)

// String returns NumPy's letter for o.
func (o Order) String() string {
	if o == Fortran {
		return "F"
	}
	return "C"
}

// Layout places each index of a shape in flat storage. It counts elements, not
// bytes. A stride of 0 repeats an element along its axis, and a negative one
// goes backwards.
type Layout struct {
	Shape   Shape
	Strides []int64
	Offset  int64
}

// Dense returns the layout of a tensor stored without gaps.
func Dense(shape Shape, order Order) Layout {
	strides := make([]int64, len(shape))
	stride := int64(1)
	for i := range shape {
		axis := len(shape) - 1 - i
		if order == Fortran {
			axis = i
		}
		strides[axis] = stride
		stride *= shape[axis]
	}
	return Layout{Shape: shape, Strides: strides}
}

// At returns where the element at index is stored.
func (l Layout) At(index Index) int64 {
	offset := l.Offset
	for axis, i := range index {
		offset += i * l.Strides[axis]
	}
	return offset
}

// Bounds returns the run of storage that holds all the elements, of which there must be some.
func (l Layout) Bounds() (from, to int64) {
	from, to = l.Offset, l.Offset+1
	for axis, n := range l.Shape {
		reach := (n - 1) * l.Strides[axis]
		from, to = from+min(reach, 0), to+max(reach, 0)
	}
	return from, to
}

// Span returns the length of that run.
func (l Layout) Span() int64 {
	from, to := l.Bounds()
	return to - from
}

// Slice returns the part of l inside box.
func (l Layout) Slice(box Box) Layout {
	return Layout{Shape: box.Shape, Strides: l.Strides, Offset: l.At(box.Start)}
}

// Reshaped returns a Contiguous layout in another shape of as many elements.
func (l Layout) Reshaped(shape Shape) Layout {
	reshaped := Dense(shape, C)
	reshaped.Offset = l.Offset
	return reshaped
}

// Transposed returns l with its axes reversed.
func (l Layout) Transposed() Layout {
	l.Shape, l.Strides = slices.Clone(l.Shape), slices.Clone(l.Strides)
	slices.Reverse(l.Shape)
	slices.Reverse(l.Strides)
	return l
}

// Permuted returns l with its axes in the given order.
func (l Layout) Permuted(axes []int) Layout {
	permuted := Layout{Shape: make(Shape, len(axes)), Strides: make([]int64, len(axes)), Offset: l.Offset}
	for i, axis := range axes {
		permuted.Shape[i], permuted.Strides[i] = l.Shape[axis], l.Strides[axis]
	}
	return permuted
}

// BroadcastTo stretches l to a shape that Broadcast gave for it.
func (l Layout) BroadcastTo(shape Shape) Layout {
	strides := make([]int64, len(shape))
	for axis, n := range l.Shape {
		if n != 1 {
			strides[len(shape)-len(l.Shape)+axis] = l.Strides[axis]
		}
	}
	return Layout{Shape: shape, Strides: strides, Offset: l.Offset}
}

// Distinct returns l with each repeating axis cut to length 1.
func (l Layout) Distinct() Layout {
	l.Shape = slices.Clone(l.Shape)
	for axis, stride := range l.Strides {
		if stride == 0 {
			l.Shape[axis] = min(l.Shape[axis], 1)
		}
	}
	return l
}

// Period returns after how many elements a walk through l in C order starts to repeat.
func (l Layout) Period() int64 {
	for axis, n := range l.Shape {
		if n != 1 && l.Strides[axis] != 0 {
			return l.Shape[axis:].Count()
		}
	}
	return 1
}

// RunLength returns how many consecutive elements a walk through l in C order visits between jumps.
func (l Layout) RunLength() int64 {
	length := int64(1)
	for axis, n := range slices.Backward(l.Shape) {
		if n != 1 && l.Strides[axis] != length {
			break
		}
		length *= n
	}
	return length
}

// Contiguous reports whether that walk never jumps.
func (l Layout) Contiguous() bool { return l.RunLength() >= l.Shape.Count() }

// Ascending reports whether that walk only ever moves forwards.
func (l Layout) Ascending() bool {
	extent := int64(1)
	for axis, n := range slices.Backward(l.Shape) {
		if n > 1 && l.Strides[axis] < extent {
			return false
		}
		extent += (n - 1) * l.Strides[axis]
	}
	return true
}

// Order returns Fortran if only a walk in that order never jumps, and otherwise C.
func (l Layout) Order() Order {
	if !l.Contiguous() && l.Transposed().Contiguous() {
		return Fortran
	}
	return C
}

// FastestFirst lists the axes along which l moves through storage, by the size of their strides.
func (l Layout) FastestFirst() []int {
	axes := make([]int, 0, len(l.Shape))
	for axis, n := range l.Shape {
		if n > 1 && l.Strides[axis] != 0 {
			axes = append(axes, axis)
		}
	}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(abs(l.Strides[a]), abs(l.Strides[b])) })
	return axes
}

func abs(n int64) int64 { return max(n, -n) }
