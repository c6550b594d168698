//! Convolution.

use crate::api::forward;
pub use crate::base::settings::conv::Conv;
use crate::{Float, View, ViewMut};

forward! {
    layers:

    /// `y[f][o] = Σ filter[f][c][t] · x[c][o · stride + t · dilation - padding]`, over the channels `c` of
    /// the filter's group and the window's cells `t`. `filter` has a row for each filter.
    pub fn conv<T: Float>(y: ViewMut<T>, x: View<T>, filter: View<T>, settings: Conv);

    /// The gradient of [`conv()`] for its input.
    pub fn conv_grad_data<T: Float>(dx: ViewMut<T>, filter: View<T>, dy: View<T>, settings: Conv);

    /// The gradient of [`conv()`] for its filter, summed over the samples.
    pub fn conv_grad_filter<T: Float>(d_filter: ViewMut<T>, x: View<T>, dy: View<T>, settings: Conv);
}
