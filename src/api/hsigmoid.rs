//! Hierarchical softmax over a [`Tree`].
//!
//! At each node on a class's path, P(bit = 1) = sigmoid(w · x + b). `input` is batch × width,
//! `weight` is (classes - 1) × width, and the optional `bias` is 1 × (classes - 1).
//!
//! ```
//! use rekern::{Tree, View, ViewMut, hsigmoid};
//!
//! let tree = Tree::huffman(&[50, 30, 20])?;
//! let (input, labels) = (View::row(&[1.0_f32, -1.0]), View::column(&[2]));
//! let (mut weight, mut saved, mut loss) = ([0.0; 4], [0.0; 2], [0.0]);
//! let (weight, saved) = (ViewMut::new(&mut weight, 2, 2)?, ViewMut::row(&mut saved));
//! for _ in 0..20 {
//!     let (w, loss) = (weight.as_view(), ViewMut::column(&mut loss));
//!     hsigmoid::loss(loss, Some(saved), &tree, labels, input, w, None)?;
//!     // The weight is its own gradient: a step of SGD at the rate 0.5.
//!     hsigmoid::grad(None, Some(weight), None, &tree, labels, input, w, saved.as_view(), None, -0.5)?;
//! }
//! let mut best = [0];
//! hsigmoid::top_k(ViewMut::row(&mut best), None, &tree, input, weight.as_view(), None)?;
//! assert!(best == [2] && loss[0] < 0.2);
//! # Ok::<(), rekern::Error>(())
//! ```

use super::forward;
use crate::{Float, Integer, Result, Tree, View, ViewMut};

forward! {
    hsigmoid:

    /// `loss[i] = -ln P(labels[i])`, exact at any logit.
    ///
    /// `saved`, batch × [`Tree::depth`], gets what [`grad`] needs: sigmoid(logit) - bit for each step
    /// from the leaf up, and 0 past the path's end.
    pub fn loss<T: Float, I: Integer>(
        loss: ViewMut<T>,
        saved: Option<ViewMut<T>>,
        tree: &Tree,
        labels: View<I>,
        input: View<T>,
        weight: View<T>,
        bias: Option<View<T>>,
    );

    /// `out[i][c] = ln P(c)` for every class.
    pub fn log_probs<T: Float>(out: ViewMut<T>, tree: &Tree, input: View<T>, weight: View<T>, bias: Option<View<T>>);

    /// Adds `scale` times the gradient of `Σ d_loss[i] · loss[i]` to each output that is given. With no
    /// `d_loss`, every sample counts once.
    ///
    /// `d_weight` and `d_bias` may be the weight and the bias; `d_input` still uses the old weight.
    #[allow(clippy::too_many_arguments, reason = "it mirrors the C function")]
    pub fn grad<T: Float, I: Integer>(
        d_input: Option<ViewMut<T>>,
        d_weight: Option<ViewMut<T>>,
        d_bias: Option<ViewMut<T>>,
        tree: &Tree,
        labels: View<I>,
        input: View<T>,
        weight: View<T>,
        saved: View<T>,
        d_loss: Option<View<T>>,
        scale: f64,
    );

    /// The most probable classes of each sample, best first and as many as `classes` has columns. The
    /// lower class wins a tie. The search is exact without scoring every class. Host only.
    pub fn top_k<T: Float, I: Integer>(
        classes: ViewMut<I>,
        log_probs: Option<ViewMut<T>>,
        tree: &Tree,
        input: View<T>,
        weight: View<T>,
        bias: Option<View<T>>,
    );
}

/// Writes the nodes on the labels' paths to the start of `nodes`, each once and in rising order, and
/// returns their number. These are the rows that [`grad`] changes. Host only.
///
/// Room for batch · depth nodes, or for classes - 1, is always enough.
pub fn nodes<N: Integer, I: Integer>(
    nodes: ViewMut<N>,
    tree: &Tree,
    labels: View<I>,
) -> Result<usize> {
    crate::ops::hsigmoid::nodes(nodes.output("nodes"), tree, labels.operand("labels"))
        .map_err(|error| error.within("nodes"))
}
