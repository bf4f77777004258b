package mapping

import (
	"errors"
	"fmt"
	"slices"

	"tensorctl/internal/array"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/format"
	"tensorctl/internal/format/dataset"
	"tensorctl/internal/tensor"
)

// task is the work for one key. It is small, since there is one for each member of a checkpoint.
type task struct {
	from   operands
	key    string
	recipe Recipe
	// isProgram says that messages need the key. Those of a conversion or a copy name the member already.
	isProgram bool
	done      bool // a worker has written its results before their turn

	first, count int   // where its results are in the writer's tensors
	version      int64 // of its files, when it was rehearsed
	bytes        int64 // of its operands and results; see sizeOf
}

// operands returns the tensors that a key stands for.
type operands func(key string) []dataset.Locator

// membersOf finds a key in each of some collections.
func membersOf(collections ...*dataset.Collection) operands {
	return func(key string) []dataset.Locator {
		members := make([]dataset.Locator, len(collections))
		for i, c := range collections {
			members[i], _ = c.Find(key)
		}
		return members
	}
}

// member returns the first of the task's tensors.
func (t *task) member() dataset.Locator { return t.from(t.key)[0] }

func (t *task) explain(err error) error {
	if t.isProgram {
		return forKey(t.key, err)
	}
	return err
}

// subject starts the warnings about the task.
func (t *task) subject() string {
	if t.isProgram {
		return aboutKey(t.key)
	}
	return ""
}

// writer collects the results of rehearsed tasks, and then computes each task as the output's format asks for them.
type writer struct {
	Job
	inputs    *dataset.Opener
	rehearsal *array.Graph
	tensors   []format.Tensor
	origins   map[string]*task // by the names of the tensors

	// These are for the task that is being computed.
	current *task
	plan    *array.Plan
	written []bool
	// early has the results that were computed with another of their task, before the format asked for them.
	early map[int]*source.Block

	// These are for the small tasks, which run side by side.
	offered      map[*task][]*format.Sink // a sink for each result
	workerGraphs []*array.Graph
	inTurn       bool // one has failed or warned, so no more do
}

// newWriter takes a Job whose output is resolved.
func newWriter(j Job) *writer {
	return &writer{
		Job: j, inputs: j.Output.Inputs, rehearsal: array.New(j.Graph.Config),
		origins: map[string]*task{}, early: map[int]*source.Block{}, offered: map[*task][]*format.Sink{},
	}
}

// open opens the tensors of t. They stay open until CloseOperands.
func (w *writer) open(t *task) (opened []*dataset.Operand, version int64, _ error) {
	for _, member := range t.from(t.key) {
		operand, own, err := w.inputs.OpenRepeatable(member)
		if err != nil {
			return nil, 0, err
		}
		opened, version = append(opened, operand), version+own
	}
	return opened, version, nil
}

// rehearse closes the tensors of the task before, and opens those of t for the first time.
func (w *writer) rehearse(t *task) (opened []*dataset.Operand, err error) {
	w.inputs.CloseOperands()
	opened, t.version, err = w.open(t)
	t.bytes += sizeOf(opened)
	return opened, err
}

// reopen is open for a task that has been rehearsed.
func (w *writer) reopen(t *task) ([]*dataset.Operand, error) {
	opened, version, err := w.open(t)
	if err == nil && version != t.version {
		err = t.changed()
	}
	return opened, err
}

func (t *task) changed() error {
	return forKey(t.key, errors.New("an input changed while the command ran; run it again once nothing writes to it, with -o elsewhere"))
}

func (t *task) build(g *array.Graph, recipe Recipe, opened []*dataset.Operand) (Result, error) {
	g.Reset(t.subject())
	in, err := dataset.InputsOf(g, opened...)
	if err != nil && t.isProgram {
		err = fmt.Errorf("%w; or pass it over with --exclude or --keep", err)
	}
	if err != nil {
		return Result{}, err
	}
	result, err := recipe(g, in)
	return result, t.explain(err)
}

