"""Thinc's methods through the adapter, against the original linalg.pxd. Both are built at -O3."""

import os
import platform
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..harness import Bench, Case
from ..library import Call
from ..linalg import METHODS, Linalg, arguments

#: Without these, one and the same loop differs twofold by where it and its branches happen to lie.
BRANCHES = ("-Wa,-mbranches-within-32B-boundaries",) if platform.machine() == "x86_64" else ()
FLAGS = ("-O3", "-falign-loops=64", *BRANCHES, "-lm")
LENGTHS = (2, 3, 8, 16, 32, 64, 200, 1024, 4096, 30_000, 1_000_000)
#: Rows, columns and batch.
MATRICES = ((2, 2, 2), (8, 8, 8), (12, 12, 12), (32, 32, 32), (256, 256, 128))
#: Repeating these in place runs to infinity. Each is its namesake with the output as the input.
DIVERGENT = ("Vec.exp_i", "Vec.pow_i")


def original(bench: Bench) -> Linalg:
    """Built without BLAS, and with the rules of the Cython that it was written for."""
    folder = bench.work / "original_linalg"
    folder.mkdir(exist_ok=True)
    (folder / "compile_time_constants.pxi").write_text("DEF USE_BLAS = False\n")
    pxd = Path(os.environ["REKERN_ORIGINALS"]) / "linalg.pxd"
    directives = "-Xlegacy_implicit_noexcept=True,cpow=True,cdivision=True,infer_types=True"
    return Linalg(pxd, folder, "float32", [directives], FLAGS)


def agree(name: str, builds: dict[str, Linalg], values: list[Any]) -> None:
    """The original's serial sums drift, so the bound is wide. The test has a tight one."""
    results = []
    for build in builds.values():
        copies = [value.copy() if isinstance(value, np.ndarray) else value for value in values]
        returned = build.bind(name, copies)()
        results.append(returned if METHODS[name].returns else copies[0])
    np.testing.assert_allclose(results[-1], results[0], 0.1, err_msg=name)


def cases(bench: Bench) -> Iterator[Case]:
    builds: dict[str, Linalg] = {}
    for name, method in METHODS.items():
        has_rows = "R" in method.parameters or "B" in method.parameters
        for rows, cols, batch in MATRICES if has_rows else [(1, n, 1) for n in LENGTHS]:
            extents = {"b": batch, "r": rows, "c": cols}
            used = [size for key, size in extents.items() if key.upper() in method.parameters]
            # The calls are repeated within C, so that Python's own cost does not hide theirs.
            repeats = max(1, min(10_000, 1_000_000 // int(np.prod(used))))
            shape = f"{'x'.join(map(str, used))}, {repeats} calls"
            if name in DIVERGENT or not bench.wants(name, shape, "float32"):
                continue
            if not builds:
                builds["rekern"] = Linalg.adapter(bench.prefix, bench.work, "float32", FLAGS)
                builds |= {"original": original(bench)} if bench.originals else {}
            values = arguments(name, extents, "float32", bench.rng)
            if name.endswith(("mul_i", "div_i")):
                # Repeats of any other factor would end in subnormal or infinite values.
                values[1] = -np.sign(values[1])
            having = {key: build for key, build in builds.items() if name in build.methods}
            contenders: dict[str, Call] = {
                key: build.bind(name, values, repeats) for key, build in having.items()
            }
            yield Case(
                name, shape, "float32", contenders, check=partial(agree, name, having, values)
            )
