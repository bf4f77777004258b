package compare

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync"

	"tensorctl/internal/kernel"
	"tensorctl/internal/plot"
	"tensorctl/internal/reduce"
	"tensorctl/internal/tensor"
	"tensorctl/internal/text"
)

const mostWorst = 5

// measurement gathers the figures from tiles that come in any order.
type measurement struct {
	reduce.Folder
	kind    Kind
	shape   tensor.Shape
	picture *plot.Grid // optional

	mu sync.Mutex
	findings
}

// findings are what some tiles showed. Merging them rounds nothing.
type findings struct {
	maxAbs, maxRel, maxExcess float64
	maxULP                    uint64
	// The sums of the squares of each side and of the errors, and of the sides' products.
	actual, expected, errors, products reduce.Exact
	worst                              []Element
	region                             region
}

func (f findings) merge(other findings) findings {
	worst := slices.SortedFunc(slices.Values(append(f.worst, other.worst...)), worseFirst)
	return findings{
		max(f.maxAbs, other.maxAbs), max(f.maxRel, other.maxRel), max(f.maxExcess, other.maxExcess), max(f.maxULP, other.maxULP),
		f.actual.Add(other.actual), f.expected.Add(other.expected), f.errors.Add(other.errors), f.products.Add(other.products),
		worst[:min(len(worst), mostWorst)], f.region.merge(other.region),
	}
}

func (m *measurement) take(start int64, out [][]byte) {
	t := m.kind.tile(out)
	if m.picture != nil {
		run := plot.Run{Start: start, Actual: t.sizes[0], Expected: t.sizes[1], Error: t.abs, Failed: t.suspect, Unlike: t.unlike}
		if m.kind.Tolerance.Unlimited {
			run.Failed = t.unlike
		}
		m.picture.Add(run)
	}
	found := findings{
		maxAbs: m.CPU.Greatest(t.abs), maxRel: m.CPU.Greatest(t.rel), maxExcess: m.CPU.Greatest(t.excess), maxULP: slices.Max(t.ulp),
		worst: m.worstOf(start, t), region: regionOf(m.shape, start, t.suspect),
	}
	m.addSums(&found, t) // last, since it may scale the numbers
	m.mu.Lock()
	defer m.mu.Unlock()
	m.findings = m.merge(found)
}

func (m *measurement) addSums(found *findings, t tile) {
	for _, part := range t.parts {
		actual, x := m.Squares(part[0])
		expected, y := m.Squares(part[1])
		found.actual, found.expected = found.actual.Add(actual), found.expected.Add(expected)
		found.products = found.products.Add(m.Dot(x, y))
	}
	if math.IsInf(found.maxAbs, 0) {
		// An error too large for a float64 is no small difference, so nothing cancels here.
		found.errors = found.actual.Add(found.expected).Sub(found.products.Add(found.products))
	} else {
		found.errors, _ = m.Squares(t.abs)
	}
}

func (e Element) severity() float64 { return severity(e.Unlike, e.Abs) }

func severity(unlike bool, abs float64) float64 {
	switch {
	case unlike:
		return math.Inf(1)
	case abs > math.MaxFloat64:
		return math.MaxFloat64
	}
	return abs
}

func worseFirst(a, b Element) int {
	return cmp.Or(cmp.Compare(b.severity(), a.severity()), cmp.Compare(a.Flat, b.Flat))
}

// worst looks at every stride'th element for those above a severity.
func (t tile) worst(start int64, stride int, toBeat float64) (worst []Element) {
	for i := 0; i < len(t.suspect); i += stride {
		// The error is tested first because that is easier to predict.
		if severity(t.unlike[i] != 0, t.abs[i]) <= toBeat || t.suspect[i] == 0 {
			continue
		}
		e := Element{Flat: start + int64(i), Unlike: t.unlike[i] != 0, Abs: t.abs[i], Rel: t.rel[i], ULP: t.ulp[i]}
		at, _ := slices.BinarySearchFunc(worst, e, worseFirst)
		if worst = slices.Insert(worst, at, e); len(worst) >= mostWorst {
			worst, toBeat = worst[:mostWorst], worst[mostWorst-1].severity()
		}
	}
	return worst
}

func (m *measurement) worstOf(start int64, t tile) []Element {
	if bytes.IndexByte(t.suspect, 1) < 0 {
		return nil
	}
	// A sample sets the bar, or errors that rise steadily would each enter the list.
	bar := -1.0
	if sample := t.worst(start, 128, bar); len(sample) == mostWorst {
		bar = math.Nextafter(sample[mostWorst-1].severity(), bar)
	}
	worst := t.worst(start, 1, bar)
	for i, e := range worst {
		value := func(dtype tensor.DType, elements []byte) text.Value {
			return text.Value{DType: dtype, Bytes: bytes.Clone(elements[int(e.Flat-start)*dtype.Size():][:dtype.Size()])}
		}
		worst[i].Actual, worst[i].Expected = value(m.kind.Actual, t.actual), value(m.kind.Expected, t.expected)
	}
	return worst
}

// figures is called when every tile has been taken.
func (m *measurement) figures(tallies []kernel.Tally) *Figures {
	f := identical
	switch nan := math.NaN(); {
	case tallies[unequalCheck].Count == 0:
	case tallies[finitePairCheck].Count == 0:
		f = Figures{MaxAbs: nan, MaxRel: nan, NeededAtol: nan, Cosine: nan, NMSE: nan, NormRatio: nan}
	default:
		f = Figures{
			MaxAbs: m.maxAbs, MaxRel: m.maxRel, MaxULP: m.maxULP, NeededAtol: m.maxExcess,
			Cosine: min(m.products.Mul(m.products).RootOver(m.actual.Mul(m.expected)), 1),
			NMSE:   m.errors.Over(m.expected), NormRatio: m.actual.RootOver(m.expected),
		}
		if m.products.Sign() < 0 {
			f.Cosine = -f.Cosine
		}
	}
	f.Mismatches, f.Unlike, f.Worst = tallies[failedCheck].Count, tallies[unlikeCheck].Count, m.worst
	if f.Mismatches > 0 {
		f.First = m.shape.Unravel(tallies[failedCheck].First)
		if !m.kind.Tolerance.Unlimited {
			f.Region = m.region.box()
		}
	}
	return &f
}
