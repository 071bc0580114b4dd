//! Seeded random constraints, and an exact check of models that shares no arithmetic with the
//! solver.

use pertinent_solver::{Constraint, Linear, Relation, Var};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A seeded source of random numbers and parts of constraints.
pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// A number from `min` to `max`, both included.
    pub fn between(&mut self, min: i128, max: i128) -> i128 {
        min + i128::from(self.0.next_u64()) % (max - min + 1)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.between(0, items.len() as i128 - 1) as usize]
    }

    /// `count` terms, perhaps with repeated variables, and coefficients up to `size`.
    pub fn terms(&mut self, variables: Var, count: i128, size: i128) -> Vec<(Var, i128)> {
        (0..count)
            .map(|_| (self.var(variables), self.between(1, size) * self.pick(&[-1, 1])))
            .collect()
    }

    pub fn var(&mut self, variables: Var) -> Var {
        self.between(0, i128::from(variables) - 1) as Var
    }

    pub fn relation(&mut self) -> Relation {
        use Relation::{NonNegative, NonZero, Zero};
        self.pick(&[NonNegative, NonNegative, NonNegative, NonNegative, Zero, NonZero])
    }
}

/// The constraint that the sum of `terms` and `offset` stands in `relation` to zero.
pub fn row(terms: &[(Var, i128)], offset: i128, relation: Relation) -> Constraint {
    let add = |sum: Linear, &(var, k): &(Var, i128)| {
        sum.plus(&Linear::var(var).times(k).unwrap()).unwrap()
    };
    Constraint { expr: terms.iter().fold(Linear::constant(offset), add), relation }
}

/// `min <= terms <= max`.
pub fn band(terms: &[(Var, i128)], min: i128, max: i128) -> [Constraint; 2] {
    let negated: Vec<_> = terms.iter().map(|&(var, k)| (var, -k)).collect();
    [row(terms, -min, Relation::NonNegative), row(&negated, max, Relation::NonNegative)]
}

/// Whether `model` satisfies all the constraints, however large its values are.
pub fn fits(constraints: &[Constraint], model: &[i128]) -> bool {
    constraints.iter().all(|Constraint { expr, relation }| {
        let terms = expr.terms().iter().map(|&(var, k)| (k, model[var as usize]));
        let sign = sign_of_sum(terms.chain([(expr.offset(), 1)]));
        match relation {
            Relation::NonNegative => sign >= 0,
            Relation::Zero => sign == 0,
            Relation::NonZero => sign != 0,
        }
    })
}

/// The sign of a sum of products, by long multiplication in base 2^32.
fn sign_of_sum(products: impl Iterator<Item = (i128, i128)>) -> i128 {
    let digits = |n: i128| {
        [0, 32, 64, 96].map(|shift| n.signum() * i128::from((n.unsigned_abs() >> shift) as u32))
    };
    let mut sum = [0; 7];
    for (a, b) in products {
        for (i, a) in digits(a).into_iter().enumerate() {
            for (j, b) in digits(b).into_iter().enumerate() {
                sum[i + j] += a * b;
            }
        }
    }

    let mut carry = 0;
    let mut has_non_zero_digit = false;
    for digit in sum {
        has_non_zero_digit |= (digit + carry) & 0xffff_ffff != 0;
        carry = (digit + carry) >> 32;
    }
    if carry == 0 && has_non_zero_digit { 1 } else { carry.signum() }
}
