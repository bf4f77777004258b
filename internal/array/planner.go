package array

import (
	"cmp"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// The planner's costs are in vector steps on one element.
const (
	readCost  = 4       // of reading a byte
	storeCost = 16      // of storing a byte and reading it back
	cacheCost = 6       // of the same in a batch
	jobCost   = 1 << 20 // of starting a job
	// compileCost is how many elements could run a step in the time that it takes to compile.
	compileCost = 1 << 12
	// maxCost keeps an estimate finite where each step of a program doubles it.
	maxCost = 1 << 40
)

const (
	// A map may have maxUses uses, and a barrier one result. A plan may exceed these by spareUses in all,
	// which keeps planning linear in the number of nodes.
	maxUses   = 12
	spareUses = 1 << 15
	// maxProgramSize is the instructions after which a region takes no more maps. It bounds a program's memory.
	maxProgramSize = 1 << 14
)

// barrier is an operation that does not fuse. It computes only the window of its node that is needed.
type barrier interface {
	operation
	// widen returns the window to compute so as to have a given one, such as whole lines where a part of each is asked for.
	widen(n *node, w window) window
	// needs returns, for each input, the positions of the elements that go into a window.
	needs(n *node, w window) []tensor.Layout
	// compute gives the elements of r's window, from one region for each input. They may be computed as they are
	// read. It sets r.block if they are in the store, r.runsJobs if reading them runs jobs, and r.tile if it likes.
	compute(g *Graph, r *result) (*source.Tensor, error)
}

// anyWindow is for a barrier that can compute every window as it is.
type anyWindow struct{}

func (anyWindow) widen(_ *node, w window) window { return w }

// storesInputs is for a barrier that reads its inputs anywhere, often through views that repeat elements.
type storesInputs interface{ storesInputs() }

// use is a node as one region sees it. It is either a map that the region computes, or a result that it reads.
type use struct {
	node   *node
	region *region
	view   view
	// guarded says that a where may leave some of the elements unpicked.
	guarded bool

	op       *mapOp // nil if it reads a result
	operands []*use
	result   *result
}

// viewOf returns the view of one of a map's inputs.
func (u *use) viewOf(in *node) view {
	if slices.Equal(in.shape, u.node.shape) {
		return u.view
	}
	return u.view.through(positions(in.shape).BroadcastTo(u.node.shape))
}

// planner splits a graph into regions. It visits each node once, after all the nodes that read it.
type planner struct {
	*Graph
	uses    map[*node][]*use
	known   map[useKey]*use
	results []*result // readers before what they read
	spare   int       // see spareUses
	// inBatch says that other planners share the nodes, and that what is stored stays in the cache.
	inBatch bool
	// mapped has the sources that a batch can read where they lie, and so need not store.
	mapped map[*node]*source.Tensor
}

type useKey struct {
	node   *node
	region *region
	view   string
}

// planRegions returns a region for each root, and the results that must be computed for them, in order.
func (g *Graph) planRegions(roots []*node) (regions []*region, results []*result) {
	p := g.newPlanner()
	for _, root := range roots {
		regions = append(regions, p.newRegion(root, positions(root.shape)))
	}
	return regions, p.visitAll(roots)
}

func (g *Graph) newPlanner() *planner {
	return &planner{Graph: g, uses: map[*node][]*use{}, known: map[useKey]*use{}, spare: spareUses}
}

// visitAll returns the results that the regions of some roots need, in the order of computing.
func (p *planner) visitAll(roots []*node) []*result {
	for _, n := range reachable(roots) {
		if uses := p.uses[n]; uses != nil {
			p.visit(n, uses)
		}
	}
	slices.Reverse(p.results)
	return p.results
}

// reachable lists the nodes that roots may need, latest first.
func reachable(roots []*node) []*node {
	var nodes []*node
	seen := map[*node]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[n] {
			continue
		}
		seen[n], nodes = true, append(nodes, n)
		if n.kept == nil {
			pending = append(pending, n.in...)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(b.id, a.id) })
	return nodes
}

