//go:build !nocuda && (cu || (linux && (amd64 || arm64)))

package cuda

import (
	"bytes"
	"fmt"
)

const logSize = 1 << 10

// withLog adds the driver's account of a module that it refused.
func withLog(err error, log []byte) error {
	if log, _, _ = bytes.Cut(log, []byte{0}); len(log) > 0 {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(log))
	}
	return err
}
