package cpu

import (
	"math"
	"unsafe"

	"tensorctl/internal/tensor"
)

// Products is the inner loops of a matrix product in float32 or float64. They give the same bits at every level.
// Each computes runs: from 0, it adds the products of a line of a and a line of b in order, with fused multiply-adds.
type Products struct {
	// Tiles is empty at a level that has only Dots.
	Tiles []Tile

	size int
	dots func(n, depth int, a *byte, aStep int, b *byte, bStep int, sums *byte, sumStep int)
}

// Tile is the loops that keep so many rows and columns of runs in registers.
type Tile struct {
	Rows, Columns int
	Instructions  int // that one step of the depth takes

	size     int
	set, add tileLoop
}

type tileLoop func(depth int, a *byte, aStride int, b, c *byte, stride int)

// Products returns the loops for floats of so many bytes.
func (d *Device) Products(size int) *Products {
	if p := d.set.products[size]; p != nil {
		return p
	}
	return &Products{size: size}
}

// Set stores a grid of tiles of runs in c, with +0 for any zero and the canonical NaN for any NaN.
// a has Rows rows for each tile down. Each row of b is a panel, which holds Columns numbers for each step of the depth.
func (t *Tile) Set(down, across, depth int, a, b, c Matrix) {
	t.each(t.set, t.size, down, across, depth, a, b, c)
}

// Add is like Set, but adds the runs to sums in float64.
func (t *Tile) Add(down, across, depth int, a, b, sums Matrix) {
	t.each(t.add, 8, down, across, depth, a, b, sums)
}

// each keeps some left rows in the L1 cache while the right panels go by. The numbers in c have so many bytes.
func (t *Tile) each(kernel tileLoop, size, down, across, depth int, a, b, c Matrix) {
	width := t.Columns * size
	left, right := a.at(down*t.Rows, depth*t.size), b.at(across, depth*t.Columns*t.size)
	corner := c.at(down*t.Rows, across*width)
	after := func(start *byte, bytes int) *byte { return (*byte)(unsafe.Add(unsafe.Pointer(start), bytes)) }
	for i := range down {
		rows, results := after(left, i*t.Rows*a.Stride), after(corner, i*t.Rows*c.Stride)
		for j := range across {
			kernel(depth, rows, a.Stride, after(right, j*b.Stride), after(results, j*width), c.Stride)
		}
	}
}

// Dots adds the run of the i'th rows of a and b to the float64 in the i'th row of sums, for each i below n in turn.
// Any of the strides may be 0.
func (p *Products) Dots(n, depth int, a, b, sums Matrix) {
	bytes := depth * p.size
	if p.dots != nil {
		p.dots(n, depth, a.at(n, bytes), a.Stride, b.at(n, bytes), b.Stride, sums.at(n, 8), sums.Stride)
		return
	}
	run := runFloat64
	if p.size == 4 {
		run = runFloat32
	}
	for i := range n {
		tensor.Elements[float64](sums.Row(i, 8))[0] += run(a.Row(i, bytes), b.Row(i, bytes))
	}
}

// Row returns so many bytes of the i'th row.
func (m Matrix) Row(i, bytes int) []byte { return m.Data[m.First+i*m.Stride:][:bytes] }

func runFloat64(a, b []byte) (run float64) {
	y := tensor.Elements[float64](b)
	for k, x := range tensor.Elements[float64](a) {
		run = math.FMA(x, y[k], run)
	}
	return run
}

// runFloat32 has no fused multiply-add of its size, so it adds each product, which is exact in float64, there.
// Rounding twice can be wrong only if the first gives a number halfway between two of float32, or a subnormal one.
func runFloat32(a, b []byte) (run float64) {
	const lostBits, half = 1<<29 - 1, 1 << 28
	y := tensor.Elements[float32](b)
	for k, x := range tensor.Elements[float32](a) {
		product := float64(x) * float64(y[k])
		sum := product + run
		if math.Float64bits(sum)&lostBits == half || math.Abs(sum) < 0x1p-126 {
			sum = addToOdd(product, run)
		}
		run = float64(float32(sum))
	}
	return run
}

// addToOdd returns x + y if that is exact, and otherwise the neighbour of it whose last bit is set.
func addToOdd(x, y float64) float64 {
	sum := x + y
	share := sum - x
	lost := (x - (sum - share)) + (y - share)
	if lost == 0 || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}
