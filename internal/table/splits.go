package table

import "bytes"

// splits watches for signs that the separator that was found stands inside
// numbers: as a decimal comma, or between thousands.
type splits struct {
	watching bool
	halves   bool // every row so far could be one number with a decimal comma
	half     cell // the first that only makes sense so
	group    cell // the first that looks like a group of thousands
}

// wholePart returns a number's leading digits, and what follows them.
func wholePart(text []byte) (digits, rest []byte) {
	rest = bytes.TrimLeft(text, "0123456789")
	return text[:len(text)-len(rest)], rest
}

// after returns what is known once a number has been seen.
func (s splits) after(text []byte, at place) splits {
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	digits, rest := wholePart(unsigned)
	padded, signed := len(digits) > 1 && digits[0] == '0', len(unsigned) < len(text)
	next := s
	var isHalf, telling bool
	switch at.column {
	case 1:
		isHalf, telling = len(rest) == 0, string(text) == "-0"
		next.watching = !padded // or else it is a file of fixed widths
	case 2:
		isHalf, telling = !signed && len(digits) > 0 && (len(rest) == 0 || rest[0]|0x20 == 'e'), padded
	}
	if next.halves = s.halves && isHalf; next.halves && telling && s.half.text == "" {
		next.half = cell{at, string(text)}
	}
	if padded && len(digits) == 3 && !signed && s.group.text == "" {
		next.group = cell{at, string(text)}
	}
	return next
}

// learnsFrom reports whether a plain number would change what is known.
func (s *splits) learnsFrom(text []byte, whole bool, column int64) bool {
	first := 0
	if text[0] == '-' {
		first++
	}
	padded := len(text) > first+1 && text[first] == '0' && text[first+1]-'0' <= 9
	if !padded && (!s.halves || whole && first == 0) {
		return false // which is only quicker
	}
	return s.after(text, place{column: column}) != *s
}

func (g *grid) judgeSplits() error {
	const choose = "give --delimiter , if commas separate cells, or --decimal comma if they are decimal marks"
	switch s := g.splits; {
	case !s.watching:
	case s.halves && s.half.text != "":
		return s.half.errorf("is ambiguous: it looks like half of a number with a decimal comma; %s", choose)
	case s.group.text != "":
		g.notef("%v", s.group.errorf("is read as a number of its own, not as the thousands of the one before; --delimiter confirms that"))
	case g.separator == ',' && g.heading < g.width && g.width <= 2*g.heading:
		g.notef("the rows have %d cells, but the line above them has %d; %s", g.width, g.heading, choose)
	}
	return nil
}
