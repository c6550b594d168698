//! Impossible settings, and operands on a device.

use super::by_pointer;
use super::conv::Conv;
use super::dropout::Dropout;
use super::lrn::Lrn;
use super::pool::{MAX, Pool};
use super::prelude::*;
use super::rnn::{GRU, Rnn};
use super::shape::{Shape, Window};
use crate::call::{Outcome, RkMatrix};

const HUGE: usize = 1 << 40;
const NONE: RkMatrix = RkMatrix::NONE;

/// A change to good settings, and what the message must then say.
type Fault<T> = (fn(&mut T), &'static str);

/// Tries each fault on each call, with operands of one row and of each of `cols`.
fn check<'a, T: Copy, const N: usize>(
    t: &'a Trial<'a>,
    good: T,
    cols: [usize; N],
    faults: &[Fault<T>],
    calls: impl Fn(*const T, [RkMatrix; N]) -> Vec<Box<dyn FnOnce() -> Outcome<'a> + 'a>>,
) {
    let operands = cols.map(|cols| RkMatrix::of(&t.random(1, cols)));
    let refused = |settings, operands, status, phrase| {
        calls(settings, operands).into_iter().for_each(|call| call().is_refused(status, &[phrase]));
    };
    for &(spoil, phrase) in faults {
        let mut settings = good;
        spoil(&mut settings);
        refused(by_pointer(&settings), operands, RK_ERROR_ARGUMENT, phrase);
    }
    refused(std::ptr::null(), operands, RK_ERROR_ARGUMENT, "settings is 0x0");
    refused(by_pointer(&good).wrapping_byte_add(1), operands, RK_ERROR_ARGUMENT, "aligned");
    // The first call is the query, which has no operands.
    for call in
        calls(&good, operands.map(|matrix| RkMatrix { place: 1, ..matrix })).into_iter().skip(1)
    {
        call().is_refused(RK_ERROR_UNSUPPORTED, &["on a CUDA device", "host memory"]);
    }
}

/// Calls that are made one at a time, as each replaces the last message.
macro_rules! calls {
    ($trial:expr, $query:ident($settings:expr), $($name:ident($($argument:expr),*)),*) => {
        vec![
            Box::new(move || {
                let mut answer = [7_usize; 5];
                let outcome = attempt!($trial, $query(&raw mut answer, $settings));
                assert_eq!(answer, [7; 5], "a refused query wrote something");
                outcome
            }),
            $(Box::new(move || attempt!($trial, $name($($argument),*)))),*
        ]
    };
}

fn image() -> Shape {
    Shape::new(1, &[2, 3])
}

fn window() -> Window {
    Window::new(&[2, 3], &[1, 1], &[0, 0])
}

