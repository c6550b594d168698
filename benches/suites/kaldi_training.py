"""Chain training of a TDNN-F, whole process: conda-forge's CUDA Kaldi under `rekern-run kaldi`,
against its CPU Kaldi on OpenBLAS with as many threads.

"jobs" runs one job, and then one on each core at once. rekern has no variable set, and its peers are
the settings that a user might try by hand.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..harness import Bench, Case
from ..kaldi import chain
from ..kaldi.networks import TdnnF
from ..kaldi.programs import Kaldi, cpu_build, cuda_build
from ..library import Call
from ..timing import Pace

SEQUENCES, MINIBATCHES = 64, 4


def train(kaldi: Kaldi, settings: dict[str, str], jobs: int = 1) -> tuple[float, int]:
    """The last job's objective, and its peak memory in MiB."""
    use_gpu, kaldi = "yes" if kaldi.runner else "no", replace(kaldi, settings=settings)
    started = [kaldi.start(chain.TRAIN.format(use_gpu, f"trained{job}")) for job in range(jobs)]
    for process in started:
        log = process.stderr.read() if process.stderr else ""
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise RuntimeError(log)
    objective = re.findall(r"Overall average objective function for 'output' is (\S+)", log)
    return float(objective[0]), usage.ru_maxrss >> 10


def cases(bench: Bench) -> Iterator[Case]:
    shape = f"{MINIBATCHES} x {SEQUENCES} chunks"
    if not any(bench.wants(f"kaldi {name}", shape, "float32") for name in ("training", "jobs")):
        return
    theirs = Kaldi(cpu_build(bench.work), bench.work / "kaldi-training")
    ours = replace(theirs, prefix=cuda_build(bench.work)).under(bench.prefix, "kaldi")
    chain.prepare_model(theirs, TdnnF())
    chain.prepare_examples(theirs, TdnnF(), bench.rng, SEQUENCES, MINIBATCHES)

    outcomes: dict[str, tuple[float, int]] = {}

    def run(side: str, kaldi: Kaldi, settings: dict[str, str] | None, jobs: int) -> None:
        threads = {"OMP_NUM_THREADS": str(bench.threads)}
        outcomes[side] = train(kaldi, threads if settings is None else settings, jobs)

    def agree(peer: str) -> None:
        """Kaldi's two paths draw different random numbers, so they agree only roughly."""
        (objective, memory), (expected, their_memory) = outcomes["rekern"], outcomes[peer]
        assert abs(objective / expected - 1) < 0.01, (objective, expected)
        print(f"peak memory: {memory} MiB, against {their_memory} MiB")

    def case(name: str, jobs: int, sides: dict[str, tuple[Kaldi, dict[str, str] | None]]) -> Case:
        runs: dict[str, Call] = {side: partial(run, side, *sides[side], jobs) for side in sides}
        check = partial(agree, list(sides)[1])
        return Case(
            name,
            shape,
            "float32",
            runs,
            check=check,
            has_threads="jobs" not in name,
            pace=Pace.PROGRAM,
        )

    yield case("kaldi training", 1, {"rekern": (ours, None), "own-openblas": (theirs, None)})
    by_hand = {"one-thread": "OMP_NUM_THREADS", "serial-blas": "OPENBLAS_NUM_THREADS"}
    sides = {side: (ours, {variable: "1"}) for side, variable in by_hand.items()}
    for jobs in (1, len(os.sched_getaffinity(0))):
        yield case(f"kaldi jobs {jobs}", jobs, {"rekern": (ours, {})} | sides)
