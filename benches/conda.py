"""Peers and clients from conda-forge."""

import os
import shutil
import subprocess
from pathlib import Path


def environment(prefix: Path, *packages: str, over: str | None = None) -> Path:
    """Installs packages on first use. `over` replaces one of them, without what it depends on."""
    finished = prefix / "finished"
    if not finished.exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"micromamba is not on PATH; it installs {', '.join(packages)}")
        options = ["--quiet", "--yes", "--channel", "conda-forge", "--prefix", str(prefix)]
        subprocess.run(["micromamba", "create", *options, *packages], check=True)
        if over:
            with_cuda = os.environ | {"CONDA_OVERRIDE_CUDA": "12.9"}
            install = ["micromamba", "install", *options, "--no-deps", over]
            subprocess.run(install, check=True, env=with_cuda)
        finished.touch()
    return prefix
