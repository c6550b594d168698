use std::fmt;
use std::ops::{Index, IndexMut};

use super::{Vector, or_panic};
use crate::Transpose::No;
use crate::base::allocate;
use crate::base::error::{Result, error, require};
use crate::{Float, View, ViewMut};

/// A row-major matrix of `f32` or `f64` in host memory.
///
/// Operators take values or references. They panic if the shapes disagree, and each such operator
/// has a `checked_` form that returns the error instead. `==` is exact: see [`Self::approx_eq`].
///
/// ```
/// use rekern::{Matrix, Vector};
///
/// let a = Matrix::from([[1.0_f32, 2.0], [3.0, 4.0]]);
/// let b = &a * a.transposed() - 2.0 * &a;
/// assert_eq!(b, Matrix::from([[3.0, 7.0], [5.0, 17.0]]));
/// assert_eq!(&b * Vector::from([1.0, -1.0]), Vector::from([-4.0, -12.0]));
/// assert_eq!(format!("{b:.1}"), "[[ 3.0,  7.0],\n [ 5.0, 17.0]]");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix<T> {
    rows: usize,
    cols: usize,
    elements: Vec<T>,
}

impl<T: Float> Matrix<T> {
    /// A matrix of zeros.
    ///
    /// # Panics
    /// If `rows * cols` overflows.
    #[track_caller]
    pub fn zeros(rows: usize, cols: usize) -> Self {
        let Some(len) = rows.checked_mul(cols) else {
            panic!("a matrix of {rows} x {cols} overflows; expected a size that fits in memory")
        };
        Self { rows, cols, elements: vec![T::default(); len] }
    }

    /// Takes exactly `rows * cols` elements, row by row.
    pub fn from_flat(elements: Vec<T>, rows: usize, cols: usize) -> Result<Self> {
        let len = elements.len();
        require!(
            rows.checked_mul(cols) == Some(len),
            Shape,
            "Matrix::from_flat: there are {len} elements; expected {rows} x {cols}"
        );
        Ok(Self { rows, cols, elements })
    }

    /// Copies rows of one length.
    ///
    /// ```
    /// # use rekern::Matrix;
    /// assert_eq!(Matrix::from_rows(vec![vec![0.5; 3]; 2])?.shape(), (2, 3));
    /// assert!(Matrix::from_rows([vec![1.0, 2.0], vec![3.0]]).is_err());
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn from_rows(rows: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Self> {
        let mut matrix = Self::default();
        for (index, row) in rows.into_iter().enumerate() {
            let len = row.as_ref().len();
            let cols = if index == 0 { len } else { matrix.cols };
            require!(
                len == cols,
                Shape,
                "Matrix::from_rows: row {index} has {len} elements; expected {cols}, like row 0"
            );
            matrix.elements.extend_from_slice(row.as_ref());
            (matrix.rows, matrix.cols) = (index + 1, cols);
        }
        Ok(matrix)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    /// An element, or `None` outside the matrix. `matrix[(row, col)]` panics instead.
    pub fn get(&self, row: usize, col: usize) -> Option<T> {
        (row < self.rows && col < self.cols).then(|| self[(row, col)])
    }

    /// Replaces an element, or fails outside the matrix. `matrix[(row, col)] = value` panics instead.
    pub fn set(&mut self, row: usize, col: usize, value: T) -> Result<()> {
        let offset = self.offset(row, col)?;
        self.elements[offset] = value;
        Ok(())
    }

    fn offset(&self, row: usize, col: usize) -> Result<usize> {
        let (rows, cols) = self.shape();
        require!(
            row < rows && col < cols,
            Index,
            "the position is ({row}, {col}); expected one within {rows} x {cols}"
        );
        Ok(row * cols + col)
    }

    /// The elements, row by row.
    pub fn as_slice(&self) -> &[T] {
        &self.elements
    }

    /// The elements, row by row.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.elements
    }

    /// The elements, row by row.
    pub fn into_vec(self) -> Vec<T> {
        self.elements
    }

    /// This matrix as an input of the crate's functions.
    pub fn view(&self) -> View<'_, T> {
        or_panic(View::new(&self.elements, self.rows, self.cols))
    }

