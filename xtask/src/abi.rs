//! The ABI baseline: every declaration that the headers have ever promised, one to a line.
//!
//! Lines are only added. One that the headers no longer give is a broken promise.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::{Run, root};

const BASELINE: &str = "capi-tests/abi.txt";
const HEADER_DIRS: [&str; 2] = ["include/rekern", "hostrt/include"];

/// Adds new declarations to the baseline or, with `check`, fails if there are any.
pub fn update(check: bool) -> Result<()> {
    let (current, recorded) =
        (declarations(&preprocessed()?), fs::read_to_string(root().join(BASELINE))?);
    let gone: Vec<_> = recorded.lines().filter(|&line| !current.contains(line)).collect();
    ensure!(
        gone.is_empty(),
        "these have changed or gone, which breaks programs:\n{}",
        gone.join("\n")
    );
    let text: String = current.into_iter().map(|line| line + "\n").collect();
    ensure!(!check || text == recorded, "{BASELINE} lacks new declarations: run `cargo xtask abi`");
    Ok(fs::write(root().join(BASELINE), text)?)
}

/// The headers as C without comments, with their macros and without the system's headers.
fn preprocessed() -> Result<String> {
    let mut ours = String::new();
    for dir in HEADER_DIRS {
        let mut cc = Command::new("cc");
        cc.current_dir(root()).args(["-E", "-dD", "-x", "c", "/dev/null", "-I", dir]);
        let headers: BTreeSet<_> = fs::read_dir(root().join(dir))?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<Result<_>>()?;
        for header in headers {
            cc.arg("-include").arg(std::path::Path::new(dir).join(header));
        }
        let mut is_ours = false;
        for line in cc.read()?.lines() {
            if line.starts_with("# ") {
                is_ours = line.contains(dir);
            } else if is_ours {
                ours.extend([line, "\n"]);
            }
        }
    }
    Ok(ours)
}

fn declarations(source: &str) -> BTreeSet<String> {
    let squeeze = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let (macros, code): (Vec<_>, Vec<_>) = source.lines().partition(|line| line.starts_with('#'));
    let mut found: BTreeSet<_> =
        macros.into_iter().map(squeeze).filter(|line| line.split(' ').count() > 2).collect();
    let code = code.join(" ");
    let mut rest = code.as_str();
    while let Some(end) = rest.find([';', '{']) {
        let (head, has_body) = (squeeze(&rest[..end]), rest[end..].starts_with('{'));
        rest = &rest[end + 1..];
        if !has_body || head.ends_with(')') {
            rest =
                if has_body { rest.split_once('}').map_or("", |(_, after)| after) } else { rest };
            found.insert(head);
        } else if let Some((body, after)) = rest.split_once('}') {
            // Members are listed one by one: an enum may grow, and so may a struct that has a `size`.
            let is_enum = head.contains("enum");
            let members: Vec<_> = body
                .split(if is_enum { ',' } else { ';' })
                .map(squeeze)
                .filter(|m| !m.is_empty())
                .collect();
            let place = |at: usize| if is_enum { String::new() } else { format!("[{at}]") };
            found.extend(
                members
                    .iter()
                    .enumerate()
                    .map(|(at, member)| format!("{head}{}: {member}", place(at))),
            );
            if !is_enum && members[0] != "size_t size" {
                found.insert(format!("{head}: {} members", members.len()));
            }
            rest = after;
        }
    }
    found.remove("");
    found
}

#[cfg(test)]
mod tests {
    use super::declarations;

    #[test]
    fn only_additions_keep_every_line() {
        let header = "#define RK_A 1\nstruct m { int a; int b; };\nstruct s { size_t size; };\nint f(int x);";
        let keeps =
            |from, to| declarations(header).is_subset(&declarations(&header.replace(from, to)));
        assert!(keeps("int f", "int g(void); int f") && keeps("size;", "size; int more;"));
        for (from, to) in [
            ("A 1", "A 2"),
            ("int x", "long x"),
            ("int f(int x);", ""),
            ("int b;", "int b; int c;"),
            ("int a; int b", "int b; int a"),
        ] {
            assert!(!keeps(from, to), "{from} became {to} unnoticed");
        }
    }
}
