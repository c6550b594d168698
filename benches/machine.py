"""Compiled peers, and the limits of the machine."""

import platform
import re
import subprocess
from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from .harness import Bench
from .library import Call, Library, aligned
from .timing import Timer, seconds_per_call

SOURCES = Path(__file__).parent / "native"
TUNING = ("-std=c++17", "-O3", "-march=native", "-ffp-contract=fast", "-fopenmp", "-DNDEBUG")


def compiled(bench: Bench, name: str, *flags: str) -> Library:
    """Builds `native/<name>.cpp` for this very CPU, unless that has been done."""
    source, library = SOURCES / f"{name}.cpp", bench.work / f"lib{name}.so"
    if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
        subprocess.run(
            ["c++", *TUNING, "-shared", "-fPIC", source, "-o", library, *flags], check=True
        )
    return Library(library)


def cpu_name() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


def openblas_kernels() -> str:
    """`OPENBLAS_CORETYPE` can hold OpenBLAS to older ones, which would flatter rekern."""
    libraries = (each for each in threadpool_info() if each["internal_api"] == "openblas")
    return " and ".join({each["architecture"] for each in libraries})


class Limits:
    """The machine's bandwidth changes by the second, so its probes take turns with each case."""

    #: Below this, operands stay in the cache and the memory's bandwidth is no limit.
    CACHE_BYTES = 60 << 20
    PROBE_BYTES = 256 << 20
    PROBE_STEPS = 1 << 18

    def __init__(self, bench: Bench) -> None:
        self.probes = compiled(bench, "limits")
        source, target = (aligned(1, self.PROBE_BYTES, np.uint8) for _ in range(2))
        source[...] = target[...] = 1
        #: Each moves `PROBE_BYTES`, counting those read and those written.
        self.memory: dict[str, Call] = {
            "copy": self.probes.plain("copy_bytes", target, source, source.size // 2),
            "read": self.probes.plain("read_bytes", source, source.size),
        }

    def timer(self, threads: int) -> Timer:
        probe = self.probes.plain("multiply_add", self.PROBE_STEPS)
        best = min(seconds_per_call(probe) for _ in range(2000))
        return Timer(threads, probe, best)

    def flops(self, timer: Timer) -> float:
        """The peak in float; double has half."""
        flops = timer.threads * self.PROBE_STEPS * self.probes.symbols.flops_per_step()
        return float(flops / timer.best_probe)

    @cached_property
    def integer_gain(self) -> float:
        """The peak on 16-bit integers, over that in float."""
        probes = ("multiply_add", "multiply_add_pairs")
        calls = [self.probes.plain(probe, self.PROBE_STEPS) for probe in probes]
        floats, pairs = np.min([list(map(seconds_per_call, calls)) for _ in range(200)], axis=0)
        return float(2 * floats / pairs)
