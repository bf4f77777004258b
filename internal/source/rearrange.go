package source

import (
	"slices"

	"tensorctl/internal/tensor"
)

// axis is one loop of a copy: its length, and its strides in elements.
type axis struct{ n, dst, src int }

// shortAxis is the length under which starting a loop costs more than running it.
const shortAxis = 16

// rearrange copies elements of the given size between two layouts of one shape.
// Only from may go backwards.
func rearrange(size int, dst []byte, to tensor.Layout, src []byte, from tensor.Layout) {
	dst = dst[int(to.Offset)*size:]
	axes, first := loops(to, from), int(from.Offset)
	switch size {
	case 1:
		copyAxes(axes, dst, src, first)
	case 2:
		copyAxes(axes, tensor.Elements[uint16](dst), tensor.Elements[uint16](src), first)
	case 4:
		copyAxes(axes, tensor.Elements[uint32](dst), tensor.Elements[uint32](src), first)
	case 8:
		copyAxes(axes, tensor.Elements[uint64](dst), tensor.Elements[uint64](src), first)
	default:
		copyAxes(axes, tensor.Elements[[2]uint64](dst), tensor.Elements[[2]uint64](src), first)
	}
}

// loops merges neighbouring axes and orders them, outermost first.
func loops(to, from tensor.Layout) []axis {
	axes := []axis{{n: 1}, {n: 1}}
	for i, n := range to.Shape {
		next, last := axis{int(n), int(to.Strides[i]), int(from.Strides[i])}, &axes[len(axes)-1]
		switch {
		case n == 1:
		case last.dst == next.n*next.dst && last.src == next.n*next.src:
			*last = axis{last.n * next.n, next.dst, next.src}
		default:
			axes = append(axes, next)
		}
	}
	// In a transposition, the source's fastest axis goes next to the
	// destination's, so that each cache line is used up while it is loaded.
	inner := len(axes) - 1
	if fastest := slices.IndexFunc(axes, func(a axis) bool { return a.src == 1 || a.src == -1 }); fastest >= 0 && fastest != inner {
		axes[fastest], axes[inner-1] = axes[inner-1], axes[fastest]
	}
	if axes[inner].n < min(shortAxis, axes[inner-1].n) {
		axes[inner], axes[inner-1] = axes[inner-1], axes[inner]
	}
	return axes
}

func copyAxes[T tensor.Element](axes []axis, dst, src []T, first int) {
	outer := axes[0]
	for i := range outer.n {
		if len(axes) > 2 {
			copyAxes(axes[1:], dst[i*outer.dst:], src, first+i*outer.src)
		} else {
			copyLine(axes[1], dst[i*outer.dst:], src, first+i*outer.src)
		}
	}
}

func copyLine[T tensor.Element](line axis, dst, src []T, first int) {
	switch {
	case line.dst == 1 && line.src == 1:
		copy(dst[:line.n], src[first:])
	case line.dst == 1 && line.src == 0:
		dst[0] = src[first]
		for filled := 1; filled < line.n; filled *= 2 {
			copy(dst[filled:line.n], dst[:filled])
		}
	case line.dst == 1:
		at, step := first, line.src
		for i := range dst[:line.n] {
			dst[i], at = src[at], at+step
		}
	default:
		for i := range line.n {
			dst[i*line.dst] = src[first+i*line.src]
		}
	}
}
