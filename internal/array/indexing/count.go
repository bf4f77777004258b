package indexing

import (
	"sync"

	"tensorctl/internal/tensor"
)

// Counter counts how often each number occurs, in tiles that come in any order and from many goroutines at once.
type Counter struct {
	Bins int64 // the numbers are at least 0 and less than this

	mu   sync.Mutex
	idle [][]int64 // the counts that no goroutine is adding to
}

// Take counts a tile of int64.
func (c *Counter) Take(tile []byte) {
	counts := c.borrow()
	for _, number := range tensor.Elements[int64](tile) {
		// A number can be out of range only if its file is being written to.
		if uint64(number) < uint64(len(counts)) {
			counts[number]++
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, counts)
}

func (c *Counter) borrow() (counts []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return make([]int64, c.Bins)
	}
	counts, c.idle = c.idle[len(c.idle)-1], c.idle[:len(c.idle)-1]
	return counts
}

// Counts returns the count of each number as an int64, once every tile has been taken.
func (c *Counter) Counts() []byte {
	data := make([]byte, c.Bins*wordBytes)
	totals := tensor.Elements[int64](data)
	for _, counts := range c.idle {
		for i, count := range counts {
			totals[i] += count
		}
	}
	return data
}
