package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tensorctl/internal/kernel"
)

// foldStep adds a vector of x, which it may overwrite, to a vector of accumulators.
type foldStep func(accumulator, x, origin reg.VecVirtual, y operand.Mem)

// folds are the loops of the same names in package cpu.
var folds = []struct {
	name string
	step foldStep
}{
	// For a NaN, or two zeros, these two instructions give their second source.
	{"least", func(accumulator, x, _ reg.VecVirtual, _ operand.Mem) { VMINPD(accumulator, x, accumulator) }},
	{"greatest", func(accumulator, x, _ reg.VecVirtual, _ operand.Mem) { VMAXPD(accumulator, x, accumulator) }},
	{"sum", func(accumulator, x, origin reg.VecVirtual, _ operand.Mem) {
		VSUBPD(origin, x, x)
		VADDPD(x, accumulator, accumulator)
	}},
	{"squares", func(accumulator, x, origin reg.VecVirtual, _ operand.Mem) {
		VSUBPD(origin, x, x)
		VMULPD(x, x, x)
		VADDPD(x, accumulator, accumulator)
	}},
	{"dot", func(accumulator, x, _ reg.VecVirtual, y operand.Mem) {
		VMULPD(y, x, x)
		VADDPD(x, accumulator, accumulator)
	}},
}

// foldWidth is how many accumulators a fold has.
const foldWidth = 16

var foldSignature = fmt.Sprintf("(into *[%d]float64, x, y []float64, origin float64)", foldWidth)

// writeFold generates a loop whose x has a positive multiple of foldWidth.
func writeFold(name string, step foldStep) {
	TEXT(name, NOSPLIT, "func"+foldSignature)
	into, n := operand.Mem{Base: Load(Param("into"), GP64())}, Load(Param("x").Len(), GP64())
	x, y := Load(Param("x").Base(), GP64()), Load(Param("y").Base(), GP64())
	origin, i := YMM(), GP64()
	VBROADCASTSD(Load(Param("origin"), XMM()), origin)
	XORQ(i, i)
	accumulators := make([]reg.VecVirtual, foldWidth*kernel.F64.Size()/vectorBytes)
	for k := range accumulators {
		accumulators[k] = YMM()
		VMOVUPD(into.Offset(k*vectorBytes), accumulators[k])
	}

	Label("trip")
	for k, accumulator := range accumulators {
		elements := YMM()
		VMOVUPD(address(x, i, kernel.F64).Offset(k*vectorBytes), elements)
		step(accumulator, elements, origin, address(y, i, kernel.F64).Offset(k*vectorBytes))
	}
	ADDQ(operand.U8(foldWidth), i)
	CMPQ(i, n)
	JLT(operand.LabelRef("trip"))

	for k, accumulator := range accumulators {
		VMOVUPD(accumulator, into.Offset(k*vectorBytes))
	}
	VZEROUPPER()
	RET()
}
