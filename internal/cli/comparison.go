package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"tensorctl/internal/compare"
	"tensorctl/internal/operand"
	"tensorctl/internal/plot"
	"tensorctl/internal/reduce"
	"tensorctl/internal/report"
	"tensorctl/internal/stdio"
)

// comparison is one run of compare.
type comparison struct {
	*app
	rule                   compare.Rule
	tolerancesPath         string
	selection              operand.Selection
	common, update, asJSON bool
	junit, plot            wholeFile

	actual, expected operand.Ref
	folder           reduce.Folder
	tolerances       tolerances
	goldens          []operand.Ref // all that the expected collection has, selected or not
	report           report.Report
	drawn            *compare.Result // the one to plot, so far
}

func (c *comparison) run(actual, expected string) error {
	c.report, c.operands.WholeFiles = report.Report{Actual: actual, Expected: expected}, true
	sides := c.operands.ResolveTogether(actual, expected)
	c.actual, c.expected = sides[0], sides[1]
	// A bad path for a report should show before the work, not after it.
	defer c.junit.discard()
	defer c.plot.discard()
	if err := c.createReport(&c.junit, ""); err != nil {
		return err
	}
	err := cmp.Or(c.createReport(&c.plot, c.junit.path), c.rule.Check())
	if err == nil {
		err = c.folding(c.work)
	}
	return c.finish(err)
}

// createReport refuses a file that the command has another use for.
func (c *comparison) createReport(file *wholeFile, otherReport string) error {
	if file.path == "" {
		return nil
	}
	for _, used := range []string{c.actual.Path, c.expected.Path, c.tolerancesPath, otherReport} {
		if used != "" && realPath(used) == realPath(file.path) {
			return fmt.Errorf("%s: the command names this file twice, and a report would overwrite it; give the report another name", file.path)
		}
	}
	return file.create()
}

func (c *comparison) work(folder reduce.Folder) error {
	c.folder = folder
	pairs, err := c.prepare()
	if err != nil {
		return err
	}
	c.warnOfOverride(pairs)
	if err := c.compareAll(pairs); err != nil || !c.update {
		return err
	}
	return c.updateAll(pairs)
}

func (c *comparison) compareAll(pairs []compare.Pair) (failed error) {
	for _, pair := range pairs {
		if pair.Lone == "" {
			c.progress.Foreseen.Add(pair.Actual.Size + pair.Expected.Size)
		}
	}
	for _, pair := range pairs {
		result, err := c.compare(pair)
		c.operands.Release()
		switch {
		case err != nil && !c.report.Collections:
			return err
		case err != nil:
			c.say(err.Error())
			result, failed = compare.Result{Status: compare.NotCompared, Err: err}, errReported
		case result.NothingFinite:
			c.warn(result.Expected.Name + ": no expected value is finite, so a match proves little")
		}
		result.Name = pair.Name
		if result.Picture != nil {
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
	sides, err := c.open(pair, pair.Actual, pair.Expected)
	if err != nil {
		return compare.Result{}, err
	}
	return compare.Tensors(c.folder, sides[0], sides[1], c.tolerances.ruleFor(pair.Name, c.rule), compare.Want{
		Figures:          c.asJSON,
		PictureOfFailure: c.plot.path != "" && (c.drawn == nil || c.drawn.Status == compare.Match),
		PictureOfMatch:   c.plot.path != "" && c.drawn == nil,
		Bytewise:         pair.Actual.Member && pair.Expected.Member,
	})
}

// open opens sides of a pair. It copies a pipe that an update would have to read again.
func (c *comparison) open(pair compare.Pair, sides ...operand.Ref) ([]*operand.Operand, error) {
	opened, err := c.operands.OpenRefs(sides...)
	if err == nil && c.update && pair.Actual.IsStream() && pair.Actual.In == nil {
		err = c.operands.Spool(opened...)
	}
	return opened, err
}

// lone reads the header on the one side that has a name.
func (c *comparison) lone(pair compare.Pair) (compare.Result, error) {
	result := compare.Result{Status: pair.Lone, Actual: compare.Side{Name: pair.Actual.Arg}, Expected: compare.Side{Name: pair.Expected.Arg}}
	ref, side := pair.Actual, &result.Actual
	if pair.Lone == compare.Missing {
		ref, side = pair.Expected, &result.Expected
	}
	opened, err := c.open(pair, ref)
	if err == nil {
		side.Header = &opened[0].Header
	}
	return result, err
}

// finish writes the reports, even after a failure, lest CI show an old one.
func (c *comparison) finish(failure error) error {
	fatal := failure != nil && !errors.Is(failure, errReported)
	if fatal {
		c.report.Results = append(c.report.Results, compare.Result{Name: "compare", Status: compare.NotCompared, Err: failure})
	}
	unwritten := cmp.Or(c.junit.commit(c.report.WriteJUnit), c.plot.commit(c.writePicture))

	var err error
	switch {
	case fatal:
		return failure
	case c.asJSON:
		err = c.report.WriteJSON(&c.lines)
	default:
		err = c.report.WriteText(&c.lines, stdio.Coloured(c.stdout))
	}
	if err = cmp.Or(unwritten, err, failure); err == nil && !c.report.Passes() {
		return errDiffer
	}
	return err
}

func (c *comparison) writePicture(w io.Writer) error {
	if c.drawn == nil {
		return plot.WriteNotice(w, c.report.Notice())
	}
	return c.drawn.Picture.WritePNG(w, report.Caption(*c.drawn))
}
