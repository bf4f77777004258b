package expr

import (
	"errors"
	"strings"
	"testing"

	"tensorctl/internal/formula"
	"tensorctl/internal/operand"
	"tensorctl/internal/source"
	"tensorctl/internal/tensor"
)

// An expression is built, or refused with a place in it.
func FuzzExpression(f *testing.F) {
	for _, text := range []string{
		"(f32(x)/255 - [.4, .5])/0.2", "where(0 < x <= pi, x ** -1j, ~u8(x))", "clip(x, 1 << 70, 2**4096 // 3 % 0)", "not(x) + np.数",
	} {
		for dtype := range uint8(3) {
			f.Add(text, 5*dtype)
		}
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		dtype := tensor.DTypes()[int(choice)%len(tensor.DTypes())]
		formed := formula.New(0, func(string) {})
		x, err := formed.Operand(operand.Dense("x", dtype, tensor.Shape{2}, source.Memory(nil)))
		if err != nil {
			t.Fatal(err)
		}
		e, err := Parse(text, []string{"x"})
		if err != nil && strings.Contains(err.Error(), "does not use it") {
			e, err = Parse(text, nil)
		}
		if err == nil {
			_, err = e.Build(formed, []formula.Term{x})
		}
		if mistake, placed := errors.AsType[*Error](err); err != nil && (!placed || strings.Count(mistake.Excerpt(), "\n") != 2) {
			t.Fatalf("got %v", err)
		}
	})
}
