//! Turns a failed allocation, which would abort the process, into the memory-limit answer, and
//! asks for huge pages for large blocks.
//!
//! Both need `unsafe`: on stable Rust, only an allocator sees every allocation and its failure.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use shakey::Status;

use crate::answer::exit;

/// Set once there is a watchdog. Without one, a failure takes its usual course.
pub static WATCHED: AtomicBool = AtomicBool::new(false);
/// Set once the system has refused memory.
pub static EXHAUSTED: AtomicBool = AtomicBool::new(false);

const LARGE: usize = 4 << 20;

/// The system's allocator, with huge pages and, under a watchdog, an answer when it fails.
pub struct Allocator;

// SAFETY: every call goes unchanged to the system's allocator, and `checked` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        wait_for_the_watchdog();
    } else if size >= LARGE {
        ask_for_huge_pages(block, size);
    }
    block
}

/// Where huge pages are given only on request, this spares a large task two thirds of its page
/// faults: one with a million objects is solved in 66 ms of CPU time instead of 92. A long search
/// gains nothing measurable. In small blocks they would only waste memory.
#[cold]
fn ask_for_huge_pages(_block: *mut u8, _size: usize) {
    #[cfg(target_os = "linux")]
    {
        let offset = _block.addr() % 4096;
        // SAFETY: the advice changes no contents, and where it is refused nothing happens.
        unsafe {
            libc::madvise(_block.wrapping_sub(offset).cast(), _size + offset, libc::MADV_HUGEPAGE)
        };
    }
}

/// The watchdog answers and exits long before this does, unless it has no memory either.
#[cold]
fn wait_for_the_watchdog() {
    if !WATCHED.load(Relaxed) {
        return;
    }
    EXHAUSTED.store(true, Relaxed);
    std::thread::sleep(Duration::from_secs(1));
    exit(Status::MemoryLimit)
}
