//! Compilers for other machines: old Linux systems, Arm, macOS and Windows.

use std::env::consts::ARCH;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{Run, root, tools, work_dir};

/// The oldest C library that the archives run on.
pub const GLIBC: &str = "2.17";

const GCC: &str = "14.3.0";

/// The systems for which the crate is only compiled.
pub const OTHER_SYSTEMS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

/// The cargo of the oldest Rust that rekern builds with, with the standard library of every target.
pub fn oldest_cargo() -> Result<PathBuf> {
    let linux = Linux::ALL.map(Linux::rust_target);
    let targets = linux.iter().map(String::as_str).chain(OTHER_SYSTEMS);
    let names = targets.map(|target| format!("rust-std-{target}")).chain(["rust".into()]);
    let packages: Vec<_> =
        names.map(|name| format!("{name}={}", env!("CARGO_PKG_RUST_VERSION"))).collect();
    let packages: Vec<_> = packages.iter().map(String::as_str).collect();
    Ok(tools::conda("oldest-rust", &packages)?.join("bin/cargo"))
}

/// A cargo command for another target, with that Rust.
pub fn cargo_for(command: &str, target: &str) -> Result<Command> {
    let program = oldest_cargo()?;
    let mut cargo = Command::new(&program);
    cargo.env("RUSTC", program.with_file_name("rustc")).env("CARGO_TARGET_DIR", work_dir("")?);
    cargo.current_dir(root());
    cargo.args([command, "--locked", "--target", target]);
    Ok(cargo)
}

/// Linux with the oldest C library, on one kind of processor.
#[derive(Clone, Copy, PartialEq)]
pub struct Linux {
    /// As `uname -m` gives it.
    pub processor: &'static str,
    /// As conda-forge names it.
    platform: &'static str,
}

impl Linux {
    /// Intel's and AMD's processors.
    pub const X86_64: Self = Self { processor: "x86_64", platform: "linux-64" };
    /// 64-bit Arm.
    pub const AARCH64: Self = Self { processor: "aarch64", platform: "linux-aarch64" };
    /// Those that have an archive.
    pub const ALL: [Self; 2] = [Self::X86_64, Self::AARCH64];

    /// Rust's name for it.
    pub fn rust_target(self) -> String {
        format!("{}-unknown-linux-gnu", self.processor)
    }

    fn toolchain(self) -> Result<PathBuf> {
        let platform = self.platform;
        let packages =
            [format!("gcc_impl_{platform}={GCC}"), format!("sysroot_{platform}={GLIBC}")];
        let dir = tools::conda_with_dependencies(
            &format!("gcc-{platform}"),
            &[&packages[0], &packages[1]],
        )?;
        // This file would put the compiler's own folder on every library's search path.
        _ = std::fs::remove_file(
            dir.join(format!("lib/gcc/{}-conda-linux-gnu/{GCC}/specs", self.processor)),
        );
        Ok(dir)
    }

    /// A C compiler that links against the old C library.
    pub fn gcc(self) -> Result<PathBuf> {
        Ok(self.toolchain()?.join(format!("bin/{}-conda-linux-gnu-gcc", self.processor)))
    }

    /// The options that have CMake build for it.
    pub fn cmake_options(self) -> Result<Vec<String>> {
        Ok(vec![
            "-DCMAKE_SYSTEM_NAME=Linux".into(),
            format!("-DCMAKE_SYSTEM_PROCESSOR={}", self.processor),
            format!("-DCMAKE_C_COMPILER={}", self.gcc()?.display()),
        ])
    }

    /// Runs the program that is its next argument on the old C library, under qemu if it must.
    pub fn loader(self) -> Result<Command> {
        let sysroot = self.toolchain()?.join(format!("{}-conda-linux-gnu/sysroot", self.processor));
        let loader = sysroot.join(format!("lib64/ld-{GLIBC}.so"));
        let mut command = Command::new(&loader);
        if self.processor != ARCH {
            command = Command::new(format!("qemu-{}", self.processor));
            command.arg(loader);
        }
        let libgcc = Command::new(self.gcc()?).arg("-print-file-name=libgcc_s.so.1").read()?;
        let folders = [sysroot.join("lib64"), PathBuf::from(libgcc).with_file_name("")];
        command.arg("--library-path").arg(std::env::join_paths(folders)?);
        Ok(command)
    }
}
