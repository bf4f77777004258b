package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"tensorctl/internal/glob"
	"tensorctl/internal/operand"
)

func addSelectionFlags(flags *pflag.FlagSet) *operand.Selection {
	var selection operand.Selection
	add := func(patterns *[]glob.Pattern, name, help string) {
		flags.Var(parsed(patterns, "GLOB", func(text string) ([]glob.Pattern, error) {
			pattern, err := glob.Parse(text)
			return append(*patterns, pattern), err
		}), name, help)
	}
	add(&selection.Include, "include", "in a directory, take only the names that match (repeats)")
	add(&selection.Exclude, "exclude", "in a directory, leave out the names that match (repeats)")
	return &selection
}

var errNothingToSelect = errors.New("--include and --exclude choose among a directory's tensors, but no operand is a directory; leave them out")

// expand returns each argument as a nameless member, or a collection's selected
// members in its place. It reports a collection that gives none, and goes on.
func (a *app) expand(args []string, selection operand.Selection) (members []operand.Member, failed error) {
	collections := false
	for _, arg := range args {
		collection, err := a.operands.List(arg, "")
		if collection == nil && err == nil {
			members = append(members, operand.Member{Arg: arg})
			continue
		}
		if collections = true; err == nil {
			var selected []operand.Member
			selected, err = selection.Of(collection)
			members = append(members, selected...)
		}
		if err != nil {
			a.say(err.Error())
			failed = errReported
		}
	}
	if selection.Narrows() && !collections {
		return nil, errNothingToSelect
	}
	if failed == nil {
		a.warnOfIdleIncludes(selection, members)
	}
	return members, failed
}

func (a *app) warnOfIdleIncludes(selection operand.Selection, members []operand.Member) {
	for _, pattern := range selection.Include {
		if !operand.MatchesAny(pattern, members) {
			a.warn(fmt.Sprintf("--include %s adds no tensor", pattern))
		}
	}
}
