//! Paddle's seven operations along the paths of a balanced binary tree.
//!
//! With `code = label + classes`, a sample's path has `⌊log₂ code⌋` steps. Step `j` is at node
//! `(code >> (j + 1)) - 1`, and its bit is bit `j` of `code`. `t` has a row for each sample and
//! [`depth`] columns; cells past a path's end are neither read nor written. A weight has a row, and a
//! bias a column, for each of the `classes - 1` nodes.
//!
//! ```
//! use rekern::{View, ViewMut, bitcode};
//!
//! // With 3 classes, label 0 is next to the root and label 2 is under node 1.
//! let mut t = [0.0_f32; 4];
//! let cells = ViewMut::new(&mut t, 2, bitcode::depth(3))?;
//! bitcode::add(cells, 3, View::column(&[0, 2]), View::row(&[10.0, 20.0]))?;
//! assert_eq!(t, [10.0, 0.0, 20.0, 10.0]);
//! # Ok::<(), rekern::Error>(())
//! ```

use super::forward;
use crate::base::tree::Balanced;
use crate::{Float, Integer, View, ViewMut};

/// The steps in the longest path: `⌈log₂ classes⌉`, or 0 if no tree has that many classes.
pub fn depth(classes: usize) -> usize {
    Balanced::new(classes).map_or(0, Balanced::depth)
}

forward! {
    bitcode:

    /// `t[i][j] += bias[node(i, j)]`
    pub fn add<T: Float, I: Integer>(t: ViewMut<T>, classes: usize, labels: View<I>, bias: View<T>);

    /// `d_bias[node(i, j)] += t[i][j]`
    pub fn add_grad<T: Float, I: Integer>(d_bias: ViewMut<T>, classes: usize, labels: View<I>, t: View<T>);

    /// `t[i][j] += ⟨weight[node(i, j)], input[i]⟩`
    pub fn mul<T: Float, I: Integer>(
        t: ViewMut<T>,
        classes: usize,
        labels: View<I>,
        weight: View<T>,
        input: View<T>,
    );

    /// `d_weight[node(i, j)] += t[i][j] · input[i]`
    pub fn mul_grad_weight<T: Float, I: Integer>(
        d_weight: ViewMut<T>,
        classes: usize,
        labels: View<I>,
        t: View<T>,
        input: View<T>,
    );

    /// `d_input[i] += Σⱼ t[i][j] · weight[node(i, j)]`
    pub fn mul_grad_input<T: Float, I: Integer>(
        d_input: ViewMut<T>,
        classes: usize,
        labels: View<I>,
        t: View<T>,
        weight: View<T>,
    );

    /// `sum[i] = scale · Σⱼ t[i][j]` over the steps whose bit is 1. It alone overwrites its output.
    pub fn sum<T: Float, I: Integer>(sum: ViewMut<T>, classes: usize, labels: View<I>, t: View<T>, scale: f64);

    /// `t[i][j] -= bit(i, j)`
    pub fn sub<T: Float, I: Integer>(t: ViewMut<T>, classes: usize, labels: View<I>);
}
