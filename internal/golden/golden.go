// Package golden checks tensors or collections against expected ones, name by name,
// writes the reports that are files, and rewrites the expected ones that fail.
package golden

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
)

// Check is a comparison as the user has asked for it.
type Check struct {
	Rule           compare.Rule
	TolerancesPath string
	Selection      operand.Selection
	Common, Update bool
	Figures        bool   // are wanted even of a match
	JUnit, Plot    string // the paths of reports, if any

	Operands       *operand.Opener
	ReadTolerances func(path string) (Tolerances, error)
	// Folding does work with the device open.
	Folding func(work func(reduce.Folder) error) error
	// Say tells of a failure after which the check goes on.
	Say func(message string)
}

// ErrIncomplete says that Say has been told of tensors that were not compared or updated.
var ErrIncomplete = errors.New("some tensors could not be checked")

// comparison is one run of a Check.
type comparison struct {
	Check
	junit, plot wholeFile

	actual, expected operand.Ref
	folder           reduce.Folder
	tolerances       Tolerances
	goldens          []operand.Ref // all that the expected collection has, selected or not
	report           report.Report
	drawn            *compare.Result // the one to plot, so far
}

// Run returns no report if it failed as a whole. It may return both a report and an error.
func (check Check) Run(actual, expected string) (*report.Report, error) {
	c := &comparison{Check: check, junit: wholeFile{path: check.JUnit}, plot: wholeFile{path: check.Plot}}
	c.report, c.Operands.WholeFiles = report.Report{Actual: actual, Expected: expected}, true
	sides := c.Operands.ResolveTogether(actual, expected)
	c.actual, c.expected = sides[0], sides[1]
	// A bad path for a report should show before the work, not after it.
	defer c.junit.discard()
	defer c.plot.discard()
	if err := c.createReport(&c.junit, ""); err != nil {
		return nil, err
	}
	err := cmp.Or(c.createReport(&c.plot, c.junit.path), c.Rule.Check())
	if err == nil {
		err = c.Folding(c.work)
	}
	return c.finish(err)
}

// createReport refuses a file that the command has another use for.
func (c *comparison) createReport(file *wholeFile, otherReport string) error {
	if file.path == "" {
		return nil
	}
	for _, used := range []string{c.actual.Path, c.expected.Path, c.TolerancesPath, otherReport} {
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
	if err := c.compareAll(pairs); err != nil || !c.Update {
		return err
	}
	return c.updateAll(pairs)
}

func (c *comparison) compareAll(pairs []compare.Pair) (failed error) {
	for _, pair := range pairs {
		if pair.Lone == "" {
			c.folder.Progress.Foreseen.Add(pair.Actual.Size + pair.Expected.Size)
		}
	}
	for _, pair := range pairs {
		result, err := c.compare(pair)
		c.Operands.Release()
		switch {
		case err != nil && !c.report.Collections:
			return err
		case err != nil:
			c.Say(err.Error())
			result, failed = compare.Result{Status: compare.NotCompared, Err: err}, ErrIncomplete
		case result.NothingFinite:
			c.Operands.Warn(result.Expected.Name + ": no expected value is finite, so a match proves little")
		}
		result.Name = pair.Name
		if result.Picture != nil {
			c.drawn = new(result)
		}
		result.Picture = nil // it is large
		c.report.Results = append(c.report.Results, result)
	}
	if failed != nil && c.Update {
		c.Say("nothing was updated; mend or remove what cannot be read")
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
	return compare.Tensors(c.folder, sides[0], sides[1], c.tolerances.ruleFor(pair.Name, c.Rule), compare.Want{
		Figures:          c.Figures,
		PictureOfFailure: c.plot.path != "" && (c.drawn == nil || c.drawn.Status == compare.Match),
		PictureOfMatch:   c.plot.path != "" && c.drawn == nil,
		Bytewise:         pair.Actual.Member && pair.Expected.Member,
	})
}

// open opens sides of a pair. It copies a pipe that an update would have to read again.
func (c *comparison) open(pair compare.Pair, sides ...operand.Ref) ([]*operand.Operand, error) {
	opened, err := c.Operands.OpenRefs(sides...)
	if err == nil && c.Update && pair.Actual.IsStream() && pair.Actual.In == nil {
		err = c.Operands.Spool(opened...)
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
func (c *comparison) finish(failure error) (*report.Report, error) {
	fatal := failure != nil && !errors.Is(failure, ErrIncomplete)
	if fatal {
		c.report.Results = append(c.report.Results, compare.Result{Name: "compare", Status: compare.NotCompared, Err: failure})
	}
	unwritten := cmp.Or(c.junit.commit(c.report.WriteJUnit), c.plot.commit(c.writePicture))
	if fatal {
		return nil, failure
	}
	return &c.report, cmp.Or(unwritten, failure)
}

func (c *comparison) writePicture(w io.Writer) error {
	if c.drawn == nil {
		return plot.WriteNotice(w, c.report.Notice())
	}
	return c.drawn.Picture.WritePNG(w, report.Caption(*c.drawn))
}
