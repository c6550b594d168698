//! Sums of outer products, for a `b` and a `c` that are stored as rows.

use super::super::panels::{HEIGHT, most_vectors};
use super::super::unroll::{opaque, unrolled};
use super::Small;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// The chains that a split sum has, each of every fourth term.
const CHAINS: usize = 4;

/// The most vectors of a tile whose sums can be split.
const fn most_to_split<T: Real, R: Registers<T>>() -> usize {
    if R::COUNT < 32 { 3 } else { 4 }
}

/// Whether the product has so few sums that each multiply-add would wait for the one before.
#[inline(always)]
pub fn splits<T: Real, R: Registers<T>>(&Small { m, n, k, .. }: &Small<T>) -> bool {
    k >= 2 * CHAINS && (m == 1 || m * n.div_ceil(R::LANES) <= most_to_split::<T, R>())
}

const fn widest<T: Real, R: Registers<T>>(rows: usize) -> usize {
    if rows <= 2 { 4 } else { most_vectors::<T, R>(rows) }
}

/// The most columns of a tile.
#[inline(always)]
fn width<T: Real, R: Registers<T>>(rows: usize, splits: bool) -> usize {
    R::LANES * if splits { most_to_split::<T, R>() } else { widest::<T, R>(rows) }
}

/// Whether narrower vectors would hold the rows, and give the same bits.
#[inline(always)]
pub fn is_narrow<T: Real, R: Registers<T>>(small: &Small<T>, splits: bool) -> bool {
    R::SEGMENTS > 2
        && 2 * small.n <= R::LANES
        && !(splits && small.m > most_to_split::<T, R::Narrow>())
}

#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, small: &Small<T>, splits: bool) {
    if is_narrow::<T, R>(small, splits) {
        on(isa.narrow(), small, splits)
    } else {
        on(isa, small, splits)
    }
}

#[inline(always)]
fn on<T: Real, R: Registers<T>>(isa: R, small: &Small<T>, splits: bool) {
    if small.m <= HEIGHT && small.n <= width::<T, R>(small.m, splits) {
        Tiles { small, row: 0, end: small.m, col: 0, splits }.multiply(isa, [small.m, small.n]);
    } else {
        in_panels(isa, small, splits);
    }
}

#[inline(never)]
fn in_panels<T: Real, R: Registers<T>>(isa: R, small: &Small<T>, splits: bool) {
    /// So many rows stay in the cache for every panel.
    const BAND: usize = 16 * HEIGHT;
    let width = width::<T, R>(small.m, splits);
    for band in pieces(small.m, BAND) {
        let (row, end, rest) = (band.start, band.end, band.len() % HEIGHT);
        for cols in pieces(small.n, width) {
            if row < end - rest {
                Tiles { small, row, end: end - rest, col: cols.start, splits }
                    .multiply(isa, [HEIGHT, cols.len()]);
            }
            if rest > 0 {
                Tiles { small, row: end - rest, end, col: cols.start, splits }
                    .multiply(isa, [rest, cols.len()]);
            }
        }
    }
}

/// Tiles of one size, one below the other.
struct Tiles<'a, T> {
    small: &'a Small<'a, T>,
    row: usize,
    end: usize,
    col: usize,
    splits: bool,
}

type Sums<T, R, const ROWS: usize, const VECTORS: usize> =
    [[<R as Registers<T>>::Vector; VECTORS]; ROWS];

impl<T: Real> Tiles<'_, T> {
    #[inline(always)]
    fn multiply<R: Registers<T>>(&self, isa: R, [rows, cols]: [usize; 2]) {
        macro_rules! sizes {
            ($($rows:literal)*) => { sizes!($($rows 1 $rows 2 $rows 3 $rows 4)*;) };
            ($($rows:literal $vectors:literal)*;) => {
                // One number makes one table of jumps.
                match (rows - 1) * 4 + (cols - 1) / R::LANES {
                    $(size if size == ($rows - 1) * 4 + $vectors - 1 && const { $vectors <= widest::<T, R>($rows) } => {
                        let tail = cols - ($vectors - 1) * R::LANES;
                        isa.enable(#[inline(always)] move || self.sized::<R, $rows, $vectors>(isa, tail))
                    })*
                    _ => unreachable!(),
                }
            };
        }
        sizes!(1 2 3 4 5 6)
    }

    /// The last vector has `tail` columns.
    #[inline(always)]
    fn sized<R: Registers<T>, const ROWS: usize, const VECTORS: usize>(&self, isa: R, tail: usize) {
        let &Self { small, mut row, col, splits, .. } = self;
        loop {
            let (a, b) = (small.a.at(row, 0), small.b.first.wrapping_add(col));
            let c = small.c.at(row, 0).wrapping_add(col);
            // SAFETY: the tile lies in the product.
            unsafe {
                update(
                    isa,
                    small,
                    c,
                    tail,
                    sums::<T, R, ROWS, VECTORS>(isa, small, [a, b], tail, splits),
                )
            };
            row += ROWS;
            // Only whole tiles come in numbers.
            if ROWS < HEIGHT || row == self.end {
                return;
            }
        }
    }
}

