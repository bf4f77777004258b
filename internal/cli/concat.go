package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/maruel/natural"
	"github.com/spf13/cobra"

	"tensorctl/internal/arrange"
	"tensorctl/internal/operand"
	"tensorctl/internal/tensor"
)

const joinHelp = `

There may be any number of files. A collection, such as a directory, gives all
its members, with s2 before s10; a shell's s*.npy has them the other way round,
which is a warning. Different dtypes promote as in NumPy.`

func (a *app) concatCommand() *cobra.Command {
	return a.withJoin((*arrange.Arranger).Concat, &cobra.Command{
		Use:     "concat IN...",
		Aliases: []string{"concatenate"},
		Short:   "Join tensors along one of their axes",
		Long:    "Join tensors along one of their axes. Their other lengths must agree." + joinHelp,
		Example: `  tensorctl concat '[[1,2],[3,4]]' '[[5],[6]]' --axis 1 --dtype u16`,
	})
}

func (a *app) stackCommand() *cobra.Command {
	return a.withJoin((*arrange.Arranger).Stack, &cobra.Command{
		Use:     "stack IN...",
		Short:   "Join tensors of one shape along a new axis",
		Long:    "Join tensors of one shape along a new axis." + joinHelp,
		Example: `  tensorctl stack '[1,2,3]' '[4,5,6]' --axis -1`,
	})
}

type join func(*arrange.Arranger, []*operand.Operand, int, tensor.DType) (*operand.Operand, error)

func (a *app) withJoin(join join, cmd *cobra.Command) *cobra.Command {
	r := a.addArrangement(cmd, "the result's dtype (default one that holds them all)")
	var axis int
	cmd.Flags().Var(parsed(&axis, "N", parseAxis), "axis", "the result's axis to join along; -1 is the last (default 0)")
	var selection operand.Selection
	addSelectionFlags(cmd.Flags(), &selection)

	cmd.Args = operands(1, math.MaxInt)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return r.run(func() ([]*operand.Operand, error) { return a.openParts(args, selection, r.options.Path) },
			func(arranger *arrange.Arranger, parts []*operand.Operand) (*operand.Operand, error) {
				return join(arranger, parts, axis, *r.dtype)
			})
	}
	return cmd
}

func parseAxis(text string) (int, error) {
	axis, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("write one axis, such as 0 or -1")
	}
	return axis, nil
}

// openParts opens the arguments, and in a collection's place its selected members.
func (a *app) openParts(args []string, selection operand.Selection, result string) ([]*operand.Operand, error) {
	refs := a.operands.ResolveTogether(args...)
	if len(refs) == 1 { // a pipe on its own is likely to have several arrays
		if err := a.operands.Settle(refs[0]); err != nil {
			return nil, err
		}
	}
	if err := a.operands.CheckSelects(selection, refs); err != nil {
		return nil, err
	}
	old, _ := os.Stat(result) // nil if there is none
	var parts []operand.Ref
	for _, ref := range refs {
		members, listed, err := a.operands.MembersOf(ref, selection)
		if err != nil {
			return nil, err
		}
		if old != nil && listed && slices.ContainsFunc(members, func(m operand.Ref) bool { return m.In == nil && isFile(m.Path, old) }) {
			a.warn(fmt.Sprintf("%s is in %s, so it is one of the parts too; if it is an earlier result, write elsewhere", result, ref.Arg))
		}
		parts = append(parts, members...)
	}
	if parts == nil {
		return nil, errors.New("there is no tensor to join; check the operands")
	}
	a.operands.WarnOfIdle("--include", selection.Include, parts)
	a.warnOfOrder(parts)
	a.operands.WholeFiles = true
	return a.operands.OpenRefs(parts...)
}

func isFile(path string, file fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, file)
}

// warnOfOrder tells of the first two names that differ only in numbers, which fall.
func (a *app) warnOfOrder(parts []operand.Ref) {
	name := func(ref operand.Ref) string {
		if ref.In != nil {
			return ref.Path + ":" + ref.Name
		}
		return ref.Path
	}
	letters := func(name string) string { return strings.Join(strings.FieldsFunc("^"+name+"$", unicode.IsDigit), "0") }
	for i := 1; i < len(parts); i++ {
		before, after := name(parts[i-1]), name(parts[i])
		if numberedByShell := parts[i].IsStream() && parts[i].In == nil; !numberedByShell && letters(before) == letters(after) && natural.Less(after, before) {
			a.warn(fmt.Sprintf("%s comes before %s, out of numeric order; if that is not meant, list them in order, as sort -V does, or name a directory of them", before, after))
			return
		}
	}
}
