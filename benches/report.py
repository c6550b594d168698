"""The table and the summary."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .harness import Result

#: Peers of which only the fastest counts.
ARRAYS, BLAS = ("torch", "numpy"), ("openblas", "mkl", "blis", "onednn")

HEADER = (
    f"{'operation':28}{'shape':26}{'type':8}{'thr':>3}{'rekern':>12}{'its CPU':>11}"
    f"  {'share of the limits':21}times faster than [over the turns] (and in CPU time)"
)


def share_of_limits(result: Result) -> str:
    seconds = result.seconds["rekern"]
    shares = [f"{floor / seconds:4.0%} {limit:5}" for limit, floor in result.floors.items()]
    return "".join(shares) or (f"{result.bytes / seconds / 1e9:4.0f} GB/s" if result.bytes else "")


def duration(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "us") if seconds < 0.1 else (1e3, "ms")
    return f"{seconds * scale:9.1f}{unit}"


def line(result: Result) -> str:
    def against(peer: str) -> str:
        in_cpu_time = result.cpu_seconds[peer] / result.cpu_seconds["rekern"]
        is_the_same = abs(in_cpu_time / (result.ratio(peer) or 1) - 1) < 0.1
        text = f"{peer} {result.ratio(peer):.2f}"
        if result.turns:
            each = result.turns[peer] / result.turns["rekern"]
            text += f" [{each.min():.2f} to {each.max():.2f}]"
        return text + ("" if is_the_same else f" ({in_cpu_time:.2f})")

    peers = "  ".join(against(peer) for peer in result.seconds if peer != "rekern")
    case = f"{result.name:28}{result.shape:26}{result.dtype:8}{result.threads:3} "
    times = duration(result.seconds["rekern"]) + duration(result.cpu_seconds["rekern"])
    return f"{case}{times}  {share_of_limits(result):21}{peers}"


def totals(results: list[Result]) -> Iterable[Result]:
    """The cases of one name as one job, in which each is called as often as its weight says."""
    jobs = defaultdict(list)
    for result in (result for result in results if result.weight):
        jobs[result.name, result.dtype, result.threads].append(result)
    for job in jobs.values():
        sums: dict[str, Any] = {"bytes": sum(each.weight * each.bytes for each in job)}
        for field in ("seconds", "cpu_seconds", "turns", "floors"):
            keys = [k for k in vars(job[0])[field] if all(k in vars(r)[field] for r in job)]
            sums[field] = {k: sum(r.weight * vars(r)[field][k] for r in job) for k in keys}
        yield replace(job[0], shape="all, by their calls", **sums)


def ratios_by_name(results: Iterable[Result], *peers: str) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = defaultdict(list)
    for result in results:
        if ratio := result.ratio(*peers):
            ratios[result.name].append(ratio)
    return ratios


def spread(name: str, ratios: list[float]) -> str:
    mean, median = statistics.geometric_mean(ratios), statistics.median(ratios)
    return (
        f"    {name:28}{mean:7.2f}{median:7.2f}{min(ratios):7.2f}{max(ratios):7.2f}{len(ratios):6}"
    )


def summary(suite: str, results: list[Result]) -> Iterable[str]:
    """Each operation's ratios over all its cases, to its peers and to the machine's limits."""
    yield from map(line, totals(results))
    yield f"\n{suite:32}{'mean':>7}{'median':>7}{'worst':>7}{'best':>7}{'cases':>6}"
    others = {peer for result in results for peer in result.seconds} - {"rekern", *ARRAYS, *BLAS}
    for peers in [ARRAYS, BLAS, *((peer,) for peer in sorted(others))]:
        if ratios := ratios_by_name(results, *peers):
            yield f"  against {' or '.join(peers)}"
            yield from map(spread, ratios, ratios.values())
            yield spread("all", [ratio for each in ratios.values() for ratio in each])
    for limit in sorted({limit for result in results for limit in result.floors}):
        yield f"  share of the limit '{limit}'"
        shares = defaultdict(list)
        for result in results:
            if limit in result.floors:
                shares[result.name].append(result.floors[limit] / result.seconds["rekern"])
        yield from map(spread, shares, shares.values())
