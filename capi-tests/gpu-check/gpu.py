"""Device memory, calls and a stopwatch, through ctypes and the CUDA driver alone."""

from __future__ import annotations

import ctypes
import random
import statistics
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

Call = Callable[[], object]

# By `array` type code: the `dtype` of an `rk_matrix`, and NumPy's name.
DTYPES = {"f": (1, "<f4"), "d": (2, "<f8"), "i": (3, "<i4")}


class RkMatrix(ctypes.Structure):
    _fields_ = (("words", ctypes.c_size_t * 4), ("tags", ctypes.c_uint32 * 2))


class Triple(ctypes.Structure):
    """A `dim3` or a `MatrixDim`."""

    _fields_ = tuple((name, ctypes.c_int) for name in "xyz")


@dataclass(frozen=True)
class Matrix:
    address: int
    rows: int
    cols: int
    code: str

    @property
    def size(self) -> int:
        return self.rows * self.cols * array(self.code).itemsize

    @property
    def dim(self) -> Triple:
        return Triple(self.rows, self.cols, self.cols)

    @property
    def native(self) -> RkMatrix:
        return RkMatrix((self.address, self.rows, self.cols, self.cols), (DTYPES[self.code][0], 1))

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        """Lets PyTorch work on the very same memory."""
        shape, data = (self.rows, self.cols), (self.address, False)
        return {"shape": shape, "typestr": DTYPES[self.code][1], "data": data, "version": 2}


def bind(library: ctypes.CDLL, name: str, code: str, *arguments: object) -> Call:
    """A call of an `rk_*` function, or of the TNet symbol for the type `code`."""
    is_native = name.startswith("rk_")

    def convert(value: object) -> object:
        if isinstance(value, Matrix):
            return value.native if is_native else ctypes.c_void_p(value.address)
        if isinstance(value, float):
            return (ctypes.c_double if is_native or code == "d" else ctypes.c_float)(value)
        return ctypes.c_size_t(value) if isinstance(value, int) else value

    symbol = name if is_native else f"cuda{code.upper()}_{name}"
    return partial(library[symbol], *map(convert, arguments))


class Gpu:
    """Device 0 in its primary context, which PyTorch and the CUDA runtime share."""

    def __init__(self, copy_size: int, calls: int) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._calls = calls
        self._owned: list[int] = []
        self._call("cuInit", 0)
        self._call("cuCtxSetCurrent", self._make("cuDevicePrimaryCtxRetain", 0))
        self._events = [self._make("cuEventCreate", 0) for _ in range(2)]
        name = ctypes.create_string_buffer(100)
        self._call("cuDeviceGetName", name, len(name), 0)
        self.name = name.value.decode()
        ends = [self._make("cuMemAlloc_v2", copy_size) for _ in range(2)]
        self._copy = partial(self._call, "cuMemcpyDtoD_v2", *ends, copy_size)
        self.bandwidth = 2 * copy_size / self.seconds(self._copy)

    def _call(self, name: str, *arguments: object) -> None:
        words = [ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments]
        if status := self._driver[name](*words):
            raise RuntimeError(f"{name} gave error {status}")

    def _make(self, name: str, *arguments: object) -> int:
        made = ctypes.c_uint64()
        self._call(name, ctypes.byref(made), *arguments)
        return made.value

    def _matrix(self, rows: int, cols: int, code: str, start: bytes) -> Matrix:
        """A matrix that repeats `start`."""
        size = Matrix(0, rows, cols, code).size
        address, done = self._make("cuMemAlloc_v2", size), min(size, len(start))
        self._owned.append(address)
        self._call("cuMemcpyHtoD_v2", address, start, done)
        while done < size:
            self._call("cuMemcpyDtoD_v2", address + done, address, min(done, size - done))
            done *= 2
        return Matrix(address, rows, cols, code)

    def floats(self, rows: int, cols: int, code: str) -> Matrix:
        cells = array(code, (random.uniform(0.1, 0.9) for _ in range(min(rows * cols, 10007))))
        return self._matrix(rows, cols, code, cells.tobytes())

    def integers(self, rows: int, cols: int, limit: int) -> Matrix:
        cells = array("i", random.choices(range(limit), k=min(rows * cols, 1 << 18)))
        return self._matrix(rows, cols, "i", cells.tobytes())

    def records(self, rows: int, cells: array[int]) -> Matrix:
        return self._matrix(rows, len(cells) // rows, "i", cells.tobytes())

    def free_matrices(self) -> None:
        while self._owned:
            self._call("cuMemFree_v2", self._owned.pop())

    def seconds(self, call: Call) -> float:
        """The device's time for one call: the median of three batches, unless it is very slow."""
        once = self._batch(call, 1)
        if once > 0.05:
            return once
        calls = max(1, min(self._calls, int(0.01 / once)))
        return statistics.median(self._batch(call, calls) for _ in range(3))

    def _batch(self, call: Call, calls: int) -> float:
        call()
        # The batch queues up behind these copies, so Python's own time does not count.
        for _ in range(4):
            self._copy()
        self._call("cuEventRecord", self._events[0], 0)
        for _ in range(calls):
            call()
        self._call("cuEventRecord", self._events[1], 0)
        self._call("cuStreamSynchronize", 0)
        milliseconds = ctypes.c_float()
        self._call("cuEventElapsedTime", ctypes.byref(milliseconds), *self._events)
        return milliseconds.value / 1e3 / calls
