"""Thinc's 42 methods, each with its meaning in NumPy, and a Cython module that calls them.

The adapter's test and its benchmark share this.
"""

import importlib
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .library import Array

C_TYPES = {"float32": "float", "float64": "double"}


@dataclass
class Method:
    #: In order. An array is named by its extents: r(ows), c(olumns) and b(atch), and each size by
    #: the capital. `s` is a scalar; `flags` and `costs` are masks.
    parameters: str
    #: From the arguments other than sizes: what is returned, or else left in the first.
    formula: Callable[..., Any]
    returns: bool = False


def first_max(scores: Array, counts: Array) -> int:
    """A NaN wins only in the first position that counts."""
    positions = np.flatnonzero(counts)
    if len(positions) == 0:
        return -1
    kept = scores[positions]
    return int(positions[0 if np.isnan(kept[0]) else np.argmax(np.fmax(kept, -np.inf))])


def arg_max(x: Array) -> int:
    return int(not x[0] > x[1]) if len(x) == 2 else first_max(x, np.ones(len(x)))


METHODS = {
    "Vec.arg_max": Method("c C", arg_max, True),
    "Vec.max": Method("c C", lambda x: x[first_max(x, np.ones(len(x)))] if len(x) else 0, True),
    "Vec.sum": Method("c C", np.sum, True),
    "Vec.mean": Method("c C", np.mean, True),
    "Vec.variance": Method("c C", np.var, True),
    "Vec.norm": Method("c C", np.linalg.norm, True),
    "Vec.add": Method("c c s C", lambda _, x, s: x + s),
    "Vec.add_i": Method("c s C", np.add),
    "Vec.mul": Method("c c s C", lambda _, x, s: x * s),
    "Vec.mul_i": Method("c s C", np.multiply),
    "Vec.pow": Method("c c s C", lambda _, x, s: x**s),
    "Vec.pow_i": Method("c s C", np.power),
    "Vec.div": Method("c c s C", lambda _, x, s: x / s),
    "Vec.div_i": Method("c s C", np.divide),
    "Vec.exp": Method("c c C", lambda _, x: np.exp(x)),
    "Vec.exp_i": Method("c C", np.exp),
    "Vec.reciprocal_i": Method("c C", np.reciprocal),
    "VecVec.add": Method("c c c s C", lambda _, x, y, s: x + s * y),
    "VecVec.add_i": Method("c c s C", lambda x, y, s: x + s * y),
    "VecVec.batch_add_i": Method("c bc s C B", lambda x, y, s: x + s * y.sum(0)),
    "VecVec.add_pow": Method("c c c s C", lambda _, x, y, s: x + y**s),
    "VecVec.add_pow_i": Method("c c s C", lambda x, y, s: x + y**s),
    "VecVec.mul": Method("c c c C", lambda _, x, y: x * y),
    "VecVec.mul_i": Method("c c C", np.multiply),
    "VecVec.dot": Method("c c C", np.dot, True),
    "VecVec.arg_max_if_true": Method("c flags C", first_max, True),
    "VecVec.arg_max_if_zero": Method("c costs C", lambda x, costs: first_max(x, costs == 0), True),
    "Mat.mean_row": Method("c rc R C", lambda _, m: m.sum(0) / len(m)),
    "Mat.var_row": Method("c rc c R C s", lambda v, m, _, eps: m.var(0) + eps if len(m) else v),
    "MatVec.add_i": Method("rc c s R C", lambda m, v, s: m + s * v),
    "MatVec.mul": Method("rc rc c R C", lambda _, m, v: m * v),
    "MatVec.mul_i": Method("rc c R C", np.multiply),
    "MatVec.dot": Method("r rc c R C", lambda y, m, v: y + m @ v),
    "MatVec.batch_dot": Method("br rc bc R C B", lambda y, m, v: y + v @ m.T),
    "MatVec.T_dot": Method("c rc r R C", lambda y, m, v: y + v @ m),
    "MatVec.batch_T_dot": Method("bc rc br R C B", lambda y, m, v: y + v @ m),
    "MatMat.add": Method("rc rc rc R C", lambda _, x, y: x + y),
    "MatMat.add_i": Method("rc rc R C", np.add),
    "MatMat.mul": Method("rc rc rc R C", lambda _, x, y: x * y),
    "MatMat.mul_i": Method("rc rc R C", np.multiply),
    "MatMat.add_outer_i": Method("rc r c R C", lambda m, x, y: m + np.outer(x, y)),
    "MatMat.batch_add_outer_i": Method("rc br bc R C B", lambda m, x, y: m + x.T @ y),
}


