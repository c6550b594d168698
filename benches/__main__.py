"""Times the installed library through its C symbols, beside its peers."""

import argparse
import importlib
import os
import pkgutil
from pathlib import Path

# OpenBLAS's idle workers otherwise spin through the next contender's turn.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")

from . import machine, report, suites
from .harness import Bench, Result, check, measure
from .library import Library


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("--prefix", type=Path, required=True, help="the installed package")
    parser.add_argument("--originals", type=Path, help="the built originals")
    parser.add_argument("--suite", nargs="+", choices=names, default=names)
    parser.add_argument("--only", default="", help="a pattern for 'operation shape type'")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, cores}))
    parser.add_argument("--chart", type=Path, help="where to draw the chart")
    options = parser.parse_args()

    work = Path("target/bench")
    work.mkdir(parents=True, exist_ok=True)
    rekern = Library(options.prefix.resolve() / "lib/librekern.so.1")
    bench = Bench(options.prefix.resolve(), work.resolve(), options.originals, rekern, options.only)
    described = f"{machine.cpu_name()}, {cores} cores, {rekern.text('rk_instruction_set')}"
    print(described)
    if not options.originals:
        print("REKERN_ORIGINALS is not set, so the originals are left out")
    limits = {}
    for threads in options.threads:
        bench.use_threads(threads)
        limits[threads] = limit = machine.limits(bench, threads)
        peaks = f"copy {limit.bandwidth / 1e9:.1f} GB/s, FMA {limit.flops / 1e9:.0f} GFLOP/s"
        print(f"{threads} threads: {peaks}")

    print(report.HEADER)
    results = []
    for suite in options.suite:
        for case in importlib.import_module(f"{suites.__name__}.{suite}").cases(bench):
            if not bench.wants(case.name, case.shape, case.dtype):
                continue
            check(case, rekern)
            for threads in options.threads:
                bench.use_threads(threads)
                seconds = measure(case.contenders, threads)
                result = Result(
                    suite,
                    case.name,
                    case.shape,
                    case.dtype,
                    threads,
                    seconds,
                    case.bytes,
                    case.flops,
                )
                results.append(result)
                print(report.line(result, limits[threads]), flush=True)
    print(*report.summary(results), sep="\n")
    if options.chart:
        report.chart(results, described, options.chart)


main()
