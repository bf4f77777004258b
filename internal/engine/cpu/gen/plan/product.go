package plan

import (
	"fmt"
	"strconv"
	"strings"
)

// Tile is a micro-kernel of a matrix product. Its left operand is rows that each lie in one piece,
// and it prefetches the rows that follow them. Its right operand has Columns numbers for each step.
type Tile struct {
	Size          int // of a float
	Rows, Columns int
	Vectors       int // in a row
	Unroll        int // the steps in one trip
	LookAhead     int // how many steps early a row of the right operand is fetched
	// Adds tells cpu.Tile.Add from Set.
	Adds bool
}

// ResultSize returns the size of the floats in c.
func (t Tile) ResultSize() int {
	if t.Adds {
		return 8
	}
	return t.Size
}

// NaN returns the bits of the canonical NaN.
func (t Tile) NaN() uint64 { return map[int]uint64{4: 0x7fc00000, 8: 0x7ff8000000000000}[t.Size] }

// tiles returns a wide tile, and a narrow one for products with few columns. The wide one fills three quarters of the registers
// with accumulators. It has few rows, since a tile of 12 rows by 2 vectors waits for its loads and is an eighth slower.
func (t Target) tiles(size int) []Tile {
	shaped := func(rows, vectors int) Tile {
		return Tile{Size: size, Rows: rows, Columns: vectors * t.VectorBytes / size, Vectors: vectors, Unroll: 8, LookAhead: 2048 / (vectors * t.VectorBytes)}
	}
	return []Tile{shaped(6, t.Registers*3/4/6), shaped(12, 1)}
}

// DotLines is how many lines cpu.Products.Dots takes at once, which hides the latency of an addition.
// Vectors would gain nothing, since each number is used once and so memory sets the pace.
const DotLines = 4

// Products has tile and dots generate the functions behind cpu.Products, for each size of float.
func (s *Source) Products(tile func(Function, Tile), dots func(f Function, size int)) {
	const tileSignature = "(depth int, a *byte, aStride int, b, c *byte, stride int)"
	table := s.table("Products", "map[int]*Products")
	for _, size := range []int{4, 8} {
		var tiles []string
		for _, t := range s.tiles(size) {
			suffix := fmt.Sprintf("%dx%dF%d", t.Rows, t.Columns, 8*size)
			set, add := s.declare("setTile"+suffix, tileSignature), s.declare("addTile"+suffix, tileSignature)
			tile(set, t)
			t.Adds = true
			tile(add, t)
			tiles = append(tiles, fmt.Sprintf("{Rows: %d, Columns: %d, Instructions: %d, size: %d, set: %s, add: %s},\n",
				t.Rows, t.Columns, t.Rows*t.Vectors+t.Rows+t.Vectors, size, set.Symbol, add.Symbol))
		}
		lines := s.declare(fmt.Sprint("dotsF", 8*size), "(n, depth int, a *byte, aStep int, b *byte, bStep int, sums *byte, sumStep int)")
		dots(lines, size)
		table.add(strconv.Itoa(size), fmt.Sprintf("{size: %d, dots: %s, Tiles: []Tile{\n%s}}", size, lines.Symbol, strings.Join(tiles, "")))
	}
}
