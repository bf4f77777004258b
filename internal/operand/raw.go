package operand

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"tensorctl/internal/literal"
	"tensorctl/internal/npy"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// Raw describes a bare buffer.
type Raw struct {
	DType     tensor.DType
	Shape     tensor.Shape // may have a -1; nil stands for just that
	Order     tensor.Order
	BigEndian bool
	// Offset is the bytes to skip. Unless it is set, a .npy file is refused.
	Offset *int64
}

// OpenShape returns the shape, with its -1 spelled out.
func (r Raw) OpenShape() tensor.Shape {
	if r.Shape == nil {
		return tensor.Shape{-1}
	}
	return r.Shape
}

// parseRaw reads f16@path or 3x40xf16@path.
func parseRaw(arg string) (raw Raw, path string, err error) {
	prefix, path, _ := strings.Cut(arg, "@")
	// A dtype's name may hold an x, but never starts with a digit.
	name := strings.TrimLeft(prefix, "0123456789-xX")
	if shape := prefix[:len(prefix)-len(name)]; shape != "" {
		if raw.Shape, err = literal.ParseShape(strings.TrimRight(shape, "xX")); err != nil {
			return raw, "", err
		}
	}
	raw.DType, err = tensor.ParseDType(name)
	return raw, path, err
}

// OpenRaw opens a path, or standard input for "-", as a bare buffer.
func (o *Opener) OpenRaw(path string, raw Raw) (*Operand, error) {
	in, err := o.openInput(path)
	if err != nil {
		return nil, err
	}
	return o.readRaw(in, raw)
}

func (o *Opener) readRaw(in *input, raw Raw) (*Operand, error) {
	offset, err := in.skip(raw.Offset)
	if err != nil {
		return nil, source.Named(in.name, err)
	}
	operand := &Operand{Name: in.name, Header: npy.Header{Type: npy.TypeOf(raw.DType, raw.BigEndian), Shape: raw.OpenShape(), Order: raw.Order}}
	if operand.Shape.Open() {
		return operand, in.inferShape(operand, offset, o.Progress)
	}

	size, err := operand.Shape.Bytes(operand.Type.Size)
	if err != nil {
		return nil, source.Named(in.name, err)
	}
	operand.Storage, err = in.rest(offset, size, true, func(got int64, _ []byte) error {
		has := fmt.Sprint(got)
		if got > size && in.seekable == nil {
			has = "more"
		}
		return fmt.Errorf("%s: %s of shape %s is %d bytes, but there are %s; check the dtype, shape and offset",
			in.name, raw.DType, raw.Shape, size, has)
	})
	return operand, err
}

// skip passes over the bytes before the buffer and returns their number.
func (in *input) skip(offset *int64) (int64, error) {
	if offset == nil {
		if start, _ := in.reader.Peek(len(npy.Magic)); string(start) == npy.Magic {
			return 0, errors.New("is a .npy file, not a bare buffer; use it as it is, or give from-raw an --offset")
		}
		return 0, nil
	}
	size := in.size
	if in.seekable == nil {
		var err error
		if size, err = io.CopyN(io.Discard, in.reader, *offset); err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
	}
	if size < *offset {
		return 0, fmt.Errorf("--offset %d is beyond its %d bytes", *offset, size)
	}
	return *offset, nil
}

// inferShape replaces a -1. A stream tells its size only at its end, so it is spooled.
func (in *input) inferShape(operand *Operand, offset int64, progress func(int64)) (err error) {
	size := in.size - offset
	if in.seekable != nil {
		in.storage = source.File(in.name, in.seekable, in.start+offset)
	} else if in.storage, size, err = source.Slurp(in.name, in.reader, progress); err != nil {
		return err
	}
	operand.Storage = in.storage

	element := operand.Type.Size
	switch {
	case size == 0 && offset > 0:
		err = fmt.Errorf("has nothing after --offset %d; if no elements are meant, give a shape with a 0", offset)
	case size == 0:
		err = errors.New("is empty; if no elements are meant, give a shape with a 0")
	case size%element != 0:
		err = fmt.Errorf("%d bytes are not a whole number of %s elements of %d bytes; check the dtype and offset",
			size, operand.Type, element)
	default:
		if operand.Shape, err = operand.Shape.Fit(size / element); err != nil {
			err = fmt.Errorf("%w (%d bytes of %s); check the dtype, shape and offset", err, size, operand.Type)
		}
	}
	return source.Named(in.name, err)
}

// File returns the path that an argument reads, whether or not that exists, and
// how if it is a bare buffer. The path is empty for a literal or standard input.
func File(arg string) (path string, raw *Raw) {
	if _, err := literal.Parse(arg); err == nil {
		return "", nil
	}
	if _, err := os.Lstat(arg); err != nil && strings.Contains(arg, "@") {
		if described, path, err := parseRaw(arg); err == nil {
			arg, raw = path, &described
		}
	}
	if arg == "-" {
		return "", raw
	}
	return arg, raw
}
