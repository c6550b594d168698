//! Freed blocks, kept for reuse.
//!
//! Old frameworks allocate temporaries in their inner loops. Were those returned to the system, each
//! reuse would fault every page in again. Large blocks split and merge, so the same pages serve
//! requests of any size.

use crate::block::Block;

const MAX_BLOCKS: usize = 64;
const MAX_BYTES: usize = 256 << 20;

pub struct Cache {
    /// Oldest first.
    blocks: Vec<Block>,
    bytes: usize,
}

impl Cache {
    pub const fn new() -> Self {
        Self { blocks: Vec::new(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// From the best fit. Of equals, the newest is the likeliest to be in a CPU cache.
    pub fn take(&mut self, size: usize) -> Option<Block> {
        let fits = self.blocks.iter().enumerate().rev().filter(|(_, block)| block.fits(size));
        let (index, _) = fits.min_by_key(|(_, block)| block.len())?;
        Some(self.split(index, size))
    }

    /// Keeps the block if it can, and else releases it.
    pub fn put(&mut self, mut block: Block) {
        if block.len() > MAX_BYTES || self.blocks.try_reserve(1).is_err() {
            return;
        }
        self.bytes += block.len();
        if block.is_mapped() {
            self.blocks.retain_mut(|cached| {
                block.merge(cached);
                cached.len() > 0
            });
        }
        if self.blocks.len() == MAX_BLOCKS {
            self.split(0, self.blocks[0].len());
        }
        self.blocks.push(block);
        self.trim(MAX_BYTES);
    }

    /// Releases the oldest memory, until at most `bytes` are left.
    pub fn trim(&mut self, bytes: usize) {
        while self.bytes > bytes {
            self.split(0, self.bytes - bytes);
        }
    }

    /// Releases the blocks that came from `malloc`.
    pub fn release_small(&mut self) {
        self.blocks.retain(Block::is_mapped);
        self.bytes = self.blocks.iter().map(Block::len).sum();
    }

    fn split(&mut self, index: usize, size: usize) -> Block {
        let head = self.blocks[index].split(size);
        if self.blocks[index].len() == 0 {
            self.blocks.remove(index);
        }
        self.bytes -= head.len();
        head
    }
}
