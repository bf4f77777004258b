package matmul

import (
	"math"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
)

// defaultMemory is what a product may hold. These are the shares of it, as divisors.
const (
	defaultMemory = 64 << 20
	bandShare     = 4
	panelsShare   = 2
	sumsShare     = 8
)

const (
	// enoughRows is the height of a band from which it matters little that each band packs the right operand anew.
	enoughRows = 256
	// longRead is a depth at which a line that is stored in one piece is worth a read of its own.
	longRead = 4096
	// thin is the rows or columns up to which a product takes less time than its packing.
	thin = 64
	// cachedBytes is how much is packed for each worker where it is used once or so, and should not leave the L2 cache.
	cachedBytes = 512 << 10
	// thinBytes is the same for the slabs that the tasks of a thin product share, which should not leave the last cache.
	thinBytes = 2 << 20
	// pieceBytes is how much a worker packs at a time.
	pieceBytes = 256 << 10
	// maxThreads bounds the memory of the workers' own buffers, which is a MiB or two each.
	maxThreads = 16

	// A task's panels for one run, and its sums, fit the L2 cache.
	taskRows, taskColumns = 384, 128
	// minTasksPerWorker lets all workers end at about the same time.
	minTasksPerWorker = 4
	// minTaskWork is the multiplications that pay for handing a task to a worker.
	minTaskWork = 1 << 16
)

// sizes says how a product is cut up. It changes no result.
type sizes struct {
	threads                     int64
	bandSize, block, task, tile extent
	kernel                      *cpu.Tile // nil if each result is a dot product, and so a tile of its own
	// direct says that each result is one run in its own dtype, so that no sum needs converting.
	direct bool
	// usedOnce says for each side that only one task needs any element, and so packs it for itself.
	usedOnce [2]bool
}

// ReadAtOnce returns about how many consecutive bytes of an operand the workers read at any time.
func ReadAtOnce(e engine.Engine) int64 { return min(int64(e.Threads), maxThreads) * cachedBytes }

func (p *product) chooseSizes(memory int64) {
	p.threads = min(int64(p.Threads), maxThreads)
	p.tile = extent{rows: 1, columns: 1}
	if p.kernel = p.chooseKernel(); p.kernel != nil {
		p.tile = extent{rows: int64(p.kernel.Rows), columns: int64(p.kernel.Columns)}
		p.direct = p.whole.depth <= runLength && p.lane == p.DType
	}
	if p.direct {
		p.sumSize = int64(p.lane.Size())
	}
	p.bandSize = extentOf(tensor.Runs(p.whole.results(), memory/bandShare/int64(p.DType.Size())).Block)
	p.usedOnce[leftSide] = p.whole.columns <= thin && p.hasLongReads(p.a)
	// The tasks of a small result share its columns, unless each worker can have a whole matrix.
	p.usedOnce[rightSide] = p.whole.rows <= thin && p.hasLongReads(p.b) &&
		(p.whole.columns > thin || p.whole.batch >= p.threads || p.whole.rows <= p.tile.rows)
	p.chooseBlock(memory)
	// A larger band would save no packing, and would be out of the caches before it is read.
	if p.block.columns >= p.whole.columns && p.block.rows < p.bandSize.rows {
		p.bandSize.batch, p.bandSize.rows = 1, p.block.rows
	}
	p.chooseTask()
}

// hasLongReads reports whether a task's own slab of an operand lies in long pieces.
func (p *product) hasLongReads(o operand) bool {
	if o.order[0] == batchAxes || o.order[1] == batchAxes && o.count(o.order[2]) > 1 {
		return false // the matrices are interleaved
	}
	return o.order[0] == depthAxes || o.count(lineAxes)*runLength*int64(p.lane.Size()) <= cachedBytes
}

// chooseKernel returns the tile that takes the fewest instructions, or nil if one dot product for each result takes fewer.
func (p *product) chooseKernel() (best *cpu.Tile) {
	if p.loops == nil {
		return nil
	}
	const (
		dotInstructions  = 3   // for a step, with the wait for the step before
		callInstructions = 200 // to start and finish a tile
	)
	perCall := callInstructions / float64(min(p.whole.depth, runLength))
	fewest := dotInstructions * float64(p.whole.rows) * float64(p.whole.columns)
	for i, tile := range p.loops.Tiles {
		down, across := float64(parts(p.whole.rows, int64(tile.Rows))), float64(parts(p.whole.columns, int64(tile.Columns)))
		// Interleaving the right operand takes about one instruction for each element.
		if n := across * (down*(float64(tile.Instructions)+perCall) + float64(tile.Columns)); n < fewest {
			best, fewest = &p.loops.Tiles[i], n
		}
	}
	return best
}

