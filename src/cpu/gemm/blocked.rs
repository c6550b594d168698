//! The loops around a [`Kernel`] that sums outer products. A block of `b` is packed and stays in the L2 cache, while strips
//! of `a` pass over it.

use super::outer_tile::{self, Block};
use super::panels::{self, HEIGHT, Packed, Panels, STREAMS, Strips};
use super::prefetch::Prefetcher;
use super::product::{Factor, Product, after, even_step};
use super::{STACK_BYTES, pack};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// The most rows of a block of `b`.
pub const DEPTH: usize = 256;

/// The rows of `a` that are packed, or prefetched, at a time.
pub const BAND: usize = 8 * HEIGHT;

/// Half of the L2 cache that CPUs with such vectors have.
fn block_bytes<T: Real, R: Registers<T>>() -> usize {
    if R::SEGMENTS == 4 { 512 << 10 } else { 256 << 10 }
}

/// The width of a prefetched block of a transposed `b`, whose rows are whole runs at any width.
const TRANSPOSED_ROW_BYTES: usize = 512;

/// A longer row of `b` is a stream of its own.
const LONG_ROW: usize = 256;

/// Some rows of `c`, alpha, those rows of `a`, and beta.
pub type Band<'a, T> = (GridMut<'a, T>, T, Factor<'a, T>, T);

/// A micro-kernel with its packing. It brings its own room for that.
pub trait Kernel<'a, T>: Copy {
    type Panels;

    fn pack(self, b: Factor<'a, T>) -> Self::Panels;

    /// `c = alpha · a · b + beta · c`, for up to [`BAND`] rows.
    fn multiply(self, band: Band<T>, b: &Self::Panels, ahead: &mut [Prefetcher; 2]);
}

/// [`outer_tile`], with room for whichever factors are packed.
#[derive(Clone, Copy)]
struct Floats<'a, T, R> {
    isa: R,
    for_a: Option<RowMut<'a, T>>,
    for_b: Option<RowMut<'a, T>>,
}

impl<'a, T: Real, R: Registers<T>> Floats<'a, T, R> {
    fn in_place(isa: R) -> Self {
        Self { isa, for_a: None, for_b: None }
    }
}

impl<'a, T: Real, R: Registers<T>> Kernel<'a, T> for Floats<'a, T, R> {
    type Panels = Panels<'a, T>;

    #[inline(always)]
    fn pack(self, b: Factor<'a, T>) -> Panels<'a, T> {
        let packed =
            pack::panels(self.isa, self.for_b.expect("it is packed only if there is room"), b);
        packed.panels(0..packed.cols.count)
    }

    #[inline(always)]
    fn multiply(
        self,
        (c, alpha, a, beta): Band<T>,
        &b: &Panels<'a, T>,
        ahead: &mut [Prefetcher; 2],
    ) {
        let a = self.for_a.map_or(Strips::in_place(a), |room| pack::strips(room, a.stored));
        outer_tile::multiply(self.isa, &Block { c, alpha, a, b, beta }, ahead);
    }
}

/// The terms in a block. No other choice changes a bit of the result.
pub fn depth_step<T: Real, R: Registers<T>>(product: &Product<T>) -> usize {
    let [m, n, k] = product.shape();
    let Some(b) = product.b.as_rows().filter(|&b| n > LONG_ROW && !is_cached(b)) else {
        return even_step(k, DEPTH, 16);
    };
    if has_few_rows::<T, R>(m, b) {
        // From main memory, fewer streams arrive sooner.
        return match m {
            _ if n * k * size_of::<T>() < 8 << 20 => STREAMS,
            3.. if !rows_collide::<T, R>(b) => STREAMS / 2,
            _ => STREAMS / 4,
        };
    }
    // Where blocks are small and few bands pass over them, their rows must be longer to arrive in time.
    let depth = match m.div_ceil(BAND) {
        1 if R::SEGMENTS < 4 => DEPTH / 4,
        2 if R::SEGMENTS < 4 => DEPTH / 2,
        _ => DEPTH,
    };
    even_step(k, depth, 16)
}

/// Whether so few strips pass over `b` that packing it would not pay.
fn has_few_rows<T: Real, R: Registers<T>>(m: usize, b: Grid<T>) -> bool {
    let strips = match b.cols() {
        ..=LONG_ROW => 12,
        _ if rows_collide::<T, R>(b) => 3,
        _ => 6,
    };
    m <= strips * HEIGHT
}

/// Whether the rows fall into the same few sets of an L1 cache that has only eight ways.
fn rows_collide<T: Real, R: Registers<T>>(b: Grid<T>) -> bool {
    R::SEGMENTS < 4 && (b.stride() * size_of::<T>() + 8) % 4096 <= 16
}

/// Whether a factor lies within an L1 cache's worth of memory, so that packing would gain nothing.
fn is_cached<T: Real>(stored: Grid<T>) -> bool {
    stored.rows() * stored.stride() * size_of::<T>() <= 32 << 10
}

pub fn multiply<T: Real, R: Registers<T>>(isa: R, product: &Product<T>, depth_step: usize) {
    let &Product { c, a, b, .. } = product;
    if !b.as_rows().is_some_and(|b| has_few_rows::<T, R>(c.rows(), b) || is_cached(b)) {
        return with_packing(isa, product, depth_step);
    }
    for terms in pieces(a.cols(), depth_step).map(|depth| product.terms(depth)) {
        let b = Panels::in_place(isa, terms.b.stored, c.rows());
        sweep(Floats::in_place(isa), terms.without_b(), &b, Prefetcher::DONE);
    }
}

