"""The benchmark's command line. It needs none of the peers."""

import argparse
import os
import pkgutil
from pathlib import Path

from . import suites

HEADLINE_SUITES = ("kaldi_training", "kaldi_recipe", "kaldi", "programs", "word_vectors", "legacy")
HEADLINE_CASES = "^(?!.*(by hand|one job|float64))"


def parse() -> argparse.Namespace:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="cargo xtask bench")
    parser.add_argument("--prefix", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--originals", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--suite", nargs="+", choices=names, default=names)
    parser.add_argument("--only", default="", help="a pattern for 'operation shape type'")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, cores}))
    parser.add_argument("--headline", action="store_true", help="only the README's figures")
    if parser.parse_args().headline:
        parser.set_defaults(suite=HEADLINE_SUITES, only=HEADLINE_CASES, threads=[cores])
    return parser.parse_args()


if __name__ == "__main__":
    parse()
