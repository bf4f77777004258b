package output

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tensorctl/internal/atomicfile"
	"tensorctl/internal/npy"
	"tensorctl/internal/stdio"
)

// CheckPath refuses a member's name that is not also the path of a file inside a directory.
func CheckPath(name string) error {
	// Localize would also refuse a name that is not UTF-8, which a file may have.
	if _, err := filepath.Localize(strings.ToValidUTF8(name, "?") + npy.Ending); err != nil {
		return errors.New("as a path, that name would lead outside the directory, or be read back as another; " +
			"leave it out with --exclude, or write it alone with -o FILE")
	}
	if strings.HasPrefix(path.Base(name), "._") {
		return errors.New("a file whose name starts ._ is taken for macOS's own, and not read back; write a .npz instead")
	}
	return nil
}

// writeDirectory adds to what is there. As far as the limit on open files
// allows, no file appears until all are complete.
func writeDirectory(options Options, members []Tensor) error {
	if err := checkPaths(options.Path, members); err != nil {
		return err
	}
	for batch := range slices.Chunk(members, stdio.ShareOfFiles()) {
		if err := writeFiles(options, batch); err != nil {
			return err
		}
	}
	return nil
}

func writeFiles(options Options, members []Tensor) error {
	var complete []*destination
	for _, m := range members {
		d, err := open(options.Path+filepath.FromSlash(m.Name)+npy.Ending, nil, atomicfile.CreateWithParents)
		if err != nil {
			return err
		}
		defer d.discard()
		if err := d.write(options, m); err != nil {
			return err
		}
		complete = append(complete, d)
	}
	for _, d := range complete {
		if err := d.commit(options); err != nil {
			return err
		}
	}
	return nil
}

// checkPaths refuses members that would get in each other's way, or that a link would take elsewhere.
func checkPaths(directory string, members []Tensor) error {
	files := map[string]bool{}
	for _, m := range members {
		files[m.Name+npy.Ending] = true
	}
	root, err := filepath.EvalSymlinks(directory)
	exists := err == nil
	for _, m := range members {
		for part := m.Name + npy.Ending; part != "."; part = path.Dir(part) {
			if files[part] && part != m.Name+npy.Ending {
				return fmt.Errorf("%s: cannot hold %.200s: another member is the file %.200s; write a .npz instead", directory, m.Name, part)
			}
			if link := directory + filepath.FromSlash(part); exists && leadsOut(link, root) {
				return fmt.Errorf("%s: is a link that leads outside %s; remove it, or write to a new directory", link, directory)
			}
		}
	}
	return nil
}

func leadsOut(link, root string) bool {
	if _, err := os.Readlink(link); err != nil {
		return false
	}
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return true // nobody can tell where a broken one will lead
	}
	root, _ = filepath.Abs(root)
	target, _ = filepath.Abs(target)
	inside, err := filepath.Rel(root, target)
	return err != nil || !filepath.IsLocal(inside)
}
