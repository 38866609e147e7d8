//! What `ptxsat-gpu` writes and `ptxsat cost fit` reads. It needs no kit beside it.

use serde::{Deserialize, Serialize};

use super::manifest::{Costs, Counts, DeclaredCosts, Kind, Manifest};

/// Where they go in a kit, unless told otherwise.
pub(crate) const FILE_NAME: &str = "measurements.json";
const FORMAT: &str = "ptxsat-measurements";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measurements {
    format: String,
    #[serde(default = "super::first_version")]
    version: u32,
    pub card: Card,
    /// The target of the kit's PTX, which may be older than the card.
    pub arch: String,
    #[serde(default, skip_serializing_if = "DeclaredCosts::is_empty")]
    pub declared: DeclaredCosts,
    pub groups: Vec<TimedGroup>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Card {
    pub name: String,
    pub driver: String,
    /// 90 for compute capability 9.0.
    pub sm: u32,
    pub multiprocessors: u32,
    /// The nominal clock, by which times become cycles.
    pub clock_khz: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TimedGroup {
    pub name: String,
    pub kind: Kind,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Why there are no timings: a fault, a time-out, versions that disagree, or a run cut off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub method: Method,
    pub versions: Vec<Timing>,
}

/// How a group was checked and timed. Older files do not say.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Method {
    /// The launches in a sample, which is their mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<usize>,
    /// How many of the compared bytes a launch changes. With none, the versions agree on nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_bytes: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Timing {
    pub name: String,
    /// The kernel's symbol. Older files have neither this nor `costs`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    pub counts: Option<Counts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub costs: Option<Costs>,
    pub median_ns: f64,
    /// In the order taken.
    pub samples_ns: Vec<f64>,
}

impl Measurements {
    /// What a run of a kit has measured before its first group.
    pub fn new(card: Card, manifest: &Manifest) -> Self {
        let groups = manifest.groups.iter().map(|group| TimedGroup {
            name: group.name.clone(),
            kind: group.kind,
            grid: group.launch.grid,
            block: group.launch.block,
            error: Some("the run was cut off before this group ended".into()),
            method: Method::default(),
            versions: Vec::new(),
        });
        let (arch, declared) = (manifest.arch.clone(), manifest.declared.clone());
        Self {
            format: FORMAT.into(),
            version: VERSION,
            card,
            arch,
            declared,
            groups: groups.collect(),
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        super::parse(text, FORMAT, VERSION)
    }
}
