//! Finds the PTX instructions that cost no machine instruction.
//!
//! Compilers differ by tens of percent in how many moves, conversions and constants they spell
//! out, and ptxas removes them all. Counting those would show gains and losses that no GPU sees.

use super::{
    code::{Function, Instruction, Operation, Source},
    syntax::Statement,
    types::{Kind, Mnemonic},
};
use crate::compiler::target::Space;
use rustc_hash::{FxHashMap, FxHashSet};

/// What is known of each register, wherever it is read.
struct Registers {
    /// The instructions that set it.
    definitions: Vec<Vec<usize>>,
    /// Whether it is the same throughout the call, as a number or a variable's address is.
    is_fixed: Vec<bool>,
    /// Whether anything with an effect depends on it.
    is_live: Vec<bool>,
    /// Whether it is needed as more than the address of an access.
    is_value: Vec<bool>,
}

/// Sets [`Instruction::is_free`] throughout a function.
pub(super) fn mark(function: &mut Function, statements: &[Statement]) {
    let code = &function.instructions[..statements.len()];
    // The carry flag is no register, so what sets or reads it is kept.
    let uses_carry = |it: &Statement| {
        it.mnemonic.contains(".cc") || ["addc", "subc", "madc"].contains(&name(it))
    };
    let is_pure = Vec::from_iter(
        code.iter().zip(statements).map(|(it, text)| only_computes(it) && !uses_carry(text)),
    );
    let registers = Registers::new(function.register_count, code, &is_pure);
    let mut repeats = Repeats::new(code, &registers);
    let is_free = |(index, (instruction, statement))| {
        repeats.arrive(index);
        let is_needless = is_pure[index]
            && (!results(instruction).any(|result| registers.is_live[result])
                || registers.has_fixed_operands(instruction)
                || repeats.is_known(instruction, statement));
        is_needless || is_unguarded(instruction) && registers.vanishes(instruction, statement)
    };
    let free = Vec::from_iter(code.iter().zip(statements).enumerate().map(is_free));
    function.instructions.iter_mut().zip(free).for_each(|(it, is_free)| it.is_free = is_free);
}

/// An operand: a register, if there is one, plus a number.
type Sum = (Option<usize>, u64);

/// Finds what was computed already since the last label, looking through copies.
struct Repeats<'a> {
    registers: &'a Registers,
    labels: FxHashSet<usize>,
    /// For each register, the first that held its value.
    first: Vec<usize>,
    computed: FxHashMap<(&'a str, Vec<Sum>), usize>,
}

impl<'a> Repeats<'a> {
    fn new(code: &[Instruction], registers: &'a Registers) -> Self {
        let labels = code.iter().flat_map(|instruction| match &instruction.operation {
            Operation::Jump(target) => std::slice::from_ref(target),
            Operation::JumpTable(targets) => targets,
            _ => &[],
        });
        let first = Vec::from_iter(0..registers.definitions.len());
        Self { registers, labels: labels.copied().collect(), first, computed: <_>::default() }
    }

    fn arrive(&mut self, index: usize) {
        if self.labels.contains(&index) {
            self.computed.clear();
        }
    }

    fn is_known(&mut self, instruction: &Instruction, statement: &'a Statement) -> bool {
        let is_steady = |register: usize| self.registers.definitions[register].len() == 1;
        let key = |source: &Source| match *source {
            Source::Number(number) => Some((None, number)),
            Source::Register(it, offset) if is_steady(it) => Some((Some(self.first[it]), offset)),
            _ => None,
        };
        let operands = instruction.operands.iter().map(key).collect::<Option<Vec<_>>>();
        let (Some(operands), &[Some(result)]) = (operands, &instruction.results[..]) else {
            return false;
        };
        if !is_unguarded(instruction) || !is_steady(result.index) {
            return false;
        }
        let keeps_value = name(statement) == "mov" || is_global_cast(instruction);
        self.first[result.index] = match operands[..] {
            [(Some(source), 0)] if keeps_value => source,
            _ => *self.computed.entry((&statement.mnemonic, operands)).or_insert(result.index),
        };
        self.first[result.index] != result.index
    }
}

