//! How much memory the process may use. It is found without the heap, as a first `cudaMalloc` asks.

use std::ffi::c_int;
use std::fs::File;
use std::io::Read;

use crate::block::page_size;
use crate::shared::environment;
use crate::shared::text::Text;

/// `ulimit -v` and `ulimit -d`, each with the line of `/proc/self/status` that counts towards it.
const LIMITS: [(c_int, &str); 2] =
    [(libc::RLIMIT_AS as _, "VmSize:"), (libc::RLIMIT_DATA as _, "VmData:")];

/// The least of the machine's memory, the limits of its control groups, its own limits and its job's.
pub fn bytes() -> usize {
    // SAFETY: it only reads.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize };
    let mut listing = [0; 4096];
    let groups =
        read("/proc/self/cgroup", &mut listing).unwrap_or_default().lines().filter_map(group_limit);
    let machine = pages.saturating_mul(page_size()).min(isize::MAX as usize);
    groups
        .chain(LIMITS.into_iter().filter_map(|(resource, _)| limit(resource)))
        .chain(granted_by_slurm())
        .fold(machine, usize::min)
}

/// Slurm says this in MiB, and need not enforce it. To it, 0 means all.
fn granted_by_slurm() -> Option<usize> {
    let number = |name| environment::setting(name, &"a number", |text| text.parse::<usize>().ok());
    let by_cpus = || number(c"SLURM_MEM_PER_CPU")?.checked_mul(number(c"SLURM_CPUS_ON_NODE")?);
    number(c"SLURM_MEM_PER_NODE").or_else(by_cpus)?.checked_mul(1 << 20).filter(|&bytes| bytes > 0)
}

/// What its own limits leave beside all that it has mapped, if it has any.
pub fn unmapped_bytes() -> Option<usize> {
    let left = |(resource, field): (c_int, &str)| {
        let (limit, mut status) = (limit(resource)?, [0; 4096]);
        let line = read("/proc/self/status", &mut status)?.split_once(field)?.1;
        let kibibytes: usize = line.split_whitespace().next()?.parse().ok()?;
        Some(limit.saturating_sub(kibibytes << 10))
    };
    LIMITS.into_iter().filter_map(left).min()
}

fn limit(resource: c_int) -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: only `limit` is written.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    usize::try_from(limit.rlim_cur).ok().filter(|_| limit.rlim_cur != libc::RLIM_INFINITY)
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
