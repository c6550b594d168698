//! From TNet's launch geometry and raw pointers to checked operands.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};

use crate::capi::report;
use crate::cpu::grid::Indices;
use crate::cuda::pointer::{self, Memory};
use crate::element::Element;
use crate::error::{Result, error, require};
use crate::operand::{Layout, Operand, Place};
use crate::ops::check;

/// CUDA's extents of a grid or a block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dim3 {
    x: c_uint,
    y: c_uint,
    z: c_uint,
}

/// TNet's shape of a row-major matrix, with the stride in elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MatrixDim {
    rows: c_int,
    cols: c_int,
    stride: c_int,
}

impl MatrixDim {
    #[inline(always)]
    pub fn layout(self, name: &'static str) -> Result<Layout> {
        let Self { rows, cols, stride } = self;
        if rows | cols | stride < 0 || stride < cols && rows > 1 {
            return Err(self.refusal(name));
        }
        Ok(Layout { rows: rows as usize, cols: cols as usize, stride: stride as usize })
    }

    #[cold]
    fn refusal(self, name: &str) -> crate::Error {
        let Self { rows, cols, stride } = self;
        let expected =
            if rows | cols | stride < 0 { "no negative size" } else { "a stride of at least cols" };
        error!(
            Argument,
            "{name} has rows {rows}, cols {cols} and stride {stride}; expected {expected}"
        )
    }

    /// The part that a launch of one thread for each cell covers.
    #[inline(always)]
    pub fn covered(self, name: &'static str, Gr: dim3, Bl: dim3) -> Result<Layout> {
        let threads =
            |blocks: c_uint, each: c_uint| (blocks as usize).saturating_mul(each as usize);
        let rows = if Gr.z == 0 || Bl.z == 0 { 0 } else { threads(Gr.y, Bl.y) };
        Ok(self.layout(name)?.cropped(rows, threads(Gr.x, Bl.x)))
    }

    /// The layout of an operand that must have at least `rows` and `cols`, cut to `rows`.
    #[inline(always)]
    pub fn spanning(self, name: &'static str, rows: usize, cols: usize) -> Result<Layout> {
        let layout = self.layout(name)?;
        let (height, width) = (layout.rows, layout.cols);
        require!(
            height >= rows && width >= cols,
            Shape,
            "{name} is {height} x {width}; expected at least {rows} x {cols}"
        );
        Ok(Layout { rows, ..layout })
    }

    /// The stride alone, for the kernel that reads nothing else of its source's shape.
    pub fn stride(self, name: &'static str) -> Result<usize> {
        usize::try_from(self.stride).map_err(|_| self.refusal(name))
    }
}

/// The blocks of a `*_reduce` launch and the threads in each. One block reduces one row or column.
#[inline(always)]
pub fn reduction(Gr: dim3, Bl: dim3) -> Result<(usize, usize)> {
    let height = Bl.y;
    require!(height <= 1, Argument, "Bl.y is {height}; expected 1, as each block reduces one line");
    let empty = [Gr.x, Gr.z, Bl.y, Bl.z].contains(&0);
    Ok((if empty { 0 } else { Gr.y as usize }, Bl.x as usize))
}

/// A parameter of a legacy symbol.
pub trait Parameter: Copy {
    /// Whether it points to a device, or might.
    fn is_on_device(self) -> bool {
        false
    }
}

impl<T> Parameter for *const T {
    fn is_on_device(self) -> bool {
        pointer::place_of("", self.cast()) != Ok(Place::Host)
    }
}

impl<T> Parameter for *mut T {
    fn is_on_device(self) -> bool {
        self.cast_const().is_on_device()
    }
}

impl Parameter for dim3 {}
impl Parameter for MatrixDim {}
impl Parameter for usize {}
impl Parameter for f32 {}
impl Parameter for f64 {}

/// One call of a legacy symbol. Holding it is the proof that the call's pointers are valid.
pub struct Launch {
    /// Where the first pointer lies.
    first: Cell<Option<Place>>,
}

impl Launch {
    /// Runs a symbol's body, and passes a failure to the handler. `on_device` is asked only then, as
    /// the body may fail before it has looked at any pointer.
    ///
    /// # Safety
    /// Each pointer that `body` turns into an operand must be valid for the layout given with it.
    #[inline(always)]
    pub unsafe fn run(
        symbol: &'static str,
        on_device: impl FnOnce() -> bool,
        body: impl FnOnce(&Self) -> Result<()>,
    ) {
        let launch = Self { first: Cell::new(None) };
        let place = || if on_device() { Place::Cuda } else { Place::Host };
        report::guard_legacy(symbol, place, || body(&launch));
    }

    #[inline(always)]
    pub fn matrix<T: Element>(
        &self,
        name: &'static str,
        data: *const T,
        layout: Layout,
    ) -> Result<Operand> {
        // An operand with no cells may point anywhere, so it goes wherever the first one went.
        let place = if layout.is_empty() {
            self.first.get().unwrap_or(Place::Host)
        } else {
            pointer::place_of(name, data.cast())?
        };
        self.first.set(self.first.get().or(Some(place)));
        // SAFETY: the promise made to `run`.
        unsafe { Operand::new(name, data.cast_mut().cast(), layout, T::DTYPE, place) }
    }

    #[inline(always)]
    pub fn row<T: Element>(
        &self,
        name: &'static str,
        data: *const T,
        len: usize,
    ) -> Result<Operand> {
        self.matrix(name, data, Layout { rows: 1, cols: len, stride: len })
    }

    #[inline(always)]
    pub fn column<T: Element>(
        &self,
        name: &'static str,
        data: *const T,
        len: usize,
    ) -> Result<Operand> {
        self.matrix(name, data, Layout { rows: len, cols: 1, stride: 1 })
    }
}

/// The source of `randomize`, whose height TNet does not give. On the host it ends at the last row
/// that an index names. Indices on a device cannot be read, so there it ends with its allocation, or
/// where `y` begins.
#[inline(always)]
pub fn source_rows<T: Element>(
    launch: &Launch,
    x: *const T,
    stride: usize,
    y: Operand,
    indices: Operand,
) -> Result<Operand> {
    let limit = c_int::MAX as usize + 1;
    let source = |rows| launch.matrix("x", x, Layout { rows, cols: y.cols(), stride });
    if indices.place() == Place::Host {
        let (first, last) = Indices::new(indices).bounds().unwrap_or((0, -1));
        if first < 0 {
            check::in_range(indices, limit)?;
        }
        return source((last + 1) as usize);
    }
    let Memory::Mapped(mapping) = pointer::locate("x", x.cast())? else { return source(1) };
    let within = |bytes: usize| {
        let after_first = (bytes / size_of::<T>()).saturating_sub(y.cols());
        source(limit.min(1 + after_first.checked_div(stride).unwrap_or(0)))
    };
    let whole = within(mapping.room)?;
    if whole.overlaps(y) { within(y.data().addr().saturating_sub(x.addr())) } else { Ok(whole) }
}
