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
	arg    string // under which the Opener remembers it
	name   string
	reader *bufio.Reader
	info   fs.FileInfo // nil if it is no file
	owned  *os.File    // unless it is standard input

	// seekable is set for a regular file, whose contents are the size bytes from start.
	seekable    *os.File
	start, size int64

	storage source.Storage
}

// openInput opens a path, or standard input for "-".
func (o *Opener) openInput(path string) (*input, error) {
	in, reader := &input{name: cmp.Or(path, `""`)}, o.Stdin
	if path == "-" {
		in.name = "standard input"
		if file, ok := reader.(*os.File); ok {
			in.info, _ = file.Stat() // inspect reports a failure
		}
	} else {
		in.info, _ = os.Stat(path) // opening reports a failure
	}
	if err := o.claimStream(in); err != nil {
		return nil, err
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, source.Named(in.name, err)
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

// claimStream refuses a second reader of a pipe, which would get only what the first left.
func (o *Opener) claimStream(in *input) error {
	if in.info == nil || in.info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return nil
	}
	for _, other := range o.streams {
		if os.SameFile(in.info, other.info) {
			return fmt.Errorf("%s: this stream is already being read, as %s; write it the same way both times, or save it to a file",
				in.name, other.name)
		}
	}
	o.streams = append(o.streams, in)
	return nil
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
func (in *input) rest(consumed, size int64, exact bool, mismatch func(got int64, extra []byte) error) (source.Storage, error) {
	if in.seekable == nil {
		in.storage = &source.Stream{Name: in.name, Reader: in.reader, Size: size, Mismatch: mismatch, Exact: exact}
		return in.storage, nil
	}
	in.storage = source.File(in.name, in.seekable, in.start+consumed)
	if got := in.size - consumed; got != size {
		extra := make([]byte, min(max(got-size, 0), source.ExtraShown))
		if err := in.storage.Fill(extra, min(size, got)); err != nil {
			return nil, err
		}
		return in.storage, mismatch(got, extra)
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
