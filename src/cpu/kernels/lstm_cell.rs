//! One step of an LSTM with peepholes, after its products.
//!
//! A row of the input has five parts: those of the input gate, the forget gate, the candidate and the
//! output gate, and then the cell as it was. The output has two: the new cell, and the hidden state.

use crate::base::error::Result;
use crate::base::settings::lstm_cell::{Repair, Statistics};
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Access, Grid, GridMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{
    At, Compensated, MAX_LANES, Real, Simd, Vector, each, for_vectors, lanes, math,
};

/// The work of one cell, in operands streamed.
const WORK: usize = 48;

/// Rows that are added plainly before they join a compensated sum.
const RUN: usize = 8;

/// `N` parts of `len` columns, from the left.
fn parts<'a, T: Real, A: Access, const N: usize>(
    x: Grid<'a, T, A>,
    len: usize,
) -> [Grid<'a, T, A>; N] {
    std::array::from_fn(|part| x.col_range(part * len..(part + 1) * len))
}

/// The rows of a matrix, each as a matrix.
fn rows_of<'a, T: Real, A: Access, const N: usize>(x: Grid<'a, T, A>) -> [Grid<'a, T, A>; N] {
    std::array::from_fn(|row| x.row_range(row..row + 1))
}

#[inline(always)]
fn load<T: Real, S: Simd, const N: usize>(
    x: [Grid<T>; N],
    row: usize,
    at: At<T, S>,
) -> [Vector<T, S>; N] {
    each(
        x,
        #[inline(always)]
        |x| x.row(row).load(at),
    )
}

/// What dropout multiplies the input, forget and output gates of a row by.
#[inline(always)]
fn gate_scales<T: Real, S: Simd>(simd: S, dropout: Grid<T>, row: usize) -> [Vector<T, S>; 3] {
    let scale = |gate| if dropout.cols() == 0 { T::ONE } else { dropout.get(row, gate) };
    each(
        [0, 1, 2],
        #[inline(always)]
        |gate| Vector::splat(simd, scale(gate)),
    )
}

/// The five nonlinearities, in the input's order with the new cell's tanh last, and the new cell.
#[inline(always)]
fn activate<T: Real, S: Simd>(
    [input, forget, candidate, output, before]: [Vector<T, S>; 5],
    peepholes: [Vector<T, S>; 3],
    scales: [Vector<T, S>; 3],
) -> ([Vector<T, S>; 5], Vector<T, S>) {
    let input = math::sigmoid(peepholes[0].mul_add(before, input));
    let forget = math::sigmoid(peepholes[1].mul_add(before, forget));
    let candidate = math::tanh(candidate);
    let cell = (forget * scales[1]).mul_add(before, input * scales[0] * candidate);
    let output = math::sigmoid(peepholes[2].mul_add(cell, output));
    ([input, forget, candidate, output, math::tanh(cell)], cell)
}

pub fn forward<T: Real>(y: GridMut<T>, x: Grid<T>, peepholes: Grid<T>) -> Result<()> {
    let len = peepholes.cols();
    parallel::for_rows(
        (y, x, Whole(peepholes)),
        x.rows(),
        WORK * peepholes.row_bytes(),
        |_, views| {
            let (y, x, Whole(peepholes)) = views;
            let ([cells, hidden], dropout) = (parts(y, len), x.col_range(5 * len..x.cols()));
            let (x, peepholes) = (parts(x, len), rows_of(peepholes));
            with_simd!(|simd| for row in 0..y.rows() {
                let scales = gate_scales(simd, dropout, row);
                for_vectors!(at: T, simd, 0..len => {
                    let ([.., output, squashed], cell) = activate(load(x, row, at), load(peepholes, 0, at), scales);
                    cells.row(row).store(at, cell);
                    hidden.row(row).store(at, output * scales[2] * squashed)
                });
            });
        },
    );
    Ok(())
}

pub fn backward<T: Real>(
    dx: Option<GridMut<T>>,
    statistics: Option<Statistics<GridMut<T>, GridMut<f64>>>,
    [x, peepholes, dy]: [Grid<T>; 3],
    repair: Repair<Grid<T>, Grid<f64>>,
) -> Result<()> {
    let (len, rows) = (peepholes.cols(), x.rows());
    let setting = |k| repair.settings.get(0, k);
    let [thresholds, strengths]: [[T; 5]; 2] =
        [0, 5].map(|first| std::array::from_fn(|k| setting(first + k)));
    let thresholds = thresholds.map(|threshold| threshold.to_f64() * repair.count);
    let outputs = (
        dx.map(|dx| parts::<_, _, 5>(dx, len)),
        statistics.map(|s| (s.d_peepholes, s.repaired, s.sums)),
    );
    let inputs = (parts(x, len), parts(dy, len), (peepholes, repair.slope_sums));
    let views = (outputs, inputs, Whole(x.col_range(5 * len..x.cols())));
    let work = 2 * WORK * rows * MAX_LANES * size_of::<T>();
    parallel::for_col_groups(views, len, MAX_LANES, work, |cols, views| {
        let ((dx, statistics), (x, dy, (peepholes, slope_sums)), Whole(dropout)) = views;
        with_simd!(|simd| for index in (0..cols.len()).step_by(lanes::<T, _>(simd)) {
            let at = At::up_to(simd, index..cols.len());
            let is_weak = |unit: usize, lane| slope_sums.get(unit, index + lane) < thresholds[unit];
            let weak = each(
                [0, 1, 2, 3, 4],
                #[inline(always)]
                |unit| at.vector_of(|lane| if is_weak(unit, lane) { T::ONE } else { T::ZERO }),
            );
            let pushes = each(
                [0, 1, 2, 3, 4],
                #[inline(always)]
                |unit| weak[unit] * strengths[unit].to_f64(),
            );
            let sums =
                Strip { dx, x, dy, dropout, peepholes: load(rows_of(peepholes), 0, at), pushes }
                    .run(at);
            let Some((d_peepholes, repaired, totals)) = statistics else { continue };
            for (gate, &sum) in sums.d_peepholes.iter().enumerate() {
                d_peepholes.row(gate).store(at, sum);
            }
            for (unit, &weak) in weak.iter().enumerate() {
                repaired.row(unit).store(at, weak * rows as f64);
                for (total, sum) in totals.iter().zip([sums.values[unit], sums.slopes[unit]]) {
                    for (col, sum) in (index..index + at.count).zip(sum.lanes()) {
                        total.set(unit, col, total.get(unit, col) + sum.to_f64());
                    }
                }
            }
        });
    });
    Ok(())
}

