package matmul

import "tensorctl/internal/tensor"

// extent is a number for each axis of a batch of matrix products.
type extent struct{ batch, rows, columns, depth int64 }

func extentOf(results tensor.Shape) extent {
	return extent{batch: results[0], rows: results[1], columns: results[2]}
}

func (e extent) results() tensor.Shape { return tensor.Shape{e.batch, e.rows, e.columns} }

// span is a run of indexes on one axis.
type span struct{ start, length int64 }

// box is a part of the results.
type box struct{ start, size extent }

// The sides of a product.
const (
	leftSide = iota
	rightSide
)

// slab returns what the box takes from the operand on one side, over a span of the depth.
func (b box) slab(side int, depth span) slab {
	lines := span{b.start.rows, b.size.rows}
	if side == rightSide {
		lines = span{b.start.columns, b.size.columns}
	}
	return slab{{b.start.batch, b.size.batch}, lines, depth}
}

// boxAt returns the box of at most a size that starts at the position'th result of a whole, in C order.
func boxAt(position int64, size, whole extent) box {
	start := extentOf(tensor.Shape(whole.results().Unravel(position)))
	return box{start, extent{
		batch:   min(size.batch, whole.batch-start.batch),
		rows:    min(size.rows, whole.rows-start.rows),
		columns: min(size.columns, whole.columns-start.columns),
	}}
}

// grid cuts a box into smaller ones.
type grid struct {
	origin extent
	tensor.Grid
}

func (b box) grid(size extent) grid {
	return grid{b.start, tensor.Grid{Shape: b.size.results(), Block: size.results()}}
}

func (g grid) box(i int64) box {
	part := g.Box(i)
	start := extent{batch: g.origin.batch + part.Start[0], rows: g.origin.rows + part.Start[1], columns: g.origin.columns + part.Start[2]}
	return box{start, extentOf(part.Shape)}
}

// parts returns how many parts of a length cover n.
func parts(n, length int64) int64 { return (n-1)/length + 1 }

func roundUp(n, multiple int64) int64 { return parts(n, multiple) * multiple }

// evenPart returns the length, a multiple, that cuts n most evenly into parts of at most about limit.
func evenPart(n, limit, multiple int64) int64 {
	return roundUp(parts(n, parts(n, max(limit, 1))), multiple)
}
