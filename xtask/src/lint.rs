//! Format, lint and type checks for every language in the repository.

use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use xtask::{Run, SCOPES, cargo, cargo_on_coaster, root, tools};

/// The tracked and new files that match the patterns. Generated headers are checked as generated.
fn files(patterns: &[&str]) -> Result<Vec<String>> {
    let mut git = Command::new("git");
    git.current_dir(root()).args(["ls-files", "--cached", "--others", "--exclude-standard"]);
    Ok(git.args(patterns).arg(":!include/rekern").read()?.lines().map(String::from).collect())
}

fn llvm_tool(name: &str) -> Result<Command> {
    let mut tool =
        Command::new(tools::on_path(name).with_context(|| format!("{name} is not on PATH"))?);
    tool.current_dir(root());
    Ok(tool)
}

fn python_tool(module: &str, wheel: &str) -> Result<Command> {
    let mut python = tools::python(module, &[(module, wheel), ("numpy", "numpy==2.3.4")])?;
    python.current_dir(root()).args(["-m", module]);
    Ok(python)
}

/// Rewrites every file in its language's format or, with `check`, fails if one would change.
pub fn format(check: bool) -> Result<()> {
    cargo().args(["fmt", "--all"]).args(check.then_some("--check")).run()?;
    cargo_on_coaster("fmt")?.args(check.then_some("--check")).run()?;
    let mode: &[&str] = if check { &["--dry-run", "--Werror"] } else { &["-i"] };
    llvm_tool("clang-format")?
        .args(mode)
        .args(files(&["*.c", "*.cpp", "*.h", "*.cu", "*.cuh"])?)
        .run()?;
    python_tool("ruff", "ruff==0.14.3")?.arg("format").args(check.then_some("--check")).run()
}

/// clang-tidy takes its flags from the `compile_flags.txt` nearest to its first file, so each gets a
/// run of its own.
fn tidy(files: Vec<String>) -> Result<()> {
    let queue = Mutex::new(files.into_iter());
    let next = || queue.lock().expect("taking a file cannot panic").next();
    let work = || {
        std::iter::from_fn(next)
            .try_for_each(|file| llvm_tool("clang-tidy")?.arg("--quiet").arg(file).read().map(drop))
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker cannot panic"))
    })
}

/// Runs every check.
pub fn lint() -> Result<()> {
    format(true)?;
    let [library, rest] = SCOPES;
    for (scope, features) in
        [(library, "--no-default-features"), (library, "--all-features"), (rest, "--all-features")]
    {
        cargo()
            .arg("clippy")
            .args(scope)
            .args([features, "--all-targets", "--locked", "--", "-D", "warnings"])
            .run()?;
    }
    cargo_on_coaster("clippy")?
        .args(["--all-targets", "--locked", "--", "-D", "warnings"])
        .run()?;
    cargo()
        .env("RUSTDOCFLAGS", "-D warnings")
        .args(["doc", "--package=rekern", "--no-deps"])
        .run()?;
    crate::headers::generate(true)?;
    crate::abi::check()?;
    // The emulated driver and the programs that run on it include NVIDIA's headers.
    xtask::cuda::runtime_and_cublas()?;
    tools::conda("kaldi-headers", &["kaldi=5.5.1172=cpu*"])?;
    tidy(files(&["*.c", "*.cpp", "*.cu"])?)?;
    python_tool("ruff", "ruff==0.14.3")?.arg("check").run()?;
    python_tool("mypy", "mypy==1.18.2")?.run()
}
