//go:build nocuda || !(cu || (linux && (amd64 || arm64)))

package cuda

import "errors"

// Binding names the way in which this build reaches the driver.
const Binding = "none"

// Load always fails in this build.
func Load() (Driver, error) { return nil, errors.New("this build of tensorctl has no CUDA support") }
