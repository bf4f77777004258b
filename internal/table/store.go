package table

import (
	"errors"
	"math"
	"unsafe"

	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// batch is how many words are written at once.
const batch = 32 << 10

// store keeps numbers exactly, before their dtype is known. They are float64
// until one needs more, and then all are rewritten.
type store struct {
	stored  tensor.DType
	kept    source.Buffer
	pending []uint64
	err     error

	kind tensor.Kind // the latest that a number has had
	// The rest is about the integers.
	negative, aboveSigned, huge bool
}

func (s *store) add(v *value) {
	s.negative = s.negative || v.negative()
	if usual := v.kind <= s.kind && s.stored == tensor.Float64 && v.size < 1<<53 && !v.huge; !usual {
		s.widen(v)
	}
	switch {
	case s.stored == tensor.Float64:
		s.addAll(math.Float64bits(v.re))
	case s.stored == tensor.Complex128:
		s.addAll(math.Float64bits(v.re), math.Float64bits(v.im))
	case v.negative():
		s.addAll(-v.size)
	default:
		s.addAll(v.size)
	}
}

// addAll takes words that need no widening.
func (s *store) addAll(words ...uint64) {
	if s.pending = append(s.pending, words...); len(s.pending) >= batch {
		s.flush()
	}
}

// widen makes room for v.
func (s *store) widen(v *value) {
	s.kind = max(s.kind, v.kind)
	s.aboveSigned = s.aboveSigned || v.size > 1<<63 || v.size == 1<<63 && !v.negative()
	s.huge = s.huge || v.huge

	needed := tensor.Float64
	switch {
	case s.kind == tensor.Complex:
		needed = tensor.Complex128
	case s.kind == tensor.Integer && (s.stored != tensor.Float64 || v.size >= 1<<53):
		needed = s.integers()
	}
	if needed != s.stored {
		s.rewrite(needed)
	}
}

// integers returns the dtype that holds them all, or else float64.
func (s *store) integers() tensor.DType {
	switch {
	case s.huge || s.aboveSigned && s.negative:
		return tensor.Float64
	case s.aboveSigned:
		return tensor.Uint64
	}
	return tensor.Int64
}

func (s *store) rewrite(to tensor.DType) {
	old, from := s.finish(), s.stored
	defer old.Close() //nolint:errcheck // it was only read back
	s.kept, s.stored = source.Buffer{}, to
	chunk := make([]byte, 8*batch)
	for offset := int64(0); offset < old.Size && s.err == nil; offset += int64(len(chunk)) {
		chunk = chunk[:min(old.Size-offset, 8*batch)]
		s.err = old.Fill(chunk, offset)
		for _, word := range tensor.Elements[uint64](chunk) {
			if s.pending = append(s.pending, recode(word, from, to)); to == tensor.Complex128 {
				s.pending = append(s.pending, 0)
			}
		}
		s.flush()
	}
}

func recode(word uint64, from, to tensor.DType) uint64 {
	switch toInteger := to.Kind() == tensor.Integer; {
	case from == tensor.Float64 && toInteger:
		return uint64(int64(math.Float64frombits(word)))
	case from == tensor.Float64 || toInteger:
		return word
	case from == tensor.Uint64:
		return math.Float64bits(float64(word))
	}
	return math.Float64bits(float64(int64(word)))
}

func (s *store) flush() {
	if s.err == nil && len(s.pending) > 0 {
		_, s.err = s.kept.Write(unsafe.Slice((*byte)(unsafe.Pointer(&s.pending[0])), 8*len(s.pending)))
	}
	s.pending = s.pending[:0]
}

func (s *store) finish() source.Extent {
	s.flush()
	return s.kept.Extent()
}

// dtype returns the one that the numbers have on their own.
func (s *store) dtype() (tensor.DType, error) {
	switch s.kind {
	case tensor.Boolean:
		return tensor.Bool, nil
	case tensor.Complex:
		return tensor.Complex128, nil
	case tensor.Integer:
		if s.integers() == tensor.Float64 {
			return 0, errors.New("its integers fit neither int64 nor uint64; give --dtype f64 to round them")
		}
		return s.integers(), nil
	}
	return tensor.Float64, nil
}
