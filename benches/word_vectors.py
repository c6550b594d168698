"""Compares examples-c/word_vectors with gensim at the same settings: PROGRAM TEXT_FILE."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from gensim.models import Word2Vec


def gensim_speed(sentences: list[list[bytes]], threads: int) -> float:
    model = Word2Vec(
        vector_size=128, window=5, min_count=5, epochs=5, hs=1, negative=0, workers=threads
    )
    model.build_vocab(sentences)
    words = sum(model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key)
    start = time.perf_counter()
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    return float(model.epochs * words / (time.perf_counter() - start))


def main(program: str, file: str) -> None:
    threads = len(os.sched_getaffinity(0))
    report = subprocess.check_output([program, file], env={"REKERN_NUM_THREADS": str(threads)})
    ours = float(re.findall(rb"speed: (\d+)", report)[0])
    tokens = re.findall(rb"[a-z0-9\x80-\xff]+", Path(file).read_bytes().lower())
    theirs = gensim_speed([tokens[at : at + 1024] for at in range(0, len(tokens), 1024)], threads)
    print(f"words per second on {threads} threads: rekern {ours:.0f}, gensim {theirs:.0f}")
    print(f"ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
