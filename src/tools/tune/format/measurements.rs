//! What `ptxsat-gpu` writes and `ptxsat cost fit` reads. It needs no kit beside it.

use serde::{Deserialize, Serialize};

use super::manifest::{Counts, Kind};

/// Where they go in a kit, unless told otherwise.
pub(crate) const FILE_NAME: &str = "measurements.json";
const FORMAT: &str = "ptxsat-measurements";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measurements {
    format: String,
    version: u32,
    pub card: Card,
    /// The target of the kit's PTX, which may be older than the card.
    pub arch: String,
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
    /// Why there are no timings: a fault, a time-out, or versions that disagree.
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
    pub counts: Option<Counts>,
    pub median_ns: f64,
    /// In the order taken.
    pub samples_ns: Vec<f64>,
}

impl Measurements {
    pub fn new(card: Card, arch: &str, groups: Vec<TimedGroup>) -> Self {
        Self { format: FORMAT.into(), version: VERSION, card, arch: arch.into(), groups }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        super::parse(text, FORMAT, VERSION)
    }
}
