package sort

import (
	"slices"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
)

const (
	// minMergeRecords is the least room for merging, and so many runs can always be merged at once.
	minMergeRecords = 4
	// A run is read in parts of a size between these, if the memory allows.
	minReadBytes = 32 << 10
	maxReadBytes = 1 << 20
	// maxFanIn bounds the searching that each piece of a merge takes.
	maxFanIn = 256
	// pieceBytes is how much a worker merges at once, in its cache.
	pieceBytes = 256 << 10
	// tasksPerWorker is how many pieces the records in hand are cut into for each worker, who then cuts them further.
	tasksPerWorker = 8
	// shortPart is the length down to which a search splits a part in less time than a quicksort would.
	shortPart = 512
)

// merger merges sorted runs that lie in a block or in memory. Of equal keys, those of the earlier run come first.
type merger[K key, R record[K]] struct {
	block    *source.Block
	runs     []run[K, R]
	ties     []Range
	progress *engine.Progress
	out      []R
	sorters  []sorter[K, R] // for each worker
	pieces   []piece[K, R]
	places   []int64 // if set, a piece that has none of these places is left unmerged
	given    int64   // how many records it has given out
}

// run is the part of a sorted run that has not been merged.
type run[K key, R record[K]] struct {
	buffer    []R   // for a run in the block
	resident  []R   // or else the whole run, which is used where it lies
	held      []R   // the part of either that is waiting
	mostHeld  int64 // the length of a buffer
	next, end int64 // the records in the block, or in resident, that have not been read
}

// piece is a part of each run, in which no keys tie unless they are the same, and the place for them all.
type piece[K key, R record[K]] struct {
	parts [][]R
	out   []R
	start int64 // how many records of the merge come before it
}

// mergeRoom returns how many records a merge holds at most.
func (s *sorting[K, R]) mergeRoom() int64 {
	return int64(min(len(s.memory.Bytes), len(s.spare.Bytes))) / sizeOf[K, R]()
}

// fanIn returns how many runs are merged at once.
func (s *sorting[K, R]) fanIn() int64 {
	worthReading := min(minReadBytes/sizeOf[K, R](), s.run)
	return min(max(s.mergeRoom()/worthReading, minMergeRecords), maxFanIn)
}

// newMerger merges the runs of a length between two places in a block, and then those that are resident.
// It takes over the sort's memory until it is done.
func (s *sorting[K, R]) newMerger(block *source.Block, start, end, length int64, resident []R) *merger[K, R] {
	m := &merger[K, R]{block: block, sorters: s.sorters, ties: s.Ties, progress: s.Engine.Progress, out: recordsOf[K, R](s.memory.Bytes)}
	buffers := recordsOf[K, R](s.spare.Bytes)
	count := end - start + int64(len(resident))
	each := min(s.mergeRoom()/ceilDiv(count, length), maxReadBytes/sizeOf[K, R]())
	for at := start; at < end; at += length {
		m.runs = append(m.runs, run[K, R]{buffer: buffers[:each], mostHeld: each, next: at, end: min(at+length, end)})
		buffers = buffers[each:]
	}
	for records := range slices.Chunk(resident, int(length)) {
		m.runs = append(m.runs, run[K, R]{resident: records, mostHeld: each, end: int64(len(records))})
	}
	m.progress.Total.Add(count * sizeOf[K, R]())
	return m
}

// next returns the next records in order, or none at the end. They are valid until it is called again.
func (m *merger[K, R]) next() ([]R, error) {
	err := engine.Parallel(len(m.sorters), int64(len(m.runs)), func(_ int, i int64) error { return m.runs[i].refill(m.block) })
	if err != nil {
		return nil, err
	}
	parts := m.takeSafeParts()
	out := m.out[:total(parts)]
	m.pieces = m.pieces[:0]
	rest := piece[K, R]{parts, out, m.given}
	for _, tie := range m.ties {
		var before piece[K, R]
		before, rest = rest.split(tie)
		m.cut(before)
	}
	m.cut(rest)
	m.given += int64(len(out))
	m.progress.Done.Add(int64(len(out)) * sizeOf[K, R]())
	return out, engine.Parallel(len(m.sorters), int64(len(m.pieces)), func(worker int, i int64) error {
		m.pieces[i].merge(&m.sorters[worker])
		return nil
	})
}

// merge fills the piece's place. With vectors, to sort it anew is quicker than two rounds of merging.
func (p piece[K, R]) merge(s *sorter[K, R]) {
	switch sortsAnew := len(p.parts) > 2 && hasVectors[K, R](s.device); {
	case len(p.parts) <= 1:
		concatenate(p.out, p.parts)
	case !p.fitsCache() || sortsAnew && len(p.out) > shortPart*len(p.parts):
		before, after := p.halve()
		before.merge(s)
		after.merge(s)
	case sortsAnew:
		concatenate(p.out, p.parts)
		s.untied(p.out, s.roomFor(p), len(p.out))
	default:
		mergeAll[K](p.out, s.roomFor(p), p.parts)
	}
}

func (p piece[K, R]) fitsCache() bool { return int64(len(p.out))*sizeOf[K, R]() <= pieceBytes }

func (s *sorter[K, R]) roomFor(p piece[K, R]) []R {
	s.room = slices.Grow(s.room[:0], len(p.out))
	return s.room[:len(p.out)]
}

