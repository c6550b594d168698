"""What a call costs beyond its mathematics, alone and between another library's products."""

import ctypes
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..harness import Bench, Case
from ..library import Array, Call, Library, aligned
from ..machine import compiled
from ..operands import Operands
from ..report import ARRAYS
from ..timing import seconds_per_call
from .legacy import OPERATIONS

CALLS = 10_000
ENTRIES = ("legacy_mul", *(f"native_{op}" for op in ("mul", "dot", "softmax", "argmax", "gather")))


def loops_in_c(bench: Bench) -> Library:
    lib = bench.prefix / "lib"
    headers = (f"-I{bench.prefix}/include", "-isystem/usr/include/eigen3")
    return compiled(bench, "overhead", *headers, f"-L{lib}", f"-Wl,-rpath,{lib}", "-lrekern")


def one_row(bench: Bench, name: str) -> Case:
    """One of TNet's symbols, against the peers that C can call."""
    contenders, output, _ = OPERATIONS[name](Operands(bench, "float32", 1, 128, 128))
    repeat = ctypes.CFUNCTYPE(None).in_dll(loops_in_c(bench).symbols, f"repeat_{name}")
    repeated: dict[str, Call] = {
        peer: partial(repeat, ctypes.c_size_t(CALLS), call.func, *call.args)
        for peer, call in contenders.items()
        if peer not in ARRAYS and isinstance(call, partial)
    }
    vars(repeated["rekern"])["keeps_alive"] = contenders
    return Case(name, "1x128", "float32", repeated, [output], calls=CALLS, has_threads=False)


def overhead(bench: Bench, entry: str) -> Case:
    loops = loops_in_c(bench)
    y, signs = aligned(1, 16, np.float32), aligned(1, 16, np.float32)
    y[...], signs[...] = bench.rng.random(16), bench.rng.choice([-1, 1], 16)
    operands = (y, signs, y if entry.endswith("mul") else signs)
    contenders = {
        name: loops.plain(loop, CALLS + 1, *operands)
        for name, loop in (("rekern", entry), ("inlined", f"inlined_{entry.split('_')[1]}"))
    }
    # Another guest on the core's other thread doubles the count, so this takes the fastest turns.
    timed = contenders | {"cycle": loops.plain("one_cycle_each", 100 * CALLS)}
    turns = [{name: seconds_per_call(call, 1) for name, call in timed.items()} for _ in range(3000)]
    seconds = {name: min(turn[name] for turn in turns) for name in timed}
    extra = 100 * (seconds["rekern"] - seconds["inlined"]) / seconds["cycle"]
    print(f"a {entry} call on 16 elements costs {extra:.0f} cycles more than the same loop inlined")
    return Case(f"{entry}_call", f"{CALLS} calls of 16", "float32", contenders, [y])


def between_products(bench: Bench, rows: int) -> Case:
    """OpenBLAS's workers spin while rekern runs. The peer is rekern on one thread."""
    operands = Operands(bench, "float32", rows, 1024, 1024)
    (y, x, _), weight = operands.arrays, operands.random(1024, 135)
    product: Array = aligned(rows, 135, np.float32)
    sigmoid, gemm = bench.rekern.native("rk_sigmoid", y, x), partial(np.matmul, y, weight, product)
    contenders: dict[str, Call] = {"rekern": lambda: (sigmoid(), gemm())}
    contenders["1-thread"] = partial(bench.on_one_thread, contenders["rekern"])
    return Case("sigmoid_then_openblas", f"{rows}x1024", "float32", contenders, [product])


def cases(bench: Bench) -> Iterator[Case]:
    for name in OPERATIONS:
        if bench.wants(name, "1x128", "float32"):
            yield one_row(bench, name)
    for entry in ENTRIES:
        if bench.wants(f"{entry}_call", f"{CALLS} calls of 16", "float32"):
            yield overhead(bench, entry)
    for rows in (16, 64, 256, 960):
        yield between_products(bench, rows)
