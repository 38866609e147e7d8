//! What a running thread can ask for: memory, its stack, special registers and system calls.

use super::{
    address::{AddressMap, WINDOW, barely_aligned},
    cooperate::{Answer, WARP, Wait},
    external::External,
    image::Image,
    launch::Launch,
    memory::{Memory, Object},
    site::{Access, Fault, Problem, Register, Role},
    symbols::END_OF_VARIABLES,
    tally::Tally,
};
use crate::compiler::{
    settings::Settings,
    target::{Space, Target},
};
use fastrand::Rng;
use rustc_hash::FxHashMap;

pub(super) const DEEPEST_CALL: usize = 256;
/// Turns are long, so that a kernel with data races seldom shows them.
const POLLS_PER_TURN: u64 = 64;
const LARGEST_ALLOCATION: u64 = 1 << 20;
/// Below sm_90, ptxas gives more bytes of parameters another base, which callees do not know.
const MOST_BYTES_FOR_CALLEES: u64 = 4352;

pub(super) trait Thread {
    /// Runs until it has to wait. `answer` is that to its last wait.
    fn resume(&mut self, world: &mut World, answer: Answer) -> Result<Wait, Fault>;
}

/// What the world keeps for each thread.
#[derive(Default)]
pub(super) struct Identity {
    /// Within its block.
    index: usize,
    polls: u64,
    /// The address of the last one, and its distance from the one before.
    last_poll: (u64, u64),
    /// Its live local objects.
    stack: Vec<u64>,
}

impl Identity {
    pub fn new(index: usize) -> Self {
        Self { index, ..Self::default() }
    }

    pub fn depth(&self) -> usize {
        self.stack.len()
    }
}

/// What a run did beside changing memory. Each site is the first of its kind.
#[derive(Clone, Copy, Default)]
pub(super) struct Events {
    /// An acquire, a release or a fence.
    pub synchronised: Option<usize>,
    pub waited_for_grid: Option<usize>,
    pub gave_way: bool,
}

pub(super) struct World<'a> {
    pub image: &'a Image,
    pub map: AddressMap,
    pub target: &'a Target,
    pub memory: Memory,
    pub block: usize,
    /// The running thread's number in the grid.
    pub running: usize,
    pub steps_left: u64,
    /// By site.
    pub visits: Vec<u64>,
    pub tally: Tally,
    pub events: Events,
    /// Changes the results that the kernel leaves open, such as poison. It is 0 in variant 0.
    pub leeway: u64,
    launch: &'a Launch,
    variant: u64,
    rng: Rng,
    polls_per_turn: u64,
    site: usize,
    /// Local addresses are not used twice while others are left, so a stale one is seen.
    local_used: u64,
    heap_used: u64,
    /// By block, warp, site and the way there: the address that the first lane used.
    agreed: FxHashMap<(usize, usize, usize, u64), u64>,
}

impl<'a> World<'a> {
    /// `variant` decides all that the kernel may not rely on: where private objects lie, how long
    /// turns are, and what `undef`, poison and fresh memory hold. In variant 0 nothing is more
    /// aligned than it has to be.
    pub fn new(
        image: &'a Image,
        launch: &'a Launch,
        settings: &'a Settings,
        variant: u64,
        most_steps: u64,
    ) -> Self {
        let mut rng = Rng::with_seed(2 * variant + u64::from(image.role == Role::Lowered));
        let (scatter, polls_per_turn, leeway) = match variant {
            0 => (0, POLLS_PER_TURN, 0),
            _ => (
                rng.u64(..WINDOW / 4),
                rng.u64(8..2 * POLLS_PER_TURN),
                if variant == 2 { !0 } else { rng.u64(..) },
            ),
        };
        Self {
            image,
            map: image.map,
            target: &settings.target,
            memory: Memory::new(image.map, image.role, settings.assume.scoped_restrict),
            block: 0,
            running: 0,
            steps_left: most_steps,
            visits: vec![0; image.sites.len()],
            tally: Tally::default(),
            events: Events::default(),
            leeway,
            launch,
            variant,
            rng,
            polls_per_turn,
            site: 0,
            local_used: WINDOW / 16 + scatter,
            heap_used: END_OF_VARIABLES,
            agreed: FxHashMap::default(),
        }
    }

