//! Launches that the user writes in a file.

use super::{
    launch::{Launch, Pointer, Region, RegionKind},
    program::Program,
    signature::Passing,
};
use crate::base::files;
use crate::compiler::target::Space;
use serde::Deserialize;
use std::{collections::BTreeMap, path::Path};

const VERSION: u32 = 1;
const MOST_BYTES: usize = 64 << 20;
const MOST_BUFFERS: usize = 256;
const MOST_BLOCKS: u64 = 4096;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GivenInputs {
    #[serde(skip)]
    file: String,
    version: Option<u32>,
    #[serde(rename = "launch")]
    launches: Vec<GivenLaunch>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct GivenLaunch {
    kernel: String,
    grid: Vec<u32>,
    block: Vec<u32>,
    arguments: Vec<Vec<Piece>>,
    #[serde(default)]
    buffers: BTreeMap<String, Vec<Piece>>,
    #[serde(default)]
    variables: BTreeMap<String, Vec<Piece>>,
}

/// Pieces follow each other with no padding.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    I8(Vec<i64>),
    I16(Vec<i64>),
    I32(Vec<i64>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Zeros(usize),
    Random(usize),
    Pointer(String),
    PointerInto(String, usize),
}

impl GivenInputs {
    /// With no file, no kernel has a launch.
    pub fn read(file: Option<&Path>) -> Result<Self, String> {
        file.map_or(Ok(Self::default()), |path| {
            Self::parse(&path.display().to_string(), &files::read_text(path)?)
        })
    }

    pub fn parse(file: &str, text: &str) -> Result<Self, String> {
        let inputs: Self = toml::from_str(text).map_err(|error| format!("{file}: {error}"))?;
        match inputs.version.unwrap_or(1) {
            VERSION => Ok(Self { file: file.into(), ..inputs }),
            other => Err(format!("{file}: version {other} is unknown; the latest is {VERSION}")),
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.launches.iter().map(|launch| launch.kernel.as_str())
    }

    pub(super) fn launches(
        &self,
        kernel: &str,
        program: &Program,
        seed: u64,
    ) -> Result<Vec<Launch>, String> {
        let numbered = self.launches.iter().zip(1..).filter(|(launch, _)| launch.kernel == kernel);
        let build = |(launch, number): (&GivenLaunch, usize)| {
            launch
                .build(program, seed)
                .map_err(|cause| format!("launch {number} of {}: {cause}", self.file))
        };
        numbered.map(build).collect()
    }
}

impl GivenLaunch {
    fn build(&self, program: &Program, seed: u64) -> Result<Launch, String> {
        let (given, wanted) = (self.arguments.len(), program.parameters.len());
        if given != wanted {
            return Err(format!("@{} takes {wanted} arguments, not {given}", self.kernel));
        } else if self.buffers.len() > MOST_BUFFERS {
            return Err(format!("there are over {MOST_BUFFERS} buffers"));
        }
        let mut filler = Filler {
            launch: self,
            word: program.map.word,
            rng: fastrand::Rng::with_seed(seed),
            bytes_left: MOST_BYTES,
        };
        let mut regions = Vec::new();
        for (index, (pieces, parameter)) in
            self.arguments.iter().zip(&program.parameters).enumerate()
        {
            let region =
                filler.region(RegionKind::Argument, pieces, |at| parameter.pointer_at(at))?;
            regions.push(sized(region, parameter.size, &format!("argument {}", index + 1))?);
        }
        for pieces in self.buffers.values() {
            let (space, exclusive, read_only) = (Space::Global, false, false);
            let kind = RegionKind::Buffer { space, exclusive, read_only };
            regions.push(filler.region(kind, pieces, |_| None)?);
        }
        for (name, pieces) in &self.variables {
            let mut variables = program.symbols.variables.iter();
            let variable = (variables.find(|variable| variable.name == *name))
                .ok_or(format!("@{} uses no variable @{name}", self.kernel))?;
            let region = filler.region(RegionKind::Variable(name.clone()), pieces, |_| None)?;
            regions.push(sized(region, variable.bytes.len(), &format!("@{name}"))?);
        }
        let pointers: Vec<_> = regions.iter().flat_map(|region| region.pointers.clone()).collect();
        for pointer in &pointers {
            let buffer = &mut regions[pointer.buffer];
            if pointer.offset > buffer.bytes.len() {
                return Err(format!("offset {} is past the end of its buffer", pointer.offset));
            }
            if let (RegionKind::Buffer { space, .. }, Space::Shared | Space::Const) =
                (&mut buffer.kind, pointer.space)
            {
                *space = pointer.space;
            }
        }
        for (index, parameter) in program.parameters.iter().enumerate() {
            let promises = parameter.promises;
            let own = regions[index].pointers.first().map(|pointer| pointer.buffer);
            let Some(own) = own.filter(|_| parameter.passing == Passing::Value) else { continue };
            let alone = pointers.iter().filter(|other| other.buffer == own).count() == 1;
            if let RegionKind::Buffer { read_only, exclusive, .. } = &mut regions[own].kind {
                // A shared buffer keeps a `noalias` promise for certain only if nothing writes it.
                *read_only |= if alone { promises.read_only } else { promises.no_alias };
                *exclusive = alone && promises.no_alias;
            }
        }
        let grid = dimensions("grid", &self.grid, MOST_BLOCKS)?;
        Ok(Launch { grid, block: dimensions("block", &self.block, 1024)?, regions })
    }
}

fn dimensions(what: &str, sizes: &[u32], most: u64) -> Result<[u32; 3], String> {
    let total = sizes.iter().fold(1u64, |total, &size| total.saturating_mul(size.into()));
    if !(1..=3).contains(&sizes.len()) || !(1..=most).contains(&total) {
        return Err(format!("`{what}` needs one to three sizes with a product from 1 to {most}"));
    }
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

fn sized(region: Region, size: usize, what: &str) -> Result<Region, String> {
    if region.bytes.len() != size {
        return Err(format!("{what} has {size} bytes, but {} are given", region.bytes.len()));
    }
    Ok(region)
}

struct Filler<'a> {
    launch: &'a GivenLaunch,
    word: usize,
    rng: fastrand::Rng,
    bytes_left: usize,
}

impl Filler<'_> {
    /// `declared` gives the space and size of the pointer at an offset, where a type says so.
    fn region(
        &mut self,
        kind: RegionKind,
        pieces: &[Piece],
        declared: impl Fn(usize) -> Option<(Space, usize)>,
    ) -> Result<Region, String> {
        let mut region = Region::new(kind, Vec::new());
        for piece in pieces {
            let at = region.bytes.len();
            let mut pointer = |name: &String, offset| {
                let index = self.launch.buffers.keys().position(|known| known == name);
                let index = index.ok_or(format!("there is no buffer `{name}`"))?;
                let (space, size) = declared(at).unwrap_or((Space::Generic, self.word));
                let buffer = self.launch.arguments.len() + index;
                region.pointers.push(Pointer { at, size, space, buffer, offset });
                Ok::<_, String>(vec![0; size])
            };
            let bytes = match piece {
                Piece::I8(numbers) => integers(numbers, 1)?,
                Piece::I16(numbers) => integers(numbers, 2)?,
                Piece::I32(numbers) => integers(numbers, 4)?,
                Piece::I64(numbers) => integers(numbers, 8)?,
                Piece::F32(numbers) => numbers.iter().flat_map(|it| it.to_le_bytes()).collect(),
                Piece::F64(numbers) => numbers.iter().flat_map(|it| it.to_le_bytes()).collect(),
                Piece::Zeros(size) => vec![0; (*size).min(MOST_BYTES + 1)],
                Piece::Random(size) => {
                    let mut bytes = vec![0; (*size).min(MOST_BYTES + 1)];
                    self.rng.fill(&mut bytes);
                    bytes
                }
                Piece::Pointer(name) => pointer(name, 0)?,
                Piece::PointerInto(name, offset) => pointer(name, *offset)?,
            };
            self.bytes_left = (self.bytes_left.checked_sub(bytes.len()))
                .ok_or(format!("it has over {} MiB of data", MOST_BYTES >> 20))?;
            region.bytes.extend(bytes);
        }
        Ok(region)
    }
}

/// Signed or unsigned.
fn integers(numbers: &[i64], size: usize) -> Result<Vec<u8>, String> {
    let bits = 8 * size;
    let range = -(1i128 << (bits - 1))..1 << bits;
    match numbers.iter().find(|&&number| !range.contains(&number.into())) {
        Some(number) => Err(format!("{number} does not fit in an i{bits}")),
        None => Ok(numbers.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect()),
    }
}
