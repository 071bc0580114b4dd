//! The default plan: a short test for each goal, then short tours, then long walks with the calls that are left.
//!
//! The plan does not know which parameters the program takes and which it returns. It treats as results the
//! trailing ones that the axioms determine, and also tries wrong values for them, in case they are inputs.
//! Those cost no call if they are results, so a run never makes more calls than the budget.

mod arguments;
mod call;
mod climb;
mod distinguish;
mod expose;
mod novelty;
mod observe;
pub(crate) mod pairs;
mod reach;
mod revoke;
mod substitute;
mod variants;
mod walk;
mod walker;
mod writes;

use pertinent_analysis::{Offer, Participants};
use pertinent_semantics::{
    Call, Concrete, Engine, FormulaTest, Model, Outcome, Picker, Run, Situation, State, Stop, Test,
};
use pertinent_spec::{AxiomId, Value};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, HypothesisKind, StatedHypothesis};

use crate::coverage::describe;
use crate::{Coverage, Options, Selection};
use observe::Care;
pub use walker::Walker;

/// Calls that may pass a limit of evaluation, on large numbers, before the plan stops trying.
const RUNAWAYS: usize = 20;
/// Numbers up to this size cannot excuse passing a limit.
const MODEST: i128 = 12;
/// Nor can a state with fewer parts.
const MODEST_STATE: usize = 1_000;
/// The work of a step, apart from the equations that it applies.
const STEP: u64 = 6;

/// Selects tests for each class of the focus, within a budget of calls that they share.
pub fn default_plan(model: &Model, options: &Options) -> Result<Selection, Diagnostic> {
    planned(model, options, true)
}

/// Unless it `is_patient`, the search soon gives up on an axiom that has not fired.
pub(crate) fn planned(
    model: &Model,
    options: &Options,
    is_patient: bool,
) -> Result<Selection, Diagnostic> {
    let mut selection = Selection::default();
    let mut calls = options.max_calls;
    for (at, &class) in options.focus.iter().enumerate() {
        let participants = Participants::of(model.spec, class, &options.offer);
        let picker = Picker::new(options.seed, at as u64);
        let mut planner =
            Planner { is_patient, ..Planner::new(model, &participants, picker, &mut selection) };
        calls -= planner
            .plan(&options.offer, calls / (options.focus.len() - at))
            .map_err(|stop| stop.diagnostic())?;
    }
    selection.hypotheses = plan_hypotheses(&selection.tests);
    Ok(selection)
}

pub(crate) struct Planner<'m, 's> {
    pub model: &'m Model<'m>,
    pub participants: &'m Participants,
    pub picker: Picker,
    engine: Engine<'m, Concrete>,
    runaways: usize,
    is_patient: bool,
    /// Where a running test stands, if the search is to go on from there and not from the start.
    origin: Option<Situation>,
    /// Equations applied so far. Effort is limited by this and not by time, so that a seed gives one suite.
    work: u64,
    style: arguments::Style,
    /// The first argument of the next guess, if it is settled.
    key: Option<Value>,
    lessons: call::Lessons,
    exposure: expose::Exposure,
    pub selection: &'s mut Selection,
}

impl<'m, 's> Planner<'m, 's> {
    pub(crate) fn new(
        model: &'m Model<'m>,
        participants: &'m Participants,
        picker: Picker,
        selection: &'s mut Selection,
    ) -> Self {
        let (style, lessons, exposure) = Default::default();
        Planner {
            model,
            participants,
            picker,
            engine: model.engine(),
            runaways: 0,
            is_patient: true,
            origin: None,
            work: 0,
            style,
            key: None,
            lessons,
            exposure,
            selection,
        }
    }

    /// A short sequence of calls to each goal of an account that can be found.
    pub(crate) fn paths_to_goals(&mut self, coverage: &Coverage) -> Run<Vec<Situation>> {
        Ok(self.reach_goals(coverage)?.into_iter().map(|found| found.draft).collect())
    }

