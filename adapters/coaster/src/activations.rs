//! Activations and softmax. In their gradients, Coaster's `x` and `x_diff` are the forward output and
//! its gradient, which are `y` and `dy` here.

use coaster::SharedTensor;
use coaster_nn::{
    LogSoftmax, Relu, ReluPointwise, Sigmoid, SigmoidPointwise, Softmax, Tanh, TanhPointwise,
};
use rekern::{Float, ViewMut};

use crate::tensors::{flat, samples};
use crate::{Rekern, Result, refused};

macro_rules! activation {
    ($trait:ident: $forward:ident, $grad:ident; $pointwise:ident: $in_place:ident, $grad_in_place:ident) => {
        impl<T: Float> $trait<T> for Rekern {
            fn $forward(&self, x: &SharedTensor<T>, y: &mut SharedTensor<T>) -> Result {
                let x = self.input(x, flat)?;
                rekern::$forward(self.output(y, flat)?, x).map_err(refused)
            }

            fn $grad(
                &self,
                y: &SharedTensor<T>,
                dy: &SharedTensor<T>,
                _x: &SharedTensor<T>,
                dx: &mut SharedTensor<T>,
            ) -> Result {
                let (y, dy) = (self.input(y, flat)?, self.input(dy, flat)?);
                rekern::$grad(self.output(dx, flat)?, y, dy).map_err(refused)
            }
        }

        impl<T: Float> $pointwise<T> for Rekern {
            fn $in_place(&self, x: &mut SharedTensor<T>) -> Result {
                let x = ViewMut::row(self.values_mut(x)?);
                rekern::$forward(x, x.as_view()).map_err(refused)
            }

            fn $grad_in_place(&self, y: &SharedTensor<T>, dy: &mut SharedTensor<T>) -> Result {
                let dy = ViewMut::row(self.values_mut(dy)?);
                rekern::$grad(dy, self.input(y, flat)?, dy.as_view()).map_err(refused)
            }
        }
    };
}

activation!(Sigmoid: sigmoid, sigmoid_grad; SigmoidPointwise: sigmoid_pointwise, sigmoid_pointwise_grad);
activation!(Relu: relu, relu_grad; ReluPointwise: relu_pointwise, relu_pointwise_grad);
activation!(Tanh: tanh, tanh_grad; TanhPointwise: tanh_pointwise, tanh_pointwise_grad);

/// As on Coaster's CUDA back end, a tensor of one or three axes is a single sample.
fn distributions(extents: &[usize]) -> (usize, usize) {
    if matches!(extents.len(), 1 | 3) { flat(extents) } else { samples(extents) }
}

macro_rules! softmax {
    ($trait:ident: $forward:ident, $grad:ident) => {
        impl<T: Float> $trait<T> for Rekern {
            fn $forward(&self, x: &SharedTensor<T>, y: &mut SharedTensor<T>) -> Result {
                let x = self.input(x, distributions)?;
                rekern::$forward(self.output(y, distributions)?, x).map_err(refused)
            }

            fn $grad(
                &self,
                y: &SharedTensor<T>,
                dy: &SharedTensor<T>,
                dx: &mut SharedTensor<T>,
            ) -> Result {
                let (y, dy) = (self.input(y, distributions)?, self.input(dy, distributions)?);
                rekern::$grad(self.output(dx, distributions)?, y, dy).map_err(refused)
            }
        }
    };
}

softmax!(Softmax: softmax, softmax_grad);
softmax!(LogSoftmax: log_softmax, log_softmax_grad);
