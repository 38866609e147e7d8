//! What holds for a function wherever it is called.

pub(crate) mod forward;
pub(crate) mod mirror;
pub(crate) mod offsets;
pub(crate) mod origin;
pub(crate) mod range;
pub(crate) mod site;
pub(crate) mod split_slots;
pub(crate) mod spread;
pub(crate) mod storage;
pub(crate) mod summary;
