package stdio

import (
	"os"

	"golang.org/x/sys/unix"
)

// GrowPipe lets a pipe hold several tiles, so that its two ends work at once. It
// does nothing to other files, or if the system refuses.
func GrowPipe(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, 1<<20)
}
