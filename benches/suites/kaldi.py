"""Kaldi's nnet3-compute, whole process, on a large TDNN-F with random weights."""

from collections.abc import Iterator

from ..harness import Bench, Case
from ..kaldi import chain
from ..kaldi.inference import inference
from ..kaldi.networks import FEATURES, TdnnF
from ..kaldi.programs import Kaldi, cpu_build

UTTERANCES, FRAMES = 8, 1500
COMPUTE = "nnet3-compute --use-gpu=no --frame-subsampling-factor=3 raw ark:features ark:OUTPUT"
SHOW = "select-feats 0-99 ark:OUTPUT ark,t:-"


def cases(bench: Bench) -> Iterator[Case]:
    name, shape = "kaldi nnet3-compute", f"{UTTERANCES * FRAMES} frames"
    if bench.wants(name, shape, "float32"):
        kaldi = Kaldi(cpu_build(bench.work), bench.work / "kaldi-inference")
        chain.prepare_model(kaldi, TdnnF())
        kaldi.write_features("features", bench.rng.normal(size=(UTTERANCES, FRAMES, FEATURES)))
        yield inference(bench, name, shape, kaldi.work, COMPUTE, SHOW)
