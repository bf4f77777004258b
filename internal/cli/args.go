package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tensorctl/internal/expr"
	"tensorctl/internal/literal"
)

// shieldOperands moves a command's operands behind a "--" if any would
// otherwise be taken for a flag, as -1 would, or the expression -x.
func shieldOperands(root *cobra.Command, args []string) []string {
	if isCompletion(args) {
		args = slices.Clone(args)
		for i, arg := range args[:len(args)-1] {
			if isNegativeOperand(arg) {
				args[i] = "0" // only its place matters
			}
		}
		return args
	}
	if !slices.ContainsFunc(args, isNegativeOperand) && !slices.Contains(args, evalName) {
		return append([]string{}, args...) // given nil, cobra would read os.Args
	}
	cmd, _, err := root.Find(args)
	if err != nil || cmd.Parent() != root {
		return args
	}
	cmd.InitDefaultHelpFlag()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(cmd.LocalFlags())
	flags.AddFlagSet(cmd.InheritedFlags())

	var options [][]string // each a flag, and its value if that is apart
	var words []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			words, i = append(words, args[i+1:]...), len(args)
		case arg == "-" || !strings.HasPrefix(arg, "-") || isNegativeOperand(arg):
			words = append(words, arg)
		case !takesNext(flags, arg):
			options = append(options, args[i:i+1])
		case i+1 == len(args):
			return []string{cmd.Name(), arg} // for pflag to say that the value is missing
		default:
			options = append(options, args[i:i+2])
			i++
		}
	}
	if len(words) == 0 {
		return args // the command's name was a flag's value
	}
	if cmd.Name() == evalName && (len(words) == 1 || isBinding(words[1])) {
		if i := negatedExpression(flags, options, words[1:]); i >= 0 {
			words = slices.Insert(words, 1, options[i][0])
			options = slices.Delete(options, i, i+1)
		}
	}
	return slices.Concat(words[:1], slices.Concat(options...), []string{"--"}, words[1:])
}

// negatedExpression returns which of the seeming flags is eval's expression, or
// -1: one that parses with the bindings, or else the likeliest to be a faulty one.
func negatedExpression(flags *pflag.FlagSet, options [][]string, bindings []string) int {
	names, _, _ := parseBindings(bindings) // the command reports a bad one
	for _, fits := range []func(arg string) bool{
		func(arg string) bool { _, err := expr.Parse(arg, names); return err == nil },
		func(arg string) bool { return arg[1] != '-' && flags.ShorthandLookup(arg[1:2]) == nil },
		func(arg string) bool { return arg[1] != '-' && len(arg) > 2 },
	} {
		if i := slices.IndexFunc(options, func(option []string) bool { return len(option) == 1 && fits(option[0]) }); i >= 0 {
			return i
		}
	}
	return -1
}

func isNegativeOperand(arg string) bool {
	if len(arg) < 2 || arg[0] != '-' {
		return false
	}
	_, isNumber := literal.ParseNumber(arg)
	return isNumber || strings.ContainsRune("0123456789.[:/", rune(arg[1]))
}

// takesNext reports whether the argument after a flag is that flag's value.
func takesNext(flags *pflag.FlagSet, arg string) bool {
	if name, long := strings.CutPrefix(arg, "--"); long {
		flag := flags.Lookup(name)
		return flag != nil && flag.NoOptDefVal == ""
	}
	for i := 1; i < len(arg); i++ {
		if flag := flags.ShorthandLookup(arg[i : i+1]); flag == nil || flag.NoOptDefVal == "" {
			return flag != nil && i == len(arg)-1
		}
	}
	return false
}
