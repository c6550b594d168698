//! A column times a row. It only passes over `c`, so tiles would cost more than they save.

use super::product::Product;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// `b` must be stored as a row.
pub fn multiply<T: Real, R: Registers<T>>(isa: R, product: &Product<T>) {
    let [m, n, _] = product.shape();
    // So much of the row stays in the L1 cache.
    pieces(n, (8 << 10) / size_of::<T>()).for_each(|cols| in_rows(isa, &product.block(0..m, cols)));
}

fn in_rows<T: Real, R: Registers<T>>(isa: R, &Product { c, alpha, a, b, beta }: &Product<T>) {
    let (b, cols) = (b.stored, c.cols());
    assert!(b.cols() == cols);
    let update = {
        #[inline(always)]
        move |old: Option<R::Vector>, factor, b| match old {
            Some(old) => isa.mul_add(factor, b, isa.mul(old, isa.splat(beta))),
            None => isa.mul(factor, b),
        }
    };
    isa.enable(
        #[inline(always)]
        move || {
            let (whole, tail, is_read) =
                (cols / R::LANES, isa.first(cols % R::LANES), beta != T::ZERO);
            for row in 0..c.rows() {
                let factor = isa.splat(alpha * a.get(row, 0));
                let (mut to, mut from) = (c.address_of(row).cast_mut(), b.as_ptr());
                // SAFETY: both rows have `whole` vectors, and then the lanes of `tail`.
                unsafe {
                    for _ in 0..whole {
                        let old = if is_read { Some(isa.load(to)) } else { None };
                        isa.store(to, update(old, factor, isa.load(from)));
                        (to, from) = (to.add(R::LANES), from.add(R::LANES));
                    }
                    if cols % R::LANES > 0 {
                        let old = if is_read { Some(isa.load_masked(to, tail)) } else { None };
                        isa.store_masked(
                            to,
                            tail,
                            update(old, factor, isa.load_masked(from, tail)),
                        );
                    }
                }
            }
        },
    );
}
