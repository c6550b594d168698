//! Matrix products. `docs/architecture.md` describes the micro-kernels and the loops around them.
//!
//! A product cannot fail. Without a heap it works in smaller blocks on the stack, to the same bits, and
//! in full precision.

mod blocked;
mod dot_pack;
mod dot_tile;
mod dots;
mod fast;
mod outer_tile;
mod pack;
mod panels;
mod partial;
mod plan;
mod prefetch;
mod product;
pub mod small;
#[cfg(feature = "system-blas")]
mod system;
mod threads;
mod unroll;

pub use fast::is_fast;
pub use panels::Packed;
use partial::Detour;
use plan::{Method, Plan};
use product::Product;
pub use product::{Factor, even_step};
use small::Small;
pub use threads::worth;

use super::grid::{Grid, GridMut, RowMut};
use super::simd::Real;
use super::simd::registers::{Registers, with_registers};
use crate::base::error::Result;
use crate::base::settings::Transpose;

/// The room for packing that a product takes on the stack.
const STACK_BYTES: usize = 8 << 10;

/// `c = alpha · op(a) · op(b) + beta · c`, from the system's CBLAS in a build that has one.
pub fn gemm<T: Real>(
    c: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    trans_a: Transpose,
    b: Grid<T>,
    trans_b: Transpose,
    beta: f64,
) -> Result<()> {
    #[cfg(feature = "system-blas")]
    if let shape = [c.rows(), c.cols(), trans_a.apply(a.rows(), a.cols()).1]
        // A BLAS may allocate, which a small call must not.
        && !(small::is_brief(shape) || is_fast::<T>(shape))
        && system::gemm(c, alpha, a, trans_a, b, trans_b, beta).is_some()
    {
        return Ok(());
    }
    embedded(c, alpha, a, trans_a, b, trans_b, beta)
}

/// [`gemm`] by rekern's own kernels, in any build.
pub fn embedded<T: Real>(
    c: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    trans_a: Transpose,
    b: Grid<T>,
    trans_b: Transpose,
    beta: f64,
) -> Result<()> {
    let (a, b) =
        (Factor { stored: a, transpose: trans_a }, Factor { stored: b, transpose: trans_b });
    compute(Product { c, alpha: T::of(alpha), a, b, beta: T::of(beta) });
    Ok(())
}

/// `c = a · b + beta · c`
pub fn multiply<T: Real>(c: GridMut<T>, a: Factor<T>, b: Factor<T>, beta: T) {
    compute(Product { c, alpha: T::ONE, a, b, beta });
}

#[inline(always)]
fn compute<T: Real>(product: Product<T>) {
    let Product { c, a, b, .. } = product;
    assert!((a.rows(), b.rows(), b.cols()) == (c.rows(), a.cols(), c.cols()));
    if small::is_brief(product.shape()) { Small::of(&product).multiply() } else { planned(product) }
}

#[inline(never)]
fn planned<T: Real>(mut product: Product<T>) {
    let Product { c, a, b, .. } = &mut product;
    if c.cols() == 1 && c.is_packed() {
        (*c, *a, *b) = (c.flattened(), b.transposed(), a.transposed());
    }
    if a.cols() > 1 {
        (*a, *b) = (a.simplified(), b.simplified());
    } else if b.as_rows().is_none() {
        *b = b.simplified();
    }
    with_registers!(|isa| choose(isa, &product));
}

/// The room that [`pack`] needs for a `depth × cols` factor.
pub fn packed_cells<T: Real>(depth: usize, cols: usize) -> usize {
    with_registers!(|isa| Packed::<T>::cells(isa, depth, cols))
}

/// Packs a right factor once, for many calls of [`multiply_packed`].
pub fn pack<'r, T: Real>(room: RowMut<'r, T>, b: Factor<T>) -> Packed<'r, T> {
    with_registers!(|isa| pack::panels(isa, room, b))
}

/// `c = a · b + beta · c`, on this thread. A row of `c` has the same bits in any group of rows.
pub fn multiply_packed<T: Real>(c: GridMut<T>, a: Factor<T>, b: &Packed<T>, beta: T) {
    with_registers!(|isa| blocked::multiply_packed(isa, c, a, b, beta));
}

#[inline(never)]
fn choose<T: Real, R: Registers<T>>(isa: R, product: &Product<T>) {
    let (method, is_transposed) = Method::of::<T, R>(product);
    let detour = Detour { parts: partial::parts(product.shape()), is_transposed };
    if detour.parts > 1 || detour.is_transposed {
        return partial::multiply(isa, method, detour, product);
    }
    threads::multiply(isa, Plan::new::<T, R>(method, product), product);
}
