//! Recurrent networks.

use crate::api::{Argument, forward};
use crate::base::settings::rnn::Batch;
pub use crate::base::settings::rnn::{Rnn, RnnCell, RnnSizes};
use crate::{Float, View, ViewMut};

impl<'a> Argument<Batch<'a>> for Rnn {
    fn named(self, _: &'static str) -> Batch<'a> {
        Batch { net: self, lengths: None }
    }
}

impl<'a> Argument<Batch<'a>> for (Rnn, &'a [usize]) {
    fn named(self, _: &'static str) -> Batch<'a> {
        Batch { net: self.0, lengths: Some(self.1) }
    }
}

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

    /// As [`rnn()`], with the steps of each sequence beside the settings. Past a sequence's end, `x` is
    /// ignored and `y` is 0. Its final state is that of its own last step, where its reverse direction
    /// starts.
    ///
    /// ```
    /// use rekern::layers::{self, Rnn, RnnCell};
    /// use rekern::{View, ViewMut};
    ///
    /// let settings = (Rnn::new(RnnCell::Relu, 3, 1, 1, 1), &[2][..]);
    /// let (x, weights) = (View::column(&[4.0, 1.0, 9.0]), View::row(&[1.0, 0.5, 0.0, 0.0]));
    /// let (mut y, mut last) = ([0.0; 3], [0.0]);
    /// let (out, hy) = (ViewMut::column(&mut y), Some(ViewMut::row(&mut last)));
    /// layers::ragged_rnn(out, hy, None, None, x, None, None, weights, settings)?;
    /// assert_eq!((y, last), ([4.0, 3.0, 0.0], [3.0]));
    /// # Ok::<(), rekern::Error>(())
    /// ```
    #[expect(clippy::too_many_arguments)]
    pub fn ragged_rnn<T: Float>(
        y: ViewMut<T>,
        hy: Option<ViewMut<T>>,
        cy: Option<ViewMut<T>>,
        reserve: Option<ViewMut<T>>,
        x: View<T>,
        hx: Option<View<T>>,
        cx: Option<View<T>>,
        weights: View<T>,
        settings: (Rnn, &[usize]),
    );

    /// As [`rnn_grad`], for [`ragged_rnn`]. Past a sequence's end, `dy` is ignored and `dx` is 0.
    #[expect(clippy::too_many_arguments)]
    pub fn ragged_rnn_grad<T: Float>(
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
        settings: (Rnn, &[usize]),
    );
}
