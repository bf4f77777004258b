package tensor

import "slices"

// Box is a rectangular part of a tensor.
type Box struct {
	Start Index
	Shape Shape
}

// Cover returns, in order, the few boxes that hold the elements from start up to end in C order.
func (s Shape) Cover(start, end int64) []Box {
	var boxes []Box
	for start < end {
		box := Box{Start: s.Unravel(start), Shape: slices.Repeat(Shape{1}, len(s))}
		count := int64(1)
		for axis, n := range slices.Backward(s) {
			box.Shape[axis] = min(n-box.Start[axis], (end-start)/count)
			if count *= box.Shape[axis]; box.Shape[axis] < n {
				break
			}
		}
		boxes = append(boxes, box)
		start += count
	}
	return boxes
}

// Grid cuts a shape into boxes of the shape Block, smaller at the far edges.
type Grid struct {
	Shape, Block Shape
}

// Runs cuts a non-empty shape into boxes that follow one another in C order
// and have at most limit elements.
func Runs(shape Shape, limit int64) Grid {
	block := make(Shape, len(shape))
	for axis, n := range slices.Backward(shape) {
		block[axis] = max(min(n, limit), 1)
		limit /= n
	}
	return Grid{Shape: shape, Block: block}
}

// Len returns the number of boxes.
func (g Grid) Len() int64 {
	count := int64(1)
	for axis := range g.Shape {
		count *= g.along(axis)
	}
	return count
}

// Box returns the i'th box, counting in C order.
func (g Grid) Box(i int64) Box {
	box := Box{Start: make(Index, len(g.Shape)), Shape: make(Shape, len(g.Shape))}
	for axis, n := range slices.Backward(g.Shape) {
		boxes := g.along(axis)
		box.Start[axis] = i % boxes * g.Block[axis]
		box.Shape[axis] = min(g.Block[axis], n-box.Start[axis])
		i /= boxes
	}
	return box
}

func (g Grid) along(axis int) int64 { return (g.Shape[axis]-1)/g.Block[axis] + 1 }

// Blocks cuts the shape that two layouts share into the largest boxes that fit
// and that make long runs in both, those of from about bias times the longer.
// Axes on which from repeats are never cut.
func Blocks(from, to Layout, bias int64, fits func(block Shape) bool) Grid {
	shape := from.Shape
	block := slices.Clone(shape)
	fromAxes, toAxes := from.FastestFirst(), to.FastestFirst()
	for _, axis := range fromAxes {
		block[axis] = 1
	}
	// run returns the length of block's runs, and the axis that ends them.
	run := func(axes []int) (length int64, cut int) {
		length = 1
		for _, axis := range axes {
			length *= block[axis]
			if block[axis] < shape[axis] {
				return length, axis
			}
		}
		return length, -1
	}
	for {
		fromRun, axis := run(fromAxes)
		if axis < 0 {
			break
		}
		if toRun, toAxis := run(toAxes); toRun <= fromRun/bias {
			axis = toAxis
		}
		length := block[axis]
		block[axis] += min(length, shape[axis]-length)
		if !fits(block) {
			block[axis] = length
			break
		}
	}
	return Grid{Shape: shape, Block: block}
}
