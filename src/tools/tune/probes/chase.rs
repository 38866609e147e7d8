//! Loads, timed by chasing offsets round a table: each load gives the offset of the next.

use super::{
    experiment::Experiment,
    kernel::{ALIGNMENT, Access, CALL, ProbeKernel, STRIDE, callee, hide_space, lines, timed_loop},
};
use crate::compiler::{
    cost::Key::{self, *},
    target::Space,
};

/// Odd, like every count of steps, so that no chase ends where it began.
const UNROLL: u32 = 15;
const STEPS: u32 = UNROLL * 69;
/// Every thread's local copy of this fits in L1 together.
const TINY: u32 = 32;
/// Inside, and well beyond, the first level of the constant cache.
const SMALL: u32 = 1024;
const LARGE: u32 = 16 * 1024;
/// When every thread of a full GPU makes a larger copy, they outgrow L2 and time the DRAM.
const CACHED_COPY: u32 = 64;

const INDEXED: &[(Key, f64)] = &[(LdParam, 1.0), (LdParamIndexed, 1.0), (LdParamPerLane, 1.0)];
const GENERIC: &[(Key, f64)] = &[(LdGeneric, 1.0)];

pub(super) fn experiments(length: u32, fills_gpu: bool) -> Vec<Experiment> {
    let (tiny, steps) = (Chase::tiny(fills_gpu), STEPS * length);
    let chains = tiny.chains;
    let aligned = Chase { table: ALIGNMENT, chains };
    let mut all = vec![
        Experiment::new("spaces", TINY, steps, tiny.spaces()),
        Experiment::new("conversion", ALIGNMENT, steps, aligned.conversions()),
        // Given several chains to interleave, ptxas turns the branch into predicated loads.
        Experiment::new("choices", TINY, steps, Chase { chains: 1, ..tiny }.choices()),
    ];
    for table in [SMALL, LARGE] {
        let chase = Chase { table, chains };
        // No key says how large a table is, so the model cannot price the misses.
        let priced = table == SMALL;
        let kernels = vec![chase.empty(), chase.uniform_param()];
        let uniform = Experiment::new(format!("uniform-{table}B"), table, steps, kernels);
        all.push(Experiment { priced, ..uniform });
        for lanes in [1, 2, 4, 8, 16, 32] {
            let kernels = vec![chase.empty(), chase.param(), chase.generic_param(), chase.global()];
            let name = format!("lanes-{lanes}-{table}B");
            all.push(Experiment { lanes, priced, ..Experiment::new(name, table, steps, kernels) });
        }
    }
    for table in [16, 64, 256, 1024, 4096] {
        let chase = Chase { table, chains: 1 };
        let steps = (8192 / table + 1) * length;
        let kernels = vec![chase.empty(), chase.copy()];
        let priced = !fills_gpu || table <= CACHED_COPY;
        let copy = Experiment::new(format!("copy-{table}B"), table, steps, kernels);
        all.push(Experiment { priced, ..copy });
    }
    // ptxas assembles this, but PTX does not promise that it works. It may fault, so it runs alone.
    let kernels = vec![tiny.empty(), tiny.global_window()];
    let window = Experiment::new("global-window", TINY, steps, kernels);
    all.push(Experiment { priced: false, experimental: true, ..window });
    all
}

/// A warp reads one address, and nothing writes a global table, so any needs of a load are met.
/// Each word's first byte holds all of it.
pub(super) fn declared(accesses: [Access; 2], length: u32, fills_gpu: bool) -> Experiment {
    let tiny = Chase::tiny(fills_gpu);
    let kernel = |Access { name, opcode, bits, space, key }| {
        let (globals, setup) = match space {
            Space::Const => (tiny.constant().globals, IN_CONST.into()),
            Space::Shared => (String::new(), tiny.filled("shared")),
            _ => (String::new(), IN_GLOBAL.into()),
        };
        let load = |x: &str, _| format!("{}\n{opcode}.u{bits} {x}, [%a];", address("%base", x));
        let body = format!("{setup}\n{}", tiny.chase(load));
        ProbeKernel { globals, ..tiny.frame(name, body, &[(key, 1.0)]) }
    };
    let kernels = [tiny.empty()].into_iter().chain(accesses.map(kernel)).collect();
    Experiment::new("", TINY, STEPS * length, kernels)
}

/// Builds probes whose threads each follow `chains` independent chases round one table.
#[derive(Clone, Copy)]
struct Chase {
    table: u32,
    chains: u32,
}

const IN_CONST: &str = "mov.u64 %base, ENTRY_table;";
const IN_PARAM: &str = "mov.u64 %base, table;";
/// Adding `%zero` stops ptxas from reading the parameter again inside the loop.
const IN_GLOBAL: &str = "cvta.to.global.u64 %base, %memory;\nmad.wide.u32 %base, %zero, 4, %base;";

impl Chase {
    fn tiny(fills_gpu: bool) -> Self {
        // A full GPU needs independent loads to stay busy.
        Self { table: TINY, chains: if fills_gpu { 4 } else { 1 } }
    }

