// Package compare judges a tensor against the one that was expected, in constant
// memory, and measures how they differ.
package compare

import (
	"errors"
	"math/big"
	"strings"

	"tensorctl/internal/literal"
	"tensorctl/internal/tensor"
)

// Rule says what counts as a match. With the zero value, all values must be
// equal. A nil field was not given.
type Rule struct {
	Atol, Rtol *float64
	ULP        *uint64
	Close      bool
	Bitwise    bool

	MinCosine, MaxNMSE *float64
	MaxMismatch        Budget

	IgnoreDType, IgnoreShape bool
}

// Check refuses a rule that contradicts itself.
func (r Rule) Check() error {
	if r.Bitwise && r.tolerant() {
		return errors.New("--bitwise allows no difference, so it cannot go with --atol, --rtol, --close or --ulp; choose one kind")
	}
	return nil
}

func (r Rule) tolerant() bool { return r.Atol != nil || r.Rtol != nil || r.ULP != nil || r.Close }

func (r Rule) judgesWhole() bool { return r.MinCosine != nil || r.MaxNMSE != nil }

// Tolerance is what a rule asks of each element of a pair of dtypes.
type Tolerance struct {
	Atol, Rtol float64
	ULP        *uint64
	Bitwise    bool
	// Unlimited lets any two finite elements pass.
	Unlimited bool
}

// Tolerance settles what --close means for the narrower dtype.
func (r Rule) Tolerance(narrower tensor.DType) Tolerance {
	t := Tolerance{ULP: r.ULP, Bitwise: r.Bitwise, Unlimited: r.judgesWhole() && !r.tolerant() && !r.Bitwise}
	if r.Close {
		defaults := torchTolerances[narrower.Part()]
		t.Atol, t.Rtol = defaults.Atol, defaults.Rtol
	}
	if r.Atol != nil {
		t.Atol = *r.Atol
	}
	if r.Rtol != nil {
		t.Rtol = *r.Rtol
	}
	return t
}

// torchTolerances are the defaults of torch.testing.assert_close, which has none for integers.
var torchTolerances = map[tensor.DType]Tolerance{
	tensor.Float16:  {Rtol: 1e-3, Atol: 1e-5},
	tensor.BFloat16: {Rtol: 1.6e-2, Atol: 1e-5},
	tensor.Float32:  {Rtol: 1.3e-6, Atol: 1e-5},
	tensor.Float64:  {Rtol: 1e-7, Atol: 1e-7},
}

// Narrower returns the real dtype of whichever has fewer significant bits, and
// the floating one in a tie.
func Narrower(a, b tensor.DType) tensor.DType {
	a, b = min(a.Part(), b.Part()), max(a.Part(), b.Part())
	if a.Digits() < b.Digits() {
		return a
	}
	return b
}

// Budget is how many elements may fail: a count, or a share of them all.
type Budget struct {
	count   int64
	percent *big.Rat // exact, or 0.07% of 10000 would be less than 7
}

// ParseBudget reads 12 or 0.5%.
func ParseBudget(text string) (Budget, error) {
	digits, share := strings.CutSuffix(text, "%")
	if n, _ := literal.ParseNumber(digits); n.Kind == tensor.Integer || n.Kind == tensor.Floating {
		switch exact := n.Exact(); {
		case exact == nil || exact.Sign() < 0:
		case share && n.Re <= 100:
			return Budget{percent: exact}, nil
		case !share && exact.IsInt() && exact.Num().IsInt64():
			return Budget{count: exact.Num().Int64()}, nil
		}
	}
	return Budget{}, errors.New("write a count such as 12, or a share from 0% to 100%")
}

// Of returns how many of so many elements may fail.
func (b Budget) Of(elements int64) int64 {
	if b.percent == nil {
		return b.count
	}
	share := new(big.Rat).Mul(b.percent, big.NewRat(elements, 100))
	return new(big.Int).Quo(share.Num(), share.Denom()).Int64()
}
