package cli

import (
	"fmt"
	"io"

	"tensorctl/internal/atomicfile"
	"tensorctl/internal/source"
	"tensorctl/internal/stdio"
)

// wholeFile is an output other than a tensor, which appears whole or not at all.
// Unless it was created, it does nothing.
type wholeFile struct {
	path string
	sync bool
	file *atomicfile.File
}

func (f *wholeFile) create() error {
	file, err := atomicfile.Create(f.path)
	if err != nil {
		return source.Named(f.path, err)
	}
	if f.file = file; stdio.IsTerminal(file.File) {
		return fmt.Errorf("%s: is a terminal; name a file", f.path)
	}
	return nil
}

func (f *wholeFile) commit(write func(io.Writer) error) error {
	if f.file == nil {
		return nil
	}
	err := write(f.file)
	if err == nil {
		err = f.file.Commit(f.sync)
	}
	return source.Named(f.path, err)
}

func (f *wholeFile) discard() {
	if f.file != nil {
		f.file.Discard()
	}
}
