package tensor

import (
	"errors"
	"fmt"
	"slices"
)

// SubscriptKind is a form of NumPy's basic indexing.
type SubscriptKind uint8

// The forms.
const (
	Position SubscriptKind = iota // 3
	Range                         // start:stop:step
	Ellipsis                      // ...
	NewAxis                       // None
)

// Subscript is what stands between two commas of an index.
type Subscript struct {
	Kind        SubscriptKind
	At          int64  // of a Position
	Start, Stop *int64 // of a Range, and nil if left out
	Step        int64  // of a Range: neither 0 nor the least int64
}

// span returns the first position and the length of a Range on an axis of length n.
func (s Subscript) span(n int64) (first, length int64) {
	// A bound is clamped to the ends between which the walk can lie.
	from, to := int64(0), n
	if s.Step < 0 {
		from, to = n-1, -1
	}
	bound := func(given *int64, otherwise int64) int64 {
		if given == nil {
			return otherwise
		}
		at := *given
		if at < 0 {
			at += n
		}
		return min(max(at, min(from, to)), max(from, to))
	}
	first = bound(s.Start, from)
	distance := bound(s.Stop, to) - first
	if s.Step < 0 {
		distance = -distance
	}
	if distance <= 0 {
		return 0, 0
	}
	return first, (distance-1)/abs(s.Step) + 1
}

// Indexed returns l[subscripts].
func (l Layout) Indexed(subscripts []Subscript) (Layout, error) {
	var counts [NewAxis + 1]int
	for _, s := range subscripts {
		counts[s.Kind]++
	}
	used := counts[Position] + counts[Range]
	switch {
	case counts[Ellipsis] > 1:
		return Layout{}, errors.New("an index can have only one ellipsis")
	case used > len(l.Shape):
		return Layout{}, fmt.Errorf("too many indexes: shape %s takes %d, not %d", l.Shape, len(l.Shape), used)
	case counts[Ellipsis] == 0:
		subscripts = append(slices.Clip(subscripts), Subscript{Kind: Ellipsis})
	}

	view, axis := Layout{Shape: Shape{}, Offset: l.Offset}, 0
	add := func(n, stride int64) { view.Shape, view.Strides = append(view.Shape, n), append(view.Strides, stride) }
	for _, s := range subscripts {
		switch s.Kind {
		case NewAxis:
			add(1, 0)
		case Ellipsis:
			for end := axis + len(l.Shape) - used; axis < end; axis++ {
				add(l.Shape[axis], l.Strides[axis])
			}
		case Range:
			first, length := s.span(l.Shape[axis])
			view.Offset += first * l.Strides[axis]
			if length > 1 {
				add(length, l.Strides[axis]*s.Step)
			} else {
				add(length, 0) // the step may be too large to multiply
			}
			axis++
		case Position:
			n := l.Shape[axis]
			if s.At < -n || s.At >= n {
				return Layout{}, fmt.Errorf("index %d is out of range: axis %d of shape %s has length %d", s.At, axis, l.Shape, n)
			}
			if view.Offset += s.At * l.Strides[axis]; s.At < 0 {
				view.Offset += n * l.Strides[axis]
			}
			axis++
		}
	}
	_, err := view.Shape.Bytes(1)
	return view, err
}

// Axes returns axes with the negative ones counted from the last of dims.
func Axes(axes []int, dims int) ([]int, error) {
	plain := make([]int, len(axes))
	for i, axis := range axes {
		switch plain[i] = axis; {
		case dims == 0:
			return nil, fmt.Errorf("axis %d is out of range: a 0-d tensor has none", axis)
		case axis < -dims || axis >= dims:
			return nil, fmt.Errorf("axis %d is out of range: write one from %d to %d", axis, -dims, dims-1)
		case axis < 0:
			plain[i] += dims
		}
		if slices.Contains(plain[:i], plain[i]) {
			return nil, fmt.Errorf("axis %d is given twice", plain[i])
		}
	}
	return plain, nil
}
