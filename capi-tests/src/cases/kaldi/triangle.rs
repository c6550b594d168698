use super::prelude::*;

/// The side of a square for the trial, and a packed matrix of that size.
fn packed(t: &Trial<'_>, dtype: DType) -> (usize, Matrix) {
    let size = t.cols.min(70);
    (size, t.typed(dtype, 1, size * (size + 1) / 2, |_, _| t.between(-1.0, 1.0)))
}

/// The cells of the lower half, in the order in which they are packed.
fn lower(size: usize) -> Vec<(usize, usize)> {
    (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))).collect()
}

fn packed_cell(x: &Matrix, i: usize, j: usize) -> f64 {
    x.at(0, (1..=i.max(j)).sum::<usize>() + i.min(j))
}

type Binary = fn(f64, f64) -> f64;

pub const CASES: &[Case] = &[
    case!("set_diag and set_zero_above_diag", |t| {
        // Kaldi's own kernel writes below the last row of a wide matrix.
        let cols = if crate::peer::is_loaded() { t.cols.min(t.rows) } else { t.cols };
        let (y, z) = (t.input(), t.matrix(t.rows, cols, |_, _| t.value()));
        kaldi!(t, set_diag(..line(t.rows), y, 2.5, dim(&y))).succeeds();
        y.expect(|i, j| Exact(if i == j { 2.5 } else { y.at(i, j) }));
        kaldi!(t, set_zero_above_diag(..cells(&z), z, dim(&z))).succeeds();
        z.expect(|i, j| Exact(if j > i { 0.0 } else { z.at(i, j) }));
    }),
    case!("the diagonal of a packed matrix", |t| {
        let updates: [(_, Binary); 3] =
            [("set", |_, b| b), ("add", |a, b| a + b), ("scale", |a, b| a * b)];
        for (name, update) in updates {
            let (size, y) = packed(t, t.real);
            kaldi!(
                t,
                [t.typed_name(&format!("{name}_diag_packed"))](..line(size), y, 2.5, N(size))
            )
            .succeeds();
            let at = lower(size);
            y.expect(|_, k| {
                Exact(if at[k].0 == at[k].1 { update(y.at(0, k), 2.5) } else { y.at(0, k) })
            });
        }
        let (size, x) = packed(t, t.real);
        let y = t.stale(1, size);
        kaldi!(t, vec_copy_diag_from_packed(..line(size), y, x, N(size))).succeeds();
        y.expect(|_, k| Exact(packed_cell(&x, k, k)));
    }),
    case!("mirror images", |t| {
        let [y, z] = [(); 2].map(|()| t.random(t.cols.min(70), t.cols.min(70)));
        kaldi!(t, copy_low_upp(..cells(&y), y, dim(&y))).succeeds();
        y.expect(|i, j| Exact(y.at(i.max(j), i.min(j))));
        kaldi!(t, copy_upp_low(..cells(&z), z, dim(&z))).succeeds();
        z.expect(|i, j| Exact(z.at(i.min(j), i.max(j))));
    }),
    case!("packing", |t| {
        let (size, y) = packed(t, t.real);
        let (x, at) = (t.random(size, size), lower(size));
        let halves: [(_, Binary); 3] =
            [("take_lower", |a, _| a), ("take_upper", |_, b| b), ("take_mean", f64::midpoint)];
        for (name, take) in halves {
            kaldi!(t, [t.typed_name(name)](..cells(&x), x, y, dim(&x))).succeeds();
            y.expect(|_, k| Exact(take(x.at(at[k].0, at[k].1), x.at(at[k].1, at[k].0))));
        }
    }),
    case!("unpacking", |t| {
        let (size, x) = packed(t, t.real);
        let y = t.stale(size, size);
        kaldi!(t, copy_from_sp(..cells(&y), x, y, dim(&y))).succeeds();
        y.expect(|i, j| Exact(packed_cell(&x, i, j)));
        for (dtype, from) in TYPES {
            let letters =
                if dtype == t.real { from.to_string() } else { format!("{}{from}", letter(t)) };
            let (name, x) =
                (format!("cuda{}_copy_from_tp", letters.to_uppercase()), packed(t, dtype).1);
            kaldi!(t, [&name](..cells(&y), y, x, dim(&y))).succeeds();
            y.expect(|i, j| Exact(if j <= i { packed_cell(&x, i, j) } else { 0.0 }));
            kaldi!(t, [name + "_trans"](..cells(&y), y, x, dim(&y))).succeeds();
            y.expect(|i, j| Exact(if j >= i { packed_cell(&x, i, j) } else { 0.0 }));
        }
    }),
    case!("sy_add_tr2", |t| {
        let (size, beta) = (t.cols.min(40), t.scalar());
        let (x, y) = (t.random(size, size), t.random(size, size));
        kaldi!(t, sy_add_tr2(..cells(&y), 1.5, beta, x, dim(&x), y, dim(&y))).succeeds();
        y.expect(|i, j| {
            blended(1.5, (i.max(j)..size).map(|k| x.at(k, i) * x.at(k, j)), beta, y.at(i, j))
                .within(16.0)
        });
    }),
];
