//! Juice trains on the back end, with its own layers and solver.

mod support;

use std::rc::Rc;
use std::sync::{Arc, RwLock};

use juice::layer::{LayerConfig, LayerType};
use juice::layers::*;
use juice::solver::{Solver, SolverConfig};
use rekern_coaster::Rekern;
use rekern_coaster::coaster_nn::{DirectionMode, RnnInputMode, RnnNetworkMode};
use support::{noise, tensor, values};

const BATCH: usize = 32;

/// Trains the layers, and a linear one after them, to tell two classes apart. `mark` puts a sample's
/// class into its noise. Returns the accuracy on the last ten batches, each of which is new.
#[expect(clippy::arc_with_non_send_sync, reason = "Juice takes its tensors so")]
fn accuracy(sample: &[usize], layers: Vec<LayerType>, mark: fn(&mut [f32], usize, usize)) -> f32 {
    let extents = [&[BATCH], sample].concat();
    let mut network = SequentialConfig::default();
    network.add_input("data", &extents);
    network.force_backward = true;
    let head = [LinearConfig { output_size: 2 }.into(), LayerType::LogSoftmax];
    for (index, layer) in layers.into_iter().chain(head).enumerate() {
        network.add_layer(LayerConfig::new(&format!("layer{index}"), layer));
    }
    let mut objective = SequentialConfig::default();
    objective.add_input("network_out", &[BATCH, 2]);
    objective.add_input("label", &[BATCH, 1]);
    objective.add_layer(LayerConfig::new("loss", NegativeLogLikelihoodConfig { num_classes: 2 }));
    let config = SolverConfig {
        network: LayerConfig::new("network", network),
        objective: LayerConfig::new("objective", objective),
        minibatch_size: BATCH,
        base_lr: 0.1,
        momentum: 0.9,
        ..SolverConfig::default()
    };
    let backend = Rc::new(Rekern::new());
    let mut solver = Solver::from_config(backend.clone(), backend, &config);

    let mut step = |seed: u64| {
        let mut x: Vec<f32> =
            values(&noise::<f32>(&extents, seed)).iter().map(|x| x / 4.0).collect();
        let labels: Vec<_> = (0..BATCH).map(|at| ((at + seed as usize) % 2) as f32).collect();
        for (at, sample) in x.chunks_mut(sample.iter().product()).enumerate() {
            mark(sample, labels[at] as usize, at / 2 + seed as usize);
        }
        let [data, targets] =
            [tensor(&extents, &x), tensor(&[BATCH, 1], &labels)].map(|t| Arc::new(RwLock::new(t)));
        let scores = values(&solver.train_minibatch(data, targets).read().unwrap());
        scores
            .chunks(2)
            .zip(labels)
            .filter(|(score, label)| (score[1] > score[0]) == (*label > 0.0))
            .count()
    };
    let right: Vec<_> = (0..300).map(&mut step).collect();
    right.iter().rev().take(10).sum::<usize>() as f32 / (10 * BATCH) as f32
}

#[test]
fn a_convolutional_network_tells_rows_from_columns() {
    let layers = vec![
        ConvolutionConfig {
            num_output: 8,
            filter_shape: vec![3],
            stride: vec![1],
            padding: vec![1],
        }
        .into(),
        LayerType::ReLU,
        PoolingConfig {
            mode: PoolingMode::Max,
            filter_shape: vec![8],
            stride: vec![8],
            padding: vec![0],
        }
        .into(),
        DropoutConfig { probability: 0.05, seed: 1 }.into(),
    ];
    let line = |image: &mut [f32], class: usize, place: usize| {
        let [along, across] = [[1, 8], [8, 1]][class];
        (0..8).for_each(|at| image[at * along + place % 8 * across] += 1.0);
    };
    let accuracy = accuracy(&[1, 8, 8], layers, line);
    assert!(accuracy > 0.95, "{accuracy}");
}

#[test]
fn an_lstm_remembers_which_of_two_inputs_came_first() {
    let lstm = RnnConfig {
        hidden_size: 12,
        num_layers: 1,
        rnn_type: RnnNetworkMode::LSTM,
        dropout_probability: 0.0,
        dropout_seed: 0,
        input_mode: RnnInputMode::LinearInput,
        direction_mode: DirectionMode::UniDirectional,
    };
    let pulses = |sequence: &mut [f32], class: usize, place: usize| {
        sequence[class * 6 + place % 3] += 2.0;
        sequence[(1 - class) * 6 + place % 3 + 1] += 2.0;
    };
    let accuracy = accuracy(&[2, 6], vec![lstm.into()], pulses);
    assert!(accuracy > 0.95, "{accuracy}");
}
