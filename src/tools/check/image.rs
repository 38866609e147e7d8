//! All that a run needs to know of a kernel, whichever way its code is executed.

use super::{
    address::AddressMap,
    signature::Parameter,
    site::{Role, Site},
    symbols::Symbols,
};

pub(super) struct Image {
    pub role: Role,
    pub sites: Vec<Site>,
    pub map: AddressMap,
    pub symbols: Symbols,
    pub parameters: Vec<Parameter>,
    /// From `reqntid`, and the product of `maxntid`.
    pub required_block: Option<[u32; 3]>,
    pub most_threads: u32,
}

impl Image {
    /// The size and alignment of each parameter.
    pub fn parameter_layout(&self) -> impl Iterator<Item = (u64, u64)> {
        self.parameters.iter().map(|parameter| (parameter.size as u64, parameter.align))
    }
}
