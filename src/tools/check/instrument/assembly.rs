//! Inline asm, which the interpreter of PTX executes in the middle of compiled code.

use super::{Action, Instrumenter};
use crate::llvm::{TypeKind, Value};
use crate::tools::check::{ptx, site::Site};
use std::fmt::Write;

impl Instrumenter<'_> {
    /// Emits requests that pass the operands, run the asm, and fetch its results.
    pub(super) fn assembly(
        &mut self,
        call: Value,
        template: &str,
        constraints: &str,
    ) -> Result<Value, String> {
        let unknown = || format!("it has inline asm with the constraints {constraints:?}");
        let (ty, mut arguments) = (call.ty(), call.arguments().into_iter());
        let (mut names, mut values, mut declarations, mut outputs) =
            (Vec::new(), Vec::new(), String::new(), 0);
        for constraint in constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~'))
        {
            let argument = if constraint.starts_with('=') {
                None
            } else {
                Some(arguments.next().ok_or_else(unknown)?)
            };
            outputs += usize::from(argument.is_none());
            let is_scalar = |it: &Value| {
                matches!(it.ty().kind(), TypeKind::Int(_) | TypeKind::Float | TypeKind::Pointer(_))
            };
            let value = match argument {
                Some(argument) => {
                    self.word_from_scalar(Some(argument).filter(is_scalar).ok_or_else(unknown)?)
                }
                None => self.word.zero(),
            };
            let register = match constraint.trim_start_matches(['=', '&']) {
                "n" | "i" => {
                    names.push(argument.and_then(Value::as_int).ok_or_else(unknown)?.to_string());
                    continue;
                }
                "b" => "pred",
                "c" | "h" => "b16",
                "r" | "f" => "b32",
                "l" | "d" | "N" => "b64",
                tied => {
                    let output = tied
                        .parse()
                        .ok()
                        .filter(|&output: &usize| output < outputs)
                        .ok_or_else(unknown)?;
                    values[output] = value;
                    names.push(names[output].clone());
                    continue;
                }
            };
            names.push(format!("%operand_{}_", values.len()));
            let _ = write!(declarations, ".reg .{register} {};", names[names.len() - 1]);
            values.push(value);
        }

        let body = declarations + &substitute(template, &names).ok_or_else(unknown)?;
        let (code, actions) = ptx::fragment(&body, self.map, self.sites.len())?;
        let (function, instruction) = self.position;
        self.sites.extend(actions.into_iter().map(|action| Site { action, function, instruction }));
        self.fragments.push(code);
        values.chunks(3).for_each(|operands| self.tell(Action::Operands(operands.len()), operands));
        self.tell(Action::Assembly(self.fragments.len() - 1), &[]);

        let mut result = ty.poison();
        for index in 0..outputs {
            let word = self.ask(Action::Result(index), &[], self.word);
            let output = if ty.is_aggregate() { ty.member(index as u64) } else { ty };
            let value = Some(self.value_from_word(word, output))
                .filter(|_| output.member_count() == 0)
                .ok_or_else(unknown)?;
            result = if ty.is_aggregate() {
                self.builder.insert(result, value, index as u32)
            } else {
                value
            };
        }
        Ok(result)
    }
}

/// Puts each operand's name in place of `$N`, and undoes LLVM's escapes.
fn substitute(template: &str, names: &[String]) -> Option<String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        let digits = after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len());
        let (escape, length) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').map(|(inner, _)| (inner, inner.len() + 2))?,
            None => (after.get(..digits.max(1))?, digits.max(1)),
        };
        text += before;
        text += match escape {
            "$" => "$",
            "(" => "{",
            ")" => "}",
            "|" => "|",
            ":uid" => "0",
            _ => names.get(escape.parse::<usize>().ok()?)?,
        };
        rest = &after[length..];
    }
    Some(text + rest)
}
