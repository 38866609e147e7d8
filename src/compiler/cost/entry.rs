//! One cost, with where its number comes from.

/// How a number came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Measured,
    Published,
    Counted,
    Estimated,
}

impl Basis {
    pub const ALL: [Self; 4] = [Self::Measured, Self::Published, Self::Counted, Self::Estimated];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|basis| basis.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Published => "published",
            Self::Counted => "counted",
            Self::Estimated => "estimated",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub cost: u32,
    pub basis: Basis,
    /// The card, the publication, the SASS or the reasoning.
    pub note: String,
}
