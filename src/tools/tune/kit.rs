//! A kit: PTX files, and the manifest that tells `ptxsat-gpu` how to run them.

use super::format::manifest::{Counts, Group, KitVersion, Manifest};
use crate::compiler::{cost::Key, target::Target};
use std::collections::BTreeMap;

pub(crate) struct Kit {
    pub manifest: Manifest,
    /// The PTX, by file name.
    pub files: BTreeMap<String, String>,
}

impl Kit {
    pub fn new(target: &Target) -> Self {
        Self { manifest: Manifest::new(&target.arch, Vec::new()), files: BTreeMap::new() }
    }

    /// Adds `STEM.ptx`, and returns the version that runs `entry` from it. Versions may share a
    /// file; a different file with a taken stem gets a number.
    pub fn add_version(
        &mut self,
        name: &str,
        stem: &str,
        ptx: String,
        entry: &str,
        counts: Option<&[(Key, f64)]>,
    ) -> KitVersion {
        let stem: String = stem
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' })
            .take(100)
            .collect();
        let file = std::iter::once(format!("{stem}.ptx"))
            .chain((2..).map(|number| format!("{stem}-{number}.ptx")))
            .find(|file| self.files.get(file).is_none_or(|taken| *taken == ptx))
            .expect("there is always another number");
        self.files.insert(file.clone(), ptx);
        let counts = counts.map(totals);
        KitVersion { name: name.into(), ptx: file, entry: entry.into(), counts, costs: None }
    }

    pub fn add_group(&mut self, group: Group) {
        self.manifest.groups.push(group);
    }

    pub fn manifest_json(&self) -> Result<String, String> {
        self.manifest.validate()?;
        Ok(serde_json::to_string_pretty(&self.manifest).expect("a manifest is JSON") + "\n")
    }
}

fn totals(counts: &[(Key, f64)]) -> Counts {
    let mut totals = Counts::new();
    for &(key, count) in counts.iter().filter(|&&(_, count)| count != 0.0) {
        *totals.entry(key.name().into()).or_default() += count;
    }
    totals
}
