"""Runs conda-forge's CUDA Kaldi under `rekern-run kaldi`, and compares it with Kaldi's CPU path.

usage: python -m capi-tests.kaldi.check_packaged PREFIX STORE WORK CHECK
"""

import os
import re
import subprocess
import sys
import wave
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benches.kaldi import chain
from benches.kaldi.networks import FEATURES, TdnnF
from benches.kaldi.programs import Kaldi, cuda_build

from .networks import CLASSES, NETWORKS

PREFIX, STORE, WORK = map(Path, sys.argv[1:4])
KALDI = Kaldi(cuda_build(STORE), WORK, settings={"REKERN_NUM_THREADS": "2"}).under(PREFIX, "kaldi")
RNG = np.random.default_rng(1)
KERNEL = r"cuda(?:F|D|FD|DF)?_\w+|cublas_copy_kaldi_\w+"


def kernels(library):
    table = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True)
    return set(re.findall(rf"^({KERNEL})\b", table, re.MULTILINE))


def symbols():
    """C++ refuses two declarations of one C function that differ."""
    theirs = set().union(
        *(kernels(KALDI.prefix / f"lib/libkaldi-{name}.so") for name in ("cudamatrix", "chain"))
    )
    assert len(theirs) == 290, len(theirs)
    assert kernels(PREFIX / "lib/librekern_kaldi.so") == theirs
    ours, headers = "rekern/kaldi.h", ["cudamatrix/cu-kernels-ansi.h", "chain/chain-kernels-ansi.h"]
    folders = [PREFIX / "include", PREFIX / "include/rekern-hostrt", KALDI.prefix / "include/kaldi"]

    def compiles(*included, text=""):
        source = "".join(f"#include <{name}>\n" for name in ["cuda_runtime_api.h", *included])
        command = ["c++", "-fsyntax-only", "-DHAVE_CUDA=1", "-x", "c++", "-"]
        command += [f"-I{folder}" for folder in folders]
        return subprocess.run(command, input=source + text, text=True, capture_output=True)

    uses = "void use() {" + "".join(f"(void){name};" for name in theirs) + "}"
    for included in ([ours], headers, [ours, *headers], [*headers, ours]):
        done = compiles(*included, text=uses)
        assert done.returncode == 0, done.stderr
    assert compiles(ours, text='extern "C" void cudaF_one(int, int, float *, long);').returncode


def on_rekern(command):
    """Kaldi's own kernels could not run here, and its log names the device."""
    log = KALDI.run(command)[1]
    assert "The active GPU is [0]: rekern CPU" in log and "rekern:" not in log, log


def outputs(model, use_gpu="no"):
    run = on_rekern if use_gpu == "yes" else KALDI.run
    run(f"nnet3-compute --use-gpu={use_gpu} {model} ark:probe ark:scores")
    return KALDI.numbers("copy-feats ark:scores ark,t:-")


def compare(train):
    """`train` has gaps for --use-gpu and the result. Errors are relative to what is computed."""
    KALDI.write_features("probe", RNG.normal(size=(2, 60, FEATURES)))
    on_rekern(train.format("yes", "ours"))
    KALDI.run(train.format("no", "theirs"))
    before, ours, theirs = map(outputs, ["raw", "ours", "theirs"])
    inference = np.linalg.norm(outputs("theirs", "yes") - theirs) / np.linalg.norm(theirs)
    training = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs - before)
    print(
        f"{len(theirs)} outputs: inference differs by {inference:.1e}, training by {training:.1e}"
    )
    assert len(theirs) > 1000 and inference < 1e-5 and training < 1e-3


def chain_model():
    network = TdnnF(layers=5, width=96, bottleneck=24, prefinal=32, pdfs=60)
    chain.prepare_model(KALDI, network)
    chain.prepare_examples(KALDI, network, RNG, sequences=20, minibatches=3)
    compare(chain.TRAIN)


#: What a step of chain training may launch for one call, where that is more than one kernel.
MORE_LAUNCHES = {}


