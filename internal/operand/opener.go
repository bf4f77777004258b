package operand

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"

	"tensorctl/internal/npy"
	"tensorctl/internal/source"
)

// Opener opens the operands of one command, on one goroutine and between its jobs.
type Opener struct {
	Stdin io.Reader
	Warn  func(message string)
	// Progress is told of the bytes of a stream that has to be read to be measured.
	Progress func(bytes int64)
	// WholeFiles refuses a stream, or a file in a directory, with more arrays
	// after its first, for a command whose result would be taken to cover them.
	WholeFiles bool

	inputs      map[string]*input // by path
	directories map[string]*Collection
	recent      []*source.Handle           // those that may be open, oldest first
	read        map[int64][]*source.Handle // every regular file so far, by its time
	inflates    bool                       // a deflated member has been opened

	// Since the last Release:
	operands map[identity]*Operand
	touched  []*input
	members  []*source.Stream
}

// identity tells Refs apart. Arg is not enough: a member's may also be a file's.
type identity struct{ arg, path string }

// Open opens arguments. One that is repeated is read once, unless it is in a .npz.
func (o *Opener) Open(args ...string) ([]*Operand, error) {
	return o.OpenRefs(o.ResolveTogether(args...)...)
}

// OpenRefs is Open for what has been resolved or listed.
func (o *Opener) OpenRefs(refs ...Ref) (_ []*Operand, err error) {
	if o.operands == nil {
		o.operands = map[identity]*Operand{}
	}
	operands := make([]*Operand, len(refs))
	for i, ref := range refs {
		id := identity{ref.Arg, ref.Path}
		if operands[i] = o.operands[id]; operands[i] != nil {
			continue
		}
		if operands[i], err = o.open(ref); err != nil {
			return nil, err
		}
		for _, index := range ref.indexes {
			if operands[i], err = operands[i].indexed(index); err != nil {
				return nil, err
			}
		}
		if stream := source.Pending(operands[i].Storage); stream == nil || stream.Pipe != nil {
			o.operands[id] = operands[i]
		}
	}
	return operands, nil
}

// ResolveTogether is Resolve for arguments that are read at once. It first opens
// their streams, because a process such as tee may be waiting to open them all.
func (o *Opener) ResolveTogether(args ...string) []Ref {
	for _, arg := range args {
		if file := fileOf(arg); file.IsStream() {
			if _, err := o.input(file.Path); err != nil {
				break // Open reports it
			}
		}
	}
	return o.ResolveEach(args...)
}

// ResolveEach is Resolve for arguments that are read one after another.
func (o *Opener) ResolveEach(args ...string) []Ref {
	refs := make([]Ref, len(args))
	for i, arg := range args {
		refs[i] = o.Resolve(arg)
	}
	return refs
}

// settle copies a stream, and with it any others that wait, which the same process may be writing.
func (o *Opener) settle(in *input) error {
	if in.whole != nil {
		return nil
	}
	var readers source.Together
	for _, other := range o.inputs {
		if other == in || other.whole == nil && other.reading == "" {
			readers.Go(other.pipe, func() error { return other.settle(o.Progress) })
		}
	}
	if err := readers.Wait(); in.whole == nil {
		return err
	}
	return nil // the others keep their errors
}

// open ignores any index.
func (o *Opener) open(ref Ref) (*Operand, error) {
	switch {
	case ref.err != nil:
		return nil, ref.err
	case ref.literal != nil:
		if _, err := os.Lstat(ref.Arg); err == nil {
			o.Warn(fmt.Sprintf("%s is read as a literal, not as the file of that name, which is ./%[1]s "+
				"(quote a list, or the shell may take it for a pattern)", ref.Arg))
		}
		header := npy.Header{Type: npy.TypeOf(ref.literal.DType(), false), Shape: ref.literal.Shape}
		return &Operand{Name: abbreviate(ref.Arg), Header: header, Literal: ref.literal}, nil
	case ref.In != nil:
		return o.openMember(ref)
	case ref.Raw != nil:
		return o.OpenRaw(ref.Path, *ref.Raw)
	case ref.info != nil && ref.info.IsDir():
		return o.openOnly(o.directory(ref, ""))
	}
	in, err := o.input(ref.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; an operand is a file, FILE:MEMBER, - for standard input, a number or a [list]", err)
	case err != nil:
		return nil, err
	case in.isArchive():
		return o.openOnly(o.container(ref))
	}
	return in.once(".npy", func() (*Operand, error) { return o.readNPY(in) })
}

func (o *Opener) openOnly(c *Collection, err error) (*Operand, error) {
	if err != nil {
		return nil, err
	}
	only, err := c.Only(Selection{})
	if err != nil {
		return nil, err
	}
	return o.open(only)
}

// Spool makes any stream among the operands readable many times.
func (o *Opener) Spool(operands ...*Operand) error {
	var storages []source.Storage
	for _, operand := range operands {
		storages = append(storages, operand.Storage)
	}
	return source.EachStream(storages, func(s source.Storage) error { return source.Spool(s, o.Progress) })
}

// Use is for the job on one of many operands that were opened together. It keeps
// the file open, and returns what lets go of any spool of a member.
func (o *Opener) Use(ref Ref, operand *Operand) (done func()) {
	if in := o.inputs[ref.Path]; in != nil {
		_ = o.keepOpen(in) // reading reports a failure
	}
	return func() {
		if ref.In != nil {
			_ = operand.Storage.Close() // it was only read back
		}
	}
}

// LetGo clears the way for a file to be replaced, and reports whether it is one of the inputs.
func (o *Opener) LetGo(file fs.FileInfo) (read bool) {
	for _, handle := range o.read[file.ModTime().UnixNano()] {
		if !handle.Is(file) {
			continue
		}
		if read = true; runtime.GOOS == "windows" { // which cannot replace a file that is open
			handle.Close()
		}
	}
	return read
}

// Inflates reports whether an input is compressed, so that its size is only a claim.
func (o *Opener) Inflates() bool { return o.inflates }

// MembersIn returns those of a file that was read as a collection.
func (o *Opener) MembersIn(file fs.FileInfo) []Ref {
	for _, in := range o.inputs {
		if in.collection != nil && os.SameFile(file, in.info) {
			return in.collection.Members
		}
	}
	return nil
}

// Release ends the use of the operands so far. It closes the pipes that were read, since a
// process might wait to finish one before it opens the next. Anything else can
// be opened again, and of a pipe there remain its header and any spool.
func (o *Opener) Release() {
	for _, member := range o.members {
		_ = member.Close() // its spool was only read back
	}
	for _, in := range o.touched {
		if in.reading != "" {
			in.closePipe()
		} else if in.handle != nil && in.collection == nil && in.path != stdinPath {
			in.handle.Close()
			delete(o.inputs, in.path)
		}
	}
	o.operands, o.touched, o.members = nil, nil, nil
}

// Close closes everything that was opened.
func (o *Opener) Close() {
	o.Release()
	for _, handle := range o.recent {
		handle.Close()
	}
	for _, in := range o.inputs {
		if in.closePipe(); in.spool != nil {
			_ = in.spool.Close() // it was only read back
		}
	}
}
