//! `mul_mats` and the GPU, on the emulated driver. The table of cases has the rest of `mats.h`.

use xtask::cuda::toolkit;
use xtask::emulator::Emulator;
use xtask::package::Package;
use xtask::{Run, fresh_dir};

#[test]
fn mul_mats_goes_to_the_gpu_when_it_pays_and_comes_back_from_any_failure() {
    let (emulator, program) = (Emulator::standard(), fresh_dir("mats").unwrap().join("offload"));
    let mut compile = Package::standard().compiler("c++", "c++17");
    compile.args(["-O1", "capi-tests/cuda/mul_mats_offload.cpp", "-lrekern"]);
    compile.args(["-Icapi-tests/emulator", "-isystem"]);
    compile.arg(toolkit().unwrap().join("include")).arg(emulator.dir.join("libcuda.so.1"));
    compile.arg("-o").arg(&program).read().unwrap();
    emulator.command(&program).read().unwrap();
    for failing in ["cuInit", "cuMemcpyHtoDAsync_v2", "cublasGemm", "cuMemcpyDtoHAsync_v2"] {
        emulator.command(&program).arg(failing).read().unwrap();
    }
}
