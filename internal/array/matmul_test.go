package array_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"tensorctl/internal/array"
	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/layouttest"
)

// factor is an operand of a product: the bits of its elements, in C order.
type factor struct {
	dtype tensor.DType
	shape tensor.Shape
	words []uint64
}

func randomFactor(random *rand.Rand, dtype tensor.DType, shape tensor.Shape) factor {
	f := factor{dtype, shape, make([]uint64, shape.Count())}
	shift := 64 - 1 - random.IntN(min(8*dtype.Size(), 64)) // integers of every size take every lane
	for i := range f.words {
		switch {
		case dtype.Kind() == tensor.Floating && random.IntN(20000) == 0:
			f.words[i] = dtype.Round(math.Inf(1)) | random.Uint64N(2)
		case dtype.Kind() == tensor.Floating:
			f.words[i] = dtype.Round(random.NormFloat64())
		case dtype.Signed():
			f.words[i] = uint64(int64(random.Uint64()) >> shift)
		default:
			f.words[i] = random.Uint64() >> shift
		}
	}
	return f
}

func (f factor) inMemory() *source.Tensor {
	return &source.Tensor{DType: f.dtype, Layout: tensor.Dense(f.shape, tensor.C), Storage: source.Memory(encodeWords(f.dtype, f.words))}
}

// stored returns the factor with its axes in a random order, in either byte order, and sometimes in a pipe.
func (f factor) stored(random *rand.Rand) *source.Tensor {
	layout := tensor.Layout{Shape: f.shape, Strides: make([]int64, len(f.shape))}
	stride := int64(1)
	for _, axis := range random.Perm(len(f.shape)) {
		layout.Strides[axis] = stride
		stride *= f.shape[axis]
	}
	size := int64(f.dtype.Size())
	data := make([]byte, stride*size)
	for i, word := range f.words {
		copy(data[layout.At(f.shape.Unravel(int64(i)))*size:], f.dtype.AppendBits(nil, word))
	}
	t := &source.Tensor{DType: f.dtype, Layout: layout, Storage: source.Memory(data), BigEndian: random.IntN(4) == 0}
	if t.BigEndian {
		f.dtype.SwapBytes(data)
	}
	if random.IntN(4) == 0 {
		t.Storage = layouttest.Stream(data, len(data))
	}
	return t
}

// modelProduct computes one result at a time, from factors whose last axis is summed. Integers saturate.
func modelProduct(a, b factor) (results []byte) {
	both, _ := tensor.Broadcast(a.shape, b.shape)
	depth := both[len(both)-1]
	left, right := tensor.Dense(a.shape, tensor.C).BroadcastTo(both), tensor.Dense(b.shape, tensor.C).BroadcastTo(both)
	for i := int64(0); i < both.Count(); i += depth {
		index := both.Unravel(i)
		x, y := a.words[left.At(index):][:depth], b.words[right.At(index):][:depth]
		if a.dtype.Kind() == tensor.Floating {
			results = a.dtype.AppendBits(results, floatDot(a.dtype, x, y))
		} else {
			results = a.dtype.AppendBits(results, integerDot(a.dtype, x, y))
		}
	}
	return results
}

func floatDot(dtype tensor.DType, x, y []uint64) uint64 {
	var sum, run float64
	for k := range x {
		// Rounding twice differs from a fused multiply-add too seldom to be met here. Package cpu tests that.
		if run = math.FMA(dtype.Float(x[k]), dtype.Float(y[k]), run); dtype != tensor.Float64 {
			run = float64(float32(run))
		}
		if k%256 == 255 || k == len(x)-1 {
			sum, run = sum+run, 0
		}
	}
	if math.IsNaN(sum) {
		return dtype.NaN()
	}
	return dtype.Round(sum)
}

func integerDot(dtype tensor.DType, x, y []uint64) uint64 {
	set := func(n *big.Int, word uint64) *big.Int {
		if dtype.Signed() {
			return n.SetInt64(int64(word))
		}
		return n.SetUint64(word)
	}
	var sum, p, q, term big.Int
	for k := range x {
		sum.Add(&sum, term.Mul(set(&p, x[k]), set(&q, y[k])))
	}
	switch least, greatest := dtype.Limits(); {
	case sum.Cmp(big.NewInt(least)) < 0:
		return uint64(least)
	case sum.Cmp(p.SetUint64(greatest)) > 0:
		return greatest
	case sum.Sign() < 0:
		return uint64(sum.Int64())
	}
	return sum.Uint64()
}

// factorShapes returns two shapes in which each axis but the last belongs to either or to both.
func factorShapes(random *rand.Rand) (a, b tensor.Shape) {
	depth := []int64{1, 3, 17, 256, 257, 700, 5000}[random.IntN(7)]
	room := 150_000 / depth
	for axis := range random.IntN(5) {
		n := 1 + random.Int64N(min(room, []int64{4, 70, 300}[random.IntN(3)]))
		room /= n
		a, b = append(a, n), append(b, n)
		if owner := random.IntN(5); owner < 4 {
			[]tensor.Shape{a, b}[(axis+owner/3)%2][axis] = 1
		}
	}
	return append(a, depth), append(b, depth)
}

