use std::fmt;
use std::ops::{Index, IndexMut};

use super::{Matrix, or_panic};
use crate::base::error::{Error, Result, require};
use crate::{Float, View, ViewMut};

/// A column of `f32` or `f64` in host memory. Its operators follow the rules of [`Matrix`].
///
/// ```
/// use rekern::Vector;
///
/// let v = Vector::from([3.0_f64, -4.0]);
/// assert_eq!(v.dot(&(&v * 2.0)), 50.0);
/// assert_eq!([1.0, 2.0, f64::INFINITY].map(|p| v.norm(p)), [7.0, 5.0, 4.0]);
/// assert_eq!(v.to_string(), "[3, -4]");
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Vector<T>(Matrix<T>);

impl<T: Float> Vector<T> {
    /// A vector of zeros.
    pub fn zeros(len: usize) -> Self {
        Self(Matrix::zeros(len, 1))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.rows()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An element, or `None` past the end. `vector[index]` panics instead.
    pub fn get(&self, index: usize) -> Option<T> {
        self.0.get(index, 0)
    }

    /// Replaces an element, or fails past the end. `vector[index] = value` panics instead.
    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        self.0.set(index, 0, value)
    }

    /// The elements.
    pub fn as_slice(&self) -> &[T] {
        self.0.as_slice()
    }

    /// The elements.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.0.as_mut_slice()
    }

    /// The elements.
    pub fn into_vec(self) -> Vec<T> {
        self.0.into_vec()
    }

    /// This vector as a matrix of one column.
    pub fn as_matrix(&self) -> &Matrix<T> {
        &self.0
    }

    /// A copy as a matrix of one row.
    pub fn transposed(&self) -> Matrix<T> {
        or_panic(Matrix::from_flat(self.as_slice().to_vec(), 1, self.len()))
    }

    /// `self + other`, or an error if the lengths differ.
    pub fn checked_add(&self, other: &Self) -> Result<Self> {
        self.0.checked_add(&other.0).map(Self)
    }

    /// `self - other`, or an error if the lengths differ.
    pub fn checked_sub(&self, other: &Self) -> Result<Self> {
        self.0.checked_sub(&other.0).map(Self)
    }

    pub(super) fn accumulate(&mut self, sign: f64, other: &Self) -> Result<()> {
        self.0.accumulate(sign, &other.0)
    }

    /// The dot product.
    ///
    /// # Panics
    /// If the lengths differ.
    #[track_caller]
    pub fn dot(&self, other: &Self) -> T {
        or_panic(self.checked_dot(other))
    }

    /// The dot product, or an error if the lengths differ.
    pub fn checked_dot(&self, other: &Self) -> Result<T> {
        let (m, n, mut dot) = (self.len(), other.len(), [T::default()]);
        require!(
            m == n,
            Shape,
            "cannot take the dot product of {m} x 1 and {n} x 1; expected one shape"
        );
        crate::row_dot(
            ViewMut::row(&mut dot),
            View::row(self.as_slice()),
            View::row(other.as_slice()),
        )?;
        Ok(dot[0])
    }

    /// `(Σ |x|^p)^(1/p)`, or the greatest `|x|` if `p` is infinite. Nothing overflows on the way.
    ///
    /// # Panics
    /// Unless `p` is positive.
    #[track_caller]
    pub fn norm(&self, p: T) -> T {
        or_panic(self.checked_norm(p))
    }

    /// [`Self::norm`], or an error unless `p` is positive.
    pub fn checked_norm(&self, p: T) -> Result<T> {
        let mut norm = [T::default()];
        crate::row_norm(ViewMut::row(&mut norm), View::row(self.as_slice()), p.into())?;
        Ok(norm[0])
    }

    /// As [`Matrix::approx_eq`].
    #[track_caller]
    pub fn approx_eq(&self, other: &Self, absolute: T, relative: T) -> bool {
        self.0.approx_eq(&other.0, absolute, relative)
    }
}

impl<T: Float> Default for Vector<T> {
    fn default() -> Self {
        Self::zeros(0)
    }
}

impl<T: Float> From<Vec<T>> for Vector<T> {
    fn from(elements: Vec<T>) -> Self {
        let len = elements.len();
        Self(or_panic(Matrix::from_flat(elements, len, 1)))
    }
}

impl<T: Float, const LEN: usize> From<[T; LEN]> for Vector<T> {
    fn from(elements: [T; LEN]) -> Self {
        Vec::from(elements).into()
    }
}

impl<T: Float> FromIterator<T> for Vector<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

/// The vector as one column.
impl<T: Float> From<Vector<T>> for Matrix<T> {
    fn from(vector: Vector<T>) -> Self {
        vector.0
    }
}

/// The elements of a matrix of one column or one row.
impl<T: Float> TryFrom<Matrix<T>> for Vector<T> {
    type Error = Error;

    fn try_from(matrix: Matrix<T>) -> Result<Self> {
        let (rows, cols) = matrix.shape();
        require!(
            rows == 1 || cols == 1,
            Shape,
            "the matrix is {rows} x {cols}; expected one column or row"
        );
        Ok(matrix.into_vec().into())
    }
}

impl<T: Float> Index<usize> for Vector<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self.as_slice()[index]
    }
}

impl<T: Float> IndexMut<usize> for Vector<T> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.as_mut_slice()[index]
    }
}

/// One line. The format's options apply to each element.
impl<T: Float> fmt::Display for Vector<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (index, element) in self.as_slice().iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            fmt::Display::fmt(element, f)?;
        }
        f.write_str("]")
    }
}
