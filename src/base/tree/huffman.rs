//! Huffman's construction, with two queues after one sort. Every tie rule here is a stored format.

use super::links::check_classes;
use crate::base::allocate;
use crate::base::error::{Result, error};

/// The two members under each node. The root is node 0.
pub fn children(counts: &[u64]) -> Result<Vec<[u32; 2]>> {
    check_classes("the length of counts is", counts.len())?;
    counts.iter().enumerate().try_fold(0_u64, |total, (class, &count)| {
        total.checked_add(count).ok_or_else(|| {
            error!(
                Argument,
                "the count {count} of class {class} overflows the total; expected a sum below 2^64"
            )
        })
    })?;
    let nodes = counts.len() - 1;
    let mut leaves = allocate::reserved(counts.len())?;
    leaves.extend(counts.iter().copied().zip(nodes as u32..));
    leaves.sort_unstable();
    let mut leaves = leaves.into_iter().peekable();

    // Merges come out by rising count and, within a count, by rising depth. So preferring a leaf to a
    // merge, and an older merge to a newer, takes the shallower subtree first.
    let (mut children, mut totals) =
        (allocate::filled(nodes, [0; 2])?, allocate::filled(nodes, 0)?);
    let mut oldest = nodes - 1;
    for node in (0..nodes).rev() {
        for child in &mut children[node] {
            let leaf = leaves.next_if(|&(count, _)| oldest == node || count <= totals[oldest]);
            let (count, member) = leaf.unwrap_or_else(|| {
                oldest -= 1;
                (totals[oldest + 1], oldest as u32 + 1)
            });
            totals[node] += count;
            *child = member;
        }
    }
    Ok(children)
}
