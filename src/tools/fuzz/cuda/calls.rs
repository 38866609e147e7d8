//! Helper functions, templates and lambdas, each written for its first call.

use super::writer::{Place, Writer, put};

const INLINING: [&str; 4] = [
    "__attribute__((noinline)) ",
    "__attribute__((noinline)) ",
    "__attribute__((always_inline)) ",
    "",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Value,
    Reference,
    Pointer,
}

struct Parameter {
    passing: Passing,
    /// As the helper sees it.
    place: Place,
    declaration: String,
}

impl Parameter {
    fn needs_writable(&self) -> bool {
        self.place.writable && self.passing != Passing::Value
    }
}

impl Writer<'_> {
    /// `type_name` replaces the name of its type, in a template.
    fn parameter_for(&mut self, argument: &Place, type_name: &str, alone: bool) -> Parameter {
        let passing = match self.dice.u8(..5) {
            0 | 1 if argument.ty.is_small() && !argument.ty.is_array() => Passing::Value,
            2 => Passing::Pointer,
            _ => Passing::Reference,
        };
        let name = self.fresh("a");
        let writable = self.dice.bool() && (argument.writable || passing == Passing::Value);
        // Nothing else that the helper can reach is the same memory.
        let restricts = self.dice.bool() && alone && !argument.ty.has_pointers();
        let restrict = if restricts { "__restrict__ " } else { "" };
        let (declarator, text) = match passing {
            Passing::Value => (name.clone(), name),
            Passing::Reference => (format!("&{restrict}{name}"), name),
            Passing::Pointer => (format!("*{restrict}{name}"), format!("(*{name})")),
        };
        let qualifier = if writable { "" } else { "const " };
        let place = Place { lasts: false, ..self.local(text, &argument.ty, writable) };
        Parameter { passing, place, declaration: format!("{qualifier}{type_name} {declarator}") }
    }

    pub fn call(&mut self) -> Option<()> {
        let mut arguments = vec![self.pick(Place::is_compound)?];
        for _ in 0..self.dice.any(&[0, 1, 1, 2]) {
            let alike = self.twin_of(&arguments[0], false).filter(|_| !self.dice.one_in(3));
            arguments.push(alike.or_else(|| self.pick(Place::is_compound))?);
        }
        let (is_template, first) = (self.dice.one_in(4), &arguments[0].ty.name);
        let parameters = Vec::from_iter(arguments.iter().map(|argument| {
            let own = &argument.ty.name;
            let type_name = if is_template && own == first { "T" } else { own };
            self.parameter_for(argument, type_name, arguments.len() == 1)
        }));
        let (name, result) = self.helper(&parameters, is_template);
        let callee = if is_template { format!("{name}<{first}>") } else { name };
        self.call_with(&callee, &parameters, &arguments, result.as_ref());
        self.part(|writer| {
            let others = parameters.iter().map(|it| writer.twin_of(&it.place, it.needs_writable()));
            let others: Vec<_> = others.collect::<Option<_>>().filter(|_| writer.dice.bool())?;
            writer.call_with(&callee, &parameters, &others, result.as_ref());
            Some(())
        });
        Some(())
    }

    /// Returns its name and its result, whose text is `&` for a reference. With none, it returns
    /// its sum.
    fn helper(&mut self, parameters: &[Parameter], is_template: bool) -> (String, Option<Place>) {
        let places = Vec::from_iter(parameters.iter().map(|parameter| parameter.place.clone()));
        let mut result = None;
        self.depth += 1;
        let body = self.function(places.clone(), |writer| {
            places.iter().for_each(|place| writer.touch(place));
            writer.few_statements();
            result = writer.leave_helper(parameters);
        });
        self.depth -= 1;
        let ty = result.as_ref().map_or("Sum ".into(), |result| match result.text.as_str() {
            "&" => format!("{} &", result.qualified_type()),
            _ => format!("{} ", result.ty.name),
        });
        let declarations = parameters.iter().map(|it| format!("{}, ", it.declaration));
        let (declarations, name) = (String::from_iter(declarations), self.fresh("f"));
        let template = if is_template { "template <class T> " } else { "" };
        let (linkage, inlining) =
            (self.dice.any(&["static ", "inline ", ""]), self.dice.any(&INLINING));
        self.declare(&format!(
            "\n{template}{linkage}__device__ {inlining}{ty}{name}({declarations}unsigned n) {body}"
        ));
        (name, result)
    }

    fn leave_helper(&mut self, parameters: &[Parameter]) -> Option<Place> {
        let copy = self.pick(|it| it.is_compound() && it.ty.is_small() && !it.ty.is_array());
        let by_address = parameters.iter().filter(|parameter| {
            parameter.passing != Passing::Value && !parameter.declaration.contains("restrict")
        });
        let by_address = Vec::from_iter(by_address.map(|parameter| &parameter.place));
        match (self.dice.u8(..5), copy, &by_address[..]) {
            (0, Some(copy), _) => {
                put!(self, "return {};", copy.text);
                return Some(Place {
                    text: String::new(),
                    writable: true,
                    is_public: false,
                    ..copy
                });
            }
            (1 | 2, _, [first, .., last]) if first.ty.name == last.ty.name => {
                put!(self, "return {} ? {} : {};", self.condition(), first.text, last.text);
                return Some(first.either(last, "&".into()));
            }
            _ => put!(self, "return sum;"),
        }
        None
    }

    fn call_with(
        &mut self,
        callee: &str,
        parameters: &[Parameter],
        arguments: &[Place],
        result: Option<&Place>,
    ) {
        let operands = parameters.iter().zip(arguments).map(|(parameter, argument)| {
            let address = if parameter.passing == Passing::Pointer { "&" } else { "" };
            format!("{address}{}, ", argument.text)
        });
        let call = format!("{callee}({}{})", String::from_iter(operands), self.number());
        match result {
            Some(result) => {
                let name = self.fresh("v");
                put!(self, "auto {}{name} = {call};", result.text);
                self.keep(Place { text: name, lasts: false, ..result.clone() });
            }
            None => self.observe(&call),
        }
        for (_, argument) in parameters.iter().zip(arguments).filter(|it| it.0.needs_writable()) {
            self.part(|writer| writer.read(argument));
        }
    }

    /// A lambda that captures by reference or by copy, called at once or through a template.
    pub fn lambda(&mut self) -> Option<()> {
        let (name, inlining, copies) =
            (self.fresh("l"), self.dice.any(&INLINING), self.dice.bool());
        let (capture, mutable) = if copies { ("=", "mutable ") } else { ("&", "") };
        let head = format!("auto {name} = [{capture}](unsigned k) {inlining}{mutable}-> Sum");
        self.block(&head, ";", |writer| {
            if copies {
                writer.places.retain(|place| place.ty.is_small());
                for place in &mut writer.places {
                    (place.lasts, place.is_public) = (false, false);
                }
            }
            writer.numbers.push("k".into());
            writer.few_statements();
            put!(writer, "return sum;");
        });
        let call = match self.dice.one_in(3) {
            true => format!("apply({name}, {})", self.number()),
            false => format!("{name}({})", self.number()),
        };
        self.observe(&call);
        Some(())
    }
}
