package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tensorctl/internal/compare"
	"tensorctl/internal/files"
	"tensorctl/internal/glob"
)

const maxTolerancesSize = 16 << 20

// tolerances is a file of rules for names.
type tolerances []toleranceLine

type toleranceLine struct {
	number  int
	pattern glob.Pattern
	rule    compare.Rule
}

func readTolerances(path string) (tolerances, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, files.Named(path, err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxTolerancesSize+1))
	if err != nil {
		return nil, files.Named(path, err)
	}
	if len(data) > maxTolerancesSize {
		return nil, fmt.Errorf("%s: a tolerance file may have at most 16 MiB; check the path", path)
	}
	lines, err := parseTolerances(string(data))
	return lines, files.Named(path, err)
}

func parseTolerances(text string) (t tolerances, err error) {
	for i, content := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line := toleranceLine{number: i + 1}
		words, err := splitWords(content)
		if err == nil && len(words) > 0 {
			err = line.parse(words)
			t = append(t, line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line.number, err)
		}
	}
	return t, nil
}

func splitWords(line string) ([]string, error) {
	// Web pages and word processors put in spaces that do not break.
	parser := shellwords.Parser{ParseComment: true}
	words, err := parser.Parse(strings.ReplaceAll(line, "\u00a0", " "))
	switch {
	case strings.Contains(line, "\x00") || !utf8.ValidString(line) && len(words) > 0:
		return nil, errors.New("this is not UTF-8 text; save the file as UTF-8")
	case err != nil || parser.Position >= 0:
		return nil, errors.New("words are split as in a shell; close each quote, and quote a pattern that has a space or any of ( ) < > & | ;")
	}
	return words, nil
}

func (l *toleranceLine) parse(words []string) (err error) {
	if strings.HasPrefix(words[0], "--") {
		return fmt.Errorf("%q is not a pattern; start the line with one, such as *", words[0])
	}
	if l.pattern, err = glob.Parse(words[0]); err != nil {
		return fmt.Errorf("%q is %w", words[0], err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	addRuleFlags(flags, &l.rule)
	if err := flags.Parse(words[1:]); err != nil {
		if invalid := explainInvalidValue(err); invalid != nil {
			return invalid
		}
		return fmt.Errorf("%v; a line takes the flags that compare --help lists above --tolerances", err) //nolint:errorlint // cobra would show its help for pflag.ErrHelp
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; write one pattern and then flags, as in layer* --atol 1e-5", flags.Arg(0))
	}
	return l.rule.Check()
}

// lineFor returns the last line that matches a name, if any.
func (t tolerances) lineFor(name string) *toleranceLine {
	for _, line := range slices.Backward(t) {
		if line.pattern.Matches(name) {
			return &line
		}
	}
	return nil
}

// ruleFor returns that line's rule, or else the command line's. What that ignores stays ignored.
func (t tolerances) ruleFor(name string, commandLine compare.Rule) compare.Rule {
	line := t.lineFor(name)
	if line == nil {
		return commandLine
	}
	rule := line.rule
	rule.IgnoreDType, rule.IgnoreShape = rule.IgnoreDType || commandLine.IgnoreDType, rule.IgnoreShape || commandLine.IgnoreShape
	return rule
}
