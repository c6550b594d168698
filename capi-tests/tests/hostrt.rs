//! The installed `librekern_hostrt`, through C++98 programs built with its headers and with NVIDIA's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use xtask::package::Package;
use xtask::{Run, cuda, declarations, root, tools, work_dir};

const HEADERS: [&str; 5] =
    ["cublas.h", "cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "vector_types.h"];

#[derive(Clone, Copy, Debug)]
enum Headers {
    Ours,
    Nvidias,
}

fn output(command: &mut Command) -> String {
    command.read().unwrap_or_else(|error| panic!("{error:#}"))
}

fn source(name: &str) -> PathBuf {
    root().join("capi-tests/hostrt").join(name)
}

fn scratch(name: &str) -> PathBuf {
    work_dir("hostrt").unwrap().join(name)
}

fn our_headers() -> PathBuf {
    Package::standard().prefix.join("include/rekern-hostrt")
}

/// Builds a program against hostrt, and returns the command that runs it.
fn program(source: &Path, headers: Headers) -> Command {
    let name = source.file_stem().unwrap().display();
    let program = scratch(&format!("{name}-{headers:?}"));
    let mut compiler = Package::standard().compiler("c++", "c++98");
    match headers {
        Headers::Ours => compiler.arg("-I").arg(our_headers()),
        Headers::Nvidias => {
            compiler.arg("-isystem").arg(cuda::runtime_and_cublas().unwrap().join("include"))
        }
    };
    compiler.arg(source).args(["-lrekern_hostrt", "-lrekern", "-pthread", "-o"]).arg(&program);
    output(&mut compiler);
    threaded(program)
}

fn threaded(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.env("REKERN_NUM_THREADS", "3");
    command
}

#[test]
fn the_runtime_behaves_as_documented() {
    for headers in [Headers::Ours, Headers::Nvidias] {
        assert_eq!(output(&mut program(&source("runtime.cpp"), headers)), "after main\n");
    }
}

#[test]
fn resident_memory_follows_what_was_asked_for() {
    output(&mut program(&source("footprint.cpp"), Headers::Ours));
}

#[test]
fn error_strings_last_as_long_as_the_process() {
    output(&mut program(&source("strings.cpp"), Headers::Ours));
}

/// Runs `guest.cpp`, which makes every call under one hardship.
fn endure(hardship: &str) {
    static GUEST: OnceLock<PathBuf> = OnceLock::new();
    let guest =
        GUEST.get_or_init(|| program(&source("guest.cpp"), Headers::Ours).get_program().into());
    output(threaded(guest.clone()).arg(hardship));
}

#[test]
fn its_own_calls_survive_an_exhausted_heap() {
    endure("heap");
}

#[test]
fn calls_into_rekern_survive_an_exhausted_heap() {
    endure("heap-in-rekern");
}

#[test]
fn every_call_runs_on_a_32_kib_stack() {
    endure("stack");
}

#[test]
fn every_call_runs_with_floating_point_traps_on() {
    endure("traps");
}

#[test]
fn products_match_their_definitions() {
    for headers in [Headers::Ours, Headers::Nvidias] {
        output(&mut program(&source("blas.cpp"), headers));
    }
}

#[test]
fn the_trainer_learns_the_same_however_it_is_built() {
    let package = Package::standard();
    let built = package.build_consumer(&source(""), "hostrt/cmake").unwrap();
    let log = output(&mut threaded(built.join("trainer")));
    assert!(log.contains("step 60"), "{log}");

    let mut pkg_config = tools::pkg_config().unwrap();
    pkg_config.env("PKG_CONFIG_PATH", package.lib_dir().join("pkgconfig"));
    let flags = output(pkg_config.args(["--cflags", "--libs", "rekern-hostrt"]));
    let trainer = scratch("trainer-pkg-config");
    let mut compiler = Command::new("c++");
    compiler.arg(source("trainer.cpp")).args(flags.split_whitespace()).arg("-o").arg(&trainer);
    output(&mut compiler);
    assert_eq!(output(threaded(trainer).env("LD_LIBRARY_PATH", package.lib_dir())), log);

    assert_eq!(output(&mut program(&source("trainer.cpp"), Headers::Nvidias)), log);
}

/// One program prints the type of every function and the value of every enumerator that we declare.
#[test]
fn signatures_and_values_equal_nvidias() {
    let declared = HEADERS.map(|name| declarations::read(&our_headers().join(name), "c").unwrap());
    let enumerators = declared.iter().flatten().filter(|((_, kind), _)| kind == "EnumConstantDecl");
    let values = enumerators.map(|((name, _), _)| name.as_str()).chain([
        "sizeof(dim3)",
        "dim3().z",
        "sizeof(cudaError_t)",
        "sizeof(cublasStatus)",
    ]);
    let values: String = values.map(|name| format!("SHOW({name}, {name});\n")).collect();
    // CUDA 13 dropped the `cudaThread` calls.
    let (blas, runtime): (Vec<_>, Vec<_>) =
        (declarations::symbols(&our_headers()).unwrap().into_iter())
            .filter(|name| !name.starts_with("cudaThread"))
            .partition(|name| name.starts_with("cublas"));
    let [blas, runtime] = [blas, runtime].map(|names| {
        names
            .iter()
            .map(|name| format!("SHOW({name}, typeid({name}).name());\n"))
            .collect::<String>()
    });
    // cublas.h brings overloads, after which `cudaMalloc` has no one type.
    let probe = format!(
        "#include <iostream>\n#include <typeinfo>\n#include <cuda.h>\n#include <cuda_runtime_api.h>
        #define SHOW(name, fact) std::cout << #name << ' ' << (fact) << '\\n'
        static void Runtime() {{ {runtime} }}
        #include <cublas.h>
        int main() {{ Runtime(); {blas} {values} }}\n"
    );
    let path = scratch("probe.cpp");
    fs::write(&path, probe).unwrap();
    let ours = output(&mut program(&path, Headers::Ours));
    assert!(ours.contains("cudaErrorInvalidPitchValue 12\n") && ours.contains("cublasDger F"));
    assert_eq!(ours, output(&mut program(&path, Headers::Nvidias)));
}

#[test]
fn each_header_stands_alone_in_c_and_cpp() {
    let installed: BTreeSet<_> =
        fs::read_dir(our_headers()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(installed, HEADERS.map(Into::into).into());
    for header in HEADERS {
        let uses = if header == "cuda.h" { "size_t size;" } else { "size_t size; dim3 grid;" };
        let path = scratch(&format!("only-{header}.c"));
        let text = format!(
            "#ifdef __cplusplus\nextern \"C\" {{\n#endif\n#include <{header}>\n{uses}
            \n#ifdef __cplusplus\n}}\n#endif\n"
        );
        fs::write(&path, text).unwrap();
        for (compiler, standard) in
            [("cc", "c89"), ("cc", "c11"), ("c++", "c++98"), ("c++", "c++20")]
        {
            let mut compiler = Package::standard().compiler(compiler, standard);
            output(compiler.args(["-fsyntax-only", "-I"]).arg(our_headers()).arg(&path));
        }
    }
}

#[test]
fn it_exports_its_calls_alone_and_finds_rekern_beside_it() {
    let library = Package::standard().lib_dir().join("librekern_hostrt.so.1");
    let symbols = |which| output(Command::new("nm").args(["-D", "-j", which]).arg(&library));
    let defined = symbols("--defined-only");
    assert_eq!(
        declarations::symbols(&our_headers()).unwrap(),
        defined.lines().map(String::from).collect()
    );
    assert!(symbols("--undefined-only").contains("rk_gemm@REKERN_1"));
    assert!(output(Command::new("readelf").arg("-d").arg(&library)).contains("[$ORIGIN]"));
}
