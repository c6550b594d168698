//! What training needs beside the layers: initial weights, biases and a loss.

use super::forward;
use crate::{Float, Integer, View, ViewMut};

forward! {
    random:

    /// Fills `y`, on the host, with values spread evenly from `low` to `high`. They depend only on the
    /// seed, the type and each cell's number, counted row by row. Give each matrix its own seed.
    pub fn uniform<T: Float>(y: ViewMut<T>, low: f64, high: f64, seed: u64);

    /// As [`uniform`], for a normal distribution with this mean and standard deviation.
    pub fn normal<T: Float>(y: ViewMut<T>, mean: f64, deviation: f64, seed: u64);
}

forward! {
    bias:

    /// `y = x + bias[channel]`, where `bias` is one row, and each row of `x` holds the channels one after
    /// the other, all of one length. `y` may be `x`.
    pub fn bias<T: Float>(y: ViewMut<T>, x: View<T>, bias: View<T>);

    /// The gradient of [`bias`] for the bias: each channel's sum over all rows of `dy`.
    pub fn bias_grad<T: Float>(d_bias: ViewMut<T>, dy: View<T>);
}

forward! {
    softmax:

    /// `loss[i] = -ln softmax(x[i])[labels[i]]`. `dx` gets each row's gradient, and may be `x`. Both are 0 for
    /// a row with the label [`IGNORE_LABEL`](crate::IGNORE_LABEL), such as padding, whatever it holds.
    ///
    /// ```
    /// use rekern::{View, ViewMut};
    ///
    /// let (mut loss, mut dx) = ([0.0_f32], [0.0; 2]);
    /// let (x, labels) = (View::row(&[3.0, 3.0]), View::row(&[1_i32]));
    /// rekern::cross_entropy(ViewMut::row(&mut loss), Some(ViewMut::row(&mut dx)), x, labels)?;
    /// assert!((loss[0] - 2_f32.ln()).abs() < 1e-6);
    /// assert_eq!(dx, [0.5, -0.5]);
    ///
    /// let padding = View::row(&[rekern::IGNORE_LABEL]);
    /// rekern::cross_entropy(ViewMut::row(&mut loss), Some(ViewMut::row(&mut dx)), x, padding)?;
    /// assert_eq!((loss, dx), ([0.0], [0.0; 2]));
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn cross_entropy<T: Float, I: Integer>(
        loss: ViewMut<T>,
        dx: Option<ViewMut<T>>,
        x: View<T>,
        labels: View<I>,
    );
}
