//! Pointers as integers: distances, and addresses that are moved or rounded.

use super::{
    view::{Leak, SHARED_BUFFERS, View, common_align},
    writer::{Writer, effect, value},
};

impl Writer<'_> {
    fn bits_of(&mut self, pointer: &str) -> String {
        value!(self, "ptrtoint ptr {pointer} to {}", self.word_type())
    }

    fn pointer_from(&mut self, bits: &str) -> String {
        value!(self, "inttoptr {} {bits} to ptr", self.word_type())
    }

    /// The distances between a few places in one object.
    pub fn distance(&mut self) -> Option<()> {
        let view = self.prefer_argument(|view| view.leak > Leak::Nowhere)?;
        let bits = if self.one_in(4) { 32 } else { self.word * 8 };
        let half = |writer: &mut Self| {
            let place = writer.somewhere(&view, 0..view.size, 1, 1).name;
            value!(writer, "ptrtoint ptr {place} to i{bits}")
        };
        let start = half(self);
        for _ in 0..self.rng.u8(1..=2) {
            let end = half(self);
            let distance = value!(self, "sub i{bits} {end}, {start}");
            self.observe(&distance, bits);
            // The near miss in which a half has another use.
            if self.one_in(6) {
                let same = value!(self, "icmp eq i{bits} {end}, {start}");
                self.observe(&same, 1);
            }
        }
        self.read(&view);
        Some(())
    }

    /// Reaches one object from another, by the distance between them.
    pub fn leap(&mut self) -> Option<()> {
        // The result is based on both, so the first may not be `noalias`.
        let (restricts_all, word) = (self.restricts_all, self.word_type());
        let from = self.variable_or(|view| {
            let is_variable = !view.name.starts_with('%');
            let is_buffer = view.objects == SHARED_BUFFERS && !restricts_all;
            view.leak > Leak::Nowhere
                && (is_variable || is_buffer || matches!(view.space, Some(3 | 5 | 101)))
        })?;
        let to = self.variable_or(|view| view.leak > Leak::Nowhere)?;
        let (start, end) = (self.bits_of(&from.name), self.bits_of(&to.name));
        let (there, back) = self.any(&[("sub", "add"), ("sub", "add"), ("xor", "xor")]);
        let mut distance = value!(self, "{there} {word} {end}, {start}");
        let counts_words = self.one_in(3) && from.align.min(to.align) >= 4;
        if counts_words {
            distance = value!(self, "ashr {word} {distance}, 2");
        }
        if self.one_in(3) {
            distance = self.through_memory(&distance);
        }
        let to = View { leak: to.leak.min(from.leak), space: None, writable: false, ..to };
        let first = from.name.clone();
        self.here_or_in_helper([from], [distance], |writer, [from], [mut distance]| {
            if counts_words {
                distance = value!(writer, "shl {word} {distance}, 2");
            }
            let reuses = writer.rng.bool() && from.name == first && first.starts_with('%');
            let start = if reuses { start } else { writer.bits_of(&from.name) };
            let address = value!(writer, "{back} {word} {start}, {distance}");
            let name = writer.pointer_from(&address);
            writer.keep(View { name, ..to });
        });
        Some(())
    }

    /// Stores a word in a stack slot or in the thread's own shared cell, and loads it again.
    fn through_memory(&mut self, bits: &str) -> String {
        let (word, size) = (self.word_type(), self.word);
        let cell = match self.rng.bool() && self.body.is_kernel {
            true => self.own_shared_row(word),
            false => self.alloca(word, View::data(String::new(), 0, size, size)).name,
        };
        let volatile = self.any(&["", "volatile "]);
        effect!(self, "store {word} {bits}, ptr {cell}, align {size}");
        let loaded = value!(self, "load {volatile}{word}, ptr {cell}, align {size}");
        // The word depends on where objects lie, so it must not be among the results.
        effect!(self, "store {word} 0, ptr {cell}, align {size}");
        loaded
    }

    /// Moves an address as an integer, or rounds it.
    pub fn move_as_integer(&mut self) -> Option<()> {
        let view = self.pick(|view| view.leak > Leak::Nowhere && view.data_size() >= 16)?;
        let (view, word) = (self.data_of(&view), self.word_type());
        let grain = view.align.min(self.any(&[4, 8]));
        let places = (view.size - 8) / grain + 1;
        let name = if self.rng.bool() {
            let mut steps = self.index(places);
            if self.word == 8 {
                steps = value!(self, "zext i32 {steps} to i64");
            }
            let step = value!(self, "mul {word} {steps}, {grain}");
            let start = self.bits_of(&view.name);
            let address = match self.rng.u8(..3) {
                0 => value!(self, "add {word} {start}, {step}"),
                1 => value!(self, "add {word} {step}, {start}"),
                _ => {
                    let last = value!(self, "add {word} {start}, {}", (places - 1) * grain);
                    value!(self, "sub {word} {last}, {step}")
                }
            };
            self.pointer_from(&address)
        } else {
            let inner = self.somewhere(&view, 0..(places - 1) * grain + 1, 1, 1).name;
            if self.one_in(3) {
                self.declare(&format!("declare ptr @llvm.ptrmask.p0.{word}(ptr, {word})"));
                value!(self, "call ptr @llvm.ptrmask.p0.{word}(ptr {inner}, {word} -{grain})")
            } else {
                let mut bits = self.bits_of(&inner);
                if self.rng.bool() {
                    bits = value!(self, "add {word} {bits}, {}", grain - 1);
                }
                let rounded = value!(self, "and {word} {bits}, -{grain}");
                self.pointer_from(&rounded)
            }
        };
        let align = common_align(view.align, grain);
        self.keep(View { align, space: None, ..view.part(name, 0..8) });
        Some(())
    }
}
