"""Calls into C libraries with NumPy arrays, with every conversion done ahead of the timing."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Call = Callable[[], object]

DTYPES = {"float32": 1, "float64": 2, "int32": 3, "int64": 4}


class RkMatrix(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("rows", ctypes.c_size_t),
        ("cols", ctypes.c_size_t),
        ("stride", ctypes.c_size_t),
        ("dtype", ctypes.c_uint32),
        ("place", ctypes.c_uint32),
    )


class Dim3(ctypes.Structure):
    _fields_ = (("x", ctypes.c_uint), ("y", ctypes.c_uint), ("z", ctypes.c_uint))


class MatrixDim(ctypes.Structure):
    _fields_ = (("rows", ctypes.c_int), ("cols", ctypes.c_int), ("stride", ctypes.c_int))


def aligned(rows: int, cols: int, dtype: DTypeLike, stride: int = 0) -> Array:
    """Zeros that start on a cache line, as PyTorch's own tensors do."""
    stride = stride or cols
    size = rows * stride * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(rows, stride)[:, :cols]


def dim(array: Array) -> MatrixDim:
    rows, cols = array.shape
    return MatrixDim(rows, cols, array.strides[0] // array.itemsize if rows > 1 else cols)


def rk_matrix(array: Array | None) -> RkMatrix:
    if array is None:
        return RkMatrix()
    shape = dim(np.atleast_2d(array))
    dtype = DTYPES[array.dtype.name]
    return RkMatrix(array.ctypes.data, shape.rows, shape.cols, shape.stride, dtype, 0)


def _plain(argument: object) -> object:
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    if isinstance(argument, np.float32):
        return ctypes.c_float(float(argument))
    if isinstance(argument, float):
        return ctypes.c_double(argument)
    return ctypes.c_size_t(argument) if isinstance(argument, int) else argument


class Library:
    def __init__(self, path: Path) -> None:
        self.symbols = ctypes.CDLL(str(path))

    def has(self, name: str) -> bool:
        return hasattr(self.symbols, name)

    def plain(self, name: str, *arguments: object) -> Call:
        """Binds a call. An array passes as a pointer, and an int in a whole register."""
        bound = partial(self.symbols[name], *map(_plain, arguments))
        vars(bound)["keeps_alive"] = arguments
        return bound

    def native(self, name: str, *arguments: object) -> Call:
        """Binds an `rk_*` call. An array or None passes as an `rk_matrix`."""
        converted = [
            rk_matrix(a) if a is None or isinstance(a, np.ndarray) else a for a in arguments
        ]
        bound = self.plain(name, *converted)
        vars(bound)["keeps_alive"] = arguments
        return bound

    def text(self, name: str) -> str:
        function = self.symbols[name]
        function.restype = ctypes.c_char_p
        return str(function().decode())

    def raise_last_error(self) -> None:
        if self.symbols.rk_take_error():
            raise RuntimeError(self.text("rk_last_error"))
