"""Times contenders in alternating turns, and repeats a turn in which a core was lost."""

import resource
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from .library import Call
from .server import Server

TURN_SECONDS = 0.004
#: OpenMP's workers spin for this long after their turn, and would take a core from the next one.
PAUSE_SECONDS = 0.010
#: OpenBLAS's, with default settings, spin for this long.
LONG_PAUSE_SECONDS = 0.15
#: A probe that takes this many times its best did not have every core.
LOST_CORE = 1.4
#: How many turns one case may repeat.
PATIENCE = 20


class Pace(Enum):
    #: Back to back, after a warm-up.
    STEADY = auto()
    #: Once, after a pause in which every library's workers have gone to sleep.
    BURST = auto()
    #: A job of a running program, in which the BLAS has its default settings.
    JOB = auto()
    #: A whole program, which needs no warm-up.
    PROGRAM = auto()


class Seconds(NamedTuple):
    wall: float
    #: Of all threads and children, with the spinning of workers after the call.
    cpu: float


Turn = Callable[[], Seconds]


def median(turns: Sequence[Seconds]) -> Seconds:
    return Seconds(*map(statistics.median, zip(*turns, strict=True)))


def cpu_seconds() -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime + Server.cpu_seconds()


def timed(call: Call, pause: float, warm_ups: int = 0, repeats: int = 1) -> Seconds:
    """Only the repeats count in wall time. The pause after them lets every worker fall asleep."""
    before = cpu_seconds()
    for _ in range(warm_ups):
        call()
    wall = seconds_per_call(call, repeats)
    if pause:
        time.sleep(pause)
    return Seconds(wall, (cpu_seconds() - before) / (warm_ups + repeats))


def seconds_per_call(call: Call, repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


@dataclass
class Timer:
    threads: int
    #: Keeps every thread busy for a fraction of a millisecond, and its best time.
    probe: Call
    best_probe: float
    turns: int = 0
    repeated_turns: int = 0
    #: Turns that count although they lost a core, because the case ran out of patience.
    doubtful_turns: int = 0

    def medians(self, contenders: dict[str, Call], pace: Pace = Pace.STEADY) -> dict[str, Seconds]:
        """The time of one call, for each contender."""
        return {name: median(turns) for name, turns in self.every_turn(contenders, pace).items()}

    def every_turn(self, contenders: dict[str, Call], pace: Pace) -> dict[str, Sequence[Seconds]]:
        calls = contenders.values()
        turns: list[Turn]
        if pace is Pace.PROGRAM:
            count, patience, turns = 3, 1, [partial(timed, c, 0) for c in calls]
        elif pace is Pace.JOB:
            count, patience, turns = 21, 5, [partial(timed, c, LONG_PAUSE_SECONDS) for c in calls]
        elif pace is Pace.BURST:
            count, patience, turns = 21, PATIENCE, [partial(after_pause, c) for c in calls]
        else:
            firsts = list(map(first_estimate, calls))
            count, patience = (9, PATIENCE) if max(firsts) < 0.05 else (5, 5)
            turns = list(map(self.steady, calls, firsts))

        kept: list[list[Seconds]] = []
        time.sleep(self.pause())
        had_cores = self.has_every_core()
        while len(kept) < count:
            seconds = [turn() for turn in turns]
            has_cores = self.has_every_core()
            is_sound, had_cores = had_cores and has_cores, has_cores
            if is_sound or not patience:
                kept.append(seconds)
                self.doubtful_turns += not is_sound
            else:
                patience -= 1
                self.repeated_turns += 1
        self.turns += count
        return dict(zip(contenders, zip(*kept, strict=True), strict=True))

    def has_every_core(self) -> bool:
        # The first calls wake the probe's threads, and bring the cores' clocks back up.
        seconds = min(seconds_per_call(self.probe) for _ in range(7))
        # A core may have been missing all through the first measurement.
        self.best_probe = min(self.best_probe, seconds)
        time.sleep(self.pause())
        return seconds < LOST_CORE * self.best_probe

    def pause(self) -> float:
        return PAUSE_SECONDS if self.threads > 1 else 0

    def steady(self, call: Call, estimate: float) -> Turn:
        repeats = int(TURN_SECONDS / estimate)
        # They refill the cache after the previous contender, and wake the workers.
        warm_ups = 2 * repeats // 3 + 1 if repeats else 0
        return partial(timed, call, self.pause(), warm_ups, repeats + 1)


def first_estimate(call: Call) -> float:
    seconds = seconds_per_call(call)
    return seconds_per_call(call, 3) if seconds < TURN_SECONDS else seconds


def after_pause(call: Call) -> Seconds:
    # The operands are left in whichever cores' caches this contender puts them.
    call()
    time.sleep(PAUSE_SECONDS)
    return timed(call, PAUSE_SECONDS)
