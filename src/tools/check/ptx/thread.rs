//! Executes PTX for one thread.

use super::{
    code::{Callee, Code, Function, Instruction, Operation, Source},
    compute::Unit,
    together::Way,
    types::low_bits,
};
use crate::compiler::target::Space;
use crate::tools::check::{
    cooperate::{Answer, Wait},
    external::External,
    site::{Access, Fault, Problem},
    world::{DEEPEST_CALL, Identity, Thread, World},
};
use smallvec::SmallVec;
use std::ops::Range;

/// A thread of a kernel that is all PTX.
pub(in crate::tools::check) struct PtxThread<'a> {
    execution: Execution<'a>,
    identity: Identity,
}

/// One call of a kernel, or of a fragment.
pub(in crate::tools::check) struct Execution<'a> {
    code: &'a Code,
    /// What the first registers start with.
    inputs: Vec<u64>,
    /// Whether it ended the whole thread.
    pub has_exited: bool,
    /// The running call is the last.
    frames: Vec<Frame<'a>>,
    pub unit: Unit,
    /// The instruction whose results the next answer gives.
    waiting: Option<&'a Instruction>,
}

struct Frame<'a> {
    function: &'a Function,
    next: usize,
    registers: Vec<u64>,
    /// The generic addresses of the function's frame.
    objects: Vec<u64>,
    /// How many local objects the thread had before the call.
    depth: usize,
    /// Where the caller wants the results.
    results: &'a [Range<usize>],
    way: Way,
}

impl Frame<'_> {
    fn set(&mut self, instruction: &Instruction, values: impl IntoIterator<Item = u64>) {
        for (result, value) in instruction.results.iter().zip(values) {
            if let Some(register) = result {
                self.registers[register.index] = low_bits(value, register.bits);
            }
        }
    }
}

impl<'a> PtxThread<'a> {
    pub fn new(code: &'a Code, identity: Identity) -> Self {
        Self { execution: Execution::new(code, Vec::new(), Unit::default()), identity }
    }
}

impl Thread for PtxThread<'_> {
    fn resume(&mut self, world: &mut World, answer: Answer) -> Result<Wait, Fault> {
        self.execution
            .resume(world, &mut self.identity, answer)
            .map_err(|problem| world.fault(problem))
    }
}

impl<'a> Execution<'a> {
    pub fn new(code: &'a Code, inputs: Vec<u64>, unit: Unit) -> Self {
        Self { code, inputs, has_exited: false, frames: Vec::new(), unit, waiting: None }
    }

    /// Of the first call, once that is done.
    pub fn registers(&self) -> &[u64] {
        self.frames.first().map_or(&[], |frame| &frame.registers)
    }

    /// Runs until it has to wait. `answer` is that to its last wait.
    pub fn resume(
        &mut self,
        world: &mut World,
        thread: &mut Identity,
        answer: Answer,
    ) -> Result<Wait, Problem> {
        if self.frames.is_empty() {
            self.unit.leeway = world.leeway;
            self.enter(world, thread, 0, &[])?;
            self.frames[0].registers[..self.inputs.len()].copy_from_slice(&self.inputs);
        }
        if let Some(instruction) = self.waiting.take() {
            self.frame().set(instruction, [answer.value, answer.flag.into()]);
        }
        loop {
            let frame = self.frame();
            let (function, index) = (frame.function, frame.next);
            let (instruction, site) = (&function.instructions[index], function.first_site + index);
            frame.next += 1;
            if !function.meeting_points.is_empty() {
                frame.way.arrive(index, &function.meeting_points);
            }
            let mut wait = None;
            if self.read(world, thread, instruction.guard) & 1 == 1 {
                world.arrive(site);
                wait = self.execute(world, thread, instruction)?;
            }
            // A GPU issues an instruction whose guard is false too. One that gave way comes again.
            world.tally.instructions +=
                u64::from(!instruction.is_free && !matches!(wait, Some(Wait::Turn)));
            if let Some(wait) = wait {
                return Ok(wait);
            }
        }
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a thread ends with its last call")
    }

    fn read(&self, world: &World, thread: &Identity, source: Source) -> u64 {
        let frame = &self.frames[self.frames.len() - 1];
        match source {
            Source::Number(number) => number,
            Source::Register(index, offset) => frame.registers[index].wrapping_add(offset),
            Source::Not(index) => !frame.registers[index] & 1,
            Source::Frame(object, offset) => world
                .map
                .cast(frame.objects[object], Space::Generic, Space::Local)
                .wrapping_add(offset),
            Source::Special(register) => world.register(register, thread),
        }
    }

