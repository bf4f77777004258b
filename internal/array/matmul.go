package array

import (
	"fmt"
	"math/big"
	"slices"

	"tensorctl/internal/array/matmul"
	"tensorctl/internal/convert"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/ops"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

// matMulOp sums the products of two real inputs over their last axes. The inputs have
// the node's axes before those, each with the node's length or with length 1.
type matMulOp struct {
	anyWindow
	summed int // how many axes
}

func (op matMulOp) key() string { return fmt.Sprint("matmul ", op.summed) }

func (matMulOp) storesInputs() {}

// Contract returns the sums of a*b over so many last axes, which must have the same lengths in both. The others broadcast.
// It is a matrix product where the result's last axes belong to one operand alone, and those before them to the other.
func (g *Graph) Contract(a, b *Array, summed int) (*Array, error) {
	name := "matmul(" + names([]*Array{a, b}, ", ") + ")"
	a, err := g.forArithmetic(a)
	if err != nil {
		return nil, err
	}
	if b, err = g.forArithmetic(b); err != nil {
		return nil, err
	}
	dtype := tensor.Promote(a.DType, b.DType)
	both, err := tensor.Broadcast(a.Shape, b.Shape)
	if err != nil {
		return nil, err
	}
	if _, err := both.Bytes(1); err != nil {
		return nil, fmt.Errorf("%s has too many terms: %w", name, err)
	}
	shape := both[:len(both)-summed]
	if both.Count() == 0 {
		return g.Fill(literal.Integer(new(big.Int)), dtype, shape)
	}
	aligned := func(x *Array) *Array {
		return g.reshaped(x, append(slices.Repeat(tensor.Shape{1}, len(both)-len(x.Shape)), x.Shape...))
	}
	if dtype.Kind() == tensor.Complex {
		return g.contractComplex(g.cast(aligned(a), dtype, convert.Wrap), g.cast(aligned(b), dtype, convert.Wrap), summed)
	}
	return g.add(node{name: name, dtype: dtype, shape: shape, op: matMulOp{summed: summed}}, aligned(a), aligned(b)), nil
}

// contractComplex is one real product. Against the parts of a, those of conj(b) give the real part of the result,
// and those of b, swapped, give the imaginary part.
func (g *Graph) contractComplex(a, b *Array, summed int) (*Array, error) {
	kept := len(a.Shape) - summed
	dtype := a.DType
	parts := func(x *Array) (*Array, error) {
		return g.Bitcast(g.reshaped(x, slices.Concat(x.Shape[:kept], tensor.Shape{1}, x.Shape[kept:], tensor.Shape{1})), dtype.Part())
	}
	// The new axis of the result must follow those of b to be one of its columns.
	for axis := range slices.Backward(a.Shape[:kept]) {
		if a.Shape[axis] > 1 || b.Shape[axis] > 1 {
			if b.Shape[axis] == 1 {
				a, b = b, a
			}
			break
		}
	}
	conjugate, err := g.Apply(ops.Named("conj"), 0, b)
	if err != nil {
		return nil, err
	}
	swapped := g.mapped(b.name, &mapOp{identity: "swap parts", body: func(_ *convert.Builder, in []convert.Value) convert.Value {
		return convert.FromParts(dtype, in[0].Im, in[0].Re)
	}}, b.Shape, b)
	factors := []*Array{a, conjugate, swapped}
	for i, factor := range factors {
		if factors[i], err = parts(factor); err != nil {
			return nil, err
		}
	}
	right, err := g.Concat(factors[1:], kept, 0)
	if err != nil {
		return nil, err
	}
	pairs, err := g.Contract(factors[0], right, summed+1)
	if err != nil {
		return nil, err
	}
	if pairs, err = g.Bitcast(pairs, dtype); err != nil {
		return nil, err
	}
	return g.reshaped(pairs, pairs.Shape[:kept]), nil
}

func (op matMulOp) needs(n *node, w window) []tensor.Layout {
	var needs []tensor.Layout
	for _, in := range n.in {
		part := wholeWindow(in.shape)
		for axis := range n.shape {
			if in.shape[axis] > 1 {
				part.start[axis], part.step[axis], part.shape[axis] = w.start[axis], w.step[axis], w.shape[axis]
			}
		}
		needs = append(needs, part.in(in.shape))
	}
	return needs
}

func (op matMulOp) compute(g *Graph, r *result) (*source.Tensor, error) {
	shape := slices.Concat(r.window.shape, r.node.in[0].shape[len(r.node.shape):])
	var operands []*source.Tensor
	var storages []source.Storage
	for _, input := range r.inputs {
		t, err := g.tensorOf(input)
		if err != nil {
			return nil, err
		}
		t.Layout = t.Layout.BroadcastTo(shape)
		operands, storages = append(operands, t), append(storages, t.Storage)
	}
	if err := source.EachStream(storages, g.Engine.SpoolStream); err != nil {
		return nil, err
	}
	for i, t := range operands {
		if mapped, pages := t.WithPages(matmul.ReadAtOnce(g.Engine)); pages != nil {
			operands[i], r.mappings = mapped, append(r.mappings, pages)
		}
	}
	r.runsJobs = true
	return matmul.Start(g.Engine, g.CPU, matmul.Request{
		A: operands[0], B: operands[1], Summed: op.summed, DType: r.node.dtype,
		PrefersC: r.written || r.readers > 1,
		Overflow: g.Overflow, Overflowed: func(o matmul.Overflows) error { return g.productOverflowed(r, o) },
	})
}

func (g *Graph) productOverflowed(r *result, o matmul.Overflows) error {
	n := r.node
	first := o.Value.String()
	if len(n.shape) > 0 {
		first += " at index " + r.window.index(o.Index).String()
	}
	problem := fmt.Sprintf("%s: %s does not fit %s", n.name, first, withRange(n.dtype))
	if g.Overflow == convert.Warn {
		g.warn(g.subject + fmt.Sprintf("%s; %d of %d elements overflowed and wrapped", problem, o.Count, n.shape.Count()))
		return nil
	}
	wider := tensor.Float64
	if n.dtype.Size() < 8 {
		wider = tensor.Promote(n.dtype, tensor.Int32)
	}
	if wider == n.dtype {
		wider = tensor.Int64
	}
	return fmt.Errorf("%s; widen an operand with %s(...), or wrap as NumPy does with --overflow wrap", problem, wider)
}
