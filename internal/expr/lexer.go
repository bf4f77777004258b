package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	numberToken
	listToken
	symbolToken // any other character, or a pair in longSymbols
)

type token struct {
	kind  tokenKind
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

// longSymbols includes some that are not operators, so that a message can name them.
var longSymbols = []string{"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}

// lexer cuts a source into tokens. Whether one is valid is for the parser to say.
type lexer struct {
	source   string
	token    token
	previous token
}

func (l *lexer) advance() {
	l.previous = l.token
	rest := strings.TrimLeftFunc(l.source[l.token.end():], isBlank)
	kind, length := scan(rest)
	l.token = token{kind, rest[:length], len(l.source) - len(rest)}
	if kind == endToken {
		l.token.start = l.previous.end()
	}
}

// isBlank includes the byte order mark that $(cat FILE) brings along.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func scan(rest string) (kind tokenKind, length int) {
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return endToken, 0
	case isDigit(rest, 0) || first == '.' && isDigit(rest, 1):
		return numberToken, numberLength(rest)
	case startsName(first):
		return nameToken, len(rest) - len(strings.TrimLeftFunc(rest, continuesName))
	case first == '[':
		return listToken, listLength(rest)
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(rest, symbol) {
			return symbolToken, len(symbol)
		}
	}
	return symbolToken, size
}

func isDigit(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

func startsName(r rune) bool { return r == '_' || unicode.IsLetter(r) }

func continuesName(r rune) bool { return startsName(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// IsName reports whether text can stand for an operand.
func IsName(text string) bool {
	kind, length := scan(text)
	return kind == nameToken && length == len(text)
}

// numberLength takes in any letters that follow, so that 2x is one bad number.
func numberLength(rest string) int {
	hex := strings.HasPrefix(rest, "0x") || strings.HasPrefix(rest, "0X")
	for i, r := range rest {
		exponentSign := (r == '+' || r == '-') && !hex && (rest[i-1] == 'e' || rest[i-1] == 'E')
		if !continuesName(r) && r != '.' && !exponentSign {
			return i
		}
	}
	return len(rest)
}

func listLength(rest string) int {
	depth := 0
	for i, r := range rest {
		switch r {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(rest)
}
