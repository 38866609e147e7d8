//! PTX's types, and a mnemonic taken apart.

use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Format {
    Half,
    Brain,
    Single,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    /// Untyped bits and predicates too.
    Unsigned,
    Signed,
    Float(Format),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Type {
    pub kind: Kind,
    /// Of one lane.
    pub bits: u32,
    /// Whether it has two lanes, as `f16x2` does.
    pub packed: bool,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        let (name, packed) = name.strip_suffix("x2").map_or((name, false), |lane| (lane, true));
        let (kind, bits) = match name {
            "pred" => (Kind::Unsigned, 1),
            "f16" => (Kind::Float(Format::Half), 16),
            "bf16" => (Kind::Float(Format::Brain), 16),
            "f32" => (Kind::Float(Format::Single), 32),
            "f64" => (Kind::Float(Format::Double), 64),
            _ => match name.split_at_checked(1)? {
                ("b" | "u", bits @ ("8" | "16" | "32" | "64")) => {
                    (Kind::Unsigned, bits.parse().ok()?)
                }
                ("s", bits @ ("8" | "16" | "32" | "64")) => (Kind::Signed, bits.parse().ok()?),
                _ => return None,
            },
        };
        Some(Self { kind, bits, packed }).filter(|ty| ty.width() <= 64)
    }

    pub fn unsigned(bits: u32) -> Self {
        Self { kind: Kind::Unsigned, bits, packed: false }
    }

    pub fn lane(self) -> Self {
        Self { packed: false, ..self }
    }

    pub fn width(self) -> u32 {
        self.bits << u32::from(self.packed)
    }

    pub fn bytes(self) -> u64 {
        self.width().div_ceil(8).into()
    }

    pub fn format(self) -> Option<Format> {
        if let Kind::Float(format) = self.kind { Some(format) } else { None }
    }

    /// The number that the low bits of a register stand for.
    pub fn read(self, register: u64) -> i128 {
        let unused = 64 - self.width();
        match self.kind {
            Kind::Signed => (((register << unused) as i64) >> unused).into(),
            _ => (register << unused >> unused).into(),
        }
    }

    /// The nearest number that the type holds.
    pub fn saturate(self, number: i128) -> u64 {
        let least = if self.kind == Kind::Signed { -1 << (self.bits - 1) } else { 0 };
        number.clamp(least, least + (1 << self.bits) - 1) as u64
    }
}

pub(super) fn low_bits(value: u64, bits: u32) -> u64 {
    value & u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

/// Decoding takes out each modifier that it understands. One that is left makes the whole
/// instruction unknown.
pub(super) struct Mnemonic<'a> {
    pub name: &'a str,
    pub types: SmallVec<[Type; 2]>,
    modifiers: SmallVec<[&'a str; 4]>,
}

impl<'a> Mnemonic<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parts = text.split('.');
        let mut mnemonic = Self {
            name: parts.next().unwrap_or(text),
            types: SmallVec::new(),
            modifiers: SmallVec::new(),
        };
        for part in parts {
            match Type::named(part) {
                Some(ty) => mnemonic.types.push(ty),
                None => mnemonic.modifiers.push(part),
            }
        }
        mnemonic
    }

    /// Takes out the first modifier that `read` accepts.
    pub fn find<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) =
            self.modifiers.iter().enumerate().find_map(|(index, it)| Some((index, read(it)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    pub fn one_of(&mut self, names: &[&str]) -> Option<&'a str> {
        self.find(|modifier| names.contains(&modifier).then_some(modifier))
    }

    pub fn has(&mut self, name: &str) -> bool {
        self.one_of(&[name]).is_some()
    }

    pub fn ignore(&mut self, is_ignored: impl Fn(&str) -> bool) {
        self.modifiers.retain(|modifier| !is_ignored(modifier));
    }

    pub fn is_understood(&self) -> bool {
        self.modifiers.is_empty()
    }
}
