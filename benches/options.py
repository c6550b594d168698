"""The benchmark's command line. It needs none of the peers."""

import argparse
import os
import pkgutil
from pathlib import Path

from . import suites


def parse() -> argparse.Namespace:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="cargo xtask bench")
    parser.add_argument("--prefix", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--originals", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--suite", nargs="+", choices=names, default=names)
    parser.add_argument("--only", default="", help="a pattern for 'operation shape type'")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, cores}))
    parser.add_argument("--chart", type=Path, help="where to draw the chart")
    return parser.parse_args()


if __name__ == "__main__":
    parse()
