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


def bound(bench: Bench, name: str, y: Array, x: Array, other: Array) -> tuple[Call, Array]:
    """A call on these operands, and its output."""
    rows, cols = x.shape
    inputs: tuple[object, ...] = (x,)
    if name == "mul":
        inputs = (x, other)
    elif name == "gather_rows":
        inputs = (x, bench.rng.permutation(rows))
    elif name == "argmax":
        y, inputs = np.ones(rows, np.int64), (x, None)
    elif name == "row_sum":
        y = np.ones(rows, x.dtype)
    elif name == "col_sum":
        y, inputs = np.ones(cols, x.dtype), (1.0, x, 0.0)
    return bench.rekern.native(f"rk_{name}", y, *inputs), y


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
    whole, output = bound(bench, name, *arrays)
    parts = zip(*(np.split(array, 10, axis) for array in arrays), strict=True)
    tenths = partial(in_turn, [bound(bench, name, *part)[0] for part in parts])

    def check() -> None:
        output.fill(-1)
        print(f"{name} {shape} takes {extra_kib(whole)} KiB beyond its operands")
        assert np.mean(output == -1) < 1e-3

    contenders: dict[str, Call] = {"rekern": whole, "ten-tenths": tenths}
    return Case(f"scaling {name}", shape, operands.dtype, contenders, check=check)


def cases(bench: Bench) -> Iterator[Case]:
    for rows, cols, axis in SHAPES:
        operands, shape = Operands(bench, "float32", rows, cols, cols), f"{rows}x{cols}"
        for name in OPERATIONS:
            if bench.wants(f"scaling {name}", shape, operands.dtype):
                yield case(name, shape, operands, axis)
