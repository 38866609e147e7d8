//! Estimates from its PTX how many instructions a kernel executes.
//!
//! A plain count would reward a loop over bytes for being short. Here an instruction counts as often
//! as its loops run, which LLVM's comments name. Both sides of a branch count, as for a warp.

use crate::compiler::emit::scan::{self, Function, Instruction};
use rustc_hash::FxHashMap;

/// For a loop whose count cannot be read.
const USUAL_TRIPS: f64 = 8.0;

/// Of the first function, with what it calls among the others.
pub(super) fn weighted_instructions(functions: &[&Function]) -> u64 {
    let mut unweighed = FxHashMap::from_iter(functions.iter().map(|it| (it.name, it.body)));
    weigh(functions[0].name, &mut unweighed, &mut FxHashMap::default()) as u64
}

/// 0 for a word that names no function, and for a recursive call.
fn weigh<'a>(
    name: &'a str,
    unweighed: &mut FxHashMap<&'a str, &'a str>,
    weights: &mut FxHashMap<&'a str, f64>,
) -> f64 {
    let Some(body) = unweighed.remove(name) else {
        return weights.get(name).copied().unwrap_or(0.0);
    };
    let blocks = blocks(body);
    let runs = runs_of_loops(&blocks);
    let mut total = 0.0;
    for block in &blocks {
        let times = block.innermost_loop.and_then(|header| runs.get(header)).unwrap_or(&1.0);
        for instruction in block.instructions.iter().filter(|it| !is_free(it)) {
            let callees = operands(instruction).filter(|_| instruction.opcode.starts_with("call"));
            total += times * (1.0 + callees.map(|it| weigh(it, unweighed, weights)).sum::<f64>());
        }
    }
    weights.insert(name, total);
    total
}

/// What ptxas all but always removes, or makes an operand.
fn is_free(instruction: &Instruction) -> bool {
    let is_by_name = || instruction.address_base().is_some_and(|base| !base.starts_with('%'));
    match instruction.opcode.split('.').next() {
        Some("mov") => true,
        Some("cvta") => instruction.opcode.contains(".global"),
        Some("ld" | "st") => instruction.opcode.contains(".param") && is_by_name(),
        _ => false,
    }
}

fn operands<'a>(instruction: &Instruction<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    instruction.operands.split(',').map(str::trim)
}

/// Loops go by the label of their header, such as `BB0_2`.
#[derive(Default)]
struct Block<'a> {
    label: &'a str,
    innermost_loop: Option<&'a str>,
    /// Of a header: the loops around its own, outermost first.
    outer_loops: Vec<&'a str>,
    instructions: Vec<Instruction<'a>>,
}

fn blocks(body: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut block) = (Vec::new(), Block::default());
    for line in body.lines() {
        if line.starts_with("$L__BB") || line.starts_with("// %bb.") {
            blocks.push(std::mem::take(&mut block));
            block.label = line.trim_start_matches("$L__").split(':').next().unwrap_or_default();
        }
        let comment = line.split_once("//").map_or("", |(_, comment)| comment);
        let word_after = |text| comment.split_once(text)?.1.split(' ').next();
        block.outer_loops.extend(word_after("Parent Loop "));
        let own = comment.contains("Loop Header: Depth=").then_some(block.label);
        block.innermost_loop = block.innermost_loop.or(own).or(word_after("in Loop: Header="));
        block.instructions.extend(scan::instructions_on(line, false));
    }
    blocks.push(block);
    blocks
}

/// How often the body of each loop runs in all.
fn runs_of_loops<'a>(blocks: &[Block<'a>]) -> FxHashMap<&'a str, f64> {
    let (mut constants, mut sums) = (FxHashMap::default(), FxHashMap::default());
    let mut trips = FxHashMap::default();
    for block in blocks {
        for instruction in &block.instructions {
            let words = Vec::from_iter(operands(instruction));
            let Some(Ok(number)) = words.last().map(|word| word.parse::<i64>()) else { continue };
            let number = number as f64;
            match (instruction.opcode.split('.').next(), &words[..], block.innermost_loop) {
                (Some("mov"), &[result, _], _) => drop(constants.insert(result, number)),
                (Some("add"), &[result, from, _], Some(header)) if number != 0.0 => {
                    sums.insert((header, result), (from, number));
                }
                // A counter that starts at a number, steps by one, and is compared with one.
                (Some("setp"), &[_, counter, _], Some(header)) => {
                    let count = (sums.get(&(header, counter)))
                        .and_then(|(from, step)| Some((number - constants.get(from)?) / step));
                    trips.extend(count.filter(|&count| count >= 1.0).map(|count| (header, count)));
                }
                _ => {}
            }
        }
    }
    let trips_of = |header: &&str| trips.get(header).copied().unwrap_or(USUAL_TRIPS);
    let headers = blocks.iter().filter(|block| block.innermost_loop == Some(block.label));
    let runs =
        |header: &Block| header.outer_loops.iter().chain([&header.label]).map(trips_of).product();
    headers.map(|header| (header.label, runs(header))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(ir: &str) -> u64 {
        let options = crate::Options { stock: true, ..<_>::default() };
        let ptx = crate::compile("test.ll", ir.as_bytes(), &options).unwrap().bytes;
        let ptx = String::from_utf8(ptx).unwrap();
        let functions = scan::functions(&ptx);
        weighted_instructions(&scan::kernels_with_callees(&ptx, &functions)[0])
    }

    /// A function that runs `step` from 0 to `bound`.
    fn counting(head: &str, bound: &str, step: &str) -> String {
        format!(
            "define {head}(i32 %n) {{
             entry: br label %loop
             loop: %i = phi i32 [0, %entry], [%next, %loop]
               {step}
               %next = add i32 %i, 1
               %more = icmp ult i32 %next, {bound}
               br i1 %more, label %loop, label %end
             end: ret void }}"
        )
    }

    const STEP: &str = "call void asm sideeffect \"pmevent 1;\", \"r\"(i32 %i)";

    #[test]
    fn a_loop_counts_as_often_as_it_runs() {
        // The step, an add, a comparison and a branch, and then a return.
        assert_eq!(weight(&counting("ptx_kernel void @k", "300", STEP)), 4 * 300 + 1);
        assert_eq!(weight(&counting("ptx_kernel void @k", "%n", STEP)), 4 * 8 + 1);
    }

    #[test]
    fn a_callee_counts_for_each_call() {
        let callee = counting("void @f", "10", STEP);
        let caller = counting("ptx_kernel void @k", "5", "call void @f(i32 %i)");
        assert_eq!(weight(&(callee + &caller)), 5 * (4 + 4 * 10 + 1) + 1);
    }
}
