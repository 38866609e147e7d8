//! Helper functions, each written for its first call and then called with other pointers too.

use super::{
    scope::{Helper, Parameter},
    view::{Leak, View},
    writer::{Body, Writer, effect, value},
};

impl Writer<'_> {
    pub fn call(&mut self) -> Option<()> {
        // A helper may touch variables, which a `noalias` parameter of this one could point to.
        if !self.body.sees_variables {
            return None;
        }
        let known = self.rng.choice(self.helpers.clone()).filter(|_| self.rng.bool());
        if let Some(helper) = known {
            return self.call_with_any(&helper, "1");
        }
        let count = self.any(&[1, 1, 2, 2, 3]);
        let arguments: Vec<_> = (0..count).map(|_| self.pick(|_| true)).collect::<Option<_>>()?;
        let helper = self.helper(&arguments, false);
        self.part(|writer| writer.call_with(&helper, &arguments, "2"));
        if self.rng.bool() {
            self.part(|writer| writer.call_with_any(&helper, "1"));
        }
        self.helpers.push(helper);
        Some(())
    }

    /// Passes a stack slot by value to a helper, which may write its own copy.
    pub fn pass_slot(&mut self) -> Option<()> {
        let source = self.prefer_argument(|_| true).filter(|_| self.body.sees_variables)?;
        let slot = self.copy_of(&source);
        let arguments = [slot.clone()];
        let helper = self.helper(&arguments, true);
        for _ in 0..self.rng.u8(1..=2) {
            self.part(|writer| writer.one_in(3).then(|| writer.store(&slot)));
            self.part(|writer| writer.call_with(&helper, &arguments, "1"));
        }
        self.helpers.push(helper);
        self.keep(slot);
        Some(())
    }

    /// Runs `write` here, or in a new helper that is given these pointers and pointer-sized words.
    pub fn here_or_in_helper<const VIEWS: usize, const WORDS: usize>(
        &mut self,
        views: [View; VIEWS],
        words: [String; WORDS],
        write: impl FnOnce(&mut Self, [View; VIEWS], [String; WORDS]),
    ) {
        if self.rng.bool() || !self.body.sees_variables {
            return write(self, views, words);
        }
        let (mut parameters, mut arguments) = (String::new(), String::new());
        let mut pass = |writer: &mut Self, ty: &str, argument: &str| {
            let name = writer.fresh("%a");
            parameters += &format!("{ty} {name}, ");
            arguments += &format!("{ty} {argument}, ");
            name
        };
        let views = views.map(|view| match self.rng.bool() && !view.name.starts_with('%') {
            true => view,
            false => View { name: pass(self, "ptr", &view.name), ..view.loosened() },
        });
        let word = self.word_type();
        let words = words.map(|argument| pass(self, word, &argument));
        self.depth += 1;
        let body = Body { sees_variables: true, ..Body::default() };
        let (text, ()) = self.function(body, |writer| {
            writer.keep_number("%n".into());
            write(writer, views, words);
            effect!(writer, "ret i64 {}", writer.body.sum);
        });
        self.depth -= 1;
        let (name, linkage) = (self.fresh("@f"), self.any(&["internal ", "internal ", ""]));
        let (inlining, number) = (self.inlining, self.number());
        self.definitions +=
            &format!("define {linkage}i64 {name}({parameters}i32 %n) {inlining}{text}\n");
        let sum = self.call_or_invoke(&format!("i64 {name}({arguments}i32 {number})"));
        self.observe(&sum, 64);
    }

    fn call_with_any(&mut self, helper: &Helper, depth: &str) -> Option<()> {
        let arguments =
            helper.parameters.iter().map(|it| self.pick(|view| view.satisfies(&it.wanted)));
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        self.call_with(helper, &arguments, depth);
        Some(())
    }

    fn call_with(&mut self, helper: &Helper, arguments: &[View], depth: &str) {
        let pointers = helper.parameters.iter().zip(arguments);
        let pointers: String = pointers
            .map(|(parameter, view)| format!("{} {}, ", parameter.declaration(), view.name))
            .collect();
        let (mut callee, number) = (helper.name.clone(), self.number());
        if self.one_in(16) {
            // An indirect call that no pass sees through.
            let slot = self.alloca("ptr", View::data(String::new(), 0, self.word, self.word)).name;
            effect!(self, "store volatile ptr {callee}, ptr {slot}");
            callee = value!(self, "load volatile ptr, ptr {slot}");
        }
        let ty = if helper.result.is_some() { "ptr" } else { "i64" };
        let name =
            self.call_or_invoke(&format!("{ty} {callee}({pointers}i32 {number}, i32 {depth})"));
        match &helper.result {
            Some(result) => self.keep(View { name, ..result.clone() }),
            None => self.observe(&name, 64),
        }
        for view in arguments.iter().filter(|view| view.writable) {
            self.part(|writer| writer.read(view));
        }
    }

    /// Returns the parameter, its view inside the helper, and its declaration.
    fn parameter_for(
        &mut self,
        argument: &View,
        alone: bool,
        by_value: bool,
    ) -> (Parameter, View, String) {
        let (name, id) = (self.fresh("%a"), self.rng.u64(..));
        let mut wanted = View { name, id, weight: 4, ..argument.loosened() };
        if !wanted.has_table() && self.rng.bool() {
            (wanted.size, wanted.align) = (wanted.size.min(16), wanted.align.min(4));
        }
        wanted.writable &= self.rng.bool();
        let by_value = by_value || self.one_in(4);
        let mut inside = wanted.clone();
        let mut attributes = String::new();
        if by_value {
            (wanted.writable, wanted.leak, wanted.takes_read_only) = (false, Leak::Nowhere, false);
            (inside.writable, inside.leak) = (self.may_write(), Leak::Compared);
            (inside.objects, inside.takes_read_only) = (self.new_object(), !inside.yields_writable);
            inside.space = self.one_in(4).then_some(5);
        } else {
            if self.one_in(3) {
                attributes += self.promises(&mut wanted);
                inside.leak = wanted.leak;
            }
            if self.one_in(4) {
                attributes += &format!(" align {}", wanted.align);
            }
            // True of the call alone: the kernel may well write the memory before and after.
            if alone && !wanted.has_table() && self.one_in(3) {
                attributes += " noalias";
            }
        }
        let parameter = Parameter { wanted, by_value };
        let declaration = format!("{}{attributes} {}, ", parameter.declaration(), inside.name);
        (parameter, inside, declaration)
    }

    fn helper(&mut self, arguments: &[View], by_value: bool) -> Helper {
        let mut helper = Helper { name: self.fresh("@f"), parameters: Vec::new(), result: None };
        let (mut body, mut declarations) = (Body::default(), String::new());
        for argument in arguments {
            let (parameter, inside, declaration) =
                self.parameter_for(argument, arguments.len() == 1, by_value);
            helper.parameters.push(parameter);
            body.scope.views.push(inside);
            declarations += &declaration;
        }
        body.sees_variables = !declarations.contains("noalias");
        self.depth += 1;
        let (text, result) = self.function(body, |writer| writer.helper_body(&helper));
        self.depth -= 1;
        helper.result = result;
        let ty = if helper.result.is_some() { "ptr" } else { "i64" };
        let linkage = self.any(&["internal ", "internal ", "linkonce_odr ", "weak ", ""]);
        let (name, inlining) = (&helper.name, self.inlining);
        self.definitions += &format!(
            "define {linkage}{ty} {name}({declarations}i32 %n, i32 %depth) {inlining}{text}\n"
        );
        helper
    }

    fn helper_body(&mut self, helper: &Helper) -> Option<View> {
        self.keep_number("%n".into());
        let (recurses, returns_pointer) = (self.one_in(5), self.one_in(4));
        for view in self.body.scope.views.clone() {
            self.part(|writer| writer.read(&view));
        }
        let count = self.rng.u32(..=3);
        self.statements(count);
        if recurses && !returns_pointer {
            self.part(|writer| {
                let deeper = value!(writer, "icmp ne i32 %depth, 0");
                let depth = value!(writer, "sub i32 %depth, 1");
                writer.fork(&deeper, |writer, taken| {
                    taken.then(|| writer.call_with_any(helper, &depth))
                });
            });
        }
        let result = self.pick(|view| view.leak == Leak::Anywhere).filter(|_| returns_pointer);
        match &result {
            Some(view) => effect!(self, "ret ptr {}", view.name),
            None => effect!(self, "ret i64 {}", self.body.sum),
        }
        result.as_ref().map(View::loosened)
    }
}
