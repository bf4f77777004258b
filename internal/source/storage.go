// Package source delivers any strided view of a stored tensor as dense
// little-endian elements, from files, streams, spools and memory.
package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"tensorctl/internal/tensor"
)

// Tensor is elements in storage.
type Tensor struct {
	DType     tensor.DType
	Layout    tensor.Layout
	BigEndian bool
	Storage   Storage
}

// Storage is a tensor's bytes. All but a Stream can be read anywhere, by many
// goroutines at once.
type Storage interface {
	// Fill reads all of dst, or fails with the storage's name and the cause.
	Fill(dst []byte, offset int64) error
	// Finish reports what is wrong with the storage as a whole. It must be
	// called before anything made from it is committed.
	Finish() error
	Close() error
}

// alwaysWhole is embedded by storage that has nothing to check or release.
type alwaysWhole struct{}

func (alwaysWhole) Finish() error { return nil }
func (alwaysWhole) Close() error  { return nil }

type memory struct {
	alwaysWhole
	data []byte
}

// Memory returns the storage that holds data.
func Memory(data []byte) Storage { return memory{data: data} }

func (m memory) Fill(dst []byte, offset int64) error {
	copy(dst, m.data[offset:][:len(dst)])
	return nil
}

type generated struct {
	alwaysWhole
	fill func(words []uint64, start int64)
}

// Generated returns a tensor of a 64-bit dtype whose elements, in C order and
// from the start'th on, are what fill puts in words.
func Generated(dtype tensor.DType, shape tensor.Shape, fill func(words []uint64, start int64)) *Tensor {
	return &Tensor{DType: dtype, Layout: tensor.Dense(shape, tensor.C), Storage: generated{fill: fill}}
}

func (g generated) Fill(dst []byte, offset int64) error {
	g.fill(tensor.Elements[uint64](dst), offset/8)
	return nil
}

// Indexes returns the int64 tensor whose elements count from 0 in C order.
func Indexes(shape tensor.Shape) *Tensor {
	return Generated(tensor.Int64, shape, func(words []uint64, start int64) {
		index := uint64(start)
		for ; len(words) >= 4; index, words = index+4, words[4:] {
			words[0], words[1], words[2], words[3] = index, index+1, index+2, index+3
		}
		for i := range words {
			words[i] = index + uint64(i)
		}
	})
}

type file struct {
	alwaysWhole
	name  string
	file  *os.File
	start int64
}

// File returns the storage that begins at start in f, whose size the caller has
// checked. The caller also closes f.
func File(name string, f *os.File, start int64) Storage {
	return file{name: name, file: f, start: start}
}

func (f file) Fill(dst []byte, offset int64) error {
	_, err := f.file.ReadAt(dst, f.start+offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: the file shrank while it was being read; run again once nothing writes to it", f.name)
	}
	return Named(f.name, err)
}

// Named returns a failed operation's error under the name by which the user knows the file.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
