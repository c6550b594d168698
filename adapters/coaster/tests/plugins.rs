//! Each trait, against Coaster's native back end where that has it, and else against worked values and
//! finite differences.

mod support;

use coaster::SharedTensor;
use coaster::frameworks::native::get_native_backend;
use coaster_blas::plugin::{Asum, Axpy, Copy as _, Dot, Gbmv, Gemm, Nrm2, Scal, Swap};
use coaster_blas::transpose::Transpose::{NoTrans, Trans};
use coaster_nn::*;
use rekern_coaster::{Rekern, RnnConfig};
use support::{noise, tensor, values};

type Tensor = SharedTensor<f64>;
type Outcome = Result<(), coaster::Error>;

fn written(extents: &[usize], write: impl FnOnce(&mut Tensor) -> Outcome) -> Tensor {
    let mut result = Tensor::new(&extents);
    write(&mut result).unwrap();
    result
}

#[track_caller]
fn assert_close(found: &Tensor, expected: &[f64], tolerance: f64) {
    let found = values(found);
    assert_eq!(found.len(), expected.len());
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
        "{found:?}\n{expected:?}"
    );
}

/// `dx` must be the gradient of `forward(x) · dy`.
#[track_caller]
fn assert_gradient(dx: &Tensor, x: &Tensor, dy: &Tensor, forward: impl Fn(&Tensor) -> Tensor) {
    let loss = |at: usize, step: f64| {
        let mut moved = values(x);
        moved[at] += step;
        let y = values(&forward(&tensor(x.desc(), &moved)));
        y.iter().zip(values(dy)).map(|(y, dy)| y * dy).sum::<f64>()
    };
    let slopes: Vec<_> =
        (0..x.capacity()).map(|at| (loss(at, 1e-6) - loss(at, -1e-6)) / 2e-6).collect();
    assert_close(dx, &slopes, 1e-7);
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, coaster::Error>, words: &str) {
    let message = format!("{:?}", outcome.err().expect("a refusal"));
    assert!(message.contains(words), "{message}");
}

#[test]
fn activations_agree_with_the_native_back_end() {
    let (ours, native, extents) = (Rekern::new(), get_native_backend(), [3, 2, 7]);
    let (x, dy) = (noise(&extents, 1), noise(&extents, 2));
    macro_rules! compare {
        ($($forward:ident $grad:ident $in_place:ident $grad_in_place:ident;)*) => {$(
            let y = written(&extents, |y| native.$forward(&x, y));
            let dx = written(&extents, |dx| native.$grad(&y, &dy, &x, dx));
            assert_close(&written(&extents, |y| ours.$forward(&x, y)), &values(&y), 1e-15);
            assert_close(&written(&extents, |dx| ours.$grad(&y, &dy, &x, dx)), &values(&dx), 1e-15);
            let (mut value, mut gradient) = (noise(&extents, 1), noise(&extents, 2));
            ours.$in_place(&mut value).unwrap();
            ours.$grad_in_place(&y, &mut gradient).unwrap();
            assert_close(&value, &values(&y), 1e-15);
            assert_close(&gradient, &values(&dx), 1e-15);
        )*};
    }
    compare! {
        sigmoid sigmoid_grad sigmoid_pointwise sigmoid_pointwise_grad;
        relu relu_grad relu_pointwise relu_pointwise_grad;
        tanh tanh_grad tanh_pointwise tanh_pointwise_grad;
    }
}

#[test]
fn softmax_takes_each_sample_of_a_batch_apart() {
    let (ours, native) = (Rekern::new(), get_native_backend());
    macro_rules! compare {
        ($($forward:ident $grad:ident;)*) => {$(
            for (extents, samples) in [(&[12][..], 1), (&[3, 4], 3), (&[2, 3, 2], 1), (&[2, 3, 2, 1], 2)] {
                let (x, dy) = (noise(extents, 1), noise(extents, 2));
                let of_sample = |x: &[f64]| values(&written(&[x.len()], |y| native.$forward(&tensor(&[x.len()], x), y)));
                let expected: Vec<_> = values(&x).chunks(12 / samples).flat_map(of_sample).collect();
                let forward = |x: &Tensor| written(extents, |y| ours.$forward(x, y));
                assert_close(&forward(&x), &expected, 1e-15);
                assert_gradient(&written(extents, |dx| ours.$grad(&forward(&x), &dy, dx)), &x, &dy, forward);
            }
        )*};
    }
    compare! {
        softmax softmax_grad;
        log_softmax log_softmax_grad;
    }
}

