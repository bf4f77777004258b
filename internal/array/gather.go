package array

import (
	"fmt"
	"slices"

	"tensorctl/internal/array/indexing"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// One gather moves at most so many maps, of at most such a cost, above itself. That keeps a long program linear,
// even where each statement would copy the copies that the one before it made.
const (
	maxMapsAbove = 64
	maxCostAbove = 1 << 12
)

// gatherOp picks along one axis of its first input, by the indexes in its second.
type gatherOp struct {
	anyWindow
	axis int
}

func (op gatherOp) key() string { return fmt.Sprint("gather ", op.axis) }

// Take returns the elements of a at some indexes along an axis, which the indexes' axes replace.
// A negative index counts from the end, and one that is out of range is an error.
func (g *Graph) Take(a, indexes *Array, axis int) (*Array, error) {
	a, err := g.typed(a)
	if err != nil {
		return nil, err
	}
	axes, err := tensor.Axes([]int{axis}, len(a.Shape))
	if err != nil {
		return nil, a.problem(err)
	}
	axis = axes[0]
	if indexes, err = g.indexes(indexes, axis, a.Shape[axis]); err != nil {
		return nil, err
	}
	t := taking{Graph: g, name: "take(" + names([]*Array{a, indexes}, ", ") + ")", indexes: indexes, axis: axis, done: map[useKey]*Array{}}
	t.fewer = indexes.Shape.Count() <= a.Shape[axis]
	shape := t.shapeFrom(a.Shape, indexes.Shape)
	switch size, err := shape.Bytes(int64(a.DType.Size())); {
	case err != nil:
		return nil, err
	case size == 0:
		return g.Broadcast(g.constant(t.name, a.DType, make([]byte, a.DType.Size())), shape)
	}
	taken := t.from(a.node, view{positions(a.Shape)})
	if !t.gathers {
		// Nothing varies along the axis, but the indexes must still be in range.
		checked := g.reshaped(g.inRange(indexes, axis, a.Shape[axis]), slices.Concat(indexes.Shape, ones(len(a.Shape)-axis-1)))
		if taken, err = g.Where(checked, taken, taken); err != nil {
			return nil, err
		}
	}
	return g.Broadcast(taken.Named(t.name), shape)
}

func ones(n int) tensor.Shape { return slices.Repeat(tensor.Shape{1}, n) }

// taking moves one gather down through maps, so that they compute and check only the elements that it picks.
type taking struct {
	*Graph
	name    string
	indexes *Array
	axis    int
	fewer   bool // it gives no more elements than it picks from

	done    map[useKey]*Array
	maps    int
	gathers bool // it has added a gatherOp
}

func (t *taking) shapeFrom(table, indexes tensor.Shape) tensor.Shape {
	return slices.Concat(table[:t.axis], indexes, table[t.axis+1:])
}

// from gathers from a view of a node. The result has length 1 on the axes along which it repeats.
func (t *taking) from(n *node, v view) *Array {
	if op, isView := n.op.(viewOp); isView && n.kept == nil && len(v.through(op.layout)) <= maxViewLength {
		return t.from(n.in[0], v.through(op.layout))
	}
	v = append(view{v[0].Distinct()}, v[1:]...)
	length := v[0].Shape[t.axis]
	key := useKey{node: n, view: v.key()}
	if taken := t.done[key]; taken != nil {
		return taken
	}
	var taken *Array
	switch op, isMap := n.op.(*mapOp); {
	case length == 1:
		taken = t.reshaped(t.through(n, v), t.shapeFrom(v[0].Shape, ones(len(t.indexes.Shape))))
	case isMap && t.shouldPass(n, v):
		t.maps++
		inputs := make([]*Array, len(n.in))
		for i, in := range n.in {
			inputs[i] = t.from(in, (&use{node: n, view: v}).viewOf(in))
		}
		shape, _ := broadcastShape(inputs) // each broadcasts to the result
		taken = t.add(node{name: n.name, dtype: n.dtype, shape: shape, op: op}, inputs...)
	default:
		t.gathers = true
		gather := node{name: t.name, dtype: n.dtype, shape: t.shapeFrom(v[0].Shape, t.indexes.Shape), op: gatherOp{axis: t.axis}}
		taken = t.add(gather, t.through(n, v), t.indexes)
	}
	t.done[key] = taken
	return taken
}

// shouldPass reports whether to gather from a map's inputs, and not from the map.
func (t *taking) shouldPass(n *node, v view) bool {
	tooLong := func(in *node) bool { return len((&use{node: n, view: v}).viewOf(in)) > maxViewLength }
	if len(n.in) == 0 || n.kept != nil || t.maps == maxMapsAbove || n.cost > maxCostAbove {
		return false
	}
	return (t.fewer || n.checked) && !slices.ContainsFunc(n.in, tooLong)
}

// through returns the array of a view of a node.
func (g *Graph) through(n *node, v view) *Array {
	a := &Array{DType: n.dtype, Shape: n.shape, name: n.name, node: n}
	for _, layout := range slices.Backward(v) {
		a = g.addView(a, layout)
	}
	return a
}

// split returns the parts of a window of the result that are windows of the table and of the indexes.
func (op gatherOp) split(n *node, w window) (table, indexes window) {
	from, to := op.axis, op.axis+len(n.in[1].shape)
	indexes = window{w.start[from:to], w.step[from:to], w.shape[from:to]}
	table = w.clone()
	table.start, table.step = slices.Replace(table.start, from, to, 0), slices.Replace(table.step, from, to, 1)
	table.shape = slices.Replace(table.shape, from, to, n.in[0].shape[op.axis])
	return table, indexes
}

func (op gatherOp) needs(n *node, w window) []tensor.Layout {
	table, indexes := op.split(n, w)
	return []tensor.Layout{table.in(n.in[0].shape), indexes.in(n.in[1].shape)}
}

func (op gatherOp) compute(g *Graph, r *result) (*source.Tensor, error) {
	tableWindow, indexWindow := op.split(r.node, r.window)
	shape, dtype := tableWindow.shape, r.node.dtype
	picks := indexing.Picks{Slabs: shape[:op.axis].Count(), Length: shape[op.axis]}
	picks.Indexes = indexing.Numbers{DType: r.node.in[1].dtype, Count: indexWindow.shape.Count()}
	picks.OutOfRange = func(position, index int64) error {
		what := fmt.Sprint(index)
		if !picks.Indexes.DType.Signed() {
			what = fmt.Sprint(uint64(index))
		}
		if len(indexWindow.shape) > 0 {
			what += " at index " + indexWindow.index(indexWindow.shape.Unravel(position)).String()
		}
		return fmt.Errorf("%s: %s %s", r.node.name, what, outOfRange(op.axis, picks.Length))
	}
	table := indexing.Table{Rows: picks.Slabs * picks.Length, RowBytes: shape[op.axis+1:].Count() * int64(dtype.Size())}

	var err error
	// In a scattered table each element takes a read of its own, which costs as much as copying many.
	if table.Storage, err = g.denseBytes(r.inputs[0], shape, picks.Indexes.Count >= picks.Length/(worthReading/leastShare)); err != nil {
		return nil, err
	}
	if picks.Indexes.Storage, err = g.denseBytes(r.inputs[1], indexWindow.shape, true); err != nil {
		return nil, err
	}
	gather := indexing.NewGather(g.Engine, table, picks)
	if r.isLast {
		if mapping := gather.Map(g.idleBytes()); mapping != nil {
			r.mappings = append(r.mappings, mapping)
		}
	}
	if r.mappings == nil {
		var loaded *source.Block
		if loaded, err = gather.Load(g.Engine); loaded != nil {
			r.inputs[0].copies = append(r.inputs[0].copies, loaded)
		}
	}
	if err != nil || !gather.Scattered() {
		return &source.Tensor{DType: dtype, Layout: positions(r.window.shape), Storage: gather}, err
	}
	stored, block, err := g.allocate(&region{dtype: dtype, shape: r.window.shape})
	if err != nil {
		return nil, err
	}
	r.block = block
	return stored, gather.Store(g.Engine, block)
}

// idleBytes returns the memory that nothing needs after a run's last barrier: the shares of a sort or a
// product and of the job beneath it, and what is left of the store's, less the buffers of the output's workers.
func (g *Graph) idleBytes() int64 {
	const tilesPerWorker = 8
	e, sizes := g.Engine, g.Engine.Sizes()
	return sizes.Workers + sizes.Band + min(e.Store.Budget, sizes.Band) - int64(e.Threads)*tilesPerWorker*sizes.Tile
}

// denseBytes returns the bytes of a region, broadcast to a shape, in C order and readable anywhere.
// readMost says that most of them will be read.
func (g *Graph) denseBytes(r *region, shape tensor.Shape, readMost bool) (source.Storage, error) {
	t, err := g.tensorOf(r)
	if err == nil {
		err = g.Engine.SpoolStream(t.Storage)
	}
	if err != nil {
		return nil, err
	}
	t.Layout = t.Layout.BroadcastTo(shape)
	if extent, ok := t.Storage.(source.Extent); ok && t.Layout.Contiguous() && !t.BigEndian {
		return extent.From(t.Layout.Offset * int64(t.DType.Size())), nil
	}
	return g.flatten(r, *t, readMost)
}
