use super::prelude::*;
use crate::cases::elementwise::scaled_sum;
use crate::cases::gather::{maybe_outside, offset, picked_col, spliced};
use crate::memory::Allocation;

/// Indices below `limit`, which may repeat. Any but the first may be -1.
fn picks(t: &Trial<'_>, len: usize, limit: usize) -> Matrix {
    ordered_picks(t, len, limit, t.below(3) == 0 && len <= limit)
}

/// On a device, terms for one target land in any order, so they may repeat only where bits are not compared.
/// In Kaldi's own kernels they would race.
fn may_repeat(t: &Trial<'_>) -> bool {
    (t.on_host() || t.rows * t.cols < 20_000) && !crate::peer::is_loaded()
}

fn ordered_picks(t: &Trial<'_>, len: usize, limit: usize, ascends: bool) -> Matrix {
    t.ints(len, |k| match k > 0 && t.below(5) == 0 {
        true => -1,
        false => (if ascends { k } else { t.below(limit) }) as i64,
    })
}

fn pick(picks: &Matrix, k: usize) -> Option<usize> {
    (picks.at(0, k) >= 0.0).then_some(picks.at(0, k) as usize)
}

fn addresses(t: &Trial<'_>, x: &Matrix, picks: &Matrix) -> Box<dyn Allocation> {
    let address = |row: usize| x.address().addr() + row * x.stride * x.dtype.size();
    table(t, &Vec::from_iter((0..picks.cols).map(|k| pick(picks, k).map_or(0, address))))
}

/// For each row of `y`, the rows that pick it, in order.
fn pickers(y: &Matrix, picks: &Matrix) -> Vec<Vec<usize>> {
    let mut pickers = vec![Vec::new(); y.rows];
    (0..picks.cols).for_each(|k| pick(picks, k).into_iter().for_each(|row| pickers[row].push(k)));
    pickers
}

/// Cells of the trial's shape, which may repeat, with a weight for each.
struct Cells {
    at: Vec<[usize; 2]>,
    weights: Matrix,
}

impl Cells {
    fn new(t: &Trial<'_>) -> Self {
        let len = (t.rows * t.cols).min(40);
        let cell = |k| {
            if may_repeat(t) {
                [t.below(t.rows), t.below(t.cols)]
            } else {
                [k / t.cols, k % t.cols]
            }
        };
        Self { at: (0..len).map(cell).collect(), weights: t.random(1, len) }
    }

    fn pairs(&self, t: &Trial<'_>) -> Matrix {
        records(t, self.at.len(), 2, |k, axis| self.at[k][axis] as i64)
    }

    /// As `MatrixElement`s.
    fn elements(&self, t: &Trial<'_>) -> Matrix {
        records(t, self.at.len(), 2 + t.real.size() / 4, |k, field| match (field, t.real) {
            (0 | 1, _) => self.at[k][field] as i64,
            (_, DType::F32) => (self.weights.at(0, k) as f32).to_bits().cast_signed().into(),
            _ => ((self.weights.at(0, k).to_bits() >> (32 * (field - 2))) as i32).into(),
        })
    }

    fn weights_at(&self, i: usize, j: usize) -> impl Iterator<Item = f64> {
        (0..self.at.len()).filter(move |&k| self.at[k] == [i, j]).map(|k| self.weights.at(0, k))
    }
}

