//! The library as a guest in someone's process. The scenarios are in `programs/guest.cpp`.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use support::{failure, program, valgrind};
use xtask::Run;
use xtask::package::Package;

/// The program, linked with the shared library and with the static one.
fn guests() -> &'static [PathBuf; 2] {
    static GUESTS: OnceLock<[PathBuf; 2]> = OnceLock::new();
    GUESTS.get_or_init(|| {
        let object = program("guest.o", "c++", "c++11", &["-c", "capi-tests/programs/guest.cpp"]);
        [("guest_shared", "-lrekern"), ("guest_static", "-l:librekern.a")].map(|(name, library)| {
            program(name, "c++", "c++11", &[object.to_str().unwrap(), library, "-pthread", "-ldl"])
        })
    })
}

fn scenario(guest: &Path, name: &str) -> Command {
    let mut command = Command::new(guest);
    command.arg(name).env_clear();
    command
}

macro_rules! scenarios {
    ($($test:ident: $name:literal,)*) => {$(
        #[test]
        fn $test() {
            for guest in guests() {
                scenario(guest, $name).read().unwrap();
            }
        }
    )*};
}

scenarios! {
    many_callers_share_it_while_the_thread_count_changes: "many_callers",
    a_child_forked_during_or_after_parallel_work_gets_its_own_pool: "forks",
    a_child_forked_during_the_first_call_does_not_wait_for_it: "fork_in_first_call",
    a_child_forked_during_the_first_product_does_not_wait_for_it: "fork_in_first_product",
    workers_round_as_the_caller_does: "float_modes",
    small_calls_allocate_nothing_and_start_no_thread: "small_calls",
    one_thread_means_no_pool_and_idle_workers_sleep: "pool_size",
    work_goes_on_when_threads_cannot_start: "no_threads",
    a_failed_allocation_is_a_status_with_nothing_written: "no_memory",
    offsets_reach_past_32_bits: "offsets_of_64_bits",
    an_empty_matrix_takes_no_time_whatever_its_other_extent: "empty_extents",
    a_misaligned_out_pointer_is_refused: "misaligned_out_pointer",
    it_runs_on_a_thread_with_a_stack_of_32_kib: "small_stack",
    the_first_calls_survive_an_exhausted_heap: "exhausted_from_the_start",
    no_cell_past_the_end_of_a_path_is_touched: "cells_past_a_path",
    pooling_spends_no_time_or_memory_on_padding: "pooling_of_mostly_padding",
    a_handler_hears_of_errors_and_may_throw: "handlers",
}

#[test]
fn it_works_in_static_and_thread_local_constructors_and_destructors() {
    for guest in guests() {
        let log = scenario(guest, "outside_main").env("WORK_OUTSIDE_MAIN", "1").read().unwrap();
        assert_eq!(log, "before\nbefore\nafter\nafter\n");
    }
}

#[test]
fn the_default_handler_aborts_unless_hostrt_will_report_the_failure() {
    let first = "rekern: cudaF_apply_log: d has rows 2, cols 3 and stride 1; expected a stride of at least cols\n";
    let second = "rekern: rk_exp: x is null; expected memory for 2 x 3 elements\n";
    for guest in guests() {
        assert_eq!(failure(&mut scenario(guest, "default_handler")), first);
    }
    let hostrt = Package::standard().lib_dir().join("librekern_hostrt.so.1");
    let mut guest = scenario(&guests()[0], "default_handler");
    assert_eq!(failure(guest.env("LD_PRELOAD", hostrt)), format!("{first}{second}"));
}

#[test]
fn the_environment_sets_the_threads_and_a_bad_value_is_named() {
    let run = |variables: &[(&str, &str)]| {
        let output =
            scenario(&guests()[0], "settings").envs(variables.iter().copied()).output().unwrap();
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap())
    };
    let version = env!("CARGO_PKG_VERSION");
    assert!(
        run(&[])[0]
            .starts_with(&format!("{version} {} ", std::thread::available_parallelism().unwrap()))
    );
    assert!(run(&[("OMP_NUM_THREADS", "7,2")])[0].contains(" 7 "));
    assert!(run(&[("OMP_NUM_THREADS", "7"), ("REKERN_NUM_THREADS", "5")])[0].contains(" 5 "));
    assert!(run(&[("SLURM_CPUS_ON_NODE", "9"), ("SLURM_CPUS_PER_TASK", "1")])[0].contains(" 1 "));
    assert_eq!(run(&[("NSLOTS", "999")]), run(&[]));
    let [settings, warnings] = run(&[("REKERN_NUM_THREADS", "many"), ("REKERN_CPU", "mmx")]);
    assert_eq!(settings, run(&[])[0]);
    assert!(
        warnings.contains("REKERN_NUM_THREADS=many") && warnings.contains("REKERN_CPU=mmx"),
        "{warnings}"
    );
}

#[test]
#[cfg_attr(not(has_valgrind), ignore = "needs valgrind")]
fn it_survives_dlclose_and_reloading_without_leaks() {
    let reload = program("reload", "cc", "c99", &["capi-tests/programs/reload.c", "-ldl"]);
    let library = Package::standard().library();
    Command::new(&reload).arg(&library).env("REKERN_NUM_THREADS", "3").read().unwrap();
    valgrind(&reload, &[library.to_str().unwrap()]);
}

#[test]
#[cfg_attr(not(has_valgrind), ignore = "needs valgrind")]
fn many_callers_make_no_memory_error_and_lose_no_memory() {
    valgrind(&guests()[0], &["many_callers"]);
}
