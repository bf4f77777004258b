package reduce

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/files"
	"tensorctl/internal/operand"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// usualBand is how many results are gathered at once.
const usualBand = 1 << 18

// Request is a reduction along axes.
type Request struct {
	*Reduction
	Axes     []int // nil for all
	KeepDims bool
	// Want is the dtype that the result will be converted to, or 0 for NumPy's.
	Want     tensor.DType
	Overflow convert.Policy // for a sum of integers
	Warn     func(message string)
	Band     int64 // if set, in place of the usual. It may change a last digit.
}

// reducer is one run of a Request.
type reducer struct {
	Folder
	Request
	name    string
	in      *source.Tensor // with its axes in the order of the walk
	reduced []bool         // for each of those
	count   int64          // of the elements that go into a result
	results tensor.Layout  // in which they are made

	method
	bands      tensor.Grid
	next       int64  // band
	done       int64  // results
	words      []byte // the last band's
	overflowed overflows
}

// Along returns the results in a wide dtype, which are computed as they are
// read, and the dtype that NumPy gives them.
func (f Folder) Along(in *operand.Operand, request Request) (_ *operand.Operand, natural tensor.DType, err error) {
	r := &reducer{Folder: f, Request: request, name: fmt.Sprintf("%s(%s)", request.Name, in.Name)}
	r.Progress = cmp.Or(r.Progress, new(engine.Progress))
	if r.in, err = in.Tensor(); err != nil {
		return nil, 0, err
	}
	if err := r.plan(); err != nil {
		return nil, 0, fmt.Errorf("%s of shape %s: %w", in.Name, in.Shape, err)
	}
	size, err := r.results.Shape.Bytes(int64(r.wide.Size()))
	if err != nil {
		return nil, 0, files.Named(r.name, err)
	}
	if r.count == 0 && size > 0 && r.undefinedIfEmpty {
		r.Warn(r.name + ": there are no elements to go by, so it is NaN")
	}
	result := operand.Dense(r.name, r.wide, r.results.Shape, source.Produced(size, r.nextBand))
	return result.Through(r.results), r.natural, nil
}

func (r *reducer) plan() error {
	layout := r.in.Layout
	axes, err := tensor.Axes(r.Axes, len(layout.Shape))
	if err != nil {
		return err
	}
	results := tensor.Shape{}
	r.count = 1
	for axis, n := range layout.Shape {
		r.reduced = append(r.reduced, r.Axes == nil || slices.Contains(axes, axis))
		if r.reduced[axis] {
			r.count, n = r.count*n, 1
		}
		if r.KeepDims || !r.reduced[axis] {
			results = append(results, n)
		}
	}
	switch {
	case r.ordered && r.in.DType.Kind() == tensor.Complex:
		return fmt.Errorf("complex numbers have no order, so no %s; take their abs or real first", r.Name)
	case r.ordered && r.count == 0:
		return fmt.Errorf("an empty axis has no %s", r.Name)
	case r.positional && r.Axes != nil && len(r.Axes) != 1:
		return errors.New(r.Name + " takes one axis, or none for an index in C order")
	}

	// A tensor in Fortran order is walked as it is stored, unless its C order is what is counted in.
	order := tensor.C
	if by := layout.FastestFirst(); len(by) > 1 && slices.IsSorted(by) && (!r.positional || r.Axes != nil) {
		order, r.in.Layout = tensor.Fortran, layout.Transposed()
		slices.Reverse(r.reduced)
	}
	r.results, r.method = tensor.Dense(results, order), r.prepare(r)
	return nil
}

// box returns the elements that go into a band, and how many results that has.
func (r *reducer) box(band int64) (_ tensor.Box, results int64) {
	box := r.bands.Box(band)
	results = box.Shape.Count()
	for axis, reduced := range r.reduced {
		if reduced {
			box.Shape[axis] = r.in.Layout.Shape[axis]
		}
	}
	return box, results
}

// start cuts the results into bands, and copies a stream that would not come band by band.
func (r *reducer) start() error {
	shape := r.in.Layout.Shape
	kept := slices.Clone(shape)
	for axis, reduced := range r.reduced {
		if reduced {
			kept[axis] = 1
		}
	}
	r.bands = tensor.Runs(kept, cmp.Or(r.Band, usualBand))
	r.Progress.Foreseen.Add(shape.Count() * int64(r.in.DType.Size()))
	if first, _ := r.box(0); !r.in.Layout.Ascending() || !tensor.Dense(shape, tensor.C).Slice(first).Contiguous() {
		return r.SpoolStream(r.in.Storage)
	}
	return nil
}

func (r *reducer) nextBand() ([]byte, error) {
	if r.done == r.results.Shape.Count() {
		err := r.in.Storage.Finish()
		if err == nil {
			r.warnOfOverflow()
		}
		return nil, err
	}
	if r.next == 0 {
		if err := r.start(); err != nil {
			return nil, err
		}
	}
	box, results := r.box(r.next)
	part := *r.in
	part.Layout = part.Layout.Slice(box)
	size := int(results) * r.wide.Size()
	r.words = slices.Grow(r.words[:0], size)[:size]
	err := r.compute(engine.Job{Program: r.program, Inputs: []*source.Tensor{&part}, Shape: box.Shape, Partial: true}, results, tensor.Elements[uint64](r.words))
	r.next, r.done = r.next+1, r.done+results
	return r.words, err
}

// index returns the place of a result in the current band.
func (r *reducer) index(result int) tensor.Index {
	return engine.Job{Shape: r.results.Shape, Order: r.results.Order()}.Index(r.done + int64(result))
}
