//go:build unix

package atomicfile

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"tensorctl/internal/files"
)

// checkWritable honours write protection, which a rename would get around.
func checkWritable(path string) error { return unix.Access(path, unix.W_OK) }

// keepOwner does what it may: only root can give a file away.
func keepOwner(f *os.File, old fs.FileInfo) error {
	stat := old.Sys().(*syscall.Stat_t)
	err := f.Chown(int(stat.Uid), int(stat.Gid))
	if err != nil && files.Fault(err) == nil {
		err = f.Chown(-1, int(stat.Gid))
	}
	return files.Fault(err)
}

// holdOld keeps a file's contents within reach after it has lost its name.
func holdOld(path string) (*os.File, error) { return os.Open(path) }

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

// duplicate shares the position of the descriptor that a path such as /dev/fd/1
// names. Opening the path would start from a position of its own.
func duplicate(path string) (*os.File, error) {
	fd, err := strconv.Atoi(filepath.Base(path))
	if err != nil {
		return nil, fs.ErrNotExist
	}
	if fd, err = unix.Dup(fd); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}
