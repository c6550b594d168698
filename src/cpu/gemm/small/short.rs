//! A packed matrix of a few columns times a vector, as in geometry. It is a plain loop, for which the
//! compiler knows the best shuffles on each processor.

use super::Small;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// As always here, the matrix is `b`, and is transposed.
#[inline(always)]
pub fn suits<T: Real>(&Small { m, k, a, b, c, .. }: &Small<T>) -> bool {
    m == 1 && k <= 4 && (a.across, b.down, b.across, c.across) == (1, 1, k, 1)
}

#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    match small.k {
        1 => isa.enable(
            #[inline(always)]
            move || sized::<T, 1>(small),
        ),
        2 => isa.enable(
            #[inline(always)]
            move || sized::<T, 2>(small),
        ),
        3 => isa.enable(
            #[inline(always)]
            move || sized::<T, 3>(small),
        ),
        _ => isa.enable(
            #[inline(always)]
            move || sized::<T, 4>(small),
        ),
    }
}

#[inline(always)]
fn sized<T: Real, const K: usize>(small: &Small<T>) {
    let &Small { n, a, b, c, alpha, beta, .. } = small;
    // SAFETY: `a` is a row of K cells, `b` has n columns of K, and `c` is a row of n.
    unsafe {
        let row = a.first.cast::<[T; K]>().read();
        let dot = |col: usize| {
            let column = b.first.add(col * K);
            alpha
                * (1..K).fold(row[0] * column.read(), |sum, term| {
                    sum + row[term] * column.add(term).read()
                })
        };
        if beta == T::ZERO {
            (0..n).for_each(|col| c.first.add(col).write(dot(col)));
        } else {
            (0..n)
                .for_each(|col| c.first.add(col).write(dot(col) + beta * c.first.add(col).read()));
        }
    }
}