// concatenate copies parts to the start of out, and returns the rest of that.
func concatenate[R any](out []R, parts [][]R) []R {
	for _, part := range parts {
		out = out[copy(out, part):]
	}
	return out
}

// refill reads more of the run if half of what it can hold has been merged.
func (r *run[K, R]) refill(block *source.Block) error {
	if r.resident != nil {
		start := r.next - int64(len(r.held))
		r.next = min(start+r.mostHeld, r.end)
		r.held = r.resident[start:r.next]
		return nil
	}
	if r.next == r.end || len(r.held) > len(r.buffer)/2 {
		return nil
	}
	kept := copy(r.buffer, r.held)
	count := min(int64(len(r.buffer)-kept), r.end-r.next)
	r.held = r.buffer[:kept+int(count)]
	err := block.Extent().Fill(bytesOf[K](r.held[kept:]), r.next*sizeOf[K, R]())
	r.next += count
	return err
}

// takeSafeParts takes from each run the records that come before all that have not been read.
func (m *merger[K, R]) takeSafeParts() [][]R {
	limiting, limit := len(m.runs), Range{^uint64(0), ^uint64(0)}
	for i, r := range slices.Backward(m.runs) {
		if r.next == r.end {
			continue
		}
		if last := equalTo(uint64(r.held[len(r.held)-1][0]), m.ties); last.Least <= limit.Least {
			limiting, limit = i, last
		}
	}
	parts := make([][]R, len(m.runs))
	for i := range m.runs {
		r := &m.runs[i]
		count := countBelow[K](r.held, limit.Least)
		if i <= limiting {
			count = countUpTo[K](r.held, limit.Greatest)
		}
		parts[i], r.held = r.held[:count], r.held[count:]
	}
	return parts
}

func total[R any](parts [][]R) (count int) {
	for _, part := range parts {
		count += len(part)
	}
	return count
}

// cut adds a piece to those that the workers merge, in parts that are small enough.
func (m *merger[K, R]) cut(p piece[K, R]) {
	switch {
	case !m.needs(p):
	case !p.fitsCache() && len(p.out) > len(m.out)/(tasksPerWorker*len(m.sorters)):
		before, after := p.halve()
		m.cut(before)
		m.cut(after)
	default:
		m.pieces = append(m.pieces, p)
	}
}

// needs reports whether any record of a piece will be used.
func (m *merger[K, R]) needs(p piece[K, R]) bool {
	if len(p.out) == 0 || m.places == nil {
		return len(p.out) > 0
	}
	return slices.ContainsFunc(m.places, func(place int64) bool { return place >= p.start && place < p.start+int64(len(p.out)) })
}

// halve splits a piece at the middle of its longest part.
func (p piece[K, R]) halve() (before, after piece[K, R]) {
	longest := slices.MaxFunc(p.parts, func(a, b []R) int { return len(a) - len(b) })
	pivot := uint64(longest[len(longest)/2][0])
	return p.split(Range{pivot, pivot})
}

// split puts the records with equal keys in their place, which takes no merging, and returns the pieces on either side.
func (p piece[K, R]) split(equal Range) (before, after piece[K, R]) {
	n := len(p.parts)
	room := make([][]R, 3*n)
	middle := room[2*n : 2*n]
	before.parts, after.parts = room[:0], room[n:n]
	for _, part := range p.parts {
		start := countBelow[K](part, equal.Least)
		end := start
		if start < len(part) && equal.has(uint64(part[start][0])) {
			end += countUpTo[K](part[start:], equal.Greatest)
		}
		if start > 0 {
			before.parts = append(before.parts, part[:start])
		}
		if start < end {
			middle = append(middle, part[start:end])
		}
		if end < len(part) {
			after.parts = append(after.parts, part[end:])
		}
	}
	count := total(before.parts)
	before.out, after.out = p.out[:count], concatenate(p.out[count:], middle)
	before.start, after.start = p.start, p.start+int64(len(p.out)-len(after.out))
	return before, after
}

// mergeAll merges parts into out, with as much spare room, and returns out. It returns a lone part as it is.
func mergeAll[K key, R record[K]](out, spare []R, parts [][]R) []R {
	if len(parts) == 1 {
		return parts[0]
	}
	half := len(parts) / 2
	n := total(parts[:half])
	mergeTwo[K](out, mergeAll[K](spare[:n], out[:n], parts[:half]), mergeAll[K](spare[n:], out[n:], parts[half:]))
	return out
}

// mergeTwo works from both ends and without branches, since each step must otherwise wait for the one before.
func mergeTwo[K key, R record[K]](out, a, b []R) {
	for len(a) > 0 && len(b) > 0 && b[0][0] < a[len(a)-1][0] {
		// In so many steps, neither end can run out of either part.
		steps := min(len(a), len(b))
		i, j, lastA, lastB := 0, 0, len(a)-1, len(b)-1
		for range steps {
			front := [2]R{a[i], b[j]}
			fromB := oneIf(front[1][0] < front[0][0])
			out[i+j] = front[fromB]
			i, j = i+1-fromB, j+fromB

			back := [2]R{b[lastB], a[lastA]}
			fromA := oneIf(back[0][0] < back[1][0])
			out[lastA+lastB+1] = back[fromA]
			lastA, lastB = lastA-fromA, lastB-1+fromA
		}
		out, a, b = out[steps:len(out)-steps], a[i:lastA+1], b[j:lastB+1]
	}
	copy(out[copy(out, a):], b)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
