package sort

import (
	"slices"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

const (
	// minRunShare is the least share of the memory, as a divisor, that is worth a worker of its own.
	minRunShare = 128
	// shortShare is the share of the memory that short lines take at once, so that they are still in the cache when they are read.
	shortShare = 8
	// longShare is the least share that a long line takes at once, which is also the room for merging it.
	longShare = 4
	// cachedRunShare is the share that a run can take and still be sorted in the cache.
	cachedRunShare = 32
	// A long line is cut into so many runs, unless they would be very short or too long for the memory.
	// A merge with vectors is no slower for many.
	fewRuns, manyRuns = 16, 128
)

// Sort returns the first k keys that each line along the last axis has once it is sorted, as a stream in C order.
// If they are indexed, each key is followed by the index that it had, which its dtype must hold.
func (l Lines) Sort(k int64, indexed bool) (*source.Stream, error) {
	switch {
	case l.DType == tensor.Uint32 && indexed:
		return start[uint32, [2]uint32](l, k)
	case l.DType == tensor.Uint32:
		return start[uint32, [1]uint32](l, k)
	case indexed:
		return start[uint64, [2]uint64](l, k)
	}
	return start[uint64, [1]uint64](l, k)
}

// sorting is a sort in progress.
type sorting[K key, R record[K]] struct {
	Lines
	length, k int64 // of a line, and of the part of it that is given out
	band, run int64 // the most records that all the workers sort at once, and that one does
	sorters   []sorter[K, R]
	places    []int64 // if set, only the records at these places of a line need be right

	done          int64 // how many keys have been read
	memory, spare source.Scratch
	resident      source.Scratch // the last runs of a long line, which need not be stored
	merging       *merger[K, R]  // the long line that is being given out
	wanted        int64          // how many more of its records are
}

func start[K key, R record[K]](l Lines, k int64) (*source.Stream, error) {
	s := newSorting[K, R](l, k)
	return s.stream(k, s.next)
}

func newSorting[K key, R record[K]](l Lines, k int64) *sorting[K, R] {
	s := &sorting[K, R]{Lines: l, k: k, length: l.Shape[len(l.Shape)-1]}
	count, capacity := l.Shape.Count(), max(l.Memory/sizeOf[K, R](), 1)
	workers := int64(min(max(l.Engine.Threads, 1), minRunShare))
	s.run = max(ceilDiv(min(count, capacity), workers), capacity/minRunShare)
	if s.length <= s.run {
		s.run = s.length
		lines := max(capacity/shortShare/s.length/workers, 1) * workers
		s.band = min(lines*s.length, count)
	} else {
		// Shorter runs are sorted nearer to the cache. Each worker gets as many as the others.
		runs := int64(fewRuns)
		if hasVectors[K, R](l.CPU) {
			runs = manyRuns
		}
		longest := min(max(ceilDiv(s.length, runs), capacity/cachedRunShare, 1), s.run)
		runs = ceilDiv(s.length, longest*workers) * workers
		s.run = max(ceilDiv(s.length, runs), capacity/minRunShare)
		runs = ceilDiv(max(capacity/longShare, 1), s.run*workers) * workers
		s.band = min(runs, ceilDiv(s.length, s.run)) * s.run
	}
	s.sorters = make([]sorter[K, R], min(workers, s.band/s.run))
	for i := range s.sorters {
		s.sorters[i].device, s.sorters[i].folds, s.sorters[i].ties = l.CPU, l.CPU.Folds(), l.Ties
	}
	return s
}

// stream returns what next gives, which is so many records for each line.
func (s *sorting[K, R]) stream(perLine int64, next func() ([]byte, error)) (*source.Stream, error) {
	return source.Produced(s.Shape.Count()/s.length*perLine*sizeOf[K, R](), next), s.Prepare(tensor.Runs(s.Shape, s.band).Box(0))
}

// next returns some sorted records, or none at the end.
func (s *sorting[K, R]) next() ([]byte, error) {
	records, err := s.nextRecords()
	if err != nil || len(records) == 0 {
		s.free()
		return nil, err
	}
	return bytesOf[K](records), nil
}

func (s *sorting[K, R]) nextRecords() ([]R, error) {
	if s.merging != nil {
		if s.wanted > 0 {
			records, err := s.merging.next()
			records = records[:min(int64(len(records)), s.wanted)]
			s.wanted -= int64(len(records))
			return records, err
		}
		s.merging.block.Free()
		s.merging = nil
	}
	left := s.Shape.Count() - s.done
	if left == 0 {
		return nil, nil
	}
	if s.memory.Bytes == nil {
		s.allocate()
	}
	if s.run == s.length {
		band := recordsOf[K, R](s.memory.Bytes)[:min(s.band, left)]
		err := s.sortBand(band, func(int64, []R) error { return nil })
		return s.firstOfRuns(band), err
	}
	if err := s.sortLongLine(); err != nil {
		return nil, err
	}
	return s.nextRecords()
}

// firstOfRuns closes up the first k records of each run.
func (s *sorting[K, R]) firstOfRuns(records []R) []R {
	if s.k >= s.run {
		return records
	}
	n := 0
	for run := range slices.Chunk(records, int(s.run)) {
		n += copy(records[n:], run[:min(int64(len(run)), s.k)])
	}
	return records[:n]
}

func (s *sorting[K, R]) allocate() {
	size, spare := sizeOf[K, R](), s.band
	if s.run == s.length {
		spare = int64(len(s.sorters)) * s.run
	}
	s.memory = source.NewScratch(max(s.band, minMergeRecords) * size)
	s.spare = source.NewScratch(max(spare, minMergeRecords) * size)
	// Runs that are merged in one pass may stay in what is left of the memory.
	if runs := ceilDiv(s.length, s.run); runs > 1 && runs <= s.fanIn() && s.k >= s.run {
		fitting := 2 * (s.Memory/size - s.band) / s.run
		stored := min(max(runs-fitting, 0)*s.run, s.length)
		s.resident = source.NewScratch((s.length - stored) * size)
	}
}

func (s *sorting[K, R]) free() {
	s.resident.Free()
	s.memory.Free()
	s.spare.Free()
}

// sortBand fills a band with the next keys and sorts each run of them. It calls keep with each run and its place in the band.
func (s *sorting[K, R]) sortBand(band []R, keep func(start int64, run []R) error) error {
	count, spare := int64(len(band)), recordsOf[K, R](s.spare.Bytes)
	if err := s.read(band); err != nil {
		return err
	}
	// A task is several runs if they are short.
	step := max(s.Memory/minRunShare/sizeOf[K, R]()/s.run, 1) * s.run
	return engine.Parallel(len(s.sorters), ceilDiv(count, step), func(worker int, task int64) error {
		start, room := task*step, spare[int64(worker)*s.run:][:s.run]
		end := min(start+step, count)
		s.sorters[worker].sortRuns(band[start:end], room, int(s.run), int(s.k))
		return keep(start, band[start:end])
	})
}

// read fills a band with the records of the next keys.
func (s *sorting[K, R]) read(band []R) error {
	for _, box := range s.Shape.Cover(s.done, s.done+int64(len(band))) {
		err := s.Read(box, func(start int64, tile []byte) {
			if records := band[start:]; len(records[0]) == 1 {
				copy(bytesOf[K](records), tile)
			} else {
				number(records, tensor.Elements[K](tile), (s.done+start)%s.length, s.length)
			}
		})
		if err != nil {
			return err
		}
		s.done += box.Shape.Count()
		band = band[box.Shape.Count():]
	}
	return nil
}

// number pairs keys with their indexes in lines of a length, given that of the first.
func number[K key, R record[K]](records []R, keys []K, index, length int64) {
	for ; len(keys) > 0; index = 0 {
		line := records[:min(length-index, int64(len(keys)))]
		for i, k := range keys[:len(line)] {
			r := &line[i]
			(*r)[0], (*r)[len(*r)-1] = k, K(index)+K(i)
		}
		records, keys = records[len(line):], keys[len(line):]
	}
}

// sortLongLine sorts the runs of the next line into the store and the resident memory, and starts to merge them.
func (s *sorting[K, R]) sortLongLine() error {
	size := sizeOf[K, R]()
	run := min(s.run, s.k)
	resident := recordsOf[K, R](s.resident.Bytes)
	stored := s.length - int64(len(resident))
	length := stored/s.run*run + min(stored%s.run, run)
	block, err := s.Engine.Store.Allocate(length * size)
	if err != nil {
		return err
	}
	block.Reserve()
	for at := int64(0); at < stored; at += s.band {
		keep := func(start int64, runs []R) error {
			return block.Put(bytesOf[K](s.firstOfRuns(runs)), (at+start)/s.run*run*size)
		}
		if err := s.sortBand(recordsOf[K, R](s.memory.Bytes)[:min(s.band, stored-at)], keep); err != nil {
			return err
		}
	}
	for band := range slices.Chunk(resident, int(s.band)) {
		if err := s.sortBand(band, func(int64, []R) error { return nil }); err != nil {
			return err
		}
	}
	for fanIn := s.fanIn(); ceilDiv(length, run) > fanIn; run *= fanIn {
		if block, err = s.mergePass(block, length, run, run*fanIn); err != nil {
			return err
		}
	}
	s.merging, s.wanted = s.newMerger(block, 0, length, run, resident), s.k
	s.merging.places = s.places
	return nil
}

// mergePass merges the runs in a block of a length into longer ones, in a block that replaces it.
func (s *sorting[K, R]) mergePass(block *source.Block, length, run, longer int64) (*source.Block, error) {
	defer block.Free()
	size := sizeOf[K, R]()
	merged, err := s.Engine.Store.Allocate(length * size)
	if err != nil {
		return nil, err
	}
	var m *merger[K, R]
	for at := int64(0); at < length; {
		if at%longer == 0 {
			m = s.newMerger(block, at, min(at+longer, length), run, nil)
		}
		records, err := m.next()
		if err == nil {
			err = merged.Put(bytesOf[K](records), at*size)
		}
		if err != nil {
			return nil, err
		}
		at += int64(len(records))
	}
	return merged, nil
}