fn conv_config<B: Convolution<f64>>(
    backend: &B,
    [x, y, filter]: [&Tensor; 3],
    stride: &[i32],
    padding: &[i32],
) -> B::CC {
    let algorithms =
        (ConvForwardAlgo::Auto, ConvBackwardFilterAlgo::Auto, ConvBackwardDataAlgo::Auto);
    backend
        .new_convolution_config(
            x,
            y,
            filter,
            algorithms.0,
            algorithms.1,
            algorithms.2,
            stride,
            padding,
        )
        .unwrap()
}

#[test]
fn convolution_agrees_with_the_native_back_end_and_has_gradients() {
    let (ours, native, room) = (Rekern::new(), get_native_backend(), || SharedTensor::new(&[0]));
    let (x, filter, dy) =
        (noise(&[2, 3, 6, 5], 1), noise(&[4, 3, 3, 2], 2), noise(&[2, 4, 3, 4], 3));
    let config = conv_config(&ours, [&x, &dy, &filter], &[2, 1], &[1, 0]);
    let forward = |x: &Tensor, filter: &Tensor| {
        written(dy.desc(), |y| ours.convolution(filter, x, y, &mut room(), &config))
    };
    // The native one overflows an index where there is padding.
    let plain = conv_config(&ours, [&x, &dy, &filter], &[2, 1], &[0, 0]);
    let theirs = conv_config(&native, [&x, &dy, &filter], &[2, 1], &[0, 0]);
    let expected =
        written(&[2, 4, 2, 4], |y| native.convolution(&filter, &x, y, &mut room(), &theirs));
    let found = written(&[2, 4, 2, 4], |y| ours.convolution(&filter, &x, y, &mut room(), &plain));
    assert_close(&found, &values(&expected), 1e-14);
    let dx =
        written(x.desc(), |dx| ours.convolution_grad_data(&filter, &dy, dx, &mut room(), &config));
    assert_gradient(&dx, &x, &dy, |x| forward(x, &filter));
    let d_filter =
        written(filter.desc(), |d| ours.convolution_grad_filter(&x, &dy, d, &mut room(), &config));
    assert_gradient(&d_filter, &filter, &dy, |filter| forward(&x, filter));
}

#[test]
fn filters_from_the_cuda_back_end_are_flipped() {
    let (x, filter) = (tensor(&[1, 1, 2], &[1.0, 10.0]), tensor(&[1, 1, 2], &[2.0, 3.0]));
    for (backend, expected) in [(Rekern::new(), 32.0), (Rekern::with_flipped_filters(), 23.0)] {
        let config = conv_config(&backend, [&x, &x, &filter], &[1], &[0]);
        let y = written(&[1, 1, 1], |y| {
            backend.convolution(&filter, &x, y, &mut SharedTensor::new(&[0]), &config)
        });
        assert_eq!(values(&y), [expected]);
    }
}

#[test]
fn pooling_counts_its_padding_and_finds_its_input_in_result() {
    let (ours, out) = (Rekern::new(), [1, 1, 2, 2]);
    let config = Pooling::<f64>::new_pooling_config(&ours, &[2, 2], &[2, 2], &[1, 1]).unwrap();
    let x = tensor(&[1, 1, 3, 3], &[-4.0, 8.0, 4.0, 12.0, 1.0, 2.0, 16.0, 6.0, 3.0]);
    let (dy, max) =
        (noise(&out, 1), |x: &Tensor| written(&out, |y| ours.pooling_max(x, y, &config)));
    let mean = |x: &Tensor| written(&out, |y| ours.pooling_avg(x, y, &config));
    assert_eq!(values(&max(&x)), [-4.0, 8.0, 16.0, 6.0]);
    assert_eq!(values(&mean(&x)), [-1.0, 3.0, 7.0, 3.0]);
    assert_gradient(
        &written(x.desc(), |dx| ours.pooling_max_grad(&max(&x), &dy, &x, dx, &config)),
        &x,
        &dy,
        max,
    );
    assert_gradient(
        &written(x.desc(), |dx| ours.pooling_avg_grad(&mean(&x), &dy, &x, dx, &config)),
        &x,
        &dy,
        mean,
    );
    assert_refused(Pooling::<f64>::new_pooling_config(&ours, &[2], &[-1], &[0]), "a stride is -1");
}

