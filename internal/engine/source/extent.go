package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"tensorctl/internal/sys/files"
	"tensorctl/internal/tensor"
)

// Extent is storage that is a run of the bytes of a file, or of memory.
type Extent struct {
	Name string // for messages
	Size int64

	reader   io.ReaderAt
	start    int64
	owned    io.Closer // set if the Extent's Close must close it
	verifier *verification
	pages    *Pages // set by WithPages
}

// Verifier checks bytes against a checksum, which may cover more of the file than one Extent.
type Verifier interface {
	// Saw is shown bytes that have been read, with their offset in the Extent that was given the Verifier.
	Saw(data []byte, offset int64)
	Verify() error
}

// VerifiedBy returns the same bytes, for which Finish also asks v.
func (e Extent) VerifiedBy(v Verifier) Extent {
	e.verifier = &verification{v, e.start}
	return e
}

type verification struct {
	Verifier
	start int64 // from which its offsets count
}

// Memory returns the storage that holds data.
func Memory(data []byte) Extent {
	return Extent{Size: int64(len(data)), reader: &memory{*bytes.NewReader(data), data}}
}

type memory struct {
	bytes.Reader
	data []byte
}

// Resident returns the bytes of a view if they lie in memory as a device reads them, and otherwise nil.
func (t *Tensor) Resident(view tensor.Layout) []byte {
	data := t.inMemory()
	if data == nil || !view.Contiguous() {
		return nil
	}
	size := int64(t.DType.Size())
	return data[view.Offset*size:][:view.Shape.Count()*size]
}

// inMemory returns the bytes of the storage if they are little-endian and in memory, and otherwise nil.
func (t *Tensor) inMemory() []byte {
	extent, _ := t.Storage.(Extent)
	m, ok := extent.reader.(*memory)
	if !ok || t.BigEndian {
		return nil
	}
	return m.data[extent.start:][:extent.Size]
}

// Slice returns size bytes from start on, which are valid for as long as e is.
func (e Extent) Slice(start, size int64) Extent {
	return Extent{Name: e.Name, Size: size, reader: e.reader, start: e.start + start, verifier: e.verifier, pages: e.pages}
}

// From returns the Slice from start to the end.
func (e Extent) From(start int64) Extent { return e.Slice(start, e.Size-start) }

// Reader returns a reader of its own, whose errors are not named.
func (e Extent) Reader() *io.SectionReader { return io.NewSectionReader(e.reader, e.start, e.Size) }

// Fill implements Storage.
func (e Extent) Fill(dst []byte, offset int64) error {
	n, err := e.reader.ReadAt(dst, e.start+offset)
	switch {
	case n == len(dst):
		e.saw(dst, offset)
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: the file shrank while it was being read; %s", e.Name, runAgain)
	}
	return files.Named(e.Name, err)
}

// saw shows the verifier, if there is one, the bytes at an offset.
func (e Extent) saw(data []byte, offset int64) {
	if v := e.verifier; v != nil {
		v.Saw(data, e.start+offset-v.start)
	}
}

const runAgain = "run again once nothing writes to it"

// Finish implements Storage. It fails if the file has changed, since what was read may mix old and new bytes.
func (e Extent) Finish() (err error) {
	if e.verifier != nil {
		err = e.verifier.Verify()
	}
	if handle, ok := e.reader.(*Handle); ok {
		err = cmp.Or(handle.checkUnchanged(), err)
	}
	return files.Named(e.Name, err)
}

// Close implements Storage.
func (e Extent) Close() error {
	if e.owned == nil {
		return nil
	}
	return e.owned.Close()
}
