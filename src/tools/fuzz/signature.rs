//! The kernel's parameters, the module's variables, and the kernel round its statements.

use super::{
    scope::{Aggregate, Member},
    view::{Leak, View},
    writer::{Body, Writer, effect, value},
};
use std::fmt::Write;

/// All global memory that is not `noalias` may be one object.
const SHARED_BUFFERS: u64 = 1;
/// A kernel with a table for each thread in global memory keeps to this many threads in a block.
const FEW_THREADS: u32 = 4;
const OWN_SLOTS: &str = "getelementptr inbounds [2 x ptr]";

impl Writer<'_> {
    pub fn kernel(&mut self) -> String {
        let body = Body { is_kernel: true, sees_variables: true, ..Body::default() };
        let (body, (parameters, has_tables)) = self.function(body, |writer| {
            let mut registers = ["tid", "ctaid", "ntid"].into_iter().map(|register| {
                writer.declare(&format!("declare i32 @llvm.nvvm.read.ptx.sreg.{register}.x()"));
                format!("  %{register} = call i32 @llvm.nvvm.read.ptx.sreg.{register}.x()\n")
            });
            writer.body.text = registers.by_ref().collect();
            effect!(writer, "%first = mul i32 %ctaid, %ntid");
            effect!(writer, "%thread = add i32 %first, %tid");
            ["%tid", "%ctaid"].into_iter().for_each(|name| writer.keep_number(name.into()));
            let mut parameters = vec![writer.any(&["ptr noalias %out", "ptr %out"]).to_owned()];
            for _ in 0..writer.rng.u32(2..=5) {
                parameters.extend(writer.part(Self::parameter));
            }
            for name in ["%n", "%m"] {
                parameters.push(format!("i32 {name}"));
                writer.keep_number(name.into());
            }
            let has_tables = writer.body.text.contains(OWN_SLOTS);
            let count = writer.rng.u32(2..=9);
            writer.statements(count);
            writer.leave_kernel();
            (parameters, has_tables)
        });
        let bound =
            if has_tables { format!("\"nvvm.maxntid\"=\"{FEW_THREADS}\" ") } else { "".into() };
        format!("define ptx_kernel void @kernel({}) {bound}{body}", parameters.join(", "))
    }

    pub fn leave_kernel(&mut self) {
        let slot = value!(self, "getelementptr inbounds i64, ptr %out, i32 %thread");
        effect!(self, "store i64 {}, ptr {slot}, align 4", self.body.sum);
        effect!(self, "ret void");
    }

    fn parameter(&mut self) -> String {
        let name = self.fresh("%a");
        match self.rng.u8(..16) {
            0..=6 => self.by_value(name),
            7..=9 => self.aggregate(name),
            10..=13 => self.pointer(name),
            14 => self.table(name),
            _ => {
                self.body.scope.conditions.push((self.rng.u64(..), name.clone()));
                format!("i1 {name}")
            }
        }
    }

    /// Few shapes, so that arguments often fit each other.
    fn shape(&mut self, name: String) -> View {
        let word = self.word;
        let (table, size) = match self.rng.u8(..8) {
            0 => (0..2 * word, 2 * word + 16),
            1 => (0..word, 2 * word),
            2 => (8..8 + 3 * word, 8 + 3 * word),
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
        view.align = align.max(self.any(&[1, 4, 4, 8, 16]));
        (view.objects, view.in_argument) = (self.new_object(), true);
        let mut attributes = format!("byval({ty}) align {}", view.align);
        if self.one_in(5) && self.target.has_cvta_param() {
            attributes += " \"nvvm.grid_constant\"";
            view.frozen = true;
        } else {
            view.writable = self.may_write();
        }
        view.space = Some(101).filter(|_| !view.writable);
        attributes += self.promises(&mut view);
        self.body.scope.views.push(view.clone());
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
        let mut view = View::data(name.clone(), self.rng.u64(..), 64, self.word);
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

    /// A new variable in global, shared or const memory, with known contents.
    pub fn variable(&mut self) -> Option<View> {
        let (space, name) = (self.any(&[1, 3, 3, 4]), self.fresh("@g"));
        let pointer = format!("addrspacecast (ptr addrspace({space}) {name} to ptr)");
        let mut view = View::data(pointer, self.rng.u64(..), 32, self.any(&[4, 8, 16]));
        view.writable = space != 4 && self.may_write();
        view.frozen = space != 3 && !view.writable;
        (view.space, view.objects) = (Some(space), self.new_object());
        let mut contents = String::new();
        for _ in 0..4 {
            let _ = write!(contents, ", i64 {}", self.rng.i64(..));
        }
        let contents = format!("[{}]", &contents[2..]);
        if !self.body.sees_variables {
            return None;
        }
        let initial = if space == 3 { "undef" } else { &contents };
        let (linkage, align) = (self.any(&["internal ", ""]), view.align);
        self.declare(&format!(
            "{name} = {linkage}addrspace({space}) global [4 x i64] {initial}, align {align}"
        ));
        if space == 3 {
            effect!(self, "store [4 x i64] {contents}, ptr addrspace(3) {name}, align {align}");
        }
        Some(view)
    }
}
