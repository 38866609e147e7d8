//! Stack objects that need not exist, each with near misses that must keep theirs.

use super::{
    view::{Leak, View, common_align},
    writer::{Writer, effect, value},
};

impl Writer<'_> {
    /// A slot of `count` words that nothing has written.
    fn words_slot(&mut self, count: u64) -> View {
        let align = self.any(&[4, 8, 16]);
        let slot = self
            .alloca(&format!("[{count} x i32]"), View::data(String::new(), 0, 4 * count, align));
        View { writable: true, ..slot }
    }

    fn word_at(&mut self, array: &View, index: &str) -> View {
        let name = self.element(&array.name, 4, index);
        View { align: array.align.min(4), ..array.part(name, 0..4) }
    }

    fn set_word(&mut self, word: &View) {
        let number = self.datum("i32", 4);
        effect!(self, "store i32 {number}, ptr {}, align {}", word.name, word.align);
    }

    fn get_word(&mut self, word: &View) {
        let number = value!(self, "load i32, ptr {}, align {}", word.name, word.align);
        self.observe(&number, 32);
    }

    fn set_all(&mut self, array: &View) {
        match (self.rng.u8(..5), self.pick(|view| view.data_size() >= array.size)) {
            (0, _) => self.memset(array, "3", &array.size.to_string()),
            (1, Some(source)) => {
                let source = self.data_of(&source);
                self.memcpy(array, &source, &array.size.to_string());
            }
            _ => {
                for start in (0..array.size).step_by(4) {
                    let word = self.narrow(array, start..start + 4);
                    self.set_word(&word);
                }
            }
        }
    }

    /// An array, perhaps in an argument, that loop counters index.
    pub fn counted_array(&mut self) -> Option<()> {
        let count = self.rng.u64(2..=10);
        let argument = self.pick(|it| it.in_argument && it.writable && it.data_size() >= 4 * count);
        let array = match argument.filter(|_| self.one_in(3)) {
            Some(argument) => self.data_of(&argument),
            None => {
                let slot = self.words_slot(count);
                self.set_all(&slot);
                slot
            }
        };
        for _ in 0..self.rng.u8(1..=3) {
            self.part(|writer| {
                let bounded = writer.one_in(4).then(|| writer.index(count));
                let trips = bounded
                    .map_or(count.to_string(), |it| value!(writer, "add nuw nsw i32 {it}, 1"));
                let walks = writer.one_in(4).then(|| array.name.clone());
                writer.repeat(&trips, walks.as_slice(), |writer, counter, pointers| {
                    writer.counted_body(&array, counter, pointers.first());
                    pointers.iter().map(|pointer| writer.offset(pointer, 4)).collect()
                });
            });
        }
        self.part(|writer| writer.one_in(6).then(|| writer.load(&array)));
        let last = self.narrow(&array, 4 * (count - 1)..4 * count);
        self.get_word(&last);
        Some(())
    }

    fn counted_body(&mut self, array: &View, counter: &str, pointer: Option<&String>) {
        let word = match pointer {
            Some(pointer) => {
                View { align: array.align.min(4), ..array.part(pointer.clone(), 0..4) }
            }
            None => self.word_at(array, counter),
        };
        self.get_word(&word);
        match self.rng.u8(..5) {
            0 => {
                let trips = value!(self, "add nuw nsw i32 {counter}, 1");
                self.repeat(&trips, &[], |writer, inner, _| {
                    let earlier = writer.word_at(array, inner);
                    writer.get_word(&earlier);
                    Vec::new()
                });
            }
            1 => {
                let condition = self.condition();
                self.fork(&condition, |writer, taken| taken.then(|| writer.set_word(&word)));
            }
            2 => self.statements(1),
            _ => {}
        }
        self.part(|writer| writer.rng.bool().then(|| writer.set_word(&word)));
    }

    /// A table that is written whole or in part, again and again, and read at a run-time index.
    pub fn refilled_table(&mut self) -> Option<()> {
        let count = self.rng.u64(2..=6);
        let table = self.words_slot(count);
        self.set_all(&table);
        let round = |writer: &mut Self| {
            for _ in 0..writer.rng.u8(2..=5) {
                writer.part(|writer| {
                    let index = writer.index(count);
                    let start = 4 * writer.rng.u64(..count);
                    let word = writer.narrow(&table, start..start + 4);
                    match writer.rng.u8(..7) {
                        0 => writer.set_all(&table),
                        1 => writer.set_word(&word),
                        2 => {
                            let condition = writer.condition();
                            writer.fork(&condition, |writer, taken| {
                                taken.then(|| writer.set_word(&word))
                            });
                        }
                        3 => writer.get_word(&word),
                        _ => {
                            let word = writer.word_at(&table, &index);
                            writer.get_word(&word);
                        }
                    }
                });
            }
        };
        round(self);
        self.repeat("2", &[], |writer, counter, _| {
            writer.keep_number(counter.into());
            round(writer);
            Vec::new()
        });
        Some(())
    }

    /// Loads and stores through a choice among a few words.
    pub fn chosen_words(&mut self) -> Option<()> {
        let mut words = Vec::new();
        for _ in 0..self.rng.u8(2..=3) {
            let count = self.rng.u64(1..=2);
            let slot = self.words_slot(count);
            self.set_all(&slot);
            words.extend((0..count).map(|index| self.narrow(&slot, 4 * index..4 * index + 4)));
        }
        let mut chosen = words[0].clone();
        for _ in 0..self.rng.u8(1..=3) {
            let (other, condition) = (&words[self.rng.usize(1..words.len())], self.condition());
            let name = if self.rng.bool() {
                value!(self, "select i1 {condition}, ptr {}, ptr {}", chosen.name, other.name)
            } else {
                let [(_, then), (_, otherwise)] = self.fork(&condition, |_, _| ());
                self.phi("ptr", [(&chosen.name, &then), (&other.name, &otherwise)])
            };
            chosen = chosen.either(other, name);
            self.part(|writer| match writer.rng.u8(..6) {
                0 => _ = writer.load_or_store(&chosen),
                1 | 2 => writer.get_word(&chosen),
                _ => writer.set_word(&chosen),
            });
        }
        words.iter().for_each(|word| self.get_word(word));
        Some(())
    }

    /// An object that holds the address of its own array, or of an argument.
    pub fn self_pointer(&mut self) -> Option<()> {
        let object = self.alloca("[6 x i32]", View::data(String::new(), 0, 24, 8));
        let own = View { writable: true, ..self.narrow(&object, 8..24) };
        self.set_all(&own);
        let argument =
            self.pick(|it| it.in_argument && it.can_be_pointee() && it.leak == Leak::Anywhere);
        let mut target =
            argument.filter(|_| self.rng.bool()).map_or(own.clone(), |it| self.data_of(&it));
        effect!(self, "store ptr {}, ptr {}, align 8", target.name, object.name);
        if self.one_in(4) {
            let condition = self.condition();
            self.fork(&condition, |writer, taken| {
                taken.then(|| {
                    effect!(writer, "store ptr {}, ptr {}, align 8", own.name, object.name)
                })
            });
            target = target.either(&own, String::new());
        }
        self.statements(1);
        for _ in 0..self.rng.u8(1..=2) {
            let name = value!(self, "load ptr, ptr {}, align 8", object.name);
            let held = View { name, space: None, ..target.part(String::new(), 0..16) };
            self.part(|writer| writer.load_or_store(&held));
        }
        self.load(&own)
    }

    /// A copy of part of a variable that is never written.
    pub fn copied_table(&mut self) -> Option<()> {
        let table =
            self.variable_of(64).filter(|table| !table.writable && table.space != Some(3))?;
        let size = self.any(&[16, 24, 32]);
        let source = self.somewhere(&table, 0..64, size, 8);
        let slot = self.copy_of(&source);
        self.part(|writer| (writer.one_in(5) && slot.writable).then(|| writer.store(&slot)));
        for _ in 0..self.rng.u8(1..=2) {
            let index = self.index(size / 4);
            let word = self.word_at(&slot, &index);
            self.get_word(&word);
        }
        Some(())
    }

    /// A slot of numbers, of which one may be stored again, as it was or not.
    pub fn table_of_numbers(&mut self) -> Option<()> {
        let count = self.rng.u64(4..=9);
        let table = self.words_slot(count);
        let numbers = Vec::from_iter((0..count).map(|_| self.rng.i32(-99..99)));
        let set = |writer: &mut Self, index: u64, ty: &str, number: i32| {
            let word = writer.narrow(&table, 4 * index..4 * index + 4);
            effect!(writer, "store {ty} {number}, ptr {}, align {}", word.name, word.align);
        };
        (0..).zip(&numbers).for_each(|(index, &number)| set(self, index, "i32", number));
        for _ in 0..self.rng.u8(1..=3) {
            if self.one_in(4) {
                let (index, condition) = (self.rng.u64(..count), self.condition());
                let ty = self.any(&["i32", "i32", "i16"]);
                let number = numbers[index as usize] + self.rng.i32(0..=1);
                self.fork(&condition, |writer, taken| {
                    taken.then(|| set(writer, index, ty, number))
                });
            }
            let index = self.index(count);
            let word = self.word_at(&table, &index);
            self.get_word(&word);
        }
        Some(())
    }

    /// A masked load or store. The lanes that are off may lie outside the object.
    pub fn masked_access(&mut self) -> Option<()> {
        let view = self.pick(|view| view.data_size() >= 12)?;
        let place = self.somewhere(&view, view.data_range(), 12, 4);
        let mut mask = self
            .any(&[
                "<i1 true, i1 true, i1 true, i1 false>",
                "<i1 false, i1 true, i1 false, i1 false>",
            ])
            .to_owned();
        if self.rng.bool() {
            let condition = format!("i1 {}", self.condition());
            mask = self.insert("<4 x i1>", &mask, &condition, "2");
        }
        // LLVM takes a vector that is aligned as a whole to be readable as a whole.
        let address = format!("ptr align {} {}", common_align(place.align, 4), place.name);
        let others = self.datum("<4 x i32>", 16);
        if view.writable && self.rng.bool() {
            self.declare("declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, <4 x i1>)");
            effect!(
                self,
                "call void @llvm.masked.store.v4i32.p0(<4 x i32> {others}, {address}, <4 x i1> {mask})"
            );
            return self.load(&place);
        }
        let name = "<4 x i32> @llvm.masked.load.v4i32.p0";
        self.declare(&format!("declare {name}(ptr, <4 x i1>, <4 x i32>)"));
        let lanes = value!(self, "call {name}({address}, <4 x i1> {mask}, <4 x i32> {others})");
        let bits = value!(self, "bitcast <4 x i32> {lanes} to i128");
        self.observe(&bits, 128);
        Some(())
    }

    /// A generic load or store in inline asm.
    pub fn access_in_asm(&mut self) -> Option<()> {
        let view =
            self.variable_or(|it| it.leak > Leak::Nowhere && it.data_size() >= 8 && it.align >= 4)?;
        let place = self.somewhere(&view, view.data_range(), 8, 4);
        let class = if self.word == 8 { 'l' } else { 'r' };
        let (address, offset) = (&place.name, self.any(&["", "+4"]));
        if view.writable && self.rng.bool() {
            let asm = format!("\"st.u32 [$0{offset}], $1;\", \"{class},r,~{{memory}}\"");
            effect!(self, "call void asm sideeffect {asm}(ptr {address}, i32 {})", self.number());
            return self.load(&place);
        }
        let asm = format!("\"ld.u32 $0, [$1{offset}];\", \"=r,{class},~{{memory}}\"");
        let number = value!(self, "call i32 asm sideeffect {asm}(ptr {address})");
        self.observe(&number, 32);
        Some(())
    }
}
