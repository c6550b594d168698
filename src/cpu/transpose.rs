//! The transposed copy: squares of one vector's width are turned over in registers.

use super::grid::Grid;
use super::isa::with_simd;
use super::memory::{LINE_BYTES, line_cells};
use super::real::Real;
use super::vector::{At, MAX_LANES, Simd, Vector, for_vectors, lanes};
use super::{far, memory, pool};
use crate::error::Result;

/// The rows and columns of `x` in one task: long runs to read, and few enough pages for the TLB.
const TILE: (usize, usize) = (64, 512);

pub fn transpose<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    if x.rows() == 0 || x.cols() == 0 {
        return Ok(());
    }
    // Streaming pays only for whole lines, so every row of `y` must meet them at the same column.
    let is_far = far::worth_streaming(if y.is_packed() { y.flattened() } else { y }, 2 * y.bytes());
    if is_far && (y.stride() * size_of::<T>()).is_multiple_of(LINE_BYTES) {
        let head = y.row(0).cells_before_aligned(LINE_BYTES);
        for (rows, streams) in [(0..head, false), (head..x.rows(), true)] {
            in_tiles(y.block(0..y.rows(), rows.clone()), x.block(rows, 0..x.cols()), streams);
        }
    } else {
        in_tiles(y, x, false);
    }
    Ok(())
}

fn in_tiles<T: Real>(y: Grid<T>, x: Grid<T>, streams: bool) {
    let (down, across) = (x.rows().div_ceil(TILE.0), x.cols().div_ceil(TILE.1));
    let work = x.rows().clamp(1, TILE.0) * x.cols().min(TILE.1) * 4 * size_of::<T>();
    pool::for_ranges(down * across, work, |tiles| {
        for tile in tiles {
            let rows = pool::piece(tile / across, TILE.0, x.rows());
            let cols = pool::piece(tile % across, TILE.1, x.cols());
            let (y, x) = (y.block(cols.clone(), rows.clone()), x.block(rows, cols));
            with_simd!(row_bytes: x.cols() * size_of::<T>(), |simd| turn_tile(simd, y, x, streams));
        }
        if streams {
            memory::end_streaming();
        }
    });
}

/// Takes as many rows of `x` at a time as fill one cache line in each row of `y`.
#[inline(always)]
fn turn_tile<T: Real, S: Simd>(simd: S, y: Grid<T>, x: Grid<T>, streams: bool) {
    let (lanes, line) = (lanes::<T, S>(simd), line_cells::<T>());
    let (height, width) = (x.rows() / line * line, x.cols() / lanes * lanes);
    for top in (0..height).step_by(line) {
        for left in (0..width).step_by(lanes) {
            let x = x.block(top..top + line, left..left + lanes);
            let y = y.block(left..left + lanes, top..top + line);
            // A line is at most four vectors.
            let mut squares = [[Vector::zero(simd); MAX_LANES]; 4];
            for (k, square) in squares[..line / lanes].iter_mut().enumerate() {
                *square = turned(x, At::full(simd, k * lanes), At::full(simd, 0));
            }
            for (row, y) in (0..lanes).map(|row| (row, y.row(row))) {
                if streams {
                    y.stream(
                        simd,
                        #[inline(always)]
                        |at| squares[at.index / lanes][row],
                    );
                } else {
                    for_vectors!(at: T, simd, 0..line => y.store(at, squares[at.index / lanes][row]));
                }
            }
        }
    }
    for (rows, cols) in [(0..height, width..x.cols()), (height..x.rows(), 0..x.cols())] {
        for_vectors!(down: T, simd, rows.clone() => for_vectors!(across: T, simd, cols.clone() => {
            let square = turned(x, down, across);
            for (k, &vector) in square[..across.count].iter().enumerate() {
                y.row(across.index + k).store(down, vector);
            }
        }));
    }
}

/// The columns of the square of `x` whose rows are `down` and whose columns are `across`.
#[inline(always)]
pub fn turned<T: Real, S: Simd>(
    x: Grid<T>,
    down: At<T, S>,
    across: At<T, S>,
) -> [Vector<T, S>; MAX_LANES] {
    let lanes = Vector::<T, S>::LANES;
    let mut square = [Vector::zero(down.simd); MAX_LANES];
    for (k, vector) in square[..lanes].iter_mut().enumerate() {
        if k < down.count {
            *vector = x.row(down.index + k).load(across);
        }
    }
    turn(square)
}

/// Transposes the first `LANES` vectors.
#[inline(always)]
pub fn turn<T: Real, S: Simd>(mut square: [Vector<T, S>; MAX_LANES]) -> [Vector<T, S>; MAX_LANES] {
    let lanes = Vector::<T, S>::LANES;
    // Each perfect shuffle rotates the bits of a cell's position by one.
    for _ in 0..lanes.ilog2() {
        let before = square;
        for k in 0..lanes / 2 {
            (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + lanes / 2]);
        }
    }
    square
}
