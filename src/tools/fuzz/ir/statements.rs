//! The kinds of statement, and those that steer: choices, branches and loops.

use super::{
    scope::Kind,
    view::{Leak, View, common_align},
    writer::{Writer, effect, value},
};

const DEEPEST: u32 = 3;

impl Writer<'_> {
    pub fn statements(&mut self, count: u32) {
        for _ in 0..count {
            // A kind may find no operands here. It has then written nothing that matters.
            self.part(|writer| (0..4).find_map(|_| writer.statement()));
        }
    }

    fn statement(&mut self) -> Option<()> {
        let kind = self.kinds[self.rng.usize(..self.kinds.len())];
        let can_nest = self.depth < DEEPEST;
        match kind {
            Kind::Load => self.pick(|view| view.data_size() > 0).and_then(|view| self.load(&view)),
            Kind::Store => self.writable_data().and_then(|view| self.store(&view)),
            Kind::Atomic => self.atomic(),
            Kind::Fill => self.fill(),
            Kind::Copy => self.copy(),
            Kind::Offset => self.offset_view(),
            Kind::Select => self.select(),
            Kind::Branch if can_nest => self.branch(),
            Kind::Loop if can_nest => self.pointer_loop(),
            Kind::Walk => self.walk(),
            Kind::CheckedAccess => self.checked_access(),
            Kind::Compare => self.compare(),
            Kind::RoundTrip => self.round_trip(),
            Kind::Variable => self.variable().map(|view| self.keep(view)),
            Kind::LoadPointer => self.pick(View::has_table).map(|table| self.load_pointer(&table)),
            Kind::StorePointer => self.store_pointer(),
            Kind::PointerArray => self.pointer_array(),
            Kind::Aggregate => self.pick_aggregate().and_then(|it| self.use_aggregate(&it)),
            Kind::Mirror => self.mirror(),
            Kind::Call if can_nest => self.call(),
            Kind::Distance => self.distance(),
            Kind::Leap => self.leap(),
            Kind::MoveAsInteger => self.move_as_integer(),
            Kind::Gather => self.gather(),
            Kind::PatchAndCopy => self.patch_and_copy(),
            Kind::Assign => self.assign(),
            Kind::Refill => self.refill(),
            Kind::TransferSome => self.transfer_some(),
            Kind::WideStores => self.wide_stores(),
            Kind::DeriveAggregate => self.derive_aggregate(),
            Kind::CallWithBundle if can_nest => self.call_with_bundle(),
            Kind::PassSlot if can_nest => self.pass_slot(),
            Kind::Synchronise => self.synchronise(),
            Kind::ChooseInHelper => self.choose_in_helper(),
            Kind::Nullable => self.nullable(),
            Kind::WalkDown => self.walk_down(),
            Kind::Trail => self.trail(),
            Kind::DeadBlock if can_nest => self.dead_block(),
            Kind::Heap if can_nest => self.heap(),
            Kind::WideValue => self.wide_value(),
            Kind::CopyWithHole => self.copy_with_hole(),
            Kind::PointerVector => self.pointer_vector(),
            Kind::InlineAsm => self.inline_asm(),
            Kind::Closure if can_nest => self.closure(),
            Kind::SharedCursor if can_nest => self.shared_cursor(),
            Kind::InitialisedTable if can_nest => self.initialised_table(),
            Kind::CountedArray if can_nest => self.counted_array(),
            Kind::RefilledTable if can_nest => self.refilled_table(),
            Kind::ChosenWords => self.chosen_words(),
            Kind::SelfPointer if can_nest => self.self_pointer(),
            Kind::CopiedTable => self.copied_table(),
            Kind::TableOfNumbers => self.table_of_numbers(),
            Kind::MaskedAccess => self.masked_access(),
            Kind::AccessInAsm => self.access_in_asm(),
            Kind::ByLane => self.by_lane(),
            Kind::Leave if self.body.is_kernel && self.depth > 0 => {
                let condition = self.condition();
                self.fork(&condition, |writer, taken| {
                    if taken {
                        writer.leave_kernel();
                        let unreached = writer.fresh("dead");
                        writer.start_block(&unreached);
                    }
                });
                Some(())
            }
            Kind::Branch
            | Kind::Loop
            | Kind::Call
            | Kind::CallWithBundle
            | Kind::PassSlot
            | Kind::DeadBlock
            | Kind::Heap
            | Kind::Closure
            | Kind::SharedCursor
            | Kind::InitialisedTable
            | Kind::CountedArray
            | Kind::RefilledTable
            | Kind::SelfPointer
            | Kind::Leave => None,
        }
    }

    /// The first few threads each take an element of their own, as most kernels do.
    fn by_lane(&mut self) -> Option<()> {
        let fits = |view: &View| view.data_size() >= 16;
        let buffer = self.pick(|view| fits(view) && view.space == Some(1));
        let view = buffer.or_else(|| self.pick(fits)).filter(|_| self.body.is_kernel)?;
        let (view, stride) = (self.data_of(&view), self.any(&[2, 4, 4, 8, 16]));
        if self.one_in(4) {
            let index = self.count_up_to_thread(view.size / stride);
            let name = self.element(&view.name, stride, &index);
            let align = common_align(view.align, stride);
            return self.load(&View { align, ..view.part(name, 0..stride) });
        }
        let inside = value!(self, "icmp ult i32 %thread, {}", view.size / stride);
        self.fork(&inside, |writer, taken| {
            taken.then(|| {
                let name = writer.element(&view.name, stride, "%thread");
                let align = common_align(view.align, stride);
                writer.load_or_store(&View { align, ..view.part(name, 0..stride) })
            })
        });
        Some(())
    }

    /// A number below `count` that differs between lanes only as they leave its loop apart.
    fn count_up_to_thread(&mut self, count: u64) -> String {
        let [head, body, exit] = ["search", "next", "found"].map(|prefix| self.fresh(prefix));
        let (next, before) = (self.fresh("%i"), self.body.block.clone());
        let end = value!(self, "urem i32 %thread, {}", count.min(4));
        effect!(self, "br label %{head}");
        self.start_block(&head);
        let counter = self.phi("i32", [("0", &before), (&next, &body)]);
        let (test, first, second) =
            if self.one_in(2) { ("ult", &body, &exit) } else { ("uge", &exit, &body) };
        let holds = value!(self, "icmp {test} i32 {counter}, {end}");
        effect!(self, "br i1 {holds}, label %{first}, label %{second}");
        self.start_block(&body);
        effect!(self, "{next} = add i32 {counter}, 1");
        effect!(self, "br label %{head}");
        self.start_block(&exit);
        counter
    }

    /// Writes an if-then-else. Returns what each arm gave, with the block that it ended in.
    pub fn fork<T>(
        &mut self,
        condition: &str,
        mut arm: impl FnMut(&mut Self, bool) -> T,
    ) -> [(T, String); 2] {
        let [then, otherwise, join] = ["then", "else", "join"].map(|prefix| self.fresh(prefix));
        effect!(self, "br i1 {condition}, label %{then}, label %{otherwise}");
        let (scope, sum) = (self.body.scope.clone(), self.body.sum.clone());
        let mut sums = Vec::new();
        self.depth += 1;
        let arms = [(then, true), (otherwise, false)].map(|(label, taken)| {
            self.start_block(&label);
            let result = arm(self, taken);
            effect!(self, "br label %{join}");
            sums.push(std::mem::replace(&mut self.body.sum, sum.clone()));
            self.body.scope = scope.clone();
            (result, self.body.block.clone())
        });
        self.depth -= 1;
        self.start_block(&join);
        if sums[0] != sums[1] {
            self.body.sum = self.phi("i64", [(&sums[0], &arms[0].1), (&sums[1], &arms[1].1)]);
        }
        arms
    }

    pub fn phi(&mut self, ty: &str, [first, second]: [(&str, &str); 2]) -> String {
        value!(self, "phi {ty} [ {}, %{} ], [ {}, %{} ]", first.0, first.1, second.0, second.1)
    }

    /// Writes a loop of `trips` trips, at least one. `carried` are the first values of pointer
    /// phis. `body` gets the counter and those phis, and gives their next values.
    pub fn repeat(
        &mut self,
        trips: &str,
        carried: &[String],
        body: impl FnOnce(&mut Self, &str, &[String]) -> Vec<String>,
    ) -> Vec<String> {
        let (head, exit, before) =
            (self.fresh("loop"), self.fresh("exit"), self.body.block.clone());
        effect!(self, "br label %{head}");
        self.start_block(&head);
        let phis_at = self.body.text.len();
        let (counter, sum) = (self.fresh("%i"), self.fresh("%sum"));
        let pointers: Vec<_> = carried.iter().map(|_| self.fresh("%p")).collect();
        let first_sum = std::mem::replace(&mut self.body.sum, sum.clone());
        self.depth += 1;
        let next = body(self, &counter, &pointers);
        self.depth -= 1;
        let step = value!(self, "add nuw nsw i32 {counter}, 1");
        let more = value!(self, "icmp ult i32 {step}, {trips}");
        effect!(self, "br i1 {more}, label %{head}, label %{exit}");
        let latch = &self.body.block;
        let phi = |name: &str, ty: &str, first: &str, next: &str| {
            format!("  {name} = phi {ty} [ {first}, %{before} ], [ {next}, %{latch} ]\n")
        };
        let mut phis =
            phi(&counter, "i32", "0", &step) + &phi(&sum, "i64", &first_sum, &self.body.sum);
        for ((name, first), next) in pointers.iter().zip(carried).zip(&next) {
            phis += &phi(name, "ptr", first, next);
        }
        self.body.text.insert_str(phis_at, &phis);
        self.start_block(&exit);
        pointers
    }

    /// Two views that one pointer can stand for.
    pub fn pair(&mut self) -> Option<[View; 2]> {
        let first = self.pick(|_| true)?;
        let alike = self.pick(|other| other.table == first.table && other.id != first.id);
        if let Some(second) = alike.filter(|_| !self.one_in(4)) {
            return Some([first, second]);
        }
        let first = Some(first).filter(|view| view.data_size() > 0)?;
        let second = self.pick(|other| other.data_size() > 0)?;
        let second = self.data_of(&second);
        let size = second.size.min(self.any(&[8, 16, 32]));
        Some([self.data_of(&first), self.somewhere(&second, 0..second.size, size, 4)])
    }

    fn select(&mut self) -> Option<()> {
        let [first, second] = self.pair()?;
        let condition = self.condition();
        // The other arm is never followed, so it may be anything.
        if self.one_in(10) {
            let other = self.any(&["null", "undef", "poison"]);
            let side = self.rng.bool();
            let [then, otherwise] = if side { [&first.name, other] } else { [other, &first.name] };
            let name = value!(self, "select i1 {condition}, ptr {then}, ptr {otherwise}");
            let view = View { name, space: None, ..first };
            self.fork(&condition, |writer, taken| {
                (taken == side).then(|| writer.keep(view.clone()))
            });
            return Some(());
        }
        let name = value!(self, "select i1 {condition}, ptr {}, ptr {}", first.name, second.name);
        self.keep(first.either(&second, name));
        Some(())
    }

    /// A choice between two pointers, mostly arguments, that a helper may make.
    fn choose_in_helper(&mut self) -> Option<()> {
        let first = self.prefer_argument(|_| true)?;
        let second = self.prefer_argument(|it| it.table == first.table && it.id != first.id)?;
        self.here_or_in_helper([first, second], [], |writer, [first, second], []| {
            let (condition, [one, other]) = (writer.condition(), [&first.name, &second.name]);
            let name = if writer.rng.bool() {
                value!(writer, "select i1 {condition}, ptr {one}, ptr {other}")
            } else {
                let [(_, then), (_, otherwise)] = writer.fork(&condition, |_, _| ());
                writer.phi("ptr", [(one, &then), (other, &otherwise)])
            };
            writer.keep(first.either(&second, name));
        });
        Some(())
    }

    fn branch(&mut self) -> Option<()> {
        let (condition, pair) = (self.condition(), self.pair());
        let arms = self.fork(&condition, |writer, taken| {
            let count = writer.rng.u32(..3);
            writer.statements(count);
            let given = &pair.as_ref()?[usize::from(taken)];
            let other = writer.pick(|view| view.table == given.table);
            Some(other.filter(|_| writer.one_in(3)).unwrap_or(given.clone()))
        });
        if let [(Some(first), then), (Some(second), otherwise)] = arms {
            self.part(|writer| {
                let name = writer.phi("ptr", [(&first.name, &then), (&second.name, &otherwise)]);
                writer.keep(first.either(&second, name));
            });
        }
        Some(())
    }

    /// A loop whose pointers swap, or take on another value that fits.
    fn pointer_loop(&mut self) -> Option<()> {
        let trips = self.index(3);
        let trips = value!(self, "add nuw nsw i32 {trips}, 1");
        let pair = self.part(Self::pair).flatten();
        let shape = pair.as_ref().map(|[first, second]| first.either(second, "".into()).loosened());
        let count = self.rng.usize(1..=2);
        let carried: Vec<_> = pair.iter().flatten().map(|view| view.name.clone()).collect();
        self.repeat(&trips, &carried[..count.min(carried.len())], |writer, counter, pointers| {
            writer.keep_number(counter.into());
            writer.part(|writer| {
                for (name, shape) in pointers.iter().zip(shape.iter().cycle()) {
                    writer.keep(View { name: name.clone(), ..shape.clone() });
                }
            });
            let count = writer.rng.u32(1..=3);
            writer.statements(count);
            let mut next: Vec<_> = pointers.iter().rev().cloned().collect();
            if let Some(shape) = shape.as_ref().filter(|_| next.len() == 1 || writer.one_in(3)) {
                next[0] =
                    writer.pick(|view| view.satisfies(shape)).map_or(next[0].clone(), |it| it.name);
            }
            next
        });
        Some(())
    }

    /// A pointer induction variable.
    fn walk(&mut self) -> Option<()> {
        let view = self.pick(|view| view.data_size() >= 8)?;
        let view = self.data_of(&view);
        let stride = self.any(&[4, 4, 8]);
        let trips = self.index((view.size / stride).min(6));
        let trips = value!(self, "add nuw nsw i32 {trips}, 1");
        let end = (view.leak > Leak::Nowhere && self.rng.bool())
            .then(|| self.element(&view.name, stride, &trips));
        self.repeat(&trips, std::slice::from_ref(&view.name), |writer, _, pointers| {
            let align = common_align(view.align, stride);
            let here = View { align, ..view.part(pointers[0].clone(), 0..stride) };
            writer.load_or_store(&here);
            let next = writer.offset(&here.name, stride);
            if let Some(end) = &end {
                let predicate = writer.any(&["ne", "ult"]);
                let more = value!(writer, "icmp {predicate} ptr {next}, {end}");
                writer.observe(&more, 1);
            }
            vec![next]
        });
        Some(())
    }

    /// An index that only a branch keeps in bounds. The address may be worked out before it.
    fn checked_access(&mut self) -> Option<()> {
        let view = self.pick(|view| view.data_size() >= 8)?;
        let view = self.data_of(&view);
        let (count, number) = (self.rng.u64(2..=view.size / 4), self.number());
        let index = value!(self, "and i32 {number}, {}", count.next_power_of_two() * 2 - 1);
        let tests = [("ult", count, true), ("uge", count, false), ("sle", count - 1, true)];
        let (predicate, bound, inside) = self.any(&tests);
        let condition = value!(self, "icmp {predicate} i32 {index}, {bound}");
        let address = format!("getelementptr i32, ptr {}, i32 {index}", view.name);
        let early = self.rng.bool().then(|| self.define(&address));
        self.fork(&condition, |writer, taken| {
            if taken == inside {
                let name = early.clone().unwrap_or_else(|| writer.define(&address));
                writer.load_or_store(&View { align: view.align.min(4), ..view.part(name, 0..4) });
            }
        });
        Some(())
    }

    fn offset_view(&mut self) -> Option<()> {
        let view = self.pick(|view| view.data_size() >= 8)?;
        let (size, stride) = (self.rng.u64(1..=view.data_size() / 4) * 4, self.any(&[4, 4, 8, 12]));
        let mut part = self.somewhere(&view, view.data_range(), size, stride);
        if self.one_in(4) {
            let away = self.any(&[-64, -4, 8, 200]);
            let outside = value!(self, "getelementptr i8, ptr {}, i64 {away}", part.name);
            part.name = value!(self, "getelementptr i8, ptr {outside}, i64 {}", -away);
        }
        self.keep(part);
        Some(())
    }

    /// Only what does not depend on where objects lie.
    fn compare(&mut self) -> Option<()> {
        let first = self.pick(|view| view.leak > Leak::Nowhere)?;
        let related = |view: &View| view.leak > Leak::Nowhere && view.objects & first.objects != 0;
        let second = match self.rng.bool() {
            true => self.pick(related)?,
            false => self.pick(|view| view.leak > Leak::Nowhere)?,
        };
        let (word, left) = (self.word_type(), &first.name);
        let result = match self.rng.u8(..8) {
            0 => value!(self, "icmp eq ptr {left}, null"),
            1 => {
                let inner = self.somewhere(&first, 0..first.size, 1, 1).name;
                value!(self, "icmp {} ptr {left}, {inner}", self.any(&["ult", "uge"]))
            }
            2 => {
                let inner = self.somewhere(&first, 0..first.size, 1, 1).name;
                let [low, high] =
                    [left, &inner].map(|it| value!(self, "ptrtoint ptr {it} to {word}"));
                let distance = value!(self, "sub {word} {high}, {low}");
                self.observe(&distance, self.word * 8);
                return Some(());
            }
            3 => {
                let [left, right] =
                    [left, &second.name].map(|it| value!(self, "ptrtoint ptr {it} to {word}"));
                value!(self, "icmp eq {word} {left}, {right}")
            }
            _ => value!(self, "icmp {} ptr {left}, {}", self.any(&["eq", "ne"]), second.name),
        };
        self.observe(&result, 1);
        self.body.scope.conditions.push((self.rng.u64(..), result));
        Some(())
    }

    /// Through an integer, a bitcast, or the pointer's own space.
    fn round_trip(&mut self) -> Option<()> {
        let view = self.pick(|view| view.leak > Leak::Nowhere)?;
        let (word, pointer) = (self.word_type(), &view.name);
        let name = match view.space.filter(|&space| space != 101 && self.rng.bool()) {
            Some(space) => (0..self.rng.u8(1..=2)).fold(pointer.clone(), |pointer, _| {
                let cast = value!(self, "addrspacecast ptr {pointer} to ptr addrspace({space})");
                value!(self, "addrspacecast ptr addrspace({space}) {cast} to ptr")
            }),
            None if self.one_in(3) => value!(self, "bitcast ptr {pointer} to ptr"),
            None => {
                let mut bits = value!(self, "ptrtoint ptr {pointer} to {word}");
                if self.rng.bool() {
                    bits = value!(self, "and {word} {bits}, -{}", view.align);
                }
                value!(self, "inttoptr {word} {bits} to ptr")
            }
        };
        let view = View { name, space: None, ..view };
        self.keep(view.clone());
        self.load(&view);
        Some(())
    }
}
