package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tensorctl/internal/convert"
	"tensorctl/internal/files"
	"tensorctl/internal/kernel"
	"tensorctl/internal/operand"
	"tensorctl/internal/source"
	"tensorctl/internal/table"
	"tensorctl/internal/tensor"
	"tensorctl/internal/text"
)

const fromTextHelp = `Read numbers from text: rows split by commas, semicolons, tabs or spaces, as
spreadsheets and np.savetxt write them, or nested JSON lists.

One column is 1-d. The dtype is int64 if all are integers, and otherwise float64.
Blank lines and lines starting # are ignored. Leading rows with no number, such as
a header, are skipped, and an empty cell is NaN; a warning tells of each. Any
other cell that is not plainly a number is an error, with its line and column.`

func (a *app) fromTextCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "from-text IN",
		Short: "Read numbers from CSV, other rows of text, or JSON",
		Long:  fromTextHelp,
		Example: `  printf '1,5;2\n3;-4\n' | tensorctl from-text - --dtype f32
  printf 'day,low,high\nMon,3,9\n' | tensorctl from-text - --skip-rows 1 --columns 2-`,
		Args: operands(1, 1),

		ValidArgsFunction: completeFile,
	}
	flags := cmd.Flags()
	options := a.addOutputFlags(flags)
	dtype := addDTypeFlag(flags, "the result's dtype (default int64 or float64)")
	shape := addShapeFlag(flags, "the result's shape, in which one -1 is inferred")
	overflow := addOverflowFlag(flags, "error")
	var how table.Options
	flags.Var(parsed(&how.SkipLines, "N", parseLineCount), "skip-rows", "skip this many lines, and no others")
	flags.Var(parsed(&how.Columns, "LIST", table.ParseColumns), "columns", "read only these, counting from 1, as in 2- or 1,3-5")
	flags.Var(parsed(&how.Separator, "C", parseSeparator), "delimiter", `what separates cells, such as ',' or '\t' or ' '`+"\n(default what the rows show)")
	flags.Var(parsed(&how.Decimal, "MARK", parseDecimalMark), "decimal", "point or comma (default what the numbers show)")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		how.DType, how.AnyRange, how.Threads = *dtype, *overflow > convert.Error, a.threadCount()
		return a.onDevice(func(device kernel.Device) error {
			in, own, err := a.readTable(args[0], how, *shape)
			if err != nil {
				return err
			}
			defer in.Storage.Close() //nolint:errcheck // it was only read back
			return a.writeAs(device, *options, in, cmp.Or(*dtype, own), false, *overflow)
		})
	}
	return cmd
}

// readTable also returns the dtype that the numbers have on their own.
func (a *app) readTable(path string, how table.Options, shape tensor.Shape) (*operand.Operand, tensor.DType, error) {
	name, size, contents, err := a.operands.OpenText(path)
	if err != nil {
		return nil, 0, err
	}
	a.progress.Total.Add(size)
	t, err := table.Read(io.TeeReader(contents, progressWriter(a.operands.Progress)), how)
	if (errors.Is(err, table.ErrEmpty) || errors.Is(err, table.ErrNoNumbers)) && slices.Contains(shape, 0) {
		t, err = table.Table{Shape: shape, Storage: source.Memory(nil), Stored: tensor.Float64, Natural: tensor.Float64}, nil
	}
	if err != nil {
		return nil, 0, files.Named(name, err)
	}
	for _, note := range t.Notes {
		a.warn(name + ": " + note)
	}
	if shape == nil {
		shape = t.Shape
	} else if shape, err = shape.Fit(t.Shape.Count()); err != nil {
		return nil, 0, cmp.Or(fmt.Errorf("%s: has numbers of shape %s, but %w", name, t.Shape, err), t.Storage.Close())
	}
	return operand.Dense(name, t.Stored, shape, t.Storage), t.Natural, nil
}

type progressWriter func(bytes int64)

func (tell progressWriter) Write(data []byte) (int, error) {
	tell(int64(len(data)))
	return len(data), nil
}

func parseLineCount(digits string) (*int64, error) {
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n < 0 {
		return nil, errors.New("write a whole number from 0 up")
	}
	return &n, nil
}

func parseSeparator(typed string) (byte, error) {
	separator, err := text.ParseDelimiter(typed)
	if err != nil {
		return 0, err
	} else if len(separator) > 1 {
		return 0, errors.New("write an ASCII character")
	}
	return separator[0], nil
}

func parseDecimalMark(typed string) (byte, error) {
	switch strings.ToLower(typed) {
	case "point", ".":
		return '.', nil
	case "comma", ",":
		return ',', nil
	}
	return 0, errors.New("write point or comma")
}
