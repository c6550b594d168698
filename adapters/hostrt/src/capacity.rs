//! How much memory the process may use. It is found without the heap, as a first `cudaMalloc` asks.

use std::fs::File;
use std::io::Read;

use crate::block::page_size;
use crate::text::Text;

/// The least of the machine's memory, the limits of its control groups and that of its address space.
pub fn bytes() -> usize {
    let mut address_space = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: only `address_space` is written.
    let pages = unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &mut address_space);
        libc::sysconf(libc::_SC_PHYS_PAGES) as usize
    };
    let mut listing = [0; 4096];
    let groups =
        read("/proc/self/cgroup", &mut listing).unwrap_or_default().lines().filter_map(group_limit);
    let machine = pages.saturating_mul(page_size()).min(isize::MAX as usize);
    groups.chain(usize::try_from(address_space.rlim_cur)).fold(machine, usize::min)
}

/// The least limit of a group and those above it. A container may see only the last few of them.
fn group_limit(line: &str) -> Option<usize> {
    let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
    let (mount, file) = match controllers {
        "" => ("", "memory.max"),
        _ if controllers.split(',').any(|name| name == "memory") => {
            ("/memory", "memory.limit_in_bytes")
        }
        _ => return None,
    };
    let limit = |group: &str| {
        let path = Text::of(format_args!("/sys/fs/cgroup{mount}{group}/{file}"));
        read(path.as_str(), &mut [0; 32])?.trim().parse().ok()
    };
    std::iter::successors(Some(path), |group| Some(group.rsplit_once('/')?.0))
        .filter_map(limit)
        .min()
}

fn read<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a str> {
    let len = File::open(path).ok()?.read(buffer).ok()?;
    str::from_utf8(&buffer[..len]).ok()
}
