//! How the threads of a block wait for each other: barriers and warp operations.

use super::site::{Barrier, Reduction, WarpOperation};
use smallvec::SmallVec;

pub(super) const WARP: usize = 32;
const BARRIERS: usize = 16;

/// Why a thread stopped.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    /// It lets the others run.
    Turn,
    /// A count of 0 stands for the whole block.
    Barrier {
        kind: Barrier,
        number: usize,
        count: usize,
        vote: bool,
    },
    /// A mask of 0 stands for whichever lanes are there.
    Warp {
        operation: WarpOperation,
        mask: u32,
        value: u64,
        source: usize,
        clamp: usize,
    },
    Done,
}

impl Wait {
    pub fn barrier(kind: Barrier, [number, count, vote]: [u64; 3]) -> Self {
        Self::Barrier {
            kind,
            number: number as usize % BARRIERS,
            count: count as u32 as usize,
            vote: vote & 1 != 0,
        }
    }

    pub fn warp(
        operation: WarpOperation,
        mask: u64,
        value: u64,
        [source, clamp]: [u64; 2],
    ) -> Self {
        Self::Warp {
            operation,
            mask: mask as u32,
            value,
            source: source as usize % WARP,
            clamp: clamp as usize,
        }
    }
}

/// The result of a barrier or a warp operation, and its predicate if it has one.
#[derive(Clone, Copy, Default)]
pub(super) struct Answer {
    pub value: u64,
    pub flag: bool,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Ready(Answer),
    Waiting(Wait),
}

pub(super) struct Block {
    pub states: Vec<State>,
    /// By barrier: the threads that arrived and went on.
    passed: [usize; BARRIERS],
}

impl Block {
    pub fn new(threads: usize) -> Self {
        Self { states: vec![State::Ready(Answer::default()); threads], passed: [0; BARRIERS] }
    }

    pub fn is_done(&self) -> bool {
        self.states.iter().all(|state| matches!(state, State::Waiting(Wait::Done)))
    }

    /// Makes ready each thread whose wait is over. Returns whether there is one.
    pub fn release(&mut self) -> bool {
        let mut in_use = [false; BARRIERS];
        for state in &mut self.states {
            match *state {
                State::Waiting(Wait::Barrier { kind: Barrier::Arrive, number, .. }) => {
                    self.passed[number] += 1
                }
                State::Waiting(Wait::Turn) => {}
                State::Waiting(Wait::Barrier { number, .. }) => {
                    in_use[number] = true;
                    continue;
                }
                _ => continue,
            }
            *state = State::Ready(Answer::default());
        }
        (0..BARRIERS).filter(|&number| in_use[number]).for_each(|number| self.open(number));
        self.states.chunks_mut(WARP).for_each(exchange);
        self.states.iter().any(|state| matches!(state, State::Ready(_)))
    }

    fn open(&mut self, barrier: usize) {
        let (mut waiting, mut votes, mut wanted, mut others) = (0, 0, 0, 0);
        for state in &self.states {
            match *state {
                State::Waiting(Wait::Barrier { number, count, vote, .. }) if number == barrier => {
                    (waiting, votes, wanted) = (waiting + 1, votes + usize::from(vote), count);
                }
                State::Waiting(Wait::Done) => {}
                _ => others += 1,
            }
        }
        if others > 0 && (wanted == 0 || waiting + self.passed[barrier] < wanted) {
            return;
        }
        self.passed[barrier] = 0;
        for state in &mut self.states {
            if let State::Waiting(Wait::Barrier { kind, number, .. }) = *state
                && number == barrier
            {
                let value = match kind {
                    Barrier::All => (votes == waiting).into(),
                    Barrier::Any => (votes > 0).into(),
                    _ => votes as u64,
                };
                *state = State::Ready(Answer { value, flag: false });
            }
        }
    }
}

/// Answers each lane whose mask names only lanes that wait at the same operation or have ended.
fn exchange(warp: &mut [State]) {
    let before: SmallVec<[State; WARP]> = SmallVec::from_slice(warp);
    for (lane, state) in warp.iter_mut().enumerate() {
        let State::Waiting(Wait::Warp { operation, mask, value, source, clamp }) = *state else {
            continue;
        };
        let (mut values, mut is_complete) = ([None; WARP], true);
        for (other, state) in
            before.iter().enumerate().filter(|(other, _)| mask == 0 || mask >> other & 1 != 0)
        {
            match *state {
                State::Waiting(Wait::Warp { operation: same, value, .. }) if same == operation => {
                    values[other] = Some(value)
                }
                State::Waiting(Wait::Done) => {}
                _ => is_complete &= mask == 0,
            }
        }
        if is_complete {
            *state = State::Ready(answer(operation, &values, (lane, value), source, clamp));
        }
    }
}

fn answer(
    operation: WarpOperation,
    values: &[Option<u64>; WARP],
    (lane, own): (usize, u64),
    source: usize,
    clamp: usize,
) -> Answer {
    let lanes = |test: &dyn Fn(u64) -> bool| {
        values.iter().rfold(0, |bits, value| bits << 1 | u64::from(value.is_some_and(test)))
    };
    let (present, agreeing) = (lanes(&|_| true), lanes(&|value| value == own));
    let votes = lanes(&|value| value & 1 != 0);
    let segment = (clamp >> 8) % WARP;
    let limit = (lane & segment) | ((clamp % WARP) & !segment);
    let shuffle = |from: Option<usize>| {
        (from.and_then(|from| *values.get(from)?).unwrap_or(own), from.is_some())
    };
    let up_to_limit = |from| shuffle(Some(from).filter(|&from| from <= limit));
    let (value, flag) = match operation {
        WarpOperation::Sync | WarpOperation::Active => (present, false),
        WarpOperation::Ballot => (votes, false),
        WarpOperation::Any => ((votes != 0).into(), false),
        WarpOperation::All => ((votes == present).into(), false),
        WarpOperation::Uniform => ((agreeing == present).into(), false),
        WarpOperation::MatchAny => (agreeing, false),
        WarpOperation::MatchAll => {
            (if agreeing == present { present } else { 0 }, agreeing == present)
        }
        WarpOperation::Elect => {
            (present.trailing_zeros().into(), present.trailing_zeros() as usize == lane)
        }
        WarpOperation::Index => up_to_limit(lane & segment | source & !segment),
        WarpOperation::Down => up_to_limit(lane + source),
        WarpOperation::Butterfly => up_to_limit(lane ^ source),
        WarpOperation::Up => shuffle(lane.checked_sub(source).filter(|&from| from >= limit)),
        // Each value is extended as its type says, so a signed comparison suits both kinds.
        WarpOperation::Reduce(reduction) => {
            let combine = |left: i64, right: i64| match reduction {
                Reduction::Add => left.wrapping_add(right),
                Reduction::Min => left.min(right),
                Reduction::Max => left.max(right),
                Reduction::And => left & right,
                Reduction::Or => left | right,
                Reduction::Xor => left ^ right,
            };
            (
                values.iter().flatten().map(|&value| value as i64).reduce(combine).unwrap_or(0)
                    as u64,
                false,
            )
        }
    };
    Answer { value, flag }
}
