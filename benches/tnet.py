"""Calls of TNet's symbols, in rekern and in the original."""

from .library import Array, Call, Dim3
from .operands import Operands


def launch(matrix: Array) -> tuple[Dim3, Dim3]:
    """The grid and the block that TNet gives an element-wise kernel."""
    rows, cols = matrix.shape
    return Dim3(-(-cols // 16), -(-rows // 16), 1), Dim3(16, 16, 1)


def symbols(operands: Operands, name: str, *arguments: object) -> dict[str, Call]:
    symbol = f"cuda{'F' if operands.dtype == 'float32' else 'D'}_{name}"
    calls = {"rekern": operands.bench.rekern.plain(symbol, *arguments)}
    original = operands.bench.original("tnet_original")
    if original and original.has(symbol):
        calls["original"] = original.plain(symbol, *arguments)
    return calls
