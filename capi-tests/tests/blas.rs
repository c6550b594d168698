//! librekern_blas, linked and preloaded, and `rekern-run`.

mod support;

use std::env::consts::ARCH;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::{available, outside};
use xtask::Run;
use xtask::package::Package;

static CALLER: LazyLock<PathBuf> =
    LazyLock::new(|| support::blas_caller("blas_caller", Package::standard(), &["-lrekern_blas"]));

fn rekern_run(prefix: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(prefix.join("bin/rekern-run"));
    command.args(arguments).env_remove("LD_PRELOAD");
    command
}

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
    for scenario in ["agrees_with_plain_loops", "reads_nothing_that_it_need_not", "many_callers"] {
        let output = Command::new(&*CALLER).arg(scenario).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{scenario}: {output:?}");
    }
}

#[test]
fn without_a_handler_a_mistake_is_one_line() {
    let output = Command::new(&*CALLER).arg("mistakes").output().unwrap();
    assert!(output.status.success());
    let lines = String::from_utf8(output.stderr).unwrap();
    let illegal = "rekern: cblas_dgemm: lda is 2; expected at least 3\n\
                   rekern: DGER  : incx is 0; expected any other increment\n";
    let refused: Vec<_> = lines.strip_prefix(illegal).expect(&lines).lines().collect();
    let [overlap, null] = refused[..] else { panic!("{lines}") };
    assert!(overlap.starts_with("rekern: cblas_dgemv: the result at "), "{lines}");
    assert!(overlap.contains(" overlaps a factor at "), "{lines}");
    assert!(null.starts_with("rekern: cblas_dgemv: a factor is null"), "{lines}");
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
fn netlibs_programs_pass_on_it() {
    let dir = PathBuf::from(format!("/usr/lib/{ARCH}-linux-gnu/blas"));
    if !available(
        "libblas-test or libblas3",
        ["xblat3s", "libblas.so.3"].iter().all(|file| dir.join(file).exists()),
    ) {
        return;
    }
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

#[test]
fn rekern_run_passes_on_arguments_signals_and_the_status() {
    let shell = |script| rekern_run(&Package::standard().prefix, &["blas", "sh", "-c", script]);
    let echoed = shell(r#"printf '[%s]' "$@""#).args(["sh", "a  b", "", "--help", "*"]).read();
    assert_eq!(echoed.unwrap(), "[a  b][][--help][*]");
    assert_eq!(shell("exit 7").status().unwrap().code(), Some(7));
    assert_eq!(shell("kill -TERM $$").status().unwrap().signal(), Some(libc::SIGTERM));
    // The program takes the script's place, so a signal for one is for the other.
    let child = shell("echo $$").stdout(std::process::Stdio::piped()).spawn().unwrap();
    let id = child.id();
    assert_eq!(child.wait_with_output().unwrap().stdout, format!("{id}\n").as_bytes());
    let preloaded = shell("echo $LD_PRELOAD").env("LD_PRELOAD", "libm.so.6").read().unwrap();
    assert!(preloaded.starts_with("libm.so.6:/") && preloaded.ends_with("/librekern_blas.so.1\n"));
}

#[test]
fn rekern_run_explains_itself() {
    let run = |arguments| rekern_run(&Package::standard().prefix, arguments);
    assert!(run(&["--help"]).read().unwrap().starts_with("usage: rekern-run MODE PROGRAM"));
    assert!(support::failure(&mut run(&[])).starts_with("usage:"));
    assert!(support::failure(&mut run(&["ls"])).contains("the mode is 'ls'; expected blas"));
    assert!(support::failure(&mut run(&["blas"])).contains("no program is given"));
    assert_eq!(run(&["blas", "no-such-program"]).output().unwrap().status.code(), Some(127));
}

#[test]
fn rekern_run_works_after_a_move_and_through_a_link() {
    for name in ["moved", "moved here"] {
        let (moved, linked) = (outside(name), outside("linked"));
        let mut copy = Command::new("cp");
        copy.arg("-a").arg(Package::standard().prefix.join(".")).arg(moved.path()).read().unwrap();
        fs::create_dir(linked.path().join("bin")).unwrap();
        let [script, link] = [&moved, &linked].map(|prefix| prefix.path().join("bin/rekern-run"));
        std::os::unix::fs::symlink(script, link).unwrap();
        let maps = rekern_run(linked.path(), &["blas", "cat", "/proc/self/maps"]).read().unwrap();
        for library in ["librekern_blas.so", "librekern.so"] {
            assert!(
                maps.contains(moved.path().join("lib").join(library).to_str().unwrap()),
                "{maps}"
            );
        }
    }
}
