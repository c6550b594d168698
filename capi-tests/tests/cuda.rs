//! The CUDA back end without a GPU: its kernels run on the emulated driver, and nvcc compiles them.

mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use xtask::cuda::{oldest_nvcc, runtime_and_cublas, toolkit};
use xtask::emulator::Emulator;
use xtask::package::Package;
use xtask::{Run, fresh_dir, gpu_check, root, tools};

const CONFORMANCE: &str = env!("CARGO_BIN_EXE_conformance");

/// Each kernel's name, with the sizes of its parameters.
type Signatures = BTreeMap<String, Vec<usize>>;

fn table(emulator: &Emulator) -> Command {
    let mut table = emulator.command(CONFORMANCE);
    table.arg(Package::standard().library()).arg("--device");
    table
}

/// What the table launches. The emulator has checked Rust's arguments against each.
static LAUNCHED: LazyLock<Signatures> = LazyLock::new(|| {
    let log = fresh_dir("cuda/launches").unwrap().join("log");
    table(Emulator::standard()).env("EMULATOR_LAUNCHES", &log).read().unwrap();
    let signature = |line: &str| {
        let mut words = line.split(' ');
        (words.next().unwrap().into(), words.map(|size| size.parse().unwrap()).collect())
    };
    fs::read_to_string(log).unwrap().lines().map(signature).collect()
});

#[test]
fn the_table_passes_on_the_device() {
    assert!(LAUNCHED.contains_key("softmax_f32"));
}

/// `build.rs` on its own, with only the given settings.
fn build_script(dir: &Path) -> Command {
    let script = dir.join("build-script");
    Command::new("rustc")
        .current_dir(root())
        .args(["--edition=2024", "build.rs", "-o"])
        .arg(&script)
        .read()
        .unwrap();
    let mut command = Command::new(script);
    command.current_dir(root()).env("OUT_DIR", dir).env_remove("CUDAARCHS");
    command.envs([("CARGO_FEATURE_CUDA", "1"), ("NUM_JOBS", "2")]);
    command.env("REKERN_NVCC", toolkit().unwrap().join("bin/nvcc"));
    command
}

/// Reads `.entry name(.param .u64 a, .param .align 8 .b8 b[32])`.
fn ptx_signatures(ptx: &str) -> Signatures {
    let size = |parameter: &str| match parameter.split_once('[') {
        Some((_, bytes)) => bytes.trim_end().trim_end_matches(']').parse().unwrap(),
        None => parameter.split_whitespace().nth(1).unwrap()[2..].parse::<usize>().unwrap() / 8,
    };
    let signature = |entry: &str| {
        let (name, parameters) = entry.split_once(')').unwrap().0.split_once('(').unwrap();
        (name.into(), parameters.split(',').map(size).collect())
    };
    ptx.split(".entry ").skip(1).map(signature).collect()
}

/// A build for the default architectures: the folder that has its PTX, and what it printed.
static COMPILED: LazyLock<(PathBuf, String)> = LazyLock::new(|| {
    let dir = fresh_dir("cuda/architectures").unwrap();
    let flags = format!("-Werror=all-warnings -Xptxas=-v --keep --keep-dir={}", dir.display());
    let log = build_script(&dir).env("NVCC_APPEND_FLAGS", flags).read().unwrap();
    (dir, log)
});

