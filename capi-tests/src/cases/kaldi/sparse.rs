use std::collections::BTreeMap;

use super::prelude::*;

/// A matrix in compressed sparse rows.
struct Csr {
    starts: Matrix,
    columns: Matrix,
    values: Matrix,
    /// The number of each entry, by its row and column.
    entries: BTreeMap<(usize, usize), usize>,
}

impl Csr {
    fn new(t: &Trial<'_>, dtype: DType, (rows, cols): (usize, usize)) -> Self {
        let count = (rows * cols).div_ceil(3).min(300);
        let mut entries: BTreeMap<_, _> =
            (0..count).map(|_| ((t.below(rows), t.below(cols)), 0)).collect();
        entries.values_mut().enumerate().for_each(|(at, number)| *number = at);
        let at: Vec<_> = entries.keys().copied().collect();
        Self {
            starts: t.ints(rows + 1, |row| at.partition_point(|cell| cell.0 < row) as i64),
            columns: t.ints(at.len(), |k| at[k].1 as i64),
            values: t.typed(dtype, 1, at.len(), |_, _| t.between(-1.0, 1.0)),
            entries,
        }
    }

    fn get(&self, at: (usize, usize)) -> Option<f64> {
        self.entries.get(&at).map(|&k| self.values.at(0, k))
    }
}

/// A warp for each row.
fn by_warps(rows: usize) -> (Dim3, Dim3) {
    (Dim3(rows.div_ceil(8) as u32, 1, 1), Dim3(32, 8, 1))
}

/// Each way round: the end of a symbol's name, and what it does to a row and a column.
type Turn = fn(usize, usize) -> (usize, usize);
const TURNS: [(&str, Turn); 2] = [("", |i, j| (i, j)), ("_trans", |i, j| (j, i))];

pub const CASES: &[Case] = &[
    case!("copy_from_smat", |t| {
        for ((dtype, from), (suffix, turn)) in
            TYPES.into_iter().flat_map(|dtype| TURNS.map(|turn| (dtype, turn)))
        {
            let (y, x) = (t.input(), Csr::new(t, dtype, turn(t.rows, t.cols)));
            let name = format!("cuda_copy_from_smat_{}{from}{suffix}", letter(t));
            kaldi!(
                t,
                [name](..by_warps(x.starts.cols - 1), y, dim(&y), x.starts, x.columns, x.values)
            )
            .succeeds();
            y.expect(|i, j| Exact(x.get(turn(i, j)).unwrap_or(y.at(i, j))));
        }
    }),
    case!("add_smat", |t| {
        for (suffix, turn) in TURNS {
            let (y, x) = (t.random(t.rows, t.cols), Csr::new(t, t.real, turn(t.rows, t.cols)));
            kaldi!(
                t,
                [t.typed_name("add_smat") + suffix](
                    ..by_warps(x.starts.cols - 1),
                    y,
                    dim(&y),
                    1.5,
                    x.starts,
                    x.columns,
                    x.values
                )
            )
            .succeeds();
            y.expect(|i, j| blended(1.5, x.get(turn(i, j)), 1.0, y.at(i, j)).within(2.0));
        }
    }),
    case!("trace_mat_smat", |t| {
        for (suffix, turn) in TURNS {
            let (dense, x) = (t.random(t.rows, t.cols), Csr::new(t, t.real, turn(t.cols, t.rows)));
            let (name, terms) =
                (t.typed_name("trace_mat_smat") + suffix, t.stale(1, x.entries.len()));
            kaldi!(
                t,
                [name](
                    ..by_warps(x.starts.cols - 1),
                    dense,
                    dim(&dense),
                    x.starts,
                    x.columns,
                    x.values,
                    terms
                )
            )
            .succeeds();
            let at: Vec<_> = x.entries.keys().map(|&(i, j)| turn(j, i)).collect();
            terms.expect(|_, k| Exact(x.values.at(0, k) * dense.at(at[k].0, at[k].1)));
        }
    }),
    case!("select_rows", |t| {
        let (x, count) = (Csr::new(t, t.real, (t.rows, t.cols)), t.rows.min(9));
        let first = x.entries.keys().next().map_or(0, |cell| cell.0);
        let rows = t.ints(count, |k| if k == 0 { first } else { t.below(t.rows) } as i64);
        let of_row = |k| {
            x.starts.at(0, rows.at(0, k) as usize) as usize
                ..x.starts.at(0, rows.at(0, k) as usize + 1) as usize
        };
        let starts = t.ints(count + 1, |k| (0..k).flat_map(of_row).count() as i64);
        let from: Vec<_> = (0..count).flat_map(of_row).collect();
        let (columns, values) = (t.ints(from.len(), |_| -1), t.stale(1, from.len()));
        kaldi!(
            t,
            select_rows(
                ..by_warps(count),
                starts,
                columns,
                values,
                rows,
                N(count),
                x.starts,
                x.columns,
                x.values
            )
        )
        .succeeds();
        columns.expect(|_, k| Exact(x.columns.at(0, from[k])));
        values.expect(|_, k| Exact(x.values.at(0, from[k])));
    }),
];
