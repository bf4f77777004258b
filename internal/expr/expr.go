// Package expr reads the expressions of eval, which are a subset of Python's,
// and adds them to a formula.
package expr

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"tensorctl/internal/literal"
	"tensorctl/internal/text"
)

// Expr is a parsed expression whose names are all known.
type Expr struct {
	source string
	root   *node
}

// node is a literal, a name, or a function or operator with its arguments.
type node struct {
	start, end int // its bytes in the source
	at         int // where a message about it points

	literal  *literal.Tensor
	operand  int // if there is neither a literal nor a function, which name it is
	function *function
	args     []*node
}

// Parse reads an expression in which the given names stand for operands. Each
// must be used.
func Parse(source string, names []string) (*Expr, error) {
	p := parser{lexer: lexer{source: source}, names: names, used: make([]bool, len(names))}
	root, err := p.whole()
	if err != nil {
		return nil, err
	}
	if i := slices.Index(p.used, false); i >= 0 {
		return nil, fmt.Errorf("%s is given an operand but the expression does not use it; leave out %[1]s=..., or check its spelling", names[i])
	}
	return &Expr{source, root}, nil
}

// Error is a problem at one place in an expression.
type Error struct {
	source string
	at     int
	cause  error
}

func errorAt(source string, at int, format string, args ...any) error {
	return &Error{source, at, fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	before := e.source[:e.at]
	place := fmt.Sprint("column ", utf8.RuneCountInString(before[e.lineStart():])+1)
	if strings.Contains(strings.TrimRight(e.source, "\r\n"), "\n") {
		place = fmt.Sprintf("line %d, %s", strings.Count(before, "\n")+1, place)
	}
	return fmt.Sprintf("%s of the expression: %v", place, e.cause)
}

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) lineStart() int { return strings.LastIndexByte(e.source[:e.at], '\n') + 1 }

// Excerpt returns two lines that are safe for a terminal: the expression around
// the problem, and a caret under it.
func (e *Error) Excerpt() string {
	const mostBefore, mostAfter = 48, 24
	rest, _, _ := strings.Cut(e.source[e.at:], "\n")
	before, after := []rune(shown(e.source[e.lineStart():e.at])), []rune(shown(strings.TrimSuffix(rest, "\r")))
	if len(before) > mostBefore {
		before = append([]rune("..."), before[len(before)-mostBefore:]...)
	}
	if room := mostBefore + mostAfter - len(before); len(after) > room {
		after = append(after[:room], []rune("...")...)
	}
	return fmt.Sprintf("  %s%s\n  %s^\n", string(before), string(after), strings.Repeat(" ", uniseg.StringWidth(string(before))))
}

func shown(source string) string { return text.Printable(strings.ReplaceAll(source, "\t", " ")) }
