//! A profile as a cost file.

use super::{Entries, Entry, Profile, file};
use crate::base::demangle::demangle;
use std::fmt::{self, Formatter};

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "version = {}", file::VERSION)?;
        table(out, &self.general, None)?;
        for (kernel, entries) in &self.sections {
            writeln!(out)?;
            if demangle(kernel) != *kernel {
                comment(out, &demangle(kernel))?;
            }
            table(out, entries, Some(&format!("kernel.{}", toml_key(kernel))))?;
        }
        Ok(())
    }
}

/// The general costs come with their meanings, and a `section` as briefly as it can.
fn table(out: &mut Formatter, entries: &Entries, section: Option<&str>) -> fmt::Result {
    let shared = section.and(entries.values().next()).map(source);
    section.iter().try_for_each(|section| writeln!(out, "[{section}]"))?;
    shared.iter().try_for_each(|source| writeln!(out, "{source}"))?;
    let mut in_declared = false;
    // Declared keys sort last.
    for (key, entry) in entries {
        if key.place().is_err() && !std::mem::replace(&mut in_declared, true) {
            writeln!(out, "\n[{}declared]", section.map_or(String::new(), |it| format!("{it}.")))?;
        }
        if section.is_none() {
            writeln!(out)?;
            comment(out, key.meaning())?;
        }
        let (name, cost, source) = (toml_key(key.name()), entry.cost, source(entry));
        match Some(&source) == shared.as_ref() {
            true => writeln!(out, "{name} = {cost}")?,
            false => writeln!(out, "{name} = {{ cost = {cost}, {source} }}")?,
        }
    }
    Ok(())
}

fn source(Entry { basis, note, .. }: &Entry) -> String {
    format!("{} = {}", basis.name(), toml::Value::from(note.as_str()))
}

fn comment(out: &mut Formatter, text: &str) -> fmt::Result {
    writeln!(out, "# {}", text.replace(char::is_control, " "))
}

/// The name bare where TOML allows it, and else in quotes.
fn toml_key(name: &str) -> String {
    let line = toml::Table::from_iter([(name.into(), 0.into())]).to_string();
    line.trim_end().trim_end_matches(" = 0").into()
}
