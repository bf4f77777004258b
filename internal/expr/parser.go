package expr

import (
	"errors"
	"math"
	"slices"

	"tensorctl/internal/literal"
)

// maxDepth limits nesting, and with it the parser's recursion.
const maxDepth = 200

// levels maps Python's binary operators to operations, the loosest first. The
// comparisons are looser still, and the prefixes and ** bind more tightly.
var levels = []map[string]string{
	{"|": "or"},
	{"^": "xor"},
	{"&": "and"},
	{"<<": "shl", ">>": "shr"},
	{"+": "add", "-": "sub"},
	{"*": "mul", "/": "div", "//": "floordiv", "%": "mod"},
}

var (
	comparisons = map[string]string{"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
	prefixes    = map[string]string{"-": "neg", "~": "not"}
	constants   = map[string]float64{"pi": math.Pi, "e": math.E}
)

type parser struct {
	lexer
	names []string
	used  []bool
	depth int
}

func (p *parser) whole() (*node, error) {
	p.advance()
	root, err := p.expression()
	if err == nil && p.token.kind != endToken {
		err = p.unexpected("an operator")
	}
	return root, err
}

func (p *parser) accept(symbol string) bool {
	found := p.token.kind == symbolToken && p.token.text == symbol
	if found {
		p.advance()
	}
	return found
}

// nested parses what follows an opening parenthesis or an operator that nests.
func (p *parser) nested(parse func() (*node, error)) (*node, error) {
	if p.depth == maxDepth {
		return nil, errorAt(p.source, p.previous.start, "it is nested over %d deep, which is the limit", maxDepth)
	}
	p.depth++
	defer func() { p.depth-- }()
	return parse()
}

// operation returns the node that runs from start to the last token read.
func (p *parser) operation(name string, start int, operator token, args ...*node) *node {
	return &node{start: start, end: p.previous.end(), at: operator.start, function: functionNamed(name), args: args}
}

// expression is the loosest level, the comparisons, in which a < b < c is (a < b) & (b < c).
func (p *parser) expression() (*node, error) {
	start := p.token.start
	left, err := p.binary(0)
	result := left
	for err == nil && comparisons[p.token.text] != "" {
		operator := p.token
		p.advance()
		rightStart := p.token.start
		var right *node
		if right, err = p.binary(0); err != nil {
			break
		}
		// Nobody means by x > 1 & x < 3 the chain that it is, and NumPy refuses it.
		if bare, inner := right.start == rightStart, p.source[right.at]; bare && isLogic(inner) && comparisons[p.token.text] != "" {
			return nil, errorAt(p.source, right.at, "%c binds more tightly than the comparisons around it; put each of those in parentheses", inner)
		}
		if name := comparisons[operator.text]; left == result {
			result = p.operation(name, start, operator, left, right)
		} else {
			result = p.operation("and", start, operator, result, p.operation(name, left.start, operator, left, right))
		}
		left = right
	}
	return result, err
}

func (p *parser) binary(level int) (*node, error) {
	if level == len(levels) {
		return p.unary()
	}
	start := p.token.start
	result, err := p.binary(level + 1)
	for err == nil && levels[level][p.token.text] != "" {
		operator := p.token
		p.advance()
		var right *node
		right, err = p.binary(level + 1)
		result = p.operation(levels[level][operator.text], start, operator, result, right)
	}
	return result, err
}

func isLogic(operator byte) bool { return operator == '&' || operator == '|' || operator == '^' }

func (p *parser) unary() (*node, error) {
	operator := p.token
	if p.accept("+") {
		return p.nested(p.unary)
	}
	if name := prefixes[operator.text]; name != "" {
		p.advance()
		operand, err := p.nested(p.unary)
		return p.operation(name, operator.start, operator, operand), err
	}
	return p.power()
}

func (p *parser) power() (*node, error) {
	start := p.token.start
	base, err := p.atom()
	operator := p.token
	if err != nil || !p.accept("**") {
		return base, err
	}
	exponent, err := p.nested(p.unary)
	return p.operation("pow", start, operator, base, exponent), err
}

func (p *parser) atom() (*node, error) {
	first := p.token
	switch {
	case p.accept("("):
		inside, err := p.nested(p.expression)
		if err == nil && !p.accept(")") {
			err = p.unexpected("an operator or )")
		}
		return inside, err
	case first.kind == numberToken || first.kind == listToken:
		p.advance()
		return p.literal(first)
	case first.kind == nameToken:
		p.advance()
		if p.accept("(") {
			return p.call(first)
		}
		return p.name(first)
	}
	return nil, p.unexpected("a name, a number or (")
}

func leaf(t token) *node { return &node{start: t.start, end: t.end(), at: t.start} }

func (p *parser) literal(t token) (n *node, err error) {
	n = leaf(t)
	n.literal, err = literal.Parse(t.text)
	if bad, ok := errors.AsType[*literal.ListError](err); ok {
		return nil, errorAt(p.source, t.start+bad.At, "%s", bad.Problem)
	}
	if err != nil {
		return nil, errorAt(p.source, t.start, "%.40q is not a number; a product needs its *, as in 2*x", t.text)
	}
	return n, nil
}

func (p *parser) name(t token) (*node, error) {
	n := leaf(t)
	if n.operand = slices.Index(p.names, t.text); n.operand >= 0 {
		p.used[n.operand] = true
		return n, nil
	}
	number, ok := literal.ParseNumber(t.text) // such as inf or true
	if value, constant := constants[t.text]; constant {
		number, ok = literal.Float(value), true
	}
	if !ok {
		return nil, p.unknownName(t)
	}
	n.literal = &literal.Tensor{Values: []literal.Number{number}}
	return n, nil
}

// call reads the arguments of a function, after their opening parenthesis.
func (p *parser) call(name token) (*node, error) {
	f := functionNamed(name.text)
	if f == nil {
		return nil, p.unknownFunction(name)
	}
	var args []*node
	for !p.accept(")") {
		arg, err := p.nested(p.expression)
		if err != nil {
			return nil, err
		}
		if args = append(args, arg); !p.accept(",") && p.token.text != ")" {
			return nil, p.unexpected("an operator, a comma or )")
		}
	}
	if len(args) != len(f.params) {
		return nil, errorAt(p.source, name.start, "%s is given %s; write %s", name.text, arguments(len(args)), f.usage(name.text))
	}
	// Python's not is an operator that would take in all that follows.
	if name.text == "not" && !slices.Contains([]string{"", ")", ","}, p.token.text) {
		return nil, errorAt(p.source, name.start, "it is unclear where this not ends; %s", insteadOfNot)
	}
	return p.operation(name.text, name.start, name, args...), nil
}
