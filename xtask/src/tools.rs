//! Finds programs on `PATH`, and fetches a missing one from PyPI or conda-forge into `target/`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{Run, lock, work_dir};

/// The program of this name on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|dir| dir.join(name))
        .find(|path| path.is_file())
}

/// `PATH` with these folders first.
pub fn path_with(first: &[&Path]) -> OsString {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = first.iter().map(|&dir| dir.into()).chain(std::env::split_paths(&path));
    std::env::join_paths(folders).expect("the repository's path has no colon")
}

/// Installs wheels into `target/tools/<name>`, unless they are there already.
pub fn wheels(name: &str, pip_arguments: &[&str]) -> Result<PathBuf> {
    let _alone = lock(&format!("tool-{name}"))?;
    let dir = work_dir("tools")?.join(name);
    if !dir.exists() {
        eprintln!(
            "{name} is missing: fetching {} from PyPI into {}",
            pip_arguments.join(" "),
            dir.display()
        );
        // An interrupted download must not look finished.
        let partial = crate::fresh_dir(&format!("tools/{name}.partial"))?;
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--only-binary=:all:", "--target"]).arg(&partial);
        pip.args(pip_arguments).read()?;
        std::fs::rename(partial, &dir)?;
    }
    Ok(dir)
}

/// Installs packages from conda-forge, without what they depend on, into `target/tools/<name>`.
pub fn conda(name: &str, packages: &[&str]) -> Result<PathBuf> {
    conda_with_dependencies(name, &[&["--no-deps"], packages].concat())
}

/// As [`conda`], with what they depend on.
pub fn conda_with_dependencies(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let _alone = lock(&format!("tool-{name}"))?;
    let dir = work_dir("tools")?.join(name);
    let finished = dir.join("finished");
    if !finished.exists() {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--channel=conda-forge", "--prefix"]).arg(&dir);
        create.args(packages).read()?;
        std::fs::write(finished, "")?;
    }
    Ok(dir)
}

/// A program from `PATH`, or else the file `inside` the wheel `requirement`.
pub fn program(name: &str, requirement: &str, inside: &str) -> Result<PathBuf> {
    on_path(name).map_or_else(|| Ok(wheels(name, &[requirement])?.join(inside)), Ok)
}

/// CMake.
pub fn cmake() -> Result<Command> {
    Ok(Command::new(program("cmake", "cmake==4.1.2", "cmake/data/bin/cmake")?))
}

/// The arguments that give CMake a build tool, where there is no `make`.
pub fn cmake_generator() -> Result<Vec<String>> {
    if on_path("make").is_some() {
        return Ok(Vec::new());
    }
    Ok(vec!["-GNinja".into(), format!("-DCMAKE_MAKE_PROGRAM={}", ninja()?.display())])
}

/// Ninja.
pub fn ninja() -> Result<PathBuf> {
    program("ninja", "ninja==1.13.0", "bin/ninja")
}

/// pkg-config.
pub fn pkg_config() -> Result<Command> {
    Ok(Command::new(program("pkg-config", "pkgconf==2.4.3.post2", "pkgconf/.bin/pkgconf")?))
}

/// Cap'n Proto's compiler, which Juice's build runs.
pub fn capnp() -> Result<PathBuf> {
    let fetched = || Ok(conda("capnp", &["capnproto", "libstdcxx", "libgcc"])?.join("bin/capnp"));
    on_path("capnp").map_or_else(fetched, Ok)
}

/// clang, with its own headers and none of the system's. Zig's wheel holds a whole clang.
pub fn freestanding_clang() -> Result<Command> {
    let mut clang = Command::new("clang");
    if on_path("clang").is_none() {
        let zig = wheels("zig", &["ziglang==0.13.0"])?.join("ziglang");
        clang = Command::new(zig.join("zig"));
        clang.args(["clang", "-isystem"]).arg(zig.join("lib/include"));
    }
    clang.args(["-ffreestanding", "-nostdlibinc"]);
    Ok(clang)
}

/// Python with the given modules, each paired with the wheel that provides it if it is missing.
pub fn python(name: &str, modules: &[(&str, &str)]) -> Result<Command> {
    let has = |module: &str| {
        let probe = format!("import importlib.util as u; exit(u.find_spec('{module}') is None)");
        Command::new("python3").args(["-c", &probe]).read().is_ok()
    };
    let missing: Vec<_> =
        modules.iter().filter(|(module, _)| !has(module)).map(|(_, wheel)| *wheel).collect();
    let mut python = Command::new("python3");
    if !missing.is_empty() {
        python.env("PYTHONPATH", wheels(name, &missing)?);
    }
    Ok(python)
}
