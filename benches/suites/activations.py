"""Coaster's activations and softmaxes, and their gradients, against PyTorch's own kernels."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from ..harness import Bench, Case
from ..library import Call
from ..operands import Made, Operands, Operation, sweep

aten = torch.ops.aten


def into(output: torch.Tensor, keyword: str, peer: Callable[..., object], along_rows: bool) -> Call:
    """PyTorch's softmaxes ignore the stride of an output, so a padded one is filled by a copy."""
    if output.is_contiguous() or not along_rows:
        return partial(peer, **{keyword: output})
    packed = torch.empty(output.shape, dtype=output.dtype)
    return lambda: (peer(**{keyword: packed}), output.copy_(packed))


def forward(name: str, peer: Callable[..., object], *extra: object) -> Operation:
    def make(o: Operands) -> Made:
        (y, x, _), (ty, tx, _) = o.arrays, o.tensors
        ours = o.bench.rekern.native(f"rk_{name}", y, x)
        theirs = into(ty, "out", partial(peer, tx, *extra), name.endswith("softmax"))
        return {"rekern": ours, "torch": theirs}, y, 2

    return make


def gradient(name: str, peer: Callable[..., object], output: str, along_rows: bool) -> Operation:
    def make(o: Operands) -> Made:
        (dx, dy, y), (tdx, tdy, ty) = o.arrays, o.tensors
        extra = (1, ty.dtype) if along_rows else (0,) if name == "relu" else ()
        ours = o.bench.rekern.native(f"rk_{name}_grad", dx, y, dy)
        theirs = into(tdx, output, partial(peer, tdy, ty, *extra), along_rows)
        return {"rekern": ours, "torch": theirs}, dx, 3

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
    return sweep(bench, operations)
