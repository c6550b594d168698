"""A contender that needs a process of its own, and stays there between turns."""

import ctypes
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self


class Server:
    """It greets with some lines and an empty one. Then it answers each line with a checksum."""

    _clocks: ClassVar[set[int]] = set()

    def __init__(self, command: Sequence[str | Path], settings: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, env=settings, text=True, stdin=pipe, stdout=pipe)
        self.greeting = list(iter(self._line, ""))
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        self.clock = clock.value

    def __enter__(self) -> Self:
        self._clocks.add(self.clock)
        return self

    def __exit__(self, *_: object) -> None:
        self._clocks.remove(self.clock)
        self.process.communicate()

    def _line(self) -> str:
        if not (line := self.process.stdout and self.process.stdout.readline()):
            raise RuntimeError(f"{self.process.args!r} ended with status {self.process.wait()}")
        return line.strip()

    def ask(self, *words: object) -> float:
        print(*words, file=self.process.stdin, flush=True)
        return float(self._line())

    @classmethod
    def cpu_seconds(cls) -> float:
        """Of all that are running."""
        return sum(map(time.clock_gettime, cls._clocks))
