//! Operations on whole rows and columns.

use super::forward;
use crate::{Element, Float, Integer, Transpose, View, ViewMut};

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

    /// `y[i] = Σⱼ x[i][j]`, where `y` is a row or a column.
    pub fn row_sum<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `y[i] = Σⱼ a[i][j] · b[i][j]`, where `y` is a row or a column.
    pub fn row_dot<T: Float>(y: ViewMut<T>, a: View<T>, b: View<T>);

    /// `y[i]` is the maximum of row `i`, skipping NaN, or -inf if there is none.
    pub fn row_max<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `y[i] = (Σⱼ |x[i][j]|^p)^(1/p)`, or the greatest `|x[i][j]|` if `p` is infinite. `p` is
    /// positive. Nothing overflows on the way, and a row with a NaN gives NaN.
    pub fn row_norm<T: Float>(y: ViewMut<T>, x: View<T>, p: f64);

    /// `close[i]` is 1 if, all along row `i`, `a = b` or `|a - b| < absolute + relative · max(|a|, |b|)`,
    /// else 0. NaN is close to nothing. Neither tolerance is negative.
    pub fn row_close<T: Float, I: Integer>(
        close: ViewMut<I>,
        a: View<T>,
        b: View<T>,
        absolute: f64,
        relative: f64,
    );

    /// `y[j] = alpha · Σᵢ x[i][j] + beta · y[j]`, where `y` is one row. With `beta == 0`, `y` is not
    /// read.
    pub fn col_sum<T: Float>(y: ViewMut<T>, alpha: f64, x: View<T>, beta: f64);

    /// `y[j]` is the population variance of column `j`, where `y` is one row. With no rows it is NaN.
    pub fn col_var<T: Float>(y: ViewMut<T>, x: View<T>);

    /// `index[i]` is the column of the first maximum in row `i`, skipping NaN, or -1 if there is none.
    /// It also skips the cells where `mask` is 0.
    ///
    /// ```
    /// use rekern::{View, ViewMut};
    ///
    /// let (scores, allowed) = (View::row(&[1.0, 9.0, 5.0]), View::row(&[1.0, 0.0, 1.0]));
    /// let mut best = [0_i32];
    /// rekern::argmax(ViewMut::row(&mut best), scores, Some(allowed))?;
    /// assert_eq!(best, [2]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn argmax<T: Float, I: Integer>(index: ViewMut<I>, x: View<T>, mask: Option<View<T>>);
}

forward! {
    transpose:

    /// `y[j][i] = x[i][j]`, bit for bit.
    pub fn transpose<T: Element>(y: ViewMut<T>, x: View<T>);
}

forward! {
    gather:

    /// `y[i] = x[indices[i]]`, row by row. An index out of range is an error.
    pub fn gather_rows<T: Element, I: Integer>(y: ViewMut<T>, x: View<T>, indices: View<I>);

    /// `y[indices[i]] += alpha · x[i]`, row by row and in order. Indices may repeat.
    pub fn scatter_add_rows<T: Float, I: Integer>(y: ViewMut<T>, alpha: f64, x: View<T>, indices: View<I>);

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
