//! Matrices in compressed sparse rows.

use std::ops::Range;

use super::transpose::transpose_block;
use crate::base::error::Result;
use crate::base::settings::{Transpose, Update};
use crate::base::sparse::Sparse;
use crate::cpu::engines::{fold, parallel};
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, Indices, IndicesMut, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::{Scratch, Stack};
use crate::cpu::simd::{MAX_LANES, Real, Vector, for_blocks};

pub type Rows<'a> = Sparse<Indices<'a>, Floats<'a>>;
pub type RowsMut<'a> = Sparse<IndicesMut<'a>, FloatsMut<'a>>;

impl Rows<'_> {
    fn rows(self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn row(self, row: usize) -> Range<usize> {
        (self.starts.get(row) - self.base) as usize..(self.starts.get(row + 1) - self.base) as usize
    }

    #[inline(always)]
    fn column(self, entry: usize) -> usize {
        (self.columns.get(entry) - self.base) as usize
    }

    /// Compiles `body`, which must be `#[inline(always)]`, a second time for the types that Kaldi has.
    #[inline(always)]
    fn by_types(self, body: impl FnOnce(Self)) {
        use {Floats::F32, Indices::I32};
        match self {
            Self { starts: I32(starts), columns: I32(columns), values: F32(values), base: 0 } => {
                body(Self {
                    starts: I32(starts),
                    columns: I32(columns),
                    values: F32(values),
                    base: 0,
                })
            }
            _ => body(self),
        }
    }

    /// Visits each entry's number, its row and column in this matrix or its transpose, and its value.
    #[inline(always)]
    fn for_entries(self, transpose: Transpose, visit: impl Fn(usize, (usize, usize), f64)) {
        self.by_types(
            #[inline(always)]
            |x| {
                for row in 0..x.rows() {
                    for entry in x.row(row) {
                        visit(entry, transpose.apply(row, x.column(entry)), x.values.get(entry, 0));
                    }
                }
            },
        );
    }
}

pub fn to_dense<T: Real>(
    y: GridMut<T>,
    x: Rows,
    transpose: Transpose,
    update: Update,
) -> Result<()> {
    match update {
        Update::Add(alpha) => x.for_entries(transpose, move |_, (row, col), value| {
            y.set(row, col, y.get(row, col) + T::of(alpha) * T::of(value));
        }),
        Update::Assign => {
            x.for_entries(transpose, move |_, (row, col), value| y.set(row, col, T::of(value)))
        }
        Update::Multiply => unreachable!("no symbol asks for it"),
    }
    Ok(())
}

pub fn entry_products<T: Real>(
    y: GridMut<T>,
    dense: Grid<T>,
    x: Rows,
    transpose: Transpose,
) -> Result<()> {
    x.for_entries(transpose, move |entry, (row, col), value| {
        y.set(entry, 0, dense.get(row, col) * T::of(value))
    });
    Ok(())
}

pub fn select_rows(
    starts: Indices,
    columns: IndicesMut,
    values: FloatsMut,
    x: Rows,
    rows: Indices,
) -> Result<()> {
    for row in 0..rows.len() {
        for (to, from) in (starts.checked(row)..).zip(x.row(rows.checked(row))) {
            columns.set(to, x.columns.get(from));
            values.set(to, 0, x.values.get(from, 0));
        }
    }
    Ok(())
}

pub fn transpose(y: RowsMut, x: Rows) -> Result<()> {
    x.by_types(
        #[inline(always)]
        |x| {
            y.starts.by_width(
                #[inline(always)]
                |starts| sort(Sparse { starts, ..y }, x),
            )
        },
    );
    Ok(())
}

/// A counting sort by column, in which the starts of `y` are the counters.
#[inline(always)]
fn sort(y: RowsMut, x: Rows) {
    let rows = y.starts.len() - 1;
    (0..=rows).for_each(|row| y.starts.set(row, 0));
    for row in 0..x.rows() {
        for col in x.row(row).map(|entry| x.column(entry)) {
            y.starts.set(col, y.starts.get(col) + 1);
        }
    }
    let mut end = y.base;
    for row in 0..=rows {
        end += y.starts.get(row);
        y.starts.set(row, end);
    }
    // Each counter now runs back from its row's end to its start.
    for col in (0..x.rows()).rev() {
        for entry in x.row(col).rev() {
            let row = x.column(entry);
            let start = y.starts.get(row) - 1;
            y.starts.set(row, start);
            let to = (start - y.base) as usize;
            y.columns.set(to, col as i64 + y.base);
            if y.values.rows() > 0 {
                y.values.set(to, 0, x.values.get(entry, 0));
            }
        }
    }
}

