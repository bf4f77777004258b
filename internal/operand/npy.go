package operand

import (
	"bytes"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"

	"tensorctl/internal/npy"
	"tensorctl/internal/source"
)

func (o *Opener) readNPY(in *input) (*Operand, error) {
	header, length, err := npy.ReadHeader(in.reader)
	if errors.Is(err, npy.ErrNoMagic) {
		start, _ := in.reader.Peek(256) // a short start is all there is to go by
		err = errors.New(diagnose(start))
	}
	if err != nil {
		return nil, source.Named(in.name, err)
	}
	operand := &Operand{Name: in.name, Header: header}
	if header.Type.Class == npy.Object {
		return operand, nil // a pickle's size is not in the header
	}
	size := header.Bytes()
	operand.Storage, err = in.rest(length, size, false, func(got int64, extra []byte) error {
		if got < size {
			return fmt.Errorf("%s: truncated: %.200s of shape %s needs %d bytes of data, but there are %d; copy or write it again",
				in.name, header.Type, header.Shape, size, got)
		}
		if o.WholeFiles && bytes.HasPrefix(extra, []byte(npy.Magic)) {
			return fmt.Errorf("%s: holds several arrays, of which only the first can be read; save each in a file of its own", in.name)
		}
		o.Warn(fmt.Sprintf("%s: ignoring %d bytes after the array's data", in.name, got-size))
		return nil
	})
	return operand, err
}

// signatures names the things that are most often mistaken for a .npy file.
var signatures = []struct{ prefix, diagnosis string }{
	{"version https://git-lfs", "is a Git LFS pointer, not the file itself; run git lfs pull"},
	{"\x1f\x8b\x08", "is compressed with gzip; pipe it through gzip -dc and read -"},
	{"\x28\xb5\x2f\xfd", "is compressed with zstd; pipe it through zstd -dc and read -"},
	{"\xfd7zXZ\x00", "is compressed with xz; pipe it through xz -dc and read -"},
	{"PK\x03\x04", "is a zip archive, such as .npz, which cannot be read directly; pipe a member from unzip -p and read -"},
	{"\x89HDF\r\n", "is an HDF5 file; save the data set with np.save"},
	{"\xef\xbf\xbdNUMPY", "is a .npy file that was damaged by being treated as text; copy it again as binary"},
	{"\x80\x02", pickled}, {"\x80\x03", pickled}, {"\x80\x04\x95", pickled}, {"\x80\x05\x95", pickled},
}

const (
	pickled = "looks like a Python pickle, which is never loaded; save the array with np.save (or, for bare numbers, use from-raw)"
	ifRaw   = "; if it is bare numbers, from-raw --dtype D wraps them"
)

// diagnose says what a file is that does not start as a .npy.
func diagnose(start []byte) string {
	if len(start) == 0 {
		return "is empty; check the command that should have written it"
	}
	for _, s := range signatures {
		if bytes.HasPrefix(start, []byte(s.prefix)) {
			return s.diagnosis
		}
	}
	text := bytes.ToLower(bytes.TrimLeft(start, "\ufeff \t\r\n"))
	switch {
	case bytes.HasPrefix(text, []byte("<!doctype html")) || bytes.HasPrefix(text, []byte("<html")):
		return "is an HTML page; download the file itself, not the page that shows it"
	case len(start) > 8 && bytes.HasPrefix(start[4:], []byte("\x00\x00\x00\x00{\"")):
		return "is a safetensors file, which cannot be read directly; save the tensor with np.save"
	case !bytes.ContainsFunc(start, isBinary):
		return "is text, not a .npy file" + ifRaw
	}
	return "has no .npy header" + ifRaw
}

func isBinary(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }
