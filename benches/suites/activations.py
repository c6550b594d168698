"""Coaster's activations and softmaxes, and their gradients, against PyTorch's own kernels."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from ..harness import Bench, Case
from ..operands import SHAPES, Made, Operands, Operation, sweep

aten = torch.ops.aten


def forward(name: str, peer: Callable[..., object], *extra: object) -> Operation:
    def make(o: Operands) -> Made:
        (y, x, _), (ty, tx, _) = o.arrays, o.tensors
        ours = o.bench.rekern.native(f"rk_{name}", y, x)
        return {"rekern": ours, "torch": partial(peer, tx, *extra, out=ty)}, y, 2

    return make


def gradient(name: str, peer: Callable[..., object], output: str, along_rows: bool) -> Operation:
    def make(o: Operands) -> Made:
        (dx, dy, y), (tdx, tdy, ty) = o.arrays, o.tensors
        extra = (1, ty.dtype) if along_rows else (0,) if name == "relu" else ()
        ours = o.bench.rekern.native(f"rk_{name}_grad", dx, y, dy)
        return {"rekern": ours, "torch": partial(peer, tdy, ty, *extra, **{output: tdx})}, dx, 3

    return make


def cases(bench: Bench) -> Iterator[Case]:
    operations = {
        "rk_sigmoid": forward("sigmoid", torch.sigmoid),
        "rk_tanh": forward("tanh", torch.tanh),
        "rk_relu": forward("relu", torch.clamp_min, 0),
        "rk_softmax": forward("softmax", torch.softmax, 1),
        "rk_log_softmax": forward("log_softmax", torch.log_softmax, 1),
    }
    for name, peer, output in (
        ("sigmoid", aten.sigmoid_backward.grad_input, "grad_input"),
        ("tanh", aten.tanh_backward.grad_input, "grad_input"),
        ("relu", aten.threshold_backward.grad_input, "grad_input"),
        ("softmax", aten._softmax_backward_data.out, "grad_input"),
        ("log_softmax", aten._log_softmax_backward_data.out, "out"),
    ):
        operations[f"rk_{name}_grad"] = gradient(name, peer, output, name.endswith("softmax"))
    # Coaster's tensors are packed, and with `out` PyTorch's softmax ignores a stride.
    return sweep(bench, operations, tuple(shape for shape in SHAPES if shape[2] == shape[3]))
