// Package atomicfile writes a file so that it appears whole or not at all.
//
// On Linux the new contents have no name until they are complete, so nothing is
// left behind even by SIGKILL. Elsewhere, and on file systems that cannot do
// that, they have a hidden name that is removed on failure and, after
// CleanUpOnSignals, on signals.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"tensorctl/internal/files"
)

// File is an output being written.
type File struct {
	*os.File
	// InPlace says that the path is a device, FIFO or open descriptor, which is
	// written to in order and not replaced.
	InPlace bool
	// Replaces is the file that Commit will replace, if any.
	Replaces fs.FileInfo
	// Durable has Commit put the contents on the disk before they appear.
	Durable bool

	path   string // as it was given
	target string // the path, with symbolic links followed
	nearby string // the target's directory, or its nearest ancestor that exists yet
	hidden string // the name of the new contents, while they have one

	// What it takes to undo a Commit:
	published bool
	made      []string // directories, outermost first
	old       *os.File
	oldErr    error // why there is no old
}

// Create starts a new version of the file at path.
func Create(path string) (*File, error) { return create(path, openUnnamed) }

// CreateWithParents is Create for a path whose directories, if missing, Commit makes.
func CreateWithParents(path string) (*File, error) {
	nearby := parent(path)
	for {
		_, err := os.Lstat(nearby)
		if files.Fault(err) != nil {
			return nil, err
		} else if !errors.Is(err, fs.ErrNotExist) || nearby == parent(nearby) {
			break
		}
		nearby = parent(nearby)
	}
	if nearby == parent(path) {
		return Create(path)
	}
	f := &File{path: path, target: path, nearby: nearby}
	return f, f.open(openUnnamed, 0o666)
}

// parent does not clean the path, since link/.. need not be where link is.
func parent(path string) string {
	dir, _ := filepath.Split(path)
	return cmp.Or(strings.TrimRightFunc(dir, func(r rune) bool { return r == '/' || r == filepath.Separator }), dir, ".")
}

type unnamedOpener func(dir string, perm fs.FileMode) (*os.File, error)

func create(path string, openUnnamed unnamedOpener) (*File, error) {
	target, descriptor, err := resolve(path)
	if err != nil {
		return nil, err
	}
	if descriptor {
		file, err := duplicate(target)
		return &File{File: file, InPlace: true, path: path}, err
	}
	old, err := os.Stat(path)
	perm := fs.FileMode(0o666)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case old.IsDir():
		return nil, errors.New("is a directory; name a file in it")
	case !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &File{File: file, InPlace: true, path: path}, err
	default:
		if err := checkWritable(target); err != nil {
			return nil, err
		}
		perm = 0o600 // until Commit gives it the old file's
	}

	f := &File{Replaces: old, path: path, target: target, nearby: parent(target)}
	return f, f.open(openUnnamed, perm)
}

func (f *File) open(openUnnamed unnamedOpener, perm fs.FileMode) (err error) {
	if f.File, err = openUnnamed(f.nearby, perm); err == nil {
		return nil
	}
	err = f.name(func(hidden string) (err error) {
		f.File, err = os.OpenFile(hidden, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
		return err
	})
	if errors.Is(err, fs.ErrPermission) {
		err = errors.New("permission denied: its directory must be writable, since the file is replaced whole; write elsewhere")
	}
	return err
}

// resolve follows symbolic links, even to a file that does not exist yet. It
// stops at a name for one of the process's descriptors, such as /dev/stdout.
func resolve(path string) (target string, descriptor bool, err error) {
	const maxLinks = 40
	for range maxLinks {
		dir, base := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if errors.Is(err, fs.ErrNotExist) {
			return "", false, errors.New("its directory does not exist; create that first")
		} else if err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, base)
		if dir == "/dev/fd" || dir == fmt.Sprintf("/proc/%d/fd", os.Getpid()) {
			return path, true, nil
		}
		link, err := os.Readlink(path)
		if err != nil {
			return path, false, files.Fault(err) // or else it is no link
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", false, errors.New("too many levels of symbolic links")
}

// name has create give the new contents a hidden name beside the target.
func (f *File) name(create func(hidden string) error) error {
	hidden := fmt.Sprintf("%s%c.tensorctl-%x.tmp", f.nearby, filepath.Separator, rand.Uint64())
	err := unfinished.add(hidden, create)
	if err == nil {
		f.hidden = hidden
	}
	return err
}

// Reserve claims the final size of a file that is not InPlace, so that a full
// disk shows at once and writes in any order are fast.
func (f *File) Reserve(size int64) error { return reserve(f.File, size) }

// Discard drops whatever has not been committed.
func (f *File) Discard() {
	_, _ = f.Close(), f.old.Close()
	if f.hidden != "" {
		_ = unfinished.remove(f.hidden, os.Remove)
		f.hidden = ""
	}
}
