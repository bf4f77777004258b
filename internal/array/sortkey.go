package array

import (
	"fmt"

	"tensorctl/internal/array/sort"
	"tensorctl/internal/convert"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/tensor"
)

// keyCode turns the elements of a real dtype into unsigned keys that sort as they do, and back with every bit kept.
type keyCode struct {
	dtype      tensor.DType
	elements   tensor.DType // differs for a small float, which is sorted as a float32 and so keeps no NaN's sign or payload
	descending bool
	keys       tensor.DType // uint32 or uint64
}

func (c keyCode) signBit() uint64 { return 1 << (8*c.dtype.Size() - 1) }
func (c keyCode) allBits() uint64 { return c.signBit()<<1 - 1 }

// nans returns how many NaNs there are of each sign. In the order of their bits they lie at
// both ends, so a key is less by this number, which wraps those at the start around to the end.
func (c keyCode) nans() uint64 {
	if c.dtype.Kind() != tensor.Floating {
		return 0
	}
	return 1<<(c.dtype.Digits()-1) - 1
}

// ties returns the keys of the two zeros, and those of the NaNs.
func (c keyCode) ties() []sort.Range {
	if c.dtype.Kind() != tensor.Floating {
		return nil
	}
	zero := c.signBit() - c.nans()
	return []sort.Range{{Least: zero - 1, Greatest: zero}, {Least: c.allBits() - 2*c.nans() + 1, Greatest: c.allBits()}}
}

// flips returns the bits to flip in every element.
func (c keyCode) flips() (bits uint64) {
	if c.dtype.Signed() {
		bits = c.signBit()
	}
	if c.descending {
		bits ^= c.allBits()
	}
	return bits
}

// recode turns elements into keys or back, by a routine if they are floats. One of 16 bits takes the upper half of its lane meanwhile.
func (c keyCode) recode(routine kernel.Family, x kernel.Value) kernel.Value {
	if c.dtype.Kind() != tensor.Floating {
		return x.Xor(x.Word(c.flips())).And(x.Word(c.allBits()))
	}
	unused := 8 * (x.Lane().Size() - c.dtype.Size())
	if unused == 0 {
		return routine.Call(x, x.Word(c.flips()), x.Word(c.nans()))
	}
	shift := x.Int(int64(unused))
	return routine.Call(x.Shl(shift), x.Word(c.flips()<<unused), x.Word(c.nans()<<unused)).ShrU(shift)
}

func (g *Graph) encodeKeys(a *Array, c keyCode) *Array {
	op := &mapOp{identity: fmt.Sprint("key ", c), body: func(b *convert.Builder, in []convert.Value) convert.Value {
		x := c.recode(convert.FloatToKey, b.Cast(in[0], c.dtype, convert.Wrap).As(c.dtype.Unsigned()).Re)
		return b.Cast(convert.Value{DType: c.dtype.Unsigned(), Re: x}, c.keys, convert.Wrap)
	}}
	return g.mapped(a.name, op, a.Shape, a)
}

func (g *Graph) decodeKeys(keys *Array, c keyCode) *Array {
	op := &mapOp{identity: fmt.Sprint("element of key ", c), body: func(b *convert.Builder, in []convert.Value) convert.Value {
		x := c.recode(convert.KeyToFloat, b.Cast(in[0], c.dtype.Unsigned(), convert.Wrap).Re)
		return b.Cast(convert.Value{DType: c.dtype.Unsigned(), Re: x}.As(c.dtype), c.elements, convert.Wrap)
	}}
	return g.mapped(keys.name, op, keys.Shape, keys)
}
