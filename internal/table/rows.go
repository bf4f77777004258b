package table

import (
	"bytes"
	"fmt"
	"strings"

	"tensorctl/internal/tensor"
)

// grid is the state of reading rows.
type grid struct {
	*reader
	chosen  Columns
	margins bool // the other columns were found empty, not chosen

	rows, width int64 // of the data; width counts every cell
	firstLine   int64 // of the data
	nextLine    int64 // on which a row would follow the last with no gap

	skipped     []int64 // the first and last line of the leading rows
	heading     int64   // how many cells the last of those has
	gaps        int64   // rows with no value, between rows of data
	firstGap    int64
	pendingGaps int64
	splits      splits
	runs        []run
}

func (r *reader) readRows() (tensor.Shape, error) {
	separator := r.Separator
	if separator == 0 {
		separator = r.findSeparator()
	}
	r.split(separator)
	r.parser = newParser(separator, r.Decimal)
	g := &grid{reader: r, chosen: r.Columns}
	if g.chosen == nil {
		g.chosen = r.findMargins()
		g.margins = g.chosen != nil
	}
	g.splits.watching = (separator == ',' || separator == spaces) && r.Separator == 0 && r.Decimal == 0 && g.chosen == nil
	g.splits.halves = g.splits.watching && separator == ','

	var err error
	for err == nil && r.startRow() {
		err = g.readRow()
		if r.endLine(); err == nil {
			g.readPlainRows()
		}
	}
	g.noteSkips()
	switch {
	case err != nil:
		return nil, err
	case g.rows == 0 && g.skipped != nil:
		return nil, ErrNoNumbers
	case g.rows == 0:
		return nil, ErrEmpty
	}
	if columns := g.chosen.among(g.width); columns > 1 {
		return tensor.Shape{g.rows, columns}, g.judgeSplits()
	}
	return tensor.Shape{g.rows}, nil
}

// row is what is known of one so far.
type row struct {
	place         // of the last cell
	blank   bool  // all its cells are empty, and not in quotes
	data    bool  // it has had a number
	pending int64 // chosen cells before that
	word    *cell // the first, in what may be a heading
}

func (g *grid) readRow() error {
	row := row{place: place{line: g.line}, blank: true}
	var v value
	for last := false; !last; {
		text, quoted, end, err := g.cell()
		if err != nil {
			return err
		}
		last, row.column = end, row.column+1
		row.blank = row.blank && len(text) == 0 && (!quoted || row.column > 1 || !last)
		switch {
		case !g.chosen.has(row.column):
			if g.margins && len(text) > 0 && g.rows > 0 {
				return cell{row.place, string(text)}.errorf("is in a column that was left out for being empty at first; keep all with --columns 1-")
			}
		case !g.parser.number(&v, text, quoted, row.place):
			if err := g.takeWord(&row, text); err != nil {
				return err
			}
		case v.kind == 0 && !row.data:
			row.pending++
		default:
			if err := g.take(&row, &v, text); err != nil {
				return err
			}
		}
	}
	return g.endRow(&row)
}

// takeWord is for a cell that is no number.
func (g *grid) takeWord(row *row, text []byte) error {
	word := cell{row.place, string(text)}
	if row.data || g.rows > 0 || g.SkipLines != nil || looksNumeric(text) || spreadsheetError().Match(text) {
		return g.explain(word)
	}
	if row.word == nil {
		row.word = &word
	}
	return nil
}

func (g *grid) take(row *row, v *value, text []byte) error {
	if !row.data {
		if err := g.startData(row); err != nil {
			return err
		}
	}
	if g.splits.watching {
		g.splits = g.splits.after(text, row.place)
	}
	return g.keep(v, text, row.place)
}

