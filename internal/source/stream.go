package source

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"
)

// ExtraShown is the most that a Mismatch sees of extra bytes.
const ExtraShown = 16

// Stream is storage that arrives once, in order. Until it is spooled it must be
// read in that order, by one goroutine at a time.
type Stream struct {
	Name   string
	Reader io.Reader
	Size   int64
	// Mismatch judges a stream that turned out to hold got bytes instead of
	// Size, given how any extra ones begin. It must fail if they are fewer.
	Mismatch func(got int64, extra []byte) error
	// Exact says that extra bytes are fatal. The first is then looked for before
	// the last elements are handed over, and the rest are not counted.
	Exact bool

	read     int64
	finished bool
	spooled  Storage
}

// Sequential reports whether s can be read only in order.
func Sequential(s Storage) bool {
	stream, ok := s.(*Stream)
	return ok && stream.spooled == nil
}

// EachStream calls read once for each storage that is Sequential. The calls run
// all at once, because one process, such as tee, may be writing all the streams.
func EachStream(storages []Storage, read func(Storage) error) error {
	var streams []Storage
	for _, s := range storages {
		if Sequential(s) && !slices.Contains(streams, s) {
			streams = append(streams, s)
		}
	}
	errs := make([]error, len(streams))
	var reading sync.WaitGroup
	for i, s := range streams {
		reading.Go(func() { errs[i] = read(s) })
	}
	reading.Wait()
	return cmp.Or(errs...)
}

// Spool makes a Sequential storage, of which nothing was read yet, readable
// anywhere. It tells progress of the bytes as they arrive.
func Spool(s Storage, progress func(bytes int64)) error {
	if !Sequential(s) {
		return nil
	}
	stream := s.(*Stream)
	spooled, size, err := Slurp(stream.Name, io.LimitReader(stream.Reader, stream.Size), progress)
	if err != nil {
		return err
	}
	stream.spooled, stream.read = spooled, size
	return stream.endIfDue(size < stream.Size)
}

// Fill implements Storage.
func (s *Stream) Fill(dst []byte, offset int64) error {
	if s.spooled != nil {
		return s.spooled.Fill(dst, offset)
	}
	if offset != s.read {
		panic("source: stream read out of order")
	}
	n, err := io.ReadFull(s.Reader, dst)
	s.read += int64(n)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Named(s.Name, err)
	}
	return s.endIfDue(err != nil)
}

func (s *Stream) endIfDue(short bool) error {
	switch {
	case short:
		return s.Mismatch(s.read, nil)
	case s.Exact && s.read == s.Size:
		return s.Finish()
	}
	return nil
}

// Finish implements Storage. It reads to the end, so that the writer does not
// die of a closed pipe.
func (s *Stream) Finish() error {
	if s.finished {
		return nil
	}
	s.finished = true
	rest := s.Reader
	if s.Exact {
		rest = io.LimitReader(rest, s.Size-s.read+1)
	}
	extra := bufio.NewReader(rest)
	start, err := extra.Peek(ExtraShown)
	start, n := bytes.Clone(start), int64(len(start))
	if err == nil {
		n, err = io.Copy(io.Discard, extra)
	} else if errors.Is(err, io.EOF) {
		err = nil
	}
	if s.read += n; err != nil || s.read == s.Size {
		return Named(s.Name, err)
	}
	return s.Mismatch(s.read, start)
}

// Close implements Storage. The caller closes the Reader.
func (s *Stream) Close() error {
	if s.spooled == nil {
		return nil
	}
	return s.spooled.Close()
}
