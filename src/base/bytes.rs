//! Arithmetic on offsets and on ranges of bytes.

use std::ops::Range;

/// Far above any alignment that matters.
const LARGEST_POWER: i64 = 1 << 28;

/// The largest power of two that divides `number`, up to [`LARGEST_POWER`].
pub(crate) fn power_of_two_in(number: i64) -> i64 {
    1 << (number | LARGEST_POWER).trailing_zeros()
}

/// The most bytes that one load or store moves on every GPU.
pub(crate) const WIDEST_ACCESS: u64 = 16;

/// How many of the widest aligned accesses it takes to move `bytes`.
pub(crate) fn accesses(bytes: u64, align: u64) -> u64 {
    let word = align.clamp(1, WIDEST_ACCESS);
    bytes / word + u64::from((bytes % word).count_ones())
}

pub(crate) fn overlap(left: &Range<i64>, right: &Range<i64>) -> bool {
    left.start < right.end && right.start < left.end
}

pub(crate) fn contains(outer: &Range<i64>, inner: &Range<i64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub(crate) fn intersect(left: Range<i64>, right: Range<i64>) -> Range<i64> {
    left.start.max(right.start)..left.end.min(right.end)
}

/// Groups the items that share bytes, directly or through others. Groups come with the bytes that
/// they span, and both groups and items are in the order of their first bytes.
pub(crate) fn merge_overlapping<T>(
    mut items: Vec<T>,
    bytes_of: impl Fn(&T) -> Range<i64>,
) -> Vec<(Range<i64>, Vec<T>)> {
    items.sort_by_key(|item| bytes_of(item).start);
    let mut groups: Vec<(Range<i64>, Vec<T>)> = Vec::new();
    for item in items {
        let bytes = bytes_of(&item);
        match groups.last_mut().filter(|(span, _)| overlap(span, &bytes)) {
            Some((span, members)) => {
                span.end = span.end.max(bytes.end);
                members.push(item);
            }
            None => groups.push((bytes, vec![item])),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_merge_through_a_third_but_not_where_they_only_touch() {
        let groups = merge_overlapping(vec![8..12, 6..8, 1..2, 0..7], Range::clone);
        let members =
            Vec::from_iter(groups.iter().map(|(span, items)| (span.clone(), items.len())));
        assert_eq!(members, [(0..8, 3), (8..12, 1)]);
    }
}
