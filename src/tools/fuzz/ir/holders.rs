//! Memory whose pointers the compiler follows: closures, shared variables and constant tables.

use super::{
    view::{POINTEE_BYTES, View},
    writer::{Writer, effect, value},
};

const DYNAMIC_SHARED: &str = "@pool = external addrspace(3) global [0 x i8], align 16";

impl Writer<'_> {
    /// Puts an argument's address in a slot, for a helper that reads and may write through it.
    pub fn closure(&mut self) -> Option<()> {
        let captured = self.prefer_argument(View::can_be_pointee)?;
        let pointee =
            self.somewhere(&captured, captured.data_range(), POINTEE_BYTES, POINTEE_BYTES);
        let (yields_writable, takes_read_only) = (captured.writable, !captured.writable);
        let shape = View { yields_writable, takes_read_only, ..self.table_view(String::new(), 1) };
        let closure = self.alloca("ptr", shape);
        effect!(self, "store ptr {}, ptr {}", pointee.name, closure.name);
        self.use_holder(&closure);
        self.load(&pointee)
    }

    /// Leaves a pointer in the thread's own row of shared memory, which may be dynamic.
    pub fn shared_cursor(&mut self) -> Option<()> {
        let shape = self.table_view(String::new(), 1);
        let pointer = self.pointee_for(&shape).filter(|_| self.body.is_kernel)?;
        let name = if self.one_in(3) && !self.globals.contains(DYNAMIC_SHARED) {
            self.declare(DYNAMIC_SHARED);
            let rows = "addrspacecast (ptr addrspace(3) @pool to ptr)";
            value!(self, "getelementptr inbounds ptr, ptr {rows}, i32 %tid")
        } else {
            self.own_shared_row("ptr")
        };
        effect!(self, "store ptr {pointer}, ptr {name}");
        let objects = self.new_object();
        self.use_holder(&View { name, writable: true, space: Some(3), objects, ..shape });
        Some(())
    }

    /// A variable that starts out with the addresses of others, and some data after them.
    pub fn initialised_table(&mut self) -> Option<()> {
        let entries = [self.lasting_variable()?, self.lasting_variable()?];
        let (space, name) = (self.any(&[1, 1, 4]), self.fresh("@g"));
        let kind = if self.has_constants { "constant" } else { "global" };
        let linkage = self.any(&["internal ", "internal ", "", "linkonce_odr ", "weak "]);
        let [first, second] = entries.each_ref().map(|entry| &entry.name);
        let data = self.rng.i64(..);
        self.declare(&format!(
            "{name} = {linkage}addrspace({space}) {kind} {{ [2 x ptr], i64 }} \
             {{ [2 x ptr] [ptr {first}, ptr {second}], i64 {data} }}, align 8"
        ));
        let yields_writable = entries.iter().all(|entry| entry.writable);
        let shape =
            self.table_view(format!("addrspacecast (ptr addrspace({space}) {name} to ptr)"), 2);
        let table = View {
            size: shape.size + 8,
            yields_writable,
            takes_read_only: !yields_writable,
            frozen: true,
            space: Some(space),
            objects: self.new_object(),
            ..shape
        };
        self.use_holder(&table);
        entries.iter().for_each(|entry| _ = self.part(|writer| writer.load(entry)));
        Some(())
    }

    /// One whose address an initializer can hold.
    fn lasting_variable(&mut self) -> Option<View> {
        if self.rng.bool() || !self.body.sees_variables || !self.has_constants {
            return self.variable().filter(|view| matches!(view.space, Some(1 | 4)));
        }
        let (name, words) = (self.fresh("@g"), [self.rng.i64(..), self.rng.i64(..)]);
        let contents = format!("[2 x i64] [i64 {}, i64 {}]", words[0], words[1]);
        self.declare(&format!("{name} = internal addrspace(1) constant {contents}, align 8"));
        let pointer = format!("addrspacecast (ptr addrspace(1) {name} to ptr)");
        Some(View { frozen: true, ..View::data(pointer, self.rng.u64(..), POINTEE_BYTES, 8) })
    }

    /// Takes a pointer out, and lets other statements do what they will with it and its holder.
    fn use_holder(&mut self, holder: &View) {
        self.here_or_in_helper([holder.clone()], [], |writer, [holder], []| {
            writer.keep(holder.clone());
            writer.load_pointer(&holder);
            if let Some(pointee) = writer.body.scope.views.last().filter(|it| it.writable).cloned()
            {
                writer.part(|writer| writer.rng.bool().then(|| writer.store(&pointee)));
            }
            let count = writer.rng.u32(..=2);
            writer.depth += 1;
            writer.statements(count);
            writer.depth -= 1;
        });
        self.keep(holder.clone());
    }
}
