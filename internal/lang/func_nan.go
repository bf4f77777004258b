package lang

import (
	"math"

	"tensorctl/internal/tensor"
)

var nanFunctions = []Function{{
	Signature: "nansum(a, axis=None, dtype=None, *, keepdims=False, initial=None, where=None)",
	Summary:   "The sum of the elements that are not NaN",
	Example:   "nansum([1, nan, 3])",
	formula:   "a = asarray(a); where(isnan(a), False, a).sum(axis, dtype, keepdims=keepdims, initial=initial, where=where)",
}, {
	Signature: "nanmean(a, axis=None, dtype=None, *, keepdims=False, where=True)",
	Summary:   "The average of the elements that are not NaN",
	Example:   "nanmean([1, nan, 3])",
	body:      func(c *call) value { return moment(c, "y = m.astype(mean(a, dtype=dtype).dtype)") },
}, {
	Signature: "nanvar(a, axis=None, dtype=None, *, ddof=0, keepdims=False, where=True)",
	Summary:   "The variance of the elements that are not NaN",
	Example:   "nanvar([1, nan, 3])",
	body:      func(c *call) value { return moment(c, nanVariance+"y = v.astype(t)") },
}, {
	Signature: "nanstd(a, axis=None, dtype=None, *, ddof=0, keepdims=False, where=True)",
	Summary:   "The standard deviation of the elements that are not NaN",
	Example:   "nanstd([1, nan, 3], ddof=1)",
	body:      func(c *call) value { return moment(c, nanVariance+"y = sqrt(v).astype(t)") },
}, {
	Signature: "nanmin(a, axis=None, *, keepdims=False)",
	Summary:   "The least element that is not NaN, or NaN if there is none",
	Example:   "nanmin([2, nan, 3])",
	body:      func(c *call) value { return skippingNaN(c, "amin", math.Inf(1), nanIfNone) },
}, {
	Signature: "nanmax(a, axis=None, *, keepdims=False)",
	Summary:   "The greatest element that is not NaN, or NaN if there is none",
	Example:   "nanmax([2, nan, 3])",
	body:      func(c *call) value { return skippingNaN(c, "amax", math.Inf(-1), nanIfNone) },
}, {
	Signature: "nanargmin(a, axis=None, *, keepdims=False)",
	Summary:   "The index of the first least element that is not NaN",
	Example:   "nanargmin([nan, 2, 3])",
	body:      func(c *call) value { return skippingNaN(c, "argmin", math.Inf(1), failIfNone) },
}, {
	Signature: "nanargmax(a, axis=None, *, keepdims=False)",
	Summary:   "The index of the first greatest element that is not NaN",
	Example:   "nanargmax([nan, 2, 3])",
	body:      func(c *call) value { return skippingNaN(c, "argmax", math.Inf(-1), failIfNone) },
}}

// moment runs a formula that makes y of n and m: the number and the float64 mean of the elements that are not NaN.
// All three keep the reduced axes.
func moment(c *call, formula string) value {
	if dtype := c.dtype(); dtype != 0 && dtype.Kind() < tensor.Floating {
		c.failOn("dtype", "dtype=%s is not supported for %s; leave it out, and cast the result", dtype, c.callee.name)
	}
	before := `a = asarray(a); kept = ~isnan(a) & broadcast_to(asarray(where, bool), a.shape); n = kept.sum(axis, keepdims=True)
m = where(kept, a, False).sum(axis, result_type(a, f64), keepdims=True) / n; `
	if a := c.array("a"); a.DType.Kind() < tensor.Floating && a.Shape.Count() > 0 && !c.named["where"].given {
		// Every element is kept, so none need be counted.
		before = "a = asarray(a); kept = True; m = a.sum(axis, f64, keepdims=True); n = int64(a.size // m.size); m = m / n; "
	}
	return c.formula(before+formula+"; y if keepdims else y.squeeze(axis)", nil)
}

// nanVariance gives v, the variance in float64, and t, the dtype that it is to have.
const nanVariance = `d = where(kept, a - m, 0); t = var(a, dtype=dtype).dtype
v = where(n > max(ddof, 0), (d * conj(d)).real.sum(axis, keepdims=True) / (n - ddof), nan); `

// These say what becomes of y, a reduction, where a line has nothing but NaN.
const (
	nanIfNone  = "where(none, nan, y)"
	failIfNone = `assert not none.any(), "the elements along the axis are all NaN somewhere, so there is no such index"; y`
)

// skippingNaN applies a reduction to the argument a with a loser in the place of each NaN.
func skippingNaN(c *call, reduction string, loser float64, ifNone string) value {
	names := scope{"f": callable{Function: c.e.functions[reduction], name: c.callee.name}, "loser": floatValue(loser)}
	if c.array("a").DType.Kind() < tensor.Floating {
		return c.formula("f(a, axis, keepdims=keepdims)", names)
	}
	const before = `a = asarray(a); y = f(where(isnan(a), loser, a), axis, keepdims=keepdims)
none = isnan(a).all(axis, keepdims=keepdims); `
	return c.formula(before+ifNone, names)
}
