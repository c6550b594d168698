//! Scaling each row to a given root mean square, and the gradient of that.

use super::reduce::{Product, Square};
use crate::base::error::Result;
use crate::cpu::engines::rows::Term;
use crate::cpu::engines::{fold, parallel};
use crate::cpu::grid::{Grid, GridMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::Real;

/// A mean square counts as at least this, 2^-66, so that a row of zeros stays one.
const FLOOR: f64 = 1.0 / (1_u128 << 66) as f64;

/// The square of what a row is divided by.
fn relative_square(squares: f64, len: usize, target: f64) -> f64 {
    (squares / (target * target * len as f64)).max(FLOOR)
}

pub fn normalize<T: Real>(
    y: GridMut<T>,
    log_rms: Option<GridMut<T>>,
    x: Grid<T>,
    target: f64,
) -> Result<()> {
    let work = fold::row_work::<T>(x.cols(), 3);
    parallel::for_rows((y, log_rms, x), x.rows(), work, |_, (y, log_rms, x)| {
        with_simd!(|simd| for row in 0..x.rows() {
            let x = x.row(row);
            let divisor = relative_square(Square.sum(simd, [x]), x.len(), target).sqrt();
            let scale = divisor.recip();
            y.row(row).write_with(
                simd,
                #[inline(always)]
                |at| x.load(at) * scale,
            );
            log_rms.inspect(|log_rms| log_rms.set(row, 0, T::of((divisor * target).ln())));
        });
    });
    Ok(())
}

pub fn normalize_grad<T: Real>(
    dx: GridMut<T>,
    [x, dy]: [Grid<T>; 2],
    d_log_rms: Option<Grid<T>>,
    target: f64,
) -> Result<()> {
    let (is_in_place, work) = (dx.as_ptr() == dy.as_ptr(), fold::row_work::<T>(x.cols(), 5));
    parallel::for_rows((dx, [x, dy], d_log_rms), x.rows(), work, |_, (dx, [x, dy], d_log_rms)| {
        with_simd!(|simd| for row in 0..x.rows() {
            let len = x.cols() as f64;
            let (dx, x, dy) = (dx.row(row), x.row(row), dy.row(row));
            let squares = Square.sum(simd, [x]);
            let dot = Product.sum(simd, [x, dy]);
            let square = relative_square(squares, x.len(), target);
            let scale = square.sqrt().recip();
            // At the floor, the scale does not depend on the row.
            let through_scale = if square == FLOOR { 0.0 } else { dot * scale / squares };
            let through_log =
                d_log_rms.map_or(0.0, |d| d.get(row, 0).to_f64() / squares.max(len * FLOOR));
            let along_x = through_log - through_scale;
            dx.write_with(
                simd,
                #[inline(always)]
                |at| {
                    let gradient = dy.load(at).mul_add(scale, x.load(at) * along_x);
                    if is_in_place { gradient } else { gradient + dx.load(at) }
                },
            );
        });
    });
    Ok(())
}
