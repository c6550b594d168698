//! Recurrent networks.
//!
//! Coaster splits the gradient over two calls, and gives the second neither the weights nor the
//! output's gradient. So the first computes both parts, and the configuration keeps the weights' part.

use std::cell::RefCell;

use coaster::SharedTensor;
use coaster_nn::{DirectionMode, NNOperationConfig, RnnAlgorithm, RnnInputMode, RnnNetworkMode};
use rekern::layers::{self, Rnn, RnnCell, RnnSizes};
use rekern::{Float, View, ViewMut};

use crate::tensors::flat;
use crate::{Rekern, Result, refused, size};

/// A network's settings, and what one call leaves for the next.
#[derive(Clone, Debug)]
pub struct RnnConfig<T> {
    sizes: RnnSizes,
    pass: RefCell<Pass<T>>,
}

#[derive(Clone, Debug)]
struct Pass<T> {
    /// Its dropout offset counts the forward calls.
    net: Rnn,
    reserve: Option<Vec<T>>,
    d_weights: Option<Vec<T>>,
}

impl<T> NNOperationConfig<T> for RnnConfig<T> {}
impl<T> coaster_nn::RnnConfig<T> for RnnConfig<T> {}

/// How the input and the output are laid out.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Both hold every step, time-major, as on Coaster's CUDA back end.
    Sequences,
    /// Juice's: the input is `[batch, input, steps]`, and the output `[batch, hidden, layers]`, which
    /// is each layer's last state.
    LastStates,
}

impl<T: Float> RnnConfig<T> {
    fn layout(&self, net: Rnn, x: &SharedTensor<T>, y: &SharedTensor<T>) -> Result<Layout> {
        let inputs = [net.steps, net.batch, net.input_size];
        let outputs = [net.steps, net.batch, self.sizes.output_cols];
        let (x_extents, y_extents) = (x.desc(), y.desc());
        if x.capacity() != inputs.iter().product() {
            Err(refused(format!(
                "rnn: the input is {x_extents:?}; expected the values of {inputs:?}"
            )))
        } else if *y_extents == [net.batch, net.hidden_size, net.layers] && !net.bidirectional {
            Ok(Layout::LastStates)
        } else if y.capacity() == outputs.iter().product() {
            Ok(Layout::Sequences)
        } else {
            Err(refused(format!(
                "rnn: the output is {y_extents:?}; expected the values of {outputs:?}, \
                 or [batch, hidden, layers] for a network of one direction"
            )))
        }
    }
}

fn zeros<T: Float>(len: usize) -> Vec<T> {
    vec![T::default(); len]
}

/// Overwrites `y` with the transpose of `x`, which has this shape.
fn transpose<T: Float>(y: &mut [T], x: &[T], [rows, cols]: [usize; 2]) -> rekern::Result<()> {
    rekern::transpose(ViewMut::new(y, cols, rows)?, View::new(x, rows, cols)?)
}

/// Moves the last axis, of `extent`, to the front.
fn last_axis_first<T: Float>(x: &[T], extent: usize) -> rekern::Result<Vec<T>> {
    let mut moved = zeros(x.len());
    transpose(&mut moved, x, [x.len() / extent.max(1), extent])?;
    Ok(moved)
}

impl<T: Float> Pass<T> {
    fn forward(
        &mut self,
        layout: Layout,
        y: &mut [T],
        x: &[T],
        weights: View<T>,
    ) -> rekern::Result<()> {
        (self.reserve, self.d_weights) = (None, None);
        self.net.offset += 1;
        let (net, sizes) = (self.net, self.net.sizes()?);
        let (rows, mut reserve) = (net.steps * net.batch, zeros(sizes.reserve));
        let mut run = |y: &mut [T], hy: Option<ViewMut<T>>, x: &[T]| {
            let (y, x) =
                (ViewMut::new(y, rows, sizes.output_cols)?, View::new(x, rows, net.input_size)?);
            layers::rnn(y, hy, None, Some(ViewMut::row(&mut reserve)), x, None, None, weights, net)
        };
        if layout == Layout::Sequences {
            run(y, None, x)?;
        } else {
            let mut states = zeros(y.len());
            let hy = ViewMut::new(&mut states, sizes.state_rows, net.hidden_size)?;
            run(&mut zeros(rows * sizes.output_cols), Some(hy), &last_axis_first(x, net.steps)?)?;
            transpose(y, &states, [net.layers, net.batch * net.hidden_size])?;
        }
        self.reserve = Some(reserve);
        Ok(())
    }
}