// newRegion starts the region that gives the elements of n at some positions.
func (p *planner) newRegion(n *node, at tensor.Layout) *region {
	r := &region{dtype: n.dtype, shape: at.Shape}
	if r.shape.Count() > 0 {
		r.root = p.demand(r, n, view{at}, false)
	}
	return r
}

// demand returns the use by which a region sees n. It pushes the view down through n, if that is a view too.
func (p *planner) demand(r *region, n *node, v view, guarded bool) *use {
	for n.kept == nil {
		op, isView := n.op.(viewOp)
		if !isView {
			break
		}
		longer := v.through(op.layout)
		if len(longer) > maxViewLength {
			break
		}
		n, v = n.in[0], longer
	}
	key := useKey{n, r, v.key()}
	u := p.known[key]
	if u == nil {
		u = &use{node: n, region: r, view: v, guarded: true}
		p.known[key], p.uses[n] = u, append(p.uses[n], u)
	}
	u.guarded = u.guarded && guarded
	return u
}

// visit decides how all the uses of a node get its elements.
func (p *planner) visit(n *node, uses []*use) {
	if n.kept != nil && p.inBatch {
		p.addResult(n, n.kept.window, uses).tensor = n.kept.tensor
		return
	}
	if n.kept != nil {
		p.touch(n.kept)
		n.kept.serve(uses)
		return
	}
	switch op := n.op.(type) {
	case sourceOp:
		t := op.tensor
		switch {
		case !p.inBatch:
			p.sources.read = append(p.sources.read, op.tensor.Storage)
		case p.mapped[n] != nil && p.areCompact(n, uses):
			t = p.mapped[n]
		default:
			uses = p.readOnce(n, uses)
		}
		p.addResult(n, wholeWindow(n.shape), uses).tensor = t
	case viewOp:
		r := p.addResult(n, windowFor(n, uses), uses)
		r.inputs = []*region{p.newRegion(n.in[0], view{r.window.in(n.shape)}.through(op.layout)[0])}
	case *mapOp:
		p.visitMap(n, op, uses)
	case barrier:
		for _, group := range p.groups(n, op, uses) {
			r := p.addResult(n, windowFor(n, group), group)
			for i, needed := range op.needs(n, r.window) {
				r.inputs = append(r.inputs, p.newRegion(n.in[i], needed))
				_, r.inputs[i].stored = op.(storesInputs)
			}
		}
	}
}

func (p *planner) addResult(n *node, w window, uses []*use) *result {
	r := &result{node: n, window: w}
	r.serve(uses)
	p.results = append(p.results, r)
	return r
}

// windowFor returns the window of a node that is computed for some of its uses.
func windowFor(n *node, uses []*use) window {
	layouts := make([]tensor.Layout, len(uses))
	for i, u := range uses {
		layouts[i] = u.view.last()
	}
	w := windowAround(n.shape, layouts)
	if op, ok := n.op.(barrier); ok {
		return windowAround(n.shape, append(layouts, op.widen(n, w).in(n.shape)))
	}
	return w
}

// groups says which uses of a barrier share a result. They all do, unless the gaps between
// them would cost much to compute, or hold elements that could fail a check.
func (p *planner) groups(n *node, op barrier, uses []*use) [][]*use {
	regions := len(uses) * max(len(n.in), 1)
	if len(uses) == 1 || regions > p.spare {
		return [][]*use{uses}
	}
	p.spare -= regions
	cost := func(uses []*use) float64 {
		w := windowFor(n, uses)
		elements := float64(w.shape.Count())
		for _, needed := range op.needs(n, w) {
			elements += float64(needed.Shape.Count())
		}
		if n.fallible {
			return elements * n.cost
		}
		return elements*n.cost + jobCost
	}
	apart := slices.Collect(slices.Chunk(uses, 1))
	gain := cost(uses)
	for _, group := range apart {
		gain -= cost(group)
	}
	if gain > 0 {
		return apart
	}
	return [][]*use{uses}
}

