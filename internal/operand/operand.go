// Package operand works out what a command-line argument names, and opens it: a
// .npy file or stream, a bare buffer, or a literal.
package operand

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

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

// Opener opens the operands of one command.
type Opener struct {
	Stdin io.Reader
	Warn  func(message string)

	opened   map[string]*Operand
	inputs   []*input
	stdinArg string // the argument that took standard input
}

// Open opens an argument. Given the same one again, it returns the same Operand.
func (o *Opener) Open(arg string) (*Operand, error) {
	if operand, ok := o.opened[arg]; ok {
		return operand, nil
	}
	operand, err := o.open(arg)
	if err == nil {
		if o.opened == nil {
			o.opened = map[string]*Operand{}
		}
		o.opened[arg] = operand
	}
	return operand, err
}

func (o *Opener) open(arg string) (*Operand, error) {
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
		return &Operand{Name: abbreviate(arg), Header: header, Literal: values}, nil
	case exists:
	case !errors.Is(err, literal.ErrNotLiteral):
		return nil, fmt.Errorf("%s: no such file, and not a list: %w", abbreviate(arg), err)
	case strings.Contains(arg, "@"):
		raw, path, err := parseRaw(arg)
		if err == nil {
			return o.openRaw(arg, path, raw)
		}
		if prefix, _, _ := strings.Cut(arg, "@"); !strings.ContainsAny(prefix, "./") {
			return nil, fmt.Errorf("%s: no such file, and not DTYPE@FILE: %w", arg, err)
		}
	}
	in, err := o.openInput(arg, arg)
	if err != nil {
		return nil, err
	}
	return o.readNPY(in)
}

func abbreviate(text string) string {
	if len(text) > 40 {
		return strings.ToValidUTF8(text[:36], "") + "..."
	}
	return text
}

// Reads reports whether file is one of the inputs.
func (o *Opener) Reads(file os.FileInfo) bool {
	return slices.ContainsFunc(o.inputs, func(in *input) bool { return os.SameFile(in.info, file) })
}

// Close closes every file that was opened. Standard input stays taken.
func (o *Opener) Close() (err error) {
	for _, in := range o.inputs {
		err = cmp.Or(err, in.close())
	}
	o.inputs = nil
	for arg := range o.opened {
		if arg != o.stdinArg {
			delete(o.opened, arg)
		}
	}
	return err
}