func TestProductsEqualTheModelHoweverTheyAreComputed(t *testing.T) {
	dtypes := []tensor.DType{
		tensor.Float32, tensor.Float32, tensor.Float32, tensor.Float64, tensor.Float16, tensor.BFloat16,
		tensor.Int8, tensor.Uint16, tensor.Int32, tensor.Int64, tensor.Uint64,
	}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 17))
		dtype := dtypes[random.IntN(len(dtypes))]
		left, right := factorShapes(random)
		a, b := randomFactor(random, dtype, left), randomFactor(random, dtype, right)
		want := modelProduct(a, b)
		for _, level := range cpu.Levels() {
			limits := engine.Limits{Tile: 4 << 10, Band: 64 << 10, Workers: 1 << (14 + random.IntN(9))}
			g := newGraph(t, array.Config{Engine: engine.Engine{Threads: 1 + random.IntN(4), Limits: limits}, Overflow: convert.Saturate}, 1<<20)
			g.CPU = cpu.New(level)
			product := g.must(g.Contract(g.Source("a", a.stored(random)), g.Source("b", b.stored(random)), 1))
			if !bytes.Equal(g.bytes(product), want) {
				t.Fatalf("seed %d: %s of %s and %s differs at level %s", seed, dtype, left, right, g.CPU.Level())
			}
		}
	}
}

func TestTallAndBatchedProductsEqualTheModelWhereverTheirReadersTilesEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(18, 19))
	for _, shapes := range [][2]tensor.Shape{
		{{3000, 1, 3}, {1, 3, 3}},
		{{500, 1, 40}, {1, 16, 40}},
		{{700, 1, 260}, {1, 7, 260}},
		{{150, 7, 1, 20}, {150, 1, 9, 20}},
		{{5, 100, 1, 17}, {5, 1, 16, 17}},
		{{25, 1, 12000}, {1, 2, 12000}}, // a task takes this depth in parts
		{{3, 1, 1500}, {1, 200, 1500}},
	} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Float16} {
			limits := engine.Limits{Tile: (512 + random.Int64N(50)) * int64(dtype.Size()), Band: 64 << 10, Workers: 64 << 20}
			g := newGraph(t, array.Config{Engine: engine.Engine{Threads: 2, Limits: limits}}, 1<<20)
			a, b := randomFactor(random, dtype, shapes[0]), randomFactor(random, dtype, shapes[1])
			if !bytes.Equal(g.bytes(g.must(g.Contract(g.Source("a", a.inMemory()), g.Source("b", b.inMemory()), 1))), modelProduct(a, b)) {
				t.Errorf("%s of %s differs", dtype, shapes)
			}
		}
	}
}

func TestALargeProductStreamsAndReadsItsLongOperandOnce(t *testing.T) {
	const queries, vectors, depth = 40, 20_000, 8
	t.Setenv("TMPDIR", "/nonexistent") // so that nothing can be stored beyond the budget
	var read atomic.Int64
	limits := engine.Limits{Tile: 16 << 10, Band: 64 << 10, Workers: 1 << 20}
	g := newGraph(t, array.Config{Engine: engine.Engine{Threads: 2, Limits: limits}}, 64<<10)
	q := g.must(g.Convert(g.counted(new(atomic.Int64), queries, 1, depth), tensor.Float64))
	scores := g.op("neg", g.must(g.Contract(q, g.counted(&read, vectors, depth), 1)))
	got := tensor.Elements[int64](g.bytes(g.reduce("argmin", scores, 1)))
	// A row that two tiles share is read for each.
	if !slices.Equal(got, slices.Repeat([]int64{vectors - 1}, queries)) || read.Load() > vectors*depth*21/20 {
		t.Errorf("got %v after reading %d elements", got, read.Load())
	}
}

func TestAProductStoresAMapAndNotItsWindows(t *testing.T) {
	const length, taps = 4000, 4
	t.Setenv("TMPDIR", "/nonexistent")
	g := newGraph(t, array.Config{}, 5*8*length/2) // room for the map and the result
	windows := g.must(g.SlidingWindow(g.op("not", g.counted(new(atomic.Int64), length)), []int64{taps}, []int{0}))
	got := g.bytes(g.must(g.Contract(windows, g.counted(new(atomic.Int64), taps), 1)))
	if first := int64(binary.LittleEndian.Uint64(got)); first != -2*1-3*2-4*3 {
		t.Errorf("got %d", first)
	}
}

func TestAnIntegerProductFollowsTheOverflowPolicy(t *testing.T) {
	// Only the last row times itself is over 255: 8*8 + 9*9 + 10*10 + 11*11 is 366.
	for policy, want := range map[convert.Policy]string{
		convert.Error:    "366 at index [2, 2] does not fit uint8 (0 to 255); widen an operand with int32(...)",
		convert.Warn:     "[126 214 214 110] [matmul(x, x): 366 at index [2, 2] does not fit uint8 (0 to 255); 1 of 9 elements overflowed and wrapped]",
		convert.Wrap:     "[126 214 214 110] []",
		convert.Saturate: "[126 214 214 255] []",
	} {
		g := newGraph(t, array.Config{Overflow: policy}, 1<<20)
		x := g.pixels()
		product := g.must(g.Contract(g.must(g.Reshape(x, tensor.Shape{3, 1, 4})), x, 1))
		results, err := g.try(g.slice(g.slice(product, 0, new(int64(1)), nil, 1), 1, new(int64(1)), nil, 1))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d %s", results[0], g.Warnings())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s", policy, got)
		}
	}
}
