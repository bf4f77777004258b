package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"tensorctl/internal/glob"
	"tensorctl/internal/operand"
)

func addPatternsFlag(flags *pflag.FlagSet, patterns *[]glob.Pattern, name, help string) {
	flags.Var(parsed(patterns, "GLOB", func(text string) ([]glob.Pattern, error) {
		pattern, err := glob.Parse(text)
		return append(*patterns, pattern), err
	}), name, help+" (repeats)")
}

func addSelectionFlags(flags *pflag.FlagSet, selection *operand.Selection) {
	addPatternsFlag(flags, &selection.Include, "include", "in a collection, take only the names that match")
	addPatternsFlag(flags, &selection.Exclude, "exclude", "in a collection, leave out the names that match")
}

var errNothingToSelect = errors.New("--include and --exclude choose among a collection's tensors, but no operand is a collection; leave them out")

// checkSelects refuses a selection that has no collection to narrow.
func (a *app) checkSelects(selection operand.Selection, refs []operand.Ref) error {
	if !selection.Narrows() {
		return nil
	}
	for _, ref := range refs {
		if collection, err := a.operands.List(ref, ""); collection != nil || err != nil || ref.Absent() {
			return nil //nolint:nilerr // it is reported in its turn
		}
	}
	return errNothingToSelect
}

// membersOf lists a collection's selected members. Anything else stands for itself.
func (a *app) membersOf(ref operand.Ref, selection operand.Selection) (members []operand.Ref, listed bool, err error) {
	collection, err := a.operands.List(ref, "")
	switch {
	case err != nil:
		return nil, false, err
	case collection == nil:
		return []operand.Ref{ref}, false, nil
	}
	members, err = a.selectFrom(collection, selection)
	return members, true, err
}

func (a *app) selectFrom(collection *operand.Collection, selection operand.Selection) ([]operand.Ref, error) {
	members, err := selection.Of(collection)
	if err == nil && len(members) == 0 {
		a.warn(collection.Path + ": holds no tensor")
	}
	return members, err
}

func (a *app) warnOfIdle(flag string, patterns []glob.Pattern, members []operand.Ref) {
	for _, pattern := range patterns {
		if !operand.MatchesAny(pattern, members) {
			a.warn(fmt.Sprintf("%s %s applies to no tensor", flag, pattern))
		}
	}
}
