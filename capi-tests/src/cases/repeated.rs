//! Sums of millions of one value. Random terms cancel their rounding errors, but these all round one way.

use std::sync::atomic::Ordering::Relaxed;

use super::kaldi::prelude::*;
use super::layers::by_pointer;
use super::layers::conv::Conv;
use super::layers::pool::{AVERAGE, Pool};
use super::layers::shape::{Shape, Window};
use super::trees::Tree;
use crate::call::RkMatrix;

const OF_A_SUM: f64 = 16.0;

/// A product adds up to 256 terms plainly, as a BLAS does.
const OF_A_PRODUCT: f64 = 128.0;

/// The terms of one trial.
struct Terms<'a> {
    t: &'a Trial<'a>,
    len: usize,
    value: f64,
}

impl<'a> Terms<'a> {
    fn new(t: &'a Trial<'a>) -> Self {
        // Only in floats can the errors of the errors add up, and a hostile run is about other things.
        let is_long = t.real == DType::F32 && !crate::host::IS_HOSTILE.load(Relaxed);
        Self { t, len: if is_long { 1 << 21 } else { 1 << 14 }, value: t.real.round(0.3) }
    }

    fn all(&self, rows: usize, cols: usize, value: f64) -> Matrix {
        self.t.strided(self.t.real, [rows, cols, cols], |_, _| value)
    }

    fn values(&self, rows: usize, cols: usize) -> Matrix {
        self.all(rows, cols, self.value)
    }

    /// `compute` must leave `times` the sum in each cell of a matrix of zeros.
    #[track_caller]
    fn sum(
        &self,
        [rows, cols]: [usize; 2],
        times: f64,
        epsilons: f64,
        compute: impl FnOnce(&Matrix),
    ) {
        let (y, total) = (self.all(rows, cols, 0.0), times * self.len as f64 * self.value);
        compute(&y);
        for sum in y.result() {
            let off = (sum / total - 1.0).abs() / self.t.real.epsilon();
            assert!(off <= epsilons, "{sum} is {off:.0} ε from {total}");
        }
    }
}

