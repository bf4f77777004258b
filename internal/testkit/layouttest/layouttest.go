// Package layouttest stores tensors in awkward ways, for tests.
package layouttest

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
)

// Shape returns one of up to four axes and most elements.
func Shape(random *rand.Rand, most int64) tensor.Shape {
	shape := tensor.Shape{}
	for range random.IntN(5) {
		if n := []int64{1, 2, 3, 5, 17, 64, 300, 1100}[random.IntN(8)]; shape.Count()*n <= most {
			shape = append(shape, n)
		}
	}
	return shape
}

// Stream returns data as a pipe that gives little at a time, and should have size bytes.
func Stream(data []byte, size int) *source.Stream {
	return &source.Stream{
		Reader: iotest.HalfReader(bytes.NewReader(data)), Size: int64(size), Pipe: io.NopCloser(nil),
		Mismatch: func(got int64, _ []byte) error { return fmt.Errorf("%d bytes of %d", got, size) },
	}
}

// File returns the path and extent of a temporary file that has the data. It is open until the test ends.
func File(t *testing.T, name string, data []byte) (path string, _ source.Extent) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	info, err := file.Stat()
	if err != nil {
		t.Fatal(err)
	}
	return path, source.NewHandle(path, file, info).Extent(name)
}

// Store returns a tensor whose elements in C order are the given ones. Its axes
// may be in any order, with gaps or backwards; it may be big-endian, or a stream.
func Store(random *rand.Rand, dtype tensor.DType, shape tensor.Shape, elements []byte) *source.Tensor {
	axes := random.Perm(len(shape))
	if choice := random.IntN(3); choice < 2 {
		if slices.Sort(axes); choice == 0 {
			slices.Reverse(axes)
		}
	}
	layout, count, gaps := tensor.Layout{Shape: shape, Strides: make([]int64, len(shape))}, int64(1), random.IntN(2)
	for _, axis := range axes {
		step, margin := 1+random.Int64N(4)/3*int64(gaps), random.Int64N(2)*int64(gaps)
		layout.Strides[axis], layout.Offset = step*count, layout.Offset+margin*count
		if random.IntN(4)*gaps == 1 {
			layout.Offset, layout.Strides[axis] = layout.Offset+(shape[axis]-1)*step*count, -step*count
		}
		count *= step*shape[axis] + 2*margin
	}

	size := int64(dtype.Size())
	data := bytes.Repeat([]byte{0xee}, int(count*size))
	for flat := range shape.Count() {
		copy(data[layout.At(shape.Unravel(flat))*size:], elements[flat*size:][:size])
	}
	t := &source.Tensor{DType: dtype, Layout: layout, BigEndian: random.IntN(3) == 0, Storage: source.Memory(data)}
	if t.BigEndian {
		dtype.SwapBytes(data)
	}
	if random.IntN(3) == 0 {
		t.Storage = Stream(data, len(data))
	}
	return t
}

// Noise returns random bytes.
func Noise(random *rand.Rand, size int64) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}
