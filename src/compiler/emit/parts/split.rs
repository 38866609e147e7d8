//! Decides how many parts a module has, and which functions go into each.
//!
//! Work is counted in IR instructions, and all else in what takes the back end as long.

use crate::base::sets;
use crate::compiler::target::Space;
use crate::llvm::{Module, Opcode, Place, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;

/// Any function, even an empty one that stands in for another part's.
const FUNCTION_WORK: u64 = 12;
/// A part's context, machine and passes.
const PART_WORK: u64 = 100;
/// Every part reads every symbol, and prints every variable.
const SYMBOLS_PER_WORK: u64 = 8;
const INITIAL_BYTES_PER_WORK: u64 = 100;

/// N parts need N² times this much work. What parts add thus shrinks as a share of a larger module.
const WORK_PER_SQUARED_PART: u64 = 750;
const MOST_PARTS: usize = 64;
/// Parts may add one unit of work to so many.
const WORK_PER_ADDED: u64 = 8;

pub(super) struct Split {
    pub parts: usize,
    /// For each function, by its place in the module. Larger parts come first.
    pub part_of: Vec<usize>,
}

impl Split {
    /// The error says why the module is to be printed whole.
    pub fn of(module: &Module) -> Result<Self, &'static str> {
        let work = work_of_functions(module);
        let total: u64 = work.iter().sum();
        let most = ((total / WORK_PER_SQUARED_PART).isqrt() as usize).min(MOST_PARTS);
        tracing::debug!(work = total);
        if most < 2 {
            return Err("it is small");
        }
        let graph = Graph::of(module, work)?;
        // Powers of two share out evenly among the usual numbers of cores.
        let mut splits = (1..=most.ilog2()).rev().map(|power| graph.split(1 << power));
        let pays = |split: &Self| {
            let loads = graph.loads(split);
            let is_shared_out = total - loads[0] >= total / 4;
            is_shared_out && graph.added_work(split) <= total / WORK_PER_ADDED
        };
        splits.find(pays).ok_or("parts would save too little")
    }

    /// Whatever that costs.
    #[cfg(test)]
    pub fn into_parts(module: &Module, parts: usize) -> Result<Self, &'static str> {
        Ok(Graph::of(module, work_of_functions(module))?.split(parts))
    }
}

fn work_of_functions(module: &Module) -> Vec<u64> {
    let work = |function: Value| match function.is_declaration() {
        true => 0,
        false => {
            let blocks = function.blocks().into_iter();
            FUNCTION_WORK + blocks.map(|block| block.instructions().count() as u64).sum::<u64>()
        }
    };
    module.functions().into_iter().map(work).collect()
}

/// Functions go by their place in the module.
struct Graph {
    work: Vec<u64>,
    /// Of each definition.
    uses: Vec<Uses>,
    /// Sets of functions that LLVM must see together.
    inseparable: Vec<Vec<usize>>,
    work_of_each_part: u64,
}

/// Where a symbol is named, directly or through constants.
#[derive(Default)]
struct Uses {
    /// In order, and each once.
    functions: Vec<usize>,
    /// By an initial value or an alias, which every part has.
    by_every_part: bool,
    /// By an instruction that does not just call it.
    as_value: bool,
}

impl Graph {
    fn of(module: &Module, work: Vec<u64>) -> Result<Self, &'static str> {
        let (functions, variables) = (module.functions(), module.variables());
        let lists_structors =
            |it: &Value| matches!(&*it.name(), "llvm.global_ctors" | "llvm.global_dtors");
        if module.has_debug_sections() {
            return Err("its debug sections describe all functions at once");
        } else if variables.iter().any(lists_structors) {
            return Err("LLVM makes kernels of its constructors or destructors");
        } else if functions.iter().any(|function| function.has_block_address()) {
            return Err("it takes the address of a block");
        }
        let places = FxHashMap::from_iter(functions.iter().copied().zip(0..));
        let uses_of_definition = |function: &Value| match function.is_declaration() {
            true => Uses::default(),
            false => Uses::of(*function, &places),
        };
        let uses = Vec::from_iter(functions.iter().map(uses_of_definition));

        // LLVM aligns an internal function's parameters further, unless it sees its address taken.
        let aligned_by_use =
            functions.iter().zip(&uses).zip(0..).filter(|((function, uses), _)| {
                uses.as_value && function.has_local_linkage() && passes_arrays(module, **function)
            });
        let with_users = |((_, uses), place): ((_, &Uses), usize)| {
            Vec::from_iter(uses.functions.iter().copied().chain([place]))
        };
        // It declares an internal shared variable inside a function, if it sees no other use it.
        let may_be_demoted = variables.iter().filter(|variable| {
            variable.has_local_linkage()
                && variable.ty().address_space() == Some(Space::Shared.number())
        });
        let users = may_be_demoted.map(|&variable| Uses::of(variable, &places).functions);
        let inseparable = aligned_by_use.map(with_users).chain(users).collect();

