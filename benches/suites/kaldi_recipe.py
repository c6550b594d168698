"""Each stage of the whole recipe that `cargo xtask recipe` runs, with one job on each core.

Then the model that it has trained decodes as a stream, on the recipe's graph.
"""

from collections.abc import Iterator
from functools import partial

from ..harness import Bench, Case
from ..kaldi.inference import inference
from ..kaldi.programs import Kaldi, mkl_build
from ..kaldi.recipe import STAGES, Recipe, both_sides
from ..library import Call
from ..timing import Pace

STREAMING = (
    "nnet3-latgen-faster-looped --frames-per-chunk=21 --frame-subsampling-factor=3 "
    "--acoustic-scale=1 --beam=15 --lattice-beam=8 --allow-partial "
    "model graph.fst ark:test.1.fine ark:OUTPUT"
)
WORDS = "lattice-best-path ark:OUTPUT ark,t:-"


def has_learnt(sides: dict[str, Recipe]) -> None:
    errors = {name: side.word_errors for name, side in sides.items()}
    print("word errors, in percent:", errors)
    assert all(rate < 30 for rate in errors.values())


def cases(bench: Bench) -> Iterator[Case]:
    streaming = ("kaldi streaming", "digits")
    names = [streaming, *(("kaldi recipe", stage) for stage in STAGES)]
    if not any(bench.wants(*name, "float32") for name in names):
        return
    sides = both_sides(bench.prefix, bench.work)
    on_mkl = Kaldi(mkl_build(bench.work), bench.work / "recipe-mkl")
    sides["mkl"] = Recipe(on_mkl, sides["rekern"].speech)
    for stage in STAGES:
        runs: dict[str, Call] = {name: partial(side.run, stage) for name, side in sides.items()}
        if not bench.wants("kaldi recipe", stage, "float32"):
            for run in runs.values():
                run()
            continue
        # Each stage but the last is checked by the one after it.
        check = partial(has_learnt, sides) if stage == STAGES[-1] else lambda: None
        yield Case(
            "kaldi recipe",
            stage,
            "float32",
            runs,
            check=check,
            weight=1,
            has_threads=False,
            pace=Pace.PROGRAM,
        )
    yield inference(bench, *streaming, sides["rekern"].kaldi.work, STREAMING, WORDS)
