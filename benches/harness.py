"""Checks that the contenders of a case agree, then times them in alternating turns."""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from .library import Array, Call, Library

TURN_SECONDS = 0.004
ROUNDS = 9
# A call this long gets three turns in all.
LONG_SECONDS = 10
# OpenMP's workers spin for this long after their turn, and would take a core from the next one.
SETTLE_SECONDS = 0.010


@dataclass
class Case:
    """One operation at one shape. `contenders` starts with "rekern"; the rest are its peers."""

    name: str
    shape: str
    dtype: str
    contenders: dict[str, Call]
    #: The arrays that the contenders write. Each must leave the same values in them.
    outputs: list[Array] = field(default_factory=list)
    #: Replaces that comparison, for contenders that do not share their outputs. It must raise.
    check: Callable[[], object] | None = None
    #: The traffic and the arithmetic that the operation cannot avoid.
    bytes: int = 0
    flops: int = 0
    #: A contender that only moves the operation's memory, and so is a limit rather than a peer.
    floor: str = ""
    #: How often one call of a contender repeats the operation.
    calls: int = 1
    #: Whether the contenders follow the benchmark's thread count.
    has_threads: bool = True


@dataclass
class Result:
    suite: str
    name: str
    shape: str
    dtype: str
    threads: int
    seconds: dict[str, float]
    bytes: int
    #: The seconds that each limit of the machine would allow.
    floors: dict[str, float]

    def ratio(self, *peers: str) -> float | None:
        """How many times faster rekern is than the fastest of these peers."""
        times = [self.seconds[peer] for peer in peers if peer in self.seconds]
        return min(times) / self.seconds["rekern"] if times else None


@dataclass
class Bench:
    """What a suite needs to make its cases."""

    prefix: Path
    #: Where compiled peers go.
    work: Path
    #: The folder of the built originals, if their sources were given.
    originals: Path | None
    rekern: Library
    pattern: str
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(1))
    #: How many threads the contenders may use now.
    threads: int = 1

    def wants(self, name: str, shape: str, dtype: str) -> bool:
        """Whether the command line selects a case. Ask before making large operands."""
        return re.search(self.pattern, f"{name} {shape} {dtype}") is not None

    def original(self, name: str) -> Library | None:
        return Library(self.originals / f"lib{name}.so") if self.originals else None

    def use_threads(self, count: int) -> None:
        self.threads = count
        self.rekern.plain("rk_set_num_threads", count)()
        threadpool_limits(count)
        torch.set_num_threads(count)


def check(case: Case, rekern: Library) -> None:
    if case.check:
        case.check()
        rekern.raise_last_error()
        return
    assert case.outputs, f"{case.name} has neither outputs nor a check"
    before = [output.copy() for output in case.outputs]
    ours: list[Array] = []
    for contender, call in case.contenders.items():
        call()
        rekern.raise_last_error()
        ours = ours or [output.copy() for output in case.outputs]
        for output, expected, initial in zip(case.outputs, ours, before, strict=True):
            scale = max(abs(float(expected.max())), abs(float(expected.min())))
            tolerance = 0 if output.dtype.kind == "i" else 1e-3 if output.itemsize == 4 else 1e-9
            output -= expected
            if not np.abs(output, out=output).max() <= tolerance * scale:
                raise AssertionError(f"{case.name} {case.shape}: {contender} differs from rekern")
            output[...] = initial


def seconds_per_call(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def measure(contenders: dict[str, Call], threads: int) -> dict[str, float]:
    """The median time of a call for each contender."""
    once = {name: seconds_per_call(call, 1) for name, call in contenders.items()}
    for name, call in contenders.items():
        if once[name] < TURN_SECONDS:
            once[name] = seconds_per_call(call, 3)
    turns: dict[str, list[float]] = {name: [] for name in contenders}
    slowest = max(once.values())
    if slowest > LONG_SECONDS:
        # Nothing is left to warm up, so the first turn counts.
        turns = {name: [seconds] for name, seconds in once.items()}
    for _ in range(ROUNDS if slowest < 0.05 else 5 if slowest < LONG_SECONDS else 2):
        for name, call in contenders.items():
            if threads > 1:
                time.sleep(SETTLE_SECONDS)
            repeats = int(TURN_SECONDS / once[name])
            if repeats:
                # Refills the cache after the previous contender, and wakes the workers.
                seconds_per_call(call, repeats // 3 + 1)
            turns[name].append(seconds_per_call(call, repeats + 1))
    return {name: statistics.median(times) for name, times in turns.items()}
