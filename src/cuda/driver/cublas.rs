//! Matrix products, from cuBLAS, which is loaded on first use.

use std::ptr::null_mut;
use std::sync::{Mutex, OnceLock, PoisonError};

use cudarc::cublas::sys::{self, cublasHandle_t, cublasOperation_t, cublasStatus_t};

use super::loader::{call, entry_points};
use super::{Device, DeviceMatrix, stream};
use crate::base::element::DType;
use crate::base::error::{Result, error};
use crate::base::settings::Transpose;
use crate::cpu::platform::process::Library;
use crate::cpu::platform::thread;

entry_points! { Cublas:
    cublasCreate_v2(*mut cublasHandle_t);
    cublasDestroy_v2(cublasHandle_t);
    cublasSetStream_v2(cublasHandle_t, sys::cudaStream_t);
    cublasSgemm_v2_64(
        cublasHandle_t, cublasOperation_t, cublasOperation_t, i64, i64, i64,
        *const f32, *const f32, i64, *const f32, i64, *const f32, *mut f32, i64
    );
    cublasDgemm_v2_64(
        cublasHandle_t, cublasOperation_t, cublasOperation_t, i64, i64, i64,
        *const f64, *const f64, i64, *const f64, i64, *const f64, *mut f64, i64
    );
}

impl Cublas {
    /// The program's own cuBLAS if it has one, else the newest that the driver can run.
    fn get(device: &Device) -> Result<&'static Self> {
        static CUBLAS: OnceLock<Cublas> = OnceLock::new();
        if let Some(cublas) = CUBLAS.get() {
            return Ok(cublas);
        }
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(device.driver, cuDriverGetVersion(&mut version)) }?;
        let names = &[c"libcublas.so.13", c"libcublas.so.12"][usize::from(version < 13_000)..];
        // SAFETY: cuBLAS may be loaded at any time.
        let open = || names.iter().find_map(|name| unsafe { Library::open(name) });
        let library =
            names.iter().find_map(|name| Library::loaded(name)).or_else(open).ok_or_else(|| {
                error!(Device, "cuBLAS did not load; expected one of {names:?} on the library path")
            })?;
        let cublas = Self::find(library).map_err(|function| {
            error!(Device, "cuBLAS lacks {function}; expected 12.0 or later")
        })?;
        Ok(CUBLAS.get_or_init(|| cublas))
    }

    fn check(&self, function: &str, status: u32) -> Result<()> {
        match status {
            0 => Ok(()),
            _ if status == cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED as u32 => {
                Err(error!(Memory, "{function} ran out of memory; expected room for its workspace"))
            }
            _ => Err(error!(Device, "{function} gave status {status}; expected success")),
        }
    }

    /// Lends the handle of the call's stream, which no other thread has meanwhile. Streams cannot share
    /// one, since their products would share its workspace.
    fn with_handle(
        &self,
        device: &Device,
        work: impl FnOnce(cublasHandle_t) -> Result<()>,
    ) -> Result<()> {
        /// The one used last comes last.
        static IDLE: Mutex<Vec<(Owner, usize)>> = Mutex::new(Vec::new());
        let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let thread = (device.stream == stream::PER_THREAD).then(thread::current_id);
        let owner = Owner { context: device.context.id()?, stream: device.stream.addr(), thread };
        let lent = idle().extract_if(.., |handle| handle.0 == owner).next();
        let mut handle = lent.map_or(null_mut(), |handle| handle.1 as cublasHandle_t);
        // SAFETY: the handle belongs to the current context.
        let ready = unsafe {
            if handle.is_null() {
                call!(self, cublasCreate_v2(&mut handle))?;
            }
            call!(self, cublasSetStream_v2(handle, device.stream.cast()))
        };
        let result = ready.and_then(|()| work(handle));
        let (mut idle, is_near) = (idle(), |other: &Owner| other.context == owner.context);
        if idle.iter().filter(|handle| is_near(&handle.0)).count() >= MOST_HANDLES
            && let Some((_, oldest)) = idle.extract_if(.., |handle| is_near(&handle.0)).next()
        {
            // SAFETY: it belongs to the current context, and no thread has it.
            unsafe { (self.cublasDestroy_v2)(oldest as cublasHandle_t) };
        }
        if idle.try_reserve(1).is_ok() {
            idle.push((owner, handle as usize));
        }
        result
    }
}

/// The idle handles of a context. A program may make streams without end.
const MOST_HANDLES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Owner {
    context: u64,
    stream: usize,
    /// For the stream of which each thread has its own.
    thread: Option<usize>,
}

impl Device {
    /// `c = alpha · op(a) · op(b) + beta · c`, where no extent is 0.
    ///
    /// cuBLAS reads a row-major matrix as its transpose, so it is asked for cᵀ = op(b)ᵀ · op(a)ᵀ.
    pub fn gemm(
        &self,
        c: DeviceMatrix,
        alpha: f64,
        [(a, trans_a), (b, trans_b)]: [(DeviceMatrix, Transpose); 2],
        beta: f64,
    ) -> Result<()> {
        let cublas = Cublas::get(self)?;
        let [op_a, op_b] = [trans_a, trans_b].map(|transpose| match transpose {
            Transpose::No => cublasOperation_t::CUBLAS_OP_N,
            Transpose::Yes => cublasOperation_t::CUBLAS_OP_T,
        });
        let [m, n, k] = [c.rows, c.cols, trans_a.apply(a.rows, a.cols).1].map(|len| len as i64);
        let product = Product { operations: [op_b, op_a], shape: [n, m, k], matrices: [b, a, c] };
        // SAFETY: `ops` has checked the shapes, and each function gets matrices of its type.
        cublas.with_handle(self, |handle| unsafe {
            let (function, status) = match c.dtype {
                DType::F32 => (
                    "cublasSgemm_v2_64",
                    product.run(cublas.cublasSgemm_v2_64, handle, [alpha as f32, beta as f32]),
                ),
                DType::F64 => (
                    "cublasDgemm_v2_64",
                    product.run(cublas.cublasDgemm_v2_64, handle, [alpha, beta]),
                ),
                other @ (DType::I32 | DType::I64 | DType::Byte) => {
                    return Err(error!(Type, "the product holds {other}; expected f32 or f64"));
                }
            };
            cublas.check(function, status)
        })
    }
}

#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    cublasHandle_t, cublasOperation_t, cublasOperation_t, i64, i64, i64,
    *const T, *const T, i64, *const T, i64, *const T, *mut T, i64,
) -> u32;

/// In cuBLAS's order.
struct Product {
    operations: [cublasOperation_t; 2],
    shape: [i64; 3],
    matrices: [DeviceMatrix; 3],
}

impl Product {
    unsafe fn run<T>(&self, gemm: Gemm<T>, handle: cublasHandle_t, [alpha, beta]: [T; 2]) -> u32 {
        let Self { operations: [op_a, op_b], shape: [m, n, k], matrices } = *self;
        let [(a, lda), (b, ldb), (c, ldc)] =
            matrices.map(|x| (x.address as *mut T, x.stride as i64));
        // SAFETY: the caller's promise, and the scalars are read during the call.
        unsafe { gemm(handle, op_a, op_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc) }
    }
}
