"""Products with sides of 1 to 64, and with one long side, against the OpenBLAS they replace."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import blas
from ..harness import Bench, Case

SIDES = np.arange(1, 65)
LONG, SHORT = (2000, 100_000), (1, 2, 3, 4, 8, 20, 40)

#: A routine, its transposes, and the extents of m, n and k that it leaves free.
KINDS = (
    *(("gemm", flags, (0, 1, 2)) for flags in ("NN", "NT", "TN", "TT")),
    ("gemv", "NN", (1, 2)),
    ("gemv", "NT", (1, 2)),
    ("ger", "TN", (0, 1)),
)


def product(flags: str, free: tuple[int, ...], extents: list[int]) -> blas.Product:
    m, n, k = (int(extents[free.index(axis)]) if axis in free else 1 for axis in range(3))
    return flags, m, n, k


def cases(bench: Bench) -> Iterator[Case]:
    rng = np.random.default_rng(1)
    for routine, flags, free in KINDS:
        # Every side once with its equals, and once with others.
        equal = [[side] * len(free) for side in SIDES]
        mixed = np.transpose([rng.permutation(SIDES) for _ in free]).tolist()
        long = [
            [length if axis == stretched else side for axis in free]
            for stretched in free
            for length in LONG
            for side in SHORT
        ]
        setup = blas.Setup(routine, peers=("openblas",))
        for sides, shapes in (("1 to 64", equal + mixed), ("one long", long)):
            products = [product(flags, free, extents) for extents in shapes]
            for case in blas.cases(bench, f"{routine} {flags}, {sides}", products, setup):
                yield replace(case, has_threads=False)
