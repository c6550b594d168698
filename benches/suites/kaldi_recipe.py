"""Each stage of the whole recipe that `cargo xtask recipe` runs, with one job on each core."""

from collections.abc import Iterator
from functools import partial

from ..harness import Bench, Case
from ..kaldi.recipe import STAGES, Recipe, both_sides
from ..library import Call
from ..timing import Pace


def has_learnt(sides: dict[str, Recipe]) -> None:
    errors = {name: side.word_errors for name, side in sides.items()}
    print("word errors, in percent:", errors)
    assert all(rate < 30 for rate in errors.values())


def cases(bench: Bench) -> Iterator[Case]:
    if not any(bench.wants("kaldi recipe", stage, "float32") for stage in STAGES):
        return
    sides = both_sides(bench.prefix, bench.work)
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