def arguments(name: str, sizes: dict[str, int], dtype: str, rng: np.random.Generator) -> list[Any]:
    """Random arguments for a method. The floats are positive, so that no sum cancels."""

    def make(parameter: str) -> Any:
        if parameter.isupper():
            return sizes[parameter.lower()]
        if parameter == "s":
            return 1.75
        if parameter in ("flags", "costs"):
            return rng.integers(-1, 2, sizes["c"]).astype(
                "int32" if parameter == "flags" else dtype
            )
        return rng.uniform(0.5, 2, [sizes[extent] for extent in parameter]).astype(dtype)

    return [make(parameter) for parameter in METHODS[name].parameters.split()]


# `opaque` keeps the compiler from carrying anything over from one repeat to the next.
PRELUDE = '''
from .linalg cimport Mat, MatMat, MatVec, Matrix, Vec, VecVec, weight_t

cdef extern from * nogil:
    """
    static inline size_t opaque(size_t x) { __asm__ volatile("" : "+r"(x) : : "memory"); return x; }
    static inline double kept(double x) { volatile double y = x; return y; }
    """
    size_t opaque(size_t x)
    double kept(double x)
'''


def caller(name: str) -> str:
    """The source of a function that calls a method a number of times."""
    casts = {"R": "int", "C": "int", "B": "int", "flags": "int*"}
    parameters = list(enumerate(METHODS[name].parameters.split()))
    declared = [f"{'weight_t' if kind == 's' else 'ssize_t'} a{k}" for k, kind in parameters]
    passed = [
        f"a{k}" if kind == "s" else f"<{casts.get(kind, 'weight_t*')}>opaque(a{k})"
        for k, kind in parameters
    ]
    call = f"{name}({', '.join(passed)})"
    return f"""
def {name.replace(".", "_")}(int repeats, {", ".join(declared)}):
    cdef double result = 0
    with nogil:
        for _ in range(repeats):
            {f"result = kept({call})" if METHODS[name].returns else call}
    return result
"""


class Linalg:
    """A `linalg.pxd`, compiled in a package of its own at `folder`."""

    def __init__(
        self,
        pxd: Path,
        folder: Path,
        dtype: str,
        cython_flags: Sequence[str],
        cc_flags: Sequence[str],
    ) -> None:
        self.dtype = dtype
        folder.mkdir(exist_ok=True)
        shutil.copy(pxd, folder / "linalg.pxd")
        source = pxd.read_text()
        #: Early versions of Thinc lack two.
        self.methods = [name for name in METHODS if f" {name.split('.')[1]}(" in source]
        calls = PRELUDE + "".join(map(caller, self.methods))
        sources = {"__init__.py": "", "linalg.pyx": "", "calls.pyx": calls}
        if ".typedefs" in source:
            sources["typedefs.pxd"] = f"ctypedef {C_TYPES[dtype]} weight_t\n"
        for file, text in sources.items():
            (folder / file).write_text(text)
        for stem in (folder / "linalg", folder / "calls"):
            cython = [sys.executable, "-m", "cython", "-3", *cython_flags]
            # The original draws pages of warnings.
            translated = subprocess.run([*cython, f"{stem}.pyx"], capture_output=True, text=True)
            if translated.returncode:
                raise RuntimeError(translated.stderr)
            cc = ["cc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), f"{stem}.c"]
            subprocess.run([*cc, "-o", f"{stem}.so", *cc_flags], check=True)
        sys.path.append(str(folder.parent))
        self.calls = importlib.import_module(f"{folder.name}.calls")

    @classmethod
    def adapter(
        cls, prefix: Path, work: Path, dtype: str, flags: Sequence[str], file: str = "linalg.pxd"
    ) -> "Linalg":
        """An adapter of the package installed at `prefix`, compiled with `flags`."""
        rekern = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lrekern"]
        pxd = prefix / "share/rekern/adapters/thinc" / file
        flags = [*flags, "-Wall", "-Werror", *rekern]
        return cls(pxd, work / f"adapter_{dtype}", dtype, ["-Werror"], flags)

    def bind(self, name: str, values: Sequence[Any], repeats: int = 1) -> Callable[[], float]:
        function = getattr(self.calls, name.replace(".", "_"))
        raw = [value.ctypes.data if isinstance(value, np.ndarray) else value for value in values]
        # The default keeps the arrays alive.
        return lambda _=values: function(repeats, *raw)  # type: ignore[misc]
