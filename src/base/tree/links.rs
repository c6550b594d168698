//! A tree of any shape, in O(classes) memory.
//!
//! Its members share one numbering: node `n` is `n`, and class `c` is `classes - 1 + c`.

use super::{DeviceCopies, Leaf, Step};
use crate::base::allocate;
use crate::base::error::{Result, require};

#[derive(Clone, Debug)]
pub struct Links {
    children: Vec<[u32; 2]>,
    /// The number of the step above each node.
    parents: Vec<u32>,
    /// For each class: the number of its first step, the length of its path, and its rank.
    leaves: Vec<[u32; 3]>,
    top_down: Vec<u32>,
    pub device_copies: DeviceCopies,
}

/// Members and steps must be numbered in 32 bits.
pub fn check_classes(what: &str, classes: usize) -> Result<()> {
    let most = i32::MAX as usize;
    require!(
        (2..=most).contains(&classes),
        Argument,
        "{what} {classes}; expected 2 to {most} classes"
    );
    Ok(())
}

impl Links {
    /// `children` must form a tree under `root`.
    pub fn new(root: u32, children: Vec<[u32; 2]>) -> Result<Self> {
        let nodes = children.len();
        let (mut parents, mut leaves) =
            (allocate::filled(nodes, 0)?, allocate::filled(nodes + 1, [0; 3])?);
        // Breadth first: a Huffman tree is then visited almost in the order of its memory.
        let mut top_down = allocate::reserved(nodes)?;
        top_down.push(root);
        for k in 0..nodes {
            let node = top_down[k];
            top_down.extend(
                children[node as usize].into_iter().filter(|&child| (child as usize) < nodes),
            );
        }
        let mut sizes = allocate::filled(nodes, 0_u32)?;
        let size = |sizes: &[u32], member: u32| sizes.get(member as usize).copied().unwrap_or(1);
        for &node in top_down.iter().rev() {
            sizes[node as usize] =
                children[node as usize].map(|child| size(&sizes, child)).iter().sum();
        }
        // Each node's level below the root, and the rank of its leftmost class.
        let mut places = allocate::filled(nodes, (0, 0))?;
        for &node in &top_down {
            let (level, mut rank) = places[node as usize];
            for (step, child) in (2 * node..).zip(children[node as usize]) {
                match (child as usize).checked_sub(nodes) {
                    Some(class) => leaves[class] = [step, level + 1, rank],
                    None => {
                        (parents[child as usize], places[child as usize]) =
                            (step, (level + 1, rank))
                    }
                }
                rank += size(&sizes, child);
            }
        }
        Ok(Self { children, parents, leaves, top_down, device_copies: DeviceCopies::default() })
    }

    pub fn depth(&self) -> usize {
        self.leaves.iter().map(|&[_, path_len, _]| path_len as usize).fold(0, usize::max)
    }

    #[inline(always)]
    pub fn leaf(&self, class: usize) -> Leaf {
        let [first, path_len, rank] = self.leaves[class];
        Leaf {
            first: Step::numbered(first as usize),
            path_len: path_len as usize,
            rank: rank as usize,
        }
    }

    #[inline(always)]
    pub fn above(&self, node: usize) -> Step {
        Step::numbered(self.parents[node] as usize)
    }

    pub fn below(&self, step: Step) -> usize {
        self.children[step.node][usize::from(step.bit)] as usize
    }

    #[inline(always)]
    pub fn top_down(&self, k: usize) -> usize {
        self.top_down[k] as usize
    }
}
