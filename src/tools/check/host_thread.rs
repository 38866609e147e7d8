//! Answers the requests of a kernel that was compiled for this machine.

use super::{
    cooperate::{Answer, Wait},
    ptx::{self, Computation, Execution, Unit},
    signature::Passing,
    site::{Action, Fault, Problem},
    world::{DEEPEST_CALL, Identity, Thread, World},
};
use crate::compiler::target::Space;
use crate::llvm::host::{Code, Fiber, Request};

pub(super) struct HostCode {
    pub code: Code,
    /// The address that the kernel sees of each export after the first.
    pub callable: Vec<u64>,
    pub computations: Vec<Computation>,
    pub fragments: Vec<ptx::Code>,
    pub function_names: Vec<String>,
}

pub(super) struct HostThread<'a> {
    host: &'a HostCode,
    identity: Identity,
    /// Made on the first turn, and dropped on the last, as each has a stack.
    fiber: Option<Fiber<'a>>,
    /// The access before which it let the others run.
    postponed: Option<Request>,
    /// How many local objects the thread had at the start of each unfinished call.
    frames: Vec<usize>,
    /// The operands of the next asm.
    operands: Vec<u64>,
    /// The last asm, and whether it is waiting.
    assembly: Option<Execution<'a>>,
    in_assembly: bool,
}

impl Thread for HostThread<'_> {
    fn resume(&mut self, world: &mut World, answer: Answer) -> Result<Wait, Fault> {
        self.run(world, answer).map_err(|problem| world.fault(problem))
    }
}

impl<'a> HostThread<'a> {
    pub fn new(host: &'a HostCode, identity: Identity) -> Self {
        Self {
            host,
            identity,
            fiber: None,
            postponed: None,
            frames: Vec::new(),
            operands: Vec::new(),
            assembly: None,
            in_assembly: false,
        }
    }

    fn run(&mut self, world: &mut World, mut answer: Answer) -> Result<Wait, Problem> {
        if self.fiber.is_none() {
            self.fiber = Some(self.host.code.start().map_err(|_| Problem::StackOverflow)?);
        }
        loop {
            if let Some(assembly) = self.assembly.as_mut().filter(|_| self.in_assembly) {
                match assembly.resume(world, &mut self.identity, answer)? {
                    Wait::Done if assembly.has_exited => break,
                    Wait::Done => self.in_assembly = false,
                    wait => return Ok(wait),
                }
            }
            let Some(request) =
                self.postponed.take().or_else(|| self.fiber.as_mut()?.resume(answer.value))
            else {
                break;
            };
            let [site, first, second, third] = request;
            world.arrive(site as usize);
            world.step()?;
            answer.value = match world.image.sites[site as usize].action {
                Action::Barrier(kind) => return Ok(Wait::barrier(kind, [first, second, third])),
                Action::Warp(operation) => {
                    return Ok(Wait::warp(operation, first, second, [third, third >> 32]));
                }
                Action::Access(access, _) if world.gives_way(&mut self.identity, access, first) => {
                    self.postponed = Some(request);
                    return Ok(Wait::Turn);
                }
                action => self.answer(world, action, [first, second, third])?,
            };
        }
        world.free(&mut self.identity, 0);
        self.fiber = None;
        Ok(Wait::Done)
    }

    fn answer(
        &mut self,
        world: &mut World,
        action: Action,
        [first, second, third]: [u64; 3],
    ) -> Result<u64, Problem> {
        let map = world.map;
        match action {
            Action::Access(access, size) => {
                return Ok(world.access(access, first, size)?.as_mut_ptr() as u64);
            }
            Action::Copy { to, from } => {
                let bytes = world.access(from, second, third)?.to_vec();
                world.access(to, first, third)?.copy_from_slice(&bytes);
            }
            Action::Fill(to) => world.access(to, first, third)?.fill(second as u8),
            Action::Cast { from, to } => return Ok(map.cast(first, from, to)),
            Action::IsIn(space) => return Ok(map.is_in(first, space).into()),
            Action::Allocate { size, align, space } => {
                let (address, _) =
                    world.allocate(&mut self.identity, size.saturating_mul(first), align)?;
                return Ok(map.cast(address, Space::Generic, space));
            }
            Action::CopyArgument(from, size) => {
                let bytes = world.access(from, first, size)?.to_vec();
                let (address, copy) = world.allocate(&mut self.identity, size, second)?;
                (copy.bytes, copy.is_argument) = (bytes, true);
                return Ok(map.cast(address, Space::Generic, from.space));
            }
            Action::Forget(space) => world.forget(map.cast(first, space, Space::Generic)),
            Action::Argument(index) => return self.argument(world, index),
            Action::Resolve => {
                let index = self.host.callable.iter().position(|&address| address == first);
                return Ok(self.host.code.export(1 + index.ok_or(Problem::BadCall)?));
            }
            Action::Aligned(claimed) if first % claimed != 0 => {
                return Err(Problem::Misaligned { claimed, actual: 1 << first.trailing_zeros() });
            }
            Action::Require(problem) if first == 0 => return Err(problem),
            Action::Call(external) => return world.call(external, first),
            Action::Compute(index) => {
                let mut unit = Unit { carry: false, leeway: world.leeway };
                return Ok(self.host.computations[index]([first, second, third, 0], &mut unit));
            }
            Action::Operands(count) => self.operands.extend(&[first, second, third][..count]),
            Action::Assembly(index) => {
                // The carry flag passes from one asm to the next.
                let unit = self.assembly.take().map_or(Unit::default(), |last| last.unit);
                let operands = std::mem::take(&mut self.operands);
                self.assembly = Some(Execution::new(&self.host.fragments[index], operands, unit));
                self.in_assembly = true;
            }
            Action::Result(index) => {
                return Ok(self.assembly.as_ref().map_or(0, |last| last.registers()[index]));
            }
            Action::Register(register) => return Ok(world.register(register, &self.identity)),
            Action::Junk => return Ok(world.junk()),
            Action::Leeway => return Ok(world.leeway),
            Action::Fence => world.synchronise(),
            Action::GridWait => world.wait_for_grid(),
            Action::Enter if self.frames.len() == DEEPEST_CALL => {
                return Err(Problem::StackOverflow);
            }
            Action::Enter => self.frames.push(self.identity.depth()),
            Action::Leave => world.free(&mut self.identity, self.frames.pop().unwrap_or(0)),
            _ => {}
        }
        Ok(0)
    }

    fn argument(&mut self, world: &mut World, index: usize) -> Result<u64, Problem> {
        let parameter = &world.image.parameters[index];
        let address = world.map.parameter_addresses(world.image.parameter_layout())[index];
        match parameter.passing {
            Passing::Value => Ok(world.bytes(address).as_mut_ptr() as u64),
            Passing::InPlace => Ok(address),
            Passing::Private => {
                let bytes = world.bytes(address).to_vec();
                let (address, copy) =
                    world.allocate(&mut self.identity, parameter.size as u64, parameter.align)?;
                (copy.bytes, copy.is_argument, copy.region) = (bytes, true, Some(index));
                copy.read_only = parameter.promises.read_only;
                Ok(address)
            }
        }
    }
}
