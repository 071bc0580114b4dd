//! What a suite should reach, and what a call does reach.
//!
//! A call is probed with its results left open. Each attempt that the engine records then reaches one axiom,
//! or one guard failing alone, and the boundaries and cases on the way to that.

pub(crate) use pertinent_semantics::Goal;
use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Attempt, Mark, Model};
use pertinent_solver::Answer;
use pertinent_spec::{AxiomId, Value};
use pertinent_syntax::Span;

/// Some goals that an attempt reaches, provided that `left - right = difference` where that is given.
pub(crate) struct Reach<'a, V> {
    pub goals: Vec<Goal>,
    pub provided: Option<(&'a V, Operand<'a, V>, i128)>,
}

pub(crate) enum Operand<'a, V> {
    Value(&'a V),
    Zero,
}

pub(crate) fn reaches<'a, V>(model: &Model, attempt: &'a Attempt<V>) -> Vec<Reach<'a, V>> {
    let (spec, axiom, fires) = (model.spec, attempt.axiom, attempt.missed.is_none());
    let plain = |goal| Reach { goals: vec![goal], provided: None };
    let mut all =
        vec![plain(attempt.missed.map_or(Goal::Fires(axiom), |guard| Goal::Misses(axiom, guard)))];
    // A comparison in another guard decides nothing once this one has failed.
    let decides = |site: Span| {
        attempt
            .missed
            .is_none_or(|guard| guard.contains(site) || !spec.axioms[axiom].span.contains(site))
    };
    for mark in &attempt.marks {
        match *mark {
            Mark::Case { site, truth } if decides(site) => {
                all.push(plain(Goal::Case { axiom, site, truth }))
            }
            Mark::Compared { site, sort, ref left, ref right } if decides(site) => {
                let differences =
                    [0, -1, 1].into_iter().skip(usize::from(!model.is_sharp(sort, site)));
                all.extend(differences.map(|difference| Reach {
                    goals: vec![
                        Goal::Boundary { axiom: Some(axiom), site, difference },
                        Goal::Boundary { axiom: None, site, difference },
                        Goal::Deciding { axiom, site, difference, fires },
                    ],
                    provided: Some((
                        left,
                        Operand::Value(right),
                        i128::from(difference) * model.step(sort),
                    )),
                }))
            }
            _ => {}
        }
    }
    let method = spec.axioms[axiom].method;
    for (parameter, argument) in
        attempt.arguments.iter().enumerate().filter(|_| fires && attempt.outermost)
    {
        let ends = ends(model, method, parameter);
        all.extend(argument.iter().flat_map(|argument| {
            ends.iter().map(move |&value| Reach {
                goals: vec![Goal::End { axiom, parameter, value }],
                provided: Some((argument, Operand::Zero, value)),
            })
        }));
    }
    all
}

/// The ends of a parameter's range, if it is a number that tests give.
pub(crate) fn ends(model: &Model, method: pertinent_spec::MethodId, parameter: usize) -> Vec<i128> {
    let sort = &model.spec.sorts[model.spec.methods[method].parameters[parameter]];
    if !sort.is_numeric()
        || sort.role == Some(pertinent_spec::Role::Character)
        || parameter >= model.inputs(method)
    {
        return Vec::new();
    }
    model.ends(method, parameter).collect()
}

impl Reach<'_, Value> {
    pub(crate) fn holds(&self) -> bool {
        self.provided.as_ref().is_none_or(|(left, right, difference)| {
            let right = if let Operand::Value(right) = right { right.as_i128() } else { Some(0) };
            left.as_i128().zip(right).and_then(|(left, right)| left.checked_sub(right))
                == Some(*difference)
        })
    }
}

impl Reach<'_, Sym> {
    /// The store in which the goals are reached.
    pub(crate) fn within(&self, store: &Store) -> Result<Store, Answer> {
        match &self.provided {
            None => Ok(store.clone()),
            Some((left, Operand::Value(right), difference)) => {
                store.with_difference(&store.expand(left), &store.expand(right), *difference)
            }
            Some((left, Operand::Zero, difference)) => store.with_difference(
                &store.expand(left),
                &Sym::Ground(Value::Small(0)),
                *difference,
            ),
        }
    }
}

/// The goals that a ground call reaches, given its attempts and the axioms that then fired.
pub(crate) fn reached(model: &Model, attempts: &[Attempt<Value>], fired: &[AxiomId]) -> Vec<Goal> {
    let counts =
        |attempt: &&Attempt<Value>| attempt.missed.is_some() || fired.contains(&attempt.axiom);
    let reaches = attempts.iter().filter(counts).flat_map(|attempt| reaches(model, attempt));
    reaches.filter(Reach::holds).flat_map(|reach| reach.goals).collect()
}

/// How far a ground call is from one of the account's goals, by the comparisons that stand in the way. It is 0 if the
/// call reaches the goal, and `None` if nothing shows a way.
pub(crate) fn distance(
    model: &Model,
    goal: Goal,
    attempts: &[Attempt<Value>],
    fired: &[AxiomId],
) -> Option<u128> {
    let of_attempt = |attempt: &Attempt<Value>| {
        let gap = |wanted: &dyn Fn(Span) -> bool, difference: i8| {
            let gaps = attempt.marks.iter().filter_map(|mark| match mark {
                Mark::Compared { site, sort, left, right } if wanted(*site) => {
                    let wanted = i128::from(difference) * model.step(*sort);
                    Some(left.as_i128()?.checked_sub(right.as_i128()?)?.abs_diff(wanted))
                }
                _ => None,
            });
            gaps.min()
        };
        let is_within = |guard: Span, site: Span| {
            guard.contains(site) || !model.spec.axioms[attempt.axiom].span.contains(site)
        };
        let to_flip = |guard: Span| Some(gap(&|site| is_within(guard, site), 0)?.saturating_add(1));
        let to_fire =
            || attempt.missed.map_or(Some(u128::from(!fired.contains(&attempt.axiom))), to_flip);
        match goal {
            Goal::Misses(_, guard) if attempt.missed == Some(guard) => Some(0),
            Goal::Misses(_, guard) => {
                to_flip(guard)?.checked_add(attempt.missed.map_or(Some(0), to_flip)?)
            }
            Goal::Boundary { site, difference, .. } => {
                let decides = attempt.missed.is_some_and(|guard| is_within(guard, site));
                gap(&|own| own == site, difference)?.checked_add(if decides {
                    0
                } else {
                    to_fire()?
                })
            }
            Goal::End { parameter, value, .. } => to_fire()?.checked_add(
                attempt.arguments.get(parameter)?.as_ref()?.as_i128()?.abs_diff(value),
            ),
            _ => to_fire(),
        }
    };
    attempts
        .iter()
        .filter(|attempt| goal.axiom().is_none_or(|axiom| axiom == attempt.axiom))
        .filter_map(of_attempt)
        .min()
}
