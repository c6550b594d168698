//! `rekern-run`: what it does to a command, what it leaves alone, and its report.

mod support;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use support::{outside, rekern_run, reported};
use xtask::Run;
use xtask::package::Package;

fn run(arguments: &[&str]) -> Command {
    rekern_run(&Package::standard().prefix, arguments)
}

/// Compiles C without rekern.
fn compiled(compiler: &str, path: PathBuf, source: &str, flags: &[&str]) -> PathBuf {
    let file = path.with_extension("c");
    fs::write(&file, source).unwrap();
    Command::new(compiler).arg(file).args(flags).arg("-o").arg(&path).read().unwrap();
    path
}

const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }";

#[test]
fn it_passes_on_arguments_signals_and_the_status() {
    let shell = |script| run(&["blas", "sh", "-c", script]);
    let echoed = shell(r#"printf '[%s]' "$@""#).args(["sh", "a  b", "", "--help", "*"]).read();
    assert_eq!(echoed.unwrap(), "[a  b][][--help][*]");
    assert_eq!(shell("exit 7").status().unwrap().code(), Some(7));
    assert_eq!(shell("kill -TERM $$").status().unwrap().signal(), Some(libc::SIGTERM));
    // The program takes the script's place, so a signal for one is for the other.
    let child = shell("echo $$").stdout(Stdio::piped()).spawn().unwrap();
    let id = child.id();
    assert_eq!(child.wait_with_output().unwrap().stdout, format!("{id}\n").as_bytes());
    let preloaded = shell("echo $LD_PRELOAD").env("LD_PRELOAD", "libm.so.6").read().unwrap();
    assert!(preloaded.starts_with("libm.so.6:/") && preloaded.ends_with("/librekern_blas.so.1\n"));
}

#[test]
fn it_explains_itself() {
    assert!(
        run(&["--help"]).read().unwrap().starts_with("usage: rekern-run [--report] MODE PROGRAM")
    );
    assert!(support::failure(&mut run(&[])).starts_with("usage:"));
    assert!(support::failure(&mut run(&["ls"])).contains("the mode is 'ls'; expected blas"));
    assert!(support::failure(&mut run(&["blas"])).contains("no program is given"));
    assert_eq!(run(&["blas", "no-such-program"]).output().unwrap().status.code(), Some(127));
}

#[test]
fn it_works_after_a_move_and_through_a_link() {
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

#[test]
fn its_lines_for_a_shell_are_safe_for_any_path_and_can_be_repeated() {
    let prefix = outside(r#"it's "$(false)" `here` \*"#);
    let mut copy = Command::new("cp");
    copy.arg("-a").arg(Package::standard().prefix.join(".")).arg(prefix.path()).read().unwrap();
    let after = |times: usize, command: &str| {
        let script = r#"eval "$("$0" --env kaldi)"; "#.repeat(times) + command;
        Command::new("sh")
            .args(["-ec", &script])
            .arg(prefix.path().join("bin/rekern-run"))
            .read()
            .unwrap()
    };
    assert_eq!(after(1, "env | sort"), after(2, "env | sort"));
    let maps = after(2, "cat /proc/self/maps");
    for library in ["librekern_kaldi.so", "librekern_blas.so", "rekern/audit.so"] {
        assert!(maps.contains(prefix.path().join("lib").join(library).to_str().unwrap()), "{maps}");
    }
    assert!(support::failure(&mut run(&["--env", "blas", "ls"])).contains("'ls' follows the mode"));
}

#[test]
fn it_names_the_cause_for_a_kaldi_that_it_cannot_serve() {
    let work = outside("builds");
    let source = "void cudaF_add_vec_to_rows(void) {} int main(void) {}";
    let linked = compiled("cc", work.path().join("static"), source, &["-rdynamic"]);
    assert!(
        support::failure(run(&["kaldi-gpu"]).arg(&linked)).contains("kernels linked statically")
    );
    run(&["kaldi"]).arg(&linked).read().unwrap();

    // As NVIDIA's static runtime finds the driver.
    let source = r#"#include <dlfcn.h>
        void cudaF_any(void) {}
        int main(void) {
          int version, (*ask)(int *) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDriverGetVersion");
          return !dlopen("libnvToolsExt.so.1", RTLD_NOW) || ask(&version);
        }"#;
    let asker = compiled("cc", work.path().join("asker"), source, &["-rdynamic", "-ldl"]);
    let output = run(&["kaldi"]).arg(asker).output().unwrap();
    assert!(
        output.status.success()
            && output.stderr.starts_with(b"rekern: this Kaldi has NVIDIA's runtime")
    );
}

fn starts_in_each_mode(compiler: &str, flags: &[&str]) {
    let work = outside("child");
    let child = compiled(compiler, work.path().join("child"), HELLO, flags);
    for mode in ["blas", "kaldi"] {
        let output = run(&[mode]).arg(&child).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{mode}: {output:?}");
        assert_eq!(output.stdout, b"hello\n");
    }
}

#[test]
fn a_program_with_a_sanitizer_starts() {
    starts_in_each_mode("cc", &["-fsanitize=address"]);
}

#[test]
#[cfg_attr(not(has_musl), ignore = "needs musl-tools")]
fn a_program_for_musl_starts() {
    starts_in_each_mode("musl-gcc", &[]);
}

#[test]
fn only_kaldi_sees_the_stand_ins() {
    let work = outside("runtime");
    let folder = work.path().to_str().unwrap();
    let (search, rpath) = (format!("-L{folder}"), format!("-Wl,-rpath,{folder}"));
    let build = |name: &str, source: &str, flags: &[&str]| {
        compiled("cc", work.path().join(name), source, &[flags, &[&search, &rpath]].concat())
    };
    let runtime = "int cudaRuntimeGetVersion(void) { return 7; } int cudaGetDeviceCount(int *n) { return *n = 8; }";
    build("libcudart.so.12", runtime, &["-shared", "-Wl,-soname,libcudart.so.12"]);
    let count = "int cudaGetDeviceCount(int *); int count(void) { int n; cudaGetDeviceCount(&n); return n; }";
    let shared = ["-shared", "-fPIC", "-Wl,-soname,libkaldi-base.so", "-l:libcudart.so.12"];
    build("libkaldi-base.so", count, &shared);
    let kaldi =
        build("kaldi", "int count(void); int main(void) { return count(); }", &["-lkaldi-base"]);
    let main = "int cudaRuntimeGetVersion(void); int main(void) { return 10 * cudaRuntimeGetVersion() + count(); }";
    let other = build("other", &format!("{count} {main}"), &["-l:libcudart.so.12"]);
    let devices =
        [kaldi, other].map(|program| run(&["kaldi"]).arg(program).status().unwrap().code());
    assert_eq!(devices, [Some(1), Some(78)]);
}

#[test]
fn the_report_adds_up_the_calls_of_every_process() {
    let caller = support::blas_caller("reported_caller", Package::standard(), &["-lrekern_blas"]);
    let script = r#""$0" many_callers & "$0" many_callers; wait; exit 3"#;
    let temporary = outside("report");
    let mut command = run(&["--report", "blas", "sh", "-c", script]);
    let output = command.arg(caller).env("TMPDIR", temporary.path()).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(3), &b""[..]));
    assert_eq!(["cblas_dgemm", "total"].map(|name| reported(&output, name)), [[80, 0]; 2]);
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn the_report_says_so_when_nothing_reached_rekern() {
    let output = run(&["--report", "kaldi", "true"]).output().unwrap();
    assert!(
        output.status.success()
            && output.stderr.starts_with(b"rekern-run: no call reached rekern.")
    );
    assert_eq!(
        run(&["--report", "blas", "no-such-program"]).output().unwrap().status.code(),
        Some(127)
    );
    let no_folder = support::failure(run(&["--report", "blas", "true"]).env("TMPDIR", "/no/such"));
    assert!(no_folder.contains("cannot make a file in /no/such"), "{no_folder}");
}

#[test]
fn a_signal_for_the_reporter_ends_the_command_and_still_gives_a_report() {
    let mut command = run(&["--report", "blas", "sh", "-c", "echo started; exec sleep 60"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    // SAFETY: the process is this test's child, and has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGTERM));
    assert!(output.stderr.starts_with(b"rekern-run: no call"));
}
