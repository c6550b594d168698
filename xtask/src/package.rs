//! Builds and installs the package with the CMake commands that a user runs.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::Result;

use crate::cross::{self, Linux};
use crate::{Run, cuda, fresh_dir, lock, root, tools, work_dir};

/// An installed copy of rekern.
pub struct Package {
    /// The folder that holds `lib`, `include` and `share`.
    pub prefix: PathBuf,
    processor: &'static str,
}

/// Which GPUs a build has kernels for.
#[derive(Clone, Copy)]
pub enum Kernels {
    /// No GPU, so it needs no nvcc.
    None,
    /// One architecture, to keep it quick.
    One,
    /// Every default architecture, by the nvcc on `PATH` if there is one.
    All,
}

impl Kernels {
    fn options(self) -> Result<Vec<String>> {
        let fetched = || anyhow::Ok(cuda::toolkit()?.join("bin/nvcc"));
        Ok(match self {
            Self::None => vec!["-DREKERN_CUDA=OFF".into()],
            Self::One => cuda::cmake_options(&fetched()?, "90-real"),
            Self::All => cuda::cmake_options(&tools::on_path("nvcc").map_or_else(fetched, Ok)?, ""),
        })
    }
}

impl Package {
    /// The default build, brought up to date once in each process.
    pub fn standard() -> &'static Self {
        static STANDARD: OnceLock<Package> = OnceLock::new();
        let build = || Self::install("standard", &Kernels::One.options()?);
        STANDARD.get_or_init(|| build().unwrap_or_else(|error| panic!("{error:#}")))
    }

    /// The build without CUDA kernels, which needs no nvcc.
    pub fn host_only() -> Result<Self> {
        Self::install("host-only", &Kernels::None.options()?)
    }

    /// The build for other machines, however old their C library is. Only x86-64 gets the kernels.
    pub fn portable(linux: Linux, kernels: Kernels) -> Result<Self> {
        let kernels = if linux == Linux::X86_64 { kernels } else { Kernels::None };
        let mut options = [linux.cmake_options()?, kernels.options()?].concat();
        if linux.processor != ARCH {
            options.push(format!("-DREKERN_CARGO={}", cross::oldest_cargo()?.display()));
        }
        let installed = Self::install(&format!("portable-{}", linux.processor), &options)?;
        Ok(Self { processor: linux.processor, ..installed })
    }

    /// Builds with the given CMake options and installs into `target/package/<name>`.
    pub fn install(name: &str, options: &[String]) -> Result<Self> {
        let (build, prefix) =
            (work_dir(&format!("package/{name}-build"))?, work_dir(&format!("package/{name}"))?);
        let options =
            [options, &["-DCMAKE_INSTALL_LIBDIR=lib".into(), shared_cargo_dir()?]].concat();
        let _alone = lock("cargo")?;
        cmake_build(root(), &build, &options)?;
        tools::cmake()?.arg("--install").arg(&build).arg("--prefix").arg(&prefix).read()?;
        Ok(Self { prefix, processor: ARCH })
    }

    /// Packs the install as `rekern-<version>-<processor>-linux.tar.gz` in `target/<dist>`.
    pub fn archive(&self, dist: &str) -> Result<PathBuf> {
        let name = format!("rekern-{}-{}-linux", env!("CARGO_PKG_VERSION"), self.processor);
        let (dist, folder) = (work_dir(dist)?, fresh_dir(&format!("{dist}/{name}"))?);
        let archive = dist.join(format!("{name}.tar.gz"));
        // A fresh install, so that nothing left by an earlier build gets in.
        let mut build = self.prefix.clone().into_os_string();
        build.push("-build");
        tools::cmake()?.arg("--install").arg(build).arg("--prefix").arg(folder).read()?;
        tools::cmake()?
            .current_dir(&dist)
            .args(["-E", "tar", "czf"])
            .arg(&archive)
            .arg(&name)
            .read()?;
        Ok(archive)
    }

    /// The folder of the libraries.
    pub fn lib_dir(&self) -> PathBuf {
        self.prefix.join("lib")
    }

    /// The shared library.
    pub fn library(&self) -> PathBuf {
        self.lib_dir().join("librekern.so.1")
    }

    /// `cc` or `c++` with this package's headers and library folder, and warnings as errors.
    pub fn compiler(&self, compiler: &str, standard: &str) -> Command {
        let mut command = Command::new(compiler);
        command.current_dir(root()).arg(format!("-std={standard}"));
        command
            .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I"])
            .arg(self.prefix.join("include"));
        command
            .arg("-L")
            .arg(self.lib_dir())
            .arg(format!("-Wl,-rpath,{}", self.lib_dir().display()));
        command
    }

    /// Builds a CMake project that finds this package, in `target/<name>`, and returns that folder.
    pub fn build_consumer(&self, source: &Path, name: &str) -> Result<PathBuf> {
        let build = fresh_dir(name)?;
        cmake_build(source, &build, &[format!("-DCMAKE_PREFIX_PATH={}", self.prefix.display())])?;
        Ok(build)
    }
}

/// The option that lets builds share their Rust dependencies. Hold `lock("cargo")` while one runs.
pub fn shared_cargo_dir() -> Result<String> {
    Ok(format!("-DREKERN_CARGO_TARGET_DIR={}", work_dir("")?.display()))
}

/// The option for a build that tests the packaging, and need not wait for the optimiser.
pub const UNOPTIMISED: &str = "-DREKERN_CARGO_PROFILE=dev";

/// Configures and builds a CMake project.
pub fn cmake_build(source: &Path, build: &Path, options: &[String]) -> Result<()> {
    let mut configure = tools::cmake()?;
    configure.arg("-S").arg(source).arg("-B").arg(build).arg("-DCMAKE_BUILD_TYPE=Release");
    configure.args(tools::cmake_generator()?).args(options).read()?;
    tools::cmake()?.arg("--build").arg(build).read().map(drop)
}

/// The original kernels, built with `flags`, if `REKERN_ORIGINALS` names a folder of their sources.
pub fn originals(name: &str, flags: &[&str]) -> Result<Option<PathBuf>> {
    let Some(sources) = std::env::var_os("REKERN_ORIGINALS") else { return Ok(None) };
    let out = fresh_dir(&format!("originals/{name}"))?;
    Command::new(Path::new(&sources).join("build")).arg(&out).args(flags).read()?;
    Ok(Some(out))
}
