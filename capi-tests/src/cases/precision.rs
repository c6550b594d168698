//! Float products in fast precision. Doubles must stay as they are.

use super::layers::by_pointer;
use super::layers::conv::Conv;
use super::layers::shape::{Shape, Window};
use super::prelude::*;
use crate::raw;

/// Of the product of a row's and a column's norms.
const BOUND: f64 = 5e-4;

/// Holds fast precision until it is dropped.
struct Fast;

impl Fast {
    fn start() -> Self {
        assert_eq!(raw!(rk_set_precision(1_u32) -> i32), RK_OK);
        Self
    }
}

impl Drop for Fast {
    fn drop(&mut self) {
        raw!(rk_set_precision(0_u32) -> i32);
    }
}

/// Whether this trial is sure to use the integer units, if it is sure either way.
fn rounds(t: &Trial<'_>) -> Option<bool> {
    match text("rk_instruction_set").as_str() {
        _ if t.real == DType::F64 => Some(false),
        _ if t.allocations.is_some() => None,
        "avx512" => Some(true),
        #[cfg(target_arch = "x86_64")]
        "avx2" => is_x86_feature_detected!("vaes").then_some(true),
        _ => Some(false),
    }
}

fn norm(cells: impl Iterator<Item = f64>) -> f64 {
    cells.map(|cell| cell * cell).sum::<f64>().sqrt()
}

/// `line` gives a cell from the factor, 0 or 1, the row of a or the column of b, and the term. Returns
/// whether any result is further off than floats could be.
fn product(
    t: &Trial<'_>,
    [m, n, k]: [usize; 3],
    flags: usize,
    alpha: f64,
    line: impl Fn(usize, usize, usize) -> f64,
) -> bool {
    let (trans_a, trans_b, beta) = (flags & 1 != 0, flags & 2 != 0, t.scalar());
    let factor = |which, lines, has_rows| match has_rows {
        true => t.matrix(lines, k, |at, term| line(which, at, term)),
        false => t.matrix(k, lines, |term, at| line(which, at, term)),
    };
    let (a, b) = (factor(0, m, !trans_a), factor(1, n, trans_b));
    let c = if beta == 0.0 { t.stale(m, n) } else { t.random(m, n) };
    let _fast = Fast::start();
    call!(t, rk_gemm(c, alpha, a, u32::from(trans_a), b, u32::from(trans_b), beta));

    let lines = |x: &Matrix, count, has_rows| -> Vec<(Vec<f64>, f64)> {
        let line = |at| {
            (0..k)
                .map(|term| if has_rows { x.at(at, term) } else { x.at(term, at) })
                .collect::<Vec<_>>()
        };
        (0..count).map(line).map(|line| (line.clone(), norm(line.into_iter()))).collect()
    };
    let (rows, cols, result, mut is_rounded) =
        (lines(&a, m, !trans_a), lines(&b, n, trans_b), c.now(), false);
    let rounds = rounds(t);
    c.expect(|i, j| {
        let ((row, row_norm), (col, col_norm)) = (&rows[i], &cols[j]);
        let sum = Sum::of(row.iter().zip(col).map(|(a, b)| alpha * a * b)).plus(if beta == 0.0 {
            0.0
        } else {
            beta * c.at(i, j)
        });
        let Epsilons(value, in_floats) = sum.like_blas() else { unreachable!() };
        is_rounded |= !sum.like_blas().admits(t.real, result[i * n + j]);
        // Terms of one sign and size can all round the same way.
        let at_worst = sum.within(2.0 + k as f64 / 2.0);
        assert!(
            rounds != Some(false) || at_worst.admits(t.real, result[i * n + j]),
            "it has lost digits"
        );
        Epsilons(value, in_floats + BOUND * alpha.abs() * row_norm * col_norm / t.real.epsilon())
    });
    is_rounded
}

pub const CASES: &[Case] = &[
    Case::large("rk_gemm in fast precision", |t| {
        for (shape, flags) in [[97, 83, 301], [25, 700, 37], [410, 27, 64], [50, 70, 4200]]
            .into_iter()
            .flat_map(|shape| (0..4).map(move |flags| (shape, flags)))
        {
            let shape = shape.map(|extent| extent + t.below(16));
            let is_rounded =
                product(t, shape, flags, t.pick(&[1.0, -0.375]), |_, _, _| t.between(-1.0, 1.0));
            assert!(
                is_rounded || shape[2] > 1000 || rounds(t) != Some(true),
                "{shape:?} stayed in float"
            );
        }
    })
    .host_only(),
    Case::large("rk_gemm in fast precision, with the largest sums and skewed lines", |t| {
        for flags in 0..4 {
            product(t, [70, 90, 512], flags, 1.0, |_, line, term| match line % 6 {
                0 => 1.0,
                1 => -0.7,
                2 => f64::from(term == 3) * -5.0,
                // Every small cell is rounded the same way, by half a unit.
                3 => {
                    if term % 256 == 0 {
                        32750.0
                    } else {
                        0.499
                    }
                }
                4 => t.between(-8.0, 8.0).exp2().powi(3),
                _ => 0.0,
            });
        }
    })
    .host_only(),
    Case::large("rk_gemm in fast precision, at any magnitude", |t| {
        for (flags, [left, right, alpha]) in [
            [30, -30, 0],
            [-30, 30, 0],
            [-14, -14, 11],
            [10, 10, -11],
            [-19, 0, 25],
            [17, 17, -30],
            [-42, 30, 0],
            [0, 0, 0],
        ]
        .into_iter()
        .enumerate()
        {
            product(
                t,
                [60, 75, 290],
                flags % 4,
                t.real.round(10_f64.powi(alpha)),
                |factor, line, term| {
                    // Some lines are ordinary in one block of terms.
                    let power = if line % 7 == 3 && term < 160 && left * right < 0 {
                        -8
                    } else {
                        [left, right][factor]
                    };
                    t.between(-1.0, 1.0) * 10_f64.powi(power)
                },
            );
        }
    })
    .host_only(),
    Case::large("rk_gemm in fast precision, with cells that are not finite", |t| {
        for flags in 0..4 {
            product(t, [120, 75, 300], flags, 1.0, |factor, line, term| {
                match (line % 25, term + factor) {
                    (3, 7) => INF,
                    (4, 290) => NAN,
                    (9, _) => 0.0,
                    _ => t.between(-1.0, 1.0),
                }
            });
        }
    })
    .host_only(),
    Case::large("layer rk_conv in fast precision", |t| {
        let conv =
            Conv::new(48, false, Shape::new(32, &[14, 14]), Window::new(&[3, 3], &[1, 1], &[1, 1]));
        let (x, filter) = (t.random(2, 32 * 14 * 14), t.random(48, 32 * 9));
        let [full, fast] = [false, true].map(|is_fast| {
            let (y, _fast) = (t.stale(2, 48 * 14 * 14), is_fast.then(Fast::start));
            call!(t, rk_conv(y, x, filter, by_pointer(&conv)));
            y.result()
        });
        // No cell of a patch or a filter is above 1.
        assert!(
            full.iter().zip(&fast).all(|(full, fast)| (full - fast).abs() <= BOUND * 32.0 * 9.0)
        );
        assert!(rounds(t).is_none_or(|rounds| rounds == (full != fast)));
    })
    .host_only(),
    Case::once("rk_set_precision refuses an unknown one", |t| {
        attempt!(t, rk_set_precision(2_u32)).is_refused(RK_ERROR_ARGUMENT, &["precision is 2"]);
    })
    .host_only(),
];
