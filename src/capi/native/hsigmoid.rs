//! Trees and the hierarchical softmax over them.

use super::functions;
use super::types::{FromC, OutPointer, pointee, rk_matrix};
use crate::base::allocate;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::tree::{Tree, check_classes};
use crate::capi::boundary::report::guard;
use crate::capi::boundary::status::rk_status;
use crate::ops::{check, hsigmoid as ops, tree};

/// An immutable binary tree with a class at each leaf, safe to share between threads and devices.
/// Its classes - 1 inner nodes are numbered from 0. Each constructor's numbering is a stored format.
pub struct rk_tree(Tree);

impl FromC<*const rk_tree> for &Tree {
    unsafe fn from_c(tree: *const rk_tree, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise; a tree never changes.
        pointee(tree, name).map(|()| unsafe { &(*tree).0 })
    }
}

type NewTree = OutPointer<*mut rk_tree>;

fn hand_over(to: NewTree, tree: Result<Tree>) -> Result<()> {
    to.write(allocate::boxed(rk_tree(tree?)).map(Box::into_raw))
}

fn balanced(tree: NewTree, classes: usize) -> Result<()> {
    hand_over(tree, Tree::new_balanced(classes))
}

fn from_paths(tree: NewTree, path_table: Operand, path_code: Operand) -> Result<()> {
    hand_over(tree, tree::from_paths(path_table, path_code))
}

fn touched_nodes(
    count: OutPointer<usize>,
    nodes: Output,
    tree: &Tree,
    labels: Operand,
) -> Result<()> {
    check::apart(count.operand("count")?, [*nodes, labels])?;
    count.write(ops::nodes(nodes, tree, labels))
}

/// Makes the tree with the shortest mean path for at least 2 classes that occur counts[c] times.
///
/// Each merge takes the two subtrees with the least counts. Among equal counts the shallower goes
/// first, then the lower class or the earlier merge. The first taken is bit 0. Merge k, counted from
/// 0, makes node classes - 2 - k, so the root is node 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rk_tree_huffman(
    tree: *mut *mut rk_tree,
    counts: *const u64,
    classes: usize,
) -> rk_status {
    guard("rk_tree_huffman", || {
        check_classes("classes is", classes)?;
        pointee(counts, "counts")?;
        // SAFETY: the header asks for a place for the result, and for `classes` counts.
        let (tree, counts) =
            unsafe { (FromC::from_c(tree, "tree")?, std::slice::from_raw_parts(counts, classes)) };
        hand_over(tree, Tree::new_huffman(counts))
    })
}

/// The number of leaves, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rk_tree_classes(tree: *const rk_tree) -> usize {
    // SAFETY: the header asks for a tree or null.
    unsafe { tree.as_ref() }.map_or(0, |tree| tree.0.classes())
}

/// The steps in the longest path, or 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rk_tree_depth(tree: *const rk_tree) -> usize {
    // SAFETY: the header asks for a tree or null.
    unsafe { tree.as_ref() }.map_or(0, |tree| tree.0.depth())
}

/// Frees a tree that no call is using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rk_tree_free(tree: *mut rk_tree) {
    if !tree.is_null() {
        // SAFETY: a constructor made it with `Box`, and the caller gives it up.
        drop(unsafe { Box::from_raw(tree) });
    }
}

functions! {
    /// Makes Paddle's default tree for at least 2 classes, numbered as for `rk_bitcode_depth`, so that
    /// weights which Paddle trained load unchanged.
    fn rk_tree_balanced(tree: *mut *mut rk_tree, classes: usize) => balanced;

    /// Makes the tree with these paths. Both are host integers, classes x any: row c has the nodes and
    /// the bits of class c, up to its first negative node. Paths run from the leaf to the root, or all
    /// the other way. Paths that are not one full binary tree are refused.
    fn rk_tree_from_paths(tree: *mut *mut rk_tree, path_table: rk_matrix, path_code: rk_matrix) => from_paths;

    /// Overwrites both outputs (host integers, classes x at least the depth) with the paths from leaf
    /// to root, padded with -1, as `rk_tree_from_paths` takes them.
    fn rk_tree_paths(path_table: rk_matrix, path_code: rk_matrix, tree: *const rk_tree) => tree::paths;

    /// Overwrites `loss` (m values) with -ln P(labels[i]), exact at any logit. At each node on a path,
    /// P(bit = 1) = sigmoid(dot(weight[node], input[i]) + bias[node]).
    ///
    /// `labels` is m integers, `input` is m x width, `weight` is (classes - 1) x width, and the optional
    /// `bias` is 1 x (classes - 1). The optional `saved` (m x depth) is overwritten with what
    /// `rk_hsigmoid_grad` needs: P(bit = 1) - bit for each step from the leaf up, then zeros.
    fn rk_hsigmoid_loss(
        loss: rk_matrix,
        saved: rk_matrix,
        tree: *const rk_tree,
        labels: rk_matrix,
        input: rk_matrix,
        weight: rk_matrix,
        bias: rk_matrix,
    ) => ops::loss;

    /// Overwrites `out` (m x classes) with ln P of every class. Other shapes: see `rk_hsigmoid_loss`.
    fn rk_hsigmoid_log_probs(
        out: rk_matrix,
        tree: *const rk_tree,
        input: rk_matrix,
        weight: rk_matrix,
        bias: rk_matrix,
    ) => ops::log_probs;

    /// Accumulates `scale` times the gradient of sum(d_loss[i] * loss[i]) into each output that is
    /// given. Without `d_loss` (m values), every sample counts once. Shapes: see `rk_hsigmoid_loss`.
    ///
    /// `d_weight` and `d_bias` may be the weight and the bias, which with a negative scale is a step of
    /// SGD. `d_input` still uses the old weight.
    fn rk_hsigmoid_grad(
        d_input: rk_matrix,
        d_weight: rk_matrix,
        d_bias: rk_matrix,
        tree: *const rk_tree,
        labels: rk_matrix,
        input: rk_matrix,
        weight: rk_matrix,
        saved: rk_matrix,
        d_loss: rk_matrix,
        scale: f64,
    ) => ops::grad;

    /// Overwrites `classes` (m x k integers) with each sample's k most probable classes, best first,
    /// and the optional `log_probs` (m x k) with their ln P. The lower class wins a tie. The search is
    /// exact without scoring every class. Host only. Other shapes: see `rk_hsigmoid_loss`.
    fn rk_hsigmoid_top_k(
        classes: rk_matrix,
        log_probs: rk_matrix,
        tree: *const rk_tree,
        input: rk_matrix,
        weight: rk_matrix,
        bias: rk_matrix,
    ) => ops::top_k;

    /// Overwrites the first *count integers of `nodes` with the nodes on the labels' paths, each once
    /// and in rising order: the rows that `rk_hsigmoid_grad` changes. Room for m * depth nodes, or for
    /// classes - 1, is always enough. Host only.
    fn rk_hsigmoid_nodes(count: *mut usize, nodes: rk_matrix, tree: *const rk_tree, labels: rk_matrix) => touched_nodes;
}
