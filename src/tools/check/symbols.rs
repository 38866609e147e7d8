//! The addresses of variables and functions, which the reference and the PTX have in common.

use super::{
    address::{AddressMap, WINDOW, barely_aligned},
    external::External,
};
use crate::compiler::{emit::scan::spelling, target::Space};
use crate::llvm::{Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The size given to `extern __shared__` arrays and other variables that state none.
const UNSIZED_BYTES: u64 = 16 << 10;
/// The name of the one variable that all `extern __shared__` arrays are.
pub(super) const DYNAMIC_SHARED: &str = "dynamic shared memory";
/// Variables fill their window up to here. Above come the heap, and from its middle the buffers.
pub(super) const END_OF_VARIABLES: u64 = WINDOW / 16 * 7;

#[derive(Clone)]
pub(super) struct Variable {
    pub name: String,
    pub space: Space,
    /// Generic.
    pub address: u64,
    pub bytes: Vec<u8>,
    pub read_only: bool,
    pub set_by_host: bool,
}

pub(super) struct Declaration {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u64,
    pub is_extern: bool,
    pub read_only: bool,
    pub set_by_host: bool,
}

/// Each plan starts from the symbols of the reference, so that both agree on addresses.
#[derive(Clone, Default)]
pub(super) struct Symbols {
    pub variables: Vec<Variable>,
    /// Those whose address is taken.
    functions: Vec<String>,
}

impl Symbols {
    pub fn function_address(&mut self, map: AddressMap, name: &str) -> u64 {
        let known = self.functions.iter().position(|other| other == name);
        self.functions.extend(known.is_none().then(|| name.into()));
        map.function(known.unwrap_or(self.functions.len() - 1))
    }

    /// Finds or adds a variable, and returns its index.
    pub fn place(&mut self, map: AddressMap, declaration: Declaration) -> Result<usize, String> {
        let Declaration { mut name, space, mut size, mut align, is_extern, .. } = declaration;
        if is_extern && space == Space::Shared {
            (name, size, align) = (DYNAMIC_SHARED.into(), UNSIZED_BYTES, 1024);
        } else if is_extern && size == 0 {
            size = UNSIZED_BYTES;
        }
        if let Some(index) = self.variables.iter().position(|variable| variable.name == name) {
            return Ok(index);
        }
        let address = match self.variables.iter().rfind(|variable| variable.space == space) {
            Some(last) => barely_aligned(last.address + last.bytes.len() as u64 + 4096, align),
            None if space == Space::Global => barely_aligned(map.start(space) + WINDOW / 16, align),
            // On a GPU too, a shared or constant variable may lie at 0.
            None => map.start(space),
        };
        if address.saturating_add(size) > map.start(space) + END_OF_VARIABLES {
            return Err(format!("@{name} is too large"));
        }
        self.variables.push(Variable {
            name,
            space,
            address,
            bytes: vec![0; size as usize],
            read_only: declaration.read_only || space == Space::Const,
            set_by_host: declaration.set_by_host && space != Space::Shared,
        });
        Ok(self.variables.len() - 1)
    }
}

/// What the IR says of a symbol and the PTX does not.
#[derive(Clone)]
pub(super) struct Symbol {
    pub name: String,
    pub read_only: bool,
    pub set_by_host: bool,
    pub external: Option<External>,
}

/// The symbols of a module, by their names in the PTX.
pub(super) type Outline = FxHashMap<String, Symbol>;

pub(super) fn outline(module: &Module) -> Outline {
    let describe = |global: Value| {
        let is_external = global.is_function() && global.is_declaration();
        let symbol = Symbol {
            name: global.name(),
            read_only: global.is_variable() && global.is_constant_variable(),
            set_by_host: global.is_variable() && global.is_set_by_host(),
            external: is_external.then(|| External::of(module.layout(), global)).flatten(),
        };
        (spelling(&symbol.name), symbol)
    };
    module.functions().into_iter().chain(module.variables()).map(describe).collect()
}

/// Adds the mangled names in `ptx` that are the module's own but for their linkage.
pub(super) fn add_spellings(outline: &mut Outline, ptx: &str) {
    let mut known = FxHashMap::default();
    known.extend(outline.iter().map(|(name, symbol)| (without_linkage(name), symbol.clone())));
    let words = ptx.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter));
    for word in FxHashSet::from_iter(words.filter(|word| word.starts_with("_Z"))) {
        if let Some(symbol) = known.get(&without_linkage(word)) {
            outline.entry(word.into()).or_insert_with(|| symbol.clone());
        }
    }
}

/// clang marks a static name with an `L` before its length, and nvcc does not.
fn without_linkage(symbol: &str) -> String {
    let is_mark = |at: usize| symbol[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    let kept = symbol.char_indices().filter(|&(at, letter)| letter != 'L' || !is_mark(at));
    kept.map(|(_, letter)| letter).collect()
}
