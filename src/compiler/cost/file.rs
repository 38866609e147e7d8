//! The syntax of one cost file, and of one `KEY=VALUE`.

use std::{collections::BTreeMap, ops::Range};

use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::{Basis, Entry, Key, key::FILE_WORDS};
use crate::base::diagnostic;

/// The version of the format.
pub(super) const VERSION: u32 = 1;

pub(crate) type Entries = BTreeMap<Key, Entry>;

/// What one file says, before `extends` is followed.
pub(super) struct CostFile {
    pub extends: Option<Spanned<String>>,
    pub entries: Entries,
    /// By the name of a kernel.
    pub sections: BTreeMap<String, Entries>,
}

struct Fault {
    span: Range<usize>,
    message: String,
    help: Option<String>,
}

impl Fault {
    fn at<T>(place: &Spanned<T>, message: String, help: impl Into<String>) -> Self {
        Self { span: place.span(), message, help: Some(help.into()) }
    }
}

impl CostFile {
    /// `keys` are those of the profile that the file changes.
    pub fn parse(file_name: &str, text: &str, keys: &[Key]) -> Result<Self, String> {
        Self::read(file_name, text, keys).map_err(|Fault { span, message, help }| {
            diagnostic::render(file_name, text, span, &message, help.as_deref())
        })
    }

    fn read(file_name: &str, text: &str, keys: &[Key]) -> Result<Self, Fault> {
        let top = DeTable::parse(text).map_err(|error| Fault {
            span: error.span().unwrap_or_default(),
            message: format!("the cost file is not valid TOML: {}", error.message()),
            help: None,
        })?;
        let mut fields: Vec<_> = top.get_ref().iter().collect();
        // The version comes first, as a newer file may well have names that we do not know.
        fields.sort_by_key(|(name, _)| (name.get_ref() != "version", name.span().start));

        let mut file = Self { extends: None, entries: Entries::new(), sections: BTreeMap::new() };
        let unstated = (Basis::Estimated, format!("set in {file_name}"));
        for (name, value) in fields {
            match name.get_ref().as_ref() {
                "version" if whole_number(value) == Some(VERSION) => {}
                "version" => {
                    let help = format!("this ptxsat reads `version = {VERSION}`");
                    return Err(Fault::at(value, "unknown version of cost file".into(), help));
                }
                "extends" => {
                    let parent = string("extends", value, "sm_90")?;
                    file.extends = Some(Spanned::new(value.span(), parent));
                }
                "kernel" => {
                    for (kernel, costs) in table("kernel", value, "[kernel.NAME]")? {
                        let section = read_section((kernel, costs), keys, &unstated)?;
                        file.sections.insert(kernel.get_ref().to_string(), section);
                    }
                }
                _ => read_cost((name, value), keys, &unstated, &mut file.entries)?,
            }
        }
        Ok(file)
    }
}

type Field<'a> = (&'a Spanned<DeString<'a>>, &'a Spanned<DeValue<'a>>);

type Source = (Basis, String);

/// Reads `[kernel.NAME]`. It may state one source for all of its costs that have none.
fn read_section((kernel, costs): Field, keys: &[Key], unstated: &Source) -> Result<Entries, Fault> {
    let owner = format!("kernel.{}", kernel.get_ref());
    let (mut source, mut fields) = (None, Vec::new());
    for (name, value) in table(&owner, costs, "[kernel.NAME]")? {
        let word: &str = name.get_ref();
        if let Some(basis) = Basis::from_name(word) {
            add_source(&mut source, &owner, basis, (name, value))?;
        } else if word != "declared" && FILE_WORDS.contains(&word) {
            let message = format!("`{word}` cannot stand in a kernel's section");
            return Err(Fault::at(name, message, "move it above the first section"));
        } else if word != "declared" && Key::among(keys, word).is_none() && has_no_cost(value) {
            let help = format!(
                "if the dot is part of the name, write `[kernel.\"{}.{word}\"]`",
                kernel.get_ref()
            );
            return Err(Fault::at(name, format!("unknown table `{word}` in `{owner}`"), help));
        } else {
            fields.push((name, value));
        }
    }
    let (mut entries, source) = (Entries::new(), source.as_ref().unwrap_or(unstated));
    fields.into_iter().try_for_each(|field| read_cost(field, keys, source, &mut entries))?;
    Ok(entries)
}

fn has_no_cost(value: &Spanned<DeValue>) -> bool {
    value.get_ref().as_table().is_some_and(|fields| !fields.contains_key("cost"))
}

