package indexing

import (
	"math/bits"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

const (
	wordBytes = 8
	// minPiece is the picks that a chunk should have in each segment, to pay for reading them.
	minPiece = 256
)

// partition brings picks together with their rows where neither fits in memory. It cuts the table into segments and
// the picks into chunks, and sorts each chunk by segment, stably. A segment then meets its piece of each chunk in turn.
type partition struct {
	engine  engine.Engine
	table   Table
	picks   Picks
	workers []scratch

	chunk, chunks int64 // the picks in each, and how many there are
	segmentBits   int   // a segment has two to this many rows
	segments      int64

	rows   *source.Block // the row of each pick, in sorted order
	values *source.Block // the bytes that move to or from that row
	starts *source.Block // for each chunk, where each piece starts in it, and where the last ends
}

func newPartition(e engine.Engine, table Table, picks Picks) (_ *partition, err error) {
	p := &partition{engine: e, table: table, picks: picks}
	// Fewer workers have more memory each, which makes the pieces longer.
	for workers := int64(max(e.Threads, 1)); p.workers == nil; workers /= 2 {
		share := Memory(e) / workers
		p.chunk = max(share/(3*wordBytes+2*table.RowBytes), 1)
		p.segmentBits = bits.Len64(uint64(max(share/table.RowBytes, 1))) - 1
		p.segments = (table.Rows-1)>>p.segmentBits + 1
		if workers == 1 || p.chunk/p.segments >= minPiece {
			p.workers = make([]scratch, workers)
		}
	}
	p.chunks = (picks.count()-1)/p.chunk + 1
	if p.rows, err = e.Store.Allocate(picks.count() * wordBytes); err != nil {
		return nil, err
	}
	if p.values, err = e.Store.Allocate(picks.count() * table.RowBytes); err != nil {
		return nil, err
	}
	p.starts, err = e.Store.Allocate(p.chunks * (p.segments + 1) * wordBytes)
	return p, err
}

func (p *partition) free() {
	p.rows.Free()
	p.values.Free()
	p.starts.Free()
}

// parallel runs n tasks, each of which counts for some bytes of progress. Of several failures it returns the earliest.
func (p *partition) parallel(n, bytes int64, do func(s *scratch, task int64) error) error {
	p.engine.Progress.Total.Add(n * bytes)
	return engine.Parallel(len(p.workers), n, func(worker int, task int64) error {
		defer p.engine.Progress.Done.Add(bytes)
		return do(&p.workers[worker], task)
	})
}

// eachChunk calls do for the chunk that begins at each start, with its rows, the place of each in
// sorted order, and the starts of its pieces in s.
func (p *partition) eachChunk(do func(s *scratch, start int64) error) error {
	return p.parallel(p.chunks, p.chunk*p.table.RowBytes, func(s *scratch, chunk int64) error {
		start := chunk * p.chunk
		rows, err := p.picks.read(s, start, min(p.chunk, p.picks.count()-start))
		if err != nil {
			return err
		}
		// Each entry counts up from the start of a piece to that of the next, so the starts are shifted by one.
		next := sized(&s.starts, p.segments+2)
		clear(next)
		for _, row := range rows {
			next[row>>p.segmentBits+2]++
		}
		for i := range next[1:] {
			next[i+1] += next[i]
		}
		places := sized(&s.places, int64(len(rows)))
		for i, row := range rows {
			entry := &next[row>>p.segmentBits+1]
			places[i] = *entry
			*entry++
		}
		s.starts = next[:p.segments+1]
		return do(s, start)
	})
}

// sort stores the picks in sorted order, with the update of each unless that is nil.
func (p *partition) sort(updates source.Storage) error {
	rowBytes := p.table.RowBytes
	return p.eachChunk(func(s *scratch, start int64) error {
		n := int64(len(s.rows))
		starts := sized(&s.raw, (p.segments+1)*wordBytes)
		copy(tensor.Elements[int64](starts), s.starts)
		if err := p.starts.Put(starts, start/p.chunk*int64(len(starts))); err != nil {
			return err
		}
		rows := tensor.Elements[int64](sized(&s.raw, n*wordBytes))
		for i, place := range s.places {
			rows[place] = s.rows[i]
		}
		if err := p.rows.Put(s.raw, start*wordBytes); err != nil || updates == nil {
			return err
		}
		arrived, sorted := sized(&s.arrived, n*rowBytes), sized(&s.values, n*rowBytes)
		if err := updates.Fill(arrived, start*rowBytes); err != nil {
			return err
		}
		Replace.apply(sorted, 0, s.places, arrived, rowBytes)
		return p.values.Put(sorted, start*rowBytes)
	})
}

// visitor takes a segment, whose first row is given, and the rows of a piece that lies at a place in sorted order.
type visitor func(s *scratch, segment []byte, first int64, rows []int64, at int64) error

// eachSegment reads each segment that is picked from, visits its pieces in order, and then puts it in changed unless that is nil.
func (p *partition) eachSegment(changed *source.Block, visit visitor) error {
	length, rowBytes := int64(1)<<p.segmentBits, p.table.RowBytes
	return p.parallel(p.segments, min(length, p.table.Rows)*rowBytes, func(s *scratch, i int64) error {
		first := i * length
		var segment []byte
		for chunk := range p.chunks {
			rows, at, err := p.piece(s, chunk, i)
			if err == nil && len(rows) > 0 && segment == nil {
				segment = sized(&s.table, min(length, p.table.Rows-first)*rowBytes)
				err = p.table.Storage.Fill(segment, first*rowBytes)
			}
			if err == nil && len(rows) > 0 {
				err = visit(s, segment, first, rows, at)
			}
			if err != nil {
				return err
			}
		}
		if changed == nil || segment == nil {
			return nil
		}
		return changed.Put(segment, first*rowBytes)
	})
}

// piece returns the rows that a chunk picks from a segment, and the place of the first in sorted order.
func (p *partition) piece(s *scratch, chunk, segment int64) (rows []int64, at int64, err error) {
	raw := sized(&s.raw, 2*wordBytes)
	if err := p.starts.Extent().Fill(raw, (chunk*(p.segments+1)+segment)*wordBytes); err != nil {
		return nil, 0, err
	}
	ends := tensor.Elements[int64](raw)
	at = chunk*p.chunk + ends[0]
	raw = sized(&s.raw, (ends[1]-ends[0])*wordBytes)
	return tensor.Elements[int64](raw), at, p.rows.Extent().Fill(raw, at*wordBytes)
}
