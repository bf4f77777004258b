package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tensorctl/internal/compare"
	"tensorctl/internal/operand"
)

// prepare reads the tolerances and works out what is compared with what.
func (c *comparison) prepare() (pairs []compare.Pair, err error) {
	if c.tolerancesPath != "" {
		if c.tolerances, err = readTolerances(c.tolerancesPath); err != nil {
			return nil, err
		} else if c.tolerances == nil {
			c.warn(c.tolerancesPath + ": has no rule, so only the command line's tolerances apply")
		}
	}
	actual, errActual := c.operands.List(c.report.Actual, c.report.Expected)
	expected, errExpected := c.operands.List(c.report.Expected, c.report.Actual)
	if err := cmp.Or(errActual, errExpected); err != nil {
		return nil, err
	}
	if c.update && actual != nil && absent(c.report.Expected) && filepath.Ext(c.report.Expected) != ".npy" {
		expected = &operand.Collection{Path: c.report.Expected}
	}
	if c.report.Collections = actual != nil && expected != nil; !c.report.Collections {
		pair, err := c.onlyPair(actual, expected)
		return []compare.Pair{pair}, err
	}

	if pairs, err = compare.Pairs(actual, expected, *c.selection, c.common); err != nil {
		return nil, err
	}
	c.goldens = expected.Members
	all := slices.Concat(actual.Members, expected.Members)
	c.warnOfIdleIncludes(*c.selection, all)
	for _, line := range c.tolerances {
		if !operand.MatchesAny(line.pattern, all) {
			c.warn(fmt.Sprintf("%s: line %d: %s matches no tensor; names are paths within the directory, less .npy",
				c.tolerancesPath, line.number, line.pattern))
		}
	}
	return pairs, nil
}

// warnOfOverride tells of tolerances on the command line that the file leaves no name to.
func (c *comparison) warnOfOverride(pairs []compare.Pair) {
	given := c.rule
	given.IgnoreDType, given.IgnoreShape = false, false
	if given != (compare.Rule{}) && !slices.ContainsFunc(pairs, func(pair compare.Pair) bool { return c.tolerances.lineFor(pair.Name) == nil }) {
		c.warn(c.tolerancesPath + " has a line for every name, so the tolerances on the command line are not used; put them in the file")
	}
}

func absent(arg string) bool {
	path, _ := operand.File(arg)
	_, err := os.Stat(path)
	return path != "" && errors.Is(err, fs.ErrNotExist)
}

// onlyPair is for two tensors, either of which may be a collection of just one.
func (c *comparison) onlyPair(actual, expected *operand.Collection) (pair compare.Pair, err error) {
	pair = compare.Pair{Actual: c.report.Actual, Expected: c.report.Expected}
	switch {
	case actual != nil:
		pair.Actual, err = c.onlyMember(actual, pair.Expected)
	case expected != nil:
		pair.Expected, err = c.onlyMember(expected, pair.Actual)
	case c.selection.Narrows():
		err = errNothingToSelect
	case c.update:
		if err = checkUpdatable(pair.Expected); absent(pair.Expected) {
			pair.Lone = compare.Extra
		}
	}
	expectedPath, _ := operand.File(pair.Expected)
	actualPath, _ := operand.File(pair.Actual)
	pair.Name = strings.TrimSuffix(filepath.Base(cmp.Or(expectedPath, actualPath, "-")), ".npy")
	if c.tolerances != nil && err == nil && c.tolerances.lineFor(pair.Name) == nil {
		c.warn(fmt.Sprintf("%s: no line matches the name %s", c.tolerancesPath, pair.Name))
	}
	return pair, err
}

func (c *comparison) onlyMember(collection *operand.Collection, other string) (string, error) {
	if absent(other) && (!c.update || other == c.report.Actual) {
		return "", fmt.Errorf("%s: no such file or directory; check the path (--update makes a new EXPECTED)", other)
	}
	members, err := c.selection.Of(collection)
	if err != nil {
		return "", err
	}
	// Which file an update would replace should not be a matter of chance.
	if len(members) > 1 || c.update {
		return "", fmt.Errorf("%s is a directory, which holds %s, but %s is one tensor; give two directories or two tensors",
			collection.Path, operand.Names(members), other)
	}
	return members[0].Arg, nil
}
