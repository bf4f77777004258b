// Package strided copies elements between two layouts in memory. Long runs are
// copied whole, a transposition goes by blocks, and anything else that repeats
// soon, such as every third element or three colour channels, is a shuffle.
package strided

import (
	"slices"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
)

// axis is one loop of a copy: its length, and its strides in bytes.
type axis struct{ n, dst, src int }

// Copier is for one goroutine. The zero value uses the host's best instructions.
type Copier struct {
	CPU      *cpu.Device
	shuffles map[pattern]*cpu.Shuffle // nil for a pattern that is not worth one
}

// mover copies the innermost axes of a copy, starting with the element at src[first].
type mover func(dst, src []byte, first int)

// Copy copies elements of size bytes between two layouts of one shape, which is not
// empty. to must be a slice of a dense C-order layout.
func (c *Copier) Copy(size int, dst []byte, to tensor.Layout, src []byte, from tensor.Layout) {
	if c.CPU == nil {
		c.CPU = cpu.Host()
	}
	axes := merged(size, to, from)
	outer, move := c.choose(size, axes)
	move.along(outer, dst[int(to.Offset)*size:], src, int(from.Offset)*size)
}

// longRepeat is the bytes from which a line of one repeated element is quickest to fill by doubling.
const longRepeat = 1 << 10

// choose returns the quickest mover, and the axes that it leaves to its caller.
func (c *Copier) choose(size int, axes []axis) (outer []axis, move mover) {
	if line := axes[len(axes)-1]; line.src == 0 && line.n*size >= longRepeat {
		return byElements(size, axes)
	}
	if outer, move = c.byBlocks(size, axes); move != nil {
		return outer, move
	}
	if outer, move = c.byShuffle(size, axes); move != nil {
		return outer, move
	}
	if outer, move = byShortRuns(size, axes); move != nil {
		return outer, move
	}
	return byElements(size, axes)
}

// along calls move at each place on the outer axes.
func (move mover) along(axes []axis, dst, src []byte, first int) {
	if len(axes) == 0 {
		move(dst, src, first)
		return
	}
	for i := range axes[0].n {
		move.along(axes[1:], dst[i*axes[0].dst:], src, first+i*axes[0].src)
	}
}

// merged joins the neighbouring axes that act as one. It returns at least two, outermost first.
func merged(size int, to, from tensor.Layout) []axis {
	axes := append(make([]axis, 0, 2+len(to.Shape)), axis{n: 1}, axis{n: 1})
	for i, n := range to.Shape {
		next := axis{int(n), int(to.Strides[i]) * size, int(from.Strides[i]) * size}
		last := &axes[len(axes)-1]
		switch {
		case n == 1:
		case last.dst == next.n*next.dst && last.src == next.n*next.src:
			*last = axis{last.n * next.n, next.dst, next.src}
		default:
			axes = append(axes, next)
		}
	}
	return axes
}

// fastestIn returns the axis along which the source's elements follow one another, or -1.
func fastestIn(size int, axes []axis) int {
	return slices.IndexFunc(axes, func(a axis) bool { return a.src == size || a.src == -size })
}
