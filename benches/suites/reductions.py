"""Reductions along rows and columns, powers and the transpose, against PyTorch and NumPy."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from ..harness import Bench, Case
from ..library import Call, aligned
from ..operands import SHAPES, Made, Operands, sweep

#: The usual shapes, and one vector that threads must share.
ALL_SHAPES = (*SHAPES, ("1x16000000", 1, 16_000_000, 16_000_000))


def per_row(
    o: Operands,
    symbol: str,
    with_torch: Callable[..., Any],
    with_numpy: Callable[..., Any],
    *scalars: float,
) -> Made:
    x, tx, y = o.arrays[2], o.tensors[2], np.zeros(o.rows, o.dtype)
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native(symbol, y, x, *scalars),
        "torch": partial(with_torch, tx, *scalars, 1, out=torch.from_numpy(y)),
        "numpy": lambda: np.copyto(y, with_numpy(x, *scalars, 1)),
    }
    if symbol == "rk_row_norm" and o.cols > 1_000_000:
        # PyTorch's sum has drifted by more than the harness allows at this length.
        del calls["torch"]
    return calls, y, 1


def row_dot(o: Operands) -> Made:
    (a, _, b), y = o.arrays, np.zeros(o.rows, o.dtype)
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_row_dot", y, a, b),
        "numpy": partial(np.vecdot, a, b, y),
    }
    return calls, y, 2


def argmax(o: Operands) -> Made:
    x, index = o.arrays[1], np.zeros(o.rows, np.int64)
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_argmax", index, x, None),
        "torch": partial(torch.argmax, o.tensors[1], 1, out=torch.from_numpy(index)),
        "numpy": partial(x.argmax, 1, index),
    }
    return calls, index, 1


def row_close(o: Operands) -> Made:
    a, b, close = o.arrays[2], o.like(), np.zeros(o.rows, np.int32)
    b[...] = a
    b[1::2, -1] += 1
    ta, tb, tclose = map(torch.from_numpy, (a, b, close))
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_row_close", close, a, b, 1e-5, 0.0),
        "torch": lambda: tclose.copy_((ta - tb).abs_().amax(1) < 1e-5),
        "numpy": lambda: np.less(np.abs(a - b).max(1), 1e-5, close),
    }
    return calls, close, 2


def transpose(o: Operands) -> Made:
    x, y = o.arrays[1], aligned(o.cols, o.rows, o.dtype)
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_transpose", y, x),
        "torch": partial(torch.from_numpy(y).copy_, o.tensors[1].T),
        "numpy": partial(np.copyto, y, x.T),
    }
    return calls, y, 2


def col_var(o: Operands) -> Made:
    x, tx, y = o.arrays[1], o.tensors[1], np.zeros(o.cols, o.dtype)
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_col_var", y, x),
        "torch": partial(torch.var, tx, 0, correction=0, out=torch.from_numpy(y)),
        "numpy": partial(np.var, x, 0, out=y),
    }
    return calls, y, 1


def power(o: Operands) -> Made:
    (y, _, x), (ty, _, tx) = o.arrays, o.tensors
    calls: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_pow", y, x, 1.75),
        "torch": partial(torch.pow, tx, 1.75, out=ty),
        "numpy": partial(np.power, x, 1.75, y),
    }
    return calls, y, 2


def cases(bench: Bench) -> Iterator[Case]:
    norm = (torch.linalg.vector_norm, np.linalg.norm)
    operations: dict[str, Callable[[Operands], Made]] = {
        "row_sum": lambda o: per_row(o, "rk_row_sum", torch.sum, np.sum),
        "row_max": lambda o: per_row(o, "rk_row_max", torch.amax, np.max),
        "row_norm 2": lambda o: per_row(o, "rk_row_norm", *norm, 2.0),
        "row_norm 3": lambda o: per_row(o, "rk_row_norm", *norm, 3.0),
        "row_dot": row_dot,
        "argmax": argmax,
        "row_close": row_close,
        "pow": power,
    }
    yield from sweep(bench, operations, ALL_SHAPES)
    yield from sweep(bench, {"transpose": transpose})
    yield from sweep(bench, {"col_var": col_var}, SHAPES)
