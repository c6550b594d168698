//! Runs a command for `rekern-run --report`, and prints the calls that its processes made.

mod child;
#[expect(dead_code, reason = "the libraries fill the table")]
#[path = "../../../src/capi/boundary/counters.rs"]
mod counters;
mod summary;

use std::ffi::{OsStr, c_int};
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{self, Command};
use std::time::{SystemTime, UNIX_EPOCH};

use counters::{Table, VARIABLE};

/// Its arguments are the command's.
#[unsafe(no_mangle)]
pub extern "C" fn main() -> c_int {
    let mut arguments = std::env::args_os().skip(1);
    let program = arguments.next().unwrap_or_default();
    let (path, file) = match table_file() {
        Ok(made) => made,
        Err(error) => {
            let folder = std::env::temp_dir();
            return fail(125, format_args!("cannot make a file in {}: {error}", folder.display()));
        }
    };
    let mut command = Command::new(&program);
    let ended =
        child::run(command.args(arguments).env(OsStr::from_bytes(VARIABLE.to_bytes()), &path));
    // A process that outlives the command keeps its mapping, and later ones count nothing.
    let _ = fs::remove_file(path);
    match ended {
        Ok(status) => {
            // A closed stderr must not change the command's status.
            let _ = summary::of(&file).and_then(|text| io::stderr().write_all(text.as_bytes()));
            child::end_like(status)
        }
        // The statuses are a shell's.
        Err(error) => fail(
            if error.kind() == ErrorKind::NotFound { 127 } else { 126 },
            format_args!("cannot run {}: {error}", program.display()),
        ),
    }
}

fn table_file() -> io::Result<(PathBuf, File)> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    let name = format!("rekern-report-{}-{now}", process::id());
    let path = std::path::absolute(std::env::temp_dir().join(name))?;
    let mut file =
        OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
    // With a hole in the file, a full disk would be a SIGBUS in the command.
    file.write_all(&vec![0; size_of::<Table>()]).inspect_err(|_| _ = fs::remove_file(&path))?;
    Ok((path, file))
}

fn fail(status: c_int, cause: std::fmt::Arguments) -> c_int {
    let _ = writeln!(io::stderr(), "rekern-run: {cause}");
    status
}
