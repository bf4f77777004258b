package array_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/layouttest"
)

// anyGraph varies all that must change no result.
func anyGraph(t *testing.T, random *rand.Rand) graph {
	g := crampedGraph(t, random)
	g.Engine.Limits.Band = 1 << (10 + random.IntN(8))
	if random.IntN(4) == 0 {
		g.Engine.Limits, g.Engine.Store.Budget = engine.Limits{}, 1<<30
	}
	g.CPU = cpu.New([]cpu.Level{cpu.Portable, cpu.AVX2, cpu.AVX512}[random.IntN(3)])
	g.Engine.Device = g.CPU
	return g
}

// eachLine calls visit with the positions of each line along an axis.
func eachLine(shape tensor.Shape, axis int, visit func(line []int64)) {
	inner, line := shape[axis+1:].Count(), make([]int64, shape[axis])
	for i := range shape[:axis].Count() * inner {
		for j := range line {
			line[j] = (i/inner*shape[axis]+int64(j))*inner + i%inner
		}
		visit(line)
	}
}

// wordsToSort returns the bits of elements, which may have many ties, zeros and NaNs of both signs, or an order already.
func wordsToSort(random *rand.Rand, dtype tensor.DType, count int64) []uint64 {
	bits, words := 8*dtype.Size(), make([]uint64, count)
	sign, style := uint64(1)<<(bits-1), random.IntN(5)
	for i := range words {
		word := []uint64{random.Uint64(), random.Uint64N(5) - 2, uint64(i), -uint64(i / 3), random.Uint64() >> random.IntN(64)}[style]
		if style != 2 && random.IntN(8) == 0 {
			word = []uint64{0, sign, sign - 1, ^uint64(0), sign - 1 - random.Uint64N(9)}[random.IntN(5)]
		}
		if dtype == tensor.Bool {
			word &= 1
		}
		words[i] = word & (sign<<1 - 1)
	}
	return words
}

// modelOrder compares elements by their values, with NaN last either way.
func modelOrder(dtype tensor.DType, descending bool) func(a, b uint64) int {
	direction, spare := map[bool]int{false: 1, true: -1}[descending], 64-8*dtype.Size()
	return func(a, b uint64) int {
		switch {
		case dtype.Kind() == tensor.Floating:
			x, y := dtype.Float(a), dtype.Float(b)
			if math.IsNaN(x) || math.IsNaN(y) {
				return -cmp.Compare(x, y)
			}
			return direction * cmp.Compare(x, y)
		case dtype.Signed():
			return direction * cmp.Compare(int64(a<<spare), int64(b<<spare))
		}
		return direction * cmp.Compare(a, b)
	}
}

func encodeWords(dtype tensor.DType, words []uint64) (data []byte) {
	for _, word := range words {
		data = dtype.AppendBits(data, word)
	}
	return data
}

// checkSorts compares Sort and the first k of SortFirst with a plain stable sort.
func checkSorts(g graph, random *rand.Rand, dtype tensor.DType, shape tensor.Shape, axis int, k int64) {
	g.t.Helper()
	words, descending := wordsToSort(random, dtype, shape.Count()), random.IntN(2) == 0
	compare := modelOrder(dtype, descending)
	sorted, indexes := make([]uint64, len(words)), make([]uint64, len(words))
	inner := shape[axis+1:].Count()
	eachLine(shape, axis, func(line []int64) {
		order := slices.SortedFunc(slices.Values(line), func(a, b int64) int { return cmp.Or(compare(words[a], words[b]), cmp.Compare(a, b)) })
		for i, from := range order {
			sorted[line[i]], indexes[line[i]] = words[from], uint64(from/inner%shape[axis])
		}
	})
	first := func(all []uint64) (some []uint64) {
		for matrix := range slices.Chunk(all, int(shape[axis]*inner)) {
			some = append(some, matrix[:k*inner]...)
		}
		return some
	}
	stored := func() *array.Array {
		return g.Source("x", layouttest.Store(random, dtype, shape, encodeWords(dtype, words)))
	}
	values, places, err := g.SortFirst(stored(), axis, descending, k)
	got, err := g.try(g.must(values, err), places, g.must(g.Sort(stored(), axis, descending)))
	want := [][]byte{encodeWords(dtype, first(sorted)), encodeWords(tensor.Int64, first(indexes)), encodeWords(dtype, sorted)}
	if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
		g.t.Fatalf("%s %s along %d, descending %v, first %d, with %+v: wrong, or failed: %v", dtype, shape, axis, descending, k, g.Engine, err)
	}
}