pub const CASES: &[Case] = &[
    Case::once("repeated terms along rows and down columns", |t| {
        let terms = Terms::new(t);
        let (len, value) = (terms.len, terms.value);
        let (row, ones) = (terms.values(1, len), terms.all(1, len, 1.0));
        terms.sum([1, 1], 1.0, OF_A_SUM, |y| call!(t, rk_row_sum(*y, row)));
        terms.sum([1, 1], 1.0, OF_A_SUM, |y| call!(t, rk_row_dot(*y, row, ones)));
        terms.sum([1, 1], 1.0, OF_A_SUM, |y| call!(t, rk_bias_grad(*y, row)));
        for p in [1.0, 2.0, 3.0] {
            let times = (len as f64).powf(1.0 / p - 1.0);
            terms.sum([1, 1], times, OF_A_SUM, |y| call!(t, rk_row_norm(*y, row, p)));
        }
        for [cols, stride] in [[1, 1], [1, 2], [2, 2]] {
            let x = t.strided(t.real, [len, cols, stride], |_, _| value);
            terms.sum([1, cols], 1.0, OF_A_SUM, |y| call!(t, rk_col_sum(*y, 1.0, x, 0.0)));
            terms.sum([1, 1], cols as f64, OF_A_SUM, |y| call!(t, rk_bias_grad(*y, x)));
        }
        let signs = t.matrix(len, 1, |i, _| if i % 2 == 0 { value } else { -value });
        terms.sum([1, 1], value / len as f64, OF_A_SUM, |y| call!(t, rk_col_var(*y, signs)));
    })
    .host_only(),
    Case::once("repeated terms in a softmax", |t| {
        let terms = Terms::new(t);
        let (len, value) = (terms.len, terms.value);
        let (x, y) = (t.matrix(1, len, |_, j| if j == 0 { 0.0 } else { -value }), t.stale(1, len));
        let sum = 1.0 + (len - 1) as f64 * (-value).exp();
        call!(t, rk_softmax(y, x));
        assert!(Ulps(1.0 / sum, OF_A_SUM).admits(t.real, y.result()[0]));
        for dx in [None, Some(y.clone())] {
            let loss = t.stale(1, 1);
            call!(t, rk_cross_entropy(loss, dx, x, t.integers(1, |_| 0)));
            loss.expect(|_, _| Epsilons(sum.ln(), OF_A_SUM + sum.ln()));
        }
        let (dy, total) = (terms.values(1, len), len as f64 * value);
        for (is_log, output) in [(false, 1.0), (true, 0.0)] {
            let output = terms.all(1, len, output);
            match is_log {
                false => call!(t, rk_softmax_grad(y, output, dy)),
                true => call!(t, rk_log_softmax_grad(y, output, dy)),
            }
            assert!(Epsilons(value - total, OF_A_SUM * total).admits(t.real, y.result()[0]));
        }
    })
    .host_only(),
    Case::once("repeated terms on one target", |t| {
        let terms = Terms::new(t);
        let (len, first) = (terms.len, t.ints(terms.len, |_| 0));
        let [column, pair] = [1, 2].map(|cols| terms.values(len, cols));
        for x in [&column, &pair] {
            terms.sum([1, x.cols], 1.0, OF_A_SUM, |y| {
                call!(t, rk_scatter_add_rows(*y, 1.0, *x, first))
            });
        }
        terms.sum([1, 2], 1.0, OF_A_SUM, |y| {
            kaldi!(t, add_to_rows(..cells(&pair), 1.0, *y, pair, first, dim(&pair), N(2)))
                .succeeds();
        });
        terms.sum([1, 2], 1.0, OF_A_SUM, |y| {
            let targets = table(t, &vec![y.address().addr(); len]);
            kaldi!(t, add_to_rows_direct(..cells(&pair), 1.0, targets.address(), pair, dim(&pair)))
                .succeeds();
        });
        terms.sum([1, 1], 1.0, OF_A_SUM, |y| {
            let pairs = records(t, len, 2, |_, _| 0);
            kaldi!(
                t,
                matrix_add_indexed_values(..items(len), dim(y), 1.0, pairs, column, N(len), *y)
            )
            .succeeds();
        });
        if t.real == DType::F32 {
            let weight = (terms.value as f32).to_bits().into();
            let (ranges, arcs) = (
                records(t, 1, 2, |_, k| (k * len) as i64),
                records(t, len, 3, |_, k| [weight, 0, 0][k]),
            );
            let (one, ones, launch) = (terms.all(1, 1, 1.0), terms.all(2, 1, 1.0), each_row(1));
            terms.sum([1, 1], 1.0, OF_A_SUM, |occupancy| {
                terms.sum([1, 1], 1.0, OF_A_SUM, |beta| {
                    kaldi!(
                        t,
                        ["cuda_chain_hmm_backward"](
                            ..launch,
                            ranges,
                            arcs,
                            N(1),
                            N(1),
                            one,
                            N(1),
                            ones,
                            one,
                            *beta,
                            *occupancy,
                            N(1)
                        )
                    )
                    .succeeds();
                });
            });
        }
    })
    .host_only(),
    Case::once("repeated terms along tree paths", |t| {
        let terms = Terms::new(t);
        let (len, tree, none) = (terms.len, Tree::balanced(t, 2), RkMatrix::NONE);
        let (labels, cells, ones) =
            (t.integers(len, |k| k as i64 % 2), terms.values(len, 1), terms.all(len, 1, 1.0));
        terms.sum([1, 1], 1.0, OF_A_SUM, |y| {
            call!(t, rk_bitcode_add_grad(*y, 2_usize, labels, cells))
        });
        terms.sum([1, 1], 1.0, OF_A_SUM, |y| {
            let weight = t.random(1, 1);
            call!(
                t,
                rk_hsigmoid_grad(
                    none,
                    none,
                    *y,
                    tree.handle,
                    labels,
                    ones,
                    weight,
                    cells,
                    none,
                    1.0
                )
            );
        });
        terms.sum([1, 1], 1.0, OF_A_PRODUCT, |y| {
            call!(t, rk_bitcode_mul_grad_weight(*y, 2_usize, labels, cells, ones))
        });
        let (label, weight, input) =
            (t.integers(1, |_| 0), terms.values(1, len), terms.all(1, len, 1.0));
        terms.sum([1, 1], 1.0, OF_A_PRODUCT, |y| {
            call!(t, rk_bitcode_mul(*y, 2_usize, label, weight, input))
        });
    })
    .host_only(),
    Case::once("repeated terms in products and layers", |t| {
        let terms = Terms::new(t);
        let len = terms.len;
        for side in [1, 2] {
            let factors = |value| [terms.all(side, len, value), terms.all(len, side, value)];
            let (left, right) = (factors(terms.value), factors(1.0));
            for (trans_a, trans_b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let (a, b) = (&left[trans_a as usize], &right[1 - trans_b as usize]);
                terms.sum([side; 2], 1.0, OF_A_PRODUCT, |y| {
                    call!(t, rk_gemm(*y, 1.0, *a, trans_a as u32, *b, trans_b as u32, 0.0))
                });
            }
        }
        let window = |extent| Window::new(&[extent], &[1], &[0]);
        for (groups, batch) in [(1, 1), (1, len / 8), (2, 1), (2, len / 8)] {
            let conv = Conv {
                groups,
                ..Conv::new(groups, false, Shape::new(groups, &[len / batch]), window(1))
            };
            let [x, dy] =
                [terms.value, 1.0].map(|value| terms.all(batch, groups * len / batch, value));
            terms.sum([groups, 1], 1.0, OF_A_PRODUCT, |y| {
                call!(t, rk_conv_grad_filter(*y, x, dy, by_pointer(&conv)))
            });
        }
        let (x, ones) = (terms.values(1, len), terms.all(1, len, 1.0));
        let conv = Conv::new(1, false, Shape::new(len / 8, &[8]), window(8));
        terms.sum([1, 1], 1.0, OF_A_PRODUCT, |y| call!(t, rk_conv(*y, x, ones, by_pointer(&conv))));
        let pool = Pool::new(AVERAGE, Shape::new(1, &[len]), window(len));
        terms.sum([1, 1], 1.0 / len as f64, OF_A_SUM, |y| {
            call!(t, rk_pool(*y, x, by_pointer(&pool)))
        });
    })
    .host_only(),
    Case::once("repeated terms in Kaldi's sums", |t| {
        let terms = Terms::new(t);
        let len = terms.len;
        let [row, column] = [terms.values(1, len), terms.values(len, 1)];
        let ones = [terms.all(1, len, 1.0), terms.all(len, 1, 1.0)];
        let (whole, one) = (records(t, 1, 2, |_, k| (k * len) as i64), each_row(1));
        let sum = |compute: &dyn Fn(&Matrix)| terms.sum([1, 1], 1.0, OF_A_SUM, compute);
        for (x, [like, across]) in
            [(&row, [0, 1]), (&column, [1, 0])].map(|(x, which)| (x, which.map(|k| &ones[k])))
        {
            sum(&|y| {
                kaldi!(t, trace_mat_mat_trans(*x, *like, dim(x), N(like.stride), *y)).succeeds()
            });
            sum(&|y| {
                kaldi!(t, trace_mat_mat(..one, *x, *across, dim(x), N(across.stride), *y))
                    .succeeds()
            });
            sum(&|y| {
                kaldi!(
                    t,
                    add_mat_blocks(
                        ..one,
                        1.0,
                        *x,
                        N(x.rows),
                        N(x.cols),
                        *y,
                        dim(y),
                        N(x.stride),
                        N(0)
                    )
                )
                .succeeds()
            });
        }
        sum(&|y| {
            kaldi!(t, add_row_ranges(..one, *y, dim(y), column, dim(&column), whole)).succeeds()
        });
        sum(&|y| kaldi!(t, sum_column_ranges(..one, *y, dim(y), row, dim(&row), whole)).succeeds());
        sum(&|y| {
            kaldi!(
                t,
                add_diag_mat_mat_MTN(
                    ..one,
                    1.0,
                    column,
                    N(1),
                    ones[1],
                    dim(&column),
                    0.0,
                    *y,
                    N(1)
                )
            )
            .succeeds()
        });
    })
    .host_only(),
];