pub const CASES: &[Case] = &[
    case!("copy_rows", |t| {
        let (x, y, z) =
            (t.random(t.rows + 2, t.cols), t.stale(t.rows, t.cols), t.stale(t.rows, t.cols));
        let picks = picks(t, t.rows, x.rows);
        kaldi!(t, copy_rows(..cells(&y), y, x, picks, dim(&y), N(x.stride))).succeeds();
        let table = addresses(t, &x, &picks);
        kaldi!(t, copy_rows_direct(..cells(&z), z, table.address(), dim(&z))).succeeds();
        [y, z]
            .iter()
            .for_each(|y| y.expect(|i, j| Exact(pick(&picks, i).map_or(0.0, |row| x.at(row, j)))));
    }),
    case!("add_rows and mul_rows", |t| {
        let (x, [y, z, w], alpha) =
            (t.random(t.rows + 2, t.cols), [(); 3].map(|()| t.input()), t.scalar());
        let picks = picks(t, t.rows, x.rows);
        kaldi!(t, add_rows(..cells(&y), alpha, y, x, picks, dim(&y), N(x.stride))).succeeds();
        let table = addresses(t, &x, &picks);
        kaldi!(t, add_rows_direct(..cells(&z), alpha, z, table.address(), dim(&z))).succeeds();
        for y in [y, z] {
            y.expect(|i, j| {
                pick(&picks, i)
                    .map_or(Exact(y.at(i, j)), |k| scaled_sum(alpha, x.at(k, j), 1.0, y.at(i, j)))
            });
        }
        kaldi!(t, mul_rows(..cells(&w), w, x, picks, dim(&w), N(x.stride))).succeeds();
        w.expect(|i, j| Exact(w.at(i, j) * pick(&picks, i).map_or(1.0, |row| x.at(row, j))));
    }),
    case!("rows to their targets, which may repeat", |t| {
        let (x, [y, z, w]) =
            (t.random(t.rows, t.cols), [(); 3].map(|()| t.random(t.rows + 2, t.cols)));
        let picks = ordered_picks(t, t.rows, y.rows, !may_repeat(t) || t.below(3) == 0);
        let (pickers, [to_z, to_w]) =
            (pickers(&y, &picks), [&z, &w].map(|y| addresses(t, y, &picks)));
        kaldi!(t, add_to_rows(..cells(&x), 1.5, y, x, picks, dim(&x), N(y.stride))).succeeds();
        kaldi!(t, add_to_rows_direct(..cells(&x), 1.5, to_z.address(), x, dim(&x))).succeeds();
        for y in [y, z] {
            y.expect(|i, j| {
                blended(1.5, pickers[i].iter().map(|&k| x.at(k, j)), 1.0, y.at(i, j)).within(16.0)
            });
        }
        kaldi!(t, copy_to_rows_direct(..cells(&x), to_w.address(), x, dim(&x))).succeeds();
        let result = w.result();
        w.expect(|i, j| {
            let stays = |k: &&usize| t.on_host() || x.at(**k, j) == result[i * t.cols + j];
            Exact(
                pickers[i]
                    .iter()
                    .rfind(stays)
                    .map_or(if pickers[i].is_empty() { w.at(i, j) } else { NAN }, |&k| x.at(k, j)),
            )
        });
    }),
    case!("randomize", |t| {
        let (x, y) = (t.random(t.rows + 9, t.cols), t.stale(t.rows, t.cols));
        let (from, d_in) = (
            t.ints(t.rows, |_| t.below(x.rows) as i64),
            crate::call::MatrixDim { rows: t.rows as i32, ..dim(&x) },
        );
        kaldi!(t, randomize(..cells(&y), y, x, from, dim(&y), d_in)).succeeds();
        y.expect(|i, j| Exact(x.at(from.at(0, i) as usize, j)));
    }),
    case!("mat_copy_range_clamped", |t| {
        let (x, y) = (t.random(t.rows + 3, t.cols), t.stale(t.rows, t.cols));
        let (start, low) = (t.below(3 * t.rows + 7) as i32 - t.rows as i32 - 2, t.below(3));
        let (high, end) = (low + t.below(t.rows + 1), start + t.rows as i32);
        kaldi!(
            t,
            mat_copy_range_clamped(
                Plain(start),
                Plain(end),
                N(t.cols),
                x,
                N(x.stride),
                N(low),
                N(high),
                y,
                N(y.stride)
            )
        )
        .succeeds();
        y.expect(|i, j| Exact(x.at((start + i as i32).clamp(low as i32, high as i32) as usize, j)));
    }),
    case!("splice", |t| {
        let (x, copies) = (t.input(), 1 + t.below(3));
        let (y, offsets) =
            (t.stale(t.rows, t.cols * copies), t.ints(copies * t.cols.min(1), |_| offset(t)));
        kaldi!(t, splice(..cells(&y), y, x, offsets, dim(&y), dim(&x))).succeeds();
        y.expect(|i, j| spliced(&x, &offsets, i, j));
    }),
    case!("copy_cols, add_cols and copy", |t| {
        let (x, y, z) =
            (t.random(t.rows, 1 + t.below(t.cols + 3)), t.stale(t.rows, t.cols), t.input());
        let (picks, from) =
            (picks(t, t.cols, x.cols), t.ints(t.cols, |_| maybe_outside(t, x.cols)));
        kaldi!(t, copy_cols(..cells(&y), y, x, picks, dim(&y), N(x.stride))).succeeds();
        y.expect(|i, j| picked_col(&x, i, picks.at(0, j), 0.0));
        kaldi!(t, add_cols(..cells(&z), z, x, picks, dim(&z), N(x.stride))).succeeds();
        z.expect(|i, j| Exact(pick(&picks, j).map_or(z.at(i, j), |col| z.at(i, j) + x.at(i, col))));
        kaldi!(t, copy(..cells(&y), y, x, from, dim(&y), dim(&x))).succeeds();
        y.expect(|i, j| picked_col(&x, i, from.at(0, j), INF));
    }),
    case!("cells that pairs name", |t| {
        let (named, [y, z, x]) = (Cells::new(t), [(); 3].map(|()| t.random(t.rows, t.cols)));
        let (pairs, elements, len) = (named.pairs(t), named.elements(t), N(named.at.len()));
        let found = t.stale(1, len.0);
        kaldi!(t, matrix_lookup(..items(len.0), x, dim(&x), pairs, len, found)).succeeds();
        found.expect(|_, k| Exact(x.at(named.at[k][0], named.at[k][1])));
        kaldi!(t, matrix_add_elements(..items(len.0), y, dim(&y), 1.5, elements, len)).succeeds();
        kaldi!(
            t,
            matrix_add_indexed_values(..items(len.0), dim(&z), 1.5, pairs, named.weights, len, z)
        )
        .succeeds();
        [y, z].iter().for_each(|y| {
            y.expect(|i, j| blended(1.5, named.weights_at(i, j), 1.0, y.at(i, j)).within(16.0))
        });
    }),
    case!("comp_obj_deriv", |t| {
        let (named, z) = (Cells::new(t), t.matrix(t.rows, t.cols, |_, _| t.between(0.01, 1.0)));
        let (elements, dz, totals) = (named.elements(t), t.random(t.rows, t.cols), t.stale(1, 2));
        kaldi!(
            t,
            comp_obj_deriv(
                ..each_row(1),
                elements,
                N(named.at.len()),
                z,
                dim(&z),
                dz,
                dim(&dz),
                totals
            )
        )
        .succeeds();
        dz.expect(|i, j| {
            blended(1.0 / z.at(i, j), named.weights_at(i, j), 1.0, dz.at(i, j)).within(16.0)
        });
        totals.expect(|_, which| {
            let factor = |&[i, j]: &[usize; 2]| if which == 0 { z.at(i, j).ln() } else { 1.0 };
            Sum::of(named.at.iter().map(factor).zip(named.weights.values()).map(|(a, b)| a * b))
                .within(16.0)
        });
    }),
    case!("one cell in each row", |t| {
        let (cols, is_transposed) = (t.cols.max(1), t.below(2) == 0);
        let (labels, picks) = (t.ints(t.rows, |_| t.below(cols) as i64), picks(t, t.rows, cols));
        let (x, found, label) = (stored(t, t.rows, cols, is_transposed), t.stale(1, t.rows), |i| {
            labels.at(0, i) as usize
        });
        kaldi!(
            t,
            vector_copy_elements(
                ..items(t.rows),
                found,
                N(t.rows),
                x,
                N(x.stride),
                is_transposed,
                labels
            )
        )
        .succeeds();
        found.expect(|_, i| Exact(cell(&x, is_transposed, i, label(i))));
        let [y, p] = [(); 2].map(|()| t.random(t.rows, cols));
        kaldi!(t, matrix_add_to_elements(..items(t.rows), 1.5, y, dim(&y), picks)).succeeds();
        y.expect(|i, j| Exact(y.at(i, j) + if pick(&picks, i) == Some(j) { 1.5 } else { 0.0 }));
        kaldi!(t, diff_xent(..cells(&p), labels, p, found, dim(&p))).succeeds();
        found.expect(|_, i| Ulps(p.at(i, label(i)).max(1e-20).ln(), 4.0));
        p.expect(|i, j| Exact(p.at(i, j) - f64::from(j == label(i))));
    }),
    Case::once("kaldi rows more than 2^31 cells apart", |t| {
        let (stride, size) = (1_usize << 30, t.real.size());
        let (access, flags) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE,
        );
        // SAFETY: the kernel picks an address that nothing uses.
        let far =
            unsafe { libc::mmap(std::ptr::null_mut(), 6 * stride * size, access, flags, -1, 0) };
        assert_ne!(far, libc::MAP_FAILED);
        let (x, y, rows) = (t.random(2, 5), t.stale(2, 5), t.ints(2, |k| 5 - 3 * k as i64));
        kaldi!(t, add_to_rows(..cells(&x), 1.0, far, x, rows, dim(&x), N(stride))).succeeds();
        kaldi!(
            t,
            scale(
                ..cells(&x),
                far,
                2.0,
                crate::call::MatrixDim { rows: 6, cols: 5, stride: stride as i32 }
            )
        )
        .succeeds();
        kaldi!(t, copy_rows(..cells(&y), y, far, rows, dim(&y), N(stride))).succeeds();
        y.expect(|i, j| Exact(2.0 * x.at(i, j)));
        // SAFETY: nothing points there any more.
        unsafe { libc::munmap(far, 6 * stride * size) };
    })
    .host_only(),
];
