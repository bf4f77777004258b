package operand

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maruel/natural"

	"tensorctl/internal/glob"
	"tensorctl/internal/literal"
	"tensorctl/internal/source"
)

const npyEnding = ".npy"

// Collection is named tensors: the .npy files in a directory tree.
type Collection struct {
	Path    string
	Members []Member // in natural order, in which layer2 is before layer10
}

// Member is one tensor of a collection.
type Member struct {
	Name string // with slashes on every system
	Arg  string // what Open takes
	Size int64  // about how many bytes it has
}

// List returns the collection that an argument names, or nil if it names none.
func List(arg string) (*Collection, error) {
	info, _ := os.Stat(arg) // Open reports a failure
	if _, err := literal.Parse(arg); err == nil || arg == "-" || info == nil || !info.IsDir() {
		return nil, nil
	}
	c := &Collection{Path: arg}
	if err := c.walk("", []fs.FileInfo{info}); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.Members, func(a, b Member) int { return natural.Compare(a.Name, b.Name) })
	seen := map[string]string{}
	for _, m := range c.Members {
		if other, twice := seen[m.Name]; twice {
			return nil, fmt.Errorf("%s and %s are both called %s; rename one", other, m.Arg, m.Name)
		}
		seen[m.Name] = m.Arg
	}
	return c, nil
}

// walk adds what is under one directory. It follows symbolic links, as build
// systems make trees of them, and passes over nothing that it cannot look into.
func (c *Collection) walk(prefix string, ancestors []fs.FileInfo) error {
	entries, err := os.ReadDir(c.join(prefix))
	if err != nil {
		return source.Named(c.join(prefix), err)
	}
	for _, entry := range entries {
		relative := prefix + entry.Name()
		path, ending := c.join(relative), filepath.Ext(relative)
		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			if slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
				continue // a link back up the tree leads to nothing new
			}
			if err := c.walk(relative+"/", append(ancestors, info)); err != nil {
				return err
			}
		case strings.EqualFold(ending, npyEnding):
			member := Member{Name: strings.TrimSuffix(relative, ending), Arg: path}
			if err == nil { // or else Open reports it
				member.Size = info.Size()
			}
			c.Members = append(c.Members, member)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return source.Named(path, err)
		}
	}
	return nil
}

// join does not clean the path, since link/.. need not be where link is.
func (c *Collection) join(relative string) string {
	return filepath.FromSlash(strings.TrimRight(filepath.ToSlash(c.Path), "/") + "/" + relative)
}

// Place returns the path that a new member would have.
func (c *Collection) Place(name string) string { return c.join(name + npyEnding) }

// Selection narrows collections.
type Selection struct{ Include, Exclude []glob.Pattern }

// Narrows reports whether it has any pattern.
func (s Selection) Narrows() bool { return len(s.Include)+len(s.Exclude) > 0 }

// Takes reports whether a member is selected. Exclusion wins.
func (s Selection) Takes(name string) bool {
	matches := func(p glob.Pattern) bool { return p.Matches(name) }
	return (s.Include == nil || slices.ContainsFunc(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}

// Of returns the members that it takes, and fails if there are none.
func (s Selection) Of(c *Collection) ([]Member, error) {
	if c.Members == nil {
		return nil, fmt.Errorf("%s: is a directory that holds no .npy file; check the path", c.Path)
	}
	members := slices.DeleteFunc(slices.Clone(c.Members), func(m Member) bool { return !s.Takes(m.Name) })
	if len(members) == 0 {
		return nil, source.Named(c.Path, NothingSelected(c.Members[0].Name))
	}
	return members, nil
}

// NothingSelected is the error for a Selection that takes none of the members, one of which is named.
func NothingSelected(name string) error {
	return fmt.Errorf("--include and --exclude leave no tensor; a pattern must match a whole name, with no .npy, such as %s", name)
}

// Names lists the first few members, for a message.
func Names(members []Member) string {
	const most = 3
	var names []string
	for _, m := range members[:min(len(members), most)] {
		names = append(names, m.Name)
	}
	if len(members) > most {
		names = append(names, fmt.Sprint("and ", len(members)-most, " more"))
	}
	return cmp.Or(strings.Join(names, ", "), "no tensor")
}
