// Package mapping runs a command once for each member of its collections, and writes the results as a collection.
//
// A collection's header needs every result's dtype and shape before any data. So each key is run twice: it is
// rehearsed on a graph that is thrown away, and then computed when the format asks for its results. Only one key's
// members are open at a time, and only its intermediate values are stored. Small members are the exception, and run side by side.
package mapping

import (
	"cmp"
	"errors"
	"fmt"

	"tensorctl/internal/array"
	"tensorctl/internal/format"
	"tensorctl/internal/format/dataset"
	"tensorctl/internal/format/glob"
)

// Options say what becomes of the members of a command's collections.
type Options struct {
	Selection dataset.Selection
	Keep      *glob.Set // these are copied unchanged
	Common    bool      // a key that some collection lacks is left out, and is no error
	Rest      bool      // what is left out of the first collection is copied unchanged
}

// Job is one run of a command.
type Job struct {
	Options
	Graph  *array.Graph
	Output dataset.Output // its Inputs opens the operands
	// WriteOne is Output.Write, for a result that is one tensor.
	WriteOne func(dataset.Output, format.Tensor) error
}

// Recipe builds a command's result from an array for each of its inputs.
// Once it has been rehearsed for every key, several goroutines may run it at once, each on its own graph.
type Recipe func(g *array.Graph, in []*array.Array) (Result, error)

// Result is one array, several that have names, or none.
type Result struct {
	Arrays   []*array.Array
	Names    []string // nil unless it is a collection
	Numbered bool     // the names are only the positions in a tuple
}

// OfOne returns the Recipe that makes one array of another.
func OfOne(build func(*array.Graph, *array.Array) (*array.Array, error)) Recipe {
	return func(g *array.Graph, in []*array.Array) (Result, error) {
		if err := in[0].OnlyBytes; err != nil {
			return Result{}, err
		}
		x, err := build(g, in[0])
		return Result{Arrays: []*array.Array{x}}, err
	}
}

func (j Job) writeArray(out dataset.Output, x *array.Array) error {
	t, err := out.Plan(j.Graph, x, x.DType)
	if err != nil {
		return err
	}
	return j.WriteOne(out, t)
}

// renames reports whether --name is a pattern.
func (j Job) renames() bool { return glob.IsTemplate(j.Output.Name) }

// nameFor returns the name that a pattern gives a key. A name with no * is the same for every key.
func nameFor(pattern, key string) (string, error) {
	if !glob.IsTemplate(pattern) {
		return pattern, nil
	}
	template, err := glob.ParseTemplate(pattern)
	if err != nil {
		return "", fmt.Errorf("the name %w", err)
	}
	return template.Name(key), nil
}

// checkRest refuses a --rest that could have nothing to copy.
func (o Options) checkRest(first *dataset.Collection) error {
	if o.Rest && (first == nil || first.Whole() == first && !o.Selection.HasPatterns() && !o.Common) {
		return errors.New("--rest copies what a FILE:PATTERN, --include, --exclude or --common leaves out of the first collection, " +
			"and nothing does; leave it out")
	}
	return nil
}

// checkLeftOut refuses a directory whose unread files would be missing from the output.
func (j Job) checkLeftOut(c *dataset.Collection, isFirst bool) error {
	if j.Rest && isFirst {
		return c.Whole().CheckLeftOut(dataset.Selection{Exclude: j.Selection.Exclude}, j.Output.Path)
	}
	return c.CheckLeftOut(j.Selection, j.Output.Path)
}

// forKey says which run of a recipe has failed.
func forKey(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s%w", aboutKey(key), err)
}

func aboutKey(key string) string { return fmt.Sprintf("key %.200s: ", cmp.Or(key, `""`)) }

// howToKeep says what to change in a command that would write its first collection back without some of the members.
func (o Options) howToKeep(first *dataset.Collection) string {
	if !o.Rest && (first.Whole() != first || o.Selection.HasPatterns() || o.Common) {
		return "add --rest"
	}
	return ""
}
