//! Keeps the meaning of a written test after the program has chosen otherwise than is written.
//!
//! A test that was planned with ticket 0 means "the ticket that was handed out" when it passes 0
//! back. So each value that the program has given in place of a written value is passed in that
//! value's place. A number that only lies near such a value, as a bid does near a price, may move
//! with it.
//!
//! Each way to pass the inputs of a written call is a *reading* of the call. To choose among them,
//! the written test is followed on the specification too. The ways in which a call fires there are
//! its *meaning*, and the best reading is one that can fire by the same axiom.

mod substitution;

use pertinent_semantics::{Call, DecisionMark, Firing, Model, Run, State};
use pertinent_spec::{AxiomId, Spec, Value};
use pertinent_syntax::Span;

use crate::CallingConvention;
use crate::dialogue::MOST_STATES;
use crate::judge::{Expectation, Judge, distinct_states};
use crate::script::ScriptLine;
use substitution::Substitution;

/// Adapts the remaining calls of one script to what the program has chosen.
pub(crate) struct ScriptAdapter {
    /// The states that the specification could be in, had the program done as is written.
    written_states: Vec<State>,
    substitution: Substitution,
    /// The call that was proposed last, until [`ScriptAdapter::learn`] has seen how it went.
    last_proposal: Option<Proposal>,
}

struct Proposal {
    written: Call,
    /// The axiom of each way in which the call was meant to fire. A built-in equality has no axiom.
    /// If there is no way, the call was meant to be refused.
    meant_axioms: Vec<Option<AxiomId>>,
    /// Whether the specification leaves the program a choice in this call.
    has_choice: bool,
}

/// What a line of a script comes to in the current situation.
pub(crate) struct Interpretation {
    /// The call to make. If there is none, the line is skipped.
    pub expectation: Option<Expectation>,
    /// Whether making that call, or skipping the line, is what the test means by the line.
    pub keeps_meaning: bool,
}

/// How well a reading fits what its call was meant to do. A later variant is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The reading cannot do what was meant.
    Poor,
    /// The reading can fire by the axiom that was meant, but with other results.
    SameAxiom,
    /// The reading can fire by that axiom with the very results, or can be refused as was meant.
    Exact,
}

impl Fit {
    fn of(reading: &Call, expectation: &Expectation, meaning: &[Firing]) -> Fit {
        let allowed = &expectation.allowed;
        if meaning.is_empty() {
            return if allowed.refusing.is_empty() { Fit::Poor } else { Fit::Exact };
        }

        let mut fit = Fit::Poor;
        for firing in &allowed.firings {
            if meaning.iter().any(|meant| meant.fired.first() == firing.fired.first()) {
                if firing.arguments == reading.arguments {
                    return Fit::Exact;
                }
                fit = Fit::SameAxiom;
            }
        }
        fit
    }
}

impl ScriptAdapter {
    /// An adapter for a script whose call `written` the program has just answered otherwise than is
    /// written. `states_before` are the possible states before that call.
    pub fn after_choice(model: &Model, written: &Call, states_before: Vec<State>) -> Run<Self> {
        let mut adapter = ScriptAdapter {
            written_states: states_before,
            substitution: Substitution::default(),
            last_proposal: None,
        };
        let line = ScriptLine { call: written, aside: false };
        let meaning = adapter.meaning(model, line)?;
        adapter.follow(line, &meaning, true);
        Ok(adapter)
    }

    /// The reading of a line that comes nearest to what the line was meant to do. The written test
    /// moves on past the line, unless no reading can be made.
    pub fn interpret(
        &mut self,
        judge: &Judge,
        calling: &dyn CallingConvention,
        line: ScriptLine,
    ) -> Run<Interpretation> {
        let written = line.call;
        let meaning = self.meaning(judge.model(), line)?;
        let Some((mut expectation, mut fit)) =
            self.best_reading(judge, calling, written, &meaning)?
        else {
            // Nothing is lost with a call that was to be refused, or that could never be made.
            let keeps_meaning = meaning.is_empty() || calling.results(written.method).is_none();
            return Ok(Interpretation { expectation: None, keeps_meaning });
        };

        if let Some((reading, shifted)) =
            self.reading_on_same_boundaries(judge, calling, written, &expectation)?
        {
            let shifted_fit = Fit::of(&reading, &shifted, &meaning);
            if shifted_fit != Fit::Poor {
                expectation = shifted;
                fit = shifted_fit;
            }
        }

        let has_choice = !expectation.is_foreseen;
        self.follow(line, &meaning, has_choice);
        Ok(Interpretation { expectation: Some(expectation), keeps_meaning: fit != Fit::Poor })
    }

    /// Notes that the call that was proposed last is not made after all.
    pub fn withdraw_last_proposal(&mut self) {
        self.last_proposal = None;
    }

