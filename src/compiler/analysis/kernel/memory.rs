//! The objects of one kernel: what the tracked ones hold, and which of them escape.
//!
//! All other memory is one heap. Whatever is stored there escapes, and whatever is loaded from
//! there may be anything that escaped.

use super::provenance::{ANONYMOUS, Flags, LOADED, PLAIN, Provenance, TAINTS, TargetId};
use crate::compiler::{
    analysis::function::offsets::{Offsets, UNBOUNDED},
    ir::{FunctionId, ValueId},
};
use std::collections::BTreeSet;

/// Past this many cells, an object's further writes share one.
const MOST_CELLS: usize = 256;

/// An instruction of the module.
pub(crate) type Location = (FunctionId, ValueId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A stack slot or a by-value parameter.
    Private,
    /// The memory behind a kernel's pointer argument.
    Buffer {
        noalias: bool,
        readonly: bool,
    },
    Variable {
        constant: bool,
    },
    /// A constant whose initializer is known.
    Table,
    /// A shared variable. Only this launch can have written it.
    Shared,
}

impl Kind {
    /// Whether its contents are known, up to its escape.
    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Private | Self::Table | Self::Shared)
    }
}

pub(super) struct Target {
    pub kind: Kind,
    pub escaped: bool,
    pub cells: Vec<Cell>,
    /// The contexts to run again when the cells change.
    readers: BTreeSet<usize>,
}

/// What some writes may have left in a tracked object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    pub at: Offsets,
    pub bytes: i64,
    /// Whether any word within it holds `content`; otherwise the cell is one value.
    pub uniform: bool,
    pub content: Provenance,
}

pub(super) struct Memory {
    pub targets: Vec<Target>,
    /// The taints of all that reached the heap.
    pub leaked: Flags,
    pub first_leak: Option<Location>,
    /// A function that wrote to an object which had no cell left.
    pub crowded_in: Option<FunctionId>,
    pub private_object_escaped: bool,
    /// The instruction and the context being run.
    pub current: (Location, usize),
    /// The contexts whose inputs changed.
    pub stale: BTreeSet<usize>,
}

