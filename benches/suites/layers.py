"""The layers against PyTorch: a convolution pass by pass, and the others' passes together."""

import ctypes
import math
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_double, c_size_t, c_uint32, c_uint64
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from ..harness import Bench, Case
from ..library import Array, Call, aligned
from ..operands import FLOATS

Field = c_size_t | c_uint32 | c_uint64 | c_double
#: Batch, channels, height and width.
Images = tuple[int, int, int, int]


def settings(*fields: Field) -> object:
    """A pointer to a struct of its own size and then `fields`."""
    members = [(f"field{k}", type(field)) for k, field in enumerate((c_size_t(), *fields))]
    struct = type("Settings", (ctypes.Structure,), {"_fields_": members})
    return ctypes.pointer(struct(ctypes.sizeof(struct), *fields))


def sizes(*values: int) -> list[Field]:
    return [c_size_t(value) for value in values]


def rk_shape(images: Images) -> list[Field]:
    return sizes(images[1], 2, images[2], images[3], 0)


def rk_window(extent: int, stride: int, padding: int) -> list[Field]:
    return sizes(extent, extent, 0, stride, stride, 0, padding, padding, 0)


@dataclass
class Pass:
    """Makes the operands and the calls of one case."""

    bench: Bench
    dtype: str

    def random(self, rows: int, *extents: int, scale: float = 1) -> Array:
        matrix = aligned(rows, math.prod(extents), self.dtype)
        matrix[...] = self.bench.rng.uniform(-scale, scale, matrix.shape)
        return matrix

    def calls(self, *calls: tuple[object, ...]) -> Call:
        bound = [self.bench.rekern.native(str(name), *arguments) for name, *arguments in calls]
        return lambda: [call() for call in bound]


@dataclass
class Contest:
    ours: Call
    #: The output and then the gradients, as `theirs` lists them.
    results: list[Array]
    theirs: Callable[[], list[torch.Tensor]]
    flops: int = 0

    def check(self) -> None:
        self.ours()
        theirs = np.concatenate([tensor.detach().numpy().ravel() for tensor in self.theirs()])
        ends = np.cumsum([result.size for result in self.results])
        for result, expected in zip(self.results, np.split(theirs, ends[:-1]), strict=True):
            tolerance = (1e-4 if result.itemsize == 4 else 1e-10) * np.abs(expected).max()
            np.testing.assert_allclose(result.ravel(), expected, rtol=0, atol=tolerance)


def leaf(array: Array, *shape: int) -> torch.Tensor:
    return torch.from_numpy(array).view(shape).requires_grad_()


def autograd(
    layer: Callable[[], torch.Tensor], leaves: Sequence[torch.Tensor], dy: Array
) -> Callable[[], list[torch.Tensor]]:
    upstream = torch.from_numpy(dy)

    def both() -> list[torch.Tensor]:
        y = layer()
        return [y, *torch.autograd.grad(y, leaves, upstream.view(y.shape))]

    return both


def lrn(p: Pass, images: Images) -> Contest:
    x, y, dx, dy = (p.random(*images, scale=30) for _ in range(4))
    given = settings(*rk_shape(images), c_size_t(5), *map(c_double, (1e-4, 0.75, 2)))
    tx = leaf(x, *images)
    theirs = autograd(partial(functional.local_response_norm, tx, 5, 1e-4, 0.75, 2), [tx], dy)
    ours = p.calls(("rk_lrn", y, x, given), ("rk_lrn_grad", dx, x, dy, given))
    return Contest(ours, [y, dx], theirs)


def pool(mode: int, window: tuple[int, int, int], p: Pass, images: Images) -> Contest:
    x, dx = p.random(*images), p.random(*images)
    tx = leaf(x, *images)
    average = partial(functional.avg_pool2d, count_include_pad=False)
    layer = partial(functional.max_pool2d if mode == 1 else average, tx, *window)
    y, dy = (p.random(*layer().shape) for _ in range(2))
    given = settings(c_uint32(mode), *rk_shape(images), *rk_window(*window))
    ours = p.calls(("rk_pool", y, x, given), ("rk_pool_grad", dx, x, dy, given))
    return Contest(ours, [y, dx], autograd(layer, [tx], dy))


def max_pool_grad(window: tuple[int, int, int], p: Pass, images: Images) -> Contest:
    """PyTorch is given the indices that its forward pass kept. rekern finds the maxima again."""
    x, dx = p.random(*images), p.random(*images)
    tx, geometry = torch.from_numpy(x).view(images), [[value] * 2 for value in (*window, 1)]
    y, indices = torch.ops.aten.max_pool2d_with_indices(tx, *geometry)
    dy = p.random(*y.shape)
    backward = torch.ops.aten.max_pool2d_with_indices_backward
    theirs = partial(backward, torch.from_numpy(dy).view(y.shape), tx, *geometry, False, indices)
    given = settings(c_uint32(1), *rk_shape(images), *rk_window(*window))
    return Contest(p.calls(("rk_pool_grad", dx, x, dy, given)), [dx], lambda: [theirs()])


