//! Binary trees with a class at each leaf, for hierarchical softmax.

mod balanced;
mod device_copies;
mod huffman;
mod links;

pub use balanced::Balanced;
pub use device_copies::{DeviceCopies, DeviceCopy};
use links::Links;
pub use links::check_classes;

use super::error::{Result, require};

/// An immutable binary tree with a class at each leaf.
///
/// Its `classes - 1` inner nodes are numbered from 0, and each has a row of the layer's weight. The
/// numbering that each constructor gives is a stored format, and will not change.
#[derive(Clone, Debug)]
pub struct Tree {
    classes: usize,
    depth: usize,
    /// A balanced tree needs none: it is numbered as a binary heap.
    links: Option<Links>,
}

/// An inner node, and the side of it that a path takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Step {
    pub node: usize,
    pub bit: bool,
}

/// What hangs on one side of an inner node.
#[derive(Clone, Copy)]
pub(crate) enum Child {
    Node(usize),
    Class(usize),
}

/// Where a class is.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub first: Step,
    pub path_len: usize,
    /// Orders the classes from left to right, which puts those under any one node together. It is
    /// below the number of classes, rounded up to a power of two.
    pub rank: usize,
}

impl Step {
    /// Steps are numbered `2 · node + bit`.
    #[inline(always)]
    fn numbered(number: usize) -> Self {
        Self { node: number / 2, bit: number % 2 == 1 }
    }

    #[inline(always)]
    pub fn number(self) -> usize {
        2 * self.node + usize::from(self.bit)
    }
}

impl Tree {
    /// The number of leaves.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The steps in the longest path.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub(crate) fn heap(shape: Balanced) -> Self {
        Self { classes: shape.classes, depth: shape.depth(), links: None }
    }

    pub(crate) fn new_balanced(classes: usize) -> Result<Self> {
        require!(classes >= 2, Argument, "classes is {classes}; expected at least 2");
        Balanced::new(classes).map(Self::heap)
    }

    pub(crate) fn new_huffman(counts: &[u64]) -> Result<Self> {
        Self::linked(0, huffman::children(counts)?)
    }

    /// `children` must form a tree under `root`.
    pub(crate) fn linked(root: u32, children: Vec<[u32; 2]>) -> Result<Self> {
        let classes = children.len() + 1;
        let links = Links::new(root, children)?;
        Ok(Self { classes, depth: links.depth(), links: Some(links) })
    }

    /// The copies of its links on devices. A balanced tree needs none.
    pub(crate) fn device_copies(&self) -> Option<&DeviceCopies> {
        self.links.as_ref().map(|links| &links.device_copies)
    }

    #[inline(always)]
    pub(crate) fn nodes(&self) -> usize {
        self.classes - 1
    }

    /// In a heap, node `n` is at position `n + 1` and class `c` at `classes + c`.
    #[inline(always)]
    pub(crate) fn leaf(&self, class: usize) -> Leaf {
        if let Some(links) = &self.links {
            return links.leaf(class);
        }
        let position = self.classes + class;
        let path_len = position.ilog2() as usize;
        let first = Step::numbered(position.saturating_sub(2));
        Leaf { first, path_len, rank: (position ^ 1 << path_len) << (self.depth - path_len) }
    }

    /// The step after one at `node`. Above the root it is meaningless.
    #[inline(always)]
    pub(crate) fn above(&self, node: usize) -> Step {
        match &self.links {
            Some(links) => links.above(node),
            None => Step::numbered(node.wrapping_sub(1)),
        }
    }

    /// Fills `nodes`, at most 32, with the path from `step` up. Returns their sides as bits, and leaves
    /// `step` at the next.
    #[inline(always)]
    pub(crate) fn climb(&self, step: &mut Step, nodes: &mut [usize]) -> u32 {
        let Some(links) = &self.links else {
            // In a heap no step waits for the one before.
            let position = step.number() + 2;
            (1..).zip(&mut *nodes).for_each(|(k, node)| *node = (position >> k) - 1);
            *step = Step::numbered((position >> nodes.len()).wrapping_sub(2));
            return (position & ((1 << nodes.len()) - 1)) as u32;
        };
        let mut bits = 0;
        for (k, node) in nodes.iter_mut().enumerate() {
            (*node, bits) = (step.node, bits | u32::from(step.bit) << k);
            *step = links.above(step.node);
        }
        bits
    }

    pub(crate) fn below(&self, step: Step) -> Child {
        let member = self.links.as_ref().map_or(step.number() + 1, |links| links.below(step));
        member.checked_sub(self.nodes()).map_or(Child::Node(member), Child::Class)
    }

    /// The `k`th node in an order that has each parent before its children. The root is first.
    #[inline(always)]
    pub(crate) fn top_down(&self, k: usize) -> usize {
        self.links.as_ref().map_or(k, |links| links.top_down(k))
    }

    /// The steps from a leaf up to the root.
    #[inline(always)]
    pub(crate) fn path(&self, class: usize) -> impl Iterator<Item = Step> {
        let Leaf { first: mut next, path_len, .. } = self.leaf(class);
        (0..path_len).map(move |_| {
            let step = next;
            next = self.above(step.node);
            step
        })
    }
}
