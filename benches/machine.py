"""Compiled peers, and the limits of the machine."""

import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .harness import Bench, seconds_per_call
from .library import Library, aligned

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


@dataclass
class Limits:
    #: Bytes read plus bytes written each second, by `memcpy` between buffers that exceed the cache.
    bandwidth: float
    #: In float; double has half.
    flops: float


def limits(bench: Bench, threads: int) -> Limits:
    probes = compiled(bench, "limits")
    source, target = aligned(1, 256 << 20, np.uint8), aligned(1, 256 << 20, np.uint8)
    source[...] = target[...] = 1
    steps = 1 << 20
    calls = {
        "copy": probes.plain("copy_bytes", target, source, source.size),
        "fma": probes.plain("multiply_add", steps),
    }
    # A limit is the best that the machine does, so this takes the fastest turn.
    seconds = {
        name: min(seconds_per_call(call, 1) for _ in range(30)) for name, call in calls.items()
    }
    flops = threads * steps * probes.symbols.flops_per_step()
    return Limits(2 * source.size / seconds["copy"], flops / seconds["fma"])
