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

	"tensorctl/internal/literal"
	"tensorctl/internal/source"
)

const npyEnding = ".npy"

var otherTensorEndings = []string{".npz", ".safetensors", ".pt", ".bin", ".raw"}

// Collection is named tensors: the .npy files in a directory tree.
type Collection struct {
	Path    string
	Members []Member // in natural order, in which layer2 is before layer10
	unread  []string // what is no member but may hold tensors
}

// Member is one tensor of a collection.
type Member struct {
	Name string // with slashes on every system
	Arg  string // what Open takes
	Size int64  // about how many bytes it has
}

// List returns the collection that an argument names, or nil if it names none.
// It leaves out the directory apart, should that lie inside it.
func (o *Opener) List(arg, apart string) (*Collection, error) {
	info, _ := os.Stat(arg) // Open reports a failure
	if _, err := literal.Parse(arg); err == nil || arg == "-" || info == nil || !info.IsDir() {
		return nil, nil
	}
	c, avoided := &Collection{Path: arg}, []fs.FileInfo{info}
	if other, err := os.Stat(apart); err == nil {
		avoided = append(avoided, other)
	}
	if err := c.walk("", avoided); err != nil {
		return nil, err
	}
	if c.unread != nil {
		o.Warn(fmt.Sprintf("%s: only .npy files are read, which leaves out %s", arg, few(c.unread)))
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
// systems make trees of them.
func (c *Collection) walk(prefix string, avoided []fs.FileInfo) error {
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
			if slices.ContainsFunc(avoided, func(other fs.FileInfo) bool { return os.SameFile(other, info) }) {
				continue // a link back up the tree, or the directory that is kept apart
			}
			if err := c.walk(relative+"/", append(avoided, info)); err != nil {
				return err
			}
		case strings.HasPrefix(entry.Name(), "._"): // macOS keeps another file's attributes there
		case strings.EqualFold(ending, npyEnding):
			member := Member{Name: strings.TrimSuffix(relative, ending), Arg: path}
			if err == nil { // or else Open reports it
				member.Size = info.Size()
			}
			c.Members = append(c.Members, member)
		case errors.Is(err, fs.ErrNotExist):
			c.unread = append(c.unread, relative+" (a broken link)")
		case err != nil:
			return source.Named(path, err)
		case slices.Contains(otherTensorEndings, strings.ToLower(ending)):
			c.unread = append(c.unread, relative)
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

// Names lists the first few members, for a message.
func Names(members []Member) string {
	var names []string
	for _, m := range members {
		names = append(names, m.Name)
	}
	return cmp.Or(few(names), "no tensor")
}

func few(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
