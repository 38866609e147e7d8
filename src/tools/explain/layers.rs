//! Lays a directed graph out in columns, after Sugiyama: rank, order by barycentre, then align.

use rustc_hash::FxHashMap;

const SWEEPS: usize = 12;
const ROW_GAP: f64 = 9.0;
const COLUMN_GAP: f64 = 64.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub(super) struct Layout {
    /// The graph's boxes, then the gaps that are kept for edges to pass through.
    pub frames: Vec<Frame>,
    columns: Vec<usize>,
    /// By target and column. All the edges to one box share their gaps.
    gaps: FxHashMap<(usize, usize), usize>,
}

impl Frame {
    pub fn middle(&self) -> f64 {
        self.y + self.height / 2.0
    }
}

impl Layout {
    /// `sizes` gives each box's width and height, and `children` the boxes that it points to.
    pub fn new(sizes: &[(f64, f64)], children: &[Vec<usize>]) -> Self {
        let frames =
            sizes.iter().map(|&(width, height)| Frame { width, height, ..Frame::default() });
        let (columns, order) = rank(children);
        let mut layout = Self { frames: frames.collect(), columns, gaps: FxHashMap::default() };
        let mut stacks = vec![Vec::new(); layout.columns.iter().max().map_or(0, |last| last + 1)];
        let mut links = Vec::new();
        for from in order {
            stacks[layout.columns[from]].push(from);
            for &to in &children[from] {
                let mut previous = from;
                let passed = stacks.iter_mut().enumerate().take(layout.columns[to]);
                for (column, stack) in passed.skip(layout.columns[from] + 1) {
                    let gap = *layout.gaps.entry((to, column)).or_insert_with(|| {
                        stack.push(layout.frames.len());
                        layout.frames.push(Frame::default());
                        layout.frames.len() - 1
                    });
                    links.push((std::mem::replace(&mut previous, gap), gap));
                }
                links.extend((layout.columns[from] < layout.columns[to]).then_some((previous, to)));
            }
        }
        links.sort_unstable();
        links.dedup();
        layout.align(&mut stacks, &links);
        let top = layout.frames.iter().map(|frame| frame.y).fold(f64::MAX, f64::min);
        let mut x = 0.0;
        for stack in &stacks {
            let width = stack.iter().map(|&at| layout.frames[at].width).fold(0.0, f64::max);
            for &at in stack {
                let frame = &mut layout.frames[at];
                *frame = Frame { x, y: (frame.y - top).round(), width, ..*frame };
            }
            x += width + COLUMN_GAP;
        }
        layout
    }

    /// The gaps that an edge passes, from left to right.
    pub fn route(&self, from: usize, to: usize) -> impl Iterator<Item = Frame> {
        let between = self.columns[from] + 1..self.columns[to];
        between.map(move |column| self.frames[self.gaps[&(to, column)]])
    }

    /// Moves each box towards the mean of its neighbours, a column at a time.
    fn align(&mut self, stacks: &mut [Vec<usize>], links: &[(usize, usize)]) {
        let mut sides = [(); 2].map(|()| vec![Vec::new(); self.frames.len()]);
        for &(from, to) in links {
            sides[0][to].push(from);
            sides[1][from].push(to);
        }
        for stack in stacks.iter() {
            self.pack(&stack.iter().map(|&at| (at, 0.0)).collect::<Vec<_>>());
        }
        for sweep in 0..=SWEEPS {
            let (side, count) = (&sides[sweep % 2], stacks.len());
            for step in 0..count {
                let stack = &mut stacks[if sweep % 2 == 0 { step } else { count - 1 - step }];
                let wish = |&at: &usize| {
                    let near = if side[at].is_empty() { &[at][..] } else { &side[at] };
                    let sum: f64 = near.iter().map(|&other| self.frames[other].middle()).sum();
                    (at, sum / near.len() as f64)
                };
                let mut wishes: Vec<_> = stack.iter().map(wish).collect();
                wishes.sort_by(|left, right| left.1.total_cmp(&right.1));
                self.pack(&wishes);
                *stack = wishes.into_iter().map(|wish| wish.0).collect();
            }
        }
    }

    /// Stacks boxes in order, as near as can be to the middles that they wish for, by pooling
    /// adjacent violators.
    fn pack(&mut self, wishes: &[(usize, f64)]) {
        let (mut pools, mut above) = (Vec::<(f64, usize)>::new(), 0.0);
        for &(at, middle) in wishes {
            let frame = &mut self.frames[at];
            frame.y = above;
            above += frame.height + ROW_GAP;
            let (mut sum, mut count) = (middle - frame.middle(), 1);
            while let Some(pool) = pools.pop_if(|pool| pool.0 / pool.1 as f64 > sum / count as f64)
            {
                (sum, count) = (sum + pool.0, count + pool.1);
            }
            pools.push((sum, count));
        }
        let shifts = pools.into_iter().flat_map(|(sum, n)| std::iter::repeat_n(sum / n as f64, n));
        wishes.iter().zip(shifts).for_each(|(wish, shift)| self.frames[wish.0].y += shift);
    }
}

/// Each box's column, which is its longest path from a source with cycles cut, and an order of
/// the boxes that keeps relatives together.
fn rank(children: &[Vec<usize>]) -> (Vec<usize>, Vec<usize>) {
    let (mut entered, mut order) = (vec![false; children.len()], Vec::new());
    let mut finished = Vec::new();
    let mut pending: Vec<_> = (0..children.len()).rev().map(|at| (at, false)).collect();
    while let Some((at, done)) = pending.pop() {
        if done {
            finished.push(at);
        } else if !std::mem::replace(&mut entered[at], true) {
            order.push(at);
            pending.push((at, true));
            pending.extend(children[at].iter().rev().map(|&child| (child, false)));
        }
    }
    let (mut columns, mut settled) = (vec![0; children.len()], vec![false; children.len()]);
    for at in finished.into_iter().rev() {
        settled[at] = true;
        for &child in children[at].iter().filter(|&&child| !settled[child]) {
            columns[child] = columns[child].max(columns[at] + 1);
        }
    }
    (columns, order)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_never_overlap_and_edges_of_a_dag_run_rightwards() {
        let mut rng = fastrand::Rng::with_seed(1);
        for case in 0..100 {
            let (count, cyclic) = (rng.usize(1..30), case % 2 == 0);
            let sizes: Vec<_> = (0..count).map(|_| (50.0, rng.u8(10..90).into())).collect();
            let mut children = vec![Vec::new(); count];
            for _ in 0..2 * count {
                let (from, to) = (rng.usize(..count), rng.usize(..count));
                children[from].extend((cyclic || from < to).then_some(to));
            }
            let frames = Layout::new(&sizes, &children).frames;
            for (at, a) in frames.iter().enumerate() {
                let apart = |b: &Frame| a.x != b.x || a.y + a.height < b.y || b.y + b.height < a.y;
                assert!(a.y >= 0.0 && frames[..at].iter().all(apart), "case {case}");
                let mut targets = children.get(at).into_iter().flatten();
                assert!(cyclic || targets.all(|&to| frames[to].x > a.x + a.width), "case {case}");
            }
        }
    }
}
