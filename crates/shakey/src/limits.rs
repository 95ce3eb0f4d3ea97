//! Limits for those who set none.

use sysinfo::{MemoryRefreshKind, System};

use crate::Limits;

/// No time limit, every core, and most of the memory that this process may use.
///
/// That is the least of the machine's memory, its cgroup's limit and any limit on address space.
pub fn default_limits() -> Limits {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    let cgroup = machine.and_then(|_| system.cgroup_limits()).map(|limits| limits.total_memory);
    let allowed = [machine, cgroup, address_space()].into_iter().flatten().min();
    let memory = allowed.and_then(|bytes| usize::try_from(bytes / 10 * 9).ok());
    Limits { memory, ..Limits::default() }
}

/// Stacks and spare capacity take address space without being resident, hence the margin.
#[cfg(unix)]
fn address_space() -> Option<u64> {
    rlimit::Resource::AS.get_soft().ok().map(|bytes| bytes / 4 * 3)
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}
