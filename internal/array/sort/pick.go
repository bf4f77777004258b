package sort

import (
	"slices"

	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// Pick returns the keys that Sort would put at some places of each line, as a stream in C order.
// There must be no more places than a line has keys.
func (l Lines) Pick(places []int64) (*source.Stream, error) {
	if l.DType == tensor.Uint32 {
		return pick[uint32](l, places)
	}
	return pick[uint64](l, places)
}

func pick[K key](l Lines, places []int64) (*source.Stream, error) {
	// A place can be out of range only if its file is being written to.
	last := min(max(slices.Max(places), 0), l.Shape[len(l.Shape)-1]-1)
	s := newSorting[K, [1]K](l, last+1)
	s.places = places
	p := &picker[K]{sorting: s, line: make([][1]K, len(places))}
	return s.stream(int64(len(places)), p.next)
}

// picker picks keys from the sorted lines as they pass.
type picker[K key] struct {
	*sorting[K, [1]K]
	passed int64  // how many keys of the current line have passed
	line   [][1]K // the keys that are picked from it
	out    [][1]K
}

// next returns the picked keys of some lines, or none at the end.
func (p *picker[K]) next() ([]byte, error) {
	for p.out = p.out[:0]; len(p.out) == 0; {
		data, err := p.sorting.next()
		if len(data) == 0 {
			return nil, err
		}
		for keys := recordsOf[K, [1]K](data); len(keys) > 0; {
			n := min(int64(len(keys)), p.k-p.passed)
			for i, place := range p.places {
				if at := place - p.passed; at >= 0 && at < n {
					p.line[i] = keys[at]
				}
			}
			if keys, p.passed = keys[n:], p.passed+n; p.passed == p.k {
				p.out, p.passed = append(p.out, p.line...), 0
			}
		}
	}
	return bytesOf[K](p.out), nil
}
