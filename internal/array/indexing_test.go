package array_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/layouttest"
	"tensorctl/internal/testkit/sweep"
)

// stored returns the array of a model as an integer dtype, in either order.
func (g graph) stored(m model, dtype tensor.DType, order tensor.Order) *array.Array {
	inOrder := m
	if order == tensor.Fortran {
		axes := make([]int, len(m.shape))
		for i := range axes {
			axes[i] = len(axes) - 1 - i
		}
		inOrder = m.transposed(axes)
	}
	return g.Source("x", &source.Tensor{DType: dtype, Layout: tensor.Dense(m.shape, order), Storage: source.Memory(inOrder.encoded(dtype))})
}

func (m model) encoded(dtype tensor.DType) (data []byte) {
	for _, n := range m.values {
		data = dtype.AppendBits(data, uint64(n))
	}
	return data
}

func randomModel(random *rand.Rand, from, to int64, shape ...int64) model {
	return modelOf(shape, func(tensor.Index) int64 { return from + random.Int64N(to-from) })
}

// eitherGraph mostly has so little memory that a few thousand elements are many segments and chunks.
func eitherGraph(t *testing.T, random *rand.Rand) graph {
	if random.IntN(4) == 0 {
		return newGraph(t, array.Config{}, 1<<20)
	}
	limits := engine.Limits{Tile: 48 + random.Int64N(4000), Band: 1 << (10 + random.IntN(7)), Workers: 1 << 20}
	return newGraph(t, array.Config{Engine: engine.Engine{Threads: 1 + random.IntN(4), Limits: limits}}, random.Int64N(100))
}

func TestTakeAndPutAgreeWithAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	for trial := range sweep.Size(60, 1000) {
		slabs, length, width, count := 1+random.Int64N(2), 1+random.Int64N(4000), 1+random.Int64N(3), 1+random.Int64N(1500)
		if trial%5 == 0 {
			length, width, count = 1+length/400, 1+random.Int64N(1500), 1+count/200
		}
		table, indexes := randomModel(random, 0, 100, slabs, length, width), randomModel(random, -length, length, count)
		if trial%3 == 0 {
			slices.Sort(indexes.values)
		}
		updates := randomModel(random, 0, 100, slabs, count, width)
		changed := model{table.shape, slices.Clone(table.values)}
		taken := modelOf(updates.shape, func(index tensor.Index) int64 {
			at := (index[0]*length+(indexes.values[index[1]]+length)%length)*width + index[2]
			changed.values[at] = updates.at(index)
			return table.values[at]
		})

		g, dtype := eitherGraph(t, random), []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Int32, tensor.Int64}[random.IntN(4)]
		a, at := g.stored(table, dtype, tensor.Order(random.IntN(2))), g.stored(indexes, tensor.Int16, tensor.C)
		gathered := g.must(g.Take(g.op("abs", a), at, 1))
		scattered := g.must(g.Put(a, g.must(g.Positions(at, 1, length)), 1, g.stored(updates, dtype, tensor.Order(random.IntN(2)))))
		window := g.slice(g.must(g.Take(a, at, -2)), 1, new(count/2), nil, 2)
		got, err := g.try(gathered, scattered, window)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []model{taken, changed, taken.sliced(1, count/2, 2, window.Shape[1])} {
			if !bytes.Equal(got[i], want.encoded(dtype)) {
				t.Fatalf("trial %d: result %d differs, for %d indexes into %s %s", trial, i, count, dtype, table.shape)
			}
		}
	}
}

func TestNonzeroOfALongMaskWithAGapAgreesWithAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 2))
	for trial := range sweep.Size(12, 200) {
		length := 20_000 + random.Int64N(20_000)
		mask, gap := make([]byte, length), random.Int64N(length)
		var want []uint64
		for i := range length {
			if (i < gap || i > gap+17_000) && random.IntN(3) >= trial%3 {
				mask[i], want = 1, append(want, uint64(i))
			}
		}
		g := crampedGraph(t, random)
		stored := &source.Tensor{DType: tensor.Bool, Layout: tensor.Dense(tensor.Shape{length}, tensor.C), Storage: source.Memory(mask)}
		if got := g.bytes(g.must(g.Nonzero(g.Source("mask", stored)))); !bytes.Equal(got, encodeWords(tensor.Int64, want)) {
			t.Fatalf("trial %d: wrong for a length of %d with a gap at %d", trial, length, gap)
		}
	}
}

