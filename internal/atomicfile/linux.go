//go:build linux

package atomicfile

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"tensorctl/internal/files"
)

func openUnnamed(dir string, perm fs.FileMode) (*os.File, error) {
	// Without /proc the file could never be given a name.
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, err
	}
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, perm)
}

func link(f *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", f.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

func closeCopy(f *os.File) error {
	fd, err := unix.Dup(int(f.Fd()))
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// rename leaves out the look at its target with which os.Rename would keep the hidden name alive for longer.
func rename(from, to string) error { return unix.Rename(from, to) }

func reserve(f *os.File, size int64) error {
	if err := unix.Fallocate(int(f.Fd()), 0, 0, size); files.IsFull(err) {
		return err
	}
	return nil // any other failure only means that the file system cannot reserve
}

// keepACL gives f the old file's access control list, or none if that had none.
// Without its list, a file's mode would grant the owning group the list's mask.
func keepACL(f *os.File, old string) error {
	const name, maxSize = "system.posix_acl_access", 64 << 10
	list := make([]byte, maxSize)
	size, err := unix.Getxattr(old, name, list)
	if err != nil {
		_ = unix.Fremovexattr(int(f.Fd()), name) // f may have inherited one from its directory
		return files.Fault(err)                  // or else there is no list to keep
	}
	return unix.Fsetxattr(int(f.Fd()), name, list[:size], 0)
}