    /// This matrix as an output of the crate's functions.
    ///
    /// ```
    /// let mut scores = rekern::Matrix::from([[0.0, 0.0], [3.0, 3.0]]);
    /// let y = scores.view_mut();
    /// rekern::softmax(y, y.as_view())?;
    /// assert_eq!(scores.as_slice(), [0.5; 4]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        or_panic(ViewMut::new(&mut self.elements, self.rows, self.cols))
    }

    /// A copy with zeros below and to the right, so that both extents are multiples of `multiple`.
    ///
    /// ```
    /// let a = rekern::Matrix::from([[1.0, 2.0, 3.0]]);
    /// assert_eq!(a.zero_padded(2), [[1.0, 2.0, 3.0, 0.0], [0.0; 4]].into());
    /// assert_eq!(a.zero_padded(2).truncated(1, 3), a);
    /// ```
    ///
    /// # Panics
    /// If `multiple` is 0, or the size overflows.
    #[track_caller]
    pub fn zero_padded(&self, multiple: usize) -> Self {
        match [self.rows, self.cols].map(|extent| extent.checked_next_multiple_of(multiple)) {
            [Some(rows), Some(cols)] => self.resized(rows, cols),
            _ => panic!(
                "multiple is {multiple}; expected at least 1, and a size that fits in memory"
            ),
        }
    }

    /// A copy of at most the first `rows` and `cols`.
    pub fn truncated(&self, rows: usize, cols: usize) -> Self {
        self.resized(rows.min(self.rows), cols.min(self.cols))
    }

    #[track_caller]
    fn resized(&self, rows: usize, cols: usize) -> Self {
        let mut resized = Self::zeros(rows, cols);
        let (rows, cols) = (0..rows.min(self.rows), 0..cols.min(self.cols));
        let kept = or_panic(self.view().block(rows.clone(), cols.clone()));
        or_panic(crate::copy(or_panic(resized.view_mut().block(rows, cols)), kept));
        resized
    }

    /// A copy with rows and columns exchanged.
    pub fn transposed(&self) -> Self {
        let mut transposed = Self::zeros(self.cols, self.rows);
        or_panic(crate::transpose(transposed.view_mut(), self.view()));
        transposed
    }

    /// `self + other`, or an error if the shapes differ.
    ///
    /// ```
    /// # use rekern::Matrix;
    /// let error = Matrix::<f32>::zeros(2, 3).checked_add(&Matrix::zeros(3, 2)).unwrap_err();
    /// assert_eq!(error.to_string(), "cannot add 2 x 3 and 3 x 2; expected one shape");
    /// ```
    pub fn checked_add(&self, other: &Self) -> Result<Self> {
        self.plus(1.0, other)
    }

    /// `self - other`, or an error if the shapes differ.
    pub fn checked_sub(&self, other: &Self) -> Result<Self> {
        self.plus(-1.0, other)
    }

    fn plus(&self, sign: f64, other: &Self) -> Result<Self> {
        self.require_same_shape(sign, other)?;
        let mut sum = Self::zeros(self.rows, self.cols);
        crate::add(sum.view_mut(), 1.0, self.view(), sign, other.view())?;
        Ok(sum)
    }

    pub(super) fn accumulate(&mut self, sign: f64, other: &Self) -> Result<()> {
        self.require_same_shape(sign, other)?;
        let sum = self.view_mut();
        crate::add(sum, 1.0, sum.as_view(), sign, other.view())
    }

    fn require_same_shape(&self, sign: f64, other: &Self) -> Result<()> {
        let verb = if sign > 0.0 { "add" } else { "subtract" };
        let ((m, n), (p, q)) = (self.shape(), other.shape());
        require!(
            (m, n) == (p, q),
            Shape,
            "cannot {verb} {m} x {n} and {p} x {q}; expected one shape"
        );
        Ok(())
    }

    /// The matrix product `self * other`, or an error unless `other` has a row for each column.
    pub fn checked_mul(&self, other: &Self) -> Result<Self> {
        let ((m, n), (p, q)) = (self.shape(), other.shape());
        require!(
            n == p,
            Shape,
            "cannot multiply {m} x {n} by {p} x {q}; expected {n} rows on the right"
        );
        let len = m.checked_mul(q).ok_or_else(|| {
            error!(
                Argument,
                "a product of {m} x {q} overflows; expected a size that fits in memory"
            )
        })?;
        let mut product = Self::from_flat(allocate::filled(len, T::default())?, m, q)?;
        crate::gemm(product.view_mut(), 1.0, self.view(), No, other.view(), No, 0.0)?;
        Ok(product)
    }

    /// `self * vector`, or an error unless `vector` has an element for each column.
    pub fn checked_mul_vector(&self, vector: &Vector<T>) -> Result<Vector<T>> {
        Ok(self.checked_mul(vector.as_matrix())?.into_vec().into())
    }

    /// Whether the shapes agree and, for each pair of elements, `a == b` or
    /// `|a - b| < absolute + relative · max(|a|, |b|)`. NaN is close to nothing.
    ///
    /// ```
    /// # use rekern::Matrix;
    /// let (a, b) = (Matrix::from([[0.1 + 0.2]]), Matrix::from([[0.3]]));
    /// assert!(a != b && a.approx_eq(&b, 0.0, 1e-15));
    /// ```
    ///
    /// # Panics
    /// If a tolerance is negative or NaN.
    #[track_caller]
    pub fn approx_eq(&self, other: &Self, absolute: T, relative: T) -> bool {
        let (a, b, mut close) = (View::row(&self.elements), View::row(&other.elements), [0_i32]);
        if self.shape() == other.shape() {
            or_panic(crate::row_close(
                ViewMut::row(&mut close),
                a,
                b,
                absolute.into(),
                relative.into(),
            ));
        }
        close == [1]
    }
}

impl<T: Float, const ROWS: usize, const COLS: usize> From<[[T; COLS]; ROWS]> for Matrix<T> {
    fn from(rows: [[T; COLS]; ROWS]) -> Self {
        Self { rows: ROWS, cols: COLS, elements: rows.as_flattened().to_vec() }
    }
}

impl<T: Float> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        &self.elements[or_panic(self.offset(row, col))]
    }
}

impl<T: Float> IndexMut<(usize, usize)> for Matrix<T> {
    #[track_caller]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut T {
        let offset = or_panic(self.offset(row, col));
        &mut self.elements[offset]
    }
}

/// One line for each row, with the columns aligned. A width or a precision applies to each element.
impl<T: Float> fmt::Display for Matrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |element: &T| match f.precision() {
            Some(digits) => format!("{element:.digits$}"),
            None => element.to_string(),
        };
        let texts: Vec<_> = self.elements.iter().map(text).collect();
        let width = texts.iter().map(String::len).chain(f.width()).max().unwrap_or(0);
        f.write_str("[")?;
        for row in 0..self.rows {
            f.write_str(if row == 0 { "[" } else { ",\n [" })?;
            for (col, text) in texts[row * self.cols..][..self.cols].iter().enumerate() {
                write!(f, "{}{text:>width$}", if col == 0 { "" } else { ", " })?;
            }
            f.write_str("]")?;
        }
        f.write_str("]")
    }
}
