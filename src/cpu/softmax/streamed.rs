//! A matrix that outgrows the cache. The powers wait on the stack, so the output is written only once.

use super::{WORK, lead, loose_max, sum_of_powers};
use crate::cpu::grid::{Grid, Row};
use crate::cpu::isa::with_simd;
use crate::cpu::real::Real;
use crate::cpu::scratch::Stack;
use crate::cpu::vector::Vector;
use crate::cpu::{far, fold, math, memory, pool};

/// The most powers that can wait. Log-softmax keeps none.
const ROOM: usize = 8192;

pub fn suits<T: Real, const LOG: bool>(y: Grid<T>, x: Grid<T>) -> bool {
    y.as_ptr() != x.as_ptr() && far::worth_streaming(y, 2 * y.bytes()) && (LOG || y.cols() <= ROOM)
}

pub fn forward<T: Real, const LOG: bool>(y: Grid<T>, x: Grid<T>) {
    pool::for_ranges(x.rows(), fold::row_work::<T>(x.cols(), WORK), |rows| {
        let mut room = Stack::<T, ROOM>::new();
        let powers = Row::over(room.zeroed(if LOG { 0 } else { x.cols() }));
        with_simd!(|simd| for row in rows {
            let leads = Some([0, lead(x.row_range(row..row + 1))]);
            let (y, x) = (y.row(row), x.row(row).first(y.cols()));
            let powers = if LOG { x } else { powers.first(x.len()) };
            let max = Vector::splat(simd, loose_max(simd, x));
            let sum = Vector::splat(simd, sum_of_powers::<T, _, LOG>(powers, x, max, leads));
            let by = if LOG { math::log(sum) } else { 1.0 / sum };
            far::stream(
                simd,
                y,
                |_| (),
                #[inline(always)]
                |at| if LOG { (x.load(at) - max) - by } else { powers.load(at) * by },
            );
        });
        memory::end_streaming();
    });
}
