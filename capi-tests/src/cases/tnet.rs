//! Every TNet symbol, with launches that cover all or part of the matrix.

use super::elementwise::{clamped_log, scaled_sum, shrunk, sigmoid, sigmoid_grad};
use super::gather::{maybe_outside, offset, picked_col, spliced};
use super::prelude::*;
use super::reduce::{col_sum, first_max, with_ties};
use super::softmax::softmax;
use crate::call::{Dim3, MatrixDim};

pub fn dim(matrix: &Matrix) -> MatrixDim {
    MatrixDim { rows: matrix.rows as i32, cols: matrix.cols as i32, stride: matrix.stride as i32 }
}

/// Blocks, threads in each, and the cells of `len` that they cover: usually all.
fn cover(t: &Trial<'_>, len: usize) -> (usize, usize, usize) {
    let threads = t.pick(&[1, 3, 16]);
    let needed = len.div_ceil(threads);
    let blocks = t.pick(&[needed, needed, needed + 2, needed.div_ceil(2)]);
    (blocks, threads, len.min(blocks * threads))
}

/// A launch, and the corner of the trial's shape that it covers.
struct Launch {
    grid: Dim3,
    block: Dim3,
    rows: usize,
    cols: usize,
}

impl Launch {
    fn of_cells(t: &Trial<'_>) -> Self {
        let ((across, width, cols), (down, height, rows)) = (cover(t, t.cols), cover(t, t.rows));
        Self {
            grid: Dim3(across as u32, down as u32, 1),
            block: Dim3(width as u32, height as u32, 1),
            rows,
            cols,
        }
    }

    /// One block for each row or, if not `by_rows`, for each column.
    fn of_blocks(t: &Trial<'_>, by_rows: bool) -> Self {
        let (rows, cols) = (cover(t, t.rows).2, cover(t, t.cols).2);
        let (blocks, threads) = if by_rows { (rows, cols) } else { (cols, rows) };
        Self { grid: Dim3(1, blocks as u32, 1), block: Dim3(threads as u32, 1, 1), rows, cols }
    }

    #[track_caller]
    fn expect(&self, y: &Matrix, reference: impl Fn(usize, usize) -> Expected) {
        expect_corner(y, self.rows, self.cols, reference);
    }
}

#[track_caller]
fn expect_corner(
    y: &Matrix,
    rows: usize,
    cols: usize,
    reference: impl Fn(usize, usize) -> Expected,
) {
    y.expect(|i, j| if i < rows && j < cols { reference(i, j) } else { Exact(y.at(i, j)) });
}

fn agreement(out: &Matrix, des: &Matrix, i: usize, cols: usize) -> Expected {
    let [out, des] = [out, des].map(|scores| first_max(&scores.row(i)[..cols]));
    Exact(f64::from(out.is_some() && out == des))
}

/// Scores, and targets that agree with about half of their rows.
fn scores_and_targets(t: &Trial<'_>) -> (Matrix, Matrix) {
    let (out, other) = (with_ties(t), with_ties(t));
    let des =
        t.matrix(t.rows, t.cols, |i, j| if i % 2 == 0 { out.at(i, j) } else { other.at(i, j) });
    (out, des)
}

/// One draw of TNet's generator, written from its published description.
fn uniform(real: DType, z: &mut [u32; 4]) -> f64 {
    loop {
        for (z, [a, b, c, mask]) in
            z.iter_mut().zip([[13, 19, 12, !1], [2, 25, 4, !7], [3, 11, 17, !15]])
        {
            *z = (*z & mask) << c ^ (*z << a ^ *z) >> b;
        }
        z[3] = (u64::from(z[3]) * 1_664_525 + 1_013_904_223) as u32;
        let draw = real.round(2.3283064365387e-10 * f64::from(z[0] ^ z[1] ^ z[2] ^ z[3]));
        if draw > 0.0 && draw < 1.0 {
            return draw;
        }
    }
}

fn random(t: &Trial<'_>, normal: bool) {
    // With the first three words 0, these make the next output 0 and 2^32 - 1, to be drawn again.
    const RETRIED: [u32; 2] = [634_785_765, 653_637_408];
    let seeds: Vec<[u32; 4]> = (0..t.rows * t.cols)
        .map(|_| {
            if t.below(9) == 0 {
                [0, 0, 0, t.pick(&RETRIED)]
            } else {
                [(); 4].map(|()| t.bits() as u32)
            }
        })
        .collect();
    let word = |z: [u32; 4], k: usize| f64::from(z[k].cast_signed());
    let z = [0, 1, 2, 3]
        .map(|k| t.typed(DType::I32, t.rows, t.cols, |i, j| word(seeds[i * t.cols + j], k)));
    let (l, y) = (Launch::of_cells(t), t.stale(t.rows, t.cols));
    match normal {
        false => legacy!(t, rand(l.grid, l.block, y, z[0], z[1], z[2], z[3], dim(&y))).succeeds(),
        true => {
            legacy!(t, gauss_rand(l.grid, l.block, y, z[0], z[1], z[2], z[3], dim(&y))).succeeds()
        }
    }
    let draw = |mut z| {
        let first = uniform(t.real, &mut z);
        if !normal {
            return (Exact(first), z);
        }
        let angle = t.real.round(t.real.round(std::f64::consts::TAU) * uniform(t.real, &mut z));
        (Ulps((-2.0 * first.ln()).sqrt() * angle.sin(), 8.0), z)
    };
    let after: Vec<_> = seeds.into_iter().map(draw).collect();
    l.expect(&y, |i, j| after[i * t.cols + j].0);
    for (k, words) in z.iter().enumerate() {
        l.expect(words, |i, j| Exact(word(after[i * t.cols + j].1, k)));
    }
}

