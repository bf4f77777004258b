"""Looks for cliffs: times operations, conversions, layouts, reductions and NumPy lines by dtype and shape, against NumPy.

    python bench/sweep.py [PATTERN]

PATTERN is a regular expression for the commands to time. The slowest are listed last.
"""
import collections
import re
import statistics
import subprocess
import sys
import warnings

import ml_dtypes
import numpy as np

from harness import OURS, Job, lead, load, remove, scratch, stored

BYTES = 128 << 20  # of the widest operand
COLUMNS = 4096

DTYPES = {name: np.dtype(dtype) for name, dtype in dict(
    bool="?", i8="i1", i16="i2", i32="i4", i64="i8", u8="u1", u16="u2", u32="u4", u64="u8",
    f16="f2", bf16=ml_dtypes.bfloat16, f32="f4", f64="f8", c64="c8", c128="c16").items()}

# tensorctl takes NumPy's names. truncdiv has no peer.
UNARY = """negative invert absolute sign floor ceil trunc round real imag conjugate isnan isinf isfinite
    sqrt exp expm1 log log1p log2 log10 sin cos tanh""".split()
BINARY = """add subtract multiply divide floor_divide remainder fmod minimum maximum copysign
    equal not_equal less less_equal greater greater_equal bitwise_and bitwise_or bitwise_xor left_shift right_shift
    power hypot arctan2""".split()
# With these kinds of dtype, the inputs overflow or divide by zero, which NumPy allows.
WRAPPING = dict(b="floor_divide remainder fmod".split(), u="negative subtract".split())
ONLY_REAL = "expm1 log1p log2 log10 sin cos tanh minimum maximum less less_equal greater greater_equal".split()
REDUCTIONS = "sum mean std norm max argmax any".split()
FLOATS = "f16", "f32", "f64"

# These are lines of NumPy, which eval runs as they are.
FORMULAS = [f"np.{name}(x)" for name in "tan arctan sinh cosh arcsinh arccosh cbrt exp2 reciprocal square signbit deg2rad nan_to_num".split()]
FORMULAS += [f"np.{name}(x / 11)" for name in "arcsin arccos arctanh".split()]
FORMULAS += [f"np.{name}(x, y)" for name in "logaddexp fmax nextafter isclose".split()]
FORMULAS += ["1 / (1 + np.exp(-x))", "np.round(x, 2)", "np.clip(x, 2, 5)", "np.where(x > 5, x, y)"]
ALONG = """np.sort(x, axis=AXIS)
    np.argsort(x, axis=AXIS, kind="stable")
    np.median(x, axis=AXIS)
    np.cumsum(x, axis=AXIS)
    np.diff(x, axis=AXIS)
    np.roll(x, 1, axis=AXIS)
    np.nanmean(x, axis=AXIS)
    x.argmax(AXIS)
    x / np.linalg.norm(x, axis=AXIS, keepdims=True)
    (x - x.mean(AXIS, keepdims=True)) / x.max(AXIS, keepdims=True)""".split("\n    ")


def values(rng, dtype, shape, most):
    """Returns numbers from 1 up to most, which every dtype holds, or as many falses as trues."""
    if dtype.kind == "b":
        return rng.integers(0, 2, shape, "u1").view(dtype)
    if dtype.kind in "iu":
        return rng.integers(1, most, shape, "u1").astype(dtype)
    parts = 2 if dtype.kind == "c" else 1
    numbers = rng.random((*shape, parts), "f4") * (most - 1) + 1
    return (numbers.view("c8") if parts == 2 else numbers)[..., 0].astype(dtype)


def tensor(name, shape, most=100, layout="C"):
    """Returns the path of a tensor that is stored in order C or F, or big-endian."""
    def make(rng):
        x = values(rng, DTYPES[name], shape, most)
        return x.astype(x.dtype.newbyteorder(">")) if layout == "big" else np.asarray(x, order=layout)

    return f"{name}-{'x'.join(map(str, shape))}-{most}-{layout}.npy", make


def matrix(*dtypes):
    return BYTES // max(dtype.itemsize for dtype in dtypes) // COLUMNS, COLUMNS


def piped(path):
    """Reads a .npy from a pipe straight into its array, which np.load cannot do."""
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE, pipesize=1 << 20) as cat:
        np.lib.format.read_magic(cat.stdout)
        shape, _, dtype = np.lib.format.read_array_header_1_0(cat.stdout)
        array = np.empty(shape, dtype)
        cat.stdout.readinto(array.view("u1"))
    return array


