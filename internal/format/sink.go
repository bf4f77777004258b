package format

import (
	"io"
	"math"

	"tensorctl/internal/engine"
	"tensorctl/internal/engine/strided"
	"tensorctl/internal/sys/pages"
	"tensorctl/internal/tensor"
)

// Tensor is something to write.
type Tensor struct {
	Name  string // in a collection
	Type  tensor.Type
	Shape tensor.Shape
	// Fill gives a Sink all the elements. Only text takes a Type that is not numeric.
	Fill func(*Sink) error
	// Offer, if set, may be given a Sink for the same place some time before Fill is called. Those of different tensors can
	// be filled at the same time, and more than once. Fill is still called, and need not write what is there already.
	Offer func(*Sink)
	// CopyOf, if set, is a member of a file of the output's format. Fill then gives its Bytes, whatever the Type.
	CopyOf *Member
	// Group is the same for tensors that are computed together. It is cheapest to fill the groups in rising order.
	Group int
	// Pack is set by a format that stores float4 as Unpacked reads it. It has no effect on another dtype.
	Pack bool
}

func (t Tensor) packs() bool { return t.Pack && t.CopyOf == nil && t.Type.DType == tensor.Float4E2M1FN }

// DataSize returns the bytes that the tensor takes in a file, less any header that is added.
func (t Tensor) DataSize() int64 {
	size := t.Shape.Count() * t.Type.Size
	switch {
	case t.CopyOf != nil:
		return t.CopyOf.Size
	case t.packs():
		return size/2 + size%2
	}
	return size
}

// TotalSize adds up the tensors' DataSize.
func TotalSize(tensors []Tensor) (size int64) {
	for _, t := range tensors {
		size = addSizes(size, t.DataSize())
	}
	return size
}

// Printer turns elements into text.
type Printer interface {
	// Take formats n elements, from the start'th on. The commits write, and are called in order.
	Take(start, n int64, data []byte) (commit func() error)
	// Wanted lists the only elements that will be shown, or nil if all are needed.
	Wanted() []int64
	Close() error
}

// Sink is the engine.Sink for one tensor.
type Sink struct {
	Order tensor.Order // in which it takes the elements

	name      string
	element   tensor.Type
	bigEndian bool
	header    []byte // nil once it has been written
	start     int64  // of the data
	size      int64  // of the header and the data

	stream      io.Writer
	anywhere    io.WriterAt   // set if tiles can be written in any order
	window      *pages.Window // set if it is a file that has been reserved
	printer     Printer       // set for text
	terminal    bool
	nonBlocking bool
}

// newSink returns a Sink that has nowhere to write yet.
func (d *Dest) newSink(t Tensor, header Header) *Sink {
	if t.CopyOf != nil {
		return &Sink{name: d.Name, element: tensor.TypeOf(tensor.Uint8, false), size: t.CopyOf.Size}
	}
	s := &Sink{Order: d.Order, name: d.Name, element: t.Type, bigEndian: d.BigEndian}
	if header != nil {
		s.header = header(tensor.Info{Type: tensor.TypeOf(t.Type.DType, d.BigEndian), Shape: t.Shape, Order: d.Order})
		s.start = int64(len(s.header))
	}
	s.size = addSizes(s.start, t.DataSize())
	return s
}

// addSizes stops at the greatest size, which no disk has room for.
func addSizes(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func (s *Sink) fill(t Tensor) error {
	if t.packs() {
		if err := s.writeHeader(); err != nil {
			return WriteError(s.name, err)
		}
		// Two tiles may share a byte, so they are written in order.
		if s.anywhere != nil {
			s.stream, s.anywhere, s.window = io.NewOffsetWriter(s.anywhere, s.start), nil, nil
		}
		s.stream = &nibbleWriter{w: s.stream, left: t.Shape.Count()}
	}
	if err := t.Fill(s); err != nil {
		return err
	}
	if s.printer != nil {
		return WriteError(s.name, s.printer.Close())
	}
	return WriteError(s.name, s.writeHeader())
}

// Hints implements engine.Sink.
func (s *Sink) Hints() engine.Hints {
	hints := engine.Hints{AlignOffset: s.start / s.element.Size, NonBlocking: s.nonBlocking, AnyOrder: s.anywhere != nil && s.printer == nil}
	if s.printer != nil {
		hints.CommitBytes = 8 + 8*s.element.Size // digits and punctuation, in a buffer that grows by doubling
	}
	// Testing the size first spares each small file of a directory two system calls.
	if s.size >= pages.WindowSize && s.window != nil && s.window.Usable() {
		hints.TakeMapped, hints.MappedLength = s.takeMapped, pages.WindowSize/s.element.Size
	}
	return hints
}

// Take implements engine.Sink.
func (s *Sink) Take(start int64, out [][]byte) (commit func() error, err error) {
	return s.take(s.anywhere, start, out[0])
}

func (s *Sink) takeMapped(start int64, out [][]byte) (commit func() error, err error) {
	return s.take(s.window, start, out[0])
}

func (s *Sink) take(anywhere io.WriterAt, start int64, data []byte) (commit func() error, err error) {
	if s.printer != nil {
		return s.Print(start, int64(len(data))/s.element.Size, data), nil
	}
	if s.bigEndian {
		strided.SwapBytes(s.element.DType, data)
	}
	if anywhere != nil {
		_, err := anywhere.WriteAt(data, s.start+start*s.element.Size)
		return nil, WriteError(s.name, err)
	}
	return func() error {
		// The header waits for the first tile, so an early failure writes nothing.
		err := s.writeHeader()
		if err == nil {
			_, err = s.stream.Write(data)
		}
		return WriteError(s.name, err)
	}, nil
}

// Print is Take for text, whose elements may have no bytes to count.
func (s *Sink) Print(start, n int64, data []byte) (commit func() error) {
	write := s.printer.Take(start, n, data)
	return func() error { return WriteError(s.name, write()) }
}

// Wanted lists the only elements that will be shown, or nil if all are needed.
func (s *Sink) Wanted() []int64 {
	if s.printer == nil {
		return nil
	}
	return s.printer.Wanted()
}

// StreamsToTerminal reports whether text appears there while the job still runs.
func (s *Sink) StreamsToTerminal() bool { return s.terminal && s.Wanted() == nil }

func (s *Sink) writeHeader() (err error) {
	if s.header != nil {
		if s.anywhere != nil {
			_, err = s.anywhere.WriteAt(s.header, s.start-int64(len(s.header)))
		} else {
			_, err = s.stream.Write(s.header)
		}
		s.header = nil
	}
	return err
}
