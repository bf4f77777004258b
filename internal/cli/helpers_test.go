package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"tensorctl/internal/gpu/cuda"
	"tensorctl/internal/gpu/fakecuda"
)

// outcome is what a command left.
type outcome struct {
	status         int
	stdout, stderr string
}

// tensorctl runs a command on a machine whose GPUs are driver's.
func tensorctl(driver cuda.Driver, stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	status := run(args, strings.NewReader(stdin), &stdout, &stderr, func() (cuda.Driver, error) { return driver, nil })
	return outcome{status, stdout.String(), stderr.String()}
}

// attempt runs a command on a machine with one fake GPU.
func attempt(stdin string, args ...string) outcome {
	return tensorctl(&fakecuda.Driver{GPUs: 1}, stdin, args...)
}

// succeed returns the output of a command that has to work.
func succeed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	got := attempt(stdin, args...)
	if got.status != exitDone {
		t.Fatalf("%v: %s", args, got.stderr)
	}
	return got.stdout
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}
