"""The remaining element-wise operations and gathers, against PyTorch and NumPy."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch

from ..harness import Bench, Case
from ..library import Array, Call, aligned, dim
from ..operands import Made, Operands, Operation, sweep
from ..tnet import launch, symbols


def direct(
    name: str, pick: Callable[[Operands], list[Array]], peer: str, *scalars: float
) -> Operation:
    """An operation that both peers have as one function of the same name and inputs."""

    def make(o: Operands) -> Made:
        y, inputs = o.arrays[0], pick(o)
        contenders: dict[str, Call] = {
            "rekern": o.bench.rekern.native(name, y, *inputs, *scalars),
            "torch": partial(
                getattr(torch, peer), *map(torch.from_numpy, inputs), out=o.tensors[0]
            ),
            "numpy": partial(getattr(np, peer), *inputs, y),
        }
        return contenders, y, 1 + sum(array.size for array in inputs) / y.size

    return make


def against(
    o: Operands, matrices: float, call: tuple[object, ...], **peers: Callable[[], object]
) -> Made:
    """`call` is a native function's name and its arguments after the output."""
    y = o.arrays[0]
    return {"rekern": o.bench.rekern.native(str(call[0]), y, *call[1:])} | peers, y, matrices


def fill(o: Operands) -> Made:
    y, ty = o.arrays[0], o.tensors[0]
    return against(o, 1, ("rk_fill", 2.5), torch=partial(ty.fill_, 2.5), numpy=partial(y.fill, 2.5))


def copy(o: Operands) -> Made:
    (y, x, _), (ty, tx, _) = o.arrays, o.tensors
    return against(
        o, 2, ("rk_copy", x), torch=partial(ty.copy_, tx), numpy=partial(np.copyto, y, x)
    )


def copy_to_int32(o: Operands) -> Made:
    x, y = o.arrays[1], aligned(o.rows, o.cols, np.int32, o.stride)
    contenders: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_copy", y, x),
        "torch": partial(torch.from_numpy(y).copy_, o.tensors[1]),
        "numpy": partial(np.copyto, y, x, "unsafe"),
    }
    return contenders, y, 2


def scatter_add_rows(o: Operands) -> Made:
    """Words by Zipf's law, into a table of 10,000."""
    x, y, words = o.arrays[1], o.random(10_000, o.cols), o.bench.rng.zipf(1.1, o.rows) % 10_000
    contenders: dict[str, Call] = {
        "rekern": o.bench.rekern.native("rk_scatter_add_rows", y, 1.0, x, words),
        "torch": partial(torch.from_numpy(y).index_add_, 0, torch.from_numpy(words), o.tensors[1]),
    }
    return contenders, y, 1


def affine(o: Operands) -> Made:
    (y, x, _), (ty, tx, _) = o.arrays, o.tensors
    peer = partial(torch.mul, tx, 0.3, out=ty)
    return against(
        o, 2, ("rk_affine", x, 0.3, 0.0), torch=peer, numpy=partial(np.multiply, x, 0.3, y)
    )


def add(o: Operands) -> Made:
    (y, a, b), (ty, ta, tb) = o.arrays, o.tensors
    peer = partial(torch.add, ta, tb, out=ty)
    return against(o, 3, ("rk_add", 1.0, a, 1.0, b), torch=peer, numpy=partial(np.add, a, b, y))


def shrink(o: Operands) -> Made:
    peer = partial(torch.ops.aten.softshrink.out, o.tensors[1], 0.5, out=o.tensors[0])
    return against(o, 2, ("rk_shrink", o.arrays[1], 0.5), torch=peer)


def mask(o: Operands) -> Made:
    (y, x, p), (ty, tx, _) = o.arrays, o.tensors
    keep = aligned(o.rows, o.cols, o.dtype, o.stride)
    keep[...] = p > 0.5
    peer = partial(torch.mul, tx, torch.from_numpy(keep), out=ty)
    return against(o, 3, ("rk_mask", x, keep), torch=peer, numpy=partial(np.multiply, x, keep, y))


def gather_cols(o: Operands) -> Made:
    (y, x, _), (ty, tx, _), order = o.arrays, o.tensors, o.bench.rng.permutation(o.cols)
    peer = partial(torch.index_select, tx, 1, torch.from_numpy(order), out=ty)
    take = partial(np.take, x, order, 1, y, "clip")
    return against(o, 2, ("rk_gather_cols", x, order, 0.0), torch=peer, numpy=take)


def expand(o: Operands, stride: int) -> Made:
    y, x, offsets = o.arrays[0], o.random(o.rows, 23, stride), np.arange(-25, 26, dtype=np.int32)
    # The peers are given the clamped rows, ready made.
    rows = np.clip(np.arange(o.rows)[:, None] + offsets, 0, o.rows - 1).ravel()
    flat = y.reshape(-1, 23)
    tx, trows, tflat = map(torch.from_numpy, (x, rows, flat))
    peers = {
        "torch": partial(torch.index_select, tx, 0, trows, out=tflat),
        "numpy": partial(np.take, x, rows, 0, flat, "clip"),
    }
    return symbols(o, "expand", *launch(y), y, x, offsets, dim(y), dim(x)) | peers, y, 1


def generator(name: str, mean: float, peer: Callable[[torch.Tensor], object], o: Operands) -> Case:
    """Other generators give other values, so only the mean is checked."""
    y = o.arrays[0]
    state = o.bench.rng.integers(129, 2**32, (4, o.rows, o.stride), np.uint32)
    contenders = symbols(o, name, *launch(y), y, *state, dim(y)) | {
        "torch": partial(peer, o.tensors[0])
    }

    def check() -> None:
        for draw in contenders.values():
            y.fill(9)
            draw()
            assert abs(y.mean() - mean) < 0.01

    return Case(name, f"{o.rows}x{o.cols}", o.dtype, contenders, check=check)


def cases(bench: Bench) -> Iterator[Case]:
    operations = {
        "rk_exp": direct("rk_exp", lambda o: [o.arrays[1]], "exp"),
        "rk_log": direct("rk_log", lambda o: [o.arrays[2]], "log", 1e-30),
        "rk_mul": direct("rk_mul", lambda o: list(o.arrays[1:]), "multiply"),
        "rk_mul by a row": direct(
            "rk_mul", lambda o: [o.arrays[1], o.random(1, o.cols)], "multiply"
        ),
        "rk_mul by a column": direct(
            "rk_mul", lambda o: [o.arrays[1], o.random(o.rows, 1)], "multiply"
        ),
        "rk_div": direct("rk_div", lambda o: list(o.arrays[1:]), "divide"),
        "rk_greater": direct("rk_greater", lambda o: list(o.arrays[1:]), "greater"),
    }
    operations |= {
        f"rk_{op.__name__}": op
        for op in (fill, copy, copy_to_int32, affine, add, shrink, mask, gather_cols)
    }
    yield from sweep(bench, operations)
    batches = [
        (f"{rows}x{cols}", rows, cols, cols)
        for rows, cols in ((10**6, 1), (10**5, 16), (8192, 256))
    ]
    yield from sweep(bench, {"rk_scatter_add_rows": scatter_add_rows}, tuple(batches))
    for stride in (23, 32):
        shape = (f"960x23/{stride} to 1173", 960, 1173, 1173)
        yield from sweep(bench, {"expand": partial(expand, stride=stride)}, (shape,))
    for dtype in ("float32", "float64"):
        operands = Operands(bench, dtype, 960, 1024, 1024)
        yield generator("rand", 0.5, torch.Tensor.uniform_, operands)
        yield generator("gauss_rand", 0, torch.Tensor.normal_, operands)
