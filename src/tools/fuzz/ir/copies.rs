//! Copies that no one mirror describes: of several arguments, of changed ones, and repeated ones.

use super::{
    view::{ANY_OBJECT, View, WIDE_BYTES},
    writer::{Writer, effect, value},
};

impl Writer<'_> {
    /// A new slot that holds what `source` does.
    pub fn copy_of(&mut self, source: &View) -> View {
        let slot = self.slot_for(source, None);
        self.fill_from(&slot, source);
        slot
    }

    /// Writes `write` as it is, under a condition, or in a loop.
    fn some_times(&mut self, write: impl Fn(&mut Self)) {
        match self.rng.u8(..5) {
            0 | 1 => {
                let condition = self.condition();
                self.fork(&condition, |writer, taken| taken.then(|| write(writer)));
            }
            2 => {
                self.repeat("2", &[], |writer, counter, _| {
                    writer.keep_number(counter.into());
                    write(writer);
                    Vec::new()
                });
            }
            _ => write(self),
        }
    }

    /// Several sources in one slot: side by side, or as the elements of an array.
    pub fn gather(&mut self) -> Option<()> {
        let (is_array, mut sources) = (self.one_in(3), Vec::new());
        let element = self.any(&[4, 8, 8, 12, 16]);
        for _ in 0..self.rng.u8(2..=3) {
            let source = self.prefer_argument(|view| view.data_size() >= element)?;
            let source = self.data_of(&source);
            let size = if is_array { element } else { source.size.min(32) / 4 * 4 };
            sources.push(self.narrow(&source, 0..size));
        }
        let size = sources.iter().map(|source| source.size).sum();
        let slot = self.slot_for(&View::data(String::new(), 0, size, 4), None);
        let (mut parts, mut at) = (Vec::new(), 0);
        for source in &sources {
            let part = self.narrow(&slot, at..at + source.size);
            match is_array {
                true => self.memcpy(&part, source, &source.size.to_string()),
                false => self.fill_from(&part, source),
            }
            at += source.size;
            parts.push(part);
        }
        // The near miss in which one write spans two parts.
        if self.one_in(5) {
            let across = self.narrow(&slot, parts[0].size - 2..parts[0].size + 3);
            self.memset(&across, "17", "5");
        }
        for view in if is_array || self.one_in(6) { vec![slot] } else { parts } {
            self.load_indexed(&view);
            self.keep(view);
        }
        Some(())
    }

    /// Writes part of an argument, then copies all of it.
    pub fn patch_and_copy(&mut self) -> Option<()> {
        let view = self.prefer_argument(|view| view.writable && view.data_size() >= 8)?;
        let field = self.somewhere(&view, view.data_range(), 4, 4);
        self.store(&field);
        let slot = self.copy_of(&view);
        let data = self.data_of(&slot);
        let skipped = self.rng.u64(..data.size / 4) * 4;
        let rest = self.narrow(&data, skipped..data.size);
        self.load_indexed(&rest);
        self.keep(slot);
        Some(())
    }

    /// Assigns to the whole of an argument.
    pub fn assign(&mut self) -> Option<()> {
        let to = self.prefer_argument(|view| view.writable)?;
        let from = self.prefer_argument(|from| {
            from.id != to.id
                && from.size >= to.size
                && from.table == to.table
                && (!to.has_table() || from.yields_writable || to.takes_read_only)
        })?;
        self.some_times(|writer| {
            writer.part(|writer| writer.one_in(3).then(|| writer.read(&to)));
            writer.memcpy(&to, &from, &to.size.to_string());
        });
        if from.writable && self.one_in(3) {
            self.part(|writer| writer.store(&from));
        }
        self.read(&to);
        Some(())
    }

    /// Fills a slot from one source again and again, with reads and writes between.
    pub fn refill(&mut self) -> Option<()> {
        let source = self.prefer_argument(|view| view.data_size() >= 8)?;
        let slot = self.copy_of(&source);
        for _ in 0..self.rng.u8(1..=3) {
            self.part(|writer| {
                writer.some_times(|writer| {
                    match writer.rng.u8(..5) {
                        0 if source.writable => writer.store(&source),
                        0..=2 => writer.store(&slot),
                        _ => writer.load(&slot),
                    };
                    let mut range = 0..slot.size;
                    if writer.one_in(3) {
                        range = slot.data_range();
                        range.start += writer.rng.u64(..slot.data_size() / 4) * 4;
                    }
                    let [to, from] = [&slot, &source].map(|it| writer.narrow(it, range.clone()));
                    writer.fill_from(&to, &from);
                });
                writer.read(&slot);
            });
        }
        self.keep(slot);
        Some(())
    }

    /// A memset, memcpy or memmove of a run-time length, into an argument or out of one.
    pub fn transfer_some(&mut self) -> Option<()> {
        let argument = self.prefer_argument(|view| view.data_size() >= 8)?;
        let (to, from) = match argument.writable && self.rng.bool() {
            true => (argument, self.pick(|view| view.data_size() >= 8)?),
            false => (self.pick(|view| view.writable && view.data_size() >= 8)?, argument),
        };
        let unit = self.any(&[1, 2, 4, 8]);
        let count = self.rng.u64(1..=to.data_size().min(from.data_size()) / unit);
        let [start, mut source] =
            [&to, &from].map(|it| self.somewhere(it, it.data_range(), count * unit, unit));
        let count = self.index(count + 1);
        let count = value!(self, "zext i32 {count} to i64");
        let length = value!(self, "mul i64 {count}, {unit}");
        if self.one_in(3) {
            // Ends that may overlap make it a memmove.
            source.objects = ANY_OBJECT;
        }
        if self.one_in(4) {
            let byte = self.datum("i8", 1);
            self.memset(&start, &byte, &length);
        } else {
            self.memcpy(&start, &source, &length);
        }
        let data = self.data_of(&to);
        self.load_indexed(&data);
        self.load(&start)
    }

    /// Stores of vectors and aggregates, read back in narrower pieces.
    pub fn wide_stores(&mut self) -> Option<()> {
        let known = self.prefer_argument(|view| view.writable && view.data_size() >= 16);
        let view = match known.filter(|_| self.rng.bool()) {
            Some(view) => self.data_of(&view),
            None => {
                let (count, align) = (self.rng.u64(1..=2), self.any(&[4, 16]));
                let slot = self.slot_for(&View::data(String::new(), 0, count * 16, align), None);
                for start in (0..slot.size).step_by(16) {
                    let cell = self.narrow(&slot, start..start + 16);
                    self.store_wide(&cell);
                }
                slot
            }
        };
        for _ in 0..self.rng.u8(..3) {
            self.part(|writer| {
                writer.some_times(|writer| {
                    let stride = writer.any(&[16, 16, 4, 2]);
                    let cell = writer.somewhere(&view, 0..view.size, 16, stride);
                    writer.store_wide(&cell);
                });
                writer.load_indexed(&view);
            });
        }
        self.load_indexed(&view);
        Some(())
    }

    /// Moves 128 bytes or more as one value. The source may overlap the target, or change between.
    pub fn wide_value(&mut self) -> Option<()> {
        let is_wide = |view: &View| view.data_size() >= WIDE_BYTES - 4;
        let to = self.pick(|view| is_wide(view) && view.writable);
        let to = to.or_else(|| self.variable_of(WIDE_BYTES).filter(|view| view.writable))?;
        let from = self.pick(is_wide).filter(|_| self.rng.bool()).unwrap_or(to.clone());
        let (ty, size) = self.any(&[
            ("<32 x i32>", 128),
            ("<16 x i64>", 128),
            ("[33 x i32]", 132),
            ("{ [9 x i64], [16 x float] }", 136),
        ]);
        let [target, source] = [&to, &from].map(|it| self.somewhere(it, it.data_range(), size, 4));
        let whole = value!(self, "load {ty}, ptr {}, align {}", source.name, source.align);
        self.part(|writer| (writer.rng.bool() && from.writable).then(|| writer.store(&source)));
        effect!(self, "store {ty} {whole}, ptr {}, align {}", target.name, target.align);
        self.load_indexed(&target);
        Some(())
    }

    /// Copies structs into an array while one field of each has no value, and reads another.
    pub fn copy_with_hole(&mut self) -> Option<()> {
        let (element, count) = (self.any(&[8, 8, 16]), self.rng.u64(1..=3));
        let (hole, align) = (self.rng.u64(..element / 4) * 4, self.any(&[4, 8, 8]));
        let shape = View::data(String::new(), 0, count * element, align);
        let slot = self.alloca(&format!("[{count} x [{} x i32]]", element / 4), shape);
        for start in (0..slot.size).step_by(element as usize) {
            let source = self.prefer_argument(|view| view.data_size() >= element)?;
            let first = source.data_range().start;
            let mut source = self.narrow(&source, first..first + element);
            if !(source.in_argument && source.writable) {
                source = self.copy_of(&source);
            }
            let field = self.narrow(&source, hole..hole + 4);
            let field = format!("ptr {}, align {}", field.name, field.align);
            effect!(self, "store i32 {}, {field}", self.any(&["poison", "poison", "undef"]));
            let part = self.narrow(&slot, start..start + element);
            self.memcpy(&part, &source, &element.to_string());
            effect!(self, "store i32 {}, {field}", self.number());
        }
        let index = self.index(count);
        let chosen = self.element(&slot.name, element, &index);
        let address = self.offset(&chosen, (hole + 4) % element);
        let loaded = value!(self, "load i32, ptr {address}, align 4");
        self.observe(&loaded, 32);
        Some(())
    }

    pub fn store_wide(&mut self, cell: &View) {
        let (ty, members): (_, &[(&str, u64)]) = match self.rng.u8(..6) {
            0 => ("<4 x i32>", &[("i32", 4); 4]),
            1 => ("<2 x i64>", &[("i64", 8); 2]),
            2 => ("<8 x i16>", &[("i16", 2); 8]),
            3 => ("[4 x float]", &[("float", 4); 4]),
            4 => ("[2 x <2 x i32>]", &[("<2 x i32>", 8); 2]),
            _ => ("{ i64, i32, i16, i16 }", &[("i64", 8), ("i32", 4), ("i16", 2), ("i16", 2)]),
        };
        let mut whole = "poison".to_owned();
        for (index, &(member, size)) in members.iter().enumerate() {
            let datum = self.datum(member, size);
            whole = self.insert(ty, &whole, &format!("{member} {datum}"), &index.to_string());
        }
        effect!(self, "store {ty} {whole}, ptr {}, align {}", cell.name, cell.align);
    }

    /// Reads an integer at a run-time index into a view that is all data.
    fn load_indexed(&mut self, view: &View) {
        let size = self.any(&[1, 2, 4, 4, 4, 8]).min(1 << view.size.ilog2());
        let (index, bits) = (self.index(view.size / size), size * 8);
        let address = self.element(&view.name, size, &index);
        let loaded = value!(self, "load i{bits}, ptr {address}, align {}", view.align.min(size));
        self.observe(&loaded, bits);
    }
}
