//go:build linux

package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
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

func reserve(f *os.File, size int64) error {
	fd := int(f.Fd())
	// Some network and FUSE file systems report no blocks at all.
	var disk unix.Statfs_t
	if unix.Fstatfs(fd, &disk) == nil && disk.Blocks > 0 {
		if free := disk.Bavail * uint64(disk.Frsize); uint64(size) > free {
			return fmt.Errorf("needs %d bytes, but its disk has only %d free; make space or write elsewhere", size, free)
		}
	}
	// Any other failure only means that the file system cannot reserve.
	err := unix.Fallocate(fd, 0, 0, size)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG) {
		return err
	}
	return nil
}

// keepACL gives f the old file's access control list, or none if that had none.
// Without its list, a file's mode would grant the owning group the list's mask.
func keepACL(f *os.File, old string) error {
	const name, maxSize = "system.posix_acl_access", 64 << 10
	list := make([]byte, maxSize)
	size, err := unix.Getxattr(old, name, list)
	if err != nil {
		_ = unix.Fremovexattr(int(f.Fd()), name) // f may have inherited one from its directory
		return nil                               //nolint:nilerr // there is no list to keep
	}
	return unix.Fsetxattr(int(f.Fd()), name, list[:size], 0)
}