pub const CASES: &[Case] = &[
    Case::once("layer settings of 1.0's sizes have no later fields", |t| {
        let conv = Conv {
            size: 136,
            dilation: [9; 3],
            groups: 9,
            ..Conv::new(1, false, image(), window())
        };
        let pool = Pool { size: 128, count_padding: 9, ..Pool::new(MAX, image(), window()) };
        let rnn = Rnn { size: 88, ..Rnn::new(GRU, [1; 5], [false; 2]).with_lengths(vec![9]) };
        let mut answer = [0_usize; 5];
        call!(t, rk_conv_shape(&raw mut answer, by_pointer(&conv)));
        call!(t, rk_pool_shape(&raw mut answer, by_pointer(&pool)));
        call!(t, rk_rnn_shape(&raw mut answer, by_pointer(&rnn)));
    }),
    Case::once("layer refusals: rk_lrn", |t| {
        let faults: &[Fault<Lrn>] = &[
            (|s| s.size -= 8, "settings.size is 72"),
            (|s| s.size += 8, "settings.size is 88"),
            (|s| s.input.channels = 0, "channels is 0"),
            (|s| s.input.axes = 4, "input.axes is 4"),
            (|s| s.input.axes = 3, "extents is [2, 3, 0]"),
            (|s| s.input.extents = [HUGE; 3], "overflows"),
            (|s| s.n = 0, "n is 0"),
            (|s| s.alpha = -1.0, "alpha is -1"),
            (|s| s.beta = NAN, "beta is NaN"),
            (|s| s.k = 0.0, "k is 0"),
        ];
        check(t, Lrn::new(image(), 3, [1.0; 3]), [6; 3], faults, |s, [a, b, c]| {
            calls!(t, rk_lrn_shape(s), rk_lrn(a, b, s), rk_lrn_grad(a, b, c, s))
        });
        let lrn = Lrn::new(image(), 3, [1.0; 3]);
        attempt!(t, rk_lrn_shape(std::ptr::null_mut::<Shape>(), by_pointer(&lrn)))
            .is_refused(RK_ERROR_ARGUMENT, &["output is 0x0"]);
    }),
    Case::once("layer refusals: rk_pool", |t| {
        let faults: &[Fault<Pool>] = &[
            (|s| s.size = 0, "settings.size is 0"),
            (|s| s.mode = 0, "mode is 0"),
            (|s| s.count_padding = 2, "count_padding is 2"),
            (|s| s.input.axes = 0, "input.axes is 0"),
            (|s| s.window.stride[1] = 0, "window.stride is [1, 0]"),
            (|s| s.window.extents[0] = 0, "window.extents is [0, 3]"),
            (|s| s.window.extents[1] = 4, "window.extents[1] is 4"),
            (|s| s.window.padding[0] = 2, "window.padding[0] is 2"),
            (|s| s.window.padding[1] = usize::MAX, "overflows"),
            (|s| s.window = Window::new(&[HUGE; 2], &[usize::MAX; 2], &[HUGE - 1; 2]), "overflows"),
        ];
        check(t, Pool::new(MAX, image(), window()), [6, 6, 1], faults, |s, [a, b, c]| {
            calls!(t, rk_pool_shape(s), rk_pool(c, b, s), rk_pool_grad(a, b, c, s))
        });
    }),
    Case::once("layer refusals: rk_dropout", |t| {
        let faults: &[Fault<Dropout>] = &[
            (|s| s.probability = -0.1, "probability is -0.1"),
            (|s| s.probability = 1.5, "probability is 1.5"),
            (|s| s.probability = NAN, "probability is NaN"),
        ];
        check(t, Dropout::new(image(), 0.5, 0, 0), [6; 2], faults, |s, [a, b]| {
            calls!(t, rk_dropout_shape(s), rk_dropout(a, b, s), rk_dropout_grad(a, b, s))
        });
    }),
    Case::once("layer refusals: rk_conv", |t| {
        let faults: &[Fault<Conv>] = &[
            (|s| s.filters = 0, "filters is 0"),
            (|s| s.filters = 1 << 59, "a filter of"),
            (|s| s.flip = 2, "flip is 2"),
            (|s| s.size -= 8, "settings.size is 160"),
            (|s| s.groups = 2, "groups is 2"),
            (|s| s.dilation[1] = 2, "dilation[1] is 2"),
            (|s| s.dilation[0] = usize::MAX, "dilation[0] is"),
            (|s| s.window.stride[0] = 0, "window.stride is [0, 1]"),
            (|s| s.window.extents[0] = 3, "window.extents[0] is 3"),
            (|s| s.window.padding = [HUGE; 3], "overflows"),
        ];
        check(t, Conv::new(1, false, image(), window()), [6, 6, 1], faults, |s, [a, b, c]| {
            calls!(
                t,
                rk_conv_shape(s),
                rk_conv(c, a, b, s),
                rk_conv_grad_data(a, b, c, s),
                rk_conv_grad_filter(a, b, c, s)
            )
        });
    }),
    Case::once("layer refusals: rk_rnn", |t| {
        let faults: &[Fault<Rnn>] = &[
            (|s| s.cell = 5, "cell is 5"),
            (|s| s.bidirectional = 2, "bidirectional is 2"),
            (|s| *s = s.with_lengths(vec![2]), "lengths[0] is 2"),
            (|s| s.input_size = 0, "input_size is 0"),
            (|s| s.hidden_size = 0, "hidden_size is 0"),
            (|s| s.layers = 0, "layers is 0"),
            (|s| s.dropout = 2.0, "dropout is 2"),
            (|s| (s.skip_input, s.input_size) = (1, 5), "input_size is 5"),
            (|s| s.hidden_size = HUGE, "overflow"),
            (|s| s.hidden_size = usize::MAX, "overflow"),
            (|s| (s.steps, s.batch) = (HUGE, HUGE), "overflow"),
        ];
        let gru = Rnn::new(GRU, [1, 1, 6, 6, 1], [false, false]);
        check(t, gru, [6, 6, 252, 54], faults, |s, [a, b, c, d]| {
            calls!(
                t,
                rk_rnn_shape(s),
                rk_rnn(a, NONE, NONE, NONE, b, NONE, NONE, c, s),
                rk_rnn_grad(a, NONE, NONE, NONE, b, c, d, b, NONE, NONE, s)
            )
        });
        let (y, x, weights) = (t.stale(1, 6), t.random(1, 6), t.random(1, 252));
        attempt!(t, rk_rnn(y, NONE, NONE, NONE, x, NONE, x, weights, by_pointer(&gru)))
            .is_refused(RK_ERROR_ARGUMENT, &["cx is given", "only an LSTM"]);
    }),
];
