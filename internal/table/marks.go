package table

import (
	"bytes"
	"fmt"
	"strings"

	"tensorctl/internal/tensor"
)

// parser reads the numbers of one text, which must agree on their decimal mark.
type parser struct {
	decimal     byte // if the user gave it
	commasApart bool // commas separate nothing here, even outside quotes
	semicolons  bool // which are the sign of a land of decimal commas

	point, comma mark
	scratch      []byte
}

// mark is what has been seen of one decimal mark.
type mark struct {
	first  cell
	proved bool // by a number in which it could not be between thousands
}

func newParser(separator, decimal byte) parser {
	apart := separator != noSeparator && separator != spaces && separator != ','
	return parser{decimal: decimal, commasApart: apart || decimal == ',', semicolons: separator == ';'}
}

// number sets v, and reports whether a cell is a number or empty.
func (p *parser) number(v *value, text []byte, quoted bool, at place) bool {
	if len(text) == 0 {
		*v = value{}
		return true
	}
	if v.parse(text) {
		if v.kind >= tensor.Floating && !p.point.proved {
			p.point.see('.', text, at)
		}
		return true
	}
	comma := bytes.IndexByte(text, ',')
	if !quoted && !p.commasApart || comma < 1 || comma == len(text)-1 || text[comma-1]-'0' > 9 || text[comma+1]-'0' > 9 {
		return false
	}
	p.scratch = append(p.scratch[:0], text...)
	if p.scratch[comma] = '.'; !v.parse(p.scratch) {
		return false
	}
	if !p.comma.proved {
		p.comma.see(',', text, at)
	}
	return true
}

func (m *mark) see(sign byte, text []byte, at place) {
	whole, fraction, found := bytes.Cut(bytes.TrimLeft(text, "+-\u2212"), []byte{sign})
	if !found {
		return
	}
	if m.first.text == "" {
		m.first = cell{at, string(text)}
	}
	m.proved = len(whole) == 0 || len(whole) > 3 || whole[0] == '0' || len(fraction) != 3 || len(bytes.Trim(fraction, "0123456789")) > 0
}

// judgeMarks fails if a mark may as well be between thousands, and has a note if that is merely possible.
func (p *parser) judgeMarks() (note string, err error) {
	const ungroup = "save the numbers with no separator between thousands"
	points, commas := p.point.first.text != "", p.comma.first.text != ""
	switch {
	case points && p.decimal == ',':
		return "", p.point.first.errorf("has a point, but the decimal mark is a comma; %s", ungroup)
	case commas && p.decimal == '.':
		return "", p.comma.first.errorf("has a comma, but the decimal mark is a point; %s", ungroup)
	case p.decimal != 0:
	case points && commas:
		return "", p.comma.first.errorf("is ambiguous beside %q at %s: either the comma or the point is between thousands; %s",
			p.point.first.text, p.point.first.place, ungroup)
	case commas && !p.comma.proved && !p.semicolons:
		return "", p.comma.first.errorf("is ambiguous: its comma may be between thousands; give --decimal comma if it is not, or else %s", ungroup)
	case points && !p.point.proved && p.semicolons:
		return fmt.Sprintf("%v", p.point.first.errorf("is read with a decimal point, not as %s; --decimal point confirms that",
			strings.ReplaceAll(p.point.first.text, ".", ""))), nil
	}
	return "", nil
}