#[test]
fn every_architecture_compiles_without_spills_to_the_kernels_that_rust_launches() {
    let (dir, log) = &*COMPILED;
    let built = "=sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120,compute_120";
    assert!(log.lines().any(|line| line.ends_with(built)), "{log}");

    let (mut frames, mut faults) = (0, BTreeSet::new());
    for (function, usage) in log.lines().zip(log.lines().skip(1)) {
        let numbers: Vec<u32> = usage.split(' ').filter_map(|word| word.parse().ok()).collect();
        if usage.contains("bytes stack frame") {
            frames += 1;
            if !matches!(numbers[..], [0..=64, 0, 0]) {
                faults.insert(format!("{function}:{usage}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");

    let ptx = fs::read_to_string(dir.join("all.compute_120.ptx")).unwrap();
    let is_unordered = |code: &&str| {
        ["atom.add", "atom.global.add", "\tred.", ".cas."].iter().any(|word| code.contains(word))
    };
    let unordered =
        ptx.split(".entry ").filter(is_unordered).map(|code| code.split('(').next().unwrap());
    let documented = [
        "add_to_cells_f64",
        "hmm_backward_f32",
        "log_likelihood_f64",
        "write_picked_f32",
        "write_picked_f64",
    ];
    assert_eq!(unordered.collect::<BTreeSet<_>>(), documented.into());
    for kernel in ["Sigmoid_f32(", "softmax_f32(", "col_sum_f32(", "gather_rows_f32("] {
        let code = ptx.split(".entry ").find(|entry| entry.starts_with(kernel)).unwrap();
        assert!(
            code.contains("ld.global.v4") && code.contains("st.global.wb.v4"),
            "{kernel} lacks 16-byte accesses"
        );
    }

    let compiled = ptx_signatures(&ptx);
    assert!(frames >= 7 * compiled.len(), "ptxas reported on only {frames} functions");
    let differing = |name: &&String| compiled.get(*name) != LAUNCHED.get(*name);
    let names: BTreeSet<_> = compiled.keys().chain(LAUNCHED.keys()).filter(differing).collect();
    assert!(names.is_empty(), "never launched, or launched with other parameters: {names:?}");
}

/// What a compiler makes of one file of `kernels/`.
fn ptx_of(nvcc: &Path, file: &str, architecture: u32) -> String {
    let ptx = fresh_dir(&format!("cuda/ptx/{file}")).unwrap().join("module.ptx");
    let mut compile = Command::new(nvcc);
    compile.args(["-x", "cu"]).arg(root().join("kernels").join(file));
    compile.arg(format!("-arch=compute_{architecture}"));
    compile.args(["-std=c++17", "-allow-unsupported-compiler", "-ptx", "-o"]).arg(&ptx);
    compile.read().unwrap();
    fs::read_to_string(ptx).unwrap()
}

#[test]
fn the_table_passes_on_the_code_that_nvcc_generates() {
    let ptx = fs::read_to_string(COMPILED.0.join("all.compute_75.ptx")).unwrap();
    table(&Emulator::of_ptx("ptx", &ptx).unwrap())
        .args(["--variant=2", "--large=1"])
        .read()
        .unwrap();
}

/// The cases that depend on CUDA's mathematics, and need only `formulas.cuh`.
const ELEMENTARY: [&str; 4] =
    ["functions on a sample", "functions at their edges", "functions of special", "rk_pow"];

#[test]
fn the_oldest_nvcc_builds_every_kernel_and_its_mathematics_is_accurate() {
    let (nvcc, mut script) =
        (oldest_nvcc().unwrap(), build_script(&fresh_dir("cuda/oldest").unwrap()));
    script.env("REKERN_NVCC", &nvcc).env("NVCC_APPEND_FLAGS", "-allow-unsupported-compiler");
    assert!(script.env("CUDAARCHS", "52-real").read().unwrap().contains("ARCHITECTURES=sm_52"));
    let emulator = Emulator::of_ptx("oldest", &ptx_of(&nvcc, "formulas.cuh", 52)).unwrap();
    table(&emulator).args(ELEMENTARY).read().unwrap();
}

#[test]
fn a_fault_in_generated_code_is_caught_and_an_unknown_instruction_is_an_error() {
    let ptx = ptx_of(&toolkit().unwrap().join("bin/nvcc"), "transpose.cuh", 90);
    let passes = |ptx: &str| {
        Emulator::of_ptx("faulty", ptx)
            .map(|emulator| table(&emulator).arg("rk_transpose").read().is_ok())
    };
    assert!(passes(&ptx).unwrap());
    assert!(!passes(&ptx.replace("bar.sync \t0;", "")).unwrap());
    let error = passes(&ptx.replace("mul.lo.s64", "mul24.lo.s64")).unwrap_err().to_string();
    assert!(error.contains("the translator does not know: mul24.lo.s64"), "{error}");
}

#[test]
fn an_unknown_architecture_is_refused() {
    let mut script = build_script(&fresh_dir("cuda/unknown").unwrap());
    let error = script.env("CUDAARCHS", "90;35").read().unwrap_err().to_string();
    assert!(error.contains("the CUDA architecture is \"35\"; expected"), "{error}");
}

#[test]
fn configuring_without_nvcc_says_so_or_fails_if_asked() {
    let configure = |mode: &str| {
        let mut cmake = tools::cmake().unwrap();
        cmake.arg("-S").arg(root()).arg("-B").arg(fresh_dir("cuda/configure").unwrap());
        cmake.args(tools::cmake_generator().unwrap()).arg("-DCMAKE_CUDA_COMPILER=no-such-nvcc");
        cmake.arg(format!("-DREKERN_CUDA={mode}")).read()
    };
    assert!(configure("AUTO").unwrap().contains("a host-only build, without CUDA kernels"));
    let error = configure("ON").unwrap_err().to_string();
    assert!(error.contains("REKERN_CUDA is ON, but no-such-nvcc was not found"), "{error}");
}

/// Runs one case on kernels with a fault put in.
fn mutant(name: &str, family: &str, edit: [&str; 3], case: &str) -> Output {
    table(&Emulator::mutated(name, family, &[edit]).unwrap()).arg(case).output().unwrap()
}

#[test]
fn the_emulator_catches_a_missing_barrier() {
    let edit = ["columns.cuh", "__syncthreads();", ""];
    let Output { status, stderr, .. } = mutant("barrier", "columns.cuh", edit, "rk_col_sum");
    assert!(!status.success() && String::from_utf8_lossy(&stderr).contains("; expected Epsilons"));
}

#[test]
fn the_emulator_catches_an_overrun_that_changes_no_result() {
    // The extra cells are read and never used.
    let edit = ["engines/pack.cuh", "col + k < cols ? first[k]", "col + k <= cols ? first[k]"];
    let status = mutant("overrun", "gather.cuh", edit, "rk_gather_rows").status;
    assert_eq!(status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn the_emulator_catches_a_misaligned_access() {
    let edit = ["engines/pack.cuh", " && misalignment<T, N>(first) == 0", ""];
    let status = mutant("misaligned", "gather.cuh", edit, "rk_gather_rows").status;
    assert!(matches!(status.signal(), Some(libc::SIGILL | libc::SIGTRAP)), "{status}");
}

static GUEST: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = fresh_dir("cuda/guest").unwrap().join("guest");
    let mut compile = Package::standard().compiler("c++", "c++17");
    compile.args(["capi-tests/cuda/guest.cpp", "-pthread", "-Icapi-tests/emulator", "-isystem"]);
    compile.arg(toolkit().unwrap().join("include")).arg("-o").arg(&program);
    // A run path, unlike the older kind, gives way to LD_LIBRARY_PATH.
    compile.args(["-lrekern", "-Wl,--enable-new-dtags"]);
    compile.arg(Emulator::standard().dir.join("libcuda.so.1")).read().unwrap();
    program
});

fn guest() -> Command {
    Emulator::standard().command(&*GUEST)
}

/// A guest that looks for libraries in `dir` first.
fn guest_with(dir: &Path) -> Command {
    let mut guest = guest();
    guest.env("LD_LIBRARY_PATH", std::env::join_paths([dir, &Emulator::standard().dir]).unwrap());
    guest
}

#[test]
fn it_is_a_good_guest() {
    let scenarios = guest().read().unwrap();
    assert!(scenarios.lines().count() >= 15);
    let failures = scenarios.lines().filter_map(|name| guest().arg(name).read().err());
    let failures: Vec<_> = failures.map(|error| error.to_string()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_failure_on_device_memory_aborts_after_its_line() {
    for (scenario, lines, last) in [
        ("a_failed_launch", 1, "cudaF_set_const: cuLaunchKernel gave CUDA_ERROR_LAUNCH_FAILED"),
        ("a_bad_shape", 1, "cudaF_apply_log: d has rows -1"),
        ("a_reported_status", 1, "rk_exp: x is null"),
    ] {
        let Output { status, stderr, .. } = guest().arg(scenario).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert_eq!(
            (status.signal(), stderr.lines().count()),
            (Some(libc::SIGABRT), lines),
            "{stderr}"
        );
        assert!(stderr.contains(last), "{stderr}");
    }
}

#[test]
fn the_toolkits_stub_earlier_on_the_path_is_passed_over() {
    let dir = fresh_dir("cuda/stub").unwrap();
    let stub = "int cuCtxGetCurrent() { return 34; } int cuPointerGetAttributes() { return 34; }";
    fs::write(dir.join("stub.c"), stub).unwrap();
    Command::new("cc")
        .current_dir(&dir)
        .args(["-shared", "stub.c", "-olibcuda.so"])
        .read()
        .unwrap();
    guest_with(&dir).arg("cuda_starts_late").read().unwrap();
}

#[test]
fn a_host_only_build_refuses_device_pointers_without_touching_them() {
    let options = ["-DREKERN_CUDA=OFF".into(), xtask::package::UNOPTIMISED.into()];
    guest_with(&Package::install("no-kernels", &options).unwrap().lib_dir())
        .arg("a_host_only_build")
        .read()
        .unwrap();
}

#[test]
fn no_cuda_library_is_linked() {
    let dynamic =
        Command::new("readelf").arg("-d").arg(Package::standard().library()).read().unwrap();
    assert!(dynamic.contains("[libc.so") && !dynamic.contains("[libcu"), "{dynamic}");
}

#[test]
fn the_gpu_check_runs_on_the_emulator() {
    let bundle =
        gpu_check::assemble("cuda/bundle", Package::standard(), CONFORMANCE.as_ref()).unwrap();
    let emulator = Emulator::standard();
    let mut run = emulator.command(bundle.join("run"));
    // The wheels have no names to link by, so the linker goes on to the emulator's.
    run.env("CUDA_HOME", runtime_and_cublas().unwrap()).env("LIBRARY_PATH", &emulator.dir);
    run.env("TIMINGS", "--tiny").env_remove("ORIGINAL");
    // Our own library plays Kaldi's, which must then agree in every bit.
    let kaldi = fresh_dir("cuda/kaldi").unwrap();
    std::os::unix::fs::symlink(bundle.join("lib/librekern_kaldi.so.1"), kaldi.join("kernels.so"))
        .unwrap();
    run.env("KALDI", kaldi).env("ROWS", "3");
    // `calls` needs NVIDIA's own runtime, so it fails here, and must not stop the steps after it.
    let ran = run.args(["calls", "mixed", "timings", "kaldi", "step"]).output().unwrap();
    let report = std::fs::read_to_string(bundle.join("report.md")).unwrap();
    assert_eq!(ran.status.code(), Some(1), "{report}");
    for phrase in [
        "| calls | FAILED",
        "| mixed | passed",
        "| timings | passed",
        "| kaldi | passed",
        "| step | passed",
        "device 1 agrees with the host after a reset",
        "| bitcode_mul_grad_weight | f64 |",
        "| cudaD_diff_lstm_nonlinearity | 0e0 |",
        "| **A step** | 7 states |",
    ] {
        assert!(report.contains(phrase), "{phrase} is not in {report}");
    }
    let unset = emulator.command(bundle.join("run")).arg("kaldi").env_remove("KALDI").read();
    assert!(unset.unwrap().contains("| kaldi | not run"));
}

#[test]
fn the_comparison_with_kaldi_survives_a_fault_and_fails_on_a_difference() {
    let dir = fresh_dir("cuda/faulty-kaldi").unwrap();
    let source = "void cudaF_exp(void) { __builtin_trap(); } void cudaF_tanh(void) {}";
    fs::write(dir.join("kernels.c"), source).unwrap();
    Command::new("cc")
        .current_dir(&dir)
        .args(["-shared", "kernels.c", "-okernels.so"])
        .read()
        .unwrap();
    let ours = Package::standard().lib_dir().join("librekern_kaldi.so.1");
    let beside = format!("--beside-kaldi={}/kernels.so:{}", dir.display(), ours.display());
    let mut table = table(Emulator::standard());
    table.args([&beside, "--supervised", "--rows=3", "kaldi exp", "kaldi tanh", "kaldi heaviside"]);
    let Output { status, stdout, stderr } = table.output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(!status.success(), "{printed}");
    for phrase in
        ["kaldi exp (signal", "cudaF_tanh differs from Kaldi's", "| cudaD_heaviside | 0e0"]
    {
        assert!(printed.contains(phrase), "{phrase} is not in {printed}");
    }
}

#[test]
fn the_docs_list_each_result_that_may_differ_from_kaldis() {
    let docs = fs::read_to_string(root().join("docs/kaldi.md")).unwrap();
    let listed = docs.split_once("## Differences from Kaldi's kernels").unwrap().1;
    for operation in capi_tests::peer::DIFFERENT {
        assert!(listed.contains(&format!("`{operation}`")), "{operation}");
    }
}
