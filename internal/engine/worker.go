package engine

import (
	"slices"

	"tensorctl/internal/kernel"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// tile is n consecutive elements of the output.
type tile struct {
	band, box        tensor.Box // box lies inside band
	start, inBand, n int64      // start counts from the output's first element
}

// worker is what one goroutine keeps from tile to tile.
type worker struct {
	reader  source.Reader
	runner  kernel.Runner
	in, out [][]byte
	holds   []tensor.Layout // the view that each of in holds
	tallies []kernel.Tally
}

func (w *worker) prepare(r *run) (err error) {
	if w.runner != nil {
		return nil
	}
	program := r.job.Program
	if w.runner, err = r.Device.Compile(program, int(r.tile)); err != nil {
		return err
	}
	var buffers [][]byte
	for _, lane := range slices.Concat(program.Inputs, program.Outputs) {
		buffer, err := w.runner.Buffer(int(r.tile) * lane.Size())
		if err != nil {
			return err
		}
		buffers = append(buffers, buffer)
	}
	w.in, w.out = buffers[:len(program.Inputs)], buffers[len(program.Inputs):]
	w.holds = slices.Repeat([]tensor.Layout{{Offset: -1}}, len(w.in))
	w.tallies = make([]kernel.Tally, len(program.Checks))
	return nil
}

func (w *worker) readStreams(r *run, t tile, turn task, gate *turnstile) error {
	if !slices.ContainsFunc(r.feeds, func(f *feed) bool { return f.access == sequential }) {
		return nil
	}
	return turn.pass(gate, func() error { return w.read(r, t, sequential) })
}

// read fills the buffers of the feeds that have the given access.
func (w *worker) read(r *run, t tile, access access) error {
	for i, f := range r.feeds {
		if f.access != access {
			continue
		}
		if access == banded {
			copy(w.in[i], f.band[t.inBand*f.size():][:t.n*f.size()])
			continue
		}
		view := f.view.Slice(t.band).Slice(t.box)
		if held := w.holds[i]; held.Offset == view.Offset && slices.Equal(held.Shape, view.Shape) {
			continue // a broadcast operand is often the same for every tile
		}
		w.holds[i] = view
		if err := w.reader.Read(f.tensor, view, w.in[i], tensor.Dense(view.Shape, tensor.C)); err != nil {
			return err
		}
	}
	return nil
}

// compute takes a tile whose streams have been read as far as the sink.
func (w *worker) compute(r *run, t tile) (commit func() error, err error) {
	for _, access := range []access{direct, banded} {
		if err := w.read(r, t, access); err != nil {
			return nil, err
		}
	}
	if err := w.runner.Run(int(t.n), w.in, w.out, w.tallies); err != nil {
		return nil, err
	}
	if err := w.judge(r, t); err != nil {
		return nil, err
	}
	out := make([][]byte, len(w.out))
	for i, lane := range r.job.Program.Outputs {
		out[i] = w.out[i][:int(t.n)*lane.Size()]
	}
	return r.sink.Take(t.start, out)
}

// judge fails on the tile's first fatal check, and otherwise adds up its tallies.
func (w *worker) judge(r *run, t tile) error {
	program := r.job.Program
	failed := -1
	for check, tally := range w.tallies {
		if program.Checks[check].Fatal && tally.Count > 0 && (failed < 0 || tally.First < w.tallies[failed].First) {
			failed = check
		}
	}
	if failed >= 0 {
		first := w.tallies[failed].First
		elements := make([][]byte, len(w.in))
		for i, f := range r.feeds {
			elements[i] = w.in[i][first*f.size():][:f.size()]
		}
		return &CheckError{failed, r.job.Index(t.start + first), program.Witnesses(failed, elements)}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for check, tally := range w.tallies {
		r.tallies[check].Add(tally, t.start)
	}
	return nil
}
