//! llc's spellings.

use std::ffi::OsString;

/// The long options that llc's users write with one dash.
const ONE_DASH: [&str; 5] = ["-mcpu", "-mattr", "-mtriple", "-march", "-filetype"];

pub(super) fn translate(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut options_ended = false;
    let translate = |argument: OsString| {
        options_ended |= argument == "--";
        let text = argument.to_str().filter(|_| !options_ended).unwrap_or_default();
        let name = text.split('=').next().unwrap_or_default();
        if ONE_DASH.contains(&name) { format!("-{text}").into() } else { argument }
    };
    arguments.map(translate).collect()
}
