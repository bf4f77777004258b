package engine

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/kernel"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/layouttest"
	"tensorctl/internal/testkit/sweep"
)

// collector keeps every output. If ordered, it fails unless tiles commit in order.
type collector struct {
	sizes   []int64
	data    [][]byte
	ordered bool
	hints   Hints
	next    int64
	onTake  func()
}

func collect(job Job) *collector {
	c := &collector{onTake: func() {}}
	for _, lane := range job.Program.Outputs {
		c.sizes, c.data = append(c.sizes, int64(lane.Size())), append(c.data, make([]byte, job.Shape.Count()*int64(lane.Size())))
	}
	return c
}

func (c *collector) Hints() Hints { return c.hints }

func (c *collector) Take(start int64, out [][]byte) (func() error, error) {
	c.onTake()
	for i, data := range out {
		copy(c.data[i][start*c.sizes[i]:], data)
	}
	if !c.ordered {
		return nil, nil
	}
	return func() error {
		if start != c.next {
			return fmt.Errorf("tile %d committed when %d was due", start, c.next)
		}
		c.next += int64(len(out[0])) / c.sizes[0]
		return nil
	}, nil
}

// offerMapped makes the collector offer TakeMapped, and count its calls.
func (c *collector) offerMapped(length int64, calls *int) {
	c.hints.MappedLength = length
	c.hints.TakeMapped = func(start int64, out [][]byte) (func() error, error) {
		*calls++ // the race detector checks that only one worker gets here
		return c.Take(start, out)
	}
}

// randomInput returns a tensor that broadcasts to shape, and what a naive walk finds in it.
func randomInput(random *rand.Rand, shape tensor.Shape, order tensor.Order) (*source.Tensor, []byte) {
	own := slices.Clone(shape[random.IntN(len(shape)+1)*random.IntN(2):])
	for axis := range own {
		if random.IntN(5) == 0 {
			own[axis] = 1
		}
	}
	dtypes := []tensor.DType{tensor.Uint8, tensor.Int16, tensor.Float32, tensor.Complex64, tensor.Complex128}
	dtype := dtypes[random.IntN(len(dtypes))]
	size := int64(dtype.Size())
	data := layouttest.Noise(random, own.Count()*size)

	var want []byte
	for flat := range shape.Count() {
		index := Job{Shape: shape, Order: order}.Index(flat)[len(shape)-len(own):]
		for axis, n := range own {
			index[axis] %= n
		}
		want = append(want, data[tensor.Dense(own, tensor.C).At(index)*size:][:size]...)
	}
	return layouttest.Store(random, dtype, own, data), want
}

func TestALargeTranspositionNeedsNoCopyIfTheSinkTakesAnyOrder(t *testing.T) {
	const layers, rows, columns = 2, 1500, 301
	input := source.Indexes(tensor.Shape{layers, rows, columns})
	input.Layout = input.Layout.Permuted([]int{0, 2, 1})
	job := Job{Program: convert.Copy(tensor.Int64), Inputs: []*source.Tensor{input}, Shape: input.Layout.Shape}
	sink := collect(job)
	sink.hints.AnyOrder = true
	// With no Store, a copy would crash.
	e := Engine{Device: cpu.New(cpu.AVX2), Threads: 3, Limits: Limits{Tile: 1 << 10, Band: 32 << 10, Workers: 1 << 20}}
	r := &run{job: job, sink: sink}
	if _, err := e.execute(r); err != nil {
		t.Fatal(err)
	}
	if r.bands.Block[2] == rows {
		t.Errorf("the bands of %s are runs", r.bands.Block)
	}
	for i, got := range tensor.Elements[int64](sink.data[0]) {
		if layer, column, row := i/(rows*columns), i/rows%columns, i%rows; got != int64((layer*rows+row)*columns+column) {
			t.Fatalf("element %d is %d", i, got)
		}
	}
}