/// # Safety
/// `a` and `b` must be where a tile's factors start.
#[inline(always)]
unsafe fn sums<T: Real, R: Registers<T>, const ROWS: usize, const VECTORS: usize>(
    isa: R,
    small: &Small<T>,
    [a, b]: [*mut T; 2],
    tail: usize,
    splits: bool,
) -> Sums<T, R, ROWS, VECTORS> {
    let (down, along, stride, mask) = (small.a.down, small.a.across, small.b.down, isa.first(tail));
    // An x86 address reaches three rows from one register, with one more for their distance.
    let (mut halves, mut b) = ([a.cast_const(), a.wrapping_add(3 * down)], b.cast_const());
    let mut step = {
        #[inline(always)]
        |sums: &mut Sums<T, R, ROWS, VECTORS>, repeated: Option<usize>| {
            let mut vectors = [isa.zero(); VECTORS];
            // SAFETY: there are k steps, each on a row of `b` and a column of `a`.
            unsafe {
                unrolled!(j < VECTORS => vectors[j] = match repeated {
                    Some(bytes) => isa.load_repeated(b, bytes),
                    None if j + 1 == VECTORS => isa.load_or_nan(b.add(j * R::LANES), mask),
                    None => isa.load(b.add(j * R::LANES)),
                });
                unrolled!(i < ROWS => {
                    let cell = halves[i / 3].add(i % 3 * down).read();
                    unrolled!(j < VECTORS => sums[i][j] = isa.mul_add_cell(cell, vectors[j], sums[i][j]));
                });
            }
            unrolled!(half < ROWS.div_ceil(3) => halves[half] = opaque(halves[half].wrapping_add(along)));
            b = opaque(b.wrapping_add(stride));
        }
    };
    let (mut sums, mut left) = ([[isa.zero(); VECTORS]; ROWS], small.k);
    if const { ROWS * VECTORS <= most_to_split::<T, R>() } && splits {
        let mut chains = [sums; CHAINS];
        let mut rounds = {
            #[inline(always)]
            |repeated: Option<usize>| {
                while left >= CHAINS {
                    unrolled!(chain < CHAINS => step(&mut chains[chain], repeated));
                    left -= CHAINS;
                }
            }
        };
        // A masked load of a short row mostly spans two cache lines.
        match tail * size_of::<T>() {
            8 if VECTORS == 1 && R::SEGMENTS == 2 => rounds(Some(8)),
            16 if VECTORS == 1 && R::SEGMENTS == 2 => rounds(Some(16)),
            _ => rounds(None),
        }
        let [w, x, y, z] = chains;
        unrolled!(i < ROWS => unrolled!(j < VECTORS => {
            sums[i][j] = isa.add(isa.add(w[i][j], x[i][j]), isa.add(y[i][j], z[i][j]));
        }));
    }
    for _ in 0..left {
        step(&mut sums, None);
    }
    sums
}

/// `c = alpha · sums + beta · c`
///
/// # Safety
/// `c` must be where a tile starts.
#[inline(always)]
unsafe fn update<T: Real, R: Registers<T>, const ROWS: usize, const VECTORS: usize>(
    isa: R,
    small: &Small<T>,
    c: *mut T,
    tail: usize,
    mut sums: Sums<T, R, ROWS, VECTORS>,
) {
    let (alpha, beta, stride, mask) = (small.alpha, small.beta, small.c.down, isa.first(tail));
    if alpha != T::ONE {
        unrolled!(i < ROWS => unrolled!(j < VECTORS => sums[i][j] = isa.pinned(isa.mul(sums[i][j], isa.splat(alpha)))));
    }
    // The last vector of each row has `bytes`, or else the lanes of the mask.
    let with_tail = {
        #[inline(always)]
        move |bytes: Option<usize>| {
            let (mut sums, at) =
                (sums, |i: usize, j: usize| c.wrapping_add(i * stride + j * R::LANES));
            let bytes_of =
                |j: usize| if j + 1 == VECTORS { bytes } else { Some(size_of::<R::Vector>()) };
            // Every load comes before the first store, for which it could have to wait.
            if beta != T::ZERO {
                unrolled!(i < ROWS => unrolled!(j < VECTORS => {
                    // SAFETY: those cells are in the tile.
                    let old = unsafe {
                        match bytes_of(j) {
                            Some(bytes) => isa.load_bytes(at(i, j), bytes),
                            None => isa.load_masked(at(i, j), mask),
                        }
                    };
                    sums[i][j] = isa.mul_add(old, isa.splat(beta), sums[i][j]);
                }));
            }
            // SAFETY: as above.
            unrolled!(i < ROWS => unrolled!(j < VECTORS => unsafe {
                match bytes_of(j) {
                    Some(bytes) => isa.store_bytes(at(i, j), bytes, sums[i][j]),
                    None => isa.store_masked(at(i, j), mask, sums[i][j]),
                }
            }));
        }
    };
    // A masked store stalls the next load of any cell that it spans, so short rows get exact moves.
    match tail * size_of::<T>() {
        _ if tail == R::LANES => with_tail(Some(size_of::<R::Vector>())),
        _ if VECTORS > 1 || R::SEGMENTS > 2 => with_tail(None),
        4 if T::SINGLE => with_tail(Some(4)),
        8 => with_tail(Some(8)),
        12 if T::SINGLE => with_tail(Some(12)),
        16 if R::SEGMENTS > 1 => with_tail(Some(16)),
        20 if R::SEGMENTS > 1 && T::SINGLE => with_tail(Some(20)),
        24 if R::SEGMENTS > 1 => with_tail(Some(24)),
        28 if R::SEGMENTS > 1 && T::SINGLE => with_tail(Some(28)),
        _ => with_tail(None),
    }
}
