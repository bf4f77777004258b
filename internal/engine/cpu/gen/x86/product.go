package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tensorctl/internal/engine/cpu/gen/plan"
)

// precision is the instructions for one size of float.
type precision struct {
	broadcast, fma, add, compare instrN
	move, loadOne, fmaOfOne      instrN
	blend                        func(mask, ifSet, ifClear, to operand.Op)
}

var precisions = map[int]precision{
	4: {VBROADCASTSS, VFMADD231PS, VADDPS, VCMPPS, VMOVUPS, VMOVSS, VFMADD231SS, VBLENDVPS},
	8: {VBROADCASTSD, VFMADD231PD, VADDPD, VCMPPD, VMOVUPD, VMOVSD, VFMADD231SD, VBLENDVPD},
}

// tile writes one micro-kernel.
type tile struct {
	*target
	precision
	plan.Tile
	runs [][]reg.VecVirtual // the accumulators, row by row
}

func (t tile) vector() reg.VecVirtual {
	if t.VectorBytes > avx2Bytes {
		return ZMM()
	}
	return YMM()
}

func (t tile) zeros() reg.VecVirtual {
	v := t.vector()
	VXORPS(v, v, v)
	return v
}

func (t *target) writeTile(f plan.Function, planned plan.Tile) {
	begin(f)
	tile{t, precisions[planned.Size], planned, nil}.write()
}

// write generates the loop over the depth, and then puts the accumulators into c.
func (t tile) write() {
	depth, stride := Load(Param("depth"), GP64()), Load(Param("stride"), GP64())
	b, c := pointerParam("b"), pointerParam("c")
	row := operand.Mem{Base: GP64()}
	MOVQ(c.Base, row.Base)
	for range t.Rows {
		var vectors []reg.VecVirtual
		for range t.Vectors {
			vectors = append(vectors, t.zeros())
		}
		t.runs = append(t.runs, vectors)
		for at := 0; at < t.Columns*t.ResultSize(); at += plan.CacheLine {
			PREFETCHT0(row.Offset(at))
		}
		ADDQ(stride, row.Base)
	}

	rows, nextRows := t.leftRows()
	for _, steps := range []int{t.Unroll, 1} {
		countDown(fmt.Sprint("steps", steps), depth, steps, func() {
			for k := range steps {
				t.step(rows, k*t.Size, b.Offset(k*t.Columns*t.Size))
				for _, next := range nextRows[k*t.Rows/t.Unroll : (k+1)*t.Rows/t.Unroll] {
					PREFETCHT1(next)
				}
			}
			for i := 0; i < t.Rows; i += rowsPerBase {
				ADDQ(operand.U8(steps*t.Size), rows[i].Base)
			}
			ADDQ(operand.U32(steps*t.Columns*t.Size), b.Base)
		})
	}
	if t.Adds {
		t.addToSums(c, stride)
	} else {
		t.setResults(c, stride)
	}
	VZEROUPPER()
	RET()
}

// rowsPerBase is how many rows one register can address, with the stride as an index.
const rowsPerBase = 3

// leftRows returns the starts of the left operand's rows, and of those of the tile below.
func (t tile) leftRows() (rows, nextRows []operand.Mem) {
	stride, first := Load(Param("aStride"), GP64()), pointerParam("a")
	var below [rowsPerBase]reg.Register
	for i := range below {
		below[i] = GP64()
		IMUL3Q(operand.U8(t.Rows+i), stride, below[i])
	}
	for i := 0; i < t.Rows; i += rowsPerBase {
		base := operand.Mem{Base: GP64()}
		IMUL3Q(operand.U8(i), stride, base.Base)
		ADDQ(first.Base, base.Base)
		rows = append(rows, base, base.Idx(stride, 1), base.Idx(stride, 2))
		for _, offset := range below {
			nextRows = append(nextRows, base.Idx(offset, 1))
		}
	}
	return rows, nextRows
}

// countDown generates a loop that takes so many from a counter for as long as it has them.
func countDown(label string, counter reg.Register, each int, body func()) {
	CMPQ(counter, operand.U8(each))
	JL(operand.LabelRef(label + "Done"))
	Label(label)
	body()
	SUBQ(operand.U8(each), counter)
	CMPQ(counter, operand.U8(each))
	JGE(operand.LabelRef(label))
	Label(label + "Done")
}

// step adds the outer product of a column, which is at an offset in the left rows, and a row of b to the accumulators.
func (t tile) step(rows []operand.Mem, offset int, b operand.Mem) {
	var row []reg.VecVirtual
	for v := range t.Vectors {
		row = append(row, t.vector())
		VMOVUPS(b.Offset(v*t.VectorBytes), row[v])
		if v*t.VectorBytes%plan.CacheLine == 0 {
			PREFETCHT0(b.Offset(v*t.VectorBytes + t.LookAhead*t.Columns*t.Size))
		}
	}
	for i, vectors := range t.runs {
		factor := t.vector()
		t.broadcast(rows[i].Offset(offset), factor)
		for v, run := range vectors {
			t.fma(row[v], factor, run)
		}
	}
}