def operations():
    for name, dtype in DTYPES.items():
        for operation in UNARY + BINARY:
            if dtype.kind == "c" and operation in ONLY_REAL:
                continue
            function, arity = getattr(np, operation), 1 + (operation in BINARY)
            try:
                result = function(*[np.ones(1, dtype)] * arity).dtype
            except TypeError:
                continue
            shape = matrix(dtype, result)
            if operation in ("real", "imag"):  # they give views, which np.save is slow to write
                function = lambda x, part=function: np.ascontiguousarray(part(x))
            flag = " --overflow wrap" if operation in WRAPPING.get(dtype.kind, ()) else ""
            yield operation + " {}" * arity + flag, function, [tensor(name, shape, 11), tensor(name, shape, 3)][:arity]


def conversions():
    for name, dtype in DTYPES.items():
        for to, wanted in DTYPES.items():
            drops = " --overflow wrap" if dtype.kind == "c" and wanted.kind != "c" else ""
            yield f"convert {{}} -t {to}{drops}", lambda x, to=wanted: x.astype(to, copy=False), [tensor(name, matrix(dtype, wanted))]


def layouts():
    for name in "u8", "f16", "f32", "f64", "c128":
        rows, columns = shape = matrix(DTYPES[name])
        images, cube = (rows * columns // (3 << 16), 256, 256, 3), (rows // 16, 256, 256)
        x = tensor(name, shape)

        def add(x, y):
            return np.add(x, y, order="C")

        for whole in cube, images:
            for axis, length in enumerate(whole):
                lacking, only = list(whole), [1] * len(whole)
                lacking[axis], only[axis] = 1, length
                for part in lacking, only:
                    yield "add {} {}", add, [tensor(name, whole), tensor(name, tuple(part))]
        yield "add {} {}", add, [tensor(name, (rows, 1)), tensor(name, (columns,))]
        yield "add {} 1", lambda x: x + 1, [x]
        for layout in "F", "big":
            yield "add {} {}", add, [x, tensor(name, shape, layout=layout)]
            yield "convert {}", lambda x: x.astype(x.dtype.newbyteorder("<"), order="C"), [tensor(name, shape, layout=layout)]
        for index in "::2", ":, ::2", ":, ::3", "::-1", ":, ::-1", ":, :100", "1:-1, 1:-1":
            yield f"convert '{{}}[{index}]'", eval(f"lambda x: np.ascontiguousarray(x[{index}])"), [x]
        for index in "..., 0", "..., ::-1", ":, :, ::-1", ":, ::2, ::2", ":, 16:240, 16:240":
            yield f"convert '{{}}[{index}]'", eval(f"lambda x: np.ascontiguousarray(x[{index}])"), [tensor(name, images)]
        planes = (images[0], 3, 256, 256)
        for whole, axes in (images, (0, 3, 1, 2)), (planes, (0, 2, 3, 1)), (cube, (0, 2, 1)), (cube, (1, 0, 2)), (cube, (2, 1, 0)):
            yield f"transpose {{}} --axes {','.join(map(str, axes))}", lambda x, axes=axes: x.transpose(axes).copy(), [tensor(name, whole)]
        yield "cat {} | add - {}", lambda x, y: piped(x.filename) + y, [x, tensor(name, shape, 11)]


def reductions():
    for name in "bool", "u8", "i32", "i64", "f16", "f32", "f64":
        for reduction in REDUCTIONS:
            function = np.linalg.norm if reduction == "norm" else getattr(np, reduction)
            if name == "f16" and reduction in ("sum", "mean", "std", "norm"):  # NumPy's would overflow, or stall
                function = lambda x, axis, f=function: f(x.astype("f4"), axis=axis).astype("f2")
            for axis in None, 0, 1:
                flag = "" if axis is None else f" --axis {axis}"
                yield f"reduce {reduction} {{}}{flag} --overflow wrap", lambda x, f=function, axis=axis: f(x, axis=axis), [tensor(name, matrix(DTYPES[name]))]


def line(formula, **inputs):
    """Returns the case for a formula that NumPy and eval both take."""
    def function(*arrays):
        return np.asarray(eval(formula, {"np": np, **dict(zip(inputs, arrays))}), order="C")

    return f"eval '{formula}'" + "".join(f" {name}={{}}" for name in inputs), function, list(inputs.values())


def formulas():
    for name in FLOATS:
        shape = matrix(DTYPES[name])
        for formula in FORMULAS:
            second = dict(y=tensor(name, shape, 3)) if "y" in formula else {}
            yield line(formula, x=tensor(name, shape, 11), **second)


def lines():
    """Functions along an axis that is short, of a usual length, or the only one."""
    count = 1 << 24
    for name in "f16", "f32", "f64", "i32":
        for shape in (count // 4, 4), (count // 100, 100), (count // COLUMNS, COLUMNS), (count,):
            for axis in range(len(shape)):
                for formula in ALONG:
                    adds = re.search("sum|mean|norm", formula)
                    if not (adds and shape[axis] > {"f16": 100, "f32": 1 << 18}.get(name, count)):  # NumPy's sums would stall
                        yield line(formula.replace("AXIS", str(axis)), x=tensor(name, shape, 3 if name == "f16" else 100))


def products():
    """Square, thin, deep and batched products, and those with a vector."""
    large = (((2048, 2048), (2048, 2048)), ((1 << 18, 64), (64, 64)), ((1 << 22, 3), (3, 3)), ((64, 1 << 18), (1 << 18, 64)),
             ((4096, 16), (16, 4096)), ((8192, 4096), (4096,)), ((4096,), (4096, 8192)), ((1 << 25,), (1 << 25,)),
             ((256, 256, 64), (256, 64, 256)), ((1 << 20, 4, 4), (1 << 20, 4, 4)))
    small = ((512, 512), (512, 512)), ((1 << 14, 64), (64, 64))  # NumPy has no library for these dtypes
    for name, shapes in ("f32", large), ("f64", large), ("c64", large[:3]), ("f16", small), ("i32", small):
        for left, right in shapes:
            yield line("x @ y", x=tensor(name, left, 3), y=tensor(name, right, 4))


def indexing():
    for name in "u8", "f32", "f64":
        for columns in 4, 100, COLUMNS:
            rows = (1 << 24) // columns
            x = tensor(name, (rows, columns))
            for formula, limit in ("x[i]", rows), ("x[:, i]", columns):
                yield line(formula, x=x, i=(f"below-{limit}.npy", lambda rng, n=limit: rng.integers(0, n, n)))
            for formula in "x[x[:, 0] > 50]", "np.pad(x, 1)", "np.repeat(x, 2, axis=1)", "np.tile(x, (1, 2))", "np.concatenate([x, x], axis=1)":
                yield line(formula, x=x)
        for formula in "x[x > 50]", "np.flatnonzero(x > 50)", "np.unique(x)", "np.histogram(x, 50)[0]", "np.searchsorted(np.arange(100), x)", "np.isin(x, [3, 5, 7])":
            yield line(formula, x=tensor(name, (1 << 24,)))
    for name in "u8", "i64":
        x = tensor(name, (1 << 24,))
        yield line("np.bincount(x)", x=x)
        yield line("t[x]", t=tensor("f32", (100,)), x=x)


def main(pattern=""):
    warnings.simplefilter("ignore")
    results = collections.defaultdict(list)
    for group in operations, conversions, layouts, reductions, formulas, lines, products, indexing:
        with scratch():
            paths = []
            for template, function, inputs in group():
                command = template.format(*(path for path, _ in inputs))
                if not re.search(pattern, f"{group.__name__} {command}"):
                    continue
                for unneeded in set(paths) - {path for path, _ in inputs}:
                    remove(unneeded)
                paths = [stored(*input) for input in inputs]
                best = Job(command, {"NumPy": lambda _: function(*map(load, paths))}).race(rounds=5, enough=1.3)
                report = f"{lead(best):5.2f}x {best[OURS] * 1e3:6.0f} ms {best['NumPy'] * 1e3:6.0f} ms  {command}"
                results[group.__name__].append((lead(best), report))
                print(report, flush=True)

    print("\n| Group | Cases | Median lead | Ahead | Worst |\n|---|--:|--:|--:|--:|")
    for group, cases in results.items():
        leads = [ratio for ratio, _ in cases]
        print(f"| {group} | {len(leads)} | {statistics.median(leads):.1f}x | {sum(x >= 1 for x in leads)} | {min(leads):.2f}x |")
    print("\nSlower than NumPy:")
    for ratio, report in sorted(sum(results.values(), []), reverse=True):
        if ratio < 1:
            print(report)


if __name__ == "__main__":
    main(*sys.argv[1:])
