//! The symbols of `cusparse.h`: the product with a matrix in compressed sparse rows, and its transpose.

use std::ffi::{c_int, c_uint, c_void};

use crate::error::{self, Code, Result, error, require};
use crate::export::{Out, export, required};
use crate::handle::{Handle, boxed, release};
use crate::rekern::*;
use crate::shared::flags::Transpose;
use crate::shared::private::{Csr, rekern_private_csr2csc, rekern_private_spmm};

const NOT_INITIALIZED: Code = 1;
const ALLOC_FAILED: Code = 2;
const INVALID_VALUE: Code = 3;
const INTERNAL_ERROR: Code = 7;
const NOT_SUPPORTED: Code = 10;

#[derive(Clone, Copy)]
pub struct SparseMatrix {
    stored: Csr,
    shape: [usize; 2],
}

#[derive(Clone, Copy)]
pub struct DenseMatrix {
    stored: Matrix,
    shape: [usize; 2],
    is_column_major: bool,
}

export! {
    library_call;

    fn cusparseCreate(handle: Out<Handle>) {
        required("handle", handle, INVALID_VALUE).map(|set| set(Handle::new()))
    }

    fn cusparseDestroy(handle: Handle) {
        handle.check(NOT_INITIALIZED)
    }

    fn cusparseSetStream(handle: Handle, _stream: Handle) {
        handle.check(NOT_INITIALIZED)
    }

    fn cusparseCreateMatDescr(descrA: Out<Handle>) {
        required("descrA", descrA, INVALID_VALUE).map(|set| set(Handle::new()))
    }

    fn cusparseDestroyMatDescr(_descrA: Handle) {
        Ok(())
    }

    fn cusparseCreateCsr(
        spMatDescr: Out<*mut SparseMatrix>, rows: i64, cols: i64, nnz: i64,
        csrRowOffsets: *mut c_void, csrColInd: *mut c_void, csrValues: *mut c_void,
        csrRowOffsetsType: c_uint, csrColIndType: c_uint, idxBase: c_uint, valueType: c_uint
    ) {
        let set = required("spMatDescr", spMatDescr, INVALID_VALUE)?;
        let (shape, len) = ([size("rows", rows)?, size("cols", cols)?], size("nnz", nnz)?);
        let stored = Csr {
            starts: Matrix::column(csrRowOffsets, shape[0] + 1, index_type(csrRowOffsetsType)?),
            columns: Matrix::column(csrColInd, len, index_type(csrColIndType)?),
            values: Matrix::column(csrValues, len, value_type(valueType)?),
            base: base(idxBase)?,
        };
        boxed(SparseMatrix { stored, shape }, ALLOC_FAILED).map(set)
    }

    fn cusparseCreateDnMat(
        dnMatDescr: Out<*mut DenseMatrix>, rows: i64, cols: i64, ld: i64,
        values: *mut c_void, valueType: c_uint, order: c_uint
    ) {
        let set = required("dnMatDescr", dnMatDescr, INVALID_VALUE)?;
        require!(matches!(order, 1 | 2), INVALID_VALUE, "order is {order}; expected CUSPARSE_ORDER_COL or _ROW");
        let (shape, is_column_major) = ([size("rows", rows)?, size("cols", cols)?], order == 1);
        let [lines, len] = flipped(shape, is_column_major);
        require!(ld >= len as i64, INVALID_VALUE, "ld is {ld}; expected at least {len}");
        let stored = Matrix::untyped(values, lines, len, ld as usize, value_type(valueType)?);
        boxed(DenseMatrix { stored, shape, is_column_major }, ALLOC_FAILED).map(set)
    }

    fn cusparseDestroySpMat(spMatDescr: *mut SparseMatrix) {
        // SAFETY: it came from `cusparseCreateCsr`.
        unsafe { release(spMatDescr) }
    }

    fn cusparseDestroyDnMat(dnMatDescr: *mut DenseMatrix) {
        // SAFETY: it came from `cusparseCreateDnMat`.
        unsafe { release(dnMatDescr) }
    }

    fn cusparseSpMM_bufferSize(
        handle: Handle, opA: c_uint, opB: c_uint, _alpha: *const c_void, matA: Option<&SparseMatrix>,
        matB: Option<&DenseMatrix>, _beta: *const c_void, matC: Option<&DenseMatrix>, computeType: c_uint,
        _alg: c_uint, bufferSize: Out<usize>
    ) {
        handle.check(NOT_INITIALIZED)?;
        product([opA, opB], matA, [matB, matC], computeType)?;
        required("bufferSize", bufferSize, INVALID_VALUE).map(|set| set(0))
    }

    fn cusparseSpMM(
        handle: Handle, opA: c_uint, opB: c_uint, alpha: *const c_void, matA: Option<&SparseMatrix>,
        matB: Option<&DenseMatrix>, beta: *const c_void, matC: Option<&DenseMatrix>, computeType: c_uint,
        _alg: c_uint, _externalBuffer: *mut c_void
    ) {
        handle.check(NOT_INITIALIZED)?;
        let (a, [b, c], transposes) = product([opA, opB], matA, [matB, matC], computeType)?;
        require!(!alpha.is_null() && !beta.is_null(), INVALID_VALUE, "alpha or beta is null");
        // SAFETY: each scalar has the type of the computation, and each matrix is valid for its descriptor.
        unsafe {
            let [alpha, beta] = [alpha, beta].map(|scalar| match computeType {
                R_32F => scalar.cast::<f32>().read().into(),
                _ => scalar.cast::<f64>().read(),
            });
            check(rekern_private_spmm(c, alpha, a.stored, b, beta, &transposes))
        }
    }

    fn cusparseCsr2cscEx2_bufferSize(
        handle: Handle, m: c_int, n: c_int, nnz: c_int, _csrVal: *const c_void, _csrRowPtr: *const c_int,
        _csrColInd: *const c_int, _cscVal: *mut c_void, _cscColPtr: *mut c_int, _cscRowInd: *mut c_int,
        valType: c_uint, copyValues: c_uint, idxBase: c_uint, _alg: c_uint, bufferSize: Out<usize>
    ) {
        handle.check(NOT_INITIALIZED)?;
        Conversion::new([m, n, nnz], valType, copyValues, idxBase)?;
        required("bufferSize", bufferSize, INVALID_VALUE).map(|set| set(0))
    }

    fn cusparseCsr2cscEx2(
        handle: Handle, m: c_int, n: c_int, nnz: c_int, csrVal: *const c_void, csrRowPtr: *const c_int,
        csrColInd: *const c_int, cscVal: *mut c_void, cscColPtr: *mut c_int, cscRowInd: *mut c_int,
        valType: c_uint, copyValues: c_uint, idxBase: c_uint, _alg: c_uint, _buffer: *mut c_void
    ) {
        handle.check(NOT_INITIALIZED)?;
        let Conversion { shape: [m, n], len, values, dtype, base } =
            Conversion::new([m, n, nnz], valType, copyValues, idxBase)?;
        let integers = |data, len| Matrix::on_host(data, len, 1, 1);
        let compressed = |starts, lines: usize, columns, data| Csr {
            starts: integers(starts, lines + 1),
            columns: integers(columns, len),
            values: Matrix::column(data, values, dtype),
            base,
        };
        let (to, from) = (compressed(cscColPtr, n, cscRowInd, cscVal), compressed(csrRowPtr, m, csrColInd, csrVal));
        // SAFETY: each array is valid for the sizes given with it.
        check(unsafe { rekern_private_csr2csc(to, from) })
    }
}

