//! The emulated driver, for machines without a GPU.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use crate::cuda::toolkit;
use crate::{Run, fresh_dir, lock, root, work_dir};

/// A `libcuda.so.1` that runs the kernels' source on the CPU. It stands in for cuBLAS and the
/// runtime too.
pub struct Emulator {
    /// The folder of the libraries.
    pub dir: PathBuf,
}

impl Emulator {
    /// The emulator of `kernels/`, rebuilt when its sources have changed.
    pub fn standard() -> &'static Self {
        static STANDARD: OnceLock<Emulator> = OnceLock::new();
        let build = || {
            let dir = work_dir("emulator/standard")?;
            if Self::is_current(&dir) {
                return Ok(Self { dir });
            }
            let dir = fresh_dir("emulator/standard")?;
            let mut compile = Self::compiler(&dir)?;
            let sources = ["contexts", "cublas", "launch", "memory", "runtime", "threads"];
            compile.arg("-c").args(sources.map(Self::source)).read()?;
            Self::of_source(dir, &root().join("kernels"), "-O1")
        };
        STANDARD.get_or_init(|| {
            let _alone = lock("emulator");
            build().unwrap_or_else(|error| panic!("{error:#}"))
        })
    }

    /// The emulator of the kernels in `family`, after replacements of (file, old text, new text).
    pub fn mutated(name: &str, family: &str, edits: &[[&str; 3]]) -> Result<Self> {
        let dir = fresh_dir(&format!("emulator/{name}"))?;
        let kernels = dir.join("kernels");
        Command::new("cp").arg("-r").args([&root().join("kernels"), &kernels]).read()?;
        fs::write(kernels.join("all.cu"), format!("#include \"{family}\"\n"))?;
        for [file, old, new] in edits {
            let source = fs::read_to_string(kernels.join(file))?;
            ensure!(source.contains(old), "{file} no longer has {old:?}");
            fs::write(kernels.join(file), source.replace(old, new))?;
        }
        Self::of_source(dir, &kernels, "-O0")
    }

    /// The emulator of what nvcc made of the kernels, with CUDA's own mathematics in it.
    pub fn of_ptx(name: &str, ptx: &str) -> Result<Self> {
        let dir = fresh_dir(&format!("emulator/{name}"))?;
        fs::write(dir.join("module.ptx"), ptx)?;
        let mut translate = Command::new("python3");
        translate.arg(root().join("capi-tests/emulator/translate.py"));
        fs::write(
            dir.join("module.cpp"),
            translate.stdin(File::open(dir.join("module.ptx"))?).read()?,
        )?;
        let mut link = Self::compiler(&dir)?;
        link.args(["-w", "-fwrapv", "-ffp-contract=off", "module.cpp", "-I"])
            .arg(root().join("capi-tests/emulator"));
        Self::link(dir, link)
    }

    /// Whether no source is newer than the library. `find` fails if there is no library.
    fn is_current(dir: &Path) -> bool {
        let mut find = Command::new("find");
        find.current_dir(root()).args(["kernels", "capi-tests/emulator", "xtask/src/emulator.rs"]);
        find.arg("-newer")
            .arg(dir.join("libcublas.so.13"))
            .read()
            .is_ok_and(|newer| newer.is_empty())
    }

    fn source(name: &str) -> PathBuf {
        root().join(format!("capi-tests/emulator/{name}.cpp"))
    }

    fn compiler(dir: &Path) -> Result<Command> {
        let mut compiler = Command::new("c++");
        compiler.current_dir(dir).args(["-std=c++17", "-O1", "-fPIC", "-fno-strict-aliasing"]);
        compiler.args(["-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas", "-isystem"]);
        compiler.arg(toolkit()?.join("include"));
        Ok(compiler)
    }

    fn of_source(dir: PathBuf, kernels: &Path, optimisation: &str) -> Result<Self> {
        let mut link = Self::compiler(&dir)?;
        // A GPU faults on a misaligned access, and this makes the CPU do so.
        link.args([optimisation, "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]);
        link.args(["-Wno-maybe-uninitialized", "-fno-semantic-interposition", "-I"]).arg(kernels);
        link.arg(Self::source("module"));
        Self::link(dir, link)
    }

    /// Adds the driver's own objects, which the standard emulator has made, to a module's compilation.
    fn link(dir: PathBuf, mut link: Command) -> Result<Self> {
        let standard = if dir.ends_with("standard") { &dir } else { &Self::standard().dir };
        link.args(objects(standard)?);
        link.args(["-shared", "-Wl,-soname,libcuda.so.1,-Bsymbolic,-z,defs", "-olibcuda.so.1"])
            .read()?;
        for alias in ["libcublas.so.13", "libcublas.so", "libcudart.so"] {
            std::os::unix::fs::symlink("libcuda.so.1", dir.join(alias))?;
        }
        Ok(Self { dir })
    }

    /// A program that gets this driver in place of any other.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("LD_LIBRARY_PATH", &self.dir);
        command
    }
}

fn objects(dir: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| path.extension() == Some("o".as_ref())).collect())
}