// startData keeps the empty cells that a row of data began with.
func (g *grid) startData(row *row) error {
	if row.word != nil {
		return g.explain(*row.word)
	}
	row.data = true
	for column := int64(1); row.pending > 0; column++ {
		if g.chosen.has(column) {
			row.pending, g.splits.halves = row.pending-1, false
			if err := g.keep(new(value), nil, place{row.line, column}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *grid) endRow(row *row) error {
	switch {
	case row.blank:
		if row.column > 1 && g.rows > 0 {
			g.pendingGaps++
		}
		return nil
	case !row.data && g.rows == 0 && (row.word != nil || row.column > 1 || row.pending == 0) && g.SkipLines == nil:
		g.skipped, g.heading = append(g.skipped[:min(len(g.skipped), 1)], row.line), row.column
		return nil
	case !row.data:
		if err := g.startData(row); err != nil {
			return err
		}
	}
	if g.rows++; g.rows == 1 {
		g.width, g.firstLine, g.nextLine = row.column, row.line, row.line
	}
	if g.width == 1 && g.blanks > 0 && g.rows > 1 {
		g.pendingGaps = g.blanks // which is how a spreadsheet saves an empty cell there
	}
	if g.pendingGaps > 0 && g.gaps == 0 {
		g.firstGap = g.nextLine
	}
	g.gaps, g.pendingGaps, g.blanks, g.nextLine = g.gaps+g.pendingGaps, 0, 0, g.line+1
	return g.checkWidth(row)
}

func (g *grid) checkWidth(row *row) error {
	if row.column < g.chosen.needs() && g.rows == 1 {
		return fmt.Errorf("line %d: has %s, but --columns needs %d", row.line, counted(row.column, "cell"), g.chosen.needs())
	}
	if row.column == g.width {
		return nil
	}
	advice := "mend the row"
	switch {
	case g.splits.halves:
		advice += ", or give --decimal comma if it is one column with decimal commas"
	case g.rows == 2:
		advice += fmt.Sprintf(", or leave out a title with --skip-rows %d", g.firstLine)
	}
	return fmt.Errorf("%s: the row is ragged: it has %s, but line %d has %d; %s",
		place{row.line, min(row.column, g.width) + 1}, counted(row.column, "cell"), g.firstLine, g.width, advice)
}

// explain says what is wrong with a cell that is no number.
func (g *grid) explain(word cell) error {
	text := []byte(word.text)
	switch {
	case groupedNumber().Match(text) && (g.parser.commasApart || bytes.Count(text, []byte(",")) != 1 || bytes.Contains(text, []byte("."))):
		return word.errorf("has separators between its thousands, which are ambiguous; save the numbers without them")
	case looksNumeric(text) && strings.Trim(word.text, "+-0123456789") == ",":
		return word.errorf("is ambiguous; give --decimal comma or --delimiter , to say what its comma is")
	case looksNumeric(text):
		return word.errorf("is not a plain number; save the column with no format for percent, currency or accounts")
	case strings.Contains(word.text, "#"):
		return word.errorf("is a spreadsheet's error, or a comment that does not start its line; remove it, or write nan")
	case g.rows == 0 && g.skipped == nil:
		return word.errorf("is not a number; leave out the row with --skip-rows %d if it is a header, or choose --columns", word.line)
	}
	return word.errorf("is not a number; mend it, write nan for a missing one, or choose --columns")
}

func (g *grid) noteSkips() {
	switch {
	case len(g.skipped) == 1:
		g.notef("skipped line %d, which has no number", g.skipped[0])
	case len(g.skipped) > 1:
		g.notef("skipped lines %d to %d, which have no number", g.skipped[0], g.skipped[1])
	}
	if g.doubtfulComment > 0 {
		g.notef("line %d starts with # and is taken for a comment, but the rest of it is numbers", g.doubtfulComment)
	}
	if g.gaps > 0 {
		g.notef("skipped %s among the data, first at line %d; write nan to keep one", counted(g.gaps, "empty row"), g.firstGap)
	}
	if g.margins && g.rows > 0 {
		g.notef("left out %s at the side; --columns 1- keeps all", counted(g.width-g.chosen.among(g.width), "empty column"))
	}
}
