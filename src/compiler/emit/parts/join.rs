//! Joins the PTX of the parts into one file, in the order of the module.
//!
//! Labels, depots and call prototypes are numbered afresh in each part. They keep those numbers,
//! since each is known only inside its function.

use super::{
    lines::LineTables,
    outline::{Definition, Outline},
    split::Split,
};
use crate::compiler::emit::{
    symbols::Symbols,
    variables::{Variable, in_order},
};
use std::collections::BTreeMap;

/// None if the parts disagree on anything that they share.
pub(super) fn join(parts: &[&str], symbols: &Symbols, split: &Split) -> Option<String> {
    let outlines: Vec<_> = parts.iter().map(|ptx| Outline::of(ptx)).collect::<Option<_>>()?;
    let Outline { header, trailer, .. } = outlines.first()?;
    agree(outlines.iter().all(|part| part.header == *header && part.trailer == *trailer))?;

    let mut ptx = String::with_capacity(parts.iter().map(|part| part.len()).sum());
    ptx.push_str(header);
    ptx.extend(declarations(&outlines, symbols)?);
    ptx.extend(in_order(&variables(&outlines, symbols)?));
    ptx.push('\n');
    let mut line_tables = LineTables::default();
    for (part, definition) in definitions(&outlines, symbols, split)? {
        ptx.extend(definition.comments.iter().copied().chain([definition.signature]));
        line_tables.copy_body(definition.body, &outlines[part], &mut ptx)?;
    }
    ptx.extend(trailer.iter().copied());
    line_tables.write(&mut ptx);
    Some(ptx)
}

fn agree(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// A part declares what its own functions need.
fn declarations<'a>(outlines: &[Outline<'a>], symbols: &Symbols) -> Option<Vec<&'a str>> {
    let mut all = BTreeMap::new();
    for declaration in outlines.iter().flat_map(|part| &part.declarations) {
        let key = (symbols.place(declaration.name), declaration.name);
        agree(*all.entry(key).or_insert(declaration.text) == declaration.text)?;
    }
    Some(all.into_values().collect())
}

/// A part prints all variables but the private ones that it does not use. Only the part that uses a
/// shared one can demote it.
fn variables<'a>(outlines: &[Outline<'a>], symbols: &Symbols) -> Option<Vec<Variable<'a>>> {
    let mut all = BTreeMap::new();
    for &variable in outlines.iter().flat_map(|part| &part.variables) {
        let known = all.entry(symbols.place(variable.name)?).or_insert(variable);
        match (known.is_demoted, variable.is_demoted) {
            (false, false) => agree(known.line == variable.line)?,
            (false, true) => *known = variable,
            (true, false) => {}
            (true, true) => agree(std::ptr::eq(known.line, variable.line))?,
        }
    }
    Some(all.into_values().collect())
}

/// Each function from the part that owns it. Its callers in other parts were printed against a
/// stand-in, which must take its parameters in the same way.
fn definitions<'o, 'a>(
    outlines: &'o [Outline<'a>],
    symbols: &Symbols,
    split: &Split,
) -> Option<Vec<(usize, &'o Definition<'a>)>> {
    let (mut real, mut stand_ins) = (BTreeMap::new(), Vec::new());
    for (part, outline) in outlines.iter().enumerate() {
        for definition in &outline.definitions {
            let place = symbols.place(definition.name)?;
            if *split.part_of.get(place)? == part {
                real.insert(place, (part, definition));
            } else {
                stand_ins.push((place, definition));
            }
        }
    }
    agree(real.len() == symbols.definitions)?;
    for (place, stand_in) in stand_ins {
        agree(words(real.get(&place)?.1.signature).eq(words(stand_in.signature)))?;
    }
    Some(real.into_values().collect())
}

/// Without the comments.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split("//").next()).flat_map(str::split_whitespace)
}
