"""`examples-c/word_vectors`, whole process, against only the training of gensim's CBOW."""

import gzip
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from gensim.models import Word2Vec

from ..harness import Bench, Case
from ..timing import Pace

#: The GNU Collaborative International Dictionary of English, from Debian's `dict-gcide`.
DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")
SETTINGS = {"vector_size": 128, "window": 5, "min_count": 5, "epochs": 5, "hs": 1, "negative": 0}
COLOURS = {"blue", "green", "yellow", "purple", "brown", "white", "crimson", "scarlet"}


def cases(bench: Bench) -> Iterator[Case]:
    if not bench.wants("word vectors", "dictionary", "float32"):
        return
    if not DICTIONARY.exists():
        print(f"{DICTIONARY} is missing, so the word vectors are left out")
        return
    words = re.findall(
        r"[a-z0-9]+", gzip.decompress(DICTIONARY.read_bytes()).decode("latin-1").lower()
    )
    text, program, lib = (
        bench.work / "dictionary",
        bench.work / "word_vectors",
        bench.prefix / "lib",
    )
    text.write_text(" ".join(words))
    sources = ("examples-c/word_vectors.c", "examples-c/support.c", f"-I{bench.prefix}/include")
    libraries = (f"-L{lib}", f"-Wl,-rpath,{lib}", "-lrekern", "-lm", "-pthread")
    subprocess.run(["cc", "-O3", *sources, *libraries, "-o", program], check=True)
    sentences = [words[at : at + 1024] for at in range(0, len(words), 1024)]
    model = Word2Vec(**SETTINGS)
    model.build_vocab(sentences)
    near_red: dict[str, list[str]] = {}

    def ours() -> None:
        settings = {"REKERN_NUM_THREADS": str(bench.threads)}
        report = subprocess.check_output([program, text, "red"], env=settings, text=True)
        near_red["rekern"] = report.split("red:")[1].split()

    def theirs() -> None:
        model.workers = bench.threads
        model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
        near_red["gensim"] = [word for word, _ in model.wv.most_similar("red", topn=8)]

    def check() -> None:
        assert all(len(COLOURS.intersection(near)) >= 2 for near in near_red.values()), near_red

    sides = {"rekern": ours, "gensim": theirs}
    yield Case("word vectors", "dictionary", "float32", dict(sides), check=check, pace=Pace.PROGRAM)
