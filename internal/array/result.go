package array

import (
	"io"
	"slices"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

const (
	// maxDepth is how many results may be read one through another. It bounds the buffers and copies for an element.
	maxDepth = 4
	// smallStream is the bytes up to which a computed stream is stored, to leave streaming to a larger one.
	smallStream = 1 << 20
	// Between plans, all results of up to smallResult bytes are kept, and the latest maxKept of the others.
	smallResult = 4 << 10
	maxKept     = 8
)

// result is a window of a node, where regions can read it: a source, a barrier, or a map or view that is stored.
type result struct {
	node   *node
	window window
	inputs []*region // those that it is made of, until it no longer needs them

	readers int // the uses that are not done with it

	tensor   *source.Tensor // it has the window's shape
	block    *source.Block  // if that holds the elements
	mappings []io.Closer    // of the inputs that it reads through them
	depth    int            // how many results a read of it goes through
	tile     int64          // how many of its bytes are worth reading at once, if more than usual
	// runsJobs marks a stream that runs jobs of its own as it is read.
	runsJobs bool
	streams  bool // it or a result that it reads runs jobs, and has not been finished
	// written says that an output reads it, and not only barriers, which can follow any order.
	written bool
	// isLast says that only the run's outputs are computed after it or beside it.
	isLast bool
}

// serve makes uses read r.
func (r *result) serve(uses []*use) {
	for _, u := range uses {
		u.result = r
		u.region.uses = append(u.region.uses, u)
	}
	r.readers += len(uses)
}

// release frees r once its last reader is done.
func (r *result) release() {
	if r.readers--; r.readers > 0 {
		return
	}
	r.releaseInputs()
	if r.block != nil {
		r.block.Free()
	}
}

func (r *result) releaseInputs() {
	for _, mapping := range r.mappings {
		_ = mapping.Close() // finishing the source tells if the file has shrunk
	}
	r.mappings = nil
	for _, input := range r.inputs {
		input.release()
	}
	r.inputs, r.depth = nil, 0
}

// release says that the region has been computed.
func (r *region) release() {
	for _, u := range r.leaves() {
		u.result.release()
	}
	for _, block := range r.copies {
		block.Free()
	}
	*r = region{}
}

// computePending makes every result of the plan readable. It is here that all spooling is decided.
func (p *Plan) computePending() error {
	g := p.graph
	// Two sources may be parts of one stream.
	readers := map[*source.Stream]int{}
	var last *result
	for _, r := range p.pending {
		if r.tensor != nil {
			readers[source.Pending(r.tensor.Storage)] += r.readers
		} else {
			last = r
		}
	}
	// Batches and the members of a collection run side by side.
	alone := p.final && !p.inBatch && g.blocks == nil
	for i, r := range p.pending {
		p.pending[i] = nil
		var err error
		if r.tensor == nil {
			r.isLast = alone && r == last && (p.running == nil || p.running.readers == 0)
			err = p.compute(r)
		} else if stream := source.Pending(r.tensor.Storage); stream != nil && (readers[stream] > 1 || !p.final) {
			err = g.Engine.SpoolStream(stream)
		}
		if err != nil {
			return err
		}
	}
	p.pending = nil
	return nil
}

// compute computes a result that is not a source.
func (p *Plan) compute(r *result) (err error) {
	g := p.graph
	op, isBarrier := r.node.op.(barrier)
	if !isBarrier {
		r.tensor, r.block, err = g.store(r.inputs[0])
	} else if r.tensor, err = op.compute(g, r); err == nil && r.block == nil && !p.canStayLazy(r) {
		err = g.storeLazy(r)
	}
	if err != nil {
		return err
	}
	if r.block != nil {
		for _, input := range r.inputs {
			if err := input.finishStreams(); err != nil {
				return err
			}
		}
		r.releaseInputs()
	} else {
		r.streams = r.runsJobs || slices.ContainsFunc(r.inputs, (*region).readsStreams)
	}
	if !p.final {
		g.keep(r)
	}
	return nil
}

// canStayLazy reports whether a barrier's result may be made as it is read.
func (p *Plan) canStayLazy(r *result) bool {
	for _, input := range r.inputs {
		for _, u := range input.leaves() {
			r.depth = max(r.depth, u.result.depth+1)
		}
	}
	switch {
	case r.depth > maxDepth:
		return false
	case !source.Sequential(r.tensor.Storage):
		return true
	case r.readers > 1 || !p.final:
		return false
	case !r.runsJobs:
		return true
	case r.bytes() <= smallStream || p.running != nil && p.running.readers > 0:
		return false
	}
	p.running = r
	return true
}

func (r *result) bytes() int64 { return r.window.shape.Count() * int64(r.node.dtype.Size()) }

// storeLazy reads a lazy result into the store, in the order in which it comes.
func (g *Graph) storeLazy(r *result) error {
	lazy := r.tensor
	stored, block, err := g.copy(lazy, lazy.Layout.Order(), r.tile)
	if err == nil && r.runsJobs {
		err = lazy.Storage.Finish()
	}
	r.tensor, r.block, r.tile = stored, block, 0
	return err
}

func (r *region) readsStreams() bool {
	return slices.ContainsFunc(r.leaves(), func(u *use) bool { return u.result.streams })
}

// finishStreams ends the jobs that run as the region reads them, which may have warnings to give.
func (r *region) finishStreams() error {
	for _, u := range r.leaves() {
		if !u.result.streams {
			continue
		}
		u.result.streams = false
		if u.result.runsJobs {
			if err := u.result.tensor.Storage.Finish(); err != nil {
				return err
			}
		}
		for _, input := range u.result.inputs {
			if err := input.finishStreams(); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep leaves a result to later plans, if it has all of its node. Constants are cheaper to fold again.
func (g *Graph) keep(r *result) {
	if r.node.cost == 0 || !slices.Equal(r.window.shape, r.node.shape) {
		return
	}
	r.node.kept = r
	r.readers++
	if r.bytes() <= smallResult {
		return
	}
	if g.kept = append(g.kept, r); len(g.kept) > maxKept {
		oldest := g.kept[0]
		g.kept, oldest.node.kept = g.kept[1:], nil
		oldest.release()
	}
}

// touch notes that a plan reads a kept result.
func (g *Graph) touch(r *result) {
	if i := slices.Index(g.kept, r); i >= 0 {
		g.kept = append(slices.Delete(g.kept, i, i+1), r)
	}
}

// allocate returns room in the store for a region's elements, and the tensor that they will be.
func (g *Graph) allocate(r *region) (*source.Tensor, *source.Block, error) {
	size, err := r.shape.Bytes(int64(r.dtype.Size()))
	if err != nil {
		return nil, nil, err
	}
	block, err := g.allocateBytes(size)
	if err != nil {
		return nil, nil, err
	}
	return &source.Tensor{DType: r.dtype, Layout: positions(r.shape), Storage: block.Extent()}, block, nil
}

func (g *Graph) allocateBytes(size int64) (*source.Block, error) {
	block, err := g.Engine.Store.Allocate(size)
	if err == nil && g.blocks != nil {
		g.blocks = append(g.blocks, block)
	}
	return block, err
}

// store computes a region into the store.
func (g *Graph) store(r *region) (*source.Tensor, *source.Block, error) {
	job, err := g.job(r)
	if err != nil {
		return nil, nil, err
	}
	stored, block, err := g.allocate(r)
	if err != nil {
		return nil, nil, err
	}
	tallies, err := g.Engine.Run(job, engine.Into(block, r.dtype))
	return stored, block, g.report(r, job, tallies, err)
}

// copy puts a tensor's elements into the store, little-endian and in the given order, with every bit kept.
func (g *Graph) copy(t *source.Tensor, order tensor.Order, tile int64) (*source.Tensor, *source.Block, error) {
	shape := t.Layout.Shape
	stored, block, err := g.allocate(&region{dtype: t.DType, shape: shape})
	if err != nil {
		return nil, nil, err
	}
	stored.Layout = tensor.Dense(shape, order)
	job := engine.Job{Program: copyProgram(t.DType), Inputs: []*source.Tensor{t}, Shape: shape, Order: order, Tile: tile, Finish: engine.FinishLater}
	_, err = g.Engine.Run(job, engine.Into(block, t.DType))
	return stored, block, err
}