/// Overwrites `dx`, and returns the gradient of the weights.
fn backward<T: Float>(
    net: Rnn,
    layout: Layout,
    dx: &mut [T],
    [x, dy, reserve]: [&[T]; 3],
    weights: View<T>,
) -> rekern::Result<Vec<T>> {
    let (rows, sizes) = (net.steps * net.batch, net.sizes()?);
    let mut d_weights = zeros(sizes.weights);
    let mut run = |dx: &mut [T], x: &[T], dy: &[T], dhy: Option<View<T>>| {
        let (dx, x) =
            (ViewMut::new(dx, rows, net.input_size)?, View::new(x, rows, net.input_size)?);
        let (dy, reserve) = (View::new(dy, rows, sizes.output_cols)?, View::row(reserve));
        let d_weights = Some(ViewMut::row(&mut d_weights));
        layers::rnn_grad(Some(dx), None, None, d_weights, x, weights, reserve, dy, dhy, None, net)
    };
    if layout == Layout::Sequences {
        run(dx, x, dy, None)?;
    } else {
        let (mut by_step, states) = (zeros(dx.len()), last_axis_first(dy, net.layers)?);
        let dhy = View::new(&states, sizes.state_rows, net.hidden_size)?;
        let (x, dy) = (last_axis_first(x, net.steps)?, zeros(rows * sizes.output_cols));
        run(&mut by_step, &x, &dy, Some(dhy))?;
        transpose(dx, &by_step, [net.steps, net.batch * net.input_size])?;
    }
    Ok(d_weights)
}

impl<T: Float> coaster_nn::Rnn<T> for Rekern {
    fn new_rnn_config(
        &self,
        x: &SharedTensor<T>,
        dropout: Option<f32>,
        seed: Option<u64>,
        steps: i32,
        cell: RnnNetworkMode,
        input_mode: RnnInputMode,
        direction: DirectionMode,
        _: RnnAlgorithm,
        hidden_size: i32,
        layers: i32,
        batch: i32,
    ) -> Result<RnnConfig<T>> {
        let cell = match cell {
            RnnNetworkMode::ReLU => RnnCell::Relu,
            RnnNetworkMode::Tanh => RnnCell::Tanh,
            RnnNetworkMode::LSTM => RnnCell::Lstm,
            RnnNetworkMode::GRU => RnnCell::Gru,
        };
        let &[_, input_size, ..] = x.desc().as_slice() else {
            return Err(refused(format!(
                "rnn: the input is {:?}; expected two axes or more",
                x.desc()
            )));
        };
        let (steps, batch) = (size("sequence_length", steps)?, size("batch_size", batch)?);
        let mut net = Rnn::new(cell, steps, batch, input_size, size("hidden_size", hidden_size)?);
        net.layers = size("num_layers", layers)?;
        net.bidirectional = direction == DirectionMode::BiDirectional;
        net.skip_input = input_mode == RnnInputMode::SkipInput;
        (net.dropout, net.seed) = (dropout.unwrap_or(0.0).into(), seed.unwrap_or(0));
        let pass = RefCell::new(Pass { net, reserve: None, d_weights: None });
        Ok(RnnConfig { sizes: net.sizes().map_err(refused)?, pass })
    }

    fn generate_rnn_weight_description(
        &self,
        config: &RnnConfig<T>,
        _batch: i32,
        input_size: i32,
    ) -> Result<Vec<usize>> {
        let mut net = config.pass.borrow().net;
        net.input_size = size("input_size", input_size)?;
        Ok(vec![net.sizes().map_err(refused)?.weights, 1, 1])
    }

    fn rnn_forward(
        &self,
        x: &SharedTensor<T>,
        y: &mut SharedTensor<T>,
        config: &RnnConfig<T>,
        weights: &SharedTensor<T>,
        _workspace: &mut SharedTensor<u8>,
    ) -> Result {
        let mut pass = config.pass.borrow_mut();
        let layout = config.layout(pass.net, x, y)?;
        let (x, weights) = (self.values(x)?, self.input(weights, flat)?);
        pass.forward(layout, self.room(y)?, x, weights).map_err(refused)
    }

    fn rnn_backward_data(
        &self,
        x: &SharedTensor<T>,
        dx: &mut SharedTensor<T>,
        _y: &SharedTensor<T>,
        dy: &SharedTensor<T>,
        config: &RnnConfig<T>,
        weights: &SharedTensor<T>,
        _workspace: &mut SharedTensor<u8>,
    ) -> Result {
        let Pass { net, reserve, d_weights } = &mut *config.pass.borrow_mut();
        let reserve = reserve.as_deref().ok_or_else(|| out_of_order("data", "rnn_forward"))?;
        let layout = config.layout(*net, x, dy).and(config.layout(*net, dx, dy))?;
        let (inputs, weights) =
            ([self.values(x)?, self.values(dy)?, reserve], self.input(weights, flat)?);
        *d_weights =
            Some(backward(*net, layout, self.room(dx)?, inputs, weights).map_err(refused)?);
        Ok(())
    }

    fn rnn_backward_weights(
        &self,
        _x: &SharedTensor<T>,
        _y: &SharedTensor<T>,
        d_weights: &mut SharedTensor<T>,
        config: &RnnConfig<T>,
        _workspace: &mut SharedTensor<u8>,
    ) -> Result {
        let pass = config.pass.borrow();
        let kept = pass
            .d_weights
            .as_deref()
            .ok_or_else(|| out_of_order("weights", "rnn_backward_data"))?;
        rekern::copy(self.output(d_weights, flat)?, View::row(kept)).map_err(refused)
    }
}

fn out_of_order(part: &str, before: &str) -> coaster::Error {
    refused(format!("rnn_backward_{part} came first; expected a call of {before} before it"))
}
