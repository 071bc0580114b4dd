//! Works out which goals a call reaches, and how far it is from one that it does not reach.
//!
//! A call is *probed* with its results left open, and the engine records an *attempt* for each
//! axiom that fired or that failed by one guard alone. An attempt reaches that axiom or that
//! refusal, and the boundaries and cases that it met on the way.

pub(crate) use pertinent_semantics::Goal;
use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{AxiomAttempt, DecisionMark, Firing, Model};
use pertinent_solver::Answer;
use pertinent_spec::{AxiomId, MethodId, SortRole, Value};
use pertinent_syntax::Span;

/// Some goals that an attempt reaches together, perhaps only on a condition.
pub(crate) struct Reach<'a, V> {
    pub goals: Vec<Goal>,
    condition: Option<RequiredDifference<'a, V>>,
}

/// The condition `left - right = difference`.
struct RequiredDifference<'a, V> {
    left: &'a V,
    /// `None` stands for zero.
    right: Option<&'a V>,
    difference: i128,
}

impl<V> Reach<'_, V> {
    fn unconditional(goal: Goal) -> Self {
        Reach { goals: vec![goal], condition: None }
    }
}

impl Reach<'_, Value> {
    /// Is the condition true of these ground values?
    fn holds(&self) -> bool {
        let Some(RequiredDifference { left, right, difference }) = self.condition else {
            return true;
        };
        match (left.as_i128(), right.map_or(Some(0), Value::as_i128)) {
            (Some(left), Some(right)) => left.checked_sub(right) == Some(difference),
            _ => false,
        }
    }
}

impl Reach<'_, Sym> {
    /// The store with the condition added, unless the solver finds no values for that.
    pub(crate) fn within(&self, store: &Store) -> Result<Store, Answer> {
        let Some(RequiredDifference { left, right, difference }) = self.condition else {
            return Ok(store.clone());
        };
        let right = right.map_or(Sym::Ground(Value::Small(0)), |right| store.expand(right));
        store.with_difference(&store.expand(left), &right, difference)
    }
}

/// All that an attempt may reach.
pub(crate) fn reaches<'a, V>(model: &Model, attempt: &'a AxiomAttempt<V>) -> Vec<Reach<'a, V>> {
    let axiom = attempt.axiom;
    let fires = attempt.missed.is_none();
    let mut reaches = vec![Reach::unconditional(match attempt.missed {
        None => Goal::Fires(axiom),
        Some(guard) => Goal::Misses(axiom, guard),
    })];

    // A comparison in another guard decides nothing once one guard has failed.
    let decides =
        |site| attempt.missed.is_none_or(|guard| may_be_part_of(model, axiom, guard, site));
    for mark in &attempt.marks {
        match *mark {
            DecisionMark::Case { site, truth } if decides(site) => {
                reaches.push(Reach::unconditional(Goal::Case { axiom, site, truth }));
            }
            DecisionMark::Compared { site, sort, ref left, ref right } if decides(site) => {
                // Within a tolerance, a program may take equal sides either way.
                let differences: &[i8] =
                    if model.is_sharp(sort, site) { &[0, -1, 1] } else { &[-1, 1] };
                for &difference in differences {
                    let goals = vec![
                        Goal::Boundary { axiom: Some(axiom), site, difference },
                        Goal::Boundary { axiom: None, site, difference },
                        Goal::Deciding { axiom, site, difference, fires },
                    ];
                    let difference = i128::from(difference) * model.step(sort);
                    let condition = RequiredDifference { left, right: Some(right), difference };
                    reaches.push(Reach { goals, condition: Some(condition) });
                }
            }
            _ => {}
        }
    }

    if fires && attempt.outermost {
        let method = model.spec.axioms[axiom].method;
        for (parameter, argument) in attempt.arguments.iter().enumerate() {
            let Some(argument) = argument else { continue };
            for value in range_ends(model, method, parameter) {
                let goals = vec![Goal::End { axiom, parameter, value }];
                let condition =
                    RequiredDifference { left: argument, right: None, difference: value };
                reaches.push(Reach { goals, condition: Some(condition) });
            }
        }
    }
    reaches
}

/// Is a site in a guard of an axiom, or in an operation outside the axiom that the guard may apply?
fn may_be_part_of(model: &Model, axiom: AxiomId, guard: Span, site: Span) -> bool {
    guard.contains(site) || !model.spec.axioms[axiom].span.contains(site)
}

