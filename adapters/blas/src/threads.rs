//! The threads that the program's own BLAS would use at this moment.

use std::ffi::{CStr, c_int};

use crate::loader::{self, Library};
use crate::shared::environment;
use crate::shared::lent::{Allowance, Lender};

type Getter = extern "C" fn() -> c_int;

/// It allows for OpenMP's settings itself.
const MKL: &CStr = c"MKL_Get_Max_Threads";
const OTHERS: [&CStr; 3] =
    [c"flexiblas_get_num_threads", c"openblas_get_num_threads", c"bli_thread_get_num_threads"];

pub enum Threads {
    /// The program may change the limit at any time, so the libraries are asked for each call.
    Asked {
        getters: [Option<Getter>; 2],
        is_in_parallel: Option<Getter>,
        lender: Option<Lender>,
    },
    Fixed(Option<usize>),
}

impl Threads {
    pub fn of(blas: Option<Library>) -> Self {
        let Some(library) = blas else { return Self::Fixed(from_environment()) };
        // SAFETY: each of these takes nothing, and returns an integer.
        let getter = |name| unsafe { library.function::<Getter>(name) };
        let (getters, lender) = match getter(MKL) {
            Some(mkl) => ([Some(mkl), None], openmp(library).or_else(loaded_openmp)),
            None => {
                let getters = [OTHERS.into_iter().find_map(getter), getter(c"omp_get_max_threads")];
                (getters, spinning_openblas(library).or_else(|| openmp(library)))
            }
        };
        match getters {
            // It has no threads, as the reference has none.
            [None, None] => Self::Fixed(from_environment().or(Some(1))),
            _ => Self::Asked { getters, is_in_parallel: getter(c"omp_in_parallel"), lender },
        }
    }

    pub fn allowance(&self, shape: [usize; 3]) -> Option<Allowance> {
        let (getters, is_in_parallel, lender) = match *self {
            Self::Fixed(limit) => return limit.map(|threads| Allowance { threads, lender: None }),
            Self::Asked { getters, is_in_parallel, lender } => (getters, is_in_parallel, lender),
        };
        let is_serial = is_in_parallel.is_some_and(|ask| ask() != 0)
            || matches!(lender, Some(Lender::OpenBlas(_))) && !wakes_openblas(shape);
        // BLIS answers -1 for its default, which is one thread.
        let least = || getters.into_iter().flatten().map(|ask| ask().max(1) as usize).min();
        Some(Allowance { threads: if is_serial { 1 } else { least()? }, lender })
    }
}

/// Whether OpenBLAS would share such a product. A smaller one must not set its threads spinning.
fn wakes_openblas(shape @ [m, n, k]: [usize; 3]) -> bool {
    m.saturating_mul(n).saturating_mul(k) >= if shape.contains(&1) { 460_800 } else { 1_000_000 }
}

/// Threads that have been told to sleep soon leave the cores to rekern's, which cope better with a
/// busy machine.
fn spinning_openblas(library: Library) -> Option<Lender> {
    variable(c"OPENBLAS_THREAD_TIMEOUT").is_none().then_some(())?;
    // SAFETY: that is its signature.
    unsafe { library.function(c"gotoblas_pthread") }.map(Lender::OpenBlas)
}

fn openmp(library: Library) -> Option<Lender> {
    // SAFETY: those are their signatures.
    unsafe {
        Some(Lender::OpenMp(
            library.function(c"GOMP_parallel")?,
            library.function(c"omp_get_thread_num")?,
        ))
    }
}

/// MKL's OpenMP is no dependency of its interface. It is Intel's or LLVM's, if the process has one.
fn loaded_openmp() -> Option<Lender> {
    let defining = |name| {
        loader::libraries().find_map(|library| {
            let runtime = library.symbol(name).and_then(|symbol| Library::at(symbol.addr().get()));
            library.close();
            runtime
        })
    };
    openmp([c"__kmpc_fork_call", c"GOMP_parallel"].into_iter().find_map(defining)?)
}

/// For a BLAS that cannot be asked, such as one that is linked statically.
fn from_environment() -> Option<usize> {
    [c"OPENBLAS_NUM_THREADS", c"MKL_NUM_THREADS", c"BLIS_NUM_THREADS"]
        .into_iter()
        .filter_map(variable)
        .min()
}

/// One that holds a positive number.
fn variable(name: &CStr) -> Option<usize> {
    environment::setting(name, &"", |value| Some(value.parse().ok()))?.filter(|&count| count > 0)
}
