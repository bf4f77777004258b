package reduce

import (
	"slices"
	"unsafe"

	"tensorctl/internal/convert"
	"tensorctl/internal/cpu"
	"tensorctl/internal/kernel"
	"tensorctl/internal/tensor"
	"tensorctl/internal/vmath"
)

// An element's key is a signed integer that sorts as the element does, with these
// bits then flipped. A NaN has the greatest either way.
const greatest, least int64 = 0, -1

func extremum(flip int64) func(*reducer) method {
	return func(r *reducer) method {
		dtype := r.in.DType
		m := method{wide: widest(dtype), natural: dtype}
		if r.positional {
			m.wide, m.natural = tensor.Int64, tensor.Int64
		}
		switch {
		case dtype.Kind() == tensor.Floating:
			return floatExtremum(r, m, flip)
		case dtype == tensor.Bool && !r.positional:
			m.reads = tensor.Uint8
			return byKeys(r, m, dtype, flip, asStored, func(word uint64) uint64 { return min(word, 1) })
		}
		return byKeys(r, m, dtype, flip, asStored, func(word uint64) uint64 { return word })
	}
}

func asStored(_ *convert.Builder, v convert.Value) kernel.Value { return v.Pack() }

func floatExtremum(r *reducer, m method, flip int64) method {
	wide, keys := tensor.Float32, tensor.Int32
	if r.in.DType == tensor.Float64 {
		wide, keys = tensor.Float64, tensor.Int64
	}
	key := func(_ *convert.Builder, v convert.Value) kernel.Value {
		x := v.Float()
		if r.positional {
			x = x.Add(x.Float(0)) // so that the two zeros tie, as in NumPy
		}
		return vmath.Rank(x, x.Int(flip))
	}
	_, magnitude := keys.Limits()
	return byKeys(r, m, keys, greatest, key, func(word uint64) uint64 {
		rank := int64(word) ^ flip
		return floatWord(wide.Float(uint64(rank) ^ uint64(rank>>63)&magnitude))
	})
}

// truth is any or all: whether the greatest, or the least, of unsigned integers is other than 0.
func truth(flip int64) func(*reducer) method {
	return func(r *reducer) method {
		m, key := method{wide: tensor.Uint64, natural: tensor.Bool}, asStored
		keys := map[int]tensor.DType{1: tensor.Uint8, 2: tensor.Uint16, 4: tensor.Uint32, 8: tensor.Uint64}[r.in.DType.Size()]
		if r.in.DType.Kind() <= tensor.Integer {
			m.reads = keys
		} else {
			keys, key = tensor.Uint32, func(_ *convert.Builder, v convert.Value) kernel.Value { return v.IsZero().Fit(kernel.I32).Not() }
		}
		return byKeys(r, m, keys, flip, key, func(word uint64) uint64 {
			if r.count == 0 {
				return uint64(-flip)
			}
			return min(word, 1)
		})
	}
}

// byKeys finds the greatest, or the least, of the integers of a dtype that key makes. result
// makes the result of that one, unless its index is wanted.
func byKeys(r *reducer, m method, dtype tensor.DType, flip int64,
	key func(*convert.Builder, convert.Value) kernel.Value, result func(uint64) uint64,
) method {
	bits := ^uint64(0)
	if width := 8 * dtype.Size(); !dtype.Signed() {
		flip, bits = flip^-1<<(width-1), bits>>(64-width)
	}
	numbers := func(b *convert.Builder, v convert.Value) []kernel.Value { return []kernel.Value{key(b, v)} }
	finish := func(words []uint64, found [][]extreme) error {
		for i, e := range found[0] {
			if words[i] = uint64(e.index); !r.positional {
				words[i] = result(uint64(e.key^flip) & bits)
			}
		}
		return nil
	}
	switch dtype.Size() {
	case 1:
		return by(r, m, numbers, greatestKeys[int8]{int8(flip), r.positional}, finish)
	case 2:
		return by(r, m, numbers, greatestKeys[int16]{int16(flip), r.positional}, finish)
	case 4:
		return by(r, m, numbers, greatestKeys[int32]{int32(flip), r.positional}, finish)
	}
	return by(r, m, numbers, greatestKeys[int64]{flip, r.positional}, finish)
}

// extreme is the greatest key, and where it first is.
type extreme struct{ key, index int64 }

type greatestKeys[K cpu.Key] struct {
	flip       K    // makes a key of a number
	positional bool // or else the index may be wrong
}

func (f greatestKeys[K]) Rows(folds *cpu.Folds, into []extreme, x []K) {
	n, strip := len(x)/len(into), cpu.StripBytes/int(unsafe.Sizeof(f.flip))
	for i := range into {
		if row := x[i*n:][:n]; n < 4*strip {
			into[i] = f.scan(row)
		} else {
			into[i] = f.locate(row, cpu.GreatestKeys(folds, row, strip, f.flip))
		}
	}
}

func (f greatestKeys[K]) scan(row []K) extreme {
	key, index := row[0]^f.flip, 0
	for at, other := range row {
		if other ^= f.flip; other > key {
			key, index = other, at
		}
	}
	return extreme{int64(key), int64(index)}
}

// locate is scan for a row whose greatest keys are known, as if it were a matrix, column by column.
func (f greatestKeys[K]) locate(row, columns []K) extreme {
	key, index := slices.Max(columns), len(row)
	for column := 0; f.positional && column < min(len(columns), index); column++ {
		for at := column; columns[column] == key && at < index; at += len(columns) {
			if row[at]^f.flip == key {
				index = at
			}
		}
	}
	return extreme{int64(key), int64(index)}
}

func (f greatestKeys[K]) Columns(folds *cpu.Folds, into []extreme, x []K) {
	n := len(into)
	for i, key := range cpu.GreatestKeys(folds, x, n, f.flip) {
		index := 0
		// The key may have gone, if x is a file that is being written to.
		for at := i; f.positional && at+n < len(x) && x[at]^f.flip != key; at += n {
			index++
		}
		into[i] = extreme{int64(key), int64(index)}
	}
}

func (greatestKeys[K]) Merge(into, later []extreme, earlier, _ int64) {
	for i, b := range later {
		if b.key > into[i].key {
			into[i] = extreme{b.key, earlier + b.index}
		}
	}
}
