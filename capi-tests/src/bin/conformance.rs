//! Runs the table of cases against one library, in a process of its own so that the environment can
//! choose its instruction set.

use std::ffi::{c_int, c_void};
use std::process::ExitCode;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use capi_tests::device::Device;
use capi_tests::memory::{GuardedHost, Memory};
use capi_tests::runner::Runner;
use capi_tests::{cases, host, library, peer, supervisor};

const USAGE: &str = "usage: conformance LIBRARY [--device] [--hostile] [--large=0..3] [--variant=N] \
    [--brief] [--half=0|1] [--skip=PART] [--every-float] [--survey] [--beside-kaldi=LIBRARY:...] [--rows=N] [--supervised] [PART_OF_A_NAME...]";

/// Names the seed of the random shapes and values. Without it, each run has a new one.
const SEED: &str = "REKERN_TEST_SEED";

fn main() -> ExitCode {
    // Otherwise most cases would be too small and too far apart to wake a worker.
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("REKERN_PRIVATE_ALWAYS_SHARE", "1") };
    let has = |start: &str| std::env::args().any(|argument| argument.starts_with(start));
    if has("--supervised") && !has("--from=") {
        if has("--beside-kaldi") {
            println!("{}", peer::HEADER);
        }
        return ExitCode::from(u8::from(supervisor::supervise(!has("--beside-kaldi")) > 0));
    }
    let mut arguments = std::env::args().skip(1);
    library::load(arguments.next().expect(USAGE).as_ref());
    let mut memory: Box<dyn Memory> = Box::new(GuardedHost);
    let (mut variant, mut filters, mut cases) = (0, Vec::new(), cases::all());
    let (mut surveys, mut kaldi, mut rows) = (false, None, 512);
    let (mut large_shapes, mut is_brief, mut half, mut from) = (usize::MAX, false, None, None);
    for argument in arguments {
        match argument.split_once('=') {
            Some(("--variant", value)) => variant = value.parse().expect(USAGE),
            Some(("--beside-kaldi", paths)) => kaldi = Some(paths.to_owned()),
            Some(("--from", value)) => from = Some(value.parse().expect(USAGE)),
            None if argument == "--supervised" => {}
            Some(("--rows", value)) => rows = value.parse().expect(USAGE),
            Some(("--half", value)) => half = Some(value == "1"),
            Some(("--large", value)) => large_shapes = value.parse().expect(USAGE),
            Some(("--skip", part)) => cases.retain(|case| !case.name.contains(part)),
            None if argument == "--brief" => is_brief = true,
            None if argument == "--device" => memory = Box::new(Device::open()),
            None if argument == "--hostile" => host::IS_HOSTILE.store(true, Relaxed),
            None if argument == "--every-float" => cases = cases::EVERY_FLOAT.to_vec(),
            None if argument == "--survey" => surveys = true,
            None if !argument.starts_with('-') => filters.push(argument),
            _ => panic!("{USAGE}"),
        }
    }
    cases.retain(|case| filters.is_empty() || filters.iter().any(|part| case.name.contains(part)));
    cases.retain(|case| if memory.place() == 0 { !case.device_only } else { !case.host_only });
    if let Some(is_second) = half {
        cases = cases.into_iter().skip(is_second.into()).step_by(2).collect();
    }
    let chosen = match std::env::var(SEED) {
        Ok(seed) => seed.parse().expect("the seed is a number"),
        Err(_) => fastrand::u64(..1_000_000),
    };
    // It is printed first, in case a fault kills the process. A survey prints nothing but symbols.
    if !surveys && kaldi.is_none() {
        println!("to repeat this run, set {SEED}={chosen}");
    }
    let seed = chosen * 16 + variant;
    // The first legacy call looks for a CUDA driver, and the dynamic loader allocates for that.
    let mut place = 0_u32;
    assert_eq!(capi_tests::raw!(rk_place_of(&raw mut place, &raw const seed) -> i32), 0);
    assert!(host::allocations() > 0, "the library's allocations are not seen");
    let runner = Runner { memory: &*memory, seed, large_shapes, is_brief };
    if surveys {
        let symbols = cases.iter().filter(|case| case.sweeps).flat_map(|&case| runner.survey(case));
        symbols.for_each(|symbol| println!("{symbol}"));
        return ExitCode::SUCCESS;
    }

    if let Some(paths) = &kaldi {
        peer::load(paths);
        cases.retain(|case| case.sweeps && case.name.starts_with("kaldi"));
    } else {
        println!("instruction set: {}", library::text("rk_instruction_set"));
        println!("build: {}", library::text("rk_build_info"));
    }
    let (mut trials, mut failures) = (0, 0);
    for (number, &case) in (1..).zip(&cases).filter(|&(number, _)| Some(number) >= from) {
        from.inspect(|_| supervisor::announce(number, cases.len(), case.name));
        match if kaldi.is_some() { runner.run_at(case, rows, 2 * rows) } else { runner.run(case) } {
            Ok(count) => trials += count,
            Err(trial) => {
                println!("FAILED {}: {trial}", case.name);
                failures += 1;
                if from.is_some() {
                    break;
                }
            }
        }
    }
    println!("{} cases, {trials} trials, {failures} failures", cases.len());
    ExitCode::from(u8::from(failures > 0 || cases.is_empty()))
}

/// These stand in front of the C library's, for rekern too.
macro_rules! allocators {
    ($($name:ident / $real:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> *mut c_void {
            unsafe extern "C" {
                fn $real($($argument: $type),*) -> *mut c_void;
            }
            // SAFETY: the caller's promises are those that glibc asks for.
            if host::may_allocate() { unsafe { $real($($argument),*) } } else { null_mut() }
        }
    )*};
}

allocators! {
    malloc / __libc_malloc(size: usize);
    calloc / __libc_calloc(count: usize, size: usize);
    realloc / __libc_realloc(old: *mut c_void, size: usize);
    memalign / __libc_memalign(alignment: usize, size: usize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(to: &mut *mut c_void, alignment: usize, size: usize) -> c_int {
    // SAFETY: the caller's promise.
    *to = unsafe { memalign(alignment, size) };
    if to.is_null() { libc::ENOMEM } else { 0 }
}
