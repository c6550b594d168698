//! nvcc and NVIDIA's headers, for machines without the toolkit.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::tools;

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

/// The oldest nvcc that rekern builds with.
pub fn oldest_nvcc() -> Result<PathBuf> {
    let names =
        ["nvcc-tools", "nvcc-impl", "nvcc-dev_linux-64", "cudart-dev_linux-64", "cccl_linux-64"];
    let packages = names.map(|name| format!("cuda-{name}=12.0"));
    Ok(tools::conda("nvcc-12", &packages.each_ref().map(String::as_str))?.join("bin/nvcc"))
}

/// The CMake options that embed kernels for `architectures`, or for the default list if it is empty.
pub fn cmake_options(nvcc: &Path, architectures: &str) -> Vec<String> {
    vec![
        "-DREKERN_CUDA=ON".into(),
        format!("-DCMAKE_CUDA_COMPILER={}", nvcc.display()),
        format!("-DCMAKE_CUDA_ARCHITECTURES={architectures}"),
    ]
}
