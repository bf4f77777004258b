"""Looks for cliffs: times every operation and dtype, conversion, layout and reduction against NumPy.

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
ONLY_REAL = "expm1 log1p log2 log10 sin cos tanh minimum maximum less less_equal greater greater_equal".split()
REDUCTIONS = "sum mean std norm max argmax any".split()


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
            yield f"{operation} {{}}" + " {}" * (arity - 1), function, [tensor(name, shape, 11), tensor(name, shape, 3)][:arity]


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


def main(pattern=""):
    warnings.simplefilter("ignore")
    results = collections.defaultdict(list)
    for group in operations, conversions, layouts, reductions:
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
                line = f"{lead(best):5.2f}x {best[OURS] * 1e3:6.0f} ms {best['NumPy'] * 1e3:6.0f} ms  {command}"
                results[group.__name__].append((lead(best), line))
                print(line, flush=True)

    print("\n| Group | Cases | Median lead | Ahead | Worst |\n|---|--:|--:|--:|--:|")
    for group, cases in results.items():
        leads = [ratio for ratio, _ in cases]
        print(f"| {group} | {len(leads)} | {statistics.median(leads):.1f}x | {sum(x >= 1 for x in leads)} | {min(leads):.2f}x |")
    print("\nSlower than NumPy:")
    for ratio, line in sorted(sum(results.values(), []), reverse=True):
        if ratio < 1:
            print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
