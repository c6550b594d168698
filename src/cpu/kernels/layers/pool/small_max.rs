//! The gradient of max pooling for small windows. Each lane is one output, and meets its window's cells
//! in the order of storage, so one comparison finds the first maximum.

use super::Lines;
use super::reduction::{PlaceOfMax, beats};
use crate::base::settings::shape::{Axis, Sweep};
use crate::cpu::grid::{Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, MAX_LANES, Mask, Real, Simd, Vector, each, lanes};

/// The widest window.
const TAPS: usize = 3;

pub fn suits(sweep: &Sweep) -> bool {
    let Axis { window, stride, .. } = sweep.axes[2];
    window <= TAPS && stride <= 2
}

/// Adds each `dy` of one plane to its window's first maximum.
///
/// The plane starts at `x[origin]`. Idle lanes read the planes around it, which is faster than clipping.
pub fn add_gradient<T: Real>(dx: RowMut<T>, x: Row<T>, origin: usize, dy: Row<T>, sweep: &Sweep) {
    let [depth, height, width] = sweep.axes;
    let dy = dy.as_grid(depth.output * height.output, width.output);
    let mut cells = [T::ZERO; 2 * MAX_LANES + TAPS];
    let spare = RowMut::over(&mut cells);
    with_simd!(move |simd| for first in (0..width.output).step_by(lanes::<T, _>(simd)) {
        let count = lanes::<T, _>(simd).min(width.output - first);
        let taps = Taps::new(simd, sweep, first);
        for slab in 0..depth.output {
            for line in 0..height.output {
                let places = taps.first_maxima(x, origin, Lines::under(sweep, slab, line), spare);
                let dy = dy.row(slab * height.output + line).slice(first..first + count);
                dy.prefetch(sweep.output.plane() * size_of::<T>());
                for (lane, &place) in places.lanes()[..count].iter().enumerate() {
                    let index = PlaceOfMax::index(place);
                    dx.set(index, dx.get(index) + dy.get(lane));
                }
            }
        }
    });
}

/// The columns under the windows of one vector of outputs.
struct Taps<T: Real, S: Simd> {
    axis: Axis,
    /// The cells in a plane.
    plane: usize,
    /// The column of the first lane's first tap. It wraps if that is in the padding.
    corner: usize,
    /// For each tap, the lanes that are not padding.
    inside: [Mask<T, S>; TAPS],
    /// Each lane's distance from the first, as an integer in its bits.
    steps: Vector<T, S>,
    /// Likewise, each lane's first column that is not padding.
    first_inside: Vector<T, S>,
}

impl<T: Real, S: Simd> Taps<T, S> {
    #[inline(always)]
    fn new(simd: S, sweep: &Sweep, first: usize) -> Self {
        let (axis, plane) = (sweep.axes[2], sweep.input.plane());
        let corner = (first * axis.stride).wrapping_sub(axis.padding);
        let at = At::full(simd, 0);
        let distances = at.vector_of(|lane| T::from(lane as u8)) * axis.stride as f64;
        let ones = at.vector_of(|lane| T::with_bits(lane as u64));
        let steps = if axis.stride == 2 { ones.add_bits(ones) } else { ones };
        // Both ends of the line, counted from the corner. Far ones round, which changes no comparison.
        let [start, end] = [0, axis.input].map(|col| col.wrapping_sub(corner).cast_signed() as f64);
        let inside = each(
            [0.0, 1.0, 2.0],
            #[inline(always)]
            |tap| distances.ge(start - tap) & !distances.ge(end - tap),
        );
        let corners = steps.add_bits(Vector::splat(simd, T::with_bits(corner as u64)));
        Self { axis, plane, corner, inside, steps, first_inside: inside[0].select(corners, 0.0) }
    }

    #[inline(always)]
    fn first_maxima(
        &self,
        x: Row<T>,
        origin: usize,
        lines: Lines,
        spare: RowMut<T>,
    ) -> Vector<T, S> {
        let (simd, lanes) = (self.steps.simd(), Vector::<T, S>::LANES);
        let mut max = self.steps.constant(f64::NEG_INFINITY);
        let mut place = PlaceOfMax::places(simd, lines.next, 0).add_bits(self.first_inside);
        for start in lines {
            let corner = start.wrapping_add(self.corner);
            // The hardware cannot guess this order, so the next plane is asked for.
            x.prefetch_at(origin.wrapping_add(corner), self.plane * size_of::<T>());
            let reach = clipped(x, origin.wrapping_add(corner), spare.first(2 * lanes + TAPS - 1));
            let mut here = PlaceOfMax::places(simd, corner, 0).add_bits(self.steps);
            for tap in 0..TAPS {
                if tap < self.axis.window {
                    let mut cells = reach.load(At::full(simd, tap));
                    if self.axis.stride == 2 {
                        cells = cells.evens(reach.load(At::full(simd, tap + lanes)));
                    }
                    let wins = beats(cells, max) & self.inside[tap];
                    (max, place) = (wins.select(cells, max), wins.select(here, place));
                    here = here.add_bits(Vector::splat(simd, T::with_bits(1)));
                }
            }
        }
        place
    }
}

/// As many cells from `first` on as `spare` has. If some lie outside `x`, the others are copied
/// there. `first` may have wrapped below 0.
#[inline(always)]
fn clipped<'a, T: Real>(x: Row<'a, T>, first: usize, spare: RowMut<'a, T>) -> Row<'a, T> {
    if first < x.len().saturating_sub(spare.len() - 1) {
        return x.slice(first..first + spare.len());
    }
    let [start, end] = [first, first.wrapping_add(spare.len())]
        .map(|cell| cell.cast_signed().clamp(0, x.len().cast_signed()).cast_unsigned());
    if start < end {
        spare
            .slice(start.wrapping_sub(first)..end.wrapping_sub(first))
            .copy_from(x.slice(start..end));
    }
    spare.read_only()
}
