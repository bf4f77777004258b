package cpu

import (
	"flag"
	"os"
	"testing"

	"tensorctl/internal/devicetest"
)

var rewrite = flag.Bool("rewrite-hashes", false, "write the portable path's hashes to hashes.txt")

func TestOutputsHaveThePinnedHashes(t *testing.T) {
	if *rewrite {
		if err := os.WriteFile("../devicetest/hashes.txt", []byte(devicetest.Hashes(t, New(Portable))), 0o644); err != nil {
			t.Fatal(err)
		}
		t.Skip("rewritten; a changed line is a change to users' golden files")
	}
	for _, limit := range []Level{Portable, AVX2, AVX512} {
		t.Run(limit.String(), func(t *testing.T) {
			device := New(limit)
			if device.Level() != limit {
				t.Logf("this runs the %s code here", device.Level())
			}
			devicetest.ExpectHashes(t, device)
		})
	}
}
