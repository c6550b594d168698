//! Dropout.

use crate::api::forward;
pub use crate::base::settings::dropout::Dropout;
use crate::{Float, View, ViewMut};

forward! {
    layers:

    /// 0 where the mask drops a cell, and `x / (1 - probability)` elsewhere. `y` may be `x`.
    pub fn dropout<T: Float>(y: ViewMut<T>, x: View<T>, settings: Dropout);

    /// The gradient of [`dropout()`], whose mask it rebuilds from the same settings. `dx` may be `dy`.
    pub fn dropout_grad<T: Float>(dx: ViewMut<T>, dy: View<T>, settings: Dropout);
}
