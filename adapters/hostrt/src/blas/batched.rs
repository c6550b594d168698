//! The products of `cublas_v2.h` that take batches, or their types as arguments.

use std::ffi::{c_int, c_longlong, c_uint, c_void};

use super::products::{gemm, run};
use super::v2::{operations, routines, scalars};
use super::{INVALID_VALUE, NOT_INITIALIZED, NOT_SUPPORTED, size};
use crate::error::{Result, error, require};
use crate::export::export;
use crate::handle::Handle;
use crate::rekern::{Element, R_32F, R_64F};
use crate::shared::private::{Gemm, Routine};

/// Where each product of a batch finds one of its matrices.
#[derive(Clone, Copy)]
enum Source {
    Listed(*const *const c_void),
    /// The first, and the elements from one to the next.
    Spaced(*const c_void, c_longlong),
}

use Source::{Listed, Spaced};

struct Batch {
    operations: [c_uint; 2],
    shape: [c_int; 3],
    scalars: [*const c_void; 2],
    /// A, B and C, each with its leading dimension.
    matrices: [(Source, c_int); 3],
    count: c_int,
}

impl Batch {
    /// Every product is computed in the type of its matrices, whatever shortcut `compute` allows.
    unsafe fn run_in(self, types: [c_uint; 3], compute: c_uint) -> Result {
        // SAFETY: the caller's promise.
        unsafe {
            match (types, compute) {
                ([R_32F, R_32F, R_32F], 68 | 69 | 74 | 75 | 77 | 78) => self.run::<f32>(),
                ([R_64F, R_64F, R_64F], 70 | 71) => self.run::<f64>(),
                _ => Err(error!(
                    NOT_SUPPORTED,
                    "the types are {types:?} and computeType is {compute}; expected only floats or only doubles"
                )),
            }
        }
    }

    unsafe fn run<T: Element>(self) -> Result
    where
        Gemm<T>: Routine,
    {
        let (transposes, count) =
            (operations(self.operations[0], self.operations[1])?, size("batchCount", self.count)?);
        // SAFETY: the caller's promise.
        let [alpha, beta] = self.scalars.map(|scalar| unsafe { scalar.cast::<T>().as_ref() });
        let scalars = scalars(alpha, beta)?;
        let [m, n, k] = self.shape;
        let is_empty = [m == 0 || k == 0, k == 0 || n == 0, m == 0 || n == 0];
        let arrays = |at: usize| {
            self.matrices.map(|(source, leading)| match source {
                Listed(list) if list.is_null() => (std::ptr::null(), leading),
                // SAFETY: the caller's promise.
                Listed(list) => (unsafe { list.add(at).read() }.cast::<T>(), leading),
                Spaced(first, step) => (
                    first.cast::<T>().wrapping_offset((step as isize).wrapping_mul(at as isize)),
                    leading,
                ),
            })
        };
        // No product is made unless each has its matrices.
        for at in 0..count {
            for ((name, (data, _)), is_empty) in
                ["A", "B", "C"].into_iter().zip(arrays(at)).zip(is_empty)
            {
                let is_sound = is_empty || !data.is_null() && data.is_aligned();
                require!(
                    is_sound,
                    INVALID_VALUE,
                    "{name} of product {at} is at {data:p}; expected aligned memory"
                );
            }
        }
        // SAFETY: the caller's promise.
        (0..count)
            .try_for_each(|at| unsafe { run(gemm(transposes, self.shape, scalars, arrays(at))) })
    }
}

routines! {
    fn cublasSgemmBatched / cublasDgemmBatched(
        transa: c_uint, transb: c_uint, m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        A: *const *const c_void, lda: c_int, B: *const *const c_void, ldb: c_int, beta: *const c_void,
        C: *const *const c_void, ldc: c_int, count: c_int
    ) {
        let matrices = [(Listed(A), lda), (Listed(B), ldb), (Listed(C), ldc)];
        Batch { operations: [transa, transb], shape: [m, n, k], scalars: [alpha, beta], matrices, count }.run::<T>()
    }
}

export! {
    library_call;

    fn cublasGemmEx(
        handle: Handle, transa: c_uint, transb: c_uint, m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        A: *const c_void, Atype: c_uint, lda: c_int, B: *const c_void, Btype: c_uint, ldb: c_int,
        beta: *const c_void, C: *mut c_void, Ctype: c_uint, ldc: c_int, computeType: c_uint, _algo: c_int
    ) {
        handle.check(NOT_INITIALIZED)?;
        let matrices = [(Spaced(A, 0), lda), (Spaced(B, 0), ldb), (Spaced(C, 0), ldc)];
        let batch = Batch { operations: [transa, transb], shape: [m, n, k], scalars: [alpha, beta], matrices, count: 1 };
        // SAFETY: as in any BLAS.
        unsafe { batch.run_in([Atype, Btype, Ctype], computeType) }
    }

    fn cublasGemmBatchedEx(
        handle: Handle, transa: c_uint, transb: c_uint, m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        A: *const *const c_void, Atype: c_uint, lda: c_int, B: *const *const c_void, Btype: c_uint, ldb: c_int,
        beta: *const c_void, C: *const *const c_void, Ctype: c_uint, ldc: c_int,
        count: c_int, computeType: c_uint, _algo: c_int
    ) {
        handle.check(NOT_INITIALIZED)?;
        let matrices = [(Listed(A), lda), (Listed(B), ldb), (Listed(C), ldc)];
        let batch = Batch { operations: [transa, transb], shape: [m, n, k], scalars: [alpha, beta], matrices, count };
        // SAFETY: as in any BLAS.
        unsafe { batch.run_in([Atype, Btype, Ctype], computeType) }
    }

    fn cublasGemmStridedBatchedEx(
        handle: Handle, transa: c_uint, transb: c_uint, m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        A: *const c_void, Atype: c_uint, lda: c_int, strideA: c_longlong,
        B: *const c_void, Btype: c_uint, ldb: c_int, strideB: c_longlong, beta: *const c_void,
        C: *mut c_void, Ctype: c_uint, ldc: c_int, strideC: c_longlong, count: c_int, computeType: c_uint, _algo: c_int
    ) {
        handle.check(NOT_INITIALIZED)?;
        let matrices = [(Spaced(A, strideA), lda), (Spaced(B, strideB), ldb), (Spaced(C, strideC), ldc)];
        let batch = Batch { operations: [transa, transb], shape: [m, n, k], scalars: [alpha, beta], matrices, count };
        // SAFETY: as in any BLAS.
        unsafe { batch.run_in([Atype, Btype, Ctype], computeType) }
    }
}
