package reduce

import (
	"cmp"
	"math"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/kernel"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// Reduction is a way of making one number of many.
type Reduction struct {
	Name             string
	ordered          bool // it needs an order, and an element
	positional       bool // it gives an index
	undefinedIfEmpty bool
	prepare          func(*reducer) method
}

// Reductions is all that there are.
var Reductions = []*Reduction{
	{Name: "sum", prepare: sum},
	{Name: "mean", undefinedIfEmpty: true, prepare: mean},
	{Name: "var", undefinedIfEmpty: true, prepare: variance(func(x float64) float64 { return x })},
	{Name: "std", undefinedIfEmpty: true, prepare: variance(math.Sqrt)},
	{Name: "norm", prepare: norm},
	{Name: "min", ordered: true, prepare: extremum(least)},
	{Name: "max", ordered: true, prepare: extremum(greatest)},
	{Name: "argmin", ordered: true, positional: true, prepare: extremum(least)},
	{Name: "argmax", ordered: true, positional: true, prepare: extremum(greatest)},
	{Name: "any", prepare: truth(greatest)},
	{Name: "all", prepare: truth(least)},
}

// Program returns what a device runs for each element of a dtype, or nil if that has no such reduction.
func (reduction *Reduction) Program(dtype tensor.DType) *kernel.Program {
	if reduction.ordered && dtype.Kind() == tensor.Complex {
		return nil
	}
	return reduction.prepare(&reducer{Request: Request{Reduction: reduction}, in: &source.Tensor{DType: dtype}}).program
}

// method is a Reduction for one dtype.
type method struct {
	program       *kernel.Program
	wide, natural tensor.DType // the first has one or two 64-bit words
	reads         tensor.DType // if set, what the elements are taken for
	// compute runs the job of a band and sets its results.
	compute func(job engine.Job, results int64, words []uint64) error
}

// by completes a method. The device makes numbers of each element; each of those
// is folded into a plane of states; and finish makes the results of the planes.
func by[N number, S state](r *reducer, m method, numbers func(*convert.Builder, convert.Value) []kernel.Value,
	folding folding[N, S], finish func(words []uint64, planes [][]S) error,
) method {
	b := convert.NewBuilder()
	for _, number := range numbers(b, b.Input(cmp.Or(m.reads, r.in.DType))) {
		b.Kernel().Output(number)
	}
	g := &gatherer[N, S]{folding: folding}
	m.program, m.compute = b.Kernel().Program(), func(job engine.Job, results int64, words []uint64) error {
		if err := g.gather(r.Folder, job, r.reduced, results); err != nil {
			return err
		}
		return finish(words, g.planes)
	}
	return m
}

// byFloats is by for the parts of elements, as float32 if that holds them. Those are summed
// as float64 all the same, but are half as much to move.
func byFloats[S state](r *reducer, m method, narrow folding[float32, S], wide folding[float64, S], finish func([]uint64, [][]S) error) method {
	dtype := tensor.Promote(r.in.DType, tensor.Float32)
	parts := func(b *convert.Builder, v convert.Value) []kernel.Value {
		return b.Cast(v, dtype, convert.Wrap).Numbers()
	}
	if dtype.Part() == tensor.Float32 {
		return by(r, m, parts, narrow, finish)
	}
	return by(r, m, parts, wide, finish)
}

// floatWord makes any NaN the one that every machine writes.
func floatWord(x float64) uint64 { return tensor.Float64.Round(x) }

// inexact returns the dtype of a mean.
func inexact(dtype tensor.DType) tensor.DType {
	if dtype.Kind() <= tensor.Integer {
		return tensor.Float64
	}
	return dtype
}

func sum(r *reducer) method {
	if r.in.DType.Kind() <= tensor.Integer {
		return integerSum(r)
	}
	return sumOver(r, 1)
}

func mean(r *reducer) method { return sumOver(r, float64(r.count)) }

func sumOver(r *reducer, divisor float64) method {
	m := method{wide: tensor.Promote(r.in.DType, tensor.Float64), natural: inexact(r.in.DType)}
	return byFloats(r, m, floatSums[float32]{}, floatSums[float64]{}, func(words []uint64, parts [][]floatSum) error {
		for part, sums := range parts {
			for i, s := range sums {
				words[i*len(parts)+part] = floatWord(s.value() / divisor)
			}
		}
		return nil
	})
}

func variance(finish func(float64) float64) func(*reducer) method {
	return func(r *reducer) method {
		m := method{wide: tensor.Float64, natural: inexact(r.in.DType).Part()}
		return byFloats(r, m, spreads[float32]{}, spreads[float64]{}, func(words []uint64, parts [][]spread) error {
			for i := range words {
				var squares float64
				for _, part := range parts {
					squares += part[i].squares
				}
				words[i] = floatWord(finish(squares / float64(r.count)))
			}
			return nil
		})
	}
}

func norm(r *reducer) method {
	square := func(b *convert.Builder, v convert.Value) []kernel.Value {
		parts := b.Widen(v)
		square := parts[0].Mul(parts[0])
		for _, part := range parts[1:] {
			square = square.Add(part.Mul(part))
		}
		return []kernel.Value{square}
	}
	m := method{wide: tensor.Float64, natural: inexact(r.in.DType).Part()}
	return by(r, m, square, floatSums[float64]{}, func(words []uint64, sums [][]floatSum) error {
		for i, s := range sums[0] {
			words[i] = floatWord(math.Sqrt(s.value()))
		}
		return nil
	})
}

// widest returns the 64-bit dtype that NumPy sums a real dtype in.
func widest(dtype tensor.DType) tensor.DType {
	switch {
	case dtype.Kind() == tensor.Floating:
		return tensor.Float64
	case dtype.Signed() || dtype == tensor.Bool:
		return tensor.Int64
	}
	return tensor.Uint64
}
