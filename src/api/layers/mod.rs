//! Neural-network layers with their gradients, on the host.
//!
//! A tensor has a row for each sample, packed as its [`Shape`] says: NCHW for images. Every output is
//! overwritten. Settings come from `new` and have public fields, and later releases may add more.
//!
//! ```
//! use rekern::layers::{self, Conv, Shape, Window};
//! use rekern::{View, ViewMut};
//!
//! let settings = Conv::new(Shape::new(1, &[3])?, Window::new(&[2], &[1], &[0])?, 1);
//! let (x, filter) = (View::row(&[1.0, 2.0, 3.0]), View::row(&[1.0, 2.0]));
//! let mut y = vec![0.0; settings.output_shape()?.cols()];
//! layers::conv(ViewMut::row(&mut y), x, filter, settings)?;
//! assert_eq!(y, [5.0, 8.0]);
//! # Ok::<(), rekern::Error>(())
//! ```

mod conv;
mod dropout;
mod lrn;
mod pool;
mod rnn;

pub use conv::*;
pub use dropout::*;
pub use lrn::*;
pub use pool::*;
pub use rnn::*;

pub use crate::base::settings::shape::{Shape, Window};