func TestAnyLayoutsGiveWhatANaiveWalkDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	reached, mappedTiles := map[string]int{}, 0
	for trial := range sweep.Size(200, 2000) {
		job := Job{Order: tensor.Order(random.IntN(2)), Shape: layouttest.Shape(random, 40000)}
		b := kernel.NewBuilder()
		var want [][]byte
		for range 1 + random.IntN(2) {
			input, elements := randomInput(random, job.Shape, job.Order)
			job.Inputs, want = append(job.Inputs, input), append(want, elements)
			b.Output(b.Input(convert.Copy(input.DType).Inputs[0]))
		}
		job.Program = b.Program()

		sink := collect(job)
		sink.ordered = random.IntN(2) == 0
		sink.hints = Hints{AlignOffset: random.Int64N(200), NonBlocking: random.IntN(2) == 0, AnyOrder: !sink.ordered}
		limits := Limits{Tile: 256 << random.IntN(7), Band: 1024 << random.IntN(9), Workers: 1 << 20}
		store := &source.Store{Budget: random.Int64N(1 << 12)}
		t.Cleanup(func() { _ = store.Close() })
		r := &run{Engine: Engine{cpu.New(cpu.AVX2), 1 + random.IntN(5), new(Progress), limits, store}, job: job, sink: sink}
		if !sink.ordered {
			sink.onTake = runtime.Gosched // or one worker might take every tile
			sink.offerMapped((1+random.Int64N(2))<<random.IntN(10), &mappedTiles)
		}
		if err := errors.Join(r.compute(), r.close()); err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		for i, in := range r.inputs {
			if !bytes.Equal(sink.data[i], want[i]) {
				t.Fatalf("trial %d: %+v in %s order is wrong with %+v", trial, job.Inputs[i].Layout, job.Order, limits)
			}
			reached[fmt.Sprint(in.access, in.transposed != nil)]++
		}
		if done, total := r.Progress.Done.Load(), r.Progress.Total.Load(); done != total {
			t.Fatalf("trial %d: progress ended at %d of %d", trial, done, total)
		}
	}
	if len(reached) != 6 {
		t.Errorf("direct, sequential, periodic, resident, banded and spooled access were not all tried: %v", reached)
	}
	if mappedTiles == 0 {
		t.Error("no tile went to TakeMapped")
	}
}

// narrowing converts int16 that are 300 from element firstBad on to uint8.
func narrowing(policy convert.Policy, count, firstBad int) (Job, []byte) {
	b := convert.NewBuilder()
	program, _ := b.Finish(b.Cast(b.Input(tensor.Int16), tensor.Uint8, policy))
	data := append(make([]byte, 2*firstBad), bytes.Repeat([]byte{300 % 256, 300 / 256}, count-firstBad)...)
	shape := tensor.Shape{int64(count) / 100, 100}
	input := &source.Tensor{DType: tensor.Int16, Layout: tensor.Dense(shape, tensor.C), Storage: source.Memory(data)}
	return Job{Program: program, Inputs: []*source.Tensor{input}, Shape: shape}, data
}

func TestThreadsChangeNeitherTalliesNorTheFirstFailure(t *testing.T) {
	for threads := 1; threads <= 16; threads++ {
		e := Engine{Device: cpu.New(cpu.AVX2), Threads: threads, Limits: Limits{Tile: 128, Workers: 1 << 20}}
		job, _ := narrowing(convert.Warn, 10000, 4321)
		if got, err := e.Run(job, collect(job)); err != nil || got[0] != (kernel.Tally{Count: 5679, First: 4321}) {
			t.Errorf("%d threads: got %v, %v", threads, got, err)
		}

		job, data := narrowing(convert.Error, 10000, 4321)
		sink := collect(job)
		sink.offerMapped(256, new(int))
		_, err := e.Run(job, sink)
		if failed, ok := errors.AsType[*CheckError](err); !ok || failed.Index.String() != "[43, 21]" {
			t.Errorf("%d threads, in chunks: got %#v", threads, err)
		}

		job.Inputs[0].Storage = layouttest.Stream(data[:9000], len(data)) // fails too, but later
		sink = collect(job)
		sink.ordered = true
		_, err = e.Run(job, sink)
		failed, ok := errors.AsType[*CheckError](err)
		if !ok || failed.Index.String() != "[43, 21]" || tensor.Bits(failed.Findings[0].Witnesses[0]) != 300 || sink.next != 4321/64*64 {
			t.Errorf("%d threads: got %#v after %d elements", threads, err, sink.next)
		}
	}
}

// A file this large is mapped where the system allows, so a missing page
// faults and a missing end of the last page reads as zeros.
func TestLargeFileWholeOrShrinking(t *testing.T) {
	const count = 6_000_000
	for _, keep := range []int64{2 * count, 2*count - 2, 4096} {
		job, data := narrowing(convert.Wrap, count, count/2)
		path, stored := layouttest.File(t, "big", data)
		job.Inputs[0].Storage = stored
		sink := collect(job)
		if keep < 2*count {
			sink.onTake = func() { _ = os.Truncate(path, keep) }
		}
		_, err := Engine{Device: cpu.New(cpu.AVX2), Threads: 3}.Run(job, sink)

		if keep < 2*count {
			if err == nil || !strings.HasPrefix(err.Error(), "big: the file shrank") {
				t.Errorf("cut to %d bytes: got %v", keep, err)
			}
		} else if err != nil || bytes.Count(sink.data[0][count/2:], []byte{300 % 256}) != count/2 {
			t.Errorf("the whole file gave wrong data or %v", err)
		}
	}
}

