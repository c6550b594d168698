"""Kaldi's two packaged builds, and the running of their programs."""

import os
import re
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .. import conda

PACKAGES = ("kaldi=5.5.1172=cpu*", "libblas=*=*openblas")


def cpu_build(store: Path) -> Path:
    return conda.environment(store / "kaldi-cpu", *PACKAGES)


def mkl_build(store: Path) -> Path:
    return conda.environment(store / "kaldi-mkl", PACKAGES[0], "libblas=*=*mkl")


def cuda_build(store: Path) -> Path:
    """Without any of NVIDIA's libraries."""
    return conda.environment(store / "kaldi-cuda", *PACKAGES, over="kaldi=5.5.1172=cuda129*")


def without_thread_settings() -> dict[str, str]:
    """The environment as a new user has it."""
    setting = re.compile("OPENBLAS_.*|.*_NUM_THREADS|MKL_.*")
    return {name: value for name, value in os.environ.items() if not setting.fullmatch(name)}


@dataclass(frozen=True)
class Kaldi:
    prefix: Path
    #: The folder that its programs run in.
    work: Path
    #: What each command starts with.
    runner: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=lambda: {"OMP_NUM_THREADS": "1"})

    def under(self, rekern: Path, mode: str) -> Self:
        return replace(self, runner=(str(rekern / "bin/rekern-run"), mode))

    def start(self, command: str) -> subprocess.Popen[str]:
        path = {"PATH": f"{self.prefix / 'bin'}:{os.environ['PATH']}"}
        return subprocess.Popen(
            [*self.runner, *command.split()],
            cwd=self.work,
            env=without_thread_settings() | self.settings | path,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(self, command: str, given: str = "") -> tuple[str, str]:
        """What it prints, and its log."""
        process = self.start(command)
        output, log = process.communicate(given)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{log}")
        return output, log

    def numbers(self, command: str) -> NDArray[np.float64]:
        """The numbers in what a command prints, but for those in names."""
        number = r"(?<![\w.-])-?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|nan|inf)\b"
        return np.array(re.findall(number, self.run(command)[0]), float)

    def write_features(self, name: str, utterances: NDArray[np.float64]) -> None:
        def text(frames: NDArray[np.float64]) -> str:
            return "\n".join(" ".join(map(str, row)) for row in frames.round(3))

        matrices = (f"u{k} [\n{text(frames)} ]\n" for k, frames in enumerate(utterances))
        self.run(f"copy-feats ark:- ark:{name}", "".join(matrices))
