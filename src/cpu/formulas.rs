//! The mathematics of each element-wise operation. `map` does the rest.

use super::math;
use super::real::Real;
use super::vector::{Simd, Vector};

/// A function of `N` cells and `K` scalars.
pub trait Formula<const N: usize, const K: usize>: Copy + Sync {
    /// Whether an input may be a row, a column or one value to repeat.
    const BROADCASTS: bool;
    /// The arithmetic, as the number of further operands that would take as long to stream.
    const EFFORT: usize;
    /// Its name in `kernels/formulas.cuh`.
    #[cfg(feature = "cuda")]
    const KERNEL: &str;

    fn apply<T: Real, S: Simd>(
        cells: [Vector<T, S>; N],
        scalars: [Vector<T, S>; K],
    ) -> Vector<T, S>;
}

macro_rules! formulas {
    (broadcasts: $broadcasts:literal, effort: $effort:literal;
     $($name:ident[$($cell:ident),*]($($scalar:ident),*) = $body:expr;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Formula<{ count!($($cell)*) }, { count!($($scalar)*) }> for $name {
            const BROADCASTS: bool = $broadcasts;
            const EFFORT: usize = $effort;
            #[cfg(feature = "cuda")]
            const KERNEL: &str = stringify!($name);

            #[inline(always)]
            fn apply<T: Real, S: Simd>(
                [$($cell),*]: [Vector<T, S>; count!($($cell)*)],
                [$($scalar),*]: [Vector<T, S>; count!($($scalar)*)],
            ) -> Vector<T, S> {
                $body
            }
        }
    )*};
}

macro_rules! count {
    ($($name:ident)*) => { <[&str]>::len(&[$(stringify!($name)),*]) };
}

formulas! {
    broadcasts: true, effort: 0;
    Fill[](value) = value;
    Identity[x]() = x;
    Affine[x](scale, shift) = x.mul_add(scale, shift);
    Add[a, b](alpha, beta) = a.mul_add(alpha, b * beta);
    Mul[a, b]() = a * b;
    Div[a, b]() = a / b;
    Greater[a, b]() = a.gt(b).select(1.0, 0.0);
}

formulas! {
    broadcasts: false, effort: 0;
    Shrink[x](amount) = x.abs().lt(amount).select(0.0, x.gt(0.0).select(x - amount, x + amount));
    Mask[x, mask]() = mask.eq(0.0).select(0.0, x);
    Relu[x]() = x.gt(0.0).select(x, 0.0);
    ReluGrad[y, dy]() = y.gt(0.0).select(dy, 0.0);
    SigmoidGrad[y, dy]() = y * (1.0 - y) * dy;
    TanhGrad[y, dy]() = (1.0 - y) * (1.0 + y) * dy;
}

formulas! {
    broadcasts: false, effort: 6;
    Exp[x]() = math::exp(x);
    Log[x](lowest) = math::log(x.raise_to(lowest));
    Pow[x](exponent) = math::pow(x, exponent);
    Sigmoid[x]() = math::sigmoid(x);
    Tanh[x]() = math::tanh(x);
}
