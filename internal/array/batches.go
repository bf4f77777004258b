package array

import (
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// A plan such as softmax's passes over a large value once for each barrier. If the barriers leave the leading axes alone,
// it runs in batches instead: each worker makes a plan of its own for some rows of the output, whose values stay in the cache.
const (
	// minBatches is the number of batches below which the whole plan stays near enough to the cache.
	minBatches = 4
	// maxMappedSources bounds resident memory, since each mapping keeps several MiB.
	maxMappedSources = 2
	// maxBatchedNodes bounds the planning that each batch repeats.
	maxBatchedNodes = 256
	// maxBatchedReads is how many times the bytes that the whole plan reads its batches may read.
	maxBatchedReads = 2
	// repeatedCost weighs the reads of a result that every batch computes again, which may be a sort or a product.
	repeatedCost = 16
)

// batchTiles are the sizes to try for a batch's largest value, in tiles. The larger suits a product, whose batches each read one operand whole.
var batchTiles = []int64{8, 24}

// batching is how to cut an output into batches.
type batching struct {
	root  *node
	grid  tensor.Grid
	bytes int64 // the most that one batch stores
}

// batch returns nil unless the plan of one root is better run in batches.
func (p *Plan) batch(root *node) *batching {
	g := p.graph
	// A warning's count needs the whole of a node, and a GPU gains nothing from the processor's cache.
	if g.Overflow == convert.Warn || !g.Engine.Device.ReadsInPlace() || len(p.pending) > maxBatchedNodes {
		return nil
	}
	largest, tile := p.largestReread(), g.Engine.Sizes().Tile
	if largest < minBatches*batchTiles[0]*tile || slices.ContainsFunc(p.pending, isDraw) || len(reachable([]*node{root})) > maxBatchedNodes {
		return nil
	}
	for _, tiles := range batchTiles {
		batches := largest / (tiles * tile)
		if batches < minBatches {
			break
		}
		b := &batching{root: root, grid: tensor.Runs(root.shape, root.shape.Count()/batches)}
		if b.grid.Len() >= batches && b.fits(g, maxBatchedReads*p.bytesRead()) {
			return b
		}
	}
	return nil
}

// isDraw reports whether r is a random stream, which may have to start from its beginning for each window.
func isDraw(r *result) bool { return r.tensor == nil && len(r.node.in) == 0 }

// fits plans every batch, and reports whether they read at most so many bytes in all.
func (b *batching) fits(g *Graph, budget float64) bool {
	for i := range b.grid.Len() {
		p := g.planBatch(b.root, b.grid.Box(i), nil)
		if budget -= p.bytesRead(); budget < 0 {
			return false
		}
		var stored int64
		for _, r := range p.pending {
			if r.tensor == nil {
				stored += r.bytes()
			}
		}
		b.bytes = max(b.bytes, stored)
	}
	return b.bytes <= g.Engine.Sizes().Band
}

// planBatch returns the plan for one box of a root. It changes nothing that the batches share.
func (g *Graph) planBatch(root *node, box tensor.Box, mapped map[*node]*source.Tensor) *Plan {
	p := g.newPlanner()
	p.inBatch, p.mapped = true, mapped
	output := p.newRegion(root, positions(root.shape).Slice(box))
	return &Plan{graph: g, outputs: []*region{output}, pending: p.visitAll([]*node{root}), final: true, left: 1, inBatch: true}
}

// eachRegion calls do for every region of the plan, with the result that it goes into, or nil for an output.
func (p *Plan) eachRegion(do func(_ *region, into *result)) {
	for _, output := range p.outputs {
		do(output, nil)
	}
	for _, r := range p.pending {
		for _, input := range r.inputs {
			do(input, r)
		}
	}
}

// largestReread returns the size of the largest result of which two regions each read most.
func (p *Plan) largestReread() (bytes int64) {
	reader := map[*result]*region{}
	p.eachRegion(func(r *region, _ *result) {
		for _, u := range r.leaves() {
			if 2*u.view.distinct() <= u.result.window.shape.Count() {
				continue
			}
			if other := reader[u.result]; other != nil && other != r {
				bytes = max(bytes, u.result.bytes())
			}
			reader[u.result] = r
		}
	})
	return bytes
}

// bytesRead estimates the cost of all that the plan's regions read.
func (p *Plan) bytesRead() (bytes float64) {
	p.eachRegion(func(r *region, into *result) {
		weight := 1.0
		if p.inBatch && into != nil && slices.Equal(into.window.shape, into.node.shape) {
			weight = repeatedCost
		}
		for _, u := range r.leaves() {
			bytes += weight * u.readCost()
		}
	})
	return bytes
}

// readCost counts the gaps in a view of a source too, which are many for some rows of a file in Fortran order.
func (u *use) readCost() float64 {
	if t := u.result.tensor; t != nil && len(u.view) == 1 {
		if stored, ok := u.view[0].Compose(t.Layout); ok {
			return t.Cost(stored)
		}
	}
	return float64(u.view.distinct()) * float64(u.node.dtype.Size())
}

// writeBatches is Write for a plan that has a batching.
func (p *Plan) writeBatches(sink engine.Sink) error {
	g, b := p.graph, p.batching
	var streams []source.Storage
	for _, r := range p.pending {
		if r.tensor != nil {
			streams = append(streams, r.tensor.Storage)
		}
	}
	if err := source.EachStream(streams, g.Engine.SpoolStream); err != nil {
		return err
	}

	mapped := map[*node]*source.Tensor{}
	for _, r := range p.pending {
		if r.tensor == nil || !r.tensor.Layout.Contiguous() || len(mapped) == maxMappedSources {
			continue
		}
		// The workers' batches are next to one another.
		atOnce := min(int64(g.Engine.Threads)*(r.bytes()/b.grid.Len()), g.Engine.Sizes().Band)
		if t, pages := r.tensor.WithPages(atOnce); pages != nil {
			defer pages.Close() //nolint:errcheck // finishing the source tells if the file has shrunk
			mapped[r.node] = t
		}
	}

	var workers []*Graph
	start := func() func(tensor.Box, []byte) error {
		alone := g.Config
		alone.Engine.Threads, alone.Engine.Progress = 1, new(engine.Progress)
		alone.Engine.Store = &source.Store{Budget: g.Engine.Sizes().Band}
		worker := New(alone)
		worker.subject = g.subject
		workers = append(workers, worker)
		return func(box tensor.Box, out []byte) error {
			return worker.planBatch(b.root, box, mapped).Write(0, engine.IntoMemory(out, b.root.dtype), tensor.C)
		}
	}
	err := g.Engine.RunBatches(engine.Batches{DType: b.root.dtype, Grid: b.grid, Bytes: b.bytes, Start: start, Finish: p.sources.finish}, sink)
	for _, worker := range workers {
		for _, message := range worker.Warnings() {
			g.warn(message)
		}
		_ = worker.Engine.Store.Close() // it holds nothing that is still needed
	}
	p.outputs[0].release()
	return err
}
