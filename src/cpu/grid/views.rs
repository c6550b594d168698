//! Groups of views that are cut into tiles together, such as the output and the inputs of a kernel.

use std::ops::Range;

use super::{Access, Grid, Indices, Row};
use crate::base::element::Element;
use crate::base::footprint::Footprint;
use crate::base::operand::Layout;
use crate::cpu::simd::each;

/// A view, or a tuple, an array or an option of them.
///
/// # Safety
/// It holds nothing else that is tied to a thread, `regions` lists each of its views, and the cuts
/// are as each region says.
pub unsafe trait Views: Copy {
    fn cut_rows(self, rows: Range<usize>) -> Self;
    fn cut_cols(self, cols: Range<usize>) -> Self;
    fn regions(self, list: &mut dyn FnMut(Region));
}

/// The memory of one view.
#[derive(Clone, Copy)]
pub struct Region {
    footprint: Footprint,
    cell_bytes: usize,
    is_written: bool,
    is_cut: bool,
}

/// Whether no tile can touch a cell that another writes. An input may be the very same cells as an
/// output, since the two are cut alike.
pub fn tiles_are_disjoint(views: impl Views) -> bool {
    let mut are_disjoint = true;
    views.regions(&mut |output| {
        if output.is_written {
            are_disjoint &= output.is_cut && !output.footprint.overlaps_itself();
            views.regions(&mut |other| {
                let is_in_place = other.is_cut
                    && (other.footprint, other.cell_bytes) == (output.footprint, output.cell_bytes);
                are_disjoint &= is_in_place || !other.footprint.overlaps(output.footprint);
            });
        }
    });
    are_disjoint
}

// SAFETY: a writable grid is always cut. An input with one row or column is broadcast; if it is an
// output too, that cannot be cut along the same axis.
unsafe impl<T: Element, A: Access> Views for Grid<'_, T, A> {
    #[inline(always)]
    fn cut_rows(self, rows: Range<usize>) -> Self {
        if !A::WRITES && self.rows == 1 { self } else { self.row_range(rows) }
    }

    #[inline(always)]
    fn cut_cols(self, cols: Range<usize>) -> Self {
        if !A::WRITES && self.cols == 1 { self } else { self.col_range(cols) }
    }

    fn regions(self, list: &mut dyn FnMut(Region)) {
        let Self { data, rows, cols, stride, .. } = self;
        let layout = Layout { rows, cols, stride: if rows > 1 { stride } else { cols } };
        let footprint = Footprint::new(data.addr(), layout, size_of::<T>());
        list(Region { footprint, cell_bytes: size_of::<T>(), is_written: A::WRITES, is_cut: true });
    }
}

// SAFETY: it is cut as a grid of one row is.
unsafe impl<T: Element, A: Access> Views for Row<'_, T, A> {
    fn cut_rows(self, rows: Range<usize>) -> Self {
        assert!(!A::WRITES || rows == (0..1));
        self
    }

    #[inline(always)]
    fn cut_cols(self, cols: Range<usize>) -> Self {
        self.slice(cols)
    }

    fn regions(self, list: &mut dyn FnMut(Region)) {
        self.as_grid(1, self.len()).regions(list);
    }
}

// SAFETY: it is one grid.
unsafe impl<A: Access> Views for Indices<'_, A> {
    #[inline(always)]
    fn cut_rows(self, rows: Range<usize>) -> Self {
        match self {
            Self::I32(grid) => Self::I32(grid.cut_rows(rows)),
            Self::I64(grid) => Self::I64(grid.cut_rows(rows)),
        }
    }

    #[inline(always)]
    fn cut_cols(self, cols: Range<usize>) -> Self {
        match self {
            Self::I32(grid) => Self::I32(grid.cut_cols(cols)),
            Self::I64(grid) => Self::I64(grid.cut_cols(cols)),
        }
    }

    fn regions(self, list: &mut dyn FnMut(Region)) {
        match self {
            Self::I32(grid) => grid.regions(list),
            Self::I64(grid) => grid.regions(list),
        }
    }
}

/// Inputs that every tile gets uncut.
#[derive(Clone, Copy)]
pub struct Whole<V>(pub V);

// SAFETY: its regions say that they are not cut.
unsafe impl<V: Views> Views for Whole<V> {
    #[inline(always)]
    fn cut_rows(self, _: Range<usize>) -> Self {
        self
    }

    #[inline(always)]
    fn cut_cols(self, _: Range<usize>) -> Self {
        self
    }

    fn regions(self, list: &mut dyn FnMut(Region)) {
        self.0.regions(&mut |region| list(Region { is_cut: false, ..region }));
    }
}

// SAFETY: each of its views is cut and listed.
unsafe impl<V: Views, const N: usize> Views for [V; N] {
    #[inline(always)]
    fn cut_rows(self, rows: Range<usize>) -> Self {
        each(
            self,
            #[inline(always)]
            |view| view.cut_rows(rows.clone()),
        )
    }

    #[inline(always)]
    fn cut_cols(self, cols: Range<usize>) -> Self {
        each(
            self,
            #[inline(always)]
            |view| view.cut_cols(cols.clone()),
        )
    }

    fn regions(self, list: &mut dyn FnMut(Region)) {
        self.into_iter().for_each(|view| view.regions(list));
    }
}

// SAFETY: its view is cut and listed.
unsafe impl<V: Views> Views for Option<V> {
    fn cut_rows(self, rows: Range<usize>) -> Self {
        self.map(|view| view.cut_rows(rows))
    }

    fn cut_cols(self, cols: Range<usize>) -> Self {
        self.map(|view| view.cut_cols(cols))
    }

    fn regions(self, list: &mut dyn FnMut(Region)) {
        self.inspect(|view| view.regions(list));
    }
}

macro_rules! tuples {
    ($(($($index:tt: $view:ident),*))*) => {$(
        // SAFETY: each of its views is cut and listed.
        unsafe impl<$($view: Views),*> Views for ($($view,)*) {
            #[inline(always)]
            fn cut_rows(self, rows: Range<usize>) -> Self {
                ($(self.$index.cut_rows(rows.clone()),)*)
            }

            #[inline(always)]
            fn cut_cols(self, cols: Range<usize>) -> Self {
                ($(self.$index.cut_cols(cols.clone()),)*)
            }

            fn regions(self, list: &mut dyn FnMut(Region)) {
                $(self.$index.regions(list);)*
            }
        }
    )*};
}

tuples!((0: A) (0: A, 1: B) (0: A, 1: B, 2: C));

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::grid::GridMut;

    #[test]
    fn tiles_may_work_in_place_but_share_no_written_cell() {
        let mut cells = [0.0_f32; 24];
        let both = GridMut::over(&mut cells, 4, 6);
        let (y, x) = (both.col_range(0..3), both.col_range(3..6).read_only());
        assert!(tiles_are_disjoint((y, [x, y.read_only()], Whole(x))));
        assert!(!tiles_are_disjoint((y, Whole(y.read_only()))));
        assert!(!tiles_are_disjoint((y, both.col_range(1..4).read_only())));
        assert!(!tiles_are_disjoint(Whole(y)));
        assert!(!tiles_are_disjoint(y.row_range(0..1).repeated(4)));
    }
}
