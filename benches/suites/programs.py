"""Programs that others wrote, from conda-forge, with `rekern-run blas` and without.

Neither side has a variable set. With fewer threads than cores, both are pinned to that many.
"""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .. import conda
from ..harness import Bench, Case
from ..kaldi.programs import without_thread_settings
from ..library import Call
from ..server import Server
from ..timing import Pace

JOBS = Path(__file__).parents[1] / "programs"
PYTHON = ("python=3.12", "numpy", "threadpoolctl")

#: For each BLAS, the packages and the programs that run on it.
ENVIRONMENTS = {
    "openblas": (("scikit-learn", "faiss-cpu", "r-base"), ("numpy", "sklearn", "faiss", "R")),
    "mkl": (("pytorch=*=cpu_mkl*",), ("numpy", "torch")),
}


def command(bench: Bench, blas: str, program: str) -> list[str | Path]:
    packages = (*PYTHON, f"libblas=*=*{blas}", *ENVIRONMENTS[blas][0])
    tools = conda.environment(bench.work / f"programs-{blas}", *packages) / "bin"
    if program == "R":
        return [tools / "Rscript", JOBS / "jobs.R"]
    return [tools / "python", "-I", "-Wignore", JOBS / "jobs.py", program]


def agree(contenders: dict[str, Call]) -> None:
    ours, theirs = (call() for call in contenders.values())
    assert isinstance(ours, float) and isinstance(theirs, float)
    assert math.isclose(ours, theirs, rel_tol=1e-3), (ours, theirs)


def jobs(bench: Bench, blas: str, program: str) -> Iterator[Case]:
    name, cpus = f"{program} on {blas}", sorted(os.sched_getaffinity(0))
    runners = {"rekern": [str(bench.prefix / "bin/rekern-run"), "blas"], "without": []}
    servers: dict[tuple[str, int], Server] = {}
    with ExitStack() as stack:

        def server(side: str) -> Server:
            if (side, bench.threads) not in servers:
                pinned = ["taskset", "-c", ",".join(map(str, cpus[: bench.threads]))]
                words = [*pinned, *runners[side], *command(bench, blas, program)]
                started = Server(words, without_thread_settings())
                servers[side, bench.threads] = stack.enter_context(started)
            return servers[side, bench.threads]

        def ask(side: str, job: str) -> float:
            return server(side).ask(job)

        version, *offered = server("without").greeting
        print(program, version)
        for job in offered:
            contenders: dict[str, Call] = {side: partial(ask, side, job) for side in runners}
            check = partial(agree, contenders)
            yield Case(name, job, "", contenders, check=check, pace=Pace.JOB)


def cases(bench: Bench) -> Iterator[Case]:
    for blas, (_, programs) in ENVIRONMENTS.items():
        for program in programs:
            yield from jobs(bench, blas, program)
