//! Paddle's seven operations. The products are in `paths`.

use crate::base::error::Result;
use crate::base::tree::{Balanced, Tree};
use crate::cpu::engines::parallel;
use crate::cpu::engines::paths::{Factors, Paths, WeightGradient};
use crate::cpu::engines::scatter::ScatterMemory;
use crate::cpu::grid::{Grid, GridMut, Indices, Row, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Compensated, MAX_LANES, Real, Simd, Vector, for_vectors};

/// The work of one scalar step along a path.
const STEP_WORK: usize = 24;

/// A larger bias is not in the L2 cache, so its lowest levels are asked for `AHEAD` samples ahead.
const COLD_BIAS_BYTES: usize = 512 << 10;
const AHEAD: usize = 8;

/// Sorting a batch allocates, which a small call must not.
const UNSORTED_SAMPLES: usize = 256;

/// A sample's code. This also asks for a later sample's cells of the bias.
#[inline(always)]
fn code_of<T: Real>(sample: usize, shape: Balanced, labels: Indices, bias: Row<T>) -> usize {
    if bias.len() * size_of::<T>() > COLD_BIAS_BYTES && sample + AHEAD < labels.len() {
        let code = shape.classes + labels.checked(sample + AHEAD);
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

/// Updates the last cell of a row if its path is that long. Paths are one of two lengths, and a branch
/// between them would be mispredicted every other time, so a shorter one updates a spare cell.
#[inline(always)]
fn update_if_long<T: Real>(t: RowMut<T>, code: usize, update: impl Fn(T) -> T) {
    let mut spare = [T::ZERO];
    let (last, spare) = (t.slice(t.len() - 1..t.len()), RowMut::over(&mut spare));
    let cell = std::hint::select_unpredictable(code >> t.len() != 0, last, spare);
    cell.set(0, update(cell.get(0)));
}

pub fn add<T: Real>(t: GridMut<T>, shape: Balanced, labels: Indices, bias: Grid<T>) -> Result<()> {
    let (bias, Some(last)) = (bias.row(0), t.cols().checked_sub(1)) else { return Ok(()) };
    let (views, work) = ((t, labels, Whole(bias)), t.cols() * STEP_WORK);
    parallel::for_rows(views, t.rows(), work, move |_, (t, labels, Whole(bias))| {
        with_simd!(row_bytes: filled_bytes::<T>(last), move |simd| for sample in 0..t.rows() {
            let (t, code) = (t.row(sample), code_of(sample, shape, labels, bias));
            t.first(last).write_with(
                simd,
                #[inline(always)]
                |at| t.load(at) + bias.load_ancestors(at, code >> at.index),
            );
            update_if_long(t, code, |cell| cell + bias.get(0));
        })
    });
    Ok(())
}

pub fn sub<T: Real>(t: GridMut<T>, shape: Balanced, labels: Indices) -> Result<()> {
    let Some(last) = t.cols().checked_sub(1) else { return Ok(()) };
    parallel::for_rows((t, labels), t.rows(), t.cols() * STEP_WORK, move |_, (t, labels)| {
        with_simd!(row_bytes: filled_bytes::<T>(last), move |simd| for sample in 0..t.rows() {
            let (t, code) = (t.row(sample), shape.classes + labels.checked(sample));
            t.first(last).write_with(
                simd,
                #[inline(always)]
                |at| t.load(at) - sides(simd, code >> at.index),
            );
            update_if_long(t, code, |cell| cell - T::from((code >> last & 1) as u8));
        })
    });
    Ok(())
}

pub fn add_grad<T: Real>(
    d_bias: GridMut<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
) -> Result<()> {
    let (d_bias, mut memory) = (d_bias.row(0), ScatterMemory::new());
    if t.rows() > UNSORTED_SAMPLES {
        let order = Paths::by_sample(&Tree::heap(shape), labels, 0).leaf_order()?;
        with_simd!(|simd| add_sorted(simd, d_bias, shape, labels, t, &order));
        return Ok(());
    }
    let mut sums = memory.for_cells(d_bias.as_grid(1, d_bias.len()), t.rows() * t.cols())?;
    for sample in 0..t.rows() {
        let code = shape.classes + labels.checked(sample);
        let t = t.row(sample).first(code.ilog2() as usize);
        (0..t.len()).for_each(|step| sums.add(0, (code >> (step + 1)) - 1, t.get(step)));
    }
    sums.finish();
    Ok(())
}

/// In the order of the leaves, a node's samples follow each other. So each step has one running sum,
/// which goes to its node when the path leaves that.
#[inline(always)]
fn add_sorted<T: Real, S: Simd>(
    simd: S,
    d_bias: RowMut<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    order: &[usize],
) {
    const STEPS: usize = usize::BITS as usize;
    let mut cells = [[T::ZERO; STEPS]; 3];
    cells[2] = std::array::from_fn(|step| T::from(step as u8));
    let [sums, errors, steps] = cells.each_mut().map(|cells| RowMut::over(cells));
    let leave = |code: usize, steps: u32| {
        for step in 0..steps as usize {
            let node = (code >> (step + 1)) - 1;
            d_bias.set(node, d_bias.get(node) + sums.get(step));
        }
    };
    let mut last = 1_usize;
    for (k, &sample) in order.iter().enumerate() {
        if let Some(&later) = order.get(k + AHEAD) {
            let code = shape.classes + labels.checked(later);
            (1..4).for_each(|level| d_bias.prefetch_at(code >> level, 0));
        }
        let code = shape.classes + labels.checked(sample);
        // Between paths of two lengths, every step changes.
        let changed = (code ^ last | 1).ilog2();
        leave(last, changed.min(last.ilog2()));
        let (t, changed) = (t.row(sample), Vector::splat(simd, T::from(changed as u8)));
        for_vectors!(at: T, simd, 0..code.ilog2() as usize => {
            let whole = At::full(simd, at.index);
            let stays = steps.load(whole).ge(changed);
            let (sum, error) = (stays.select(sums.load(whole), 0.0), stays.select(errors.load(whole), 0.0));
            let sum = Compensated { sum, error }.plus(t.load(at));
            sums.store(whole, sum.sum);
            errors.store(whole, sum.error)
        });
        last = code;
    }
    leave(last, last.ilog2());
}

pub fn sum<T: Real>(
    sum: GridMut<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    scale: f64,
) -> Result<()> {
    let work = t.cols() * STEP_WORK;
    parallel::for_rows((sum, labels, t), t.rows(), work, move |_, (sum, labels, t)| {
        for sample in 0..t.rows() {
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
    t: GridMut<T>,
    shape: Balanced,
    labels: Indices,
    weight: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    Paths::by_sample(&Tree::heap(shape), labels, weight.row_bytes()).forward(t, weight, input);
    Ok(())
}

pub fn mul_grad_weight<T: Real>(
    d_weight: GridMut<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    let tree = Tree::heap(shape);
    let paths = Paths::by_leaf(&tree, labels, d_weight.row_bytes())?;
    WeightGradient::new(&paths, input.cols())?.add_to(d_weight, Factors::plain(t), input);
    Ok(())
}

pub fn mul_grad_input<T: Real>(
    d_input: GridMut<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    weight: Grid<T>,
) -> Result<()> {
    Paths::by_sample(&Tree::heap(shape), labels, weight.row_bytes()).grad_input(
        d_input,
        Factors::plain(t),
        weight,
    );
    Ok(())
}
