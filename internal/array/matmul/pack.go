package matmul

import (
	"slices"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// slab is a part of an operand: a span of each group of its axes.
type slab [3]span

func (s slab) shape() tensor.Shape { return tensor.Shape{s[0].length, s[1].length, s[2].length} }

// panels is a slab as the kernels read it. A panel is one line, except that those of a tile's right operand interleave several.
type panels struct {
	holds slab
	data  []byte
	size  int64 // of an element
	width int64 // the lines in a panel
	// These count the elements to the first panel, from one panel to the next, and from one matrix to the next.
	first, panelStride, batchStride int64
}

// offset returns where a step of the depth lies, in the panel that starts with a line. The indexes are the operand's.
func (p *panels) offset(batch, line, step int64) int64 {
	panel := (line - p.holds[lineAxes].start) / p.width
	return p.first + (batch-p.holds[batchAxes].start)*p.batchStride + panel*p.panelStride + (step-p.holds[depthAxes].start)*p.width
}

// matrix returns the rows that start at an offset and follow at a stride, both in elements.
func (p *panels) matrix(offset, stride int64) cpu.Matrix {
	return cpu.Matrix{Data: p.data, First: int(offset * p.size), Stride: int(stride * p.size)}
}

// packer copies slabs of an operand into panels.
type packer struct {
	operand
	panels
	memory source.Scratch
	toLane *kernel.Program // nil if the operand has the dtype that the kernels take
	// tileLines is how many lines a kernel reads at once. A slab is filled up to a multiple of that with zeros.
	tileLines int64
}

// newPacker has room for slabs of a shape.
func newPacker(o operand, lane tensor.DType, tileLines, width int64, shape tensor.Shape) *packer {
	const pageBytes, cacheLine = 4 << 10, 64
	batch, lines, depth, size := shape[batchAxes], shape[lineAxes], shape[depthAxes], int64(lane.Size())
	p := &packer{operand: o, panels: panels{size: size, width: width}, tileLines: tileLines}
	if o.DType != lane {
		p.toLane = conversion(dtypePair{o.DType, lane})
	}
	// A gap keeps the same run of every panel out of the same sets of the cache.
	switch {
	case width > 1 && depth%(2*runLength) == 0:
		depth += runLength
	case width == 1 && tileLines > 1 && depth*size%(pageBytes/4) == 0:
		depth += cacheLine / size
	}
	p.panelStride, p.batchStride = width*depth, lines*depth
	if o.repeats() {
		batch, p.batchStride = 1, 0
	}
	p.memory = source.NewScratch(batch * lines * depth * size)
	p.data = p.memory.Bytes
	return p
}

// pack fills the panels with a slab, unless they have it. It cuts pieces that are
// long in the way that the operand is stored, and has each run on some worker.
func (p *packer) pack(s slab, each func(n int64, do func(w *worker, i int64) error) error) error {
	if p.repeats() {
		s[batchAxes] = span{0, 1}
	}
	if p.holds == s {
		return nil
	}
	p.holds = s
	pieces := tensor.Grid{Shape: s.shape(), Block: tensor.Shape{1, p.tileLines, 1}}
	for _, group := range p.order {
		multiples := pieceBytes / p.size / pieces.Block.Count()
		pieces.Block[group] *= min(multiples, parts(s[group].length, pieces.Block[group]))
	}
	return each(pieces.Len(), func(w *worker, i int64) error {
		part, piece := pieces.Box(i), s
		for group := range piece {
			piece[group] = span{s[group].start + part.Start[group], part.Shape[group]}
		}
		return p.packPiece(w, piece)
	})
}

func (p *packer) packPiece(w *worker, piece slab) (err error) {
	shape := piece.shape()
	to := tensor.Layout{
		Strides: []int64{p.batchStride, p.panelStride, p.width, 1},
		Offset:  p.offset(piece[batchAxes].start, piece[lineAxes].start, piece[depthAxes].start),
	}
	interleave := func(elements []byte, from tensor.Layout) {
		to.Shape = tensor.Shape{shape[batchAxes], shape[lineAxes] / p.width, shape[depthAxes], p.width}
		steps := from.Strides
		from.Shape, from.Strides = to.Shape, []int64{steps[batchAxes], steps[lineAxes] * p.width, steps[depthAxes], steps[lineAxes]}
		w.copier.Copy(int(p.size), p.data, to, elements, from)
	}
	if p.toLane == nil && shape[lineAxes]%p.tileLines == 0 {
		if p.width == 1 {
			return w.read(p.operand, piece, p.data, to, []int{depthAxes, lineAxes, batchAxes})
		}
		inPlace, err := p.inPlace(piece, func(elements []byte, view tensor.Layout) error {
			interleave(elements, view)
			return nil
		})
		if inPlace {
			return err
		}
	}

	// The piece is first read in the order in which it is stored, with whole tiles.
	shape[lineAxes] = roundUp(shape[lineAxes], p.tileLines)
	staged := tensor.Layout{Strides: make([]int64, len(shape))}
	count := int64(1)
	for _, group := range p.order {
		staged.Strides[group] = count
		count *= shape[group]
	}
	elements := resize(&w.stored, count*int64(p.DType.Size()))
	if shape[lineAxes] != piece[lineAxes].length {
		clear(elements)
	}
	if err := w.read(p.operand, piece, elements, staged, p.order); err != nil {
		return err
	}
	if p.toLane != nil {
		if elements, err = w.convert(p.toLane, count, elements, int(p.size)); err != nil {
			return err
		}
	}
	interleave(elements, staged)
	return nil
}

// lend calls use with a slab, which one worker packs unless the kernels can read it where it lies.
func (p *packer) lend(w *worker, s slab, use func(*panels) error) error {
	if p.width == 1 && p.toLane == nil && s[lineAxes].length%p.tileLines == 0 && p.strides != nil && p.strides[depthAxes] == 1 {
		inPlace, err := p.inPlace(s, func(data []byte, view tensor.Layout) error {
			return use(&panels{
				holds: s, data: data, size: p.size, width: 1,
				first: view.Offset, panelStride: view.Strides[lineAxes], batchStride: view.Strides[batchAxes],
			})
		})
		if inPlace {
			return err
		}
	}
	if err := p.pack(s, w.alone); err != nil {
		return err
	}
	return use(&p.panels)
}

// read copies a slab of an operand to dst, where each group has the stride that to gives it, in the order of fastestFirst.
func (w *worker) read(o operand, s slab, dst []byte, to tensor.Layout, fastestFirst []int) error {
	type part struct{ from, to tensor.Layout }
	joined := func(outer, inner tensor.Layout) tensor.Layout {
		return tensor.Layout{Shape: slices.Concat(outer.Shape, inner.Shape), Strides: slices.Concat(outer.Strides, inner.Strides), Offset: outer.Offset + inner.Offset}
	}
	// A span of several axes is a few boxes, and the slab is every combination of those.
	all := []part{{tensor.Layout{Offset: o.Layout.Offset}, tensor.Layout{Offset: to.Offset}}}
	for _, group := range fastestFirst {
		layout, span := o.groups[group], s[group]
		places := tensor.Dense(layout.Shape, tensor.C)
		for axis := range places.Strides {
			places.Strides[axis] *= to.Strides[group]
		}
		places.Offset = -span.start * to.Strides[group]
		var longer []part
		for _, box := range layout.Shape.Cover(span.start, span.start+span.length) {
			for _, inner := range all {
				longer = append(longer, part{joined(layout.Slice(box), inner.from), joined(places.Slice(box), inner.to)})
			}
		}
		all = longer
	}
	for _, part := range all {
		if err := w.reader.Read(o.Tensor, part.from, dst, part.to); err != nil {
			return err
		}
	}
	return nil
}
