//! The two files that pass between `ptxsat` and `ptxsat-gpu`.
//!
//! Both programs compile this module, so it must use nothing else of the library: that would link
//! the runner to LLVM.

pub(crate) mod manifest;
pub(crate) mod measurements;

use serde::{Deserialize, de::DeserializeOwned};

/// Of a file that names none.
fn first_version() -> u32 {
    1
}

/// Parses a JSON file whose `format` and `version` must be the given ones.
fn parse<T: DeserializeOwned>(text: &str, format: &str, version: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct Header {
        format: String,
        #[serde(default = "first_version")]
        version: u32,
    }
    let invalid = |error| format!("not a valid {format} file: {error}");
    let header: Header = serde_json::from_str(text).map_err(invalid)?;
    if header.format != format {
        return Err(format!("expected a {format} file, found a {} file", header.format));
    }
    if header.version != version {
        return Err(format!("this program reads version {version}, not {}", header.version));
    }
    serde_json::from_str(text).map_err(invalid)
}
