package source

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapFile maps size bytes of f for reading, or returns nil.
func mapFile(f *os.File, offset, size int64) []byte {
	if int64(int(size)) != size {
		return nil
	}
	data, err := unix.Mmap(int(f.Fd()), offset, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return data
}

// dropPages takes the pages that map f from offset on out of the process; the next
// access brings them back. It maps them afresh, because MADV_DONTNEED may
// keep their page tables, which grow with the file.
func dropPages(f *os.File, data []byte, offset int64) {
	_, _ = unix.MmapPtr(int(f.Fd()), offset, unsafe.Pointer(&data[0]), uintptr(len(data)), unix.PROT_READ, unix.MAP_SHARED|unix.MAP_FIXED)
}

func unmap(data []byte) error { return unix.Munmap(data) }

// mapMemory returns zeros, in huge pages where the system has them, or nil.
func mapMemory(size int) []byte {
	data, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	_ = unix.Madvise(data, unix.MADV_HUGEPAGE) // it is only advice
	return data
}

// countFaults returns how many page faults do takes, or 0 if the system does not tell.
func countFaults(do func()) int64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	soFar := func() int64 {
		var usage unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_THREAD, &usage)
		return int64(usage.Minflt + usage.Majflt) //nolint:unconvert // they are narrower on 32-bit systems
	}
	before := soFar()
	do()
	return soFar() - before
}
