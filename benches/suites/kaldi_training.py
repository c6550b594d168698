"""Chain training of a TDNN-F, whole process: conda-forge's CUDA Kaldi under `rekern-run kaldi`,
against its CPU Kaldi on OpenBLAS with as many threads.

"jobs" runs a job on each core at once, with default settings and with one thread each.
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


def agree(ours: Kaldi, theirs: Kaldi) -> None:
    """Kaldi's two paths draw different random numbers, so they agree only roughly."""
    (objective, memory), (expected, their_memory) = train(ours, {}), train(theirs, {})
    assert abs(objective / expected - 1) < 0.01, (objective, expected)
    print(f"peak memory: {memory} MiB, against {their_memory} MiB")


def cases(bench: Bench) -> Iterator[Case]:
    shape = f"{MINIBATCHES} x {SEQUENCES} chunks"
    if not any(bench.wants(f"kaldi {name}", shape, "float32") for name in ("training", "jobs")):
        return
    theirs = Kaldi(cpu_build(bench.work), bench.work / "kaldi-training")
    ours = replace(theirs, prefix=cuda_build(bench.work)).under(bench.prefix, "kaldi")
    chain.prepare_model(theirs, TdnnF())
    chain.prepare_examples(theirs, TdnnF(), bench.rng, SEQUENCES, MINIBATCHES)

    def with_threads(kaldi: Kaldi) -> None:
        train(kaldi, {"OMP_NUM_THREADS": str(bench.threads)})

    sides: dict[str, Call]
    sides = {"rekern": partial(with_threads, ours), "own-openblas": partial(with_threads, theirs)}
    yield Case("kaldi training", shape, "float32", sides, check=partial(agree, ours, theirs))

    jobs = partial(train, ours, jobs=len(os.sched_getaffinity(0)))
    sides = {"rekern": partial(jobs, {}), "one-thread": partial(jobs, {"REKERN_NUM_THREADS": "1"})}
    yield Case("kaldi jobs", shape, "float32", sides, check=sides["rekern"], has_threads=False)
