package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
)

// maxInMemory is the most that Slurp keeps off the disk.
const maxInMemory = 1 << 20

// TempFile is storage in $TMPDIR that vanishes when it is closed or the process ends.
type TempFile struct {
	file
	stillNamed bool
}

// NewTempFile creates an empty TempFile.
func NewTempFile() (*TempFile, error) {
	f, err := os.CreateTemp("", "tensorctl-")
	if err != nil {
		return nil, tempError(err)
	}
	// Windows cannot remove a file that is open.
	return &TempFile{file{name: tempName(), file: f}, os.Remove(f.Name()) != nil}, nil
}

func tempName() string { return "a temporary file in " + os.TempDir() }

func tempError(err error) error {
	return fmt.Errorf("%w; point TMPDIR at a directory with room for the input", Named(tempName(), err))
}

// Put writes data at offset. Many goroutines may call it at once.
func (t *TempFile) Put(data []byte, offset int64) error {
	if _, err := t.file.file.WriteAt(data, offset); err != nil {
		return tempError(err)
	}
	return nil
}

// Close implements Storage.
func (t *TempFile) Close() error {
	err := t.file.file.Close()
	if t.stillNamed {
		err = errors.Join(err, os.Remove(t.file.file.Name()))
	}
	return err
}

// Slurp reads all of r into storage that can be read anywhere, and returns its size.
func Slurp(name string, r io.Reader, progress func(bytes int64)) (Storage, int64, error) {
	var chunk bytes.Buffer
	next := func() (int64, error) {
		chunk.Reset()
		n, err := chunk.ReadFrom(io.LimitReader(r, maxInMemory))
		progress(n)
		return n, Named(name, err)
	}
	n, err := next()
	if err != nil || n < maxInMemory {
		return Memory(chunk.Bytes()), n, err
	}
	temp, err := NewTempFile()
	if err != nil {
		return nil, 0, err
	}
	var size int64
	for err == nil && n > 0 {
		if err = temp.Put(chunk.Bytes(), size); err == nil {
			size += n
			n, err = next()
		}
	}
	if err != nil {
		return nil, 0, cmp.Or(err, temp.Close())
	}
	return temp, size, nil
}
