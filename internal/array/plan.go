package array

import (
	"slices"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

// Plan is the jobs that compute some arrays, which are its outputs.
type Plan struct {
	graph   *Graph
	outputs []*region
	pending []*result // those that the outputs read, at any remove, in the order of computing
	final   bool      // no later plan reads this one's sources or results
	left    int       // how many outputs are still to be written
	// running is the latest result that computes as it is read. A running job has buffers of its own, so there is one at a time.
	running *result
	sources sources // those that a final plan must finish

	batching *batching // if set, the only output is written by that in C order
	inBatch  bool      // this is the plan of one batch
}

// Plan prepares to write arrays, and reads nothing yet. It is the last use of the graph's arrays.
func (g *Graph) Plan(arrays ...*Array) (*Plan, error) { return g.plan(true, arrays) }

func (g *Graph) plan(final bool, arrays []*Array) (*Plan, error) {
	roots := make([]*node, len(arrays))
	for i, a := range arrays {
		a, err := g.typed(a)
		if err != nil {
			return nil, err
		}
		if _, err := a.Shape.Bytes(int64(a.DType.Size())); err != nil {
			return nil, err
		}
		roots[i] = a.node
	}
	p := &Plan{graph: g, final: final, left: len(roots)}
	p.outputs, p.pending = g.planRegions(roots)
	for _, output := range p.outputs {
		for _, u := range output.leaves() {
			u.result.written = true
		}
	}
	if final {
		if len(roots) == 1 {
			p.batching = p.batch(roots[0])
		}
		p.sources = g.sources
		g.forget()
	}
	return p, nil
}

// LargestResult returns the bytes of the largest value that the plan computes on the way to its outputs.
func (p *Plan) LargestResult() (bytes int64) {
	for _, r := range p.pending {
		if r.tensor == nil {
			bytes = max(bytes, r.bytes())
		}
	}
	return bytes
}

// Write computes the i'th output into a sink that counts elements in the given order. Each output must be written
// once, in any order. The last one fails if a source turns out to be damaged, before the sink gets its last element.
func (p *Plan) Write(i int, sink engine.Sink, order tensor.Order) error {
	if p.batching != nil && order == tensor.C {
		return p.writeBatches(sink)
	}
	if err := p.computePending(); err != nil {
		return err
	}
	g, output := p.graph, p.outputs[i]
	job, err := g.job(output)
	if err != nil {
		return err
	}
	p.left--
	job.Order = order
	job.Finish = func() error {
		if err := output.finishStreams(); err != nil || p.left > 0 {
			return err
		}
		return p.sources.finish()
	}
	tallies, err := g.Engine.Run(job, sink)
	if err = g.report(output, job, tallies, err); err != nil {
		return err
	}
	output.release()
	return nil
}

// Tensor makes an array that has elements readable by other jobs. It computes them only if there is a map to compute.
// It is the last use of the graph's arrays. After the last read, done frees the tensor and finishes the sources.
func (g *Graph) Tensor(a *Array) (_ *source.Tensor, done func() error, _ error) {
	p, err := g.Plan(a)
	if err == nil {
		err = p.computePending()
	}
	if err != nil {
		return nil, nil, err
	}
	t, err := g.tensorOf(p.outputs[0])
	return t, func() error {
		defer p.outputs[0].release()
		return p.sources.finish()
	}, err
}

// Stored computes an array into the engine's store, and returns it as a new source. It is the last use of the
// graph's other arrays, whose sources have then been read to their ends.
func (g *Graph) Stored(a *Array) (*Array, error) {
	p, err := g.Plan(a)
	if err != nil {
		return nil, err
	}
	stored, _, err := p.store(0)
	if err != nil {
		return nil, err
	}
	return g.Source(a.name, stored), nil
}

func (p *Plan) store(i int) (*source.Tensor, *source.Block, error) {
	stored, block, err := p.graph.allocate(p.outputs[i])
	if err != nil {
		return nil, nil, err
	}
	return stored, block, p.Write(i, engine.Into(block, stored.DType), tensor.C)
}

// Values computes arrays that are small, and returns the elements of each in C order.
// final promises that this is the last use of the graph's arrays, so that a pipe need not be kept.
func (g *Graph) Values(final bool, arrays ...*Array) ([][]literal.Number, error) {
	p, err := g.plan(final, arrays)
	if err != nil {
		return nil, err
	}
	values := make([][]literal.Number, len(arrays))
	for i, a := range arrays {
		stored, block, err := p.store(i)
		if err != nil {
			return nil, err
		}
		data := make([]byte, a.Shape.Count()*int64(a.DType.Size()))
		if err := stored.Storage.Fill(data, 0); err != nil && len(data) > 0 {
			return nil, err
		}
		block.Free()
		for element := range slices.Chunk(data, a.DType.Size()) {
			values[i] = append(values[i], literal.Decode(a.DType, element))
		}
	}
	return values, nil
}

// Finish ends a run that has no output. It reads the pipes to their ends, and fails if a source is damaged.
func (g *Graph) Finish() error {
	defer g.forget()
	return g.sources.finish()
}

// Program returns what a device runs for an array that is one region. Tests of the devices need it.
func (g *Graph) Program(a *Array) *kernel.Program {
	regions, _ := g.planRegions([]*node{a.node})
	return regions[0].program()
}

// fold computes an array of constants alone at once, with the errors and warnings that a job would have.
func (g *Graph) fold(a *Array) (literal.Number, error) {
	regions, _ := g.planRegions([]*node{a.node})
	r := regions[0]
	program := r.program()
	outputs, findings := program.Trace(nil)
	if slices.ContainsFunc(findings, program.IsFatal) {
		return literal.Number{}, r.explain(&engine.CheckError{Findings: findings})
	}
	for _, finding := range findings {
		g.warnOfCheck(r.checks[finding.Check], 1, nil)
	}
	return literal.Decode(a.DType, outputs[0]), nil
}

// sources are the storages that a run must finish.
type sources struct {
	pipes []source.Storage // those that another process writes
	read  []source.Storage // those that a plan has needed
}

// finish reports what is wrong with a source as a whole. It reads each pipe to its end, needed or not,
// so that its writer does not die of a closed pipe.
func (s sources) finish() error {
	if err := source.EachStream(s.pipes, source.Storage.Finish); err != nil {
		return err
	}
	for _, storage := range s.read {
		if err := storage.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// Reset starts the graph on the next member of a collection. It drops all arrays and plans, and frees all that has
// been stored since the last Reset. The warnings about elements then start with a subject, which may be empty.
func (g *Graph) Reset(subject string) {
	g.forget()
	for _, block := range g.blocks {
		block.Free()
	}
	// A program's constants may differ from member to member.
	if len(g.profiles) > maxProfiles {
		clear(g.profiles)
	}
	g.blocks, g.subject = []*source.Block{}, subject
}

const maxProfiles = 1 << 12

// forget drops all arrays.
func (g *Graph) forget() {
	for _, r := range g.kept {
		r.release()
	}
	clear(g.nodes)
	g.sources, g.kept = sources{}, nil
}
