package golden

import (
	"slices"

	"tensorctl/internal/compare"
	"tensorctl/internal/glob"
)

// Tolerances is a file of rules for names.
type Tolerances []ToleranceLine

// ToleranceLine is one of them.
type ToleranceLine struct {
	Number  int
	Pattern glob.Pattern
	Rule    compare.Rule
}

// lineFor returns the last line that matches a name, if any.
func (t Tolerances) lineFor(name string) *ToleranceLine {
	for _, line := range slices.Backward(t) {
		if line.Pattern.Matches(name) {
			return &line
		}
	}
	return nil
}

// ruleFor returns that line's rule, or else the command line's. What that ignores stays ignored.
func (t Tolerances) ruleFor(name string, commandLine compare.Rule) compare.Rule {
	line := t.lineFor(name)
	if line == nil {
		return commandLine
	}
	rule := line.Rule
	rule.IgnoreDType, rule.IgnoreShape = rule.IgnoreDType || commandLine.IgnoreDType, rule.IgnoreShape || commandLine.IgnoreShape
	return rule
}
