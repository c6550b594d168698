//! The shape of a sample, and the window that pooling and convolution slide over it.

use std::ops::Range;

use super::{addressable, positive};
use crate::base::error::{Result, error, require};

pub const MAX_AXES: usize = 3;

/// One sample of a tensor: channels, then up to three spatial axes, packed with the last fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    channels: usize,
    axes: usize,
    extents: [usize; MAX_AXES],
}

impl Shape {
    /// `channels` planes of the given extents. With no extents, it is a plain vector.
    pub fn new(channels: usize, extents: &[usize]) -> Result<Self> {
        positive("channels", channels)?;
        require!(
            extents.len() <= MAX_AXES && !extents.contains(&0),
            Argument,
            "extents is {extents:?}; expected at most {MAX_AXES} values, each at least 1"
        );
        require!(
            addressable(extents).and_then(|plane| addressable(&[channels, plane])).is_some(),
            Argument,
            "a sample of {channels} x {extents:?} overflows; expected a size that fits in memory"
        );
        Ok(Self { channels, axes: extents.len(), extents: widened(extents) })
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The spatial extents, slowest first.
    pub fn extents(&self) -> &[usize] {
        &self.extents[..self.axes]
    }

    /// The cells of one sample, which is the number of columns of a tensor.
    pub fn cols(&self) -> usize {
        self.channels * self.plane()
    }

    /// The cells of one channel.
    pub(crate) fn plane(&self) -> usize {
        self.extents().iter().product()
    }
}

fn widened(values: &[usize]) -> [usize; MAX_AXES] {
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(0))
}

/// What slides over the spatial axes of a sample.
///
/// Along each axis, the output has `(input + 2 · padding - extent) / stride + 1` cells. A dilated
/// window's extent counts as `(extent - 1) · dilation + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    axes: usize,
    extents: [usize; MAX_AXES],
    stride: [usize; MAX_AXES],
    padding: [usize; MAX_AXES],
}

impl Window {
    /// Each slice has a value for each spatial axis. The padding is added at both ends.
    pub fn new(extents: &[usize], stride: &[usize], padding: &[usize]) -> Result<Self> {
        let axes = extents.len();
        require!(
            (1..=MAX_AXES).contains(&axes),
            Argument,
            "the window has {axes} axes; expected 1 to {MAX_AXES}"
        );
        for (name, values, least) in
            [("extents", extents, 1), ("stride", stride, 1), ("padding", padding, 0)]
        {
            require!(
                values.len() == axes && values.iter().all(|&value| value >= least),
                Argument,
                "window.{name} is {values:?}; expected {axes} values, each at least {least}"
            );
        }
        let [extents, stride, padding] = [extents, stride, padding].map(widened);
        Ok(Self { axes, extents, stride, padding })
    }

    /// Lays the window over `input`, for an output of `channels` channels.
    pub(crate) fn sweep(
        &self,
        input: Shape,
        channels: usize,
        dilation: [usize; MAX_AXES],
    ) -> Result<Sweep> {
        require!(
            self.axes == input.axes,
            Argument,
            "the window has {} axes; expected the input's {}",
            self.axes,
            input.axes
        );
        let mut axes =
            [Axis { input: 1, window: 1, stride: 1, dilation: 1, padding: 0, output: 1 }; MAX_AXES];
        let mut outputs = [0; MAX_AXES];
        for (index, axis) in axes[MAX_AXES - self.axes..].iter_mut().enumerate() {
            *axis = self.axis(index, input.extents[index], dilation[index])?;
            outputs[index] = axis.output;
        }
        let extents = &self.extents[..self.axes];
        let taps = addressable(extents).ok_or_else(|| {
            error!(
                Argument,
                "a window of {extents:?} overflows; expected a size that fits in memory"
            )
        })?;
        Ok(Sweep {
            input,
            output: Shape::new(channels, &outputs[..self.axes])?,
            axes,
            taps,
            groups: 1,
        })
    }

    fn axis(&self, index: usize, input: usize, dilation: usize) -> Result<Axis> {
        let (window, padding) = (self.extents[index], self.padding[index]);
        let padded = padding.saturating_mul(2).saturating_add(input);
        require!(
            addressable(&[padded]).is_some(),
            Argument,
            "window.padding[{index}] is {padding}, which overflows; expected a size that fits in memory"
        );
        require!(
            window <= padded,
            Argument,
            "window.extents[{index}] is {window}; expected at most the padded input's {padded}"
        );
        let span = (window - 1).saturating_mul(dilation).saturating_add(1);
        require!(
            dilation > 0 && span <= padded,
            Argument,
            "dilation[{index}] is {dilation}; expected at least 1, with {window} taps inside the padded input's {padded}"
        );
        // Longer ones give the same single output or tap, but could overflow.
        let [stride, dilation] = [self.stride[index], dilation].map(|step| step.min(padded));
        Ok(Axis { input, window, stride, dilation, padding, output: (padded - span) / stride + 1 })
    }
}

/// A window that is known to fit its input.
#[derive(Clone, Copy)]
pub struct Sweep {
    /// One group's part of a sample. The groups lie side by side in its row.
    pub input: Shape,
    pub output: Shape,
    pub groups: usize,
    /// Depth, height and width. Fewer axes are the last of these, after axes of one cell.
    pub axes: [Axis; MAX_AXES],
    /// The cells of the window.
    pub taps: usize,
}

impl Sweep {
    /// The sweep from this one's output to its input, if a reversed window makes one.
    pub fn backwards(&self) -> Option<Self> {
        let mut axes = self.axes;
        for axis in &mut axes {
            let padding = ((axis.window - 1) * axis.dilation)
                .checked_sub(axis.padding)
                .filter(|_| axis.stride == 1)?;
            *axis = Axis { input: axis.output, output: axis.input, padding, ..*axis };
        }
        Some(Self { input: self.output, output: self.input, axes, ..*self })
    }
}

/// One spatial axis: tap `t` of output `o` is input `o · stride + t · dilation - padding`.
#[derive(Clone, Copy)]
pub struct Axis {
    pub input: usize,
    pub window: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: usize,
    pub output: usize,
}

impl Axis {
    /// The input under a tap of an output, or `None` in the padding.
    #[inline(always)]
    pub fn source(&self, output: usize, tap: usize) -> Option<usize> {
        (output * self.stride + tap * self.dilation)
            .checked_sub(self.padding)
            .filter(|&input| input < self.input)
    }

    /// The inputs under an output's window, which is not dilated.
    #[inline(always)]
    pub fn covered(&self, output: usize) -> Range<usize> {
        let clip = |padded: usize| padded.saturating_sub(self.padding).min(self.input);
        clip(output * self.stride)..clip(output * self.stride + self.window)
    }

    /// The outputs for which a tap is not in the padding. The end may be past the last output.
    #[inline(always)]
    pub fn reaching(&self, tap: usize) -> Range<usize> {
        let tap = tap * self.dilation;
        // Convolution asks for each tap of each vector, where a division would show.
        let first_at = |padded: usize| match self.stride {
            1 | 2 => (padded.saturating_sub(tap) + self.stride - 1) >> (self.stride - 1),
            stride => padded.saturating_sub(tap).div_ceil(stride),
        };
        first_at(self.padding)..first_at(self.padding + self.input)
    }
}