#[test]
fn lrn_sums_over_channels() {
    let ours = Rekern::new();
    let config = LRN::<f64>::new_lrn_config(&ours, 3, 3.0, 0.5, 4.0).unwrap();
    let forward = |x: &Tensor| written(x.desc(), |y| ours.lrn(x, y, &config));
    assert_close(&forward(&tensor(&[1, 2, 1], &[1.0, 2.0])), &[1.0 / 3.0, 2.0 / 3.0], 1e-15);
    let (x, dy) = (noise(&[2, 5, 2, 2], 1), noise(&[2, 5, 2, 2], 2));
    assert_gradient(
        &written(x.desc(), |dx| ours.lrn_grad(&forward(&x), &dy, &x, dx, &config)),
        &x,
        &dy,
        forward,
    );
}

#[test]
fn dropout_draws_a_mask_for_each_step_and_its_gradient_shares_it() {
    let (ours, ones) = (Rekern::new(), tensor(&[4, 50], &[1.0; 200]));
    let config = Dropout::<f64>::new_dropout_config(&ours, 0.5, 7).unwrap();
    let [first, second] = [(); 2].map(|()| {
        let y = written(ones.desc(), |y| ours.dropout(&ones, y, &config));
        assert_close(
            &written(ones.desc(), |dx| ours.dropout_grad(&y, &ones, &ones, dx, &config)),
            &values(&y),
            0.0,
        );
        values(&y)
    });
    assert!(first != second && first.contains(&0.0) && first.contains(&2.0));
    assert_refused(Dropout::<f64>::new_dropout_config(&ours, 1.5, 7), "1.5");
}

const STEPS: usize = 4;
const BATCH: usize = 3;
const INPUT: usize = 2;
const HIDDEN: usize = 5;
const LAYERS: usize = 2;

fn network(cell: RnnNetworkMode, direction: DirectionMode) -> (RnnConfig<f64>, Tensor) {
    let (ours, x) = (Rekern::new(), Tensor::new(&[BATCH, INPUT, STEPS]));
    let [steps, hidden, layers, batch, input] =
        [STEPS, HIDDEN, LAYERS, BATCH, INPUT].map(|n| n as i32);
    let (linear, standard) = (RnnInputMode::LinearInput, RnnAlgorithm::Standard);
    let config = ours
        .new_rnn_config(
            &x, None, None, steps, cell, linear, direction, standard, hidden, layers, batch,
        )
        .unwrap();
    let weights = noise(&ours.generate_rnn_weight_description(&config, batch, input).unwrap(), 9);
    (config, weights)
}

fn recur(config: &RnnConfig<f64>, x: &Tensor, weights: &Tensor, out: &[usize]) -> Tensor {
    written(out, |y| Rekern::new().rnn_forward(x, y, config, weights, &mut SharedTensor::new(&[0])))
}

#[test]
fn recurrent_networks_have_gradients_in_both_layouts() {
    use DirectionMode::{BiDirectional, UniDirectional};
    use RnnNetworkMode::{GRU, LSTM, ReLU, Tanh};
    let (ours, room, x) =
        (Rekern::new(), || SharedTensor::new(&[0]), noise(&[BATCH, INPUT, STEPS], 1));
    for cell in [ReLU, Tanh, LSTM, GRU] {
        for (direction, out) in [
            (UniDirectional, [BATCH, HIDDEN, LAYERS]),
            (UniDirectional, [STEPS, BATCH, HIDDEN]),
            (BiDirectional, [STEPS, BATCH, 2 * HIDDEN]),
        ] {
            let ((config, weights), dy) = (network(cell, direction), noise(&out, 2));
            let y = recur(&config, &x, &weights, &out);
            let dx = written(x.desc(), |dx| {
                ours.rnn_backward_data(&x, dx, &y, &dy, &config, &weights, &mut room())
            });
            let dw = written(weights.desc(), |dw| {
                ours.rnn_backward_weights(&x, &y, dw, &config, &mut room())
            });
            assert_gradient(&dx, &x, &dy, |x| recur(&config, x, &weights, &out));
            assert_gradient(&dw, &weights, &dy, |weights| recur(&config, &x, weights, &out));
        }
    }
}

