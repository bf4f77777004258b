package lang

import (
	"math"
	"slices"

	"tensorctl/internal/array"
	"tensorctl/internal/tensor"
	"tensorctl/internal/tensor/literal"
)

var searchingFunctions = []Function{{
	Signature: "nonzero(a)", method: plainMethod,
	Summary: "For each axis, the indexes of the elements that are not zero",
	Example: "nonzero([0, 7, 0, 9])[0]",
	body: func(c *call) value {
		a := c.array("a")
		if len(a.Shape) == 0 {
			c.failOn("a", "a 0-d tensor has no axis to give indexes on; add one with atleast_1d")
		}
		return unraveled(c, c.e.nonzero(a), tensor.Dense(a.Shape, tensor.C))
	},
}, {
	Signature: "flatnonzero(a)",
	Summary:   "The positions, in C order, of the elements that are not zero",
	Example:   "flatnonzero([[0, 7], [9, 0]])",
	body:      func(c *call) value { return fresh(c.e.nonzero(c.array("a"))) },
}, {
	Signature: "argwhere(a)",
	Summary:   "The index of each element that is not zero, one in a row",
	Example:   "argwhere([[0, 7], [9, 0]])",
	formula:   "stack(nonzero(a), axis=1) if ndim(a) else flatnonzero(a)[:, None][:, :0]",
}, {
	Signature: "count_nonzero(a, axis=None, *, keepdims=False)",
	Summary:   "How many elements are not zero",
	Example:   "count_nonzero([[0, 7], [9, 1]], axis=1)",
	formula:   "asarray(a, bool).sum(axis, keepdims=keepdims)",
}, {
	Signature: `searchsorted(a, v, side="left", sorter=None)`, method: plainMethod,
	Summary: "For each value of v, the index at which it belongs in a sorted vector",
	Example: "searchsorted([1, 3, 5], [3, 4])",
	body: func(c *call) value {
		a := c.array("a")
		if c.has("sorter") {
			a = c.e.array(c.formula(`assert shape(sorter) == shape(a), "sorter must have the shape of a"; take(a, sorter, 0)`, nil))
		}
		return fresh(must(c.Search(a, c.array("v"), c.choice("side", "left", "right") == "right")))
	},
}, {
	Signature: "digitize(x, bins, right=False)",
	Summary:   "For each element, the number of the bin that it falls in, between edges that rise or fall",
	Example:   "digitize([0.5, 1, 7], [0, 1, 2])",
	formula: `bins = asarray(bins); assert bins.ndim == 1, "bins must have one axis"
rising = bool(~(bins[:-1] > bins[1:]).any()); assert rising or ~(bins[:-1] < bins[1:]).any(), "bins must rise or fall all the way; sort them"
side = "left" if right else "right"
searchsorted(bins, x, side) if rising else len(bins) - searchsorted(bins[::-1], x, side)`,
}, {
	Signature: "interp(x, xp, fp, left=None, right=None)",
	Summary:   "The values at x of the straight lines through the points xp, fp, where xp rises",
	Example:   "interp([0.5, 3], [0, 1, 2], [10, 20, 0])",
	body: func(c *call) value {
		// Like NumPy, it tries from the other end of a line where an infinity spoils the first try.
		const formula = `x = float64(x); xp = float64(xp); fp = asarray(fp); fp = asarray(fp, result_type(fp, float64))
assert xp.ndim == 1 and xp.shape == fp.shape and len(xp), "xp and fp must be vectors of one length, with at least one point"
assert ~(xp[:-1] > xp[1:]).any(), "xp must rise; sort the points by it"
after = searchsorted(xp, x, "right"); i = maximum(after - 1, 0); j = minimum(after, len(xp) - 1)
x0, x1, y0, y1 = take(xp, i), take(xp, j), take(fp, i), take(fp, j)
slope = (y1 - y0) / (x1 - x0); y = slope * (x - x0) + y0
y = where(isnan(y) & ~isnan(x), where(y0 == y1, y0, slope * (x - x1) + y1), y)
where(x < xp[0], left if has_left else fp[0], where(x > xp[-1], right if has_right else fp[-1], where(x == x0, y0, y)))`
		return c.formula(formula, scope{"has_left": boolValue(c.has("left")), "has_right": boolValue(c.has("right"))})
	},
}, {
	Signature: "bincount(x, /, weights=None, minlength=0)",
	Summary:   "How often each integer from 0 up occurs, or the sum of its weights",
	Example:   "bincount([1, 3, 1])",
	body:      bincount,
}, {
	Signature: "histogram(a, bins=10, range=None, density=False, weights=None)",
	Summary:   "How many elements fall in each bin, and the edges of the bins",
	Example:   "histogram([1, 2, 2, 9], bins=4)[0]",
	body:      histogram,
}}

