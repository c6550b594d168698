"""Our users' matrix products, against the fastest of four BLAS libraries."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import blas
from ..harness import Bench, Case
from ..timing import Pace

SQUARES = (
    *((flags, 1024, 1024, 1024) for flags in ("NN", "NT", "TN", "TT")),
    ("NN", 2000, 2000, 2000),
)

TNET_TRAINING = (
    ("NN", 960, 1024, 598),
    ("NN", 960, 135, 1024),
    ("NT", 960, 1024, 135),
    ("TN", 598, 1024, 960),
    ("TN", 1024, 135, 960),
)

KALDI_TRAINING = (
    ("TN", 128, 2048, 12800),
    ("TN", 1024, 256, 12800),
    *((flags, 12800, n, k) for flags in ("NN", "NT") for n, k in ((1024, 128), (128, 1024))),
)

KALDI_INFERENCE = tuple(
    ("NT", m, n, k)
    for m in (7, 21, 51, 102)
    for n, k in ((1024, 128), (128, 1024), (3000, 192), (1536, 160), (768, 64))
)

RNN_STEPS = (
    ("NN", 1, 128, 726),
    ("NT", 1, 128, 135),
    ("NN", 1, 1024, 1622),
    ("NT", 1, 1024, 1024),
    ("NT", 3, 1280, 1280),
    *((flags, m, n, k) for m in (8, 32) for flags, n, k in (("NT", 1024, 256), ("NN", 256, 1024))),
)

SMALL = (
    *((flags, side, side, side) for side in (8, 16, 32, 64, 100) for flags in ("NN", "NT", "TN")),
    ("NN", 600, 26, 51),
    ("TN", 726, 128, 1),
    ("TN", 1622, 1024, 1),
)

MATRIX_AND_VECTOR = tuple(
    (flags, 1, side, side) for side in (700, 2000, 4000) for flags in ("NN", "NT")
)

AFTER_A_PAUSE = (
    ("NN", 24, 800, 200),
    ("TN", 200, 800, 24),
    ("NT", 12, 1536, 320),
    ("NT", 21, 1024, 128),
)


def cases(bench: Bench) -> Iterator[Case]:
    yield from blas.cases(bench, "gemm large", SQUARES + TNET_TRAINING + KALDI_TRAINING)
    yield from blas.cases(bench, "gemm thin", KALDI_INFERENCE + RNN_STEPS)
    network = blas.Setup(weight_bytes=20 << 20)
    yield from blas.cases(bench, "gemm thin, in a network", KALDI_INFERENCE + RNN_STEPS, network)
    yield from blas.cases(bench, "gemv large", MATRIX_AND_VECTOR)
    yield from blas.cases(bench, "gemm small", SMALL)
    for case in blas.cases(bench, "gemm after a pause", AFTER_A_PAUSE, blas.Setup(work=10**8)):
        alone = partial(bench.on_one_thread, case.contenders["rekern"])
        yield replace(case, contenders=case.contenders | {"1-thread": alone}, pace=Pace.BURST)
