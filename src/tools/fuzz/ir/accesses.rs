//! Statements that read and write data and pointers.

use super::{
    scope::{Aggregate, Member},
    view::{Leak, POINTEE_ALIGN, POINTEE_BYTES, View},
    writer::{Writer, effect, value},
};
use std::fmt::Write;

const TYPES: [(&str, u64); 10] = [
    ("i8", 1),
    ("i16", 2),
    ("i32", 4),
    ("i32", 4),
    ("i32", 4),
    ("i32", 4),
    ("float", 4),
    ("i64", 8),
    ("<2 x i32>", 8),
    ("<4 x float>", 16),
];

impl Writer<'_> {
    pub fn writable_data(&mut self) -> Option<View> {
        self.pick(|view| view.writable && view.data_size() > 0)
    }

    /// Reads data, or follows a pointer.
    pub fn read(&mut self, view: &View) {
        if view.has_table() && (view.data_size() == 0 || self.rng.bool()) {
            self.load_pointer(view);
        } else {
            self.load(view);
        }
    }

    pub fn load_or_store(&mut self, view: &View) -> Option<()> {
        if view.writable && self.rng.bool() { self.store(view) } else { self.load(view) }
    }

    /// A type, and a place for it in a view's data.
    fn cell(&mut self, view: &View) -> Option<(&'static str, View)> {
        let (ty, size) = (0..8).map(|_| self.any(&TYPES)).find(|it| it.1 <= view.data_size())?;
        let stride = if self.one_in(8) { 1 } else { size };
        let mut cell = self.somewhere(view, view.data_range(), size, stride);
        if !self.one_in(4) {
            cell.align = cell.align.min(size);
        }
        Some((ty, cell))
    }

    /// The operand of an access: mostly generic, sometimes cast as a front end would.
    fn address(&mut self, cell: &View) -> String {
        match cell.space.filter(|_| self.one_in(10)) {
            Some(space) => {
                let cast =
                    value!(self, "addrspacecast ptr {} to ptr addrspace({space})", cell.name);
                format!("ptr addrspace({space}) {cast}")
            }
            None => format!("ptr {}", cell.name),
        }
    }

    fn ordering(&mut self, strong: &'static str) -> &'static str {
        if self.rng.bool() && self.target.sm >= 70 { strong } else { "monotonic" }
    }

    pub fn load(&mut self, view: &View) -> Option<()> {
        let (ty, cell) = self.cell(view)?;
        let (pointer, align, bits) = (&cell.name, cell.align, cell.size * 8);
        let mut loaded = match self.rng.u8(..48) {
            0 => {
                value!(self, "load volatile {ty}, ptr {pointer}, align {align}")
            }
            1 if ty == "i32" && align >= 4 => {
                let ordering = self.ordering("acquire");
                value!(self, "load atomic i32, ptr {pointer} {ordering}, align {align}")
            }
            2..10 if cell.frozen => {
                let volatile = if self.one_in(5) { "volatile " } else { "" };
                let operands = format!("{ty}, ptr {pointer}, align {align}");
                value!(self, "load {volatile}{operands}, !invariant.load !{{}}")
            }
            _ => value!(self, "load {ty}, {}, align {align}", self.address(&cell)),
        };
        if !ty.starts_with('i') {
            loaded = value!(self, "bitcast {ty} {loaded} to i{bits}");
        }
        self.observe(&loaded, bits);
        if bits == 32 {
            self.keep_number(loaded);
        }
        Some(())
    }

    /// Some value of a type, unlikely to be what memory holds already.
    pub fn datum(&mut self, ty: &str, size: u64) -> String {
        let (number, bits) = (self.number(), size * 8);
        let number = value!(self, "xor i32 {number}, {}", self.rng.i32(..));
        let integer = match bits {
            32 => number,
            ..32 => value!(self, "trunc i32 {number} to i{bits}"),
            _ => value!(self, "sext i32 {number} to i{bits}"),
        };
        if ty.starts_with('i') {
            integer
        } else {
            value!(self, "bitcast i{bits} {integer} to {ty}")
        }
    }

    pub fn store(&mut self, view: &View) -> Option<()> {
        let (ty, cell) = self.cell(view)?;
        let (datum, address, align) = (self.datum(ty, cell.size), self.address(&cell), cell.align);
        let text = match self.rng.u8(..32) {
            0 => format!("store volatile {ty} {datum}, {address}, align {align}"),
            1 if ty == "i32" && align >= 4 => {
                format!(
                    "store atomic i32 {datum}, {address} {}, align {align}",
                    self.ordering("release")
                )
            }
            _ => format!("store {ty} {datum}, {address}, align {align}"),
        };
        if self.one_in(4) {
            let condition = self.condition();
            self.fork(&condition, |writer, taken| taken.then(|| writer.emit(&text)));
        } else {
            self.emit(&text);
        }
        self.read_back(view);
        Some(())
    }

    /// A write to private memory shows only if it is read.
    fn read_back(&mut self, view: &View) {
        for _ in 0..self.rng.u8(..3) {
            self.part(|writer| {
                let alias = writer.pick(|other| other.objects & view.objects != 0);
                let alias = alias.filter(|_| writer.rng.bool());
                writer.read(alias.as_ref().unwrap_or(view));
            });
        }
    }

    pub fn atomic(&mut self) -> Option<()> {
        let view = self.pick(|view| view.writable && view.data_size() >= 4 && view.align >= 4)?;
        let (pointer, number) =
            (self.somewhere(&view, view.data_range(), 4, 4).name, self.number());
        let ordering = self.ordering("acq_rel");
        let old = match self.any(&["add", "add", "xchg", "umax", "xor", "sub", "uinc_wrap", ""]) {
            "" => {
                let now = value!(self, "load i32, ptr {pointer}, align 4");
                let expected = if self.rng.bool() { now } else { self.number() };
                let operands = format!("ptr {pointer}, i32 {expected}, i32 {number}");
                let both = value!(self, "cmpxchg {operands} {ordering} monotonic, align 4");
                let swapped = value!(self, "extractvalue {{ i32, i1 }} {both}, 1");
                self.observe(&swapped, 1);
                value!(self, "extractvalue {{ i32, i1 }} {both}, 0")
            }
            operation => {
                value!(
                    self,
                    "atomicrmw {operation} ptr {pointer}, i32 {number} {ordering}, align 4"
                )
            }
        };
        self.observe(&old, 32);
        self.read_back(&view);
        Some(())
    }

    /// Mostly `size`, and sometimes a run-time length that is no more.
    fn length(&mut self, size: u64) -> String {
        if !self.one_in(6) {
            return size.to_string();
        }
        let length = self.index(size + 1);
        value!(self, "zext i32 {length} to i64")
    }

    pub fn fill(&mut self) -> Option<()> {
        let view = self.writable_data()?;
        let size = self.rng.u64(1..=view.data_size());
        let (to, length) = (self.somewhere(&view, view.data_range(), size, 4), self.length(size));
        let byte = if self.rng.bool() { self.datum("i8", 1) } else { self.rng.i8(..).to_string() };
        self.memset(&to, &byte, &length);
        self.read_back(&view);
        Some(())
    }

    pub fn memset(&mut self, to: &View, byte: &str, length: &str) {
        self.declare("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
        let to = format!("ptr align {} {}", to.align, to.name);
        effect!(self, "call void @llvm.memset.p0.i64({to}, i8 {byte}, i64 {length}, i1 false)");
    }

    pub fn copy(&mut self) -> Option<()> {
        let (view, source) = (self.writable_data()?, self.pick(|view| view.data_size() > 0)?);
        let most = view.data_size().min(source.data_size());
        let size = [most, self.rng.u64(1..=most), most.min(8)][self.rng.usize(..3)];
        let [to, from] = [&view, &source].map(|it| self.somewhere(it, it.data_range(), size, 4));
        let length = self.length(size);
        self.memcpy(&to, &from, &length);
        self.read_back(&view);
        Some(())
    }

    pub fn memcpy(&mut self, to: &View, from: &View, length: &str) {
        let name = if to.objects & from.objects == 0 { "memcpy" } else { "memmove" };
        self.declare(&format!("declare void @llvm.{name}.p0.p0.i64(ptr, ptr, i64, i1)"));
        let [to, from] = [to, from].map(|view| format!("ptr align {} {}", view.align, view.name));
        let volatile = self.one_in(32);
        effect!(
            self,
            "call void @llvm.{name}.p0.p0.i64({to}, {from}, i64 {length}, i1 {volatile})"
        );
    }

    fn slot(&mut self, table: &View) -> View {
        self.somewhere(table, table.table.clone(), self.word, self.word)
    }

    fn keep_pointee(&mut self, name: String, table: &View) {
        let view = View::data(name, 0, POINTEE_BYTES, POINTEE_ALIGN);
        let view = View { writable: table.yields_writable, ..view };
        self.keep(view.clone());
        if view.writable && self.one_in(3) {
            self.part(|writer| writer.store(&view));
        }
    }

    pub fn load_pointer(&mut self, table: &View) {
        let (slot, word) = (self.slot(table), self.word_type());
        let (address, align) = (self.address(&slot), slot.align.min(self.word));
        let pointer = if self.one_in(4) {
            let bits = value!(self, "load {word}, {address}, align {align}");
            value!(self, "inttoptr {word} {bits} to ptr")
        } else {
            value!(self, "load ptr, {address}, align {align}")
        };
        self.keep_pointee(pointer, table);
    }

    /// A pointer that may be put in a table.
    pub fn pointee_for(&mut self, table: &View) -> Option<String> {
        let fits = |view: &View| view.can_be_pointee() && (view.writable || table.takes_read_only);
        let variable = self.one_in(4).then(|| self.variable()).flatten().filter(fits);
        self.body.scope.views.extend(variable.clone());
        let view = variable.or_else(|| self.pick(fits))?;
        Some(self.somewhere(&view, view.data_range(), POINTEE_BYTES, POINTEE_BYTES).name)
    }

    pub fn store_pointer(&mut self) -> Option<()> {
        let table = self.pick(|view| view.has_table() && view.writable)?;
        let (pointer, slot) = (self.pointee_for(&table)?, self.slot(&table));
        let (word, align) = (self.word_type(), slot.align.min(self.word));
        match self.rng.u8(..8) {
            0 => {
                let bits = value!(self, "ptrtoint ptr {pointer} to {word}");
                effect!(self, "store {word} {bits}, ptr {}, align {align}", slot.name);
            }
            1 => {
                let compatible = |other: &View| {
                    other.has_table() && (other.yields_writable || table.takes_read_only)
                };
                let source = self.pick(compatible)?;
                let from = self.slot(&source);
                self.memcpy(&slot, &from, &self.word.to_string());
            }
            _ => effect!(self, "store ptr {pointer}, ptr {}, align {align}", slot.name),
        }
        self.read_back(&table);
        Some(())
    }

    pub fn alloca(&mut self, ty: &str, shape: View) -> View {
        let mut name = self.fresh("%s");
        let mut text = format!("  {name} = alloca {ty}, align {}", shape.align);
        if self.one_in(12) {
            let local = std::mem::replace(&mut name, self.fresh("%v"));
            text += ", addrspace(5)\n";
            text += &format!("  {name} = addrspacecast ptr addrspace(5) {local} to ptr");
        }
        let _ = writeln!(self.body.allocas, "{text}");
        let leak = if self.body.is_kernel { Leak::Anywhere } else { Leak::Compared };
        let (objects, writable) = (self.new_object(), self.may_write());
        View {
            name,
            leak,
            objects,
            writable,
            frozen: false,
            in_argument: false,
            space: Some(5),
            ..shape
        }
    }

    /// The running thread's element of a new shared array. Only a kernel knows its thread.
    pub fn own_shared_row(&mut self, ty: &str) -> String {
        let name = self.fresh("@g");
        self.declare(&format!("{name} = internal addrspace(3) global [64 x {ty}] undef"));
        let rows = format!("addrspacecast (ptr addrspace(3) {name} to ptr)");
        value!(self, "getelementptr inbounds {ty}, ptr {rows}, i32 %tid")
    }

    /// A few pointers in local memory, or in a thread's own row of shared memory.
    pub fn pointer_array(&mut self) -> Option<()> {
        let slots = self.rng.u64(1..=3);
        let shape = self.table_view(String::new(), slots);
        let pointers: Vec<_> =
            (0..slots).map(|_| self.pointee_for(&shape)).collect::<Option<_>>()?;
        let table = if self.one_in(4) && self.body.is_kernel {
            let name = self.own_shared_row(&format!("[{slots} x ptr]"));
            View { name, writable: true, space: Some(3), objects: self.new_object(), ..shape }
        } else {
            self.alloca(&format!("[{slots} x ptr]"), shape)
        };
        for (index, pointer) in (0..).zip(pointers) {
            let slot = self.offset(&table.name, index * self.word);
            effect!(self, "store ptr {pointer}, ptr {slot}, align {}", self.word);
        }
        self.keep(table);
        Some(())
    }

    pub fn pick_aggregate(&mut self) -> Option<Aggregate> {
        let salt = self.rng.u64(..);
        self.body.scope.aggregates.iter().max_by_key(|it| it.shape.id ^ salt).cloned()
    }

    pub fn extract(&mut self, aggregate: &Aggregate, member: &Member) -> String {
        let (Aggregate { ty, name, .. }, path) = (aggregate, &member.path);
        match ty.starts_with('<') {
            true => value!(self, "extractelement {ty} {name}, i32 {path}"),
            false => value!(self, "extractvalue {ty} {name}, {path}"),
        }
    }

    pub fn use_aggregate(&mut self, aggregate: &Aggregate) -> Option<()> {
        let (members, table) = (&aggregate.members, &aggregate.shape.table);
        let slots = || members.iter().filter(|member| table.contains(&member.bytes.start));
        if self.rng.bool() {
            return self.spill(aggregate);
        }
        let slot = self.rng.choice(slots().collect::<Vec<_>>()).filter(|_| !self.one_in(4));
        let Some(slot) = slot else {
            let data = members.iter().filter(|member| !table.contains(&member.bytes.start));
            let member = self.rng.choice(data.collect::<Vec<_>>())?;
            return self.use_number(aggregate, member);
        };
        let (mut pointer, ty) = (self.extract(aggregate, slot), slot.ty);
        if self.one_in(3) {
            let (condition, other) = (self.condition(), self.extract(aggregate, slots().next()?));
            pointer = value!(self, "select i1 {condition}, {ty} {pointer}, {ty} {other}");
        }
        if ty != "ptr" {
            pointer = value!(self, "inttoptr {ty} {pointer} to ptr");
        }
        self.keep_pointee(pointer, &aggregate.shape);
        Some(())
    }

    fn use_number(&mut self, aggregate: &Aggregate, member: &Member) -> Option<()> {
        let (mut number, word) = (self.extract(aggregate, member), self.word_type());
        if member.ty == "float" {
            number = value!(self, "bitcast float {number} to i32");
        }
        self.observe(&number, (member.bytes.end - member.bytes.start) * 8);
        // The near miss of a pointer word: an offset that is added to some other address.
        let base = self.pick(|view| view.leak > Leak::Nowhere && view.data_size() >= 16);
        if let Some(base) = base.filter(|_| member.ty == word) {
            let base = self.data_of(&base);
            let offset = value!(self, "and {word} {number}, 4");
            let start = value!(self, "ptrtoint ptr {} to {word}", base.name);
            let address = value!(self, "add {word} {offset}, {start}");
            let name = value!(self, "inttoptr {word} {address} to ptr");
            self.keep(View { space: None, ..base.part(name, 4..base.size) });
        }
        Some(())
    }
}
