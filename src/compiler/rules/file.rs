//! Turns a file's forms into instructions, rules and tests.

use super::{
    Rewrite, Rule, RuleTest, declaration,
    guard::Guard,
    parse::{Scope, named_options, spaces_for},
    syntax::{self, Error, Form, SourceFile},
};
use crate::compiler::terms::Declared;
use rustc_hash::FxHashMap;
use std::{ops::Range, sync::Arc};

/// The version of the rule language. A file that names none is version 1.
const VERSION: u32 = 1;
const RULE_SHAPE: &str = "a rule is (rule NAME LEFT => RIGHT), then any of :for, :when and :try";

/// What one file adds to a rule set.
pub(super) struct Contents {
    /// Those of earlier files too.
    pub instructions: Vec<Declared>,
    /// Where each that is new stands in the file.
    pub declarations: Vec<(Declared, Range<usize>)>,
    pub rules: Vec<Rule>,
    pub tests: Vec<RuleTest>,
}

/// `loaded` and `declared` are what earlier files hold.
pub(super) fn parse(
    file: &Arc<SourceFile>,
    loaded: &[Arc<Rule>],
    declared: &[Declared],
) -> Result<Contents, Error> {
    let (mut instructions, mut rules, mut tests) = (declared.to_vec(), Vec::new(), Vec::new());
    let mut declarations = Vec::new();
    let mut names: FxHashMap<_, _> = loaded
        .iter()
        .map(|rule| (rule.name.clone(), (rule.file.clone(), rule.span.start)))
        .collect();
    for form in syntax::read(&file.text)? {
        match form.call() {
            Some(("version", _, [number]))
                if number.atom().and_then(|text| text.parse().ok()) == Some(VERSION) => {}
            Some(("version", ..)) => {
                return Err(
                    form.error(format!("this ptxsat reads rule files of version {VERSION}"))
                );
            }
            Some(("instruction", _, parts)) => {
                let declared = declaration::parse(file, &form, parts, &instructions)?;
                if !instructions.contains(&declared) {
                    instructions.push(declared);
                    declarations.push((declared, form.span.clone()));
                }
            }
            Some(("rule", _, parts)) => {
                let rule = rule(file, &form, parts, &instructions)?;
                if let Some((earlier, start)) =
                    names.insert(rule.name.clone(), (file.clone(), rule.span.start))
                {
                    let line = earlier.text[..start].matches('\n').count() + 1;
                    let error = parts[0].error(format!(
                        "the rule `{}` is already defined at {}:{line}",
                        rule.name, earlier.name
                    ));
                    return Err(error.help(
                        "rename it, or pass --no-default-rules to replace the built-in rules",
                    ));
                }
                rules.push(rule);
            }
            Some(("test", _, parts)) => {
                tests.extend(RuleTest::parse(file, &form, parts, &instructions)?)
            }
            Some((word, head, _)) => {
                return Err(head
                    .error(format!("unknown form `{word}`"))
                    .help(RULE_SHAPE)
                    .suggest(word, ["instruction", "rule", "test", "version"]));
            }
            None => return Err(form.error("expected a rule").help(RULE_SHAPE)),
        }
    }
    Ok(Contents { instructions, declarations, rules, tests })
}

fn rule(
    file: &Arc<SourceFile>,
    form: &Form,
    parts: &[Form],
    instructions: &[Declared],
) -> Result<Rule, Error> {
    let [name, left, arrow, right, options @ ..] = parts else {
        return Err(form.error("this rule is incomplete").help(RULE_SHAPE));
    };
    let name = name
        .atom()
        .filter(|name| !name.starts_with(['?', ':']))
        .ok_or_else(|| name.error("expected the rule's name").help(RULE_SHAPE))?;
    let directions = match arrow.atom() {
        Some("=>") => vec![(left, right)],
        Some("<=>") => vec![(left, right), (right, left)],
        _ => return Err(arrow.error("expected `=>` or `<=>`").help(RULE_SHAPE)),
    };
    let [each, when, worth_trying] = named_options(options, [":for", ":when", ":try"])?;
    let mut rewrites = Vec::new();
    for fixed in each.map_or(Ok(vec![None]), spaces_for)? {
        for &(left, right) in &directions {
            let (mut scope, left_pattern, sort) = Scope::left(left, fixed, instructions)?;
            let guard =
                |form: Option<&Form>| form.map_or(Ok(Guard::always()), |form| scope.guard(form));
            let (when, worth_trying) = (guard(when)?, guard(worth_trying)?);
            let right_pattern = scope.right(right, sort)?;
            let variables = scope.variables.into_iter().map(|variable| variable.0).collect();
            rewrites.push(Rewrite {
                left: left_pattern,
                right: right_pattern,
                when,
                worth_trying,
                variables,
            });
        }
    }
    Ok(Rule {
        name: name.into(),
        sentence: syntax::comment_above(&file.text, form.span.start),
        file: file.clone(),
        span: form.span.clone(),
        rewrites,
    })
}
