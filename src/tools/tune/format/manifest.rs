//! A kit's `manifest.json`: which kernels to time, and how to launch them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) const FILE_NAME: &str = "manifest.json";
const FORMAT: &str = "ptxsat-kit";
const VERSION: u32 = 1;
/// The most bytes of parameters that any GPU takes.
const PARAMETER_LIMIT: usize = 32_764;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: String,
    #[serde(default = "super::first_version")]
    version: u32,
    /// The target of the PTX.
    pub arch: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub declared: DeclaredCosts,
    pub groups: Vec<Group>,
}

/// By name, so that the fit needs no rule file.
pub(crate) type DeclaredCosts = BTreeMap<String, DeclaredCost>;

/// A cost that a rule file declares.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DeclaredCost {
    pub meaning: String,
    pub default: u32,
    /// The cost of the plain access that its instruction equals.
    pub in_place_of: String,
}

/// Versions of one kernel. Under the same launch they must all write the same memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Group {
    pub name: String,
    pub kind: Kind,
    /// Nobody knows that this works, so a failure is a finding and does not fail the run.
    #[serde(default)]
    pub experimental: bool,
    pub launch: KitLaunch,
    /// The others are compared with the first.
    pub versions: Vec<KitVersion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    /// A probe on one warp, where each instruction waits for the one before.
    Latency,
    /// A probe that fills the GPU.
    Throughput,
    /// A user's kernel that fills the GPU, as stock LLVM and as our plans compile it.
    Kernel,
}

/// How often one thread pays each cost, by the cost's name.
pub(crate) type Counts = BTreeMap<String, f64>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KitVersion {
    pub name: String,
    /// The PTX file, relative to the kit. Groups may share one.
    pub ptx: String,
    pub entry: String,
    /// Absent where the cost model has no words for what is timed.
    pub counts: Option<Counts>,
    /// For a plan of a user's kernel: the whole profile under which it was compiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub costs: Option<Costs>,
}

pub(crate) type Costs = BTreeMap<String, u32>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KitLaunch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory.
    #[serde(default)]
    pub shared_bytes: u32,
    /// One for each kernel parameter, of exactly its size.
    pub arguments: Vec<Contents>,
    pub buffers: Vec<Buffer>,
}

/// An allocation in global memory. It is set to its contents before every launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Buffer {
    #[serde(flatten)]
    pub contents: Contents,
    /// Versions may leave different bytes here.
    #[serde(default)]
    pub scratch: bool,
}

/// Bytes: first the fill, then the patches over it, then the pointers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub size: usize,
    #[serde(default)]
    pub fill: Fill,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pointers: Vec<PointerSlot>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fill {
    #[default]
    Zero,
    /// Random integers of `width` bytes, from 0 to `max`.
    Integers { seed: u64, width: usize, max: u64 },
    /// Random floats of `width` bytes (4 or 8), from 0 up to 1.
    Floats { seed: u64, width: usize },
    /// 32-bit words, each the offset of the word that lies `stride` bytes further round.
    Ring { stride: u32 },
    /// These bytes, over and over.
    Repeat(#[serde(with = "hex")] Vec<u8>),
}

impl Fill {
    /// A fill that begins with `bytes` and goes on repeating them.
    pub fn repeating(mut bytes: &[u8]) -> Self {
        if bytes.iter().all(|&byte| byte == 0) {
            return Self::Zero;
        }
        while let (first, second) = bytes.split_at(bytes.len() / 2)
            && first == second
        {
            bytes = first;
        }
        Self::Repeat(bytes.into())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Patch {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

/// Eight bytes at `offset` that hold the address of byte `target` of a buffer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct PointerSlot {
    pub offset: usize,
    /// An index into the launch's buffers.
    pub buffer: usize,
    #[serde(default)]
    pub target: usize,
    /// For an array: the same pointer recurs every so many bytes, as long as it fits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub every: Option<usize>,
}

impl Manifest {
    pub fn new(arch: &str, groups: Vec<Group>) -> Self {
        let declared = DeclaredCosts::new();
        Self { format: FORMAT.into(), version: VERSION, arch: arch.into(), declared, groups }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let manifest: Self = super::parse(text, FORMAT, VERSION)?;
        manifest.validate()?;
        Ok(manifest)
    }

    /// Whether the text is a manifest of any version.
    pub fn is_one(text: &str) -> bool {
        serde_json::from_str::<serde_json::Value>(text).is_ok_and(|json| json["format"] == FORMAT)
    }

    /// Checks that every launch can be laid out.
    pub fn validate(&self) -> Result<(), String> {
        require(!self.groups.is_empty(), "the kit has no groups")?;
        self.groups.iter().try_for_each(|group| {
            require(!group.versions.is_empty(), "it has no versions")
                .and_then(|()| group.launch.validate())
                .map_err(|fault| format!("group `{}`: {fault}", group.name))
        })
    }
}

impl KitLaunch {
    fn validate(&self) -> Result<(), String> {
        require(!self.grid.contains(&0) && !self.block.contains(&0), "it launches no threads")?;
        let sizes = self.arguments.iter().map(|argument| argument.size);
        let fit = sizes.fold(0, usize::saturating_add) <= PARAMETER_LIMIT;
        require(fit, "its arguments are larger than any GPU takes")?;
        let arguments = self.arguments.iter().enumerate().map(|(n, it)| ("argument", n, it));
        let buffers = self.buffers.iter().enumerate().map(|(n, it)| ("buffer", n, &it.contents));
        arguments.chain(buffers).try_for_each(|(what, index, contents)| {
            contents.validate(&self.buffers).map_err(|fault| format!("{what} {index}: {fault}"))
        })
    }
}

impl Contents {
    pub fn literal(bytes: &[u8]) -> Self {
        let patches = vec![Patch { offset: 0, bytes: bytes.into() }];
        Self { size: bytes.len(), patches, ..Self::default() }
    }

    /// The address of the start of a buffer.
    pub fn pointer(buffer: usize) -> Self {
        let pointers = vec![PointerSlot { offset: 0, buffer, target: 0, every: None }];
        Self { size: 8, pointers, ..Self::default() }
    }

    fn validate(&self, buffers: &[Buffer]) -> Result<(), String> {
        let fits = |offset: usize, size| offset <= self.size && size <= self.size - offset;
        require(self.size > 0, "it is empty")?;
        match self.fill {
            Fill::Integers { width, .. } => require((1..=8).contains(&width), "width is not 1-8")?,
            Fill::Floats { width, .. } => require(matches!(width, 4 | 8), "width is not 4 or 8")?,
            Fill::Repeat(ref bytes) => require(!bytes.is_empty(), "it repeats no bytes")?,
            Fill::Zero | Fill::Ring { .. } => {}
        }
        for patch in &self.patches {
            require(fits(patch.offset, patch.bytes.len()), "a patch lies outside it")?;
        }
        for slot in &self.pointers {
            require(fits(slot.offset, 8), "a pointer slot lies outside it")?;
            require(slot.every.is_none_or(|every| every >= 8), "its pointer slots overlap")?;
            let buffer = buffers.get(slot.buffer).ok_or("a pointer names no buffer")?;
            require(slot.target <= buffer.contents.size, "a pointer points past its buffer")?;
        }
        Ok(())
    }
}

fn require(condition: bool, fault: &str) -> Result<(), String> {
    if condition { Ok(()) } else { Err(fault.into()) }
}
