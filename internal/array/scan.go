package array

import (
	"cmp"
	"fmt"
	"slices"

	"tensorctl/internal/array/scan"
	"tensorctl/internal/convert"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

// scanShare is the share of a band, as a divisor, that is scanned at once. It is small enough to stay in the cache.
const scanShare = 8

// Running is what a scan does with each element.
type Running = scan.Operation

// The scans.
const (
	RunningSum     = scan.Sum
	RunningProduct = scan.Product
)

// scanOp gives the running sums or products along an axis, in a dtype of 64-bit parts.
type scanOp struct {
	operation scan.Operation
	axis      int
}

func (op scanOp) key() string { return fmt.Sprint("scan ", op.operation, op.axis) }

// Scan returns the running sums or products along one of a's axes. They are computed in
// 64 bits and converted once to want or, if that is 0, to the dtype that NumPy gives them.
func (g *Graph) Scan(operation Running, a *Array, axis int, want tensor.DType) (*Array, error) {
	a, err := g.forArithmetic(a)
	if err != nil {
		return nil, err
	}
	if want == 0 && a.DType.Kind() >= tensor.Floating {
		want = a.DType
	}
	// NumPy converts each element first, which shows where that drops a fraction or an imaginary part.
	if want != 0 && want.Kind() < a.DType.Kind() {
		a = g.cast(a, want, g.Overflow)
	}
	wide := scanDType(a.DType, want)
	if _, err := a.Shape.Bytes(int64(wide.Size())); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s(%.300s)", operation, a.name)
	return g.Convert(g.add(node{name: name, dtype: wide, shape: a.Shape, op: scanOp{operation, axis}}, g.cast(a, wide, g.Overflow)), want)
}

// complexProduct is the last running product of each line, since reductions take the parts of a number one by one.
func (g *Graph) complexProduct(a *Array, how Reduction) (*Array, error) {
	lines, shape, err := g.Lines(a, how.Axes, how.KeepDims)
	if err != nil {
		return nil, err
	}
	axis, dtype := len(lines.Shape)-1, cmp.Or(how.DType, a.DType)
	length := lines.Shape[axis]
	if length == 0 {
		return g.Fill(literal.Float(1), dtype, shape)
	}
	products, err := g.Scan(RunningProduct, lines, axis, dtype)
	if err != nil {
		return nil, err
	}
	all := positions(products.Shape)
	return g.reshaped(g.addView(products, tensor.Layout{Shape: all.Shape[:axis], Strides: all.Strides[:axis], Offset: length - 1}), shape), nil
}

// Lines moves some axes, or all if that is nil, to the end, and joins them. It also returns the shape of a reduction along them.
func (g *Graph) Lines(a *Array, axes []int, keepDims bool) (_ *Array, reduced tensor.Shape, _ error) {
	chosen, err := tensor.Axes(axes, len(a.Shape))
	if err != nil {
		return nil, nil, a.problem(err)
	}
	var first, last []int
	var shape tensor.Shape
	length := int64(1)
	for axis, n := range a.Shape {
		if axes != nil && !slices.Contains(chosen, axis) {
			first, shape, reduced = append(first, axis), append(shape, n), append(reduced, n)
			continue
		}
		last, length = append(last, axis), length*n
		if keepDims {
			reduced = append(reduced, 1)
		}
	}
	if a, err = g.Transpose(a, append(first, last...)); err != nil {
		return nil, nil, err
	}
	return g.reshaped(a, append(shape, length)), reduced, nil
}

func scanDType(elements, want tensor.DType) tensor.DType {
	switch {
	case want.Kind() >= tensor.Floating:
		return tensor.Promote(want, tensor.Float64)
	case want == tensor.Int64 || want == tensor.Uint64:
		return want
	case elements.Signed() || elements == tensor.Bool:
		return tensor.Int64
	}
	return tensor.Uint64
}

// widen starts each line at its first element, and ends it where the window does.
func (op scanOp) widen(n *node, w window) window {
	lines := w.whole(op.axis, n.shape)
	lines.shape[op.axis] = w.start[op.axis] + (w.shape[op.axis]-1)*w.step[op.axis] + 1
	return lines
}

func (scanOp) needs(n *node, w window) []tensor.Layout { return []tensor.Layout{w.in(n.shape)} }

func (op scanOp) compute(g *Graph, r *result) (*source.Tensor, error) {
	f, err := g.newFeed(r.inputs[0])
	if err != nil {
		return nil, err
	}
	shape, dtype := r.window.shape, r.node.dtype
	// A walk in C order keeps a carry for each element of a row. If those are too many, it goes line by line.
	columns := shape[op.axis+1:].Count()
	if columns > g.bandBytes()/scan.CarryBytes {
		f.permute(axesEndingWith(op.axis, len(shape)))
		columns = 1
	}
	run := &scanRun{
		feed: f, result: r,
		scanner: scan.New(op.operation, dtype, shape[op.axis], columns, g.Overflow == convert.Saturate),
		bands:   tensor.Runs(f.job.Shape, max(g.bandBytes()/scanShare/int64(dtype.Size()), 1)),
	}
	r.runsJobs = true
	layout := positions(f.job.Shape).Permuted(inverse(f.axes))
	return &source.Tensor{DType: dtype, Layout: layout, Storage: source.Produced(r.bytes(), run.nextBand)}, f.prepare(run.bands.Box(0))
}

// scanRun is a scan in progress.
type scanRun struct {
	feed    *feed
	result  *result
	scanner *scan.Scanner
	bands   tensor.Grid
	next    int64 // the next band
	buffer  []byte
}

// nextBand returns some results, or none at the end. All workers compute the elements, and their commits pass the carries on.
func (s *scanRun) nextBand() ([]byte, error) {
	g, size := s.feed.graph, int64(s.result.node.dtype.Size())
	if s.next == s.bands.Len() {
		if count := s.scanner.Overflows.Count; count > 0 && g.Overflow == convert.Warn {
			g.warn(g.subject + fmt.Sprintf("%s; %d of %d results overflowed and wrapped", s.firstOverflow(), count, s.result.node.shape.Count()))
		}
		return nil, nil
	}
	box := s.bands.Box(s.next)
	if s.next == 0 {
		s.buffer = make([]byte, box.Shape.Count()*size)
	}
	s.next++
	first := positions(s.feed.job.Shape).At(box.Start)
	err := s.feed.run(box, func(start int64, tile []byte) func() error {
		finish := s.scanner.Take(first+start, s.buffer[start*size:][:len(tile)], tile)
		return func() error {
			finish()
			if s.scanner.Overflows.Count > 0 && g.Overflow == convert.Error {
				return fmt.Errorf("%s; take it as a float with %s, or wrap as NumPy does with --overflow wrap", s.firstOverflow(), s.result.node.asFloat())
			}
			return nil
		}
	})
	return s.buffer[:box.Shape.Count()*size], err
}

func (s *scanRun) firstOverflow() string {
	first, walk := s.scanner.Overflows, s.feed.job.Shape
	index := s.result.window.index(s.feed.index(make(tensor.Index, len(walk)), walk.Unravel(first.Position)))
	return fmt.Sprintf("%s: %s at index %s does not fit %s", s.result.node.name, first.Value, index, s.result.node.dtype)
}

// asFloat says how to ask for a node's totals as floats. In a program the flag would convert them too late.
func (n *node) asFloat() string {
	if n.inProgram {
		return "dtype=float64"
	}
	return "--dtype f64"
}
