//! Paddle's seven operations. The products are in `paths`.

use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::paths::{Factors, Paths, WeightGradient};
use super::pool;
use super::real::Real;
use super::vector::{MAX_LANES, Simd, Vector};
use crate::error::Result;
use crate::ops::bitcode::Balanced;
use crate::tree::Tree;

/// The work of one scalar step along a path.
const STEP_WORK: usize = 24;

/// A larger bias is not in the L2 cache, so its lowest levels are asked for `LEAD` samples ahead.
const COLD_BIAS_BYTES: usize = 512 << 10;
const LEAD: usize = 8;

/// A sample's code. If there is a `bias`, this also asks for a later sample's cells of it.
#[inline(always)]
fn code_of<T: Real>(
    sample: usize,
    shape: Balanced,
    labels: Indices,
    bias: Option<Row<T>>,
) -> usize {
    if let Some(bias) = bias
        && bias.len() * size_of::<T>() > COLD_BIAS_BYTES
        && sample + LEAD < labels.len()
    {
        let code = shape.classes + labels.checked(sample + LEAD);
        (1..4).for_each(|level| bias.prefetch_at(code >> level, 0));
    }
    shape.classes + labels.checked(sample)
}

/// The bytes of the widest vector that `len` cells fill. A partial one would stall on the row before.
fn filled_bytes<T>(len: usize) -> usize {
    size_of::<T>() << len.max(1).ilog2()
}

/// Bit `k` of `bits` in lane `k`, as 0 or 1.
#[inline(always)]
fn sides<T: Real, S: Simd>(simd: S, bits: usize) -> Vector<T, S> {
    let weights: [T; MAX_LANES] = std::array::from_fn(|lane| T::with_bits(1 << lane));
    let own = Vector::splat(simd, T::with_bits(bits as u16 as u64))
        .and_bits(Vector::from_slice(simd, &weights));
    // On its own a bit is subnormal, which the caller's mode may count as 0.
    own.add_bits(1.0).gt(1.0).select(1.0, 0.0)
}

/// Replaces a cell, if it `counts`. Paths are one of two lengths, and a branch between them would be
/// mispredicted every other time.
#[inline(always)]
fn set_if<T: Real>(counts: bool, row: Row<T>, index: usize, update: impl Fn(T) -> T) {
    let old = row.get(index);
    row.set(index, [old, update(old)][usize::from(counts)]);
}

pub fn add<T: Real>(t: Grid<T>, shape: Balanced, labels: Indices, bias: Grid<T>) -> Result<()> {
    let (bias, Some(last)) = (bias.row(0), t.cols().checked_sub(1)) else { return Ok(()) };
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, move |samples| {
        with_simd!(row_bytes: filled_bytes::<T>(last), move |simd| for sample in samples {
            let (t, code) = (t.row(sample), code_of(sample, shape, labels, Some(bias)));
            t.first(last).write_with(
                simd,
                #[inline(always)]
                |at| t.load(at) + bias.load_ancestors(at, code >> at.index),
            );
            set_if(code >> last > 1, t, last, |cell| cell + bias.get(0));
        })
    });
    Ok(())
}

pub fn sub<T: Real>(t: Grid<T>, shape: Balanced, labels: Indices) -> Result<()> {
    let Some(last) = t.cols().checked_sub(1) else { return Ok(()) };
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, move |samples| {
        with_simd!(row_bytes: filled_bytes::<T>(last), move |simd| for sample in samples {
            let (t, code) = (t.row(sample), shape.classes + labels.checked(sample));
            t.first(last).write_with(
                simd,
                #[inline(always)]
                |at| t.load(at) - sides(simd, code >> at.index),
            );
            set_if(code >> last == 3, t, last, |cell| cell - T::ONE);
        })
    });
    Ok(())
}

/// On one thread and in the samples' order, as in Paddle.
pub fn add_grad<T: Real>(
    d_bias: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
) -> Result<()> {
    let (d_bias, Some(last)) = (d_bias.row(0), t.cols().checked_sub(1)) else { return Ok(()) };
    for sample in 0..t.rows() {
        let (t, mut code) = (t.row(sample), code_of(sample, shape, labels, Some(d_bias)));
        for col in 0..last {
            code /= 2;
            d_bias.set(code - 1, d_bias.get(code - 1) + t.get(col));
        }
        set_if(code > 1, d_bias, 0, |sum| sum + t.get(last));
    }
    Ok(())
}

pub fn sum<T: Real>(
    sum: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    scale: f64,
) -> Result<()> {
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, move |samples| {
        for sample in samples {
            let t = t.row(sample);
            // Going from one set bit to the next spares a mispredicted branch at every other step.
            let code = shape.classes + labels.checked(sample);
            let (mut bits, mut total) = (code ^ 1 << code.ilog2(), T::ZERO);
            while bits != 0 {
                total += t.get(bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
            sum.set(sample, 0, T::of(scale) * total);
        }
    });
    Ok(())
}

pub fn mul<T: Real>(
    t: Grid<T>,
    shape: Balanced,
    labels: Indices,
    weight: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    Paths::by_sample(&Tree::heap(shape), labels, weight).forward(t, weight, input);
    Ok(())
}

pub fn mul_grad_weight<T: Real>(
    d_weight: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    let tree = Tree::heap(shape);
    let paths = Paths::by_leaf(&tree, labels, d_weight)?;
    WeightGradient::new(&paths, input.cols())?.add_to(d_weight, Factors::plain(t), input);
    Ok(())
}

pub fn mul_grad_input<T: Real>(
    d_input: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    weight: Grid<T>,
) -> Result<()> {
    Paths::by_sample(&Tree::heap(shape), labels, weight).grad_input(
        d_input,
        Factors::plain(t),
        weight,
    );
    Ok(())
}
