package operand

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"tensorctl/internal/source"
	"tensorctl/internal/stdio"
)

// input is an open file or stream.
type input struct {
	name   string
	reader *bufio.Reader
	info   fs.FileInfo // nil if it is no file
	owned  *os.File    // unless it is standard input

	// seekable is set for a regular file, whose contents are the size bytes from start.
	seekable    *os.File
	start, size int64

	storage source.Storage
}

// openInput opens a path, or standard input for "-", on behalf of the argument arg.
func (o *Opener) openInput(arg, path string) (*input, error) {
	in, reader := &input{name: path}, o.Stdin
	if path == "-" {
		in.name = "standard input"
		if o.stdinArg != "" {
			return nil, fmt.Errorf("standard input cannot be read both as %s and as %s; save it to a file first", o.stdinArg, arg)
		}
		o.stdinArg = arg
	} else {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: no such file; an operand is a path, - for standard input, a number or a [list]", cmp.Or(path, `""`))
		} else if err != nil {
			return nil, source.Named(path, err)
		}
		in.owned, reader = file, file
	}
	o.inputs = append(o.inputs, in)

	if file, ok := reader.(*os.File); ok {
		if err := in.inspect(file); err != nil {
			return nil, source.Named(in.name, err)
		}
		if in.seekable != nil {
			reader = io.NewSectionReader(file, in.start, in.size)
		}
	}
	in.reader = bufio.NewReader(reader)
	return in, nil
}

func (in *input) inspect(file *os.File) (err error) {
	if in.info, err = file.Stat(); err != nil {
		return err
	}
	switch {
	case in.info.IsDir():
		return errors.New("is a directory; name a file in it")
	case in.info.Mode().IsRegular() && in.info.Size() > 0: // files in /proc claim to be empty
		in.start, err = file.Seek(0, io.SeekCurrent)
		in.seekable, in.size = file, max(in.info.Size()-in.start, 0)
	case stdio.IsTerminal(file):
		return errors.New("is a terminal; pipe a tensor in, or name a file")
	default:
		stdio.GrowPipe(file)
	}
	return err
}

// rest makes the storage of the size bytes that follow those consumed so far.
// mismatch judges any other size: at once for a file, at its end for a stream.
func (in *input) rest(consumed, size int64, exact bool, mismatch func(got int64) error) (source.Storage, error) {
	if in.seekable == nil {
		in.storage = &source.Stream{Name: in.name, Reader: in.reader, Size: size, Mismatch: mismatch, Exact: exact}
		return in.storage, nil
	}
	in.storage = source.File(in.name, in.seekable, in.start+consumed)
	if got := in.size - consumed; got != size {
		return in.storage, mismatch(got)
	}
	return in.storage, nil
}

func (in *input) close() (err error) {
	if in.storage != nil {
		err = in.storage.Close()
	}
	if in.owned != nil {
		err = cmp.Or(err, in.owned.Close())
	}
	return err
}
