"""Times contenders in alternating turns, and repeats a turn in which a core was lost."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from .library import Call

TURN_SECONDS = 0.004
#: OpenMP's workers spin for this long after their turn, and would take a core from the next one.
PAUSE_SECONDS = 0.010
#: A probe that takes this many times its best did not have every core.
LOST_CORE = 1.4
#: How many turns one case may repeat.
PATIENCE = 20


class Pace(Enum):
    #: Back to back, after a warm-up.
    STEADY = auto()
    #: Once, after a pause in which every library's workers have gone to sleep.
    BURST = auto()
    #: A whole program, which needs no warm-up.
    PROGRAM = auto()


def seconds_per_call(call: Call, repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


@dataclass
class Timer:
    threads: int
    program_turns: int
    #: Keeps every thread busy for a fraction of a millisecond, and its best time.
    probe: Call
    best_probe: float
    turns: int = 0
    repeated_turns: int = 0
    #: Turns that count although they lost a core, because the case ran out of patience.
    doubtful_turns: int = 0

    def medians(self, contenders: dict[str, Call], pace: Pace = Pace.STEADY) -> dict[str, float]:
        """The time of one call, for each contender."""
        count, patience = 21, PATIENCE
        if pace is Pace.PROGRAM:
            count, patience, turns = self.program_turns, 1, list(map(once, contenders.values()))
        elif pace is Pace.BURST:
            turns = list(map(after_pause, contenders.values()))
        else:
            firsts = list(map(first_estimate, contenders.values()))
            count, patience = (9, PATIENCE) if max(firsts) < 0.05 else (5, 5)
            turns = list(map(self.steady, contenders.values(), firsts))

        kept: list[list[float]] = []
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
        return dict(zip(contenders, map(statistics.median, zip(*kept, strict=True)), strict=True))

    def has_every_core(self) -> bool:
        self.settle()
        # The first calls wake the probe's threads, and bring the cores' clocks back up.
        seconds = min(seconds_per_call(self.probe) for _ in range(7))
        # A core may have been missing all through the first measurement.
        self.best_probe = min(self.best_probe, seconds)
        return seconds < LOST_CORE * self.best_probe

    def settle(self) -> None:
        if self.threads > 1:
            time.sleep(PAUSE_SECONDS)

    def steady(self, call: Call, estimate: float) -> Callable[[], float]:
        def turn() -> float:
            self.settle()
            if repeats := int(TURN_SECONDS / estimate):
                # Refills the cache after the previous contender, and wakes the workers.
                seconds_per_call(call, 2 * repeats // 3 + 1)
            return seconds_per_call(call, repeats + 1)

        return turn


def first_estimate(call: Call) -> float:
    seconds = seconds_per_call(call)
    return seconds_per_call(call, 3) if seconds < TURN_SECONDS else seconds


def once(call: Call) -> Callable[[], float]:
    return lambda: seconds_per_call(call)


def after_pause(call: Call) -> Callable[[], float]:
    def turn() -> float:
        # The operands are left in whichever cores' caches this contender puts them.
        call()
        time.sleep(PAUSE_SECONDS)
        return seconds_per_call(call)

    return turn
