//! `rk_shape` and `rk_window`, with the plain meaning of a sliding window.

use super::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    pub channels: usize,
    pub axes: usize,
    pub extents: [usize; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub extents: [usize; 3],
    pub stride: [usize; 3],
    pub padding: [usize; 3],
}

pub fn widened(values: &[usize]) -> [usize; 3] {
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(0))
}

impl Shape {
    pub fn new(channels: usize, extents: &[usize]) -> Self {
        Self { channels, axes: extents.len(), extents: widened(extents) }
    }

    /// The trial's columns as the last of 1 to 3 axes, with as much before it as stays quick.
    pub fn random(t: &Trial<'_>, most_channels: usize) -> Self {
        let mut room = 10_000 / (t.rows * t.cols).max(1);
        let mut extent = |most: usize| {
            let extent = 1 + t.below(most.min(room).max(1));
            room /= extent;
            extent
        };
        let channels = extent(most_channels);
        let mut extents: Vec<_> = (0..t.below(3)).map(|_| extent(6)).collect();
        extents.push(t.cols.max(1));
        Self::new(channels, &extents)
    }

    pub fn plane(&self) -> usize {
        self.extents[..self.axes].iter().product()
    }

    pub fn cols(&self) -> usize {
        self.channels * self.plane()
    }

    /// The position along each axis of a cell of a plane.
    fn position(&self, mut cell: usize) -> [usize; 3] {
        let mut position = [0; 3];
        for axis in (0..self.axes).rev() {
            (position[axis], cell) = (cell % self.extents[axis], cell / self.extents[axis]);
        }
        position
    }
}

impl Window {
    pub fn new(extents: &[usize], stride: &[usize], padding: &[usize]) -> Self {
        Self { extents: widened(extents), stride: widened(stride), padding: widened(padding) }
    }

    /// One that fits `input`. Its padding is below its extents plus `overhang`.
    pub fn random(t: &Trial<'_>, input: Shape, overhang: usize) -> Self {
        let mut window = Self::new(&[], &[], &[]);
        for axis in 0..input.axes {
            let (last, quick) = (axis + 1 == input.axes, t.rows * input.cols() < 3000);
            let extent = if last && quick { t.pick(&[1, 2, 3, 3, 5, 18]) } else { 1 + t.below(3) };
            window.padding[axis] = t.below(extent + overhang);
            window.extents[axis] = extent.min(input.extents[axis] + 2 * window.padding[axis]);
            window.stride[axis] = t.pick(&[1, 1, 1, 2, 2, 3, if last { 17 } else { 1 }]);
        }
        window
    }

    pub fn output(&self, input: Shape, channels: usize) -> Shape {
        let along = |a: usize| {
            (input.extents[a] + 2 * self.padding[a] - self.extents[a]) / self.stride[a] + 1
        };
        Shape::new(channels, &(0..input.axes).map(along).collect::<Vec<_>>())
    }

    /// The window that spans this one's taps when they lie `dilation` apart.
    pub fn spanning(&self, dilation: [usize; 3]) -> Self {
        let span = |a: usize| self.extents[a].saturating_sub(1) * dilation[a].max(1) + 1;
        Self { extents: std::array::from_fn(span), ..*self }
    }

    pub fn taps(&self, input: Shape) -> usize {
        self.extents[..input.axes].iter().product()
    }

    /// For each output of a plane, the (tap, input) pairs of its window that are not padding.
    pub fn pairs(&self, input: Shape, dilation: [usize; 3]) -> Vec<Vec<(usize, usize)>> {
        let (output, window) =
            (self.spanning(dilation).output(input, 1), Shape { extents: self.extents, ..input });
        let source = |o: usize, tap: usize| {
            let (o, tap) = (output.position(o), window.position(tap));
            (0..input.axes).try_fold(0, |cell, a| {
                let at = (o[a] * self.stride[a] + tap[a] * dilation[a].max(1))
                    .checked_sub(self.padding[a])?;
                (at < input.extents[a]).then_some(cell * input.extents[a] + at)
            })
        };
        let pairs =
            |o| (0..window.plane()).filter_map(|tap| Some((tap, source(o, tap)?))).collect();
        (0..output.plane()).map(pairs).collect()
    }
}

/// Asserts what an `rk_*_shape` function answers.
macro_rules! expect_shape {
    ($trial:expr, $query:ident($settings:expr), $expected:expr) => {{
        let mut answer = Shape::default();
        call!($trial, $query(&raw mut answer, by_pointer($settings)));
        assert_eq!(answer, $expected);
    }};
}

pub(super) use expect_shape;
