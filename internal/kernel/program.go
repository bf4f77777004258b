package kernel

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Reg names a value inside a program.
type Reg int

// Kind is what an instruction does.
type Kind uint8

// The kinds of instruction. Only Move may set a register a second time.
const (
	Load       Kind = iota // Dst = the element of input Imm
	Const                  // Dst = the bits Imm
	Apply                  // Dst = Primitive(Args)
	Call                   // Dst = Routine(Args), which register Imm also holds
	Move                   // Dst = Args[0]
	Store                  // the element of output Imm = Args[0]
	Count                  // add the mask Args[0] to check Imm
	Label                  // the place called Imm
	Jump                   // go back to label Imm
	JumpIfNone             // go on to label Imm unless the mask Args[0] is set in some lane
)

// Defines reports whether an instruction of this kind sets its Dst.
func (k Kind) Defines() bool { return k <= Move }

// Instr is one step of a program.
type Instr struct {
	Kind      Kind
	Dst       Reg
	Args      []Reg
	Imm       uint64
	Primitive Primitive
	Routine   string
}

// Check is a condition that the back end counts, such as "did not fit".
type Check struct {
	Fatal     bool // one occurrence ends the job
	witnesses []Reg
}

// Program is a finished computation. It is never changed, so workers share it.
type Program struct {
	Inputs, Outputs []Lane
	Checks          []Check
	Regs            []Lane // the lane of each register
	code            []Instr
}

// Code returns the instructions that matter to the outputs and checks. A Call
// remains only if fused, which may be nil, reports that the back end has that
// routine; otherwise the routine's own instructions do.
func (p *Program) Code(fused func(routine string) bool) []Instr {
	replacement := make([]Reg, len(p.Regs))
	for reg := range replacement {
		replacement[reg] = Reg(reg)
	}
	var code []Instr
	for _, instr := range p.code {
		if instr.Kind == Call && (fused == nil || !fused(instr.Routine)) {
			replacement[instr.Dst] = replacement[instr.Imm]
			continue
		}
		instr.Args = slices.Clone(instr.Args)
		for i, arg := range instr.Args {
			instr.Args[i] = replacement[arg]
		}
		code = append(code, instr)
	}

	used := make([]bool, len(p.Regs))
	var live []Instr
	for _, instr := range slices.Backward(code) {
		if instr.Kind.Defines() && instr.Kind != Move && !used[instr.Dst] {
			continue
		}
		for _, arg := range instr.Args {
			used[arg] = true
		}
		live = append(live, instr)
	}
	slices.Reverse(live)
	return live
}

// Finding is a check that is set for one element.
type Finding struct {
	Check     int
	Witnesses [][]byte // the values that were named to explain it
}

// Trace runs the program on one element of each input and returns the checks
// that are set, in the order in which they were computed.
func (p *Program) Trace(elements [][]byte) []Finding {
	var findings []Finding
	regs := make([]cell, len(p.Regs))
	jump := func(label uint64) int {
		return slices.IndexFunc(p.code, func(instr Instr) bool { return instr.Kind == Label && instr.Imm == label })
	}
	for at := 0; at < len(p.code); at++ {
		switch instr := p.code[at]; instr.Kind {
		case Load:
			copy(regs[instr.Dst][:], elements[instr.Imm])
		case Const:
			regs[instr.Dst] = cellOf(instr.Imm)
		case Apply:
			var args [3]cell
			for i, arg := range instr.Args {
				args[i] = regs[arg]
			}
			regs[instr.Dst] = evaluate(instr.Primitive, args)
		case Call:
			regs[instr.Dst] = regs[instr.Imm]
		case Move:
			regs[instr.Dst] = regs[instr.Args[0]]
		case Count:
			if regs[instr.Args[0]] != (cell{}) {
				finding := Finding{Check: int(instr.Imm)}
				for _, reg := range p.Checks[instr.Imm].witnesses {
					finding.Witnesses = append(finding.Witnesses, regs[reg][:p.Regs[reg].Size()])
				}
				findings = append(findings, finding)
			}
		case Jump:
			at = jump(instr.Imm)
		case JumpIfNone:
			if regs[instr.Args[0]] == (cell{}) {
				at = jump(instr.Imm)
			}
		}
	}
	return findings
}

// cell holds one element of any lane, zero-extended.
type cell [16]byte

func cellOf(word uint64) (c cell) {
	binary.LittleEndian.PutUint64(c[:], word)
	return c
}

func evaluate(p Primitive, args [3]cell) (result cell) {
	p.Portable()(1, unsafe.Pointer(&result), unsafe.Pointer(&args[0]), unsafe.Pointer(&args[1]), unsafe.Pointer(&args[2]))
	return result
}
