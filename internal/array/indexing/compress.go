package indexing

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

var errMaskChanged = errors.New("the mask changed after its true elements were counted; run again once nothing writes to the inputs")

// Compress puts the positions of a mask's count true elements into a block, as int64.
// run must write the mask to the sink.
func Compress(result *source.Block, count int64, run func(engine.Sink) error) error {
	sink := &compressor{result: result, count: count}
	if err := run(sink); err != nil {
		return err
	}
	if sink.done != count {
		return errMaskChanged
	}
	return nil
}

type compressor struct {
	result      *source.Block
	count, done int64
}

func (*compressor) Hints() engine.Hints {
	return engine.Hints{CommitBytes: wordBytes, NonBlocking: true}
}

func (c *compressor) Take(start int64, out [][]byte) (func() error, error) {
	s := spares.Get().(*scratch)
	positions := tensor.Elements[int64](sized(&s.raw, int64(len(out[0]))*wordBytes))
	n := findTrue(positions, out[0], start)
	return func() error {
		defer spares.Put(s)
		if c.done += n; c.done > c.count {
			return errMaskChanged
		}
		return c.result.Put(s.raw[:n*wordBytes], (c.done-n)*wordBytes)
	}, nil
}

// findTrue lists the positions of a mask's bytes that are not 0, and returns how many those are.
func findTrue(positions []int64, mask []byte, start int64) (n int64) {
	for at := 0; at < len(mask); at += 64 {
		n += int64(listBits(positions[n:], trueBits(mask[at:]), start+int64(at)))
	}
	return n
}

// trueBits returns a bit for each of a mask's first 64 bytes, which is set if that is not 0.
func trueBits(mask []byte) (set uint64) {
	const lowSeven, gatherTopBits = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	if len(mask) < 64 {
		mask = append(make([]byte, 0, 64), mask...)[:64]
	}
	for i := 0; i < 64; i += 8 {
		word := binary.LittleEndian.Uint64(mask[i:])
		set |= (word&lowSeven + lowSeven | word) &^ lowSeven * gatherTopBits >> 56 << i
	}
	return set
}

// listBits lists the positions of a word's set bits, given that of its lowest bit, and returns how many those are.
func listBits(positions []int64, set uint64, first int64) (n int) {
	for ; set != 0; set &= set - 1 {
		positions[n] = first + int64(bits.TrailingZeros64(set))
		n++
	}
	return n
}
