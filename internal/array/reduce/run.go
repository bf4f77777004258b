package reduce

import (
	"cmp"
	"fmt"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// A band is the results that are computed together. It has at most so many.
const maxBandResults = 1 << 18

// Elements are what a reduction folds: an elementwise computation over stored tensors.
type Elements struct {
	DType tensor.DType
	Shape tensor.Shape
	// Inputs are none or many, and each has the Shape, with a stride of 0 where it is
	// broadcast. The caller finishes and closes their storage.
	Inputs []*source.Tensor
	// Build calls b.Input for each of the Inputs in order, and may add checks. Start calls it at most once.
	// Leave it nil if the elements are the only input as it is, which can then be folded where it lies.
	Build func(b *convert.Builder) convert.Value
	// Program, if set, may return what build gave for an earlier run, so that Build is not called.
	// That must have been of the same Request but for its axes, with a Build that did the same.
	Program func(build func() *kernel.Program) *kernel.Program
}

func afresh(build func() *kernel.Program) *kernel.Program { return build() }

// Caller is how a reduction reports to whoever started it. Its functions run on
// the goroutine that is reading the results.
type Caller struct {
	Name string // of the reduction in messages, such as "sum(a.npy)"
	Warn func(message string)
	// AsFloat, if set, is what the user writes for results in float64, in place of the flag.
	AsFloat string
	// Locate, if set, turns the index of a result into the one that messages show.
	Locate func(tensor.Index) tensor.Index
	// Explain, if set, makes the error for a fatal check of Build, whose Index is in the
	// elements' shape. Otherwise that is wrapped under the Name. A bare CheckError must not be
	// returned, since a job that reads the results would take it for its own.
	Explain func(failed *engine.CheckError) error
	// Done, if set, is given a tally for each check of Build when the results have been
	// read to their end or finished. If it fails, so does that call.
	Done func(tallies []Tally) error
}

// Tally says how often a check was set and, if at all, where in the elements the walk first met it.
type Tally struct {
	Count int64
	First tensor.Index
}

// Run is a reduction in progress.
type Run struct {
	// Results is a stream in the plan's wide dtype and in C or Fortran order, which
	// is computed band by band as it is read. The caller finishes and closes it.
	Results *source.Tensor

	folder Folder
	plan   *Plan
	caller Caller
	method method
	// These two are for making the method.
	program     func(build func() *kernel.Program) *kernel.Program
	mayOverflow bool // so results must be finished in order, for the messages

	// The walk visits the elements in the C order of these axes.
	axes    []int
	shape   tensor.Shape
	reduced []bool
	inputs  []*source.Tensor

	bands     tensor.Grid
	next      int64  // the next band
	done      int64  // the number of results before it
	words     []byte // the last band's results
	tallies   []Tally
	overflows overflows
}

// Start prepares a plan for elements of its dtype and shape, and reads nothing yet.
// Before Results is read, the caller must spool each stream for which ReadsInOrder is false.
func (f Folder) Start(plan *Plan, elements Elements, caller Caller) *Run {
	f.Progress = cmp.Or(f.Progress, new(engine.Progress))
	r := &Run{folder: f, plan: plan, caller: caller, program: elements.Program}
	if r.program == nil {
		r.program = afresh
	}
	r.method = plan.request.method(r, elements.Build)
	r.tallies = make([]Tally, len(r.method.program.Checks))

	order := cheaperOrder(elements.Inputs)
	r.axes = walkAxes(plan.reduced, order, r.method.indexed)
	r.shape = tensor.Dense(elements.Shape, tensor.C).Permuted(r.axes).Shape
	kept := slices.Clone(r.shape)
	for i, axis := range r.axes {
		r.reduced = append(r.reduced, plan.reduced[axis])
		if plan.reduced[axis] {
			kept[i] = 1
		}
	}
	for _, input := range elements.Inputs {
		walked := *input
		walked.Layout = input.Layout.Permuted(r.axes)
		r.inputs = append(r.inputs, &walked)
	}
	if plan.Shape.Count() > 0 {
		r.bands = tensor.Runs(kept, cmp.Or(f.BandResults, r.bandResults(kept)))
	}
	size := plan.Shape.Count() * int64(plan.Wide.Size())
	r.Results = &source.Tensor{DType: plan.Wide, Layout: tensor.Dense(plan.Shape, order), Storage: source.Produced(size, r.nextBand)}
	return r
}

// bandResults returns how many results a band has. Small bands leave less garbage, but
// a stream has to be spooled unless one band holds all the results that its rows go into.
func (r *Run) bandResults(kept tensor.Shape) int64 {
	memory := r.folder.Sizes().Workers
	fitting := func(bytes int64) int64 { return min(max(bytes/r.method.resultBytes, 1), maxBandResults) }
	hasStream := slices.ContainsFunc(r.inputs, func(in *source.Tensor) bool { return source.Sequential(in.Storage) })
	if first := slices.Index(r.reduced, true); hasStream && first >= 0 && kept[first:].Count() <= fitting(memory) {
		return max(kept[first:].Count(), fitting(memory/4))
	}
	return fitting(memory / 4)
}

// cheaperOrder returns Fortran if most of the inputs' bytes are stored in that order.
func cheaperOrder(inputs []*source.Tensor) tensor.Order {
	var lead float64 // of Fortran over C
	for _, input := range inputs {
		axes := input.Layout.FastestFirst()
		bytes := float64(input.Layout.Distinct().Shape.Count()) * float64(input.DType.Size())
		switch {
		case len(axes) < 2:
		case slices.IsSorted(axes):
			lead += bytes
		default:
			lead -= bytes
		}
	}
	if lead > 0 {
		return tensor.Fortran
	}
	return tensor.C
}

// walkAxes lists the axes from slowest to fastest. If a result depends on its elements'
// indexes, the reduced axes stay in C order among themselves.
func walkAxes(reduced []bool, order tensor.Order, indexed bool) []int {
	var axes, reducedAxes []int
	for axis := range reduced {
		axes = append(axes, axis)
		if reduced[axis] {
			reducedAxes = append(reducedAxes, axis)
		}
	}
	if order == tensor.Fortran {
		slices.Reverse(axes)
	}
	for i, axis := range axes {
		if indexed && reduced[axis] {
			axes[i], reducedAxes = reducedAxes[0], reducedAxes[1:]
		}
	}
	return axes
}

// ReadsInOrder reports whether the run reads the storage of an input only forwards, as a stream requires.
func (r *Run) ReadsInOrder(input int) bool {
	if r.shape.Count() == 0 {
		return true
	}
	in := r.inputs[input]
	stream := source.Pending(in.Storage)
	shared := stream != nil && slices.ContainsFunc(r.inputs, func(other *source.Tensor) bool {
		return other != in && source.Pending(other.Storage) == stream
	})
	first, _ := r.box(0)
	return !shared && in.Layout.Ascending() && tensor.Dense(r.shape, tensor.C).Slice(first).Contiguous()
}

// box returns the elements that go into a band, and how many results that has.
func (r *Run) box(band int64) (_ tensor.Box, results int64) {
	box := r.bands.Box(band)
	results = box.Shape.Count()
	for axis, reduced := range r.reduced {
		if reduced {
			box.Shape[axis] = r.shape[axis]
		}
	}
	return box, results
}

// nextBand returns some results, or none at the end.
func (r *Run) nextBand() ([]byte, error) {
	if r.done == r.plan.Shape.Count() {
		return nil, r.end()
	}
	box, results := r.box(r.next)
	job := engine.Job{Program: r.method.program, Shape: box.Shape, Finish: engine.FinishLater}
	for _, input := range r.inputs {
		part := *input
		part.Layout = input.Layout.Slice(box)
		job.Inputs = append(job.Inputs, &part)
		if r.next == 0 {
			r.folder.Progress.Foreseen.Add(r.shape.Count() * int64(input.DType.Size()))
		}
	}
	size := int(results) * r.plan.Wide.Size()
	r.words = slices.Grow(r.words[:0], size)[:size]
	tallies, err := r.method.accumulate(job, results, tensor.Elements[uint64](r.words))
	// A wrapped CheckError is from another job, whose results are one of the inputs.
	if failed, ok := err.(*engine.CheckError); ok { //nolint:errorlint // see above
		return nil, r.explain(failed, box)
	} else if err != nil {
		return nil, err
	}
	r.addTallies(tallies, box)
	err = r.method.finish()
	r.next++
	r.done += results
	return r.words, err
}

func (r *Run) explain(failed *engine.CheckError, band tensor.Box) error {
	failed.Index = r.elementIndex(band, failed.Index)
	if r.caller.Explain == nil {
		return fmt.Errorf("%s: %w", r.caller.Name, failed)
	}
	return r.caller.Explain(failed)
}

func (r *Run) addTallies(tallies []kernel.Tally, band tensor.Box) {
	for check, tally := range tallies {
		total := &r.tallies[check]
		if tally.Count == 0 {
			continue
		}
		if first := r.elementIndex(band, band.Shape.Unravel(tally.First)); total.Count == 0 || slices.Compare(first, total.First) < 0 {
			total.First = first
		}
		total.Count += tally.Count
	}
}

// elementIndex turns an index within a band of the walk into one in the elements' shape.
func (r *Run) elementIndex(band tensor.Box, within tensor.Index) tensor.Index {
	index := make(tensor.Index, len(r.axes))
	for i, axis := range r.axes {
		index[axis] = band.Start[i] + within[i]
	}
	return index
}

// resultIndex returns the index of the current band's i'th result.
func (r *Run) resultIndex(i int) tensor.Index {
	index := engine.Job{Shape: r.plan.Shape, Order: r.Results.Layout.Order()}.Index(r.done + int64(i))
	if r.caller.Locate != nil {
		index = r.caller.Locate(index)
	}
	return index
}

func (r *Run) end() error {
	if r.caller.Done != nil {
		if err := r.caller.Done(r.tallies); err != nil {
			return err
		}
	}
	switch request := r.plan.request; {
	case !request.averages || r.done == 0:
		r.warnOfOverflow()
	case r.plan.count == 0 && request.DDof >= 0:
		r.caller.Warn(r.caller.Name + ": there are no elements to go by, so it is NaN")
	case float64(r.plan.count) <= request.DDof:
		r.caller.Warn(fmt.Sprintf("%s: ddof %v leaves no degrees of freedom, so it is infinite or NaN", r.caller.Name, request.DDof))
	}
	return nil
}
