"""Paddle's seven operations against the original, with other labels at every call."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..harness import Bench, Case
from ..library import Array, Call, aligned
from ..machine import compiled
from ..operands import FLOATS

BATCH = 1024
#: Enough batches that their rows of a large weight do not stay in the cache.
LABEL_SETS = 64

#: In the order of the original's entry point.
METHODS = ("add", "add_grad", "mul", "mul_grad_weight", "mul_grad_input", "sum", "sub")


def label_sets(bench: Bench, classes: int, law: str) -> Array:
    """Uniform labels, or labels whose frequency falls as 1 / rank."""
    shape = (LABEL_SETS, BATCH)
    if law == "uniform":
        return bench.rng.integers(classes, size=shape, dtype=np.int32)
    ranks = np.cumsum(1 / np.arange(1, classes + 1))
    return np.asarray(np.searchsorted(ranks, bench.rng.random(shape) * ranks[-1]), np.int32)


class Rotation:
    """Makes the next of several calls each time."""

    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls
        self.upcoming = itertools.cycle(calls)

    def __call__(self) -> object:
        return next(self.upcoming)()


def random(bench: Bench, rows: int, cols: int, dtype: str) -> Array:
    matrix = aligned(rows, cols, dtype)
    bench.rng.random(out=matrix, dtype=np.dtype(dtype).type)
    matrix -= 0.5
    return matrix


def nodes_of(labels: Array, classes: int) -> Array:
    """The nodes on these labels' paths, each once."""
    nodes = ((labels[:, None] + classes) >> np.arange(1, (classes - 1).bit_length() + 1)) - 1
    return np.unique(nodes[nodes >= 0]).astype(np.int32)


def touching(bench: Bench, weight: Array, sets: Array, writes: bool) -> Rotation:
    """The least that a product must do: bring in each row on its paths once."""
    probe, nodes = compiled(bench, "limits"), [nodes_of(row, len(weight) + 1) for row in sets]
    return Rotation(
        [
            probe.plain("touch_rows", weight, weight.strides[0], n, len(n), int(writes))
            for n in nodes
        ]
    )


def case(bench: Bench, method: str, shape: str, weight: Array, sets: Array) -> Case:
    classes, width, dtype = len(weight) + 1, weight.shape[1], weight.dtype.name
    depth = (classes - 1).bit_length()
    t, x = random(bench, BATCH, depth, dtype), random(bench, BATCH, width, dtype)
    bias, sums = random(bench, 1, classes - 1, dtype), random(bench, BATCH, 1, dtype)
    operands: dict[str, tuple[Array, Array, list[object]]] = {
        "add": (t, bias, [bias]),
        "add_grad": (bias, bias, [t]),
        "mul": (t, weight, [weight, x]),
        "mul_grad_weight": (weight, weight, [t, x]),
        "mul_grad_input": (x, weight, [t, weight]),
        "sum": (sums, sums, [t, -1.0]),
        "sub": (t, t, []),
    }
    output, other, rest = operands[method]
    name = f"rk_bitcode_{method}"
    rotations = {
        "rekern": Rotation([bench.rekern.native(name, output, classes, row, *rest) for row in sets])
    }
    if original := bench.original(f"paddle_original_f{8 * weight.itemsize}"):
        sizes = (METHODS.index(method), classes, BATCH, width)
        calls = [original.plain("call_bit_code", *sizes, row, t, other, x, -1.0) for row in sets]
        rotations["original"] = Rotation(calls)

    def check() -> None:
        # Of a weight of gigabytes, only the rows on the batch's paths are compared.
        rows = nodes_of(sets[0], classes) if output is weight else np.arange(len(output))
        before, results = output[rows], []
        for rotation in rotations.values():
            rotation.calls[0]()
            results.append(output[rows])
            output[rows] = before
        assert not np.array_equal(results[0], before)
        np.testing.assert_allclose(results[0], results[-1], atol=1e-4 * np.abs(results[-1]).max())

    made = Case(f"bitcode_{method}", shape, dtype, dict(rotations), check=check)
    if method.startswith("mul"):
        made.flops, made.floor = 2 * BATCH * depth * width, "rows"
        made.contenders["rows"] = touching(bench, weight, sets, output is weight)
    return made


def cases(bench: Bench) -> Iterator[Case]:
    for dtype, classes, width in itertools.product(
        FLOATS, (10_000, 100_000, 1_000_000), (128, 256)
    ):
        weight = None
        for law, method in itertools.product(("uniform", "zipf"), METHODS):
            shape = f"{classes}x{width} {law}"
            if (width == 128 or method.startswith("mul")) and bench.wants(
                f"bitcode_{method}", shape, dtype
            ):
                weight = random(bench, classes - 1, width, dtype) if weight is None else weight
                yield case(bench, method, shape, weight, label_sets(bench, classes, law))
