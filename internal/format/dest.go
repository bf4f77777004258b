package format

import (
	"fmt"
	"io"
	"os"
	"slices"

	"tensorctl/internal/sys/atomicfile"
	"tensorctl/internal/sys/files"
	"tensorctl/internal/sys/pages"
	"tensorctl/internal/sys/stdio"
	"tensorctl/internal/tensor"
)

// Dest is where a format writes one file.
type Dest struct {
	Settings
	Name   string // for messages
	Writer io.Writer
	File   *atomicfile.File     // under the Writer; nil for standard output
	Warn   func(message string) // set with the File
	// Compressor is set if the file is compressed. It is the Writer, and is closed before the commit.
	Compressor io.WriteCloser
	// SizeUnverified says that the tensors' sizes rest on what a compressed input claims.
	SizeUnverified bool
	// Bare says that the one tensor is a result that the user has not named.
	Bare bool
	// Envelope is that of the file's Listing, if the file is being updated.
	Envelope []byte

	window *pages.Window // set by Reserve
}

// Header encodes what precedes a tensor's elements. It is nil for a format that has nothing there.
type Header func(tensor.Info) []byte

// maxOffered is how many tensors are offered their sinks at a time. Their inputs may all be open at once.
const maxOffered = 128

// WriteAll makes the whole file a prefix and then each tensor in turn.
func (d *Dest) WriteAll(prefix []byte, tensors []Tensor, header Header) error {
	offset := int64(len(prefix))
	size := addSizes(offset, d.SizeOf(tensors, header))
	if err := d.Reserve(size); err != nil {
		return err
	}
	stream, nonBlocking := d.Writer, false
	if d.WriterAt() == nil {
		if file := stdio.RegularFile(d.Writer); file != nil {
			stream, nonBlocking = &growingFile{file: file, left: size}, true
		}
	}
	if prefix != nil {
		if _, err := stream.Write(prefix); err != nil {
			return WriteError(d.Name, err)
		}
	}
	offsets, turns := make([]int64, len(tensors)), make([]int, len(tensors))
	for i, t := range tensors {
		offsets[i], turns[i] = offset, i
		offset += d.newSink(t, header).size
	}
	if d.WriterAt() != nil {
		slices.SortStableFunc(turns, func(a, b int) int { return tensors[a].Group - tensors[b].Group })
	}
	sinkOf := func(i int) *Sink {
		s := d.newSink(tensors[i], header)
		s.anywhere, s.start = d.WriterAt(), s.start+offsets[i]
		return s
	}
	for next := range slices.Chunk(turns, maxOffered) {
		for _, i := range next {
			if t := tensors[i]; t.Offer != nil && d.WriterAt() != nil && !t.packs() {
				t.Offer(sinkOf(i))
			}
		}
		for _, i := range next {
			s := sinkOf(i)
			s.stream, s.nonBlocking, s.window = stream, nonBlocking, d.window
			if err := s.fill(tensors[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteThrough writes one tensor, in order, to a writer that leads to the file, such as an archive's.
func (d *Dest) WriteThrough(w io.Writer, t Tensor, header Header) error {
	s := d.newSink(t, header)
	s.stream, s.nonBlocking = w, !d.Compress && d.WriterAt() != nil
	return s.fill(t)
}

// Print writes one tensor through a Printer of the Writer.
func (d *Dest) Print(printer Printer, t Tensor) error {
	if err := d.CheckRoom(d.Name, t.Shape.Count()); err != nil {
		return err
	}
	s := d.newSink(t, nil)
	s.printer, s.terminal = printer, stdio.IsTerminal(d.Writer)
	return s.fill(t)
}

// SizeOf returns the bytes that tensors take with their headers.
func (d *Dest) SizeOf(tensors []Tensor, header Header) (size int64) {
	for _, t := range tensors {
		size = addSizes(size, d.newSink(t, header).size)
	}
	return size
}

// WriterAt is nil if the destination can be written only in order.
func (d *Dest) WriterAt() io.WriterAt {
	if d.File == nil || d.File.Sequential || d.Compressor != nil {
		return nil
	}
	return d.File
}

// CheckRoom refuses an output of at least size bytes, if the disk has fewer.
func (d *Dest) CheckRoom(name string, size int64) error {
	file, _ := d.Writer.(*os.File)
	if d.WriterAt() == nil {
		file = stdio.RegularFile(d.Writer)
	}
	if file == nil {
		return nil
	}
	if free, known := files.FreeSpace(file); known && uint64(size) > free {
		return fmt.Errorf("%s: needs %d bytes or more, but its disk has only %d free; %s", name, size, free, makeSpace)
	}
	return nil
}

// Reserve claims a file's size, unless that is unverified.
func (d *Dest) Reserve(size int64) error {
	if err := d.CheckRoom(d.Name, size); err != nil || d.WriterAt() == nil || size == 0 || d.SizeUnverified {
		return err
	}
	d.window = pages.NewWindow(d.File.File)
	return WriteError(d.Name, d.File.Reserve(size))
}

// Unmap drops any memory mapping of the file. It must precede a commit or a discard.
func (d *Dest) Unmap() { d.window.Close() }

// growingFile is a file that a shell opened. It is written in order, so that a failure leaves
// it short and not with holes. Reserving is a fifth faster, but after a failure the room stays
// claimed for as long as the file lasts, so it is reserved a step at a time.
type growingFile struct {
	file           *os.File
	left, reserved int64 // of what is still to be written
}

func (g *growingFile) Write(data []byte) (int, error) {
	const step = 8 << 20
	size := int64(len(data))
	if g.reserved < size {
		g.reserved = min(g.left, step)
		stdio.ReserveAhead(g.file, g.reserved)
	}
	g.left, g.reserved = g.left-size, g.reserved-size
	return g.file.Write(data)
}

const makeSpace = "make space or write elsewhere"

// WriteError gives a failure the name of the output, unless that is empty, and advice if the disk is full.
func WriteError(name string, err error) error {
	if err = files.Named(name, err); files.IsFull(err) {
		return fmt.Errorf("%w; %s", err, makeSpace)
	}
	return err
}
