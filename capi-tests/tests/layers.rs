//! Each layer of `src/` imports only from those below it.

use std::fs;
use std::process::Command;

use xtask::{Run, root};

/// Each layer, and those that it may import from directly or through them.
const LAYERS: &[(&str, &[&str])] = &[
    ("capi::native", &["capi::boundary"]),
    ("capi::tnet", &["capi::boundary"]),
    ("capi::mats", &["capi::boundary"]),
    ("capi::blas", &["capi::boundary"]),
    ("capi::kaldi", &["capi::boundary"]),
    ("capi::boundary", &["api"]),
    ("api", &["ops"]),
    ("ops", &["cpu::kernels", "cuda::plans"]),
    ("cpu::kernels", &["cpu::gemm"]),
    ("cpu::gemm", &["cpu::engines"]),
    ("cpu::engines", &["cpu::grid"]),
    ("cpu::grid", &["cpu::simd"]),
    ("cpu::simd", &["cpu::platform"]),
    ("cpu::platform", &["base"]),
    ("cuda::plans", &["cuda::driver"]),
    ("cuda::driver", &["cpu::platform"]),
    ("base", &[]),
];

/// What the crate's root exports counts as the Rust API.
fn layer_of(path: &str) -> &'static str {
    let is_within = |layer: &&str| format!("{path}::").starts_with(&format!("{layer}::"));
    LAYERS.iter().map(|layer| layer.0).find(is_within).unwrap_or("api")
}

fn may_import(from: &str, to: &str) -> bool {
    let (_, below) = LAYERS.iter().find(|layer| layer.0 == from).unwrap();
    from == to || below.iter().any(|next| may_import(next, to))
}

/// The paths that `text` starts with: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn paths(text: &mut &str) -> Vec<String> {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let (head, rest) = text.split_at(text.find(|c| !is_in_path(c)).unwrap_or(text.len()));
    *text = rest;
    let Some(group) = rest.strip_prefix('{') else { return vec![head.into()] };
    let mut found = Vec::new();
    *text = group.trim_start();
    while !text.starts_with('}') {
        found.extend(paths(text).iter().map(|tail| format!("{head}{tail}")));
        *text = text[text.find([',', '}']).unwrap()..].trim_start_matches(',').trim_start();
    }
    *text = &text[1..];
    found
}

/// The paths in a module's source, macros included, that lead to a layer that it may not import from.
fn wrong_imports(module: &str, source: &str) -> Vec<String> {
    let code: Vec<_> = source.lines().map(|line| line.split("//").next().unwrap()).collect();
    // In a module within the file, `super` is the file's.
    let code = code.join("\n").replace("    use super::", "    use self::");
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    let absolute = |path: String| {
        let mut segments: Vec<_> = module.split("::").collect();
        for segment in path.split("::") {
            match segment {
                "crate" => segments.clear(),
                "super" => _ = segments.pop(),
                name => segments.push(name),
            }
        }
        segments.join("::")
    };
    (starts.filter(|&(at, _)| !code[..at].ends_with("::")))
        .flat_map(|(at, _)| paths(&mut &code[at..]))
        .map(absolute)
        .filter(|path| !may_import(layer_of(module), layer_of(path)))
        .collect()
}

/// Each module with its source, but for those that only list layers.
fn modules() -> Vec<(String, String)> {
    let mut find = Command::new("find");
    let files = find.current_dir(root().join("src")).args([".", "-name", "*.rs"]).read().unwrap();
    let module = |file: &str| {
        let name = file[2..file.len() - 3].trim_end_matches("/mod").replace('/', "::");
        (name, fs::read_to_string(root().join("src").join(file)).unwrap())
    };
    let is_in_a_layer = |name: &str| !["lib", "capi", "cpu", "cuda"].contains(&name);
    files.lines().map(module).filter(|(name, _)| is_in_a_layer(name)).collect()
}

#[test]
fn imports_point_one_way() {
    assert!(modules().len() > 100);
    for (module, source) in modules() {
        assert!(module.starts_with(layer_of(&module)), "{module} is in no layer");
        assert_eq!(wrong_imports(&module, &source), [""; 0], "in {module}");
    }
}

#[test]
fn only_the_c_boundary_knows_its_abis() {
    for (module, source) in modules().into_iter().filter(|(name, _)| !name.starts_with("capi")) {
        let is_gated = ["tnet", "mats", "private-abi"]
            .iter()
            .any(|abi| source.contains(&format!("\"{abi}\"")));
        assert!(!is_gated, "{module} depends on an ABI's feature");
    }
}

#[test]
fn only_the_platform_knows_the_operating_system() {
    let is_portable = |name: &str| !name.starts_with("cpu::platform");
    for (module, source) in modules().into_iter().filter(|(name, _)| is_portable(name)) {
        // These two are in every C library.
        let source = source.replace("libc::getenv", "").replace("libc::write(", "");
        let marks = ["libc::", "std::os::", "target_os", "cfg(unix", "cfg(windows"];
        assert!(!marks.iter().any(|mark| source.contains(mark)), "{module} depends on the system");
    }
}

#[test]
fn each_way_to_write_a_wrong_import_is_caught() {
    for (module, source, wrong) in [
        ("cpu::kernels::gather", "use crate::ops::check;", "ops::check"),
        ("cpu::grid::row", "use crate::cpu::{simd::{At, Real}, gemm as g};", "cpu::gemm"),
        ("cpu::simd::math", "use super::super::grid::Row;", "cpu::grid::Row"),
        ("cuda::plans::map", "fn f() { $crate::cpu::grid::g() }", "cpu::grid::g"),
        ("base::tree", "use crate::View;", "View"),
        ("capi::mats", "use super::tnet::launch;", "capi::tnet::launch"),
    ] {
        assert_eq!(wrong_imports(module, source), [wrong]);
    }
}
