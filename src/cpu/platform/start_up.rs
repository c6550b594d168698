//! What the process was started with, noted when the library is loaded.
//!
//! By its first large call the host may have pinned the calling thread, and that says nothing about
//! the CPUs that the process may use.

use std::sync::OnceLock;
use std::thread::available_parallelism;

#[cfg(target_os = "linux")]
use super::thread::CpuSet;
use crate::base::environment;

pub struct StartUp {
    #[cfg(target_os = "linux")]
    pub cpus: Option<CpuSet>,
    /// This process, if it was told to have OpenMP bind its threads.
    #[cfg(target_os = "linux")]
    bound_process: Option<u32>,
    /// How many of them a container's quota and a scheduler leave.
    pub parallelism: usize,
    /// The C library takes every thread's thread-local data out of its stack.
    pub tls_bytes: usize,
}

#[cfg(target_os = "linux")]
impl StartUp {
    /// OpenMP pins the main thread long before it starts others. That is no limit on the process. A
    /// forked child has none of those threads.
    pub fn is_bound_by_openmp(&self) -> bool {
        self.bound_process.is_some_and(|process| process == std::process::id())
    }
}

pub fn start_up() -> &'static StartUp {
    static START_UP: OnceLock<StartUp> = OnceLock::new();
    START_UP.get_or_init(observe)
}

fn parallelism() -> usize {
    // A scheduler that does not confine its jobs still says what it has given them.
    let granted =
        [c"SLURM_CPUS_PER_TASK", c"SLURM_CPUS_ON_NODE", c"NSLOTS"].into_iter().find_map(|name| {
            environment::setting(name, &"a number of CPUs", |count| count.parse().ok())
        });
    available_parallelism().map_or(1, |all| all.min(granted.unwrap_or(all)).get())
}

#[cfg(not(target_os = "linux"))]
fn observe() -> StartUp {
    StartUp { parallelism: parallelism(), tls_bytes: 0 }
}

/// Its priority puts it before the constructors of a program that links rekern statically.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array.00099")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        start_up();
        super::room::prepare();
        // It takes a lock the first time, which a `fork` could catch held.
        _ = fearless_simd::Level::new();
    }
    on_load
};

#[cfg(target_os = "linux")]
fn observe() -> StartUp {
    let binds = |name| std::env::var(name).is_ok_and(|value| !value.eq_ignore_ascii_case("false"));
    let is_bound =
        ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"].into_iter().any(binds);
    let (places, own) = (is_bound.then(openmp_places).flatten(), CpuSet::current());
    let parallelism = match places.zip(own) {
        None => parallelism(),
        // The standard library counts the calling thread's CPUs.
        Some((places, own)) => {
            places.confine_self();
            let count = parallelism();
            own.confine_self();
            count
        }
    };
    StartUp {
        cpus: places.or(own),
        bound_process: is_bound.then(std::process::id),
        parallelism,
        tls_bytes: tls_bytes(),
    }
}

/// When asked to bind threads, GCC's OpenMP pins the main one as it loads, which may be before rekern
/// does. Its list of places still has the CPUs that it found.
#[cfg(target_os = "linux")]
fn openmp_places() -> Option<CpuSet> {
    use std::ffi::{c_int, c_void};
    use std::mem::transmute;

    type Count = Option<extern "C" fn() -> c_int>;
    type PlaceLen = Option<extern "C" fn(c_int) -> c_int>;
    type PlaceCpus = Option<unsafe extern "C" fn(c_int, *mut c_int)>;

    let gomp = super::process::Library::loaded(c"libgomp.so.1")?;
    let find = |name| gomp.symbol(name).map(|function| function.as_ptr());
    // SAFETY: the functions have OpenMP's types, and each list has room for its place.
    unsafe {
        let count = transmute::<*mut c_void, Count>(find(c"omp_get_num_places")?)?;
        let len = transmute::<*mut c_void, PlaceLen>(find(c"omp_get_place_num_procs")?)?;
        let list = transmute::<*mut c_void, PlaceCpus>(find(c"omp_get_place_proc_ids")?)?;
        let cpus = (0..count()).flat_map(|place| {
            let mut cpus = vec![0; len(place) as usize];
            list(place, cpus.as_mut_ptr());
            cpus
        });
        (count() > 0).then(|| CpuSet::of(cpus))
    }
}

#[cfg(target_os = "linux")]
fn tls_bytes() -> usize {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" fn add(module: *mut libc::dl_phdr_info, _: usize, sum: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module's segments, and `sum` is the counter below.
        unsafe {
            let segments =
                std::slice::from_raw_parts((*module).dlpi_phdr, (*module).dlpi_phnum.into());
            for tls in segments.iter().filter(|segment| segment.p_type == libc::PT_TLS) {
                *sum.cast::<usize>() += (tls.p_memsz + tls.p_align) as usize;
            }
        }
        0
    }
    let mut sum = 0_usize;
    // SAFETY: the callback is given a counter.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut sum).cast()) };
    sum
}
