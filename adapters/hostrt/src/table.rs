//! The live allocations, in order of address. A `BTreeMap` would abort when the heap is exhausted.

use crate::block::Block;

/// Bounds what an insertion or a removal moves.
const LEAF_LEN: usize = 64;

pub struct Allocation {
    pub block: Block,
    /// What was asked for.
    pub size: usize,
}

impl Allocation {
    pub fn address(&self) -> usize {
        self.block.start().addr()
    }
}

pub struct Table {
    /// One sorted list, in pieces. None is empty, unless it is the only one.
    leaves: Vec<Vec<Allocation>>,
}

impl Table {
    pub const fn new() -> Self {
        Self { leaves: Vec::new() }
    }

    /// Without memory for the entry, it drops the allocation and returns `None`.
    pub fn insert(&mut self, allocation: Allocation) -> Option<()> {
        if self.leaves.is_empty() {
            self.add_leaf(0)?;
        }
        let (mut leaf, mut index) = self.position_after(allocation.address());
        if self.leaves[leaf].len() == LEAF_LEN {
            self.add_leaf(leaf + 1)?;
            let [lower, upper] = self.leaves.get_disjoint_mut([leaf, leaf + 1]).ok()?;
            upper.extend(lower.drain(LEAF_LEN / 2..));
            (leaf, index) = self.position_after(allocation.address());
        }
        self.leaves[leaf].insert(index, allocation);
        Some(())
    }

    /// Takes out the allocation that starts at `address`.
    pub fn remove(&mut self, address: usize) -> Option<Allocation> {
        let (leaf, index) = self.position_after(address);
        let (entries, index) = (self.leaves.get_mut(leaf)?, index.checked_sub(1)?);
        let allocation = (entries[index].address() == address).then(|| entries.remove(index));
        if entries.is_empty() && self.leaves.len() > 1 {
            self.leaves.remove(leaf);
        }
        allocation
    }

    /// The last allocation that starts at or before `address`.
    pub fn floor(&self, address: usize) -> Option<&Allocation> {
        let (leaf, index) = self.position_after(address);
        self.leaves.get(leaf)?.get(index.checked_sub(1)?)
    }

    /// The leaf that `address` belongs in, and how many of its entries start at or before it.
    fn position_after(&self, address: usize) -> (usize, usize) {
        let precedes = |entry: &Allocation| entry.address() <= address;
        let leaves = self.leaves.partition_point(|leaf| leaf.first().is_some_and(precedes));
        match leaves.checked_sub(1) {
            Some(leaf) => (leaf, self.leaves[leaf].partition_point(precedes)),
            None => (0, 0),
        }
    }

    fn add_leaf(&mut self, index: usize) -> Option<()> {
        let mut leaf = Vec::new();
        leaf.try_reserve_exact(LEAF_LEN).and(self.leaves.try_reserve(1)).ok()?;
        self.leaves.insert(index, leaf);
        Some(())
    }
}
