//! The memory of one run, which checks every access.

use super::{
    address::AddressMap,
    site::{Access, Problem, Role},
};
use crate::compiler::target::Space;
use std::{collections::BTreeMap, ops::Range};

const WRITTEN: u8 = 1;
const READ_AS_INVARIANT: u8 = 2;
const READ_IN_SCOPE: u8 = 4;
const WRITTEN_OUT_OF_SCOPE: u8 = 8;

#[derive(Default)]
pub(super) struct Object {
    pub bytes: Vec<u8>,
    /// The thread whose stack holds it.
    pub owner: Option<usize>,
    pub read_only: bool,
    /// Whether a cast to param space may read it although it is local.
    pub is_argument: bool,
    /// The region of the launch that gave its first contents.
    pub region: Option<usize>,
    pub touched: bool,
    /// For each byte; empty until one is set.
    marks: Vec<u8>,
    /// Whether nothing at all writes it, and whether the one pointer to it is `noalias`.
    pub is_constant: bool,
    pub is_exclusive: bool,
    /// For reads and for writes: the bytes of volatile accesses, and the site of the last other one.
    pub volatile_bytes: [u64; 2],
    pub last_plain_access: [Option<usize>; 2],
    /// The bytes and the site of each load that first read some of them as invariant.
    pub invariant_loads: Vec<(Range<usize>, usize)>,
    /// The bytes and the site of each write, the latest last.
    pub writes: Vec<(Range<usize>, usize)>,
}

impl Object {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn was_read_as_invariant(&self, range: Range<usize>) -> bool {
        self.marks
            .get(range)
            .is_some_and(|marks| marks.iter().any(|mark| mark & READ_AS_INVARIANT != 0))
    }

    /// Sets marks, and returns those that any byte had and those that all had.
    fn mark(&mut self, range: Range<usize>, marks: u8) -> (u8, u8) {
        self.marks.resize(self.bytes.len(), 0);
        self.marks[range].iter_mut().fold((0, !0), |(any, all), byte| {
            let old = std::mem::replace(byte, *byte | marks);
            (any | old, all & old)
        })
    }
}

/// Bytes of the launch that a run read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Read {
    pub region: usize,
    pub offset: usize,
    pub size: usize,
}

pub(super) struct Memory {
    map: AddressMap,
    role: Role,
    /// Whether `!alias.scope` is promised to hold for the whole kernel.
    lasting_scopes: bool,
    /// By generic address.
    pub objects: BTreeMap<u64, Object>,
    /// With the thread that made each.
    pub reads: Vec<(usize, Read)>,
    /// The site of a load that a later write or `free` showed to be wrong.
    pub blamed_load: Option<usize>,
}

impl Memory {
    pub fn new(map: AddressMap, role: Role, lasting_scopes: bool) -> Self {
        Self {
            map,
            role,
            lasting_scopes,
            objects: BTreeMap::new(),
            reads: Vec::new(),
            blamed_load: None,
        }
    }

