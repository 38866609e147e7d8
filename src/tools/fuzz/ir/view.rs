//! What the generator knows of a pointer, which keeps every kernel defined.

use std::ops::Range;

/// Every pointer in a table leads to this many bytes of data, with this alignment.
pub(super) const POINTEE_BYTES: u64 = 16;
pub(super) const POINTEE_ALIGN: u64 = 4;
pub(super) const ANY_OBJECT: u64 = !0;
/// All global memory that is not `noalias` may be one object.
pub(super) const SHARED_BUFFERS: u64 = 1;
/// Room for a value of over 128 bytes, and to shift it.
pub(super) const WIDE_BYTES: u64 = 160;

/// How far an address may travel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leak {
    /// It is `captures(none)`.
    Nowhere,
    /// It dies with its function, so it may be compared but not kept.
    Compared,
    Anywhere,
}

/// A generic pointer to initialised bytes.
#[derive(Clone)]
pub(super) struct View {
    pub name: String,
    /// Stays the same when other statements are left out.
    pub id: u64,
    pub size: u64,
    pub align: u64,
    /// The bytes that hold pointers. All others hold data, and the two never mix.
    pub table: Range<u64>,
    /// Whether the table's pointers may be written through.
    pub yields_writable: bool,
    /// Whether the table may be given a pointer that may not be.
    pub takes_read_only: bool,
    pub writable: bool,
    /// Whether nothing writes it during the launch.
    pub frozen: bool,
    pub leak: Leak,
    /// Whether it points into a by-value argument of the kernel.
    pub in_argument: bool,
    /// The address space, where the kernel may cast to it.
    pub space: Option<u32>,
    /// A bit for each object that it may point into.
    pub objects: u64,
    /// How likely it is to be picked.
    pub weight: u32,
}

impl View {
    pub fn data(name: String, id: u64, size: u64, align: u64) -> Self {
        Self {
            name,
            id,
            size,
            align,
            table: 0..0,
            yields_writable: true,
            takes_read_only: false,
            writable: false,
            frozen: false,
            leak: Leak::Anywhere,
            in_argument: false,
            space: None,
            objects: ANY_OBJECT,
            weight: 2,
        }
    }

    pub fn has_table(&self) -> bool {
        !self.table.is_empty()
    }

    /// Whether a table may hold a pointer into it.
    pub fn can_be_pointee(&self) -> bool {
        self.leak == Leak::Anywhere
            && self.data_size() >= POINTEE_BYTES
            && self.align >= POINTEE_ALIGN
    }

    /// The longest run of data.
    pub fn data_range(&self) -> Range<u64> {
        let (head, tail) = (0..self.table.start, self.table.end..self.size);
        if head.end > tail.end - tail.start { head } else { tail }
    }

    pub fn data_size(&self) -> u64 {
        self.data_range().end - self.data_range().start
    }

    /// The same view, named `name`, of a range that cuts no pointer in two.
    pub fn part(&self, name: String, range: Range<u64>) -> Self {
        let shift = |at: u64| at.clamp(range.start, range.end) - range.start;
        let table = shift(self.table.start)..shift(self.table.end);
        Self {
            name,
            size: range.end - range.start,
            align: common_align(self.align, range.start),
            table: if table.is_empty() { 0..0 } else { table },
            ..self.clone()
        }
    }

    /// What holds of a choice between two views with the same table.
    pub fn either(&self, other: &Self, name: String) -> Self {
        Self {
            name,
            id: self.id,
            size: self.size.min(other.size),
            align: self.align.min(other.align),
            table: self.table.clone(),
            yields_writable: self.yields_writable && other.yields_writable,
            takes_read_only: self.takes_read_only && other.takes_read_only,
            writable: self.writable && other.writable,
            frozen: self.frozen && other.frozen,
            leak: self.leak.min(other.leak),
            in_argument: self.in_argument && other.in_argument,
            space: self.space.filter(|_| self.space == other.space),
            objects: self.objects | other.objects,
            weight: 2,
        }
    }

    /// Whether this can stand where `wanted` is expected.
    pub fn satisfies(&self, wanted: &Self) -> bool {
        self.table == wanted.table
            && self.size >= wanted.size
            && self.align >= wanted.align
            && self.leak >= wanted.leak
            && self.writable >= wanted.writable
            && self.frozen >= wanted.frozen
            && (!wanted.has_table()
                || self.yields_writable >= wanted.yields_writable
                    && self.takes_read_only >= wanted.takes_read_only)
    }

    /// Forgets what holds only of this very pointer.
    pub fn loosened(&self) -> Self {
        Self { space: None, frozen: false, in_argument: false, objects: ANY_OBJECT, ..self.clone() }
    }
}

/// The alignment of an address that is `offset` past one aligned to `align`.
pub(super) fn common_align(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}
