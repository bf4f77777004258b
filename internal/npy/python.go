package npy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// pyValue is a Python literal of the kinds that a header can hold.
type pyValue struct {
	kind  pyKind
	text  string    // a string's contents, an integer's digits, True or False
	items []pyValue // a dictionary's keys and values alternate
}

type pyKind uint8

const (
	pyNone pyKind = iota
	pyBool
	pyInt
	pyString
	pyTuple
	pyList
	pyDict
)

const maxDepth = 200

type pyParser struct {
	text string
	at   int
}

func parsePython(text string) (pyValue, error) {
	p := pyParser{text: text}
	v, err := p.value(0)
	if p.skipSpace(); err == nil && p.at < len(text) {
		err = p.unexpected()
	}
	return v, err
}

func (p *pyParser) rest() string { return p.text[p.at:] }

func (p *pyParser) skipSpace() {
	for {
		p.span(" \t\r\n\f\x00")
		if !strings.HasPrefix(p.rest(), "#") {
			return
		}
		comment, _, _ := strings.Cut(p.rest(), "\n")
		p.at += len(comment)
	}
}

// span consumes and returns a run of the given characters.
func (p *pyParser) span(characters string) string {
	start := p.at
	p.at = len(p.text) - len(strings.TrimLeft(p.rest(), characters))
	return p.text[start:p.at]
}

func (p *pyParser) accept(token string) bool {
	p.skipSpace()
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *pyParser) unexpected() error {
	if p.at >= len(p.text) {
		return errors.New("it ends too soon")
	}
	return fmt.Errorf("unexpected %.12q at character %d", p.rest(), p.at+1)
}

func (p *pyParser) value(depth int) (pyValue, error) {
	switch {
	case depth > maxDepth:
		return pyValue{}, fmt.Errorf("it is nested over %d deep", maxDepth)
	case p.accept("("):
		return p.container(pyTuple, ")", depth)
	case p.accept("["):
		return p.container(pyList, "]", depth)
	case p.accept("{"):
		return p.container(pyDict, "}", depth)
	case p.accept("True"):
		return pyValue{kind: pyBool, text: "True"}, nil
	case p.accept("False"):
		return pyValue{kind: pyBool, text: "False"}, nil
	case p.accept("None"):
		return pyValue{kind: pyNone}, nil
	}
	start := p.at
	if sign, digits := p.span("+-"), p.span("0123456789"); len(sign) <= 1 && digits != "" {
		p.span("L") // Python 2's long integers
		return pyValue{kind: pyInt, text: sign + digits}, nil
	}
	p.at = start
	return p.quoted()
}

func (p *pyParser) container(kind pyKind, closer string, depth int) (pyValue, error) {
	v := pyValue{kind: kind}
	for !p.accept(closer) {
		item, err := p.value(depth + 1)
		if err != nil {
			return v, err
		}
		v.items = append(v.items, item)
		if kind == pyDict {
			if !p.accept(":") {
				return v, p.unexpected()
			}
			if item, err = p.value(depth + 1); err != nil {
				return v, err
			}
			v.items = append(v.items, item)
		}
		if p.accept(",") {
			continue
		}
		if !p.accept(closer) {
			return v, p.unexpected()
		}
		if kind == pyTuple && len(v.items) == 1 {
			return item, nil // without a comma, parentheses only group
		}
		break
	}
	return v, nil
}

func (p *pyParser) quoted() (pyValue, error) {
	start := p.at
	p.span("uUbB")
	if !strings.HasPrefix(p.rest(), "'") && !strings.HasPrefix(p.rest(), `"`) {
		p.at = start
		return pyValue{}, p.unexpected()
	}
	quote := p.text[p.at]
	p.at++
	var text []byte
	for p.at < len(p.text) && p.text[p.at] != quote {
		r, _, rest, err := strconv.UnquoteChar(p.rest(), quote)
		if err != nil {
			// Python keeps an escape that it does not know as it stands.
			r, rest = '\\', p.rest()[1:]
		}
		text = utf8.AppendRune(text, r)
		p.at = len(p.text) - len(rest)
	}
	if p.at == len(p.text) {
		return pyValue{}, p.unexpected()
	}
	p.at++
	return pyValue{kind: pyString, text: string(text)}, nil
}
