"""A program of Kaldi's CPU build under `rekern-run blas`, on OpenBLAS alone, and on MKL.

Every side has one thread, as Kaldi's jobs do.
"""

from functools import partial
from pathlib import Path

import numpy as np

from ..harness import Bench, Case
from ..library import Call
from ..timing import Pace
from .programs import Kaldi, cpu_build, mkl_build


def inference(bench: Bench, name: str, shape: str, work: Path, command: str, show: str) -> Case:
    """`command` writes the file OUTPUT, and `show` prints the numbers on which all must agree."""
    kaldi = Kaldi(cpu_build(bench.work), work)
    sides = {"rekern": kaldi.under(bench.prefix, "blas"), "openblas": kaldi}
    sides["mkl"] = Kaldi(mkl_build(bench.work), work)
    runs: dict[str, Call] = {
        side: partial(sides[side].run, command.replace("OUTPUT", side)) for side in sides
    }

    def agree() -> None:
        ours, *others = (kaldi.numbers(show.replace("OUTPUT", side)) for side in sides)
        assert len(ours) > 100
        for theirs in others:
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max())

    return Case(name, shape, "float32", runs, check=agree, has_threads=False, pace=Pace.PROGRAM)
