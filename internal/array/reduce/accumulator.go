package reduce

import (
	"errors"
	"slices"
	"unsafe"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// accumulator folds each output of a job into a plane of states. Workers fold the
// blocks that lie within their tiles, and the tiles are then merged in order. The
// numbers of a block that spans tiles are held until it is complete.
type accumulator[N number, S state] struct {
	fold   fold[N, S]
	count  int64 // of the numbers that go into a result
	planes [][]S
	// finish makes words of the states of some results. If eager is set, workers call it for those that lie within their tiles.
	finish func(words []uint64, planes [][]S) error
	eager  bool
	words  []uint64 // the current job's
	// spares is no sync.Pool, since that would keep the whole accumulator alive for two more collections.
	spares chan *partial[N, S]
	walk   walk // the current job's

	// The rest is used only while merging.
	held    [][]N // for each plane, a matrix of heldRows for each matrix in progress
	scratch *scratch
	states  []S
	// So many of the first results have states, and so many have final ones.
	begun, final int64
	done         []span // the results that workers have finished, in order
}

// span is the results from one up to another.
type span struct{ from, to int64 }

// errFinal ends a job whose results can no longer change.
var errFinal = errors.New("the results are final")

// run leaves a state in the planes for each result, unless it has put that in words.
func (a *accumulator[N, S]) run(f Folder, job engine.Job, w walk, results int64, words []uint64) ([]kernel.Tally, error) {
	if a.scratch == nil {
		a.scratch = newScratch(f.CPU)
		a.spares = make(chan *partial[N, S], 2*f.Threads) // a worker may have two tiles that await their commits
	}
	a.walk, a.words = w, words
	a.begun, a.final, a.done = 0, 0, a.done[:0]
	for i := range a.planes {
		a.planes[i] = resized(a.planes[i], results)
	}
	job.ZeroCopy = true
	job.Tile = a.tileBytes(job)
	holds := int64(len(a.planes)) * (int64(unsafe.Sizeof(*new(S)))/min(max(w.rows(), 1), exactTileRows) + int64(unsafe.Sizeof(N(0))))
	finals, _ := a.fold.(finalFold[S])
	canStop := finals != nil && canBeCutShort(job)
	tallies, err := f.FoldInOrder(job, holds, func(start int64, out [][]byte) func() error {
		var p *partial[N, S]
		select {
		case p = <-a.spares:
		default:
			p = &partial[N, S]{scratch: newScratch(f.CPU)}
		}
		p.pieces, p.states, p.numbers = p.pieces[:0], p.states[:0], p.numbers[:0]
		for plane, data := range out {
			a.foldTile(p, plane, start, tensor.Elements[N](data))
		}
		return func() error {
			a.merge(p)
			select {
			case a.spares <- p:
			default:
			}
			if canStop && a.allFinal(finals) {
				return errFinal
			}
			return nil
		}
	})
	if errors.Is(err, errFinal) {
		return nil, nil
	}
	return tallies, err
}

// finishRest makes the words that the workers have left.
func (a *accumulator[N, S]) finishRest() error {
	if len(a.done) == 0 {
		return a.finish(a.words, a.planes)
	}
	var from int64
	for _, done := range append(a.done, span{from: int64(len(a.words))}) {
		if err := a.finish(a.words[from:done.from], [][]S{a.planes[0][from:done.from]}); err != nil {
			return err
		}
		from = done.to
	}
	return nil
}

// canBeCutShort reports whether skipping a job's later tiles skips nothing else. Its program must have no checks,
// and its inputs must be plain bytes, whose sizes and checksums are verified when they are finished.
func canBeCutShort(job engine.Job) bool {
	return len(job.Program.Checks) == 0 && !slices.ContainsFunc(job.Inputs, func(input *source.Tensor) bool {
		_, isPlain := input.Storage.(source.Extent)
		return !isPlain
	})
}

func (a *accumulator[N, S]) allFinal(fold finalFold[S]) bool {
	states := a.planes[0]
	if a.begun < int64(len(states)) {
		return false
	}
	for a.final < a.begun && fold.IsFinal(states[a.final]) {
		a.final++
	}
	return a.final == a.begun
}

const (
	exactTileRows = 16        // the rows in a tile of a fold that does not round
	minTileBytes  = 256 << 10 // as the engine's own
	maxTileBytes  = 4 << 20
)

// tileBytes returns a size that leaves little work to merging, which only one goroutine
// does at a time, or 0 for the engine's usual size. It changes no result.
func (a *accumulator[N, S]) tileBytes(job engine.Job) int64 {
	var size, streams int64
	for _, lane := range slices.Concat(job.Program.Inputs, job.Program.Outputs) {
		size = max(size, int64(lane.Size()))
	}
	for _, input := range job.Inputs {
		if source.Sequential(input.Storage) {
			streams++
		}
	}
	rows, row := a.walk.rows(), a.walk.columns()*size
	block, matrix, several := blockRows*row, rows*row, job.Shape.Count()*size > rows*row
	switch {
	case streams > 1 || matrix == 0: // to wait for much of one pipe could stall the writer of both
		return 0
	case !a.fold.Rounds():
		return min(exactTileRows*row, maxTileBytes/2)
	case a.narrow():
		return 0
	case several && matrix <= maxTileBytes:
		return (minTileBytes + matrix - 1) / matrix * matrix
	case block > maxTileBytes:
		return 0
	case several && rows%blockRows != 0: // tiles cannot begin where blocks do, so they should hold many
		return min(16*block, maxTileBytes)
	}
	return (minTileBytes + block - 1) / block * block
}

// narrow reports whether the walk's rows are too short for a vector loop over floats.
func (a *accumulator[N, S]) narrow() bool { return a.walk.columns() < cpu.StripBytes/8 }

// shouldTranspose reports whether the columns are quicker to fold as runs. For a fold
// that rounds, the answer is the same all through a job, since it shapes what is held.
func (a *accumulator[N, S]) shouldTranspose(s segment) bool {
	if a.fold.Rounds() {
		return a.narrow()
	}
	strip := cpu.StripBytes / int64(unsafe.Sizeof(N(0)))
	return s.columns < 8 || s.columns < strip && s.rows >= 4*strip
}

// width returns the columns of a whole row, once the walk's matrices are transposed if they should be.
func (a *accumulator[N, S]) width() int64 {
	if a.narrow() {
		return 1
	}
	return a.walk.columns()
}

func (a *accumulator[N, S]) heldRows() int64 { return min(a.count, blockRows) }

func (a *accumulator[N, S]) merge(p *partial[N, S]) {
	states, numbers := p.states, p.numbers
	for _, part := range p.pieces {
		switch part.form {
		case kept:
			numbers = numbers[a.hold(part, numbers):]
		case folded:
			states = states[a.mergeStates(part, states):]
		case placed:
			a.begun = part.result + part.matrices*part.columns
		case finished:
			a.begun = part.result + part.matrices*part.columns
			a.done = append(a.done, span{part.result, a.begun})
		}
	}
}

// mergeStates adds a folded piece to its plane, and returns how many states it had.
func (a *accumulator[N, S]) mergeStates(part piece, states []S) int64 {
	n := part.matrices * part.columns
	into := a.planes[part.plane][part.result:][:n]
	switch {
	case part.earlier == 0:
		copy(into, states)
	case part.rows <= blockRows || !a.fold.Rounds():
		a.fold.Merge(a.scratch, into, states[:n], part.earlier, part.rows)
	default:
		each := blocksIn(part.rows) * part.columns
		for i := range part.matrices {
			a.fold.Merge(a.scratch, into[i*part.columns:][:part.columns], states[i*each:][:each], part.earlier, part.rows)
		}
		return part.matrices * each
	}
	return n
}

// hold adds the numbers of a piece to those of its blocks, folds these if they are then
// complete, and returns how many numbers the piece had.
func (a *accumulator[N, S]) hold(part piece, numbers []N) int64 {
	// With one run of reduced axes, a matrix is finished before the next begins.
	inProgress := int64(len(a.planes[part.plane]))
	if a.walk.rows() == a.count {
		inProgress = a.walk.columns()
	}
	a.held[part.plane] = resized(a.held[part.plane], inProgress*a.heldRows())

	width := a.width()
	column, row := part.result%width, part.earlier%blockRows
	blocks, stride := a.held[part.plane][(part.result-column)%inProgress*a.heldRows():], a.heldRows()*width
	n := part.rows * part.columns
	for i := range part.matrices {
		copy(blocks[i*stride+row*width+column:], numbers[i*n:][:n])
	}

	rows := row + part.rows
	if column+part.columns < width || rows < blockRows && part.earlier+part.rows < a.count {
		return part.matrices * n
	}
	a.states = resized(a.states, part.matrices*width)
	if rows == a.heldRows() {
		a.fold.Fold(a.scratch, a.states, blocks[:part.matrices*stride], int(rows), int(width))
	} else {
		for i := range part.matrices {
			a.fold.Fold(a.scratch, a.states[i*width:][:width], blocks[i*stride:][:rows*width], int(rows), int(width))
		}
	}
	complete := segment{matrices: part.matrices, rows: rows, columns: width, result: part.result - column, earlier: part.earlier - row}
	a.mergeStates(piece{complete, part.plane, folded}, a.states)
	return part.matrices * n
}
