//! The installed `librekern_hostrt`, through C++98 programs built with its headers and with NVIDIA's.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use xtask::package::Package;
use xtask::{Run, cuda, declarations, root, tools, work_dir};

#[derive(Clone, Copy, Debug)]
enum Headers {
    Ours,
    Nvidias,
    /// As Kaldi uses them, with a default stream for each thread.
    Cuda12,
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
        Headers::Cuda12 => compiler
            .args(["-std=c++11", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "-isystem"])
            .arg(cuda::headers_of_12().unwrap()),
    };
    compiler.arg(source).args(["-lrekern_hostrt", "-lrekern_blas", "-lrekern", "-pthread", "-o"]);
    compiler.arg(&program);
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

/// Builds a program with our headers and with those of CUDA 12, and returns what both print.
fn with_either_headers(name: &str) -> String {
    let [ours, theirs] = [Headers::Ours, Headers::Cuda12]
        .map(|headers| output(&mut program(&source(name), headers)));
    assert_eq!(ours, theirs);
    ours
}

#[test]
fn cublas_v2_matches_its_definitions() {
    with_either_headers("blas_v2.cpp");
}

#[test]
fn only_the_variable_turns_fast_precision_on() {
    let mut program = program(&source("precision.cpp"), Headers::Cuda12);
    assert_eq!(output(program.env_remove("REKERN_PRECISION")), "exact\n".repeat(4));
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("vaes") {
        assert_eq!(output(program.env("REKERN_PRECISION", "fast")), "rounded\n".repeat(4));
    }
}

#[test]
fn cusparse_matches_its_definitions() {
    with_either_headers("sparse.cpp");
}

#[test]
fn random_streams_are_those_of_the_format() {
    with_either_headers("random.cpp");
}

#[test]
fn the_device_and_its_streams_are_as_documented() {
    assert!(with_either_headers("device.cpp").starts_with("size 1032\n"));
}

#[test]
fn memory_follows_a_containers_limit() {
    let (root, mut program) = (
        xtask::fresh_dir("hostrt/container").unwrap(),
        program(&source("limit.cpp"), Headers::Ours),
    );
    let write = |path: &str, text: &str| {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    };
    write("sys/fs/cgroup/jobs/memory.max", "314572800\n");
    write("sys/fs/cgroup/jobs/7/memory.max", "max\n");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "209715200\n");
    program.arg(&root);
    for (groups, mebibytes) in
        [("0::/jobs/7\n", "300\n"), ("5:cpu:/a\n4:memory:/unseen/b\n0::/\n", "200\n")]
    {
        write("proc/self/cgroup", groups);
        assert_eq!(output(&mut program), mebibytes);
    }
}

/// NVIDIA's headers must accept each of our functions' types, and give each enumerator our value.
#[test]
fn signatures_and_values_equal_nvidias() {
    let accepts = |header: &str, facts: &str| {
        let path = scratch(&format!("probe-{header}.c"));
        let types =
            "typedef long long rk_long_long; typedef unsigned long long rk_unsigned_long_long;";
        fs::write(&path, format!("#include <{header}>\n{types}\n{facts}")).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-fsyntax-only", "-w", "-isystem"]).arg(cuda::headers_of_12().unwrap());
        compiler.arg(path).read()
    };
    let mut checked = BTreeSet::new();
    for header in ["cublas.h", "cublas_v2.h", "cuda.h", "curand.h", "cusolverDn.h", "cusparse.h"] {
        let mut facts = String::new();
        for ((name, kind), found) in declarations::read(&our_headers().join(header), "c").unwrap() {
            let fact = match kind.as_str() {
                "EnumConstantDecl" => format!("{name} == {}", found.definition),
                "FunctionDecl" => format!(
                    "__builtin_types_compatible_p(__typeof__({name}), {})",
                    found.definition
                ),
                _ => continue,
            };
            facts += &format!("_Static_assert({fact}, \"{name}\");\n");
            checked.insert(name);
        }
        let facts = format!("#include <cuda_runtime_api.h>\n{facts}");
        accepts(header, &facts).unwrap_or_else(|error| panic!("{error:#}"));
    }
    assert!(checked.is_superset(&declarations::symbols(&our_headers()).unwrap()));
    let wrong = "_Static_assert(__builtin_types_compatible_p(__typeof__(cuMemGetInfo), CUresult (int *, int *)), \"\");";
    assert!(accepts("cuda.h", wrong).is_err());
}

#[test]
fn each_header_stands_alone_in_c_and_cpp() {
    let installed = declarations::headers_in(&our_headers()).unwrap();
    assert_eq!(installed.len(), 11);
    for header in installed.iter().map(|path| path.file_name().unwrap().to_str().unwrap()) {
        let uses = match header {
            "cuda.h" => "size_t size;",
            "library_types.h" => "cudaDataType type;",
            _ => "size_t size; dim3 grid;",
        };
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
    // Only NVIDIA's headers and nvcc's output lead to the others.
    let is_for_nvcc = |name: &str| name.starts_with("__cuda") || name == "cudaLaunchKernel";
    let plain =
        defined.lines().map(|name| name.trim_end_matches("_ptsz").trim_end_matches("_ptds"));
    assert_eq!(
        declarations::symbols(&our_headers()).unwrap(),
        plain.filter(|name| !is_for_nvcc(name)).map(String::from).collect()
    );
    assert!(symbols("--undefined-only").contains("rk_copy@REKERN_1"));
    assert!(output(Command::new("readelf").arg("-d").arg(&library)).contains("[$ORIGIN]"));
}
