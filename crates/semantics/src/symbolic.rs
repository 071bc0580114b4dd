//! Symbolic execution by replay.
//!
//! [`explore`] runs a piece of ordinary engine code once for each way that its decisions can fall.
//! A run follows a recorded *trail* of decisions, then takes the first feasible side of each new
//! decision and queues the others. Numbers are linear forms that the solver decides. A value of any
//! other sort is *narrowed*, one generator (a constructor of the sort) at a time, when a pattern
//! looks at it.
//!
//! Each run that ends gives a *leaf*. The leaves partition the values that the starting [`Store`]
//! allows, unless the exploration says that it is incomplete.

mod any_state;
mod domain;
mod fact;
mod ground;
mod narrowing;
mod numbers;
mod outline;
mod store;

use std::collections::VecDeque;

use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{ClassId, ObjectId, SortId, Value};

use crate::engine::Bindings;
use crate::{Engine, Model, Picker, Run, Stop};
pub use domain::Symbolic;
use domain::Trail;
pub use fact::ComparisonFact;
pub use outline::{OutlineDetail, ValueOutline};
pub use store::{Store, Sym};

/// The work that an exploration may spend, on average, for each run that it is allowed. It ends an
/// exploration early whose runs are all long.
const WORK_PER_RUN: u64 = 400;
/// The work that is counted for setting a run up.
const WORK_TO_START: u64 = 4;
/// How much of the solver's fuel counts as one unit of work.
const SOLVER_FUEL_PER_WORK: u64 = 16;

pub type SymbolicEngine<'m> = Engine<'m, Symbolic>;

/// The limits of an exploration. Reaching one makes the exploration incomplete.
#[derive(Clone, Copy, Debug)]
pub struct ExplorationBounds {
    /// The most runs of the code.
    pub runs: usize,
    /// The most steps in one run.
    pub steps: u64,
    /// The most generators inside one another that narrowing may put in place of one unknown.
    pub narrowing: u32,
}

impl Default for ExplorationBounds {
    fn default() -> Self {
        ExplorationBounds { runs: 200, steps: 100_000, narrowing: 6 }
    }
}

/// The end of one path: its path condition, and what the code gave on it.
#[derive(Debug)]
pub struct Leaf<T> {
    pub store: Store,
    pub value: T,
}

/// The paths that [`explore`] found.
#[derive(Debug)]
pub struct Exploration<T> {
    /// In breadth-first order: a run comes before those that replay it and then take another side.
    pub leaves: Vec<Leaf<T>>,
    /// Whether every feasible path has a leaf, or ended at a term with no value.
    pub complete: bool,
    /// The paths on which the specification itself gave no answer.
    pub stops: Vec<Leaf<Box<Stop>>>,
    /// The steps and decisions, as a measure of the time taken.
    pub work: u64,
    /// The fuel that the solver spent. `work` has only an estimate of it, which suits easy queries.
    solver_fuel: u64,
}

impl<T> Exploration<T> {
    /// `work` plus the solver's real cost. Unlike `work`, it also keeps in step with time on paths
    /// whose constraints are hard to solve.
    pub fn effort(&self) -> u64 {
        self.work + self.solver_fuel / SOLVER_FUEL_PER_WORK
    }
}

/// Runs `code` along each path that `store` allows. Given the same answers, `code` must make the
/// same decisions in each run.
pub fn explore<'m, T>(
    model: &'m Model<'m>,
    store: &Store,
    bounds: ExplorationBounds,
    mut code: impl FnMut(&mut SymbolicEngine<'m>) -> Run<T>,
) -> Exploration<T> {
    let mut found = Exploration {
        leaves: Vec::new(),
        complete: true,
        stops: Vec::new(),
        work: 0,
        solver_fuel: 0,
    };
    let mut trails = VecDeque::from([Trail { sides: Vec::new(), numbers: store.numbers.clone() }]);

    for _ in 0..bounds.runs {
        if found.work >= WORK_PER_RUN * bounds.runs as u64 {
            break;
        }
        let Some(trail) = trails.pop_front() else { break };
        let domain = Symbolic::replaying(store, trail, bounds.narrowing);
        let mut engine = Engine::new(model, domain, bounds.steps);
        let result = code(&mut engine);

        found.work += WORK_TO_START + engine.spent() + engine.domain.work;
        found.solver_fuel += engine.domain.solver_fuel;
        found.complete &= engine.domain.is_exhaustive;
        trails.extend(engine.domain.alternatives);

        let store = engine.domain.store;
        match result {
            Ok(value) => found.leaves.push(Leaf { store, value }),
            Err(stop) if *stop == Stop::Infeasible => {}
            Err(stop) if *stop == Stop::Cut => found.complete = false,
            Err(stop) => {
                found.complete &= matches!(*stop, Stop::Stuck { .. });
                let is_runaway = stop.is_runaway();
                found.stops.push(Leaf { store, value: stop });
                if is_runaway {
                    break;
                }
            }
        }
    }
    found.complete &= trails.is_empty();
    found
}

/// Up to `most` lists of values of `variables` for which `steps` succeed, and whether there are no
/// others. This is how the concrete step chooses variables that nothing determines.
pub(crate) fn solutions<'m>(
    model: &'m Model<'m>,
    variables: &[(usize, SortId)],
    steps: &[RuleStep],
    bindings: &Bindings<Value>,
    objects: Vec<(ObjectId, ClassId)>,
    most: usize,
) -> (Vec<Vec<Value>>, bool) {
    // A program may choose any value, and not only those that a test may use.
    let allow_any_value = |engine: &mut SymbolicEngine| {
        engine.domain.objects.clone_from(&objects);
        engine.domain.unbounded = true;
    };

    let satisfying = explore(model, &Store::default(), ExplorationBounds::default(), |engine| {
        allow_any_value(engine);
        let mut bindings: Bindings<Sym> =
            bindings.iter().map(|value| value.clone().map(Sym::Ground)).collect();
        let mut unknowns = Vec::new();
        for &(slot, sort) in variables {
            let unknown = engine.fresh(sort)?;
            bindings[slot] = Some(unknown.clone());
            unknowns.push(unknown);
        }
        for step in steps {
            let holds = engine.check(step, &mut bindings)?;
            engine.require(holds)?;
        }
        Ok(unknowns)
    });

    // Each leaf gives one solution, and the rest of that leaf goes back in the queue.
    let mut complete = satisfying.complete && satisfying.stops.is_empty();
    let mut pending = VecDeque::from(satisfying.leaves);
    let mut found = Vec::new();
    let mut picker = Picker::new(0, 0);
    while let Some(Leaf { store, value: unknowns }) = pending.pop_front() {
        if found.len() == most {
            return (found, false);
        }
        let Some(values) = store.ground(model, &unknowns, &mut picker, &objects) else {
            complete = false;
            continue;
        };

        let differing = explore(model, &store, ExplorationBounds::default(), |engine| {
            allow_any_value(engine);
            for ((unknown, value), &(_, sort)) in unknowns.iter().zip(&values).zip(variables) {
                if !engine.same(sort, unknown, &Sym::Ground(value.clone()))? {
                    return Ok(unknowns.clone());
                }
            }
            Err(Box::new(Stop::Infeasible))
        });
        complete &= differing.complete;
        pending.extend(differing.leaves);
        found.push(values);
    }
    (found, complete)
}
