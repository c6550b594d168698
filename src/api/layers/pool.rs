//! Max and average pooling.

use crate::api::forward;
pub use crate::base::settings::pool::{Pool, PoolMode};
use crate::{Float, View, ViewMut};

forward! {
    layers:

    /// The maximum or the mean of each window of each channel.
    ///
    /// ```
    /// use rekern::layers::{self, Pool, PoolMode, Shape, Window};
    /// use rekern::{View, ViewMut};
    ///
    /// let window = Window::new(&[2], &[2], &[1])?;
    /// let settings = Pool::new(Shape::new(1, &[4])?, window, PoolMode::Average);
    /// let mut y = [0.0; 3];
    /// layers::pool(ViewMut::row(&mut y), View::row(&[1.0, 2.0, 4.0, 8.0]), settings)?;
    /// assert_eq!(y, [1.0, 3.0, 8.0]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn pool<T: Float>(y: ViewMut<T>, x: View<T>, settings: Pool);

    /// The gradient of [`pool()`] at its input `x`: each `dy` goes to its window's first maximum, or in
    /// equal shares to its window's cells.
    pub fn pool_grad<T: Float>(dx: ViewMut<T>, x: View<T>, dy: View<T>, settings: Pool);
}
