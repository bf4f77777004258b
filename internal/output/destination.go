package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"tensorctl/internal/atomicfile"
	"tensorctl/internal/pages"
	"tensorctl/internal/source"
	"tensorctl/internal/stdio"
)

// destination is a file that appears when it is committed, or else a stream.
type destination struct {
	name   string
	writer io.Writer
	file   *atomicfile.File // nil for standard output
	window *pages.Window    // set by reserve
}

func isStdout(path string) bool { return path == "" || path == "-" }

func nameOf(path string) string {
	if isStdout(path) {
		return "standard output"
	}
	return path
}

// open has create make the file, unless path stands for stdout. The caller must discard it.
func open(path string, stdout io.Writer, create func(string) (*atomicfile.File, error)) (*destination, error) {
	d := &destination{name: nameOf(path), writer: stdout}
	if !isStdout(path) {
		file, err := create(path)
		if err != nil {
			return nil, named(path, err)
		}
		d.file, d.writer = file, file.File
	}
	if pipe, ok := d.writer.(*os.File); ok && d.anywhere() == nil {
		stdio.GrowPipe(pipe)
	}
	return d, nil
}

// anywhere is nil if the destination can be written only in order.
func (d *destination) anywhere() io.WriterAt {
	if d.file == nil || d.file.InPlace {
		return nil
	}
	return d.file
}

func (d *destination) reserve(size int64) error {
	if d.anywhere() == nil || size == 0 {
		return nil
	}
	d.window = pages.NewWindow(d.file.File)
	return named(d.name, d.file.Reserve(size))
}

func (d *destination) commit(options Options) error {
	if d.file == nil {
		return nil
	}
	d.window.Close()
	return named(d.name, d.file.Commit(options.Sync(d.file.Replaces)))
}

// discard drops a file that was not committed.
func (d *destination) discard() {
	if d.file != nil {
		d.window.Close()
		d.file.Discard()
	}
}

// growing is a file that a shell opened. It is written in order, so that a failure leaves
// it short and not with holes. To reserve is a fifth faster, but a failure leaves the
// room claimed for as long as the file lasts, so that goes a step at a time.
type growing struct {
	file           *os.File
	left, reserved int64 // of what is still to be written
}

func (g *growing) Write(data []byte) (int, error) {
	const step = 8 << 20
	size := int64(len(data))
	if g.reserved < size {
		g.reserved = min(g.left, step)
		stdio.ReserveAhead(g.file, g.reserved)
	}
	g.left, g.reserved = g.left-size, g.reserved-size
	return g.file.Write(data)
}

func named(name string, err error) error {
	err = source.Named(name, err)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return fmt.Errorf("%w; make space or write elsewhere", err)
	}
	return err
}
