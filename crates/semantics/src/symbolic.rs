//! Symbolic execution by replay.
//!
//! [`explore`] runs a piece of ordinary engine code once for each way that its decisions can fall. A run follows
//! a recorded trail of decisions, then takes the first feasible side of each new one and queues the others.
//! Numbers are linear forms that the solver decides; a value of any other sort is narrowed, one generator at a
//! time, when a pattern looks at it. The leaves partition the values that the starting [`Store`] allows, unless
//! the exploration says that it is incomplete.

mod domain;
mod numbers;
mod outline;
mod store;

use std::collections::VecDeque;

use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{ClassId, ObjectId, SortId, Value};

use crate::engine::Bindings;
use crate::{Engine, Model, Picker, Run, Stop};
pub use domain::Symbolic;
pub use outline::{Grain, Outline};
pub use store::{Fact, Store, Sym};

/// The work that an exploration may spend for each run that it is allowed.
const WORK_PER_RUN: u64 = 400;

pub type SymbolicEngine<'m> = Engine<'m, Symbolic>;

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Runs of the code.
    pub runs: usize,
    /// Steps in one run.
    pub steps: u64,
    /// Generators inside one another that narrowing may put in place of one unknown.
    pub narrowing: u32,
}

impl Default for Bounds {
    fn default() -> Self {
        Bounds { runs: 200, steps: 100_000, narrowing: 6 }
    }
}

#[derive(Debug)]
pub struct Leaf<T> {
    pub store: Store,
    pub value: T,
}

#[derive(Debug)]
pub struct Exploration<T> {
    /// Those with the fewest departures from the first run come first.
    pub leaves: Vec<Leaf<T>>,
    /// Every feasible path has a leaf, or ended at a term with no value.
    pub complete: bool,
    /// The paths on which the specification itself gave no answer.
    pub stops: Vec<Leaf<Box<Stop>>>,
    /// Steps and decisions, as a measure of the time taken.
    pub work: u64,
    /// The solver's fuel, of which `work` has only an estimate for easy queries.
    solving: u64,
}

impl<T> Exploration<T> {
    /// Work that keeps in step with time on long paths of dense constraints too.
    pub fn effort(&self) -> u64 {
        self.work + self.solving / 16
    }
}

pub fn explore<'m, T>(
    model: &'m Model<'m>,
    store: &Store,
    bounds: Bounds,
    mut code: impl FnMut(&mut SymbolicEngine<'m>) -> Run<T>,
) -> Exploration<T> {
    let mut found =
        Exploration { leaves: Vec::new(), complete: true, stops: Vec::new(), work: 0, solving: 0 };
    let mut trails = VecDeque::from([(Vec::new(), store.numbers.clone())]);
    for _ in 0..bounds.runs {
        let is_affordable = found.work < WORK_PER_RUN * bounds.runs as u64;
        let Some((trail, numbers)) = is_affordable.then(|| trails.pop_front()).flatten() else {
            break;
        };
        let mut engine = Engine::new(
            model,
            Symbolic::replaying(store, trail, numbers, bounds.narrowing),
            bounds.steps,
        );
        let result = code(&mut engine);
        found.work += 4 + engine.spent() + engine.domain.work;
        found.solving += engine.domain.solving;
        found.complete &= engine.domain.exact;
        trails.extend(std::mem::take(&mut engine.domain.alternatives));
        match result {
            Ok(value) => found.leaves.push(Leaf { store: engine.domain.store, value }),
            Err(stop) if *stop == Stop::Infeasible => {}
            Err(stop) => {
                found.complete &= matches!(*stop, Stop::Stuck { .. });
                let runaway = stop.is_runaway();
                found.stops.extend(
                    (*stop != Stop::Cut)
                        .then_some(Leaf { store: engine.domain.store, value: stop }),
                );
                if runaway {
                    break;
                }
            }
        }
    }
    found.complete &= trails.is_empty();
    found
}

/// Up to `most` values of `variables` for which `steps` succeed, and whether there are no others.
pub(crate) fn solutions<'m>(
    model: &'m Model<'m>,
    variables: &[(usize, SortId)],
    steps: &[RuleStep],
    bindings: &Bindings<Value>,
    objects: Vec<(ObjectId, ClassId)>,
    most: usize,
) -> (Vec<Vec<Value>>, bool) {
    let first = explore(model, &Store::default(), Bounds::default(), |engine| {
        engine.domain.objects.clone_from(&objects);
        engine.domain.unbounded = true;
        let mut bindings: Bindings<Sym> =
            bindings.iter().map(|value| value.clone().map(Sym::Ground)).collect();
        let unknowns =
            variables.iter().map(|&(_, sort)| engine.fresh(sort)).collect::<Run<Vec<Sym>>>()?;
        variables
            .iter()
            .zip(&unknowns)
            .for_each(|(&(variable, _), unknown)| bindings[variable] = Some(unknown.clone()));
        for step in steps {
            let holds = engine.check(step, &mut bindings)?;
            engine.require(holds)?;
        }
        Ok(unknowns)
    });
    let (mut complete, mut open) =
        (first.complete && first.stops.is_empty(), VecDeque::from(first.leaves));
    let (mut found, mut picker) = (Vec::new(), Picker::new(0, 0));
    while let Some(Leaf { store, value: unknowns }) = open.pop_front() {
        if found.len() == most {
            return (found, false);
        }
        let Some(values) = store.ground(model, &unknowns, &mut picker, &objects) else {
            complete = false;
            continue;
        };
        let others = explore(model, &store, Bounds::default(), |engine| {
            engine.domain.objects.clone_from(&objects);
            engine.domain.unbounded = true;
            for ((unknown, value), &(_, sort)) in unknowns.iter().zip(&values).zip(variables) {
                if !engine.same(sort, unknown, &Sym::Ground(value.clone()))? {
                    return Ok(unknowns.clone());
                }
            }
            Err(Box::new(Stop::Infeasible))
        });
        complete &= others.complete;
        open.extend(others.leaves);
        found.push(values);
    }
    (found, complete)
}
