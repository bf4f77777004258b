package array_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// mapped returns a factor that is read through a mapping, whatever the size of the system's pages, and its file.
func (f factor) mapped(t *testing.T) (*source.Tensor, *os.File) {
	const header = 100
	path := filepath.Join(t.TempDir(), "x")
	if err := os.WriteFile(path, append(make([]byte, header), encodeWords(f.dtype, f.words)...), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	info, _ := file.Stat()
	handle := source.NewHandle(path, file, info)
	t.Cleanup(handle.Close)
	stored := source.Tensor{DType: f.dtype, Layout: tensor.Dense(f.shape, tensor.C), Storage: handle.Extent("x").From(header)}
	mapping := stored.Map(stored.Layout, f.shape.Count())
	t.Cleanup(func() { _ = mapping.Close() })
	return mapping.Tensor(f.dtype), file
}

// readersOfMappings are the plans that read a matrix where it lies.
var readersOfMappings = map[string]func(g graph, x *array.Array) *array.Array{
	"batches": func(g graph, x *array.Array) *array.Array {
		below := g.op("sub", x, g.reduce("max", x, 1))
		return g.op("div", below, g.reduce("sum", below, 1))
	},
	"rows by a vector": func(g graph, x *array.Array) *array.Array {
		return g.must(g.Contract(x, g.slice(x, 0, nil, new(int64(1)), 1), 1))
	},
	"reversed rows by rows": func(g graph, x *array.Array) *array.Array {
		return g.must(g.Contract(g.slice(x, 0, nil, nil, -1), x, 1))
	},
	"columns by a vector": func(g graph, x *array.Array) *array.Array {
		columns := g.must(g.Transpose(x, nil))
		return g.must(g.Contract(columns, g.slice(columns, 0, nil, new(int64(1)), 1), 1))
	},
}

func TestAMappedFileGivesWhatMemoryDoesOrAnErrorIfItShrinks(t *testing.T) {
	x := randomFactor(rand.New(rand.NewPCG(1, 2)), tensor.Float32, tensor.Shape{1021, 600})
	newGraph := func() graph {
		limits := engine.Limits{Tile: 16 << 10, Band: 1 << 20, Workers: 8 << 20}
		return newGraph(t, array.Config{Engine: engine.Engine{Threads: 3, Limits: limits}}, 1<<20)
	}
	for name, compute := range readersOfMappings {
		mapped, file := x.mapped(t)
		one, other := newGraph(), newGraph()
		if !bytes.Equal(one.bytes(compute(one, one.Source("x", mapped))), other.bytes(compute(other, other.Source("x", x.inMemory())))) {
			t.Errorf("%s: the results differ", name)
		}
		if err := file.Truncate(1 << 20); err != nil {
			t.Fatal(err)
		}
		g := newGraph()
		if _, err := g.try(compute(g, g.Source("x", mapped))); err == nil || !strings.Contains(err.Error(), "shrank") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
