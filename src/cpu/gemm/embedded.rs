//! The `gemm` crate's single-threaded product, run on tiles of the output by rekern's threads.

use std::ops::Range;

use super::Factor;
use crate::base::error::{Result, error};
use crate::cpu::engines::parallel::{self, AssertSync, Cut};
use crate::cpu::grid::{GridMut, Whole};
use crate::cpu::platform::fork::ForkHooks;
use crate::cpu::platform::pool;
use crate::cpu::simd::Real;

/// The multiply-adds that are worth a thread.
const THREAD_PRODUCTS: usize = 1 << 18;

/// Tile edges are multiples of this, so that only the last tile has a ragged micro-kernel.
const EDGE: usize = 16;

pub fn gemm<T: Real>(c: GridMut<T>, alpha: T, a: Factor<T>, b: Factor<T>, beta: T) -> Result<()> {
    static HOOKS: ForkHooks = ForkHooks::before(finish_set_up);
    HOOKS.register();
    if gemm_common::gemm::L2_SLAB.try_with(|_| ()).is_err() {
        // This thread is exiting and the crate's buffer is gone, as in a C++ static destructor.
        // SAFETY: this thread only waits for the other.
        let product = unsafe { AssertSync::new(|| gemm(c, alpha, a, b, beta)) };
        return std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || product.get()());
            let thread =
                thread.map_err(|cause| error!(Memory, "cannot start a thread: {cause}"))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
    }
    let (rows, cols, depth) = (c.rows(), c.cols(), a.shape().1);
    // A thin product is bound by reading its operands, not by arithmetic.
    let products = (rows + 4).saturating_mul(cols + 4).saturating_mul(depth + 4);
    let (down, across) = match products / THREAD_PRODUCTS {
        0 | 1 => (1, 1),
        worth => tiling(rows, cols, worth.min(pool::num_threads())),
    };
    let across = across * strips(a, cols.div_ceil(across));
    let (height, width) =
        (rows.div_ceil(down).next_multiple_of(EDGE), cols.div_ceil(across).next_multiple_of(EDGE));
    let (down, across) = (Cut { len: rows, step: height }, Cut { len: cols, step: width });
    let (views, trans_a, trans_b) = ((c, Whole([a.stored, b.stored])), a.transpose, b.transpose);
    parallel::for_each_tile(views, down, across, &|rows, cols, (c, Whole([a, b]))| {
        let a = block(Factor { stored: a, transpose: trans_a }, rows, 0..depth);
        let b = block(Factor { stored: b, transpose: trans_b }, 0..depth, cols);
        multiply(c, alpha, a, b, beta);
    });
    Ok(())
}

/// The crate reads the sizes of the caches under a lock, which a child must not inherit held.
extern "C" fn finish_set_up() {
    std::hint::black_box(&*gemm_common::cache::CACHE_INFO);
}

/// The grid of `tiles` tiles with the shortest edges, which is the one that packs the least.
fn tiling(rows: usize, cols: usize, tiles: usize) -> (usize, usize) {
    (1..=tiles)
        .filter(|&down| tiles.is_multiple_of(down))
        .map(|down| (down, tiles / down))
        .min_by_key(|&(down, across)| rows.div_ceil(down) + cols.div_ceil(across))
        .expect("1 divides every count")
}

/// How many strips to cut a tile of this width into.
///
/// The crate sweeps its whole output once for every 512 of depth. A strip as wide as the crate's own
/// block stays in the cache from one sweep to the next. That costs nothing only where `a` is read in
/// place, as it is on x86 unless transposed; elsewhere each strip would pack `a` again.
#[cfg(target_arch = "x86_64")]
fn strips<T: Real>(a: Factor<T>, width: usize) -> usize {
    if a.as_rows().is_none() || a.shape().1 <= 512 {
        return 1;
    }
    let block_bytes = if is_x86_feature_detected!("avx512f") { 2048 } else { 512 };
    width.div_ceil(block_bytes / size_of::<T>())
}

#[cfg(not(target_arch = "x86_64"))]
fn strips<T: Real>(_: Factor<T>, _: usize) -> usize {
    1
}

fn block<T: Real>(factor: Factor<T>, rows: Range<usize>, cols: Range<usize>) -> Factor<T> {
    let (rows, cols) = factor.transpose.apply(rows, cols);
    Factor { stored: factor.stored.block(rows, cols), ..factor }
}

fn multiply<T: Real>(c: GridMut<T>, alpha: T, a: Factor<T>, b: Factor<T>, beta: T) {
    let steps = |factor: Factor<T>| factor.transpose.apply(factor.stored.stride() as isize, 1);
    let ((a_down, a_across), (b_down, b_across)) = (steps(a), steps(b));
    // SAFETY: the shapes agree, each step is that of a valid grid, and `c` overlaps neither factor.
    unsafe {
        // The crate names the scalars the other way round.
        #[rustfmt::skip]
        gemm::gemm(
            c.rows(), c.cols(), a.shape().1,
            c.as_mut_ptr(), 1, c.stride() as isize, beta != T::ZERO,
            a.stored.as_ptr(), a_across, a_down,
            b.stored.as_ptr(), b_across, b_down,
            beta, alpha, false, false, false, gemm::Parallelism::None,
        );
    }
}
