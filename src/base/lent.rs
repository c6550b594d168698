//! The threads of a program's own BLAS, which a product may run on. They spin for a long while after
//! each call, so a second pool beside them would have no cores. `librekern_blas` compiles this file too.

use std::ffi::{c_int, c_uint, c_void};

type Body = extern "C" fn(*const c_void);

/// What a program allows one BLAS call.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub threads: usize,
    /// Whose they are, if not rekern's own.
    pub lender: Option<Lender>,
}

#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only `librekern_blas` makes one")]
pub enum Lender {
    /// `gotoblas_pthread`, which adds its last argument to the pointer for each thread.
    OpenBlas(unsafe extern "C" fn(c_int, Body, *const c_void, c_int) -> c_int),
    /// `GOMP_parallel`, which LLVM's and Intel's runtimes have too, and `omp_get_thread_num`.
    OpenMp(unsafe extern "C" fn(Body, *const c_void, c_uint, c_uint), extern "C" fn() -> c_int),
}

/// The low bits of a pointer to it are free for a thread's number.
#[repr(align(1024))]
struct Team<'a> {
    lender: Lender,
    work: &'a (dyn Fn(usize) + Sync),
}

impl Lender {
    /// Runs `work` with each thread's number, and waits for all. The caller is number 0. There may be
    /// more or fewer threads than `count`, which is at most 1,024.
    pub fn fork(self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        extern "C" fn member(tagged: *const c_void) {
            let tag = tagged.addr() % align_of::<Team>();
            // SAFETY: this is the team below, which lasts until every thread has returned.
            let team = unsafe { &*tagged.byte_sub(tag).cast::<Team>() };
            (team.work)(if let Lender::OpenMp(_, number) = team.lender {
                number() as usize
            } else {
                tag
            });
        }
        assert!(count <= align_of::<Team>());
        let team = Team { lender: self, work };
        let team = (&raw const team).cast();
        // SAFETY: each is given a function and its argument.
        unsafe {
            match self {
                Self::OpenBlas(fork) => _ = fork(count as c_int, member, team, 1),
                // The whole team, since GCC's runtime ends the threads that a smaller one leaves out.
                Self::OpenMp(fork, _) => fork(member, team, 0, 0),
            }
        }
    }
}
