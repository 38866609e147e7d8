//! Turns forms into patterns and guards, and checks their names, variables and sorts.

use super::{
    guard::{Argument, COMPARISONS, FACTS, FEATURES, Fact, Guard, MEASURES, Number, Test},
    pattern::Pattern,
    syntax::{Body, Error, Form},
};
use crate::compiler::{
    target::Space,
    terms::{Declared, Kind, Op, Slot, Sort},
};

/// The form after each of `names`, where it is given.
pub(super) fn named_options<'a, const N: usize>(
    forms: &'a [Form],
    names: [&str; N],
) -> Result<[Option<&'a Form>; N], Error> {
    let mut given = [None; N];
    for pair in forms.chunks(2) {
        let word = pair[0].atom().unwrap_or("");
        let unknown = || {
            pair[0]
                .error(format!("expected {} or {}", names[..N - 1].join(", "), names[N - 1]))
                .help("join guards with (and ...)")
                .suggest(word, names)
        };
        let index = names.iter().position(|&name| name == word).ok_or_else(unknown)?;
        let value =
            pair.get(1).ok_or_else(|| pair[0].error(format!("{word} needs a form after it")))?;
        if given[index].replace(value).is_some() {
            return Err(pair[0]
                .error(format!("{word} is given twice"))
                .help("join guards with (and ...)"));
        }
    }
    Ok(given)
}

/// The values that `:for (?variable SPACE...)` gives its variable.
pub(super) fn spaces_for(form: &Form) -> Result<Vec<Option<(&str, Space)>>, Error> {
    match form.call() {
        Some((variable, _, spaces @ [_, ..]))
            if variable.starts_with('?') && spaces.len() <= Space::ALL.len() =>
        {
            spaces.iter().map(|form| Ok(Some((variable, space(form)?)))).collect()
        }
        _ => Err(form.error("expected a variable and its spaces, such as (?space global shared)")),
    }
}

fn space(form: &Form) -> Result<Space, Error> {
    let word = form.atom().unwrap_or("");
    let names = Space::ALL.map(Space::name);
    let unknown = || {
        form.error("expected a space")
            .help(format!("the spaces are {}", names.join(", ")))
            .suggest(word, names)
    };
    Space::ALL.into_iter().find(|space| space.name() == word).ok_or_else(unknown)
}

pub(super) struct Scope<'a> {
    pub variables: Vec<(String, Sort)>,
    instructions: &'a [Declared],
    /// The variable that is followed by `...` on the left.
    repeated: Option<usize>,
    /// The variable of `:for`, and its value.
    fixed: Option<(&'a str, Space)>,
    /// Whether this is the left side, where new variables are bound.
    binding: bool,
    /// Whether this is inside a pattern that `...` follows.
    repeating: bool,
}

