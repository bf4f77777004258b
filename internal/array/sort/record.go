// Package sort sorts lines of unsigned keys of any length, stably, and selects the least of them.
//
// Short lines are sorted side by side, each by one worker: by a vector quicksort
// where there is one, and otherwise by a radix sort. A long line is cut into
// runs, which are sorted in the same way, kept in memory or in the store, and merged by all the workers.
package sort

import (
	"unsafe"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
)

// Lines is a tensor of keys, and what is needed to work on it.
type Lines struct {
	Engine engine.Engine
	CPU    *cpu.Device
	// Memory is the bytes of records that are worked on at once. A sort takes as much again.
	Memory int64
	DType  tensor.DType // uint32 or uint64
	Shape  tensor.Shape // it has elements
	// Ties are up to two ranges, in order, each of whose keys count as equal.
	Ties []Range
	// Prepare is called once, with a box like those that will be read.
	Prepare func(tensor.Box) error
	// Read computes the keys in a box, and calls take for its tiles from many goroutines at once.
	Read func(box tensor.Box, take func(start int64, tile []byte)) error
}

// Range is the keys from Least to Greatest.
type Range struct{ Least, Greatest uint64 }

func (r Range) has(key uint64) bool { return key-r.Least <= r.Greatest-r.Least }

// equalTo returns the keys that count as equal to one.
func equalTo(key uint64, ties []Range) Range {
	for _, tie := range ties {
		if tie.has(key) {
			return tie
		}
	}
	return Range{key, key}
}

type key interface{ uint32 | uint64 }

// record is a key alone, or a key and its index in its line.
type record[K key] interface{ [1]K | [2]K }

func sizeOf[K key, R record[K]]() int64 { return int64(unsafe.Sizeof(*new(R))) }

func recordsOf[K key, R record[K]](data []byte) []R {
	return unsafe.Slice((*R)(unsafe.Pointer(unsafe.SliceData(data))), int64(len(data))/sizeOf[K, R]())
}

func bytesOf[K key, R record[K]](records []R) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), int64(len(records))*sizeOf[K, R]())
}

// countBelow returns how many of some sorted records have keys below a limit.
func countBelow[K key, R record[K]](records []R, limit uint64) int {
	low, high := 0, len(records)
	for low < high {
		if middle := (low + high) / 2; uint64(records[middle][0]) < limit {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// countUpTo is countBelow with the keys at the limit too.
func countUpTo[K key, R record[K]](records []R, limit uint64) int {
	if limit+1 == 0 {
		return len(records)
	}
	return countBelow[K](records, limit+1)
}

func ceilDiv(a, b int64) int64 { return (a-1)/b + 1 }