    fn execute(
        &mut self,
        world: &mut World,
        thread: &mut Identity,
        instruction: &'a Instruction,
    ) -> Result<Option<Wait>, Problem> {
        let mut operands = [0; 4];
        for (value, &source) in operands.iter_mut().zip(&instruction.operands) {
            *value = self.read(world, thread, source);
        }
        let [first, second, third, fourth] = operands;
        if let Operation::Load(access, _) | Operation::Atomic(access, ..) = instruction.operation
            && world.gives_way(thread, access, first)
        {
            self.frame().next -= 1;
            return Ok(Some(Wait::Turn));
        }
        if let Operation::Load(access, _)
        | Operation::Store(access, _)
        | Operation::Atomic(access, ..) = instruction.operation
            && !instruction.passes_argument()
        {
            world.count_access(access, first);
            if access.uniform {
                world.agree_on_address(thread, self.frame().way.hash, first)?;
            }
            if access.space != Space::Local {
                world.step()?;
            }
        }
        let result = match instruction.operation {
            Operation::Compute(ref computation) => computation(operands, &mut self.unit),
            Operation::Spread(ref computation, bits) => {
                let whole = computation(operands, &mut self.unit);
                self.frame().set(instruction, (0..).map(|index| whole >> (index * bits)));
                return Ok(None);
            }
            Operation::Pack(bits) => {
                let parts = instruction
                    .operands
                    .iter()
                    .map(|&part| low_bits(self.read(world, thread, part), bits));
                parts.rfold(0, |whole: u64, part| whole.unbounded_shl(bits) | part)
            }
            Operation::Load(access, ty) => {
                let bytes = load(world, access, first)?;
                let lanes =
                    bytes.chunks(ty.bytes() as usize).map(|lane| ty.read(number(lane)) as u64);
                self.frame().set(instruction, lanes);
                return Ok(None);
            }
            Operation::Store(access, ty) => {
                let values =
                    instruction.operands[1..].iter().map(|&value| self.read(world, thread, value));
                let values: SmallVec<[_; 8]> = values.collect();
                let bytes = world.access(access, first, access.align)?;
                bytes
                    .chunks_mut(ty.bytes() as usize)
                    .zip(values)
                    .for_each(|(lane, value)| put(lane, value));
                0
            }
            Operation::Atomic(access, ty, ref computation) => {
                let bytes = world.access(access, first, access.align)?;
                let old = number(bytes);
                put(bytes, computation([old, second, third, 0], &mut self.unit));
                ty.read(old) as u64
            }
            Operation::Copy { to, from } => {
                world.count_access(from, second);
                world.count_access(to, first);
                let mut bytes = world.access(from, second, fourth.min(third))?.to_vec();
                bytes.resize(third as usize, 0);
                world.access(to, first, third)?.copy_from_slice(&bytes);
                0
            }
            Operation::Cast { from: Space::Param, .. } if !world.target.has_cvta_param() => {
                return Err(Problem::NoCvtaParam);
            }
            Operation::Cast { from, to } => world.map.convert(first, from, to),
            Operation::IsIn(space) => world.map.is_in(first, space).into(),
            Operation::Allocate => {
                let address = world.allocate(thread, first, second.max(8))?.0;
                world.map.cast(address, Space::Generic, Space::Local)
            }
            Operation::Jump(target) => return self.jump(world, target),
            Operation::JumpTable(ref targets) => {
                return self.jump(world, *targets.get(first as usize).ok_or(Problem::BadCall)?);
            }
            Operation::Call { callee, ref results, ref arguments } => {
                return self.call(world, thread, callee, first, results, arguments).map(|()| None);
            }
            Operation::Return if self.frames.len() > 1 => {
                return self.leave(world, thread).map(|()| None);
            }
            Operation::Return | Operation::Exit => {
                self.has_exited = matches!(instruction.operation, Operation::Exit);
                world.free(thread, self.frames[0].depth);
                return Ok(Some(Wait::Done));
            }
            Operation::Stop(problem) => return Err(problem),
            Operation::Barrier(kind) => {
                self.waiting = Some(instruction);
                return Ok(Some(Wait::barrier(kind, [first, second, third])));
            }
            Operation::Warp(operation, ty) => {
                self.waiting = Some(instruction);
                return Ok(Some(Wait::warp(
                    operation,
                    first,
                    ty.read(second) as u64,
                    [third, fourth],
                )));
            }
            Operation::Fence => {
                world.synchronise();
                0
            }
            Operation::GridWait => {
                world.wait_for_grid();
                0
            }
            Operation::Nothing => 0,
        };
        self.frame().set(instruction, [result]);
        Ok(None)
    }

