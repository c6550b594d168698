//! Compiles `kernels/` into a fatbin for the `cuda` feature. Without nvcc the fatbin is empty.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `REKERN_NVCC` | the compiler, by default `nvcc` on `PATH` |
//! | `CUDAARCHS` | architectures, written as for `CMAKE_CUDA_ARCHITECTURES` |
//! | `CUDAHOSTCXX` | nvcc's host compiler |
//! | `REKERN_PRIVATE_ONLY_SSE2` | for the tests' many unoptimised builds, which it halves |

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

const DEFAULT_ARCHITECTURES: [u32; 7] = [75, 80, 86, 89, 90, 100, 120];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(only_sse2)");
    let is = |name, value| env::var(name).is_ok_and(|found| found == value);
    if is("OPT_LEVEL", "0")
        && is("CARGO_CFG_TARGET_ARCH", "x86_64")
        && setting("REKERN_PRIVATE_ONLY_SSE2").is_some()
    {
        println!("cargo::rustc-cfg=only_sse2");
    }
    let fatbin = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("kernels.fatbin");
    let built = match env::var_os("CARGO_FEATURE_CUDA").and_then(|_| nvcc()) {
        Some(nvcc) => compile(&nvcc, &fatbin).join(","),
        None => {
            std::fs::write(fatbin, []).expect("OUT_DIR is writable");
            "none".into()
        }
    };
    println!("cargo::rustc-env=REKERN_BUILT_ARCHITECTURES={built}");
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn nvcc() -> Option<String> {
    if let Some(chosen) = setting("REKERN_NVCC") {
        return Some(chosen);
    }
    let found = Command::new("nvcc").arg("--version").output().is_ok();
    if !found {
        println!(
            "cargo::warning=nvcc is not on PATH, so there are no CUDA kernels; see REKERN_NVCC"
        );
    }
    found.then(|| "nvcc".into())
}

/// Returns the standard output and the standard error.
fn run(command: &mut Command) -> [String; 2] {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, errors] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert!(output.status.success(), "{command:?} failed:\n{out}{errors}");
    [out, errors]
}

/// What to embed, as nvcc names it: `sm_90` for machine code and `compute_90` for PTX.
fn targets(nvcc: impl AsRef<OsStr>) -> Vec<String> {
    let [listed, _] = run(Command::new(nvcc).arg("--list-gpu-code"));
    let mut known: Vec<u32> =
        listed.lines().filter_map(|line| line.trim().strip_prefix("sm_")?.parse().ok()).collect();
    known.sort_unstable();
    let with_newest_ptx = |keep: &dyn Fn(&u32) -> bool| {
        let kept: Vec<_> = known.iter().copied().filter(keep).collect();
        let ptx = kept.last().map(|newest| format!("compute_{newest}"));
        kept.iter().map(|number| format!("sm_{number}")).chain(ptx).collect()
    };
    let asked = setting("CUDAARCHS").unwrap_or_default();
    let target = |entry: &str| {
        let (name, kind) = entry.split_once('-').unwrap_or((entry, ""));
        let is_known =
            name.trim_end_matches(['a', 'f']).parse().is_ok_and(|number| known.contains(&number));
        match kind {
            "real" if is_known => vec![format!("sm_{name}")],
            "virtual" if is_known => vec![format!("compute_{name}")],
            "" if is_known => vec![format!("sm_{name}"), format!("compute_{name}")],
            _ => panic!(
                "the CUDA architecture is {entry:?}; expected all, all-major, native or some of {known:?}"
            ),
        }
    };
    match asked.as_str() {
        "" => with_newest_ptx(&|number| DEFAULT_ARCHITECTURES.contains(number)),
        "all" => with_newest_ptx(&|_| true),
        "all-major" => with_newest_ptx(&|number| number % 10 == 0 || *number == known[0]),
        "native" => vec![asked],
        _ => asked.split([';', ',']).flat_map(target).collect(),
    }
}

fn compile(nvcc: &str, fatbin: &Path) -> Vec<String> {
    println!("cargo::rerun-if-changed=kernels");
    let targets = targets(nvcc);
    let mut command = Command::new(nvcc);
    command.args(["kernels/all.cu", "-std=c++17", "--fatbin", "-Xfatbin=-compress-all", "-o"]);
    command.arg(fatbin).arg("--threads").arg(env::var("NUM_JOBS").unwrap());
    command.args(
        setting("CUDAHOSTCXX").filter(|host| !host.is_empty()).map(|host| format!("-ccbin={host}")),
    );
    command.args(targets.iter().map(|code| match code.split_once('_') {
        // These have the same PTX, so it is made once.
        Some(("sm", "80" | "86" | "89" | "90")) => format!("-gencode=arch=compute_75,code={code}"),
        Some((_, name)) => format!("-gencode=arch=compute_{name},code={code}"),
        None => format!("-arch={code}"),
    }));
    print!("{}", run(&mut command).concat());
    targets
}
