package table

import "slices"

// sampleRows is how many rows decide the separator.
const sampleRows = 1000

// separators is those that are tried, the likeliest first where the rows fit two.
var separators = []byte{noSeparator, '\t', ';', '|', ',', spaces}

// outline is what kinds of cell a row has, among the chosen columns.
type outline struct {
	cells, numbers, words int64
	first, last           int64 // the columns that are not empty
}

// outlines calls see for each whole row of the sample, until that returns false.
func (r *reader) outlines(separator byte, see func(outline) bool) {
	s, p := r.sample(separator), newParser(separator, r.Decimal)
	for rows := 0; s.startRow(); rows++ {
		var row outline
		for last := false; !last; {
			text, quoted, end, err := s.cell()
			if last = end; err != nil || last && r.in != nil && s.at == len(s.buffer) {
				if rows > 1 || err != nil {
					return
				}
				break // rows are so long that part of one must do
			}
			if row.cells++; len(text) == 0 || !r.Columns.has(row.cells) {
				continue
			}
			if row.last = row.cells; row.first == 0 {
				row.first = row.cells
			}
			if p.number(new(value), text, quoted, place{}) {
				row.numbers++
			} else {
				row.words++
			}
		}
		if !see(row) {
			return
		}
		s.endLine()
	}
}

// findSeparator returns the one that makes the most rows all numbers. So a
// title or a header, which is none, has no say.
func (r *reader) findSeparator() byte {
	// Beside columns that may hold anything, a wrong one could find numbers inside a label.
	if r.Columns != nil {
		if i := slices.IndexFunc(separators, r.splitsEvenly); i >= 0 {
			return separators[i]
		}
	}
	var best [4]int64
	chosen := separators[0]
	for _, separator := range separators {
		var rows, whole, wide, mixed, widest int64
		r.outlines(separator, func(row outline) bool {
			switch {
			case row.numbers == 0:
			case row.words > 0:
				mixed++
			case row.cells > 1 && (separator != ',' || r.Decimal != ','):
				wide++
				fallthrough
			default:
				whole++
			}
			rows, widest = rows+1, max(widest, row.cells)
			return rows < sampleRows
		})
		if separator != noSeparator && widest < 2 {
			continue // it separates nothing
		}
		// Where few rows or none are all numbers, the choice decides only how good the error is.
		if mixed <= whole {
			mixed = 0
		}
		if whole > 0 {
			widest = 0
		}
		if score := [4]int64{whole, wide, mixed, widest}; slices.Compare(score[:], best[:]) > 0 {
			best, chosen = score, separator
		}
	}
	return chosen
}

// splitsEvenly reports whether a separator cuts most rows into as many cells.
func (r *reader) splitsEvenly(separator byte) bool {
	rows, most, widths := 0, 0, map[int64]int{}
	r.outlines(separator, func(row outline) bool {
		if rows++; row.cells > 1 {
			widths[row.cells]++
			most = max(most, widths[row.cells])
		}
		return rows < sampleRows
	})
	return 2*most >= max(rows, 1) && (separator != ',' || r.Decimal != ',')
}

// findMargins returns the columns between those at either side that have no
// heading and, in the sample, no number. It is nil if there are no such margins.
func (r *reader) findMargins() Columns {
	var heading, table outline
	filled := false
	r.outlines(r.separator, func(row outline) bool {
		switch {
		case row.first == 0:
			return true
		case table.cells == 0 && row.numbers == 0:
			heading = row
			return true
		case table.cells == 0:
			if table = row; heading.last > heading.first { // or else it is a title
				row = heading
			}
		}
		table.first, table.last = min(table.first, row.first), max(table.last, row.last)
		filled = table.first == 1 && table.last >= table.cells
		return !filled
	})
	if filled || table.cells == 0 {
		return nil
	}
	if table.last >= table.cells {
		table.last = toTheEnd
	}
	return Columns{{table.first, table.last}}
}
