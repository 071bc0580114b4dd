//! The relations between the tests of classes, their purposes and their specification.
//!
//! A test *meets* a purpose if one of its paths does. `weakly_refines` asks whether that could be
//! so under any specification that gives the test its verdict, and `refines` whether it is so under
//! this one. They differ where a purpose names an axiom, and where a false test does not show which
//! of its calls is refused.

use pertinent_purpose::{Position, Progress, Reference, Synthesis, Way};
use pertinent_semantics::{Call, Event, FormulaTest, Model, Run, State, Test};
use pertinent_spec::{Value, deep};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashSet;

use super::step::{CallStatus, Captured};
use super::{ClassPurpose, synthesis};
use crate::SelectionOptions;
use crate::calls::with_first_arguments;

/// The classes of a specification, as the reference that tests and purposes are held against.
pub struct ClassReference<'m> {
    pub model: &'m Model<'m>,
    pub options: &'m SelectionOptions,
}

impl Reference for ClassReference<'_> {
    type Test = Test;
    type Purpose = ClassPurpose;

    fn synthesise(&self, purpose: &ClassPurpose) -> Result<Synthesis<Test>, Diagnostic> {
        let found = synthesis::tests(self.model, self.options, purpose, Way::Shortest)
            .map_err(|stop| stop.diagnostic())?;
        Ok(found.map(|mut tests| tests.swap_remove(0).into()))
    }

    fn conforms(&self, test: &Test) -> Result<bool, Diagnostic> {
        test.conforms(self.model).map_err(|stop| stop.diagnostic())
    }

    fn weakly_refines(&self, test: &Test, purpose: &ClassPurpose) -> Result<bool, Diagnostic> {
        let Test::Formula(test) = test else { return Ok(is_met_without_calls(purpose)) };
        meets(self.model, purpose, test, vec![None]).map_err(|stop| stop.diagnostic())
    }

    fn refines(&self, test: &Test, purpose: &ClassPurpose) -> Result<bool, Diagnostic> {
        let Test::Formula(test) = test else {
            return Ok(is_met_without_calls(purpose) && self.conforms(test)?);
        };
        refines(self.model, purpose, test).map_err(|stop| stop.diagnostic())
    }
}

/// Does a test meet a purpose under the specification, and have the verdict that this gives it?
pub(super) fn refines(model: &Model, purpose: &ClassPurpose, test: &FormulaTest) -> Run<bool> {
    let starts = model.engine().start()?.into_iter().map(Some).collect();
    Ok(meets(model, purpose, test, starts)? && test.conforms(model)?)
}

/// Is the purpose met from the start? An equation makes no call, so it meets no other purpose.
fn is_met_without_calls(purpose: &ClassPurpose) -> bool {
    purpose.automaton.progress(&purpose.automaton.start::<()>()) == Progress::Met
}

/// Does a test meet a purpose from one of some states? `None` stands for any specification.
fn meets(
    model: &Model,
    purpose: &ClassPurpose,
    test: &FormulaTest,
    starts: Vec<Option<State>>,
) -> Run<bool> {
    let start = |state| Possibility { state, position: purpose.automaton.start() };
    let mut tracker = PurposeTracker { model, purpose, is_met: is_met_without_calls(purpose) };
    tracker.follow(starts.into_iter().map(start).collect(), &test.formula, Some(test.expected))?;
    Ok(tracker.is_met)
}

/// One way in which the calls so far can have gone, with the purpose still open.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Possibility {
    /// `None` if the specification is not asked, so that a call may have any outcome.
    state: Option<State>,
    position: Position<Captured<Value>>,
}

/// Follows a purpose along every path of a test.
struct PurposeTracker<'m> {
    model: &'m Model<'m>,
    purpose: &'m ClassPurpose,
    /// Some path so far has met the purpose.
    is_met: bool,
}

