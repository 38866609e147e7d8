//! Pointers as integers: distances, and addresses that are moved or rounded.

use super::{
    view::{Leak, View, common_align},
    writer::{Writer, value},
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
        let from =
            self.pick(|view| view.leak > Leak::Nowhere && matches!(view.space, Some(3 | 5 | 101)))?;
        let to = self.pick(|view| view.leak > Leak::Nowhere)?;
        let (word, start, end) =
            (self.word_type(), self.bits_of(&from.name), self.bits_of(&to.name));
        let distance = value!(self, "sub {word} {end}, {start}");
        let start = if self.rng.bool() { start } else { self.bits_of(&from.name) };
        let address = value!(self, "add {word} {start}, {distance}");
        let name = self.pointer_from(&address);
        let leak = to.leak.min(from.leak);
        self.keep(View { name, leak, space: None, writable: false, ..to });
        Some(())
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
