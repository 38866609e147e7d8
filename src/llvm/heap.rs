//! Huge pages for the threads that LLVM runs on. They spare a large module over half of its page
//! faults.

use super::ffi;

const HUGE_PAGE: usize = 2 << 20;
/// glibc serves up to 32 MiB from a thread's own heap, and not from a mapping apart.
const ADVISED_BYTES: usize = 24 << 20;

/// For a program of our own: heaps grow in large steps, and do not shrink.
pub(super) fn keep_heaps() {
    ffi!(libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20));
    ffi!(libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 30));
    ffi!(libc::mallopt(libc::M_TOP_PAD, 2 * HUGE_PAGE as i32));
}

/// Asks for huge pages under what this thread allocates next. It is only advice, which any system
/// may ignore. Keep the result while the thread works: it fills the room before the first such page.
#[must_use]
pub(super) fn prefer_huge_pages() -> Vec<u8> {
    let mut next = Vec::<u8>::with_capacity(ADVISED_BYTES);
    let before = next.as_ptr().align_offset(HUGE_PAGE);
    let start = next.as_mut_ptr().wrapping_add(before).cast();
    ffi!(libc::madvise(start, ADVISED_BYTES - HUGE_PAGE, libc::MADV_HUGEPAGE));
    next.shrink_to(before);
    next
}
