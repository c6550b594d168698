"""The products of a real step of Kaldi's chain training, in full precision and in fast."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import blas
from ..harness import Bench, Case
from ..library import Call

#: How often four minibatches of 64 chunks make each call, in a TDNN-F with 12 layers of 1,024 and
#: 96. Row counts within a few percent are merged. Sides of 20 to 80 are natural gradient's.
CALLS: dict[blas.Product, int] = {
    ("NN", 3700, 96, 1024): 76,
    ("NN", 3700, 192, 1024): 8,
    ("NN", 3700, 192, 3000): 8,
    ("NN", 3700, 1024, 192): 12,
    ("NN", 3700, 1024, 80): 84,
    ("NN", 3700, 1024, 96): 68,
    ("NN", 3700, 1025, 20): 28,
    ("NN", 3700, 2049, 20): 56,
    ("NN", 3700, 3000, 80): 14,
    ("NN", 12800, 96, 1024): 16,
    ("NN", 12800, 1024, 80): 21,
    ("NN", 12800, 1024, 96): 24,
    ("NN", 12800, 2049, 20): 21,
    ("NT", 3700, 20, 2049): 56,
    ("NT", 3700, 80, 1024): 84,
    ("NT", 3700, 80, 3000): 14,
    ("NT", 3700, 96, 1024): 68,
    ("NT", 3700, 192, 1024): 12,
    ("NT", 3700, 1024, 192): 8,
    ("NT", 3700, 1024, 96): 76,
    ("NT", 3700, 3000, 192): 8,
    ("NT", 12800, 20, 2049): 21,
    ("NT", 12800, 80, 1024): 21,
    ("NT", 12800, 96, 1024): 24,
    ("NT", 12800, 1024, 40): 12,
    ("NT", 12800, 1024, 96): 16,
    ("TN", 20, 2049, 12800): 21,
    ("TN", 20, 2049, 3700): 56,
    ("TN", 80, 1024, 12800): 21,
    ("TN", 80, 1024, 3700): 84,
    ("TN", 80, 3000, 3700): 14,
    ("TN", 96, 2048, 12800): 12,
    ("TN", 96, 2048, 3700): 32,
    ("TN", 192, 1024, 3700): 12,
    ("TN", 1024, 120, 12800): 4,
    ("TN", 1024, 192, 12800): 8,
    ("TN", 1024, 192, 3700): 44,
    ("TN", 3000, 192, 3700): 8,
}

SQUARES = (("NN", 1024, 1024, 1024), ("NT", 2000, 2000, 2000))


def in_fast_precision(bench: Bench, call: Call) -> None:
    bench.rekern.symbols.rk_set_precision(1)
    call()
    bench.rekern.symbols.rk_set_precision(0)


def cases(bench: Bench) -> Iterator[Case]:
    floats = blas.Setup(dtypes=("float32",))
    for name, calls in (("gemm training", CALLS), ("gemm square", dict.fromkeys(SQUARES, 0))):
        for product, weight in calls.items():
            for case in blas.cases(bench, name, [product], floats):
                yield replace(case, weight=weight)
            for case in blas.cases(bench, f"{name}, fast", [product], replace(floats, peers=())):
                full = case.contenders["rekern"]
                fast: Call = partial(in_fast_precision, bench, full)
                yield replace(case, contenders={"rekern": fast, "full": full}, weight=weight)