    /// Adds the tests of one class, and returns how many calls they make.
    fn plan(&mut self, offer: &Offer, budget: usize) -> Run<usize> {
        let (spec, mut coverage) =
            (self.model.spec, Coverage::of(self.model, self.participants.focus));
        let is_left_out = |axiom: AxiomId| offer.left_out.contains(&spec.axioms[axiom].method);
        coverage.entries.retain(|entry| !entry.goal.axiom().is_some_and(is_left_out));
        let mut reached = self.reach_goals(&coverage)?;
        reached.sort_by_key(|found| (found.rank, found.draft.calls.len()));
        // Every goal comes before what would expose a wrong state after any of them.
        let (mut observed, mut left) = (Vec::new(), budget);
        for found in &reached {
            let mut draft = found.draft.clone();
            self.observe(&mut draft, Care::Thorough)?;
            if draft.calls.len() <= left {
                left -= draft.calls.len();
                observed.push((found, draft));
            }
        }
        let (mut tests, reserve) = (Vec::new(), left / 2);
        for (found, draft) in observed {
            let mut longer = draft.clone();
            self.expose(&mut longer, found.draft.calls.len(), left - reserve)?;
            left -= longer.calls.len() - draft.calls.len();
            let annotations = vec![Annotation::Goal(describe(spec, found.goal))];
            tests.extend(longer.finish(self.model).map(|test| FormulaTest {
                annotations,
                goal: Some(found.goal),
                ..test
            }));
        }
        let starts: Vec<Situation> = reached.into_iter().map(|found| found.draft).collect();
        for draft in
            if offer.all_subtypes { self.substitutions(&starts, left / 2)? } else { Vec::new() }
        {
            left -= draft.calls.len();
            tests.extend(draft.finish(self.model));
        }
        for draft in self.hidden_writes(&starts, left * 2 / 3)? {
            left -= draft.calls.len();
            tests.extend(draft.finish(self.model));
        }
        coverage.add_tests(self.model, &tests);
        left -= self.walks(&starts, left, &mut coverage, &mut tests)?;
        self.selection.coverage.entries.append(&mut coverage.entries);
        self.selection.tests.extend(tests.into_iter().map(Test::from));
        Ok(budget - left)
    }

    /// A step of the specification, counted as work.
    fn outcome(
        &mut self,
        state: &State,
        call: &Call<Option<Value>>,
        probing: bool,
    ) -> Run<Outcome> {
        self.engine.refuel();
        self.engine.probing = probing;
        self.engine.keeps_to_contracts = true;
        let outcome = self.engine.step(state, call);
        self.work += STEP + self.engine.spent();
        outcome.inspect_err(|_| self.engine = self.model.engine())
    }

    /// The outcome of one more call, or `None` if the specification has no answer for it and the plan can do
    /// without it.
    fn answer(
        &mut self,
        draft: &Situation,
        call: &Call<Option<Value>>,
        probing: bool,
    ) -> Run<Option<Outcome>> {
        let stop = match self.outcome(&draft.state, call, probing) {
            Ok(outcome)
                if self.engine.spent() > MODEST_STATE as u64
                    && snowballs(&draft.state, &outcome) =>
            {
                return Ok(None);
            }
            Ok(outcome) => return Ok(Some(outcome)),
            Err(stop) => stop,
        };
        if stop.is_runaway() {
            let arguments = draft
                .calls
                .iter()
                .flat_map(|(call, _)| &call.arguments)
                .chain(call.arguments.iter().flatten());
            let is_modest = draft.calls.len() <= MODEST as usize
                && size(&draft.state, MODEST_STATE) < MODEST_STATE
                && arguments.filter_map(Value::as_i128).all(|number| number.abs() <= MODEST);
            self.runaways += 1;
            if is_modest || matches!(*stop, Stop::Restless { .. }) {
                return Err(stop);
            }
            self.picker.cautious = true;
        }
        self.selection.leave_unanswered(stop.diagnostic());
        Ok(None)
    }
}

/// The parts of a state's tokens, counted as far as `most`.
fn size(state: &State, most: usize) -> usize {
    Value::size(state.tokens().iter().map(|token| &token.value), most)
}

/// Does a call add much to a state that is large already? Repeated, that would soon take all the time there is.
fn snowballs(state: &State, outcome: &Outcome) -> bool {
    let before = size(state, 100 * MODEST_STATE);
    let most = before + MODEST_STATE;
    before >= MODEST_STATE && outcome.firings.iter().any(|firing| size(&firing.state, most) == most)
}

/// What must be true of a program for a pass of these planned tests to mean that it is correct.
pub fn plan_hypotheses<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Vec<StatedHypothesis> {
    let longest = tests.into_iter().map(|test| test.calls().count()).max().unwrap_or(0);
    vec![
        HypothesisKind::Uniformity
            .that("a call that is right for the tested values of a case is right for all its values"),
        HypothesisKind::Regularity
            .that(format!("a class that is right on the tested sequences, of up to {longest} calls, is right on all")),
    ]
}
