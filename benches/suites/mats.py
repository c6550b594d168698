"""ml-rust-cuda's symbols against NumPy, whose products are OpenBLAS's."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..harness import Bench, Case
from ..library import Call
from ..operands import Operands


def cases(bench: Bench) -> Iterator[Case]:
    for name, n in (("mul_mats", 256), ("mul_mats", 1024)):
        if bench.wants(name, shape := f"{n}x{n}x{n}", "float32"):
            c, a, b = Operands(bench, "float32", n, n, n).arrays
            contenders: dict[str, Call] = {
                "rekern": bench.rekern.plain(name, a, n, n, b, n, n, c),
                "numpy": partial(np.matmul, a, b, c),
            }
            yield Case(name, shape, "float32", contenders, [c], flops=2 * n**3)
    for name, n in (("transpose_mat", n) for n in (128, 1000, 3000, 4096, 4099)):
        if bench.wants(name, shape := f"{n}x{n}", "float32"):
            y, x, _ = Operands(bench, "float32", n, n, n).arrays
            contenders = {
                "rekern": bench.rekern.plain(name, x, n, n, y),
                "numpy": partial(np.copyto, y, x.T),
            }
            yield Case(name, shape, "float32", contenders, [y], bytes=2 * x.nbytes)
