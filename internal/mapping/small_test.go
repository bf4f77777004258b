package mapping

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/format/dataset"
	"tensorctl/internal/tensor"
)

func newJob(t *testing.T, output string) Job {
	level, err := cpu.Limit()
	if err != nil {
		t.Fatal(err)
	}
	device, store := cpu.New(level), &source.Store{Budget: 1 << 20}
	inputs := &dataset.Opener{Store: store, Warn: func(message string) { t.Error(message) }}
	t.Cleanup(func() { inputs.Close(); _ = store.Close() })
	e := engine.Engine{Device: device, Threads: 4, Progress: new(engine.Progress), Store: store}
	return Job{Graph: array.New(array.Config{Engine: e, CPU: device}), Output: dataset.Output{Path: output, Inputs: inputs}}
}

// The output is the same either way, so only counting shows that the workers are used.
func TestEachMemberRunsOnceAndOnlyALargeOneInItsTurn(t *testing.T) {
	const members, large = 300, 70
	input := filepath.Join(t.TempDir(), "in.safetensors")
	maker := newJob(t, input)
	var made Result
	for i := range members {
		shape := tensor.Shape{10}
		if i == large {
			shape[0] = 10_000
		}
		made.Names = append(made.Names, fmt.Sprint(i))
		made.Arrays = append(made.Arrays, maker.Graph.Source("indexes", source.Indexes(shape)))
	}
	if err := maker.Write(made); err != nil {
		t.Fatal(err)
	}

	job := newJob(t, filepath.Join(t.TempDir(), "out.safetensors"))
	var inTurn, onWorkers atomic.Int64
	counted := func(g *array.Graph, in []*array.Array) (Result, error) {
		if g == job.Graph {
			inTurn.Add(1)
		} else {
			onWorkers.Add(1)
		}
		return unchanged(g, in)
	}
	if err := job.Compute(Formula{Recipe: unchanged, Again: counted}, []string{input}); err != nil {
		t.Fatal(err)
	}
	if inTurn.Load() != 1 || onWorkers.Load() != members-1 {
		t.Errorf("%d members ran in their turn, and %d on the workers", inTurn.Load(), onWorkers.Load())
	}
}
