//! The kinds of statement, but for calls.

use super::{
    types::Form,
    writer::{Place, Writer, put},
};

const DEEPEST: usize = 3;

impl Writer<'_> {
    pub fn statements(&mut self, count: u8) {
        for _ in 0..count {
            // A kind may find no operands here. It has then written nothing that matters.
            self.part(|writer| (0..4).find_map(|_| writer.statement()));
        }
    }

    pub fn few_statements(&mut self) {
        let count = self.dice.u8(1..=2);
        self.statements(count);
    }

    fn statement(&mut self) -> Option<()> {
        let can_nest = self.depth < DEEPEST;
        match self.dice.u8(..44) {
            0..3 => self.pick(|_| true).and_then(|place| self.read(&place)),
            3..7 => self.pick(|place| place.writable).and_then(|place| self.write(&place)),
            7..9 => self.assign(),
            9..13 => self.local_copy(),
            13..17 => self.reference(),
            17 => self.nullable(),
            18 => self.pointer_array(),
            19 | 20 => self.repoint(),
            21 => self.transfer_some(),
            22 => self.atomic(),
            23 => self.compare(),
            24 => self.walk(),
            25 => self.host_variable(),
            26 | 27 if self.depth == 0 => self.shared_variable(),
            28 => self.synchronise(),
            29..31 if can_nest => self.branch(),
            31..33 if can_nest => self.repeat(),
            33..41 if can_nest => self.call(),
            41..44 if can_nest => self.lambda(),
            _ => None,
        }
    }

    /// Two places of one type.
    fn pair(&mut self) -> Option<[Place; 2]> {
        let first = self.pick(Place::is_compound)?;
        Some([self.twin_of(&first, false)?, first])
    }

    pub fn copy(&mut self, to: &Place, from: &Place) {
        let (name, [target, source]) = (&to.ty.name, [&to.text, &from.text]);
        if to.ty.is_array() || self.dice.one_in(4) {
            put!(self, "__builtin_memmove(&{target}, &{source}, sizeof({name}));");
        } else {
            put!(self, "{target} = {source};");
        }
    }

    fn assign(&mut self) -> Option<()> {
        let to = self.pick(|place| place.writable && place.is_compound() && place.ty.is_small())?;
        let from = self.twin_of(&to, false)?;
        self.copy(&to, &from);
        self.read(&to)
    }

    fn local_copy(&mut self) -> Option<()> {
        let [first, second] = self.pair().filter(|[first, _]| first.ty.is_small())?;
        let (name, ty) = (self.fresh("v"), &first.ty.name);
        let source = match self.dice.one_in(3) {
            true => format!("({} ? {} : {})", self.condition(), first.text, second.text),
            false => first.text.clone(),
        };
        match self.dice.u8(..6) {
            0 if !first.ty.has_pointers() => put!(self, "{ty} {name} = {{}};"),
            1.. if !first.ty.is_array() => put!(self, "{ty} {name} = {source};"),
            _ => put!(self, "{ty} {name}; __builtin_memcpy(&{name}, &{source}, sizeof {name});"),
        }
        // The near miss in which the source changes after the copy.
        self.part(|writer| writer.dice.one_in(4).then(|| writer.write(&first)));
        let place = self.local(name, &first.ty, true);
        self.keep(place);
        Some(())
    }

    /// A reference or a pointer to one of two places.
    fn reference(&mut self) -> Option<()> {
        let ([first, second], name, condition) = (self.pair()?, self.fresh("r"), self.condition());
        let mut place = first.either(&second, format!("(*{name})"));
        let (ty, [first, second]) = (place.qualified_type(), [first.text, second.text]);
        match self.dice.u8(..4) {
            0 => put!(self, "{ty} *{name} = {condition} ? &{first} : &{second};"),
            1 => put!(self, "{ty} *{name} = &{first}; if {condition} {name} = &{second};"),
            _ => {
                put!(self, "{ty} &{name} = {condition} ? {first} : {second};");
                place.text = name;
            }
        }
        self.keep(place);
        Some(())
    }

    fn nullable(&mut self) -> Option<()> {
        let (place, name) = (self.pick(Place::is_compound)?, self.fresh("p"));
        let (mut arms, condition) = ([&format!("&{}", place.text), "nullptr"], self.condition());
        self.dice.shuffle(&mut arms);
        put!(self, "{} *{name} = {condition} ? {} : {};", place.qualified_type(), arms[0], arms[1]);
        self.block(&format!("if ({name})"), "", |writer| {
            writer.keep(Place { text: format!("(*{name})"), ..place });
            writer.statements(1);
        });
        Some(())
    }

    fn pointer_array(&mut self) -> Option<()> {
        let ([first, second], name) = (self.pair()?, self.fresh("p"));
        let place = first.either(&second, format!("(*{name}[{} & 1])", self.number()));
        put!(self, "{} *{name}[] = {{&{}, &{}}};", place.qualified_type(), first.text, second.text);
        self.keep(place);
        Some(())
    }

    /// Sets a pointer in a struct to a row of any space.
    fn repoint(&mut self) -> Option<()> {
        let pointer = self.pick(|it| it.writable && matches!(it.ty.form, Form::Input(_)))?;
        let row = self.pick(|place| place.lasts && place.ty.is_row())?;
        put!(self, "{} = &{};", pointer.text, row.text);
        self.read(&pointer)
    }

    /// A memset or memmove of a run-time length.
    fn transfer_some(&mut self) -> Option<()> {
        let to = self.pick(|it| it.writable && it.ty.is_array() && !it.ty.has_pointers())?;
        let Form::Array(element, count) = &to.ty.form else { return None };
        let length = format!("({}) * sizeof({})", self.index((count + 1).min(8)), element.name);
        match self.twin_of(&to, false).filter(|_| self.dice.bool()) {
            Some(from) => put!(self, "__builtin_memmove({}, {}, {length});", to.text, from.text),
            None => put!(self, "__builtin_memset({}, {}, {length});", to.text, self.number()),
        }
        self.read(&to)
    }

    fn atomic(&mut self) -> Option<()> {
        let row = self.pick(|place| place.writable && place.is_public && place.ty.is_row())?;
        let order = self.dice.any(&["RELAXED", "RELEASE", "SEQ_CST"]);
        let order = if self.target.sm >= 70 { order } else { "RELAXED" };
        let (index, number) = (self.index(4), self.number());
        let operands = format!("&{}[{index}], {number}, __ATOMIC_{order}", row.text);
        match self.dice.any(&["fetch_add", "fetch_xor", "exchange_n", "store_n"]) {
            "store_n" => put!(self, "__atomic_store_n({operands});"),
            operation => self.observe(&format!("__atomic_{operation}({operands})")),
        }
        Some(())
    }

    fn compare(&mut self) -> Option<()> {
        let [first, second] = self.pair()?;
        self.observe(&format!("(&{} == &{})", first.text, second.text));
        Some(())
    }

    /// A loop over the elements of an array.
    fn walk(&mut self) -> Option<()> {
        let array = self.pick(|place| place.ty.is_array() && place.ty.is_small())?;
        let Form::Array(element, count) = &array.ty.form else { return None };
        let [all, name] = ["r", "e"].map(|prefix| self.fresh(prefix));
        // An index within the place may change on the way.
        put!(self, "auto &{all} = {};", array.text);
        let (head, text) = match self.dice.u8(..3) {
            0 => (format!("for (auto &{name} : {all})"), name),
            1 => (
                format!("for (auto *{name} = {all} + {count}; {name} > {all}; --{name})"),
                format!("{name}[-1]"),
            ),
            _ => {
                let start = self.index(*count);
                let head = format!("auto *{name} = {all} + {start}; {name} != {all} + {count}");
                (format!("for ({head}; ++{name})"), format!("(*{name})"))
            }
        };
        let element = Place { text, ty: element.clone(), ..array.clone() };
        self.block(&head, "", |writer| writer.touch(&element));
        Some(())
    }

    fn synchronise(&mut self) -> Option<()> {
        let barrier = if self.depth == 0 { "__syncthreads" } else { "__nvvm_membar_cta" };
        put!(self, "{}();", self.dice.any(&[barrier, "__nvvm_membar_gl"]));
        Some(())
    }

    fn branch(&mut self) -> Option<()> {
        let head = format!("if {}", self.condition());
        self.block(&head, "", Self::few_statements);
        if self.dice.bool() {
            self.part(|writer| writer.block("else", "", Self::few_statements));
        }
        Some(())
    }

    /// A loop, in which two pointers may swap.
    fn repeat(&mut self) -> Option<()> {
        let [counter, trips, one, other] = ["i", "t", "p", "p"].map(|prefix| self.fresh(prefix));
        let pair = self.part(|writer| writer.pair().filter(|_| writer.dice.bool())).flatten();
        let place = pair.map(|[first, second]| {
            let place = first.either(&second, format!("(*{one})"));
            let ty = place.qualified_type();
            put!(self, "{ty} *{one} = &{}, *{other} = &{};", first.text, second.text);
            place
        });
        let start = format!("unsigned {counter} = 0, {trips} = 1 + {}", self.index(3));
        self.block(&format!("for ({start}; {counter} < {trips}; ++{counter})"), "", |writer| {
            writer.numbers.push(counter.clone());
            if let Some(place) = place {
                put!(writer, "{{ auto *was = {one}; {one} = {other}; {other} = was; }}");
                writer.keep(place);
            }
            writer.few_statements();
        });
        Some(())
    }
}
