use super::prelude::*;

/// An index below `len` or, one time in four, just outside.
pub fn maybe_outside(t: &Trial<'_>, len: usize) -> i64 {
    if len == 0 || t.below(4) == 0 {
        t.pick(&[-1, len as i64, i32::MIN.into()])
    } else {
        t.below(len) as i64
    }
}

pub fn picked_col(x: &Matrix, i: usize, index: f64, missing: f64) -> Expected {
    Exact(if (0.0..x.cols as f64).contains(&index) { x.at(i, index as usize) } else { missing })
}

pub fn offset(t: &Trial<'_>) -> i64 {
    // Kaldi's own kernel adds an offset to the row in 32 bits.
    let far = if crate::peer::is_loaded() { 1 << 20 } else { i32::MAX.into() };
    t.pick(&[-2, -1, 0, 1, 3, -far - 1, far])
}

pub fn spliced(x: &Matrix, offsets: &Matrix, i: usize, j: usize) -> Expected {
    let row = (i as f64 + offsets.values()[j / x.cols]).clamp(0.0, x.rows as f64 - 1.0);
    Exact(x.at(row as usize, j % x.cols))
}

pub const CASES: &[Case] = &[
    Case::swept("rk_gather_rows", |t| {
        let x = t.matrix(1 + t.below(t.rows + 3), t.cols, |_, _| t.value());
        let (y, indices) =
            (t.stale(t.rows, t.cols), t.integers(t.rows, |_| t.below(x.rows) as i64));
        call!(t, rk_gather_rows(y, x, indices));
        y.expect(|i, j| Exact(x.at(indices.values()[i] as usize, j)));
    }),
    Case::swept("rk_gather_rows of integers", |t| {
        let [y, x] = [t.rows, 3]
            .map(|rows| t.typed(t.integer, rows, t.cols, |_, _| (t.bits() as i32).into()));
        let indices = t.integers(t.rows, |_| t.below(3) as i64);
        call!(t, rk_gather_rows(y, x, indices));
        y.expect(|i, j| Exact(x.at(indices.values()[i] as usize, j)));
    }),
    Case::swept("rk_scatter_add_rows", |t| {
        let (y, x) = (t.random(1 + t.below(t.rows.min(70) + 3), t.cols), t.random(t.rows, t.cols));
        let (indices, alpha) = (t.integers(t.rows, |_| t.below(y.rows) as i64), t.scalar());
        call!(t, rk_scatter_add_rows(y, alpha, x, indices));
        let mut sources = vec![Vec::new(); y.rows];
        (0..t.rows).for_each(|k| sources[indices.values()[k] as usize].push(k));
        y.expect(|i, j| {
            Sum::of(sources[i].iter().map(|&k| alpha * x.at(k, j))).plus(y.at(i, j)).like_blas()
        });
    }),
    Case::once("rk_scatter_add_rows reports a bad index", |t| {
        for bad in [-1, 4] {
            attempt!(
                t,
                rk_scatter_add_rows(t.random(4, 5), 1.0, t.random(1, 5), t.integers(1, |_| bad))
            )
            .is_refused_or_skipped();
        }
    }),
    Case::once("rk_gather_rows refuses a bad index", |t| {
        for bad in [-1, 4] {
            let (y, x, indices) =
                (t.stale(3, 5), t.random(4, 5), t.integers(3, |k| [0, 3, bad][k]));
            attempt!(t, rk_gather_rows(y, x, indices))
                .is_refused(RK_ERROR_INDEX, &[&format!("indices[2] is {bad}"), "less than 4"]);
        }
    })
    .host_only(),
    Case::swept("rk_gather_cols", |t| {
        let (x, missing) = (t.matrix(t.rows, t.below(t.cols + 3), |_, _| t.value()), t.value());
        let (y, indices) =
            (t.stale(t.rows, t.cols), t.integers(t.cols, |_| maybe_outside(t, x.cols)));
        call!(t, rk_gather_cols(y, x, indices, missing));
        y.expect(|i, j| picked_col(&x, i, indices.values()[j], missing));
    }),
    Case::swept("rk_splice", |t| {
        let x =
            t.matrix(1 + t.below(t.rows + 3), 1 + t.below(t.cols.clamp(1, 40)), |_, _| t.value());
        let (y, offsets) =
            (t.stale(t.rows, t.cols), t.integers(t.cols.div_ceil(x.cols), |_| offset(t)));
        x.any_shape.set(true);
        y.any_shape.set(true);
        call!(t, rk_splice(y, x, offsets));
        y.expect(|i, j| spliced(&x, &offsets, i, j));
    }),
    Case::swept("rk_splice of consecutive rows", |t| {
        let (rows, cols) = (1 + t.below(t.rows + 3), 1 + t.below(t.cols.clamp(1, 25)));
        let x = t.strided(t.real, [rows, cols, cols], |_, _| t.value());
        // Runs of consecutive offsets, with a jump now and then.
        let mut offset = -(t.below(9) as i64);
        let offsets = t.integers(t.cols.div_ceil(cols), |_| {
            offset += t.pick(&[1, 1, 1, 1, 1, -4]);
            offset
        });
        let y = t.stale(t.rows, t.cols);
        x.any_shape.set(true);
        y.any_shape.set(true);
        call!(t, rk_splice(y, x, offsets));
        y.expect(|i, j| spliced(&x, &offsets, i, j));
    }),
];
