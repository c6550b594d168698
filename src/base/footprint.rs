//! The bytes that a matrix occupies, and whether two matrices share any.

use super::operand::Layout;

/// `count` runs of `width` bytes, `pitch` apart. Row padding is no part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Footprint {
    start: usize,
    count: usize,
    width: usize,
    pitch: usize,
}

impl Footprint {
    /// Of a matrix that is valid or empty, with cells of `size` bytes.
    #[inline(always)]
    pub fn new(start: usize, Layout { rows, cols, stride }: Layout, size: usize) -> Self {
        let [width, pitch] = [cols.wrapping_mul(size), stride.wrapping_mul(size)];
        Self { start, count: rows, width, pitch }
    }

    #[inline(always)]
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end()
            && other.start < self.end()
            && !self.is_empty()
            && !other.is_empty()
            && rows_collide(self, other)
    }

    /// Whether its rows share bytes with each other, as those of a broadcast do.
    pub fn overlaps_itself(self) -> bool {
        self.count > 1 && self.pitch < self.width
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.count == 0 || self.width == 0
    }

    /// Just past the last byte; meaningless when there is none.
    #[inline(always)]
    fn end(self) -> usize {
        let last_row = self.count.wrapping_sub(1).wrapping_mul(self.pitch);
        self.start.wrapping_add(last_row).wrapping_add(self.width)
    }

    fn touches(self, start: usize, width: usize) -> bool {
        let rows_before = |gap: usize| gap.checked_div(self.pitch).map_or(self.count, |n| n + 1);
        let first_to_end_later = start.checked_sub(self.start + self.width).map_or(0, rows_before);
        first_to_end_later < self.count
            && self.start + first_to_end_later * self.pitch < start + width
    }
}

#[cold]
fn rows_collide(a: Footprint, b: Footprint) -> bool {
    if a.pitch == b.pitch {
        // The pattern repeats from row to row, so the first rows decide.
        return a.touches(b.start, b.width) || b.touches(a.start, a.width);
    }
    let (few, many) = if a.count < b.count { (a, b) } else { (b, a) };
    (0..few.count).any(|row| many.touches(few.start + row * few.pitch, few.width))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_agrees_with_comparing_every_byte() {
        let mut shapes = Vec::new();
        for start in 0..9 {
            for count in 1..4 {
                for width in 1..4 {
                    shapes.extend((0..6).map(|pitch| Footprint { start, count, width, pitch }));
                }
            }
        }
        let occupied = |shape: Footprint| {
            let row = (1_u64 << shape.width) - 1;
            (0..shape.count).fold(0, |bits, i| bits | row << (shape.start + i * shape.pitch))
        };
        for &a in &shapes {
            for &b in &shapes {
                assert_eq!(a.overlaps(b), occupied(a) & occupied(b) != 0);
            }
        }
    }
}
