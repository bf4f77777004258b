package reduce

import (
	"slices"
	"sync"

	"tensorctl/internal/cpu"
	"tensorctl/internal/engine"
	"tensorctl/internal/kernel"
	"tensorctl/internal/strided"
	"tensorctl/internal/tensor"
)

// number is what a device makes of an element, or of one part of a complex one.
type number interface{ cpu.Key | cpu.Float }

// state is what has been gathered of the numbers that go into one result.
type state interface {
	floatSum | intSum | spread | extreme
}

// folding gathers numbers into states.
type folding[N number, S state] interface {
	// Rows sets each state from a row of x, which has len(into) rows.
	Rows(folds *cpu.Folds, into []S, x []N)
	// Columns sets each state from a column of x, which has len(into) columns.
	Columns(folds *cpu.Folds, into []S, x []N)
	// Merge adds states of count numbers to states of the earlier ones, which are at least one.
	Merge(into, later []S, earlier, count int64)
}

// walk is a dense tensor whose neighbouring axes of a kind are merged. They are
// by turns kept and reduced, and end with a kept, a reduced and a kept one.
type walk tensor.Shape

func newWalk(shape tensor.Shape, reduced []bool) walk {
	w := walk{1, 1, 1}
	for axis, n := range shape {
		switch last := len(w) - 1; {
		case !reduced[axis]:
			w[last] *= n
		case w[last] == 1:
			w[last-1] *= n
		case n > 1:
			w = append(w, n, 1)
		}
	}
	return w
}

// segment is a run of a walk that is some matrices, each of whose columns goes into one result.
type segment struct {
	matrices, rows, columns int64
	result                  int64 // the first column's; the others' follow
	earlier                 int64 // how many numbers each result has had before
}

// segment returns the longest that starts at an element and has at most limit.
func (w walk) segment(start, limit int64) segment {
	var s segment
	var at [3]int64 // on the last axes, fastest first
	kept, reduced := int64(1), int64(1)
	for back := range w {
		n := w[len(w)-1-back]
		i := start % n
		if start /= n; back < len(at) {
			at[back] = i
		}
		if back%2 == 0 {
			s.result, kept = s.result+i*kept, kept*n
		} else {
			s.earlier, reduced = s.earlier+i*reduced, reduced*n
		}
	}
	matrices, rows, columns := w[len(w)-3], w[len(w)-2], w[len(w)-1]
	s.matrices, s.rows, s.columns = 1, 1, min(columns-at[0], limit)
	if s.columns == columns {
		if s.rows = min(rows-at[1], limit/columns); s.rows == rows {
			s.matrices = min(matrices-at[2], limit/(rows*columns))
		}
	}
	return s
}

// gatherer folds a job's outputs, each into a plane of states.
type gatherer[N number, S state] struct {
	folding[N, S]
	planes [][]S
	spares sync.Pool // of *partial
}

// partial is one tile's contribution.
type partial[N number, S state] struct {
	segments []segment
	states   []S // plane by plane, and segment by segment
	folds    *cpu.Folds
	copier   strided.Copier
	turned   []byte
}

// gather leaves in the planes a state for each result. Tiles are folded at once,
// but merged in order, so that the threads change nothing.
func (g *gatherer[N, S]) gather(f Folder, job engine.Job, reduced []bool, results int64) error {
	if g.planes == nil {
		g.planes = make([][]S, len(job.Program.Outputs))
	}
	for i := range g.planes {
		g.planes[i] = slices.Grow(g.planes[i][:0], int(results))[:results]
	}
	// Merging takes turns, so it should be little of the work.
	const largestState, rowsInTile, mostColumns = 24, 16, 16 << 10
	w, lane := newWalk(job.Shape, reduced), job.Program.Outputs[0]
	size := lane.Size()
	rows, columns := w[len(w)-2], w[len(w)-1]
	if job.Width, job.Lends = int64(size), true; lane.IsFloat() {
		job.Width = 8 // float32 is cut, and so rounded, as the float64 that it becomes
	}
	job.Tile = min(columns, mostColumns) * rowsInTile * job.Width
	inState := max(min(rows, rowsInTile*mostColumns/max(columns, mostColumns)), 1) // about so many numbers, or more
	_, err := f.FoldInOrder(job, int64(len(g.planes))*(largestState/inState+1), func(start int64, out [][]byte) func() error {
		p, _ := g.spares.Get().(*partial[N, S])
		if p == nil {
			p = &partial[N, S]{folds: f.CPU.Folds(), copier: strided.Copier{CPU: f.CPU}}
		}
		p.segments, p.states = p.segments[:0], p.states[:0]
		for end := start + int64(len(out[0])/size); start < end; {
			s := w.segment(start, end-start)
			p.segments, start = append(p.segments, s), start+s.matrices*s.rows*s.columns
		}
		for _, plane := range out {
			g.fold(p, plane, lane)
		}
		return func() error {
			g.mergeIn(p)
			g.spares.Put(p)
			return nil
		}
	})
	return err
}

// worthTurning reports whether the matrices are quicker to turn than to fold by
// columns. For floats the answer decides the roundings, and must not change.
func (s segment) worthTurning(lane kernel.Lane) bool {
	strip := int64(cpu.StripBytes / lane.Size())
	return s.columns < 8 || !lane.IsFloat() && s.columns < strip && s.rows >= 4*strip
}

func (g *gatherer[N, S]) fold(p *partial[N, S], x []byte, lane kernel.Lane) {
	size := int64(lane.Size())
	for _, s := range p.segments {
		first, results, matrix := len(p.states), int(s.matrices*s.columns), s.rows*s.columns*size
		p.states = slices.Grow(p.states, results)[:first+results]
		into, numbers := p.states[first:], x[:s.matrices*matrix]
		switch x = x[len(numbers):]; {
		case s.columns == 1:
			g.Rows(p.folds, into, tensor.Elements[N](numbers))
		case s.worthTurning(lane):
			g.Rows(p.folds, into, tensor.Elements[N](p.turn(numbers, s, int(size))))
		default:
			for i := range s.matrices {
				g.Columns(p.folds, into[i*s.columns:][:s.columns], tensor.Elements[N](numbers[i*matrix:][:matrix]))
			}
		}
	}
}

// turn transposes each matrix in x.
func (p *partial[N, S]) turn(x []byte, s segment, size int) []byte {
	p.turned = slices.Grow(p.turned[:0], len(x))[:len(x)]
	from := tensor.Dense(tensor.Shape{s.matrices, s.rows, s.columns}, tensor.C).Permuted([]int{0, 2, 1})
	p.copier.Copy(size, p.turned, tensor.Dense(from.Shape, tensor.C), x, from)
	return p.turned
}

func (g *gatherer[N, S]) mergeIn(p *partial[N, S]) {
	states := p.states
	for _, plane := range g.planes {
		for _, s := range p.segments {
			later := states[:s.matrices*s.columns]
			if into := plane[s.result:][:len(later)]; s.earlier == 0 {
				copy(into, later)
			} else {
				g.Merge(into, later, s.earlier, s.rows)
			}
			states = states[len(later):]
		}
	}
}
