//! The operators, on values and on references. A value on the left lends its memory to the result.

use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{Matrix, Vector, or_panic};
use crate::{Float, ViewMut};

/// Implements an operator for each pair of left and right types. `$body` takes both by reference.
macro_rules! binary {
    ($trait:ident::$method:ident -> $output:ty; $($left:ty, $right:ty;)* |$a:ident, $b:ident| $body:expr) => {$(
        impl<T: Float> $trait<$right> for $left {
            type Output = $output;

            #[track_caller]
            fn $method(self, other: $right) -> $output {
                let ($a, $b) = (&self, &other);
                or_panic($body)
            }
        }
    )*};
}

macro_rules! sum {
    ($type:ident, $trait:ident::$method:ident, $assign:ident::$update:ident, $checked:ident, $sign:literal) => {
        binary!($trait::$method -> $type<T>; &$type<T>, &$type<T>; &$type<T>, $type<T>; |a, b| a.$checked(b));
        sum!(@owned $type, $type<T>, $trait::$method, $assign::$update, $sign);
        sum!(@owned $type, &$type<T>, $trait::$method, $assign::$update, $sign);
    };
    (@owned $type:ident, $right:ty, $trait:ident::$method:ident, $assign:ident::$update:ident, $sign:literal) => {
        impl<T: Float> $assign<$right> for $type<T> {
            #[track_caller]
            fn $update(&mut self, other: $right) {
                or_panic(self.accumulate($sign, &other));
            }
        }

        impl<T: Float> $trait<$right> for $type<T> {
            type Output = Self;

            #[track_caller]
            fn $method(mut self, other: $right) -> Self {
                self.$update(other);
                self
            }
        }
    };
}

fn scale<T: Float>(elements: &mut [T], factor: f64) {
    let y = ViewMut::row(elements);
    or_panic(crate::affine(y, y.as_view(), factor, 0.0));
}

macro_rules! scaling {
    ($type:ident, $operand:ty, |$x:ident| $owned:expr) => {
        impl<T: Float> Mul<T> for $operand {
            type Output = $type<T>;

            fn mul(self, factor: T) -> $type<T> {
                let $x = self;
                let mut product = $owned;
                product *= factor;
                product
            }
        }

        impl<T: Float> Neg for $operand {
            type Output = $type<T>;

            fn neg(self) -> $type<T> {
                let $x = self;
                let mut negated = $owned;
                scale(negated.as_mut_slice(), -1.0);
                negated
            }
        }
    };
}

/// The orphan rule allows a scalar on the left only for a named type.
macro_rules! scalar_first {
    ($($scalar:ty, $operand:ty;)*) => {$(
        impl<'a> Mul<$operand> for $scalar {
            type Output = <$operand as Mul<$scalar>>::Output;

            fn mul(self, operand: $operand) -> Self::Output {
                operand * self
            }
        }
    )*};
}

macro_rules! linear {
    ($($type:ident),*) => {$(
        sum!($type, Add::add, AddAssign::add_assign, checked_add, 1.0);
        sum!($type, Sub::sub, SubAssign::sub_assign, checked_sub, -1.0);
        scaling!($type, $type<T>, |x| x);
        scaling!($type, &$type<T>, |x| x.clone());
        scalar_first!(f32, $type<f32>; f32, &'a $type<f32>; f64, $type<f64>; f64, &'a $type<f64>;);

        impl<T: Float> MulAssign<T> for $type<T> {
            fn mul_assign(&mut self, factor: T) {
                scale(self.as_mut_slice(), factor.into());
            }
        }
    )*};
}

linear!(Matrix, Vector);

macro_rules! product {
    ($($type:ident: $checked:ident),*) => {$(
        binary! {
            Mul::mul -> $type<T>;
            Matrix<T>, $type<T>; Matrix<T>, &$type<T>; &Matrix<T>, $type<T>; &Matrix<T>, &$type<T>;
            |a, b| a.$checked(b)
        }
    )*};
}

product!(Matrix: checked_mul, Vector: checked_mul_vector);
