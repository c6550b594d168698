//! The constructors of a [`Tree`], and its paths as tables.

use super::{View, ViewMut};
use crate::base::element::Integer;
use crate::base::error::Result;
use crate::base::tree::Tree;
use crate::ops;

impl Tree {
    /// Paddle's default tree, numbered as in [`bitcode`](crate::bitcode), so that weights which Paddle
    /// trained load unchanged.
    pub fn balanced(classes: usize) -> Result<Self> {
        Self::new_balanced(classes).map_err(|error| error.within("Tree::balanced"))
    }

    /// The tree with the shortest mean path for classes that occur `counts` times.
    ///
    /// Each merge takes the two subtrees with the least counts. Among equal counts the shallower goes
    /// first, then the lower class or the earlier merge. The first taken is bit 0. Merge `k`, counted
    /// from 0, makes node `classes - 2 - k`, so the root is node 0.
    pub fn huffman(counts: &[u64]) -> Result<Self> {
        Self::new_huffman(counts).map_err(|error| error.within("Tree::huffman"))
    }

    /// The tree with these paths, as in Paddle's `path_table` and `path_code`.
    ///
    /// Row `c` holds the nodes and the bits of class `c`, up to its first negative node. Paths run from
    /// the leaf to the root, or all the other way.
    pub fn from_paths<I: Integer>(path_table: View<I>, path_code: View<I>) -> Result<Self> {
        ops::tree::from_paths(path_table.operand("path_table"), path_code.operand("path_code"))
            .map_err(|error| error.within("Tree::from_paths"))
    }

    /// Writes the paths, from the leaf to the root, in the form that [`Tree::from_paths`] takes. Both
    /// outputs have a row for each class and at least [`Tree::depth`] columns, padded with -1.
    pub fn paths<I: Integer>(&self, path_table: ViewMut<I>, path_code: ViewMut<I>) -> Result<()> {
        ops::tree::paths(path_table.output("path_table"), path_code.output("path_code"), self)
            .map_err(|error| error.within("Tree::paths"))
    }
}
