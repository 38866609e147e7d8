//! The cost model: what each kind of instruction weighs.

mod entry;
mod file;
mod key;
mod model;
mod print;
mod profile;

pub(crate) use entry::{Basis, Entry};
pub(crate) use file::{Entries, parse_key};
pub(crate) use key::Key;
pub(crate) use model::CostModel;
pub(crate) use profile::Profile;

#[cfg(test)]
mod tests;
