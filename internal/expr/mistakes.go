package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"tensorctl/internal/tensor"
)

const insteadOfNot = "write ~(a) for a bool, or a == 0 for a number"

// habits is what to write in place of a token that other languages would take.
var habits = map[string]string{
	"and": "write (a) & (b)", "&&": "write (a) & (b)",
	"or": "write (a) | (b)", "||": "write (a) | (b)",
	"!":  insteadOfNot,
	"if": "write where(condition, a, b)", "?": "write where(condition, a, b)",
	"=": "write == to compare, and give NAME=OPERAND as an argument after the expression",
	".": "there are no attributes or methods, so write exp(x) for np.exp(x) or x.exp()",
	"@": "every operation is elementwise, so there is no matrix product",
	"−": "write the ASCII -", "–": "write the ASCII -", "×": "write *", "·": "write *", "÷": "write /",
}

// otherNames is functions that go by a name which is not near their own.
var otherNames = map[string]string{"ln": "log", "clamp": "clip", "select": "where"}

// These are no slips of the finger, so the nearest name would be the wrong function.
var (
	reductions = strings.Fields("sum mean std var norm any all dot")
	absent     = strings.Fields("tan sinh cosh asin acos atan arcsin arccos arctan asinh acosh atanh exp2 cbrt fmin fmax")
)

// unexpected is the error for a token that cannot come next.
func (p *parser) unexpected(wanted string) error {
	t := p.token
	found := fmt.Sprintf("%.40q", t.text)
	switch {
	case t.kind == endToken && p.previous.text == "":
		return errorAt(p.source, 0, "it is empty; write one such as 'a*b + 1'")
	case t.kind == endToken:
		found = "the end"
	case t.kind == listToken:
		found = "[; nothing in an expression can be indexed, but an operand can, as in 'x=a.npy[0]'"
	case habits[t.text] != "":
		found += "; " + habits[t.text]
	}
	return errorAt(p.source, t.start, "expected %s, but found %s", wanted, found)
}

func (p *parser) unknownName(t token) error {
	advice := fmt.Sprintf("give it an operand with %.40s=FILE after the expression", t.text)
	switch f, similar := functionNamed(t.text), nearest(t.text, slices.Concat(p.names, slices.Sorted(maps.Keys(constants)))); {
	case p.token.text == "." && slices.Contains([]string{"np", "numpy", "torch", "math"}, t.text):
		advice = fmt.Sprintf("leave out the %q", t.text+".")
	case p.token.text == "." || p.token.text == "/" && strings.Contains(p.source, ".npy"):
		advice = "a file needs a name, as in eval 'x + 1' x=a.npy"
	case t.text == "not":
		return errorAt(p.source, t.start, "not is no operator here; %s", insteadOfNot)
	case similar != "":
		advice = fmt.Sprintf("did you mean %s? If not, %s", similar, advice)
	case f != nil:
		advice = fmt.Sprintf("call it as %s, or %s", f.usage(t.text), advice)
	case len(p.names) > 0:
		advice = fmt.Sprintf("the names given are %.200s, so %s", strings.Join(p.names, ", "), advice)
	}
	return errorAt(p.source, t.start, "unknown name %.40q; %s", t.text, advice)
}

func (p *parser) unknownFunction(t token) error {
	if _, err := tensor.ParseDType(t.text); !errors.Is(err, tensor.ErrNotDType) {
		return errorAt(p.source, t.start, "%w", err)
	}
	similar, ok := otherNames[t.text]
	if !ok {
		similar = nearest(t.text, functionNames())
	}
	advice := "tensorctl eval --help lists the functions"
	switch {
	case slices.Contains(p.names, t.text):
		advice = fmt.Sprintf("it is an operand, and a product needs its *, as in %.40s*(...)", t.text)
	case slices.Contains(reductions, t.text):
		advice = "every function is elementwise, so none reduces a tensor; tensorctl reduce does"
	case similar != "" && !slices.Contains(absent, t.text):
		advice = fmt.Sprintf("did you mean %s?", similar)
	}
	return errorAt(p.source, t.start, "unknown function %.40q; %s", t.text, advice)
}

// nearest returns the candidate that name most likely was meant to be, or "".
func nearest(name string, candidates []string) (best string) {
	name = strings.ToLower(name)
	length := utf8.RuneCountInString(name)
	least := length/3 + 1 + min(length/4, 1)
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if length >= 3 && strings.HasPrefix(lower, name) || sorted(name) == sorted(lower) {
			distance = min(distance, 1) // cut short, or with letters swapped
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

func sorted(name string) string { return string(slices.Sorted(slices.Values([]rune(name)))) }

func arguments(count int) string {
	if count == 1 {
		return "1 argument"
	}
	return fmt.Sprint(count, " arguments")
}
