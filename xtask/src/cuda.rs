//! nvcc for machines without the toolkit, and the emulated driver for those without a GPU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use crate::{Run, fresh_dir, lock, root, tools, work_dir};

const RUNTIME: [&str; 4] = [
    "--no-deps",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-cccl==13.0.85",
];

/// NVIDIA's compiler and runtime, at the versions that the checks are made with.
pub fn toolkit() -> Result<PathBuf> {
    let wheels = [&RUNTIME[..], &["nvidia-cuda-nvcc==13.0.88", "nvidia-nvvm==13.0.88"]].concat();
    Ok(tools::wheels("nvcc", &wheels)?.join("nvidia/cu13"))
}

/// The headers and libraries of NVIDIA's runtime and cuBLAS. The download is large.
pub fn runtime_and_cublas() -> Result<PathBuf> {
    let wheels = [&RUNTIME[..], &["nvidia-cublas==13.1.0.3"]].concat();
    Ok(tools::wheels("nvidia-headers", &wheels)?.join("nvidia/cu13"))
}

/// The folder of the headers of CUDA 12, whose layouts and signatures hostrt has.
pub fn headers_of_12() -> Result<PathBuf> {
    let runtime = ["cudart", "crt"].map(|name| format!("cuda-{name}-dev_linux-64=12.9"));
    let others = [
        "cuda-cccl_linux-64=12.9",
        "libcublas-dev=12.9",
        "libcusparse-dev=12.5",
        "libcurand-dev=10.3.10",
        "libcusolver-dev=11.7",
    ];
    let packages = [&runtime.each_ref().map(String::as_str)[..], &others].concat();
    Ok(tools::conda("cuda-12-headers", &packages)?.join("targets/x86_64-linux/include"))
}

/// The CMake options that embed kernels for `architectures`, or for the default list if it is empty.
pub fn cmake_options(nvcc: &Path, architectures: &str) -> Vec<String> {
    vec![
        "-DREKERN_CUDA=ON".into(),
        format!("-DCMAKE_CUDA_COMPILER={}", nvcc.display()),
        format!("-DCMAKE_CUDA_ARCHITECTURES={architectures}"),
    ]
}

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
            Self::link(dir, &root().join("kernels"), "-O1")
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
        for object in objects(&Self::standard().dir)? {
            fs::copy(&object, dir.join(object.file_name().expect("a file")))?;
        }
        Self::link(dir, &kernels, "-O0")
    }

    /// Whether no source is newer than the library. `find` fails if there is no library.
    fn is_current(dir: &Path) -> bool {
        let mut find = Command::new("find");
        find.current_dir(root()).args(["kernels", "capi-tests/emulator", "xtask/src/cuda.rs"]);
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

    fn link(dir: PathBuf, kernels: &Path, optimisation: &str) -> Result<Self> {
        let mut link = Self::compiler(&dir)?;
        // A GPU faults on a misaligned access, and this makes the CPU do so.
        link.args([optimisation, "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]);
        link.args(["-Wno-maybe-uninitialized", "-fno-semantic-interposition", "-I"]).arg(kernels);
        link.arg(Self::source("module")).args(objects(&dir)?);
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
