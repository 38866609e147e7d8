//! The frame that all probes share: their parameters, the timed loop and the result.

use crate::compiler::{
    cost::Key,
    target::{PtxVersion, Space, Target},
};

/// Each word of a table holds the offset of the word this many bytes further round. It steps past
/// a warp's 32 words, and visits every word of a table whose size is a power of two.
pub(super) const STRIDE: u32 = 132;

/// Of the by-value table.
pub(super) const ALIGNMENT: u32 = 16;

/// Any probe may use these. `%zero` is 0, which ptxas cannot know.
const REGISTERS: &str = "
    .reg .pred %p, %never;
    .reg .b32 %steps, %lanes, %zero, %i, %t, %u, %result, %x<4>;
    .reg .b64 %memory, %base, %other, %a, %b;";

/// A load or a store to time.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    /// Of its probe.
    pub name: &'static str,
    /// Without its type.
    pub opcode: &'a str,
    pub bits: u64,
    pub space: Space,
    pub key: Key,
}

/// One probe, as pieces of PTX. In each, `ENTRY` stands for the kernel's name.
#[derive(Default)]
pub(super) struct ProbeKernel {
    pub name: &'static str,
    /// Sets it apart from other kernels of its name.
    pub variant: String,
    pub table: u32,
    /// Declarations outside the kernel.
    pub globals: String,
    /// Leaves the thread's result in `%result`.
    pub body: String,
    /// What one step pays. `ld_param_per_lane` is paid for each address after the first.
    pub pays: Vec<(Key, f64)>,
}

impl ProbeKernel {
    pub fn entry(&self) -> String {
        format!("{}_{}", self.name.replace('-', "_"), self.variant)
    }

    pub fn counts(&self, steps: u32, lanes: u32) -> Vec<(Key, f64)> {
        let times = |key| if key == Key::LdParamPerLane { steps * (lanes - 1) } else { steps };
        self.pays.iter().map(|&(key, count)| (key, count * f64::from(times(key)))).collect()
    }

    pub fn module(&self, target: &Target) -> String {
        let Self { table, globals, body, .. } = self;
        let (arch, version) = (&target.arch, PtxVersion(target.ptx));
        let text = format!(
            ".version {version}
            .target {arch}
            .address_size 64
            {globals}
            .visible .entry ENTRY(
            .param .align {ALIGNMENT} .b8 table[{table}],
            .param .u64 memory, .param .u64 out,
            .param .u32 steps, .param .u32 lanes, .param .u32 zero
            )
            .maxnreg 32
            {{{REGISTERS}
            ld.param.u64 %memory, [memory];
            ld.param.u32 %steps, [steps];
            ld.param.u32 %lanes, [lanes];
            ld.param.u32 %zero, [zero];
            setp.ne.u32 %never, %zero, 0;
            {body}
            mov.u32 %t, %ctaid.x;
            mov.u32 %u, %ntid.x;
            mov.u32 %i, %tid.x;
            mad.lo.u32 %t, %t, %u, %i;
            ld.param.u64 %a, [out];
            cvta.to.global.u64 %a, %a;
            mad.wide.u32 %a, %t, 4, %a;
            st.global.u32 [%a], %result;
            ret;
            }}"
        );
        tidy(&text.replace("ENTRY", &self.entry()))
    }
}

/// The timed loop, whose `body` does `unroll` steps. `%i` counts the steps done.
pub(super) fn timed_loop(body: &str, unroll: u32) -> String {
    format!(
        "mov.u32 %i, 0;
        TIMED:
        .pragma \"nounroll\";
        {body}
        add.u32 %i, %i, {unroll};
        setp.lt.u32 %p, %i, %steps;
        @%p bra TIMED;"
    )
}

/// A device function `ENTRY_callee` around `body`, which finds its first argument in `%base`.
pub(super) fn callee(body: &str) -> String {
    format!(
        ".func (.param .u32 result) ENTRY_callee(.param .u64 p0, .param .u32 p1, .param .u32 p2)
        {{{REGISTERS}
        ld.param.u64 %base, [p0];
        ld.param.u32 %steps, [p1];
        ld.param.u32 %lanes, [p2];
        {body}
        st.param.u32 [result], %result;
        ret;
        }}"
    )
}

pub(super) const CALL: &str = "{
    .param .u64 p0;
    .param .u32 p1;
    .param .u32 p2;
    .param .u32 result;
    st.param.u64 [p0], %base;
    st.param.u32 [p1], %steps;
    st.param.u32 [p2], %lanes;
    call.uni (result), ENTRY_callee, (p0, p1, p2);
    ld.param.u32 %result, [result];
    }";

/// Makes `%base`, an address in `space`, generic in a way that ptxas cannot undo.
pub(super) fn hide_space(space: &str) -> String {
    format!(
        "cvta.{space}.u64 %base, %base;
        ld.param.u64 %other, [out];
        selp.b64 %base, %other, %base, %never;"
    )
}

pub(super) fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

/// Indents what lies between brackets, other than labels.
fn tidy(text: &str) -> String {
    let mut depth = 0;
    let mut tidy = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line == "}" || line == ")");
        let indent = if line.ends_with(':') { 0 } else { depth };
        tidy.extend(["\t".repeat(indent).as_str(), line, "\n"]);
        depth += usize::from(line.ends_with(['{', '(']));
    }
    tidy
}
