//! The cost model: what each kind of instruction weighs.

mod key;

pub(crate) use key::Key;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CostModel([u32; Key::ALL.len()]);

impl CostModel {
    /// The built-in profile nearest to a target.
    pub fn for_sm(_sm: u32) -> Self {
        Self([4, 4, 4, 40, 32, 30, 28, 8, 32, 40, 32, 28, 32, 4, 2, 12, 4])
    }

    pub fn get(&self, key: Key) -> u32 {
        self.0[key as usize]
    }

    pub fn set(&mut self, key: Key, cost: u32) {
        self.0[key as usize] = cost;
    }
}
