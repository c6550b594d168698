"""Times each kernel on a GPU, beside a plain copy, PyTorch and TNet's original kernels."""

from __future__ import annotations

import argparse
import ctypes
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from gpu import Call, Gpu, Matrix, RkMatrix, Triple, bind

# A layer, a softmax output, tiny, then tall, square and wide beyond any cache.
SHAPES = [(256, 1024), (256, 8000), (8, 39), (1 << 20, 64), (8192, 8192), (16, 1 << 22)]
# Samples, width and classes.
TREES = [(256, 128, 10_000), (8192, 512, 100_000)]

LARGE = 1 << 28
SHARE_TARGET = 0.85
SOFTMAX_TARGET = 10


@dataclass
class Case:
    name: str
    arguments: tuple[object, ...]
    #: The bytes that must be read and written.
    traffic: float
    #: The same work in PyTorch, given the module and the matrices among the arguments as tensors.
    peer: Callable[..., object] | None = None
    streams: bool = True


def matrix_cases(gpu: Gpu, rows: int, cols: int, code: str) -> Iterator[Case]:
    y, a, b = (gpu.floats(rows, cols, code) for _ in range(3))
    row, column = gpu.floats(1, cols, code), gpu.floats(rows, 1, code)
    mask, n, d = gpu.floats(rows, cols, "f"), y.size, y.dim
    picks, columns = gpu.integers(rows, 1, rows), gpu.integers(1, cols, cols)
    per_row, states = gpu.integers(rows, 1, 1), [gpu.integers(rows, cols, 1 << 30) for _ in "1234"]

    def cells(name: str, arguments: tuple[object, ...], passes: float, peer: Any = None) -> Case:
        launch = Triple(-(-cols // 16), -(-rows // 16), 1), Triple(16, 16, 1)
        return Case(name, (*launch, *arguments, d), passes * n, peer)

    def lines(name: str, count: int, arguments: tuple[object, ...], passes: int, peer: Any) -> Case:
        return Case(name, (-(-count // 256), 256, *arguments, d), passes * n, peer)

    def native(name: str, arguments: tuple[object, ...], passes: int, peer: Any) -> Case:
        return Case(f"rk_{name}", arguments, passes * n, peer)

    def backward(name: str, *more: object) -> Callable[..., object]:
        def peer(t: Any, dx: Any, y: Any, dy: Any) -> object:
            rest = (*more, y.dtype) if "softmax" in name else more
            output = "out" if "log_softmax" in name else "grad_input"
            return getattr(t.ops.aten, name)(dy, y, *rest, **{output: dx})

        return peer

    yield cells("set_const", (y, 0.5), 1, lambda t, y: y.fill_(0.5))
    yield cells("apply_mask", (y, mask, d), 2 + mask.size / n, lambda t, y, m: y.mul_(m))
    yield cells("apply_l1", (y, 1e-6), 2, lambda t, y: t.ops.aten.softshrink(y, 1e-6, out=y))
    yield cells("scale_cols", (y, row), 2, lambda t, y, x: y.mul_(x))
    yield cells("scale_rows", (y, column), 2, lambda t, y, x: y.mul_(x))
    yield cells("mul_elem", (y, a), 3, lambda t, y, x: y.mul_(x))
    yield cells("add_scaled", (0.5, a, 1.0, y), 3, lambda t, x, y: y.add_(x, alpha=0.5))
    yield cells("add_scaled_row", (0.5, row, 1.0, y), 2, lambda t, x, y: y.add_(x, alpha=0.5))
    yield cells("sigmoid", (y, a), 2, lambda t, y, x: t.sigmoid(x, out=y))
    yield cells("diff_sigmoid", (y, a, b), 3, backward("sigmoid_backward"))
    yield cells("binarize_probs", (y, a, b), 3, lambda t, y, a, b: t.gt(a, b, out=y))
    yield native("copy", (y, a), 2, lambda t, y, x: y.copy_(x))
    yield native("affine", (y, a, 2.0, 0.0), 2, lambda t, y, x: t.mul(x, 2.0, out=y))
    yield native("div", (y, a, b), 3, lambda t, y, a, b: t.div(a, b, out=y))
    yield native("pow", (y, a, 1.7), 2, lambda t, y, x: t.pow(x, 1.7, out=y))
    yield native("exp", (y, a), 2, lambda t, y, x: t.exp(x, out=y))
    yield native("log", (y, a, 0.0), 2, lambda t, y, x: t.log(x, out=y))
    yield native("tanh", (y, a), 2, lambda t, y, x: t.tanh(x, out=y))
    yield native("relu", (y, a), 2, lambda t, y, x: t.clamp_min(x, 0, out=y))
    yield native("tanh_grad", (y, a, b), 3, backward("tanh_backward"))
    yield native("relu_grad", (y, a, b), 3, backward("threshold_backward", 0))
    yield lines("softmax", rows, (y, a), 2, lambda t, y, x: t.softmax(x, 1, out=y))
    yield native("log_softmax", (y, a), 2, lambda t, y, x: t.log_softmax(x, 1, out=y))
    yield native("softmax_grad", (y, a, b), 3, backward("_softmax_backward_data", 1))
    yield native("log_softmax_grad", (y, a, b), 3, backward("_log_softmax_backward_data", 1))
    yield lines("add_col_sum", cols, (1.0, a, 0.0, row), 1, lambda t, x, y: t.sum(x, 0, out=y[0]))
    yield native("col_var", (row, a), 1, lambda t, y, x: t.var(x, 0, correction=0, out=y[0]))
    yield native("row_sum", (column, a), 1, lambda t, y, x: t.sum(x, 1, True, out=y))
    yield native("row_max", (column, a), 1, lambda t, y, x: t.amax(x, 1, True, out=y))
    yield native("row_dot", (column, a, b), 2, lambda t, _, a, b: t.linalg.vecdot(a, b))
    yield native("row_norm", (column, a, 2.0), 1, lambda t, _, x: t.linalg.vector_norm(x, dim=1))
    yield native(
        "row_close", (per_row, a, b, 1e-5, 0.0), 2, lambda t, _, a, b: t.isclose(a, b).all(1)
    )
    yield native("argmax", (per_row, a, RkMatrix()), 1, lambda t, _, x: x.argmax(1))
    yield lines(
        "check_class", rows, (a, b, per_row), 2, lambda t, a, b, _: a.argmax(1) == b.argmax(1)
    )

    def select(axis: int) -> Callable[..., object]:
        return lambda t, y, x, indices: t.index_select(x, axis, indices.view(-1), out=y)

    third = Matrix(a.address, rows, -(-cols // 3), code)
    offsets = gpu.integers(1, 3, 3)
    for case in [
        native(
            "transpose", (Matrix(y.address, cols, rows, code), a), 2, lambda t, y, x: y.copy_(x.T)
        ),
        cells("randomize", (y, a, picks, d), 2, select(0)),
        cells("rearrange", (y, a, columns, d), 2, select(1)),
        Case("expand", (*cells("", (y, third, offsets), 0).arguments, third.dim), n + third.size),
        cells("rand", (y, *states), 1 + 8 * states[0].size / n),
        cells("gauss_rand", (y, *states), 1 + 8 * states[0].size / n),
    ]:
        case.streams = False
        yield case


def tree_cases(
    gpu: Gpu, rekern: ctypes.CDLL, shape: tuple[int, int, int], code: str
) -> Iterator[Case]:
    batch, width, classes = shape
    depth = (classes - 1).bit_length()
    t, x = gpu.floats(batch, depth, code), gpu.floats(batch, width, code)
    weight, bias = gpu.floats(classes - 1, width, code), gpu.floats(1, classes - 1, code)
    labels, loss = gpu.integers(batch, 1, classes), gpu.floats(batch, 1, code)
    tree, rows = (classes, labels), depth * x.size
    for name, arguments, traffic in [
        ("add", (t, *tree, bias), 3 * t.size),
        ("add_grad", (bias, *tree, t), 3 * t.size),
        ("sum", (loss, *tree, t, 1.0), t.size),
        ("sub", (t, *tree), 2 * t.size),
        ("mul", (t, *tree, weight, x), rows),
        ("mul_grad_weight", (weight, *tree, t, x), rows),
        ("mul_grad_input", (x, *tree, t, weight), rows),
    ]:
        yield Case(f"rk_bitcode_{name}", arguments, traffic, streams=False)

    handle, d_input = ctypes.c_void_p(), gpu.floats(batch, width, code)
    rekern.rk_tree_balanced(ctypes.byref(handle), ctypes.c_size_t(classes))
    layer = (handle, labels, x, weight)
    yield Case("rk_hsigmoid_loss", (loss, t, *layer, bias), rows, streams=False)
    step = (d_input, weight, bias, *layer, t, RkMatrix(), -1e-3)
    yield Case("rk_hsigmoid_grad", step, 2 * rows, streams=False)
    rekern.rk_tree_free(handle)


def peer_call(torch: Any, case: Case, tensor: Callable[[Matrix], Any]) -> Call:
    tensors, peer = [tensor(a) for a in case.arguments if isinstance(a, Matrix)], case.peer
    assert peer is not None
    return lambda: peer(torch, *tensors)


class Report:
    def __init__(self, gpu: Gpu, rekern: str, original: str | None) -> None:
        self.gpu, self.rekern = gpu, ctypes.CDLL(rekern)
        self.rekern.rk_last_error.restype = ctypes.c_char_p
        self.original = ctypes.CDLL(original) if original else None
        wants_torch = gpu.name != "emulator" and importlib.util.find_spec("torch")
        torch = importlib.import_module("torch") if wants_torch else None
        self.torch = torch if torch and torch.cuda.is_available() else None
        self.misses = 0

    def time_original(self, case: Case, code: str) -> float | None:
        if not self.original or not hasattr(self.original, f"cuda{code.upper()}_{case.name}"):
            return None
        grid = case.arguments[0]
        if isinstance(grid, Triple) and grid.y > 65535:
            return None
        return self.gpu.seconds(bind(self.original, case.name, code, *case.arguments))

    def time_torch(self, case: Case) -> float | None:
        if not (torch := self.torch) or not case.peer:
            return None
        return self.gpu.seconds(peer_call(torch, case, lambda m: torch.as_tensor(m, device="cuda")))

    def add(self, case: Case, code: str, shape: tuple[int, ...]) -> None:
        seconds = self.gpu.seconds(bind(self.rekern, case.name, code, *case.arguments))
        if self.rekern.rk_take_error():
            raise RuntimeError(self.rekern.rk_last_error().decode())
        share = case.traffic / seconds / self.gpu.bandwidth
        peers = self.time_torch(case), self.time_original(case, code)
        torch, original = (peer and peer / seconds for peer in peers)
        is_headline = (case.name, shape) == ("softmax", (256, 8000))
        targets = {
            "bandwidth": case.streams and case.traffic >= LARGE and share < SHARE_TARGET,
            "PyTorch": torch and torch < 1,
            "original": is_headline and original and original < SOFTMAX_TARGET,
        }
        missed = [target for target, is_missed in targets.items() if is_missed]
        self.misses += bool(missed)
        columns = [
            case.name.removeprefix("rk_"),
            {"f": "f32", "d": "f64"}[code],
            " x ".join(map(str, shape)),
            f"{seconds * 1e6:.1f}",
            f"{share:.0%}",
            *(f"{ratio:.2f}" if ratio else "-" for ratio in (torch, original)),
            ", ".join(missed),
        ]
        print("|", " | ".join(columns), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--original", help="TNet's kernels as a shared library")
    parser.add_argument("--tiny", action="store_true", help="rehearse on one small shape")
    options = parser.parse_args()
    gpu = Gpu(copy_size=1 << 16, calls=1) if options.tiny else Gpu(copy_size=1 << 29, calls=20)
    report = Report(gpu, options.library, options.original)

    print(f"{gpu.name} copies at {gpu.bandwidth / 1e9:.0f} GB/s. Above 1, rekern is the faster.\n")
    print("| Kernel | Type | Shape | us | Of copy | To PyTorch | To original | Targets missed |")
    print("|---|---|---|---|---|---|---|---|")
    for code in "fd":
        for rows, cols in [(8, 39)] if options.tiny else SHAPES:
            for case in matrix_cases(gpu, rows, cols, code):
                report.add(case, code, (rows, cols))
            gpu.free_matrices()
        for tree in [(8, 39, 100)] if options.tiny else TREES:
            for case in tree_cases(gpu, report.rekern, tree, code):
                report.add(case, code, tree)
            gpu.free_matrices()
    print(f"\n{report.misses} rows miss a target.")


if __name__ == "__main__":
    main()
