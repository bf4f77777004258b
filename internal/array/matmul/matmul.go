// Package matmul multiplies matrices of any size, in the manner of BLIS.
//
// Each result adds its products in order: in runs of 256 with fused multiply-adds, and the runs in float64.
// So it does not depend on how the results are cut up, which happens three times. A band is the results that are
// handed to the reader at once. A block is the part of a band for which the workers pack both operands, in slabs
// of its depth. A task is the part of a block that one worker multiplies, tile by tile.
// An operand of which tasks share nothing is packed by each task instead, or read where it lies.
// Where the right operand is small, each worker of the reader instead does all of this alone for the results that it reads.
package matmul

import (
	"cmp"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/engine/strided"
	"tensorctl/internal/tensor"
)

// runLength is how many products are added in their own precision. It is part of what a result means.
const runLength = 256

// Request is the sums of A*B over their last axes.
type Request struct {
	// A and B are real, can be read anywhere, and have one shape, which is not empty.
	// A stride of 0 on one of the result's axes makes it the rows or the columns of a matrix product.
	A, B   *source.Tensor
	Summed int          // how many axes
	DType  tensor.DType // of the results; both operands promote to it
	// PrefersC says that the reader would have to transpose results in Fortran order.
	PrefersC bool

	Overflow convert.Policy
	// Overflowed is told of integers that do not fit: at the first under convert.Error, and at the end under convert.Warn.
	Overflowed func(Overflows) error
}

// product is a Request in progress.
type product struct {
	Request
	engine.Engine
	cpu *cpu.Device
	matrices
	arithmetic
	sizes

	shared     [2]*packer // of the left and the right operand, unless each worker has its own
	workers    []worker
	band, sums source.Scratch
	done       int64 // how many results have been handed over
	overflows  Overflows
	progress   float64 // in bytes for each multiplication
}

// worker is what one goroutine keeps from task to task.
type worker struct {
	index   int
	own     [2]*packer // of each operand that is not shared
	reader  source.Reader
	copier  strided.Copier
	runners map[*kernel.Program]kernel.Runner
	// A conversion goes from stored to converted.
	stored, converted []byte
	overflows         Overflows
}

// Start returns the results as a stream, in C or Fortran order, that is computed as it is read.
func Start(e engine.Engine, device *cpu.Device, request Request) (*source.Tensor, error) {
	memory := cmp.Or(e.Limits.Workers, defaultMemory)
	p := &product{Request: request, Engine: e, cpu: device, matrices: chooseOrder(request, memory)}
	if err := p.chooseArithmetic(); err != nil {
		return nil, err
	}
	p.chooseSizes(memory)

	size := p.shape.Count() * int64(p.DType.Size())
	work := size + p.a.bytes() + p.b.bytes()
	p.Progress.Total.Add(work)
	p.progress = float64(work) / float64(p.shape.Count()) / float64(p.whole.depth)
	stream := source.Produced(size, p.next)
	if s := newSeparate(p, memory); s != nil {
		stream.Parallel = s
	}
	return &source.Tensor{DType: p.DType, Layout: tensor.Dense(p.shape, p.order), Storage: stream}, nil
}

// next returns a band of results, or none at the end.
func (p *product) next() (band []byte, err error) {
	if p.done == 0 {
		p.allocate()
	}
	if p.done < p.shape.Count() {
		band, err = p.computeBand(boxAt(p.done, p.bandSize, p.whole))
	}
	if band != nil {
		return band, nil
	}
	p.free()
	if p.overflows.Count > 0 && err == nil {
		p.overflows.Index = engine.Job{Shape: p.shape, Order: p.order}.Index(p.overflows.position)
		err = p.Overflowed(p.overflows)
	}
	return nil, err
}

// computeBand returns nil if an integer overflowed and that is an error.
func (p *product) computeBand(band box) ([]byte, error) {
	blocks := band.grid(p.block)
	for i := range blocks.Len() {
		if err := p.computeBlock(blocks.box(i), band); err != nil {
			return nil, err
		}
	}
	for i := range p.workers {
		p.overflows.take(&p.workers[i].overflows)
	}
	if p.overflows.Count > 0 && p.Overflow == convert.Error {
		return nil, nil
	}
	count := band.size.results().Count()
	p.done += count
	return p.band.Bytes[:count*int64(p.DType.Size())], nil
}

func (p *product) computeBlock(block, band box) error {
	tasks := block.grid(p.task)
	for from := int64(0); from < p.whole.depth; from += p.block.depth {
		depth := span{from, min(p.block.depth, p.whole.depth-from)}
		for side, shared := range p.shared {
			if shared == nil {
				continue
			}
			if err := shared.pack(block.slab(side, depth), p.parallel); err != nil {
				return err
			}
		}
		err := p.parallel(tasks.Len(), func(w *worker, i int64) error {
			t := task{product: p, worker: w, box: tasks.box(i), band: band}
			return t.run(i, depth)
		})
		if err != nil {
			return err
		}
		p.Progress.Done.Add(int64(p.progress * float64(block.size.results().Count()) * float64(depth.length)))
	}
	return nil
}

func (p *product) parallel(n int64, do func(w *worker, i int64) error) error {
	return engine.Parallel(len(p.workers), n, func(worker int, i int64) error { return do(&p.workers[worker], i) })
}

// alone is parallel on one worker.
func (w *worker) alone(n int64, do func(w *worker, i int64) error) (err error) {
	for i := int64(0); i < n && err == nil; i++ {
		err = do(w, i)
	}
	return err
}

func (p *product) allocate() {
	p.workers = make([]worker, p.threads)
	for i := range p.workers {
		p.workers[i] = worker{index: i, copier: strided.Copier{CPU: p.cpu}, runners: map[*kernel.Program]kernel.Runner{}}
	}
	p.band = source.NewScratch(p.bandSize.results().Count() * int64(p.DType.Size()))
	p.sums = source.NewScratch(p.sumsBytes())
	for side, usedOnce := range p.usedOnce {
		if !usedOnce {
			p.shared[side] = p.newPacker(side, p.block)
		}
	}
}

// newPacker returns one for an operand's part in a block or a task.
func (p *product) newPacker(side int, part extent) *packer {
	shape := box{size: part}.slab(side, span{0, part.depth}).shape()
	if side == leftSide {
		return newPacker(p.a, p.lane, p.tile.rows, 1, shape)
	}
	return newPacker(p.b, p.lane, p.tile.columns, p.tile.columns, shape)
}

func (p *product) free() {
	packers := p.shared[:]
	for _, w := range p.workers {
		packers = append(packers, w.own[:]...)
		for _, runner := range w.runners {
			_ = runner.Close() // on the CPU it cannot fail
		}
	}
	p.workers = nil
	p.band.Free()
	p.sums.Free()
	for _, packer := range packers {
		if packer != nil {
			packer.memory.Free()
		}
	}
}

// convert runs a conversion of n elements. The result, of so many bytes each, is valid until the worker's next one.
func (w *worker) convert(program *kernel.Program, n int64, from []byte, size int) (_ []byte, err error) {
	if w.runners[program] == nil {
		if w.runners[program], err = w.copier.CPU.Compile(program, int(n)); err != nil {
			return nil, err
		}
	}
	to := resize(&w.converted, n*int64(size))
	return to, w.runners[program].Run(int(n), [][]byte{from}, [][]byte{to}, nil)
}

// resize gives a buffer a length, and does not keep its contents.
func resize(buffer *[]byte, size int64) []byte {
	if int64(cap(*buffer)) < size {
		*buffer = make([]byte, size)
	}
	return (*buffer)[:size]
}