/// Nothing sets another.
#[unsafe(no_mangle)]
pub extern "C" fn cusparseGetMatIndexBase(_descrA: Handle) -> c_uint {
    0
}

/// Checks a product. Returns A, then B and C as they are stored, and which of C, A and B are transposed.
fn product(
    [opA, opB]: [c_uint; 2],
    a: Option<&SparseMatrix>,
    [b, c]: [Option<&DenseMatrix>; 2],
    compute: c_uint,
) -> Result<(SparseMatrix, [Matrix; 2], [Transpose; 3])> {
    let (Some(&a), Some(b), Some(c)) = (a, b, c) else {
        return Err(error!(INVALID_VALUE, "matA, matB or matC is null"));
    };
    require!(
        opA.max(opB) <= 2,
        INVALID_VALUE,
        "opA is {opA} and opB is {opB}; expected a cusparseOperation_t"
    );
    let ([m, k], [depth, n]) = (flipped(a.shape, opA != 0), flipped(b.shape, opB != 0));
    require!(
        k == depth && c.shape == [m, n],
        INVALID_VALUE,
        "the factors are {m} x {k} and {depth} x {n}, and matC is {} x {}; expected shapes that agree",
        c.shape[0],
        c.shape[1]
    );
    let is_one_type = [a.stored.values, b.stored, c.stored].map(|matrix| matrix.dtype)
        == [value_type(compute)?; 3];
    require!(
        is_one_type,
        NOT_SUPPORTED,
        "computeType is {compute}; expected it in every matrix too"
    );
    Ok((
        a,
        [b.stored, c.stored],
        [c.is_column_major, opA != 0, b.is_column_major != (opB != 0)].map(Transpose::from),
    ))
}

/// The checked sizes and settings of a conversion to compressed columns.
struct Conversion {
    shape: [usize; 2],
    len: usize,
    /// How many values are copied.
    values: usize,
    dtype: u32,
    base: i64,
}

impl Conversion {
    fn new(
        [m, n, nnz]: [c_int; 3],
        value: c_uint,
        action: c_uint,
        index_base: c_uint,
    ) -> Result<Self> {
        require!(action <= 1, INVALID_VALUE, "copyValues is {action}; expected a cusparseAction_t");
        let (shape, len) = ([size("m", m.into())?, size("n", n.into())?], size("nnz", nnz.into())?);
        Ok(Self {
            shape,
            len,
            values: len * action as usize,
            dtype: value_type(value)?,
            base: base(index_base)?,
        })
    }
}

fn flipped([rows, cols]: [usize; 2], flips: bool) -> [usize; 2] {
    if flips { [cols, rows] } else { [rows, cols] }
}

fn size(name: &str, size: i64) -> Result<usize> {
    usize::try_from(size)
        .map_err(|_| error!(INVALID_VALUE, "{name} is {size}; expected at least 0"))
}

fn base(base: c_uint) -> Result<i64> {
    require!(base <= 1, INVALID_VALUE, "idxBase is {base}; expected 0 or 1");
    Ok(base.into())
}

fn index_type(tag: c_uint) -> Result<u32> {
    require!(
        matches!(tag, 2 | 3),
        NOT_SUPPORTED,
        "an index type is {tag}; expected CUSPARSE_INDEX_32I or _64I"
    );
    Ok(if tag == 2 { i32::DTYPE } else { i64::DTYPE })
}

fn value_type(tag: c_uint) -> Result<u32> {
    require!(
        matches!(tag, R_32F | R_64F),
        NOT_SUPPORTED,
        "a type is {tag}; expected CUDA_R_32F or CUDA_R_64F"
    );
    Ok(if tag == R_32F { f32::DTYPE } else { f64::DTYPE })
}

fn check(status: Status) -> Result {
    error::check(
        status,
        |status| if status == ERROR_INTERNAL { INTERNAL_ERROR } else { INVALID_VALUE },
    )
}
