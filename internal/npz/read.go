// Package npz reads and writes the zip archives that np.savez makes. What is in
// an entry is for other packages to read.
package npz

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/charmap"

	"tensorctl/internal/npy"
)

const (
	localSignature = "PK\x03\x04"
	endSignature   = "PK\x05\x06"
	localSize      = 30 // of an entry's own header, before its name

	encryptedFlag = 1 << 0

	// maxRatio is the best that deflate can do: 258 bytes in two bits.
	maxRatio = 1032

	copyAgain = "copy or write it again"
)

// Sniff reports whether a file that begins with start is a zip archive.
func Sniff(start []byte) bool {
	return bytes.HasPrefix(start, []byte(localSignature)) || bytes.HasPrefix(start, []byte(endSignature))
}

// Entry is a file in an archive.
type Entry struct {
	File     string
	Size     int64
	Deflated bool
	Start    int64 // of its data in the archive

	stored int64 // the bytes there
	crc    uint32
}

// Name returns the key that np.load gives the entry.
func (e Entry) Name() string { return strings.TrimSuffix(e.File, npy.Ending) }

// Read returns an archive's entries in stored order, less directories and what macOS adds.
func Read(archive io.ReaderAt, size int64) ([]Entry, error) {
	directory, err := zip.NewReader(archive, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // a name is checked if it becomes a path
		return nil, damaged("its zip directory is damaged or cut off", err)
	}
	var entries []Entry
	names := map[string]bool{}
	for _, file := range directory.File {
		if strings.HasSuffix(file.Name, "/") && file.UncompressedSize64 == 0 ||
			strings.HasPrefix(file.Name, "__MACOSX/") && strings.HasPrefix(path.Base(file.Name), "._") {
			continue
		}
		entry, err := locate(file, size)
		if err != nil {
			return nil, fmt.Errorf("member %.200s: %w", entry.Name(), err)
		}
		if names[entry.Name()] {
			return nil, fmt.Errorf("the name %.200s is a duplicate, so either member might be meant; write the archive again", entry.Name())
		}
		names[entry.Name()], entries = true, append(entries, entry)
	}
	byPlace := slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(byPlace); i++ {
		if a, b := byPlace[i-1], byPlace[i]; a.Start+a.stored+localSize > b.Start {
			return nil, fmt.Errorf("members %.200s and %.200s overlap; %s", a.Name(), b.Name(), copyAgain)
		}
	}
	return entries, nil
}

// damaged keeps an error that is the disk's, not the archive's.
func damaged(problem string, err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return errors.New(problem + "; " + copyAgain)
}

func locate(file *zip.File, size int64) (e Entry, err error) {
	e = Entry{
		File: file.Name, Size: int64(file.UncompressedSize64), Deflated: file.Method == zip.Deflate,
		stored: int64(file.CompressedSize64), crc: file.CRC32,
	}
	if !utf8.ValidString(e.File) {
		e.File, _ = charmap.CodePage437.NewDecoder().String(e.File) // every byte has a meaning
	}
	switch {
	case file.Flags&encryptedFlag != 0:
		return e, errors.New("it is encrypted; unzip the archive, and read the directory")
	case file.Method != zip.Store && !e.Deflated:
		return e, fmt.Errorf("its compression method, %d, is neither stored nor deflate; unzip the archive, and read the directory", file.Method)
	}
	e.Start, err = file.DataOffset()
	switch {
	case err != nil || e.stored < 0 || e.stored > size-e.Start:
		return e, damaged("its offset is out of range", err)
	case e.Size < 0 || e.Size/maxRatio > e.stored || !e.Deflated && e.Size != e.stored:
		return e, damaged(fmt.Sprintf("it claims %d bytes, which its %d in the archive cannot hold", file.UncompressedSize64, e.stored), nil)
	}
	return e, nil
}

// Open returns a reader of the entry's bytes after the first skip. It gives
// them all, and then io.EOF only if their CRC is right. Before the first Read
// and after the last it holds no memory, so thousands may wait their turn.
func (e Entry) Open(archive io.ReaderAt, skip int64) io.Reader {
	return &reader{Entry: e, archive: archive, skip: skip}
}

type reader struct {
	Entry
	archive io.ReaderAt
	skip    int64

	data io.Reader
	read int64
	sum  uint32
	err  error
}

func (r *reader) Read(dst []byte) (int, error) {
	if r.data == nil && r.err == nil {
		if r.data = io.NewSectionReader(r.archive, r.Start, r.stored); r.Deflated {
			r.data = flate.NewReader(bufio.NewReaderSize(r.data, int(min(r.stored, 64<<10))))
		}
		_, _ = io.CopyN(io.Discard, r, r.skip) // an error stays in r.err
	}
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.data.Read(dst)
	r.read, r.sum = r.read+int64(n), crc32.Update(r.sum, crc32.IEEETable, dst[:n])
	switch ended := errors.Is(err, io.EOF); {
	case r.read > r.Size || ended && r.read < r.Size:
		n, r.err = 0, damaged(fmt.Sprintf("is damaged: its data is not the %d bytes that the archive lists", r.Size), nil)
	case ended && r.sum != r.crc:
		n, r.err = 0, damaged("is damaged: it fails its CRC check", nil)
	case ended:
		r.err = io.EOF
	case err != nil:
		n, r.err = 0, damaged("is damaged: it cannot be inflated, let alone pass its CRC check", err)
	default:
		return n, nil
	}
	r.data = nil
	return n, r.err
}
