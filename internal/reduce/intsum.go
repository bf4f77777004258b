package reduce

import (
	"fmt"
	"math/big"

	"tensorctl/internal/convert"
	"tensorctl/internal/kernel"
	"tensorctl/internal/literal"
	"tensorctl/internal/tensor"
)

// overflows is the sums that did not fit 64 bits.
type overflows struct {
	count int64
	first string // the problem with it
}

// integerSum is exact. What does not fit the result follows the overflow policy.
func integerSum(r *reducer) method {
	m := method{wide: widest(r.in.DType), natural: widest(r.in.DType)}
	var folding intSums
	if m.natural == tensor.Int64 {
		folding.signed = -1
	}
	switch {
	case r.Want.Kind() >= tensor.Floating:
		m.wide = tensor.Float64
	case r.Want.Size() == 8:
		m.wide = r.Want
	}
	widen := func(b *convert.Builder, v convert.Value) []kernel.Value {
		return []kernel.Value{b.Cast(v, m.natural, convert.Wrap).Re}
	}
	return by(r, m, widen, folding, func(words []uint64, sums [][]intSum) (err error) {
		for i := 0; i < len(words) && err == nil; i++ {
			words[i], err = r.narrow(sums[0][i], i)
		}
		return err
	})
}

// narrow returns a band's i'th sum as an element of the wide dtype.
func (r *reducer) narrow(s intSum, i int) (uint64, error) {
	switch signed := int64(s.low); {
	case r.wide == tensor.Int64 && s.high == signed>>63, r.wide == tensor.Uint64 && s.high == 0:
		return s.low, nil
	case r.wide == tensor.Float64 && s.high == signed>>63 && -1<<53 < signed && signed < 1<<53:
		return floatWord(float64(signed)), nil
	case r.wide == tensor.Float64:
		return floatWord(literal.Number{Int: s.big()}.RealFor(r.Want)), nil
	}

	if r.overflowed.count++; r.overflowed.count == 1 {
		r.overflowed.first = r.describe(s.big(), i)
	}
	switch least, greatest := r.wide.Limits(); {
	case r.Overflow == convert.Error:
		return 0, fmt.Errorf("%s; take it as a float with --dtype f64, or allow it with --overflow warn, wrap or saturate", r.overflowed.first)
	case r.Overflow == convert.Saturate && s.high < 0:
		return uint64(least), nil
	case r.Overflow == convert.Saturate:
		return greatest, nil
	}
	return s.low, nil
}

func (r *reducer) describe(sum *big.Int, i int) string {
	at := ""
	if index := r.index(i); len(index) > 0 {
		at = " at index " + index.String()
	}
	return fmt.Sprintf("%s: %s%s does not fit %s", r.name, sum, at, r.wide)
}

func (r *reducer) warnOfOverflow() {
	if r.overflowed.count > 0 && r.Overflow == convert.Warn {
		r.Warn(fmt.Sprintf("%s; %d of %d sums overflowed and wrapped; take them as floats with --dtype f64, or choose --overflow wrap, saturate or error",
			r.overflowed.first, r.overflowed.count, r.results.Shape.Count()))
	}
}