// add gives the output a tensor for each of the arrays that a task's rehearsal has built.
func (w *writer) add(t *task, arrays []*array.Array, names ...string) error {
	t.first, t.count = len(w.tensors), len(arrays)
	for i, x := range arrays {
		added := format.Tensor{
			Name: names[i], Type: tensor.TypeOf(x.DType, false), Shape: x.Shape,
			Offer: func(sink *format.Sink) { w.offer(t, i, sink) },
			Fill:  func(sink *format.Sink) error { return w.fill(t, i, sink) },
		}
		t.bytes += min(added.DataSize(), tooLarge)
		if err := w.addTensor(t, added); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addTensor(t *task, added format.Tensor) error {
	switch other := w.origins[added.Name]; {
	case other != nil:
		return fmt.Errorf("the name %.200s comes twice, from %s and from %s; leave one out, or rename with a * for the key, as in --name 'new.*'",
			added.Name, other.member().Arg, t.member().Arg)
	case added.Name == "" && t.member().FullName() != "":
		return fmt.Errorf("%s: its key is empty, so it would have no name; shorten the pattern, or give a --name such as 'new*'", t.member().Arg)
	}
	added.Group = t.first
	w.origins[added.Name], w.tensors = t, append(w.tensors, added)
	w.Graph.Engine.Progress.Foreseen.Add(added.Shape.Count() * added.Type.Size)
	return nil
}

func unchanged(_ *array.Graph, in []*array.Array) (Result, error) { return Result{Arrays: in}, nil }

// addCopy gives the output a member as it is, which may have a type that is none of tensorctl's.
func (w *writer) addCopy(from operands, key, name string) error {
	return w.addMember(from, key, name, func(*dataset.Operand) Recipe { return unchanged })
}

// addMember gives the output what becomes of one member, under the recipe that is chosen when that is open.
func (w *writer) addMember(from operands, key, name string, choose func(*dataset.Operand) Recipe) error {
	t := &task{from: from, key: key}
	opened, err := w.rehearse(t)
	if err != nil {
		return err
	}
	t.recipe = choose(opened[0])
	if opened[0].Type.Class != tensor.Numeric {
		return w.addUnsupported(t, opened[0], name)
	}
	result, err := t.build(w.rehearsal, t.recipe, opened)
	if err != nil {
		return err
	}
	return w.add(t, result.Arrays, name)
}

func (w *writer) addUnsupported(t *task, in *dataset.Operand, name string) error {
	copied, err := w.inputs.CopyUnsupported(w.Graph, t.member(), in, w.Output.Format)
	if err != nil {
		return err
	}
	t.first, copied.Name = len(w.tensors), name
	copied.Fill = func(sink *format.Sink) error {
		if err := w.finishCurrent(); err != nil {
			return err
		}
		w.inputs.CloseOperands()
		opened, err := w.reopen(t)
		if err != nil {
			return err
		}
		again, err := w.inputs.CopyUnsupported(w.Graph, t.member(), opened[0], w.Output.Format)
		if err != nil {
			return err
		}
		return again.Fill(sink)
	}
	return w.addTensor(t, copied)
}

// fill computes the i'th result of a task.
func (w *writer) fill(t *task, i int, sink *format.Sink) error {
	if t != w.current {
		if err := w.finishCurrent(); err != nil {
			return err
		}
		if len(w.offered) > 0 {
			w.fillOffered()
		}
		if t.done {
			return nil
		}
		if w.early[t.first+i] != nil {
			return w.fillEarly(t.first+i, sink)
		}
		if err := w.start(t); err != nil {
			return err
		}
	}
	w.written[i] = true
	return t.explain(w.plan.Write(i, sink, sink.Order))
}

func (w *writer) start(t *task) error {
	w.inputs.CloseOperands()
	opened, err := w.reopen(t)
	if err != nil {
		return err
	}
	w.current, w.written = t, make([]bool, t.count)
	w.plan, err = w.planOn(w.Graph, t, opened)
	return err
}

// planOn builds a task that has been rehearsed, and plans it.
func (w *writer) planOn(g *array.Graph, t *task, opened []*dataset.Operand) (*array.Plan, error) {
	result, err := t.build(g, t.recipe, opened)
	if err != nil {
		return nil, err
	}
	asRehearsed := func(x *array.Array, t format.Tensor) bool {
		return x.DType == t.Type.DType && slices.Equal(x.Shape, t.Shape)
	}
	if !slices.EqualFunc(result.Arrays, w.tensors[t.first:t.first+t.count], asRehearsed) {
		return nil, t.changed()
	}
	plan, err := g.Plan(result.Arrays...)
	return plan, t.explain(err)
}

// finishCurrent stores the results that the format has not yet asked of the current task, so that no task is computed twice.
func (w *writer) finishCurrent() error {
	t := w.current
	for i, written := range w.written {
		if written {
			continue
		}
		result := w.tensors[t.first+i]
		block, err := w.Graph.Engine.Store.Allocate(result.Shape.Count() * result.Type.Size)
		if err == nil {
			err = w.plan.Write(i, engine.Into(block, result.Type.DType), tensor.C)
		}
		if err != nil {
			return t.explain(err)
		}
		w.early[t.first+i] = block
	}
	w.current, w.plan, w.written = nil, nil, nil
	return nil
}

func (w *writer) fillEarly(at int, sink *format.Sink) error {
	result, block := w.tensors[at], w.early[at]
	defer block.Free()
	delete(w.early, at)
	x, err := dataset.Dense(result.Name, result.Type.DType, result.Shape, block.Extent()).Array(w.Graph)
	if err != nil {
		return err
	}
	plan, err := w.Graph.Plan(x)
	if err != nil {
		return err
	}
	return plan.Write(0, sink, sink.Order)
}

// checkHoldsSeveral refuses an output that has room for one tensor.
func checkHoldsSeveral(out dataset.Output) error {
	switch {
	case out.Member != "":
		return errors.New("the result is several tensors, and -o FILE:NAME is one member; leave out the :NAME, " +
			"and add --rest to keep the first collection's other members")
	case !out.Format.Collection:
		return errors.New("the result is several tensors, which the output's format cannot hold; " +
			"give -o a name that ends .npz, .safetensors, .pt or /")
	}
	return nil
}

// write writes all that has been added.
func (w *writer) write(metadata format.Metadata) error {
	w.origins = nil
	out := w.Output
	out.Name = "" // the tensors have their names
	err := checkHoldsSeveral(out)
	switch {
	case err == nil:
		return out.WriteCollection(w.tensors, metadata)
	case len(w.tensors) == 1:
		return w.WriteOne(out, w.tensors[0])
	}
	return err
}
