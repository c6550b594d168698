"""Chain training of mini_librispeech's TDNN-F with its recipe's options, whole process.

conda-forge's CUDA Kaldi runs under `rekern-run kaldi`, with no variable set. Its CPU Kaldi runs on
OpenBLAS and on MKL, with the cores shared out among the jobs. "by hand" sets rekern against itself,
with the settings that a user might try.
"""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from ..harness import Bench, Case
from ..kaldi import chain
from ..kaldi.networks import TdnnF
from ..kaldi.programs import Kaldi, cpu_build, cuda_build, mkl_build
from ..library import Call
from ..timing import Pace

SEQUENCES, MINIBATCHES = 64, 6
NETWORK = TdnnF(width=768, bottleneck=96, pdfs=2300, starts_at_zero=True)


def train(kaldi: Kaldi, jobs: int) -> float:
    """The last job's objective."""
    command = partial(chain.TRAIN_AS_RECIPES_DO.format, "yes" if kaldi.runner else "no")
    with ThreadPoolExecutor(jobs) as pool:
        *_, (_, log) = pool.map(kaldi.run, (command(f"trained{job}") for job in range(jobs)))
    return float(re.findall(r"Overall average objective function for 'output' is (\S+)", log)[0])


def case(name: str, shape: str, jobs: int, sides: dict[str, Kaldi]) -> Case:
    objectives: dict[str, float] = {}

    def run(side: str) -> None:
        objectives[side] = train(sides[side], jobs)

    def agree() -> None:
        """Kaldi's two paths draw different random numbers, so they agree only roughly."""
        ratios = (objective / objectives["rekern"] for objective in objectives.values())
        assert all(abs(ratio - 1) < 0.01 for ratio in ratios), objectives

    runs: dict[str, Call] = {side: partial(run, side) for side in sides}
    return Case(name, shape, "float32", runs, check=agree, has_threads=False, pace=Pace.PROGRAM)


def cases(bench: Bench) -> Iterator[Case]:
    cores, work = len(os.sched_getaffinity(0)), bench.work / "kaldi-training"
    names = ("kaldi training", "kaldi training by hand")
    shapes = {"a job on each core": cores, "one job": 1}
    if not (wanted := [(n, s) for n in names for s in shapes if bench.wants(n, s, "float32")]):
        return
    tools = Kaldi(cpu_build(bench.work), work)
    chain.prepare_model(tools, NETWORK)
    chain.prepare_examples(tools, NETWORK, bench.rng, SEQUENCES, MINIBATCHES)

    def ours(**settings: str) -> Kaldi:
        return Kaldi(cuda_build(bench.work), work, settings=settings).under(bench.prefix, "kaldi")

    for name, shape in wanted:
        on_openblas = replace(tools, settings={"OMP_NUM_THREADS": str(cores // shapes[shape])})
        theirs = {
            "openblas": on_openblas,
            "mkl": replace(on_openblas, prefix=mkl_build(bench.work)),
        }
        by_hand = {
            "one-thread": ours(OMP_NUM_THREADS="1"),
            "serial-blas": ours(OPENBLAS_NUM_THREADS="1"),
        }
        theirs["rekern, fast"] = ours(REKERN_PRECISION="fast")
        sides = {"rekern": ours()} | (by_hand if "hand" in name else theirs)
        yield case(name, shape, shapes[shape], sides)
