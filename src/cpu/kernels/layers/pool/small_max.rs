//! The gradient of max pooling for small windows. Each lane is one output, and meets its window's cells
//! in the order of storage, so one comparison finds the first maximum.

use super::Lines;
use super::reduction::{PlaceOfMax, beats};
use crate::base::settings::shape::{Axis, Sweep};
use crate::cpu::grid::{Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Mask, Real, Simd, Vector, each, lanes};

/// The widest window.
const TAPS: usize = 3;

pub fn suits(sweep: &Sweep) -> bool {
    let Axis { window, stride, .. } = sweep.axes[2];
    window <= TAPS && stride <= 2
}

/// Adds each `dy` of one plane to its window's first maximum.
pub fn add_gradient<T: Real>(dx: RowMut<T>, x: Row<T>, dy: Row<T>, sweep: &Sweep) {
    let [depth, height, width] = sweep.axes;
    let dy = dy.as_grid(depth.output * height.output, width.output);
    with_simd!(|simd| for first in (0..width.output).step_by(lanes::<T, _>(simd)) {
        let count = lanes::<T, _>(simd).min(width.output - first);
        let taps = Taps::new(simd, width, first);
        for slab in 0..depth.output {
            for line in 0..height.output {
                let places = taps.first_maxima(x, Lines::under(sweep, slab, line));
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
    fn new(simd: S, axis: Axis, first: usize) -> Self {
        let corner = (first * axis.stride).wrapping_sub(axis.padding);
        let at = At::full(simd, 0);
        let distances = at.vector_of(|lane| T::from(lane as u8)) * axis.stride as f64;
        let steps = at.vector_of(|lane| T::with_bits((lane * axis.stride) as u64));
        // Both ends of the line, counted from the corner. Far ones round, which changes no comparison.
        let [start, end] = [0, axis.input].map(|col| col.wrapping_sub(corner).cast_signed() as f64);
        let inside = each(
            [0.0, 1.0, 2.0],
            #[inline(always)]
            |tap| distances.ge(start - tap) & !distances.ge(end - tap),
        );
        let corners = steps.add_bits(Vector::splat(simd, T::with_bits(corner as u64)));
        Self { axis, corner, inside, steps, first_inside: inside[0].select(corners, 0.0) }
    }

    #[inline(always)]
    fn first_maxima(&self, x: Row<T>, lines: Lines) -> Vector<T, S> {
        let (simd, stride) = (self.steps.simd(), self.axis.stride);
        let mut max = self.steps.constant(f64::NEG_INFINITY);
        let mut place = PlaceOfMax::places(simd, lines.next, 0).add_bits(self.first_inside);
        for start in lines {
            let corner = start.wrapping_add(self.corner);
            // The hardware cannot guess this order, so the next plane is asked for.
            x.prefetch_at(corner, x.len() * size_of::<T>());
            for tap in 0..self.axis.window.min(TAPS) {
                let index = corner.wrapping_add(tap);
                let mut cells = clipped(simd, x, index);
                if stride == 2 {
                    cells = cells.evens(clipped(simd, x, index.wrapping_add(lanes::<T, S>(simd))));
                }
                let wins = beats(cells, max) & self.inside[tap];
                max = wins.select(cells, max);
                place = wins.select(PlaceOfMax::places(simd, index, 0).add_bits(self.steps), place);
            }
        }
        place
    }
}

/// The cells from `index` on, with 0 for those outside the plane.
#[inline(always)]
fn clipped<T: Real, S: Simd>(simd: S, x: Row<T>, index: usize) -> Vector<T, S> {
    if index.cast_signed() >= 0 {
        return x.load(At::up_to(simd, index.min(x.len())..x.len()));
    }
    At::full(simd, 0).vector_of(|lane| match index.wrapping_add(lane) {
        cell if cell < x.len() => x.get(cell),
        _ => T::ZERO,
    })
}
