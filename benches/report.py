"""The table, the summary and the chart."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from .harness import Result

#: Peers of which only the fastest counts.
ARRAYS, BLAS = ("torch", "numpy"), ("openblas", "mkl", "blis", "onednn")

HEADER = (
    f"{'operation':28}{'shape':26}{'type':8}{'thr':>3}{'rekern':>12}"
    f"  {'share of the limits':21}times faster than"
)


def share_of_limits(result: Result) -> str:
    seconds = result.seconds["rekern"]
    shares = [f"{floor / seconds:4.0%} {limit:5}" for limit, floor in result.floors.items()]
    return "".join(shares) or (f"{result.bytes / seconds / 1e9:4.0f} GB/s" if result.bytes else "")


def line(result: Result) -> str:
    peers = "  ".join(
        f"{peer} {result.ratio(peer):.2f}" for peer in result.seconds if peer != "rekern"
    )
    case = f"{result.name:28}{result.shape:26}{result.dtype:8}{result.threads:3} "
    return f"{case}{result.seconds['rekern'] * 1e6:9.1f}us  {share_of_limits(result):21}{peers}"


def ratios_by_name(results: Iterable[Result], *peers: str) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = defaultdict(list)
    for result in results:
        if ratio := result.ratio(*peers):
            ratios[result.name].append(ratio)
    return ratios


def summary(results: list[Result]) -> Iterable[str]:
    """The geometric mean and the range of each operation's ratios, over all its cases."""
    others = {peer for result in results for peer in result.seconds} - {"rekern", *ARRAYS, *BLAS}
    for peers in [ARRAYS, BLAS, *((peer,) for peer in sorted(others))]:
        yield f"\nagainst {' or '.join(peers)}: geometric mean (worst to best)"
        for name, ratios in ratios_by_name(results, *peers).items():
            mean = statistics.geometric_mean(ratios)
            yield f"  {name:28}{mean:7.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def chart(results: list[Result], machine: str, path: Path) -> None:
    import matplotlib.pyplot as plt

    legacy = ratios_by_name((r for r in results if r.suite == "legacy"), "torch", "numpy")
    paddle = ratios_by_name((r for r in results if r.suite == "bitcode"), "original")
    panels = {
        "TNet's symbols against the faster of PyTorch and NumPy": legacy,
        "Bit-code operations against Paddle's code": paddle,
    }
    panels = {title: ratios for title, ratios in panels.items() if ratios}
    heights = [len(ratios) + 1 for ratios in panels.values()]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rekern", "font.size": 9})
    figure, axes = plt.subplots(
        len(panels),
        figsize=(7.5, 0.27 * sum(heights) + 1),
        height_ratios=heights,
        squeeze=False,
        sharex=True,
    )
    for plot, (title, ratios) in zip(axes[:, 0], panels.items(), strict=True):
        means = [statistics.geometric_mean(values) for values in ratios.values()]
        spans = [
            (mean - min(r), max(r) - mean) for mean, r in zip(means, ratios.values(), strict=True)
        ]
        labels = [f"{name}  {mean:.1f}×" for name, mean in zip(ratios, means, strict=True)]
        plot.errorbar(means, labels, xerr=list(zip(*spans, strict=True)), fmt="o", color="#1f6f8b")
        plot.axvline(1, color="black", linewidth=0.8)
        plot.set(xscale="log", ylim=(len(ratios) - 0.5, -0.5))
        plot.set_title(title, loc="left")
        plot.xaxis.set_major_formatter("{x:g}×")
        plot.spines[["top", "right"]].set_visible(False)
    axes[-1, 0].set_xlabel(f"times faster: geometric mean and range of all cases\n{machine}")
    figure.tight_layout()
    figure.savefig(path, metadata={"Date": None, "Creator": None})
