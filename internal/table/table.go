// Package table reads numbers written as text: in rows, as spreadsheets and
// np.savetxt save them, or in nested lists. It guesses nothing in silence.
package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// Options are what the user has said about a text. Any may be left out.
type Options struct {
	// DType is what the numbers are bound for. One that it cannot hold is an
	// error, unless AnyRange leaves those that are too large to the conversion.
	DType    tensor.DType
	AnyRange bool

	Separator byte // a space stands for any run of spaces and tabs
	Decimal   byte // a point or a comma
	SkipLines *int64
	Columns   Columns

	Threads int
}

// Table is the numbers of a text.
type Table struct {
	Shape tensor.Shape
	// Storage has them exactly, in C order and the dtype Stored. The caller closes it.
	Storage source.Extent
	Stored  tensor.DType
	Natural tensor.DType // the dtype that they have on their own
	// Notes are what was skipped, filled in or may be taken amiss.
	Notes []string
}

// The ways in which a text can have no data.
var (
	ErrEmpty     = errors.New("is empty; if no elements are meant, give a --shape with a 0")
	ErrNoNumbers = errors.New("has no row with a number; check the file, or give its --delimiter")
)

// reader is one run of Read.
type reader struct {
	Options
	*scanner
	parser  parser
	inLists bool
	values  store
	notes   []string

	empties     int64
	firstEmpty  place
	firstUnheld cell // the first integer that float64 rounds
}

// place is a line and a cell of it, or in a list a byte of it. Both count from 1.
type place struct{ line, column int64 }

func (p place) String() string { return fmt.Sprintf("line %d, column %d", p.line, p.column) }

// cell is a text that is remembered for a message.
type cell struct {
	place
	text string
}

func (c cell) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %.60q %s", c.place, c.text, fmt.Sprintf(format, args...))
}

// Read reads all of a text that is UTF-16 with a byte order mark, or has its digits in ASCII.
func Read(text io.Reader, options Options) (t Table, err error) {
	r := &reader{Options: options, scanner: newScanner(transform.NewReader(bufio.NewReaderSize(text, 128<<10), unicode.BOMOverride(transform.Nop)))}
	r.values.stored = tensor.Float64
	t.Shape, err = r.read()
	if err = cmp.Or(r.err, err); err == nil {
		t.Natural, err = r.conclude()
	}
	t.Storage, t.Stored, t.Notes = r.values.finish(), r.values.stored, r.notes
	if err = cmp.Or(r.values.err, err); err != nil {
		_ = t.Storage.Close()
		return Table{}, err
	}
	if last := len(t.Shape) - 1; r.inLists && r.DType.Kind() == tensor.Complex && t.Stored == tensor.Float64 && last >= 0 && t.Shape[last] == 2 {
		t.Shape, t.Stored = t.Shape[:last], tensor.Complex128 // as print writes them: [re, im]
	}
	return t, nil
}

func (r *reader) read() (tensor.Shape, error) {
	if r.fill(); bytes.IndexByte(r.ahead()[:min(len(r.ahead()), 4096)], 0) >= 0 {
		return nil, errors.New("has NUL bytes, so it is binary, UTF-32, or UTF-16 with no byte order mark; save it as UTF-8")
	}
	for more := r.SkipLines != nil; more && r.line <= *r.SkipLines; {
		more = r.skipLine()
	}
	if !r.startRow() {
		return nil, ErrEmpty
	}
	r.refill()
	switch start := r.ahead(); {
	case startsObject(start):
		return nil, errors.New("is a JSON object, not a list; take the list out of it first, as with jq .NAME")
	case startsList(start):
		r.inLists = true
		return r.readLists()
	}
	return r.readRows()
}

// keep stores the value of a cell that is a number or empty.
func (r *reader) keep(v *value, text []byte, at place) error {
	if v.kind == 0 {
		if r.empties++; r.empties == 1 {
			r.firstEmpty = at
		}
		if r.DType != 0 && r.DType.Kind() <= tensor.Integer {
			return fmt.Errorf("%s: is empty, and %s has no NaN; fill it in, or choose a floating --dtype", at, r.DType)
		}
		*v = value{kind: tensor.Floating, re: nan}
	}
	if v.infinite {
		return cell{at, string(text)}.errorf("is too large for float64; write inf if that is meant")
	}
	if r.DType != 0 {
		if problem := v.adopt(r.DType, text, r.AnyRange); problem != "" {
			return cell{at, string(text)}.errorf("%s", problem)
		}
	}
	if v.kind == tensor.Integer && r.firstUnheld.text == "" && !v.fitsFloat() {
		r.firstUnheld = cell{at, string(text)}
	}
	r.values.add(v)
	return r.values.err
}

func (r *reader) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// conclude judges what only the whole text can tell, and returns its dtype.
func (r *reader) conclude() (tensor.DType, error) {
	note, err := r.parser.judgeMarks()
	if err != nil {
		return 0, err
	} else if note != "" {
		r.notef("%s", note)
	}
	if r.empties > 0 {
		r.notef("%s read as NaN, first at %s", counted(r.empties, "empty cell"), r.firstEmpty)
	}
	dtype, err := r.values.dtype()
	if dtype.Kind() > tensor.Integer && r.firstUnheld.text != "" {
		r.notef("%v", r.firstUnheld.errorf("is rounded, since other cells make the dtype %s", dtype))
	}
	return dtype, err
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
