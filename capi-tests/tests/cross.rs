//! Old Linux systems, Arm, macOS and Windows. `cargo xtask cross` runs these.

mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{HELLO, outside};
use xtask::cross::{GLIBC, Linux, OTHER_SYSTEMS, cargo_for};
use xtask::package::{Kernels, Package, cmake_build};
use xtask::{Run, root, work_dir};

/// Parts of the names of cases that take qemu minutes. Smaller ones cover the same arithmetic.
const TOO_SLOW: [&str; 5] =
    ["streamed", "larger than the cache", "more bands", "rk_rnn on several", "finite differences"];

fn files_in(folder: &Path) -> BTreeSet<PathBuf> {
    let listing =
        Command::new("find").current_dir(folder).args([".", "-type", "f"]).read().unwrap();
    listing.lines().map(PathBuf::from).collect()
}

fn version(text: &str) -> Vec<u32> {
    text.split('.').map(|number| number.parse().unwrap()).collect()
}

/// Unpacks the archive, reads what its libraries ask of the system, and builds and runs a user's project.
fn check_archive(linux: Linux) -> tempfile::TempDir {
    let (package, dir) = (Package::portable(linux, Kernels::One).unwrap(), outside("archive"));
    let mut tar = Command::new("tar");
    tar.arg("-xf").arg(package.archive("archives/portable").unwrap()).arg("--strip-components=1");
    tar.current_dir(&dir).read().unwrap();
    let (prefix, files) = (dir.path(), files_in(dir.path()));
    assert_eq!(files, files_in(&Package::standard().prefix));

    let mut needed = BTreeSet::new();
    for library in files.iter().filter(|file| file.to_string_lossy().contains(".so")) {
        let elf = Command::new("readelf").arg("-dV").arg(prefix.join(library)).read().unwrap();
        let paths = elf.lines().filter(|line| line.contains("PATH)"));
        let is_relative =
            |line: &str| line.ends_with("[$ORIGIN]") || line.ends_with("[$ORIGIN/../..]");
        paths.for_each(|line| assert!(is_relative(line), "{library:?}: {line}"));
        needed.extend(
            elf.split("Name: GLIBC_").skip(1).map(|rest| version(rest.split(' ').next().unwrap())),
        );
    }
    assert!(*needed.last().unwrap() <= version(GLIBC), "{needed:?}");

    let project = support::consumer("old-system");
    let mut options = linux.cmake_options().unwrap();
    options.push(format!("-DWHERE={}", prefix.display()));
    let build = project.path().join("build");
    cmake_build(project.path(), &build, &options).unwrap();
    for (program, prints) in
        [("with_rekern", HELLO), ("with_static", HELLO), ("with_blas", "3 4 6 8\n")]
    {
        assert_eq!(linux.loader().unwrap().arg(build.join(program)).read().unwrap(), prints);
    }
    dir
}

#[test]
#[ignore = "a cross build"]
fn the_archive_for_x86_64_runs_on_the_oldest_glibc_and_trains_kaldi() {
    support::check_kaldi(check_archive(Linux::X86_64).path(), "chain");
}

#[test]
#[ignore = "a cross build"]
fn the_archive_for_arm_runs_on_the_oldest_glibc() {
    check_archive(Linux::AARCH64);
}

#[test]
#[ignore = "a cross build"]
fn the_table_passes_on_neon() {
    let (arm, target) = (Linux::AARCH64, Linux::AARCH64.rust_target());
    let library = Package::portable(arm, Kernels::None).unwrap().library();
    let mut build = cargo_for("build", &target).unwrap();
    build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", arm.gcc().unwrap());
    build.args(["--package=capi-tests", "--bin=conformance"]).read().unwrap();
    let conformance = work_dir(&target).unwrap().join("debug/conformance");
    let run = |half: &str| {
        let mut qemu = arm.loader().unwrap();
        qemu.env_remove("REKERN_CPU").arg(&conformance).arg(&library).args([
            "--brief",
            "--large=0",
            half,
        ]);
        qemu.args(TOO_SLOW.map(|part| format!("--skip={part}")));
        let report = qemu.read().unwrap();
        assert!(report.contains("instruction set: neon\n"), "{report}");
    };
    std::thread::scope(|scope| {
        scope.spawn(|| run("--half=0"));
        run("--half=1");
    });
}

#[test]
#[ignore = "a cross build"]
fn the_crate_and_its_c_api_compile_for_other_systems() {
    for target in OTHER_SYSTEMS {
        let mut check = cargo_for("check", target).unwrap();
        check.args(["--package=rekern", "--features=capi"]).read().unwrap();
    }
}

#[test]
fn cmake_says_that_it_is_for_linux() {
    let options = ["-DCMAKE_SYSTEM_NAME=FreeBSD".into()];
    let error = cmake_build(root(), outside("freebsd").path(), &options).unwrap_err().to_string();
    assert!(
        error.contains("rekern's CMake package is for Linux, and this build is for FreeBSD"),
        "{error}"
    );
}
