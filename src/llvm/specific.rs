//! Instructions that only a target with a suffix has, such as sm_90a.

/// How their mnemonics start, which their intrinsics' names hold too, and what to tell the user.
const FAMILIES: [(&str, &str); 3] = [
    ("wgmma.", "`wgmma` needs sm_90a, and no other target has it"),
    ("setmaxnreg.", "`setmaxnreg` needs sm_90a, or a later target that ends in a or f"),
    ("tcgen05.", "`tcgen05` needs sm_100a, or another of its family that ends in a or f"),
];

/// What target is needed, if `text` names such an instruction.
pub(crate) fn target_needed_by(text: &str) -> Option<&'static str> {
    FAMILIES.iter().find(|family| text.contains(family.0)).map(|family| family.1)
}
