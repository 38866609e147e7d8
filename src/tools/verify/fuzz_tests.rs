//! Damaged and random rule files. None may crash the reader or, if it loads, the compiler.

use crate::compiler::{
    options::Emit,
    plan::Pick,
    rules::{BUILTIN_FILES, RuleSet},
    target::Space,
    terms::{Kind, Op, Role, Slot, Sort},
};
use crate::llvm;
use crate::tools::fuzz;
use fastrand::Rng;
use std::panic::{AssertUnwindSafe, catch_unwind};

const TESTS: [&str; 2] =
    [include_str!("../../../rules/spaces.tests"), include_str!("../../../rules/calls.tests")];
const ODD_WORDS: [&str; 16] = [
    "(",
    ")",
    "()",
    "...",
    "@",
    "<=>",
    "=/>",
    ":for",
    ":given",
    ";",
    "\"",
    "\0",
    "é\u{301}",
    "\r",
    "?",
    "-99999999999999999999",
];

/// `PTXSAT_FUZZ_SCALE=100` makes a long run.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("PTXSAT_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

fn words(text: &str) -> Vec<String> {
    let code = Vec::from_iter(text.lines().filter(|line| !line.starts_with(';'))).join(" ");
    code.replace('(', " ( ").replace(')', " ) ").split_whitespace().map(String::from).collect()
}

/// A shipped file with a few words changed, or words in no order, or bytes.
fn damaged(rng: &mut Rng) -> String {
    let texts = Vec::from_iter(BUILTIN_FILES.iter().map(|file| file.1).chain(TESTS));
    let [mut text, others] = [(); 2].map(|()| words(texts[rng.usize(..texts.len())]));
    for _ in 0..rng.usize(1..=3) {
        let [at, other] = [(); 2].map(|()| rng.usize(..text.len()));
        match rng.u8(..32) {
            0 => rng.shuffle(&mut text),
            1 => text.truncate(at + 1),
            2 => text[at] = String::from_utf8_lossy(&rng.u128(..).to_le_bytes()).into(),
            3..6 => text.insert(at, text[other].clone()),
            6..9 => text[at].clear(),
            9..13 => text[at] = ODD_WORDS[rng.usize(..ODD_WORDS.len())].into(),
            13..17 => text[at].clone_from(&others[rng.usize(..others.len())]),
            // A variable for a variable, or a name for a name, mostly gets past the reader.
            _ => {
                let class = |word: &String| word.chars().next().filter(|it| !it.is_alphabetic());
                let alike = Vec::from_iter(text.iter().filter(|it| class(it) == class(&text[at])));
                text[at] = alike[rng.usize(..alike.len())].clone();
            }
        }
    }
    text.join(" ")
}

/// Writes terms of the right sorts, with no regard to their meaning.
struct Terms {
    rng: Rng,
    variables: Vec<Sort>,
    binding: bool,
}

impl Terms {
    fn space(&mut self) -> Space {
        let any = Space::ALL[self.rng.usize(..Space::ALL.len())];
        if self.rng.u8(..3) == 0 { Space::Generic } else { any }
    }

    fn term(&mut self, sort: Sort, depth: u32) -> Option<String> {
        let signatures = Op::all(&[]).filter_map(|op| op.signature());
        let fitting = signatures.filter(|signature| match signature.result {
            Slot::Is(kind) => kind == sort.kind,
            Slot::In(space) => sort == pointer(space),
            Slot::Alike => matches!(sort.kind, Kind::Pointer | Kind::Condition),
            Slot::InFirst | Slot::InSame => sort.kind == Kind::Pointer,
        });
        let Some(signature) = self.rng.choice(Vec::from_iter(fitting)).filter(|_| depth > 0) else {
            self.variables.extend(self.binding.then_some(sort));
            let known = (0..self.variables.len()).filter(|&it| self.variables[it] == sort);
            let known: Vec<_> = known.collect();
            let number = if self.binding { known.last().copied() } else { self.rng.choice(known) };
            return Some(format!("?v{}", number?));
        };
        let own = sort.space.filter(|_| !matches!(signature.result, Slot::In(_)));
        let space = own.unwrap_or_else(|| self.space());
        let rest = signature.rest.into_iter().cycle().take(self.rng.usize(..3));
        let mut parts = vec![signature.name.to_owned()];
        for slot in signature.operands.iter().copied().chain(rest) {
            let depth = self.rng.u32(..depth);
            parts.push(match slot {
                Slot::Is(Kind::Space) => space.name().into(),
                Slot::Is(kind) => self.term(kind.into(), depth)?,
                Slot::In(space) => self.term(pointer(space), depth)?,
                Slot::InFirst | Slot::InSame => self.term(pointer(space), depth)?,
                Slot::Alike => self.term(sort, depth)?,
            });
        }
        Some(format!("({})", parts.join(" ")))
    }

