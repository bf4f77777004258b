package indexing

import (
	"math/bits"
	"slices"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

const (
	// A bitmap is read in stretches of at least minStretch words, and of more if it would have over maxStretches.
	minStretch   = 128
	maxStretches = 1 << 16
)

// Bitmap is a mask with one bit for each element. As a storage, it gives the positions of the true elements as int64.
type Bitmap struct {
	lazy
	block          *source.Block
	words, stretch int64
	before         []int64 // how many true elements precede each stretch
	count          int64   // of the true elements so far
	last           uint64  // the latest word, which the next tile may complete
}

// BitmapBytes returns the size of the block for a mask of a length.
func BitmapBytes(length int64) int64 { return (length/64 + 1) * wordBytes }

// Pack is Compress for a block of BitmapBytes. It returns the positions, which are worked out as they are read.
func Pack(block *source.Block, length, count int64, run func(engine.Sink) error) (*Bitmap, error) {
	words := (length + 63) / 64
	b := &Bitmap{block: block, words: words, stretch: max(minStretch, words/maxStretches)}
	if err := run(b); err != nil {
		return nil, err
	}
	if b.count != count {
		return nil, errMaskChanged
	}
	return b, nil
}

// Hints implements engine.Sink.
func (*Bitmap) Hints() engine.Hints { return engine.Hints{CommitBytes: 1, NonBlocking: true} }

// Take implements engine.Sink.
func (b *Bitmap) Take(start int64, out [][]byte) (func() error, error) {
	s, mask, shift := spares.Get().(*scratch), out[0], start%64
	data := sized(&s.raw, (shift+int64(len(mask))+63)/64*wordBytes)
	words, head := tensor.Elements[uint64](data), min(64-shift, int64(len(mask)))
	words[0] = trueBits(mask[:head]) << shift
	for i, rest := 1, mask[head:]; i < len(words); i++ {
		words[i] = trueBits(rest[(i-1)*64:])
	}
	return func() error {
		defer spares.Put(s)
		for i, word := range words {
			if start/64+int64(i) == int64(len(b.before))*b.stretch {
				b.before = append(b.before, b.count)
			}
			b.count += int64(bits.OnesCount64(word))
		}
		if shift > 0 {
			words[0] |= b.last
		}
		b.last = words[len(words)-1]
		return b.block.Put(data, start/64*wordBytes)
	}, nil
}

// Fill implements source.Storage, for whole elements.
func (b *Bitmap) Fill(dst []byte, offset int64) error {
	s := spares.Get().(*scratch)
	defer spares.Put(s)
	positions := tensor.Elements[int64](dst)
	after, _ := slices.BinarySearch(b.before, offset/wordBytes+1)
	skip := int(offset/wordBytes - b.before[after-1])
	for at := int64(after-1) * b.stretch; len(positions) > 0; at += b.stretch {
		data := sized(&s.raw, min(b.stretch, b.words-at)*wordBytes)
		if err := b.block.Extent().Fill(data, at*wordBytes); err != nil {
			return err
		}
		for i, word := range tensor.Elements[uint64](data) {
			first, n := (at+int64(i))*64, bits.OnesCount64(word)
			switch {
			case skip >= n:
				skip -= n
			case skip == 0 && n <= len(positions):
				positions = positions[listBits(positions, word, first):]
			default:
				var all [64]int64
				positions, skip = positions[copy(positions, all[skip:listBits(all[:], word, first)]):], 0
				if len(positions) == 0 {
					return nil
				}
			}
		}
	}
	return nil
}
