"""Calls of TNet's symbols, in rekern, over Eigen and in the original."""

from .library import Array, Call, Dim3
from .machine import compiled
from .operands import Operands


def launch(matrix: Array) -> tuple[Dim3, Dim3]:
    """The grid and the block that TNet gives an element-wise kernel."""
    rows, cols = matrix.shape
    return Dim3(-(-cols // 16), -(-rows // 16), 1), Dim3(16, 16, 1)


def symbols(operands: Operands, name: str, *arguments: object) -> dict[str, Call]:
    symbol = f"cuda{'F' if operands.dtype == 'float32' else 'D'}_{name}"
    bench = operands.bench
    libraries = {
        "rekern": bench.rekern,
        "eigen": compiled(bench, "eigen", "-I/usr/include/eigen3"),
        "original": bench.original("tnet_original"),
    }
    return {
        contender: library.plain(symbol, *arguments)
        for contender, library in libraries.items()
        if library and library.has(symbol)
    }
