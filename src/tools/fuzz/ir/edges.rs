//! Pointers that lead nowhere: null, a step below an object, and those of blocks that never run.

use super::{
    view::{Leak, View, common_align},
    writer::{Writer, effect, value},
};

impl Writer<'_> {
    /// The same pointer, as a phi with one way in.
    fn one_way_phi(&mut self, pointer: &str) -> String {
        let (before, next) = (self.body.block.clone(), self.fresh("next"));
        effect!(self, "br label %{next}");
        self.start_block(&next);
        value!(self, "phi ptr [ {pointer}, %{before} ]")
    }

    /// A pointer that may be null, and is followed where a test says that it is not.
    pub fn nullable(&mut self) -> Option<()> {
        let view = self.variable_or(|view| view.leak > Leak::Nowhere)?;
        let condition = self.condition();
        let mut arms = [view.name.clone(), "null".into()].map(|arm| match self.one_in(3) {
            true => self.one_way_phi(&arm),
            false => arm,
        });
        self.rng.shuffle(&mut arms);
        let name = match self.rng.u8(..5) {
            0 | 1 => value!(self, "select i1 {condition}, ptr {}, ptr {}", arms[0], arms[1]),
            2 | 3 => {
                let [(_, then), (_, otherwise)] = self.fork(&condition, |_, _| ());
                self.phi("ptr", [(&arms[0], &then), (&arms[1], &otherwise)])
            }
            _ => view.name.clone(),
        };
        self.here_or_in_helper([View { name, space: None, ..view }], [], |writer, [view], []| {
            let mut sides = [view.name.as_str(), "null"];
            writer.rng.shuffle(&mut sides);
            let (predicate, present) = writer.any(&[("ne", true), ("eq", false)]);
            let test = value!(writer, "icmp {predicate} ptr {}, {}", sides[0], sides[1]);
            writer.observe(&test, 1);
            writer.fork(&test, |writer, taken| {
                (taken == present).then(|| writer.load_or_store(&view))
            });
        });
        Some(())
    }

    /// Walks down an object, until the pointer is below its start.
    pub fn walk_down(&mut self) -> Option<()> {
        let view = self.variable_or(|view| view.leak > Leak::Nowhere && view.data_size() >= 8)?;
        let view = self.data_of(&view);
        self.here_or_in_helper([view], [], |writer, [view], []| {
            let stride = writer.any(&[4, 4, 8]);
            let trips = writer.rng.u64(1..=(view.size / stride).min(3));
            let last = writer.offset(&view.name, (trips - 1) * stride);
            writer.repeat(&trips.to_string(), &[last], |writer, _, pointers| {
                let align = common_align(view.align, stride);
                let here = View { align, ..view.part(pointers[0].clone(), 0..stride) };
                writer.load_or_store(&here);
                let below = value!(writer, "getelementptr i8, ptr {}, i64 -{stride}", here.name);
                let predicate = writer.any(&["uge", "ult", "ugt"]);
                let more = value!(writer, "icmp {predicate} ptr {below}, {}", view.name);
                writer.observe(&more, 1);
                vec![below]
            });
        });
        Some(())
    }

    /// A pointer that trails the loop by one trip, and has no value on the first.
    pub fn trail(&mut self) -> Option<()> {
        let view = self.variable_or(|view| view.data_size() >= 8)?;
        let (view, start) = (self.data_of(&view), self.any(&["poison", "undef", "null"]));
        self.repeat("2", &[start.into()], |writer, counter, pointers| {
            let later = value!(writer, "icmp ne i32 {counter}, 0");
            let previous = View { name: pointers[0].clone(), space: None, ..view.clone() };
            writer.fork(&later, |writer, taken| taken.then(|| writer.load_or_store(&previous)));
            vec![value!(writer, "getelementptr i8, ptr {}, i64 0", view.name)]
        });
        Some(())
    }

    /// A block that nothing reaches, where a value may be made from itself.
    pub fn dead_block(&mut self) -> Option<()> {
        let source = self.prefer_argument(|view| view.data_size() >= 8)?;
        let slot = self.rng.bool().then(|| self.copy_of(&source));
        let [dead, live] = ["dead", "live"].map(|prefix| self.fresh(prefix));
        effect!(self, "br label %{live}");
        let (scope, sum) = (self.body.scope.clone(), self.body.sum.clone());
        self.start_block(&dead);
        let (own, word) = (self.fresh("%c"), self.word_type());
        let definition = match self.rng.u8(..5) {
            0 | 1 => format!("getelementptr i8, ptr {own}, i64 16"),
            2 => format!("select i1 {}, ptr {own}, ptr {}", self.condition(), source.name),
            3 => format!("bitcast ptr {} to ptr", self.offset(&own, 4)),
            _ => format!("inttoptr {word} {} to ptr", value!(self, "ptrtoint ptr {own} to {word}")),
        };
        effect!(self, "{own} = {definition}");
        let (view, number) = (View { name: own, ..source }, self.fresh("%c"));
        effect!(self, "{number} = add i32 {number}, 1");
        self.keep_number(number);
        self.depth += 1;
        if let Some(slot) = &slot {
            self.fill_from(slot, &view);
        }
        self.keep(view);
        self.statements(1);
        self.depth -= 1;
        effect!(self, "br label %{}", if self.rng.bool() { &dead } else { &live });
        (self.body.scope, self.body.sum) = (scope, sum);
        self.start_block(&live);
        slot.into_iter().for_each(|slot| self.keep(slot));
        Some(())
    }
}
