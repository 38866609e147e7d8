//! The structs, the kernel's parameters, the variables, and the kernel round its statements.

use super::{
    types::{Form, Type},
    writer::{Place, Writer, put},
};
use std::rc::Rc;

const MOST_THREADS: u32 = 8;
/// The key word, the definition, and the members to access.
const PACKED: [(&str, &str, &[&str]); 3] = [
    (
        "union",
        "Sum whole; unsigned words[2]; unsigned char bytes[8];",
        &["whole", "words[# & 1]", "bytes[# & 7]"],
    ),
    (
        "union",
        "struct { unsigned char tag; unsigned value; } padded; unsigned short halves[4];",
        &["padded.tag", "padded.value", "halves[1]", "halves[# & 3]"],
    ),
    ("struct", "unsigned a : 3, b : 13, c : 16; Sum d : 40;", &["a", "b", "c", "d"]),
];

impl Writer<'_> {
    pub fn kernel(&mut self) -> String {
        for _ in 0..self.dice.u8(1..=2) {
            let ty = self.new_struct(Vec::new());
            self.structs.push(ty);
        }
        let restrict = self.dice.any(&["", "__restrict__ "]);
        let mut parameters = vec![format!("unsigned *{restrict}out")];
        let body = self.function(Vec::new(), |writer| {
            writer.numbers.push("m".into());
            for _ in 0..writer.dice.u8(2..=5) {
                parameters.extend(writer.part(Self::parameter));
            }
            parameters.extend(writer.part(Self::large_parameter).flatten());
            let count = writer.dice.u8(2..=8);
            writer.statements(count);
            put!(writer, "out[THREAD] = sum ^ sum >> 32;");
        });
        format!(
            "extern \"C\" __global__ __launch_bounds__({MOST_THREADS})\n\
             void kernel({}, unsigned n, unsigned m) {body}\n",
            parameters.join(", ")
        )
    }

    fn array_of(&mut self, element: Rc<Type>, count: u64) -> Rc<Type> {
        let (name, bytes) = (self.fresh("A"), element.bytes * count);
        self.declare(&format!("typedef {} {name}[{count}];", element.name));
        Type::new(&name, Form::Array(element, count), bytes)
    }

    fn member_type(&mut self) -> Rc<Type> {
        match self.dice.u8(..16) {
            0..3 => {
                let integers =
                    [("unsigned char", 1), ("unsigned short", 2), ("unsigned", 4), ("Sum", 8)];
                let (name, bytes) = self.dice.any(&integers);
                Type::new(name, Form::Integer, bytes)
            }
            3 => Type::new("float", Form::Float, 4),
            4 | 5 => Type::new("Input", Form::Input(Type::row()), 8),
            6 => Type::new("Output", Form::Output(Type::row()), 8),
            7 | 8 => {
                let (name, (word, definition, members)) = (self.fresh("U"), self.dice.any(&PACKED));
                self.declare(&format!("{word} {name} {{ {definition} }};"));
                Type::new(&name, Form::Packed(members), 8)
            }
            9..12 => {
                let element = self.member_type();
                let count = self.dice.u64(2..=6).min(64 / element.bytes).max(1);
                self.array_of(element, count)
            }
            12 | 13 => {
                let earlier = self.structs.iter().find(|ty| ty.bytes <= 64);
                earlier.cloned().unwrap_or_else(Type::row)
            }
            _ => Type::row(),
        }
    }

    fn new_struct(&mut self, mut members: Vec<Rc<Type>>) -> Rc<Type> {
        for _ in 0..self.dice.u8(1..=4) {
            members.extend(self.part(Self::member_type));
        }
        members.extend(members.is_empty().then(Type::row));
        let name = self.fresh("S");
        // Unlike `alignas`, the attribute may ask for less than the members need.
        let align = match self.dice.one_in(4) {
            true => format!("__attribute__((aligned({}))) ", self.dice.any(&[16, 16, 32, 64])),
            false => String::new(),
        };
        let lines = members.iter().enumerate().map(|(index, ty)| format!(" {} f{index};", ty.name));
        let lines = String::from_iter(lines);
        self.declare(&format!("struct {align}{name} {{{lines} }};"));
        let bytes = members.iter().map(|member| member.bytes).sum();
        Type::new(&name, Form::Struct(members), bytes)
    }

    fn known_struct(&mut self) -> Rc<Type> {
        self.structs[self.dice.usize(..self.structs.len())].clone()
    }

    /// One that may lie where other threads see it.
    fn plain_type(&mut self) -> Rc<Type> {
        Some(self.known_struct()).filter(|ty| !ty.has_pointers()).unwrap_or_else(Type::row)
    }

    fn parameter(&mut self) -> String {
        let (name, restrict) = (self.fresh("a"), self.dice.any(&["", "__restrict__ "]));
        let (place, declaration) = match self.dice.u8(..16) {
            0..9 => {
                let ty = self.known_struct();
                return self.by_value(name, &ty);
            }
            9 | 10 => {
                let place = self.local(format!("{name}[THREAD]"), &Type::row(), true);
                (Place { is_public: true, ..place }, format!("Row *{restrict}{name}"))
            }
            11..15 => {
                // Buffers that may overlap must have one type.
                let ty = if restrict.is_empty() { Type::row() } else { self.plain_type() };
                let text = format!("{name}[{}]", self.dice.any(&["0", "n % 4", "TID"]));
                (self.local(text, &ty, false), format!("const {} *{restrict}{name}", ty.name))
            }
            _ => {
                self.observe(&name);
                self.numbers.push(format!("(unsigned){name}"));
                let bits = format!("unsigned _BitInt({})", self.dice.any(&[4, 12, 24, 40]));
                return format!("{} {name}", self.dice.any(&["bool", "short", &bits, &bits]));
            }
        };
        self.places.push(place);
        declaration
    }

    fn large_parameter(&mut self) -> Option<String> {
        if !self.dice.one_in(12) {
            return None;
        }
        let (name, count) = (self.fresh("a"), self.dice.u64(66..90));
        let rows = self.array_of(Type::row(), count);
        let ty = self.new_struct(vec![rows]);
        Some(self.by_value(name, &ty))
    }

    fn by_value(&mut self, name: String, ty: &Rc<Type>) -> String {
        let qualifier = match self.dice.u8(..5) {
            0 if self.target.has_cvta_param() => "const __grid_constant__ ",
            1 => "const ",
            _ => "",
        };
        let declaration = format!("{qualifier}{} {name}", ty.name);
        let place = self.local(name, ty, qualifier.is_empty());
        self.places.push(place);
        declaration
    }

    /// One that the host fills, and no thread writes.
    pub fn host_variable(&mut self) -> Option<()> {
        let (name, ty) = (self.fresh("g"), self.plain_type());
        let space = self.dice.any(&["__constant__", "__constant__", "__device__"]);
        self.declare(&format!("{space} {} {name};", ty.name));
        let place = self.local(name, &ty, false);
        self.keep(Place { lasts: true, ..place });
        Some(())
    }

    /// An element for each thread, which its neighbour may read between two barriers.
    pub fn shared_variable(&mut self) -> Option<()> {
        let source =
            self.pick(|it| it.is_compound() && it.ty.is_small() && !it.ty.has_pointers())?;
        let (name, ty) = (self.fresh("s"), &source.ty);
        put!(self, "__shared__ {} {name}[{MOST_THREADS}];", ty.name);
        let own = Place { is_public: true, ..self.local(format!("{name}[TID]"), ty, true) };
        self.copy(&own, &source);
        self.keep(own.clone());
        if self.dice.bool() {
            self.part(|writer| {
                put!(writer, "__syncthreads();");
                writer.read(&Place { text: format!("{name}[(TID + 1) % NTID]"), ..own });
                put!(writer, "__syncthreads();");
            });
        }
        Some(())
    }
}
