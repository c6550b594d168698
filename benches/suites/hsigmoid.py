"""A training step of the layer, against Paddle's operations composed as its layer composes them."""

import ctypes
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from ..harness import Bench, Case
from ..library import Array, Call, Library, aligned
from ..operands import FLOATS
from .bitcode import BATCH, METHODS, Rotation, label_sets, random

CLASSES, WIDTH, RATE = 100_000, 256, 1e-4
#: The samples of a prediction, and the classes that it picks for each.
PREDICTED, TOP = 64, 5


def make_tree(bench: Bench, kind: str, counts: Array) -> ctypes.c_void_p:
    tree = ctypes.c_void_p()
    sizes = (counts, len(counts)) if kind == "huffman" else (len(counts),)
    bench.rekern.plain(f"rk_tree_{kind}", ctypes.byref(tree), *sizes)()
    bench.rekern.raise_last_error()
    return tree


def zipf_counts(classes: int) -> Array:
    return (10**10 // np.arange(1, classes + 1)).astype(np.uint64)


class Layer:
    def __init__(self, bench: Bench, dtype: str) -> None:
        self.bench = bench
        self.weight, self.bias = (
            random(bench, CLASSES - 1, WIDTH, dtype),
            random(bench, 1, CLASSES - 1, dtype),
        )
        self.x, self.dx = random(bench, BATCH, WIDTH, dtype), aligned(BATCH, WIDTH, dtype)
        self.loss = aligned(BATCH, 1, dtype)

    def fused(self, tree: ctypes.c_void_p, saved: Array, labels: Array) -> Call:
        native, layer = self.bench.rekern.native, (tree, labels, self.x, self.weight)
        forward = native("rk_hsigmoid_loss", self.loss, saved, *layer, self.bias)
        backward = native(
            "rk_hsigmoid_grad", self.dx, self.weight, self.bias, *layer, saved, None, -RATE
        )
        return lambda: (forward(), backward())

    def composed(self, original: Library, t: Array, spare: Array, labels: Array) -> Call:
        """The element-wise steps are NumPy's vectorised ones, which beat Paddle's own."""

        def method(name: str, other: Array, x: Array = self.x) -> Call:
            sizes = (METHODS.index(name), CLASSES, BATCH, WIDTH)
            return original.plain("call_bit_code", *sizes, labels, t, other, x, -1.0)

        def softplus_and_sigmoid() -> None:
            np.log1p(np.exp(t, t), spare)
            self.loss[:, 0] += spare.sum(1)
            np.divide(t, np.add(t, 1, spare), t)

        steps: list[Call] = [
            partial(t.fill, 0),
            method("add", self.bias),
            method("mul", self.weight),
            method("sum", self.loss),
            softplus_and_sigmoid,
            method("sub", t),
            partial(np.multiply, t, -RATE, t),
            method("mul_grad_input", self.weight, self.dx),
            method("mul_grad_weight", self.weight),
            method("add_grad", self.bias),
        ]
        return lambda: [step() for step in steps]


def training_step(bench: Bench, kind: str, shape: str, dtype: str) -> Case:
    layer, sets = Layer(bench, dtype), label_sets(bench, CLASSES, "zipf")
    tree = make_tree(bench, kind, zipf_counts(CLASSES))
    saved = aligned(BATCH, bench.rekern.symbols.rk_tree_depth(tree), dtype)
    contenders: dict[str, Call] = {
        "rekern": Rotation([layer.fused(tree, saved, row) for row in sets])
    }
    if original := bench.original(f"paddle_original_f{8 * saved.itemsize}"):
        t, spare = (aligned(BATCH, (CLASSES - 1).bit_length(), dtype) for _ in range(2))
        contenders["original"] = Rotation([layer.composed(original, t, spare, row) for row in sets])
    if kind == "balanced":
        return Case(
            f"hsigmoid_step_{kind}", shape, dtype, contenders, [layer.dx, layer.weight, layer.bias]
        )

    def check() -> None:
        # The original has no Huffman tree, so the fused loss is compared with the dense one.
        dense = aligned(8, CLASSES, dtype)
        bench.rekern.native(
            "rk_hsigmoid_log_probs", dense, tree, layer.x[:8], layer.weight, layer.bias
        )()
        layer.fused(tree, saved, sets[0])()
        np.testing.assert_allclose(layer.loss[:8, 0], -dense[np.arange(8), sets[0, :8]], rtol=1e-4)

    return Case(f"hsigmoid_step_{kind}", shape, dtype, contenders, check=check)


def prediction(bench: Bench, name: str, shape: str, dtype: str) -> Case:
    """The peer is a flat softmax over as many classes, so only rekern's two forms can agree."""
    layer, tree = Layer(bench, dtype), make_tree(bench, "huffman", zipf_counts(CLASSES))
    x, native = layer.x[:PREDICTED], bench.rekern.native
    dense, best = aligned(PREDICTED, CLASSES, dtype), aligned(PREDICTED, TOP, np.int64)
    ours = {
        "hsigmoid_log_probs": native("rk_hsigmoid_log_probs", dense, tree, x, layer.weight, None),
        "hsigmoid_top_k": native("rk_hsigmoid_top_k", best, None, tree, x, layer.weight, None),
    }
    tx, tweight = torch.from_numpy(x), torch.from_numpy(layer.weight)
    logits = torch.empty(PREDICTED, CLASSES - 1, dtype=tx.dtype)

    def flat() -> object:
        torch.mm(tx, tweight.T, out=logits)
        return logits.topk(TOP) if name.endswith("k") else torch.log_softmax(logits, 1, out=logits)

    def check() -> None:
        for call in ours.values():
            call()
        expected = -np.sort(-dense, 1)[:, :TOP]
        np.testing.assert_allclose(np.take_along_axis(dense, best, 1), expected, atol=1e-3)

    return Case(name, shape, dtype, {"rekern": ours[name], "flat-softmax": flat}, check=check)


def building(bench: Bench, classes: int) -> Case:
    counts = bench.rng.permutation(zipf_counts(classes))

    def build() -> int:
        tree = make_tree(bench, "huffman", counts)
        built: int = bench.rekern.symbols.rk_tree_classes(tree)
        bench.rekern.symbols.rk_tree_free(tree)
        return built

    check = partial(np.testing.assert_equal, build(), classes)
    return Case("tree_huffman", str(classes), "uint64", {"rekern": build}, check=check)


def cases(bench: Bench) -> Iterator[Case]:
    shape = f"{CLASSES}x{WIDTH} zipf"
    for dtype in FLOATS:
        for kind in ("balanced", "huffman"):
            if bench.wants(f"hsigmoid_step_{kind}", shape, dtype):
                yield training_step(bench, kind, shape, dtype)
        for name in ("hsigmoid_log_probs", "hsigmoid_top_k"):
            if bench.wants(name, f"{CLASSES}x{WIDTH}", dtype):
                yield prediction(bench, name, f"{CLASSES}x{WIDTH}", dtype)
    for classes in (1_000_000, 10_000_000):
        if bench.wants("tree_huffman", str(classes), "uint64"):
            yield building(bench, classes)
