//! Operands that the core cannot use where they lie go through copies.

use std::mem::MaybeUninit;

use super::product::{Product, Strided};
use crate::base::allocate;
use crate::base::error::{Result, require};
use crate::base::operand::{Layout, Operand, Place};
use crate::base::settings::Transpose;
use crate::capi::boundary::private::Client;
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::Real;
use crate::ops::check;

const STACK_BYTES: usize = 4 << 10;

/// [`Product::compute`] for vectors with increments. They are far smaller than their matrix, and the
/// kernels are fastest on consecutive cells.
#[inline(never)]
pub unsafe fn closing_gaps<T: Real>(product: &Product<T>, client: &Client) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let [a, b, c] = operands(product).map(|(matrix, shape)| memory_of(matrix, shape));
        check::apart(c?, [a?, b?])?;
        let is_copied = operands(product).map(|(matrix, _)| matrix.gap != 1);
        let mut scratch = Scratch::<T, STACK_BYTES>::new();
        in_pieces(product, is_copied, scratch.best_effort(room_for(product, is_copied)), client)
    }
}

/// Computes a product whose operands may be unaligned or overlap, from the factors' old values.
#[cold]
pub unsafe fn from_copies<T: Real>(product: &Product<T>, client: &Client) -> Result<()> {
    for (Strided { name, first, .. }, [rows, cols]) in operands(product) {
        require!(
            !first.is_null() || rows == 0 || cols == 0,
            Argument,
            "{name} is null; expected memory for {rows} x {cols} elements"
        );
    }
    let (mut scratch, cells) = (Scratch::<T, STACK_BYTES>::new(), room_for(product, [true; 3]));
    let room = scratch.best_effort(cells);
    // A piece of the result must not be written while a later piece may read those cells.
    if room.len() < cells {
        return Err(allocate::out_of_memory::<T>(cells));
    }
    // SAFETY: the caller's promise.
    unsafe { through(product, [true; 3], room, client) }
}

/// a, b and c, each with its shape.
fn operands<T: Real>(product: &Product<T>) -> [(Strided<T>, [usize; 2]); 3] {
    let [m, n, k] = product.shape;
    [(product.a, [m, k]), (product.b, [k, n]), (product.c, [m, n])]
}

/// A matrix's cells, in any order. A vector with gaps is a column.
unsafe fn memory_of<'a, T: Real>(
    matrix: Strided<T>,
    [rows, cols]: [usize; 2],
) -> Result<Operand<'a>> {
    let layout = Layout { rows: rows * cols, cols: 1, stride: matrix.gap.unsigned_abs() };
    let last = matrix.from(rows.saturating_sub(1), cols.saturating_sub(1)).first;
    let lowest = if matrix.gap < 0 && !matrix.first.is_null() { last } else { matrix.first };
    // SAFETY: the caller's promise.
    unsafe {
        match matrix.gap {
            1 => matrix.stored(rows, cols),
            _ => Operand::new(matrix.name, lowest.cast(), layout, T::DTYPE, Place::Host),
        }
    }
}

fn room_for<T: Real>(product: &Product<T>, is_copied: [bool; 3]) -> usize {
    let copied = operands(product).into_iter().zip(is_copied).filter(|&(_, is_copied)| is_copied);
    copied.fold(0, |sum, ((_, [rows, cols]), _)| sum.saturating_add(rows.saturating_mul(cols)))
}

/// Halves a product until its copies fit, which they do at once unless the heap is exhausted.
unsafe fn in_pieces<T: Real>(
    product: &Product<T>,
    is_copied: [bool; 3],
    room: &mut [MaybeUninit<T>],
    client: &Client,
) -> Result<()> {
    if room_for(product, is_copied) <= room.len() {
        // SAFETY: the caller's promise.
        return unsafe { through(product, is_copied, room, client) };
    }
    let longest = (0..3).max_by_key(|&axis| product.shape[axis]).expect("there are three");
    let len = product.shape[longest];
    [0..len / 2, len / 2..len].into_iter().try_for_each(|half| {
        let mut ranges = product.shape.map(|len| 0..len);
        ranges[longest] = half;
        // SAFETY: a block lies within the product.
        unsafe { in_pieces(&product.block(ranges), is_copied, room, client) }
    })
}

unsafe fn through<T: Real>(
    product: &Product<T>,
    is_copied: [bool; 3],
    mut room: &mut [MaybeUninit<T>],
    client: &Client,
) -> Result<()> {
    let is_read = [true, true, product.beta != T::ZERO];
    let [a, b, c] = std::array::from_fn(|index| {
        let (matrix, shape @ [rows, cols]) = operands(product)[index];
        if !is_copied[index] {
            return matrix;
        }
        let cells = room.split_off_mut(..rows * cols).expect("there is room for each copy");
        let step = matrix.transpose.apply(rows, cols).1 as isize;
        let packed = Strided { first: cells.as_mut_ptr().cast(), step, gap: 1, ..matrix };
        if is_read[index] {
            // SAFETY: the caller's promise, and the copy has its own room.
            unsafe { copy(packed, matrix, shape) };
        }
        packed
    });
    // SAFETY: as above.
    unsafe {
        Product { a, b, c, ..*product }.in_place(client)?;
        if is_copied[2] {
            copy(product.c, c, operands(product)[2].1);
        }
    }
    Ok(())
}

/// Between two matrices that are stored the same way round, at any address.
unsafe fn copy<T: Real>(to: Strided<T>, from: Strided<T>, [rows, cols]: [usize; 2]) {
    let (rows, cols) = from.transpose.apply(rows, cols);
    let [to, from] = [to, from].map(|matrix| Strided { transpose: Transpose::No, ..matrix });
    for row in 0..rows {
        for col in 0..cols {
            // SAFETY: the caller's promise.
            unsafe {
                to.from(row, col).first.write_unaligned(from.from(row, col).first.read_unaligned())
            };
        }
    }
}
