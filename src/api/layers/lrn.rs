//! Local response normalisation.

use crate::api::forward;
pub use crate::base::settings::lrn::Lrn;
use crate::{Float, View, ViewMut};

forward! {
    layers:

    /// `y = x · (k + alpha / n · Σ x²)^-beta`, over `n` neighbouring channels. `y` may be `x`.
    pub fn lrn<T: Float>(y: ViewMut<T>, x: View<T>, settings: Lrn);

    /// The gradient of [`lrn()`] at its input `x`. `dx` may be `x` or `dy`.
    pub fn lrn_grad<T: Float>(dx: ViewMut<T>, x: View<T>, dy: View<T>, settings: Lrn);
}
