//! Element-wise operations. Each overwrites its output, which may be one of its inputs.

use super::forward;
use crate::{Element, Float, View, ViewMut};

forward! {
    elementwise:

    /// `y = value`
    pub fn fill<T: Float>(y: ViewMut<T>, value: f64);

    /// `y = x`, bit for bit. `x` may be a row, a column or one value to repeat.
    pub fn copy<T: Element>(y: ViewMut<T>, x: View<T>);

    /// `y = scale · x + shift`. `x` may be a row, a column or one value to repeat.
    pub fn affine<T: Float>(y: ViewMut<T>, x: View<T>, scale: f64, shift: f64);

    /// `y = alpha · a + beta · b`. Each input may be a row, a column or one value to repeat.
    /// With `beta == 0`, `b` is not read.
    ///
    /// ```
    /// use rekern::{View, ViewMut};
    ///
    /// let mut values = [1.0_f32, 2.0, 3.0, 4.0];
    /// let y = ViewMut::new(&mut values, 2, 2)?;
    /// rekern::add(y, 1.0, View::row(&[10.0, 20.0]), 1.0, y.as_view())?;
    /// assert_eq!(values, [11.0, 22.0, 13.0, 24.0]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn add<T: Float>(y: ViewMut<T>, alpha: f64, a: View<T>, beta: f64, b: View<T>);

    /// `y = a · b`. Each input may be a row, a column or one value to repeat.
    pub fn mul<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>);

    /// `y = a / b`. Each input may be a row, a column or one value to repeat.
    pub fn div<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>);

    /// `y` is 1 where `a > b`, else 0. Each input may be a row, a column or one value to repeat.
    pub fn greater<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>);

    /// Moves `x` towards 0 by `amount`, stopping at 0: the step of L1 regularisation.
    pub fn shrink<T: Float>(y: ViewMut<T>, x: View<T>, amount: f64);

    /// `y` is 0 where `mask` is 0, else `x`. The mask holds `T` or `f32`.
    pub fn mask<T: Float, M: Float>(y: ViewMut<T>, x: View<T>, mask: View<M>);

    /// `y = e^x`
    pub fn exp<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `y = ln(max(x, lowest))`. A NaN stays NaN. `f64::NEG_INFINITY` clamps nothing.
    pub fn log<T: Float>(y: ViewMut<T>, x: View<T>, lowest: f64);

    /// `y = x^exponent`, with the special cases of `powf`. The exponent is first rounded to `T`.
    pub fn pow<T: Float>(y: ViewMut<T>, x: View<T>, exponent: f64);

    /// `y = 1 / (1 + e^-x)`
    pub fn sigmoid<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `dx = y · (1 - y) · dy`, where `y` is the output of [`sigmoid`].
    pub fn sigmoid_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>);

    /// `y = tanh x`
    pub fn tanh<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `dx = (1 - y²) · dy`, where `y` is the output of [`tanh`].
    pub fn tanh_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>);

    /// `y` is `x` where `x > 0`, else 0, for NaN too.
    pub fn relu<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `dx` is `dy` where `y > 0`, else 0, where `y` is the output of [`relu`].
    pub fn relu_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>);
}
