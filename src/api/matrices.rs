//! Operations on whole rows and columns.

use super::forward;
use crate::{Float, Integer, Transpose, View, ViewMut};

forward! {
    softmax:

    /// `y = e^x / Σ e^x` along each row. `y` may be `x`.
    ///
    /// A -inf gets 0. A row with a NaN or +inf, or only -inf, is all NaN.
    pub fn softmax<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `dx = y · (dy - Σ y · dy)` along each row, where `y` is the output of [`softmax`].
    /// `dx` may be either input.
    pub fn softmax_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>);

    /// `y = x - ln Σ e^x` along each row. `y` may be `x`.
    pub fn log_softmax<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `dx = dy - e^y · Σ dy` along each row, where `y` is the output of [`log_softmax`].
    /// `dx` may be either input.
    pub fn log_softmax_grad<T: Float>(dx: ViewMut<T>, y: View<T>, dy: View<T>);
}

forward! {
    reduce:

    /// `y[j] = alpha · Σᵢ x[i][j] + beta · y[j]`, where `y` is one row. With `beta == 0`, `y` is not
    /// read.
    pub fn col_sum<T: Float>(y: ViewMut<T>, alpha: f64, x: View<T>, beta: f64);

    /// `index[i]` is the column of the first maximum in row `i`, skipping NaN, or -1 if there is none.
    pub fn argmax<T: Float, I: Integer>(index: ViewMut<I>, x: View<T>);
}

forward! {
    gather:

    /// `y[i] = x[indices[i]]`, row by row. An index out of range is an error.
    pub fn gather_rows<T: Float, I: Integer>(y: ViewMut<T>, x: View<T>, indices: View<I>);

    /// `y[i][j] = x[i][indices[j]]`, or `missing` where the index is out of range.
    pub fn gather_cols<T: Float, I: Integer>(y: ViewMut<T>, x: View<T>, indices: View<I>, missing: f64);

    /// Row `i` of `y` is the rows `i + offsets[k]` of `x` side by side, each clamped to the rows that
    /// `x` has. The last may be cut short.
    pub fn splice<T: Float, I: Integer>(y: ViewMut<T>, x: View<T>, offsets: View<I>);
}

forward! {
    gemm:

    /// `c = alpha · op(a) · op(b) + beta · c`. With `beta == 0`, `c` is not read.
    ///
    /// ```
    /// use rekern::{Transpose::{No, Yes}, View, ViewMut};
    ///
    /// let a = View::new(&[1.0, 2.0, 3.0, 4.0], 2, 2)?;
    /// let mut c = [0.0; 4];
    /// rekern::gemm(ViewMut::new(&mut c, 2, 2)?, 1.0, a, No, a, Yes, 0.0)?;
    /// assert_eq!(c, [5.0, 11.0, 11.0, 25.0]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn gemm<T: Float>(
        c: ViewMut<T>,
        alpha: f64,
        a: View<T>,
        trans_a: Transpose,
        b: View<T>,
        trans_b: Transpose,
        beta: f64,
    );
}
