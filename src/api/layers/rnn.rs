//! Recurrent networks.

use crate::api::forward;
pub use crate::base::settings::rnn::{Rnn, RnnCell, RnnSizes};
use crate::{Float, View, ViewMut};

forward! {
    layers:

    /// Runs the network over `x`, whose row `step · batch + sequence` has `input_size` columns. The
    /// same row of `y` gets the last layer's hidden states, the forward direction's first.
    ///
    /// `weights` is one row, as PyTorch's `parameters_to_vector(rnn.parameters())` gives it. `hx` and
    /// `cx` are the initial states, zeros by default, and `hy` and `cy` the final ones. Each is
    /// `state_rows × hidden_size`, by layer, direction and sequence; only an LSTM takes `cx` and `cy`.
    /// `reserve`, one row, is filled for [`rnn_grad`]. [`Rnn::sizes`] gives the extents.
    ///
    /// ```
    /// use rekern::layers::{self, Rnn, RnnCell};
    /// use rekern::{View, ViewMut};
    ///
    /// // h = relu(x + h / 2), over three steps of one sequence.
    /// let settings = Rnn::new(RnnCell::Relu, 3, 1, 1, 1);
    /// let (x, weights) = (View::column(&[4.0, 1.0, -2.0]), View::row(&[1.0, 0.5, 0.0, 0.0]));
    /// let mut y = [0.0; 3];
    /// layers::rnn(ViewMut::column(&mut y), None, None, None, x, None, None, weights, settings)?;
    /// assert_eq!(y, [4.0, 3.0, 0.0]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    #[expect(clippy::too_many_arguments)]
    pub fn rnn<T: Float>(
        y: ViewMut<T>,
        hy: Option<ViewMut<T>>,
        cy: Option<ViewMut<T>>,
        reserve: Option<ViewMut<T>>,
        x: View<T>,
        hx: Option<View<T>>,
        cx: Option<View<T>>,
        weights: View<T>,
        settings: Rnn,
    );

    /// Those gradients of [`rnn()`] that are asked for. `x`, `weights`, `reserve` and the settings are
    /// those of the forward call. `dhy` and `dcy` are zeros by default.
    #[expect(clippy::too_many_arguments)]
    pub fn rnn_grad<T: Float>(
        dx: Option<ViewMut<T>>,
        dhx: Option<ViewMut<T>>,
        dcx: Option<ViewMut<T>>,
        d_weights: Option<ViewMut<T>>,
        x: View<T>,
        weights: View<T>,
        reserve: View<T>,
        dy: View<T>,
        dhy: Option<View<T>>,
        dcy: Option<View<T>>,
        settings: Rnn,
    );
}
