//! What the tests of the installed package share.

#![allow(dead_code, reason = "each test file uses a part")]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use xtask::emulator::Emulator;
use xtask::package::Package;
use xtask::{Run, fresh_dir, lock, tools, work_dir};

/// Compiles and links against the standard package into `target/programs/<name>`.
pub fn program(name: &str, compiler: &str, standard: &str, arguments: &[&str]) -> PathBuf {
    let path = work_dir("programs").unwrap().join(name);
    Package::standard()
        .compiler(compiler, standard)
        .args(arguments)
        .arg("-o")
        .arg(&path)
        .read()
        .unwrap();
    path
}

/// Compiles `programs/blas_caller.cpp` against a package.
pub fn blas_caller(name: &str, package: &Package, libraries: &[&str]) -> PathBuf {
    let path = work_dir("programs").unwrap().join(name);
    let mut compiler = package.compiler("c++", "c++11");
    compiler.args(["-O1", "-pthread", "capi-tests/programs/blas_caller.cpp"]).args(libraries);
    compiler.arg("-o").arg(&path).read().unwrap();
    path
}

/// What a command that must fail prints to stderr.
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{command:?} succeeded");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Fails on any memory error or lost block.
pub fn valgrind(program: &Path, arguments: &[&str]) {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=9", "--leak-check=full", "--fair-sched=yes"]);
    valgrind.args(["--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]);
    valgrind.arg(program).args(arguments).read().unwrap();
}

/// What `examples-c/hello.c` prints.
pub const HELLO: &str = "sigmoid 0.7311 0.8808 0.9526\nsoftmax 0.0900 0.2447 0.6652\n";

/// An empty folder outside the checkout, removed when it is dropped.
pub fn outside(name: &str) -> tempfile::TempDir {
    tempfile::TempDir::with_prefix(format!("rekern-{name}-")).unwrap()
}

/// A copy of `capi-tests/consumer` outside the checkout.
pub fn consumer(name: &str) -> tempfile::TempDir {
    let project = outside(name);
    for file in
        ["capi-tests/consumer/CMakeLists.txt", "capi-tests/consumer/outer.c", "examples-c/hello.c"]
            .map(|file| xtask::root().join(file))
    {
        std::fs::copy(&file, project.path().join(file.file_name().unwrap())).unwrap();
    }
    project
}

/// Builds and runs that project, with the shared and the static library.
pub fn consume(name: &str, options: &[String]) {
    let project = consumer(name);
    let build = project.path().join("build");
    xtask::package::cmake_build(project.path(), &build, options).unwrap();
    for program in ["with_rekern", "with_static"] {
        assert_eq!(Command::new(build.join(program)).read().unwrap(), HELLO);
    }
    assert_eq!(Command::new(build.join("with_blas")).read().unwrap(), "3 4 6 8\n");
    let plugin = Command::new("readelf").arg("-d").arg(build.join("libplugin.so")).read().unwrap();
    assert!(plugin.contains("NODELETE"), "{plugin}");
}

/// The `rekern-run` of an install, with these arguments.
pub fn rekern_run(prefix: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(prefix.join("bin/rekern-run"));
    command.args(arguments).env_remove("LD_PRELOAD");
    command
}

/// The calls in one row of the table of `rekern-run --report`, and how many were passed on.
pub fn reported(output: &Output, name: &str) -> [usize; 2] {
    let table = String::from_utf8_lossy(&output.stderr);
    let row =
        table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).expect(&table);
    let cells: Vec<_> = row.split_whitespace().collect();
    [cells[0], cells[2]].map(|count| count.parse().unwrap())
}

/// Runs one check of `kaldi/check_packaged.py`: conda-forge's Kaldi under the `rekern-run` of an install.
pub fn check_kaldi(prefix: &Path, name: &str) {
    // The first to come installs Kaldi.
    let _alone = lock("kaldi").unwrap();
    let mut python = tools::python("kaldi", &[("numpy", "numpy==2.3.4")]).unwrap();
    python.current_dir(xtask::root()).args(["-m", "capi-tests.kaldi.check_packaged"]);
    python.arg(prefix).arg(work_dir("bench").unwrap());
    if name == "emulator" {
        python.env("EMULATOR", &Emulator::standard().dir);
    }
    python.arg(fresh_dir(&format!("kaldi/{name}")).unwrap()).arg(name);
    println!("{}", python.read().unwrap_or_else(|error| panic!("{error:#}")));
}
