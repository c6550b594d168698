//! The grids, blocks and shapes that callers of CUDA kernels pass.

use std::ffi::{c_int, c_uint};

use crate::base::error::{Error, Result, error, require};
use crate::base::operand::Layout;

/// CUDA's extents of a grid or a block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dim3 {
    pub x: c_uint,
    pub y: c_uint,
    pub z: c_uint,
}

/// The shape of a row-major matrix, with the stride in elements.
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
    fn refusal(self, name: &str) -> Error {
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
