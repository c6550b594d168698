//! Transposed copies and sums: squares of one vector's width are transposed in registers.

use std::ops::Range;

use super::formulas::AddProduct;
use crate::base::error::Result;
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel::{self, Cut, PARALLEL_WORK};
use crate::cpu::engines::{streaming, workspace};
use crate::cpu::grid::{Grid, GridMut, RowMut, Views, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::{LINE_BYTES, Stack, line_cells};
use crate::cpu::simd::memory::{self, Fence};
use crate::cpu::simd::{At, MAX_LANES, Real, Simd, Vector, for_vectors, lanes};

/// The rows and columns of `x` in one task: long runs to read, and few enough pages for the TLB.
const TILE: (usize, usize) = (64, 512);

/// The same for a tile in scratch memory, in cache lines. It stays in the L2 cache.
const STAGED_TILE: (usize, usize) = (16, 8);

/// Its rows are too short for the hardware to prefetch.
const PREFETCH_ROWS: usize = 8;

pub fn transpose<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    if x.rows() == 0 || x.cols() == 0 {
        return Ok(());
    }
    // Staging costs a pass, so it pays only where the output alone outgrows the cache.
    if !streaming::pays(y, y.bytes()) || staged(y, x).is_err() {
        in_tiles(y, x);
    }
    Ok(())
}

/// `y = alpha · xᵀ · factor + beta · y`, cell by cell. The factor broadcasts.
pub fn add_transposed<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    x: Grid<T>,
    factor: Option<Grid<T>>,
    beta: f64,
) -> Result<()> {
    /// A block of `xᵀ` on the stack.
    const BYTES: usize = 8192;
    const HEIGHT: usize = 32;
    let (mut one, width) = ([T::ONE], BYTES / HEIGHT / size_of::<T>());
    let factor = factor.unwrap_or(GridMut::over(&mut one, 1, 1).read_only());
    let (views, work) = ((y, factor, Whole(x)), 4 * HEIGHT * y.row_bytes());
    parallel::for_row_groups(views, y.rows(), HEIGHT, work, |band, (y, factor, Whole(x))| {
        let (mut stack, x) = (Stack::<BYTES>::new(), x.col_range(band));
        let cells = stack.zeroed(y.rows().min(HEIGHT) * y.cols().min(width));
        for rows in parallel::pieces(y.rows(), HEIGHT) {
            for cols in parallel::pieces(y.cols(), width) {
                let block = GridMut::over(cells, rows.len(), cols.len());
                transpose_block(block, x.block(cols.clone(), rows.clone()));
                let (y, factor) = (y, factor).cut_rows(rows.clone()).cut_cols(cols);
                map(AddProduct, y, [y.read_only(), block.read_only(), factor], [alpha, beta]);
            }
        }
    });
    Ok(())
}

/// For a matrix that is small enough for one thread.
pub fn transpose_block<T: Real>(y: GridMut<T>, x: Grid<T>) {
    with_simd!(row_bytes: x.row_bytes(), |simd| transpose_tile(simd, y, x));
}

fn in_tiles<T: Real>(y: GridMut<T>, x: Grid<T>) {
    let tile = |rows, cols, (y, Whole(x)): (GridMut<T>, Whole<Grid<T>>)| {
        transpose_block(y, x.block(cols, rows));
    };
    if 4 * y.bytes() < PARALLEL_WORK {
        return transpose_block(y, x);
    }
    // A thin matrix gets longer tiles, to keep their area.
    let (height, width) =
        (TILE.0 * (TILE.1 / y.rows()).max(1), TILE.1 * (TILE.0 / y.cols()).max(1));
    let (down, across) = (Cut { len: y.rows(), step: width }, Cut { len: y.cols(), step: height });
    parallel::for_each_tile((y, Whole(x)), down, across, 4 * y.bytes(), &tile);
}

