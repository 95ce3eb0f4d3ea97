//! Limits as users spell them, and for those who set none.

use std::time::Duration;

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

/// Reads a time limit: seconds, or a number with a unit, such as `5m`.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // In upper case, `5M` would be five months.
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    parsed.ok_or("expected seconds, or a number with a unit: 30, 0.5, 100ms, 5m, 1h")
}

/// Reads a memory limit, such as `8G`. A bare number counts MiB, as it does for Fast Downward.
pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let sizes = parse_size::Config::new().with_binary().with_default_factor(1 << 20);
    let bytes = sizes.parse_size(text).ok().and_then(|bytes| usize::try_from(bytes).ok());
    bytes.ok_or("expected a size such as 512M or 8G")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_seconds_unless_they_have_a_unit() {
        for (text, millis) in
            [("30", 30_000), ("0.5", 500), ("5m", 300_000), ("5M", 300_000), ("1.5s", 1500)]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        assert!(["-1", "nan", "inf", "soon", ""].iter().all(|text| parse_duration(text).is_err()));
    }

    #[test]
    fn sizes_are_powers_of_1024() {
        for (text, mib) in [("512M", 512), ("2G", 2048), ("1.5g", 1536), ("100", 100), ("1024K", 1)]
        {
            assert_eq!(parse_size(text), Ok(mib << 20), "{text}");
        }
        assert!(["-1", "much", ""].iter().all(|text| parse_size(text).is_err()));
    }
}
