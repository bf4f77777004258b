package cli

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"tensorctl/internal/compare"
	"tensorctl/internal/operand"
	"tensorctl/internal/output"
	"tensorctl/internal/source"
)

// checkUpdatable refuses an expected operand that is no file to replace or to make.
func checkUpdatable(arg string) error {
	path, raw := operand.File(arg)
	switch info, err := os.Stat(path); {
	case path == "" || err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("--update cannot rewrite %.60s; EXPECTED must be a file or a directory", arg)
	case err != nil && raw == nil && !output.IsNPY(path):
		return fmt.Errorf("%s: --update writes .npy files; give a name that ends .npy, or write DTYPE@FILE for a bare buffer", arg)
	}
	return nil
}

// updateAll comes after every comparison, so that nothing is rewritten if any file is unreadable.
func (c *comparison) updateAll(pairs []compare.Pair) (failed error) {
	for i, pair := range pairs {
		result := &c.report.Results[i]
		if result.Status == compare.Match || result.Status == compare.Missing {
			continue
		}
		err := c.rewrite(pair)
		c.operands.Release()
		if result.Updated = err == nil; err != nil {
			if !c.report.Collections {
				return err
			}
			c.say(err.Error())
			*result, failed = compare.Result{Name: pair.Name, Status: compare.Failed, Err: err}, errReported
		}
	}
	return failed
}

func (c *comparison) rewrite(pair compare.Pair) error {
	opened, err := c.operands.Open(pair.Actual)
	if err != nil {
		return err
	}
	path, raw := operand.File(pair.Expected)
	if c.report.Collections {
		path, raw = pair.Expected, nil // whatever it looks like
	}
	in, err := c.asExpected(opened[0], pair, raw)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return source.Named(filepath.Dir(path), err)
	}
	if in.Unsupported() && c.report.Collections {
		return copyFile(pair.Actual, path)
	}
	// The old file may be the only copy, so the new one reaches the disk first.
	options := output.Options{Path: path, Form: output.NPY, Sync: func(replaced fs.FileInfo) bool { return replaced != nil }}
	if raw != nil {
		options.Form = output.Raw
	}
	return save(c.folder.Engine, in, options, nil)
}

// asExpected returns what to write. A bare buffer has no header to change, so
// that must be what its argument says.
func (c *comparison) asExpected(in *operand.Operand, pair compare.Pair, raw *operand.Raw) (*operand.Operand, error) {
	if raw == nil {
		return in.Stored(0)
	}
	in, err := in.Stored(raw.DType)
	if err != nil {
		return nil, err
	}
	shape, misfit := raw.OpenShape().Fit(in.Shape.Count())
	if in.Type.DType != raw.DType || misfit != nil || !slices.Equal(shape, in.Shape) && !c.tolerances.ruleFor(pair.Name, c.rule).IgnoreShape {
		return nil, fmt.Errorf("%s: a bare buffer would not read back as %s of shape %s; give those before the @, as in 3x4xf16@FILE",
			pair.Expected, in.Type, in.Shape)
	}
	return in, nil
}

// copyFile is for a dtype that tensorctl cannot write.
func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return source.Named(from, err)
	}
	defer in.Close() //nolint:errcheck // it was only read
	out := wholeFile{path: to, sync: true}
	defer out.discard()
	if err := out.create(); err != nil {
		return err
	}
	return out.commit(func(w io.Writer) error {
		_, err := io.Copy(w, in)
		return err
	})
}
