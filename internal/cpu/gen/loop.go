package main

import (
	"fmt"
	"log"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"tensorctl/internal/kernel"
)

const vectorBytes = 32

// vector is the elements of one value during one trip. Only a Pair needs the
// second register.
type vector struct {
	reg.VecVirtual
	upper reg.VecVirtual
}

// loop generates one function. A trip takes as many elements as fill a vector
// with the widest lane, and narrower lanes use part of a register.
type loop struct{ elements int }

// writeLoop turns a straight-line program into a kernel.Loop that keeps every
// value in a register. Its n must be a positive multiple of 8.
func writeLoop(name string, p *kernel.Program) {
	code := p.Code(nil)
	l := loop{elements: vectorBytes / 4}
	for _, instr := range code {
		if instr.Kind.Defines() && p.Regs[instr.Dst].Size() > 4 {
			l.elements = vectorBytes / 8
		}
	}

	TEXT(name, NOSPLIT, "func(n int, dst, a, b, c uintptr)")
	n, dst := Load(Param("n"), GP64()), Load(Param("dst"), GP64())
	var inputs []reg.Register
	for _, param := range []string{"a", "b", "c"}[:len(p.Inputs)] {
		inputs = append(inputs, Load(Param(param), GP64()))
	}
	i := GP64()
	XORQ(i, i)

	Label("trip")
	values := map[kernel.Reg]vector{}
	for _, instr := range code {
		switch instr.Kind {
		case kernel.Load:
			values[instr.Dst] = l.load(inputs[instr.Imm], i, p.Inputs[instr.Imm])
		case kernel.Const:
			values[instr.Dst] = l.constant(p.Regs[instr.Dst], instr.Imm)
		case kernel.Apply:
			var args [3]vector
			for k, arg := range instr.Args {
				args[k] = values[arg]
			}
			values[instr.Dst] = emitterOf(instr.Primitive)(site{l, instr.Primitive}, args[0], args[1], args[2])
		case kernel.Store:
			l.store(values[instr.Args[0]], dst, i, p.Outputs[instr.Imm])
		default:
			log.Fatalf("%s is not straight-line code", name)
		}
	}
	ADDQ(operand.U8(l.elements), i)
	CMPQ(i, n)
	JLT(operand.LabelRef("trip"))
	VZEROUPPER()
	RET()
}

// wide reports whether a trip's elements of lane fill a whole vector.
func (l loop) wide(lane kernel.Lane) bool { return l.elements*lane.Size() >= vectorBytes }

func (l loop) register(lane kernel.Lane) vector {
	if l.wide(lane) {
		return vector{VecVirtual: YMM()}
	}
	return vector{VecVirtual: XMM()}
}

func (l loop) load(base, i reg.Register, lane kernel.Lane) vector {
	v, from := l.register(lane), address(base, i, lane)
	l.move(lane)(from, v.VecVirtual)
	if lane == kernel.Pair {
		v.upper = YMM()
		VMOVDQU(from.Offset(vectorBytes), v.upper)
	}
	return v
}

func (l loop) store(v vector, base, i reg.Register, lane kernel.Lane) {
	to := address(base, i, lane)
	l.move(lane)(v.VecVirtual, to)
	if lane == kernel.Pair {
		VMOVDQU(v.upper, to.Offset(vectorBytes))
	}
}

// move returns the instruction that touches exactly one trip's bytes of lane.
func (l loop) move(lane kernel.Lane) func(from, to operand.Op) {
	switch l.elements * lane.Size() {
	case 4:
		return VMOVD
	case 8:
		return VMOVQ
	}
	return VMOVDQU
}

func address(base, i reg.Register, lane kernel.Lane) operand.Mem {
	if lane != kernel.Pair {
		return operand.Mem{Base: base, Index: i, Scale: uint8(lane.Size())}
	}
	twice := GP64() // an index scales by 8 at most
	LEAQ(operand.Mem{Base: i, Index: i, Scale: 1}, twice)
	return operand.Mem{Base: base, Index: twice, Scale: 8}
}

var constants = map[uint64]operand.Mem{}

// constant broadcasts from memory in each trip, which costs a spare load port
// where keeping it would cost a register.
func (l loop) constant(lane kernel.Lane, word uint64) vector {
	for bits := 8 * lane.Size(); bits < 64; bits *= 2 {
		word |= word << bits
	}
	return l.pattern(lane, word)
}

// pattern returns a register for lane with word in every 8 bytes.
func (l loop) pattern(lane kernel.Lane, word uint64) vector {
	if _, ok := constants[word]; !ok {
		constants[word] = ConstData(fmt.Sprintf("bits%016x", word), operand.U64(word))
	}
	v := l.register(lane)
	VPBROADCASTQ(constants[word], v.VecVirtual)
	return v
}

// writeCount generates the function that sums masks, each 0 or -1.
func writeCount() {
	TEXT("countAVX2", NOSPLIT, "func(n int, masks uintptr) int")
	n, masks := Load(Param("n"), GP64()), Load(Param("masks"), GP64())
	sums, i := YMM(), GP64()
	VPXOR(sums, sums, sums)
	XORQ(i, i)

	Label("trip")
	VPSUBD(address(masks, i, kernel.I32), sums, sums)
	ADDQ(operand.U8(vectorBytes/4), i)
	CMPQ(i, n)
	JLT(operand.LabelRef("trip"))

	sum, total := XMM(), GP64()
	VEXTRACTI128(operand.U8(1), sums, sum)
	VPADDD(sums.AsX(), sum, sum)
	VPHADDD(sum, sum, sum)
	VPHADDD(sum, sum, sum)
	VMOVD(sum, total.As32())
	Store(total, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