// chooseBlock makes a block as square as it can be, so that each packed element is used the most, and then as deep.
func (p *product) chooseBlock(memory int64) {
	packed := memory / panelsShare / int64(p.lane.Size())
	if p.tile.columns == 1 || min(p.whole.rows, p.whole.columns) <= thin {
		packed = min(packed, p.threads*thinBytes/int64(p.lane.Size()))
	}
	results := memory / sumsShare / p.sumSize
	if p.direct {
		results = memory / bandShare / int64(p.DType.Size())
	}
	leastDepth := min(p.whole.depth, runLength)
	if p.a.order[0] == depthAxes && p.whole.rows >= p.whole.columns || p.b.order[0] == depthAxes && p.whole.columns >= p.whole.rows {
		leastDepth = min(p.whole.depth, longRead)
	}
	lines := packed / leastDepth / 2

	band, block := p.bandSize, &p.block
	block.rows, block.columns = roundUp(band.rows, p.tile.rows), roundUp(band.columns, p.tile.columns)
	switch left, right := p.usedOnce[leftSide], p.usedOnce[rightSide]; {
	case left && right:
	case left:
		block.rows = evenPart(band.rows, results/block.columns, p.tile.rows)
	case right:
		block.columns = evenPart(band.columns, results/block.rows, p.tile.columns)
	default:
		side := int64(math.Sqrt(float64(results)))
		block.rows = evenPart(band.rows, min(lines, max(side, results/block.columns)), p.tile.rows)
		block.columns = evenPart(band.columns, min(lines, results/block.rows), p.tile.columns)
	}
	block.batch = evenPart(band.batch, min(results/(block.rows*block.columns), 2*lines/p.linesOf(*block, false)), 1)
	block.depth = p.whole.depth
	if fits := packed / (block.batch * p.linesOf(*block, false)); fits < block.depth {
		block.depth = min(evenPart(block.depth, max(fits/runLength, 1)*runLength, runLength), block.depth)
	}
}

func (p *product) chooseTask() {
	const results = taskRows * taskColumns
	block, task := p.block, &p.task
	*task = block
	switch left, right := p.usedOnce[leftSide], p.usedOnce[rightSide]; {
	case left && right:
	case left:
		task.rows = evenPart(block.rows, min(results/block.columns, p.cachedLines(p.a)), p.tile.rows)
	case right:
		task.columns = evenPart(block.columns, min(results/block.rows, p.cachedLines(p.b)), p.tile.columns)
	default:
		// A task that is narrow or shallow can be as much longer.
		depth := min(block.depth, runLength)
		task.columns = evenPart(block.columns, min(results/min(block.rows, taskRows), taskColumns*runLength/depth), p.tile.columns)
		task.rows = evenPart(block.rows, min(results/task.columns, taskRows*runLength/depth), p.tile.rows)
	}
	cached, ownLines := cachedBytes/int64(p.lane.Size()), p.linesOf(*task, true)
	task.batch = evenPart(block.batch, min(results/(task.rows*task.columns), cached/ownLines/block.depth), 1)
	p.shareTasksOut()
	// Lines that nearly fit are not cut, since whole ones may follow one another in the file.
	task.depth = block.depth
	if fits := cached / task.batch / p.linesOf(*task, true); task.depth > 2*max(fits, runLength) {
		task.depth = roundUp(max(fits, 1), runLength)
	}
}

// linesOf counts the lines of one matrix in a part, on the sides that are used once or on the others. It returns at least 1.
func (p *product) linesOf(part extent, usedOnce bool) (lines int64) {
	if p.usedOnce[leftSide] == usedOnce {
		lines += part.rows
	}
	if p.usedOnce[rightSide] == usedOnce {
		lines += part.columns
	}
	return max(lines, 1)
}

// cachedLines returns how many lines of an operand stay in the cache, if they are read in long enough pieces.
func (p *product) cachedLines(o operand) int64 {
	depth := int64(runLength)
	if o.order[0] == depthAxes {
		depth = longRead
	}
	return cachedBytes / int64(p.lane.Size()) / min(p.block.depth, depth)
}

// shareTasksOut makes the task smaller until every worker has several.
func (p *product) shareTasksOut() {
	block, task := p.block, &p.task
	for p.threads > 1 && p.tasksInBlock() < minTasksPerWorker*p.threads && task.results().Count()*block.depth > minTaskWork {
		// Tasks must not come to share what each packs for itself.
		cutsRows := task.rows > p.tile.rows && !p.usedOnce[rightSide]
		cutsColumns := task.columns > p.tile.columns && !p.usedOnce[leftSide]
		switch {
		case task.batch > 1:
			task.batch = parts(task.batch, 2)
		case cutsRows && (task.rows >= task.columns || !cutsColumns):
			task.rows = roundUp(task.rows/2, p.tile.rows)
		case cutsColumns:
			task.columns = roundUp(task.columns/2, p.tile.columns)
		default:
			return
		}
	}
}

func (p *product) tasksInBlock() int64 { return box{size: p.block}.grid(p.task).Len() }

// oneSlab reports whether a task finishes its sums at one go. Each worker then reuses its own, which stay in its cache.
func (p *product) oneSlab() bool { return p.block.depth == p.whole.depth }

func (p *product) sumsBytes() int64 {
	count := p.tasksInBlock()
	if p.oneSlab() {
		count = p.threads
	}
	return count * p.task.results().Count() * p.sumSize
}
