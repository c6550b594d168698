"""conda-forge's CPU Kaldi, whole process, under `rekern-run blas` and on its own OpenBLAS.

The model is a TDNN-F with random weights. Both sides have one thread, as Kaldi's jobs do.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..harness import Bench, Case
from ..kaldi import chain
from ..kaldi.networks import FEATURES, TdnnF
from ..kaldi.programs import Kaldi, cpu_build
from ..library import Call
from ..timing import Pace

UTTERANCES, FRAMES = 8, 1500

#: The command that writes OUTPUT, and the one that prints some of it.
PROGRAMS = {
    "streaming": (
        "nnet3-latgen-faster-looped --frames-per-chunk=21 --frame-subsampling-factor=3 "
        "--acoustic-scale=1 --determinize-lattice=false model graph ark:features ark:OUTPUT",
        "lattice-to-nbest ark:OUTPUT ark,t:-",
    ),
    "nnet3-compute": (
        "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 raw ark:features ark:OUTPUT",
        "select-feats 0-99 ark:OUTPUT ark,t:-",
    ),
}


def agree(kaldi: Kaldi, contenders: dict[str, Call], show: str) -> None:
    ours, theirs = (kaldi.numbers(show.replace("OUTPUT", name)) for name in contenders)
    assert len(theirs) >= UTTERANCES * FRAMES // 4
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max())


def cases(bench: Bench) -> Iterator[Case]:
    shape = f"{UTTERANCES * FRAMES} frames"
    wanted = [name for name in PROGRAMS if bench.wants(f"kaldi {name}", shape, "float32")]
    if not wanted:
        return
    kaldi = Kaldi(cpu_build(bench.work), bench.work / "kaldi-inference")
    chain.prepare_model(kaldi, TdnnF())
    # One state with a few loops, so that the search costs next to nothing.
    kaldi.run("fstcompile - graph", "".join(f"0 0 {k} {k}\n" for k in range(1, 20, 2)) + "0\n")
    kaldi.write_features("features", bench.rng.normal(size=(UTTERANCES, FRAMES, FEATURES)))
    sides = {"rekern": kaldi.under(bench.prefix, "blas"), "own-openblas": kaldi}
    for name in wanted:
        command, show = PROGRAMS[name]
        contenders: dict[str, Call] = {
            side: partial(sides[side].run, command.replace("OUTPUT", side)) for side in sides
        }
        check = partial(agree, kaldi, contenders, show)
        case = Case(f"kaldi {name}", shape, "float32", contenders, check=check)
        yield replace(case, has_threads=False, pace=Pace.PROGRAM)
