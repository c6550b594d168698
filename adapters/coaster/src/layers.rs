//! Convolution, pooling, LRN and dropout. A tensor's axes are the samples, the channels, and up to three
//! of space.
//!
//! In a gradient, Coaster's `x` and `x_diff` are the forward output and its gradient, and its `result`
//! is the forward input. That is how Juice calls them, and how the CUDA back end reads them.

use std::cell::Cell;

use coaster::SharedTensor;
use coaster_nn::{
    ConvBackwardDataAlgo, ConvBackwardFilterAlgo, ConvForwardAlgo, Convolution, ConvolutionConfig,
    LRN, NNOperationConfig, Pooling,
};
use rekern::Float;
use rekern::layers::{self, Conv, Dropout, Lrn, Pool, PoolMode, Shape, Window};

use crate::tensors::{flat, samples};
use crate::{Rekern, Result, refused, size};

/// A convolution's settings.
#[derive(Clone, Debug)]
pub struct ConvConfig(Conv);

/// A pooling layer's window.
#[derive(Clone, Debug)]
pub struct PoolConfig(Window);

/// The settings of a local response normalisation.
#[derive(Clone, Debug)]
pub struct LrnConfig {
    n: usize,
    alpha: f64,
    beta: f64,
    k: f64,
}

/// A dropout layer's settings. Each forward call draws a new mask, which the gradient then uses.
#[derive(Clone, Debug)]
pub struct DropoutConfig {
    probability: f64,
    seed: u64,
    calls: Cell<u64>,
}

impl<T> NNOperationConfig<T> for ConvConfig {}
impl<T> NNOperationConfig<T> for PoolConfig {}
impl<T> NNOperationConfig<T> for LrnConfig {}
impl<T> NNOperationConfig<T> for DropoutConfig {}
impl<T> ConvolutionConfig<T> for ConvConfig {}

/// The shape of one sample of a batch.
fn shape<T>(batch: &SharedTensor<T>) -> Result<Shape> {
    match batch.desc().as_slice() {
        [_, channels, extents @ ..] => Shape::new(*channels, extents).map_err(refused),
        other => Err(refused(format!("a tensor is {other:?}; expected samples, then channels"))),
    }
}

fn sizes(name: &str, values: &[i32]) -> Result<Vec<usize>> {
    values.iter().map(|&value| size(name, value)).collect()
}

fn window(extents: &[usize], stride: &[i32], padding: &[i32]) -> Result<Window> {
    Window::new(extents, &sizes("a stride", stride)?, &sizes("a padding", padding)?)
        .map_err(refused)
}

impl<T: Float> Convolution<T> for Rekern {
    fn new_convolution_config(
        &self,
        x: &SharedTensor<T>,
        _y: &SharedTensor<T>,
        filter: &SharedTensor<T>,
        _: ConvForwardAlgo,
        _: ConvBackwardFilterAlgo,
        _: ConvBackwardDataAlgo,
        stride: &[i32],
        padding: &[i32],
    ) -> Result<ConvConfig> {
        let window = window(shape(filter)?.extents(), stride, padding)?;
        let mut conv = Conv::new(shape(x)?, window, filter.desc()[0]);
        conv.flip = self.flips_filters;
        conv.output_shape().map_err(refused)?;
        Ok(ConvConfig(conv))
    }

    fn convolution(
        &self,
        filter: &SharedTensor<T>,
        x: &SharedTensor<T>,
        y: &mut SharedTensor<T>,
        _workspace: &mut SharedTensor<u8>,
        config: &ConvConfig,
    ) -> Result {
        let (x, filter) = (self.input(x, samples)?, self.input(filter, samples)?);
        layers::conv(self.output(y, samples)?, x, filter, config.0).map_err(refused)
    }

    fn convolution_grad_filter(
        &self,
        x: &SharedTensor<T>,
        dy: &SharedTensor<T>,
        d_filter: &mut SharedTensor<T>,
        _workspace: &mut SharedTensor<u8>,
        config: &ConvConfig,
    ) -> Result {
        let (x, dy) = (self.input(x, samples)?, self.input(dy, samples)?);
        layers::conv_grad_filter(self.output(d_filter, samples)?, x, dy, config.0).map_err(refused)
    }

    fn convolution_grad_data(
        &self,
        filter: &SharedTensor<T>,
        dy: &SharedTensor<T>,
        dx: &mut SharedTensor<T>,
        _workspace: &mut SharedTensor<u8>,
        config: &ConvConfig,
    ) -> Result {
        let (filter, dy) = (self.input(filter, samples)?, self.input(dy, samples)?);
        layers::conv_grad_data(self.output(dx, samples)?, filter, dy, config.0).map_err(refused)
    }
}

