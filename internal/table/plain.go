package table

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"tensorctl/internal/tensor"
)

// plainRule is which numbers could tell nothing new about the text, and so need only be stored.
type plainRule struct {
	mark            byte
	fractions       bool
	least, greatest float64
}

// rule fails until a row has shown what the rest are like.
func (g *grid) rule() (_ plainRule, ok bool) {
	rule := plainRule{mark: '.', fractions: g.parser.point.proved, least: math.Inf(-1), greatest: math.Inf(1)}
	if g.parser.comma.proved && g.parser.commasApart && g.separator != ',' {
		rule.mark, rule.fractions = ',', true
	}
	if g.values.kind == tensor.Integer {
		if rule.fractions = false; !g.values.negative {
			rule.least = 0
		}
	}
	switch {
	case g.DType == 0 || g.AnyRange:
	case g.DType.Kind() >= tensor.Floating:
		rule.least, rule.greatest = -g.DType.MaxFloat(), g.DType.MaxFloat()
	default:
		least, greatest := g.DType.Limits()
		rule.least, rule.greatest = max(rule.least, float64(least)), float64(greatest)
	}
	settled := g.rows > 0 && g.pendingGaps == 0 && g.blanks == 0 && g.values.stored == tensor.Float64 && g.values.kind >= tensor.Integer
	return rule, settled
}

// readPlainRows is readRow, many times as fast, for as long as the rows are like
// the earlier ones. It leaves any other whole to readRow.
func (g *grid) readPlainRows() {
	rule, ok := g.rule()
	// What follows a row that is not plain is read in vain, so threads must be earned.
	for streak := 0; ok && g.values.err == nil; g.refill() {
		runs := g.cut(max(min(g.Threads, streak/leastRun, len(g.ahead())/leastRun), 1))
		var others sync.WaitGroup
		for i := 1; i < len(runs); i++ {
			others.Go(func() { runs[i].read(g, rule) })
		}
		runs[0].read(g, rule)
		others.Wait()

		before := streak
		for _, run := range runs {
			g.values.addAll(run.words...)
			g.at, streak = g.at+run.length, streak+run.length
			if g.rows, g.line = g.rows+run.rows, g.line+run.rows; run.length < len(run.text) {
				break
			}
		}
		if streak > before {
			g.nextLine = g.line
		}
		if streak == before || bytes.ContainsAny(g.ahead(), "\r\n") {
			return // it was not for want of the rest of a row
		}
	}
}

// leastRun is the bytes that are worth a goroutine.
const leastRun = 64 << 10

// run is lines of text, and the plain rows that they start with.
type run struct {
	text   []byte
	words  []uint64
	rows   int64
	length int
}

// cut shares out what is ahead.
func (g *grid) cut(n int) []run {
	g.runs = slices.Grow(g.runs[:0], n)[:n]
	rest := g.ahead()
	for i := range g.runs {
		end := len(rest) / (n - i)
		if next := bytes.IndexByte(rest[end:], '\n'); next >= 0 {
			end += next + 1
		} else {
			end = len(rest)
		}
		g.runs[i], rest = run{text: rest[:end], words: g.runs[i].words[:0]}, rest[end:]
	}
	return g.runs
}

func (r *run) read(g *grid, rule plainRule) {
	local := *r // since neighbours share a cache line
	for {
		rest := local.text[local.length:]
		words, length := g.plainRow(local.words, rest, rule)
		if length == 0 || rest[length] == '\r' && length+1 == len(rest) {
			break
		}
		if length++; rest[length-1] == '\r' && rest[length] == '\n' {
			length++
		}
		local.words, local.rows, local.length = words, local.rows+1, local.length+length
	}
	*r = local
}

// plainRow appends the numbers of the row that text starts with. It returns the row's length
// up to its line break, or 0.
func (g *grid) plainRow(words []uint64, text []byte, rule plainRule) (_ []uint64, at int) {
	pad := func() {
		for at < len(text) && (text[at] == ' ' || text[at] == '\t' && g.separator != '\t') {
			at++
		}
	}
	pad()
	for column := int64(1); column <= g.width; column++ {
		start := at
		if g.chosen == nil || g.chosen.has(column) {
			x, whole, length := scanPlain(text[at:], rule.mark)
			if length == 0 || !whole && !rule.fractions || x < rule.least || x > rule.greatest || g.splits.watching && g.splits.learnsFrom(text[at:][:length], whole, column) {
				return nil, 0
			}
			words, at = append(words, math.Float64bits(x)), at+length
		} else {
			for at < len(text) && !g.ends[text[at]] {
				at++
			}
			if at > start && (g.margins || text[start] == '"' || text[start] == '#') {
				return nil, 0
			}
		}
		end := at
		switch pad(); {
		case at == len(text) || isBreak(text[at]) != (column == g.width):
			return nil, 0
		case column == g.width:
		case g.separator == spaces && at > end:
		case text[at] == g.separator:
			at++
			pad()
		default:
			return nil, 0
		}
	}
	return words, at
}
