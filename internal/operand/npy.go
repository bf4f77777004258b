package operand

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"tensorctl/internal/files"
	"tensorctl/internal/npy"
)

func (o *Opener) readNPY(in *input) (*Operand, error) {
	operand, length, err := readHeader(in.name, in.contents())
	if err == nil && operand.Type.Class != npy.Object { // a pickle's size is not in the header
		operand.Storage, err = in.rest(length, operand.Bytes(), false, o.judgeNPY(operand))
	}
	return operand, err
}

// readHeader returns an operand that has no storage yet, and the header's length.
func readHeader(name string, contents *bufio.Reader) (*Operand, int64, error) {
	header, length, err := npy.ReadHeader(contents)
	if errors.Is(err, npy.ErrNoMagic) {
		start, _ := contents.Peek(256) // a short start is all there is to go by
		err = diagnose(start)
	}
	return stored(name, header, nil), length, files.Named(name, err)
}

func (o *Opener) judgeNPY(array *Operand) judge {
	return func(got int64, extra []byte) error {
		switch size := array.Bytes(); {
		case got < size:
			return fmt.Errorf("%s: truncated: %.200s of shape %s needs %d bytes of data, but there are %d; copy or write it again",
				array.Name, array.Type, array.Shape, size, got)
		case !bytes.HasPrefix(extra, []byte(npy.Magic)):
			o.warnOfExtra(array.Name, got-size)
		case o.WholeFiles:
			return fmt.Errorf("%s: holds several arrays, which are a collection only if a file of them is named itself; "+
				"do that, or name one array, as in FILE:0", array.Name)
		default:
			o.WarnOfArrays(array.Name)
		}
		return nil
	}
}

// WarnOfArrays tells that a .npy of several arrays is used as one tensor.
func (o *Opener) WarnOfArrays(name string) {
	o.Warn(name + ": holds several arrays, and only the first is used; name one, as in FILE:0")
}

func (o *Opener) warnOfExtra(name string, bytes int64) {
	o.Warn(fmt.Sprintf("%s: ignoring %d bytes after the array's data", name, bytes))
}