    fn spaces(self) -> Vec<ProbeKernel> {
        let generic = |name, setup: &str, space| {
            self.loads(name, &format!("{setup}\n{}", hide_space(space)), "ld", GENERIC)
        };
        let (in_shared, in_local) = (self.filled("shared"), self.filled("local"));
        vec![
            self.empty(),
            self.param(),
            self.callee_param(),
            self.constant(),
            self.global(),
            self.loads("global-nc", IN_GLOBAL, "ld.global.nc", &[(LdGlobalNc, 1.0)]),
            self.loads("shared", &in_shared, "ld.shared", &[(LdShared, 1.0)]),
            self.loads("local", &in_local, "ld.local", &[(LdLocal, 1.0)]),
            self.generic_param(),
            generic("generic-global", IN_GLOBAL, "global"),
            generic("generic-shared", &in_shared, "shared"),
            generic("generic-local", &in_local, "local"),
        ]
    }

    /// Two ways to read one of two tables, by a condition that changes at every step.
    fn choices(self) -> Vec<ProbeKernel> {
        let condition = |x: &str| format!("and.b32 %t, {x}, 4;\nsetp.eq.u32 %p, %t, 0;");
        let setup = format!("{IN_GLOBAL}\nmad.wide.u32 %other, %zero, 8, %base;");
        let select = self.chase(|x, _| {
            let load = load("ld.global", "%b", x);
            format!("{}\nselp.b64 %b, %base, %other, %p;\n{load}", condition(x))
        });
        let select =
            self.frame("select", format!("{setup}\n{select}"), &[(LdGlobal, 1.0), (Select, 1.0)]);

        let branch = self.chase(|x, step| {
            let (condition, global) = (condition(x), load("ld.global", "%base", x));
            let param = load("ld.param", "%other", x);
            format!(
                "{condition}
                @%p bra PARAM{step};
                {global}
                bra JOIN{step};
                PARAM{step}:
                {param}
                JOIN{step}:"
            )
        });
        let body = format!("{IN_GLOBAL}\nmov.u64 %other, table;\n{branch}");
        // As a plan pays for a split.
        let pays = [
            (Branch, 1.0),
            (Instruction, 1.0),
            (LdGlobal, 0.5),
            (LdParam, 0.5),
            (LdParamIndexed, 0.5),
        ];
        vec![self.empty(), select, self.frame("branch", body, &pays)]
    }

    /// Works out where the chases end, with no loop.
    fn empty(self) -> ProbeKernel {
        let mask = self.table - 1;
        let jump = lines(self.chains, |chain| {
            let x = format!("%x{chain}");
            format!("mad.lo.u32 {x}, %steps, {STRIDE}, {x};\nand.b32 {x}, {x}, {mask};")
        });
        self.frame("empty", self.around(BY_LANE, &jump), &[])
    }

    fn param(self) -> ProbeKernel {
        self.loads("param", IN_PARAM, "ld.param", INDEXED)
    }

    fn global(self) -> ProbeKernel {
        self.loads("global", IN_GLOBAL, "ld.global", &[(LdGlobal, 1.0)])
    }

    fn generic_param(self) -> ProbeKernel {
        let setup = format!("{IN_PARAM}\n{}", hide_space("param"));
        self.loads("generic-param", &setup, "ld", GENERIC)
    }

    /// ptxas can see that the whole warp reads one address.
    fn uniform_param(self) -> ProbeKernel {
        let chase = self.around("mov.u32 %t, 0;", &self.steps(|x, _| load("ld.param", "%base", x)));
        self.frame("param-uniform", format!("{IN_PARAM}\n{chase}"), INDEXED)
    }

    fn callee_param(self) -> ProbeKernel {
        let globals = callee(&self.chase(|x, _| load("ld.param::entry", "%base", x)));
        ProbeKernel {
            globals,
            ..self.frame("param-in-callee", format!("{IN_PARAM}\n{CALL}"), INDEXED)
        }
    }

    fn constant(self) -> ProbeKernel {
        let words: Vec<_> = (0..self.table / 4).map(|word| self.word(word).to_string()).collect();
        let globals = format!(".const .u32 ENTRY_table[] = {{{}}};", words.join(", "));
        ProbeKernel { globals, ..self.loads("const", IN_CONST, "ld.const", &[(LdConst, 1.0)]) }
    }

    /// Generic loads from the table, converting its address once or each address as it is used.
    /// A conversion is an add, which ptxas would merge with one of ours, so these use `or`.
    fn conversions(self) -> Vec<ProbeKernel> {
        let kernel = |name, before: &str, each: &str, pays| {
            let chase = self.chase(|x, _| {
                format!("cvt.u64.u32 %a, {x};\nor.b64 %a, %base, %a;\n{each}\nld.u32 {x}, [%a];")
            });
            let setup = format!("{IN_PARAM}\nmad.wide.u32 %base, %zero, 16, %base;\n{before}");
            self.frame(name, format!("{setup}\n{chase}"), pays)
        };
        let convert = "cvta.param.u64 %a, %a;";
        vec![
            kernel("convert-once", &hide_space("param"), "", GENERIC),
            kernel("convert-each", "", convert, &[(CvtaParam, 1.0), (LdGeneric, 1.0)]),
        ]
    }

