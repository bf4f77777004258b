package reduce

import (
	"slices"
	"unsafe"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/strided"
	"tensorctl/internal/tensor"
)

// blockRows is the length of a block, and so decides the last digits of float results.
// A longer block would need fewer merges, but a taller tile for the sums of columns.
const blockRows = 64

// number is what a device makes of an element, or of one part of a complex one.
type number interface{ cpu.Key | cpu.Float }

// state is what has been accumulated of the numbers that go into one result.
type state interface {
	compensated | floatSum | squareSum | spread | intSum | cpu.Key | extreme | floatProduct | IntProduct
}

// fold accumulates numbers into states.
type fold[N number, S state] interface {
	// Rounds reports whether the grouping of the numbers changes a result. If so, Fold is
	// given only blocks: a result's numbers from a multiple of blockRows to the next, or to their end.
	Rounds() bool
	// Fold sets a state from each column of x, which is matrices of rows by columns.
	Fold(s *scratch, into []S, x []N, rows, columns int)
	// Merge adds count more numbers to states that have had some earlier ones. later has a
	// state for each of into and, if the fold rounds, as many again for each further block.
	Merge(s *scratch, into, later []S, earlier, count int64)
}

// finalFold is a fold whose states can reach a point where no further number changes their results.
type finalFold[S state] interface{ IsFinal(state S) bool }

// scratch is the memory that one goroutine folds with.
type scratch struct {
	folds *cpu.Folds
	// These are for summing one column again while the others' sums are in use.
	again  *cpu.Folds
	column [blockRows]float64
	keys   []byte

	copier strided.Copier
	// A segment's matrices are transposed into the first of these, and its short runs into the second.
	matrices, runs []byte
}

func newScratch(device *cpu.Device) *scratch {
	return &scratch{folds: device.Folds(), again: device.Folds(), copier: strided.Copier{CPU: device}}
}

// transposed returns x with each of its matrices transposed, in room.
func transposed[N number](s *scratch, room *[]byte, x []N, rows, columns int64) []N {
	size := int64(unsafe.Sizeof(x[0]))
	*room = resized(*room, int64(len(x))*size)
	from := tensor.Dense(tensor.Shape{int64(len(x)) / (rows * columns), rows, columns}, tensor.C).Permuted([]int{0, 2, 1})
	s.copier.Copy(int(size), *room, tensor.Dense(from.Shape, tensor.C), unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), len(*room)), from)
	return tensor.Elements[N](*room)
}

func resized[T number | state | byte](s []T, n int64) []T { return slices.Grow(s[:0], int(n))[:n] }
