//! Asks ptxas whether the declared instructions exist. `check` takes an unknown one on trust.

use super::Suite;
use crate::base::{bytes::WIDEST_ACCESS, diagnostic};
use crate::compiler::{
    target::PtxVersion,
    terms::{Instruction, Role},
};
use crate::tools::shared::ptxas::Ptxas;

/// The oldest that a recent ptxas takes, and the first with accesses of 32 bytes.
const GPUS: [u32; 2] = [75, 100];
const PTX: u32 = 88;
const SIZES: [(u64, &str, &str); 8] = [
    (1, "b8", "h"),
    (2, "b16", "h"),
    (4, "b32", "r"),
    (8, "b64", "l"),
    (8, "v2.b32", "{r, r}"),
    (16, "v4.b32", "{r, r, r, r}"),
    (16, "v2.b64", "{l, l}"),
    (32, "v4.b64", "{l, l, l, l}"),
];

impl Suite {
    /// A message for each declaration that ptxas refuses where it takes the plain access. Without
    /// ptxas there is none.
    pub fn refused_opcodes(&self) -> Vec<String> {
        let ptxas = Ptxas::find(None);
        let refusal = |instruction: &Instruction| {
            [WIDEST_ACCESS, 2 * WIDEST_ACCESS].into_iter().zip(GPUS).find_map(|(widest, sm)| {
                let (widest, sm) = (widest.min(instruction.widest), sm.max(instruction.least_sm));
                let assemble = |opcode: &str| {
                    let ptx = at_each_width(instruction, opcode, widest, sm);
                    ptxas.assemble(ptx.as_bytes(), &format!("sm_{sm}"))
                };
                let report = assemble(&instruction.opcode).err()?;
                let cause = report.lines().next()?.split_once(" : ")?.1.to_owned();
                assemble(&instruction.plain_opcode()).ok().map(|()| (sm, cause))
            })
        };
        let declarations = self.rules.declarations.iter();
        let refused = declarations.filter_map(|(declared, file, span)| {
            let (sm, cause) = refusal(declared)?;
            let message = format!("ptxas refuses `{}` on sm_{sm}: {cause}", declared.opcode);
            let help = "look at its :ptx, :targets and :widest";
            Some(diagnostic::render(&file.name, &file.text, span.clone(), &message, Some(help)))
        });
        refused.collect()
    }
}

fn at_each_width(instruction: &Instruction, opcode: &str, widest: u64, sm: u32) -> String {
    let access = |&(_, size, data): &(u64, &str, &str)| match instruction.role {
        Role::Read => format!("{opcode}.{size} {data}, [l];\n"),
        _ => format!("{opcode}.{size} [l], {data};\n"),
    };
    format!(
        ".version {}\n.target sm_{sm}\n.address_size 64\n\
         .visible .entry k() {{\n.reg .b16 h;\n.reg .b32 r;\n.reg .b64 l;\n{}}}\n",
        PtxVersion(PTX.max(instruction.least_ptx)),
        String::from_iter(SIZES.iter().filter(|size| size.0 <= widest).map(access)),
    )
}
