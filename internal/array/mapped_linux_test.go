package array_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/sys/pages"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/layouttest"
)

// inFile returns a factor that is stored in a file, and that file's path.
func (f factor) inFile(t *testing.T) (_ *source.Tensor, path string) {
	const header = 100
	path, file := layouttest.File(t, "x", append(make([]byte, header), encodeWords(f.dtype, f.words)...))
	return &source.Tensor{DType: f.dtype, Layout: tensor.Dense(f.shape, tensor.C), Storage: file.From(header)}, path
}

// readersOfMappings are the plans that read a matrix where it lies, if the system caches its file in large pieces.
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
	x := randomFactor(rand.New(rand.NewPCG(1, 2)), tensor.Float32, tensor.Shape{1021, 1800})
	newGraph := func() graph {
		limits := engine.Limits{Tile: 16 << 10, Band: 1 << 20, Workers: 8 << 20}
		return newGraph(t, array.Config{Engine: engine.Engine{Threads: 3, Limits: limits}}, 1<<20)
	}
	for name, compute := range readersOfMappings {
		mapped, path := x.inFile(t)
		one, other := newGraph(), newGraph()
		if !bytes.Equal(one.bytes(compute(one, one.Source("x", mapped))), other.bytes(compute(other, other.Source("x", x.inMemory())))) {
			t.Errorf("%s: the results differ", name)
		}
		if err := os.Truncate(path, 6<<20); err != nil {
			t.Fatal(err)
		}
		g := newGraph()
		if _, err := g.try(compute(g, g.Source("x", mapped))); err == nil || !strings.Contains(err.Error(), "shrank") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Each drop of a mapping's pages is followed by faults, so their number shows whether a file is dropped over and over.
func TestRowsThatLieFarApartDoNotFaultOverAndOver(t *testing.T) {
	const rows, columns, mostFaults = 60, 150_000, 20_000
	x := factor{tensor.Float32, tensor.Shape{rows, columns}, make([]uint64, rows*columns)}
	stored, _ := x.inFile(t)
	g := newGraph(t, array.Config{}, 32<<20)
	plan, err := g.Plan(readersOfMappings["batches"](g, g.must(g.Transpose(g.Source("x", stored), nil))))
	if err != nil {
		t.Fatal(err)
	}
	out := bytes.Repeat([]byte{1}, 4*rows*columns)
	faults := pages.CountFaults(func() { err = plan.Write(0, engine.IntoMemory(out, tensor.Float32), tensor.C) })
	if err != nil || faults > mostFaults {
		t.Errorf("got %v after %d page faults", err, faults)
	}
}
