//! The nodes that a batch of labels touches.

use crate::base::error::{Result, require};
use crate::base::tree::Tree;
use crate::cpu::grid::{Indices, IndicesMut};
use crate::cpu::platform::scratch::Scratch;

/// Writes the nodes on the labels' paths, each once and in rising order, and returns their number.
pub fn nodes(nodes: IndicesMut, tree: &Tree, labels: Indices) -> Result<usize> {
    let classes = || labels.iter().map(|label| label as usize);
    let mut scratch = Scratch::<usize, 8192>::new();
    let touched = scratch.zeroed(classes().map(|class| tree.leaf(class).path_len).sum())?;
    let steps = classes().flat_map(|class| tree.path(class));
    touched.iter_mut().zip(steps).for_each(|(node, step)| *node = step.node);
    touched.sort_unstable();
    let distinct = || touched.chunk_by(usize::eq).map(|run| run[0]);
    let (room, count) = (nodes.len(), distinct().count());
    require!(
        room >= count,
        Shape,
        "nodes has {room} elements; expected room for the {count} that the labels touch"
    );
    distinct().enumerate().for_each(|(at, node)| nodes.set(at, node as i64));
    Ok(count)
}
