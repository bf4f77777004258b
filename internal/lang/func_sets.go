package lang

import (
	"tensorctl/internal/array"
	"tensorctl/internal/tensor"
)

var setFunctions = []Function{{
	Signature: "unique(ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, equal_nan=True, sorted=True)",
	Summary:   "The distinct elements or slices in order, and if asked where each is first, which each element is, and how many each has",
	Example:   "unique([3, 1, 3, 2])",
	body:      unique,
}, {
	Signature: "unique_values(x, /)",
	Summary:   "The distinct elements in order, among which each NaN is one",
	Example:   "unique_values([3, 1, 3, 2])",
	formula:   "unique(x, equal_nan=False)",
}, {
	Signature: "unique_counts(x, /)",
	Summary:   "The distinct values, and their counts",
	Example:   "unique_counts([3, 1, 3, 2]).counts",
	body:      uniqueWith("values", "counts"),
}, {
	Signature: "unique_inverse(x, /)",
	Summary:   "The distinct values, and inverse_indices that pick each element from those",
	Example:   "unique_inverse([30, 10, 30]).inverse_indices",
	body:      uniqueWith("values", "inverse_indices"),
}, {
	Signature: "unique_all(x, /)",
	Summary:   "The distinct values, with their first indices, inverse_indices and counts",
	Example:   "unique_all([30, 10, 30]).indices",
	body:      uniqueWith("values", "indices", "inverse_indices", "counts"),
}, {
	Signature: "isin(element, test_elements, assume_unique=False, invert=False)",
	Summary:   "Whether each element is one of the test elements",
	Example:   "isin([1, 2, 3], [3, 1])",
	body:      isIn,
}, {
	Signature: "intersect1d(ar1, ar2, assume_unique=False)",
	Summary:   "The distinct elements that are in both, in order",
	Example:   "intersect1d([1, 3, 4, 3], [3, 1, 2])",
	formula:   "both = sort(concatenate([unique(ar1), unique(ar2)])); both[:-1][both[1:] == both[:-1]]",
}, {
	Signature: "union1d(ar1, ar2)",
	Summary:   "The distinct elements that are in either, in order",
	Example:   "union1d([3, 1], [2, 3])",
	formula:   "unique(concatenate([ar1, ar2], axis=None))",
}, {
	Signature: "setdiff1d(ar1, ar2, assume_unique=False)",
	Summary:   "The distinct elements of the first that are not in the second, in order",
	Example:   "setdiff1d([1, 2, 3, 2], [3])",
	formula:   "first = ravel(ar1) if assume_unique else unique(ar1); first[isin(first, ar2, invert=True)]",
}}

// groupsOfEquals marks where each group starts among the sorted elements s. NaN is last, so only NaN follows it.
const groupsOfEquals = `
differs = s[1:] != s[:-1]
concatenate([ones(s[:1].shape, bool), differs & ~isnan(s[:-1]) if equal_nan else differs])`

// uniqueFields are the formulas for what unique can give. order is the indexes that the sorted elements had.
var uniqueFields = map[string]string{
	"values":          "s[starts]",
	"indices":         "order[starts]",
	"inverse_indices": "inverse = zeros(len(s), int); inverse[order] = cumsum(is_first) - 1; inverse.reshape(input.shape)",
	"counts":          "concatenate([starts[1:], full(starts[:1].shape, len(s))]) - starts",
}

func unique(c *call) value {
	c.bool("sorted") // either way, sorted is right
	fields := []string{"values"}
	for _, option := range [][2]string{{"return_index", "indices"}, {"return_inverse", "inverse_indices"}, {"return_counts", "counts"}} {
		if c.bool(option[0]) {
			fields = append(fields, option[1])
		}
	}
	if !c.has("axis") || len(c.array("ar").Shape) == 1 {
		c.axes("axis", 1)
		return oneOrTuple(distinct(c, "ar", c.bool("equal_nan"), fields))
	}
	return oneOrTuple(distinctSlices(c, fields))
}

func uniqueWith(fields ...string) func(*call) value {
	return func(c *call) value { return namedTuple(fields, distinct(c, "x", false, fields)...) }
}

