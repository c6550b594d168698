//! Checks that the C headers and the Rust API still give all that each release did.

use std::path::Path;

use anyhow::{Result, ensure};
use xtask::declarations::{self, Declaration};
use xtask::release::RELEASES;
use xtask::root;

use crate::rust_api;

/// Each folder of headers: where the releases have it, and where this tree does.
const HEADER_DIRS: [(&str, &str); 2] =
    [("include/rekern", "include/rekern"), ("hostrt/include", "adapters/hostrt/include")];
/// Opaque types that 1.0.0 declared by mistake. No function took them.
const WITHDRAWN: [&str; 2] = ["DType", "Matrix"];
/// Constants that say which release this is.
const COUNTERS: [&str; 2] = ["RK_VERSION_MINOR", "RK_VERSION_PATCH"];

/// Fails if a program that builds or runs with the release would not with this tree.
pub fn check() -> Result<()> {
    let items = rust_api::of(root())?;
    for release in RELEASES {
        let release = release.source()?;
        for (released, dir) in HEADER_DIRS {
            let broken = breaks(&release.join(released), &root().join(dir))?;
            ensure!(broken.is_empty(), "{dir} breaks programs:\n{}", broken.join("\n"));
        }
        let broken = rust_api::breaks(&rust_api::of(&release)?, &items);
        ensure!(broken.is_empty(), "the Rust API breaks programs:\n{}", broken.join("\n"));
    }
    Ok(())
}

/// One line for each thing that a header in `old` declares and its namesake in `new` does not.
fn breaks(old: &Path, new: &Path) -> Result<Vec<String>> {
    let mut broken = Vec::new();
    for header in declarations::headers_in(old)? {
        let file = header.strip_prefix(old)?;
        let current = declarations::read(&new.join(file), "c")?;
        for (key @ (name, _), was) in &declarations::read(&header, "c")? {
            let file = file.display();
            match current.get(key) {
                Some(is) if keeps(was, is) || COUNTERS.contains(&name.as_str()) => {}
                Some(is) => broken.push(format!("{file}: {name} was {was}; it is now {is}")),
                None if WITHDRAWN.contains(&name.as_str()) => {}
                None => broken.push(format!("{file}: {name} is gone")),
            }
        }
    }
    Ok(broken)
}

/// A struct that starts with its own size may grow at its end.
fn keeps(was: &Declaration, is: &Declaration) -> bool {
    let may_grow = was.definition == "struct"
        && was.members.first().is_some_and(|first| first == "size: size_t");
    was == is || may_grow && is.definition == "struct" && is.members.starts_with(&was.members)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use xtask::fresh_dir;

    use super::*;

    const HEADER: &str = "#include <stddef.h>
        #define LIMIT 1
        typedef int status;
        typedef void (*handler)(status code);
        typedef enum { FIRST = 1, SECOND } kind;
        struct plain { size_t rows; size_t cols[3]; int flags : 3; };
        typedef struct { float x; } untagged;
        struct settings { size_t size; int mode; double rate; };
        extern const size_t TILE;
        status add(float *y, const float *a, const float *b);
        size_t length(size_t size);
        static inline int helper(void) { return 0; }
        typedef struct Matrix Matrix;\n";

    /// What breaks when `from` becomes `to`.
    fn edit(test: &str, from: &str, to: &str) -> Vec<String> {
        assert!(HEADER.contains(from), "{from}");
        let [old, new] =
            [("old", HEADER), ("new", &HEADER.replace(from, to))].map(|(dir, text)| {
                let dir = fresh_dir(&format!("baseline/{test}/{dir}")).unwrap();
                fs::write(dir.join("api.h"), text).unwrap();
                dir
            });
        breaks(&old, &new).unwrap()
    }

    #[test]
    fn additions_pass() {
        for (from, to) in [
            ("status add", "int more(void); struct other { int a; }; status add"),
            ("#define LIMIT 1", "#define MORE 2\n#define LIMIT /* a comment */ 1"),
            ("SECOND }", "SECOND = 2, THIRD }"),
            ("double rate;", "double rate; double decay;"),
            ("typedef struct Matrix Matrix;", ""),
        ] {
            assert_eq!(edit("additions", from, to), [""; 0], "{from} became {to}");
        }
    }

    #[test]
    fn each_kind_of_break_is_caught() {
        for (name, from, to) in [
            ("LIMIT", "LIMIT 1", "LIMIT 2"),
            ("LIMIT", "#define LIMIT 1", ""),
            ("status", "typedef int", "typedef long"),
            ("handler", "(status code)", "(status code, int more)"),
            ("SECOND", ", SECOND", ""),
            ("SECOND", "SECOND", "BETWEEN, SECOND"),
            ("FIRST", "FIRST = 1, SECOND", "FIRST = -1, SECOND = 2"),
            ("plain", "flags : 3;", "flags : 3; int in_padding;"),
            ("plain", "flags : 3", "flags : 4"),
            ("plain", "cols[3]", "cols[4]"),
            ("plain", "size_t rows; size_t cols[3];", "size_t cols[3]; size_t rows;"),
            ("plain", "struct plain", "union plain"),
            ("untagged", "float x", "int x"),
            ("settings", "int mode;", "int mode; int in_padding;"),
            ("settings", "double rate;", ""),
            ("settings", "double rate;", "float rate; double decay;"),
            ("settings", "struct settings", "struct __attribute__((packed)) settings"),
            ("TILE", "size_t TILE", "int TILE"),
            ("add", "status add(float *y, const float *a, const float *b);", ""),
            ("add", "status add", "void add"),
            ("add", "const float *a", "float *a"),
            ("add", "*a, const float *b", "*b, const float *a"),
            ("length", "(size_t size)", "(size_t size, int more)"),
            ("helper", "static inline int helper(void) { return 0; }", "int helper(void);"),
        ] {
            let broken = edit("breaks", from, to);
            let is_named = |line: &String| line.starts_with(&format!("api.h: {name} "));
            assert!(broken.len() == 1 && is_named(&broken[0]), "{from} became {to}: {broken:?}");
        }
    }
}