    fn rule(&mut self, number: usize) -> Option<String> {
        use Role::*;
        let sort = match self.rng.choice([Read, Read, Write, Operand, Comparison, Escape, Call])? {
            _ if self.rng.u8(..16) == 0 => Kind::Condition.into(),
            _ if self.rng.u8(..3) == 0 => pointer(self.space()),
            role => Kind::Effect(role).into(),
        };
        (self.variables, self.binding) = (Vec::new(), true);
        let depth = 1 + u32::from(self.rng.u8(..4) == 0);
        let left = self.term(sort, depth)?;
        self.binding = false;
        let right = (0..20).find_map(|attempt| self.term(sort, 3 - attempt % 4))?;
        Some(format!("(rule random-{number} {left} => {right})\n"))
    }
}

fn pointer(space: Space) -> Sort {
    Sort { kind: Kind::Pointer, space: Some(space) }
}

/// The rules are mostly wrong, so the PTX is too. But there has to be some, or else the audit's
/// refusal of it.
fn compile(rules: &RuleSet, seed: u64) -> Result<(), String> {
    // With `--nocapture`, the last of these tells what LLVM crashed on.
    let own = rules.rules.iter().filter(|rule| !rule.is_shipped());
    println!("seed {seed}");
    own.for_each(|rule| println!("{}", &rule.file.text[rule.span.clone()]));
    let rules = rules.clone();
    let work = move || {
        let mut loaded = fuzz::generate(seed).load(&rules).unwrap();
        loaded.settings.pick =
            if seed.is_multiple_of(4) { Pick::Cheapest } else { Pick::Random(seed) };

        loaded.compile(Emit::Ptx)
    };
    match llvm::survive_fatal_errors(work).map_err(|error| error.to_string())? {
        Err(error) if !error.to_string().contains("is unsafe") => Err(error.to_string()),
        _ => Ok(()),
    }
}

/// Returns for how many seeds `work` said true.
fn survive(count: u64, work: impl Fn(u64, &mut String) -> Result<bool, String>) -> usize {
    let run = |seed| {
        let mut text = String::new();
        let result = catch_unwind(AssertUnwindSafe(|| work(seed, &mut text)));
        result.unwrap_or(Err("a panic".into())).map_err(|it| format!("seed {seed}: {it}\n{text}"))
    };
    let results = Vec::from_iter(seeds(count).map(run));
    let failures = Vec::from_iter(results.iter().filter_map(|it| it.clone().err()));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    results.iter().filter(|result| **result == Ok(true)).count()
}

#[test]
fn damaged_files_load_or_are_quoted() {
    let shipped = RuleSet::builtin();
    let loaded = survive(1500, |seed, text| {
        *text = damaged(&mut Rng::with_seed(seed));
        let mut own = RuleSet::default();
        if let Err(message) = own.add("damaged.rules", text) {
            return if message.contains("damaged.rules:") { Ok(false) } else { Err(message) };
        }
        let mut rules = shipped.clone();
        own.rules.into_iter().for_each(|rule| rules.replace(rule));
        if seed % 4 == 1 {
            own.tests.iter().for_each(|test| drop(test.run(&rules)));
            compile(&rules, seed)?;
        }
        Ok(true)
    });
    assert!(loaded > 100, "only {loaded} files got past the reader");
}

#[test]
fn any_rules_that_load_compile() {
    let shipped = RuleSet::builtin();
    survive(80, |seed, text| {
        let mut terms = Terms { rng: Rng::with_seed(seed), variables: Vec::new(), binding: true };
        let mut rules = shipped.clone();
        while rules.rules.len() < shipped.rules.len() + 6 {
            let rule = terms.rule(rules.rules.len());
            text.extend(rule.filter(|rule| rules.add("random.rules", rule).is_ok()));
        }
        compile(&rules, seed).map(|()| true)
    });
}
