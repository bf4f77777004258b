// Package array is the lazy graph that every computing command builds. A method of Graph checks dtypes and shapes
// and adds a node, but reads no data. A Plan then turns the nodes that a result needs into jobs for the engine.
//
// Sources, maps and views fuse: views are pushed down to the sources, and a region of maps is one job. Every other
// node is a barrier, whose result is read as a source is.
package array

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

// Array is a tensor that has not been computed. It never changes.
type Array struct {
	DType tensor.DType // of a literal, the one that it has on its own
	Shape tensor.Shape
	// OnlyBytes is set if the elements are uint8 only for want of their true dtype. It is the error for any use but Bitcast.
	OnlyBytes error

	name    string          // for messages
	node    *node           // nil for a literal, until it adopts a dtype
	literal *literal.Tensor // otherwise nil
	// ofLiterals marks an array that was computed from lists and numbers alone, and so promotes as a list does.
	ofLiterals bool
}

// Named returns the same array under another name in messages.
func (a *Array) Named(name string) *Array {
	named := *a
	named.name = name
	return &named
}

// Checked reports whether the maps that compute an element of a can fail a check.
func (a *Array) Checked() bool { return a.node != nil && a.node.checked }

// problem says that an error is about the shape of a.
func (a *Array) problem(err error) error {
	return fmt.Errorf("%s of shape %s: %w", a.name, a.Shape, err)
}

// node is one step of the graph. Equal steps on equal inputs are one node.
type node struct {
	id    int // a node's inputs have lower ids than it has
	dtype tensor.DType
	shape tensor.Shape
	op    operation
	in    []*node

	name      string
	inProgram bool // the name is a part of a program's text, not of a command

	// These describe the node together with all that could fuse into it.
	cost    float64 // in vector steps for each element
	checked bool    // an element can fail a check

	fallible bool // it or any node that it is made from is checked

	// These pass from one plan to the next.
	computed float64 // how many elements earlier plans computed without storing them
	kept     *result // all its elements, if an earlier plan left them
}

// operation is a sourceOp, a *mapOp, a viewOp or a barrier.
type operation interface {
	// key is equal for two operations only if they give equal results for equal inputs. It is empty if there is no telling.
	key() string
}

// sourceOp is elements that exist already: in a file, a pipe, memory or a generator.
type sourceOp struct {
	tensor   *source.Tensor
	identity string
}

func (s sourceOp) key() string { return s.identity }

// Config is what a Graph runs on.
type Config struct {
	Engine engine.Engine // it must have a Progress and a Store
	CPU    *cpu.Device   // for the work that is not elementwise
	// Overflow is for values that do not fit their dtype. By default they are errors.
	Overflow convert.Policy
	// Unfused stores the result of every map. It changes no byte, which tests rely on.
	Unfused bool
}

// Graph makes arrays and computes them. After Plan, its earlier arrays are invalid and it is empty again.
type Graph struct {
	Config
	text     string // see Quoting
	subject  string // see Reset
	profiles map[string]profile
	programs map[string]compiled
	warnings warnings

	nodes   map[string]*node
	nextID  int
	sources sources
	kept    []*result       // the large ones among those that nodes keep, least recently used first
	blocks  []*source.Block // all that it has taken from the store since Reset; nil before that
}

// New returns a graph with no arrays.
func New(config Config) *Graph {
	config.Overflow = cmp.Or(config.Overflow, convert.Error)
	return &Graph{Config: config, profiles: map[string]profile{}, programs: map[string]compiled{}, warnings: warnings{bySubject: map[subject]*warning{}}, nodes: map[string]*node{}}
}

// Quoting says that the arrays which are made from here on stand for a part of a program. Messages then quote
// its text, and advise a cast where they would advise --dtype. An empty text ends that.
func (g *Graph) Quoting(text string) { g.text = text }

// Source returns the array of a tensor's elements.
func (g *Graph) Source(name string, t *source.Tensor) *Array {
	if stream := source.Pending(t.Storage); stream != nil && stream.Pipe != nil {
		g.sources.pipes = append(g.sources.pipes, stream)
	}
	return g.source(name, t, "")
}

func (g *Graph) source(name string, t *source.Tensor, identity string) *Array {
	return g.add(node{name: name, dtype: t.DType, shape: t.Layout.Shape, op: sourceOp{t, identity}})
}

// add returns the array of a node with the given inputs, which must not be literals.
func (g *Graph) add(n node, inputs ...*Array) *Array {
	n.name, n.inProgram = cmp.Or(g.text, n.name), g.text != ""
	key := []byte(n.dtype.String() + n.shape.String())
	key = binary.AppendUvarint(key, uint64(len(inputs)))
	for _, input := range inputs {
		n.in = append(n.in, input.node)
		key = binary.AppendUvarint(key, uint64(input.node.id))
	}
	opKey := n.op.key()
	key = append(key, opKey...)

	interned := g.nodes[string(key)]
	if interned == nil {
		n.id = g.nextID
		g.nextID++
		n.estimate()
		interned = &n
		if opKey != "" {
			g.nodes[string(key)] = interned
		}
	}
	return &Array{DType: n.dtype, Shape: n.shape, name: n.name, node: interned}
}

// estimate sets cost, checked and fallible. An input that two paths reach counts twice, which errs towards storing.
func (n *node) estimate() {
	switch op := n.op.(type) {
	case viewOp:
		n.cost, n.checked = n.in[0].cost, n.in[0].checked
	case *mapOp:
		for i, in := range n.in {
			if !slices.Contains(n.in[:i], in) {
				n.cost += in.cost
			}
			n.checked = n.checked || in.checked
		}
		// A map of constants is folded as its program is built.
		if n.cost > 0 {
			n.cost = min(n.cost+float64(op.steps), maxCost)
		}
		n.checked = n.checked || op.checked
	default:
		n.cost = readCost * float64(n.dtype.Size())
	}
	n.fallible = n.checked || slices.ContainsFunc(n.in, func(in *node) bool { return in.fallible })
}
