// Package operand works out what a command-line argument names, and opens it: a
// .npy file or stream, a bare buffer, a literal, or a collection of tensors.
package operand

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"tensorctl/internal/literal"
	"tensorctl/internal/npy"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// Operand is an opened argument: either a literal or stored data.
type Operand struct {
	Name string // for messages
	npy.Header
	// Literal has no dtype until it meets other operands; the Header gives the
	// one that it has on its own.
	Literal *literal.Tensor
	Storage source.Storage
}

// Tensor returns stored data, if it has one of tensorctl's dtypes.
func (o *Operand) Tensor() (*source.Tensor, error) {
	switch o.Type.Class {
	case npy.Numeric:
		return &source.Tensor{
			DType: o.Type.DType, Layout: tensor.Dense(o.Shape, o.Order), BigEndian: o.Type.BigEndian, Storage: o.Storage,
		}, nil
	case npy.Object:
		return nil, fmt.Errorf("%s: it holds pickled Python objects (dtype object), which are never loaded; "+
			"save it with a numeric dtype", o.Name)
	}
	return nil, fmt.Errorf("%s: dtype %.200s is not supported here; save it with a numeric dtype "+
		"(info describes any array, and print shows records and strings)", o.Name, o.Type)
}

// Unsupported reports whether the elements have a fixed size but none of tensorctl's dtypes.
func (o *Operand) Unsupported() bool {
	return o.Type.Class != npy.Numeric && o.Type.Class != npy.Object
}

// AsBytes returns stored data as uint8, with another axis for the bytes of an
// element if it has not just one.
func (o *Operand) AsBytes() (*source.Tensor, error) {
	if o.Type.Class == npy.Object {
		return o.Tensor()
	}
	layout := tensor.Dense(o.Shape, o.Order)
	if size := o.Type.Size; size != 1 {
		for axis := range layout.Strides {
			layout.Strides[axis] *= size
		}
		layout.Shape, layout.Strides = append(slices.Clone(o.Shape), size), append(layout.Strides, 1)
	}
	return &source.Tensor{DType: tensor.Uint8, Layout: layout, Storage: o.Storage}, nil
}

// Stored returns a literal as stored data: in the dtype like, unless that is 0 or
// would lose more than digits, and otherwise in its own. Any other operand is returned as it is.
func (o *Operand) Stored(like tensor.DType) (*Operand, error) {
	if o.Literal == nil {
		return o, nil
	}
	for _, dtype := range []tensor.DType{cmp.Or(like, o.Type.DType), o.Type.DType} {
		if data, fits := o.Literal.Encode(dtype); fits {
			return &Operand{Name: o.Name, Header: npy.Header{Type: npy.TypeOf(dtype, false), Shape: o.Shape}, Storage: source.Memory(data)}, nil
		}
	}
	return nil, fmt.Errorf("%s does not fit %s; make a tensor of it with convert --dtype", o.Name, o.Type)
}

// Opener opens the operands of one command.
type Opener struct {
	Stdin io.Reader
	Warn  func(message string)
	// Progress is told of the bytes of a stream that has to be read to be measured.
	Progress func(bytes int64)
	// WholeFiles refuses a file with more arrays after its first, for a command
	// whose answer would be taken to cover them.
	WholeFiles bool

	readers map[string]reader
	inputs  []*input
	streams []*input // each can be read only once
}

// Open opens arguments. One that is repeated gives the same Operand.
func (o *Opener) Open(args ...string) ([]*Operand, error) {
	// All are opened before any is read, because one process, such as tee, may
	// be waiting to open them all.
	if o.readers == nil {
		o.readers = map[string]reader{}
	}
	for _, arg := range args {
		if o.readers[arg] == nil {
			opened := len(o.inputs)
			read, err := o.open(arg)
			if err != nil {
				return nil, err
			}
			for _, in := range o.inputs[opened:] {
				in.arg = arg
			}
			o.readers[arg] = sync.OnceValues(read)
		}
	}
	operands := make([]*Operand, len(args))
	for i, arg := range args {
		var err error
		if operands[i], err = o.readers[arg](); err != nil {
			return nil, err
		}
	}
	return operands, nil
}

// reader finishes opening an argument.
type reader func() (*Operand, error)

func (o *Opener) open(arg string) (reader, error) {
	_, statErr := os.Lstat(arg)
	exists := statErr == nil
	values, err := literal.Parse(arg)
	switch {
	case err == nil:
		if exists {
			o.Warn(fmt.Sprintf("%s is read as a literal, not as the file of that name, which is ./%[1]s "+
				"(quote a list, or the shell may take it for a pattern)", arg))
		}
		header := npy.Header{Type: npy.TypeOf(values.DType(), false), Shape: values.Shape}
		return func() (*Operand, error) { return &Operand{Name: abbreviate(arg), Header: header, Literal: values}, nil }, nil
	case exists:
	case !errors.Is(err, literal.ErrNotLiteral):
		return nil, fmt.Errorf("%s: no such file, and not a list: %w", abbreviate(arg), err)
	case strings.Contains(arg, "@"):
		raw, path, err := parseRaw(arg)
		if err == nil {
			in, err := o.openInput(path)
			return func() (*Operand, error) { return o.readRaw(in, raw) }, err
		}
		if prefix, _, _ := strings.Cut(arg, "@"); !strings.ContainsAny(prefix, "./") {
			return nil, fmt.Errorf("%s: no such file, and not DTYPE@FILE: %w", arg, err)
		}
	}
	in, err := o.openInput(arg)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; an operand is a whole .npy file, - for standard input, a number or a [list]", err)
	}
	return func() (*Operand, error) { return o.readNPY(in) }, err
}

func abbreviate(text string) string {
	if len(text) > 40 {
		return strings.ToValidUTF8(text[:36], "") + "..."
	}
	return text
}

// Spool makes any stream among the operands readable many times.
func (o *Opener) Spool(operands ...*Operand) error {
	var storages []source.Storage
	for _, operand := range operands {
		storages = append(storages, operand.Storage)
	}
	return source.EachStream(storages, func(s source.Storage) error { return source.Spool(s, o.Progress) })
}

// Reads reports whether file is one of the inputs.
func (o *Opener) Reads(file os.FileInfo) bool {
	return slices.ContainsFunc(o.inputs, func(in *input) bool { return os.SameFile(in.info, file) })
}

// Release closes the files, or thousands would be open at once, and a process
// might wait to finish one pipe before it opens the next. A regular file can be
// opened again. Of a stream there remain its header and any spool.
func (o *Opener) Release() {
	o.inputs = slices.DeleteFunc(o.inputs, func(in *input) bool {
		if in.owned == nil {
			return false
		}
		if in.info != nil && in.info.Mode().IsRegular() {
			_ = in.close() // it was only read
			delete(o.readers, in.arg)
			return true
		}
		_ = in.owned.Close()
		in.owned = nil
		return false
	})
}

// Close closes every file that was opened.
func (o *Opener) Close() (err error) {
	for _, in := range o.inputs {
		err = cmp.Or(err, in.close())
	}
	return err
}
