"""TNet's symbols as a program calls them: one or a few in a row, after other work.

The last peer is rekern on one thread, which more threads must not fall behind.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..harness import Bench, Case
from ..library import Call
from ..operands import sweep
from ..timing import Pace
from .legacy import OPERATIONS

LENGTHS = (1, 8)
SHAPES = (
    ("960x135/256", 960, 135, 256),
    ("256x1024", 256, 1024, 1024),
    ("512x2000", 512, 2000, 2000),
)


def burst(call: Call, length: int) -> None:
    for _ in range(length):
        call()


def cases(bench: Bench) -> Iterator[Case]:
    for case, length in ((c, n) for c in sweep(bench, OPERATIONS, SHAPES) for n in LENGTHS):
        bursts: dict[str, Call] = {
            name: partial(burst, call, length)
            for name, call in case.contenders.items()
            if name != "original"
        }
        bursts["1-thread"] = partial(bench.on_one_thread, bursts["rekern"])
        shape = f"{case.shape}, {length} calls"
        yield replace(case, shape=shape, contenders=bursts, calls=length, pace=Pace.BURST)