/// The kernel takes a row of `a` and rows of `b`. What is stored otherwise is transposed first.
pub fn multiply<T: Real>(
    c: GridMut<T>,
    alpha: f64,
    a: Rows,
    b: Grid<T>,
    beta: f64,
    [trans_c, trans_a, trans_b]: [Transpose; 3],
) -> Result<()> {
    let (rows, entries) = (trans_c.apply(c.rows(), c.cols()).0, a.columns.len());
    let (mut integers, mut floats) = (Scratch::<i64, 4224>::new(), Scratch::<T, 4096>::new());
    let room = |transpose, cells| if transpose == Transpose::Yes { cells } else { 0 };
    let mut integers = RowMut::over(integers.zeroed(room(trans_a, rows + 1 + entries))?);
    let mut floats =
        RowMut::over(floats.zeroed(room(trans_b, b.rows() * b.cols()) + room(trans_a, entries))?);
    let b = match trans_b {
        Transpose::No => b,
        Transpose::Yes => {
            let turned = floats.take(b.cols(), b.rows());
            super::transpose::transpose(turned, b)?;
            turned.read_only()
        }
    };
    let (starts, columns, values, base) = match trans_a {
        Transpose::No => (a.starts, a.columns, a.values.typed(), a.base),
        Transpose::Yes => {
            let ([starts, columns], values) =
                ([rows + 1, entries].map(|len| integers.take(len, 1)), floats.take(entries, 1));
            let [y_starts, y_columns] = [starts, columns].map(Indices::I64);
            transpose(
                Sparse { starts: y_starts, columns: y_columns, values: values.into(), base: 0 },
                a,
            )?;
            (
                Indices::I64(starts.read_only()),
                Indices::I64(columns.read_only()),
                values.read_only(),
                0,
            )
        }
    };
    let (a, work) =
        (Whole((([starts, columns], values), b)), (2 + entries / rows.max(1)) * b.row_bytes());
    if trans_c == Transpose::No {
        parallel::for_rows((c, a), rows, work, |band, (c, Whole((a, b)))| {
            add_products(c, alpha, a, base, band.start, b, beta)
        });
        return Ok(());
    }
    parallel::for_col_groups(
        (c, a),
        rows,
        MAX_LANES,
        MAX_LANES * work,
        |band, (c, Whole((a, b)))| {
            const BYTES: usize = 4096;
            let mut stack = Stack::<BYTES>::new();
            let cells = stack.zeroed(BYTES / size_of::<T>());
            for rows in parallel::pieces(c.cols(), MAX_LANES) {
                for cols in parallel::pieces(c.rows(), cells.len() / MAX_LANES) {
                    let (c, block) = (
                        c.block(cols.clone(), rows.clone()),
                        GridMut::over(cells, rows.len(), cols.len()),
                    );
                    if beta != 0.0 {
                        transpose_block(block, c.read_only());
                    }
                    add_products(
                        block,
                        alpha,
                        a,
                        base,
                        band.start + rows.start,
                        b.col_range(cols),
                        beta,
                    );
                    transpose_block(c, block.read_only());
                }
            }
        },
    );
    Ok(())
}

/// `c = alpha · a · b + beta · c`, with the rows of `a` from `top` on.
fn add_products<T: Real>(
    c: GridMut<T>,
    alpha: f64,
    ([starts, columns], values): ([Indices; 2], Grid<T>),
    base: i64,
    top: usize,
    b: Grid<T>,
    beta: f64,
) {
    let index = move |indices: Indices, at| (indices.get(at) - base) as usize;
    with_simd!(row_bytes: c.row_bytes(), move |simd| for row in 0..c.rows() {
        let entries = index(starts, top + row)..index(starts, top + row + 1);
        for_blocks!(first: [T; N: while 4], simd, c.cols() => {
            let (cols, at) = (first.index..first.index + N * first.count, |k| first.moved_to(k * first.count));
            let (c, b) = (c.row(row).slice(cols.clone()), b.col_range(cols));
            let sums = fold::sums_over(simd, entries.clone(), #[inline(always)] |entry, sums: &mut [_; N]| {
                let (value, b) = (Vector::splat(simd, values.get(entry, 0)), b.row(index(columns, entry)));
                for (k, sum) in sums.iter_mut().enumerate() {
                    *sum = b.load(at(k)).mul_add(value, *sum);
                }
            });
            for (k, sum) in sums.into_iter().enumerate() {
                c.store(at(k), if beta == 0.0 { sum * alpha } else { sum.mul_add(alpha, c.load(at(k)) * beta) });
            }
        });
    });
}
