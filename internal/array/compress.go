package array

import (
	"tensorctl/internal/array/indexing"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// maxListedShare is the share of a band, as a divisor, up to which positions are stored even if a bitmap would be smaller.
const maxListedShare = 4

// compressOp gives the positions of the true elements of its input.
type compressOp struct{}

func (compressOp) key() string { return "compress" }

// Nonzero returns the positions, in C order and as int64, of the elements that are not zero.
// It counts them at once, so that the shape is known.
func (g *Graph) Nonzero(a *Array) (*Array, error) {
	mask, err := g.Convert(a, tensor.Bool)
	if err != nil {
		return nil, err
	}
	sum, err := g.Reduce(mask, Reduction{Name: "sum"})
	if err != nil {
		return nil, err
	}
	counts, err := g.Values(false, sum)
	if err != nil {
		return nil, err
	}
	return g.add(node{name: "nonzero(" + names([]*Array{a}, "") + ")", dtype: tensor.Int64, shape: tensor.Shape{counts[0][0].Int.Int64()}, op: compressOp{}}, mask), nil
}

func (compressOp) widen(n *node, _ window) window { return wholeWindow(n.shape) }

func (compressOp) needs(n *node, _ window) []tensor.Layout {
	return []tensor.Layout{positions(n.in[0].shape)}
}

func (compressOp) compute(g *Graph, r *result) (stored *source.Tensor, err error) {
	mask, count := r.inputs[0], r.node.shape[0]
	if size := indexing.BitmapBytes(mask.shape.Count()); r.bytes() > max(g.bandBytes()/maxListedShare, size) {
		return packMask(g, r, size)
	}
	if stored, r.block, err = g.allocate(&region{dtype: tensor.Int64, shape: r.node.shape}); err != nil {
		return nil, err
	}
	return stored, indexing.Compress(r.block, count, g.writer(mask))
}

// packMask stores a bit for each element of the mask, from which the positions are worked out as they are read.
func packMask(g *Graph, r *result, size int64) (*source.Tensor, error) {
	mask := r.inputs[0]
	block, err := g.allocateBytes(size)
	if err != nil {
		return nil, err
	}
	mask.copies = append(mask.copies, block)
	bitmap, err := indexing.Pack(block, mask.shape.Count(), r.node.shape[0], g.writer(mask))
	if err != nil {
		return nil, err
	}
	listed := source.Tensor{DType: tensor.Int64, Layout: positions(r.node.shape), Storage: bitmap}
	listed.Storage, err = g.flatten(mask, listed, false) // which serves a read of part of an element
	return &listed, err
}
