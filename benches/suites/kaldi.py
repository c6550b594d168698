"""conda-forge's CPU Kaldi, whole process, under `rekern-run blas` and on its own OpenBLAS.

The model is a TDNN-F with random weights. Both sides have one thread, as Kaldi's jobs do.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from .. import conda
from ..harness import Bench, Case
from ..library import Array, Call

FEATURES, WIDTH, BOTTLENECK, LAYERS, PREFINAL, PDFS = 40, 1024, 128, 12, 192, 3000
UTTERANCES, FRAMES = 8, 1500


def network() -> str:
    """The layers of Kaldi's chain recipes, as its `tdnnf-layer` and `prefinal-layer` expand."""
    lines = [f"input-node name=input dim={FEATURES}"]

    def add(name: str, source: str, kind: str, settings: str) -> str:
        lines.append(f"component name={name} type={kind}Component {settings}")
        lines.append(f"component-node name={name} component={name} input={source}")
        return name

    def linear(name: str, source: str, inputs: int, outputs: int, offsets: str = "0") -> str:
        return add(
            name, source, "Tdnn", f"input-dim={inputs} output-dim={outputs} time-offsets={offsets}"
        )

    def activated(source: str) -> str:
        relu = add(f"{source}.relu", source, "RectifiedLinear", f"dim={WIDTH}")
        return add(f"{source}.norm", relu, "BatchNorm", f"dim={WIDTH} target-rms=0.3")

    top = activated(linear("first", "input", FEATURES, WIDTH, "-1,0,1"))
    for layer in range(LAYERS):
        step = 1 if layer < 3 else 0 if layer == 3 else 3
        before, after = (f"-{step},0", f"0,{step}") if step else ("0", "0")
        narrow = linear(f"down{layer}", top, WIDTH, BOTTLENECK, before)
        wide = activated(linear(f"up{layer}", narrow, BOTTLENECK, WIDTH, after))
        top = add(f"sum{layer}", f"Sum(Scale(0.66, {top}), {wide})", "NoOp", f"dim={WIDTH}")
    top = activated(linear("prefinal", linear("shared", top, WIDTH, PREFINAL), PREFINAL, WIDTH))
    top = linear("scores", linear("last", top, WIDTH, PREFINAL), PREFINAL, PDFS)
    return "\n".join([*lines, f"output-node name=output input={top}\n"])


def topology() -> str:
    """A phone of one state for each output."""
    phones = " ".join(map(str, range(1, PDFS + 1)))
    emitting = "<State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 </State>"
    entry = f"<ForPhones> {phones} </ForPhones> {emitting} <State> 1 </State>"
    return f"<Topology> <TopologyEntry> {entry} </TopologyEntry> </Topology>"


@dataclass
class Kaldi:
    prefix: Path
    work: Path

    def run(self, command: str, *runner: str | Path, given: str | None = None) -> str:
        program, *arguments = command.split()
        done = subprocess.run(
            [*runner, self.prefix / "bin" / program, *arguments],
            cwd=self.work,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            input=given,
            text=True,
            capture_output=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return done.stdout

    def prepare(self, rng: np.random.Generator) -> None:
        """The graph is one state with a few loops, so that the search costs next to nothing."""
        self.work.mkdir(exist_ok=True)
        self.run("nnet3-init - raw", given=network())
        self.run(f"gmm-init-mono - {FEATURES} mono tree", given=topology())
        self.run("nnet3-am-init mono raw model")
        self.run(
            "fstcompile - graph", given="".join(f"0 0 {k} {k}\n" for k in range(1, 20, 2)) + "0\n"
        )
        rows = (
            "\n".join(" ".join(map(str, row)) for row in frames)
            for frames in rng.normal(size=(UTTERANCES, FRAMES, FEATURES)).round(3)
        )
        self.run(
            "copy-feats ark:- ark:features",
            given="".join(f"u{k} [\n{text} ]\n" for k, text in enumerate(rows)),
        )

    def numbers(self, command: str) -> Array:
        """The decimals in what a command prints."""
        return np.array(re.findall(r"-?\d+\.\d+(?:e[-+]\d+)?", self.run(command)), float)


#: The command that writes OUTPUT, and the one that prints some of it.
PROGRAMS = {
    "streaming": (
        "nnet3-latgen-faster-looped --frames-per-chunk=21 --frame-subsampling-factor=3 "
        "--acoustic-scale=1 --determinize-lattice=false model graph ark:features ark:OUTPUT",
        "lattice-to-nbest ark:OUTPUT ark,t:-",
    ),
    "nnet3-compute": (
        "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 raw ark:features ark:OUTPUT",
        "select-feats 0-99 ark:OUTPUT ark,t:-",
    ),
}


def agree(kaldi: Kaldi, contenders: dict[str, Call], show: str) -> None:
    for call in contenders.values():
        call()
    ours, theirs = (kaldi.numbers(show.replace("OUTPUT", name)) for name in contenders)
    assert len(theirs) >= UTTERANCES * FRAMES // 4
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max())


def cases(bench: Bench) -> Iterator[Case]:
    shape = f"{UTTERANCES * FRAMES} frames"
    wanted = [name for name in PROGRAMS if bench.wants(f"kaldi {name}", shape, "float32")]
    if not wanted:
        return
    prefix = conda.environment(bench, "kaldi", "kaldi=5.5.1172=cpu*", "libblas=*=*openblas")
    kaldi = Kaldi(prefix, bench.work / "kaldi-data")
    kaldi.prepare(bench.rng)
    for name in wanted:
        command, show = PROGRAMS[name]
        runners = {"rekern": (str(bench.prefix / "bin/rekern-run"), "blas"), "own-openblas": ()}
        contenders: dict[str, Call] = {
            contender: partial(kaldi.run, command.replace("OUTPUT", contender), *runner)
            for contender, runner in runners.items()
        }
        check = partial(agree, kaldi, contenders, show)
        yield Case(f"kaldi {name}", shape, "float32", contenders, check=check, has_threads=False)
