//! Reads each probe's SASS, to confirm that its timed loop holds what the probe claims to time.

use super::{kernel::ProbeKernel, *};
use crate::compiler::{cost::Profile, target::oldest_ptx};
use crate::tools::tune::probes;
use rayon::prelude::*;
use std::{collections::BTreeMap, fs, process::Command};

#[test]
#[cfg_attr(not(all(has_ptxas, has_nvdisasm)), ignore = "needs ptxas and nvdisasm")]
fn ptxas_keeps_the_timed_instructions() {
    Profile::targets().into_par_iter().for_each(|sm| {
        let arch = format!("sm_{sm}");
        let ptx = oldest_ptx(&arch).unwrap().max(LEAST_PTX);
        let target = Target { arch, sm, ptx, cuda: true };
        let kit = probes::kit(&target, &RuleSet::default()).unwrap();
        let sass = disassemble(&kit, &target.arch);
        assert_eq!(sass.len(), kit.files.len());
        for kind in [Kind::Latency, Kind::Throughput] {
            for kernel in experiments(kind, &[]).iter().flat_map(|experiment| &experiment.kernels) {
                let place = format!("{} on sm_{sm}", kernel.entry());
                let chains = if kernel.variant.ends_with("x4") { 4 } else { 1 };
                check(kernel, 15 * chains, &sass, &place);
            }
        }
    });
}

#[test]
#[cfg_attr(not(all(has_ptxas, has_nvdisasm)), ignore = "needs ptxas and nvdisasm")]
fn a_declared_instruction_is_timed_beside_the_access_that_it_equals() {
    // Each with the start of its opcode in the SASS.
    let declared = [
        (":ptx ld.global.cg :equals (ld global)", "LDG.E.STRONG.GPU"),
        (
            ":ptx ld.global.nc :equals (ld global) :needs (invariant uniform) :widest 2",
            "LDG.E.U16.CONSTANT",
        ),
        (":ptx ld.volatile.shared :equals (ld shared) :widest 1", "LDS.U8"),
        (":ptx ld.const :equals (ld const) :targets (ptx87)", "LDC"),
        (":ptx st.global.wt :equals (st global)", "STG.E.STRONG.SYS"),
        (":ptx st.volatile.shared :equals (st shared) :needs (uniform) :widest 2", "STS.U16"),
    ];
    let mut rules = RuleSet::default();
    let later = (":ptx ld.global :equals (ld global) :targets (sm_100)", "");
    for (n, (options, _)) in declared.iter().chain([&later]).enumerate() {
        rules.add("", &format!("(instruction i{n} {options} :cost (key{n} 1))")).unwrap();
    }
    let mut kit = probes::kit(&probes::target("sm_90").unwrap(), &rules).unwrap();
    kit.files.retain(|file, _| file.contains("_d") && !file.starts_with("empty"));
    assert!(kit.files["declared_32_x1_d3.ptx"].starts_with(".version 8.7"));
    assert!(kit.files["declared_32_x1_d2.ptx"].starts_with(".version 8.3"));
    let sass = disassemble(&kit, "sm_90");
    let groups =
        Vec::from_iter(kit.manifest.groups.iter().filter(|it| it.name.contains("declared/")));
    assert_eq!(groups.len(), 2 * declared.len());
    for (group, (n, (_, opcode))) in groups.into_iter().zip(declared.iter().enumerate().cycle()) {
        let [_, plain, own] = &group.versions[..] else { panic!("{group:?}") };
        let [plain_loop, own_loop] = [plain, own].map(|it| timed_loop(&sass[&it.entry]));
        let accesses = |lines: &[&str]| lines.iter().filter_map(|line| access_of(line)).count();
        let timed = own_loop.iter().filter(|line| opcode_of(line).starts_with(opcode)).count();
        let chains = if group.kind == Kind::Latency { 1 } else { 4 };
        let expected = if opcode.starts_with("LD") { 15 * chains } else { 4 };
        assert_eq!(
            [timed, accesses(&own_loop), accesses(&plain_loop)],
            [expected; 3],
            "{own_loop:#?}"
        );
        let [plain, own] = [plain, own].map(|it| it.counts.clone().unwrap());
        assert_eq!(
            plain[&kit.manifest.declared[&format!("key{n}")].in_place_of],
            own[&format!("key{n}")]
        );
    }
}

#[test]
fn copies_that_outgrow_the_cache_are_not_fitted() {
    let fitted = |kind| {
        let copies = experiments(kind, &[]).into_iter().filter(|it| it.name.starts_with("copy"));
        Vec::from_iter(copies.filter(|it| it.priced).map(|it| it.table))
    };
    assert_eq!(fitted(Kind::Throughput), [16, 64]);
    assert_eq!(fitted(Kind::Latency), [16, 64, 256, 1024, 4096]);
}

