//! The memory of one run, which checks every access.

use super::{
    address::{AddressMap, Misuse},
    site::{Access, Fault, Problem, Role},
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
    invariant_loads: Vec<(Range<usize>, usize)>,
    /// The bytes and the site of each write, the latest last.
    pub writes: Vec<(Range<usize>, usize)>,
}

impl Object {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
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
    pub map: AddressMap,
    pub role: Role,
    /// Whether `!alias.scope` is promised to hold for the whole kernel.
    pub lasting_scopes: bool,
    /// By generic address.
    pub objects: BTreeMap<u64, Object>,
    /// With the thread that made each.
    pub reads: Vec<(usize, Read)>,
}

impl Memory {
    /// The bytes that an access touches, if it may.
    pub fn access(
        &mut self,
        (thread, site): (usize, usize),
        access: Access,
        pointer: u64,
        size: u64,
    ) -> Result<&mut [u8], Fault> {
        if size == 0 {
            return Ok(&mut []);
        }
        let fault = |problem| Fault { problem, site };
        let address = self.locate(access.space, pointer).map_err(fault)?;
        let space = self.map.space_of(address).ok_or(fault(Problem::Wild))?;
        let (start, object) = (self.objects.range_mut(..=address).next_back())
            .filter(|(start, object)| {
                (address - *start).saturating_add(size) <= object.bytes.len() as u64
            })
            .ok_or(fault(Problem::OutOfBounds(space)))?;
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
            return Err(fault(problem));
        }
        let offset = (address - start) as usize;
        let range = offset..offset + size as usize;
        let scopes = self.lasting_scopes && !lowered && space == Space::Global;
        if access.writes {
            let outside = if scopes && !access.scoped { WRITTEN_OUT_OF_SCOPE } else { 0 };
            let (any, _) = object.mark(range.clone(), WRITTEN | outside);
            let overlaps = |read: &Range<usize>| read.start < range.end && range.start < read.end;
            if any & READ_AS_INVARIANT != 0 {
                let load = object.invariant_loads.iter().find(|(read, _)| overlaps(read));
                let site = load.map_or(site, |&(_, site)| site);
                return Err(Fault { problem: Problem::NotInvariant, site });
            }
            if outside != 0 && any & READ_IN_SCOPE != 0 {
                return Err(fault(Problem::BrokenScope));
            }
            if space != Space::Local {
                object.writes.push((range.clone(), site));
            }
        } else if access.invariant {
            let (any, all) = object.mark(range.clone(), READ_AS_INVARIANT);
            if any & WRITTEN != 0 {
                return Err(fault(Problem::NotInvariant));
            }
            if all & READ_AS_INVARIANT == 0 {
                object.invariant_loads.push((range.clone(), site));
            }
        } else if scopes
            && access.scoped
            && object.mark(range.clone(), READ_IN_SCOPE).0 & WRITTEN_OUT_OF_SCOPE != 0
        {
            return Err(fault(Problem::BrokenScope));
        }
        if let Some(region) = object.region.filter(|_| access.reads && !lowered) {
            self.reads.push((thread, Read { region, offset, size: range.len() }));
        }
        Ok(&mut object.bytes[range])
    }

    /// The generic address of a pointer of space `claimed`.
    fn locate(&self, claimed: Space, pointer: u64) -> Result<u64, Problem> {
        self.map.resolve(pointer, claimed).or_else(|misuse| match (misuse, claimed) {
            (Misuse::Wild, _) => Err(Problem::Wild),
            (Misuse::Unconverted(actual), _) => Err(Problem::Unconverted { claimed, actual }),
            (Misuse::Miscast(actual), Space::Generic) => Err(Problem::Miscast(actual)),
            (Misuse::Miscast(actual), Space::Param) => {
                self.private_argument(pointer).ok_or(Problem::NotParam(actual))
            }
            // The window of the parameters lies inside the global one.
            (Misuse::Miscast(Space::Param), Space::Global) if self.role == Role::Lowered => {
                Ok(self.map.before_miscast(pointer))
            }
            (Misuse::Miscast(actual), _) => Err(Problem::WrongSpace { claimed, actual }),
        })
    }

    /// The generic address behind a param pointer to a private copy of a by-value argument.
    pub fn private_argument(&self, pointer: u64) -> Option<u64> {
        let address = self.map.before_miscast(pointer);
        let (start, object) = self.objects.range(..=address).next_back()?;
        (object.is_argument && address - start <= object.bytes.len() as u64).then_some(address)
    }
}