func (p *planner) visitMap(n *node, op *mapOp, uses []*use) {
	w := windowFor(n, uses)
	if p.shouldStore(n, op, uses, w.shape.Count()) {
		p.fuse(p.storeFor(n, w, uses), op)
		return
	}
	p.spare -= max(len(uses)-maxUses, 0)
	for _, u := range uses {
		if !p.inBatch {
			n.computed += float64(u.region.shape.Count()) + compileCost
		}
		p.fuse(u, op)
	}
}

// storeFor serves some uses from a stored window of a node, and returns the use that must fill the window.
func (p *planner) storeFor(n *node, w window, uses []*use) *use {
	own := &region{dtype: n.dtype, shape: w.shape}
	own.root = &use{node: n, region: own, view: view{w.in(n.shape)}}
	p.addResult(n, w, uses).inputs = []*region{own}
	return own.root
}

// areCompact reports whether each use of a node reads a run of it, and all of those lie close together.
func (p *planner) areCompact(n *node, uses []*use) bool {
	scattered := slices.ContainsFunc(uses, func(u *use) bool { return len(u.view) > 1 || !u.view[0].Contiguous() })
	return !scattered && windowFor(n, uses).in(n.shape).Span()*int64(n.dtype.Size()) <= p.Engine.Sizes().LongestTile()
}

// readOnce stores the window of a source if its uses would read that twice. It returns the uses that still read the source.
func (p *planner) readOnce(n *node, uses []*use) []*use {
	w := windowFor(n, uses)
	var read int64
	for _, u := range uses {
		read += u.view.distinct()
	}
	if read < 2*w.shape.Count() {
		return uses
	}
	return []*use{p.storeFor(n, w, uses)}
}

// fuse makes a use of a map part of its region's program.
func (p *planner) fuse(u *use, op *mapOp) {
	r := u.region
	u.op = op
	r.uses, r.size = append(r.uses, u), r.size+op.size
	for i, in := range u.node.in {
		u.operands = append(u.operands, p.demand(r, in, u.viewOf(in), u.guarded || op.selects && i > 0))
	}
}

// shouldStore reports whether to compute the needed elements of a map once, and not in each region that uses them.
func (p *planner) shouldStore(n *node, op *mapOp, uses []*use, needed int64) bool {
	if len(n.in) == 0 {
		return false
	}
	earlier := n.computed
	if p.inBatch {
		earlier = 0 // the whole plan's count is no guide for a part
	}
	repeated := earlier - float64(needed) - compileCost
	allPicked, picked := false, 0.0
	for _, u := range uses {
		if u.region.size > maxProgramSize || slices.ContainsFunc(n.in, func(in *node) bool { return len(u.viewOf(in)) > maxViewLength }) {
			return true
		}
		repeated += float64(u.region.shape.Count()) + compileCost
		allPicked = allPicked || !u.guarded && len(u.view) == 1 && u.view.distinct() >= needed
		if !u.guarded {
			picked += float64(u.view.distinct())
		}
	}
	switch {
	case len(uses) > maxUses+max(p.spare, 0):
		return true
	case op.checked && p.Overflow == convert.Warn && n.cost > 0 && repeated > earlier && picked >= float64(needed):
		return true // so that each element is counted once
	case n.checked && !allPicked:
		return false // storing would check elements that nothing needs
	case p.Unfused && n.cost > 0:
		return true
	case slices.ContainsFunc(uses, func(u *use) bool { return u.region.stored && u == u.region.root && u.region.shape.Count() > needed }):
		return true // it is smaller than a view that repeats it
	}
	byteCost := float64(storeCost)
	if p.inBatch {
		byteCost = cacheCost
	}
	return repeated*n.cost > byteCost*float64(n.dtype.Size())*float64(needed)+jobCost
}
