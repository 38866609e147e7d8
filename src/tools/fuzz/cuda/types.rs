//! Types, and what each holds.

use std::rc::Rc;

/// Two types are the same if their names are.
pub(super) struct Type {
    /// One that stands before a variable's name, so an array's is a typedef.
    pub name: String,
    pub form: Form,
    /// Without padding.
    pub bytes: u64,
}

pub(super) enum Form {
    Integer,
    Float,
    Array(Rc<Type>, u64),
    Struct(Vec<Rc<Type>>),
    /// A union or bit-fields, whose members have no address to take. `#` stands for any number.
    Packed(&'static [&'static str]),
    /// Points to a row that may be read.
    Input(Rc<Type>),
    /// Points to global memory with a row for each thread to write.
    Output(Rc<Type>),
}

impl Type {
    pub fn new(name: &str, form: Form, bytes: u64) -> Rc<Self> {
        Rc::new(Self { name: name.into(), form, bytes })
    }

    pub fn row() -> Rc<Self> {
        Self::new("Row", Form::Array(Self::new("unsigned", Form::Integer, 4), 4), 16)
    }

    /// Those of its members, its elements or its pointee.
    pub fn inner(&self) -> &[Rc<Self>] {
        match &self.form {
            Form::Struct(members) => members,
            Form::Array(inner, _) | Form::Input(inner) | Form::Output(inner) => {
                std::slice::from_ref(inner)
            }
            Form::Integer | Form::Float | Form::Packed(_) => &[],
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.form, Form::Array(..))
    }

    pub fn is_row(&self) -> bool {
        self.name == "Row"
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.form, Form::Input(_) | Form::Output(_))
    }

    pub fn has_pointers(&self) -> bool {
        self.is_pointer() || self.inner().iter().any(|inner| inner.has_pointers())
    }

    /// Whether a copy of it is quick to compile.
    pub fn is_small(&self) -> bool {
        self.bytes <= 160
    }
}
