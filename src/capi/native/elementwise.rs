//! Element-wise operations.

use super::export;
use super::types::rk_matrix;
use crate::ops::elementwise as ops;

export! {
    short rows:

    /// Overwrites y with `value`.
    fn rk_fill(y: rk_matrix, value: f64) => ops::fill;

    /// Overwrites y with x, bit for bit, in any `dtype`. x broadcasts.
    fn rk_copy(y: rk_matrix, x: rk_matrix) => ops::copy;

    /// Overwrites y with scale * x + shift. x broadcasts.
    fn rk_affine(y: rk_matrix, x: rk_matrix, scale: f64, shift: f64) => ops::affine;

    /// Overwrites y with alpha * a + beta * b. a and b broadcast. With beta = 0, b is not read.
    fn rk_add(y: rk_matrix, alpha: f64, a: rk_matrix, beta: f64, b: rk_matrix) => ops::add;

    /// Overwrites y with a * b, cell by cell. a and b broadcast.
    fn rk_mul(y: rk_matrix, a: rk_matrix, b: rk_matrix) => ops::mul;

    /// Overwrites y with a / b, cell by cell. a and b broadcast.
    fn rk_div(y: rk_matrix, a: rk_matrix, b: rk_matrix) => ops::div;

    /// Overwrites y with 1 where a > b, else 0. a and b broadcast.
    fn rk_greater(y: rk_matrix, a: rk_matrix, b: rk_matrix) => ops::greater;

    /// Overwrites y with x moved towards 0 by `amount`, stopping at 0. One shape.
    fn rk_shrink(y: rk_matrix, x: rk_matrix, amount: f64) => ops::shrink;

    /// Overwrites y with 0 where the mask is 0, else x. One shape; the mask may always be `RK_F32`.
    fn rk_mask(y: rk_matrix, x: rk_matrix, mask: rk_matrix) => ops::mask;

    /// Overwrites y with e^x. One shape.
    fn rk_exp(y: rk_matrix, x: rk_matrix) => ops::exp;

    /// Overwrites y with ln(max(x, lowest)); -INFINITY clamps nothing. NaN stays NaN. One shape.
    fn rk_log(y: rk_matrix, x: rk_matrix, lowest: f64) => ops::log;

    /// Overwrites y with x^exponent, with the special cases of C's `pow`. The exponent is first
    /// rounded to the type of x. One shape.
    fn rk_pow(y: rk_matrix, x: rk_matrix, exponent: f64) => ops::pow;

    /// Overwrites y with 1 / (1 + e^-x). One shape.
    fn rk_sigmoid(y: rk_matrix, x: rk_matrix) => ops::sigmoid;

    /// Overwrites dx with y * (1 - y) * dy, where y is the output of `rk_sigmoid`. One shape.
    fn rk_sigmoid_grad(dx: rk_matrix, y: rk_matrix, dy: rk_matrix) => ops::sigmoid_grad;

    /// Overwrites y with tanh x. One shape.
    fn rk_tanh(y: rk_matrix, x: rk_matrix) => ops::tanh;

    /// Overwrites dx with (1 - y^2) * dy, where y is the output of `rk_tanh`. One shape.
    fn rk_tanh_grad(dx: rk_matrix, y: rk_matrix, dy: rk_matrix) => ops::tanh_grad;

    /// Overwrites y with x where x > 0, else 0, for NaN too. One shape.
    fn rk_relu(y: rk_matrix, x: rk_matrix) => ops::relu;

    /// Overwrites dx with dy where y > 0, else 0, where y is the output of `rk_relu`. One shape.
    fn rk_relu_grad(dx: rk_matrix, y: rk_matrix, dy: rk_matrix) => ops::relu_grad;
}
