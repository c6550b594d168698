use super::prelude::*;
use crate::cases::elementwise::scaled_sum;
use crate::memory::Allocation;

/// A block-diagonal matrix.
struct Diagonal {
    blocks: Vec<(usize, usize, Matrix)>,
    rows: usize,
    cols: usize,
}

impl Diagonal {
    fn new(t: &Trial<'_>) -> Self {
        let mut whole = Self { blocks: Vec::new(), rows: 0, cols: 0 };
        for _ in 0..=t.below(3) {
            let (block, top, left) =
                (t.random(1 + t.below(20), 1 + t.below(20)), whole.rows, whole.cols);
            (whole.rows, whole.cols) = (top + block.rows, left + block.cols);
            whole.blocks.push((top, left, block));
        }
        whole
    }

    /// As `CuBlockMatrixData`: five `int`s and a pointer each.
    fn descriptors(&self, t: &Trial<'_>) -> Box<dyn Allocation> {
        let words = |(top, left, x): &(usize, usize, Matrix)| {
            [top | left << 32, x.rows | x.cols << 32, x.stride, x.address().addr()]
        };
        table(t, &self.blocks.iter().flat_map(words).collect::<Vec<_>>())
    }

    fn at(&self, i: usize, j: usize) -> f64 {
        let (top, left, block) = self.blocks.iter().rfind(|block| block.0 <= i).unwrap();
        if (*left..left + block.cols).contains(&j) { block.at(i - top, j - left) } else { 0.0 }
    }
}

pub const CASES: &[Case] = &[
    case!("add_mat_blocks", |t| {
        let most = if t.rows * t.cols > 5000 { 2 } else { 4 };
        let (y, down, across, is_transposed) =
            (t.input(), 1 + t.below(most), 1 + t.below(most), t.below(2) == 0);
        let (height, width) = if is_transposed { (t.cols, t.rows) } else { (t.rows, t.cols) };
        let x = t.random(down * height, across * width);
        kaldi!(
            t,
            add_mat_blocks(
                ..cells(&y),
                1.5,
                x,
                N(down),
                N(across),
                y,
                dim(&y),
                N(x.stride),
                u32::from(is_transposed)
            )
        )
        .succeeds();
        y.expect(|i, j| {
            let (row, col) = if is_transposed { (j, i) } else { (i, j) };
            let terms = (0..down * across)
                .map(|k| x.at(k / across * height + row, k % across * width + col));
            blended(1.5, terms, 1.0, y.at(i, j)).within(16.0)
        });
    }),
    case!("add_mat_repeated", |t| {
        let (x, y) = (t.input(), t.random(t.rows * (1 + t.below(2)), t.cols * (1 + t.below(3))));
        kaldi!(t, add_mat_repeated(..cells(&y), 1.5, x, dim(&x), y, dim(&y))).succeeds();
        y.expect(|i, j| scaled_sum(1.5, x.at(i % t.rows, j % t.cols), 1.0, y.at(i, j)));
    }),
    case!("add_mat_blockmat", |t| {
        let (b, rows, [trans_a, trans_b], beta) =
            (Diagonal::new(t), t.rows.min(99), [(); 2].map(|()| t.below(2) == 0), t.scalar());
        let (depth, cols) = if trans_b { (b.cols, b.rows) } else { (b.rows, b.cols) };
        let (a, y) = (stored(t, rows, depth, trans_a), t.random(rows, cols));
        let ((down, across), blocks) = (strides(&a, trans_a), b.descriptors(t));
        let launch = (Dim3(rows.div_ceil(16) as u32, 1, 1), Dim3(16, 16, 1));
        kaldi!(
            t,
            add_mat_blockmat(
                ..launch,
                y,
                dim(&y),
                a,
                N(rows),
                N(depth),
                down,
                across,
                blocks.address(),
                N(b.blocks.len()),
                1.5,
                beta,
                u32::from(trans_b)
            )
        )
        .succeeds();
        let term =
            |i, j, k| cell(&a, trans_a, i, k) * if trans_b { b.at(j, k) } else { b.at(k, j) };
        y.expect(|i, j| {
            blended(1.5, (0..depth).map(|k| term(i, j, k)), beta, y.at(i, j)).like_blas()
        });
    }),
    case!("block_add_mat_mat", |t| {
        let (b, depth, [trans_c, trans_d], beta) =
            (Diagonal::new(t), t.cols.min(99), [(); 2].map(|()| t.below(2) == 0), t.scalar());
        let blocks = b.descriptors(t);
        let (c, d) = (stored(t, b.rows, depth, trans_c), stored(t, depth, b.cols, trans_d));
        let (of_c, of_d, launch) =
            (strides(&c, trans_c), strides(&d, trans_d), (Dim3(1, 2, 2), Dim3(4, 16, 16)));
        kaldi!(
            t,
            block_add_mat_mat(
                ..launch,
                blocks.address(),
                N(b.blocks.len()),
                c,
                N(depth),
                of_c.0,
                of_c.1,
                d,
                of_d.0,
                of_d.1,
                1.5,
                beta
            )
        )
        .succeeds();
        for (top, left, y) in &b.blocks {
            let term = |i, j, k| cell(&c, trans_c, top + i, k) * cell(&d, trans_d, k, left + j);
            y.expect(|i, j| {
                blended(1.5, (0..depth).map(|k| term(i, j, k)), beta, y.at(i, j)).like_blas()
            });
        }
    }),
    case!("batched_copy_mats", |t| {
        let inputs = [t.input(), t.random(2, 3), t.random(0, 4)];
        let outputs = inputs.each_ref().map(|x| t.stale(x.rows, x.cols));
        let sizes =
            |of: &[Matrix; 3], size: fn(&Matrix) -> usize| of.each_ref().map(|x| size(x) as i32);
        let (rows, cols) = (sizes(&inputs, |x| x.rows), sizes(&inputs, |x| x.cols));
        let [(from, ldi), (to, ldo)] = [&inputs, &outputs]
            .map(|all| (all.each_ref().map(|x| x.address()), sizes(all, |x| x.stride)));
        kaldi!(
            t,
            batched_copy_mats(
                N(3),
                rows.as_ptr(),
                cols.as_ptr(),
                from.as_ptr(),
                ldi.as_ptr(),
                to.as_ptr(),
                ldo.as_ptr()
            )
        )
        .succeeds();
        outputs.iter().zip(&inputs).for_each(|(y, x)| y.expect(|i, j| Exact(x.at(i, j))));
    }),
];
