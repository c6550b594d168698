"""Times Kaldi's symbols as one step of chain training calls them, beside Kaldi's own kernels.

The calls and sizes are those of mini_librispeech's TDNN-F on 64 sequences of 150 frames. Its
products go to cuBLAS on both sides, and are left out.
"""

from __future__ import annotations

import argparse
import ctypes
import os
import random
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from gpu import Gpu, Matrix, Triple

SEQUENCES, FRAMES = 64, 50

#: A symbol, how often a step calls it, and its arguments.
Symbol = tuple[str, float, tuple[object, ...]]


@dataclass
class Sizes:
    #: The rows of a layer's output, with the share of the layers that have so many.
    layers: tuple[tuple[int, float], ...] = ((3700, 0.75), (10_000, 0.25))
    width: int = 768
    labels: int = 2300
    states: tuple[int, ...] = (3000, 25_000)
    arcs: int = 250_000


def of_layers(gpu: Gpu, rows: int, cols: int) -> Iterator[Symbol]:
    y, x, row = gpu.floats(rows, cols, "f"), gpu.floats(rows, cols, "f"), gpu.floats(1, cols, "f")
    parts, shorts, d = gpu.floats(64, cols, "f"), gpu.integers(rows, cols, 1), y.dim
    cells = Triple(-(-cols // 64), -(-rows // 4), 1), Triple(64, 4, 1)
    bands = Triple(-(-cols // 32), min(64, -(-rows // 256)), 1), Triple(32, 8, 1)
    yield "cudaF_trace_mat_mat_trans", 193, (x, x, d, cols, row)
    yield "cudaF_add_vec_to_rows", 81, (*cells, 1.0, row, 1.0, y, d)
    yield "cudaF_add_mat", 65, (*cells, 0.5, x, y, d, cols, 0)
    yield "cudaF_add_row_sum_mat", 65, (row, x, parts, d, 1.0, 0.0)
    yield "cudaF_add_diag_mat_mat_MTN", 43, (*bands, 1.0, x, cols, y, d, 0.0, parts, cols)
    yield "cuda_compress_int16", 43, (*cells, x, d, shorts, cols, 100.0, 1)
    yield "cuda_uncompress_int16", 43, (*cells, y, d, shorts, cols, 0.01)
    yield "cudaF_scale", 35, (*cells, y, 1.0, d)
    yield "cudaF_copy_rows_from_vec", 33, (*cells, y, d, row)
    yield "cudaF_mul_cols_vec", 30, (*cells, y, row, d)
    yield "cudaF_floor", 30, (*cells, y, x, 0.0, d, cols)
    yield "cudaF_heaviside", 23, (*cells, y, x, d, cols)
    yield "cudaF_mul_elements", 15, (*cells, y, x, d, cols)
    yield "cudaF_add_mat_diag_vec", 15, (*cells, 1.0, y, d, x, cols, 1, row, 1.0)
    yield "cuda_compress_uint8_sign", 15, (*cells, x, d, shorts, cols)
    yield "cuda_uncompress_uint8", 15, (*cells, y, d, shorts, cols, 1.0)


def of_denominator(gpu: Gpu, states: int, sizes: Sizes) -> Iterator[Symbol]:
    """The arcs' weights make a frame's occupancies sum to about 1, as they do in training."""
    starts = sorted(random.choices(range(sizes.arcs), k=states - 1))
    bounds = zip([0, *starts], [*starts, sizes.arcs], strict=True)
    ranges = gpu.records(states, array("i", (bound for pair in bounds for bound in pair)))
    fields = array("i")
    for _ in range(sizes.arcs):
        fields.frombytes(array("f", [random.expovariate(sizes.arcs / 4)]).tobytes())
        fields.extend((random.randrange(sizes.labels), random.randrange(states)))
    alpha, after, out = (gpu.floats(states + 1, SEQUENCES, "f") for _ in range(3))
    probs, occupancy = (gpu.floats(sizes.labels, SEQUENCES, "f") for _ in range(2))
    launch = Triple(1, states, 1), Triple(SEQUENCES, 1, 1)
    frame = (*launch, ranges, gpu.records(sizes.arcs, fields), SEQUENCES, states, probs, SEQUENCES)
    yield "cuda_chain_hmm_forward", FRAMES, (*frame, alpha, out)
    yield "cuda_chain_hmm_backward", FRAMES, (*frame, alpha, after, out, occupancy, SEQUENCES)
    each_frame = (out, alpha, after, Triple(states, SEQUENCES, SEQUENCES), 1.0, 0.0)
    yield "cudaF_add_row_sum_mat", FRAMES, each_frame


def load(path: str) -> ctypes.CDLL:
    """Lazily, since Kaldi's kernels alone lack its logging."""
    dlopen = ctypes.CDLL(None).dlopen
    dlopen.restype = ctypes.c_void_p
    return ctypes.CDLL(path, handle=dlopen(os.fsencode(path), os.RTLD_LAZY))


def seconds(
    gpu: Gpu, libraries: list[ctypes.CDLL], name: str, arguments: tuple[object, ...]
) -> float:
    def convert(value: object) -> object:
        if isinstance(value, Matrix):
            return ctypes.c_void_p(value.address)
        return ctypes.c_float(value) if isinstance(value, float) else value

    symbol = next(library[name] for library in libraries if hasattr(library, name))
    return gpu.seconds(partial(symbol, *map(convert, arguments)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--kaldi", default="", help="its libraries, with colons between them")
    parser.add_argument("--tiny", action="store_true", help="rehearse on small sizes")
    options = parser.parse_args()
    gpu = Gpu(copy_size=1 << 16, calls=1) if options.tiny else Gpu(copy_size=1 << 29, calls=20)
    sizes = Sizes(((9, 1),), 8, 5, (7,), 40) if options.tiny else Sizes()
    sides = [
        list(map(load, paths.split(":"))) for paths in (options.library, options.kaldi) if paths
    ]

    def show(name: str, size: str, calls: str, times: list[float]) -> None:
        theirs = f"{times[1] * 1e6:.1f} | {times[1] / times[0]:.2f}" if options.kaldi else "- | -"
        print(f"| {name} | {size} | {calls} | {times[0] * 1e6:.1f} | {theirs} |", flush=True)

    def total(symbols: Iterator[Symbol], size: str, share: float = 1) -> list[float]:
        sums = [0.0] * len(sides)
        for name, calls, arguments in symbols:
            times = [seconds(gpu, side, name, arguments) for side in sides]
            show(name, size, f"{share * calls:.0f}", times)
            sums = [so_far + share * calls * time for so_far, time in zip(sums, times, strict=True)]
        gpu.free_matrices()
        return sums

    print("| Symbol | Size | Calls | rekern, us | Kaldi, us | Ratio |\n|---|---|---|---|---|---|")
    layers = [
        total(of_layers(gpu, rows, sizes.width), f"{rows} x {sizes.width}", share)
        for rows, share in sizes.layers
    ]
    for states in sizes.states:
        graph = total(of_denominator(gpu, states, sizes), f"{states} states")
        show(
            "**A step**",
            f"{states} states",
            "all",
            list(map(sum, zip(graph, *layers, strict=True))),
        )


if __name__ == "__main__":
    main()