    /// The bytes that an access touches, if it may.
    pub fn access(
        &mut self,
        (thread, site): (usize, usize),
        access: Access,
        pointer: u64,
        size: u64,
    ) -> Result<&mut [u8], Problem> {
        if size == 0 {
            return Ok(&mut []);
        }

        let address = self.locate(access.space, pointer)?;
        let space = self.map.space_of(address).ok_or(Problem::Wild)?;
        let (start, object) = (self.objects.range_mut(..=address).next_back())
            .filter(|(start, object)| {
                (address - *start).saturating_add(size) <= object.bytes.len() as u64
            })
            .ok_or(Problem::OutOfBounds(space))?;
        object.touched = true;
        let lowered = self.role == Role::Lowered;
        let problem = if object.owner.is_some_and(|owner| owner != thread) {
            Some(Problem::ForeignLocal)
        } else if access.writes && (space == Space::Param || access.space == Space::Param) {
            Some(Problem::ParamWrite)
        } else if access.writes && object.read_only {
            Some(Problem::ReadOnlyWrite)
        } else if address % access.align != 0 {
            let actual = 1 << address.trailing_zeros();
            Some(Problem::Misaligned { claimed: access.align, actual })
        } else if lowered && access.reads && access.writes && space == Space::Local {
            Some(Problem::LocalAtomic)
        } else if lowered && access.space == Space::Param && (access.volatile || access.polls) {
            Some(Problem::VolatileParam)
        } else {
            None
        };
        if let Some(problem) = problem {
            return Err(problem);
        }
        let offset = (address - start) as usize;
        let range = offset..offset + size as usize;
        match access.volatile && !(access.foldable && object.read_only) {
            true => object.volatile_bytes[usize::from(access.writes)] += size,
            false => object.last_plain_access[usize::from(access.writes)] = Some(site),
        }
        let scopes = self.lasting_scopes && !lowered && space == Space::Global;
        if access.writes {
            let outside = if scopes && !access.scoped { WRITTEN_OUT_OF_SCOPE } else { 0 };
            let (any, _) = object.mark(range.clone(), WRITTEN | outside);
            let overlaps = |read: &Range<usize>| read.start < range.end && range.start < read.end;
            if any & READ_AS_INVARIANT != 0 {
                let load = object.invariant_loads.iter().find(|(read, _)| overlaps(read));
                self.blamed_load = load.map(|&(_, site)| site);
                return Err(Problem::NotInvariant);
            }
            if outside != 0 && any & READ_IN_SCOPE != 0 {
                return Err(Problem::BrokenScope);
            }
            if space != Space::Local {
                object.writes.push((range.clone(), site));
            }
        } else if access.invariant {
            let (any, all) = object.mark(range.clone(), READ_AS_INVARIANT);
            if any & WRITTEN != 0 {
                return Err(Problem::NotInvariant);
            }
            if all & READ_AS_INVARIANT == 0 {
                object.invariant_loads.push((range.clone(), site));
            }
        } else if scopes
            && access.scoped
            && object.mark(range.clone(), READ_IN_SCOPE).0 & WRITTEN_OUT_OF_SCOPE != 0
        {
            return Err(Problem::BrokenScope);
        }
        if let Some(region) = object.region.filter(|_| access.reads && !lowered) {
            self.reads.push((thread, Read { region, offset, size: range.len() }));
        }
        Ok(&mut object.bytes[range])
    }

    /// How many bytes there are from a pointer to the end of its object, if it is in one.
    pub fn bytes_from(&self, pointer: u64, space: Space) -> Option<u64> {
        let address = self.map.cast(pointer, space, Space::Generic);
        let (start, object) = self.objects.range(..=address).next_back()?;
        (object.bytes.len() as u64).checked_sub(address - start).filter(|&left| left > 0)
    }

    /// The bytes may be handed out again and written, so it counts as a write of them all.
    pub fn free(&mut self, pointer: u64) -> Result<(), Problem> {
        if pointer == 0 {
            return Ok(());
        }
        self.bytes_from(pointer, Space::Generic).ok_or(Problem::Wild)?;
        let (_, object) = self.objects.range_mut(..=pointer).next_back().ok_or(Problem::Wild)?;
        object.mark(0..object.bytes.len(), WRITTEN);
        self.blamed_load = object.invariant_loads.first().map(|&(_, site)| site);
        self.blamed_load.map_or(Ok(()), |_| Err(Problem::NoncoherentFreed))
    }

    /// The generic address of a pointer of space `claimed`.
    fn locate(&self, claimed: Space, pointer: u64) -> Result<u64, Problem> {
        let address = self.map.cast(pointer, claimed, Space::Generic);
        let is_argument = || {
            self.objects.range(..=address).next_back().is_some_and(|(_, object)| object.is_argument)
        };
        match (claimed, self.map.space_of(address)) {
            (_, None) => {
                let is_live =
                    |space: &Space| pointer != 0 && self.bytes_from(pointer, *space).is_some();
                let actual = Space::ALL.into_iter().find(is_live);
                Err(actual.map_or(Problem::Wild, |actual| Problem::Unconverted { claimed, actual }))
            }
            (_, Some(actual)) if claimed == Space::Generic || claimed == actual => Ok(address),
            // The window of the parameters lies inside the global one.
            (Space::Global, Some(Space::Param)) if self.role == Role::Lowered => Ok(address),
            // In the IR, a cast of a by-value argument to param space names the argument.
            (Space::Param, Some(Space::Local)) if is_argument() => Ok(address),
            (Space::Param, Some(actual)) => Err(Problem::NotParam(actual)),
            (_, Some(actual)) => Err(Problem::WrongSpace { claimed, actual }),
        }
    }
}
