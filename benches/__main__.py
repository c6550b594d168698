"""Times the installed library through its C symbols, beside its peers."""

import importlib
import os
from collections.abc import Iterator
from pathlib import Path

# OpenBLAS's idle workers otherwise spin through the next contender's turn.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")

import numpy as np

from . import blas, machine, report, suites
from .harness import Bench, Case, Result, check
from .library import Library
from .options import parse
from .timing import Pace, Timer, median


def run(suite: str, case: Case, timer: Timer, limits: machine.Limits) -> Iterator[Result]:
    probes = limits.memory if case.bytes > limits.CACHE_BYTES else {}
    turns = timer.every_turn(case.contenders | probes, case.pace)
    times = {contender: median(each) for contender, each in turns.items()}
    floors = {probe: times[probe].wall * case.bytes / limits.PROBE_BYTES for probe in probes}
    if case.flops:
        floors["FMA"] = case.flops / limits.flops(timer) * (2 if case.dtype == "float64" else 1)
    if case.flops and case.name.endswith(", fast"):
        floors["int16"] = floors["FMA"] / limits.integer_gain
    if case.floor:
        floors[case.floor] = times[case.floor].wall / case.calls
    threads = timer.threads if case.has_threads else 1
    ours = [contender for contender in case.contenders if contender.startswith("rekern,")]
    peers = {peer: peer for peer in case.contenders if peer not in ("rekern", case.floor, *ours)}
    for mode in ("rekern", *ours):
        sides = ({"rekern": mode} | peers).items()
        seconds = {name: times[side].wall / case.calls for name, side in sides}
        cpu = {name: times[side].cpu / case.calls for name, side in sides}
        walls = {name: np.array([turn.wall for turn in turns[side]]) for name, side in sides}
        named = (suite, case.name + mode.removeprefix("rekern"), case.shape, case.dtype, threads)
        ranged = walls if case.pace in (Pace.PROGRAM, Pace.JOB) else {}
        yield Result(*named, seconds, cpu, ranged, case.bytes, case.weight, floors)


def main() -> None:
    options, cores = parse(), len(os.sched_getaffinity(0))
    work = Path("target/bench")
    work.mkdir(parents=True, exist_ok=True)
    rekern = Library(options.prefix.resolve() / "lib/librekern.so.1")
    bench = Bench(options.prefix.resolve(), work.resolve(), options.originals, rekern, options.only)
    if any(suite.startswith("gemm") for suite in options.suite):
        blas.restart_for_peers(bench)
    described = f"{machine.cpu_name()}, {cores} cores, {rekern.text('rk_instruction_set')}"
    print(f"{described}; OpenBLAS runs its {machine.openblas_kernels()} kernels")
    if not options.originals:
        print("REKERN_ORIGINALS is not set, so the originals are left out")
    limits, timers = machine.Limits(bench), {}
    for threads in options.threads:
        bench.use_threads(threads)
        timer = timers[threads] = limits.timer(threads)
        rates = (
            f"{probe} {limits.PROBE_BYTES / seconds.wall / 1e9:.1f} GB/s"
            for probe, seconds in timer.medians(limits.memory).items()
        )
        print(f"{threads} threads: {', '.join(rates)}, FMA {limits.flops(timer) / 1e9:.0f} GFLOP/s")

    print(report.HEADER)
    results = []
    for suite in options.suite:
        for case in importlib.import_module(f"{suites.__name__}.{suite}").cases(bench):
            if not bench.wants(case.name, case.shape, case.dtype):
                continue
            if case.pace is not Pace.PROGRAM:
                check(case, rekern)
            for threads in options.threads if case.has_threads else options.threads[:1]:
                bench.use_threads(threads)
                found = list(run(suite, case, timers[threads], limits))
                if case.pace is Pace.PROGRAM:
                    check(case, rekern)
                print(*map(report.line, found), sep="\n", flush=True)
                results += found
    for suite in options.suite:
        print(*report.summary(suite, [r for r in results if r.suite == suite]), sep="\n")
    for timer in timers.values():
        print(
            f"\n{timer.threads} threads: {timer.repeated_turns} turns lost a core and were redone. "
            f"{timer.doubtful_turns} of the {timer.turns} that count lost one too."
        )


main()