impl PurposeTracker<'_> {
    /// Follows a formula. `truth` is the truth that the test states for it, if it states one.
    fn follow(
        &mut self,
        mut possible: Vec<Possibility>,
        formula: &Formula<Event>,
        truth: Option<bool>,
    ) -> Run<()> {
        let calls: Vec<&Call> = formula.events.iter().flat_map(Event::calls).collect();
        for (position, call) in calls.iter().enumerate() {
            // Unless the formula is known to be true, this may be where a path ends in a refusal.
            if truth != Some(true) {
                self.after_each(&possible, call, Self::after_refusal)?;
            }
            // If every call of a plain sequence happened, it would not be false.
            let is_last = position + 1 == calls.len() && formula.then == Then::True;
            if self.is_met || (is_last && truth == Some(false)) {
                return Ok(());
            }
            possible = self.after_each(&possible, call, Self::after_firing)?;
        }

        if let Then::Not(negated) = &formula.then {
            return deep(|| self.follow(possible, negated, truth.map(|truth| !truth)));
        }

        // A false conjunction does not say which of its branches is false.
        let branch_truth = if truth == Some(true) { Some(true) } else { None };
        for branch in formula.branches() {
            if truth == Some(true)
                && let Some(call) = lone_refusal(branch)
            {
                // The later branches go on after this refusal, with the same objects.
                possible = self.after_each(&possible, call, Self::after_refusal)?;
            } else {
                deep(|| self.follow(possible.clone(), branch, branch_truth))?;
            }
        }
        Ok(())
    }

    /// All the distinct possibilities that a call leads to, by `after`, from any of some.
    fn after_each(
        &mut self,
        before: &[Possibility],
        call: &Call,
        after: fn(&mut Self, &Possibility, &Call) -> Run<Vec<Possibility>>,
    ) -> Run<Vec<Possibility>> {
        let mut possible = Vec::new();
        let mut seen = FxHashSet::default();
        for possibility in before {
            let successors = after(self, possibility, call)?.into_iter();
            possible.extend(successors.filter(|successor| seen.insert(successor.clone())));
        }
        Ok(possible)
    }

    fn after_firing(&mut self, before: &Possibility, call: &Call) -> Run<Vec<Possibility>> {
        let mut possible = Vec::new();
        let Some(state) = &before.state else {
            // Any axiom that the purpose names may have fired, or another.
            let patterns =
                self.purpose.all_patterns().filter(|pattern| pattern.method == call.method);
            let named_axioms = patterns.filter_map(|pattern| pattern.axiom);
            for axiom in named_axioms.map(Some).chain([None]) {
                possible.extend(self.step(before, call, CallStatus::Fired(axiom), None)?);
            }
            return Ok(possible);
        };

        // A run leaves out a call that has no contract.
        let outcome = self.model.perform(state, call)?;
        if outcome.admissible {
            for firing in outcome.firings {
                let fired = CallStatus::Fired(firing.fired.first().copied());
                possible.extend(self.step(before, call, fired, Some(firing.state))?);
            }
        }
        Ok(possible)
    }

    fn after_refusal(&mut self, before: &Possibility, call: &Call) -> Run<Vec<Possibility>> {
        let mut possible = Vec::new();
        for given in self.purpose.refusals(self.model, call.method) {
            let refused = CallStatus::Refused { given };
            let Some(state) = &before.state else {
                possible.extend(self.step(before, call, refused, None)?);
                continue;
            };
            // The purpose sees the refusal with the fewest arguments that rule the call out.
            let outcome = self.model.engine().step(state, &with_first_arguments(call, given))?;
            if outcome.firings.is_empty() {
                return Ok(Vec::from_iter(self.step(
                    before,
                    call,
                    refused,
                    before.state.clone(),
                )?));
            }
        }

        // A refusal that the purpose does not see leaves it where it was.
        possible.push(before.clone());
        Ok(possible)
    }

    /// Steps the purpose over a call that leads to `state`, and notes whether that meets it. `None`
    /// if the purpose is then met or out of reach.
    fn step(
        &mut self,
        before: &Possibility,
        call: &Call,
        outcome: CallStatus,
        state: Option<State>,
    ) -> Run<Option<Possibility>> {
        let mut engine = self.model.engine_in(state.as_ref());
        let position = self.purpose.step(&mut engine, &before.position, call, outcome)?;
        let progress = self.purpose.automaton.progress(&position);
        self.is_met |= progress == Progress::Met;
        Ok((progress == Progress::Open).then_some(Possibility { state, position }))
    }
}

/// The call of a formula `not <call> T`.
fn lone_refusal(formula: &Formula<Event>) -> Option<&Call> {
    let Then::Not(negated) = &formula.then else { return None };
    match (&formula.events[..], &negated.events[..], &negated.then) {
        ([], [Event::Call(call)], Then::True) => Some(call),
        _ => None,
    }
}