/// The ends of a parameter's range, if it is an input and a number other than a character.
pub(crate) fn range_ends(model: &Model, method: MethodId, parameter: usize) -> Vec<i128> {
    let sort = &model.spec.sorts[model.spec.methods[method].parameters[parameter]];
    let is_input = parameter < model.inputs(method);
    if !is_input || !sort.is_numeric() || sort.role == Some(SortRole::Character) {
        return Vec::new();
    }
    model.ends(method, parameter).collect()
}

/// The goals that a ground call reaches, given its attempts and the axioms that then fired.
pub(crate) fn reached(
    model: &Model,
    attempts: &[AxiomAttempt<Value>],
    fired: &[AxiomId],
) -> Vec<Goal> {
    let mut goals = Vec::new();
    for attempt in attempts {
        // An axiom that could have fired counts only if the call went that way.
        if attempt.missed.is_some() || fired.contains(&attempt.axiom) {
            let holding = reaches(model, attempt).into_iter().filter(Reach::holds);
            goals.extend(holding.flat_map(|reach| reach.goals));
        }
    }
    goals
}

/// Scores a firing of a call that is made for a goal: 1 if the goal's axiom fires in it, or else 0.
pub(crate) fn firing_score(goal: Goal, firing: &Firing) -> usize {
    match goal.axiom() {
        Some(axiom) if firing.fired.contains(&axiom) => 1,
        _ => 0,
    }
}

/// How far a ground call is from a goal, as the sum of the gaps in the comparisons that stand in
/// the way. It is 0 if the call reaches the goal, and `None` if no comparison shows a way.
pub(crate) fn distance(
    model: &Model,
    goal: Goal,
    attempts: &[AxiomAttempt<Value>],
    fired: &[AxiomId],
) -> Option<u128> {
    attempts
        .iter()
        .filter(|attempt| goal.axiom().is_none_or(|axiom| axiom == attempt.axiom))
        .filter_map(|attempt| AttemptDistances { model, attempt, fired }.to_goal(goal))
        .min()
}

/// Measures how far one attempt of a ground call is from going another way.
struct AttemptDistances<'a> {
    model: &'a Model<'a>,
    attempt: &'a AxiomAttempt<Value>,
    /// The axioms that the call fired.
    fired: &'a [AxiomId],
}

impl AttemptDistances<'_> {
    fn to_goal(&self, goal: Goal) -> Option<u128> {
        let missed = self.attempt.missed;
        match goal {
            Goal::Misses(_, guard) => match missed {
                Some(failed) if failed == guard => Some(0),
                Some(failed) => self.to_flip(guard)?.checked_add(self.to_flip(failed)?),
                None => self.to_flip(guard),
            },
            Goal::Boundary { site, difference, .. } => {
                // A boundary counts if its own guard fails, or if the axiom fires.
                let gap = self.least_gap(|compared| compared == site, difference)?;
                if missed.is_some_and(|guard| self.is_part_of(guard, site)) {
                    return Some(gap);
                }
                gap.checked_add(self.to_fire()?)
            }
            Goal::End { parameter, value, .. } => {
                let argument = self.attempt.arguments.get(parameter)?.as_ref()?.as_i128()?;
                self.to_fire()?.checked_add(argument.abs_diff(value))
            }
            _ => self.to_fire(),
        }
    }

    fn to_fire(&self) -> Option<u128> {
        match self.attempt.missed {
            Some(guard) => self.to_flip(guard),
            None if self.fired.contains(&self.attempt.axiom) => Some(0),
            None => Some(1),
        }
    }

    /// How far a guard is from its other truth: to the nearest of its boundaries, and one beyond.
    fn to_flip(&self, guard: Span) -> Option<u128> {
        let gap = self.least_gap(|site| self.is_part_of(guard, site), 0)?;
        Some(gap.saturating_add(1))
    }

    fn is_part_of(&self, guard: Span, site: Span) -> bool {
        may_be_part_of(self.model, self.attempt.axiom, guard, site)
    }

    /// How near any comparison at a wanted site came to having its sides so many `steps` apart.
    fn least_gap(&self, is_wanted: impl Fn(Span) -> bool, steps: i8) -> Option<u128> {
        let gaps = self.attempt.marks.iter().filter_map(|mark| match mark {
            DecisionMark::Compared { site, sort, left, right } if is_wanted(*site) => {
                let actual = left.as_i128()?.checked_sub(right.as_i128()?)?;
                Some(actual.abs_diff(i128::from(steps) * self.model.step(*sort)))
            }
            _ => None,
        });
        gaps.min()
    }
}
