//! Puts samples in the order of their leaves, so that neighbours share nodes.

use std::ops::Range;

use super::Paths;
use crate::base::allocate;
use crate::base::error::Result;
use crate::cpu::platform::scratch::Stack;

/// The most bits that one pass sorts by. Comparisons would take a tenth of a product's time.
const DIGIT_BITS: u32 = 9;

/// By the first steps from the root alone, which is enough for the cache.
pub fn roughly(paths: &Paths<'_>, samples: Range<usize>, sorted: &mut [usize]) {
    let bits = samples.len().ilog2().min(DIGIT_BITS);
    let shift = rank_bits(paths).saturating_sub(bits);
    sort_by_digit(samples, sorted, bits, |sample| paths.leaf(sample).rank >> shift);
}

/// The whole batch, so that the samples under any node are consecutive. It is stable.
pub fn exactly(paths: &Paths<'_>) -> Result<Vec<usize>> {
    let batch = paths.labels.len();
    let (mut ranks, mut order) = (allocate::reserved(batch)?, allocate::reserved(batch)?);
    ranks.extend((0..batch).map(|sample| paths.leaf(sample).rank));
    order.extend(0..batch);
    let mut sorted = allocate::filled(batch, 0)?;
    let passes = rank_bits(paths).div_ceil(DIGIT_BITS);
    for pass in 0..passes {
        let bits = rank_bits(paths).div_ceil(passes);
        sort_by_digit(order.iter().copied(), &mut sorted, bits, |sample| {
            ranks[sample] >> (pass * bits)
        });
        std::mem::swap(&mut order, &mut sorted);
    }
    Ok(order)
}

fn rank_bits(paths: &Paths<'_>) -> u32 {
    usize::BITS - paths.tree.nodes().leading_zeros()
}

/// A counting sort by the low `bits` of `key`.
#[inline(always)]
fn sort_by_digit(
    samples: impl Iterator<Item = usize> + Clone,
    sorted: &mut [usize],
    bits: u32,
    key: impl Fn(usize) -> usize,
) {
    let mut room = Stack::<{ size_of::<usize>() << DIGIT_BITS }>::new();
    let (starts, digit) =
        (room.zeroed::<usize>(1 << bits), |sample| key(sample) & ((1 << bits) - 1));
    samples.clone().for_each(|sample| starts[digit(sample)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for sample in samples {
        let start = &mut starts[digit(sample)];
        sorted[*start] = sample;
        *start += 1;
    }
}
