//! A matrix that outgrows the cache. The powers wait in scratch, so the output is written only once.

use super::{WORK, loose_max, prefetch_distance, sum_of_powers};
use crate::base::error::Result;
use crate::cpu::engines::{fold, streaming, workspace};
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::memory::Fence;
use crate::cpu::simd::{Real, Vector, math};

pub fn suits<T: Real>(y: GridMut<T>, x: Grid<T>) -> bool {
    y.as_ptr() != x.as_ptr() && streaming::pays(y, 2 * y.bytes())
}

pub fn forward<T: Real, const LOG: bool>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    let some_rows = |rows, powers: RowMut<T>| {
        let fence = Fence::new();
        with_simd!(|simd| for row in rows {
            let distances = Some([0, prefetch_distance(x.row_range(row..row + 1))]);
            let (y, x) = (y.row(row), x.row(row).first(y.cols()));
            let powers = powers.first(x.len());
            let max = Vector::splat(simd, loose_max(simd, x));
            let sum = Vector::splat(simd, sum_of_powers::<T, _, LOG>(powers, x, max, distances));
            let by = if LOG { math::log(sum) } else { 1.0 / sum };
            streaming::write(
                simd,
                &fence,
                y,
                |_| (),
                #[inline(always)]
                |at| if LOG { (x.load(at) - max) - by } else { powers.load(at) * by },
            );
        });
        Ok(())
    };
    // SAFETY: an item writes its own row of `y`, which is no part of `x`.
    unsafe {
        workspace::for_items(x.rows(), fold::row_work::<T>(x.cols(), WORK), x.cols(), &some_rows)
    }
}
