//! Stack slots that are filled from arguments, and the near misses in which they only seem to be.

use super::{
    scope::Aggregate,
    view::{View, common_align},
    writer::{Writer, effect, value},
};
use std::ops::Range;

/// More would only make the kernel slower to compile.
const LARGEST_MIRROR: u64 = 48;

impl Writer<'_> {
    /// A slot for a copy of `shape`, which may have been written already.
    pub fn slot_for(&mut self, shape: &View, ty: Option<&str>) -> View {
        let least = if shape.has_table() { self.word } else { 1 };
        let align = self.any(&[shape.align, shape.align, 4, 8, 16]).max(least);
        let bytes = format!("[{} x i8]", shape.size);
        let shape = View { align, takes_read_only: !shape.yields_writable, ..shape.clone() };
        let slot = self.alloca(ty.unwrap_or(&bytes), shape);
        if self.one_in(6) && self.depth == 0 && slot.name.starts_with("%s") {
            self.declare("declare void @llvm.lifetime.start.p0(ptr)");
            effect!(self, "call void @llvm.lifetime.start.p0(ptr {})", slot.name);
        }
        if self.one_in(8) && slot.data_size() > 0 {
            self.part(|writer| {
                let data = writer.data_of(&slot);
                writer.memset(&data, "90", &data.size.to_string());
                writer.load(&data);
            });
        }
        slot
    }

    pub fn mirror(&mut self) -> Option<()> {
        let sources = match self.one_in(3) {
            true => self.pair()?,
            false => self.pick(|view| view.size >= 4).map(|view| [view.clone(), view])?,
        };
        let is_choice = sources[0].name != sources[1].name;
        let whole = sources[0].either(&sources[1], String::new());
        let (mut range, grain) = (0..whole.size.min(LARGEST_MIRROR), self.word);
        if self.one_in(3) && range.end >= 2 * grain {
            let first = self.rng.u64(..range.end / grain);
            range = first * grain..self.rng.u64(first + 1..=range.end / grain) * grain;
        }
        let [first, second] = sources.map(|source| self.narrow(&source, range.clone()));
        let slot = self.slot_for(&whole.part(String::new(), range), None);
        let condition = if is_choice { self.condition() } else { String::new() };
        match self.rng.u8(..4) {
            _ if !is_choice => self.fill_from(&slot, &first),
            0 => {
                self.fork(&condition, |writer, taken| {
                    writer.fill_from(&slot, if taken { &first } else { &second });
                });
            }
            1 => {
                self.fill_from(&slot, &first);
                self.part(|writer| writer.read(&slot));
                self.fork(&condition, |writer, taken| {
                    taken.then(|| writer.fill_from(&slot, &second))
                });
            }
            _ => {
                let words = self.words(&slot);
                self.fill_by_choice(&slot, &condition, &words, |writer, taken, index| {
                    let (ty, bytes) = &words[index];
                    writer.load_word(if taken { &first } else { &second }, ty, bytes.start)
                });
            }
        }
        // The near miss in which the source changes after the copy.
        if first.writable && self.one_in(3) {
            self.part(|writer| writer.store(&first));
        }
        self.keep(slot);
        Some(())
    }

    /// A view cut into pieces that keep its pointers whole.
    fn words(&mut self, view: &View) -> Vec<(&'static str, Range<u64>)> {
        let (pointer, wide) =
            (self.any(&["ptr", self.word_type()]), view.size > 24 || self.rng.bool());
        let (mut words, mut at) = (Vec::new(), 0);
        while at < view.size {
            let room = if at < view.table.start { view.table.start } else { view.size } - at;
            let (ty, size) = match room {
                _ if view.table.contains(&at) => (pointer, self.word),
                8.. if wide => ("i64", 8),
                4.. => ("i32", 4),
                _ => ("i8", 1),
            };
            words.push((ty, at..at + size));
            at += size;
        }
        words
    }

    fn load_word(&mut self, from: &View, ty: &str, at: u64) -> String {
        let address = self.offset(&from.name, at);
        value!(self, "load {ty}, ptr {address}, align {}", common_align(from.align, at))
    }

    /// Stores each value in its place, but for a near miss now and then.
    fn store_words(&mut self, slot: &View, words: &[(&str, Range<u64>)], mut values: Vec<String>) {
        let [one, other] = [(); 2].map(|()| self.rng.usize(..words.len()));
        let is_pointer = |index: usize| slot.table.contains(&words[index].1.start);
        let alike = words[one].0 == words[other].0 && is_pointer(one) == is_pointer(other);
        match self.rng.u8(..12) {
            0 if alike => values.swap(one, other),
            1 if alike => values[one] = values[other].clone(),
            2 if !is_pointer(one) => values[one] = "zeroinitializer".into(),
            _ => {}
        }
        let mut stores: Vec<_> = words.iter().zip(values).collect();
        if self.one_in(4) {
            self.rng.shuffle(&mut stores);
        }
        for ((ty, bytes), word) in stores {
            let (address, align) =
                (self.offset(&slot.name, bytes.start), common_align(slot.align, bytes.start));
            effect!(self, "store {ty} {word}, ptr {address}, align {align}");
        }
    }

    /// Fills by a select or a phi for each word. `fetch` gives a word of one source or the other.
    fn fill_by_choice(
        &mut self,
        slot: &View,
        condition: &str,
        words: &[(&str, Range<u64>)],
        fetch: impl Fn(&mut Self, bool, usize) -> String,
    ) {
        let all = |writer: &mut Self, taken| {
            Vec::from_iter((0..words.len()).map(|index| fetch(writer, taken, index)))
        };
        let mut values = Vec::new();
        if self.rng.bool() {
            let [(first, then), (second, otherwise)] = self.fork(condition, all);
            for (((ty, _), first), second) in words.iter().zip(first).zip(second) {
                values.push(self.phi(ty, [(&first, &then), (&second, &otherwise)]));
            }
        } else {
            let (first, second) = (all(self, true), all(self, false));
            for (((ty, _), first), second) in words.iter().zip(first).zip(second) {
                let condition = if self.one_in(24) { self.condition() } else { condition.into() };
                values.push(value!(self, "select i1 {condition}, {ty} {first}, {ty} {second}"));
            }
        }
        self.store_words(slot, words, values);
    }

    pub fn fill_from(&mut self, slot: &View, source: &View) {
        let (word, size) = (self.word, slot.size);
        let unit = if slot.has_table() { word } else { 4 };
        match self.rng.u8(..10) {
            0 | 1 if size % unit == 0 => {
                let ty = format!("[{} x i{}]", size / unit, unit * 8);
                let whole = self.load_word(source, &ty, 0);
                effect!(self, "store {ty} {whole}, ptr {}, align {}", slot.name, slot.align);
            }
            2 if size % unit == 0 => {
                self.repeat(&(size / unit).to_string(), &[], |writer, counter, _| {
                    let [from, to] = [source, slot].map(|view| {
                        let address = writer.element(&view.name, unit, counter);
                        format!("ptr {address}, align {}", view.align.min(unit))
                    });
                    let loaded = value!(writer, "load i{}, {from}", unit * 8);
                    effect!(writer, "store i{} {loaded}, {to}", unit * 8);
                    Vec::new()
                });
            }
            3 if size > word => {
                let cut = self.rng.u64(1..=(size - 1) / word) * word;
                for range in [cut..size, 0..cut] {
                    let [to, from] = [slot, source].map(|view| self.narrow(view, range.clone()));
                    self.memcpy(&to, &from, &to.size.to_string());
                }
            }
            4 | 5 if size < 128 => {
                let words = self.words(slot);
                let values =
                    words.iter().map(|(ty, bytes)| self.load_word(source, ty, bytes.start));
                let values = values.collect();
                self.store_words(slot, &words, values);
            }
            _ => self.memcpy(slot, source, &size.to_string()),
        }
    }

    /// Puts a first-class aggregate, or a choice of two, in a stack slot.
    pub fn spill(&mut self, aggregate: &Aggregate) -> Option<()> {
        let other = self.twin_of(aggregate).filter(|_| !self.one_in(4));
        let shape = aggregate.shape.either(&other.as_ref().unwrap_or(aggregate).shape, "".into());
        let (ty, typed) = (&aggregate.ty, self.rng.bool());
        let slot = self.slot_for(&shape, typed.then_some(ty));
        let words: Vec<_> = aggregate.members.iter().map(|it| (it.ty, it.bytes.clone())).collect();
        match (other, self.rng.bool()) {
            (other, true) => {
                let mut whole = aggregate.name.clone();
                if let Some(other) = other {
                    let condition = self.condition();
                    whole =
                        value!(self, "select i1 {condition}, {ty} {whole}, {ty} {}", other.name);
                }
                effect!(self, "store {ty} {whole}, ptr {}, align {}", slot.name, slot.align);
            }
            (Some(other), false) => {
                let condition = self.condition();
                self.fill_by_choice(&slot, &condition, &words, |writer, taken, index| {
                    writer.extract(if taken { aggregate } else { &other }, &other.members[index])
                });
            }
            (None, false) => {
                let values =
                    aggregate.members.iter().map(|it| self.extract(aggregate, it)).collect();
                self.store_words(&slot, &words, values);
            }
        }
        self.keep(slot);
        Some(())
    }
}