// distinct returns some of the uniqueFields for an argument.
func distinct(c *call, name string, equalNaN bool, fields []string) []value {
	flat := must(c.Reshape(c.array(name), tensor.Shape{-1}))
	needsOrder := len(fields) > 1 && fields[1] != "counts"
	if dtype := flat.DType; dtype.Kind() == tensor.Integer && dtype.Size() <= 2 && !needsOrder {
		return distinctByCounting(c, flat, fields)
	}
	names := scope{"input": fresh(c.array(name)), "equal_nan": boolValue(equalNaN), "s": fresh(must(c.Sort(flat, 0, false)))}
	// A sort that keeps the indexes takes twice the room, so it is used only where they are needed.
	if needsOrder {
		values, indexes := sortFirst(c, flat, 0, false, flat.Shape[0])
		names["s"], names["order"] = fresh(values), fresh(indexes)
	}
	names["is_first"] = c.formula(groupsOfEquals, names)
	return fieldsOfGroups(c, names, fields)
}

// distinctByCounting is distinct for the values and counts of integers so narrow that each value can have a bin.
func distinctByCounting(c *call, flat *array.Array, fields []string) []value {
	least, _ := flat.DType.Limits()
	names := scope{"flat": fresh(flat), "least": intValue(least)}
	bins := c.e.array(c.formula("int64(flat) - least", names))
	names["counts"] = fresh(must(c.Count(bins, 1<<(8*flat.DType.Size()))))
	names["found"] = c.formula("flatnonzero(counts)", names)
	return []value{c.formula("(found + least).astype(flat.dtype)", names), c.formula("counts[found]", names)}[:len(fields)]
}

// distinctSlices is distinct for the slices of the argument ar along an axis. As in NumPy, one with a NaN equals no other.
func distinctSlices(c *call, fields []string) []value {
	names := scope{"slices": c.formula("moveaxis(ar, axis, 0)", nil)}
	names["rows"] = c.formula("slices.reshape(len(slices), prod(slices.shape[1:]))", names)
	names["order"] = c.formula("lexsort(rows.T[::-1]) if rows.size else arange(len(rows))", names)
	names["input"], names["s"] = names["order"], c.formula("slices[order]", names)
	names["is_first"] = c.formula("r = s.reshape(rows.shape); concatenate([ones(order[:1].shape, bool), (r[1:] != r[:-1]).any(1)])", names)
	items := fieldsOfGroups(c, names, fields)
	items[0] = c.formula("moveaxis(values, 0, axis)", scope{"values": items[0]})
	return items
}

func fieldsOfGroups(c *call, names scope, fields []string) []value {
	names["starts"] = c.formula("flatnonzero(is_first)", names)
	items := make([]value, len(fields))
	for i, field := range fields {
		items[i] = c.formula(uniqueFields[field], names)
	}
	return items
}

// membership looks each element up in a sorted table, by the value wanted, and then compares exactly.
const membership = "table[minimum(searchsorted(table, wanted), len(table) - 1)] == element"

// maxCompared is the most test elements that are quicker to compare one by one than to search.
const maxCompared = 12

func isIn(c *call) value {
	c.bool("assume_unique") // it only promises that there is less to do
	element, table := must(c.Convert(c.array("element"), 0)), must(c.Reshape(c.array("test_elements"), tensor.Shape{-1}))
	names := scope{"element": fresh(element), "wanted": fresh(element), "table": fresh(must(c.Sort(table, 0, false)))}
	names["found"] = c.formula("zeros(element.shape, bool)", names)
	// Complex or checked elements are always searched for, so that their errors do not depend on the table's length.
	if n := table.Shape[0]; n == 0 || n <= maxCompared && element.DType.Kind() != tensor.Complex && !element.Checked() {
		for i := range n {
			names["i"] = intValue(i)
			names["found"] = c.formula("found | (table[i] == element)", names)
		}
	} else {
		// A search would compare uint64 with a signed integer as floats, which tell too few apart.
		if max(element.DType.Kind(), table.DType.Kind()) == tensor.Integer && tensor.Promote(element.DType, table.DType) == tensor.Float64 {
			names["wanted"] = c.formula("clip(element, 0, iinfo(table.dtype).max).astype(table.dtype)", names)
		}
		names["found"] = c.formula(membership, names)
	}
	return c.formula("~found if invert else found", names)
}