#[inline(never)]
fn with_packing<T: Real, R: Registers<T>>(isa: R, product: &Product<T>, depth_step: usize) {
    let ([m, _, k], a) = (product.shape(), product.a);
    let most_terms = depth_step.min(k);
    let packs_a = a.as_rows().is_none() && !is_cached(a.col_range(0..most_terms).stored);
    let blocks = Blocks::new::<T, R>(product, depth_step, m <= 8 * BAND, size_of::<T>());
    let (for_b, for_a) =
        (Packed::cells(isa, most_terms, blocks.width), usize::from(packs_a) * BAND * most_terms);

    let mut scratch = Scratch::<T, STACK_BYTES>::new();
    // SAFETY: a micro-kernel reads only what has been packed for it.
    let room = unsafe { RowMut::over_uninit(scratch.best_effort(for_b + for_a)) };
    if room.len() < for_b + for_a {
        return without_heap(isa, product, depth_step, room);
    }
    blocks.multiply(
        Floats { isa, for_a: packs_a.then(|| room.slice(for_b..for_b + for_a)), for_b: Some(room) },
        product,
    );
}

/// How `b` is cut up.
#[derive(Clone, Copy)]
pub struct Blocks {
    pub width: usize,
    depth_step: usize,
    /// With few rows, waiting for `b` would take much of the time. So the next block is prefetched, and
    /// blocks are smaller, since nothing hides the wait for the first.
    prefetches: bool,
}

impl Blocks {
    /// A packed cell has `cell_bytes`.
    pub fn new<T: Real, R: Registers<T>>(
        product: &Product<T>,
        depth_step: usize,
        prefetches: bool,
        cell_bytes: usize,
    ) -> Self {
        let ([_, n, k], tile_width) = (product.shape(), panels::width::<T, R>());
        let most_terms = depth_step.min(k);
        let block_cells = match prefetches {
            true if product.b.as_rows().is_none() => {
                TRANSPOSED_ROW_BYTES / size_of::<T>() * most_terms
            }
            true => block_bytes::<T, R>() / size_of::<T>() / 2,
            false => block_bytes::<T, R>() / cell_bytes,
        };
        let most = (block_cells / most_terms).next_multiple_of(tile_width);
        let width = if n * most_terms > block_cells { even_step(n, most, tile_width) } else { n };
        Self { width, depth_step, prefetches }
    }

    #[inline(always)]
    pub fn multiply<'a, T: Real>(self, kernel: impl Kernel<'a, T>, product: &Product<'a, T>) {
        let ([m, n, k], b) = (product.shape(), product.b);
        for cols in pieces(n, self.width) {
            for depth in pieces(k, self.depth_step) {
                let next_b = match (self.prefetches, depth.end < k) {
                    (false, _) => Prefetcher::DONE,
                    (true, true) => Prefetcher::over(
                        b.col_range(cols.clone()).row_range(after(&depth, k)).stored,
                    ),
                    (true, false) => Prefetcher::over(
                        b.col_range(after(&cols, n)).row_range(0..self.depth_step.min(k)).stored,
                    ),
                };
                let block = product.block(0..m, cols.clone()).terms(depth);
                sweep(kernel, block.without_b(), &kernel.pack(block.b), next_b);
            }
        }
    }
}

/// The same sums, from as many columns of `b` at a time as the stack holds.
#[cold]
fn without_heap<T: Real, R: Registers<T>>(
    isa: R,
    product: &Product<T>,
    depth_step: usize,
    room: RowMut<T>,
) {
    let [m, n, k] = product.shape();
    for cols in pieces(n, room.len() / depth_step) {
        for block in
            pieces(k, depth_step).map(|depth| product.block(0..m, cols.clone()).terms(depth))
        {
            let b = room.as_grid(block.b.rows(), cols.len());
            for row in 0..b.rows() {
                (0..b.cols()).for_each(|col| b.set(row, col, block.b.get(row, col)));
            }
            let b = Panels::in_place(isa, b.read_only(), m);
            sweep(Floats::in_place(isa), block.without_b(), &b, Prefetcher::DONE);
        }
    }
}

/// `c = a · b + beta · c` on this thread, for a `b` that has been packed already.
pub fn multiply_packed<T: Real, R: Registers<T>>(
    isa: R,
    c: GridMut<T>,
    a: Factor<T>,
    b: &Packed<T>,
    beta: T,
) {
    let (count, panel_bytes) = (b.cols.count, b.cells_of(0..1).bytes());
    let step = if count * panel_bytes <= block_bytes::<T, R>() {
        count
    } else {
        (block_bytes::<T, R>() / 8).div_ceil(panel_bytes)
    };
    for block in pieces(count, step) {
        let next_b = Prefetcher::over(b.cells_of(after(&block, count)));
        let c = c.col_range(block.start * b.width()..c.cols().min(block.end * b.width()));
        sweep(Floats::in_place(isa), (c, T::ONE, a, beta), &b.panels(block), next_b);
    }
}

/// Passes each band of `a` over the panels: `c = alpha · a · b + beta · c`.
#[inline(never)]
fn sweep<'a, T: Real, K: Kernel<'a, T>>(
    kernel: K,
    (c, alpha, a, beta): Band<T>,
    b: &K::Panels,
    next_b: Prefetcher,
) {
    let mut ahead = [Prefetcher::DONE, next_b];
    for band in pieces(c.rows(), BAND) {
        ahead[0] = Prefetcher::over(a.row_range(after(&band, c.rows())).stored);
        kernel.multiply((c.row_range(band.clone()), alpha, a.row_range(band), beta), b, &mut ahead);
    }
}