// The next command in a pipeline must not get a whole tensor.
func TestAFileThatIsRewrittenFailsBeforeTheLastTile(t *testing.T) {
	const count = 1_000_000
	job, data := narrowing(convert.Wrap, count, count/2)
	path, stored := layouttest.File(t, "big", data)
	job.Inputs[0].Storage = stored
	sink := collect(job)
	sink.ordered = true
	sink.onTake = func() { _ = os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)) }
	_, err := Engine{Device: cpu.New(cpu.AVX2), Threads: 3}.Run(job, sink)
	if err == nil || !strings.HasPrefix(err.Error(), "big: the file changed") || sink.next == count {
		t.Errorf("got %v after %d elements", err, sink.next)
	}
}

// Each element of the file is its own place there. It is long enough for pages to be dropped.
func TestViewsOfAMappedFile(t *testing.T) {
	const count, skipped = 3 << 20, 4100
	data := make([]byte, skipped+4*count)
	for i := range count {
		binary.LittleEndian.PutUint32(data[skipped+4*i:], uint32(i))
	}
	_, file := layouttest.File(t, "big", data)
	copyOf := func(view tensor.Layout) Job {
		input := &source.Tensor{DType: tensor.Uint32, Layout: view, Storage: file.From(skipped)}
		return Job{Program: convert.Copy(tensor.Uint32), Inputs: []*source.Tensor{input}, Shape: view.Shape}
	}
	e := Engine{Device: cpu.New(cpu.AVX2), Threads: 3, Progress: new(Progress), Limits: Limits{Tile: 256 << 10, Band: 6 << 20, Workers: 8 << 20}}
	backwards := tensor.Layout{Shape: tensor.Shape{count / 7}, Strides: []int64{-7}, Offset: count - 1}
	transposed := tensor.Layout{Shape: tensor.Shape{1500, 2000}, Strides: []int64{1, 1501}, Offset: 9}
	for _, view := range []tensor.Layout{
		backwards, transposed,
		{Shape: tensor.Shape{600_001}, Strides: []int64{1}, Offset: count - 600_001},
		{Shape: tensor.Shape{3, 3, 70_001}, Strides: []int64{1 << 20, 1, 3}, Offset: 5},
		{Shape: tensor.Shape{3072, 100}, Strides: []int64{1024, 1}, Offset: 924},
		{Shape: tensor.Shape{count / 64, 3}, Strides: []int64{64, 0}},
	} {
		job := copyOf(view)
		sink := collect(job)
		r := &run{Engine: e, job: job, sink: sink}
		if err := errors.Join(r.compute(), r.close()); err != nil || r.inputs[0].mapping == nil && runtime.GOOS == "linux" {
			t.Errorf("%+v: got %v, with access %d", view, err, r.inputs[0].access)
		}
		for flat, got := range tensor.Elements[uint32](sink.data[0]) {
			if want := view.At(view.Shape.Unravel(int64(flat))); int64(got) != want {
				t.Fatalf("%+v: element %d is %d, want %d", view, flat, got, want)
			}
		}
	}

	for _, view := range []tensor.Layout{backwards, transposed} {
		var path string
		path, file = layouttest.File(t, "big", data)
		sink := collect(copyOf(view))
		sink.onTake = func() { _ = os.Truncate(path, skipped) }
		if _, err := e.Run(copyOf(view), sink); err == nil || !strings.HasPrefix(err.Error(), "big: the file shrank") {
			t.Errorf("%+v cut short: got %v", view, err)
		}
	}
}

func TestCommitsStopAtTheFirstThatFails(t *testing.T) {
	for threads := 1; threads <= 8; threads++ {
		var committed []int64
		job, _ := narrowing(convert.Wrap, 10000, 0)
		e := Engine{Device: cpu.New(cpu.AVX2), Threads: threads, Limits: Limits{Tile: 200, Workers: 1 << 20}}
		_, err := e.FoldInOrder(job, 0, func(start int64, _ [][]byte) func() error {
			if start%300 == 0 {
				time.Sleep(time.Millisecond) // so that later tiles are ready first
			}
			return func() error {
				if committed = append(committed, start); start >= 500 {
					return fmt.Errorf("at %d", start)
				}
				return nil
			}
		})
		if fmt.Sprint(committed, err) != "[0 100 200 300 400 500] at 500" {
			t.Errorf("%d threads: committed %v, and got %v", threads, committed, err)
		}
	}
}
