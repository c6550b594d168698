//! Kernel arguments, as the 8-byte words of the structs in `kernels/engines/kernel.cuh`.

use super::loader::CUdeviceptr;
use crate::base::element::DType;
use crate::base::operand::Operand;
use crate::base::settings::{Transpose, Update};

/// A matrix at the address that kernels see.
#[derive(Clone, Copy)]
pub struct DeviceMatrix {
    pub address: CUdeviceptr,
    pub rows: usize,
    pub cols: usize,
    pub stride: usize,
    pub dtype: DType,
}

impl DeviceMatrix {
    /// Leaves out an optional operand: its data is null.
    pub const NONE: Self = Self { address: 0, rows: 0, cols: 0, stride: 0, dtype: DType::F32 };

    pub fn of(operand: Operand, address: CUdeviceptr) -> Self {
        let (rows, cols, stride) = (operand.rows(), operand.cols(), operand.stride());
        Self { address, rows, cols, stride, dtype: operand.dtype() }
    }

    pub fn cells(self) -> usize {
        self.rows * self.cols
    }

    /// A column of consecutive cells as a row.
    pub fn as_row(self) -> Self {
        assert!(self.cols == 1 && self.stride == 1);
        Self { rows: 1, cols: self.rows, stride: self.rows, ..self }
    }

    /// The cells in a pack of 16 bytes.
    pub fn lanes(self) -> usize {
        16 / self.dtype.size()
    }

    /// The most packs that a row touches. One that is not aligned starts partway through its first.
    pub fn packs(self) -> usize {
        let lanes = self.lanes();
        let lead = if self.rows <= 1 || self.stride.is_multiple_of(lanes) {
            self.address as usize / self.dtype.size() % lanes
        } else {
            lanes - 1
        };
        (lead + self.cols).div_ceil(lanes)
    }
}

/// A column of integers.
#[derive(Clone, Copy)]
pub struct Indices(pub DeviceMatrix);

/// A matrix whose float type is a tag.
#[derive(Clone, Copy)]
pub struct Floats(pub DeviceMatrix);

/// The arguments of one launch, on the stack.
pub struct Words {
    words: [u64; 48],
    len: usize,
}

impl Words {
    pub fn of(arguments: impl Argument) -> Self {
        let mut words = Self { words: [0; 48], len: 0 };
        arguments.append_to(&mut words);
        words
    }

    pub fn as_slice(&self) -> &[u64] {
        &self.words[..self.len]
    }
}

/// One parameter of a kernel or, as a tuple, several.
pub trait Argument: Copy {
    fn append_to(self, words: &mut Words);
}

impl Argument for u64 {
    fn append_to(self, words: &mut Words) {
        words.words[words.len] = self;
        words.len += 1;
    }
}

impl Argument for usize {
    fn append_to(self, words: &mut Words) {
        (self as u64).append_to(words);
    }
}

impl Argument for i64 {
    fn append_to(self, words: &mut Words) {
        (self as u64).append_to(words);
    }
}

impl Argument for Transpose {
    fn append_to(self, words: &mut Words) {
        u64::from(self == Self::Yes).append_to(words);
    }
}

impl Argument for Update {
    fn append_to(self, words: &mut Words) {
        match self {
            Self::Assign => (0_u64, 0.0),
            Self::Add(alpha) => (1, alpha),
            Self::Multiply => (2, 0.0),
        }
        .append_to(words);
    }
}

impl Argument for Floats {
    fn append_to(self, words: &mut Words) {
        (self.0, u64::from(self.0.dtype == DType::F64)).append_to(words);
    }
}

impl Argument for f64 {
    fn append_to(self, words: &mut Words) {
        self.to_bits().append_to(words);
    }
}

impl Argument for DeviceMatrix {
    fn append_to(self, words: &mut Words) {
        (self.address, self.rows, self.cols, self.stride).append_to(words);
    }
}

impl Argument for Indices {
    fn append_to(self, words: &mut Words) {
        (self.0.address, self.0.stride, u64::from(self.0.dtype == DType::I64)).append_to(words);
    }
}

impl<A: Argument, const N: usize> Argument for [A; N] {
    fn append_to(self, words: &mut Words) {
        self.into_iter().for_each(|item| item.append_to(words));
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Argument, $($rest: Argument),*> Argument for ($first, $($rest),*) {
            fn append_to(self, words: &mut Words) {
                let ($first, $($rest),*) = self;
                $first.append_to(words);
                $($rest.append_to(words);)*
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G);
