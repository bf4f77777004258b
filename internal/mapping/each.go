package mapping

import (
	"errors"
	"fmt"
	"slices"

	"tensorctl/internal/array"
	"tensorctl/internal/format/dataset"
)

// computer runs a formula for each key.
type computer struct {
	*writer
	keys
	once, again   Recipe   // these take only the members
	byKey, byName operands // a key in every collection, and a full name in the first
	asserts       bool     // the formula has no result
	sharedBytes   int64    // of the inputs that serve every key
}

func (j Job) computeEach(f Formula, inputs []input) (err error) {
	k := keys{Options: j.Options, collections: mappedOf(inputs)}
	for i, c := range k.collections {
		if err := j.checkLeftOut(c, i == 0); err != nil {
			return err
		}
	}
	count, err := k.check()
	if err != nil {
		return err
	}
	if j.Output, err = j.Output.ForCollection().Resolved(); err != nil {
		return err
	}
	if err := checkHoldsSeveral(j.Output); err != nil && count > 1 {
		first := k.collections[0]
		return fmt.Errorf("%w; or read one member, such as %s:%.200s", err, first.Path, first.Template.Name(first.Names()[0]))
	}
	shared, err := holdShared(j.Output.Inputs, inputs)
	if err != nil {
		return err
	}
	c := computer{writer: newWriter(j), keys: k, once: withShared(f.Recipe, shared), sharedBytes: sizeOf(shared)}
	c.byKey, c.byName = membersOf(k.collections...), membersOf(k.collections[0].Whole())
	if c.again = c.once; f.Again != nil {
		c.again = withShared(f.Again, shared)
	}
	return c.run()
}

// mappedOf returns the collections to map over. It first makes a single tensor of one that holds only the
// nameless result of another command, unless that name is a key.
func mappedOf(inputs []input) (collections []*dataset.Collection) {
	lacksIt := func(in input) bool {
		return in.collection != nil && needsMapping(in.collection) && !in.collection.Has(dataset.DefaultName)
	}
	isNoKey := slices.ContainsFunc(inputs, lacksIt)
	for i, in := range inputs {
		switch c := in.collection; {
		case c == nil:
		case isNoKey && !needsMapping(c) && c.Has(dataset.DefaultName):
			inputs[i].collection = nil
		default:
			collections = append(collections, c)
		}
	}
	return collections
}

// holdShared opens the inputs that serve every key. The others are nil.
func holdShared(opener *dataset.Opener, inputs []input) ([]*dataset.Operand, error) {
	var locs []dataset.Locator
	for _, in := range inputs {
		if in.collection == nil {
			locs = append(locs, in.loc)
		}
	}
	held, err := opener.Hold(locs...)
	if err != nil {
		return nil, err
	}
	shared := make([]*dataset.Operand, len(inputs))
	for i, in := range inputs {
		if in.collection == nil {
			shared[i], held = held[0], held[1:]
		}
	}
	return shared, nil
}

// withShared returns the recipe that takes only a key's members, and puts them in the gaps between the shared inputs.
func withShared(recipe Recipe, shared []*dataset.Operand) Recipe {
	return func(g *array.Graph, members []*array.Array) (_ Result, err error) {
		in := make([]*array.Array, len(shared))
		for i, operand := range shared {
			if operand == nil {
				in[i], members = members[0], members[1:]
			} else if in[i], err = operand.Input(g); err != nil {
				return Result{}, err
			}
		}
		return recipe(g, in)
	}
}

func (c *computer) run() error {
	first := c.collections[0]
	for _, name := range first.Whole().Names() {
		if err := c.addNamed(name); err != nil {
			return err
		}
	}
	switch {
	case !c.asserts:
		c.Output.HowToKeep = c.howToKeep(first)
		return c.write(first.Metadata)
	case c.Output.Path != "":
		return errNoResult
	case c.tensors != nil:
		return errors.New("the program ends in an assert, so nothing is written; leave out --rest, and replace --keep with --exclude")
	}
	for _, warning := range c.rehearsal.Warnings() {
		c.inputs.Warn(warning)
	}
	return nil
}

// addNamed adds what becomes of a member of the first collection, given its full name.
func (c *computer) addNamed(name string) error {
	switch key, hasKey := c.collections[0].Template.Key(name); {
	case hasKey && c.isKept(key, name):
		renamed, err := c.nameOf(key)
		if err != nil {
			return err
		}
		return c.addCopy(c.byName, name, renamed)
	case hasKey && c.isWanted(key) && c.isCommon(key):
		return c.addKey(key)
	case c.Rest || c.isKept(name):
		return c.addCopy(c.byName, name, name)
	}
	return nil
}

func (c *computer) addKey(key string) error {
	t := &task{from: c.byKey, key: key, recipe: c.again, isProgram: true, bytes: c.sharedBytes}
	opened, err := c.rehearse(t)
	if err != nil {
		return err
	}
	result, err := t.build(c.rehearsal, c.once, opened)
	if c.asserts = result.Arrays == nil; err != nil || c.asserts {
		return err
	}
	names, err := c.namesOfResult(key, result)
	if err != nil {
		return err
	}
	return c.add(t, result.Arrays, names...)
}

// nameOf returns the name of a key's result.
func (c *computer) nameOf(key string) (string, error) {
	if c.Output.Name == "" {
		return c.collections[0].Template.Name(key), nil
	}
	return nameFor(c.Output.Name, key)
}

func (c *computer) namesOfResult(key string, result Result) ([]string, error) {
	if result.Names != nil && !result.Numbered {
		if c.Output.Name != "" {
			return nil, errors.New("the result is a dict, which has names of its own; leave out --name, and write a * in those for the key")
		}
		names, err := namesFor(result.Names, key)
		for i, name := range names {
			if name == result.Names[i] && c.origins[name] != nil {
				return nil, fmt.Errorf(`the result has the name %.200s for more than one member; write a * in it for the key, as in {"*.%.200[1]s": ...}`, name)
			}
		}
		return names, err
	}
	name, err := c.nameOf(key)
	if result.Names == nil {
		return []string{name}, err
	}
	names := make([]string, len(result.Names))
	for i, position := range result.Names {
		names[i] = name + "." + position
	}
	return names, err
}
