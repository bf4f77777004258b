package reduce

import (
	"math"
	"unsafe"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/tensor"
)

// Reduction is a way of making one number of many.
type Reduction struct {
	Name       string
	compares   bool // it needs an order, and an element
	onlyReal   bool // its parts cannot be folded one by one
	givesIndex bool
	averages   bool // it divides by the number of elements
	// dtypes returns NumPy's dtype for the results, and the one in which they are produced.
	dtypes func(elements, want tensor.DType) (natural, wide tensor.DType)
	method func(*Run, buildFunc) method
}

// Reductions is all that there are.
var Reductions = []*Reduction{
	{Name: "sum", dtypes: sumDTypes, method: sum},
	{Name: "prod", onlyReal: true, dtypes: sumDTypes, method: product},
	{Name: "mean", averages: true, dtypes: meanDTypes, method: mean},
	{Name: "var", averages: true, dtypes: magnitudeDTypes, method: variance(squareSum.over)},
	{Name: "std", averages: true, dtypes: magnitudeDTypes, method: variance(squareSum.rootOver)},
	{Name: "norm", dtypes: magnitudeDTypes, method: norm},
	{Name: "min", compares: true, dtypes: sameDTypes, method: extremum(least)},
	{Name: "max", compares: true, dtypes: sameDTypes, method: extremum(greatest)},
	{Name: "argmin", compares: true, givesIndex: true, dtypes: indexDTypes, method: extremum(least)},
	{Name: "argmax", compares: true, givesIndex: true, dtypes: indexDTypes, method: extremum(greatest)},
	{Name: "any", dtypes: truthDTypes, method: truth(greatest)},
	{Name: "all", dtypes: truthDTypes, method: truth(least)},
}

// Program returns what a device runs for each stored element of a dtype, or nil if that has no such reduction.
func (reduction *Reduction) Program(dtype tensor.DType) *kernel.Program {
	plan, err := Request{Reduction: reduction}.Plan(dtype, tensor.Shape{})
	if err != nil {
		return nil
	}
	return reduction.method(&Run{plan: plan, program: afresh}, nil).program
}

func sumDTypes(elements, want tensor.DType) (natural, wide tensor.DType) {
	switch {
	case elements.Kind() >= tensor.Floating:
		return meanDTypes(elements, want)
	case want.Kind() >= tensor.Floating:
		return widest(elements), tensor.Float64
	case want.Size() == 8:
		return widest(elements), want
	}
	return widest(elements), widest(elements)
}

func meanDTypes(elements, _ tensor.DType) (natural, wide tensor.DType) {
	if elements.Kind() <= tensor.Integer {
		return tensor.Float64, tensor.Float64
	}
	return elements, tensor.Promote(elements, tensor.Float64)
}

func magnitudeDTypes(elements, want tensor.DType) (natural, wide tensor.DType) {
	natural, _ = meanDTypes(elements, want)
	return natural.Part(), tensor.Float64
}

func sameDTypes(elements, _ tensor.DType) (natural, wide tensor.DType) {
	return elements, widest(elements)
}

func indexDTypes(_, _ tensor.DType) (natural, wide tensor.DType) { return tensor.Int64, tensor.Int64 }

func truthDTypes(_, _ tensor.DType) (natural, wide tensor.DType) { return tensor.Bool, tensor.Uint64 }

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

// buildFunc is Elements.Build.
type buildFunc func(*convert.Builder) convert.Value

// orStored returns build, or if that is nil, what reads the only input as a dtype.
func (build buildFunc) orStored(dtype tensor.DType) buildFunc {
	if build != nil {
		return build
	}
	return func(b *convert.Builder) convert.Value { return b.Input(dtype) }
}

// method is a Reduction for one run.
type method struct {
	program     *kernel.Program
	indexed     bool  // a result depends on the indexes of its elements
	resultBytes int64 // the memory that each result of a band takes
	// accumulate runs the job of a band. After finish, words has one or two for each of its results.
	accumulate func(job engine.Job, results int64, words []uint64) ([]kernel.Tally, error)
	finish     func() error
}

// newMethod makes a method of three steps. The device runs numbers for each element;
// each of its values is folded into a plane of states; and finish makes results of the planes.
func newMethod[N number, S state](r *Run, numbers func(*convert.Builder) []kernel.Value,
	fold fold[N, S], finish func(words []uint64, planes [][]S) error,
) method {
	program := r.program(func() *kernel.Program {
		b := convert.NewBuilder()
		for _, output := range numbers(b) {
			b.Kernel().Output(output)
		}
		return b.Kernel().Program()
	})
	planes := len(program.Outputs)
	a := &accumulator[N, S]{
		fold: fold, count: r.plan.count, planes: make([][]S, planes), held: make([][]N, planes),
		finish: finish, eager: planes == 1 && !r.mayOverflow,
	}
	planeBytes := int64(unsafe.Sizeof(*new(S))) + 8
	if fold.Rounds() {
		// Numbers are held until their block is whole. Folding it then takes a second state, and the loops' scratch.
		planeBytes += a.heldRows()*int64(unsafe.Sizeof(N(0))) + int64(unsafe.Sizeof(*new(S))) + cpu.BlockScratchBytes
	}
	return method{
		program:     program,
		indexed:     fold.Rounds() || r.plan.request.givesIndex,
		resultBytes: int64(planes) * planeBytes,
		accumulate: func(job engine.Job, results int64, words []uint64) ([]kernel.Tally, error) {
			return a.run(r.folder, job, newWalk(job.Shape, r.reduced), results, words)
		},
		finish: a.finishRest,
	}
}

// floatParts returns the parts of elements, which are float32 if that holds them. Those
// are summed as float64 all the same, but are half as much to move.
func floatParts(r *Run, build buildFunc) (parts func(*convert.Builder) []kernel.Value, areFloat32 bool) {
	dtype := tensor.Promote(r.plan.dtype, tensor.Float32)
	return func(b *convert.Builder) []kernel.Value {
		return b.Cast(build.orStored(r.plan.dtype)(b), dtype, convert.Wrap).Numbers()
	}, dtype.Part() == tensor.Float32
}

// floatMethod is newMethod for the floatParts.
func floatMethod[S state](r *Run, build buildFunc, narrow fold[float32, S], wide fold[float64, S], finish func([]uint64, [][]S) error) method {
	parts, areFloat32 := floatParts(r, build)
	if areFloat32 {
		return newMethod(r, parts, narrow, finish)
	}
	return newMethod(r, parts, wide, finish)
}

// floatWord makes any NaN the one that every machine writes.
func floatWord(x float64) uint64 {
	if math.IsNaN(x) {
		return nanWord
	}
	return math.Float64bits(x)
}

var nanWord = tensor.Float64.Round(math.NaN())

func sum(r *Run, build buildFunc) method {
	if r.plan.dtype.Kind() <= tensor.Integer {
		// Fewer than 2^31 numbers of 32 bits fit 64 bits, unless those lose the sign.
		r.mayOverflow = !r.plan.dtype.FitsFloat64() || r.plan.count >= 1<<31 || r.plan.dtype.Signed() && r.plan.Wide == tensor.Uint64
		return integerSum(r, build, r.narrow)
	}
	return floatSumOver(r, build, 1)
}

func mean(r *Run, build buildFunc) method {
	count := float64(r.plan.count)
	if r.plan.dtype.Kind() <= tensor.Integer {
		return integerSum(r, build, func(s intSum, _ int) (uint64, error) {
			return floatWord(s.float(tensor.Float64) / count), nil
		})
	}
	return floatSumOver(r, build, count)
}
