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
	"tensorctl/internal/tensor"
)

// checkUpdatable refuses an expected operand that is no file to replace or to make.
func checkUpdatable(arg string) error {
	path, raw := operand.File(arg)
	switch info, err := os.Stat(path); {
	case path == "" || err == nil && !info.Mode().IsRegular() || os.IsPathSeparator(path[len(path)-1]):
		return fmt.Errorf("--update cannot rewrite %.200s; a tensor needs a regular file", arg)
	case err != nil && raw == nil && !output.IsNPY(path):
		return fmt.Errorf("%s: --update writes .npy files; give a name that ends .npy, or write DTYPE@FILE for a bare buffer", arg)
	}
	return nil
}

// realPath follows what links it can.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func outdated(r compare.Result) bool { return r.Status != compare.Match && r.Status != compare.Missing }

// checkTargets refuses to write one name's values where links have another's too.
func (c *comparison) checkTargets() error {
	paths := map[string][]string{}
	for _, m := range c.goldens {
		target := realPath(m.Arg)
		paths[target] = append(paths[target], m.Arg)
	}
	for _, r := range c.report.Results {
		if !outdated(r) || r.Status == compare.Extra {
			continue
		}
		if shared := paths[realPath(r.Expected.Name)]; len(shared) > 1 {
			return fmt.Errorf("%s and %s are one file, so nothing was updated; replace the link with a copy", shared[0], shared[1])
		}
		if err := checkUpdatable(r.Expected.Name); err != nil {
			return err
		}
	}
	return nil
}

// updateAll comes after every comparison, so that nothing is rewritten if any
// file is unreadable. The report has a result for each pair.
func (c *comparison) updateAll(pairs []compare.Pair) (failed error) {
	if c.report.Collections {
		if err := c.checkTargets(); err != nil {
			return err
		}
	}
	for i, pair := range pairs {
		result := &c.report.Results[i]
		if !outdated(*result) {
			continue
		}
		err := c.rewrite(pair, result.Actual.Type.DType)
		c.operands.Release()
		if result.Updated = err == nil; err != nil {
			if !c.report.Collections {
				return err
			}
			c.say(err.Error())
			*result, failed = compare.Result{Name: pair.Name, Status: compare.NotCompared, Err: err}, errReported
		}
	}
	return failed
}

// rewrite writes a literal in the dtype in which it was compared.
func (c *comparison) rewrite(pair compare.Pair, dtype tensor.DType) error {
	opened, err := c.operands.Open(pair.Actual)
	if err != nil {
		return err
	}
	path, raw := operand.File(pair.Expected)
	if c.report.Collections {
		path, raw = pair.Expected, nil // whatever it looks like
	}
	if raw != nil {
		dtype = raw.DType
	}
	in, err := opened[0].Stored(dtype)
	if err == nil && raw != nil {
		err = c.checkReadsBack(in, pair, *raw)
	}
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

// checkReadsBack is for a bare buffer, which has no header to change.
func (c *comparison) checkReadsBack(in *operand.Operand, pair compare.Pair, raw operand.Raw) error {
	shape, misfit := raw.OpenShape().Fit(in.Shape.Count())
	if in.Type.DType != raw.DType || misfit != nil || !slices.Equal(shape, in.Shape) && !c.tolerances.ruleFor(pair.Name, c.rule).IgnoreShape {
		return fmt.Errorf("%s: a bare buffer would not read back as %s of shape %s; give those before the @, as in 3x4xf16@FILE",
			pair.Expected, in.Type, in.Shape)
	}
	return nil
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
