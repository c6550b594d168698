//! What is installed, and every way of getting it into a project.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use support::{HELLO, consume, consumer, outside, program};
use xtask::package::{Package, UNOPTIMISED, shared_cargo_dir};
use xtask::release::RELEASES;
use xtask::{Run, cargo, declarations, lock, root, tools, work_dir};

fn defined_symbols(file: &Path, option: &str) -> BTreeSet<String> {
    let table = Command::new("nm")
        .args([option, "--defined-only", "--format=posix"])
        .arg(file)
        .read()
        .unwrap();
    let names = table.lines().filter_map(|line| line.split_once(' ')).map(|(name, _)| name);
    let is_public =
        |name: &&str| !name.starts_with("REKERN_") && !name.starts_with("rekern_private_");
    names.filter(is_public).map(String::from).collect()
}

#[test]
fn both_libraries_define_what_the_headers_declare_and_nothing_else() {
    let package = Package::standard();
    let headers = declarations::headers_in(&package.prefix.join("include/rekern")).unwrap();
    let ours = headers.iter().filter(|header| !header.ends_with("kaldi.h"));
    let declared: BTreeSet<_> =
        ours.flat_map(|header| declarations::symbols_in(header).unwrap()).collect();
    let released = RELEASES.map(|release| {
        let headers =
            declarations::headers_in(&release.source().unwrap().join("include/rekern")).unwrap();
        let names = headers.iter().flat_map(|header| declarations::symbols_in(header).unwrap());
        (release.node, names.collect::<BTreeSet<_>>())
    });
    let newest = concat!("REKERN_1.", env!("CARGO_PKG_VERSION_MINOR"));
    let node = |name| {
        released.iter().find(|(_, names)| names.contains(name)).map_or(newest, |first| first.0)
    };
    let versioned = declared.iter().map(|name| format!("{name}@@{}", node(name))).collect();
    assert_eq!(defined_symbols(&package.library(), "--dynamic"), versioned);
    assert_eq!(defined_symbols(&package.lib_dir().join("librekern.a"), "--extern-only"), declared);
}

#[test]
fn private_symbols_bind_only_within_one_release() {
    let library = Package::standard().lib_dir().join("librekern_blas.so");
    let imports = Command::new("nm").arg("-Du").arg(library).read().unwrap();
    assert!(imports.contains(concat!(
        "rekern_private_sgemm@REKERN_PRIVATE_",
        env!("CARGO_PKG_VERSION"),
        "\n"
    )));
}

#[test]
fn the_shared_library_has_its_soname_and_needs_only_the_c_runtime() {
    let dynamic =
        Command::new("readelf").arg("-d").arg(Package::standard().library()).read().unwrap();
    assert!(dynamic.contains("soname: [librekern.so.1]"), "{dynamic}");
    // Whatever a preloaded library needs displaces the program's own copy.
    for library in ["rekern", "rekern_blas", "rekern_kaldi", "rekern_hostrt"] {
        let library = Package::standard().lib_dir().join(format!("lib{library}.so"));
        let dynamic = Command::new("readelf").arg("-d").arg(library).read().unwrap();
        for needed in dynamic.lines().filter(|line| line.contains("(NEEDED)")) {
            let runtime = ["librekern.", "libc.", "libm.", "libdl.", "libpthread.", "ld-linux"];
            assert!(runtime.iter().any(|name| needed.contains(name)), "{needed}");
        }
    }
}

