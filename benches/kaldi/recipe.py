"""A whole recipe, on Kaldi's CPU build and on its CUDA build under `rekern-run kaldi`.

The CPU build has one thread for each job, which suits it best. rekern has no variable set.

usage: python -m benches.kaldi.recipe PREFIX STORE
"""

import os
import re
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from . import speech
from .programs import Kaldi, cpu_build, cuda_build

STAGES = ("features", "gmm", "alignments", "examples", "training", "decoding")
JOBS = len(os.sched_getaffinity(0))


@dataclass
class Recipe:
    kaldi: Kaldi
    speech: Path
    seed: int = 1
    #: In percent, once it has decoded.
    word_errors: float = float("nan")

    def __post_init__(self) -> None:
        shutil.rmtree(self.kaldi.work, ignore_errors=True)
        self.kaldi.work.mkdir(parents=True)
        shutil.copy(Path(__file__).with_suffix(".sh"), self.kaldi.work)
        (self.kaldi.work / "speech").symlink_to(self.speech)

    def run(self, stage: str) -> None:
        use_gpu = "yes" if self.kaldi.runner else "no"
        printed, _ = self.kaldi.run(f"bash recipe.sh {stage} {JOBS} {use_gpu} {self.seed}")
        if found := re.match(r"%WER (\S+)", printed):
            self.word_errors = float(found[1])


def both_sides(rekern: Path, store: Path) -> dict[str, Recipe]:
    spoken = speech.prepare(store / "speech")
    ours = Kaldi(cuda_build(store), store / "recipe-rekern", settings={}).under(rekern, "kaldi")
    theirs = Kaldi(cpu_build(store), store / "recipe-cpu")
    return {"rekern": Recipe(ours, spoken), "openblas": Recipe(theirs, spoken)}


def main() -> None:
    print("installing Kaldi and synthesising speech, the first time", flush=True)
    sides = both_sides(*(Path(argument).resolve() for argument in sys.argv[1:3]))
    seconds: dict[str, list[float]] = {stage: [] for stage in STAGES}
    for stage in STAGES:
        for name, recipe in zip(("with", "without"), sides.values(), strict=True):
            print(f"{stage}, {name} rekern, in {JOBS} jobs", flush=True)
            start = time.perf_counter()
            recipe.run(stage)
            seconds[stage].append(time.perf_counter() - start)
    seconds["all"] = [sum(side) for side in zip(*seconds.values(), strict=True)]
    print(f"\n{'stage':16}{'with rekern':>12}{'without':>12}{'times faster':>14}")
    for stage, (ours, theirs) in seconds.items():
        print(f"{stage:16}{ours:10.1f} s{theirs:10.1f} s{theirs / ours:14.2f}")
    print(
        f"{'word errors':16}", *(f"{side.word_errors:10.1f} %" for side in sides.values()), sep=""
    )


if __name__ == "__main__":
    main()
