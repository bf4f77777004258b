package compare

import (
	"bytes"
	"slices"

	"tensorctl/internal/tensor"
)

// region is the least and the greatest index, on each axis, of some elements. It
// is nil if there is none.
type region []struct{ least, greatest int64 }

// grown returns r with the elements that are marked 1 in a run that begins at start.
func (r region) grown(shape tensor.Shape, start int64, marks []byte) region {
	first := bytes.IndexByte(marks, 1)
	if first < 0 {
		return r
	}
	// The more that is known at the start, the more the walk can skip.
	last := make(region, len(shape))
	for axis, i := range shape.Unravel(start + int64(bytes.LastIndexByte(marks, 1))) {
		last[axis].least, last[axis].greatest = i, i
	}
	r, end := last.merge(r), start+int64(len(marks))
	for axis, stride := range tensor.Dense(shape, tensor.C).Strides {
		n, span := shape[axis], &r[axis]
		for flat := start + int64(first); span.least > 0 || span.greatest < n-1; {
			step := flat / stride
			i := step % n
			span.least, span.greatest = min(span.least, i), max(span.greatest, i)
			// Nothing is to be learned until the walk has left the span.
			if flat = (step + span.greatest - i + 1) * stride; flat >= end {
				break
			}
			next := bytes.IndexByte(marks[flat-start:], 1)
			if next < 0 {
				break
			}
			flat += int64(next)
		}
	}
	return r
}

func (r region) merge(other region) region {
	if r == nil {
		return other
	}
	r = slices.Clone(r)
	for axis, span := range other {
		r[axis].least, r[axis].greatest = min(r[axis].least, span.least), max(r[axis].greatest, span.greatest)
	}
	return r
}

func (r region) box() (box tensor.Box) {
	for _, span := range r {
		box.Start, box.Shape = append(box.Start, span.least), append(box.Shape, span.greatest-span.least+1)
	}
	return box
}
