//! Groups the kernels that have helpers in common. They are analysed in turn, and groups side by side.

use crate::base::sets::leader;
use crate::compiler::{
    analysis::function::summary,
    ir::{FunctionId, Program},
};
use index_vec::{IndexVec, index_vec};

/// Kernels that share helpers, or one device function as it stands.
pub(crate) struct Family {
    /// In order.
    pub roots: Vec<FunctionId>,
    /// The number of values in all that they reach.
    pub size: usize,
}

pub(crate) struct Families {
    pub all: Vec<Family>,
    /// Whether several functions call it, for several kernels.
    pub widely_called: IndexVec<FunctionId, bool>,
}

impl Families {
    pub fn new(program: &Program) -> Self {
        let functions = &program.functions;
        // The kernel that reached a function first, and the function from which it did.
        let mut reached = index_vec![None; functions.len()];
        let mut leaders: IndexVec<FunctionId, _> = functions.indices().collect();
        let mut met = index_vec![false; functions.len()];
        let mut widely_called = met.clone();
        for kernel in functions.indices().filter(|&id| functions[id].kernel) {
            let mut pending = vec![kernel];
            while let Some(caller) = pending.pop() {
                for (_, callee) in functions[caller].callees() {
                    let Some((first_kernel, first_caller)) = reached[callee] else {
                        reached[callee] = Some((kernel, caller));
                        pending.push(callee);
                        continue;
                    };
                    widely_called[callee] |= first_caller != caller;
                    met[callee] |= first_kernel != kernel;
                    let pair = [first_kernel, kernel].map(|id| leader(&mut leaders.raw, id));
                    leaders[pair[0].max(pair[1])] = pair[0].min(pair[1]);
                }
            }
        }
        let common = summary::reached_from(program, |id, _| met[id]);
        widely_called.iter_mut().zip(common).for_each(|(wide, common)| *wide &= common);
        let mut all: IndexVec<FunctionId, _> =
            functions.iter().map(|_| Family { roots: Vec::new(), size: 0 }).collect();
        for (id, function) in functions.iter_enumerated() {
            all[leader(&mut leaders.raw, id)].roots.push(id);
            let kernel = reached[id].map_or(id, |first| first.0);
            all[leader(&mut leaders.raw, kernel)].size += function.values.len();
        }
        all.retain(|family| !family.roots.is_empty());
        Self { all: all.raw, widely_called }
    }
}
