//! Disjoint sets of indices. Each index names another in its set, and a set's leader names itself.

/// The leader of the set that `member` is in. Shortens the way there.
pub(crate) fn leader<I: Copy + Eq + Into<usize>>(leaders: &mut [I], mut member: I) -> I {
    while leaders[member.into()] != member {
        leaders[member.into()] = leaders[leaders[member.into()].into()];
        member = leaders[member.into()];
    }
    member
}
