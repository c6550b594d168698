//! Packs the checks that need a GPU, for a machine with the CUDA toolkit but no Rust and no network.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::cross::Linux;
use crate::package::{Kernels, Package};
use crate::{Run, cargo, fresh_dir, root};

/// Returns the archive. It takes TNet's kernels along if `REKERN_ORIGINALS` names their folder.
pub fn archive() -> Result<PathBuf> {
    let package = Package::portable(Linux::X86_64, Kernels::All)?;
    let target = root().join("target");
    cargo()
        .args(["build", "--locked", "--package=capi-tests", "--bin=conformance", "--target-dir"])
        .arg(&target)
        .read()?;

    let dir = assemble("gpu-check", &package, &target.join("debug/conformance"))?;
    if let Some(originals) = std::env::var_os("REKERN_ORIGINALS") {
        copy(&[Path::new(&originals).join("cukernels.cu")], &dir.join("original"))?;
    }
    Command::new("tar")
        .current_dir(&target)
        .args(["czf", "gpu-check.tar.gz", "gpu-check"])
        .read()?;
    Ok(target.join("gpu-check.tar.gz"))
}

/// Lays the bundle out in `target/<name>`, and returns that folder.
pub fn assemble(name: &str, package: &Package, conformance: &Path) -> Result<PathBuf> {
    let (dir, lib) = (fresh_dir(name)?, fresh_dir(&format!("{name}/lib"))?);
    let tests = root().join("capi-tests");
    let sources = ["run", "calls.cu", "mixed.cpp", "timings.py", "step.py", "gpu.py", "original"];
    copy(&sources.map(|name| tests.join("gpu-check").join(name)), &dir)?;
    let trainer = tests.join("hostrt/trainer.cpp");
    copy(&[trainer, conformance.into(), package.prefix.join("include")], &dir)?;
    copy(&[package.library(), package.lib_dir().join("librekern_kaldi.so.1")], &lib)?;
    std::os::unix::fs::symlink("librekern.so.1", lib.join("librekern.so"))?;
    Ok(dir)
}

fn copy(sources: &[PathBuf], into: &Path) -> Result<()> {
    Command::new("cp").arg("-RL").args(sources).arg(into).read().map(drop)
}
