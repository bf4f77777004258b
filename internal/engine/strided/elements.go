package strided

import (
	"slices"
	"unsafe"

	"tensorctl/internal/tensor"
)

// shortAxis is the length under which starting a loop costs more than running it.
const shortAxis = 16

// byElements works for any axes, on any processor.
func byElements(size int, axes []axis) (outer []axis, _ mover) {
	axes = slices.Clone(axes)
	// In a transposition, the source's fastest axis goes next to the
	// destination's, so that each cache line is used up while it is loaded.
	inner := len(axes) - 1
	if fastest := fastestIn(size, axes); fastest >= 0 && fastest != inner {
		axes[fastest], axes[inner-1] = axes[inner-1], axes[fastest]
	}
	if axes[inner].n < min(shortAxis, axes[inner-1].n) {
		axes[inner], axes[inner-1] = axes[inner-1], axes[inner]
	}
	outer, lines, line := axes[:inner-1], axes[inner-1], axes[inner]
	switch size {
	case 1:
		return outer, copyLines[uint8](size, lines, line)
	case 2:
		return outer, copyLines[uint16](size, lines, line)
	case 4:
		return outer, copyLines[uint32](size, lines, line)
	case 8:
		return outer, copyLines[uint64](size, lines, line)
	}
	return outer, copyLines[[2]uint64](size, lines, line)
}

// byShortRuns moves runs of one or four cache lines, as in the panels of a matrix product, with no call for each.
func byShortRuns(size int, axes []axis) (outer []axis, _ mover) {
	last := len(axes) - 1
	run := axes[last]
	length := run.n * size
	if run.dst != size || run.src != size || length != 64 && length != 256 {
		return nil, nil
	}
	// The source is read in order, since it is the less likely to be in the cache.
	outer = slices.Clone(axes[:last])
	if next := fastestIn(length, outer); next >= 0 {
		outer[next], outer[last-1] = outer[last-1], outer[next]
	}
	if length == 64 {
		return outer[:last-1], copyRuns[[64]byte](outer[last-1])
	}
	return outer[:last-1], copyRuns[[256]byte](outer[last-1])
}

func copyRuns[Run [64]byte | [256]byte](runs axis) mover {
	return func(dst, src []byte, first int) {
		var run Run
		for i := range runs.n {
			to, from := dst[i*runs.dst:][:len(run)], src[first+i*runs.src:][:len(run)]
			*(*Run)(unsafe.Pointer(&to[0])) = *(*Run)(unsafe.Pointer(&from[0]))
		}
	}
}

func copyLines[T tensor.Element](size int, lines, line axis) mover {
	inElements := func(a axis) axis { return axis{a.n, a.dst / size, a.src / size} }
	lines, line = inElements(lines), inElements(line)
	return func(dst, src []byte, first int) {
		to, from, at := tensor.Elements[T](dst), tensor.Elements[T](src), first/size
		for i := range lines.n {
			copyLine(line, to[i*lines.dst:], from, at+i*lines.src)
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
			dst[i] = src[at]
			at += step
		}
	default:
		for i := range line.n {
			dst[i*line.dst] = src[first+i*line.src]
		}
	}
}
