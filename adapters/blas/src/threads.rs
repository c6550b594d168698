//! How many threads the program's own BLAS would use at this moment.

use std::ffi::{CStr, c_int};

use crate::loader::Library;

type Getter = extern "C" fn() -> c_int;

/// It allows for OpenMP's settings itself.
const MKL: &CStr = c"MKL_Get_Max_Threads";
const OTHERS: [&CStr; 3] =
    [c"flexiblas_get_num_threads", c"openblas_get_num_threads", c"bli_thread_get_num_threads"];

pub enum Threads {
    /// The program may change the limit at any time, so the libraries are asked for each call.
    Asked {
        blas: Option<Getter>,
        openmp: Option<Getter>,
        is_in_parallel: Option<Getter>,
    },
    Fixed(Option<usize>),
}

impl Threads {
    pub fn of(blas: Option<Library>) -> Self {
        let Some(library) = blas else { return Self::Fixed(from_environment()) };
        // SAFETY: each of these takes nothing, and returns an integer.
        let getter = |name| unsafe { library.function::<Getter>(name) };
        let (blas, openmp) = match getter(MKL) {
            Some(mkl) => (Some(mkl), None),
            None => (OTHERS.into_iter().find_map(getter), getter(c"omp_get_max_threads")),
        };
        if blas.or(openmp).is_none() {
            // It has no threads, as the reference has none.
            return Self::Fixed(from_environment().or(Some(1)));
        }
        Self::Asked { blas, openmp, is_in_parallel: getter(c"omp_in_parallel") }
    }

    pub fn limit(&self) -> Option<usize> {
        match *self {
            Self::Fixed(limit) => limit,
            Self::Asked { is_in_parallel: Some(is_in_parallel), .. } if is_in_parallel() != 0 => {
                Some(1)
            }
            // BLIS answers -1 for its default, which is one thread.
            Self::Asked { blas, openmp, .. } => {
                [blas, openmp].into_iter().flatten().map(|ask| ask().max(1) as usize).min()
            }
        }
    }
}

/// For a BLAS that cannot be asked, such as one that is linked statically.
fn from_environment() -> Option<usize> {
    let count = |name: &CStr| {
        // SAFETY: `getenv` gives null or a C string. Unlike `std::env`, it does not allocate.
        let value = unsafe { CStr::from_ptr(libc::getenv(name.as_ptr()).as_ref()?) };
        value.to_str().ok()?.trim().parse().ok().filter(|&count| count > 0)
    };
    [c"OPENBLAS_NUM_THREADS", c"MKL_NUM_THREADS", c"BLIS_NUM_THREADS"]
        .into_iter()
        .filter_map(count)
        .min()
}