impl<'a> Scope<'a> {
    /// Reads the side that is matched, which binds the variables.
    pub fn left(
        form: &Form,
        fixed: Option<(&'a str, Space)>,
        instructions: &'a [Declared],
    ) -> Result<(Self, Pattern, Sort), Error> {
        let mut scope = Self {
            variables: Vec::new(),
            instructions,
            repeated: None,
            fixed,
            binding: true,
            repeating: false,
        };
        let (pattern, sort) = scope.pattern(form, None)?;
        if !matches!(pattern, Pattern::Node { .. })
            || !matches!(sort.kind, Kind::Pointer | Kind::Condition | Kind::Effect(_))
        {
            return Err(form.error(
                "a rule must start from an operator that gives a pointer, a condition or an effect",
            ));
        }
        scope.binding = false;
        Ok((scope, pattern, sort))
    }

    /// Reads the other side, given the sort of the first.
    pub fn right(&mut self, form: &Form, left: Sort) -> Result<Pattern, Error> {
        let (pattern, sort) = self.pattern(form, Some(left))?;
        if !left.admits(sort) {
            return Err(form.error(format!(
                "the sort of this side is {sort}, but that of the other is {left}"
            )));
        }
        Ok(pattern)
    }

    /// `wanted` gives a new variable its sort; the caller checks the result.
    fn pattern(&mut self, form: &Form, wanted: Option<Sort>) -> Result<(Pattern, Sort), Error> {
        let constant =
            |op, sort| Ok((Pattern::Node { op, operands: Vec::new(), repeated: None }, sort));
        let named_space =
            |space| constant(Op::Space(space), Sort { kind: Kind::Space, space: Some(space) });
        let Some(word) = form.atom() else { return self.node(form, wanted) };
        match (self.fixed, Op::named(word)) {
            (Some((variable, space)), _) if variable == word => named_space(space),
            (_, Some(Op::Space(space))) => named_space(space),
            (_, Some(op @ (Op::True | Op::False))) => constant(op, Kind::Condition.into()),
            (_, Some(_)) => {
                Err(form.error(format!("`{word}` is an operator, and needs brackets and operands")))
            }
            _ if word.starts_with('?') => {
                if self.binding && self.variables.iter().all(|variable| variable.0 != word) {
                    self.variables.push((word.into(), wanted.unwrap_or(Kind::Pointer.into())));
                }
                let variable = self.variable(form, word)?;
                Ok((Pattern::Variable(variable), self.variables[variable].1))
            }
            _ => Err(form
                .error(format!("unknown name `{word}`"))
                .help("a variable starts with `?`")
                .suggest(word, Space::ALL.map(Space::name))),
        }
    }

    fn variable(&self, form: &Form, word: &str) -> Result<usize, Error> {
        let names = || self.variables.iter().map(|variable| variable.0.as_str());
        match names().position(|name| name == word) {
            Some(variable) if self.repeated == Some(variable) && !self.repeating => {
                Err(form
                    .error(format!("`{word}` stands for many operands, so `...` must follow it")))
            }
            Some(variable) => Ok(variable),
            None => Err(form
                .error(format!("`{word}` is not bound by the side that is matched"))
                .suggest(word, names())),
        }
    }

    fn node(&mut self, form: &Form, wanted: Option<Sort>) -> Result<(Pattern, Sort), Error> {
        let (word, head, mut forms) =
            form.call().ok_or_else(|| form.error("expected an operator and its operands"))?;
        if let [at, inner] = forms
            && at.atom() == Some("@")
        {
            let (pattern, sort) = self.pattern(inner, wanted)?;
            if !self.binding
                || !word.starts_with('?')
                || self.variables.iter().any(|variable| variable.0 == word)
            {
                return Err(
                    head.error("`@` gives a new variable to a part of the side that is matched")
                );
            }
            self.variables.push((word.into(), sort));
            return Ok((Pattern::Named(self.variables.len() - 1, Box::new(pattern)), sort));
        }
        let instructions = self.instructions;
        let operators = || Op::all(instructions).filter_map(|op| Some((op, op.signature()?)));
        let unknown = || {
            head.error(format!("unknown operator `{word}`"))
                .help("`ptxsat rules list` names them all")
                .suggest(word, operators().map(|it| it.1.name))
        };
        let (op, signature) = operators().find(|it| it.1.name == word).ok_or_else(unknown)?;
        let dots = forms.last().filter(|last| last.atom() == Some("..."));
        forms = &forms[..forms.len() - usize::from(dots.is_some())];
        let fixed = forms.len().saturating_sub(dots.is_some().into());
        let needed = signature.operands.len();
        if fixed < needed || (signature.rest.is_none() && (fixed > needed || dots.is_some())) {
            let at_least = if signature.rest.is_some() { "at least " } else { "" };
            return Err(form.error(format!(
                "`{word}` takes {at_least}{needed} operand{}",
                if needed == 1 { "" } else { "s" }
            )));
        }
        let (mut operands, mut sorts) = (Vec::new(), Vec::<Sort>::new());
        for (index, operand) in forms.iter().enumerate() {
            let pointer = |space| Sort { kind: Kind::Pointer, space };
            let slot = signature.slot(index).unwrap_or(Slot::Alike);
            let wanted = match slot {
                Slot::Is(kind) => kind.into(),
                Slot::In(space) => pointer(Some(space)),
                Slot::InFirst => pointer(sorts[0].space),
                _ => wanted
                    .filter(|sort| {
                        slot == signature.result
                            && matches!(sort.kind, Kind::Pointer | Kind::Condition)
                    })
                    .unwrap_or(pointer(None)),
            };
            let (pattern, sort) = if index < fixed {
                self.pattern(operand, Some(wanted))?
            } else {
                self.repetition(operand, wanted)?
            };
            operands.push(pattern);
            sorts.push(sort);
        }
        let misfit = |(index, wanted): (usize, Sort)| {
            forms[index].error(format!(
                "`{word}` needs the sort {wanted} here, but this has the sort {}",
                sorts[index]
            ))
        };
        let sort = signature.apply(sorts.iter().copied()).map_err(misfit)?;
        let repeated = dots.and_then(|_| operands.pop()).map(Box::new);
        Ok((Pattern::Node { op, operands, repeated }, sort))
    }

    /// The pattern in front of `...`.
    fn repetition(&mut self, form: &Form, wanted: Sort) -> Result<(Pattern, Sort), Error> {
        let known = self.variables.len();
        if std::mem::replace(&mut self.repeating, true) {
            return Err(form.error("one `...` cannot stand inside another"));
        }
        let (pattern, sort) = self.pattern(form, Some(wanted))?;
        self.repeating = false;
        match (self.binding, self.repeated, &pattern) {
            (true, None, &Pattern::Variable(variable)) if variable == known => {
                self.repeated = Some(variable)
            }
            (true, ..) => {
                return Err(form.error(
                    "on the side that is matched, `...` may follow one new variable, once",
                ));
            }
            (false, None, _) => {
                return Err(form.error("no `...` stands on the side that is matched"));
            }
            (false, Some(_), _) => {}
        }
        Ok((pattern, sort))
    }

    pub fn guard(&self, form: &Form) -> Result<Guard, Error> {
        let (word, head, forms) =
            form.call().ok_or_else(|| form.error("expected a guard, such as (plain ?site)"))?;
        let parts = || forms.iter().map(|part| self.guard(part)).collect::<Result<Vec<_>, _>>();
        let fact = FACTS.iter().find(|fact| fact.name == word);
        let comparison = COMPARISONS.iter().find(|comparison| comparison.0 == word);
        let test = match (word, forms, fact, comparison) {
            ("and", ..) => Test::All(parts()?),
            ("or", ..) => Test::Any(parts()?),
            ("not", [part], ..) => Test::Not(Box::new(self.guard(part)?)),
            ("target-has", [name], ..) => {
                let (word, names) = (
                    name.atom().unwrap_or(""),
                    FEATURES.iter().map(|feature| feature.name).collect::<Vec<_>>(),
                );
                let unknown = || {
                    name.error("unknown feature")
                        .help(format!("the features are {}", names.join(", ")))
                        .suggest(word, names.clone())
                };
                Test::TargetHas(
                    FEATURES.iter().find(|feature| feature.name == word).ok_or_else(unknown)?,
                )
            }
            ("not" | "target-has", ..) => {
                return Err(form.error(format!("`{word}` takes one argument")));
            }
            (_, _, Some(fact), _) => Test::Fact(fact, self.arguments(form, fact, forms)?),
            (_, [left, right], _, Some(comparison)) => {
                Test::Compare(comparison.1, [self.number(left)?, self.number(right)?])
            }
            (_, _, _, Some(_)) => return Err(form.error(format!("`{word}` compares two numbers"))),
            _ => {
                let help = if MEASURES.iter().any(|measure| measure.name == word) {
                    "that is a number; compare it, as in (< ... 8)"
                } else {
                    "`ptxsat rules list` names them all"
                };
                let names =
                    FACTS.iter().map(|fact| fact.name).chain(["and", "or", "not", "target-has"]);
                return Err(head
                    .error(format!("unknown guard `{word}`"))
                    .help(help)
                    .suggest(word, names));
            }
        };
        Ok(Guard { test, span: form.span.clone() })
    }

    fn number(&self, form: &Form) -> Result<Number, Error> {
        let expected = || form.error("expected a whole number or a measure, such as (size ?site)");
        if let Body::Atom(word) = &form.body {
            return word.parse().map(Number::Literal).map_err(|_| expected());
        }
        let (word, head, forms) = form.call().ok_or_else(expected)?;
        let unknown = || {
            head.error(format!("unknown measure `{word}`"))
                .suggest(word, MEASURES.iter().map(|measure| measure.name))
        };
        let measure = MEASURES.iter().find(|measure| measure.name == word).ok_or_else(unknown)?;
        Ok(Number::Measure(measure, self.arguments(form, measure, forms)?))
    }

    fn arguments<T>(
        &self,
        whole: &Form,
        fact: &Fact<T>,
        forms: &[Form],
    ) -> Result<Vec<Argument>, Error> {
        let misuse =
            |form: &Form| form.error(format!("`{}` takes {}", fact.name, fact.takes.describe()));
        if forms.len() < fact.takes.least() {
            return Err(misuse(whole));
        }
        let argument = |(index, form): (usize, &Form)| {
            let (argument, kind) = match (form.atom().ok_or_else(|| misuse(form))?, self.fixed) {
                (word, Some((variable, space))) if word == variable => {
                    (Argument::Space(space), Kind::Space)
                }
                (word, _) if word.starts_with('?') => {
                    self.variable(form, word).map(|variable| {
                        (Argument::Variable(variable), self.variables[variable].1.kind)
                    })?
                }
                _ if fact.takes.admits(index, Kind::Space) => {
                    (Argument::Space(space(form)?), Kind::Space)
                }
                _ => return Err(misuse(form)),
            };
            if fact.takes.admits(index, kind) { Ok(argument) } else { Err(misuse(form)) }
        };
        forms.iter().enumerate().map(argument).collect()
    }
}