    /// What follows happens at this site.
    pub fn arrive(&mut self, site: usize) {
        self.site = site;
        self.visits[site] += 1;
    }

    pub fn count_access(&mut self, access: Access, pointer: u64) {
        if let Some(actual) = self.space_of(access, pointer) {
            self.tally.count_access(access.space, actual);
        }
    }

    /// `way` is equal for the lanes that run this access together.
    pub fn agree_on_address(
        &mut self,
        thread: &Identity,
        way: u64,
        pointer: u64,
    ) -> Result<(), Problem> {
        let together = (self.block, thread.index / WARP, self.site, way);
        let agrees = *self.agreed.entry(together).or_insert(pointer) == pointer;
        agrees.then_some(()).ok_or(Problem::NotUniform)
    }

    /// At the site that ran last, unless an earlier load is to blame.
    pub fn fault(&mut self, problem: Problem) -> Fault {
        Fault { problem, site: self.memory.blamed_load.take().unwrap_or(self.site) }
    }

    pub fn step(&mut self) -> Result<(), Problem> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Problem::Endless)?;
        Ok(())
    }

    pub fn synchronise(&mut self) {
        self.events.synchronised.get_or_insert(self.site);
    }

    pub fn wait_for_grid(&mut self) {
        self.events.waited_for_grid.get_or_insert(self.site);
    }

    /// Whether a thread has polled memory that others can write so often that they get a turn
    /// before this access. It is then to ask again.
    pub fn gives_way(&mut self, thread: &mut Identity, access: Access, pointer: u64) -> bool {
        if !access.polls
            || !matches!(self.space_of(access, pointer), Some(Space::Global | Space::Shared))
        {
            return false;
        }
        // A steady stride is a copy, which is one step in the IR and a loop in PTX.
        let stride = pointer.wrapping_sub(thread.last_poll.0);
        if std::mem::replace(&mut thread.last_poll, (pointer, stride)).1 == stride && stride != 0 {
            return false;
        }
        thread.polls += 1;
        let gives_way = thread.polls.is_multiple_of(self.polls_per_turn);
        self.events.gave_way |= gives_way;
        gives_way
    }

    fn space_of(&self, access: Access, pointer: u64) -> Option<Space> {
        self.map.space_of(self.map.cast(pointer, access.space, Space::Generic))
    }

    /// The bytes that an access touches, if it may.
    pub fn access(
        &mut self,
        access: Access,
        pointer: u64,
        size: u64,
    ) -> Result<&mut [u8], Problem> {
        if access.synchronises && self.space_of(access, pointer) != Some(Space::Local) {
            self.synchronise();
        }
        if self.image.role == Role::Lowered && access.space == Space::Param && !access.in_kernel {
            let end = |end: u64, (size, align): (u64, u64)| end.next_multiple_of(align) + size;
            if !self.target.has_entry_loads() {
                return Err(Problem::NoEntryLoads);
            } else if self.target.sm < 90
                && self.image.parameter_layout().fold(0, end) > MOST_BYTES_FOR_CALLEES
            {
                return Err(Problem::EntryLoadOfLargeParameters);
            }
        }
        let bytes = self.memory.access((self.running, self.site), access, pointer, size)?;
        if access.padded {
            fill_with_junk(&mut self.rng, self.variant, bytes);
        }
        Ok(bytes)
    }

    /// Of a live object, with no checks.
    pub fn bytes(&mut self, address: u64) -> &mut [u8] {
        self.memory.objects.get_mut(&address).map_or(&mut [], |object| &mut object.bytes)
    }

    pub fn junk(&mut self) -> u64 {
        let mut bytes = [0; 8];
        fill_with_junk(&mut self.rng, self.variant, &mut bytes);
        u64::from_le_bytes(bytes)
    }

    /// Makes the contents of a local object undefined.
    pub fn forget(&mut self, address: u64) {
        if let Some(object) = self.memory.objects.get_mut(&address).filter(|it| it.owner.is_some())
        {
            fill_with_junk(&mut self.rng, self.variant, &mut object.bytes);
        }
    }

    /// A new local object, with its generic address.
    pub fn allocate(
        &mut self,
        thread: &mut Identity,
        size: u64,
        align: u64,
    ) -> Result<(u64, &mut Object), Problem> {
        if size.max(align) > LARGEST_ALLOCATION {
            return Err(Problem::StackOverflow);
        }
        let align = if self.variant % 4 == 3 { align.max(256) } else { align };
        let slack = if self.variant == 0 { 0 } else { self.rng.u64(..16) * align };
        let mut laps = 0;
        let address = loop {
            let mut offset = barely_aligned(self.local_used, align) + slack;
            self.local_used = offset + 2 * size + 512;
            if self.local_used > WINDOW - WINDOW / 16 {
                (self.local_used, laps) = (WINDOW / 16, laps + 1);
                if laps > 1 {
                    return Err(Problem::StackOverflow);
                }
                continue;
            }
            if self.variant % 2 == 1 {
                offset = (WINDOW - offset - size) / align * align;
            }
            let address = self.map.start(Space::Local) + offset;
            let below = self.memory.objects.range(..=address + size).next_back();
            if below.is_none_or(|(start, object)| start + (object.bytes.len() as u64) < address) {
                break address;
            }
        };
        thread.stack.push(address);
        let owner = Some(self.running);
        let object = self.add_object(address, size);
        object.owner = owner;
        Ok((address, object))
    }

    fn add_object(&mut self, address: u64, size: u64) -> &mut Object {
        let mut object = Object::new(vec![0; size as usize]);
        fill_with_junk(&mut self.rng, self.variant, &mut object.bytes);
        self.memory.objects.entry(address).or_insert(object)
    }

    /// Ends all but the first `kept` of a thread's local objects.
    pub fn free(&mut self, thread: &mut Identity, kept: usize) {
        for address in thread.stack.drain(kept..) {
            self.memory.objects.remove(&address);
        }
    }

    /// `argument` is what [`External::mix`] makes of the call's arguments.
    pub fn call(&mut self, external: External, argument: u64) -> Result<u64, Problem> {
        Ok(match external {
            External::Print => 0,
            External::Trap => return Err(Problem::Trap),
            External::Allocate => {
                let offset = barely_aligned(self.heap_used, 16);
                if argument > LARGEST_ALLOCATION || offset + argument > WINDOW / 2 {
                    return Ok(0);
                }
                self.heap_used = offset + argument + 64;
                let address = self.map.start(Space::Global) + offset;
                self.add_object(address, argument);
                address
            }
            External::Free => self.memory.free(argument).map(|()| 0)?,
            External::Numeric { name, float_bits } => {
                match (Rng::with_seed(name ^ argument).u8(1..16), float_bits) {
                    (number, Some(32)) => f32::from(number).to_bits().into(),
                    (number, Some(_)) => f64::from(number).to_bits(),
                    (number, None) => number.into(),
                }
            }
        })
    }

    pub fn register(&self, register: Register, thread: &Identity) -> u64 {
        let (grid, block) = (self.launch.grid, self.launch.block);
        let along = |index: usize, sizes: [u32; 3], axis: usize| {
            (index / sizes[..axis].iter().product::<u32>() as usize % sizes[axis] as usize) as u64
        };
        let lane = thread.index % WARP;
        match register {
            Register::Thread(axis) => along(thread.index, block, axis),
            Register::Block(axis) => along(self.block, grid, axis),
            Register::BlockSize(axis) => block[axis].into(),
            Register::GridSize(axis) => grid[axis].into(),
            Register::Lane => lane as u64,
            Register::Warp => (thread.index / WARP) as u64,
            Register::Lanes { below, own, above } => {
                let parts = [(below, (1 << lane) - 1), (own, 1 << lane), (above, !1_u32 << lane)];
                parts.into_iter().filter(|part| part.0).fold(0, |lanes, part| lanes | part.1).into()
            }
            Register::Fixed(number) => number,
            Register::Open => self.leeway & 0x7f,
        }
    }
}

/// Zero and all ones get variants of their own, as chance would never give them.
fn fill_with_junk(rng: &mut Rng, variant: u64, bytes: &mut [u8]) {
    match variant {
        1 => bytes.fill(0),
        2 => bytes.fill(!0),
        _ => rng.fill(bytes),
    }
}
