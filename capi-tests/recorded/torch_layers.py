"""Records small cases of each layer from PyTorch, in double, into `torch_layers.txt`."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import rnn as sequences

BATCH = 2

#: A sample's shape, then the window's extents, stride and padding.
GEOMETRIES = (
    ((3, 11), (4,), (3,), (2,)),
    ((2, 4, 7), (2, 3), (1, 2), (1, 1)),
    ((2, 3, 4, 2), (2, 3, 2), (2, 1, 1), (1, 0, 1)),
)

#: Layers, whether bidirectional, whether it skips its input, and any lengths of its sequences.
RNN_FORMS = ((2, 1, 0, ()), (1, 0, 1, ()), (2, 1, 0, (1, 3)))

CELLS = (
    partial(torch.nn.RNN, nonlinearity="relu"),
    partial(torch.nn.RNN, nonlinearity="tanh"),
    torch.nn.LSTM,
    torch.nn.GRU,
)


def random(*shape: int) -> Tensor:
    """Sixteenths, which are exact in float and tie now and then."""
    return torch.randint(-16, 17, shape).double() / 16


def entry(
    name: str,
    layer: Callable[..., Tensor | Sequence[Tensor]],
    inputs: list[Tensor],
    **settings: float | Sequence[float],
) -> str:
    result = layer(*(tensor.requires_grad_() for tensor in inputs))
    outputs = [result] if isinstance(result, Tensor) else list(result)
    d_outputs = [random(*output.shape) for output in outputs]
    d_inputs = torch.autograd.grad(outputs, inputs, d_outputs)
    tensors = {"input": inputs, "output": outputs, "d_output": d_outputs, "d_input": d_inputs}
    lines: list[tuple[str, Sequence[float]]] = []
    for key, value in settings.items():
        values: Sequence[float] = value if isinstance(value, Sequence) else [value]
        lines.append((key, values))
    lines += [(key, t.flatten().tolist()) for key, group in tensors.items() for t in group]
    return "\n".join([name, *(f"{key}: {' '.join(map(str, values))}" for key, values in lines)])


def activations() -> Iterator[str]:
    for name in ("sigmoid", "tanh", "relu", "softmax", "log_softmax"):
        along = {"dim": 1} if name.endswith("softmax") else {}
        yield entry(name, partial(getattr(torch, name), **along), [4 * random(BATCH, 5)], cols=5)


def lrn(n: int) -> str:
    def layer(x: Tensor) -> Tensor:
        # With an even n, PyTorch has the extra channel before and cuDNN has it after.
        return functional.local_response_norm(x.flip(1), n, 1.5, 0.75, 2).flip(1)

    shape = (6, 2, 3)
    return entry("lrn", layer, [random(BATCH, *shape)], shape=shape, n=n, alpha=1.5, beta=0.75, k=2)


def windowed(
    shape: Sequence[int], window: Sequence[int], stride: Sequence[int], padding: Sequence[int]
) -> Iterator[str]:
    def function(name: str, **options: object) -> Callable[..., Tensor]:
        plain = getattr(functional, f"{name}{len(window)}d")
        return partial(plain, stride=stride, padding=padding, **options)

    def flipped(x: Tensor, weight: Tensor) -> Tensor:
        return function("conv")(x, weight.flip(*range(2, weight.dim())))

    record = partial(entry, shape=shape, window=window, stride=stride, padding=padding)
    maximum = function("max_pool", kernel_size=window)
    average = function("avg_pool", kernel_size=window, count_include_pad=False)
    for mode, layer in enumerate((maximum, average), 1):
        yield record("pool", layer, [random(BATCH, *shape)], mode=mode, count_padding=0)
    for flip in (0, 1):
        layer = flipped if flip else function("conv")
        inputs = [random(BATCH, *shape), random(3, shape[0], *window)]
        yield record("conv", layer, inputs, filters=3, flip=flip, dilation=1, groups=1)
    padded = function("avg_pool", kernel_size=window, count_include_pad=True)
    yield record("pool", padded, [random(BATCH, *shape)], mode=2, count_padding=1)
    dilation, groups = (2, 1, 2)[: len(window)], shape[0]
    layer = function("conv", dilation=dilation, groups=groups)
    inputs = [random(BATCH, *shape), random(2 * groups, 1, *window)]
    yield record(
        "conv", layer, inputs, filters=2 * groups, flip=0, dilation=dilation, groups=groups
    )


def bias_and_loss() -> Iterator[str]:
    shape, labels = (3, 2, 2), (4, 1)
    yield entry("bias", torch.add, [random(BATCH, *shape), random(3, 1, 1)], shape=shape)
    loss = partial(functional.cross_entropy, target=torch.tensor(labels), reduction="none")
    yield entry("cross_entropy", loss, [4 * random(BATCH, 5)], classes=5, labels=labels)


def rnn(cell: int, layers: int, bidirectional: int, skip_input: int, lengths: Sequence[int]) -> str:
    steps, hidden = 4 - skip_input, 3
    width = hidden if skip_input else 4
    net = CELLS[cell](width, hidden, layers, bidirectional=bool(bidirectional)).double()
    parameters = dict(net.named_parameters())
    # To skip the input is to have an identity matrix for each gate.
    fixed = {
        name: torch.eye(hidden).double().repeat(len(parameter) // hidden, 1)
        for name, parameter in parameters.items()
        if skip_input and name.startswith("weight_ih_l0")
    }
    free = {name: parameter for name, parameter in parameters.items() if name not in fixed}
    counts = [parameter.numel() for parameter in free.values()]

    def layer(x: Tensor, weights: Tensor, *states: Tensor) -> list[Tensor]:
        pieces = zip(free.items(), weights.split(counts), strict=True)
        given = fixed | {name: piece.view_as(like) for (name, like), piece in pieces}
        packed = sequences.pack_padded_sequence(
            x, torch.tensor(lengths or [steps] * BATCH), False, False
        )
        y, last = torch.func.functional_call(net, given, (packed, states if is_lstm else states[0]))
        y = sequences.pad_packed_sequence(y, total_length=steps)[0]
        return [y, *last] if is_lstm else [y, last]

    is_lstm = isinstance(net, torch.nn.LSTM)
    states = [random(layers * (1 + bidirectional), BATCH, hidden) for _ in range(1 + is_lstm)]
    return entry(
        "rnn",
        layer,
        [random(steps, BATCH, width), random(sum(counts)), *states],
        cell=cell + 1,
        steps=steps,
        batch=BATCH,
        input_size=width,
        hidden_size=hidden,
        layers=layers,
        bidirectional=bidirectional,
        skip_input=skip_input,
        lengths=lengths,
    )


def main() -> None:
    torch.manual_seed(1)
    entries = [
        f"Recorded by torch_layers.py from PyTorch {torch.__version__.split('+')[0]}.",
        *activations(),
        *map(lrn, (3, 4)),
        *itertools.chain.from_iterable(itertools.starmap(windowed, GEOMETRIES)),
        *(rnn(cell, *form) for cell in range(len(CELLS)) for form in RNN_FORMS),
        *bias_and_loss(),
    ]
    Path(__file__).with_suffix(".txt").write_text("\n\n".join(entries) + "\n")


if __name__ == "__main__":
    main()
