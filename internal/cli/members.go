package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"tensorctl/internal/glob"
	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/source"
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
		collection, err := operand.List(arg)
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
	return members, failed
}

// printer writes lines on standard output, which may be the progress bar's
// terminal. After a failure it writes no more, and keeps the error.
type printer struct {
	*app
	err error
}

func (p *printer) Write(line []byte) (n int, _ error) {
	if p.err == nil {
		p.bar.makeWay(func() { n, p.err = p.stdout.Write(line) })
		p.err = source.Named("standard output", p.err)
	}
	return n, p.err
}

// visitor does a command's work on one tensor.
type visitor func(member operand.Member, in *operand.Operand) error

// each opens members one at a time. It reports one that fails, and goes on.
func (p *printer) each(members []operand.Member, visit visitor) (failed error) {
	for _, member := range members {
		in, err := p.operands.Open(member.Arg)
		if err == nil {
			err = visit(member, in[0])
		}
		if p.operands.Release(); p.err != nil {
			return p.err
		} else if err != nil {
			p.say(err.Error())
			failed = errReported
		}
	}
	return failed
}

// eachNumeric is each for a command that reads the values. It skips, with a
// warning, a collection's members of dtypes that tensorctl lacks.
func (p *printer) eachNumeric(members []operand.Member, visit visitor) error {
	uses := map[string]int{}
	for _, member := range members {
		uses[member.Arg]++
		p.progress.Foreseen.Add(member.Size)
	}
	return p.each(members, func(member operand.Member, in *operand.Operand) error {
		if member.Name != "" && in.Type.Class != npy.Numeric {
			p.warn(fmt.Sprintf("%s: skipped, since its dtype %.200s is not supported", in.Name, in.Type))
			return nil
		}
		in, err := in.Stored(0)
		if err == nil && uses[member.Arg] > 1 {
			err = p.operands.Spool(in)
		}
		if err != nil {
			return err
		}
		return visit(member, in)
	})
}
