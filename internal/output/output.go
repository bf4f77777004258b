// Package output sends a tensor where the user asked, in the form that the
// place calls for: .npy, bare bytes or text; to a file, a pipe or a terminal.
package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"tensorctl/internal/atomicfile"
	"tensorctl/internal/npy"
	"tensorctl/internal/source"
	"tensorctl/internal/stdio"
	"tensorctl/internal/tensor"
	"tensorctl/internal/text"
)

// Form is how a tensor is encoded.
type Form uint8

// The forms.
const (
	ByName Form = iota // whichever the path's ending stands for
	NPY
	Raw
	Text
)

// Options say where a tensor goes and how.
type Options struct {
	Path  string // standard output if empty or "-"
	Form  Form
	Style text.Style // if Form is Text

	Order     tensor.Order
	BigEndian bool
	// LayoutOptional lets text ignore Order and BigEndian instead of refusing them.
	LayoutOptional bool

	// Sync reports whether to sync before replacing a file, which is nil if there is none.
	Sync func(replaced fs.FileInfo) bool
}

// Output is an engine.Sink for one tensor.
type Output struct {
	Options
	name    string
	element npy.Type
	file    *atomicfile.File // nil for standard output
	stream  io.Writer        // set unless tiles can be written in any order
	header  []byte           // nil once it has been written
	start   int64            // of the data
	printer *text.Writer     // set if Form is Text
}

// Write has fill give an Output a whole tensor. A file appears only if that
// succeeds. Only a Text form can take a type that is not numeric.
func Write(options Options, stdout io.Writer, element npy.Type, shape tensor.Shape, fill func(*Output) error) error {
	o := &Output{Options: options, name: options.Path, element: element}
	defer o.discard()
	if err := o.open(stdout, shape); err != nil {
		return o.named(err)
	}
	if err := fill(o); err != nil {
		return err
	}
	return o.commit()
}

func (o *Output) open(stdout io.Writer, shape tensor.Shape) error {
	if o.Path == "" || o.Path == "-" {
		o.name, o.stream = "standard output", stdout
	}
	size, err := shape.Bytes(o.element.Size)
	if err != nil {
		return err
	}
	if o.Form == ByName {
		if o.Form, o.Style.Format, err = formOf(o.Path); err != nil {
			return err
		}
	}
	if o.stream == nil {
		file, err := atomicfile.Create(o.Path)
		if err != nil {
			return err
		}
		if o.file = file; file.InPlace {
			o.stream = file.File
		}
	}
	if stdio.IsTerminal(o.stream) {
		o.Form, o.Style.Columns = Text, stdio.Width(o.stream)
	} else if pipe, ok := o.stream.(*os.File); ok {
		stdio.GrowPipe(pipe)
	}

	switch o.Form {
	case Text:
		return o.openText(shape)
	case NPY:
		o.header = npy.Header{Type: npy.TypeOf(o.element.DType, o.BigEndian), Shape: shape, Order: o.Order}.Encode()
		o.start = int64(len(o.header))
	}
	if o.stream != nil {
		return nil
	}
	if err := o.file.Reserve(o.start + min(size, math.MaxInt64-o.start)); err != nil {
		return err
	}
	return o.writeHeader(o.file)
}

// IsNPY reports whether a path's ending stands for the form NPY.
func IsNPY(path string) bool {
	form, _, _ := formOf(path)
	return form == NPY
}

func formOf(path string) (Form, text.Format, error) {
	switch ending := strings.ToLower(filepath.Ext(path)); ending {
	case ".bin", ".raw":
		return Raw, 0, nil
	case ".txt":
		return Text, text.Plain, nil
	case ".csv":
		return Text, text.CSV, nil
	case ".json":
		return Text, text.JSON, nil
	case ".gz", ".zst":
		return 0, 0, errors.New("tensorctl does not compress; leave out -o and pipe the result to gzip or zstd")
	case ".npz", ".safetensors":
		return 0, 0, fmt.Errorf("tensorctl cannot write %s; write a .npy instead", ending)
	}
	return NPY, 0, nil
}

func (o *Output) openText(shape tensor.Shape) error {
	if (o.Order != tensor.C || o.BigEndian) && !o.LayoutOptional {
		return errors.New("text has no --order or --byte-order; leave them out, or write to a .npy file with -o")
	}
	o.Order = tensor.C
	if o.stream == nil {
		o.stream = o.file
	}
	o.printer = text.NewWriter(o.stream, o.Style, o.element, shape)
	return nil
}

// Lead implements engine.Sink.
func (o *Output) Lead() int64 { return o.start / o.element.Size }

// Holds implements engine.Sink.
func (o *Output) Holds() int64 {
	if o.printer == nil {
		return 0
	}
	return 8 + 8*o.element.Size // digits and punctuation, in a buffer that grows by doubling
}

// Take implements engine.Sink.
func (o *Output) Take(start int64, out [][]byte) (commit func() error, err error) {
	data := out[0]
	if o.printer != nil {
		return o.Print(start, int64(len(data))/o.element.Size, data), nil
	}
	if o.BigEndian {
		o.element.DType.SwapBytes(data)
	}
	if o.stream == nil {
		_, err := o.file.WriteAt(data, o.start+start*o.element.Size)
		return nil, o.named(err)
	}
	return func() error {
		// The header waits for the first tile, so an early failure writes nothing.
		err := o.writeHeader(o.stream)
		if err == nil {
			_, err = o.stream.Write(data)
		}
		return o.named(err)
	}, nil
}

// Print is Take for a Text form, whose elements may have no bytes to count.
func (o *Output) Print(start, n int64, data []byte) (commit func() error) {
	write := o.printer.Take(start, n, data)
	return func() error { return o.named(write()) }
}

// Wanted lists the only elements that will be shown, or nil if all are needed.
func (o *Output) Wanted() []int64 {
	if o.printer == nil {
		return nil
	}
	return o.printer.Wanted()
}

func (o *Output) writeHeader(w io.Writer) (err error) {
	if o.header != nil {
		_, err = w.Write(o.header)
		o.header = nil
	}
	return err
}

func (o *Output) commit() error {
	err := o.writeHeader(o.stream)
	if o.printer != nil {
		err = o.printer.Close()
	}
	if err == nil && o.file != nil {
		err = o.file.Commit(o.Sync(o.file.Replaces))
	}
	return o.named(err)
}

// discard drops an output that was not committed.
func (o *Output) discard() {
	if o.file != nil {
		o.file.Discard()
	}
}

func (o *Output) named(err error) error {
	err = source.Named(o.name, err)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return fmt.Errorf("%w; make space or write elsewhere", err)
	}
	return err
}
