//! Format, lint and type checks for every language in the repository.

use std::process::Command;

use anyhow::{Context, Result};
use xtask::{Run, cargo, root, tools};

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
    let mode: &[&str] = if check { &["--dry-run", "--Werror"] } else { &["-i"] };
    llvm_tool("clang-format")?
        .args(mode)
        .args(files(&["*.c", "*.cpp", "*.h", "*.cu", "*.cuh"])?)
        .run()?;
    python_tool("ruff", "ruff==0.14.3")?.arg("format").args(check.then_some("--check")).run()
}

/// Runs every check. clang-tidy takes its flags from the `compile_flags.txt` nearest to each file.
pub fn lint() -> Result<()> {
    format(true)?;
    for scope in [["--package=rekern", "--no-default-features"], ["--workspace", "--all-features"]]
    {
        cargo()
            .arg("clippy")
            .args(scope)
            .args(["--all-targets", "--locked", "--", "-D", "warnings"])
            .run()?;
    }
    cargo()
        .env("RUSTDOCFLAGS", "-D warnings")
        .args(["doc", "--package=rekern", "--no-deps"])
        .run()?;
    crate::headers::generate(true)?;
    crate::abi::update(true)?;
    // The emulated driver and the programs that run on it include NVIDIA's headers.
    xtask::cuda::runtime_and_cublas()?;
    // Given several files, it would use the first one's flags for all.
    for file in files(&["*.c", "*.cpp", "*.cu"])? {
        llvm_tool("clang-tidy")?.arg("--quiet").arg(file).read()?;
    }
    python_tool("ruff", "ruff==0.14.3")?.arg("check").run()?;
    python_tool("mypy", "mypy==1.18.2")?.run()
}
