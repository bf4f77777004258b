package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"tensorctl/internal/files"
)

// Commit puts the new contents of all the files in place, or of none: after a
// failure it takes back those that have appeared. Its errors name their file.
func Commit(batch ...*File) error {
	for _, f := range batch {
		if err := f.prepare(); err != nil {
			return files.Named(f.path, err)
		}
	}
	// What needs room on the disk and is easily undone comes first.
	var fresh, replacing []*File
	for _, f := range batch {
		switch {
		case f.InPlace:
		case f.Replaces == nil:
			fresh = append(fresh, f)
		default:
			replacing = append(replacing, f)
		}
	}
	if batch = slices.Concat(fresh, replacing); len(batch) > 1 {
		defer unfinished.deferSignals()()
	}
	err := publishAll(batch)
	if err == nil {
		return nil
	}
	if stuck := takeBack(batch); stuck != nil {
		return fmt.Errorf("%w; some new contents are in place, and the old could not be put back (%w)", err, stuck)
	}
	return err
}

// prepare does all that can be done before the file appears.
func (f *File) prepare() error {
	if f.InPlace {
		return f.Close()
	}
	if f.Replaces != nil {
		if err := keepOwner(f.File, f.Replaces); err != nil {
			return err
		}
		if err := keepACL(f.File, f.target); err != nil {
			return fmt.Errorf("cannot keep its access control list: %w", err)
		}
		// Some file systems, such as FAT, have no modes to set.
		if err := files.Fault(f.Chmod(f.Replaces.Mode())); err != nil {
			return err
		}
	}
	if f.Durable {
		if err := f.Sync(); err != nil {
			return err
		}
	}
	// Some file systems tell of a failed write only when a descriptor is closed.
	if f.hidden == "" {
		return closeCopy(f.File)
	}
	return f.Close()
}

func publishAll(batch []*File) error {
	for i, f := range batch {
		if err := f.makeParents(parent(f.target)); err != nil {
			return files.Named(f.path, err)
		}
		if other := f.takenBy(batch[:i]); other != nil {
			return fmt.Errorf("%s and %s are one file here, by a link or by their letter case; write a .npz instead", other.path, f.path)
		}
		if mayBeTakenBack := len(batch) > 1 || f.Durable; mayBeTakenBack && f.Replaces != nil {
			f.old, f.oldErr = holdOld(f.target)
		}
		if f.climbsToAFile() {
			return fmt.Errorf("%s: leads by .. out of a directory that does not exist, to a file that does; write the path without that", f.path)
		}
		if err := f.publish(); err != nil {
			return files.Named(f.path, err)
		}
	}
	return syncDirs(batch)
}

// syncDirs makes the new names last, where the file system can.
func syncDirs(batch []*File) error {
	synced := map[string]bool{}
	for _, f := range batch {
		for _, path := range append([]string{f.target}, f.made...) {
			dir := parent(path)
			if !f.Durable || synced[dir] {
				continue
			}
			if err := files.Fault(syncDir(dir)); err != nil {
				return files.Named(f.path, err)
			}
			synced[dir] = true
		}
	}
	return nil
}

// takenBy returns the one of the published files, if any, that is now where f is to go.
func (f *File) takenBy(published []*File) *File {
	if len(published) == 0 {
		return nil
	}
	now, err := os.Lstat(f.target)
	if err != nil || os.SameFile(now, f.Replaces) {
		return nil
	}
	for _, other := range published {
		if info, err := os.Lstat(other.target); err == nil && os.SameFile(now, info) {
			return other
		}
	}
	return nil
}

// climbsToAFile reports whether making the directories has revealed a file that was taken for absent.
func (f *File) climbsToAFile() bool {
	if f.nearby == parent(f.target) || !strings.Contains(f.target, "..") {
		return false
	}
	_, err := os.Lstat(f.target)
	return err == nil
}

// makeParents makes dir and what is above it, as far as they were missing.
func (f *File) makeParents(dir string) error {
	if dir == f.nearby {
		return nil
	}
	if err := f.makeParents(parent(dir)); err != nil {
		return err
	}
	switch err := os.Mkdir(dir, 0o777); {
	case err == nil:
		f.made = append(f.made, dir)
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	return nil
}

func (f *File) publish() error {
	defer f.Close() //nolint:errcheck // prepare has heard all that it could say
	if f.hidden == "" && f.Replaces == nil && link(f.File, f.target) == nil {
		f.published = true
		return nil
	}
	// A link cannot replace a file, so that takes a name and then a rename.
	if f.hidden == "" {
		if err := f.name(func(hidden string) error { return link(f.File, hidden) }); err != nil {
			return err
		}
	}
	err := unfinished.remove(f.hidden, func(hidden string) error { return rename(hidden, f.target) })
	if err == nil {
		f.hidden, f.published = "", true
	}
	return err
}

// takeBack frees all the room that it can before it restores anything. It returns its first failure.
func takeBack(batch []*File) (stuck error) {
	for _, f := range slices.Backward(batch) {
		if !f.published {
			f.Discard()
		} else if f.Replaces == nil {
			stuck = cmp.Or(stuck, files.Named(f.path, os.Remove(f.target)))
		}
		for _, dir := range slices.Backward(f.made) {
			_ = os.Remove(dir) // another process may have a use for it by now
		}
	}
	for _, f := range batch {
		if f.published && f.Replaces != nil {
			stuck = cmp.Or(stuck, files.Named(f.path, f.restore()))
			f.Discard()
		}
	}
	return stuck
}

// restore copies the old contents back. To keep them under a second name would
// be cheaper, but SIGKILL would leave that behind.
func (f *File) restore() error {
	if f.old == nil {
		return f.oldErr
	}
	again, err := Create(f.target)
	if err != nil {
		return err
	}
	defer again.Discard()
	if _, err := io.Copy(again.File, f.old); err != nil {
		return err
	}
	again.Durable = f.Durable
	if err := again.prepare(); err != nil {
		return err
	}
	if err := again.publish(); err != nil {
		return err
	}
	_ = os.Chtimes(f.target, time.Time{}, f.Replaces.ModTime()) // or make would take it for up to date
	return nil
}
