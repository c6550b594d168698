"""One epoch of TNet's first example, whole process: `TNetCu` on hostrt, against its CPU trainer.

`REKERN_TNET` names a checkout of TNet in which both have been built.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..harness import Bench, Case
from ..library import Call
from ..machine import compiled
from ..timing import Pace

WIDTHS = (598, 1024, 135)
SETTINGS = (
    "-T 021 -I lib/test_3s.mlf -L */ -X lab -S lib/test.scp -m lib/mono_state_phn_set_135_phn "
    "-n 0.008 --BUNCHSIZE=960 --CACHESIZE=14400 --RANDOMIZE=TRUE --SEED=123 "
    "--FEATURETRANSFORM=lib/Hamm_dct_norm --STARTFRMEXT=25 --ENDFRMEXT=25"
)


def write_weights(path: Path, rng: np.random.Generator) -> None:
    with path.open("w") as file:
        for (cols, rows), after in zip(pairwise(WIDTHS), ("sigmoid", "softmax"), strict=True):
            print(f"<biasedlinearity> {rows} {cols}\nm {rows} {cols}", file=file)
            np.savetxt(file, rng.normal(0, 0.1, (rows, cols)), "%g")
            bias = rng.uniform(-4.1, -3.9, rows) if after == "sigmoid" else np.zeros(rows)
            print("v", rows, *bias.round(6), f"\n<{after}> {rows} {rows}", file=file)


def cases(bench: Bench) -> Iterator[Case]:
    if not bench.wants("tnet training", "one epoch", "float32"):
        return
    if "REKERN_TNET" not in os.environ:
        print("REKERN_TNET is not set, so TNet's trainers are left out")
        return
    tnet, initial = Path(os.environ["REKERN_TNET"]).resolve(), bench.work / "tnet-weights"
    (example,) = tnet.glob("examples/01*")
    write_weights(initial, bench.rng)
    compiled(bench, "short_sleep")
    accuracy: dict[str, float] = {}

    def train(name: str, options: str, settings: dict[str, str]) -> None:
        command = [f"{tnet}/src/{name}", "-H", str(initial), f"--TARGETMMF={bench.work / name}"]
        words = f"{SETTINGS} {options.format(bench.threads)}".split()
        settings = settings | {"REKERN_NUM_THREADS": str(bench.threads), "OMP_NUM_THREADS": "1"}
        log = subprocess.check_output([*command, *words], cwd=example, env=settings, text=True)
        accuracy[name] = float(re.findall(r"correct\[([\d.]+)%\]", log)[0])

    def check() -> None:
        # Each of TNet's threads shuffles its own frames, so the two agree only roughly.
        assert abs(accuracy["TNetCu"] / accuracy["TNet"] - 1) < 0.1, accuracy

    ours = {"LD_LIBRARY_PATH": str(bench.prefix / "lib")}
    theirs = {"LD_PRELOAD": str(bench.work / "libshort_sleep.so")}
    sides: dict[str, Call] = {
        "rekern": partial(train, "TNetCu", "--GRAD-DIV-FRM=F", ours),
        "own-cpu-code": partial(train, "TNet", "--THREADS={}", theirs),
    }
    yield Case("tnet training", "one epoch", "float32", sides, check=check, pace=Pace.PROGRAM)
