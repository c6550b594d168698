//! The settings of dropout, whose mask is a function of them alone.

use super::shape::Shape;
use crate::base::error::{Result, require};

/// The settings of [`dropout`](crate::layers::dropout()).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dropout {
    /// One sample of the input.
    pub input: Shape,
    /// The chance that a cell is dropped, from 0 to 1.
    pub probability: f64,
    /// The generator's key. Give each layer its own.
    pub seed: u64,
    /// Each value gives an independent mask: add 1 after each step's gradient.
    pub offset: u64,
}

impl Dropout {
    /// Starts at offset 0.
    pub fn new(input: Shape, probability: f64, seed: u64) -> Self {
        Self { input, probability, seed, offset: 0 }
    }

    /// Checks the settings, and returns the shape of the output, which is that of the input.
    pub fn output_shape(&self) -> Result<Shape> {
        self.mask().map(|_| self.input)
    }

    pub(crate) fn mask(&self) -> Result<Mask> {
        Mask::new("probability", self.probability, self.seed, self.offset)
    }
}

/// An endless sequence of decisions to keep or drop.
#[derive(Clone, Copy)]
pub struct Mask {
    pub probability: f64,
    pub seed: u64,
    pub offset: u64,
}

impl Mask {
    pub fn new(name: &str, probability: f64, seed: u64, offset: u64) -> Result<Self> {
        require!(
            (0.0..=1.0).contains(&probability),
            Argument,
            "{name} is {probability}; expected 0 to 1"
        );
        Ok(Self { probability, seed, offset })
    }
}
