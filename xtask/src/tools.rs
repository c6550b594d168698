//! Finds programs on `PATH`, and fetches a missing one from PyPI, conda-forge or crates.io into `target/`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{Run, cargo, lock, work_dir};

/// The program of this name on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|dir| dir.join(name))
        .find(|path| path.is_file())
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
    let _alone = lock(&format!("tool-{name}"))?;
    let dir = work_dir("tools")?.join(name);
    let finished = dir.join("finished");
    if !finished.exists() {
        let mut create = Command::new("micromamba");
        create
            .args(["create", "--yes", "--no-deps", "--channel=conda-forge", "--prefix"])
            .arg(&dir);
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
    let ninja = program("ninja", "ninja==1.13.0", "bin/ninja")?;
    Ok(vec!["-GNinja".into(), format!("-DCMAKE_MAKE_PROGRAM={}", ninja.display())])
}

/// pkg-config.
pub fn pkg_config() -> Result<Command> {
    Ok(Command::new(program("pkg-config", "pkgconf==2.4.3.post2", "pkgconf/.bin/pkgconf")?))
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

/// `cargo semver-checks`. It is built once, into `CARGO_INSTALL_ROOT` if that is set.
pub fn semver_checks() -> Result<Command> {
    let chosen = std::env::var_os("CARGO_INSTALL_ROOT");
    let dir = chosen.map_or_else(|| work_dir("tools/semver-checks"), |dir| Ok(dir.into()))?;
    let program = dir.join("bin/cargo-semver-checks");
    if !program.exists() {
        eprintln!("{} is missing: building it takes a few minutes", program.display());
    }
    let mut install = cargo();
    install.args(["install", "cargo-semver-checks@0.51.0", "--locked", "--debug", "--root"]);
    install.arg(dir).env("CARGO_INCREMENTAL", "0");
    // It runs for seconds, so the optimiser would cost far more than it saves.
    for setting in ["debug=false", "debug-assertions=false", "opt-level=0"] {
        for profile in ["dev", "dev.package.'*'"] {
            install.arg(format!("--config=profile.{profile}.{setting}"));
        }
    }
    install.read()?;
    let mut semver = Command::new(program);
    semver.arg("semver-checks");
    Ok(semver)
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
