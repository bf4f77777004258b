package array

import (
	"fmt"
	"math"
	"slices"

	"tensorctl/internal/array/sort"
	"tensorctl/internal/convert"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// sortOp sorts keys along their last axis. Its node has one more axis, for a key alone or for a key and its index.
// The node's lines may be shorter than the input's. They hold the first of each line, or the places that a second input lists.
type sortOp struct {
	ties    []sort.Range
	selects bool // it finds the first of each line without a sort
}

func (op sortOp) key() string { return fmt.Sprint("sort ", op.ties, op.selects) }

// Sort returns a with each line along an axis in order. Equal elements keep their order, and NaN is last either way.
func (g *Graph) Sort(a *Array, axis int, descending bool) (*Array, error) {
	keys, code, err := g.sortKeys(a, axis, descending)
	if err != nil {
		return nil, err
	}
	records, err := g.addSort(sortOp{ties: code.ties()}, a.Shape[axis], 1, keys)
	if err != nil {
		return nil, err
	}
	return g.decodeKeys(g.field(records, 0, axis), code), nil
}

// SortedAt returns the elements at some places along the last axis of a, once that is sorted.
// The places are a short vector of int64 that are in range. There is at least one, and no more than the axis has.
func (g *Graph) SortedAt(a, places *Array) (*Array, error) {
	axis := len(a.Shape) - 1
	keys, code, err := g.sortKeys(a, axis, false)
	if err != nil {
		return nil, err
	}
	records, err := g.addSort(sortOp{ties: code.ties()}, places.Shape[0], 1, keys, places)
	if err != nil {
		return nil, err
	}
	return g.decodeKeys(g.field(records, 0, axis), code), nil
}

// SortFirst returns the first k elements of each line of Sort, and the indexes that they have in a.
func (g *Graph) SortFirst(a *Array, axis int, descending bool, k int64) (values, indexes *Array, err error) {
	keys, code, err := g.sortKeys(a, axis, descending)
	if err != nil {
		return nil, nil, err
	}
	lines := sort.Lines{CPU: g.CPU, Memory: g.bandBytes(), DType: keys.DType, Shape: keys.Shape}
	records, err := g.addSort(sortOp{ties: code.ties(), selects: lines.ShouldSelect(k)}, k, 2, keys)
	if err != nil {
		return nil, nil, err
	}
	return g.decodeKeys(g.field(records, 0, axis), code), g.cast(g.field(records, 1, axis), tensor.Int64, convert.Wrap), nil
}

// sortKeys returns the keys of a's elements with an axis moved last. Their dtype can also hold an index on that axis.
func (g *Graph) sortKeys(a *Array, axis int, descending bool) (*Array, keyCode, error) {
	a, err := g.typed(a)
	if err != nil {
		return nil, keyCode{}, err
	}
	if a.DType.Kind() == tensor.Complex {
		return nil, keyCode{}, fmt.Errorf("%s: complex numbers have no order, so they cannot be sorted; take their abs or real first", a.name)
	}
	code := keyCode{dtype: a.DType.Arithmetic(), elements: a.DType, descending: descending, keys: tensor.Uint32}
	if a.DType.Size() == 8 || a.Shape[axis] > math.MaxUint32 {
		code.keys = tensor.Uint64
	}
	return g.addView(g.encodeKeys(a, code), positions(a.Shape).Permuted(axesEndingWith(axis, len(a.Shape)))), code, nil
}

func (g *Graph) addSort(op sortOp, length, fields int64, inputs ...*Array) (*Array, error) {
	keys := inputs[0]
	dtype := keys.DType
	if op.selects {
		dtype = tensor.Uint64
	}
	shape := slices.Concat(keys.Shape[:len(keys.Shape)-1], tensor.Shape{length, fields})
	if _, err := shape[:len(keys.Shape)].Bytes(fields * int64(dtype.Size())); err != nil {
		return nil, err
	}
	return g.add(node{name: fmt.Sprintf("sort(%.300s)", keys.name), dtype: dtype, shape: shape, op: op}, inputs...), nil
}

// field returns the keys of a sort or their indexes, with the lines along a given axis again.
func (g *Graph) field(records *Array, field int64, axis int) *Array {
	all, dims := positions(records.Shape), len(records.Shape)-1
	layout := tensor.Layout{Shape: all.Shape[:dims], Strides: all.Strides[:dims], Offset: field}
	return g.addView(records, layout.Permuted(inverse(axesEndingWith(axis, dims))))
}

func (sortOp) widen(n *node, w window) window {
	return w.whole(len(n.shape)-1, n.shape).whole(len(n.shape)-2, n.shape)
}

func (sortOp) needs(n *node, w window) []tensor.Layout {
	shape := n.in[0].shape
	dims := len(shape)
	layouts := []tensor.Layout{window{w.start[:dims], w.step[:dims], w.shape[:dims]}.whole(dims-1, shape).in(shape)}
	if len(n.in) > 1 {
		layouts = append(layouts, positions(n.in[1].shape))
	}
	return layouts
}

func (op sortOp) compute(g *Graph, r *result) (*source.Tensor, error) {
	in := r.inputs[0]
	f, err := g.newFeed(in)
	if err != nil {
		return nil, err
	}
	f.job.ZeroCopy = true
	lines := sort.Lines{Engine: g.Engine, CPU: g.CPU, Memory: g.bandBytes(), DType: in.dtype, Shape: in.shape, Ties: op.ties, Prepare: f.prepare}
	lines.Read = func(box tensor.Box, take func(start int64, tile []byte)) error {
		return f.run(box, func(start int64, tile []byte) func() error {
			take(start, tile)
			return nil
		})
	}
	if op.selects {
		return selectFirst(g, r, f, lines)
	}
	stream, err := startSort(g, r, lines)
	r.runsJobs = true
	return &source.Tensor{DType: r.node.dtype, Layout: positions(r.window.shape), Storage: stream}, err
}

func startSort(g *Graph, r *result, lines sort.Lines) (*source.Stream, error) {
	length, fields := r.window.shape[len(lines.Shape)-1], r.window.shape[len(lines.Shape)]
	if len(r.inputs) == 1 {
		return lines.Sort(length, fields == 2)
	}
	stored, err := g.denseBytes(r.inputs[1], tensor.Shape{length}, true)
	if err != nil {
		return nil, err
	}
	places := make([]byte, length*int64(tensor.Int64.Size()))
	if err := stored.Fill(places, 0); err != nil {
		return nil, err
	}
	return lines.Pick(tensor.Elements[int64](places))
}

// selectFirst reads the keys in the order in which they come, so that a stream of them need not be stored.
func selectFirst(g *Graph, r *result, f *feed, lines sort.Lines) (_ *source.Tensor, err error) {
	if r.block, err = g.allocateBytes(r.bytes()); err != nil {
		return nil, err
	}
	axis := len(lines.Shape) - 1
	f.permute(f.storedAxes())
	lines.Shape = f.job.Shape
	walked := slices.Index(f.axes, axis)
	stored := append(slices.Delete(slices.Clone(f.axes), walked, walked+1), axis, axis+1)
	layout := positions(positions(r.window.shape).Permuted(stored).Shape).Permuted(inverse(stored))
	return &source.Tensor{DType: r.node.dtype, Layout: layout, Storage: r.block.Extent()}, lines.Select(walked, r.window.shape[axis], r.block)
}
