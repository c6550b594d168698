//! Typed, bounds-checked views of host memory.
//!
//! An output may be an input, so views hold raw pointers and never make a reference to the caller's
//! memory. A writable one acts like a `&[Cell<T>]`: it is `Copy`, and others may read its cells. So
//! no view leaves its thread, except through `engines::parallel`, which cuts [`Views`] into tiles.

mod floats;
mod indices;
mod matrix;
mod picked;
mod row;
mod views;

pub use floats::{Floats, FloatsMut};
pub use indices::{Indices, IndicesMut};
pub use matrix::{Grid, GridMut};
pub use picked::PickedRows;
pub use row::{Row, RowMut};
pub use views::{Views, Whole, tiles_are_disjoint};

/// Whether a view may write.
pub trait Access: Copy {
    const WRITES: bool;
}

#[derive(Clone, Copy)]
pub enum ReadOnly {}

#[derive(Clone, Copy)]
pub enum Writable {}

impl Access for ReadOnly {
    const WRITES: bool = false;
}

impl Access for Writable {
    const WRITES: bool = true;
}
