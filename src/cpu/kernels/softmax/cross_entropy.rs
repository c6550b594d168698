//! The loss of a softmax classifier, with its gradient from the same exponentials.

use super::{WORK, loose_max, normalise, sum_of_powers};
use crate::base::error::Result;
use crate::base::settings::IGNORE_LABEL;
use crate::cpu::engines::{fold, parallel};
use crate::cpu::grid::{Grid, GridMut, Indices};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Vector, math};

pub fn cross_entropy<T: Real>(
    loss: GridMut<T>,
    dx: Option<GridMut<T>>,
    x: Grid<T>,
    labels: Indices,
) -> Result<()> {
    let work = fold::row_work::<T>(x.cols(), WORK);
    parallel::for_rows(((loss, dx), x, labels), x.rows(), work, |_, ((loss, dx), x, labels)| {
        with_simd!(|simd| for row in 0..x.rows() {
            if labels.get(row) == IGNORE_LABEL.into() {
                loss.set(row, 0, T::ZERO);
                dx.inspect(|dx| dx.row(row).clear());
                continue;
            }
            let (x, label) = (x.row(row), labels.checked(row));
            let max = loose_max(simd, x);
            let (shifted, shift) = (x.get(label) - max, Vector::splat(simd, max));
            let sum = match dx.map(|dx| dx.row(row)) {
                Some(dx) => {
                    let sum = sum_of_powers::<T, _, false>(dx, x, shift, None);
                    normalise::<T, _, false>(simd, dx, x, max, sum);
                    dx.set(label, dx.get(label) - T::ONE);
                    sum
                }
                None => fold::sum_in::<2, 1, _, _, _>(
                    simd,
                    x,
                    x.len(),
                    #[inline(always)]
                    |x, at| math::exp_nonpositive(x.load(at) - shift),
                ),
            };
            loss.set(row, 0, math::log(Vector::splat(simd, sum)).lanes()[0] - shifted);
        });
    });
    Ok(())
}
