//! Lists of matrices: the blocks of a block-diagonal one, and a batch of copies.

use std::mem::offset_of;
use std::ops::Range;

use super::arguments::{In, Out, size};
use super::types::CuBlockMatrixData;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Layout, Operand, Output, Place};
use crate::cpu::grid::Indices;
use crate::cuda::driver;
use crate::ops::check;

/// Integers where the host can read them. Those on a device are waited for, and copied.
pub struct OnHost<'a> {
    given: Operand<'a>,
    copy: Option<Vec<u64>>,
}

impl<'a> OnHost<'a> {
    pub fn of(given: Operand<'a>) -> Result<Self> {
        let copy = (given.place() == Place::Cuda).then(|| driver::download(given)).transpose()?;
        Ok(Self { given, copy })
    }

    pub fn operand(&self) -> Result<Operand<'_>> {
        let (x, Some(copy)) = (self.given, &self.copy) else { return Ok(self.given) };
        let layout = Layout { rows: x.rows(), cols: x.cols(), stride: x.stride() };
        // SAFETY: the copy has all of that layout, and is only read.
        unsafe {
            Operand::new(x.name(), copy.as_ptr().cast_mut().cast(), layout, x.dtype(), Place::Host)
        }
    }
}

/// One block of a block-diagonal matrix, with its place in the whole.
pub struct Block<'a> {
    pub cells: Output<'a>,
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

/// An array of `CuBlockMatrixData`.
pub struct Blocks<'a> {
    descriptors: In<'a>,
    sizes: OnHost<'a>,
    addresses: OnHost<'a>,
}

impl<'a> Blocks<'a> {
    pub fn new(descriptors: In<'a>, count: usize) -> Result<Self> {
        let sizes = OnHost::of(descriptors.fields(count, 0, DType::I32, 5)?)?;
        let addresses =
            OnHost::of(descriptors.addresses(count, offset_of!(CuBlockMatrixData, 1))?)?;
        Ok(Self { descriptors, sizes, addresses })
    }

    /// The descriptors are read again after they were checked, so nothing may write them meanwhile.
    pub fn check_apart(&self, output: Output) -> Result<()> {
        check::apart(*output, [self.sizes.given, self.addresses.given])
    }

    pub fn get(&self, at: usize, dtype: DType) -> Result<Block<'a>> {
        let sizes = Indices::from(self.sizes.operand()?);
        let field = |k| size("a block's offset or size", sizes.cell(at, k));
        let (top, left, rows, cols) = (field(0)?, field(1)?, field(2)?, field(3)?);
        let cells: Out =
            self.descriptors.follow(Indices::from(self.addresses.operand()?).get(at), dtype)?;
        Ok(Block {
            cells: cells.shaped(rows, cols, field(4)?)?,
            rows: top..top + rows,
            cols: left..left + cols,
        })
    }
}

/// The arrays that describe a batch of copies.
pub struct Batch<'a> {
    /// The rows, the columns, the two strides, the outputs and the inputs.
    lists: [Operand<'a>; 6],
    /// The driver is asked where one output lies, and that stands for all the matrices.
    lead: Out<'a>,
}

impl<'a> Batch<'a> {
    pub fn new(count: usize, sizes: [Out<'a>; 4], [to, from]: [Out<'a>; 2]) -> Result<Self> {
        let [a, b, c, d, e, f] = [sizes[0], sizes[1], sizes[2], sizes[3], to, from]
            .map(|list| list.list(count).map(|list| *list));
        let lists = [a?, b?, c?, d?, e?, f?];
        let [rows, cols, .., outputs, _] = lists.map(Indices::from);
        let first = (0..count).find(|&at| rows.get(at) > 0 && cols.get(at) > 0);
        Ok(Self { lists, lead: to.follow(first.map_or(0, |at| outputs.get(at)), to.dtype())? })
    }

    pub fn get(&self, at: usize) -> Result<(Output<'a>, Operand<'a>)> {
        let item = |k: usize| Indices::from(self.lists[k]).get(at);
        let field = |k: usize| size(self.lists[k].name(), item(k));
        let (y, x): (Out, In) = (
            self.lead.beside(self.lists[4].name(), item(4)),
            self.lead.beside(self.lists[5].name(), item(5)),
        );
        let (rows, cols) = (field(0)?, field(1)?);
        let (y, x) = (y.shaped(rows, cols, field(2)?)?, x.shaped(rows, cols, field(3)?)?);
        // The lists are read again after they were checked, so no copy may write them.
        check::apart(*y, self.lists).map(|()| (y, x))
    }
}

/// Works on each of `count` items, once all of them have passed their checks.
pub fn for_all<T>(
    count: usize,
    item: impl Fn(usize) -> Result<T>,
    work: impl Fn(T) -> Result<()>,
) -> Result<()> {
    (0..count).try_for_each(|at| item(at).map(drop))?;
    (0..count).try_for_each(|at| work(item(at)?))
}
