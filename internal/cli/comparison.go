package cli

import (
	"cmp"
	"errors"
	"io"

	"tensorctl/internal/compare"
	"tensorctl/internal/operand"
	"tensorctl/internal/reduce"
	"tensorctl/internal/report"
	"tensorctl/internal/source"
	"tensorctl/internal/stdio"
)

// comparison is one run of compare.
type comparison struct {
	*app
	rule                   compare.Rule
	tolerancesPath         string
	selection              *operand.Selection
	common, update, asJSON bool
	junit, plot            wholeFile

	folder     reduce.Folder
	tolerances tolerances
	report     report.Report
	drawn      *compare.Result // the one to plot, so far
}

func (c *comparison) run(actual, expected string) error {
	// A bad path for a report should show before the work, not after it.
	defer c.junit.discard()
	defer c.plot.discard()
	if err := cmp.Or(c.junit.create(), c.plot.create()); err != nil {
		return err
	}
	c.report = report.Report{Actual: actual, Expected: expected}
	pairs, err := c.prepare()
	if err == nil {
		err = c.compareAll(pairs)
	}
	if err == nil && c.update {
		err = c.updateAll(pairs)
	}
	c.bar.stop()
	return c.finish(err)
}

func (c *comparison) compareAll(pairs []compare.Pair) (failed error) {
	for _, pair := range pairs {
		c.progress.Foreseen.Add(pair.Size)
	}
	for _, pair := range pairs {
		result, err := c.compare(pair)
		c.operands.Release()
		switch {
		case err != nil && !c.report.Collections:
			return err
		case err != nil:
			c.say(err.Error())
			result, failed = compare.Result{Status: compare.Failed, Err: err}, errReported
		case result.NothingFinite:
			c.warn(result.Expected.Name + ": no expected value is finite, so a match proves little")
		}
		result.Name = pair.Name
		if result.Picture != nil && (c.drawn == nil || result.Status == compare.Differs) {
			c.drawn = new(result)
		}
		result.Picture = nil // it is large
		c.report.Results = append(c.report.Results, result)
	}
	if failed != nil && c.update {
		c.say("nothing was updated; mend or remove what cannot be read")
	}
	return failed
}

func (c *comparison) compare(pair compare.Pair) (compare.Result, error) {
	if pair.Lone != "" {
		return c.lone(pair)
	}
	sides, err := c.operands.Open(pair.Actual, pair.Expected)
	if err == nil && c.update {
		err = c.operands.Spool(sides...)
	}
	if err != nil {
		return compare.Result{}, err
	}
	return compare.Tensors(c.folder, sides[0], sides[1], c.tolerances.ruleFor(pair.Name, c.rule), compare.Want{
		Figures:    c.asJSON,
		Picture:    c.plot.path != "" && (c.drawn == nil || c.drawn.Status == compare.Match),
		AnyPicture: c.drawn == nil,
		Bytewise:   c.report.Collections,
	})
}

// lone reads the header on the one side that has a name.
func (c *comparison) lone(pair compare.Pair) (compare.Result, error) {
	result := compare.Result{Status: pair.Lone, Actual: compare.Side{Name: pair.Actual}, Expected: compare.Side{Name: pair.Expected}}
	side := &result.Actual
	if pair.Lone == compare.Missing {
		side = &result.Expected
	}
	opened, err := c.operands.Open(side.Name)
	if err == nil {
		side.Header = &opened[0].Header
	}
	return result, err
}

// finish writes the reports, even after a failure, lest CI show an old one.
func (c *comparison) finish(failure error) error {
	fatal := failure != nil && !errors.Is(failure, errReported)
	if fatal {
		c.report.Results = append(c.report.Results, compare.Result{Name: "compare", Status: compare.Failed, Err: failure})
	}
	if err := c.junit.commit(c.report.WriteJUnit); err != nil {
		return cmp.Or(failure, err)
	}
	if c.drawn != nil {
		err := c.plot.commit(func(w io.Writer) error { return c.drawn.Picture.WritePNG(w, report.Caption(*c.drawn)) })
		if err != nil {
			return cmp.Or(failure, err)
		}
	} else if c.plot.path != "" && failure == nil {
		c.warn(c.plot.path + " was not written, since no values were compared")
	}

	var err error
	switch {
	case fatal:
		return failure
	case c.asJSON:
		err = c.report.WriteJSON(c.stdout)
	default:
		err = c.report.WriteText(c.stdout, stdio.Coloured(c.stdout))
	}
	if err = cmp.Or(source.Named("standard output", err), failure); err == nil && !c.report.Passes() {
		return errDiffer
	}
	return err
}
