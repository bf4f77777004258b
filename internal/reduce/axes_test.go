package reduce_test

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"tensorctl/internal/cpu"
	"tensorctl/internal/formula"
	"tensorctl/internal/layouttest"
	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/reduce"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// along returns the wide results in C order.
func along(t *testing.T, f reduce.Folder, in *source.Tensor, request reduce.Request) []byte {
	t.Helper()
	o := operand.Dense("", in.DType, in.Layout.Shape, in.Storage).Through(in.Layout)
	o.Type = npy.TypeOf(in.DType, in.BigEndian)
	wide, _, err := f.Along(o, request)
	if err != nil {
		t.Fatal(err)
	}
	results, _ := wide.Tensor()
	got := make([]byte, wide.Bytes())
	if _, err := f.Fold(formula.Copy(results).Job, func(start int64, out [][]byte) { copy(got[8*start:], out[0]) }); err != nil {
		t.Fatal(err)
	}
	return got
}

// textbook reduces whole numbers with no rounding but the last.
func textbook(how string, line []int64) float64 {
	sum, squares, n := new(big.Int), new(big.Int), big.NewInt(int64(len(line)))
	for _, x := range line {
		sum.Add(sum, big.NewInt(x))
		squares.Add(squares, new(big.Int).Mul(big.NewInt(x), big.NewInt(x)))
	}
	over := func(a, b *big.Int) float64 { x, _ := new(big.Rat).SetFrac(a, b).Float64(); return x }
	variance := over(new(big.Int).Sub(new(big.Int).Mul(n, squares), new(big.Int).Mul(sum, sum)), new(big.Int).Mul(n, n))
	least, greatest := slices.Min(line), slices.Max(line)
	truth := map[bool]float64{true: 1}
	return map[string]float64{
		"sum": float64(sum.Int64()), "mean": over(sum, n), "var": variance, "std": math.Sqrt(variance), "norm": math.Sqrt(over(squares, big.NewInt(1))),
		"min": float64(least), "max": float64(greatest), "argmin": float64(slices.Index(line, least)), "argmax": float64(slices.Index(line, greatest)),
		"any": truth[least != 0 || greatest != 0], "all": truth[!slices.Contains(line, 0)],
	}[how]
}

func TestReductionsAreTheTextbooksOnAnyLayoutLevelAndThreads(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for trial := range 440 {
		reduction, shape := reduce.Reductions[trial%len(reduce.Reductions)], layouttest.Shape(random, 3000)
		how, request := reduction.Name, reduce.Request{Reduction: reduction, Band: 1 + random.Int64N(400)}
		if len(shape) > 0 && random.IntN(4) > 0 {
			if request.Axes = random.Perm(len(shape))[:1+random.IntN(len(shape))]; how == "argmin" || how == "argmax" {
				request.Axes = request.Axes[:1]
			}
		}
		kept := slices.Clone(shape)
		for axis := range kept {
			if request.Axes == nil || slices.Contains(request.Axes, axis) {
				kept[axis] = 1
			}
		}

		// A mean far from 0 must not drown the deviations.
		dtype := []tensor.DType{tensor.Int8, tensor.Int16, tensor.Float32, tensor.Int64, tensor.Float64}[random.IntN(5)]
		centre, reach := int64(dtype.Size()/8*random.IntN(2))<<40, 1+random.Int64N(120)
		lines, places := make([][]int64, kept.Count()), tensor.Dense(kept, tensor.C).BroadcastTo(shape)
		var data []byte
		for flat := range shape.Count() {
			x, line := centre+random.Int64N(2*reach)-reach, &lines[places.At(shape.Unravel(flat))]
			word := uint64(x)
			if *line = append(*line, x); dtype.Kind() == tensor.Floating {
				word = dtype.Round(float64(x))
			}
			data = dtype.AppendBits(data, word)
		}

		seed, tile := random.Uint64(), int64(512<<random.IntN(5))
		on := func(level cpu.Level, threads int) []byte {
			f := folder(level, threads)
			f.Limits.Tile = tile
			return along(t, f, layouttest.Store(rand.New(rand.NewPCG(seed, 0)), dtype, shape, data), request)
		}
		got := on(cpu.AVX2, 4)
		if !bytes.Equal(got, on(cpu.Portable, 1)) {
			t.Errorf("trial %d: the %s depends on the level or the threads", trial, how)
		}
		isFloat := slices.Contains([]string{"mean", "var", "std", "norm"}, how) ||
			dtype.Kind() == tensor.Floating && slices.Contains([]string{"sum", "min", "max"}, how)
		for i, word := range tensor.Elements[uint64](got) {
			x, want := float64(int64(word)), textbook(how, lines[i])
			if isFloat {
				x = math.Float64frombits(word)
			}
			if !(math.Abs(x-want) <= 1e-14*math.Abs(want)) {
				t.Fatalf("trial %d: %s of %s %s along %v: got %v at %d, want %v", trial, how, dtype, shape, request.Axes, x, i, want)
			}
		}
	}
}

func TestTilesSumsLoseNothingToEachOther(t *testing.T) {
	values := make([]float64, 64*1001)
	for tile := range 1001 {
		values[64*tile] = 1
	}
	values[0] = 0x1p53
	got := along(t, folder(cpu.AVX2, 3), vector(tensor.Float64, floats(values...)), reduce.Request{Reduction: reduce.Reductions[0]})
	if !bytes.Equal(got, floats(0x1p53+1000)) {
		t.Errorf("got %v", tensor.Elements[float64](got))
	}
}

func TestVarianceNearFloat64sLimitIsNaNOnlyIfAnElementIsNotFinite(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	wild := slices.Repeat([]float64{1e308, -1e308}, 100)
	for i, c := range []struct {
		line []float64
		want float64
	}{
		{wild[:2], inf},
		{wild[:40], inf},
		{wild, inf},
		{slices.Sorted(slices.Values(wild)), inf},
		{append([]float64{0}, wild...), inf},
		{slices.Repeat([]float64{1e200, 3e200, -7e199}, 70), inf},
		{[]float64{0x3p510, -0x3p509}, 0x51p1016},
		{slices.Repeat([]float64{1e308}, 200), 0},
		{[]float64{1e308, -1e308, inf}, nan},
		{append([]float64{-inf}, wild...), nan},
		{slices.Concat(wild, []float64{nan}, wild), nan},
	} {
		// The line is folded as a row, turned into one, folded as a column, and merged element by element.
		for _, columns := range []int{1, 2, 16, 40000 / len(c.line)} {
			var data []byte
			for _, x := range c.line {
				data = append(data, slices.Repeat(floats(x), columns)...)
			}
			for how, want := range map[string]float64{"var": c.want, "std": math.Sqrt(c.want)} {
				in := vector(tensor.Float64, data)
				in.Layout = in.Layout.Reshaped(tensor.Shape{int64(len(c.line)), int64(columns)})
				at := slices.IndexFunc(reduce.Reductions, func(r *reduce.Reduction) bool { return r.Name == how })
				got := along(t, folder(cpu.AVX2, 2), in, reduce.Request{Reduction: reduce.Reductions[at], Axes: []int{0}})
				if !bytes.Equal(got, slices.Repeat(tensor.Float64.AppendBits(nil, tensor.Float64.Round(want)), columns)) {
					t.Errorf("%s of line %d in %d columns: got %v, want %v", how, i, columns, tensor.Elements[float64](got)[0], want)
				}
			}
		}
	}
}
