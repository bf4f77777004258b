package array

import (
	"fmt"
	"math/big"

	"tensorctl/internal/array/indexing"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

// countOp counts how often each number occurs in its input. Each worker has counts of its own.
type countOp struct{ bins int64 }

func (op countOp) key() string { return fmt.Sprint("count ", op.bins) }

// Count returns how often each number from 0 up to bins occurs in an array of int64 that has no others.
func (g *Graph) Count(a *Array, bins int64) (*Array, error) {
	integer := func(n int64, shape tensor.Shape) (*Array, error) {
		return g.Fill(literal.Integer(big.NewInt(n)), tensor.Int64, shape)
	}
	zeros, err := integer(0, tensor.Shape{bins})
	if err != nil {
		return nil, err
	}
	if a.Shape.Count() > 0 && bins <= g.bandBytes()/int64(tensor.Int64.Size()*(g.Engine.Threads+1)) {
		return g.add(node{name: zeros.name, dtype: tensor.Int64, shape: zeros.Shape, op: countOp{bins}}, a), nil
	}
	one, err := integer(1, nil)
	if err != nil {
		return nil, err
	}
	return g.AddAt(zeros, a, one)
}

func (countOp) widen(n *node, _ window) window { return wholeWindow(n.shape) }

func (countOp) needs(n *node, _ window) []tensor.Layout {
	return []tensor.Layout{positions(n.in[0].shape)}
}

func (op countOp) compute(g *Graph, r *result) (stored *source.Tensor, err error) {
	job, err := g.job(r.inputs[0])
	if err != nil {
		return nil, err
	}
	job.ZeroCopy = true
	counter := indexing.Counter{Bins: op.bins}
	tallies, err := g.Engine.Fold(job, func(_ int64, out [][]byte) { counter.Take(out[0]) })
	if err = g.report(r.inputs[0], job, tallies, err); err != nil {
		return nil, err
	}
	if stored, r.block, err = g.allocate(&region{dtype: tensor.Int64, shape: r.node.shape}); err != nil {
		return nil, err
	}
	return stored, r.block.Put(counter.Counts(), 0)
}
