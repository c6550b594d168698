use super::prelude::*;
use crate::cases::reduce::{first_max, with_ties};
use crate::cases::rows::norm;

fn greatest(values: &[f64], sign: f64) -> Expected {
    Ulps(sign * values.iter().fold(-INF, |most, x| most.max(sign * x)), 0.0)
}

/// Kaldi finishes the reduction itself, from one part for each block.
#[track_caller]
fn expect_whole(t: &Trial<'_>, parts: &Matrix, combine: fn(f64, f64) -> f64, expected: Expected) {
    let whole = parts.result().into_iter().reduce(combine).unwrap();
    assert!(expected.admits(t.real, whole), "the parts give {whole:e}; expected {expected:?}");
}

/// A matrix with a group of columns for each of the trial's, and the size of a group.
fn in_groups(t: &Trial<'_>) -> (Matrix, usize) {
    let size = t.pick(if t.rows * t.cols > 5000 { &[1, 2][..] } else { &[1, 2, 5, 10, 17, 40] });
    (
        t.matrix(t.rows, t.cols * size, |_, _| {
            t.pick(&[0.0, 1.0, t.between(-2.0, 2.0), t.between(-2.0, 2.0)])
        }),
        size,
    )
}

/// A block for each row, with some threads for each group.
fn by_groups(t: &Trial<'_>, size: usize) -> (Dim3, Dim3) {
    let threads = 1 << (size / 4).max(1).ilog2();
    (Dim3(t.rows as u32, 1, 1), Dim3(threads, 256 / threads, 1))
}

fn group(x: &Matrix, size: usize, i: usize, j: usize) -> &[f64] {
    &x.row(i)[j * size..][..size]
}

/// Ranges within `len`, some of them empty.
fn ranges(t: &Trial<'_>, count: usize, len: usize) -> (Matrix, Vec<std::ops::Range<usize>>) {
    let range = |start: usize| start..(start + t.below(12)).min(len);
    let ranges: Vec<_> = (0..count).map(|_| range(t.below(len + 1))).collect();
    let bound = |i: usize, k| {
        if ranges[i].is_empty() { -1 } else { [ranges[i].start, ranges[i].end][k] as i64 }
    };
    (records(t, count, 2, bound), ranges)
}

