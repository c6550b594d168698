"""Spoken digits from espeak-ng, with the lexicon and the grammar that a recogniser needs."""

import math
import shutil
import subprocess
import wave
from pathlib import Path

import numpy as np

from .networks import TdnnF

DIGITS = {
    "zero": "z ih r ow",
    "one": "w ah n",
    "two": "t uw",
    "three": "th r iy",
    "four": "f ao r",
    "five": "f ay v",
    "six": "s ih k s",
    "seven": "s eh v ah n",
    "eight": "ey t",
    "nine": "n ay n",
}
PHONES = ["<eps>", "sil", *sorted({phone for word in DIGITS.values() for phone in word.split()})]

#: The utterances and the voices of each set. No voice is in both.
SETS = {
    "train": (320, ("m1", "m2", "m3", "m4", "m5", "f1", "f2", "f3")),
    "test": (200, ("m6", "m7", "f4")),
}


def say(path: Path, text: str, voice: str, rng: np.random.Generator) -> None:
    """In noise that is from 5 dB above the speech to 10 dB below it."""
    manner = [f"-ven-us+{voice}", f"-s{rng.integers(130, 220)}", f"-p{rng.integers(30, 70)}"]
    subprocess.run(["espeak-ng", *manner, "-w", path, text], check=True)
    with wave.open(str(path)) as file:
        form, sound = file.getparams(), np.frombuffer(file.readframes(file.getnframes()), "<i2")
    padded = np.pad(sound / 4, form.framerate // 5)
    noise = rng.normal(0, padded.std() * 10 ** rng.uniform(-0.5, 0.25), len(padded))
    with wave.open(str(path), "wb") as file:
        file.setparams(form)
        file.writeframes((padded + noise).astype("<i2").tobytes())


def lexicon() -> str:
    """Words leave state 1, and end in state 0, from which silence or nothing leads back."""
    half = math.log(2)
    lines, states = [f"0 1 0 0 {half}", f"0 1 1 0 {half}", "1"], 2
    for word, spelling in enumerate(DIGITS.values(), 1):
        phones = [PHONES.index(phone) for phone in spelling.split()]
        path = [1, *range(states, states + len(phones) - 1), 0]
        lines += [f"{path[k]} {path[k + 1]} {p} {0 if k else word}" for k, p in enumerate(phones)]
        states += len(phones) - 1
    return "\n".join(lines) + "\n"


def prepare(folder: Path) -> Path:
    """Writes what `recipe.sh` reads, unless it is there. Its lists call this folder `speech`."""
    if (last := folder / "network.config").exists():
        return folder
    if not shutil.which("espeak-ng"):
        raise SystemExit("espeak-ng is not on PATH; it speaks the recipe's digits")
    folder.mkdir(parents=True, exist_ok=True)
    rng, spelled = np.random.default_rng(1), list(DIGITS)
    for name, (count, voices) in SETS.items():
        said = {f"{name}{k:03}": rng.integers(10, size=rng.integers(4, 10)) for k in range(count)}
        for key, digits in said.items():
            say(
                folder / f"{key}.wav", " ".join(spelled[d] for d in digits), rng.choice(voices), rng
            )
        (folder / f"{name}.scp").write_text("".join(f"{key} speech/{key}.wav\n" for key in said))
        words = (f"{key} {' '.join(map(str, digits + 1))}\n" for key, digits in said.items())
        (folder / f"{name}.words").write_text("".join(words))
    (folder / "phones.txt").write_text("".join(f"{p} {k}\n" for k, p in enumerate(PHONES)))
    (folder / "lexicon.txt").write_text(lexicon())
    loops = (f"0 0 {word} {word} {math.log(10)}\n" for word in range(1, 11))
    (folder / "grammar.txt").write_text("".join(loops) + "0\n")
    last.write_text(str(TdnnF(6, 384, 64, 128, pdfs=2 * (len(PHONES) - 1)).config()))
    return folder
