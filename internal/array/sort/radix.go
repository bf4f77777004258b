package sort

import (
	"math/bits"
	"slices"
	"unsafe"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
)

const (
	// maxDigitBits keeps the counts of two digits, and the cache lines that a pass writes to, near the processor.
	maxDigitBits = 11
	minDigitBits = 6
	digitMask    = 1<<maxDigitBits - 1
	// maxInsertion is the most records that are quicker to sort by insertion.
	maxInsertion = 24
	// minVectorSort is the same where there are vectors.
	minVectorSort = 4
	// cacheBytes is the size up to which records and as much spare room stay in the L2 cache.
	cacheBytes = 768 << 10
)

// counts has a number for each value of a digit.
type counts [1 << maxDigitBits]uint32

// accumulate turns the first n counts into the places where their records start.
func (c *counts) accumulate(n int) {
	var total uint32
	for i, count := range c[:n] {
		c[i] = total
		total += count
	}
}

// sorter is what one goroutine needs to sort records in memory.
type sorter[K key, R record[K]] struct {
	device    *cpu.Device
	folds     *cpu.Folds
	ties      []Range
	low, high counts
	room      []R // for a piece of a merge
}

// sortRuns sorts each run of a length stably, with spare room for one. Only so many first records of each need be right.
func (s *sorter[K, R]) sortRuns(records, spare []R, length, first int) {
	sort := s.untied
	if s.hasMixedTies(records) {
		sort = s.tied
	}
	for run := range slices.Chunk(records, length) {
		sort(run, spare, first)
	}
}

// hasVectors reports whether a device can sort the records as words.
func hasVectors[K key, R record[K]](device *cpu.Device) bool {
	return device.Sorts() && sizeOf[K, R]() <= 8
}

// untied sorts records whose keys tie only if they are the same, and whose indexes then ascend.
// So there is one right order of their bytes, and a sort that is not stable finds it too.
func (s *sorter[K, R]) untied(records, spare []R, first int) {
	data, room := bytesOf[K](records), bytesOf[K](spare)
	switch {
	case !hasVectors[K, R](s.device) || len(records) <= minVectorSort:
		s.byKey(records, spare)
	case sizeOf[K, R]() == 4:
		cpu.Quicksort(s.device, tensor.Elements[uint32](data), tensor.Elements[uint32](room), 0, first)
	default:
		indexBits := 64 - 8*int(unsafe.Sizeof(K(0)))
		cpu.Quicksort(s.device, tensor.Elements[uint64](data), tensor.Elements[uint64](room), indexBits, first)
	}
}

// byKey is a radix sort. It orders the records by the leading bits in which they differ, and then each group that shares those.
func (s *sorter[K, R]) byKey(records, spare []R) {
	if len(records) <= maxInsertion {
		insertionSort[K](records)
		return
	}
	spare = spare[:len(records)]
	least, greatest := extremes[K](records)
	span := bits.Len64(uint64(greatest - least))
	digit := min(max(bits.Len(uint(len(records)))-1, minDigitBits), maxDigitBits)
	switch {
	case span == 0:
	case span <= digit || int64(len(records))*sizeOf[K, R]() > cacheBytes:
		s.byOneDigit(records, spare, least, uint(max(span-digit, 0)))
	default:
		digit = min(digit, (span+1)/2)
		shift := uint(max(span-2*digit, 0))
		s.byTwoDigits(records, spare, least, shift, uint(digit))
		if shift > 0 {
			s.finishGroups(records, spare, least, shift)
		}
	}
}

func extremes[K key, R record[K]](records []R) (least, greatest K) {
	least = ^least
	for i := range records {
		least, greatest = min(least, records[i][0]), max(greatest, records[i][0])
	}
	return least, greatest
}

// byOneDigit deals the records out by their leading digit. It sorts each share as it copies that back into the cache.
func (s *sorter[K, R]) byOneDigit(records, spare []R, least K, shift uint) {
	var ends counts
	for i := range records {
		ends[(records[i][0]-least)>>(shift&63)&digitMask]++
	}
	ends.accumulate(len(ends))
	scatter(spare, records, &ends, least, shift, digitMask)
	if shift == 0 {
		copy(records, spare)
		return
	}
	var start uint32
	for _, end := range &ends {
		copy(records[start:end], spare[start:end])
		s.byKey(records[start:end], spare[start:end])
		start = end
	}
}

// byTwoDigits orders the records by two digits of a given width, of which the lower starts at shift.
func (s *sorter[K, R]) byTwoDigits(records, spare []R, least K, shift, width uint) {
	values := 1 << width
	clear(s.low[:values])
	clear(s.high[:values])
	mask := K(values - 1)
	for i := range records {
		digits := (records[i][0] - least) >> (shift & 63)
		s.low[digits&mask&digitMask]++
		s.high[digits>>(width&31)&digitMask]++
	}
	s.low.accumulate(values)
	s.high.accumulate(values)
	scatter(spare, records, &s.low, least, shift, mask)
	scatter(records, spare, &s.high, least, shift+width, mask)
}

// scatter puts each record at the next place for its digit.
func scatter[K key, R record[K]](dst, src []R, places *counts, least K, shift uint, mask K) {
	mask &= digitMask
	for i := range src {
		place := &places[K(uint64(src[i][0]-least)>>(shift&63))&mask]
		at := *place
		*place = at + 1
		dst[at] = src[i]
	}
}

// finishGroups sorts the neighbours whose keys differ only below shift. Most are in order already.
func (s *sorter[K, R]) finishGroups(records, spare []R, least K, shift uint) {
	group := func(i int) K { return (records[i][0] - least) >> (shift & 63) }
	for i := 1; i < len(records); i++ {
		if records[i-1][0] <= records[i][0] {
			continue
		}
		start, end := i-1, i+1
		for start > 0 && group(start-1) == group(i) {
			start--
		}
		for end < len(records) && group(end) == group(i) {
			end++
		}
		s.byKey(records[start:end], spare)
		i = end
	}
}

func insertionSort[K key, R record[K]](records []R) {
	for i := 1; i < len(records); i++ {
		next, at := records[i], i
		for ; at > 0 && next[0] < records[at-1][0]; at-- {
			records[at] = records[at-1]
		}
		records[at] = next
	}
}
