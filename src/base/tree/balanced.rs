//! Paddle's default tree, which needs no memory.

use crate::base::error::{Result, require};

/// Paddle's tree over a number of classes, numbered as a binary heap.
///
/// The numbering is a stored format: users' weights have a row for each node.
#[derive(Clone, Copy)]
pub struct Balanced {
    pub classes: usize,
}

impl Balanced {
    pub fn new(classes: usize) -> Result<Self> {
        let most = isize::MAX as usize;
        require!(
            (1..=most).contains(&classes),
            Argument,
            "classes is {classes}; expected 1 to {most}"
        );
        Ok(Self { classes })
    }

    pub fn nodes(self) -> usize {
        self.classes - 1
    }

    /// The steps in the longest path.
    #[inline]
    pub fn depth(self) -> usize {
        (usize::BITS - (self.classes - 1).leading_zeros()) as usize
    }
}
