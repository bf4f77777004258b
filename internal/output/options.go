// Package output sends tensors where the user asked, in the form that the place
// calls for: .npy, bare bytes, text or a collection; to a file, a pipe or a terminal.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tensorctl/internal/npy"
	"tensorctl/internal/tensor"
	"tensorctl/internal/text"
)

// Form is how tensors are encoded.
type Form uint8

// The forms. Those from NPZ on are collections.
const (
	ByName Form = iota // whichever the path's ending stands for
	NPY
	Raw
	Text
	NPZ
	Safetensors
	Arrays    // .npy, back to back
	Directory // of .npy
)

// IsCollection reports whether the form holds named tensors.
func (f Form) IsCollection() bool { return f >= NPZ }

// DefaultName is that of a single result in a collection, as in np.savez.
const DefaultName = "arr_0"

// Options say where tensors go and how.
type Options struct {
	Path  string // standard output if empty or "-"
	Form  Form
	Style text.Style // if Form is Text

	Order     tensor.Order
	BigEndian bool
	// LayoutOptional lets a form ignore Order and BigEndian instead of refusing them.
	LayoutOptional bool

	Name     string // of a single result in a collection
	Compress bool

	Sync        bool // even if it replaces no input
	MakeParents bool
	Inputs      Inputs // needed for a file
}

// Inputs is what the job that fills an output reads.
type Inputs interface {
	// LetGo clears the way for a file to be replaced, and reports whether it is among them.
	LetGo(file fs.FileInfo) (read bool)
	// Inflates reports whether one is compressed, so that its size is only a claim.
	Inflates() bool
}

// FormOf returns the form that a path's ending stands for, or ByName if it is refused.
func FormOf(path string) Form {
	o := Options{Path: path}
	_ = o.chooseForm()
	return o.Form
}

// CutMember splits a path such as new.npz:w or new.npz/w that is named like a member, and not like a file.
func CutMember(path string) (container, name string, found bool) {
	if _, err := os.Lstat(path); err == nil || strings.HasSuffix(path, npy.Ending) {
		return path, "", false
	}
	for end, c := range path {
		ending := strings.ToLower(filepath.Ext(path[:end]))
		if (c == ':' || c == '/') && end+1 < len(path) && (ending == ".npz" || ending == ".safetensors") {
			if info, err := os.Stat(path[:end]); err != nil || !info.IsDir() {
				return path[:end], path[end+1:], true
			}
		}
	}
	return path, "", false
}

func (o *Options) chooseForm() error {
	if container, name, found := CutMember(o.Path); found {
		return fmt.Errorf("-o takes a file, not a member; -o %s --name %s writes a new one, and compare --update replaces one member", container, name)
	}
	switch strings.ToLower(filepath.Ext(o.Path)) {
	case ".bin", ".raw":
		o.Form = Raw
	case ".txt":
		o.Form, o.Style.Format = Text, text.Plain
	case ".csv":
		o.Form, o.Style.Format = Text, text.CSV
	case ".json":
		o.Form, o.Style.Format = Text, text.JSON
	case ".npz":
		o.Form = NPZ
	case ".safetensors":
		o.Form = Safetensors
	case ".gz", ".zst":
		return errors.New("tensorctl does not compress such files; leave out -o and pipe the result to gzip or zstd, or write a .npz with --compress")
	default:
		if o.Form = NPY; o.Path != "" && os.IsPathSeparator(o.Path[len(o.Path)-1]) {
			o.Form = Directory
		}
	}
	return nil
}

// settle chooses the form, and refuses the options that it has no use for.
func (o *Options) settle() error {
	if o.Form == ByName {
		if err := o.chooseForm(); err != nil {
			return err
		}
	}
	switch {
	case o.Compress && o.Form != NPZ:
		return errors.New("--compress is for a .npz; leave it out, or give -o a name that ends so")
	case o.Name != "" && !o.Form.IsCollection():
		return errors.New("--name is for a .npz, a .safetensors or a directory; leave it out, or give -o such a name")
	case o.Form == Text:
		return o.dropLayout("text")
	case o.Form == NPZ || o.Form == Safetensors:
		return o.dropLayout("a " + filepath.Ext(o.Path))
	}
	return nil
}

func (o *Options) dropLayout(form string) error {
	if (o.Order != tensor.C || o.BigEndian) && !o.LayoutOptional {
		return errors.New(form + " has no --order or --byte-order; leave them out, or write to a .npy file with -o")
	}
	o.Order, o.BigEndian = tensor.C, false
	return nil
}
