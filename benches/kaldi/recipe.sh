#!/usr/bin/env bash
# One stage of a small Kaldi recipe for spoken digits, in a folder where `speech` is what speech.py wrote.
# usage: recipe.sh STAGE JOBS USE_GPU SEED

set -euo pipefail
stage=$1 jobs=$2 use_gpu=$3 seed=$4

# Runs a function for each job at once, with the job's number before its arguments.
in_jobs() {
  local started=() job
  for job in $(seq "$jobs"); do
    "$1" "$job" "${@:2}" &
    started+=($!)
  done
  for job in "${started[@]}"; do wait "$job"; done
}

share() { awk -v job="$1" -v jobs="$jobs" 'NR % jobs == job - 1' "$2"; }

# Each phone has the states that are given, and then a last one.
topology() {
  local phones
  phones=$(awk '$2 > 0 { printf "%s ", $2 }' speech/phones.txt)
  echo "<Topology> <TopologyEntry> <ForPhones> $phones </ForPhones> $* </TopologyEntry> </Topology>"
}

features_of() {
  local job=$1 set
  for set in train test; do
    share "$job" speech/$set.scp >"$set.$job.scp"
    compute-mfcc-feats --allow-downsample --use-energy=false "scp:$set.$job.scp" ark:- |
      apply-cmvn-sliding --center --cmn-window=600 ark:- ark:- | add-deltas ark:- "ark:$set.$job.deltas"
    compute-mfcc-feats --allow-downsample --use-energy=false --num-mel-bins=40 --num-ceps=40 "scp:$set.$job.scp" ark:- |
      apply-cmvn-sliding --center --norm-vars --cmn-window=600 ark:- "ark:$set.$job.fine"
  done
}

features() { in_jobs features_of; }

start_flat() {
  share "$1" speech/train.words | compile-train-graphs gmm.tree gmm lexicon.fst ark:- "ark:$1.graphs"
  align-equal-compiled "ark:$1.graphs" "ark:train.$1.deltas" "ark:$1.alignments"
}

align() {
  gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 \
    gmm "ark:$1.graphs" "ark:train.$1.deltas" "ark:$1.alignments"
}

accumulate() { gmm-acc-stats-ali gmm "ark:train.$1.deltas" "ark:$1.alignments" "$1.stats"; }

gmm() {
  local state states='' pass
  for state in 0 1 2; do
    states+="<State> $state <PdfClass> $state <Transition> $state 0.75 <Transition> $((state + 1)) 0.25 </State> "
  done
  fstcompile speech/lexicon.txt | fstarcsort --sort_type=olabel >lexicon.fst
  topology "$states <State> 3 </State>" | gmm-init-mono --train-feats=ark:train.1.deltas - 39 gmm gmm.tree
  in_jobs start_flat
  for pass in $(seq 20); do
    [ "$pass" = 1 ] || in_jobs align
    in_jobs accumulate
    gmm-sum-accs - ./*.stats | gmm-est --min-gaussian-occupancy=3 --mix-up=$((60 + 50 * pass)) gmm - next
    mv next gmm
  done
}

phones_of() {
  align "$1"
  ali-to-phones gmm "ark:$1.alignments" "ark:$1.phones"
  ali-to-phones --write-lengths gmm "ark:$1.alignments" "ark,t:$1.lengths"
}

alignments() { in_jobs phones_of; }

examples_of() {
  chain-get-supervision --frame-subsampling-factor=3 --left-tolerance=5 --right-tolerance=5 \
    tree transitions "ark:$1.lengths" ark:- |
    nnet3-chain-get-egs --frame-subsampling-factor=3 --left-context=12 --right-context=12 --num-frames=90 \
      normalization.fst "ark:train.$1.fine" ark:- "ark:$1.examples"
}

examples() {
  local classes='<ForwardPdfClass> 0 <SelfLoopPdfClass> 1'
  topology "<State> 0 $classes <Transition> 0 0.5 <Transition> 1 0.5 </State> <State> 1 </State>" |
    gmm-init-mono - 40 transitions tree
  cat ./*.phones | chain-est-phone-lm ark:- phones.fst
  chain-make-den-fst tree transitions phones.fst den.fst normalization.fst
  in_jobs examples_of
}

train() {
  nnet3-chain-copy-egs --frame-shift=$(($2 % 3 - 1)) "ark:$1.examples" ark:- |
    nnet3-chain-shuffle-egs --srand=$(($2 + 100 * seed)) ark:- ark:- |
    nnet3-chain-merge-egs --minibatch-size=32,16 ark:- ark:- |
    nnet3-chain-train --use-gpu="$use_gpu" --srand=$(($2 + 100 * seed)) --xent-regularize=0.1 --leaky-hmm-coefficient=0.1 \
      --max-param-change=2 --optimization.memory-compression-level=2 start.raw den.fst ark:- "$1.trained"
}

training() {
  local epoch
  nnet3-init --srand="$seed" speech/network.config averaged.raw
  for epoch in $(seq 6); do
    nnet3-copy --learning-rate="$(awk "BEGIN { print $jobs * 0.002 * 0.7 ^ $epoch }")" averaged.raw start.raw
    in_jobs train "$epoch"
    nnet3-average ./*.trained averaged.raw
  done
}

decode() {
  nnet3-latgen-faster --frame-subsampling-factor=3 --acoustic-scale=1 --beam=15 --lattice-beam=8 --allow-partial \
    model graph.fst "ark:test.$1.fine" ark:- | lattice-best-path ark:- "ark,t:$1.heard"
}

decoding() {
  nnet3-am-init transitions averaged.raw model
  fstcompile speech/grammar.txt |
    compile-graph --transition-scale=1 --self-loop-scale=1 tree model lexicon.fst - graph.fst
  in_jobs decode
  cat ./*.heard | compute-wer --text --mode=strict ark:speech/test.words ark:-
}

"$stage"