/// A closure that misses `#[inline(always)]` still gives right answers, ten times slower.
#[test]
fn no_vector_instruction_is_left_as_a_function_call() {
    let symbols = Command::new("nm").arg("-C").arg(Package::standard().library()).read().unwrap();
    assert!(symbols.contains("rekern::cpu::"), "the library has no symbol table to check");
    // The path that a name starts with, before any generic arguments.
    let is_intrinsic = |line: &&str| {
        let name = line.splitn(3, ' ').last().unwrap().trim_start_matches('<');
        name.starts_with("core::core_arch") && name.contains("::_mm")
            || name.starts_with("fearless_simd") && name.contains("kernel")
    };
    assert!(
        symbols.lines().any(|line| line.contains("avx512") && line.contains("formulas::Sigmoid"))
            || !cfg!(target_arch = "x86_64")
    );
    assert_eq!(symbols.lines().filter(is_intrinsic).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_header_is_clean_alone_in_every_language_standard() {
    let package = Package::standard();
    for header in fs::read_dir(package.prefix.join("include/rekern"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        for standard in ["c99", "c11", "c++98", "c++11", "c++17", "c++20"]
            .into_iter()
            .filter(|_| header.is_file())
        {
            let language = if standard.starts_with("c++") { "c++" } else { "c" };
            let mut compiler = package.compiler("cc", standard);
            compiler.args([
                "-fsyntax-only",
                "-Wshadow",
                "-Wcast-qual",
                "-Wconversion",
                "-x",
                language,
                "/dev/null",
            ]);
            compiler.arg("-include").arg(&header).arg("-include").arg(&header).read().unwrap();
        }
    }
}

#[test]
fn the_archive_works_wherever_it_is_unpacked() {
    let (archive, elsewhere) =
        (Package::standard().archive("archives/standard").unwrap(), outside("moved here"));
    Command::new("tar")
        .arg("-xf")
        .arg(archive)
        .arg("--strip-components=1")
        .current_dir(&elsewhere)
        .read()
        .unwrap();
    let prefix = elsewhere.path();
    let mentions = Command::new("grep").args(["-rlIF"]).arg(root()).arg(prefix).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&mentions.stdout), "", "these name the place of the build");
    consume("found", &[format!("-DWHERE={}", prefix.display())]);

    let pkg_config = tools::pkg_config().unwrap();
    let script = r#"eval "cc examples-c/hello.c $("$0" --cflags --libs rekern)" '-o "$1/hello"' && "$1/hello""#;
    let mut shell = Command::new("sh");
    shell.current_dir(root()).args(["-c", script]).arg(pkg_config.get_program()).arg(prefix);
    shell
        .env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"))
        .env("LD_LIBRARY_PATH", prefix.join("lib"));
    assert_eq!(shell.read().unwrap(), HELLO);
}

#[test]
fn the_documented_link_commands_give_programs_that_start_from_a_private_prefix() {
    let (dir, pkg_config) = (outside("linked"), tools::pkg_config().unwrap());
    for (page, file, source) in [
        ("hostrt", "trainer.cpp", "capi-tests/hostrt/trainer.cpp"),
        ("blas", "program.c", "capi-tests/consumer/outer.c"),
    ] {
        let page = fs::read_to_string(root().join(format!("docs/{page}.md"))).unwrap();
        let mut blocks =
            page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let command = blocks.find(|block| block.contains(file)).unwrap();
        fs::copy(root().join(source), dir.path().join(file)).unwrap();
        // The machine may have no OpenBLAS, and this program needs none.
        let command = command.replace("pkg-config", "\"$0\"").replace(" -lopenblas", "");
        let mut shell = Command::new("sh");
        shell.current_dir(&dir).args(["-ec", &(command + "./a.out")]).arg(pkg_config.get_program());
        shell.env("PKG_CONFIG_PATH", Package::standard().lib_dir().join("pkgconfig"));
        assert_ne!(shell.env_remove("LD_LIBRARY_PATH").read().unwrap(), "");
    }
}

#[test]
fn the_static_library_links_beside_another_rust_archive() {
    let other = work_dir("programs").unwrap().join("libother.a");
    let source = other.with_extension("rs");
    fs::write(&source, "#[unsafe(no_mangle)] pub extern \"C\" fn other() { println!(); }").unwrap();
    Command::new("rustc")
        .args(["--crate-type=staticlib", "--edition=2024", "-o"])
        .arg(&other)
        .arg(source)
        .read()
        .unwrap();
    // Where clang is installed, ld's plug-in for an older LLVM misreads the bitcode in any Rust archive.
    Command::new("objcopy").args(["-R", ".llvmbc", "-R", ".llvmcmd"]).arg(&other).read().unwrap();
    let inputs = [
        "examples-c/hello.c",
        "-Wl,-u,other",
        "-l:librekern.a",
        other.to_str().unwrap(),
        "-lm",
        "-pthread",
        "-ldl",
    ];
    assert_eq!(Command::new(program("two_archives", "cc", "c99", &inputs)).read().unwrap(), HELLO);
}

#[test]
fn add_subdirectory_works() {
    let _alone = lock("cargo").unwrap();
    let (from, place) = ("-DFROM=subdirectory".into(), format!("-DWHERE={}", root().display()));
    consume("subdirectory", &[from, place, shared_cargo_dir().unwrap(), UNOPTIMISED.into()]);
}

/// In a path with a space, with cargo set up for another job, several configurations, and LLVM's tools.
#[test]
#[cfg_attr(not(has_lld), ignore = "needs clang and lld")]
fn fetch_content_works_from_a_git_url_in_someone_elses_set_up() {
    let commit =
        Command::new("git").current_dir(root()).args(["rev-parse", "HEAD"]).read().unwrap();
    let (project, _alone) = (consumer("from git"), lock("cargo").unwrap());
    let cmake = |arguments: &[&str]| {
        let mut cmake = tools::cmake().unwrap();
        cmake.current_dir(&project).env("DESTDIR", project.path().join("staged"));
        cmake.envs([
            ("CARGO_BUILD_TARGET", "wasm32-unknown-unknown"),
            ("CARGO_TARGET_DIR", "/dev/null"),
        ]);
        cmake.envs([("CC", "clang"), ("LDFLAGS", "-fuse-ld=lld")]);
        cmake.args(arguments).read().unwrap()
    };
    let ninja = format!("-DCMAKE_MAKE_PROGRAM={}", tools::ninja().unwrap().display());
    let source =
        [format!("-DWHERE=file://{}", root().display()), format!("-DCOMMIT={}", commit.trim())];
    let shared = shared_cargo_dir().unwrap();
    cmake(&[
        "-Bbuild",
        "-GNinja Multi-Config",
        &ninja,
        "-DFROM=git",
        &source[0],
        &source[1],
        &shared,
        UNOPTIMISED,
    ]);
    for configuration in ["Debug", "Release"] {
        cmake(&["--build", "build", "--config", configuration]);
        for program in ["with_rekern", "with_static"] {
            let program = project.path().join("build").join(configuration).join(program);
            assert_eq!(Command::new(program).read().unwrap(), HELLO);
        }
    }
    cmake(&["--install", "build", "--config", "Release", "--prefix", "/opt/my rekern"]);
    let prefix = project.path().join("staged/opt/my rekern");
    consume("staged", &[format!("-DWHERE={}", prefix.display())]);
    support::check_kaldi(&prefix, "chain");
}

#[test]
fn the_packaged_crate_works_as_a_dependency() {
    let (project, target) = (outside("crate"), work_dir("").unwrap());
    cargo()
        .args(["package", "-p", "rekern", "--no-verify", "--allow-dirty", "--target-dir"])
        .arg(&target)
        .read()
        .unwrap();
    let name = concat!("rekern-", env!("CARGO_PKG_VERSION"));
    Command::new("tar")
        .arg("-xf")
        .arg(target.join(format!("package/{name}.crate")))
        .current_dir(&project)
        .read()
        .unwrap();
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[[bin]]\nname = 'user'\npath = 'main.rs'\n\
         [dependencies]\nrekern.path = '{name}'\n[profile.dev]\ndebug = 'line-tables-only'\n"
    );
    let main = "fn main() { let mut y = [0.0_f32]; \
        rekern::sigmoid(rekern::ViewMut::row(&mut y), rekern::View::row(&[0.0])).unwrap(); print!(\"{y:?}\") }";
    fs::write(project.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(project.path().join("main.rs"), main).unwrap();
    fs::copy(project.path().join(name).join("Cargo.lock"), project.path().join("Cargo.lock"))
        .unwrap();
    assert_eq!(
        cargo().current_dir(&project).args(["run", "--target-dir"]).arg(&target).read().unwrap(),
        "[0.5]"
    );
    let symbols = defined_symbols(&target.join("debug/user"), "--extern-only");
    assert!(!symbols.iter().any(|name| name.starts_with("rk_") || name.starts_with("cudaF_")));
}
