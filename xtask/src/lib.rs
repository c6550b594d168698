//! What `cargo xtask` and the tests of the installed package share: tools, builds and commands.

pub mod cross;
pub mod cuda;
pub mod declarations;
pub mod emulator;
pub mod gpu_check;
pub mod package;
pub mod release;
pub mod tools;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// A folder under `target/`, made if it is missing.
pub fn work_dir(name: &str) -> Result<PathBuf> {
    let dir = root().join("target").join(name);
    std::fs::create_dir_all(&dir)?;
    Ok(dir)
}

/// An empty folder under `target/`.
pub fn fresh_dir(name: &str) -> Result<PathBuf> {
    std::fs::remove_dir_all(work_dir(name)?)?;
    work_dir(name)
}

/// Waits for other threads and processes that hold the lock of this name. Dropping it unlocks.
pub fn lock(name: &str) -> Result<File> {
    let file = File::create(work_dir("locks")?.join(name))?;
    file.lock()?;
    Ok(file)
}

/// Cargo, run at the top of the repository.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

/// The library, and the rest of the workspace, as cargo's arguments. Built in one command, they would
/// give the library's dependencies other features than CMake's builds do, and compile them all again.
pub const SCOPES: [&[&str]; 2] = [&["--package=rekern"], &["--workspace", "--exclude=rekern"]];

/// A cargo command on Coaster's adapter, which is a workspace of its own.
pub fn cargo_on_coaster(command: &str) -> Result<Command> {
    let (mut cargo, capnp) = (cargo(), tools::capnp()?);
    cargo.env("PATH", tools::path_with(capnp.parent().as_slice()));
    cargo.env("CARGO_TARGET_DIR", work_dir("")?);
    cargo.args([command, "--manifest-path=adapters/coaster/Cargo.toml"]);
    Ok(cargo)
}

/// Running a command to its end, where a failure is an error that names the command.
pub trait Run {
    /// Lets the command print.
    fn run(&mut self) -> Result<()>;
    /// Returns its standard output. All that it printed is in the error if it fails.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status =
            self.status().with_context(|| format!("cannot start {:?}", self.get_program()))?;
        ensure!(status.success(), "{self:?} failed ({status})");
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output =
            self.output().with_context(|| format!("cannot start {:?}", self.get_program()))?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        ensure!(output.status.success(), "{self:?} failed ({}):\n{stdout}{stderr}", output.status);
        Ok(stdout.into_owned())
    }
}
