"""Cases that time one matrix product in librekern_blas, OpenBLAS, MKL, BLIS and oneDNN."""

import ctypes
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from . import conda
from .harness import Bench, Case
from .library import Call, Library, aligned
from .machine import compiled
from .operands import FLOATS

PEERS = {"openblas": "openblas", "mkl": "mkl_rt", "blis": "blis", "onednn": "dnnl"}

#: In the order of `native/products.cpp`.
ROUTINES = ("gemm", "gemv", "ger", "dnnl_sgemm")

AVX2_ONLY = {
    "OPENBLAS_CORETYPE": "Haswell",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "BLIS_ARCH_TYPE": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}

#: The transposes, then m, n and k.
Product = tuple[str, int, int, int]


def restart_for_peers(bench: Bench) -> None:
    """They read their settings as they load, and need a newer C++ runtime than PyTorch's."""
    runtime = str(conda.environment(bench.work / "blas", *PEERS) / "lib/libstdc++.so.6")
    if os.environ.pop("LD_PRELOAD", None) != runtime:
        # A second OpenMP runtime, beside PyTorch's, would keep idle threads of its own.
        settings = {"LD_PRELOAD": runtime, "MKL_THREADING_LAYER": "GNU"}
        settings |= AVX2_ONLY if os.environ.get("REKERN_CPU") == "avx2" else {}
        os.execve(sys.executable, sys.orig_argv, os.environ | settings)


def libraries(bench: Bench, peers: Iterable[str]) -> dict[str, Library]:
    lib = conda.environment(bench.work / "blas", *PEERS) / "lib"
    theirs = {peer: Library(lib / f"lib{PEERS[peer]}.so") for peer in peers}
    return {"rekern": Library(bench.prefix / "lib/librekern_blas.so.1")} | theirs


@dataclass(frozen=True)
class Setup:
    """How the products of one name are timed."""

    #: Without one, each product gets the narrowest that fits it.
    routine: str = ""
    peers: tuple[str, ...] = tuple(PEERS)
    dtypes: tuple[str, ...] = FLOATS
    #: The calls go round that many bytes of different right factors.
    weight_bytes: int = 0
    #: The multiply-adds of one turn's calls, at the least.
    work: int = 10**6


def case(bench: Bench, name: str, shape: str, dtype: str, product: Product, setup: Setup) -> Case:
    flags, m, n, k = product
    copy_cells = -(-n * k // 16) * 16
    copies = max(1, setup.weight_bytes // (copy_cells * np.dtype(dtype).itemsize))
    calls = max(copies, setup.work // (m * n * k + 1000))
    a, b, c = aligned(m, k, dtype), aligned(copies, copy_cells, dtype), aligned(m, n, dtype)
    for factor in (a, b):
        factor[...] = bench.rng.random(factor.shape, np.float32) - 0.5
    trans = (flag == "T" for flag in flags)
    products = np.array([*trans, m, n, k, calls, copies, copy_cells], np.uint64)

    contenders: dict[str, Call] = {}
    best = setup.routine or ("ger" if k == 1 else "gemv" if m == 1 else "gemm")
    for contender, library in libraries(bench, setup.peers).items():
        routine, symbol = best, f"cblas_{'s' if dtype == 'float32' else 'd'}{best}"
        if contender == "onednn":
            if dtype != "float32":
                continue
            routine = symbol = "dnnl_sgemm"
        address = ctypes.cast(library.symbols[symbol], ctypes.c_void_p)
        arguments = (ROUTINES.index(routine), address, products, a, b, c)
        contenders[contender] = compiled(bench, "products").plain(dtype, *arguments)
    return Case(name, shape, dtype, contenders, [c], flops=2 * m * n * k, calls=calls)


def cases(
    bench: Bench, name: str, products: Iterable[Product], setup: Setup | None = None
) -> Iterator[Case]:
    setup = setup or Setup()
    for product in products:
        shape = "{} {}x{}x{}".format(*product)
        for dtype in setup.dtypes:
            if bench.wants(name, shape, dtype):
                yield case(bench, name, shape, dtype, product, setup)
