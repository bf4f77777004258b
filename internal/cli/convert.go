package cli

import (
	"github.com/spf13/cobra"

	"tensorctl/internal/formula"
	"tensorctl/internal/output"
	"tensorctl/internal/tensor"
)

func (a *app) convertCommand() *cobra.Command {
	return a.withConversion(output.ByName, outputByName, &cobra.Command{
		Use:     "convert IN",
		Aliases: []string{"cast"},
		Short:   "Change a tensor's dtype or layout",
		Long: `Change a tensor's dtype or layout.

Each value is rounded once, to nearest even; floats are truncated to integers
unless --round is given. A value that does not fit is an error unless --overflow
says otherwise.`,
		Example: `  tensorctl convert '[0.1, 2.5, 1e4]' --dtype f16
  tensorctl arange 300 | tensorctl convert - -t u8 --overflow saturate -o bytes.npy`,
	})
}

func (a *app) toRawCommand() *cobra.Command {
	return a.withConversion(output.Raw, outputAsIs, &cobra.Command{
		Use:     "to-raw IN",
		Short:   "Write a tensor's bytes with no header",
		Long:    "Write a tensor's bytes with no header, in C order and little-endian unless told otherwise.",
		Example: `  tensorctl to-raw '[1, 2, 258]' --dtype u16 | od -An -tx1`,
	})
}

// withConversion makes cmd convert its operand and write it in the given form.
func (a *app) withConversion(form output.Form, outputHelp string, cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	options := a.addOutputFlags(flags, outputHelp)
	options.Form = form
	dtype := addDTypeFlag(flags, "the dtype to convert to (default the input's)")
	overflow := addOverflowFlag(flags, "error")
	round := flags.Bool("round", false, "first take floats to the nearest integer, ties to even")

	cmd.Args = operands(1, 1)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.evaluate(*options, *overflow, args, conversion(*dtype, *round))
	}
	return cmd
}

func conversion(dtype tensor.DType, round bool) recipe {
	return func(f *formula.Formula, in []formula.Term) (formula.Term, error) {
		return f.Convert(in[0], dtype, round)
	}
}