pub const CASES: &[Case] = &[
    case!("reductions of rows", |t| {
        let (x, y, launch) = (t.input(), vector(t, t.rows), (N(t.rows), N(256)));
        let (alpha, beta) = (t.between(0.5, 2.0), t.scalar());
        kaldi!(t, add_col_sum_mat(..launch, y, x, dim(&x), alpha, beta)).succeeds();
        y.expect(|_, i| blended(alpha, x.row(i).to_vec(), beta, y.at(0, i)).within(16.0));
        kaldi!(t, sum_mat_cols(..launch, y, x, dim(&x))).succeeds();
        y.expect(|_, i| Sum::of(x.row(i).to_vec()).within(16.0));
        for (name, sign) in [("max_mat_cols", 1.0), ("min_mat_cols", -1.0)] {
            kaldi!(t, [t.typed_name(name)](..launch, y, x, dim(&x))).succeeds();
            y.expect(|_, i| greatest(x.row(i), sign));
        }
    }),
    case!("add_row_sum_mat", |t| {
        // Kaldi's kernel reads the result in whole warps, and works in the scratch memory.
        let (y, scratch) = (
            vector(t, t.cols.next_multiple_of(32)),
            t.memory.allocate(2 * t.cols * t.real.size(), t.real.size(), true),
        );
        let (x, alpha, beta) = (t.input(), t.between(0.5, 2.0), t.scalar());
        kaldi!(t, add_row_sum_mat(y, x, scratch.address(), dim(&x), alpha, beta)).succeeds();
        y.expect(|_, j| match j < t.cols {
            true => blended(alpha, (0..t.rows).map(|i| x.at(i, j)), beta, y.at(0, j)).within(16.0),
            false => Exact(y.at(0, j)),
        });
    }),
    case!("reductions of a vector", |t| {
        let (len, step, blocks) = (t.rows * t.cols, t.pick(&[1, 1, 3]), 1 + t.below(5));
        let (v, parts) = (t.strided(t.real, [len, 1, step], |_, _| t.value()), t.stale(1, blocks));
        kaldi!(t, vec_sum(N(blocks), N(256), v, parts, N(len), N(step))).succeeds();
        expect_whole(t, &parts, |a, b| a + b, Sum::of(v.values().to_vec()).within(16.0));
        kaldi!(t, vec_max(N(blocks), N(256), v, parts, N(len), N(step))).succeeds();
        expect_whole(t, &parts, f64::max, greatest(v.values(), 1.0));
        kaldi!(t, vec_min(N(blocks), N(256), v, parts, N(len), N(step))).succeeds();
        expect_whole(t, &parts, f64::min, greatest(v.values(), -1.0));
    }),
    case!("find_row_max_id", |t| {
        let (ties, floor) = (with_ties(t), t.real.round(-1e20));
        let x = t.matrix(t.rows, t.cols, |i, j| if i % 3 == 1 { -1e30 } else { ties.at(i, j) });
        let (ids, maxima) = (t.ints(t.rows, |_| 77), t.stale(1, t.rows));
        let found = |i| first_max(x.row(i)).filter(|&j| x.at(i, j) > floor);
        for maxima in [std::ptr::null_mut(), maxima.address()] {
            kaldi!(t, find_row_max_id(..each_row(t.rows), x, maxima, ids, dim(&x))).succeeds();
            ids.expect(|_, i| Exact(found(i).map_or(-1.0, |j| j as f64)));
        }
        maxima.expect(|_, i| Exact(found(i).map_or(floor, |j| x.at(i, j))));
    }),
    case!("traces", |t| {
        let (a, b, c) =
            (t.random(t.rows, t.cols), t.random(t.cols, t.rows), t.random(t.rows, t.cols));
        let terms = |other: &Matrix, is_transposed| {
            let term =
                |k: usize| a.values()[k] * cell(other, is_transposed, k / t.cols, k % t.cols);
            Sum::of((0..t.rows * t.cols).map(term))
        };
        let grid = Dim3(t.cols.div_ceil(32).max(1) as u32, 1 + t.below(3) as u32, 1);
        let (parts, total) = (t.stale(1, (grid.0 * grid.1) as usize), t.random(1, 1));
        kaldi!(t, trace_mat_mat(grid, Dim3(32, 8, 1), a, b, dim(&a), N(b.stride), parts))
            .succeeds();
        expect_whole(t, &parts, |a, b| a + b, terms(&b, true).within(16.0));
        kaldi!(t, trace_mat_mat_trans(a, c, dim(&a), N(c.stride), total)).succeeds();
        total.expect(|_, _| terms(&c, false).plus(total.at(0, 0)).within(16.0));
    }),
    case!("add_diag_mat_mat_MNT", |t| {
        let (m, n, v, beta) =
            (t.random(t.rows, t.cols), t.random(t.rows, t.cols), vector(t, t.rows), t.scalar());
        kaldi!(
            t,
            add_diag_mat_mat_MNT(N(t.rows), N(256), 1.5, m, dim(&m), n, N(n.stride), beta, v)
        )
        .succeeds();
        v.expect(|_, i| {
            blended(1.5, (0..t.cols).map(|j| m.at(i, j) * n.at(i, j)), beta, v.at(0, i))
                .within(16.0)
        });
    }),
    case!("add_diag_mat_mat_MN", |t| {
        let (m, n, v, beta) =
            (t.random(t.cols, t.rows), t.random(t.rows, t.cols), vector(t, t.cols), t.scalar());
        let launch = (Dim3(t.cols.div_ceil(16) as u32, 1, 1), Dim3(16, 16, 1));
        kaldi!(t, add_diag_mat_mat_MN(..launch, 1.5, m, N(m.stride), n, dim(&n), beta, v))
            .succeeds();
        v.expect(|_, j| {
            blended(1.5, (0..t.rows).map(|i| m.at(j, i) * n.at(i, j)), beta, v.at(0, j))
                .within(16.0)
        });
    }),
    case!("add_diag_mat_mat_MTN", |t| {
        let (m, n, parts, beta) =
            (t.random(t.rows, t.cols), t.random(t.rows, t.cols), t.pick(&[1, 1, 4]), t.scalar());
        let v = if beta == 0.0 { t.stale(parts, t.cols) } else { t.random(parts, t.cols) };
        let launch = (Dim3(t.cols.div_ceil(32) as u32, parts as u32, 1), Dim3(32, 8, 1));
        kaldi!(
            t,
            add_diag_mat_mat_MTN(..launch, 1.5, m, N(m.stride), n, dim(&n), beta, v, N(v.stride))
        )
        .succeeds();
        let result = v.result();
        for j in 0..t.cols {
            let old = (0..parts).filter(|_| beta != 0.0).map(|k| beta * v.at(k, j));
            let expected = Sum::of((0..t.rows).map(|i| 1.5 * m.at(i, j) * n.at(i, j)).chain(old));
            let whole = Sum::of((0..parts).map(|k| result[k * t.cols + j])).value();
            assert!(expected.within(16.0).admits(t.real, whole), "column {j} is {whole}");
        }
    }),
    case!("group_max and its gradient", |t| {
        let ((x, size), y) = (in_groups(t), t.stale(t.rows, t.cols));
        kaldi!(t, group_max(..by_groups(t, size), y, x, dim(&y), N(x.stride), N(size))).succeeds();
        y.expect(|i, j| greatest(group(&x, size, i, j), 1.0));
        let (maxima, marks) = (y.result(), t.stale(x.rows, x.cols));
        kaldi!(
            t,
            calc_group_max_deriv(
                ..cells(&x),
                marks,
                x,
                y,
                dim(&marks),
                N(x.stride),
                N(y.stride),
                N(size)
            )
        )
        .succeeds();
        marks.expect(|i, j| Exact(f64::from(x.at(i, j) == maxima[i * t.cols + j / size])));
    }),
    case!("group_pnorm", |t| {
        let ((x, size), y) = (in_groups(t), t.stale(t.rows, t.cols));
        for (name, launch, p) in [
            ("group_pnorm", cells(&y), t.pick(&[1.5, 3.0])),
            ("group_spec_pnorm", by_groups(t, size), t.pick(&[0.0, 1.0, 2.0, INF])),
        ] {
            kaldi!(t, [t.typed_name(name)](..launch, y, x, dim(&y), N(x.stride), N(size), p))
                .succeeds();
            y.expect(|i, j| match group(&x, size, i, j) {
                group if p == 0.0 => Exact(group.iter().filter(|&&x| x != 0.0).count() as f64),
                group => norm(group, p),
            });
        }
    }),
    case!("diff_group_pnorm", |t| {
        let ((x, size), p) = (in_groups(t), t.pick(&[1.0, 2.0, 3.0, INF]));
        let y = t.matrix(t.rows, t.cols, |i, j| match norm(group(&x, size, i, j), p) {
            Exact(norm) | Ulps(norm, _) | Epsilons(norm, _) => norm,
        });
        let (dy, dx) = (t.random(t.rows, t.cols), t.stale(x.rows, x.cols));
        let [xs, ys, dys] = [&x, &y, &dy].map(|m| N(m.stride));
        kaldi!(t, diff_group_pnorm(..cells(&x), dx, x, y, dy, dim(&dx), xs, ys, dys, N(size), p))
            .succeeds();
        dx.expect(|i, j| match (x.at(i, j), y.at(i, j / size)) {
            (0.0, _) => Ulps(0.0, 0.0),
            (x, y) => Ulps((x.abs() / y).powf(p - 1.0).copysign(x) * dy.at(i, j / size), 4.0),
        });
    }),
    case!("mul_rows_group_mat", |t| {
        let ((y, size), x) = (in_groups(t), t.input());
        kaldi!(t, mul_rows_group_mat(..cells(&y), y, x, dim(&y), N(x.stride), N(size))).succeeds();
        y.expect(|i, j| Exact(y.at(i, j) * x.at(i, j / size)));
    }),
    case!("add_row_ranges", |t| {
        let (y, x) = (t.input(), t.random(t.rows + 7, t.cols));
        let (pairs, ranges) = ranges(t, t.rows, x.rows);
        kaldi!(t, add_row_ranges(..cells(&y), y, dim(&y), x, dim(&x), pairs)).succeeds();
        y.expect(|i, j| {
            blended(1.0, ranges[i].clone().map(|k| x.at(k, j)), 1.0, y.at(i, j)).within(16.0)
        });
    }),
    case!("sum_column_ranges", |t| {
        let (y, x) = (t.stale(t.rows, t.cols), t.random(t.rows, t.cols + 7));
        let (pairs, ranges) = ranges(t, t.cols, x.cols);
        kaldi!(t, sum_column_ranges(..cells(&y), y, dim(&y), x, dim(&x), pairs)).succeeds();
        y.expect(|i, j| Sum::of(ranges[j].clone().map(|k| x.at(i, k))).within(16.0));
    }),
];