    /// Notes the values of the call that was proposed last, now that it has been made, and returns
    /// whether the call has done what it was meant to.
    pub fn learn(
        &mut self,
        spec: &Spec,
        (actual, has_fired): &(Call, bool),
        fired: &[AxiomId],
    ) -> bool {
        let Some(proposal) = self.last_proposal.take() else { return true };
        let was_meant_to_fire = !proposal.meant_axioms.is_empty();
        if !*has_fired || !was_meant_to_fire {
            return *has_fired == was_meant_to_fire;
        }

        self.substitution.learn(spec, &proposal.written, actual, proposal.has_choice);
        fired.first().is_none_or(|&axiom| proposal.meant_axioms.contains(&Some(axiom)))
    }

    /// The ways in which a line's call fires in the written test.
    fn meaning(&self, model: &Model, ScriptLine { call, aside }: ScriptLine) -> Run<Vec<Firing>> {
        let mut firings = Vec::new();
        for state in &self.written_states {
            firings.append(&mut model.perform(state, call)?.firings);
        }

        // A shortened test has results that are out of date, so a wrong result does not keep a call
        // from firing. Only an aside may have a wrong result on purpose.
        let input_count = model.inputs(call.method);
        let has_results = input_count < call.arguments.len();
        if firings.is_empty() && has_results && !aside {
            let open = call.map(|position, value| (position < input_count).then(|| value.clone()));
            firings = model.engine().step(&self.written_states[0], &open)?.firings;
            firings.truncate(1);
        }
        Ok(firings)
    }

    /// Moves the written test past a line whose call is being made. An aside changes no state.
    fn follow(&mut self, line: ScriptLine, meaning: &[Firing], has_choice: bool) {
        if !meaning.is_empty() && !line.aside {
            self.written_states = distinct_states(meaning);
            self.written_states.truncate(MOST_STATES);
        }
        let meant_axioms = meaning.iter().map(|firing| firing.fired.first().copied()).collect();
        self.last_proposal =
            Some(Proposal { written: line.call.clone(), meant_axioms, has_choice });
    }

    /// Of the readings that can be made, the first that fits best.
    fn best_reading(
        &self,
        judge: &Judge,
        calling: &dyn CallingConvention,
        written: &Call,
        meaning: &[Firing],
    ) -> Run<Option<(Expectation, Fit)>> {
        let is_result = calling.results(written.method).unwrap_or_default();
        let mut best = None;
        for reading in self.substitution.readings(judge.model().spec, written, is_result) {
            let Some(expectation) = expectation_of(judge, calling, &reading)? else { continue };

            let fit = Fit::of(&reading, &expectation, meaning);
            if best.as_ref().is_none_or(|(_, best_fit)| fit > *best_fit) {
                best = Some((expectation, fit));
            }
            if fit == Fit::Exact {
                break;
            }
        }
        Ok(best)
    }

    /// A reading with a shifted number that meets the same boundaries as the written call does in
    /// the written test. There is none if the `best` reading so far meets them already.
    fn reading_on_same_boundaries(
        &self,
        judge: &Judge,
        calling: &dyn CallingConvention,
        written: &Call,
        best: &Expectation,
    ) -> Run<Option<(Call, Expectation)>> {
        let model = judge.model();
        let is_result = calling.results(written.method).unwrap_or_default();
        let readings = self.substitution.shifted_readings(model, written, is_result);
        if readings.is_empty() {
            return Ok(None);
        }
        let Some(state) = best.allowed.before.first() else { return Ok(None) };

        let meant_margins = margins(model, &self.written_states[0], written, is_result)?;
        if margins(model, state, &best.written, is_result)? == meant_margins {
            return Ok(None);
        }
        for reading in readings {
            if margins(model, state, &reading, is_result)? == meant_margins
                && let Some(expectation) = expectation_of(judge, calling, &reading)?
            {
                return Ok(Some((reading, expectation)));
            }
        }
        Ok(None)
    }
}

/// What the specification allows for a reading, if the reading can be made.
fn expectation_of(
    judge: &Judge,
    calling: &dyn CallingConvention,
    reading: &Call,
) -> Run<Option<Expectation>> {
    let Some(call) = judge.open(calling, reading) else { return Ok(None) };
    judge.expect(calling, reading, call)
}

/// For each comparison of numbers that a call makes, its place and how many steps its left side is
/// above its right. All distances of more than one step are off the boundary, and so count as two.
fn margins(
    model: &Model,
    state: &State,
    call: &Call,
    is_result: &[bool],
) -> Run<Vec<(Span, i128)>> {
    let open = call.map(
        |position, value| {
            if is_input(is_result, position) { Some(value.clone()) } else { None }
        },
    );
    let mut engine = model.engine();
    engine.probing = true;
    let attempts = engine.step(state, &open)?.attempts;

    let margin = |mark: DecisionMark<Value>| {
        let DecisionMark::Compared { site, sort, left, right } = mark else { return None };
        let steps = left.as_i128()?.saturating_sub(right.as_i128()?) / model.step(sort);
        Some((site, steps.clamp(-2, 2)))
    };
    Ok(attempts.into_iter().flat_map(|attempt| attempt.marks).filter_map(margin).collect())
}

/// Whether a parameter is an input. `is_result` is empty for a method that is not bound.
fn is_input(is_result: &[bool], position: usize) -> bool {
    is_result.get(position) != Some(&true)
}
