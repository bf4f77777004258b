package lang

import (
	"math"
	"slices"

	"tensorctl/internal/array"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

var quantileFunctions = []Function{{
	Signature: "median(a, axis=None, *, keepdims=False)",
	Summary:   "The middle element in sorted order, or the mean of the middle two",
	Example:   "median([[1, 9, 2], [4, 6, 5]], axis=1)",
	body:      median(false),
}, {
	Signature: `percentile(a, q, axis=None, *, method="linear", keepdims=False)`,
	Summary:   "The values below which q percent of the elements lie",
	Example:   "percentile(arange(11), [50, 95])",
	body:      quantile(100, false),
}, {
	Signature: `quantile(a, q, axis=None, *, method="linear", keepdims=False)`,
	Summary:   "The values below which a share q of the elements lie",
	Example:   `quantile([1, 2, 3, 4], 0.5, method="lower")`,
	body:      quantile(1, false),
}, {
	Signature: "nanmedian(a, axis=None, *, keepdims=False)",
	Summary:   "The median of the elements that are not NaN",
	Example:   "nanmedian([1, nan, 4])",
	body:      median(true),
}, {
	Signature: `nanpercentile(a, q, axis=None, *, method="linear", keepdims=False)`,
	Summary:   "The percentiles of the elements that are not NaN",
	Example:   "nanpercentile([1, nan, 5], 25)",
	body:      quantile(100, true),
}, {
	Signature: `nanquantile(a, q, axis=None, *, method="linear", keepdims=False)`,
	Summary:   "The quantiles of the elements that are not NaN",
	Example:   "nanquantile([1, nan, 5], 0.25)",
	body:      quantile(1, true),
}}

// ranking is the sorted lines that a call takes its order statistics from.
type ranking struct {
	c        *call
	lines    *array.Array // they are along its last axis
	sorted   *array.Array // likewise
	shape    tensor.Shape // of the result, with one value for each line
	skipsNaN bool
}

func newRanking(c *call, skipsNaN bool) ranking {
	a := c.array("a")
	lines, shape := reducedLines(c, must(c.Convert(a, a.DType.Arithmetic())))
	axis := len(lines.Shape) - 1
	isFloat := lines.DType.Kind() == tensor.Floating
	return ranking{c, lines, must(c.Sort(lines, axis, false)), shape, skipsNaN && isFloat}
}

func (r ranking) length() int64 { return r.sorted.Shape[len(r.sorted.Shape)-1] }

// floatDType returns the dtype of a value that lies between two elements.
func (r ranking) floatDType() tensor.DType {
	if r.sorted.DType.Kind() == tensor.Floating {
		return r.sorted.DType
	}
	return tensor.Float64
}

// last returns the index of the last element that counts in each line.
func (r ranking) last() value {
	if !r.skipsNaN {
		return intValue(r.length() - 1)
	}
	return r.c.formula("maximum((s == s).sum(-1, keepdims=True) - 1, 0)", scope{"s": fresh(r.sorted)})
}

// maxPicked is the most places that a sort picks by itself, so that the sorted lines need not be stored.
const maxPicked = 1 << 10

// at returns the elements at each of some equally long lists of whole-numbered places, which are along the last axis.
// NaN wins unless it is skipped.
func (r ranking) at(lists ...value) []value {
	c, names, picked := r.c, scope{"s": fresh(r.sorted)}, "take(s, int64(places), -1)"
	if r.skipsNaN {
		picked = "take_along_axis(s, int64(places), -1)"
	} else if n := length(lists[0]) * int64(len(lists)); n > 0 && n < min(r.length()/2, maxPicked) {
		names["lists"] = newSequence(lists, false)
		withLast := c.e.array(c.formula("concatenate([int64(concatenate(lists)), [s.shape[-1] - 1]])", names))
		names["s"], picked = fresh(must(c.SortedAt(r.lines, withLast))), "s[..., i * len(places):][..., :len(places)]"
	}
	if !r.skipsNaN && r.sorted.DType.Kind() == tensor.Floating {
		picked = "where(isnan(s[..., -1:]), s[..., -1:], " + picked + ")"
	}
	elements := make([]value, len(lists))
	for i, places := range lists {
		names["i"], names["places"] = intValue(int64(i)), places
		elements[i] = c.formula(picked, names)
	}
	return elements
}

// nan returns the result for lines that have no elements.
func (r ranking) nan(shape tensor.Shape) value {
	return fresh(must(r.c.Fill(literal.Float(math.NaN()), r.floatDType(), shape)))
}

func median(skipsNaN bool) func(*call) value {
	return func(c *call) value {
		r := newRanking(c, skipsNaN)
		middle := fresh(r.sorted) // the mean of no elements is NaN, with a warning
		if r.length() > 0 {
			middle = fresh(c.e.array(r.at(c.formula("(last + arange(2)) // 2", scope{"last": r.last()}))[0]))
		}
		return fresh(must(c.Reshape(c.e.array(c.formula("middle.mean(-1)", scope{"middle": middle})), r.shape)))
	}
}

// roundings are the methods that pick one element, each with how it rounds a place between two.
var roundings = map[string]string{"lower": "floor", "higher": "ceil", "nearest": "round"}

// interpolation is NumPy's, which is exact at both ends.
const interpolation = `
step = high - low
where(share < 0.5, low + step * share.astype(dtype), high - step * (1 - share).astype(dtype))`

// quantile takes q in units of which the whole has so many.
func quantile(whole int64, skipsNaN bool) func(*call) value {
	return func(c *call) value {
		method := c.choice("method", "linear", "lower", "higher", "nearest", "midpoint")
		shares, r := sharesOf(c, whole), newRanking(c, skipsNaN)
		shape := slices.Concat(c.array("q").Shape, r.shape)
		if r.length() == 0 {
			if !skipsNaN {
				c.failOn("a", "an empty axis has no %s", c.callee.name)
			}
			return r.nan(shape)
		}
		places := c.e.array(c.formula("last * shares", scope{"last": r.last(), "shares": fresh(shares)}))
		var result value
		switch {
		case roundings[method] != "":
			result = r.at(fresh(c.e.operate(roundings[method], places)))[0]
		case method == "linear" && shares.DType.Kind() != tensor.Floating:
			result = r.at(fresh(places))[0]
		default:
			result = r.between(places, method == "midpoint")
		}
		result = c.formula("moveaxis(result, -1, 0)", scope{"result": result})
		return fresh(must(c.Reshape(c.e.array(result), shape)))
	}
}

// sharesOf returns the argument q along one axis, from 0 to 1.
func sharesOf(c *call, whole int64) *array.Array {
	q := must(c.Reshape(c.array("q"), tensor.Shape{-1}))
	names := scope{"q": fresh(q), "whole": intValue(whole)}
	if q.DType.Kind() == tensor.Complex || !c.e.truth(c.formula("((q >= 0) & (q <= whole)).all()", names), "") {
		c.failOn("q", "q must be from 0 to %d for %s", whole, c.callee.name)
	}
	if whole == 1 && q.DType.Kind() != tensor.Floating {
		return must(c.Convert(q, tensor.Int64))
	}
	// NumPy goes on in q's dtype, in which a place in a long line could be far out.
	return c.e.operate("div", must(c.Convert(q, tensor.Float64)), intValue(whole).Array)
}

// between returns the values at places that may lie between two elements.
func (r ranking) between(places *array.Array, halfway bool) value {
	c, dtype := r.c, r.floatDType()
	// A Python number adopts the elements' dtype, and any other q has its own.
	if q := c.array("q"); q.Literal() == nil || len(q.Shape) > 0 {
		dtype = tensor.Float64
		if q.DType.Kind() == tensor.Floating {
			dtype = tensor.Promote(q.DType, r.sorted.DType)
		}
	}
	names := scope{"places": fresh(must(c.Convert(places, tensor.Float64))), "last": r.last(), "dtype": c.e.dtypeValue(dtype)}
	names["share"] = c.formula("places - floor(places)", names)
	if halfway {
		names["share"] = c.formula("ceil(share) / 2", names)
	}
	ends := r.at(c.formula("floor(places)", names), c.formula("minimum(floor(places) + 1, last)", names))
	names["low"], names["high"] = ends[0], ends[1]
	if r.sorted.DType.Kind() != tensor.Floating {
		names["low"], names["high"] = c.formula("low.astype(dtype)", names), c.formula("high.astype(dtype)", names)
	}
	return c.formula(interpolation, names)
}
