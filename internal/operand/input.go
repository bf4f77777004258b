package operand

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"tensorctl/internal/files"
	"tensorctl/internal/npy"
	"tensorctl/internal/npz"
	"tensorctl/internal/safetensors"
	"tensorctl/internal/source"
	"tensorctl/internal/stdio"
)

// input is an open file or stream.
type input struct {
	path, name string
	info       fs.FileInfo // nil if it is no file
	collection *Collection // once it has been listed

	// whole is set for a regular file, which also has a handle, and for a stream that was settled.
	whole  *source.Extent
	handle *source.Handle
	start  []byte // what peek saw of it

	// The rest is for a stream.
	reader  *bufio.Reader
	pipe    *pipe          // under the reader
	spool   source.Storage // to close
	reading string         // the way in which it was read, if it was
	operand *Operand
	err     error
}

// input opens a path, or standard input for "-".
func (o *Opener) input(path string) (*input, error) {
	in := o.inputs[path]
	if in == nil {
		in = &input{path: path, name: cmp.Or(path, `""`)}
		if err := o.attach(in); err != nil {
			return nil, files.Named(in.name, err)
		}
		if o.inputs == nil {
			o.inputs = map[string]*input{}
		}
		o.inputs[path] = in
	}
	o.touched = append(o.touched, in)
	return in, files.Named(in.name, o.keepOpen(in))
}

func (o *Opener) attach(in *input) (err error) {
	in.pipe = &pipe{Reader: o.Stdin}
	if in.path == stdinPath {
		in.name = "standard input"
	} else {
		// Opening a pipe for the second time could wait for ever.
		if info, err := os.Stat(in.path); err == nil {
			if err := o.claimed(info); err != nil {
				return err
			}
		}
		if in.pipe.Reader, err = os.Open(in.path); err != nil {
			return err
		}
	}
	if file, ok := in.pipe.Reader.(*os.File); ok {
		if err := o.inspect(in, file); err != nil {
			in.closePipe()
			return err
		}
	}
	if in.whole == nil {
		in.reader = bufio.NewReader(in.pipe)
	}
	return nil
}

// claimed refuses a second reader of a pipe, which would get only what the first left.
func (o *Opener) claimed(info fs.FileInfo) error {
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return nil
	}
	for _, other := range o.inputs {
		if os.SameFile(info, other.info) {
			return alreadyRead(other.name)
		}
	}
	return nil
}

func alreadyRead(as string) error {
	return fmt.Errorf("this stream is already being read, as %s; write it the same way both times, or save it to a file", as)
}

func (o *Opener) inspect(in *input, file *os.File) (err error) {
	if in.info, err = file.Stat(); err != nil {
		return err
	}
	switch {
	case in.info.IsDir():
		return errors.New("is a directory; name a file in it")
	case stdio.IsTerminal(file):
		return errors.New("is a terminal; pipe a tensor in, or name a file")
	case !in.info.Mode().IsRegular() || in.info.Size() == 0: // files in /proc claim to be empty
		stdio.GrowPipe(file)
		return o.claimed(in.info)
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	in.handle, in.pipe = source.NewHandle(in.path, file, in.info), nil
	in.whole = new(in.handle.Extent(in.name).From(min(start, in.info.Size())))
	if in.path != stdinPath {
		o.remember(in.handle)
	}
	if o.read == nil {
		o.read = map[int64][]*source.Handle{}
	}
	changed := in.info.ModTime().UnixNano()
	o.read[changed] = append(o.read[changed], in.handle)
	return nil
}

// keepOpen opens a regular file again, and may close the oldest, which is then opened for each read.
func (o *Opener) keepOpen(in *input) error {
	if in.handle == nil || in.handle.IsOpen() {
		return nil
	}
	o.remember(in.handle)
	return in.handle.Open()
}

func (o *Opener) remember(handle *source.Handle) {
	if o.recent = append(o.recent, handle); len(o.recent) > shareOfFiles() {
		o.recent[0].Close()
		o.recent = o.recent[1:]
	}
}

var shareOfFiles = sync.OnceValue(stdio.ShareOfFiles)

func (in *input) closePipe() {
	if in.pipe != nil && in.path != stdinPath {
		_ = in.pipe.Close() // it was only read
	}
}

// pipe is a stream that goes on failing once it has failed, since a peek lets the error pass.
type pipe struct {
	io.Reader
	err error
}

func (p *pipe) Read(dst []byte) (n int, _ error) {
	if p.err == nil {
		n, p.err = p.Reader.Read(dst)
	}
	return n, p.err
}

func (p *pipe) Close() error {
	if closer, ok := p.Reader.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// contents returns a reader from the start. A stream has only the one.
func (in *input) contents() *bufio.Reader {
	if in.whole == nil {
		return in.reader
	}
	return bufio.NewReader(in.whole.Reader())
}

// peek returns enough of the first bytes to tell the format.
func (in *input) peek() []byte {
	if in.start == nil && (in.whole != nil || in.reading == "") {
		contents := in.contents()
		// A short .npy must not wait for more. Reading reports any error.
		if in.start, _ = contents.Peek(len(npy.Magic)); string(in.start) != npy.Magic {
			in.start, _ = contents.Peek(256)
		}
		in.start = slices.Clone(in.start)
	}
	return in.start
}

// failure returns why a read has failed, if one has.
func (in *input) failure() error {
	if in.handle != nil {
		return files.Named(in.name, in.handle.Failure())
	} else if errors.Is(in.pipe.err, io.EOF) {
		return nil
	}
	return files.Named(in.name, in.pipe.err)
}

func (in *input) isArchive() bool {
	start := in.peek()
	return string(start) != npy.Magic && (npz.Sniff(start) || safetensors.Sniff(start))
}

// once calls read, unless the input is a stream that has been read, in the given way, before.
func (in *input) once(way string, read func() (*Operand, error)) (*Operand, error) {
	switch {
	case in.whole != nil:
		return read()
	case in.reading == "":
		in.reading = way
		in.operand, in.err = read()
	case in.reading != way && in.err == nil:
		return nil, files.Named(in.name, alreadyRead(in.reading))
	}
	return in.operand, in.err
}

// settle copies a stream, so that it is as good as a file.
func (in *input) settle(progress func(bytes int64)) error {
	_, err := in.once("a collection", func() (*Operand, error) {
		whole, err := source.Slurp(in.name, in.reader, progress)
		if whole.Name = in.name; err == nil {
			in.whole, in.spool = &whole, whole
		}
		return nil, err
	})
	return err
}

// judge is a source.Stream's Mismatch.
type judge func(got int64, extra []byte) error

// rest makes the storage of the size bytes that follow those consumed so far.
// mismatch judges any other size: at once for a file, at its end for a stream.
func (in *input) rest(consumed, size int64, exact bool, mismatch judge) (source.Storage, error) {
	if in.whole == nil {
		in.spool = &source.Stream{Name: in.name, Reader: in.reader, Size: size, Mismatch: mismatch, Exact: exact, Pipe: in.pipe}
		return in.spool, nil
	}
	data := in.whole.From(consumed)
	if data.Size == size {
		return data, nil
	}
	extra := make([]byte, min(max(data.Size-size, 0), source.ExtraShown))
	if err := data.Fill(extra, min(size, data.Size)); err != nil {
		return nil, err
	}
	return data, mismatch(data.Size, extra)
}
