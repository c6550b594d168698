//! Outputs and gradients that `recorded/torch_layers.py` took from PyTorch. The RNNs' weights are
//! its parameters in its order, which pins their layout.

use super::activation::{self, Activation};
use super::conv::Conv;
use super::loss::{Bias, CrossEntropy};
use super::lrn::Lrn;
use super::pool::Pool;
use super::prelude::*;
use super::rnn::Rnn;
use super::shape::{Shape, Window, widened};
use super::{Layer, Values};

const RECORDING: &str = include_str!("../../../recorded/torch_layers.txt");
const BATCH: usize = 2;

/// Lines of a name and its numbers.
struct Entry<'a>(&'a str);

impl Entry<'_> {
    fn all(&self, name: &str) -> Values {
        let numbers =
            |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect();
        self.0
            .lines()
            .filter_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
            .map(numbers)
            .collect()
    }

    fn sizes(&self, name: &str) -> Vec<usize> {
        self.all(name)[0].iter().map(|&size| size as usize).collect()
    }

    fn size(&self, name: &str) -> usize {
        self.sizes(name)[0]
    }

    fn layer(&self) -> Box<dyn Layer> {
        let input = || Shape::new(self.size("shape"), &self.sizes("shape")[1..]);
        let window =
            || Window::new(&self.sizes("window"), &self.sizes("stride"), &self.sizes("padding"));
        let flag = |name| self.size(name) == 1;
        match self.0.lines().next().unwrap() {
            "lrn" => Box::new(Lrn::new(
                input(),
                self.size("n"),
                ["alpha", "beta", "k"].map(|name| self.all(name)[0][0]),
            )),
            "pool" => Box::new(Pool {
                count_padding: flag("count_padding").into(),
                ..Pool::new(self.size("mode") as u32, input(), window())
            }),
            "conv" => Box::new(Conv {
                dilation: widened(&self.sizes("dilation")),
                groups: self.size("groups"),
                ..Conv::new(self.size("filters"), flag("flip"), input(), window())
            }),
            "bias" => Box::new(Bias(input())),
            "cross_entropy" => Box::new(CrossEntropy {
                classes: self.size("classes"),
                labels: self.sizes("labels"),
            }),
            "rnn" => {
                let extents = ["steps", "batch", "input_size", "hidden_size", "layers"]
                    .map(|name| self.size(name));
                let net = Rnn::new(
                    self.size("cell") as u32,
                    extents,
                    ["bidirectional", "skip_input"].map(flag),
                );
                let lengths = self.sizes("lengths");
                Box::new(if lengths.is_empty() { net } else { net.with_lengths(lengths) })
            }
            other => {
                let name = activation::NAMES.into_iter().find(|&name| name == other).unwrap();
                Box::new(Activation { name, cols: self.size("cols") })
            }
        }
    }
}

pub const CASES: &[Case] =
    &[Case::once("layer outputs and gradients recorded from PyTorch", |t| {
        // The first paragraph says where the rest came from.
        let entries: Vec<_> = RECORDING.split("\n\n").skip(1).map(Entry).collect();
        assert!(entries.len() > 20);
        for (index, entry) in entries.into_iter().enumerate() {
            let (layer, inputs) = (entry.layer(), entry.all("input"));
            let outputs = layer.outputs(t, BATCH, &inputs);
            let gradients = layer.gradients(t, BATCH, &inputs, &entry.all("d_output"));
            for (name, ours) in [("output", outputs), ("d_input", gradients)] {
                let theirs = entry.all(name);
                assert!(ours.iter().map(Vec::len).eq(theirs.iter().map(Vec::len)));
                for (ours, theirs) in ours.into_iter().zip(theirs) {
                    let scale = theirs.iter().fold(1.0, |scale, value| value.abs().max(scale));
                    for (ours, theirs) in ours.into_iter().zip(theirs) {
                        let agrees = Epsilons(theirs, 8.0 * scale).admits(t.real, ours);
                        assert!(agrees, "entry {index}, {name}: {ours} against {theirs}");
                    }
                }
            }
        }
    })];
