//! What front ends seldom write: vectors of pointers, `invoke` and inline asm.

use super::{
    view::{Leak, POINTEE_ALIGN, POINTEE_BYTES, View},
    writer::{Writer, effect, value},
};

/// Each takes two `i32` and gives one.
const ARITHMETIC: [&str; 5] = [
    "add.u32 $0, $1, $2;",
    "prmt.b32 $0, $1, $2, 0x5140;",
    "lop3.b32 $0, $1, $2, $1, 0x96;",
    "shf.l.wrap.b32 $0, $1, $2, 7;",
    "{ .reg .pred p; setp.lt.u32 p, $1, $2; selp.b32 $0, $1, $2, p; }",
];

impl Writer<'_> {
    /// `call` is the result's type, the callee and its arguments.
    pub fn call_or_invoke(&mut self, call: &str) -> String {
        if !self.invokes || self.rng.bool() {
            return value!(self, "call {call}");
        }
        self.declare("declare i32 @personality(...)");
        self.body.unwinds = true;
        let [next, failed] = ["next", "failed"].map(|prefix| self.fresh(prefix));
        let result = value!(self, "invoke {call} to label %{next} unwind label %{failed}");
        self.start_block(&failed);
        value!(self, "landingpad {{ ptr, i32 }} cleanup");
        effect!(self, "unreachable");
        self.start_block(&next);
        result
    }

    pub fn inline_asm(&mut self) -> Option<()> {
        let volatile = self.any(&["", "sideeffect "]);
        match self.rng.u8(..6) {
            0 => {
                let wait = if self.target.has_grid_waits() { "griddepcontrol.wait;" } else { "" };
                let text = self.any(&["", "membar.gl;", wait]);
                effect!(self, "call void asm sideeffect \"{text}\", \"~{{memory}}\"()");
            }
            1 | 2 => {
                let view = self.variable_or(|view| view.leak > Leak::Nowhere)?;
                let (bits, class) = if self.word == 8 { (64, 'l') } else { (32, 'r') };
                let asm = format!("\"mov.b{bits} $0, $1;\", \"={class},{class}\"");
                let name = value!(self, "call ptr asm {volatile}{asm}(ptr {})", view.name);
                self.keep(View { name, space: None, ..view });
            }
            _ => {
                let (text, first, second) = (self.any(&ARITHMETIC), self.number(), self.number());
                let operands = format!("\"=r,r,r\"(i32 {first}, i32 {second})");
                let number = value!(self, "call i32 asm {volatile}\"{text}\", {operands}");
                self.observe(&number, 32);
                self.keep_number(number);
            }
        }
        Some(())
    }

    /// A `<2 x ptr>` of two places in a view, which may be made in the view's own space.
    fn pointer_pair(&mut self, view: &View) -> String {
        let space = view.space.filter(|&space| space != 101 && self.rng.bool());
        let ty = space.map_or("ptr".into(), |space| format!("ptr addrspace({space})"));
        let base = match (space, view.name.split(' ').find(|word| word.starts_with('@'))) {
            (None, _) => view.name.clone(),
            (_, Some(variable)) => variable.into(),
            _ => value!(self, "addrspacecast ptr {} to {ty}", view.name),
        };
        let (vector, last) = (format!("<2 x {ty}>"), (view.size - POINTEE_BYTES) / 4);
        let pair = if self.rng.bool() {
            value!(self, "getelementptr i32, {ty} {base}, <2 x i32> <i32 0, i32 {last}>")
        } else {
            let other = value!(self, "getelementptr i32, {ty} {base}, i32 {last}");
            let one = self.insert(&vector, "poison", &format!("{ty} {base}"), "0");
            self.insert(&vector, &one, &format!("{ty} {other}"), "1")
        };
        match space {
            Some(_) => value!(self, "addrspacecast {vector} {pair} to <2 x ptr>"),
            None if self.one_in(4) => {
                let words = format!("<2 x {}>", self.word_type());
                let bits = value!(self, "ptrtoint <2 x ptr> {pair} to {words}");
                value!(self, "inttoptr {words} {bits} to <2 x ptr>")
            }
            None => pair,
        }
    }

    pub fn pointer_vector(&mut self) -> Option<()> {
        let view = self.variable_or(View::can_be_pointee)?;
        let view = self.data_of(&view);
        let pair = format!("<2 x ptr> {}", self.pointer_pair(&view));
        let aligned = pair.replace("> ", "> align 4 ");
        let mask = "<2 x i1> splat (i1 true)";
        match self.rng.u8(..6) {
            0 if view.writable => {
                let name = "llvm.masked.scatter.v2i32.v2p0";
                self.declare(&format!("declare void @{name}(<2 x i32>, <2 x ptr>, <2 x i1>)"));
                let datum = self.datum("<2 x i32>", 8);
                effect!(self, "call void @{name}(<2 x i32> {datum}, {aligned}, {mask})");
            }
            1 if view.writable => {
                let name = "llvm.experimental.vector.histogram.add.v2p0.i32";
                self.declare(&format!("declare void @{name}(<2 x ptr>, i32, <2 x i1>)"));
                effect!(self, "call void @{name}({pair}, i32 1, {mask})");
            }
            2 => {
                let name = "<2 x i32> @llvm.masked.gather.v2i32.v2p0";
                self.declare(&format!("declare {name}(<2 x ptr>, <2 x i1>, <2 x i32>)"));
                let lanes = value!(self, "call {name}({aligned}, {mask}, <2 x i32> poison)");
                let bits = value!(self, "bitcast <2 x i32> {lanes} to i64");
                self.observe(&bits, 64);
            }
            3 => {
                let name = value!(self, "extractelement {pair}, i32 {}", self.index(2));
                let lane = view.part(name, 0..POINTEE_BYTES);
                self.keep(View { align: POINTEE_ALIGN, space: None, ..lane });
            }
            _ => {
                let (yields_writable, takes_read_only) = (view.writable, !view.writable);
                let shape = self.table_view(String::new(), 2);
                let table =
                    self.alloca("[2 x ptr]", View { yields_writable, takes_read_only, ..shape });
                effect!(self, "store {pair}, ptr {}, align {}", table.name, table.align);
                self.keep(table);
                return Some(());
            }
        }
        let first = view.part(view.name.clone(), 0..4);
        self.load(&first)
    }
}
