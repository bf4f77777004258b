package table

import (
	"bytes"
	"errors"
	"fmt"

	"tensorctl/internal/tensor"
)

const whiteSpace = " \t\r\n"

func startsObject(text []byte) bool {
	inside, opens := bytes.CutPrefix(bytes.TrimLeft(text, "["+whiteSpace), []byte("{"))
	return opens && bytes.HasPrefix(bytes.TrimLeft(inside, whiteSpace), []byte(`"`))
}

// startsList tells a list from a heading such as [mm].
func startsList(text []byte) bool {
	if !bytes.HasPrefix(bytes.TrimLeft(text, whiteSpace), []byte("[")) {
		return false
	}
	first := bytes.TrimLeft(text, "["+whiteSpace)
	first = bytes.Trim(first[:tokenLength(first)], `"`)
	return len(first) == 0 || string(first) == "null" || new(value).parse(first)
}

var endsToken = [256]bool{',': true, '[': true, ']': true, ' ': true, '\t': true, '\r': true, '\n': true}

func tokenLength(text []byte) (n int) {
	for n < min(len(text), maxCell) && !endsToken[text[n]] {
		n++
	}
	return n
}

// lists is the state of reading nested lists.
type lists struct {
	*reader
	shape tensor.Shape // as far as it is known, and -1 for a list that has not ended yet
	found bool         // the depth of the numbers
}

func (r *reader) readLists() (tensor.Shape, error) {
	if r.Separator != 0 || r.Decimal == ',' || r.Columns != nil {
		return nil, errors.New("is a nested list, for which --delimiter, --decimal and --columns mean nothing; leave them out")
	}
	l := &lists{reader: r}
	if err := l.item(0); err != nil {
		return nil, err
	}
	if l.next() != 0 {
		return nil, fmt.Errorf("%s: more follows the list; join several with jq --slurp", l.here())
	}
	return l.shape, nil
}

// next passes white space, and returns the byte after it, or 0 at the end.
func (l *lists) next() byte {
	for {
		if l.skipPadding(); !isBreak(l.peek()) {
			return max(l.peek(), 1)
		} else if !l.endLine() {
			return 0
		}
	}
}

func (l *lists) here() place { return place{l.line, l.before + int64(l.at) - l.lineStart + 1} }

func (l *lists) item(depth int) error {
	isList := l.next() == '['
	if !l.found && isList {
		if l.shape = append(l.shape, -1); depth == tensor.MaxDims {
			return fmt.Errorf("%s: the list is nested over %d deep (the limit on dimensions)", l.here(), tensor.MaxDims)
		}
	} else if l.found = true; isList != (depth < len(l.shape)) && l.next() != 0 {
		return fmt.Errorf("%s: the list is ragged: numbers and lists stand side by side", l.here())
	}
	if !isList {
		return l.number()
	}

	start, length := l.here(), int64(0)
	for l.at++; l.next() != ']'; length++ {
		if err := l.item(depth + 1); err != nil {
			return err
		}
		if c := l.next(); c == ',' {
			l.at++
		} else if c != ']' {
			return l.expected("a comma or ]")
		}
	}
	if l.at, l.found = l.at+1, true; l.shape[depth] >= 0 && l.shape[depth] != length {
		return fmt.Errorf("%s: the list is ragged: this one has %s, but the first had %d", start, counted(length, "item"), l.shape[depth])
	}
	l.shape[depth] = length
	return nil
}

func (l *lists) expected(what string) error {
	if l.next() == 0 {
		return fmt.Errorf("%s: truncated inside the list; copy or write it again", l.here())
	}
	return fmt.Errorf("%s: expected %s; mend the list", l.here(), what)
}

func (l *lists) number() error {
	l.fill()
	at, text := l.here(), l.ahead()[:tokenLength(l.ahead())]
	if len(text) == 0 {
		return l.expected("a number")
	}
	if l.at += len(text); len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = text[1 : len(text)-1]
	}
	var v value
	if string(text) != "null" && !v.parse(text) {
		return cell{at, string(text)}.errorf("is not a number; mend it, or write null for a missing one")
	}
	return l.keep(&v, text, at)
}
