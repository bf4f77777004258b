package mapping

import (
	"errors"
	"slices"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/format"
	"tensorctl/internal/format/dataset"
)

// A small task has too few tiles to keep all threads busy. So if the output takes writes in any order, workers first
// run the small tasks side by side, each on a graph of its own. They stop for good at the first error or warning, and
// report nothing. What they have not finished then runs in its turn, so the messages do not depend on the threads.
const (
	// maxRunningBytes bounds the operands and results of the tasks that run at once. A small task fits one worker's share.
	maxRunningBytes = 32 << 20
	tooLarge        = maxRunningBytes + 1
	// maxWorkers leaves each worker a useful share of the memory. Any further threads split the tasks into tiles.
	maxWorkers = 8
)

var errWarned = errors.New("the task has a warning")

// sizeOf returns the bytes of some operands, of which any may be nil. It is tooLarge if one is a stream
// whose end is checked only once a job has read it. Workers cannot share those, and their decoders are large.
func sizeOf(operands []*dataset.Operand) (bytes int64) {
	for _, in := range operands {
		if in == nil {
			continue
		}
		if stream, ok := in.Storage.(*source.Stream); ok && !stream.Exact {
			return tooLarge
		}
		bytes += min(in.Bytes(), tooLarge)
	}
	return bytes
}

// workers returns how many small tasks run at once. A GPU takes them one at a time.
func (w *writer) workers() int {
	if !w.Graph.Engine.Device.ReadsInPlace() {
		return 1
	}
	return min(w.Graph.Engine.Threads, maxWorkers)
}

// share returns the most bytes that a small task has.
func (w *writer) share() int64 { return maxRunningBytes / int64(w.workers()) }

// offer notes where the i'th result of a task goes, if the task is small.
func (w *writer) offer(t *task, i int, sink *format.Sink) {
	if w.inTurn || w.workers() == 1 || t.bytes > w.share() {
		return
	}
	if w.offered[t] == nil {
		w.offered[t] = make([]*format.Sink, t.count)
	}
	w.offered[t][i] = sink
}

// fillOffered runs the small tasks that have a sink for each of their results.
func (w *writer) fillOffered() {
	defer clear(w.offered)
	var tasks []*task
	var total int64
	for t, sinks := range w.offered {
		if !slices.Contains(sinks, nil) {
			tasks, total = append(tasks, t), total+t.bytes
		}
	}
	// The other workers would wait for a task that is much of the whole.
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return t.bytes > total/int64(2*w.workers()) })
	slices.SortFunc(tasks, func(a, b *task) int { return a.first - b.first })
	if len(tasks) > 1 {
		w.inTurn = w.runSideBySide(tasks) != nil
	}
}

// runSideBySide marks the tasks that it has written as done.
func (w *writer) runSideBySide(tasks []*task) (err error) {
	w.inputs.CloseOperands()
	opened := make([][]*dataset.Operand, len(tasks))
	for i, t := range tasks {
		if opened[i], err = w.reopen(t); err != nil {
			return err
		}
	}
	for len(w.workerGraphs) < w.workers() {
		w.workerGraphs = append(w.workerGraphs, array.New(shareOf(w.Graph.Config, w.workers())))
	}
	return engine.Parallel(w.workers(), int64(len(tasks)), func(worker int, i int64) error {
		return w.runAlone(w.workerGraphs[worker], tasks[i], opened[i])
	})
}

// shareOf returns the threads and the memory of one of several workers. They all use the same store.
func shareOf(config array.Config, workers int) array.Config {
	e := &config.Engine
	e.Limits = e.Sizes()
	e.Threads /= workers
	e.Limits.Band /= int64(workers)
	e.Limits.Workers /= int64(workers)
	return config
}

// runAlone is called from many goroutines at once, each with its own graph. It leaves a task that turns out to be large.
func (w *writer) runAlone(g *array.Graph, t *task, opened []*dataset.Operand) error {
	defer g.Reset("")
	plan, err := w.planOn(g, t, opened)
	if err != nil || plan.LargestResult() > w.share() {
		return err
	}
	for i, sink := range w.offered[t] {
		if err := plan.Write(i, sink, sink.Order); err != nil {
			return err
		}
	}
	if g.Warnings() != nil {
		return errWarned
	}
	t.done = true
	return nil
}
