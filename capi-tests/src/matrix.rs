//! An operand that remembers what it held before the call.

use std::cell::Cell;
use std::rc::Rc;

use crate::expect::Expected;
use crate::memory::{Allocation, Memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DType {
    F32 = 1,
    F64 = 2,
    I32 = 3,
    I64 = 4,
}

impl DType {
    pub fn size(self) -> usize {
        if matches!(self, Self::F32 | Self::I32) { 4 } else { 8 }
    }

    pub fn round(self, value: f64) -> f64 {
        if self == Self::F32 { f64::from(value as f32) } else { value }
    }

    pub fn epsilon(self) -> f64 {
        if self == Self::F32 { f32::EPSILON.into() } else { f64::EPSILON }
    }

    pub fn min_normal(self) -> f64 {
        if self == Self::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
    }

    /// The spacing of this type's values around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        f64::from_bits(value.abs().max(self.min_normal()).to_bits() & (0x7ff << 52))
            * self.epsilon()
    }

    fn encode(self, value: f64, bytes: &mut [u8]) {
        fn put<const N: usize>(bytes: &mut [u8], value: [u8; N]) {
            *bytes.first_chunk_mut().unwrap() = value;
        }
        match self {
            Self::F32 => put(bytes, (value as f32).to_ne_bytes()),
            Self::F64 => put(bytes, value.to_ne_bytes()),
            Self::I32 => put(bytes, (value as i32).to_ne_bytes()),
            Self::I64 => put(bytes, (value as i64).to_ne_bytes()),
        }
    }

    fn decode(self, bytes: &[u8]) -> f64 {
        match self {
            Self::F32 => f32::from_ne_bytes(bytes.try_into().unwrap()).into(),
            Self::F64 => f64::from_ne_bytes(bytes.try_into().unwrap()),
            Self::I32 => i32::from_ne_bytes(bytes.try_into().unwrap()).into(),
            Self::I64 => i64::from_ne_bytes(bytes.try_into().unwrap()) as f64,
        }
    }
}

/// Fills row padding. It is a NaN in both float types, so reading it spoils a result too.
const SENTINEL: u8 = 0xff;

pub type Matrix = Rc<Operand>;

pub struct Operand {
    pub rows: usize,
    pub cols: usize,
    pub stride: usize,
    pub dtype: DType,
    pub place: u32,
    /// Whether a larger shape would be valid too, so that the runner cannot spoil it that way.
    pub any_shape: Cell<bool>,
    /// Whether every `dtype` would be valid, likewise.
    pub any_type: Cell<bool>,
    before: Vec<f64>,
    image: Vec<u8>,
    allocation: Box<dyn Allocation>,
    is_output: Cell<bool>,
}

impl Operand {
    pub fn new(
        memory: &dyn Memory,
        dtype: DType,
        [rows, cols, stride]: [usize; 3],
        at_end: bool,
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let size = dtype.size();
        let span = if rows * cols == 0 { 0 } else { (rows - 1) * stride + cols };
        let (mut image, mut before) =
            (vec![SENTINEL; span * size], Vec::with_capacity(rows * cols));
        for (i, j) in cells(rows, cols) {
            before.push(dtype.round(value(i, j)));
            dtype.encode(before[i * cols + j], &mut image[(i * stride + j) * size..][..size]);
        }
        let allocation = memory.allocate(image.len(), size, at_end);
        allocation.write(&image);
        let (place, any_shape, is_output) = (memory.place(), Cell::new(false), Cell::new(false));
        let any_type = Cell::new(false);
        Self {
            rows,
            cols,
            stride,
            dtype,
            place,
            any_shape,
            any_type,
            before,
            image,
            allocation,
            is_output,
        }
    }

    /// Null when there are no cells, which must be accepted.
    pub fn address(&self) -> *mut u8 {
        if self.image.is_empty() { std::ptr::null_mut() } else { self.allocation.address() }
    }

    /// A cell as it was before the call. An extent of 1 repeats.
    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.before
            [if self.rows == 1 { 0 } else { i } * self.cols + if self.cols == 1 { 0 } else { j }]
    }

    /// A row as it was before the call.
    pub fn row(&self, i: usize) -> &[f64] {
        &self.before[i * self.cols..][..self.cols]
    }

    /// All cells as they were before the call, row by row.
    pub fn values(&self) -> &[f64] {
        &self.before
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.allocation.read()
    }

    /// All cells as they are now, row by row. The matrix counts as an output from here on.
    pub fn result(&self) -> Vec<f64> {
        self.is_output.set(true);
        self.now()
    }

    pub fn restore(&self, bytes: &[u8]) {
        self.allocation.write(bytes);
    }

    pub fn now(&self) -> Vec<f64> {
        let (bytes, size) = (self.bytes(), self.dtype.size());
        let cell = |(i, j)| self.dtype.decode(&bytes[(i * self.stride + j) * size..][..size]);
        cells(self.rows, self.cols).map(cell).collect()
    }

    #[track_caller]
    pub fn expect(&self, mut reference: impl FnMut(usize, usize) -> Expected) {
        for ((i, j), actual) in cells(self.rows, self.cols).zip(self.result()) {
            let expected = reference(i, j);
            assert!(
                expected.admits(self.dtype, actual),
                "cell ({i}, {j}) is {actual:e}; expected {expected:?}"
            );
        }
    }

    /// The padding is intact, and so are the cells unless this is an output.
    pub fn assert_nothing_else_changed(&self) {
        let (bytes, size) = (self.bytes(), self.dtype.size());
        assert!(self.is_output.get() || bytes == self.image, "an input changed");
        let padding =
            bytes.chunks(self.stride.max(1) * size).flat_map(|row| &row[self.cols * size..]);
        assert!(padding.into_iter().all(|&byte| byte == SENTINEL), "row padding changed");
    }
}

fn cells(rows: usize, cols: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |i| (0..cols).map(move |j| (i, j)))
}
