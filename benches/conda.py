"""Peers and clients from conda-forge."""

import shutil
import subprocess
from pathlib import Path

from .harness import Bench


def environment(bench: Bench, name: str, *packages: str) -> Path:
    """The prefix of these packages. They are installed on first use."""
    prefix = bench.work / name
    finished = prefix / "finished"
    if not finished.exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"micromamba is not on PATH; it installs {', '.join(packages)}")
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", prefix, *packages], check=True)
        finished.touch()
    return prefix
