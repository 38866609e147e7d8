//! The kernel's parameters, the module's variables, and the kernel round its statements.

use super::{
    scope::{Aggregate, Member},
    view::{Leak, SHARED_BUFFERS, View, WIDE_BYTES},
    writer::{Body, Writer, effect, value},
};

/// A kernel with a table for each thread in global memory keeps to this many threads in a block.
const FEW_THREADS: u32 = 4;
const OWN_SLOTS: &str = "getelementptr inbounds [2 x ptr]";

impl Writer<'_> {
    pub fn kernel(&mut self, name: &str) -> String {
        let body = Body { is_kernel: true, sees_variables: true, ..Body::default() };
        let (body, (parameters, has_tables)) = self.function(body, |writer| {
            let mut registers = ["tid", "ctaid", "ntid"].into_iter().map(|register| {
                writer.declare(&format!("declare i32 @llvm.nvvm.read.ptx.sreg.{register}.x()"));
                format!("  %{register} = call i32 @llvm.nvvm.read.ptx.sreg.{register}.x()\n")
            });
            writer.body.text = registers.by_ref().collect();
            effect!(writer, "%first = mul i32 %ctaid, %ntid");
            effect!(writer, "%thread = add i32 %first, %tid");
            for name in ["%tid", "%ctaid", "%n", "%m"] {
                writer.keep_number(name.into());
            }
            let mut parameters = vec![writer.any(&["ptr noalias %out", "ptr %out"]).to_owned()];
            for _ in 0..writer.rng.u32(2..=5) {
                parameters.extend(writer.part(Self::parameter));
            }
            parameters.push("i32 %n, i32 %m".into());
            let has_tables = writer.body.text.contains(OWN_SLOTS);
            let count = writer.rng.u32(2..=9);
            writer.statements(count);
            writer.leave_kernel();
            (parameters, has_tables)
        });
        let bound =
            if has_tables { format!("\"nvvm.maxntid\"=\"{FEW_THREADS}\" ") } else { "".into() };
        format!("define ptx_kernel void @{name}({}) {bound}{body}", parameters.join(", "))
    }

    pub fn leave_kernel(&mut self) {
        let slot = value!(self, "getelementptr inbounds i64, ptr %out, i32 %thread");
        effect!(self, "store i64 {}, ptr {slot}, align 4", self.body.sum);
        effect!(self, "ret void");
    }

    fn parameter(&mut self) -> String {
        let name = self.fresh("%a");
        match self.rng.u8(..128) {
            0..2 if !self.has_large_argument => self.large(name),
            0..54 => self.by_value(name),
            54..76 => self.aggregate(name),
            76..108 => self.pointer(name),
            108..116 => self.table(name),
            116 if self.target.cuda => self.heap_parameter(name),
            117..122 => self.integer(name),
            _ => {
                self.body.scope.conditions.push((self.rng.u64(..), name.clone()));
                format!("i1 {name}")
            }
        }
    }

    fn integer(&mut self, name: String) -> String {
        let bits = self.any(&[2, 4, 7, 8, 12, 16, 24, 33, 48, 64, 128]);
        let (attribute, widen) =
            self.any(&[("", "zext"), ("zeroext ", "zext"), ("signext ", "sext")]);
        if bits < 32 {
            let number = value!(self, "{widen} i{bits} {name} to i32");
            self.observe(&number, 32);
            self.keep_number(number);
            return format!("i{bits} {attribute}{name}");
        }
        self.observe(&name, bits);
        format!("i{bits} {name}")
    }

    /// Too many words to copy one by one, or too many bytes for the usual base of the parameters.
    /// Statements see a few windows of it, as one that took it all would be slow to compile.
    fn large(&mut self, name: String) -> String {
        self.has_large_argument = true;
        let may_be_huge = self.target.sm >= 70 && self.target.ptx >= 81;
        let words = self.rng.u64(260..340) + if may_be_huge && self.rng.bool() { 830 } else { 0 };
        let mut whole = View::data(name, 0, words * 4, 4);
        let declaration = self.declare_by_value(&mut whole, &format!("[{words} x i32]"));
        for _ in 0..2 {
            let window = self.somewhere(&whole, 0..whole.size, 32, 4);
            self.body.scope.views.push(View { id: self.rng.u64(..), weight: 6, ..window });
        }
        declaration
    }

    /// Few shapes, so that arguments often fit each other.
    fn shape(&mut self, name: String) -> View {
        let word = self.word;
        let (table, size) = match self.rng.u8(..8) {
            0 => (0..2 * word, 2 * word + 16),
            1 => (0..word, 2 * word),
            2 => (8..8 + 3 * word, 8 + 3 * word),
            _ if self.one_in(24) => (0..0, WIDE_BYTES),
            _ => (0..0, self.any(&[8, 16, 16, 24, 32, 32, 48, 96])),
        };
        let yields_writable = self.may_write();
        let view = View::data(name, self.rng.u64(..), size, word);
        View { table, yields_writable, takes_read_only: !yields_writable, weight: 4, ..view }
    }

    fn by_value(&mut self, name: String) -> String {
        let mut view = self.shape(name);
        let (size, word, table) = (view.size, self.word, view.table.clone());
        let (ty, align) = match self.rng.u8(..6) {
            _ if view.has_table() => {
                let slot = self.any(&["ptr", "ptr", self.word_type()]);
                let (head, slots) = (table.start / 4, (table.end - table.start) / word);
                let tail = (size - table.end) / 4;
                (format!("{{ [{head} x i32], [{slots} x {slot}], [{tail} x i32] }}"), word)
            }
            0 => (format!("[{} x {{ i8, i32 }}]", size / 8), 4),
            1 => (format!("[{} x i64]", size / 8), 8),
            2 => {
                view.size -= self.any(&[0, 1, 3]);
                (format!("[{} x i8]", view.size), 1)
            }
            3 => (format!("{{ i32, [{} x float] }}", size / 4 - 1), 4),
            _ => (format!("[{} x i32]", size / 4), 4),
        };
        view.align = align;
        let declaration = self.declare_by_value(&mut view, &ty);
        self.body.scope.views.push(view);
        declaration
    }

    /// Returns the declaration of a by-value parameter, and fills in what follows from it.
    fn declare_by_value(&mut self, view: &mut View, ty: &str) -> String {
        let aligns: &[_] = if self.one_in(10) { &[32, 32, 64, 128] } else { &[1, 4, 4, 8, 16] };
        view.align = view.align.max(self.any(aligns));
        (view.objects, view.in_argument) = (self.new_object(), true);
        let mut attributes = format!("byval({ty}) align {}", view.align);
        if self.one_in(5) && self.target.has_cvta_param() {
            attributes += " \"nvvm.grid_constant\"";
            view.frozen = true;
        } else {
            view.writable = self.may_write();
        }
        view.space = match self.one_in(5) && !view.frozen {
            true => Some(5),
            false => Some(101).filter(|_| !view.writable),
        };
        attributes += self.promises(view);
        format!("ptr {attributes} {}", view.name)
    }

    /// Attributes that are true of a parameter, once its view allows no more than they do.
    pub fn promises(&mut self, view: &mut View) -> &'static str {
        let (read_only, captured) = (self.rng.bool() && !view.writable, !self.one_in(5));
        if !captured {
            view.leak = Leak::Nowhere;
        }
        match (read_only, captured) {
            (true, true) => " readonly",
            (true, false) => " readonly captures(none)",
            (false, false) => " captures(none)",
            (false, true) => "",
        }
    }

    fn aggregate(&mut self, name: String) -> String {
        let earlier = self.pick_aggregate().filter(|_| !self.one_in(3));
        let mut aggregate = earlier.unwrap_or_else(|| self.aggregate_type());
        (aggregate.name, aggregate.shape.id) = (name, self.rng.u64(..));
        self.body.scope.aggregates.push(aggregate.clone());
        self.part(|writer| writer.use_aggregate(&aggregate));
        format!("{} {}", aggregate.ty, aggregate.name)
    }

    /// An aggregate that has no name yet.
    fn aggregate_type(&mut self) -> Aggregate {
        let mut shape = self.shape(String::new());
        shape.size = shape.size.min(48);
        let (word, word_type) = (self.word, self.word_type());
        let (mut members, nested) = (Vec::new(), self.rng.bool());
        let mut groups = Vec::new();
        for bytes in [0..shape.table.start, shape.table.clone(), shape.table.end..shape.size] {
            let (ty, size) = match nested {
                false => (word_type, word),
                true if bytes == shape.table => ("ptr", word),
                true => self.any(&[("i32", 4), ("float", 4), (word_type, word)]),
            };
            for (index, start) in bytes.clone().step_by(size as usize).enumerate() {
                let path = match nested {
                    true => format!("{}, {index}", groups.len()),
                    false => members.len().to_string(),
                };
                members.push(Member { path, ty, bytes: start..start + size });
            }
            if !bytes.is_empty() {
                groups.push(format!("[{} x {ty}]", (bytes.end - bytes.start) / size));
            }
        }
        let ty = match nested {
            true => format!("{{ {} }}", groups.join(", ")),
            false if shape.size == 32 && !shape.has_table() => {
                format!("<{} x {word_type}>", members.len())
            }
            false => format!("[{} x {word_type}]", members.len()),
        };
        Aggregate { name: String::new(), ty, members, shape }
    }

    /// Returns the attributes of a pointer parameter, and fills in what follows from them.
    fn buffer(&mut self, view: &mut View, no_alias: bool) -> String {
        view.writable = self.may_write();
        view.frozen = no_alias && !view.writable;
        view.objects = if no_alias { self.new_object() } else { SHARED_BUFFERS };
        view.space = Some(1).filter(|_| self.target.cuda);
        format!("{}{}", if no_alias { " noalias" } else { "" }, self.promises(view))
    }

    fn pointer(&mut self, name: String) -> String {
        let size = if self.one_in(8) { WIDE_BYTES } else { 64 };
        let mut view = View::data(name.clone(), self.rng.u64(..), size, self.word);
        let no_alias = self.rng.bool();
        let mut attributes = self.buffer(&mut view, no_alias);
        if self.one_in(3) {
            view.align = 16;
            attributes += " align 16";
        }
        if self.one_in(8) {
            view.name = value!(self, "addrspacecast ptr addrspace(1) {name} to ptr");
            attributes.insert_str(0, " addrspace(1)");
        }
        self.body.scope.views.push(view);
        format!("ptr{attributes} {name}")
    }

    /// Each thread has two slots to itself, so it never meets another's local addresses.
    fn table(&mut self, name: String) -> String {
        let own = value!(self, "{OWN_SLOTS}, ptr {name}, i32 %thread");
        let mut view = self.table_view(own, 2);
        let no_alias = !self.one_in(3);
        let attributes = self.buffer(&mut view, no_alias);
        self.body.scope.views.push(view);
        format!("ptr{attributes} {name}")
    }

    pub fn table_view(&mut self, name: String, slots: u64) -> View {
        let (size, yields_writable) = (slots * self.word, self.may_write());
        let view = View::data(name, self.rng.u64(..), size, self.word);
        View {
            table: 0..size,
            yields_writable,
            takes_read_only: !yields_writable,
            weight: 4,
            ..view
        }
    }

    pub fn variable(&mut self) -> Option<View> {
        self.variable_of(32)
    }

    /// A new variable in global, shared or const memory, with known contents.
    pub fn variable_of(&mut self, size: u64) -> Option<View> {
        let (space, name) = (self.any(&[1, 3, 3, 4]), self.fresh("@g"));
        let pointer = format!("addrspacecast (ptr addrspace({space}) {name} to ptr)");
        let mut view = View::data(pointer, self.rng.u64(..), size, self.any(&[4, 8, 16]));
        view.writable = space != 4 && self.may_write();
        view.frozen = space != 3 && !view.writable;
        (view.space, view.objects) = (Some(space), self.new_object());
        let words = Vec::from_iter((0..size / 8).map(|_| format!("i64 {}", self.rng.i64(..))));
        let (ty, contents) =
            (format!("[{} x i64]", words.len()), format!("[{}]", words.join(", ")));
        if !self.body.sees_variables {
            return None;
        }
        let initial = if space == 3 { "undef" } else { &contents };
        let (linkage, align) = (self.any(&["internal ", ""]), view.align);
        self.declare(&format!(
            "{name} = {linkage}addrspace({space}) global {ty} {initial}, align {align}"
        ));
        if space == 3 {
            effect!(self, "store {ty} {contents}, ptr addrspace(3) {name}, align {align}");
        }
        Some(view)
    }
}
