"""Matrix products along each extent in turn, to find any cliff between the paths."""

from collections.abc import Iterator

from .. import blas
from ..harness import Bench, Case

EXTENTS = (1, 2, 3, 4, 6, 9, 13, 17, 25, 33, 49, 65, 97, 129, 193, 257, 385)
OTHER = 500


def cases(bench: Bench) -> Iterator[Case]:
    for flags in ("NN", "NT", "TN", "TT"):
        yield from blas.cases(bench, "gemm along m", [(flags, m, OTHER, OTHER) for m in EXTENTS])
        yield from blas.cases(bench, "gemm along n", [(flags, OTHER, n, OTHER) for n in EXTENTS])
        yield from blas.cases(bench, "gemm along k", [(flags, OTHER, OTHER, k) for k in EXTENTS])
