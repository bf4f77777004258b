package cli

import (
	"fmt"
	"unicode/utf8"

	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/text"
)

// printer runs a command that prints something for each of many tensors. A failure to write ends the run.
type printer struct {
	*app
	selection operand.Selection
	// readsValues skips, with a warning, a collection's members of dtypes that tensorctl lacks.
	readsValues bool

	width     int            // of the longest name that is known so far
	uses      map[string]int // of each path
	anyFailed error
}

// visitor does a command's work on one tensor.
type visitor func(operand.Ref, *operand.Operand) error

// each opens the arguments, or a collection's selected members, one at a time.
// It reports one that fails, and goes on.
func (p *printer) each(args []string, visit visitor) error {
	refs := p.operands.ResolveEach(args...)
	if err := p.operands.CheckSelects(p.selection, refs); err != nil {
		return err
	}
	p.operands.WholeFiles, p.uses = p.readsValues, map[string]int{}
	for _, ref := range refs {
		p.uses[ref.Path]++
	}
	p.expect(refs)

	var all []operand.Ref
	for _, ref := range refs {
		members, listed, err := p.operands.MembersOf(ref, p.selection)
		if p.report(err); listed {
			p.progress.Foreseen.Add(-ref.Size)
			p.expect(members)
			all = append(all, members...)
		}
		for _, member := range members {
			if p.report(p.visit(member, listed, visit)); p.lines.err != nil {
				return p.lines.err
			}
			p.operands.Release()
		}
	}
	if p.anyFailed == nil {
		p.operands.WarnOfIdle("--include", p.selection.Include, all)
	}
	return p.anyFailed
}

func (p *printer) expect(refs []operand.Ref) {
	for _, ref := range refs {
		p.width = max(p.width, utf8.RuneCountInString(text.Printable(ref.Arg)))
		p.progress.Foreseen.Add(ref.Size)
	}
}

func (p *printer) report(err error) {
	if err != nil && p.lines.err == nil {
		p.say(err.Error())
		p.anyFailed = errReported
	}
}

func (p *printer) visit(ref operand.Ref, listed bool, visit visitor) error {
	opened, err := p.operands.OpenRefs(ref)
	if err != nil {
		return err
	}
	in := opened[0]
	if !p.readsValues {
		return visit(ref, in)
	}
	if listed && in.Type.Class != npy.Numeric {
		p.warn(fmt.Sprintf("%s: skipped, since its dtype %.200s is not supported", in.Name, in.Type))
		return nil
	}
	if in, err = in.Stored(0); err == nil && ref.In == nil && p.uses[ref.Path] > 1 {
		err = p.operands.Spool(in)
	}
	if err != nil {
		return err
	}
	return visit(ref, in)
}
