//! What the tests of `check` have in common.

mod executed;
mod hazards;
mod instructions;
mod launches;
mod lowerings;

use super::*;
use crate::compiler::{
    analysis::Assumptions,
    cost::CostModel,
    emit,
    load::{self, Input, Parsed, Source},
    rules::RuleSet,
    session::Session,
    target::Target,
};

/// Reads IR as the main command would, for the target of `settings`.
fn load(text: &str, settings: &Settings) -> Result<Loaded, String> {
    let target = &settings.target;
    let (arch, ptx) = (Some(target.arch.clone()), Some(target.ptx));
    let options = crate::compiler::options::Options { arch, ptx, ..<_>::default() };
    let source = Source::new("kernel", text.into())?;
    let loaded = Session::new(source, options).and_then(|session| session.load());
    let mut loaded = loaded.map_err(|error| error.to_string())?;
    loaded.settings = settings.clone();
    Ok(loaded)
}

fn parse(text: &str, settings: &Settings) -> Result<Module, String> {
    Module::parse("", &load(text, settings)?.module().to_bitcode())
}

const PRELUDE: &str = "
@shared = addrspace(3) global [64 x i32] undef
@const = addrspace(4) global [2 x i32] [i32 3, i32 5]
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
declare i1 @llvm.nvvm.isspacep.local(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p101.i64(ptr, ptr addrspace(101), i64, i1)
";
/// Every body of [`kernel`] sees these, and `%param`, the address of `%a` in param space.
const PARAMETERS: &str = "ptr %out, ptr %in, ptr byval([4 x i32]) align 4 %a, i32 %n";
const COPY: &str = "%copy = alloca [4 x i32]
    call void @llvm.memcpy.p0.p101.i64(ptr %copy, ptr addrspace(101) %param, i64 16, i1 false)";
const READ_IN: &str = "%v = load i32, ptr %in \n store i32 %v, ptr %out";
const READ_A: &str = "%v = load i32, ptr %a \n store i32 %v, ptr %out";
const READ_SHARED: &str = "store i32 %n, ptr addrspace(3) @shared
    %v = load i32, ptr addrspace(3) @shared \n store i32 %v, ptr %out";

fn settings(sm: u32, ptx: u32) -> Settings {
    Settings {
        target: Target { arch: format!("sm_{sm}"), sm, ptx, cuda: true },
        level: 3,
        rules: RuleSet::default(),
        costs: CostModel::for_sm(sm),
        assume: Assumptions::default(),
        pick: Pick::Cheapest,
    }
}

fn define(parameters: &str, body: &str) -> String {
    format!("{PRELUDE}define ptx_kernel void @k({parameters}) {{\n{body}\nret void\n}}\n")
}

fn kernel(body: &str) -> String {
    define(PARAMETERS, &format!("%param = addrspacecast ptr %a to ptr addrspace(101)\n{body}"))
}

/// The PTX of IR that is lowered already. At -O0 LLVM keeps its faults.
fn print(lowered: &str, settings: &Settings) -> PrintedPlan {
    let (arch, ptx) = (Some(settings.target.arch.clone()), Some(settings.target.ptx));
    let options = crate::compiler::options::Options { arch, ptx, level: 0, ..<_>::default() };
    let input = Input::new(Source::new("lowered", lowered.into()).unwrap(), options);
    let Parsed { module, machine, target, .. } = load::load(&input).unwrap();
    let blame = Blame::new(&module);
    emit::pin(&module, &target, 0, || Ok(())).unwrap();
    PrintedPlan { number: 0, ptx: machine.print(&module), blame }
}

fn compare_plan(
    original: &str,
    plan: PrintedPlan,
    settings: &Settings,
    options: &Options,
) -> Verdict {
    Verdict::overall(
        check_plans(&parse(original, settings).unwrap(), &[plan], settings, options).unwrap(),
    )
}

fn compare_with(original: &str, lowered: &str, settings: &Settings, options: &Options) -> Verdict {
    compare_plan(original, print(lowered, settings), settings, options)
}

/// Holds a kernel's own PTX to it, with a part of that replaced.
fn compare_edited(text: &str, sm: u32, from: &str, to: &str) -> Verdict {
    let settings = settings(sm, 87);
    let mut plan = print(text, &settings);
    let ptx = plan.ptx.as_mut().unwrap();
    assert!(ptx.contains(from), "no `{from}` in {ptx}");
    *ptx = ptx.replace(from, to);
    compare_plan(text, plan, &settings, &Options::default())
}

fn compare(original: &str, lowered: &str) -> Verdict {
    compare_with(original, lowered, &settings(90, 87), &Options::default())
}

#[track_caller]
fn passes(verdict: Verdict) -> Counts {
    let Verdict::Passed(counts) = verdict else { panic!("{verdict}") };
    counts
}

#[track_caller]
fn fails(verdict: Verdict, problem: &str) -> Failure {
    let Verdict::Failed(failure) = verdict else { panic!("{verdict}") };
    assert!(failure.problem.contains(problem), "{failure}");
    failure
}

/// The lowering defines `%v`, which is then stored to `%out`.
#[track_caller]
fn is_wrong(original: &str, lowering: &str, problem: &str) -> Failure {
    let lowered = kernel(&format!("{lowering}\nstore i32 %v, ptr %out"));
    fails(compare(&kernel(original), &lowered), problem)
}

#[track_caller]
fn is_right(original: &str, lowering: &str) -> Counts {
    passes(compare(&kernel(original), &kernel(&format!("{lowering}\nstore i32 %v, ptr %out"))))
}
