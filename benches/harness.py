"""The cases of a suite, and the check that their contenders agree."""

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from .library import Array, Call, Library
from .timing import Pace


@dataclass
class Case:
    """One operation at one shape. `contenders` starts with "rekern"; the rest are its peers.

    One that is named "rekern, MODE" is no peer, but is set against them too.
    """

    name: str
    shape: str
    dtype: str
    contenders: dict[str, Call]
    #: The arrays that the contenders write. Each must leave the same values in them.
    outputs: list[Array] = field(default_factory=list)
    #: Replaces that comparison, for contenders that do not share their outputs. It must raise.
    #: That of a whole program runs last, on what the timed runs have left.
    check: Callable[[], object] | None = None
    #: The traffic and the arithmetic that the operation cannot avoid.
    bytes: int = 0
    flops: int = 0
    #: A contender that only moves the operation's memory, and so is a limit rather than a peer.
    floor: str = ""
    #: How often one call of a contender repeats the operation.
    calls: int = 1
    #: How often a real job makes this call, for a total over the cases of one name.
    weight: int = 0
    #: Whether the contenders follow the benchmark's thread count.
    has_threads: bool = True
    pace: Pace = Pace.STEADY


@dataclass
class Result:
    suite: str
    name: str
    shape: str
    dtype: str
    threads: int
    seconds: dict[str, float]
    cpu_seconds: dict[str, float]
    #: The seconds of each turn, for whole programs and their jobs.
    turns: dict[str, Array]
    bytes: int
    weight: int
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

    def on_one_thread(self, call: Call) -> None:
        """Only rekern is held back."""
        self.rekern.symbols.rk_set_num_threads(ctypes.c_size_t(1))
        call()
        self.rekern.symbols.rk_set_num_threads(ctypes.c_size_t(self.threads))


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