impl Registers {
    fn new(count: usize, code: &[Instruction], is_pure: &[bool]) -> Self {
        let none = vec![false; count];
        let mut registers = Self {
            definitions: vec![Vec::new(); count],
            is_fixed: none.clone(),
            is_live: none.clone(),
            is_value: none,
        };
        for (index, instruction) in code.iter().enumerate() {
            results(instruction).for_each(|result| registers.definitions[result].push(index));
        }
        for (instruction, _) in code.iter().zip(is_pure).filter(|(_, is_pure)| **is_pure) {
            let is_fixed = registers.has_fixed_operands(instruction);
            for result in results(instruction) {
                registers.is_fixed[result] = is_fixed && registers.definitions[result].len() == 1;
            }
        }
        registers.find_uses(code, Vec::from_iter((0..code.len()).filter(|&at| !is_pure[at])));
        registers
    }

    /// Follows operands back from the instructions that are `needed`.
    fn find_uses(&mut self, code: &[Instruction], mut needed: Vec<usize>) {
        while let Some(index) = needed.pop() {
            let instruction = &code[index];
            if only_computes(instruction) && self.has_fixed_operands(instruction) {
                continue;
            }
            let addresses = match instruction.operation {
                Operation::Load(..) | Operation::Store(..) | Operation::Atomic(..) => 1,
                Operation::Copy { .. } => 2,
                _ => 0,
            };
            let sources = instruction.operands.iter().chain([&instruction.guard]);
            for (position, source) in sources.enumerate() {
                let &(Source::Register(register, _) | Source::Not(register)) = source else {
                    continue;
                };
                self.is_value[register] |= position >= addresses;
                if !std::mem::replace(&mut self.is_live[register], true) {
                    needed.extend(&self.definitions[register]);
                }
            }
        }
    }

    fn is_fixed(&self, source: Source) -> bool {
        match source {
            Source::Number(_) | Source::Frame(..) => true,
            Source::Register(register, _) | Source::Not(register) => self.is_fixed[register],
            Source::Special(_) => false,
        }
    }

    fn has_fixed_operands(&self, instruction: &Instruction) -> bool {
        is_unguarded(instruction) && instruction.operands.iter().all(|&it| self.is_fixed(it))
    }

    /// Whether it becomes a choice of register, an operand, or the order of blocks.
    fn vanishes(&self, instruction: &Instruction, statement: &Statement) -> bool {
        match (&instruction.operation, &instruction.operands[..]) {
            (Operation::Jump(_), _) => true,
            (Operation::Cast { .. }, _) => is_global_cast(instruction),
            (Operation::Load(..), _) if instruction.passes_argument() => true,
            (Operation::Load(access, _), &[address]) => {
                matches!(access.space, Space::Param | Space::Const) && self.is_fixed(address)
            }
            // A wide value is a pair of registers already.
            (Operation::Pack(32) | Operation::Spread(_, 32), _) => true,
            (Operation::Compute(_), [Source::Special(_)]) => false,
            (Operation::Compute(_), [_]) => is_copy(Mnemonic::new(&statement.mnemonic)),
            (Operation::Compute(_), &[_, offset]) if name(statement) == "add" => {
                self.is_fixed(offset)
                    && results(instruction)
                        .all(|sum| !self.is_value[sum] && self.definitions[sum].len() == 1)
            }
            _ => false,
        }
    }
}

/// A global address is its own generic one.
fn is_global_cast(instruction: &Instruction) -> bool {
    matches!(instruction.operation, Operation::Cast { from, to } if [from, to].contains(&Space::Global))
}

/// A move, a predicate's negation, or a conversion that takes the low register of a pair or pairs
/// one with zero.
fn is_copy(mnemonic: Mnemonic) -> bool {
    match (mnemonic.name, &mnemonic.types[..]) {
        ("mov", _) => true,
        ("not", [ty]) => ty.bits == 1,
        ("cvt", [to, from]) if to.format().or(from.format()).is_none() => {
            mnemonic.is_understood()
                && (to.bits <= from.bits || (from.kind, from.bits) == (Kind::Unsigned, 32))
        }
        _ => false,
    }
}

fn only_computes(instruction: &Instruction) -> bool {
    matches!(
        instruction.operation,
        Operation::Compute(_) | Operation::Spread(..) | Operation::Pack(_) | Operation::Cast { .. }
    )
}

fn is_unguarded(instruction: &Instruction) -> bool {
    matches!(instruction.guard, Source::Number(1))
}

fn results(instruction: &Instruction) -> impl Iterator<Item = usize> {
    instruction.results.iter().flatten().map(|register| register.index)
}

fn name<'a>(statement: &'a Statement) -> &'a str {
    statement.mnemonic.split('.').next().unwrap_or_default()
}
