"""The shapes at which element-wise and row-wise operations are timed, and operands for them."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import torch

from .harness import Bench, Case
from .library import Array, Call, aligned

FLOATS = ("float32", "float64")

#: Label, rows, columns and stride. The last has 128 MiB in each float operand. Smaller calls would
#: time Python, so the suite `calls` makes them from C.
SHAPES = (
    ("960x135/256", 960, 135, 256),
    ("960x1024", 960, 1024, 1024),
    ("512x2000", 512, 2000, 2000),
    ("1000000x8", 1_000_000, 8, 8),
    ("16x250000", 16, 250_000, 250_000),
    ("8192x4096", 8192, 4096, 4096),
)


class Operands:
    """Random matrices of one shape, made on first use. Each `t*` is the same memory for PyTorch."""

    def __init__(self, bench: Bench, dtype: str, rows: int, cols: int, stride: int) -> None:
        self.bench, self.dtype, self.rows, self.cols, self.stride = bench, dtype, rows, cols, stride
        self.bytes = rows * cols * np.dtype(dtype).itemsize

    def random(self, rows: int, cols: int, stride: int = 0) -> Array:
        """Values between 0 and 1, but never 0."""
        matrix = aligned(rows, cols, self.dtype, stride)
        matrix[...] = 1 - self.bench.rng.random((rows, cols), np.float32)
        return matrix

    def like(self) -> Array:
        return self.random(self.rows, self.cols, self.stride)

    @cached_property
    def arrays(self) -> tuple[Array, Array, Array]:
        """An output, an input between -4 and 4, and an input between 0 and 1."""
        y, x, p = self.like(), self.like(), self.like()
        x *= 8
        x -= 4
        return y, x, p

    @cached_property
    def tensors(self) -> tuple[torch.Tensor, ...]:
        return tuple(map(torch.from_numpy, self.arrays))


#: The contenders, the output, and how many matrices' worth of bytes must move.
Made = tuple[dict[str, Call], Array, float]
Operation = Callable[[Operands], Made]


def sweep(
    bench: Bench,
    operations: dict[str, Operation],
    shapes: tuple[tuple[str, int, int, int], ...] = SHAPES,
) -> Iterator[Case]:
    for dtype in FLOATS:
        for label, rows, cols, stride in shapes:
            operands = Operands(bench, dtype, rows, cols, stride)
            for name, operation in operations.items():
                if bench.wants(name, label, dtype):
                    contenders, output, matrices = operation(operands)
                    yield Case(
                        name,
                        label,
                        dtype,
                        contenders,
                        [output],
                        bytes=int(matrices * operands.bytes),
                    )
