package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Extent is storage that is a run of the bytes of a file, or of memory.
type Extent struct {
	Name string // for messages
	Size int64

	in    io.ReaderAt
	start int64
	owned io.Closer // if closing the Extent frees it
}

// Memory returns the storage that holds data.
func Memory(data []byte) Extent { return Extent{Size: int64(len(data)), in: bytes.NewReader(data)} }

// Slice returns size bytes from start on, which are valid for as long as e is.
func (e Extent) Slice(start, size int64) Extent {
	return Extent{Name: e.Name, Size: size, in: e.in, start: e.start + start}
}

// From returns the Slice from start to the end.
func (e Extent) From(start int64) Extent { return e.Slice(start, e.Size-start) }

// Reader returns a reader of its own, whose errors are not named.
func (e Extent) Reader() *io.SectionReader { return io.NewSectionReader(e.in, e.start, e.Size) }

// Fill implements Storage.
func (e Extent) Fill(dst []byte, offset int64) error {
	n, err := e.in.ReadAt(dst, e.start+offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: the file shrank while it was being read; %s", e.Name, runAgain)
	}
	return Named(e.Name, err)
}

const runAgain = "run again once nothing writes to it"

// Finish implements Storage.
func (Extent) Finish() error { return nil }

// Close implements Storage.
func (e Extent) Close() error {
	if e.owned == nil {
		return nil
	}
	return e.owned.Close()
}

// Handle is a regular file that can be read even while it is closed, so that a
// job may have more inputs than a process may have open.
type Handle struct {
	path string
	info fs.FileInfo
	file *os.File // nil while it is closed
}

// NewHandle takes over a file that was opened at path.
func NewHandle(path string, file *os.File, info fs.FileInfo) *Handle {
	return &Handle{path, info, file}
}

// Extent returns the whole file.
func (h *Handle) Extent(name string) Extent { return Extent{Name: name, Size: h.info.Size(), in: h} }

// ReadAt implements io.ReaderAt. A closed Handle opens its file for each call.
func (h *Handle) ReadAt(dst []byte, offset int64) (int, error) {
	if h.file != nil {
		return h.file.ReadAt(dst, offset)
	}
	file, err := h.openAgain()
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	return file.ReadAt(dst, offset)
}

func (h *Handle) openAgain() (*os.File, error) {
	file, err := os.Open(h.path)
	if err != nil {
		return nil, err
	}
	now, err := file.Stat()
	// A new file can get the number of one that was removed.
	if err == nil && (!os.SameFile(h.info, now) || !h.info.ModTime().Equal(now.ModTime())) {
		err = errors.New("the file changed while it was being read; " + runAgain)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// IsOpen reports whether the file has a descriptor.
func (h *Handle) IsOpen() bool { return h.file != nil }

// Open undoes Close. Like that, it must not be called during a read.
func (h *Handle) Open() (err error) {
	if h.file == nil {
		h.file, err = h.openAgain()
	}
	return err
}

// Close gives up the file's descriptor.
func (h *Handle) Close() {
	if h.file != nil {
		_ = h.file.Close() // it was only read
		h.file = nil
	}
}
