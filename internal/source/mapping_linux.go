package source

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile maps the first size bytes of f for reading in order, or returns nil.
func mapFile(f *os.File, size int64) []byte {
	if int64(int(size)) != size {
		return nil
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return data
}

// dropPages takes pages out of the process; the next access brings them back.
func dropPages(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) }

func unmap(data []byte) error { return unix.Munmap(data) }
