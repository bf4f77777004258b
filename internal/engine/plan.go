package engine

import (
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

const (
	// maxOverhead is how many times slower than one plain read it may be to read an input in parts.
	maxOverhead = 4
	// maxSpread is how many times the cost of reading a band its pages may span, for mapping them to pay.
	maxSpread = 8
	// maxMappings bounds resident memory, since each mapping keeps several MiB.
	maxMappings = 4
	// minChunksPerWorker is how many chunks of a band each worker needs, so that all end at about the same time.
	minChunksPerWorker = 4
)

// access is how a worker gets a tile of an input.
type access uint8

const (
	direct     access = iota // the worker reads it
	sequential               // the worker reads it from a stream, when its turn comes
	mapped                   // the worker gathers it from the page cache, or uses it where it lies there
	periodic                 // the input repeats within a tile, so each worker reads it once
	resident                 // the worker uses it where it lies in memory
	banded                   // all workers first rearrange a band of many tiles
)

// input is one of the job's inputs, with the plan for reading it.
type input struct {
	tensor *source.Tensor
	view   tensor.Layout // has the run's shape
	period int64         // the number of elements after which the view repeats
	access access

	memory     []byte          // if resident
	band       source.Scratch  // if banded
	mapping    *source.Mapping // if mapped, and sometimes if banded
	transposed *source.Block   // holds tensor, if the input had to be copied in the job's order
}

func (in *input) size() int64 { return int64(in.tensor.DType.Size()) }

// scattered reports whether reading the input in parts of limit elements would waste most of the time.
func (in *input) scattered(limit int64) bool {
	parts := tensor.Runs(in.view.Shape, limit)
	inParts := float64(parts.Len()) * in.tensor.Cost(in.view.Slice(parts.Box(0)))
	ideal := float64(parts.Len()) * in.tensor.Cost(tensor.Dense(parts.Block, tensor.C))
	return inParts > maxOverhead*max(ideal, in.tensor.Cost(in.view))
}

// Scattered reports whether reading t tile by tile, in C order, would waste most of the time.
func (e Engine) Scattered(t *source.Tensor) bool {
	in := input{tensor: t, view: t.Layout}
	return t.Layout.Shape.Count() > 0 && in.scattered(e.Sizes().Tile/in.size())
}

// plan decides the lengths of tiles, chunks and bands, the number of workers, and the
// access to each input. It copies the inputs that cannot be read where they are.
func (r *run) plan() error {
	limits := r.Sizes()
	r.hints = r.sink.Hints()
	r.shape = r.job.inOrder(tensor.Dense(r.job.Shape, r.job.Order)).Shape
	r.Progress.Total.Add(r.shape.Count() * r.progressBytes)
	for _, t := range r.job.Inputs {
		view := r.job.inOrder(t.Layout.BroadcastTo(r.job.Shape))
		if stream := source.Pending(t.Storage); stream != nil && stream.Parallel != nil && view.Contiguous() {
			t = &source.Tensor{DType: t.DType, Layout: t.Layout, Storage: stream.Parallel}
		}
		r.inputs = append(r.inputs, &input{tensor: t, view: view, period: view.Period()})
	}

	r.chooseTile(limits)
	r.workers = make([]worker, r.workerCount(limits))
	if err := r.spoolStreams(); err != nil {
		return err
	}
	for _, in := range r.inputs {
		r.chooseAccess(in)
	}
	if err := r.chooseBand(limits); err != nil {
		return err
	}
	r.chooseChunk(limits)
	for _, in := range r.inputs {
		if in.access == mapped {
			in.mapping.KeepResident(int64(len(r.workers)) * r.chunk)
		}
	}
	return nil
}

// spoolStreams copies the streams that do not arrive in the job's order, or that several inputs read.
func (r *run) spoolStreams() error {
	var streams []source.Storage
	seen := map[*source.Stream]bool{}
	for _, in := range r.inputs {
		if stream := source.Pending(in.tensor.Storage); stream != nil {
			if seen[stream] || !in.view.Ascending() {
				streams = append(streams, stream)
			}
			seen[stream] = true
		}
	}
	return source.EachStream(streams, r.SpoolStream)
}

func (r *run) chooseAccess(in *input) {
	if r.Device.ReadsInPlace() {
		in.memory = in.tensor.Resident(in.view)
	}
	switch {
	case in.memory != nil:
		in.access = resident
	case source.Sequential(in.tensor.Storage):
		in.access = sequential
		r.readsStreams = true
	case in.period <= r.tile:
		in.access = periodic
	case in.scattered(r.tile):
		in.access = banded
	case (r.Device.ReadsInPlace() || !in.view.Contiguous()) && r.tryToMap(in, r.tile):
		in.access = mapped
	}
}

// chooseBand shares Limits.Band out among the banded inputs. For one that is scattered even in runs
// of that length, it cuts the output into boxes if the order is free, and otherwise transposes the input whole.
func (r *run) chooseBand(limits Limits) error {
	r.bands = tensor.Grid{Shape: r.shape, Block: r.shape}
	var bandedInputs []*input
	var bytesPerElement int64
	for _, in := range r.inputs {
		if in.access == banded {
			bandedInputs = append(bandedInputs, in)
			bytesPerElement += in.size()
		}
	}
	// A check must find its first element.
	anyOrder := r.hints.AnyOrder && len(bandedInputs) == 1 && !r.readsStreams && len(r.job.Program.Checks) == 0
	for _, in := range bandedInputs {
		switch limit := min(max(limits.Band/bytesPerElement, 1), r.shape.Count()); {
		case !in.scattered(limit):
			r.bands = tensor.Runs(r.shape, limit)
			r.mapForBands(in)
		case anyOrder && in.view.Distinct().Shape.Count() == r.shape.Count():
			r.bands = transposingBoxes(in.view, limit)
		default:
			if err := r.transposeToStore(in, limit); err != nil {
				return err
			}
			continue
		}
		in.band = source.NewScratch(r.bands.Block.Count() * in.size())
	}
	return nil
}

// chooseChunk gives one worker the sink's TakeMapped, with the longer chunks that it needs, if the job writes as much
// as it reads. Otherwise workers seldom wait for each other's writes, and mapping the output only costs more.
func (r *run) chooseChunk(limits Limits) {
	r.chunk = r.tile
	for i := range r.workers {
		r.workers[i].take = r.sink.Take
	}
	var readBytes int64 // for each element
	for _, in := range r.inputs {
		if in.access != periodic {
			readBytes += in.size()
		}
	}
	if r.hints.TakeMapped == nil || len(r.workers) == 1 || r.readsStreams || readBytes > sizeOf(r.job.Program.Outputs) {
		return
	}
	chunk := max(r.hints.MappedLength, r.tile)
	claimed := chunk * int64(len(r.workers))
	if band := tensor.Dense(r.shape, tensor.C).Slice(r.bands.Box(0)); band.RunLength()/claimed >= minChunksPerWorker && claimed*readBytes <= limits.Workers/2 {
		r.chunk = chunk
		r.workers[1].take = r.hints.TakeMapped
	}
}

// tryToMap reports whether it mapped an input that is read in parts of so many elements.
func (r *run) tryToMap(in *input, elements int64) bool {
	if len(r.mappings) == maxMappings {
		return false
	}
	in.mapping = in.tensor.Map(in.view, elements)
	if in.mapping == nil {
		return false
	}
	r.mappings = append(r.mappings, in.mapping)
	return true
}

// mapForBands replaces a band's many short reads by a mapping, unless the page faults would
// cost more. They do if the reads lie far apart, or if each fault maps only a few pages.
func (r *run) mapForBands(in *input) {
	band := in.view.Slice(r.bands.Box(0))
	near := float64(band.Span()*in.size()) <= maxSpread*in.tensor.Cost(band)
	if near && r.tryToMap(in, r.shape.Count()) && in.mapping.HasLargePages() {
		in.tensor = in.mapping.Tensor(in.tensor.DType)
		in.view = in.tensor.Layout
	}
}
