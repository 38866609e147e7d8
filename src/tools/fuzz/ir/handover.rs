//! What can hand memory to another thread: barriers, fences, releases, and the heap.

use super::{
    view::{Leak, View},
    writer::{Writer, effect, value},
};

const HEAP_BYTES: u64 = 16;

impl Writer<'_> {
    pub fn synchronise(&mut self) -> Option<()> {
        let is_ordered = self.target.sm >= 70;
        match self.rng.u8(..7) {
            0 if self.target.has_grid_waits() => self.intrinsic("griddepcontrol.wait"),
            1 => {
                let scope = self.any(&["", "syncscope(\"device\") ", "syncscope(\"block\") "]);
                let ordering = self.any(&["seq_cst", "acq_rel", "release", "acquire"]);
                effect!(self, "fence {scope}{ordering}");
            }
            2 => {
                let name = self.any(&["membar.cta", "membar.gl", "membar.sys"]);
                self.intrinsic(name);
            }
            // The thread's own result is a flag that no load can see.
            3 | 4 if self.body.is_kernel && is_ordered => {
                let flag = value!(self, "getelementptr inbounds i64, ptr %out, i32 %thread");
                let ordering = self.any(&["release", "seq_cst"]);
                match self.rng.bool() {
                    true => effect!(self, "store atomic i32 1, ptr {flag} {ordering}, align 4"),
                    false => drop(value!(self, "atomicrmw or ptr {flag}, i32 1 {ordering}")),
                }
            }
            // All threads must get here, so none may have left.
            _ if self.depth == 0 && !self.body.text.contains("ret void") => {
                self.declare("declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)");
                effect!(self, "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)");
            }
            _ => return None,
        }
        Some(())
    }

    fn intrinsic(&mut self, name: &str) {
        self.declare(&format!("declare void @llvm.nvvm.{name}()"));
        effect!(self, "call void @llvm.nvvm.{name}()");
    }

    fn free(&mut self, pointer: &str) {
        self.declare("declare void @free(ptr)");
        effect!(self, "call void @free(ptr {pointer})");
    }

    /// Allocates, uses and frees a few bytes.
    pub fn heap(&mut self) -> Option<()> {
        let word = self.word_type();
        self.declare(&format!("declare ptr @malloc({word})"));
        let name = self.call_or_invoke(&format!("ptr @malloc({word} {HEAP_BYTES})"));
        let got = value!(self, "icmp ne ptr {name}, null");
        let view = View {
            writable: true,
            leak: Leak::Compared,
            objects: self.new_object(),
            ..View::data(name, 0, HEAP_BYTES, 16)
        };
        self.fork(&got, |writer, taken| {
            if taken {
                writer.store_wide(&view);
                writer.keep(view.clone());
                writer.statements(1);
                writer.free(&view.name);
            }
        });
        Some(())
    }

    /// A parameter that points to the heap. The first thread reads it and frees it.
    pub fn heap_parameter(&mut self, name: String) -> String {
        let view = View::data(name.clone(), 0, HEAP_BYTES, self.word);
        let is_first = value!(self, "icmp eq i32 %thread, 0");
        self.fork(&is_first, |writer, taken| {
            if taken {
                writer.load(&view);
                writer.here_or_in_helper([view.clone()], [], |writer, [view], []| {
                    writer.free(&view.name);
                });
            }
        });
        format!("ptr noalias {name}")
    }
}