func TestNonzeroSearchAndAddAtAgreeWithAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 2))
	for trial := range sweep.Size(20, 400) {
		length, count := 1+random.Int64N(3000), 1+random.Int64N(2000)
		table, values := randomModel(random, 0, length, length), randomModel(random, 0, length, count)
		slices.Sort(table.values)
		var odd, before model
		sums, right := make([]float64, length), int64(trial%2)
		for i, n := range values.values {
			if n%2 == 1 {
				odd.values = append(odd.values, int64(i))
			}
			at, _ := slices.BinarySearch(table.values, n+right)
			before.values = append(before.values, int64(at))
			sums[n/8] += math.Sqrt(float64(n))
		}
		wantSums, _ := binary.Append(nil, binary.LittleEndian, sums)

		g := eitherGraph(t, random)
		v := g.stored(values, tensor.Int64, tensor.C)
		zeros := g.must(g.Broadcast(g.must(g.Convert(integer(0), tensor.Float64)), table.shape))
		got, err := g.try(g.must(g.Nonzero(g.op("and", v, integer(1)))), g.must(g.Search(g.stored(table, tensor.Int16, tensor.C), v, right == 1)),
			g.must(g.AddAt(zeros, g.op("shr", v, integer(3)), g.op("sqrt", v))))
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range [][]byte{odd.encoded(tensor.Int64), before.encoded(tensor.Int64), wantSums} {
			if !bytes.Equal(got[i], want) {
				t.Fatalf("trial %d: result %d differs, for %d values and a length of %d", trial, i, count, length)
			}
		}
	}
}

func TestTakeComputesOnlyWhatItPicks(t *testing.T) {
	var read atomic.Int64
	g := newGraph(t, array.Config{}, 1<<20)
	indexes := g.stored(model{tensor.Shape{2}, []int64{3, -1}}, tensor.Int8, tensor.C)
	got := g.bytes(g.must(g.Take(g.op("mul", g.counted(&read, 1<<40), integer(2)), indexes, 0)))
	if want := (model{values: []int64{6, 1<<41 - 2}}); !bytes.Equal(got, want.encoded(tensor.Int64)) || read.Load() != 2 {
		t.Errorf("got %v after reading %d elements", got, read.Load())
	}
}

func TestRowsAreTakenFromAFileThatIsMappedWhollyOrInPart(t *testing.T) {
	const rows, width = 1500, 512
	random := rand.New(rand.NewPCG(17, 4))
	table, indexes := randomModel(random, 0, 1<<40, rows, width), randomModel(random, 0, rows, rows)
	want := modelOf(table.shape, func(index tensor.Index) int64 { return table.values[indexes.values[index[0]]*width+index[1]] })
	for _, memory := range []int64{4 << 20, 64 << 20} {
		_, file := layouttest.File(t, "table", table.encoded(tensor.Int64))
		g := newGraph(t, array.Config{Engine: engine.Engine{Threads: 2, Limits: engine.Limits{Tile: 10_000, Band: 64 << 10, Workers: memory}}}, 0)
		x := g.Source("x", &source.Tensor{DType: tensor.Int64, Layout: tensor.Dense(table.shape, tensor.C), Storage: file})
		if !bytes.Equal(g.bytes(g.must(g.Take(x, g.stored(indexes, tensor.Int32, tensor.C), 0))), want.encoded(tensor.Int64)) {
			t.Errorf("the rows differ with %d bytes of memory", memory)
		}
	}
}

func TestScatteredIndexesReadALargeTableOnce(t *testing.T) {
	const length, count = 1 << 17, 1 << 15
	var reads, read atomic.Int64
	g := newGraph(t, array.Config{Engine: engine.Engine{Limits: engine.Limits{Tile: 4 << 10, Band: 128 << 10, Workers: 1 << 20}}}, 0)
	table := g.Source("x", source.Generated(tensor.Int64, tensor.Shape{length}, func(words []uint64, _ int64) {
		reads.Add(1)
		read.Add(int64(len(words)))
	}))
	indexes := randomModel(rand.New(rand.NewPCG(17, 3)), 0, length, count)
	g.bytes(g.must(g.Take(table, g.stored(indexes, tensor.Int32, tensor.C), 0)))
	if reads.Load() > count/100 || read.Load() > length {
		t.Errorf("it took %d reads of %d elements", reads.Load(), read.Load())
	}
}
