package cli

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tensorctl/internal/ops"
	"tensorctl/internal/tensor"
)

const fixtures = "../../testdata/numpy/"

func TestOperationsWriteNumPysFiles(t *testing.T) {
	archive, err := zip.OpenReader(fixtures + "operations.npz")
	must(t, err)
	t.Cleanup(func() { must(t, archive.Close()) })
	row := filepath.Join(t.TempDir(), "row.npy")

	for _, dtype := range tensor.DTypes() {
		values, err := fs.ReadFile(archive, dtype.String()+".npy")
		must(t, err)
		must(t, os.WriteFile(row, values, 0o600))
		column := succeed(t, succeed(t, "", "to-raw", row), "from-raw", "-", "-t", dtype.String(), "--shape", "-1,1")
		for _, op := range ops.All {
			if op.Name == "truncdiv" {
				continue // NumPy has none
			}
			want, undefined := fs.ReadFile(archive, op.Name+"-"+dtype.String()+".npy")
			for _, device := range []string{"cpu", "cuda"} {
				got := attempt(column, op.Name, "-", row, "--device", device)
				if got.stdout != string(want) || (got.status == exitError) != (undefined != nil) {
					t.Errorf("%s of %s on %s: %s\ngot  %s\nwant %s", op.Name, dtype, device, got.stderr,
						attempt(got.stdout, "print", "-").stdout, attempt(string(want), "print", "-").stdout)
				}
			}
		}
	}
}

func TestResultDTypesAreNumPys(t *testing.T) {
	header, table, _ := strings.Cut(readFile(t, fixtures+"promotions.txt"), "\n")
	t.Chdir(t.TempDir())
	for _, dtype := range tensor.DTypes() {
		succeed(t, "", "scalar", "1", "-t", dtype.String(), "-o", dtype.String())
	}
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		for i, op := range strings.Fields(header)[2:] {
			for _, operands := range [][2]string{{fields[0], fields[1]}, {fields[1], fields[0]}} {
				dtype := "-"
				if got := attempt("", op, operands[0], operands[1]); got.status == exitDone {
					dtype = strings.Fields(succeed(t, got.stdout, "info", "-"))[1]
				}
				if dtype != fields[2+i] {
					t.Errorf("%s %v: got %s, want %s", op, operands, dtype, fields[2+i])
				}
			}
		}
	}
}

func TestRangesAreNumPys(t *testing.T) {
	paths, err := filepath.Glob(fixtures + "arange_*.npy")
	if err != nil || len(paths) == 0 {
		t.Fatal("no fixtures: ", err)
	}
	for _, path := range paths {
		args := strings.Split(strings.TrimSuffix(filepath.Base(path), ".npy"), "_")
		if succeed(t, "", args...) != readFile(t, path) {
			t.Errorf("%v differs from NumPy's", args)
		}
	}
}
