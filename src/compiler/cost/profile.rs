//! A profile: every cost, with where its number comes from.

use super::{
    Basis, CostModel, Entries, Entry, Key,
    file::{self, CostFile},
};
use crate::base::{demangle::demangle, diagnostic, files::read_text};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

const BUILT_IN: [(u32, &str); 5] = [
    (75, include_str!("../../../rules/costs/sm_75.toml")),
    (80, include_str!("../../../rules/costs/sm_80.toml")),
    (90, include_str!("../../../rules/costs/sm_90.toml")),
    (100, include_str!("../../../rules/costs/sm_100.toml")),
    (120, include_str!("../../../rules/costs/sm_120.toml")),
];

const DEFAULT_NOTE: &str = "the default of its rule file";

/// It displays as a cost file that reads back to an equal profile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Profile {
    /// Has an entry for every key.
    pub(super) general: Entries,
    /// What differs for one kernel, by its symbol or its demangled name.
    pub sections: BTreeMap<String, Entries>,
}

/// A file and those that it extends, the nearest first, with the built-in profile that they end in.
type Chain = (Vec<(PathBuf, CostFile)>, Option<Profile>);

impl Profile {
    /// The targets that have a built-in profile.
    pub fn targets() -> [u32; BUILT_IN.len()] {
        BUILT_IN.map(|(sm, _)| sm)
    }

    /// The target whose profile stands for `sm`. A generation counts for more than a number, so
    /// that sm_89 gets sm_80's; a tie goes to the older.
    pub fn nearest(sm: u32) -> u32 {
        let distance = |&target: &u32| ((target / 10).abs_diff(sm / 10), target.abs_diff(sm));
        Self::targets().into_iter().min_by_key(distance).expect("there are built-in profiles")
    }

    pub fn for_sm(sm: u32) -> Self {
        Self::built_in(&format!("sm_{}", Self::nearest(sm))).expect("the nearest is built in")
    }

    fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(sm, _)| format!("sm_{sm}") == name)?;
        let file =
            CostFile::parse(name, text, &Key::IN_PROFILE).expect("built-in profiles are valid");
        let parent = file.extends.as_ref().and_then(|parent| Self::built_in(parent.get_ref()));
        Some(parent.unwrap_or_default().changed_by(file))
    }

    pub fn is_built_in(path: &Path) -> bool {
        path.to_str().and_then(Self::built_in).is_some()
    }

    fn changed_by(mut self, file: CostFile) -> Self {
        self.general.extend(file.entries);
        for (kernel, entries) in file.sections {
            self.sections.entry(kernel).or_default().extend(entries);
        }
        self
    }

    /// What `--cost` and `--set` make of the profile of the target `sm`, for rules with these `keys`.
    pub fn new(
        file: Option<&Path>,
        settings: &[String],
        sm: u32,
        keys: &[Key],
    ) -> Result<Self, String> {
        let (files, end) =
            file.map(|path| Self::chain(path, keys)).transpose()?.unwrap_or_default();
        let files = files.into_iter().rev().map(|(_, file)| file);
        let mut profile = files.fold(end.unwrap_or_else(|| Self::for_sm(sm)), Self::changed_by);
        for &key in keys {
            let Err(declaration) = key.place() else { continue };
            let (cost, note) = (declaration.default, DEFAULT_NOTE.into());
            profile.general.entry(key).or_insert(Entry { cost, basis: Basis::Estimated, note });
        }
        for setting in settings {
            let (key, cost) = file::parse_setting(setting, &Key::in_profile_with(keys))?;
            profile.sections.values_mut().for_each(|section| drop(section.remove(&key)));
            let note = "set with --set".into();
            profile.set(key, Entry { cost, basis: Basis::Estimated, note });
        }
        Ok(profile)
    }

    /// The files that `--cost path` reads.
    pub fn files(path: &Path, keys: &[Key]) -> Result<Vec<PathBuf>, String> {
        Ok(Self::chain(path, keys)?.0.into_iter().map(|(path, _)| path).collect())
    }

    /// `path` may also be the name of a built-in profile.
    fn chain(path: &Path, keys: &[Key]) -> Result<Chain, String> {
        if let Some(profile) = path.to_str().and_then(Self::built_in) {
            return Ok((Vec::new(), Some(profile)));
        }
        let mut text = read_text(path)?;
        let mut path = path.to_owned();
        let mut visited = vec![identity(&path)];
        let mut files = Vec::new();
        loop {
            let name = path.display().to_string();
            let mut file = CostFile::parse(&name, &text, &Key::in_profile_with(keys))?;
            let parent = file.extends.take();
            files.push((path.clone(), file));
            let Some(parent) = parent else { return Ok((files, None)) };
            if let Some(profile) = Self::built_in(parent.get_ref()) {
                return Ok((files, Some(profile)));
            }
            let fault = |message: &str, help: &str| {
                diagnostic::render(&name, &text, parent.span(), message, Some(help))
            };
            path.set_file_name(parent.get_ref());
            if visited.contains(&identity(&path)) {
                let message = format!("{} extends itself", path.display());
                return Err(fault(&message, "this `extends` closes the cycle"));
            }
            visited.push(identity(&path));
            text = read_text(&path).map_err(|message| fault(&message, &extends_help()))?;
        }
    }

    /// The general entry.
    pub fn get(&self, key: Key) -> &Entry {
        &self.general[&key]
    }

    pub fn set(&mut self, key: Key, entry: Entry) {
        self.general.insert(key, entry);
    }

    pub fn model(&self) -> CostModel {
        let with = |mut model: CostModel, entries: &Entries| {
            entries.iter().for_each(|(&key, entry)| model.set(key, entry.cost));
            model
        };
        let general = with(CostModel::default(), &self.general);
        let section = |name: &String| {
            // A symbol's section changes that of the name which it shares with its overloads.
            let layers = [&demangle(name), name].map(|name| self.sections.get(name));
            (name.clone(), layers.into_iter().flatten().fold(general.clone(), with))
        };
        let mut model = general.clone();
        model.sections = self.sections.keys().map(section).collect();
        model
    }

    /// A sentence for each section that is for none of these kernels.
    pub fn stray_sections(&self, symbols: &[String]) -> Vec<String> {
        let names = symbols.iter().flat_map(|symbol| [demangle(symbol), symbol.clone()]);
        let names = Vec::from_iter(names.take_while(|_| !self.sections.is_empty()));
        let stray = self.sections.keys().filter(|&section| !names.contains(section));
        Vec::from_iter(stray.map(|section| {
            let close = diagnostic::suggest(section, names.iter().map(String::as_str));
            let hint = close.map(|it| format!("; did you mean `{}`?", it.escape_debug()));
            let (section, hint) = (section.escape_debug(), hint.unwrap_or_default());
            format!("the section for `{section}` matches no kernel of the program{hint}")
        }))
    }

    /// A sentence for each cost in a table `declared` that looks like a slip for one of `keys`.
    /// Any other that is none of them is taken to be for rules that are not loaded.
    pub fn likely_slips(&self, keys: &[Key]) -> Vec<String> {
        let tables = || self.sections.values().chain([&self.general]);
        let is_set = |key: &&Key| {
            tables().filter_map(|table| table.get(key)).any(|entry| entry.note != DEFAULT_NOTE)
        };
        let unset = keys.iter().filter(|key| key.place().is_err()).filter(|key| !is_set(key));
        let unknown = BTreeSet::from_iter(tables().flat_map(Entries::keys));
        let unknown = unknown.into_iter().filter(|key| key.place().is_err() && !keys.contains(key));
        Vec::from_iter(unknown.filter_map(|key| {
            let close = diagnostic::suggest(key.name(), unset.clone().map(|key| key.name()))?;
            let name = key.name().escape_debug();
            Some(format!("no loaded rule file declares `{name}`; did you mean `{close}`?"))
        }))
    }
}

#[cfg(test)]
impl CostModel {
    /// The built-in profile nearest to a target.
    pub fn for_sm(sm: u32) -> Self {
        Profile::for_sm(sm).model()
    }
}

/// The same for all names of one file. A pipe has no canonical name, and keeps its own.
fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn extends_help() -> String {
    let names = Profile::targets().map(|sm| format!("sm_{sm}")).join(", ");
    format!("`extends` names a file, relative to this one, or one of {names}")
}
