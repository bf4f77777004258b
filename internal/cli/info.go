package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/spf13/cobra"

	"tensorctl/internal/npy"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
	"tensorctl/internal/text"
)

func (a *app) infoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info IN...",
		Short: "Show dtype, shape and size, from the header alone",
		Long: `Show each tensor's dtype, shape and size, from its header alone.

A bad file is reported and the rest are still shown; the exit status is then 2.`,
		Example: `  tensorctl arange 12 --shape 3,4 -o a.npy && tensorctl info a.npy --json`,
		Args:    operands(1, math.MaxInt),
	}
	asJSON := cmd.Flags().Bool("json", false, "write one JSON object a line")

	cmd.RunE = func(_ *cobra.Command, args []string) (failed error) {
		pathWidth := 0
		for _, arg := range args {
			pathWidth = max(pathWidth, len([]rune(text.Printable(arg))))
		}
		for _, arg := range args {
			in, err := a.operands.Open(arg)
			_ = a.operands.Close() // or thousands of files would be open at once
			switch {
			case err != nil:
				a.say(err.Error())
				failed = errReported
				continue
			case *asJSON:
				err = json.NewEncoder(a.stdout).Encode(describe(arg, in[0].Header))
			default:
				_, err = fmt.Fprintf(a.stdout, "%-*s  %s\n", pathWidth, text.Printable(arg), summarize(in[0].Header))
			}
			if err != nil {
				return source.Named("standard output", err)
			}
		}
		return failed
	}
	return cmd
}

// description is a line of info --json.
type description struct {
	Path      text.String `json:"path"`
	DType     text.String `json:"dtype"`
	Shape     []int64     `json:"shape"`
	Order     string      `json:"order"`
	ByteOrder string      `json:"byte_order"`
	Bytes     int64       `json:"nbytes"`
}

func describe(path string, h npy.Header) description {
	byteOrder := "little"
	if h.Type.BigEndian {
		byteOrder = "big"
	}
	return description{
		Path: text.String(path), DType: text.String(h.Type.String()), Shape: append([]int64{}, h.Shape...),
		Order: h.Order.String(), ByteOrder: byteOrder, Bytes: h.Bytes(),
	}
}

func summarize(h npy.Header) string {
	parts := []string{fmt.Sprintf("%-10s", text.Printable(h.Type.String())), h.Shape.String(), byteSize(h.Bytes())}
	if h.Order == tensor.Fortran {
		parts = append(parts, "Fortran order")
	}
	if h.Type.BigEndian {
		parts = append(parts, "big-endian")
	}
	return strings.Join(parts, "  ")
}

func byteSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	power := (bits.Len64(uint64(bytes)) - 1) / 10
	return fmt.Sprintf("%.1f %ciB", math.Ldexp(float64(bytes), -10*power), " KMGTPE"[power])
}