    fn jump(&mut self, world: &mut World, target: usize) -> Result<Option<Wait>, Problem> {
        // Every cycle has a jump that goes back.
        if target < std::mem::replace(&mut self.frame().next, target) {
            world.step()?;
        }
        Ok(None)
    }

    fn call(
        &mut self,
        world: &mut World,
        thread: &mut Identity,
        callee: Callee,
        address: u64,
        results: &'a [Range<usize>],
        arguments: &[Range<usize>],
    ) -> Result<(), Problem> {
        world.step()?;
        let own = self.frame().objects[0];
        let index = match callee {
            Callee::Defined(index) => index,
            Callee::Indirect => {
                self.code.callable.iter().find(|it| it.0 == address).ok_or(Problem::BadCall)?.1
            }
            Callee::External(external) => {
                let values = arguments.iter().map(|bytes| number(&world.bytes(own)[bytes.clone()]));
                let mixed = External::mix(values);
                let result = world.call(external, mixed)?;
                results.iter().for_each(|bytes| put(&mut world.bytes(own)[bytes.clone()], result));
                return Ok(());
            }
        };
        self.enter(world, thread, index, results)?;
        let frame = self.frame();
        pass(world, (own, arguments), (frame.objects[0], &frame.function.parameters))
    }

    fn enter(
        &mut self,
        world: &mut World,
        thread: &mut Identity,
        index: usize,
        results: &'a [Range<usize>],
    ) -> Result<(), Problem> {
        if self.frames.len() > DEEPEST_CALL + 1 {
            return Err(Problem::StackOverflow);
        }
        let (function, depth) = (&self.code.functions[index], thread.depth());
        let allocate = |&(size, align): &(u64, u64)| match size {
            0 => Ok(0),
            _ => Ok(world.allocate(thread, size, align)?.0),
        };
        let objects = function.frame.iter().map(allocate).collect::<Result<_, _>>()?;
        let registers = vec![world.junk(); function.register_count];
        let way = self.frames.last().map_or_else(Way::default, |caller| caller.way.called());
        self.frames.push(Frame { function, next: 0, registers, objects, depth, results, way });
        Ok(())
    }

    fn leave(&mut self, world: &mut World, thread: &mut Identity) -> Result<(), Problem> {
        let Some(Frame { function, objects, depth, results, .. }) = self.frames.pop() else {
            return Ok(());
        };
        pass(world, (objects[0], &function.results), (self.frame().objects[0], results))?;
        world.free(thread, depth);
        Ok(())
    }
}

/// Copies arguments or results, each side given as a local object and bytes of it.
fn pass(
    world: &mut World,
    from: (u64, &[Range<usize>]),
    to: (u64, &[Range<usize>]),
) -> Result<(), Problem> {
    if from.1.len() != to.1.len() {
        return Err(Problem::BadCall);
    }
    for (source, target) in from.1.iter().zip(to.1) {
        let length = source.len().min(target.len());
        let bytes = world.bytes(from.0)[source.start..][..length].to_vec();
        world.bytes(to.0)[target.start..][..length].copy_from_slice(&bytes);
    }
    Ok(())
}

/// LLVM may widen a load past the end of its object, up to its alignment, as that cannot fault.
fn load(world: &mut World, access: Access, pointer: u64) -> Result<SmallVec<[u8; 32]>, Problem> {
    let size = world
        .memory
        .bytes_from(pointer, access.space)
        .map_or(access.align, |left| left.min(access.align));
    let mut bytes = SmallVec::from_slice(world.access(access, pointer, size)?);
    bytes.resize_with(access.align as usize, || world.junk() as u8);
    Ok(bytes)
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn put(bytes: &mut [u8], number: u64) {
    bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(to, byte)| *to = byte);
}