func bincount(c *call) value {
	x, length := c.array("x"), natural(c, "minlength")
	if len(x.Shape) != 1 {
		c.failOn("x", "bincount takes a tensor with one axis, but this has shape %s; flatten it with ravel", x.Shape)
	}
	must(c.Below(x, math.MaxInt64)) // it must be integers
	if x.Shape[0] > 0 {
		c.e.checkAssertions(false) // they may guard this computation
		extreme := func(name string, a *array.Array) literal.Number {
			return must(c.Values(false, must(c.Reduce(a, array.Reduction{Name: name}))))[0][0]
		}
		// Taken as unsigned, a negative number is greater than all others, so one pass finds either.
		bits := x
		if x.DType.Signed() {
			bits = must(c.Bitcast(x, x.DType.Unsigned()))
		}
		greatest := extreme("max", bits)
		if x.DType.Signed() && greatest.Int.BitLen() == 8*x.DType.Size() {
			c.failOn("x", "bincount cannot count a negative number, such as %s; subtract the least element first", extreme("min", x).Text)
		}
		length = max(length, min(clamped(greatest), math.MaxInt64-1)+1)
	}
	return fresh(binned(c, must(c.Convert(x, tensor.Int64)), length, tensor.Float64))
}

// binned counts the elements in each of so many bins, or adds up the call's weights for them in a dtype.
func binned(c *call, bins *array.Array, length int64, dtype tensor.DType) *array.Array {
	if !c.has("weights") {
		return must(c.Count(bins, length))
	}
	weights := c.array("weights")
	switch {
	case !slices.Equal(weights.Shape, bins.Shape):
		c.failOn("weights", "the weights have shape %s, but need the elements' shape %s", weights.Shape, bins.Shape)
	case weights.DType.Kind() == tensor.Complex:
		c.failOn("weights", "complex weights are not supported; count .real and .imag apart")
	}
	weights = must(c.Convert(weights, dtype))
	zeros := must(c.Broadcast(must(c.Convert(intValue(0).Array, dtype)), tensor.Shape{length}))
	return must(c.AddAt(zeros, bins, weights))
}

func histogram(c *call) value {
	a := must(c.Convert(c.array("a"), 0))
	if a.DType == tensor.Bool {
		a = must(c.Convert(a, tensor.Uint8))
	}
	names := scope{"a": fresh(a)}
	names["edges"] = binEdges(c, names)
	dtype, sumType := tensor.Int64, tensor.Int64
	if c.has("weights") {
		if dtype = c.array("weights").DType.Arithmetic(); dtype.Kind() > tensor.Integer {
			sumType = tensor.Float64
		} else {
			c.formula(`assert abs(float64(weights)).sum() < 2**63, "the sums of these weights may not fit int64; cast them with float64(...)"`, nil)
		}
	}
	// The last bin includes its right edge. What lies outside goes to one more bin at each end.
	bins := c.e.array(c.formula(`searchsorted(edges, a, "right") - (a == edges[-1])`, names))
	names["counts"], names["t"] = fresh(binned(c, bins, length(names["edges"])+1, sumType)), c.e.dtypeValue(dtype)
	return c.formula(`counts = counts[1:-1].astype(t)
counts / float64(edges[1:] - edges[:-1]) / counts.sum() if density else counts, edges`, names)
}

// binEdges takes NumPy's steps, so that the edges have its dtype and round alike.
func binEdges(c *call, names scope) value {
	if _, isRule := c.value("bins").(str); isRule {
		c.failOn("bins", "bins=%.40q is not supported; give the number of bins, or their edges", show(c.value("bins")))
	}
	if len(c.array("bins").Shape) > 0 {
		return c.formula(`edges = asarray(bins); assert edges.ndim == 1 and len(edges), "bins must be a number, or a vector of edges"
assert ~(edges[:-1] > edges[1:]).any(), "the edges in bins must rise; sort them"
edges`, nil)
	}
	if natural(c, "bins") == 0 {
		c.failOn("bins", "bins must be at least 1")
	}
	names["has_range"] = boolValue(c.has("range"))
	return c.formula(`low, high = range if has_range else (a.min(), a.max()) if a.size else (0, 1)
assert isfinite(low) & isfinite(high), "the range of the bins is not finite; give range=(low, high), which leaves out NaN and infinity"
assert low <= high, "the range must be (low, high), with the lesser first"
low, high = (low - 0.5, high + 0.5) if low == high else (low, high)
edges = linspace(low, high, int(bins) + 1, dtype=result_type(low, high, a, 0.0))
assert (edges[:-1] < edges[1:]).all(), "the range is too narrow for so many bins in this dtype; ask for fewer, or cast with float64(...)"
edges`, names)
}
