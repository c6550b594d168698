//! Element-wise steps with a second output or a fourth input, which the `map` engine does not take.

use crate::base::error::Result;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, IndicesMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, for_vectors, math};

pub fn two_slopes<T: Real>(
    y: GridMut<T>,
    [signs, x]: [Grid<T>; 2],
    slopes: [Grid<T>; 2],
) -> Result<()> {
    let views = (y, [signs, x], Whole(slopes));
    parallel::for_rows(
        views,
        y.rows(),
        3 * y.row_bytes(),
        |_, (y, [signs, x], Whole([up, down]))| {
            with_simd!(|simd| for row in 0..y.rows() {
                y.row(row).write_with(
                    simd,
                    #[inline(always)]
                    |at| {
                        let is_up = signs.row(row).load(at).gt(0.0);
                        is_up.select(up.row(0).load(at), down.row(0).load(at)) * x.row(row).load(at)
                    },
                );
            });
        },
    );
    Ok(())
}

pub fn limit_and_mark<T: Real>(
    y: GridMut<T>,
    marks: GridMut<f32>,
    limit: f64,
    sign: f64,
) -> Result<()> {
    let (limit, sign) = (T::of(sign * limit), T::of(sign));
    with_simd!(move |_simd| for row in 0..y.rows() {
        let (y, marks) = (y.row(row), marks.row(row).first(y.cols()));
        for col in 0..y.len() {
            // Keeping the old cell would compile to a masked store, which is slow.
            let cell = sign * y.get(col);
            y.set(col, sign * if cell > limit { limit } else { cell });
            marks.set(col, (cell > limit).into());
        }
    });
    Ok(())
}

pub fn log_or_flag<T: Real>(y: GridMut<T>, flag: GridMut<T>) -> Result<()> {
    with_simd!(|simd| for y in (0..y.rows()).map(|row| y.row(row)) {
        for_vectors!(at: T, simd, 0..y.len() => {
            let (cells, is_negative) = (y.load(at), y.load(at).lt(0.0));
            if is_negative.first().is_some() {
                flag.set(0, 0, T::ONE);
            }
            y.store(at, is_negative.select(cells, math::log(cells)))
        });
    });
    Ok(())
}

pub fn l1_step<T: Real>(
    weights: GridMut<T>,
    gradient: GridMut<T>,
    l1: f64,
    rate: f64,
) -> Result<()> {
    let (shape, work) = ([weights.rows(), weights.cols()], 4 * size_of::<T>());
    parallel::for_tiles([weights, gradient], shape, work, |_, _, [weights, gradient]| {
        with_simd!(|simd| for row in 0..weights.rows() {
            let (weights, gradient) = (weights.row(row), gradient.row(row));
            for_vectors!(at: T, simd, 0..weights.len() => {
                let (weight, slope) = (weights.load(at), gradient.load(at));
                let pull = weight.lt(0.0).select(-l1, l1);
                let (was_above, is_above) = (weight.gt(0.0), (weight - slope * rate - pull).gt(0.0));
                let crosses = (was_above & !is_above | is_above & !was_above) & !weight.eq(0.0);
                weights.store(at, weight.eq(0.0).select(weight, crosses.select(0.0, weight - pull)));
                gradient.store(at, crosses.select(0.0, slope))
            });
        });
    });
    Ok(())
}

pub fn scale_by_share(
    y: FloatsMut,
    flag: IndicesMut,
    counts: Floats,
    [target, most, total]: [f64; 3],
) -> Result<()> {
    y.fill(|row, col| match (y.get(row, col), counts.get(row, col) / total) {
        (y, share) if !(0.0..1.01).contains(&share) && !share.is_nan() => {
            flag.set(0, 1);
            y
        }
        (y, share) if share < target => y / (target / share).min(most),
        (y, share) if share > target => y * (share / target).min(most),
        (y, _) => y,
    });
    Ok(())
}