/// What the backward pass adds up over the rows.
#[derive(Clone, Copy)]
struct Sums<X> {
    d_peepholes: [X; 3],
    /// Of the input gate, the forget gate, the candidate, the output gate and the squashed cell.
    values: [X; 5],
    slopes: [X; 5],
}

impl<X: Copy> Sums<X> {
    #[inline(always)]
    fn all(value: X) -> Self {
        Self { d_peepholes: [value; 3], values: [value; 5], slopes: [value; 5] }
    }

    #[inline(always)]
    fn zip<Y: Copy, Z: Copy>(self, other: Sums<Y>, join: impl Fn(X, Y) -> Z) -> Sums<Z> {
        const UNITS: [usize; 5] = [0, 1, 2, 3, 4];
        Sums {
            d_peepholes: each(
                [0, 1, 2],
                #[inline(always)]
                |k| join(self.d_peepholes[k], other.d_peepholes[k]),
            ),
            values: each(
                UNITS,
                #[inline(always)]
                |k| join(self.values[k], other.values[k]),
            ),
            slopes: each(
                UNITS,
                #[inline(always)]
                |k| join(self.slopes[k], other.slopes[k]),
            ),
        }
    }
}

/// The backward pass of one vector of units, down all rows.
struct Strip<'a, T: Real, S: Simd> {
    dx: Option<[GridMut<'a, T>; 5]>,
    x: [Grid<'a, T>; 5],
    dy: [Grid<'a, T>; 2],
    dropout: Grid<'a, T>,
    peepholes: [Vector<T, S>; 3],
    pushes: [Vector<T, S>; 5],
}

impl<T: Real, S: Simd> Strip<'_, T, S> {
    #[inline(always)]
    fn run(&self, at: At<T, S>) -> Sums<Vector<T, S>> {
        let mut totals = Sums::all(Compensated::zero(at.simd));
        for rows in parallel::pieces(self.x[0].rows(), RUN) {
            let mut sums = Sums::all(Vector::zero(at.simd));
            for row in rows {
                sums = sums.zip(
                    self.row(row, at),
                    #[inline(always)]
                    |sum, term| sum + term,
                );
            }
            totals = totals.zip(
                sums,
                #[inline(always)]
                |total, sum| total.plus(sum),
            );
        }
        totals.zip(
            totals,
            #[inline(always)]
            |total, _| total.total(),
        )
    }

    /// Stores the input's gradient, and returns the row's terms of the sums.
    #[inline(always)]
    fn row(&self, row: usize, at: At<T, S>) -> Sums<Vector<T, S>> {
        let Self { peepholes, pushes, .. } = *self;
        let (x, scales) = (load(self.x, row, at), gate_scales(at.simd, self.dropout, row));
        let ([input, forget, candidate, output, squashed], cell) = activate(x, peepholes, scales);
        let (before, [d_cell, d_hidden]) = (x[4], load(self.dy, row, at));
        let [input_slope, forget_slope, output_slope] = each(
            [input, forget, output],
            #[inline(always)]
            |y| y * (1.0 - y),
        );
        let [candidate_slope, squashed_slope] = each(
            [candidate, squashed],
            #[inline(always)]
            |y| (1.0 - y) * (1.0 + y),
        );
        let d_hidden = d_hidden * scales[2];
        let d_output = output_slope * squashed * d_hidden - (output * 2.0 - 1.0) * pushes[3];
        let d_cell = d_cell + squashed_slope * output * d_hidden + d_output * peepholes[2]
            - squashed * pushes[4];
        let (d_kept, d_added) = (d_cell * scales[1], d_cell * scales[0]);
        let d_forget = forget_slope * before * d_kept - (forget * 2.0 - 1.0) * pushes[1];
        let d_input = input_slope * candidate * d_added - (input * 2.0 - 1.0) * pushes[0];
        let d_candidate = candidate_slope * input * d_added - candidate * pushes[2];
        let d_before = forget * d_kept + d_input * peepholes[0] + d_forget * peepholes[1];
        if let Some(dx) = self.dx {
            for (dx, part) in
                dx.into_iter().zip([d_input, d_forget, d_candidate, d_output, d_before])
            {
                dx.row(row).store(at, part);
            }
        }
        Sums {
            d_peepholes: [d_input * before, d_forget * before, d_output * cell],
            values: [input, forget, candidate, output, squashed],
            slopes: [input_slope, forget_slope, candidate_slope, output_slope, squashed_slope],
        }
    }
}
