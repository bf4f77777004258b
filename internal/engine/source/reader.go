package source

import (
	"slices"

	"tensorctl/internal/engine/strided"
	"tensorctl/internal/tensor"
)

const (
	// callCost is the time that one read takes to start, in bytes that it could
	// have moved instead. A shorter gap is read through, not skipped.
	callCost = 4 << 10
	// scratchBytes is a quarter MiB of runs, with room for their padding.
	scratchBytes = 272 << 10
	cacheLine    = 64
)

// Reader gathers views. Each goroutine needs its own.
type Reader struct {
	copier  strided.Copier
	scratch []byte
}

// ReadRun fills dst with a view's elements from the start'th on, in C order.
func (r *Reader) ReadRun(t *Tensor, view tensor.Layout, start int64, dst []byte) error {
	if view.Contiguous() {
		return t.fill(dst, view.Offset+start)
	}
	size := int64(t.DType.Size())
	for _, box := range view.Shape.Cover(start, start+int64(len(dst))/size) {
		if err := r.Read(t, view.Slice(box), dst, tensor.Dense(box.Shape, tensor.C)); err != nil {
			return err
		}
		dst = dst[box.Shape.Count()*size:]
	}
	return nil
}

// Read copies a non-empty view of t into dst, at the places that to gives them.
// to must be a slice of a dense C-order layout, with view's shape.
func (r *Reader) Read(t *Tensor, view tensor.Layout, dst []byte, to tensor.Layout) error {
	size := int64(t.DType.Size())
	copied, err := t.InPlace(view, func(data []byte, view tensor.Layout) error {
		r.copier.Copy(int(size), dst, to, data, view)
		return nil
	})
	if copied {
		return err
	}
	if p := pack(view, size); p.run == view.RunLength() && p.run <= to.RunLength() && view.Shape.Count() == view.Distinct().Shape.Count() {
		p.layout = to // the runs need no rearranging
		return readRuns(t, view, p, dst, p.between, view.Offset, to.Offset)
	}
	pieces := t.Pieces(view, to)
	for i := range pieces.Len() {
		box := pieces.Box(i)
		piece := view.Slice(box)
		p := pack(piece, size)
		if need := int(p.span * size); len(r.scratch) < need {
			r.scratch = make([]byte, need)
		}
		if err := readRuns(t, piece, p, r.scratch, p.between, piece.Offset-p.layout.Offset, 0); err != nil {
			return err
		}
		r.copier.Copy(int(size), dst, to.Slice(box), r.scratch, p.layout)
	}
	return nil
}

// readRuns reads the runs that the given axes step through, slowest last.
func readRuns(t *Tensor, view tensor.Layout, p packing, dst []byte, axes []int, from, to int64) error {
	if len(axes) == 0 {
		size := int64(t.DType.Size())
		return t.fill(dst[to*size:][:p.run*size], from)
	}
	axis, faster := axes[len(axes)-1], axes[:len(axes)-1]
	for i := range view.Shape[axis] {
		if err := readRuns(t, view, p, dst, faster, from+i*view.Strides[axis], to+i*p.layout.Strides[axis]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tensor) fill(dst []byte, element int64) error {
	err := t.Storage.Fill(dst, element*int64(t.DType.Size()))
	if t.BigEndian {
		strided.SwapBytes(t.DType, dst)
	}
	return err
}

// Pieces cuts a view into boxes that can each be rearranged inside the cache.
func (t *Tensor) Pieces(view, to tensor.Layout) tensor.Grid {
	// A read needs a far longer run than a cache line does to pay for itself.
	const bias = 32
	size := int64(t.DType.Size())
	return tensor.Blocks(view, to, bias, func(block tensor.Shape) bool {
		return pack(tensor.Layout{Shape: block, Strides: view.Strides}, size).span*size <= scratchBytes
	})
}

// Cost estimates the time that reading a view takes, in bytes moved.
func (t *Tensor) Cost(view tensor.Layout) float64 {
	size := int64(t.DType.Size())
	p := pack(view, size)
	cost := callCost + float64(p.run*size)
	for _, axis := range p.between {
		cost *= float64(view.Shape[axis])
	}
	return cost
}

// packing is how a view is read: as runs of consecutive storage, laid one after
// another in scratch.
type packing struct {
	run     int64         // elements in one read
	between []int         // the axes that lead from run to run, fastest first
	layout  tensor.Layout // where the view's elements end up
	span    int64         // elements of scratch
}

func pack(view tensor.Layout, size int64) packing {
	p := packing{run: 1, between: view.FastestFirst()}
	p.layout = tensor.Layout{Shape: view.Shape, Strides: slices.Clone(view.Strides)}
	for len(p.between) > 0 {
		axis := p.between[0]
		stride := view.Strides[axis]
		if gap := max(stride, -stride) - p.run; gap > callCost/size {
			break
		}
		reach := (view.Shape[axis] - 1) * stride
		p.run += max(reach, -reach)
		p.layout.Offset += max(-reach, 0) // a run is read forwards, wherever the view starts in it
		p.between = p.between[1:]
	}
	p.span = p.run
	if len(p.between) > 0 && p.run*size%(16*cacheLine) == 0 {
		p.span += cacheLine / size // or a walk across the runs would stay in a few cache sets
	}
	for _, axis := range p.between {
		p.layout.Strides[axis] = p.span
		p.span *= view.Shape[axis]
	}
	return p
}
