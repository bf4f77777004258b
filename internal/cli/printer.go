package cli

import (
	"fmt"

	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/source"
)

// printer runs a command that prints something for each of many tensors. Standard
// output may be the progress bar's terminal, and a failure to write ends the run.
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
	p.operands.WholeFiles = true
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
