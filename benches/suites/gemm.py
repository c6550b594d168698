"""Matrix products, against the best OpenBLAS routine for each shape, and PyTorch."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from ..harness import Bench, Case
from ..library import Array, Call, Library, aligned, dim
from ..operands import FLOATS

ROW_MAJOR, NO_TRANS = 101, 111

#: Flags, then m, n and k. All but the first are products that TNet's trainers make.
PRODUCTS = (
    ("NN", 1024, 1024, 1024),
    ("NN", 960, 1024, 598),
    ("NN", 960, 135, 1024),
    ("NT", 960, 1024, 135),
    ("TN", 598, 1024, 960),
    ("TN", 1024, 135, 960),
    ("NN", 600, 26, 51),
    ("NN", 1, 128, 726),
    ("NN", 1, 135, 128),
    ("NT", 1, 128, 135),
    ("TN", 726, 128, 1),
    ("NN", 1, 1024, 1622),
    ("NT", 1, 1024, 1024),
    ("TN", 1622, 1024, 1),
)


def pitched(bench: Bench, rows: int, cols: int, dtype: str) -> Array:
    """Values between -1 and 1, in rows that start on cache lines."""
    matrix = aligned(rows, cols, dtype, -(-cols // 16) * 16)
    matrix[...] = bench.rng.uniform(-1, 1, (rows, cols))
    return matrix


def openblas(flags: str, c: Array, a: Array, b: Array, k: int) -> Call:
    """c += op(a) · op(b)."""
    library = Library(Path("libopenblas.so.0"))
    prefix = "cblas_s" if c.dtype == np.float32 else "cblas_d"
    one, (m, n) = c.dtype.type(1), c.shape
    lda, ldb, ldc = (dim(matrix).stride for matrix in (a, b, c))
    trans_a, trans_b = (NO_TRANS + (flag == "T") for flag in flags)
    if k == 1:
        return library.plain(prefix + "ger", ROW_MAJOR, m, n, one, a, 1, b, 1, c, ldc)
    if m == 1:
        trans = NO_TRANS + (flags[1] == "N")
        return library.plain(
            prefix + "gemv", ROW_MAJOR, trans, *b.shape, one, b, ldb, a, 1, one, c, 1
        )
    return library.plain(
        prefix + "gemm", ROW_MAJOR, trans_a, trans_b, m, n, k, one, a, lda, b, ldb, one, c, ldc
    )


def cases(bench: Bench) -> Iterator[Case]:
    for dtype in FLOATS:
        for flags, m, n, k in PRODUCTS:
            name, shape = f"gemm_{flags}", f"{m}x{n}x{k}"
            if not bench.wants(name, shape, dtype):
                continue
            trans_a, trans_b = (flag == "T" for flag in flags)
            a = pitched(bench, k, m, dtype) if trans_a else pitched(bench, m, k, dtype)
            b = pitched(bench, n, k, dtype) if trans_b else pitched(bench, k, n, dtype)
            c = pitched(bench, m, n, dtype)
            ta, tb, tc = map(torch.from_numpy, (a.T if trans_a else a, b.T if trans_b else b, c))
            contenders: dict[str, Call] = {
                "rekern": bench.rekern.native("rk_gemm", c, 1.0, a, trans_a, b, trans_b, 1.0),
                "openblas": openblas(flags, c, a, b, k),
                "torch": partial(tc.addmm_, ta, tb),
            }
            yield Case(name, shape, dtype, contenders, [c], flops=2 * m * n * k)