/// Transposes each tile into scratch memory, with a cache line to spare, and streams each row from
/// there, shifted to where its lines begin. It writes nothing if there is no memory.
fn staged<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    let line = line_cells::<T>();
    let (height, width) = (STAGED_TILE.0 * line, STAGED_TILE.1 * line);
    let (across, cells) = (x.cols().div_ceil(width), (height + line) * width);
    let some_tiles = |tiles: Range<usize>, scratch: RowMut<T>| {
        let fence = Fence::new();
        with_simd!(|simd| for tile in tiles {
            let (top, cols) =
                (tile / across * height, parallel::piece(tile % across, width, x.cols()));
            let rows = top..x.rows().min(top + height + line);
            let (y, x) = (y.block(cols.clone(), rows.clone()), x.block(rows, cols));
            let stage = scratch.as_grid(width, height + line);
            transpose_squares::<T, _, true>(simd, stage, x, 0..x.rows(), 0..x.cols());
            for row in 0..y.rows() {
                let head = y.row(row).cells_before_aligned(LINE_BYTES);
                let cells = if top == 0 { 0 } else { head }..y.cols().min(head + height);
                let (to, from) = (y.row(row).slice(cells.clone()), stage.row(row).slice(cells));
                streaming::write(
                    simd,
                    &fence,
                    to,
                    |_| {},
                    #[inline(always)]
                    |at| from.load(at),
                );
            }
        });
        Ok(())
    };
    let (tiles, work) = (across * x.rows().div_ceil(height), 2 * cells * size_of::<T>());
    // SAFETY: in each row of `y`, a tile starts where the one before ends. It reads what it has staged.
    unsafe { workspace::for_items(tiles, work, cells, &some_tiles) }
}

/// Takes as many rows of `x` at a time as fill one cache line in each row of `y`.
#[inline(always)]
fn transpose_tile<T: Real, S: Simd>(simd: S, y: GridMut<T>, x: Grid<T>) {
    let (lanes, line) = (lanes::<T, S>(simd), line_cells::<T>());
    let (height, width) = (x.rows() / line * line, x.cols() / lanes * lanes);
    for top in (0..height).step_by(line) {
        for left in (0..width).step_by(lanes) {
            let x = x.block(top..top + line, left..left + lanes);
            let y = y.block(left..left + lanes, top..top + line);
            // A line is at most four vectors.
            let mut squares = [[Vector::zero(simd); MAX_LANES]; 4];
            for (k, square) in squares[..line / lanes].iter_mut().enumerate() {
                *square = x.load_transposed(At::full(simd, k * lanes), At::full(simd, 0));
            }
            for (row, y) in (0..lanes).map(|row| (row, y.row(row))) {
                for_vectors!(at: T, simd, 0..line => y.store(at, squares[at.index / lanes][row]));
            }
        }
    }
    for (rows, cols) in [(0..height, width..x.cols()), (height..x.rows(), 0..x.cols())] {
        transpose_squares::<T, S, false>(simd, y, x, rows, cols);
    }
}

/// Some rows and columns of `x`, of any extent.
#[inline(always)]
fn transpose_squares<T: Real, S: Simd, const PREFETCHES: bool>(
    simd: S,
    y: GridMut<T>,
    x: Grid<T>,
    rows: Range<usize>,
    cols: Range<usize>,
) {
    for_vectors!(down: T, simd, rows.clone() => for_vectors!(across: T, simd, cols.clone() => {
        if PREFETCHES && across.index % line_cells::<T>() == 0 {
            for row in (0..down.count).map(|k| down.index + k + PREFETCH_ROWS.max(down.count)) {
                let last = x.address_of(row).wrapping_add(across.index + line_cells::<T>() - 1);
                memory::prefetch_to_l2(last.cast());
            }
        }
        let (rows, cols) = (down.index..down.index + down.count, across.index..across.index + across.count);
        let (y, x) = (y.block(cols.clone(), rows.clone()), x.block(rows, cols));
        let square = x.load_transposed(down.moved_to(0), across.moved_to(0));
        for (k, &vector) in square[..across.count].iter().enumerate() {
            y.row(k).store(down.moved_to(0), vector);
        }
    }));
}
