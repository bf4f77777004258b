package matmul

import (
	"tensorctl/internal/engine"
	"tensorctl/internal/tensor"
)

const (
	// maxSeparate is how many separate products share the memory.
	maxSeparate = 16
	// minTilesPerWorker is how many of the reader's tiles each of its workers needs, so that all are kept busy.
	minTilesPerWorker = 4
	// minTileRows is how many rows a tile of the reader must hold. The first and last of them are computed twice.
	minTileRows = 32
)

// separate is a storage that computes each run of the results as a small product, on the goroutine that reads it.
// No worker then waits for another, and neither panels nor results leave the cache.
type separate struct {
	*product
	idle chan *product
}

// newSeparate returns nil unless one right matrix stays packed in a share of the memory, and the left is read by rows.
func newSeparate(p *product, memory int64) *separate {
	model := *p
	model.Threads, model.Progress = 1, new(engine.Progress)
	model.chooseSizes(memory / maxSeparate)
	whole, tile := p.whole, p.Sizes().Tile/int64(p.DType.Size())
	left, right := p.a.order[0], p.b.order[0]
	switch {
	case p.DType.Kind() == tensor.Integer: // overflows are counted in order
	case p.shape.Count() < minTilesPerWorker*int64(p.Threads)*tile:
	case model.block.columns < whole.columns || !model.oneSlab() || whole.columns*minTileRows > tile:
	case left == batchAxes || right == batchAxes:
	case left == lineAxes && whole.depth > 1 && whole.rows*whole.columns > tile:
	default:
		s := &separate{p, make(chan *product, min(p.Threads, maxSeparate))}
		for range cap(s.idle) {
			s.idle <- new(model)
		}
		return s
	}
	return nil
}

// Fill implements source.Storage.
func (s *separate) Fill(dst []byte, offset int64) error {
	p := <-s.idle
	defer func() { s.idle <- p }()
	if p.workers == nil {
		p.allocate()
	}
	size := int64(p.DType.Size())
	s.Progress.Done.Add(int64(s.progress * float64(p.whole.depth) * float64(int64(len(dst))/size)))
	rowBytes := p.whole.columns * size
	for len(dst) > 0 {
		row, skip := offset/rowBytes, offset%rowBytes
		most, rows := p.bandSize, parts(skip+int64(len(dst)), rowBytes)
		most.batch, most.rows = min(most.batch, rows/p.whole.rows), min(most.rows, rows)
		if row%p.whole.rows > 0 || most.batch == 0 {
			most.batch = 1
		}
		results, err := p.computeBand(boxAt(row*p.whole.columns, most, p.whole))
		if err != nil {
			return err
		}
		n := copy(dst, results[skip:])
		dst, offset = dst[n:], offset+int64(n)
	}
	return nil
}

// Finish implements source.Storage.
func (s *separate) Finish() error {
	for range cap(s.idle) {
		p := <-s.idle
		p.free()
		s.idle <- p
	}
	return nil
}

// Close implements source.Storage.
func (*separate) Close() error { return nil }
