//! Non-negative least squares, and how well the data pins each unknown down.

use nalgebra::{DMatrix, DVector};

/// Columns have length 1 here, so this is relative: anything smaller is rounding.
const TINY: f64 = 1e-10;

pub(super) struct Unknown {
    pub value: f64,
    /// Infinite where other values would fit exactly as well.
    pub standard_error: f64,
    /// How far each of several independent sources of error moves it.
    errors: DVector<f64>,
}

impl Unknown {
    /// The standard error of the difference. What moves both alike does not count.
    pub fn error_beside(&self, other: &Self) -> f64 {
        match self.standard_error + other.standard_error {
            f64::INFINITY => f64::INFINITY,
            _ => (&self.errors - &other.errors).norm(),
        }
    }
}

/// Whether the difference between two figures, of this standard error, is within the noise.
pub(super) fn is_noise(one: f64, other: f64, error: f64) -> bool {
    // Times this close may differ only by where the code and the data lie, which no repeat shows.
    const LEAST_NOISE: f64 = 0.01;
    (one - other).abs() <= (3.0 * error).max(LEAST_NOISE * one)
}

/// Minimises `|a x - b|` over `x >= 0`. `freedom` is the number of independent rows.
pub(super) fn solve(a: &DMatrix<f64>, b: &DVector<f64>, freedom: usize) -> Vec<Unknown> {
    let mut a = a.clone();
    let lengths: Vec<_> = a
        .column_iter_mut()
        .map(|mut column| column.try_normalize_mut(0.0).unwrap_or(1.0))
        .collect();
    let gram = a.tr_mul(&a);
    let x = non_negative(&gram, &a.tr_mul(b));

    // The eigenvectors of eigenvalue 0 are the directions in which the data says nothing.
    let eigen = gram.symmetric_eigen();
    let rank = eigen.eigenvalues.iter().filter(|&&value| value > TINY).count();
    let variance = (&a * &x - b).norm_squared() / freedom.saturating_sub(rank).max(1) as f64;
    let unknown = |(index, length): (usize, f64)| {
        let shares = eigen.eigenvectors.row(index).transpose();
        let error = |share: f64, value: f64| match value > TINY {
            true => share * (variance / value).sqrt() / length,
            false if share * share > TINY => f64::INFINITY,
            false => 0.0,
        };
        let errors = shares.zip_map(&eigen.eigenvalues, error);
        Unknown { value: x[index] / length, standard_error: errors.norm(), errors }
    };
    lengths.into_iter().enumerate().map(unknown).collect()
}

/// Lawson and Hanson's active-set method, on the normal equations `gram x = target`.
fn non_negative(gram: &DMatrix<f64>, target: &DVector<f64>) -> DVector<f64> {
    let size = target.len();
    let mut x = DVector::zeros(size);
    let mut free: Vec<usize> = Vec::new();
    // It ends by itself in exact arithmetic. The bound guards against rounding.
    for _ in 0..10 * size {
        let slope = target - gram * &x;
        let worthwhile =
            (0..size).filter(|index| !free.contains(index) && slope[*index] > TINY * target.norm());
        let Some(best) = worthwhile.max_by(|&a, &b| slope[a].total_cmp(&slope[b])) else { break };
        free.push(best);
        while !free.is_empty() {
            let Some(system) = gram.select_rows(&free).select_columns(&free).cholesky() else {
                return x;
            };
            let goal = system.solve(&target.select_rows(&free));
            // Walk towards the goal, and stop where the first unknown reaches 0.
            let pairs = || free.iter().copied().zip(goal.iter().copied());
            let stop = pairs()
                .filter(|&(_, goal)| goal < 0.0)
                .map(|(index, goal)| (x[index] / (x[index] - goal), index))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            let fraction = stop.map_or(1.0, |(fraction, _)| fraction);
            pairs().for_each(|(index, goal)| x[index] += fraction * (goal - x[index]));
            let Some((_, stopped)) = stop else { break };
            x[stopped] = 0.0;
            free.retain(|&index| index != stopped);
        }
    }
    x.map(|value| value.max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The problem is convex, so a point is best exactly when no allowed move leads downhill.
    #[test]
    fn no_move_improves_a_solution() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (rows, columns) = (random.usize(1..9), random.usize(1..7));
            let a = DMatrix::from_fn(rows, columns, |_, _| f64::from(random.i8(-2..=2)));
            let b = DVector::from_fn(rows, |_, _| random.f64() - 0.5);
            let values = solve(&a, &b, rows).into_iter().map(|unknown| unknown.value);
            let x = DVector::from_iterator(columns, values);
            for (value, slope) in x.iter().zip(&a.tr_mul(&(&b - &a * &x))) {
                assert!(*value >= 0.0 && *slope < 1e-6 && value * slope.abs() < 1e-6, "{a}{b}{x}");
            }
        }
    }
}
