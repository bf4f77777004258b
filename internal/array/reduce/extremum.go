package reduce

import (
	"math"
	"unsafe"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/tensor"
)

// An element's key is a signed integer that sorts as the element does, with these
// bits then flipped. A NaN has one of the greatest either way.
const greatest, least int64 = 0, -1

// search describes the numbers of which an extreme is wanted.
type search struct {
	dtype  tensor.DType // whose bits they have
	number func(*convert.Builder) kernel.Value
	flip   int64
	truth  bool // they are unsigned, and all but 0 count as 1
}

func packed(build buildFunc) func(*convert.Builder) kernel.Value {
	return func(b *convert.Builder) kernel.Value { return build(b).Pack() }
}

func extremum(flip int64) func(*Run, buildFunc) method {
	return func(r *Run, build buildFunc) method {
		dtype := r.plan.dtype
		switch {
		case dtype == tensor.Bool:
			return truth(flip)(r, build)
		case dtype.Kind() == tensor.Floating && (build != nil || dtype.IsSmallFloat()):
			number := func(b *convert.Builder) kernel.Value { return build.orStored(dtype)(b).Float() }
			return search{dtype: tensor.Promote(dtype, tensor.Float32), number: number, flip: flip}.method(r)
		}
		return search{dtype: dtype, number: packed(build.orStored(dtype)), flip: flip}.method(r)
	}
}

// truth is any or all: whether the greatest, or the least, of unsigned integers is other than 0.
func truth(flip int64) func(*Run, buildFunc) method {
	return func(r *Run, build buildFunc) method {
		dtype := r.plan.dtype
		if dtype.Kind() <= tensor.Integer {
			unsigned := dtype.Unsigned()
			return search{unsigned, packed(build.orStored(unsigned)), flip, true}.method(r)
		}
		number := func(b *convert.Builder) kernel.Value { return build.orStored(dtype)(b).IsZero().Fit(kernel.I32).Not() }
		return search{tensor.Uint32, number, flip, true}.method(r)
	}
}

func (s search) method(r *Run) method {
	switch s.dtype.Size() {
	case 1:
		return keyMethod[int8](r, s)
	case 2:
		return keyMethod[int16](r, s)
	case 4:
		return keyMethod[int32](r, s)
	}
	return keyMethod[int64](r, s)
}

func keyMethod[K cpu.Key](r *Run, s search) method {
	o := newOrder[K](s)
	numbers := func(b *convert.Builder) []kernel.Value { return []kernel.Value{s.number(b)} }
	if r.plan.request.givesIndex {
		return newMethod(r, numbers, firstGreatest[K]{o}, func(words []uint64, found [][]extreme) error {
			for i, e := range found[0] {
				words[i] = uint64(e.index)
			}
			return nil
		})
	}
	bits := ^uint64(0)
	if !s.dtype.Signed() {
		bits >>= 64 - 8*s.dtype.Size()
	}
	return newMethod(r, numbers, greatestKeys[K]{o}, func(words []uint64, keys [][]K) error {
		for i, key := range keys[0] {
			switch word := uint64(o.Number(key)) & bits; {
			case r.plan.count == 0: // only any and all allow it
				words[i] = uint64(-s.flip)
			case s.truth:
				words[i] = min(word, 1)
			case s.dtype == tensor.Float32:
				words[i] = floatWord(float64(math.Float32frombits(uint32(word))))
			case o.NaNs != 0:
				words[i] = floatWord(s.dtype.Float(word))
			default:
				words[i] = word
			}
		}
		return nil
	})
}

// order is how the numbers of a search compare.
type order[K cpu.Key] struct {
	cpu.Keying[K]
	// ceiling is the least key that no later number can beat: that of a NaN, of a truth that decides, or the greatest.
	ceiling K
	truth   bool
}

func newOrder[K cpu.Key](s search) order[K] {
	o := order[K]{Keying: cpu.Keying[K]{Flip: K(s.flip)}, ceiling: ^cpu.LeastKey[K](), truth: s.truth}
	switch {
	case s.dtype.Kind() == tensor.Floating:
		o.NaNs = K(1)<<s.dtype.FloatFormat().FractionBits - 1
		o.ceiling -= 2*o.NaNs - 1
	case !s.dtype.Signed():
		o.Flip ^= cpu.LeastKey[K]()
	}
	if s.truth && s.flip == greatest {
		o.ceiling = o.Key(1)
	}
	return o
}

func (order[K]) Rounds() bool { return false }

// tie returns the least key that counts as equal to a given one. As in NumPy, all NaNs do, and so do the two zeros.
func (o order[K]) tie(key K) K {
	switch {
	case key >= o.ceiling:
		return o.ceiling
	case o.truth:
		return cpu.LeastKey[K]()
	case o.NaNs != 0 && key == -o.NaNs:
		return key - 1
	}
	return key
}

