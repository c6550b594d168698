//! The pool's threads in someone's process. The scenarios are in `programs/workers.cpp`.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use xtask::Run;

fn build(name: &str, libraries: &[&str]) -> PathBuf {
    let arguments = [&["capi-tests/programs/workers.cpp", "-pthread"], libraries, &["-ldl"]];
    support::program(name, "c++", "c++11", &arguments.concat())
}

static PROGRAMS: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    [build("workers_shared", &["-lrekern"]), build("workers_static", &["-l:librekern.a"])]
});

fn run(program: &Path, scenario: &str) -> String {
    Command::new(program).arg(scenario).env_clear().read().unwrap()
}

fn run_both(scenario: &str) -> [String; 2] {
    PROGRAMS.each_ref().map(|program| run(program, scenario))
}

#[test]
fn a_main_that_ends_with_pthread_exit_ends_the_process() {
    assert_eq!(run_both("main_ends_with_pthread_exit"), ["exited\n"; 2]);
}

#[test]
fn workers_have_room_for_large_thread_locals_and_end_when_idle() {
    run_both("workers_end_and_return");
}

#[test]
fn a_lone_call_on_a_few_long_rows_is_shared() {
    run(&PROGRAMS[0], "lone_call_on_long_rows");
}

#[test]
fn workers_have_the_priority_of_the_caller_that_they_serve() {
    run_both("priorities");
}

#[test]
fn a_worker_stays_awake_for_no_longer_than_documented() {
    run(&PROGRAMS[0], "awake_time");
}

#[test]
fn workers_stay_on_the_cpus_that_the_process_is_given_later() {
    run_both("child_pins_itself");
    run_both("whole_process_is_moved");
}

#[test]
fn a_worker_takes_at_most_4_mb_of_address_space() {
    run_both("address_space");
}

#[test]
fn one_pinned_caller_among_other_threads_does_not_shape_the_pool() {
    assert_eq!(run_both("pinned_caller"), run_both("report"));
}

#[test]
fn nor_does_openmps_binding_whichever_library_loads_first() {
    let unbound = run(&PROGRAMS[0], "report");
    for (name, libraries) in [
        ("openmp_first", ["-fopenmp", "-lgomp", "-lrekern"]),
        ("openmp_last", ["-fopenmp", "-lrekern", "-lgomp"]),
        ("openmp_static", ["-fopenmp", "-l:librekern.a", "-lgomp"]),
    ] {
        let program = build(name, &libraries);
        let bound = |command: &mut Command| {
            command.arg("openmp").env_clear().env("OMP_PROC_BIND", "true").read().unwrap()
        };
        assert_eq!(bound(&mut Command::new(&program)), unbound, "{name}");
        assert_eq!(bound(on_one_cpu().arg(&program)), "1 1\n", "{name}");
    }
}

#[test]
fn a_mask_that_the_process_was_started_with_is_respected() {
    for program in &*PROGRAMS {
        assert_eq!(on_one_cpu().arg(program).arg("report").env_clear().read().unwrap(), "1 1\n");
    }
}

fn on_one_cpu() -> Command {
    let mut taskset = Command::new(xtask::tools::on_path("taskset").expect("util-linux's taskset"));
    // SAFETY: it only reads.
    taskset.arg("--cpu-list").arg(unsafe { libc::sched_getcpu() }.to_string());
    taskset
}
