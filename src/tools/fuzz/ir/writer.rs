//! The state of the generator, and its smallest steps.

use super::{
    scope::{Helper, Kind, Scope},
    view::{View, common_align},
};
use crate::compiler::target::Target;
use crate::tools::fuzz::dice::{self, Dice};
use fastrand::Rng;
use std::{collections::BTreeSet, fmt::Write, ops::Range};

/// Emits an instruction and returns its name.
macro_rules! value {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.define(&text)
    }};
}

/// Emits an instruction that has no result.
macro_rules! effect {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.emit(&text)
    }};
}

pub(super) use {effect, value};

pub(super) struct Writer<'a> {
    pub target: &'a Target,
    /// The bytes of a generic pointer.
    pub word: u64,
    pub rng: &'a mut Dice,
    /// Whether a call may be an `invoke`.
    pub invokes: bool,
    /// Whether variables may be `constant`.
    pub has_constants: bool,
    /// Whether the flags promise that every pointer argument is `noalias`.
    pub restricts_all: bool,
    /// The attribute of each helper.
    pub inlining: &'static str,
    /// The kinds of statement that this kernel draws from.
    pub kinds: Vec<Kind>,
    /// How many of 8 objects may be written.
    pub write_share: u8,
    pub globals: BTreeSet<String>,
    pub helpers: Vec<Helper>,
    pub definitions: String,
    pub has_large_argument: bool,
    pub names: usize,
    pub objects: u32,
    /// How deeply blocks and calls nest here.
    pub depth: u32,
    pub body: Body,
}

/// The function being written.
#[derive(Default)]
pub(super) struct Body {
    pub allocas: String,
    pub text: String,
    pub block: String,
    pub is_kernel: bool,
    /// Whether it may touch memory other than through its parameters.
    pub sees_variables: bool,
    /// Whether it has an `invoke`.
    pub unwinds: bool,
    pub scope: Scope,
    /// The `i64` that all that was read is mixed into.
    pub sum: String,
}

