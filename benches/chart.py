"""The README's chart: whole programs first, then kernels."""

import statistics
from pathlib import Path

import matplotlib.pyplot as plt

from .harness import Result
from .report import ARRAYS, ratios_by_name

#: A title, its suites, and the peers of which the fastest counts.
PANELS = (
    (
        "Whole programs, against their own CPU code or gensim",
        ("kaldi", "kaldi_training", "tnet_training", "word_vectors"),
        ("own-openblas", "own-cpu-code", "gensim"),
    ),
    ("TNet's symbols, against the faster of PyTorch and NumPy", ("legacy",), ARRAYS),
    ("Bit-code operations, against Paddle's code", ("bitcode",), ("original",)),
)


def draw(results: list[Result], machine: str, path: Path) -> None:
    panels = {
        title: ratios
        for title, suites, peers in PANELS
        if (ratios := ratios_by_name((r for r in results if r.suite in suites), *peers))
    }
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
