"""The seven TNet symbols that a training step spends its time in, against every peer."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from ..harness import Bench, Case
from ..library import Call, dim
from ..operands import Made, Operands, Operation, sweep
from ..tnet import launch, symbols


def sigmoid(o: Operands) -> Made:
    (y, x, _), (ty, tx, _) = o.arrays, o.tensors
    peers: dict[str, Call] = {
        "torch": partial(torch.sigmoid, tx, out=ty),
        "numpy": lambda: np.reciprocal(np.add(np.exp(np.negative(x, y), y), 1, y), y),
    }
    return symbols(o, "sigmoid", *launch(y), y, x, dim(y)) | peers, y, 2


def diff_sigmoid(o: Operands) -> Made:
    (dx, dy, y), (tdx, tdy, ty) = o.arrays, o.tensors
    peers: dict[str, Call] = {
        "torch": partial(torch.ops.aten.sigmoid_backward.grad_input, tdy, ty, grad_input=tdx),
        "numpy": lambda: np.multiply(np.multiply(np.subtract(1, y, dx), y, dx), dy, dx),
    }
    return symbols(o, "diff_sigmoid", *launch(y), dx, dy, y, dim(y)) | peers, dx, 3


def softmax(o: Operands) -> Made:
    (y, x, _), (ty, tx, _) = o.arrays, o.tensors

    def with_numpy() -> None:
        np.exp(np.subtract(x, x.max(1, keepdims=True), y), y)
        np.divide(y, y.sum(1, keepdims=True), y)

    peers: dict[str, Call] = {
        # With `out`, PyTorch's softmax ignores a stride.
        "torch": partial(torch.softmax, tx, 1, out=ty)
        if ty.is_contiguous()
        else lambda: ty.copy_(tx.softmax(1)),
        "numpy": with_numpy,
    }
    return symbols(o, "softmax", -(-o.rows // 16), 16, y, x, dim(y)) | peers, y, 2


def add_scaled_row(o: Operands) -> Made:
    y, row, real = o.arrays[0], o.random(1, o.cols), np.dtype(o.dtype).type
    peers: dict[str, Call] = {
        "torch": partial(o.tensors[0].add_, torch.from_numpy(row), alpha=0.5),
        "numpy": lambda: np.add(y, 0.5 * row, y),
    }
    return (
        symbols(o, "add_scaled_row", *launch(y), real(0.5), row, real(1), y, dim(y)) | peers,
        y,
        2,
    )


def randomize(o: Operands) -> Made:
    (y, x, _), (ty, tx, _) = o.arrays, o.tensors
    wide = o.bench.rng.permutation(o.rows)
    order = wide.astype(np.int32)
    peers: dict[str, Call] = {
        "torch": partial(torch.index_select, tx, 0, torch.from_numpy(wide), out=ty),
        "numpy": partial(np.take, x, wide, 0, y, "clip"),
    }
    return symbols(o, "randomize", *launch(y), y, x, order, dim(y), dim(x)) | peers, y, 2


def check_class(o: Operands) -> Made:
    (_, a, b), (_, ta, tb) = o.arrays, o.tensors
    match = np.full(o.rows, 7, np.int32)
    tmatch = torch.from_numpy(match)
    peers: dict[str, Call] = {
        "torch": lambda: torch.eq(ta.argmax(1), tb.argmax(1), out=tmatch),
        "numpy": lambda: np.equal(a.argmax(1), b.argmax(1), match),
    }
    return symbols(o, "check_class", -(-o.rows // 16), 16, a, b, match, dim(a)) | peers, match, 2


def add_col_sum(o: Operands) -> Made:
    x, sums, real = o.arrays[1], o.random(1, o.cols)[0], np.dtype(o.dtype).type
    peers: dict[str, Call] = {
        "torch": partial(torch.sum, o.tensors[1], 0, out=torch.from_numpy(sums)),
        "numpy": partial(np.add.reduce, x, 0, None, sums),
    }
    ours = symbols(o, "add_col_sum", -(-o.cols // 32), 32, real(1), x, real(0), sums, dim(x))
    return ours | peers, sums, 1


OPERATIONS: dict[str, Operation] = {
    operation.__name__: operation
    for operation in (
        sigmoid,
        diff_sigmoid,
        softmax,
        add_scaled_row,
        randomize,
        check_class,
        add_col_sum,
    )
}


def cases(bench: Bench) -> Iterator[Case]:
    yield from sweep(bench, OPERATIONS)
    yield from sweep(bench, {"randomize": randomize}, (("14400x598", 14_400, 598, 598),))
    yield from sweep(bench, {"check_class": check_class}, (("6000x3000", 6000, 3000, 3000),))
