//! The one operation of mixed types: a float mask over doubles, converted a piece at a time.

use super::formulas::Mask;
use crate::base::error::Result;
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Grid, GridMut};
use crate::cpu::simd::Real;

const PIECE: usize = 256;

pub fn float_mask<T: Real>(y: GridMut<T>, x: Grid<T>, mask: Grid<f32>) -> Result<()> {
    let (shape, work) = ([y.rows(), y.cols()], 3 * size_of::<T>());
    parallel::for_tiles((y, x, mask), shape, work, |_, _, (y, x, mask)| {
        let mut converted = [T::ZERO; PIECE];
        for row in 0..y.rows() {
            for start in (0..y.cols()).step_by(PIECE) {
                let (rows, cols) = (row..row + 1, start..y.cols().min(start + PIECE));
                let floats = mask.row(row).slice(cols.clone());
                for (col, cell) in converted[..floats.len()].iter_mut().enumerate() {
                    *cell = T::of(floats.get(col).into());
                }
                let mask = GridMut::over(&mut converted, 1, floats.len()).read_only();
                map(Mask, y.block(rows.clone(), cols.clone()), [x.block(rows, cols), mask], []);
            }
        }
    });
    Ok(())
}