        let initial_values = variables.iter().filter_map(|variable| variable.initializer());
        let printed = initial_values.filter(|value| !value.is_zero() && !value.is_undefined());
        let bytes: u64 = printed.map(|value| module.layout().size(value.ty())).sum();
        let work_of_each_part = PART_WORK
            + (functions.len() as u64 / SYMBOLS_PER_WORK + variables.len() as u64 / 2)
            + bytes / INITIAL_BYTES_PER_WORK;
        Ok(Self { work, uses, inseparable, work_of_each_part })
    }

    /// Into at most `parts`.
    fn split(&self, parts: usize) -> Split {
        let mut groups =
            Groups { leaders: (0..self.work.len()).collect(), work: self.work.clone() };
        for pair in self.inseparable.iter().flat_map(|together| together.windows(2)) {
            groups.unite(pair[0], pair[1], u64::MAX);
        }
        // A function that stays with its only user needs no stand-in.
        let small = self.work.iter().sum::<u64>() / parts as u64 / 4;
        for (function, uses) in self.uses.iter().enumerate() {
            if let [user] = uses.functions[..] {
                groups.unite(function, user, small);
            }
        }
        // The largest group first, each to the part that has least.
        let mut order = Vec::from_iter(0..self.work.len());
        order.sort_by_key(|&group| Reverse(groups.work[group]));
        let (mut loads, mut part_of_group) = (vec![0; parts], vec![0; order.len()]);
        for group in order {
            let part = (0..parts).min_by_key(|&part| loads[part]).unwrap_or(0);
            loads[part] += groups.work[group];
            part_of_group[group] = part;
        }
        let mut by_load = Vec::from_iter((0..parts).filter(|&part| loads[part] > 0));
        by_load.sort_by_key(|&part| Reverse(loads[part]));
        let part_of = (0..self.work.len()).map(|function| {
            let part = part_of_group[groups.leader(function)];
            by_load.iter().position(|&it| it == part).unwrap_or(0)
        });
        Split { part_of: part_of.collect(), parts: by_load.len() }
    }

    fn loads(&self, split: &Split) -> Vec<u64> {
        let mut loads = vec![0; split.parts];
        split.part_of.iter().zip(&self.work).for_each(|(&part, work)| loads[part] += work);
        loads
    }

    fn added_work(&self, split: &Split) -> u64 {
        let stand_ins = self.uses.iter().zip(&split.part_of).map(|(uses, &own)| {
            let parts = uses.functions.iter().map(|&user| split.part_of[user]).chain([own]);
            if uses.by_every_part { split.parts - 1 } else { FxHashSet::from_iter(parts).len() - 1 }
        });
        stand_ins.sum::<usize>() as u64 * FUNCTION_WORK
            + (split.parts as u64 - 1) * self.work_of_each_part
    }
}

impl Uses {
    fn of(symbol: Value, places: &FxHashMap<Value, usize>) -> Self {
        let (mut uses, mut pending, mut seen) =
            (Self::default(), vec![symbol], FxHashSet::default());
        while let Some(used) = pending.pop() {
            for user in used.each_user() {
                if user.is_instruction() {
                    uses.functions.push(places[&user.block().function()]);
                    uses.as_value |= used != symbol || !only_calls(user, symbol);
                } else if user.is_global() {
                    uses.by_every_part = true;
                } else if seen.insert(user) {
                    pending.push(user);
                }
            }
        }
        uses.functions.sort_unstable();
        uses.functions.dedup();
        uses
    }
}

fn only_calls(instruction: Value, function: Value) -> bool {
    instruction.opcode() == Some(Opcode::Call)
        && instruction.called_type() == function.value_type()
        && !instruction.operands_before_callee().contains(&function)
}

/// Whether PTX takes some parameter, or the result, as an array of bytes with an alignment.
fn passes_arrays(module: &Module, function: Value) -> bool {
    let is_array = |ty: Type| match ty.kind() {
        TypeKind::Void | TypeKind::Pointer(_) | TypeKind::Int(..=64) => false,
        TypeKind::Float => !matches!(module.layout().bits(ty), 32 | 64),
        _ => true,
    };
    let signature = function.value_type();
    signature.is_variadic()
        || is_array(signature.return_type())
        || (0..).zip(function.parameters()).any(|(index, parameter)| {
            is_array(parameter.ty()) || function.has_attribute(Place::Parameter(index), "byval")
        })
}

/// Disjoint sets of functions. A set's work is that of its leader, and the others have none.
struct Groups {
    leaders: Vec<usize>,
    work: Vec<u64>,
}

impl Groups {
    fn leader(&mut self, function: usize) -> usize {
        sets::leader(&mut self.leaders, function)
    }

    /// Unless they would have over `most` work.
    fn unite(&mut self, one: usize, other: usize, most: u64) {
        let (one, other) = (self.leader(one), self.leader(other));
        if one != other && self.work[one] + self.work[other] <= most {
            self.leaders[one] = other;
            self.work[other] += std::mem::take(&mut self.work[one]);
        }
    }
}