fn check(kernel: &ProbeKernel, loads: usize, sass: &BTreeMap<String, String>, place: &str) {
    let code = &sass[&kernel.entry()];
    let timed = timed_loop(code);
    let count = |opcode| timed.iter().filter(|line| opcode_of(line).starts_with(opcode)).count();
    let words = kernel.table as usize / 8;
    let expected: &[(&str, usize)] = match kernel.name {
        "empty" | "instruction" | "immediate" | "param-fixed" => &[],
        "param" | "param-uniform" | "param-in-callee" => &[("param", loads)],
        "const" => &[("const", loads)],
        "global" | "select" => &[("LDG", loads)],
        "global-nc" | "param-as-global" => &[("LDG.nc", loads)],
        "shared" => &[("LDS", loads)],
        "local" => &[("LDL", loads)],
        "generic-param" | "generic-global" | "generic-shared" | "generic-local" => &[("LD", loads)],
        "convert-once" | "convert-each" => &[("LD", loads)],
        "branch" => &[("LDG", loads), ("param", loads)],
        "copy" => &[("LDL", 1), ("STL", words + 1), ("param", words)],
        "st-global" => &[("STG", 4)],
        "st-shared" => &[("STS", 4)],
        "st-local" => &[("STL", 4)],
        "st-generic-global" | "st-generic-shared" | "st-generic-local" => &[("ST", 4)],
        other => panic!("say what the SASS of `{other}` must hold"),
    };
    // Equality also shows that nothing is spilled, which would be timed too.
    let mut accesses = BTreeMap::new();
    for access in timed.iter().filter_map(|line| access_of(line)) {
        *accesses.entry(access).or_insert(0) += 1;
    }
    assert_eq!(Vec::from_iter(accesses), expected, "{place}\n{}", timed.join("\n"));

    let holds = match kernel.name {
        "empty" => timed.is_empty(),
        "instruction" => {
            let steps = arithmetic::UNROLL as usize;
            count("IMAD") >= steps && timed.len() <= steps + 4
        }
        "immediate" => count("IMAD") >= 256 && fixed_words(&timed) < 4,
        // ptxas keeps as many as it can in uniform registers.
        "param-fixed" => count("IMAD") >= 256 && fixed_words(&timed) >= 192,
        "param-in-callee" => code.contains("CALL"),
        "branch" => count("BRA") >= loads,
        "select" => count("SEL") >= loads,
        "convert-each" => {
            let once = timed_loop(&sass[&kernel.entry().replace("each", "once")]);
            let adds = |lines: &[&str]| lines.iter().filter(|line| is_add(line)).count();
            adds(&timed) >= adds(&once) + loads
        }
        _ => true,
    };
    assert!(holds, "{place}\n{}", timed.join("\n"));
}

fn opcode_of(line: &str) -> &str {
    line.split_whitespace().find(|word| !word.starts_with(['/', '@'])).unwrap_or_default()
}

/// On sm_75 a load can do the add itself.
fn is_add(line: &str) -> bool {
    opcode_of(line).contains("IADD") || opcode_of(line) == "IMAD.X" || line.contains(".64+UR")
}

/// The kind of memory access on a line. A constant bank counts only at a run-time offset.
fn access_of(line: &str) -> Option<&str> {
    let opcode = opcode_of(line);
    let indexed = |bank| ["R", "UR"].iter().any(|kind| line.contains(&format!("c[{bank}][{kind}")));
    match opcode.split('.').next()? {
        "LDG" if opcode.contains("CONSTANT") => Some("LDG.nc"),
        stem @ ("LD" | "LDG" | "LDS" | "LDL" | "ST" | "STG" | "STS" | "STL") => Some(stem),
        _ if indexed("0x0") => Some("param"),
        _ if indexed("0x3") => Some("const"),
        _ => None,
    }
}

/// The words that these lines read from the parameters, as operands or by loads.
fn fixed_words(lines: &[&str]) -> usize {
    let width = |line: &&str| match opcode_of(line).rsplit('.').next() {
        Some("128") => 4,
        Some("64") => 2,
        _ => 1,
    };
    lines.iter().filter(|line| line.contains("c[0x0]")).map(width).sum()
}

/// The lines that the longest backward branch repeats.
fn timed_loop(code: &str) -> Vec<&str> {
    let lines: Vec<_> = code.lines().map(str::trim).collect();
    let body = |(end, line): (usize, &&str)| {
        let label = line.split(['(', ')']).nth(1).filter(|_| opcode_of(line).starts_with("BRA"))?;
        let start = lines[..end].iter().position(|line| line.strip_suffix(':') == Some(label))?;
        Some(&lines[start + 1..end])
    };
    lines.iter().enumerate().filter_map(body).max_by_key(|body| body.len()).unwrap_or(&[]).into()
}

/// The SASS of each kernel. Starting the tools takes longest, so all files go in as one module.
fn disassemble(kit: &Kit, arch: &str) -> BTreeMap<String, String> {
    let parts = kit.files.values().map(|ptx| ptx.split_once(".address_size 64").unwrap());
    let latest = parts.clone().map(|(header, _)| header).max().unwrap();
    let module = format!("{latest}.address_size 64{}", String::from_iter(parts.map(|it| it.1)));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kit.ptx"), module).unwrap();
    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run("ptxas", &["-arch", arch, "kit.ptx", "-o", "kit.cubin"]);
    let sass = run("nvdisasm", &["--print-code", "--no-dataflow", "kit.cubin"]);
    let sections = sass.split(".section\t.text.").skip(1).filter_map(|it| it.split_once(','));
    sections.map(|(name, code)| (name.into(), code.into())).collect()
}