impl Writer<'_> {
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn emit(&mut self, text: &str) {
        let _ = writeln!(self.body.text, "  {text}");
    }

    pub fn define(&mut self, text: &str) -> String {
        let name = self.fresh("%v");
        self.emit(&format!("{name} = {text}"));
        name
    }

    pub fn start_block(&mut self, label: &str) {
        let _ = writeln!(self.body.text, "{label}:");
        self.body.block = label.into();
    }

    pub fn declare(&mut self, text: &str) {
        self.globals.insert(text.into());
    }

    pub fn part<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        dice::part(self, |writer| writer.rng, write)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.one_in(count)
    }

    pub fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        self.rng.any(choices)
    }

    pub fn may_write(&mut self) -> bool {
        self.rng.u8(..8) < self.write_share
    }

    pub fn new_object(&mut self) -> u64 {
        self.objects += 1;
        2 << (self.objects % 63)
    }

    pub fn word_type(&self) -> &'static str {
        if self.word == 8 { "i64" } else { "i32" }
    }

    pub fn pick(&mut self, fits: impl Fn(&View) -> bool) -> Option<View> {
        let salt = self.rng.u64(..);
        let score = |view: &&View| {
            let mut rng = Rng::with_seed(view.id ^ salt);
            (0..view.weight).map(|_| rng.u64(..)).max()
        };
        self.body.scope.views.iter().filter(|view| fits(view)).max_by_key(score).cloned()
    }

    /// Mostly a view of a by-value argument, if one fits.
    pub fn prefer_argument(&mut self, fits: impl Fn(&View) -> bool) -> Option<View> {
        let argument = self.pick(|view| view.in_argument && fits(view));
        argument.filter(|_| !self.one_in(4)).or_else(|| self.pick(fits))
    }

    /// A view that fits, or now and then a new variable.
    pub fn variable_or(&mut self, fits: impl Fn(&View) -> bool) -> Option<View> {
        let variable = self.one_in(3).then(|| self.variable()).flatten().filter(&fits);
        variable.or_else(|| self.pick(fits))
    }

    /// Brings a view into scope, and mostly reads through it at once.
    pub fn keep(&mut self, view: View) {
        let view = View { id: self.rng.u64(..), weight: 4, ..view };
        self.body.scope.views.push(view.clone());
        if !self.one_in(5) {
            self.part(|writer| writer.read(&view));
        }
    }

    pub fn keep_number(&mut self, name: String) {
        self.body.scope.numbers.push((self.rng.u64(..), name));
    }

    /// Some `i32`.
    pub fn number(&mut self) -> String {
        pick_named(&self.body.scope.numbers, self.rng.u64(..)).unwrap_or("1".into())
    }

    /// Some `i1`. Conditions repeat, as rewrites depend on that.
    pub fn condition(&mut self) -> String {
        let known = pick_named(&self.body.scope.conditions, self.rng.u64(..));
        let (id, number, reuse) = (self.rng.u64(..), self.number(), self.one_in(3));
        let (mask, predicate) = (self.any(&[1, 1, 2, 3]), self.any(&["eq", "ne"]));
        if let Some(known) = known.filter(|_| reuse) {
            return known;
        }
        let bits = value!(self, "and i32 {number}, {mask}");
        let condition = value!(self, "icmp {predicate} i32 {bits}, 0");
        self.body.scope.conditions.push((id, condition.clone()));
        condition
    }

    /// An `i32` below `count`, which is not 0.
    pub fn index(&mut self, count: u64) -> String {
        let (number, bits) = (self.number(), count.ilog2());
        match self.rng.u8(..7) {
            0 | 1 => value!(self, "urem i32 {number}, {count}"),
            2 => {
                let small = value!(self, "and i32 {number}, {}", (2 << bits) - 1);
                let fits = value!(self, "icmp ult i32 {small}, {count}");
                value!(self, "select i1 {fits}, i32 {small}, i32 {}", count - 1)
            }
            3 if bits > 0 => value!(self, "lshr i32 {number}, {}", 32 - bits),
            4 if count > 2 => {
                let low = value!(self, "and i32 {number}, 1");
                value!(self, "add nuw nsw i32 {low}, {}", self.rng.u64(1..count - 1))
            }
            _ => value!(self, "and i32 {number}, {}", (1 << bits) - 1),
        }
    }

    /// Makes an integer of this width count towards the result.
    pub fn observe(&mut self, name: &str, bits: u64) {
        let wide = match bits {
            64 => name.into(),
            ..64 => value!(self, "zext i{bits} {name} to i64"),
            _ => {
                let high = value!(self, "lshr i{bits} {name}, 64");
                for half in [name, &high] {
                    let half = value!(self, "trunc i{bits} {half} to i64");
                    self.observe(&half, 64);
                }
                return;
            }
        };
        let scaled = value!(self, "mul i64 {}, 33", self.body.sum);
        self.body.sum = value!(self, "add i64 {scaled}, {wide}");
    }

    pub fn offset(&mut self, base: &str, bytes: u64) -> String {
        let flags = self.any(&["", "inbounds ", "inbounds nuw "]);
        match bytes {
            0 => base.into(),
            _ => value!(self, "getelementptr {flags}i8, ptr {base}, i64 {bytes}"),
        }
    }

    pub fn narrow(&mut self, view: &View, range: Range<u64>) -> View {
        let name = self.offset(&view.name, range.start);
        view.part(name, range)
    }

    /// The view without its table.
    pub fn data_of(&mut self, view: &View) -> View {
        self.narrow(view, view.data_range())
    }

    /// `base` plus an `i32` index times `stride`.
    pub fn element(&mut self, base: &str, stride: u64, index: &str) -> String {
        let flags = self.any(&["", "inbounds "]);
        let index = match self.any(&["zext", "zext", "sext", ""]) {
            "" => format!("i32 {index}"),
            widen => format!("i64 {}", value!(self, "{widen} i32 {index} to i64")),
        };
        match (stride, self.rng.bool()) {
            (1 | 2 | 4 | 8, true) => {
                value!(self, "getelementptr {flags}i{}, ptr {base}, {index}", stride * 8)
            }
            _ => value!(self, "getelementptr {flags}[{stride} x i8], ptr {base}, {index}"),
        }
    }

    /// A view of `size` bytes within `range`, at a fixed or a run-time multiple of `stride`.
    pub fn somewhere(&mut self, view: &View, range: Range<u64>, size: u64, stride: u64) -> View {
        let places = (range.end - range.start - size) / stride + 1;
        let first = self.rng.u64(..places);
        let start = range.start + first * stride;
        if places == 1 || self.rng.bool() {
            return self.narrow(view, start..start + size);
        }
        let first = if self.rng.bool() { 0 } else { first.min(places - 2) };
        let start = range.start + first * stride;
        let base = self.narrow(view, start..start + size);
        let index = self.index(places - first);
        let name = self.element(&base.name, stride, &index);
        View { name, align: common_align(base.align, stride), ..base }
    }

    /// Writes a function with `body` as its start, and returns its instructions.
    pub fn function<T>(&mut self, body: Body, write: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let body = Body { block: "entry".into(), sum: "7".into(), ..body };
        let outer = std::mem::replace(&mut self.body, body);
        let result = write(self);
        let body = std::mem::replace(&mut self.body, outer);
        let personality = if body.unwinds { "personality ptr @personality " } else { "" };
        (format!("{personality}{{\nentry:\n{}{}}}\n", body.allocas, body.text), result)
    }
}

fn pick_named(values: &[(u64, String)], salt: u64) -> Option<String> {
    let best = values.iter().max_by_key(|(id, _)| Rng::with_seed(id ^ salt).u64(..));
    best.map(|(_, name)| name.clone())
}
