//! Picks places, down through members, elements and pointers, and reads and writes them.

use super::{
    types::{Form, Type},
    writer::{Place, Writer, put},
};
use fastrand::Rng;

impl Place {
    /// The member or element at `index`, or the pointee.
    fn inner(&self, member: usize, index: &str) -> Self {
        let (text, ty) = (&self.text, self.ty.inner()[member].clone());
        let mut inner = Self { ty, ..self.clone() };
        inner.text = match self.ty.form {
            Form::Struct(_) => format!("{text}.f{member}"),
            Form::Input(_) => format!("(*{text})"),
            Form::Output(_) => format!("{text}[THREAD]"),
            _ => format!("{text}[{index}]"),
        };
        if self.ty.is_pointer() {
            let is_output = matches!(self.ty.form, Form::Output(_));
            (inner.writable, inner.is_public, inner.lasts) = (is_output, is_output, true);
        }
        inner
    }

    /// Whether it, or some place within it, fits.
    fn holds(&self, fits: &impl Fn(&Self) -> bool) -> bool {
        fits(self) || (0..self.ty.inner().len()).any(|member| self.inner(member, "").holds(fits))
    }

    /// What holds of a choice between two places of one type.
    pub fn either(&self, other: &Self, text: String) -> Self {
        Self {
            text,
            writable: self.writable && other.writable,
            lasts: self.lasts && other.lasts,
            is_public: self.is_public && other.is_public,
            ..self.clone()
        }
    }

    /// Its type, as a pointer or reference to it must spell it.
    pub fn qualified_type(&self) -> String {
        format!("{}{}", if self.writable { "" } else { "const " }, self.ty.name)
    }

    fn is_number(&self) -> bool {
        self.ty.inner().is_empty()
    }

    pub fn is_compound(&self) -> bool {
        !self.is_number() && !self.ty.is_pointer()
    }
}

impl Writer<'_> {
    pub fn pick(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let salt = self.dice.u64(..);
        let roots = self.places.iter().filter(|root| root.holds(&fits));
        let root = roots.max_by_key(|root| Rng::with_seed(root.id ^ salt).u64(..))?.clone();
        self.within(&root, fits)
    }

    /// Another place of the same type: from another variable, if there is one.
    pub fn twin_of(&mut self, place: &Place, writable: bool) -> Option<Place> {
        let fits = |other: &Place| other.ty.name == place.ty.name && other.writable >= writable;
        self.pick(|other| fits(other) && other.id != place.id).or_else(|| self.pick(fits))
    }

    fn within(&mut self, root: &Place, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let mut place = root.clone();
        loop {
            let members = 0..place.ty.inner().len();
            let members = Vec::from_iter(members.filter(|&it| place.inner(it, "").holds(&fits)));
            if fits(&place) && (members.is_empty() || !self.dice.one_in(3)) {
                return Some(place);
            }
            let member = self.dice.choice(members)?;
            let index = match place.ty.form {
                Form::Array(_, count) => self.index(count),
                _ => String::new(),
            };
            place = place.inner(member, &index);
        }
    }

    fn lvalue(&mut self, place: &Place) -> String {
        let Form::Packed(members) = place.ty.form else { return place.text.clone() };
        let member = self.dice.any(members).replace('#', &self.number());
        format!("{}.{member}", place.text)
    }

    /// Reads a number somewhere in a place.
    pub fn read(&mut self, root: &Place) -> Option<()> {
        let place = self.within(root, Place::is_number)?;
        let (lvalue, Type { name, form, .. }) = (self.lvalue(&place), &*place.ty);
        let value = match form {
            Form::Float => format!("__builtin_bit_cast(unsigned, {lvalue})"),
            Form::Integer if self.dice.one_in(24) => format!("*(const volatile {name} *)&{lvalue}"),
            _ => lvalue,
        };
        self.observe(&value);
        Some(())
    }

    /// Writes a number somewhere in a place, and mostly reads the place again.
    pub fn write(&mut self, root: &Place) -> Option<()> {
        let place = self.within(root, |place| place.writable && place.is_number())?;
        let (lvalue, number) = (self.lvalue(&place), self.number());
        match place.ty.form {
            Form::Float => put!(self, "{lvalue} = (float)({number} & 255);"),
            _ => {
                let operator = self.dice.any(&["=", "=", "+=", "^="]);
                put!(self, "{lvalue} {operator} {number} ^ {}u;", self.dice.u32(..));
            }
        }
        self.part(|writer| writer.read(root));
        Some(())
    }

    /// Reads or writes a place that is new.
    pub fn touch(&mut self, place: &Place) {
        self.part(|writer| writer.dice.one_in(3).then(|| writer.write(place)));
        self.part(|writer| writer.read(place));
    }

    pub fn keep(&mut self, place: Place) {
        let place = Place { id: self.dice.u64(..), ..place };
        self.touch(&place);
        self.places.push(place);
    }
}