class DropoutContest(Contest):
    def check(self) -> None:
        """The masks differ, so each side must keep half, and agree where both keep."""
        self.ours()
        for result, tensor in zip(self.results, self.theirs(), strict=True):
            ours, theirs = result.ravel(), tensor.detach().numpy().ravel()
            both = (ours != 0) & (theirs != 0)
            np.testing.assert_allclose([both.mean(), (ours != 0).mean()], [0.25, 0.5], atol=0.01)
            np.testing.assert_array_equal(ours[both], theirs[both])


def dropout(p: Pass, images: Images) -> Contest:
    x, y, dx, dy = (p.random(*images) for _ in range(4))
    given = settings(*rk_shape(images), c_double(0.5), c_uint64(7), c_uint64(0))
    tx = leaf(x, *images)
    ours = p.calls(("rk_dropout", y, x, given), ("rk_dropout_grad", dx, dy, given))
    return DropoutContest(ours, [y, dx], autograd(partial(functional.dropout, tx, 0.5), [tx], dy))


def conv(
    part: str, filters: int, window: tuple[int, int, int], p: Pass, images: Images, groups: int = 1
) -> Contest:
    """The forward pass, or one gradient. An image of one column gets a window of one column."""
    extent, stride, padding = window
    axes = [(extent, padding) if side > 1 else (1, 0) for side in images[2:]]
    extents, paddings = zip(*axes, strict=True)
    filter_shape = (filters, images[1] // groups, *extents)
    x, dx, w, dw = (p.random(*shape) for shape in (images, images, filter_shape, filter_shape))
    tx, tw = torch.from_numpy(x).view(images), torch.from_numpy(w).view(filter_shape)
    forward = partial(functional.conv2d, tx, tw, None, stride, paddings, 1, groups)
    y, dy = (p.random(*forward().shape) for _ in range(2))
    geometry = (None, [stride] * 2, paddings, [1, 1], False, [0, 0], groups)
    backward = partial(
        torch.ops.aten.convolution_backward,
        torch.from_numpy(dy).view(forward().shape),
        tx,
        tw,
        *geometry,
    )
    operands, theirs = {
        "conv": ((y, x, w), forward),
        "conv_grad_data": ((dx, w, dy), lambda: backward([True, False, False])[0]),
        "conv_grad_filter": ((dw, x, dy), lambda: backward([False, True, False])[1]),
    }[part]
    windows = sizes(*extents, 0, stride, stride, 0, *paddings, 0, 1, 1, 1, groups)
    given = settings(c_size_t(filters), c_uint32(0), *rk_shape(images), *windows)
    ours = p.calls((f"rk_{part}", *operands, given))
    return Contest(ours, [operands[0]], lambda: [theirs()], 2 * y.size * w.shape[1])


def rnn(
    cell: int, module: Callable[..., torch.nn.RNNBase], p: Pass, shape: Sequence[int]
) -> Contest:
    steps, batch, width = shape
    net = module(width, width, dtype=getattr(torch, p.dtype))
    flags = map(c_uint32, (cell, 0, 0))
    given = settings(*flags, *sizes(steps, batch, width, width, 1), c_double(0), *sizes(0, 0))
    extents = (c_size_t * 4)()
    p.bench.rekern.plain("rk_rnn_shape", extents, given)()
    x, y, dx, dy = (p.random(steps * batch, width) for _ in range(4))
    w, dw, reserve = (p.random(1, extents[k]) for k in (2, 2, 3))
    w[0] = torch.nn.utils.parameters_to_vector(net.parameters()).detach()
    tx = leaf(x, *shape)
    ours = p.calls(
        ("rk_rnn", y, None, None, reserve, x, None, None, w, given),
        ("rk_rnn_grad", dx, None, None, dw, x, w, reserve, dy, None, None, given),
    )
    theirs = autograd(lambda: net(tx)[0], [tx, *net.parameters()], dy)
    return Contest(ours, [y, dx, dw], theirs, 6 * steps * batch * w.size)


#: The filters, the window's extent, stride and padding, and the images.
CONVOLUTIONS = (
    (20, (5, 1, 0), (64, 1, 28, 28)),  # LeNet
    (50, (5, 1, 0), (64, 20, 12, 12)),
    (64, (7, 2, 3), (4, 3, 224, 224)),  # ResNet
    (64, (3, 1, 1), (16, 64, 56, 56)),
    (128, (3, 2, 1), (16, 64, 28, 28)),
    (64, (1, 1, 0), (16, 256, 28, 28)),
    (256, (3, 1, 1), (16, 256, 7, 7)),
    (128, (3, 1, 1), (32, 128, 8, 8)),  # a CIFAR network
    (256, (3, 1, 1), (32, 256, 4, 4)),
    (32, (9, 1, 4), (8, 16, 1, 16000)),  # a second of speech, either way round
    (32, (9, 1, 4), (8, 16, 16000, 1)),
)

#: The channels in a group, the window, and the images.
GROUPED = (
    (1, (3, 1, 1), (8, 32, 112, 112)),  # MobileNet
    (1, (3, 2, 1), (8, 96, 112, 112)),
    (1, (3, 1, 1), (16, 96, 28, 28)),
    (1, (3, 2, 1), (16, 192, 28, 28)),
    (1, (5, 1, 2), (16, 384, 14, 14)),
    (1, (3, 1, 1), (16, 960, 7, 7)),
    (1, (3, 1, 1), (1, 144, 56, 56)),
    (1, (7, 1, 3), (8, 96, 56, 56)),  # ConvNeXt
    (1, (7, 1, 3), (16, 384, 14, 14)),
    (1, (7, 1, 3), (16, 512, 7, 7)),
    (1, (31, 1, 15), (16, 256, 1, 250)),  # a Conformer
    (1, (15, 2, 7), (8, 512, 1, 500)),
    (4, (3, 1, 1), (8, 128, 56, 56)),  # ResNeXt
    (8, (3, 2, 1), (8, 256, 56, 56)),
)

#: The name, the maker, the input's shape, and any more of the label.
CONTESTS: tuple[tuple[str, Callable[..., Contest], tuple[int, ...], *tuple[str, ...]], ...] = (
    ("lrn 5", lrn, (8, 96, 55, 55)),
    ("pool max 3x3/2", partial(pool, 1, (3, 2, 1)), (16, 64, 56, 56)),
    ("pool max 2x2/2", partial(pool, 1, (2, 2, 0)), (16, 64, 56, 56)),
    *(
        ("max_pool_grad", partial(max_pool_grad, window), images, f" {window[0]}/{window[1]}")
        for window in ((2, 2, 0), (3, 2, 1))
        for images in ((16, 64, 56, 56), (64, 20, 24, 24), (64, 50, 8, 8))
    ),
    ("pool average 3x3/2", partial(pool, 2, (3, 2, 1)), (16, 64, 56, 56)),
    ("pool average 2x2/2", partial(pool, 2, (2, 2, 0)), (16, 64, 56, 56)),
    ("pool average 7x7", partial(pool, 2, (7, 1, 0)), (16, 2048, 7, 7)),
    ("dropout", dropout, (16, 64, 56, 56)),
    *(
        (part, partial(conv, part, filters, window), images, f" {filters}@{window[0]}/{window[1]}")
        for part in ("conv", "conv_grad_data", "conv_grad_filter")
        for filters, window, images in CONVOLUTIONS
    ),
    *(
        (
            f"grouped {part}",
            partial(conv, part, images[1], window, groups=images[1] // channels),
            images,
            f" {channels}@{window[0]}/{window[1]}",
        )
        for part in ("conv", "conv_grad_data", "conv_grad_filter")
        for channels, window, images in GROUPED
    ),
    ("lstm", partial(rnn, 3, torch.nn.LSTM), (50, 32, 256)),
    ("lstm", partial(rnn, 3, torch.nn.LSTM), (100, 1, 512)),
    ("lstm", partial(rnn, 3, torch.nn.LSTM), (35, 20, 650)),
    ("lstm", partial(rnn, 3, torch.nn.LSTM), (100, 64, 64)),
    ("gru", partial(rnn, 4, torch.nn.GRU), (50, 32, 256)),
)


def keep_freed_memory() -> None:
    """PyTorch allocates in each call, and would spend most of some in page faults."""
    trim_threshold, most_mappings = -1, -4
    for setting, value in ((trim_threshold, 2**31 - 1), (most_mappings, 0)):
        ctypes.CDLL(None).mallopt(setting, value)


def cases(bench: Bench) -> Iterator[Case]:
    keep_freed_memory()
    for dtype in FLOATS:
        for name, make, shape, *details in CONTESTS:
            label = "x".join(map(str, shape)) + "".join(details)
            if bench.wants(name, label, dtype):
                contest = make(Pass(bench, dtype), shape)
                contenders: dict[str, Call] = {"rekern": contest.ours, "torch": contest.theirs}
                yield Case(name, label, dtype, contenders, check=contest.check, flops=contest.flops)
