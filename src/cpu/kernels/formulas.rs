//! The mathematics of each element-wise operation. The `map` engine does the rest.

use crate::cpu::engines::map::Formula;
use crate::cpu::simd::{Real, Simd, Vector, math};

/// Each line is `Name[cells](scalars) = expression;`. Those under a list of [`Formula`]'s flags get them.
macro_rules! formulas {
    ($($flags:tt { $($name:ident $cells:tt $scalars:tt = $body:expr;)* })*) => {
        $($(formulas!(@one $flags $name $cells $scalars $body);)*)*
    };
    (@count $($name:ident)*) => { <[&str]>::len(&[$(stringify!($name)),*]) };
    (@one [$($flag:ident),*] $name:ident [$($cell:ident),*] ($($scalar:ident),*) $body:expr) => {
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Formula<{ formulas!(@count $($cell)*) }, { formulas!(@count $($scalar)*) }> for $name {
            const NAME: &str = stringify!($name);
            $(const $flag: bool = true;)*

            #[inline(always)]
            fn apply<T: Real, S: Simd>(
                [$($cell),*]: [Vector<T, S>; formulas!(@count $($cell)*)],
                [$($scalar),*]: [Vector<T, S>; formulas!(@count $($scalar)*)],
            ) -> Vector<T, S> {
                $body
            }
        }
    };
}

formulas! {
    [BROADCASTS, SHORT_ROWS, STREAMS] {
        Fill[](value) = value;
        Identity[x]() = x;
        Affine[x](scale, shift) = x.mul_add(scale, shift);
        Add[a, b](alpha, beta) = a.mul_add(alpha, b * beta);
        Mul[a, b]() = a * b;
        Div[a, b]() = a / b;
        Greater[a, b]() = a.gt(b).select(1.0, 0.0);
    }
    [SHORT_ROWS, STREAMS] {
        Shrink[x](amount) = x.abs().lt(amount).select(0.0, x.gt(0.0).select(x - amount, x + amount));
        Mask[x, mask]() = mask.eq(0.0).select(0.0, x);
        Relu[x]() = x.gt(0.0).select(x, 0.0);
        ReluGrad[y, dy]() = y.gt(0.0).select(dy, 0.0);
        SigmoidGrad[y, dy]() = y * (1.0 - y) * dy;
        TanhGrad[y, dy]() = (1.0 - y) * (1.0 + y) * dy;
    }
    [COSTLY, SHORT_ROWS, STREAMS] {
        Exp[x]() = math::exp(x);
        Log[x](lowest) = math::log(x.raise_to(lowest));
        Sigmoid[x]() = math::sigmoid(x);
        Tanh[x]() = math::tanh(x);
    }
    [COSTLY] {
        Pow[x](exponent) = math::pow(x, exponent);
        PowOfSize[x](exponent, below_zero) = math::pow(x.abs(), exponent) * x.lt(0.0).select(below_zero, 1.0);
        ExpWithin[x](low, high) = math::exp(x.ge(low).select(x.gt(high).select(high, x), low));
        ExpThenLinear[x]() = x.lt(0.0).select(math::exp_nonpositive(x), x + 1.0);
        Softplus[x](linear_from) = x.ge(linear_from).select(x, math::log_1p(math::exp(x)));
    }
    [BROADCASTS] {
        AddProduct[y, a, b](alpha, beta) = (a * alpha).mul_add(b, beta.eq(0.0).select(-0.0, y * beta));
    }
    [] {
        Max[a, b]() = (b.gt(a) | !a.eq(a)).select(b, a);
        Min[a, b]() = (b.lt(a) | !a.eq(a)).select(b, a);
        AtLeast[x](low) = x.gt(low).select(x, low);
        AtMost[x](high) = x.lt(high).select(x, high);
        Clamp[x](low, high) = x.lt(low).select(low, x.gt(high).select(high, x));
        Reciprocal[x]() = 1.0 / x;
        Step[x]() = x.gt(0.0).select(1.0, 0.0);
        Equal[a, b]() = a.eq(b).select(1.0, 0.0);
        Replace[x](old, new) = x.eq(old).select(new, x);
        AwayFromZero[x](least) = x.abs().ge(least).select(x, x.ge(0.0).select(least, -least));
        MulDiv[a, b, c]() = c.eq(0.0).select(a, a * b / c);
        SubtractExcess[y, x](limit, scale) =
            x.lt(-limit).select(y - (x + limit) * scale, x.gt(limit).select(y - (x - limit) * scale, y));
    }
}