func sortableDTypes() []tensor.DType {
	return []tensor.DType{
		tensor.Bool, tensor.Int8, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Int32, tensor.Uint32, tensor.Int64, tensor.Uint64,
		tensor.Float16, tensor.BFloat16, tensor.Float32, tensor.Float64,
	}
}

func TestSortsAreStableAndKeepEveryBit(t *testing.T) {
	random := rand.New(rand.NewPCG(31, 32))
	dtypes := sortableDTypes()
	for trial := range 260 {
		shape := layouttest.Shape(random, 3000)
		if trial%3 == 0 || len(shape) == 0 {
			shape = tensor.Shape{1 + random.Int64N(3), 1 + random.Int64N(2500), 1 + random.Int64N(2)}
		}
		axis := random.IntN(len(shape))
		k := []int64{shape[axis], 1 + random.Int64N(min(shape[axis], 20)), 1 + random.Int64N(shape[axis])}[random.IntN(3)]
		checkSorts(anyGraph(t, random), random, dtypes[trial%len(dtypes)], shape, axis, k)
	}
}

func TestLinesLongerThanTheCacheAreSorted(t *testing.T) {
	random := rand.New(rand.NewPCG(33, 34))
	for threads, dtype := range []tensor.DType{tensor.Float64, tensor.Float32, tensor.Int64} {
		g := newGraph(t, array.Config{Engine: engine.Engine{Threads: 1 + threads}}, 1<<30)
		checkSorts(g, random, dtype, tensor.Shape{110_000}, 0, 110_000)
	}
}

func TestPickedPlacesHoldWhatASortPutsThere(t *testing.T) {
	random := rand.New(rand.NewPCG(35, 36))
	dtypes := sortableDTypes()
	for trial := range 130 {
		g, dtype := anyGraph(t, random), dtypes[trial%len(dtypes)]
		shape := tensor.Shape{1 + random.Int64N(4), 1 + random.Int64N([]int64{6, 300, 5000}[trial%3])}
		if trial%43 == 0 { // so long that the merge has several pieces at once
			g, shape = newGraph(t, array.Config{Engine: engine.Engine{Threads: 2}}, 1<<30), tensor.Shape{1, 200_000}
		}
		words, places := wordsToSort(random, dtype, shape.Count()), make([]uint64, 1+random.Int64N(min(shape[1], 5)))
		for i := range places {
			places[i] = random.Uint64N(uint64(shape[1]))
		}
		var want []uint64
		for line := range slices.Chunk(words, int(shape[1])) {
			sorted := slices.SortedStableFunc(slices.Values(line), modelOrder(dtype, false))
			for _, place := range places {
				want = append(want, sorted[place])
			}
		}
		x := g.Source("x", layouttest.Store(random, dtype, shape, encodeWords(dtype, words)))
		at := g.Source("at", layouttest.Store(random, tensor.Int64, tensor.Shape{int64(len(places))}, encodeWords(tensor.Int64, places)))
		if got := g.bytes(g.must(g.SortedAt(x, at))); !bytes.Equal(got, encodeWords(dtype, want)) {
			t.Fatalf("%s %s at %v, with %+v: wrong", dtype, shape, places, g.Engine)
		}
	}
}

func TestSelectingReadsAStreamInEitherOrderWithoutStoringIt(t *testing.T) {
	t.Setenv("TMPDIR", "/nonexistent") // so that to store the stream would fail
	shape := tensor.Shape{50, 400}
	for _, order := range []tensor.Order{tensor.C, tensor.Fortran} {
		g := newGraph(t, array.Config{Engine: engine.Engine{Threads: 2}}, 4<<10)
		layout, data := tensor.Dense(shape, order), make([]byte, shape.Count())
		var want []uint64
		for row := range shape[0] {
			data[layout.At(tensor.Index{row, 7 * row})] = 1
			want = append(want, uint64(7*row))
		}
		stream := &source.Stream{Reader: bytes.NewReader(data), Size: shape.Count()}
		_, indexes, err := g.SortFirst(g.Source("x", &source.Tensor{DType: tensor.Uint8, Layout: layout, Storage: stream}), 1, true, 1)
		if got := g.bytes(g.must(indexes, err)); !bytes.Equal(got, encodeWords(tensor.Int64, want)) {
			t.Errorf("in order %s: got %v", order, tensor.Elements[int64](got))
		}
	}
}