// setResults stores the accumulators as a sum of one run would be: with no -0, and with the canonical NaN.
func (t tile) setResults(c operand.Mem, stride reg.Register) {
	const unordered = 3
	zero, nan, bits := t.zeros(), t.vector(), GP64()
	MOVQ(operand.U64(t.NaN()), bits)
	VMOVQ(bits, nan.AsX())
	t.broadcast(nan.AsX(), nan)
	for _, vectors := range t.runs {
		for v, run := range vectors {
			t.add(zero, run, run)
			if t.VectorBytes > avx2Bytes {
				isNaN := K()
				t.compare(operand.U8(unordered), run, run, isNaN)
				t.precision.move(nan, isNaN, run)
			} else {
				isNaN := t.vector()
				t.compare(operand.U8(unordered), run, run, isNaN)
				t.blend(isNaN, nan, run, run)
			}
			VMOVUPS(run, c.Offset(v*t.VectorBytes))
		}
		ADDQ(stride, c.Base)
	}
}

// addToSums adds the accumulators to rows of float64.
func (t tile) addToSums(c operand.Mem, stride reg.Register) {
	for _, vectors := range t.runs {
		sums := c
		for _, run := range vectors {
			for _, wide := range t.widened(run) {
				VADDPD(sums, wide, wide)
				VMOVUPD(wide, sums)
				sums = sums.Offset(t.VectorBytes)
			}
		}
		ADDQ(stride, c.Base)
	}
}

// widened returns a vector's numbers as float64, and may overwrite it.
func (t tile) widened(v reg.VecVirtual) []reg.VecVirtual {
	if t.Size == 8 {
		return []reg.VecVirtual{v}
	}
	upper := t.vector()
	if t.VectorBytes > avx2Bytes {
		VEXTRACTF64X4(operand.U8(1), v, upper.AsY())
		VCVTPS2PD(upper.AsY(), upper)
		VCVTPS2PD(v.AsY(), v)
	} else {
		VEXTRACTF128(operand.U8(1), v, upper.AsX())
		VCVTPS2PD(upper.AsX(), upper)
		VCVTPS2PD(v.AsX(), v)
	}
	return []reg.VecVirtual{v, upper}
}

const (
	dotUnroll = 8
	// dotsAhead is how many numbers ahead a line is prefetched. In one long line, those are the next runs to be taken.
	dotsAhead = 1024
)

func writeDots(f plan.Function, size int) {
	begin(f)
	p := precisions[size]
	n, sums := Load(Param("n"), GP64()), pointerParam("sums")
	a, aStep := pointerParam("a"), Load(Param("aStep"), GP64())
	b, bStep := pointerParam("b"), Load(Param("bStep"), GP64())
	for _, lines := range []int{plan.DotLines, 1} {
		label := fmt.Sprint("lines", lines)
		countDown(label, n, lines, func() {
			runs := make([]reg.VecVirtual, lines)
			for i := range runs {
				runs[i] = XMM()
				VXORPS(runs[i], runs[i], runs[i])
			}
			x, y := linesAt(a, aStep, lines), linesAt(b, bStep, lines)
			depth := Load(Param("depth"), GP64())
			for _, steps := range []int{dotUnroll, 1} {
				countDown(fmt.Sprint(label, "Steps", steps), depth, steps, func() { p.dotSteps(runs, x, y, steps, size) })
			}
			sumStep := Load(Param("sumStep"), GP64())
			for _, run := range runs {
				if size == 4 {
					VCVTSS2SD(run, run, run)
				}
				VADDSD(sums, run, run)
				VMOVSD(run, sums)
				ADDQ(sumStep, sums.Base)
			}
		})
	}
	RET()
}

// dotSteps adds the next products of the lines x and y to their runs, and moves the lines past them.
func (p precision) dotSteps(runs []reg.VecVirtual, x, y []operand.Mem, steps, size int) {
	for k := range steps {
		for i, run := range runs {
			factor := XMM()
			p.loadOne(x[i].Offset(k*size), factor)
			p.fmaOfOne(y[i].Offset(k*size), factor, run)
		}
	}
	for i := 0; steps > 1 && i < len(runs); i++ {
		PREFETCHT0(x[i].Offset(dotsAhead * size))
		PREFETCHT0(y[i].Offset(dotsAhead * size))
	}
	for i := 0; i < len(runs); i += 2 {
		ADDQ(operand.U8(steps*size), x[i].Base)
		ADDQ(operand.U8(steps*size), y[i].Base)
	}
}

// linesAt returns the starts of the next lines, and moves next past them. Each pair shares a new base register.
func linesAt(next operand.Mem, step reg.Register, lines int) (starts []operand.Mem) {
	for i := range lines {
		if i%2 == 0 {
			starts = append(starts, operand.Mem{Base: GP64()})
			MOVQ(next.Base, starts[i].Base)
		} else {
			starts = append(starts, starts[i-1].Idx(step, 1))
		}
		ADDQ(step, next.Base)
	}
	return starts
}
