//! The gradient of max pooling for small windows. Each lane is one output, and meets its window's cells
//! in the order of storage, so one comparison finds the first maximum.

use super::Lines;
use super::reduction::{PlaceOfMax, beats};
use crate::base::settings::shape::{Axis, Sweep};
use crate::cpu::grid::{Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Real, Simd, Vector, lanes};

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
    /// For each tap, 1 in the lanes that are not padding.
    inside: [Vector<T, S>; TAPS],
    /// Each lane's first such column.
    first_inside: Vector<T, S>,
}

impl<T: Real, S: Simd> Taps<T, S> {
    #[inline(always)]
    fn new(simd: S, axis: Axis, first: usize) -> Self {
        let (at, mut inside) = (At::full(simd, 0), [Vector::zero(simd); TAPS]);
        for (tap, inside) in inside.iter_mut().enumerate() {
            *inside =
                at.vector_of(|lane| axis.source(first + lane, tap).map_or(T::ZERO, |_| T::ONE));
        }
        let first_inside =
            at.vector_of(|lane| T::with_bits(axis.covered(first + lane).start as u64));
        Self {
            axis,
            corner: (first * axis.stride).wrapping_sub(axis.padding),
            inside,
            first_inside,
        }
    }

    #[inline(always)]
    fn first_maxima(&self, x: Row<T>, lines: Lines) -> Vector<T, S> {
        let (simd, stride) = (self.first_inside.simd(), self.axis.stride);
        let mut max = self.first_inside.constant(f64::NEG_INFINITY);
        let mut place = PlaceOfMax::places(simd, lines.next, 0).add_bits(self.first_inside);
        for start in lines {
            for tap in 0..self.axis.window.min(TAPS) {
                let index = start.wrapping_add(self.corner).wrapping_add(tap);
                let mut cells = clipped(simd, x, index);
                if stride == 2 {
                    cells = cells.evens(clipped(simd, x, index.wrapping_add(lanes::<T, S>(simd))));
                }
                let wins = beats(cells, max) & self.inside[tap].gt(0.0);
                max = wins.select(cells, max);
                place = wins.select(PlaceOfMax::places(simd, index, stride), place);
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
