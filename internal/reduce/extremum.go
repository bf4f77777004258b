package reduce

import (
	"math"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
)

// An element's key is a signed integer that sorts as the element does, with these
// bits then flipped. A NaN has the greatest either way.
const greatest, least int64 = 0, -1

// ranking is the keys of one dtype.
type ranking struct {
	dtype      tensor.DType // of 32 or 64 bits, and holding every element
	flip       int64
	positional bool
}

func extremum(flip int64) func(*reducer) method {
	return func(r *reducer) method {
		rank := ranking{tensor.Promote(r.in.DType, tensor.Int32), flip, r.positional}
		switch dtype := r.in.DType; {
		case dtype.Kind() == tensor.Floating:
			rank.dtype = tensor.Promote(dtype, tensor.Float32)
		case dtype == tensor.Uint64:
			rank.dtype, rank.flip = dtype, flip^math.MinInt64
		}
		m := method{wide: widest(rank.dtype), natural: r.in.DType}
		if r.positional {
			m.wide, m.natural = tensor.Int64, tensor.Int64
		}
		if rank.dtype.Size() == 8 {
			return by(r, m, rank.key, greatestKeys[int64]{slices.Max[[]int64], r.positional}, rank.finish)
		}
		// As float64, these keys have a vector loop.
		asFloat := func(b *convert.Builder, v convert.Value) []kernel.Value {
			return []kernel.Value{rank.key(b, v)[0].ToFloat(kernel.F64)}
		}
		return by(r, m, asFloat, greatestKeys[float64]{func(x []float64) float64 { return r.CPU.Greatest(x) }, r.positional}, rank.finish)
	}
}

func (r ranking) key(b *convert.Builder, v convert.Value) []kernel.Value {
	x := b.Cast(v, r.dtype, convert.Wrap).Re
	if r.dtype.Kind() != tensor.Floating {
		return []kernel.Value{x.Xor(x.Int(r.flip))}
	}
	if r.positional {
		x = x.Add(x.Float(0)) // so that the two zeros tie, as in NumPy
	}
	bits := x.Bits()
	key := bits.Xor(bits.IsNegative().AndNot(bits.SignBit())).Xor(bits.Int(r.flip))
	return []kernel.Value{x.IsNumber().Select(key, key.SignBit().Not())}
}

func (r ranking) finish(words []uint64, found [][]extreme) error {
	magnitude := int64(1)<<(8*r.dtype.Size()-1) - 1
	for i, e := range found[0] {
		switch word := e.key ^ r.flip; {
		case r.positional:
			words[i] = uint64(e.index)
		case r.dtype.Kind() == tensor.Floating:
			words[i] = floatWord(r.dtype.Float(uint64(word ^ word>>63&magnitude)))
		default:
			words[i] = uint64(word)
		}
	}
	return nil
}