#[test]
fn juices_layout_ends_with_the_last_step_of_each_sample() {
    let (config, weights) = network(RnnNetworkMode::LSTM, DirectionMode::UniDirectional);
    let x = noise(&[BATCH, INPUT, STEPS], 1);
    let by_step: Vec<_> =
        (0..STEPS).flat_map(|step| values(&x).into_iter().skip(step).step_by(STEPS)).collect();
    let all =
        values(&recur(&config, &tensor(x.desc(), &by_step), &weights, &[STEPS, BATCH, HIDDEN]));
    let states = values(&recur(&config, &x, &weights, &[BATCH, HIDDEN, LAYERS]));
    let top: Vec<_> = states.into_iter().skip(LAYERS - 1).step_by(LAYERS).collect();
    assert_eq!(top, all[(STEPS - 1) * BATCH * HIDDEN..]);
}

#[test]
fn a_recurrent_network_refuses_calls_out_of_order_and_tensors_of_other_sizes() {
    let (ours, room, x) =
        (Rekern::new(), || SharedTensor::new(&[0]), noise(&[BATCH, INPUT, STEPS], 1));
    let (config, mut weights) = network(RnnNetworkMode::GRU, DirectionMode::BiDirectional);
    let (mut y, mut dx) = (noise(&[BATCH, HIDDEN, LAYERS], 2), noise(x.desc(), 3));
    assert_refused(
        ours.rnn_backward_data(&x, &mut dx, &y, &y, &config, &weights, &mut room()),
        "call of rnn_forward",
    );
    assert_refused(
        ours.rnn_backward_weights(&x, &y, &mut weights, &config, &mut room()),
        "call of rnn_backward_data",
    );
    assert_refused(
        ours.rnn_forward(&x, &mut y, &config, &weights, &mut room()),
        "a network of one direction",
    );
    assert_refused(
        ours.rnn_forward(&weights, &mut y, &config, &weights, &mut room()),
        "the input is",
    );
}

#[test]
fn vector_operations_stop_at_the_shorter_vector() {
    let (ours, row) = (Rekern::new(), |values: &[f64]| tensor(&[values.len()], values));
    let (mut x, mut y) = (row(&[3.0, -4.0]), row(&[1.0, 2.0, 7.0]));
    assert_eq!(values(&written(&[1], |sum| ours.asum(&x, sum))), [7.0]);
    assert_eq!(values(&written(&[1], |norm| ours.nrm2(&x, norm))), [5.0]);
    assert_eq!(values(&written(&[1], |dot| ours.dot(&x, &y, dot))), [-5.0]);
    assert_eq!(values(&written(&[2], |copy| ours.copy(&y, copy))), [1.0, 2.0]);
    assert!(ours.copy(&x, &mut y).is_err());
    ours.axpy(&row(&[2.0]), &x, &mut y).unwrap();
    ours.scal(&row(&[-1.0]), &mut x).unwrap();
    ours.swap(&mut x, &mut y).unwrap();
    assert_eq!((values(&x), values(&y)), (vec![7.0, -6.0], vec![-3.0, 4.0, 7.0]));
}

#[test]
fn products_take_transposes_and_bands() {
    let (ours, one) = (Rekern::new(), |value: f64| tensor(&[1], &[value]));
    let a = tensor(&[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let mut c = written(&[2, 2], |c| ours.gemm(&one(1.0), NoTrans, &a, Trans, &a, &one(0.0), c));
    ours.gemm(&one(2.0), NoTrans, &a, Trans, &a, &one(-1.0), &mut c).unwrap();
    assert_eq!(values(&c), [14.0, 32.0, 32.0, 77.0]);

    let (below, above) = (tensor(&[1], &[0]), tensor(&[1], &[1]));
    let (mut short, mut long) = (tensor(&[2], &[1.0, 1.0]), tensor(&[3], &[1.0, 10.0, 100.0]));
    ours.gbmv(&one(1.0), NoTrans, &a, &below, &above, &long, &one(2.0), &mut short).unwrap();
    assert_eq!(values(&short), [23.0, 652.0]);
    ours.gbmv(&one(1.0), Trans, &a, &below, &above, &short, &one(0.0), &mut long).unwrap();
    assert_eq!(values(&long), [23.0, 3306.0, 3912.0]);
    assert_refused(
        ours.gbmv(&one(1.0), Trans, &a, &below, &above, &long, &one(0.0), &mut short),
        "expected [2, 3]",
    );
}
