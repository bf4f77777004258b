package kernel

import "fmt"

// Routine is a hot stretch of primitives, with at most three parameters and no
// While, that a back end may run as one fused loop. Body is its only
// definition: the fused loop is generated from it.
type Routine struct {
	Name   string
	Params []Lane
	Body   func(args []Value) Value
}

// Call returns Body(args), marked so that a back end can recognise it.
func (r *Routine) Call(args ...Value) Value {
	for i, lane := range r.Params {
		if args[i].lane != lane {
			panic(fmt.Sprintf("kernel: %s given a %s", r.Name, args[i].lane))
		}
	}
	result := r.Body(args)
	b := result.b
	if _, folded := b.constants[result.reg]; folded {
		return result
	}
	return b.once(result.lane, Instr{Kind: Call, Routine: r.Name, Args: regsOf(args), Imm: uint64(result.reg)})
}

// Program returns the program that does nothing but call r.
func (r *Routine) Program() *Program {
	b := NewBuilder()
	args := make([]Value, len(r.Params))
	for i, lane := range r.Params {
		args[i] = b.Input(lane)
	}
	b.Output(r.Call(args...))
	return b.Program()
}

// Routine returns p as a routine of one instruction.
func (p Primitive) Routine() *Routine {
	params := make([]Lane, p.Op.Arity())
	for i := range params {
		params[i] = p.From
	}
	return &Routine{Name: p.String(), Params: params, Body: func(args []Value) Value { return args[0].b.Apply(p, args...) }}
}
