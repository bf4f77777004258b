package source

import (
	"slices"
	"sync"

	"tensorctl/internal/tensor"
)

// joined is tensors side by side. Each is seen as a matrix whose rows are the
// places on the axes before the one that they are joined on.
type joined struct {
	parts  []*Tensor
	edges  []int64      // the first column of each part, and then the width of all
	matrix tensor.Shape // of the whole
	size   int64        // of an element
	spares sync.Pool    // of *gatherer
}

type gatherer struct {
	Reader
	part, whole []byte
}

// Join returns the bytes, little-endian and in C order, of tensors of one dtype
// joined along an axis. Joined on the first, each is read in its own C order.
// Finishing the result finishes them, but closing it leaves them open.
func Join(parts []*Tensor, axis int) Storage {
	j := &joined{parts: parts, edges: []int64{0}, size: int64(parts[0].DType.Size())}
	for i, part := range parts {
		j.edges = append(j.edges, j.edges[i]+part.Layout.Shape[axis:].Count())
	}
	j.matrix = tensor.Shape{parts[0].Layout.Shape[:axis].Count(), j.edges[len(parts)]}
	return j
}

func (j *joined) Fill(dst []byte, offset int64) error {
	g, _ := j.spares.Get().(*gatherer)
	if g == nil {
		g = new(gatherer)
	}
	defer j.spares.Put(g)

	start, end := offset/j.size, (offset+int64(len(dst))+j.size-1)/j.size
	if (end-start)*j.size == int64(len(dst)) {
		return j.gather(g, dst, start, end)
	}
	// Seen as a smaller dtype, the run may start or end inside an element.
	g.whole = resized(g.whole, (end-start)*j.size)
	err := j.gather(g, g.whole, start, end)
	copy(dst, g.whole[offset%j.size:])
	return err
}

func resized(buffer []byte, size int64) []byte { return slices.Grow(buffer[:0], int(size))[:size] }

func (j *joined) gather(g *gatherer, dst []byte, start, end int64) error {
	// A box is within one row, or is whole rows, so its share of a part is a run.
	for _, box := range j.matrix.Cover(start, end) {
		row, rows, left, width := box.Start[0], box.Shape[0], box.Start[1], box.Shape[1]
		first, _ := slices.BinarySearch(j.edges, left+1)
		for i := first - 1; j.edges[i] < left+width; i++ {
			from, to := max(j.edges[i], left), min(j.edges[i+1], left+width)
			if from == to {
				continue
			}
			share, place := tensor.Shape{rows, to - from}, dst[(from-left)*j.size:]
			into := place
			if rows > 1 {
				g.part = resized(g.part, share.Count()*j.size)
				into = g.part
			}
			part, at := j.parts[i], row*(j.edges[i+1]-j.edges[i])+from-j.edges[i]
			if err := g.ReadRun(part, part.Layout, at, into[:share.Count()*j.size]); err != nil {
				return err
			}
			if rows > 1 {
				g.copier.Copy(int(j.size), place, tensor.Layout{Shape: share, Strides: []int64{width, 1}}, into, tensor.Dense(share, tensor.C))
			}
		}
		dst = dst[box.Shape.Count()*j.size:]
	}
	return nil
}

func (j *joined) Finish() error {
	for _, part := range j.parts {
		if err := part.Storage.Finish(); err != nil {
			return err
		}
	}
	return nil
}

func (*joined) Close() error { return nil }

// InOrder returns the size bytes of s as a Stream, which sees to it that they
// are read only once, forwards.
func InOrder(s Storage, size int64) *Stream {
	buffer, offset := make([]byte, min(size, 256<<10)), int64(0)
	return Produced(size, func() ([]byte, error) {
		piece := buffer[:min(size-offset, int64(len(buffer)))]
		if len(piece) == 0 {
			return nil, s.Finish()
		}
		err := s.Fill(piece, offset)
		offset += int64(len(piece))
		return piece, err
	})
}
