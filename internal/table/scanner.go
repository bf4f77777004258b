package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
)

const (
	bufferSize = 1 << 20
	maxCell    = 64 << 10
)

// Separators that are not one byte.
const (
	noSeparator = 0 // a line is one cell
	spaces      = ' '
)

// scanner cuts a text into cells. encoding/csv would hold a whole row, which may
// be the whole text, and knows neither runs of spaces nor lines that end in CR.
type scanner struct {
	in     io.Reader // nil once it has ended
	err    error
	buffer []byte
	at     int
	before int64 // the bytes that have left the buffer

	line            int64
	lineStart       int64
	blanks          int64 // lines with nothing on them, since this was last cleared
	doubtfulComment int64 // the first line that may be a row instead
	separator       byte
	ends            [256]bool // the bytes that end a cell
}

func newScanner(in io.Reader) *scanner {
	return &scanner{in: in, buffer: make([]byte, 0, bufferSize), line: 1}
}

// sample returns a scanner of what is in the buffer, which may stop inside a row.
func (s *scanner) sample(separator byte) *scanner {
	sample := &scanner{buffer: s.ahead(), line: s.line}
	sample.split(separator)
	return sample
}

func (s *scanner) split(separator byte) {
	s.separator, s.ends = separator, [256]bool{'\n': true, '\r': true, '\t': separator == spaces}
	s.ends[separator] = separator != noSeparator
}

func (s *scanner) ahead() []byte { return s.buffer[s.at:] }

// fill sees to it that a whole cell is ahead.
func (s *scanner) fill() {
	if len(s.buffer)-s.at <= maxCell {
		s.refill()
	}
}

func (s *scanner) refill() {
	if s.in == nil {
		return
	}
	kept := copy(s.buffer, s.ahead())
	n, err := io.ReadFull(s.in, s.buffer[kept:cap(s.buffer)])
	s.buffer, s.at, s.before = s.buffer[:kept+n], 0, s.before+int64(s.at)
	if err != nil {
		if s.in = nil; !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			s.err = err
		}
	}
}

// peek returns the next byte, where the end of the text is one last line break.
func (s *scanner) peek() byte {
	if s.at == len(s.buffer) {
		if s.refill(); s.at == len(s.buffer) {
			return '\n'
		}
	}
	return s.buffer[s.at]
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// endLine passes the line break that is next, and reports whether there was one.
func (s *scanner) endLine() bool {
	c := s.peek()
	if s.at == len(s.buffer) {
		return false
	}
	if s.at++; c == '\r' && s.peek() == '\n' && s.at < len(s.buffer) {
		s.at++
	}
	s.line, s.lineStart = s.line+1, s.before+int64(s.at)
	return true
}

func (s *scanner) skipLine() bool {
	for !isBreak(s.peek()) {
		s.at++
	}
	return s.endLine()
}

func (s *scanner) skipPadding() {
	for c := s.peek(); c == ' ' || c == '\t' && s.separator != '\t'; c = s.peek() {
		s.at++
	}
}

// spreadsheetError matches #DIV/0!, #N/A and their like in other languages, and
// the #### of a column that is too narrow. Such a row is no comment.
var spreadsheetError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(#([^\sa-z#,;|]{3,12}[!?]|N/[ABD]|NV)([\s,;|]|$)|###+[\t,;|])`)
})

// labelledRow matches a line whose first cell happens to start with #, as in any other language's errors.
var labelledRow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#[^\s,;|]+[\t,;|][-+ "\t,;|]*\d[-+\d.eE "\t,;|]*([\r\n]|$)`)
})

// startRow passes blank lines and comments, and reports whether a row follows.
// It leaves a row's indentation, which may turn out to be separators.
func (s *scanner) startRow() bool {
	for {
		s.fill()
		first := s.at
		for first < len(s.buffer) && (s.buffer[first] == ' ' || s.buffer[first] == '\t' && s.separator != '\t') {
			first++
		}
		switch rest := s.buffer[first:]; {
		case len(rest) == 0 && s.in != nil:
			s.at = first
			continue
		case len(rest) == 0 || isBreak(rest[0]):
			s.blanks++
		case rest[0] != '#' || spreadsheetError().Match(rest[:min(len(rest), 64)]):
			return true
		case s.doubtfulComment == 0 && labelledRow().Match(rest[:min(len(rest), 256)]):
			s.doubtfulComment = s.line
		}
		if !s.skipLine() {
			return false
		}
	}
}

// cell returns the next cell of a row, less its padding and quotes. The text is
// valid until the next call. last says that the row's line break is next.
func (s *scanner) cell() (text []byte, quoted, last bool, err error) {
	s.skipPadding()
	s.fill()
	rest := s.ahead()
	rest = rest[:min(len(rest), maxCell)]
	end := 0
	if quoted = len(rest) > 0 && rest[0] == '"'; quoted {
		if end = closingQuote(rest); end < 0 {
			return nil, false, true, fmt.Errorf("line %d: a quote is not closed; close it, or remove it", s.line)
		}
		s.line += lineBreaks(rest[:end])
	}
	closed := end
	for end < len(rest) && !s.ends[rest[end]] {
		end++
	}
	if end == maxCell {
		return nil, false, true, fmt.Errorf("line %d: a cell has over 64 KiB; check the file, or give its --delimiter", s.line)
	}
	text = trim(rest[:end])
	if quoted = quoted && len(text) == closed+1; quoted {
		text = trim(text[1:closed])
	}

	if s.separator == spaces {
		for end < len(rest) && (rest[end] == ' ' || rest[end] == '\t') {
			end++
		}
	}
	last = s.at+end == len(s.buffer) || isBreak(s.buffer[s.at+end])
	if s.at += end; !last && s.separator != spaces {
		s.at++
	}
	return text, quoted, last, nil
}

// closingQuote returns the place of the quote that ends a cell, in which "" is one quote, or -1.
func closingQuote(text []byte) int {
	for at := 1; ; at += 2 {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

func lineBreaks(text []byte) (n int64) {
	for i, c := range text {
		if c == '\r' || c == '\n' && text[i-1] != '\r' {
			n++
		}
	}
	return n
}

// trim also removes the spaces that do not break, which web pages put in.
func trim(text []byte) []byte {
	if n := len(text); n > 0 && text[0] > ' ' && text[0] < 0x80 && text[n-1] > ' ' && text[n-1] < 0x80 {
		return text
	}
	return bytes.TrimSpace(text)
}