// scan returns the greatest key of a few numbers.
func (o order[K]) scan(run []K) K {
	key := int64(cpu.LeastKey[K]())
	for _, x := range run {
		key = max(key, int64(o.Key(x)))
	}
	return K(key)
}

// glance is how many truths are looked at before the rest of their run, which one of them often makes needless.
const glance = 16

// ofRun is fold.Run for a run of any length. It returns no columns if the key is among the first numbers.
func (o order[K]) ofRun(fold *cpu.KeyFold[K], run []K) (key K, columns []K) {
	if len(run)*int(unsafe.Sizeof(key)) < cpu.StripBytes {
		return o.scan(run), nil
	}
	if o.truth {
		if key = o.scan(run[:glance]); key >= o.ceiling {
			return key, nil
		}
	}
	return fold.Run(run)
}

// greatestKeys finds the greatest key, or any that has reached the ceiling.
type greatestKeys[K cpu.Key] struct{ order[K] }

func (f greatestKeys[K]) IsFinal(key K) bool { return key >= f.ceiling }

func (f greatestKeys[K]) Fold(s *scratch, into, x []K, rows, columns int) {
	fold := f.Keying.Fold(s.folds)
	for at := 0; at < len(into); at += columns {
		if matrix := x[at*rows:][:rows*columns]; columns == 1 {
			into[at], _ = f.ofRun(&fold, matrix)
		} else {
			fold.Columns(into[at:][:columns], matrix)
		}
	}
}

func (greatestKeys[K]) Merge(s *scratch, into, later []K, _, _ int64) {
	fold := cpu.Keying[K]{}.Fold(s.folds)
	fold.Raise(into, later)
}

// extreme is the tie of the greatest key, and where that is first reached.
type extreme struct{ key, index int64 }

type firstGreatest[K cpu.Key] struct{ order[K] }

func (f firstGreatest[K]) IsFinal(e extreme) bool { return e.key >= int64(f.ceiling) }

func (f firstGreatest[K]) Fold(s *scratch, into []extreme, x []K, rows, columns int) {
	fold := f.Keying.Fold(s.folds)
	s.keys = resized(s.keys, int64(columns)*int64(unsafe.Sizeof(x[0])))
	keys := tensor.Elements[K](s.keys)
	for at := 0; at < len(into); at += columns {
		matrix := x[at*rows:][:rows*columns]
		if columns == 1 {
			into[at] = f.foldRun(&fold, matrix)
			continue
		}
		fold.Columns(keys, matrix)
		f.locate(into[at:][:columns], keys, matrix)
	}
}

// locate finds the first row that reaches each column's key. It goes through all the rows, from the
// last up, since to stop at a hit would take a branch that the processor cannot predict.
func (o order[K]) locate(into []extreme, keys, x []K) {
	last := int64(len(x)/len(into) - 1)
	for i, key := range keys {
		into[i] = extreme{int64(o.tie(key)), last}
	}
	for row := last - 1; row >= 0; row-- {
		for i, number := range x[int(row)*len(into):][:len(into)] {
			e := &into[i]
			index := e.index
			if int64(o.Key(number)) >= e.key {
				index = row
			}
			e.index = index
		}
	}
}

// foldRun looks for the key only in the columns that have it, and past the last whole strip.
func (f firstGreatest[K]) foldRun(fold *cpu.KeyFold[K], run []K) extreme {
	key, columns := f.ofRun(fold, run)
	key = f.tie(key)
	tail := 0
	if columns != nil {
		tail = len(run) - len(run)%len(columns)
	}
	index := min(tail+f.steps(run[tail:], 1, key), len(run)-1)
	for i := 0; i < min(len(columns), index); i++ {
		if columns[i] < key {
			continue
		}
		if at := i + len(columns)*f.steps(run[i:index], len(columns), key); f.Key(run[at]) >= key {
			index = at
		}
	}
	return extreme{int64(key), int64(index)}
}

// steps returns how many strides lead to the first number that reaches a key, or else to the last number.
// Even a key that was found may have gone, if x is a file that is being written to.
func (o order[K]) steps(x []K, stride int, key K) (steps int) {
	for at := 0; at+stride < len(x) && o.Key(x[at]) < key; at += stride {
		steps++
	}
	return steps
}

func (firstGreatest[K]) Merge(_ *scratch, into, later []extreme, earlier, _ int64) {
	for i, b := range later {
		if b.key > into[i].key {
			into[i] = extreme{b.key, earlier + b.index}
		}
	}
}