pub const CASES: &[Case] = &[
    Case::swept("tnet set_const", |t| {
        let (l, mat, value) = (Launch::of_cells(t), t.input(), t.value());
        legacy!(t, set_const(l.grid, l.block, mat, value, dim(&mat))).succeeds();
        l.expect(&mat, |_, _| Exact(value));
    }),
    Case::swept("tnet apply_log", |t| {
        let (l, mat) = (Launch::of_cells(t), t.input());
        legacy!(t, apply_log(l.grid, l.block, mat, dim(&mat))).succeeds();
        l.expect(&mat, |i, j| clamped_log(mat.at(i, j), -INF));
    }),
    Case::swept("tnet log_elem", |t| {
        let (l, mat) = (Launch::of_cells(t), t.input());
        legacy!(t, log_elem(l.grid, l.block, mat, dim(&mat))).succeeds();
        l.expect(&mat, |i, j| clamped_log(mat.at(i, j), f32::MIN_POSITIVE.into()));
    }),
    Case::swept("tnet apply_mask", |t| {
        let (l, mat) = (Launch::of_cells(t), t.input());
        let mask = t.strided(DType::F32, [t.rows, t.cols, t.cols + 5], |_, _| t.pick(&[0.0, 0.5]));
        legacy!(t, apply_mask(l.grid, l.block, mat, mask, dim(&mat), dim(&mask))).succeeds();
        l.expect(&mat, |i, j| Exact(if mask.at(i, j) == 0.0 { 0.0 } else { mat.at(i, j) }));
    }),
    Case::swept("tnet apply_l1", |t| {
        let (l, mat, l1) = (Launch::of_cells(t), t.input(), t.between(0.0, 3.0));
        legacy!(t, apply_l1(l.grid, l.block, mat, l1, dim(&mat))).succeeds();
        l.expect(&mat, |i, j| shrunk(mat.at(i, j), l1));
    }),
    Case::swept("tnet scale_cols", |t| {
        let (l, mat, scale) = (Launch::of_cells(t), t.input(), t.random(1, t.cols));
        legacy!(t, scale_cols(l.grid, l.block, mat, scale, dim(&mat))).succeeds();
        l.expect(&mat, |i, j| Exact(mat.at(i, j) * scale.at(0, j)));
    }),
    Case::swept("tnet scale_rows", |t| {
        let (l, mat, scale) = (Launch::of_cells(t), t.input(), t.random(1, t.rows));
        legacy!(t, scale_rows(l.grid, l.block, mat, scale, dim(&mat))).succeeds();
        l.expect(&mat, |i, j| Exact(mat.at(i, j) * scale.at(0, i)));
    }),
    Case::swept("tnet add_scaled", |t| {
        let (l, dst, alpha, beta) = (Launch::of_cells(t), t.input(), t.scalar(), t.scalar());
        let a = t.pick(&[t.input(), dst.clone()]);
        legacy!(t, add_scaled(l.grid, l.block, alpha, a, beta, dst, dim(&dst))).succeeds();
        l.expect(&dst, |i, j| scaled_sum(alpha, a.at(i, j), beta, dst.at(i, j)));
    }),
    Case::swept("tnet add_scaled_row", |t| {
        let (l, dst, row) = (Launch::of_cells(t), t.input(), t.random(1, t.cols));
        let (alpha, beta) = (t.scalar(), t.scalar());
        legacy!(t, add_scaled_row(l.grid, l.block, alpha, row, beta, dst, dim(&dst))).succeeds();
        l.expect(&dst, |i, j| scaled_sum(alpha, row.at(0, j), beta, dst.at(i, j)));
    }),
    Case::swept("tnet mul_elem", |t| {
        let (l, mat) = (Launch::of_cells(t), t.input());
        let a = t.pick(&[t.input(), mat.clone()]);
        legacy!(t, mul_elem(l.grid, l.block, mat, a, dim(&mat))).succeeds();
        l.expect(&mat, |i, j| Exact(mat.at(i, j) * a.at(i, j)));
    }),
    Case::swept("tnet add_col_sum", |t| {
        let (mat, vec, alpha, beta) =
            (t.input(), t.random(1, t.cols), t.between(0.5, 2.0), t.scalar());
        let (blocks, threads, cols) = cover(t, t.cols);
        legacy!(t, add_col_sum(blocks, threads, alpha, mat, beta, vec, dim(&mat))).succeeds();
        expect_corner(&vec, 1, cols, |_, j| col_sum(alpha, &mat, t.rows, j, beta, vec.at(0, j)));
    }),
    Case::swept("tnet add_col_sum_reduce", |t| {
        let (mat, vec, alpha, beta) =
            (t.input(), t.random(1, t.cols), t.between(0.5, 2.0), t.scalar());
        let l = Launch::of_blocks(t, false);
        legacy!(t, add_col_sum_reduce(l.grid, l.block, alpha, mat, beta, vec, dim(&mat)))
            .succeeds();
        expect_corner(&vec, 1, l.cols, |_, j| col_sum(alpha, &mat, l.rows, j, beta, vec.at(0, j)));
    }),
    Case::swept("tnet sigmoid", |t| {
        let (l, x) = (Launch::of_cells(t), t.input());
        let y = t.output(&[&x]);
        legacy!(t, sigmoid(l.grid, l.block, y, x, dim(&y))).succeeds();
        l.expect(&y, |i, j| Ulps(sigmoid(x.at(i, j)), 4.0));
    }),
    Case::swept("tnet diff_sigmoid", |t| {
        let (l, e, y) = (Launch::of_cells(t), t.input(), t.input());
        let eout = t.output(&[&e, &y]);
        legacy!(t, diff_sigmoid(l.grid, l.block, eout, e, y, dim(&y))).succeeds();
        l.expect(&eout, |i, j| sigmoid_grad(y.at(i, j), e.at(i, j)));
    }),
    Case::swept("tnet softmax", |t| {
        let (x, (blocks, threads, rows)) = (t.input(), cover(t, t.rows));
        let y = t.output(&[&x]);
        legacy!(t, softmax(blocks, threads, y, x, dim(&y))).succeeds();
        expect_corner(&y, rows, t.cols, softmax(&x, t.cols));
    }),
    Case::swept("tnet softmax_reduce", |t| {
        let (l, x) = (Launch::of_blocks(t, true), t.input());
        let y = t.output(&[&x]);
        legacy!(t, softmax_reduce(l.grid, l.block, y, x, dim(&y))).succeeds();
        l.expect(&y, softmax(&x, l.cols));
    }),
    Case::swept("tnet expand", |t| {
        let (l, y) = (Launch::of_cells(t), t.stale(t.rows, t.cols));
        let x = t.random(1 + t.below(t.rows + 3), 1 + t.below(t.cols.clamp(1, 40)));
        let off = t.ints(t.cols.div_ceil(x.cols), |_| offset(t));
        legacy!(t, expand(l.grid, l.block, y, x, off, dim(&y), dim(&x))).succeeds();
        l.expect(&y, |i, j| spliced(&x, &off, i, j));
    }),
    Case::swept("tnet rearrange", |t| {
        let (l, y, x) =
            (Launch::of_cells(t), t.stale(t.rows, t.cols), t.random(t.rows, t.below(t.cols + 3)));
        let copy_from = t.ints(t.cols, |_| maybe_outside(t, x.cols));
        legacy!(t, rearrange(l.grid, l.block, y, x, copy_from, dim(&y), dim(&x))).succeeds();
        l.expect(&y, |i, j| picked_col(&x, i, copy_from.at(0, j), INF));
    }),
    Case::swept("tnet randomize", |t| {
        let (l, y, x) =
            (Launch::of_cells(t), t.stale(t.rows, t.cols), t.random(t.rows + 9, t.cols));
        let copy_from = t.ints(t.rows, |_| t.below(x.rows) as i64);
        // As in TNet, the source's `rows` is the number of indices.
        let d_in = MatrixDim { rows: t.rows as i32, ..dim(&x) };
        legacy!(t, randomize(l.grid, l.block, y, x, copy_from, dim(&y), d_in)).succeeds();
        l.expect(&y, |i, j| Exact(x.at(copy_from.at(0, i) as usize, j)));
    }),
    Case::swept("tnet check_class", |t| {
        let ((out, des), matches) = (scores_and_targets(t), t.ints(t.rows, |_| 7));
        let (blocks, threads, rows) = cover(t, t.rows);
        legacy!(t, check_class(blocks, threads, out, des, matches, dim(&out))).succeeds();
        expect_corner(&matches, 1, rows, |_, i| agreement(&out, &des, i, t.cols));
    }),
    Case::swept("tnet check_class_reduce", |t| {
        let ((out, des), matches, l) =
            (scores_and_targets(t), t.ints(t.rows, |_| 7), Launch::of_blocks(t, true));
        legacy!(t, check_class_reduce(l.grid, l.block, out, des, matches, dim(&out))).succeeds();
        expect_corner(&matches, 1, l.rows, |_, i| agreement(&out, &des, i, l.cols));
    }),
    Case::swept("tnet rand", |t| random(t, false)),
    Case::swept("tnet gauss_rand", |t| random(t, true)),
    Case::swept("tnet binarize_probs", |t| {
        let (l, probs, rand) = (Launch::of_cells(t), t.input(), t.input());
        let states = t.output(&[&probs]);
        legacy!(t, binarize_probs(l.grid, l.block, states, probs, rand, dim(&states))).succeeds();
        l.expect(&states, |i, j| Exact(f64::from(probs.at(i, j) > rand.at(i, j))));
    }),
];
