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
		return a.evaluate(*options, *overflow, func(f *formula.Formula) (formula.Term, error) {
			x, err := a.term(f, args[0])
			if err != nil {
				return x, err
			}
			y, err := a.term(f, args[1])
			if err != nil {
				return y, err
			}
			return f.Apply(op, x, y, *dtype)
		})
	}
	return cmd
}
