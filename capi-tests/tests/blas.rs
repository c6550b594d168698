//! librekern_blas, linked and preloaded.

mod support;

use std::env::consts::ARCH;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::{outside, rekern_run};
use xtask::Run;
use xtask::package::Package;

static CALLER: LazyLock<PathBuf> =
    LazyLock::new(|| support::blas_caller("blas_caller", Package::standard(), &["-lrekern_blas"]));

#[test]
fn it_defines_the_twelve_names_and_no_other() {
    let library = Package::standard().lib_dir().join("librekern_blas.so.1");
    let mut nm = Command::new("nm");
    let defined = nm.args(["-D", "--defined-only", "-j"]).arg(library).read().unwrap();
    let routines = ["dgemm", "dgemv", "dger", "sgemm", "sgemv", "sger"];
    let names =
        [routines.map(|name| format!("cblas_{name}")), routines.map(|name| format!("{name}_"))];
    assert_eq!(defined.lines().collect::<Vec<_>>(), names.concat());
}

#[test]
fn it_needs_no_other_blas() {
    for scenario in [
        "agrees_with_plain_loops",
        "reads_nothing_that_it_need_not",
        "many_callers",
        "springs_no_trap",
        "overlaps_use_the_old_values",
    ] {
        let output = Command::new(&*CALLER).arg(scenario).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{scenario}: {output:?}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn only_its_own_variable_turns_fast_precision_on() {
    let sum = |name, value| {
        let mut caller = Command::new(&*CALLER);
        caller.arg("skewed_sum").env("REKERN_CPU", "avx2").env_remove("REKERN_PRECISION");
        let output = caller.env(name, value).output().unwrap();
        String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
    };
    assert_eq!(sum("NVIDIA_TF32_OVERRIDE", "1"), "1.001\n");
    assert_eq!(sum("REKERN_PRECISION", "full"), "1.001\n");
    let warning = "rekern: ignoring REKERN_PRECISION=quick; expected full or fast\n";
    assert_eq!(sum("REKERN_PRECISION", "quick"), format!("{warning}1.001\n"));
    let gains = is_x86_feature_detected!("avx2")
        && (is_x86_feature_detected!("vaes") || !is_x86_feature_detected!("sse4a"));
    assert_eq!(sum("REKERN_PRECISION", "fast"), if gains { "1.000\n" } else { "1.001\n" });
}

#[test]
fn without_a_handler_a_mistake_is_one_line() {
    let output = Command::new(&*CALLER).arg("mistakes").output().unwrap();
    assert!(output.status.success());
    let lines = String::from_utf8(output.stderr).unwrap();
    let illegal = "rekern: cblas_dgemm: lda is 2; expected at least 3\n\
                   rekern: DGER  : incx is 0; expected any other increment\n";
    assert_eq!(lines, illegal);
}

#[test]
fn a_product_that_cannot_be_made_ends_the_program() {
    let output = Command::new(&*CALLER).arg("null_factor").output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
    assert!(output.stderr.starts_with(b"rekern: gemv: A is null; expected"), "{output:?}");
}

/// Debian's OpenBLAS with threads of its own, for 32-bit or 64-bit integers.
fn habits_on_openblas(name: &str, is_wide: bool) -> PathBuf {
    let width = if is_wide { "64" } else { "" };
    let library =
        format!("/usr/lib/{ARCH}-linux-gnu/openblas{width}-pthread/libopenblas{width}.so.0");
    let define = if is_wide { "-DWIDE" } else { "-UWIDE" };
    support::program(name, "c++", "c++11", &[HABITS, define, &library])
}

const HABITS: &str = "capi-tests/programs/blas_habits.cpp";

/// Each habit, and how many of its calls rekern leaves to the program's BLAS.
const PASSED_ON: [(&str, usize); 8] = [
    ("unaligned", 18),
    ("doubles_carved_from_integers", 1),
    ("pivot_row_inside_the_matrix", 1),
    ("product_in_place", 1),
    ("leading_dimension_of_zero", 0),
    ("conjugate_without_transpose", 0),
    ("illegal_arguments", 4),
    ("leading_dimension_past_32_bits", 0),
];

#[test]
#[cfg_attr(not(has_openblas), ignore = "needs OpenBLAS")]
fn a_program_prints_the_same_with_it_as_on_its_own_blas() {
    for (name, is_wide) in [("habits", false), ("habits_wide", true)] {
        let program = habits_on_openblas(name, is_wide);
        for (habit, passed_on) in PASSED_ON {
            let alone = Command::new(&program).arg(habit).output().unwrap();
            assert!(alone.status.success() && !alone.stdout.is_empty(), "{habit}: {alone:?}");
            let under = |options: &[&str]| {
                rekern_run(&Package::standard().prefix, options)
                    .arg(&program)
                    .arg(habit)
                    .output()
                    .unwrap()
            };
            assert_eq!(under(&["blas"]), alone, "{name}: {habit}");
            let [calls, passed] = support::reported(&under(&["--report", "blas"]), "total");
            assert!(
                calls > 0 && passed == passed_on,
                "{name}: {habit} passed on {passed} of {calls}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_openblas), ignore = "needs OpenBLAS")]
fn with_no_blas_behind_it_it_computes_what_openblas_does() {
    let theirs = habits_on_openblas("habits_theirs", false);
    let ours = support::program("habits_alone", "c++", "c++11", &[HABITS, "-lrekern_blas"]);
    for (habit, _) in PASSED_ON.into_iter().filter(|&(habit, _)| habit != "illegal_arguments") {
        let [ours, theirs] =
            [&ours, &theirs].map(|program| Command::new(program).arg(habit).read().unwrap());
        assert_eq!(ours, theirs, "{habit}");
    }
}

#[test]
#[cfg_attr(not(has_openblas), ignore = "needs OpenBLAS")]
fn it_keeps_to_the_threads_that_the_program_allows_its_blas() {
    assert!(std::thread::available_parallelism().unwrap().get() > 1, "it needs two CPUs");
    let program = habits_on_openblas("habits_threads", false);
    let workers = |variables: &[(&str, &str)]| {
        let mut run = rekern_run(&Package::standard().prefix, &["blas"]);
        for name in [
            "REKERN_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "OMP_NUM_THREADS",
            "OPENBLAS_THREAD_TIMEOUT",
        ] {
            run.env_remove(name);
        }
        run.arg(&program).arg("threads").envs(variables.iter().copied()).read().unwrap()
    };
    let [one, two] = ["1", "2"].map(|count| ("OPENBLAS_NUM_THREADS", count));
    assert_eq!(workers(&[one]), "0 alone\n0 shared\n");
    assert_eq!(workers(&[two, ("OMP_NUM_THREADS", "1")]), "0 shared\n0 shared\n");
    assert_eq!(workers(&[one, ("OPENBLAS_THREAD_TIMEOUT", "4")]), "0 alone\n1 shared\n");
    assert_eq!(workers(&[one, ("REKERN_NUM_THREADS", "3")]), "2 shared\n2 shared\n");
}

/// Runs one of Netlib's programs on the reference BLAS, with ours ahead of it. Returns its report, and
/// the loader's list of what it bound.
fn netlib(dir: &Path, program: &str, input: &str) -> (String, String) {
    let work = outside("netlib");
    let mut run = rekern_run(&Package::standard().prefix, &["blas"]);
    run.arg(dir.join(program)).current_dir(&work).stdin(File::open(dir.join(input)).unwrap());
    let output = run.env("LD_LIBRARY_PATH", dir).env("LD_DEBUG", "bindings").output().unwrap();
    let [mut report, bindings] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    for file in fs::read_dir(&work).unwrap() {
        report += &fs::read_to_string(file.unwrap().path()).unwrap();
    }
    assert!(output.status.success() && !report.contains("***"), "{report}");
    (report.split_whitespace().collect::<Vec<_>>().join(" "), bindings)
}

#[test]
#[cfg_attr(not(has_netlib), ignore = "needs libblas-test")]
fn netlibs_programs_pass_on_it() {
    let dir = PathBuf::from(format!("/usr/lib/{ARCH}-linux-gnu/blas"));
    let is_ours = |bindings: &str, program: &str, symbol: &str| {
        let (from, what) = (format!("/{program} [0] to "), format!("symbol `{symbol}'"));
        let binding = bindings.lines().find(|line| line.contains(&from) && line.contains(&what));
        binding.expect(symbol).contains("librekern_blas.so.1")
    };
    for t in ["s", "d"] {
        for (level, routines, other) in [(2, &["gemv", "ger"][..], "symv"), (3, &["gemm"], "trsm")]
        {
            let (fortran, c) = (format!("xblat{level}{t}"), format!("x{t}cblat{level}"));
            let (report, bindings) = netlib(&dir, &fortran, &format!("{t}blat{level}.in"));
            let (c_report, c_bindings) = netlib(&dir, &c, &format!("{t}in{level}"));
            for name in routines.iter().map(|routine| format!("{t}{routine}")) {
                assert!(is_ours(&bindings, &fortran, &format!("{name}_")));
                assert!(is_ours(&c_bindings, &c, &format!("cblas_{name}")));
                for part in ["TESTS OF ERROR-EXITS", "COMPUTATIONAL TESTS"] {
                    assert!(
                        report.contains(&format!("{} PASSED THE {part}", name.to_uppercase())),
                        "{report}"
                    );
                }
                for part in ["TESTS OF ERROR-EXITS", "COLUMN-MAJOR", "ROW-MAJOR"] {
                    assert!(
                        c_report.contains(&format!("cblas_{name} PASSED THE {part}")),
                        "{c_report}"
                    );
                }
            }
            assert!(!is_ours(&bindings, &fortran, &format!("{t}{other}_")));
        }
    }
}
