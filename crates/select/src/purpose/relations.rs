//! The relations between the tests of classes, their purposes and their specification.
//!
//! A test meets a purpose if one of its paths does. `weakly_refines` asks whether any specification that gives the test
//! its verdict could have it so, and `refines` whether this one does. They differ where a purpose names an axiom, and
//! where a false test does not show which of its calls is refused.

use pertinent_purpose::{Position, Progress, Reference, Synthesis, Way};
use pertinent_semantics::{Call, Event, FormulaTest, Model, Run, State, Test};
use pertinent_spec::{Value, deep};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashSet;

use super::step::{Captured, Fate};
use super::{Aim, synthesis};
use crate::Options;

pub struct Classes<'m> {
    pub model: &'m Model<'m>,
    pub options: &'m Options,
}

/// Where a path has led. With no state, the specification is not asked.
type World = (Option<State>, Position<Captured<Value>>);

struct Follower<'m> {
    model: &'m Model<'m>,
    aim: &'m Aim,
    is_met: bool,
}

impl Follower<'_> {
    fn moved(&mut self, (state, position): World, call: &Call, fate: Fate) -> Run<Option<World>> {
        let position =
            self.aim.step(&mut self.model.engine_in(state.as_ref()), &position, (call, fate))?;
        let progress = self.aim.purpose.progress(&position);
        self.is_met |= progress == Progress::Met;
        Ok((progress == Progress::Open).then_some((state, position)))
    }

    fn happened(&mut self, (state, position): &World, call: &Call) -> Run<Vec<World>> {
        let ways: Vec<(Option<State>, Option<_>)> = match state {
            Some(state) => {
                // A run leaves out a call that has no contract.
                let outcome = self.model.perform(state, call)?;
                let firings = outcome.firings.into_iter().filter(|_| outcome.admissible);
                firings.map(|firing| (Some(firing.state), firing.fired.first().copied())).collect()
            }
            None => {
                let named = self.aim.all().filter(|reading| reading.method == call.method);
                named
                    .filter_map(|reading| reading.axiom)
                    .map(Some)
                    .chain([None])
                    .map(|own| (None, own))
                    .collect()
            }
        };
        let moved = |(state, axiom)| {
            self.moved((state, position.clone()), call, Fate::Fired(axiom)).transpose()
        };
        ways.into_iter().filter_map(moved).collect()
    }

    fn refused(&mut self, world: &World, call: &Call) -> Run<Vec<World>> {
        let mut counts = self.aim.refusals(self.model, call.method);
        if let Some(state) = &world.0 {
            let is_refused = |given| {
                let open = call.map(|at, value| Some(value.clone()).filter(|_| at < given));
                self.model
                    .engine()
                    .step(state, &open)
                    .map(|outcome| outcome.firings.is_empty().then_some(given))
            };
            counts = Vec::from_iter(
                counts.into_iter().find_map(|given| is_refused(given).transpose()).transpose()?,
            );
        }
        let unseen = (counts.is_empty() || world.0.is_none()).then(|| Ok(world.clone()));
        let seen = counts
            .into_iter()
            .filter_map(|given| self.moved(world.clone(), call, Fate::Refused(given)).transpose());
        seen.chain(unseen).collect()
    }

    fn each(
        &mut self,
        worlds: &[World],
        mut next: impl FnMut(&mut Self, &World) -> Run<Vec<World>>,
    ) -> Run<Vec<World>> {
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for world in worlds {
            all.extend(next(self, world)?.into_iter().filter(|world| seen.insert(world.clone())));
        }
        Ok(all)
    }

    /// Follows a formula whose truth the test states, if it does.
    fn follow(
        &mut self,
        mut worlds: Vec<World>,
        formula: &Formula<Event>,
        truth: Option<bool>,
    ) -> Run<()> {
        let calls: Vec<&Call> = formula.events.iter().flat_map(Event::calls).collect();
        for (at, call) in calls.iter().enumerate() {
            if truth != Some(true) {
                self.each(&worlds, |own, world| own.refused(world, call))?;
            }
            if self.is_met
                || (truth == Some(false) && at + 1 == calls.len() && formula.then == Then::True)
            {
                return Ok(());
            }
            worlds = self.each(&worlds, |own, world| own.happened(world, call))?;
        }
        if let Then::Not(inner) = &formula.then {
            return deep(|| self.follow(worlds, inner, truth.map(|truth| !truth)));
        }
        // The calls after a refusal go on with the same objects.
        for branch in formula.branches() {
            match lone_refusal(branch).filter(|_| truth == Some(true)) {
                Some(call) => worlds = self.each(&worlds, |own, world| own.refused(world, call))?,
                None => deep(|| self.follow(worlds.clone(), branch, truth.filter(|&truth| truth)))?,
            }
        }
        Ok(())
    }
}

/// The call of `not <call> T`.
fn lone_refusal(formula: &Formula<Event>) -> Option<&Call> {
    let Then::Not(inner) = &formula.then else { return None };
    match (&formula.events[..], &inner.events[..], &inner.then) {
        ([], [Event::Call(call)], Then::True) => Some(call),
        _ => None,
    }
}

/// Is the purpose met from the start? An equation makes no call, so it meets no other purpose.
fn is_met_without_calls(aim: &Aim) -> bool {
    aim.purpose.progress(&aim.purpose.start::<()>()) == Progress::Met
}

/// Does a test meet a purpose, when it starts in one of these states?
fn meets(model: &Model, aim: &Aim, test: &FormulaTest, starts: Vec<Option<State>>) -> Run<bool> {
    let start = aim.purpose.start();
    let mut follower = Follower { model, aim, is_met: is_met_without_calls(aim) };
    let worlds = starts.into_iter().map(|state| (state, start.clone())).collect();
    follower.follow(worlds, &test.formula, Some(test.expected)).map(|()| follower.is_met)
}

pub(super) fn refines(model: &Model, aim: &Aim, test: &FormulaTest) -> Run<bool> {
    let starts = model.engine().start()?.into_iter().map(Some).collect();
    Ok(meets(model, aim, test, starts)? && test.conforms(model)?)
}

impl Reference for Classes<'_> {
    type Test = Test;
    type Purpose = Aim;

    fn synthesise(&self, aim: &Aim) -> Result<Synthesis<Test>, Diagnostic> {
        let found = synthesis::tests(self.model, self.options, aim, Way::Shortest)
            .map_err(|stop| stop.diagnostic())?;
        Ok(found.map(|mut tests| tests.swap_remove(0).into()))
    }

    fn conforms(&self, test: &Test) -> Result<bool, Diagnostic> {
        test.conforms(self.model).map_err(|stop| stop.diagnostic())
    }

    fn weakly_refines(&self, test: &Test, aim: &Aim) -> Result<bool, Diagnostic> {
        let Test::Formula(test) = test else { return Ok(is_met_without_calls(aim)) };
        meets(self.model, aim, test, vec![None]).map_err(|stop| stop.diagnostic())
    }

    fn refines(&self, test: &Test, aim: &Aim) -> Result<bool, Diagnostic> {
        let Test::Formula(test) = test else {
            return Ok(is_met_without_calls(aim) && self.conforms(test)?);
        };
        refines(self.model, aim, test).map_err(|stop| stop.diagnostic())
    }
}