    fn global_window(self) -> ProbeKernel {
        let setup = format!(
            "{IN_PARAM}
            cvta.param.u64 %base, %base;
            cvta.to.global.u64 %base, %base;
            mad.wide.u32 %base, %zero, 4, %base;"
        );
        self.loads("param-as-global", &setup, "ld.global.nc", &[])
    }

    /// Copies the table to local memory at every step. A store to a neighbour of the word that is
    /// read spoils the copy, and the source seems to move, so ptxas can do none of it just once.
    fn copy(self) -> ProbeKernel {
        let Self { table, .. } = self;
        let copy = lines(table / 8, |word| {
            format!("ld.param.u64 %b, [%other+{0}];\nst.local.u64 [area+{0}], %b;", word * 8)
        });
        let (spoiled, read) = (address("%base", "%t"), load("ld.local", "%base", "%x0"));
        let step = format!(
            "and.b32 %t, %i, %zero;
            mov.u64 %other, table;
            mad.wide.u32 %other, %t, 8, %other;
            {copy}
            add.u32 %t, %zero, 4;
            xor.b32 %t, %t, %x0;
            {spoiled}
            st.local.u32 [%a], %i;
            {read}"
        );
        let chase = self.around(BY_LANE, &timed_loop(&step, 1));
        let body = format!(".local .align 8 .b8 area[{table}];\nmov.u64 %base, area;\n{chase}");
        let words = f64::from(table / 8);
        let pays =
            [(LdParam, words), (LdParamIndexed, words), (StLocal, words + 1.0), (LdLocal, 1.0)];
        self.frame("copy", body, &pays)
    }

    /// Builds the table in `space`. In shared memory, all threads write the same values.
    fn filled(self, space: &str) -> String {
        let Self { table, .. } = self;
        let fill = lines(table / 4, |word| {
            format!("st.{space}.u32 [area+{}], {};", word * 4, self.word(word))
        });
        format!(".{space} .align 4 .b8 area[{table}];\n{fill}\nbar.sync 0;\nmov.u64 %base, area;")
    }

    fn word(self, index: u32) -> u32 {
        (index * 4 + STRIDE) % self.table
    }

    /// A chase by one instruction, from the `%base` that `setup` gives.
    fn loads(
        self,
        name: &'static str,
        setup: &str,
        opcode: &str,
        pays: &[(Key, f64)],
    ) -> ProbeKernel {
        let chase = self.chase(|x, _| load(opcode, "%base", x));
        self.frame(name, format!("{setup}\n{chase}"), pays)
    }

    fn chase(self, step: impl Fn(&str, u32) -> String) -> String {
        self.around(BY_LANE, &self.steps(step))
    }

    /// The timed loop. `step` gets the register to advance, and a number of its own for labels.
    fn steps(self, step: impl Fn(&str, u32) -> String) -> String {
        let body = lines(UNROLL * self.chains, |n| step(&format!("%x{}", n % self.chains), n));
        timed_loop(&body, UNROLL)
    }

    /// Starts the chases before `middle`, and mixes their ends into the result after it. They
    /// start at the word that `first_word` leaves in `%t`, moved on by block and by chain.
    fn around(self, first_word: &str, middle: &str) -> String {
        let Self { table, chains } = self;
        let start = lines(chains, |chain| {
            let (offset, mask) = (chain * table / chains, table - 1);
            format!("mad.lo.u32 %x{chain}, %t, 4, {offset};\nand.b32 %x{chain}, %x{chain}, {mask};")
        });
        let mix = lines(chains, |chain| format!("mad.lo.u32 %result, %result, 16411, %x{chain};"));
        format!(
            "{first_word}
            mov.u32 %u, %ctaid.x;
            mad.lo.u32 %t, %u, 257, %t;
            {start}
            {middle}
            mov.u32 %result, 0;
            {mix}"
        )
    }

    fn frame(self, name: &'static str, body: String, pays: &[(Key, f64)]) -> ProbeKernel {
        let Self { table, chains } = self;
        let pays = pays.iter().map(|&(key, count)| (key, count * f64::from(chains))).collect();
        ProbeKernel {
            name,
            variant: format!("{table}_x{chains}"),
            table,
            body,
            pays,
            ..ProbeKernel::default()
        }
    }
}

const BY_LANE: &str = "mov.u32 %t, %tid.x;\nrem.u32 %t, %t, %lanes;";

fn address(base: &str, offset: &str) -> String {
    format!("cvt.u64.u32 %a, {offset};\nadd.u64 %a, {base}, %a;")
}

fn load(opcode: &str, base: &str, x: &str) -> String {
    format!("{}\n{opcode}.u32 {x}, [%a];", address(base, x))
}
