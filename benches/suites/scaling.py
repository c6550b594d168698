"""Whether time and memory grow with the elements, and no faster.

The peer is the same call on each tenth of the same operands in turn, so 1 means linear.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ..harness import Bench, Case
from ..library import Array, Call
from ..operands import Operands

#: Rows, columns, and the axis that is cut. A tenth of a float operand has 64 MB.
SHAPES = ((40_000, 4096, 0), (20_000_000, 8, 0), (16, 10_000_000, 1))

OPERATIONS = ("sigmoid", "mul", "softmax", "gather_rows", "argmax", "row_sum", "col_sum")


def bound(bench: Bench, name: str, y: Array, x: Array, other: Array) -> tuple[Call, Array, Array]:
    """A call on these operands, a sample of its output, and what NumPy makes of that."""
    rows, cols = x.shape
    some = slice(None, None, max(rows // 100, 15))
    sample = x[some].astype(np.float64)
    inputs: tuple[object, ...] = (x,)
    if name == "sigmoid":
        expected = 1 / (1 + np.exp(-sample))
    elif name == "mul":
        inputs, expected = (x, other), sample * other[some]
    elif name == "softmax":
        expected = np.exp(sample) / np.exp(sample).sum(1, keepdims=True)
    elif name == "gather_rows":
        order = bench.rng.permutation(rows)
        inputs, expected = (x, order), x[order[some]]
    elif name == "argmax":
        y, inputs, expected = np.ones(rows, np.int64), (x, None), sample.argmax(1)
    elif name == "row_sum":
        y, expected = np.ones(rows, x.dtype), sample.sum(1)
    else:
        y, inputs, some = np.ones(cols, x.dtype), (1.0, x, 0.0), slice(None, None, cols // 7)
        expected = x[:, some].sum(0, np.float64)
    return bench.rekern.native(f"rk_{name}", y, *inputs), y[some], expected


def extra_kib(call: Call) -> int:
    """How far a call raises the peak of resident memory."""

    def peak() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    call()
    return peak() - before


def in_turn(calls: list[Call]) -> None:
    for call in calls:
        call()


def case(name: str, shape: str, operands: Operands, axis: int) -> Case:
    bench, arrays = operands.bench, operands.arrays
    whole, output, expected = bound(bench, name, *arrays)
    parts = zip(*(np.split(array, 10, axis) for array in arrays), strict=True)
    tenths = partial(in_turn, [bound(bench, name, *part)[0] for part in parts])

    def check() -> None:
        output.fill(-1)
        print(f"{name} {shape} takes {extra_kib(whole)} KiB beyond its operands")
        tolerance = 0 if output.dtype.kind == "i" else 1e-5 * np.abs(expected).max()
        np.testing.assert_allclose(output, expected, rtol=0, atol=tolerance)

    contenders: dict[str, Call] = {"rekern": whole, "ten-tenths": tenths}
    return Case(f"scaling {name}", shape, operands.dtype, contenders, check=check)


def cases(bench: Bench) -> Iterator[Case]:
    for rows, cols, axis in SHAPES:
        operands, shape = Operands(bench, "float32", rows, cols, cols), f"{rows}x{cols}"
        for name in OPERATIONS:
            if bench.wants(f"scaling {name}", shape, operands.dtype):
                yield case(name, shape, operands, axis)
