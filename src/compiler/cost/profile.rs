//! A profile: every cost, with where its number comes from.

use super::{
    Basis, CostModel, Entry, Key,
    file::{self, CostFile},
};
use crate::base::{diagnostic, files::read_text};
use std::{
    collections::BTreeMap,
    fmt, fs,
    path::{Path, PathBuf},
};

const BUILT_IN: [(u32, &str); 5] = [
    (75, include_str!("../../../rules/costs/sm_75.toml")),
    (80, include_str!("../../../rules/costs/sm_80.toml")),
    (90, include_str!("../../../rules/costs/sm_90.toml")),
    (100, include_str!("../../../rules/costs/sm_100.toml")),
    (120, include_str!("../../../rules/costs/sm_120.toml")),
];

/// Has an entry for every key. It displays as a cost file that reads back to an equal profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Profile(BTreeMap<Key, Entry>);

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
        let parent = file.extends.and_then(|parent| Self::built_in(parent.get_ref()));
        let mut profile = parent.unwrap_or(Self(BTreeMap::new()));
        profile.0.extend(file.entries);
        Some(profile)
    }

    /// What `--cost` and `--set` make of the profile of the target `sm`, for rules with these `keys`.
    pub fn new(
        file: Option<&Path>,
        settings: &[String],
        sm: u32,
        keys: &[Key],
    ) -> Result<Self, String> {
        let declared = keys.iter().filter_map(|&key| Some((key, key.place().err()?.default)));
        let keys =
            Vec::from_iter(Key::IN_PROFILE.into_iter().chain(declared.clone().map(|it| it.0)));
        let mut profile = match file {
            Some(path) => Self::load(path, sm, &keys)?,
            None => Self::for_sm(sm),
        };
        for (key, cost) in declared {
            let note = "the default of its rule file".into();
            profile.0.entry(key).or_insert(Entry { cost, basis: Basis::Estimated, note });
        }
        for setting in settings {
            let (key, cost) = file::parse_setting(setting, &keys)?;
            profile
                .set(key, Entry { cost, basis: Basis::Estimated, note: "set with --set".into() });
        }
        Ok(profile)
    }

    /// Reads a file, or a built-in profile by name. A chain of `extends` that ends in a file gets
    /// its remaining costs from the target `sm`.
    fn load(path: &Path, sm: u32, keys: &[Key]) -> Result<Self, String> {
        if let Some(profile) = path.to_str().and_then(Self::built_in) {
            return Ok(profile);
        }
        let mut text = read_text(path)?;
        let mut path = path.to_owned();
        let mut visited = vec![identity(&path)];
        let mut layers = Vec::new();
        let mut profile = loop {
            let name = path.display().to_string();
            let file = CostFile::parse(&name, &text, keys)?;
            layers.push(file.entries);
            let Some(parent) = file.extends else { break Self::for_sm(sm) };
            if let Some(profile) = Self::built_in(parent.get_ref()) {
                break profile;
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
        };
        profile.0.extend(layers.into_iter().rev().flatten());
        Ok(profile)
    }

    pub fn get(&self, key: Key) -> &Entry {
        &self.0[&key]
    }

    pub fn set(&mut self, key: Key, entry: Entry) {
        self.0.insert(key, entry);
    }

    pub fn model(&self) -> CostModel {
        let mut model = CostModel::default();
        self.0.iter().for_each(|(&key, entry)| model.set(key, entry.cost));
        model
    }
}

#[cfg(test)]
impl CostModel {
    /// The built-in profile nearest to a target.
    pub fn for_sm(sm: u32) -> Self {
        Profile::for_sm(sm).model()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "version = {}", file::VERSION)?;
        let mut in_table = false;
        for (key, Entry { cost, basis, note }) in &self.0 {
            if key.place().is_err() && !std::mem::replace(&mut in_table, true) {
                writeln!(out, "\n[declared]")?;
            }
            let (name, note) = (toml_key(key.name()), toml::Value::from(note.as_str()));
            writeln!(out, "\n# {}", key.meaning().replace(char::is_control, " "))?;
            writeln!(out, "{name} = {{ cost = {cost}, {} = {note} }}", basis.name())?;
        }
        Ok(())
    }
}

/// The name bare where TOML allows it, and else in quotes.
fn toml_key(name: &str) -> String {
    let line = toml::Table::from_iter([(name.into(), 0.into())]).to_string();
    line.trim_end().trim_end_matches(" = 0").into()
}

/// The same for all names of one file. A pipe has no canonical name, and keeps its own.
fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn extends_help() -> String {
    let names = Profile::targets().map(|sm| format!("sm_{sm}")).join(", ");
    format!("`extends` names a file, relative to this one, or one of {names}")
}
