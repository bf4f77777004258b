package sort

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

const (
	// blockRows is how many keys of a line are passed over together, if the least of them does not beat the threshold.
	blockRows = 64
	// candidateBytes is the memory for one of a line's candidates, with its result.
	candidateBytes = int64(unsafe.Sizeof(candidate{})) + 16
	// maxSelected keeps a heap in the L2 cache.
	maxSelected = 1 << 13
)

// ShouldSelect reports whether Select is a better way than Sort to the first k keys of each line.
func (l Lines) ShouldSelect(k int64) bool {
	const few, fewAgainstVectors = 16, 256
	length := l.Shape[len(l.Shape)-1]
	most := max(length/few, few)
	if l.CPU.Sorts() && l.DType == tensor.Uint32 {
		most = max(length/fewAgainstVectors, 1)
	}
	return k < length && k <= min(most, maxSelected, l.Memory/candidateBytes)
}

// Select puts into a block, for each line along an axis, the first k keys that a sort would give, each followed by
// its index. Both are uint64, and the lines are in C order. It reads the keys once, and in C order if the lines are few.
func (l Lines) Select(axis int, k int64, into *source.Block) error {
	kept := slices.Clone(l.Shape)
	kept[axis] = 1
	bands := tensor.Runs(kept, max(l.Memory/(k*candidateBytes+int64(unsafe.Sizeof(leaders{}))), 1))
	most := bands.Block.Count()
	lines, candidates, results := make([]leaders, most), make([]candidate, most*k), make([]byte, most*k*16)
	folds := sync.Pool{New: func() any { return l.CPU.Folds() }}
	var written int64
	for band := range bands.Len() {
		box := bands.Box(band)
		s := selection{lines: lines[:box.Shape.Count()], ties: l.Ties, rows: l.Shape[axis], columns: box.Shape[axis+1:].Count()}
		for i := range s.lines {
			s.lines[i].reset(candidates[int64(i)*k:][:k])
		}
		box.Shape[axis] = s.rows
		if band == 0 {
			if err := l.Prepare(box); err != nil {
				return err
			}
		}
		err := l.Read(box, func(start int64, tile []byte) {
			f := folds.Get().(*cpu.Folds)
			defer folds.Put(f)
			if l.DType == tensor.Uint32 {
				sieve[uint32, int32]{s, f}.tile(start, tile)
			} else {
				sieve[uint64, int64]{s, f}.tile(start, tile)
			}
		})
		if err != nil {
			return err
		}
		done := results[:int64(len(s.lines))*k*16]
		s.finish(tensor.Elements[[2]uint64](done), l.Engine.Threads)
		if err := into.Put(done, written); err != nil {
			return err
		}
		written += int64(len(done))
	}
	return nil
}

// candidate is a key, the least key that ties with it, and its index.
type candidate struct{ key, rank, index uint64 }

func (c candidate) before(other candidate) bool {
	return c.rank < other.rank || c.rank == other.rank && c.index < other.index
}

// leaders is the first keys of one line so far. They do not depend on the order in which keys are offered.
type leaders struct {
	mu   sync.Mutex
	heap []candidate // the last of them is at the root
	// threshold is the greatest key that could still enter. It only falls, so a stale value is safe to skip by.
	threshold atomic.Uint64
}

func (l *leaders) reset(heap []candidate) {
	for i := range heap {
		heap[i] = candidate{math.MaxUint64, math.MaxUint64, math.MaxUint64}
	}
	l.heap = heap
	l.threshold.Store(math.MaxUint64)
}

// replaceLast puts a candidate in the place of the last leader.
func (l *leaders) replaceLast(c candidate) {
	at := 0
	for child := 1; child < len(l.heap); child = 2*at + 1 {
		if child+1 < len(l.heap) && l.heap[child].before(l.heap[child+1]) {
			child++
		}
		if !c.before(l.heap[child]) {
			break
		}
		l.heap[at], at = l.heap[child], child
	}
	l.heap[at] = c
}

// selection is the lines of one band, which are the columns of matrices.
type selection struct {
	lines         []leaders
	ties          []Range
	rows, columns int64
}

// finish writes the leaders of each line in order.
func (s selection) finish(results [][2]uint64, workers int) {
	count := int64(len(s.lines))
	share := ceilDiv(count, int64(workers))
	_ = engine.Parallel(workers, int64(workers), func(_ int, task int64) error {
		for i := task * share; i < min((task+1)*share, count); i++ {
			heap := s.lines[i].heap
			slices.SortFunc(heap, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.index, b.index)) })
			for j, c := range heap {
				results[int(i)*len(heap)+j] = [2]uint64{c.key, c.index}
			}
		}
		return nil
	})
}

// sieve is a selection for one goroutine. S is the signed integer of K's size, which is what folds take.
type sieve[K key, S int32 | int64] struct {
	selection
	folds *cpu.Folds
}

// tile offers the keys of a tile to their lines.
func (s sieve[K, S]) tile(start int64, data []byte) {
	for keys := tensor.Elements[K](data); len(keys) > 0; {
		left := int64(len(keys))
		matrix, row, column := start/s.columns/s.rows, start/s.columns%s.rows, start%s.columns
		width, rows := min(s.columns-column, left), int64(1)
		if width == s.columns {
			rows = min(s.rows-row, left/width)
		}
		s.matrix(s.lines[matrix*s.columns+column:][:width], keys[:rows*width], uint64(row))
		keys, start = keys[rows*width:], start+rows*width
	}
}

// matrix offers each column of some keys to its line. The first row has the given index.
func (s sieve[K, S]) matrix(lines []leaders, keys []K, index uint64) {
	// A narrow matrix is taken several rows at a time, to fill a vector loop.
	strip := cpu.StripBytes / int(unsafe.Sizeof(K(0)))
	together := (strip-1)/len(lines) + 1
	width := together * len(lines)
	for len(keys) >= 2*width {
		block := keys[:min(len(keys)/width, blockRows)*width]
		// Flipping all but the top bit makes the least unsigned key the greatest signed one.
		flip := S(^K(0) >> 1)
		signed := unsafe.Slice((*S)(unsafe.Pointer(&block[0])), len(block))
		line := 0
		for column, best := range cpu.GreatestKeys(s.folds, signed, width, flip) {
			if uint64(K(best^flip)) <= lines[line].threshold.Load() {
				s.offer(&lines[line], block[column:], width, index+uint64(column/len(lines)), uint64(together))
			}
			if line++; line == len(lines) {
				line = 0
			}
		}
		keys, index = keys[len(block):], index+uint64(len(block)/len(lines))
	}
	for column := range min(len(lines), len(keys)) {
		if line := &lines[column]; len(keys) > len(lines) || uint64(keys[column]) <= line.threshold.Load() {
			s.offer(line, keys[column:], len(lines), index, 1)
		}
	}
}

// offer gives a line the keys that are stride apart, whose indexes are step apart.
func (s sieve[K, S]) offer(line *leaders, keys []K, stride int, index, step uint64) {
	line.mu.Lock()
	defer line.mu.Unlock()
	before := line.threshold.Load()
	threshold := before
	for at := 0; at < len(keys); at, index = at+stride, index+step {
		k := uint64(keys[at])
		if k > threshold {
			continue
		}
		if c := (candidate{k, equalTo(k, s.ties).Least, index}); c.before(line.heap[0]) {
			line.replaceLast(c)
			threshold = equalTo(line.heap[0].key, s.ties).Greatest
		}
	}
	if threshold != before {
		line.threshold.Store(threshold)
	}
}
