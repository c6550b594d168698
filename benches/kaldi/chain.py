"""A chain model with random weights, and examples to train it on, made by Kaldi's own programs."""

import numpy as np

from .networks import FEATURES, TdnnF
from .programs import Kaldi

#: How many phones can follow each. This sets the arcs of the denominator graph.
SUCCESSORS = 12
CHUNK_FRAMES = 150

#: Trains `raw` on `egs`. Give it --use-gpu, and the name of the result.
TRAIN = "nnet3-chain-train --use-gpu={} --xent-regularize=0.1 raw den.fst ark:egs {}"

#: The same with the options of mini_librispeech's recipe.
TRAIN_AS_RECIPES_DO = TRAIN.replace(
    " raw",
    " --leaky-hmm-coefficient=0.1 --apply-deriv-weights=false --max-param-change=2"
    " --optimization.memory-compression-level=2 raw",
)


def prepare_model(kaldi: Kaldi, network: TdnnF) -> None:
    """Writes `raw`, and `model` with its transitions. Each phone has two outputs."""
    phones = " ".join(map(str, range(1, network.pdfs // 2 + 1)))
    classes = "<ForwardPdfClass> 0 <SelfLoopPdfClass> 1"
    emitting = f"<State> 0 {classes} <Transition> 0 0.5 <Transition> 1 0.5 </State>"
    entry = f"<ForPhones> {phones} </ForPhones> {emitting} <State> 1 </State>"
    topology = f"<Topology> <TopologyEntry> {entry} </TopologyEntry> </Topology>"
    kaldi.work.mkdir(parents=True, exist_ok=True)
    kaldi.run("nnet3-init - raw", str(network.config()))
    kaldi.run(f"gmm-init-mono - {FEATURES} transitions tree", topology)
    kaldi.run("nnet3-am-init transitions raw model")


def prepare_examples(
    kaldi: Kaldi, network: TdnnF, rng: np.random.Generator, sequences: int, minibatches: int
) -> None:
    """Writes `den.fst` and `egs`. A phone lasts 9 frames, with features around its mean."""
    phones, length = network.pdfs // 2, 2 * CHUNK_FRAMES // 6
    successors = rng.integers(phones, size=(phones, SUCCESSORS))
    sentences = np.empty((max(phones, sequences * minibatches), length), int)
    sentences[:, 0] = np.arange(len(sentences)) % phones
    for at in range(1, length):
        choices = rng.integers(SUCCESSORS, size=len(sentences))
        sentences[:, at] = successors[sentences[:, at - 1], choices]

    def table(rows: int, entry: str, separator: str) -> str:
        lines = (separator.join(entry.format(p + 1) for p in row) for row in sentences[:rows])
        return "".join(f"u{k} {line}\n" for k, line in enumerate(lines))

    bigrams = "--ngram-order=2 --no-prune-ngram-order=2 --num-extra-lm-states=0"
    kaldi.run(f"chain-est-phone-lm {bigrams} ark:- phones.fst", table(len(sentences), "{}", " "))
    kaldi.run("chain-make-den-fst tree transitions phones.fst den.fst normalization.fst")

    spoken = sentences[: sequences * minibatches // 3 + 1]
    means = rng.normal(size=(phones, FEATURES))[spoken.repeat(9, axis=1)]
    kaldi.write_features("speech", means + rng.normal(size=means.shape))
    subsampled, context = "--frame-subsampling-factor=3", network.context() + 2
    kaldi.run(
        f"chain-get-supervision {subsampled} tree transitions ark:- ark:supervision",
        table(len(spoken), "{} 9", " ; "),
    )
    kaldi.run(
        f"nnet3-chain-get-egs {subsampled} --left-context={context} --right-context={context} "
        f"--num-frames={CHUNK_FRAMES} normalization.fst ark:speech ark:supervision ark:chunks"
    )
    kaldi.run(f"nnet3-chain-merge-egs --minibatch-size={sequences} ark:chunks ark:egs")
