"""Each family of operations through Kaldi's own classes, on one thread.

The CUDA build under `rekern-run kaldi` is set against the CPU build on OpenBLAS.
"""

import math
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..harness import Bench, Case
from ..kaldi.programs import cpu_build, cuda_build, without_thread_settings
from ..library import Call
from ..server import Server
from ..timing import seconds_per_call

SOURCE = Path(__file__).parents[1] / "kaldi/classes.cpp"
SHAPES = ((64, 256), (512, 1000), (4096, 3))

#: The calls behind one line to a server take about this long, so that the pipe does not count.
REQUEST_SECONDS = 0.002


def built(bench: Bench, kaldi: Path, *flags: str) -> Path:
    program = bench.work / f"classes-{kaldi.name}"
    if not program.exists() or program.stat().st_mtime < SOURCE.stat().st_mtime:
        options = [
            "-O1",
            "-std=c++17",
            "-DHAVE_OPENBLAS",
            "-DOPENFST_VER=10800",
            "-o",
            str(program),
        ]
        options += [f"-I{kaldi}/include", f"-I{kaldi}/include/kaldi", f"-L{kaldi}/lib"]
        options += [f"-lkaldi-{name}" for name in ("cudamatrix", "matrix", "util", "base")]
        options += [f"-Wl,-rpath,{kaldi}/lib", "-Wl,--allow-shlib-undefined"]
        subprocess.run(["c++", SOURCE, *options, *flags], check=True, stderr=subprocess.PIPE)
    return program


def agree(sides: dict[str, Server], *request: int) -> None:
    ours, theirs = (server.ask(*request, 0) for server in sides.values())
    assert math.isclose(ours, theirs, rel_tol=1e-4), (request, ours, theirs)


def cases(bench: Bench) -> Iterator[Case]:
    settings, lib = without_thread_settings() | {"OMP_NUM_THREADS": "1"}, bench.prefix / "lib"
    headers = ("-DHAVE_CUDA=1", f"-I{bench.prefix}/include/rekern-hostrt")
    libraries = (f"-L{lib}", f"-Wl,-rpath,{lib}", "-lrekern_kaldi", "-lrekern_hostrt")
    on_rekern = built(bench, cuda_build(bench.work), *headers, *libraries)
    with (
        Server([bench.prefix / "bin/rekern-run", "kaldi", on_rekern], settings) as ours,
        Server([built(bench, cpu_build(bench.work))], settings) as theirs,
    ):
        sides = {"rekern": ours, "own-cpu-code": theirs}
        for number, (family, method) in enumerate(name.split(" ", 1) for name in ours.greeting):
            for rows, cols in SHAPES:
                shape, request = f"{method} {rows}x{cols}", (number, rows, cols)
                if not bench.wants(family, shape, "float32"):
                    continue
                check = partial(agree, sides, *request)
                check()
                slowest = max(
                    seconds_per_call(partial(side.ask, *request, 4)) for side in sides.values()
                )
                calls = math.ceil(4 * REQUEST_SECONDS / slowest)
                contenders: dict[str, Call] = {
                    name: partial(side.ask, *request, calls) for name, side in sides.items()
                }
                yield Case(
                    family,
                    shape,
                    "float32",
                    contenders,
                    check=check,
                    calls=calls,
                    has_threads=False,
                )
