package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"tensorctl/internal/formula"
	"tensorctl/internal/ops"
)

const operationHelp = `

It works element by element. Shapes broadcast and dtypes promote as in NumPy,
and a number typed as an operand takes the other operand's dtype.`

func (a *app) operationCommand(op *ops.Op) *cobra.Command {
	cmd := &cobra.Command{
		Use:     op.Name + " A B",
		Aliases: op.Aliases,
		Short:   op.Summary,
		Long:    op.Summary + operationHelp,
		Example: fmt.Sprintf("  tensorctl %s %s", op.Name, op.Example),
		Args:    operands(2, 2),
	}
	flags := cmd.Flags()
	options := a.addOutputFlags(flags, outputByName)
	dtype := addDTypeFlag(flags, "the result's dtype, and the one to compute in\nif it holds both operands")
	overflow := addOverflowFlag(flags, "warn, but error for --dtype")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.evaluate(*options, *overflow, args, func(f *formula.Formula, in []formula.Term) (formula.Term, error) {
			return f.Apply(op, in[0], in[1], *dtype)
		})
	}
	return cmd
}