/// Reads one cost, or the table `declared`, whose costs may be those of rules that are not loaded.
fn read_cost(
    (name, value): Field,
    keys: &[Key],
    unstated: &Source,
    entries: &mut Entries,
) -> Result<(), Fault> {
    let mut add = |key: Key, (name, value): Field| {
        if entries.insert(key, entry(key, value, unstated)?).is_some() {
            return Err(Fault::at(name, format!("`{}` is set twice", key.name()), "keep one"));
        }
        Ok(())
    };
    let word: &str = name.get_ref();
    if word != "declared" {
        let unknown =
            || Fault::at(name, format!("unknown cost `{word}`"), key_help(word, keys, &FILE_WORDS));
        return add(Key::among(keys, word).ok_or_else(unknown)?, (name, value));
    }
    for (name, value) in table(word, value, "[declared]")? {
        let word: &str = name.get_ref();
        if Key::is_reserved(word) {
            let message = format!("`{word}` is built in, and no rule file declares it");
            return Err(Fault::at(name, message, "move it above the table"));
        }
        add(Key::among(keys, word).unwrap_or_else(|| Key::not_loaded(word)), (name, value))?;
    }
    Ok(())
}

fn table<'a>(
    field: &str,
    value: &'a Spanned<DeValue<'a>>,
    example: &str,
) -> Result<&'a DeTable<'a>, Fault> {
    value.get_ref().as_table().ok_or_else(|| {
        Fault::at(value, format!("`{field}` must be a table"), format!("write it like `{example}`"))
    })
}

/// Reads `40` or `{ cost = 40, measured = "on which card" }`.
fn entry(key: Key, value: &Spanned<DeValue>, unstated: &Source) -> Result<Entry, Fault> {
    let name = key.name();
    let example = format!("write `{name} = {{ cost = 40, measured = \"on which card\" }}`");
    let mut number = value;
    let mut source = None;
    if let DeValue::Table(fields) = value.get_ref() {
        for (field, note) in fields.iter().filter(|(field, _)| field.get_ref() != "cost") {
            let word: &str = field.get_ref();
            let Some(basis) = Basis::from_name(word) else {
                let known = Basis::ALL.map(Basis::name).into_iter().chain(["cost"]);
                let help = closest_or_all(word, known.collect(), &[]);
                return Err(Fault::at(field, format!("unknown field `{word}` in `{name}`"), help));
            };
            add_source(&mut source, name, basis, (field, note))?;
        }
        number = fields
            .get("cost")
            .ok_or_else(|| Fault::at(value, format!("`{name}` has no `cost`"), example))?;
    }
    let cost = whole_number(number).ok_or_else(|| {
        Fault::at(number, not_a_cost(key), format!("write it like `{name} = 40`"))
    })?;
    let (basis, note) = source.unwrap_or_else(|| unstated.clone());
    Ok(Entry { cost, basis, note })
}

fn add_source(
    source: &mut Option<Source>,
    owner: &str,
    basis: Basis,
    (field, note): Field,
) -> Result<(), Fault> {
    match source.replace((basis, string(basis.name(), note, "a note")?)) {
        Some(_) => Err(Fault::at(field, format!("`{owner}` has two sources"), "keep one")),
        None => Ok(()),
    }
}

fn whole_number(value: &Spanned<DeValue>) -> Option<u32> {
    let integer = value.get_ref().as_integer()?;
    u32::from_str_radix(integer.as_str(), integer.radix()).ok()
}

fn string(field: &str, value: &Spanned<DeValue>, example: &str) -> Result<String, Fault> {
    value.get_ref().as_str().map(str::to_owned).ok_or_else(|| {
        let help = format!("write it like `{field} = \"{example}\"`");
        Fault::at(value, format!("`{field}` must be a string"), help)
    })
}

pub(super) fn parse_setting(setting: &str, keys: &[Key]) -> Result<(Key, u32), String> {
    let (name, value) = setting
        .split_once('=')
        .ok_or_else(|| format!("`{setting}` is not KEY=VALUE, such as `ld_generic=50`"))?;
    let (key, value) = (parse_name(name.trim(), keys)?, value.trim());
    let cost = value.parse().map_err(|_| format!("{}, not `{value}`", not_a_cost(key)))?;
    Ok((key, cost))
}

/// The one of `keys` that a user named, or a message with the one they may have meant.
pub(crate) fn parse_key(name: &str, keys: &[Key]) -> Result<Key, String> {
    if Key::among(&Key::IN_PROFILE, name).is_some_and(Key::is_guess) {
        return Err(format!("`{name}` is no cost, so no plan pays it; try --set {name}=N"));
    }
    parse_name(name, keys)
}

fn parse_name(name: &str, keys: &[Key]) -> Result<Key, String> {
    let unknown = || format!("unknown cost `{name}`: {}", key_help(name, keys, &[]));
    Key::among(keys, name).ok_or_else(unknown)
}

fn not_a_cost(key: Key) -> String {
    format!("`{}` must be a whole number from 0 to {}", key.name(), u32::MAX)
}

fn key_help(name: &str, keys: &[Key], also_valid: &[&str]) -> String {
    let help = closest_or_all(name, keys.iter().map(|key| key.name()).collect(), also_valid);
    format!("{help} (a cost that a rule file declares needs that file's --rules)")
}

fn closest_or_all(name: &str, choices: Vec<&str>, also_valid: &[&str]) -> String {
    match diagnostic::suggest(name, choices.iter().chain(also_valid).copied()) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None => format!("expected one of {}", choices.join(", ")),
    }
}
