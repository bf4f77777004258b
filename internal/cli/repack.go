package cli

import (
	"cmp"
	"fmt"
	"slices"

	"tensorctl/internal/convert"
	"tensorctl/internal/engine"
	"tensorctl/internal/formula"
	"tensorctl/internal/glob"
	"tensorctl/internal/npy"
	"tensorctl/internal/operand"
	"tensorctl/internal/output"
	"tensorctl/internal/tensor"
)

// forms has the one in which each kind of collection is written.
var forms = [...]output.Form{
	operand.Directory: output.Directory, operand.NPZ: output.NPZ, operand.Safetensors: output.Safetensors, operand.Arrays: output.Arrays,
}

// writeAll converts a collection member by member.
func (c *conversion) writeAll(e engine.Engine, collection *operand.Collection) error {
	members, err := c.selectFrom(collection, c.selection)
	if err != nil {
		return err
	}
	c.warnOfIdle("--include", c.selection.Include, members)
	c.warnOfIdle("--keep", c.keep, members)
	opened, err := c.operands.OpenRefs(members...)
	if err != nil {
		return err
	}
	form := output.FormOf(c.options.Path)
	tensors := make([]output.Tensor, len(members))
	var lacking []operand.Ref
	for i, ref := range members {
		in := opened[i]
		kept := slices.ContainsFunc(c.keep, func(p glob.Pattern) bool { return p.Matches(ref.Name) })
		switch {
		case in.Type.Class != npy.Numeric:
			if tensors[i], err = c.copied(e, ref, in, form); *c.dtype != 0 && !kept {
				lacking = append(lacking, ref)
			}
		case kept || c.dtype.Kind() == tensor.Floating && in.Type.DType.Kind() != tensor.Floating:
			tensors[i], err = c.unconverted(e, ref, in)
		default:
			tensors[i], err = c.converted(e, ref, in, *c.dtype, c.round, *c.overflow)
		}
		if err != nil {
			return err
		}
		c.progress.Foreseen.Add(tensors[i].Shape.Count() * tensors[i].Type.Size)
	}
	if err := output.WriteCollection(*c.options, tensors, collection.Metadata); err != nil {
		return err
	}
	if lacking != nil {
		c.warn(fmt.Sprintf("%s: copied unconverted, since tensorctl lacks their dtypes: %s", collection.Path, operand.Names(lacking)))
	}
	// The key format only says which library wrote the file.
	if form != output.Safetensors && slices.ContainsFunc(collection.Metadata, func(pair [2]string) bool { return pair[0] != "format" }) {
		c.warn(collection.Path + ": its metadata is left out, since only a .safetensors can hold that")
	}
	return nil
}

// converted returns what writes an operand as one job among many.
func (a *app) converted(e engine.Engine, ref operand.Ref, in *operand.Operand, dtype tensor.DType, round bool, overflow convert.Policy) (output.Tensor, error) {
	if _, err := in.Tensor(); err != nil {
		return output.Tensor{}, err
	}
	t := output.Tensor{Name: ref.Name, Type: npy.TypeOf(cmp.Or(dtype, in.Type.DType), false), Shape: in.Shape}
	t.Fill = func(out *output.Output) error {
		defer a.operands.Use(ref, in)()
		result, err := formula.Conversion(in, dtype, round, overflow, a.warn)
		if err != nil {
			return err
		}
		tallies, err := fill(e, &result, out)
		a.warnOfChecks(result, tallies)
		return err
	}
	return t, nil
}

func (a *app) unconverted(e engine.Engine, ref operand.Ref, in *operand.Operand) (output.Tensor, error) {
	return a.converted(e, ref, in, 0, false, 0)
}

// copied is for a member that tensorctl cannot convert, and so can put only in a collection of its own kind.
func (a *app) copied(e engine.Engine, ref operand.Ref, in *operand.Operand, form output.Form) (output.Tensor, error) {
	if !ref.Member || forms[ref.Kind()] != form {
		return output.Tensor{}, fmt.Errorf("%s: dtype %.200s is not supported, so it can only be copied into a collection of the same kind; "+
			"do that, or leave it out with --exclude", in.Name, in.Type)
	}
	return a.verbatim(e, ref)
}

// verbatim returns what copies a member's bytes as they are.
func (a *app) verbatim(e engine.Engine, ref operand.Ref) (output.Tensor, error) {
	bytes, err := a.operands.Verbatim(ref)
	if err != nil {
		return output.Tensor{}, err
	}
	t, err := a.unconverted(e, ref, bytes)
	t.Verbatim = &output.Verbatim{Size: bytes.Bytes()}
	if zipped := ref.Zipped(); zipped != nil {
		t.Verbatim.File = zipped.File
	} else if header := ref.Described(); header != nil {
		t.Type, t.Shape = header.Type, header.Shape
	}
	return t, err
}
