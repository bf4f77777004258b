package arrange

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"tensorctl/internal/convert"
	"tensorctl/internal/cpu"
	"tensorctl/internal/engine"
	"tensorctl/internal/formula"
	"tensorctl/internal/layouttest"
	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/tensor"
)

var oneOfEachSize = []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Float32, tensor.Complex64, tensor.Float64, tensor.Complex128}

// newArranger has tiles that end inside the larger elements of a view.
func newArranger(t *testing.T, random *rand.Rand) *Arranger {
	limits := engine.Limits{Tile: 48 + random.Int64N(2000), Band: 16 << 10, Workers: 1 << 20}
	a := &Arranger{Engine: engine.Engine{Device: cpu.New(cpu.AVX2), Threads: 1 + random.IntN(4), Limits: limits}, Overflow: convert.Error}
	t.Cleanup(a.Close)
	return a
}

func stored(random *rand.Rand, dtype tensor.DType, shape tensor.Shape) (*operand.Operand, []byte) {
	data := layouttest.Noise(random, shape.Count()*int64(dtype.Size()))
	t := layouttest.Store(random, dtype, shape, data)
	o := operand.Dense("", dtype, shape, t.Storage).Through(t.Layout)
	o.Type = npy.TypeOf(dtype, t.BigEndian)
	return o, data
}

func elements(t *testing.T, a *Arranger, o *operand.Operand, err error) []byte {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	in, _ := o.Tensor()
	got, job := make([]byte, o.Bytes()), formula.Copy(in).Job
	job.Tile = o.Tile
	if _, err := a.Engine.Fold(job, func(start int64, out [][]byte) { copy(got[start*o.Type.Size:], out[0]) }); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestReshapingAndViewingKeepTheBytesInCOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 200 {
		a, from, to := newArranger(t, random), oneOfEachSize[random.IntN(6)], oneOfEachSize[random.IntN(6)]
		shape := append(layouttest.Shape(random, 200), 16)
		in, want := stored(random, from, shape)
		flat, err := a.Reshape(in, tensor.Shape{2, -1})
		if !bytes.Equal(elements(t, a, flat, err), want) {
			t.Fatalf("trial %d: reshaping %+v", trial, in.Layout)
		}
		in, want = stored(random, from, shape)
		view, err := a.View(in, to)
		if !bytes.Equal(elements(t, a, view, err), want) || view.Type.DType != to {
			t.Fatalf("trial %d: %s as %s in %+v", trial, from, to, in.Layout)
		}
	}
}

func TestConcatInterleavesAnyParts(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 200 {
		a, dtype := newArranger(t, random), oneOfEachSize[random.IntN(6)]
		shape := layouttest.Shape(random, 400)
		axis := random.IntN(len(shape) + 1)
		var parts []*operand.Operand
		rows := make([][]byte, shape[:axis].Count())
		for range 1 + random.IntN(4) {
			part, data := stored(random, dtype, slices.Insert(slices.Clone(shape), axis, []int64{0, 1, 2, 30}[random.IntN(4)]))
			for range 1 + random.IntN(8)/7 {
				parts = append(parts, part)
				for i, width := 0, len(data)/len(rows); i < len(rows); i++ {
					rows[i] = append(rows[i], data[i*width:][:width]...)
				}
			}
		}
		whole, err := a.Concat(parts, axis, 0)
		if !bytes.Equal(elements(t, a, whole, err), slices.Concat(rows...)) {
			t.Fatalf("trial %d: %d parts of %s on axis %d", trial, len(parts), whole.Shape, axis)
		}
	}
}
