package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tensorctl/internal/literal"
)

// shieldOperands moves a command's operands behind a "--" if any would
// otherwise be taken for a flag, as -1 would.
func shieldOperands(root *cobra.Command, args []string) []string {
	if !slices.ContainsFunc(args, isNegativeOperand) {
		return append([]string{}, args...) // given nil, cobra would read os.Args
	}
	cmd, _, err := root.Find(args)
	if err != nil || cmd == root {
		return args
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())

	var options, words []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			words, i = append(words, args[i+1:]...), len(args)
		case arg == "-" || !strings.HasPrefix(arg, "-") || isNegativeOperand(arg):
			words = append(words, arg)
		case !takesNext(flags, arg):
			options = append(options, arg)
		case i+1 == len(args):
			return []string{cmd.Name(), arg} // for pflag to say that the value is missing
		default:
			options = append(options, arg, args[i+1])
			i++
		}
	}
	return slices.Concat(words[:1], options, []string{"--"}, words[1:])
}

func isNegativeOperand(arg string) bool {
	if len(arg) < 2 || arg[0] != '-' {
		return false
	}
	_, isNumber := literal.ParseNumber(arg)
	return isNumber || strings.ContainsRune("0123456789.[", rune(arg[1]))
}

// takesNext reports whether the argument after a flag is that flag's value.
func takesNext(flags *pflag.FlagSet, arg string) bool {
	if name, long := strings.CutPrefix(arg, "--"); long {
		flag := flags.Lookup(name)
		return flag != nil && flag.NoOptDefVal == ""
	}
	for i := 1; i < len(arg); i++ {
		if flag := flags.ShorthandLookup(arg[i : i+1]); flag != nil && flag.NoOptDefVal == "" {
			return i == len(arg)-1
		}
	}
	return false
}