impl PoolConfig {
    fn settings<T>(&self, x: &SharedTensor<T>, mode: PoolMode) -> Result<Pool> {
        let mut pool = Pool::new(shape(x)?, self.0, mode);
        // As on the CUDA back end, which alone has averages.
        pool.count_padding = mode == PoolMode::Average;
        Ok(pool)
    }
}

macro_rules! pooling {
    ($mode:ident: $forward:ident, $grad:ident) => {
        fn $forward(
            &self,
            x: &SharedTensor<T>,
            y: &mut SharedTensor<T>,
            config: &PoolConfig,
        ) -> Result {
            let (pool, x) = (config.settings(x, PoolMode::$mode)?, self.input(x, samples)?);
            layers::pool(self.output(y, samples)?, x, pool).map_err(refused)
        }

        fn $grad(
            &self,
            _y: &SharedTensor<T>,
            dy: &SharedTensor<T>,
            x: &SharedTensor<T>,
            dx: &mut SharedTensor<T>,
            config: &PoolConfig,
        ) -> Result {
            let pool = config.settings(x, PoolMode::$mode)?;
            let (x, dy) = (self.input(x, samples)?, self.input(dy, samples)?);
            layers::pool_grad(self.output(dx, samples)?, x, dy, pool).map_err(refused)
        }
    };
}

impl<T: Float> Pooling<T> for Rekern {
    fn new_pooling_config(
        &self,
        extents: &[i32],
        stride: &[i32],
        padding: &[i32],
    ) -> Result<PoolConfig> {
        window(&sizes("a window's extent", extents)?, stride, padding).map(PoolConfig)
    }

    pooling!(Max: pooling_max, pooling_max_grad);
    pooling!(Average: pooling_avg, pooling_avg_grad);
}

impl LrnConfig {
    fn settings<T>(&self, x: &SharedTensor<T>) -> Result<Lrn> {
        Ok(Lrn::new(shape(x)?, self.n, self.alpha, self.beta, self.k))
    }
}

impl<T: Float> LRN<T> for Rekern {
    fn new_lrn_config(&self, n: u32, alpha: f64, beta: f64, k: f64) -> Result<LrnConfig> {
        Ok(LrnConfig { n: n as usize, alpha, beta, k })
    }

    fn lrn(&self, x: &SharedTensor<T>, y: &mut SharedTensor<T>, config: &LrnConfig) -> Result {
        let (lrn, x) = (config.settings(x)?, self.input(x, samples)?);
        layers::lrn(self.output(y, samples)?, x, lrn).map_err(refused)
    }

    fn lrn_grad(
        &self,
        _y: &SharedTensor<T>,
        dy: &SharedTensor<T>,
        x: &SharedTensor<T>,
        dx: &mut SharedTensor<T>,
        config: &LrnConfig,
    ) -> Result {
        let (lrn, x, dy) = (config.settings(x)?, self.input(x, samples)?, self.input(dy, samples)?);
        layers::lrn_grad(self.output(dx, samples)?, x, dy, lrn).map_err(refused)
    }
}

impl DropoutConfig {
    fn settings(&self, cols: usize) -> Result<Dropout> {
        let shape = Shape::new(cols, &[]).map_err(refused)?;
        let mut dropout = Dropout::new(shape, self.probability, self.seed);
        dropout.offset = self.calls.get();
        Ok(dropout)
    }
}

impl<T: Float> coaster_nn::Dropout<T> for Rekern {
    fn new_dropout_config(&self, probability: f32, seed: u64) -> Result<DropoutConfig> {
        let config = DropoutConfig { probability: probability.into(), seed, calls: Cell::new(0) };
        config.settings(1)?.output_shape().map_err(refused)?;
        Ok(config)
    }

    fn dropout(
        &self,
        x: &SharedTensor<T>,
        y: &mut SharedTensor<T>,
        config: &DropoutConfig,
    ) -> Result {
        let x = self.input(x, flat)?;
        config.calls.update(|calls| calls + 1);
        layers::dropout(self.output(y, flat)?, x, config.settings(x.cols())?).map_err(refused)
    }

    fn dropout_grad(
        &self,
        _y: &SharedTensor<T>,
        dy: &SharedTensor<T>,
        _x: &SharedTensor<T>,
        dx: &mut SharedTensor<T>,
        config: &DropoutConfig,
    ) -> Result {
        let dy = self.input(dy, flat)?;
        layers::dropout_grad(self.output(dx, flat)?, dy, config.settings(dy.cols())?)
            .map_err(refused)
    }
}
