package table

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Columns is ranges of columns, which count from 1. nil is all of them.
type Columns [][2]int64

const toTheEnd = math.MaxInt64

// ParseColumns reads a list as cut takes it, such as 1,3-5,8-.
func ParseColumns(text string) (Columns, error) {
	var columns Columns
	var previous int64
	for field := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(field), "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseInt(from, 10, 64)
		last, errLast := strconv.ParseInt(to, 10, 64)
		if to == "" {
			last, errLast = toTheEnd, nil
		}
		if errFirst != nil || errLast != nil || first <= previous || last < first {
			return nil, errors.New("write columns in rising order, counting from 1, as in 2- or 1,3-5")
		}
		columns, previous = append(columns, [2]int64{first, last}), last
	}
	return columns, nil
}

func (c Columns) has(column int64) bool {
	for _, span := range c {
		if column <= span[1] {
			return column >= span[0]
		}
	}
	return c == nil
}

// needs returns how many columns a row must have.
func (c Columns) needs() int64 {
	if c == nil {
		return 0
	} else if last := c[len(c)-1]; last[1] == toTheEnd {
		return last[0]
	}
	return c[len(c)-1][1]
}

// among returns how many of the first n columns it has.
func (c Columns) among(n int64) (count int64) {
	if c == nil {
		return n
	}
	for _, span := range c {
		count += min(span[1], n) - span[0] + 1
	}
	return count
}
