//! First-class aggregates that are chosen between, changed, and passed to and from helpers.

use super::{
    scope::Aggregate,
    view::{Leak, View},
    writer::{Body, Writer, effect, value},
};

/// Two pointers and a sum.
const BUNDLE: &str = "{ ptr, i64, [1 x ptr] }";
const POINTER_PATHS: [&str; 2] = ["0", "2, 0"];

impl Writer<'_> {
    /// Replaces a member of an aggregate or a vector. `member` starts with its type.
    pub fn insert(&mut self, ty: &str, whole: &str, member: &str, path: &str) -> String {
        match ty.starts_with('<') {
            true => value!(self, "insertelement {ty} {whole}, {member}, i32 {path}"),
            false => value!(self, "insertvalue {ty} {whole}, {member}, {path}"),
        }
    }

    /// Makes an aggregate from those in scope, and uses it.
    pub fn derive_aggregate(&mut self) -> Option<()> {
        let mut aggregate = self.pick_aggregate()?;
        for _ in 0..self.rng.u8(1..=3) {
            let derived = self.part(|writer| match writer.rng.bool() {
                true => writer.with_member_replaced(&aggregate),
                false => writer.choose_aggregate(&aggregate),
            });
            aggregate = derived.flatten().unwrap_or(aggregate);
        }
        aggregate.shape.id = self.rng.u64(..);
        self.body.scope.aggregates.push(aggregate.clone());
        self.use_aggregate(&aggregate)
    }

    fn with_member_replaced(&mut self, aggregate: &Aggregate) -> Option<Aggregate> {
        let member = self.rng.choice(&aggregate.members)?;
        let ty = member.ty;
        let datum = if aggregate.shape.table.contains(&member.bytes.start) {
            let pointer = self.pointee_for(&aggregate.shape)?;
            if ty == "ptr" { pointer } else { value!(self, "ptrtoint ptr {pointer} to {ty}") }
        } else {
            self.datum(ty, member.bytes.end - member.bytes.start)
        };
        let name =
            self.insert(&aggregate.ty, &aggregate.name, &format!("{ty} {datum}"), &member.path);
        Some(Aggregate { name, ..aggregate.clone() })
    }

    fn choose_aggregate(&mut self, first: &Aggregate) -> Option<Aggregate> {
        let second = self.twin_of(first)?;
        let (ty, condition) = (&first.ty, self.condition());
        let name = if self.rng.bool() {
            value!(self, "select i1 {condition}, {ty} {}, {ty} {}", first.name, second.name)
        } else {
            let [(_, then), (_, otherwise)] = self.fork(&condition, |_, _| ());
            self.phi(ty, [(&first.name, &then), (&second.name, &otherwise)])
        };
        let shape = first.shape.either(&second.shape, String::new());
        Some(Aggregate { name, shape, ..first.clone() })
    }

    /// Another aggregate in scope with the same layout.
    pub fn twin_of(&self, aggregate: &Aggregate) -> Option<Aggregate> {
        let is_twin = |other: &&Aggregate| {
            other.name != aggregate.name
                && other.ty == aggregate.ty
                && other.shape.table == aggregate.shape.table
        };
        self.body.scope.aggregates.iter().find(is_twin).cloned()
    }

    fn bundle(&mut self, views: &[View; 2]) -> String {
        let sum = format!("i64 {}", self.body.sum);
        let start = self.any(&["poison", "zeroinitializer"]);
        let mut whole = self.insert(BUNDLE, start, &sum, "1");
        for (view, path) in views.iter().zip(POINTER_PATHS) {
            whole = self.insert(BUNDLE, &whole, &format!("ptr {}", view.name), path);
        }
        whole
    }

    fn unbundle(&mut self, whole: &str, views: &[View; 2]) {
        let sum = value!(self, "extractvalue {BUNDLE} {whole}, 1");
        self.observe(&sum, 64);
        for (view, path) in views.iter().zip(POINTER_PATHS) {
            let name = value!(self, "extractvalue {BUNDLE} {whole}, {path}");
            self.keep(View { name, ..view.loosened() });
        }
    }

    /// Calls a new helper that takes two pointers in an aggregate, and returns two in another.
    pub fn call_with_bundle(&mut self) -> Option<()> {
        if !self.body.sees_variables {
            return None;
        }
        let travels = |view: &View| view.leak == Leak::Anywhere;
        let first = self.pick(travels)?;
        let apart = self.pick(|view| travels(view) && view.space != first.space);
        let given = [first.clone(), apart.or_else(|| self.variable()).unwrap_or(first)];
        self.depth += 1;
        let body = Body { sees_variables: true, ..Body::default() };
        let (text, returned) = self.function(body, |writer| {
            writer.keep_number("%n".into());
            writer.unbundle("%given", &given);
            let count = writer.rng.u32(..3);
            writer.statements(count);
            let returned = [(); 2].map(|()| writer.pick(travels).expect("it was given two"));
            let whole = writer.bundle(&returned);
            effect!(writer, "ret {BUNDLE} {whole}");
            returned
        });
        self.depth -= 1;
        let (name, linkage) = (self.fresh("@f"), self.any(&["internal ", "linkonce_odr ", ""]));
        let inlining = self.inlining;
        self.definitions +=
            &format!("define {linkage}{BUNDLE} {name}({BUNDLE} %given, i32 %n) {inlining}{text}\n");
        let call = |writer: &mut Self, views: &[View; 2]| {
            let (whole, number) = (writer.bundle(views), writer.number());
            let result = value!(writer, "call {BUNDLE} {name}({BUNDLE} {whole}, i32 {number})");
            writer.unbundle(&result, &returned);
        };
        call(self, &given);
        self.part(|writer| {
            let [first, second] =
                given.map(|wanted| writer.pick(|view| view.satisfies(&wanted.loosened())));
            call(writer, &[first?, second?]);
            Some(())
        });
        Some(())
    }
}
