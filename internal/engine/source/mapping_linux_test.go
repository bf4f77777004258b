package source_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"tensorctl/internal/engine/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/layouttest"
)

// witness is a Verifier that notes what it is shown.
type witness struct {
	data   []byte
	offset int64
}

func (w *witness) Saw(data []byte, offset int64) { w.data, w.offset = bytes.Clone(data), offset }
func (*witness) Verify() error                   { return nil }

func TestAVerifierSeesAMappedRunAtItsOffset(t *testing.T) {
	const memberStart, tensorStart, skipped, first, size = 5001, 300, 2000, 77, 4
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	_, archive := layouttest.File(t, "archive", data)

	var seen witness
	stored := source.Tensor{DType: tensor.Float32, Storage: archive.From(memberStart).VerifiedBy(&seen).From(tensorStart)}
	mapping := stored.Map(tensor.Layout{Offset: skipped}.Reshaped(tensor.Shape{600_000}), 1000)
	defer mapping.Close() //nolint:errcheck // nothing changes the file
	mapping.ReadRun(new(source.Reader), first, make([]byte, 1000))
	const offset = tensorStart + (skipped+first)*size
	if seen.offset != offset || !bytes.Equal(seen.data, data[memberStart+offset:][:1000]) {
		t.Errorf("it saw %d bytes at %d, and should have seen 1000 at %d", len(seen.data), seen.offset, offset)
	}
}