def on_the_emulator():
    """hostrt is still the runtime, but the emulated driver claims all memory for its device."""
    network = TdnnF(layers=5, width=32, bottleneck=8, prefinal=16, pdfs=30)
    chain.prepare_model(KALDI, network)
    chain.prepare_examples(KALDI, network, RNG, sequences=4, minibatches=2)
    train = chain.TRAIN_AS_RECIPES_DO
    on_rekern(train.format("yes", "of_cpu"))
    drivers = f"{PREFIX}/lib/librekern_hostrt.so.1:{os.environ['EMULATOR']}/libcuda.so.1"
    settings = {"EMULATOR_UNIFIED": "1", "EMULATOR_SYMBOLS": "launches"}
    emulated = replace(KALDI, settings=settings, runner=(KALDI.runner[0], "--report", "kaldi"))
    (WORK / "train.sh").write_text(
        f"LD_PRELOAD=$LD_PRELOAD:{drivers} {train.format('yes', 'of_gpu')}"
    )
    calls = dict(re.findall(rf"^({KERNEL}) +(\d+)", emulated.run("sh train.sh")[1], re.MULTILINE))
    launches = Counter((WORK / "launches").read_text().split())
    assert launches["cuda_chain_hmm_backward"] > 50 and len(launches) > 20, launches
    for name, count in launches.items():
        print(name, calls[name], count)
        assert count <= int(calls[name]) * MORE_LAUNCHES.get(name, 1), (name, count, calls[name])

    KALDI.write_features("probe", RNG.normal(size=(2, 60, FEATURES)))
    before, ours, expected = map(outputs, ["raw", "of_gpu", "of_cpu"])
    difference = np.linalg.norm(ours - expected) / np.linalg.norm(expected - before)
    print(f"training differs by {difference:.1e}")
    assert difference < 1e-2


def classifier(name):
    labels = RNG.integers(CLASSES, size=(8, 10)).repeat(8, axis=1)
    means = RNG.normal(size=(CLASSES, FEATURES))[labels]
    KALDI.write_features("speech", means + RNG.normal(size=means.shape))
    frames = (" ".join(f"[ {label} 1 ]" for label in row) for row in labels)
    posteriors = "".join(f"u{k} {text}\n" for k, text in enumerate(frames))
    KALDI.run("nnet3-init - raw", str(NETWORKS[name]()))
    chunks = f"--num-pdfs={CLASSES} --num-frames=8 --left-context=9 --right-context=9"
    KALDI.run(f"nnet3-get-egs {chunks} ark:speech ark:- ark:chunks", posteriors)
    KALDI.run("nnet3-merge-egs --minibatch-size=20 ark:chunks ark:egs")
    compare("nnet3-train --use-gpu={} raw ark:egs {}")


def bindings():
    """In a script, and also behind a librekern that was preloaded already."""
    KALDI.run("nnet3-init - raw", str(NETWORKS["others"]()))
    KALDI.write_features("probe", RNG.normal(size=(1, 20, FEATURES)))
    (WORK / "recipe.sh").write_text("nnet3-compute --use-gpu=yes raw ark:probe ark,t:- | wc -l\n")
    for preloaded in ["", str(PREFIX / "lib/librekern.so.1")]:
        settings = {"LD_DEBUG": "bindings", "LD_BIND_NOW": "1", "LD_PRELOAD": preloaded}
        lines, log = replace(KALDI, settings=settings).run("sh recipe.sh")
        bound = re.findall(rf"libkaldi-\S+ \[0\] to (\S+) \[0\]: normal symbol `({KERNEL})'", log)
        assert int(lines) == 21 and "cudaF_sigmoid" in {name for _, name in bound}
        assert {Path(library).name for library, _ in bound} == {"librekern_kaldi.so.1"}


def inference_of_others():
    KALDI.run("nnet3-init - raw", str(NETWORKS["others"]()))
    KALDI.write_features("probe", RNG.normal(size=(1, 4000, FEATURES)))
    return "nnet3-compute --use-gpu=yes --frames-per-chunk=4000 raw ark:probe ark:scores"


def report():
    log = KALDI.run(f"{PREFIX}/bin/rekern-run --report kaldi {inference_of_others()}")[1]
    for name in ("cudaF_sigmoid", "cublasGemmEx", "cudaMalloc"):
        assert re.search(rf"^{name} +[1-9]\d* +\d+\.\d+ +0$", log, re.MULTILINE), log


def limited():
    """As GridEngine limits a job. Sixteen arenas of malloc would take more than all of it."""
    settings = {"REKERN_NUM_THREADS": "16", "OPENBLAS_NUM_THREADS": "1"}
    for limit in ("--as", "--data"):
        command = f"prlimit {limit}={600 << 20} {inference_of_others()}"
        assert "Done 1 utterances" in replace(KALDI, settings=settings).run(command)[1]


def missing_kernel():
    sound = np.zeros(16_000, "<i2").tobytes()
    with wave.open(str(WORK / "silence.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(sound)
    process = KALDI.start("compute-mfcc-feats-cuda scp:- ark:features")
    log = process.communicate("u silence.wav\n")[1]
    assert process.returncode and re.search("rekern does not have, .*_kernel", log), log


CHECKS = {"symbols": symbols, "chain": chain_model, "bindings": bindings, "missing": missing_kernel}
CHECKS |= {"report": report, "limited": limited, "emulator": on_the_emulator}
CHECKS.get(sys.argv[4], lambda: classifier(sys.argv[4]))()
