//! A column times a row. It only passes over `c`, so tiles would cost more than they save.

use super::Small;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// So much of the row stays in the L1 cache.
const ROW_BYTES: usize = 8 << 10;

#[inline(always)]
pub fn suits<T: Real, R: Registers<T>>(&Small { n, k, b, c, .. }: &Small<T>) -> bool {
    k == 1 && n > 3 * R::LANES && (b.across, c.across) == (1, 1)
}

#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    isa.enable(
        #[inline(always)]
        move || {
            for cols in pieces(small.n, ROW_BYTES / size_of::<T>()) {
                let small = small.cols(cols.start, cols.len());
                if small.beta == T::ZERO { rows(isa, small, false) } else { rows(isa, small, true) }
            }
        },
    );
}

#[inline(always)]
fn rows<T: Real, R: Registers<T>>(isa: R, small: Small<T>, is_read: bool) {
    let Small { m, n, a, b, c, alpha, beta, .. } = small;
    for row in 0..m {
        // SAFETY: each vector, or the lanes of its mask, lies in the n cells of `b` and of this row.
        unsafe {
            let (factor, to) = (isa.splat(alpha * a.at(row, 0).read()), c.at(row, 0));
            let new = {
                #[inline(always)]
                |col: usize, mask: Option<R::Mask>| {
                    let load = {
                        #[inline(always)]
                        |from: *mut T| match mask {
                            Some(mask) => isa.load_or_nan(from, mask),
                            None => isa.load(from.add(col)),
                        }
                    };
                    match is_read {
                        true => {
                            isa.mul_add(factor, load(b.first), isa.mul(load(to), isa.splat(beta)))
                        }
                        false => isa.mul(factor, load(b.first)),
                    }
                }
            };
            let Some(last) = n.checked_sub(R::LANES) else {
                isa.store_masked(to, isa.first(n), new(0, Some(isa.first(n))));
                continue;
            };
            // The last vector overlaps the one before, as masks are slow, and so is computed first.
            let (tail, mut col) = (new(last, None), 0);
            while col + R::LANES < last {
                let pair = [new(col, None), new(col + R::LANES, None)];
                isa.store(to.add(col), pair[0]);
                isa.store(to.add(col + R::LANES), pair[1]);
                col += 2 * R::LANES;
            }
            if col < last {
                isa.store(to.add(col), new(col, None));
            }
            isa.store(to.add(last), tail);
        }
    }
}
