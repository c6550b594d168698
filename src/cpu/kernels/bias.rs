//! A bias for each channel, whose `plane` cells lie together in each row.

use crate::base::error::Result;
use crate::cpu::engines::{fold, parallel};
use crate::cpu::grid::{Grid, GridMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Compensated, Real, Vector};

pub fn add<T: Real>(y: GridMut<T>, x: Grid<T>, bias: Grid<T>, plane: usize) -> Result<()> {
    let views = (y, x, Whole(bias.row(0)));
    parallel::for_rows(views, y.rows(), 2 * y.row_bytes(), |_, (y, x, Whole(bias))| {
        with_simd!(|simd| for row in 0..y.rows() {
            let (y, x) =
                (y.row(row).as_grid(bias.len(), plane), x.row(row).as_grid(bias.len(), plane));
            for channel in 0..bias.len() {
                let (x, bias) = (x.row(channel), Vector::splat(simd, bias.get(channel)));
                y.row(channel).write_with(
                    simd,
                    #[inline(always)]
                    |at| x.load(at) + bias,
                );
            }
        });
    });
    Ok(())
}

pub fn sum<T: Real>(y: GridMut<T>, x: Grid<T>, plane: usize) -> Result<()> {
    let work = x.rows().saturating_mul(fold::row_work::<T>(plane, 1));
    parallel::for_col_groups((y, Whole(x)), y.cols(), 1, work, |channels, (y, Whole(x))| {
        with_simd!(|simd| for (own, channel) in channels.enumerate() {
            let x = x.col_range(channel * plane..(channel + 1) * plane);
            let mut total = Compensated::<f64>::default();
            for row in 0..x.rows() {
                let sum = fold::sum(
                    simd,
                    x.row(row),
                    plane,
                    #[inline(always)]
                    |x, at| x.load(at),
                );
                total = total.plus(sum.to_f64());
            }
            y.set(0, own, T::of(total.total()));
        });
    });
    Ok(())
}