impl Memory {
    pub fn new(root: FunctionId) -> Self {
        Self {
            targets: Vec::new(),
            leaked: 0,
            first_leak: None,
            crowded_in: None,
            private_object_escaped: false,
            current: ((root, 0), 0),
            stale: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, kind: Kind) -> TargetId {
        self.targets.push(Target {
            kind,
            escaped: false,
            cells: Vec::new(),
            readers: BTreeSet::new(),
        });
        self.targets.len() as TargetId - 1
    }

    /// Has the current context run again when the object's cells change, or it escapes.
    pub fn watch(&mut self, id: TargetId) {
        let target = &mut self.targets[id as usize];
        if target.kind.is_tracked() {
            target.readers.insert(self.current.1);
        }
    }

    /// Takes over what the memory of a callee that was solved apart has let out.
    pub fn take_leaks_of(&mut self, callee: &Self) {
        self.leaked |= callee.leaked;
        self.first_leak = self.first_leak.or(callee.first_leak);
        self.private_object_escaped |= callee.private_object_escaped;
    }

    /// The value reaches the heap or unknown code.
    pub fn escape(&mut self, value: &Provenance) {
        self.leak(value);
        self.expose(value);
    }

    fn leak(&mut self, value: &Provenance) {
        if value.taints() != 0 {
            self.leaked |= value.taints();
            self.first_leak.get_or_insert(self.current.0);
        }
    }

    /// Pointers that do not name the value's targets may reach them from now on.
    pub fn expose(&mut self, value: &Provenance) {
        self.expose_all(value.targets.iter().map(|target| target.0).collect());
    }

    pub fn expose_all(&mut self, mut pending: Vec<TargetId>) {
        while let Some(id) = pending.pop() {
            let target = &mut self.targets[id as usize];
            if !std::mem::replace(&mut target.escaped, true) {
                self.private_object_escaped |= target.kind == Kind::Private;
                self.stale.extend(&target.readers);
                for cell in target.cells.clone() {
                    self.leak(&cell.content);
                    pending.extend(cell.content.targets.iter().map(|target| target.0));
                }
            }
        }
    }

    /// A number computed from the value.
    pub fn scramble(&mut self, value: &Provenance) -> Provenance {
        self.expose(value);
        Provenance::of(PLAIN | value.taints())
    }

    /// The tracked objects that an address names, and whether it may also point to the heap.
    fn resolve(&self, address: &Provenance) -> (Vec<(usize, Offsets)>, bool) {
        let named = address.targets.iter().map(|&(id, at)| (id as usize, at));
        let tracked: Vec<_> = named.filter(|&(id, _)| self.targets[id].kind.is_tracked()).collect();
        let is_open = |target: &Target| target.escaped && target.kind != Kind::Table;
        let heap = address.is_wild()
            || address.has(ANONYMOUS)
            || tracked.len() < address.targets.len()
            || tracked.iter().any(|&(id, _)| is_open(&self.targets[id]));
        (tracked, heap)
    }

    /// The cells that `bytes` at `address` may overlap, placed relative to that address.
    pub fn read(
        &mut self,
        address: &Provenance,
        bytes: Option<u64>,
        only_sensitive: bool,
    ) -> Vec<Cell> {
        let bytes = extent(bytes);
        let (tracked, heap) = self.resolve(address);
        let mut found = Vec::new();
        for (id, at) in tracked {
            let target = &mut self.targets[id];
            target.readers.insert(self.current.1);
            for cell in target.cells.iter().filter(|cell| {
                (!only_sensitive || cell.content.is_sensitive())
                    && at.may_overlap(bytes, cell.at, cell.bytes)
            }) {
                found.extend(
                    cell.at
                        .minus(at)
                        .within(1 - cell.bytes, bytes - 1)
                        .map(|at| Cell { at, ..cell.clone() }),
                );
            }
        }
        if heap && !only_sensitive {
            found.push(Cell {
                at: Offsets::ZERO,
                bytes,
                uniform: true,
                content: Provenance::of(LOADED | ANONYMOUS),
            });
        }
        found
    }

    /// Loads a value that may be, or hold, whole addresses.
    pub fn load_words(&mut self, address: &Provenance, bytes: u64, word_bytes: u64) -> Provenance {
        let mut loaded = Provenance::default();
        for cell in self.read(address, Some(bytes), false) {
            let exact = cell.at == Offsets::ZERO && cell.bytes == bytes as i64;
            let member = bytes > word_bytes
                && cell.bytes % word_bytes as i64 == 0
                && cell.at.alignment() >= word_bytes;
            let content = if cell.uniform || exact || member {
                cell.content
            } else {
                self.scramble(&cell.content)
            };
            loaded.join(&content);
        }
        loaded
    }

    /// Loads a value that can hold only pieces of addresses.
    pub fn load_pieces(&mut self, address: &Provenance, bytes: Option<u64>) -> Provenance {
        let mut loaded = Provenance::of(PLAIN);
        for cell in self.read(address, bytes, true) {
            loaded.join(&self.scramble(&cell.content));
        }
        loaded
    }

    pub fn store(
        &mut self,
        address: &Provenance,
        bytes: Option<u64>,
        uniform: bool,
        content: Provenance,
    ) {
        self.write(address, Cell { at: Offsets::ZERO, bytes: extent(bytes), uniform, content });
    }

    pub fn copy(&mut self, to: &Provenance, from: &Provenance, bytes: Option<u64>) {
        let length = extent(bytes);
        for mut cell in self.read(from, bytes, false) {
            let span = cell.at.span(cell.bytes);
            if span.start < 0 || span.end > length {
                let content =
                    if cell.uniform { cell.content } else { self.scramble(&cell.content) };
                let start = span.start.max(0);
                cell = Cell {
                    at: Offsets::exactly(start),
                    bytes: span.end.min(length) - start,
                    uniform: true,
                    content,
                };
            }
            self.write(to, cell);
        }
    }

    /// `cell` is placed relative to `address`.
    pub fn write(&mut self, address: &Provenance, cell: Cell) {
        let (tracked, heap) = self.resolve(address);
        if heap {
            self.escape(&cell.content);
        }
        for (id, at) in tracked {
            let target = &mut self.targets[id];
            let mut place = (at.plus(cell.at), cell.bytes, cell.uniform);
            let find = |cells: &[Cell], place| {
                cells.iter().position(|cell| (cell.at, cell.bytes, cell.uniform) == place)
            };
            let mut content = cell.content.clone();
            // A number that no address went into is as good as what the heap holds.
            if target.kind == Kind::Shared && content.has(PLAIN) && !content.has(TAINTS) {
                content.flags = content.flags & !PLAIN | LOADED | ANONYMOUS;
            }
            if target.cells.len() >= MOST_CELLS && find(&target.cells, place).is_none() {
                self.crowded_in = Some(self.current.0.0);
                place = (Offsets::ZERO, UNBOUNDED, true);
                content.join(&Provenance::of(PLAIN));
            }
            let index = find(&target.cells, place).unwrap_or_else(|| {
                target.cells.push(Cell {
                    at: place.0,
                    bytes: place.1,
                    uniform: place.2,
                    content: Provenance::default(),
                });
                target.cells.len() - 1
            });
            if target.cells[index].content.widen(&content) {
                self.stale.extend(&target.readers);
            }
        }
    }
}

fn extent(bytes: Option<u64>) -> i64 {
    bytes.map_or(UNBOUNDED, |bytes| bytes.clamp(1, UNBOUNDED as u64) as i64)
}
