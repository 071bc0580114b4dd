//! Keeps the meaning of a written test after the program has chosen otherwise than is written.
//!
//! A test that was planned with ticket 0 means "the ticket that was handed out" when it passes 0 back. So each value
//! that the program has given in place of a written one is noted, and is passed in its place. A number that
//! only lies near such a value, as a bid does near a price, may move with it. The written test is followed on the specification too, to see what each call was meant to do.

use pertinent_semantics::{Call, Firing, Mark, Model, Run, State};
use pertinent_spec::{AxiomId, Role, SortId, Spec, Value, deep};
use pertinent_syntax::Span;
use rustc_hash::FxHashMap;

use crate::Calling;
use crate::dialogue::TRACKED;
use crate::judge::{Expectation, Judge, distinct_states};
use crate::script::Line;

/// Inputs of one call that are tried both as they are written and as the program has given them.
const VARIED_INPUTS: usize = 3;
/// Numbers of the program's choice that a written one may move with.
const ANCHORS: usize = 2;

/// The call that was proposed last.
struct Proposed {
    written: Call,
    /// For each way in which it was meant to fire, the axiom, which an equality lacks. With no way, it was to be refused.
    axioms: Vec<Option<AxiomId>>,
    has_choice: bool,
}

pub(crate) struct Detour {
    /// The states that the specification could be in, had the program done as is written.
    written_states: Vec<State>,
    /// What the program has given for each written value.
    given: FxHashMap<(SortId, Value), Value>,
    /// The latest numbers that the program has chosen: the sort, the written one and its own.
    chosen_numbers: Vec<(SortId, i128, i128)>,
    last: Option<Proposed>,
}

/// Is a value one that a program can make up, as against a structure of such values or one of a few names?
fn is_atom(spec: &Spec, sort: SortId) -> bool {
    spec.sorts[sort].is_numeric() || spec.sorts[sort].role == Some(Role::Text)
}

/// For each comparison of numbers that a call makes, how far its left side is above its right, in steps. All that are
/// more than one step apart count alike.
fn margins(
    model: &Model,
    state: &State,
    call: &Call,
    is_result: &[bool],
) -> Run<Vec<(Span, i128)>> {
    let mut engine = model.engine();
    engine.probing = true;
    let open =
        call.map(|position, value| (is_result.get(position) != Some(&true)).then(|| value.clone()));
    let marks = engine.step(state, &open)?.attempts.into_iter().flat_map(|attempt| attempt.marks);
    let margin = |mark: Mark<Value>| {
        let Mark::Compared { site, sort, left, right } = mark else { return None };
        let steps = left.as_i128()?.saturating_sub(right.as_i128()?) / model.step(sort);
        Some((site, steps.clamp(-2, 2)))
    };
    Ok(marks.filter_map(margin).collect())
}

impl Detour {
    pub fn new(written_states: Vec<State>) -> Detour {
        Detour {
            written_states,
            given: FxHashMap::default(),
            chosen_numbers: Vec::new(),
            last: None,
        }
    }

    /// The ways in which a call fires in the written test. Unless it `is_aside`, a wrong result does not keep it from
    /// firing, since a shortened test has results that are out of date.
    pub fn meaning(&self, model: &Model, written: &Call, is_aside: bool) -> Run<Vec<Firing>> {
        let mut firings = Vec::new();
        for state in &self.written_states {
            firings.append(&mut model.perform(state, written)?.firings);
        }
        let inputs = model.inputs(written.method);
        if firings.is_empty() && !is_aside && inputs < written.arguments.len() {
            let open = written.map(|position, value| (position < inputs).then(|| value.clone()));
            firings.extend(
                model.engine().step(&self.written_states[0], &open)?.firings.into_iter().take(1),
            );
        }
        Ok(firings)
    }

    /// Moves the written test past a call that is being made.
    pub fn follow(&mut self, written: &Call, meaning: Vec<Firing>, has_choice: bool) {
        if !meaning.is_empty() {
            self.written_states = distinct_states(&meaning);
            self.written_states.truncate(TRACKED);
        }
        let axioms = meaning.iter().map(|firing| firing.fired.first().copied()).collect();
        self.last = Some(Proposed { written: written.clone(), axioms, has_choice });
    }

    /// The call that was proposed last is not made after all.
    pub fn forget_last(&mut self) {
        self.last = None;
    }

    /// Notes the values of a call that has been made, and returns whether it has done what it was meant to.
    pub fn learn(
        &mut self,
        spec: &Spec,
        (actual, has_fired): &(Call, bool),
        fired: &[AxiomId],
    ) -> bool {
        let Some(Proposed { written, axioms, has_choice }) = self.last.take() else { return true };
        if !*has_fired || axioms.is_empty() {
            return *has_fired != axioms.is_empty();
        }
        let sorts = &spec.methods[actual.method].parameters;
        for ((written, actual), &sort) in written.arguments.iter().zip(&actual.arguments).zip(sorts)
        {
            self.pair(spec, sort, written, actual, has_choice);
        }
        fired.first().is_none_or(|&axiom| axioms.contains(&Some(axiom)))
    }

    /// A value that the program `has_chosen` takes the place of an earlier one. One that merely follows does not.
    fn pair(
        &mut self,
        spec: &Spec,
        sort: SortId,
        written: &Value,
        actual: &Value,
        has_chosen: bool,
    ) {
        if is_atom(spec, sort) {
            let key = (sort, written.clone());
            if written != actual && (has_chosen || !self.given.contains_key(&key)) {
                self.given.insert(key, actual.clone());
            }
            if let (true, Some(written), Some(actual)) =
                (has_chosen, written.as_i128(), actual.as_i128())
            {
                self.chosen_numbers.insert(0, (sort, written, actual));
                self.chosen_numbers.truncate(ANCHORS);
            }
        } else if let (Some((generator, written_parts)), Some((same, actual_parts))) =
            (written.as_construction(), actual.as_construction())
            && generator == same
        {
            for ((written, actual), &sort) in
                written_parts.iter().zip(actual_parts).zip(&spec.functions[generator].arguments)
            {
                deep(|| self.pair(spec, sort, written, actual, has_chosen));
            }
        }
    }

    fn translated(&self, spec: &Spec, sort: SortId, written: &Value) -> Value {
        if is_atom(spec, sort) {
            return self.given.get(&(sort, written.clone())).unwrap_or(written).clone();
        }
        // Two items of a set or keys of a map might become one.
        let is_keyed = matches!(spec.sorts[sort].role, Some(Role::Set | Role::Map));
        match written.as_construction() {
            Some((generator, parts))
                if !is_keyed
                    && !parts.is_empty()
                    && spec.functions[generator].equations.is_empty() =>
            {
                let parts = parts.iter().zip(&spec.functions[generator].arguments);
                Value::construct(
                    generator,
                    parts
                        .map(|(part, &sort)| deep(|| self.translated(spec, sort, part)))
                        .collect::<Vec<_>>(),
                )
            }
            _ => written.clone(),
        }
    }

    /// The call with all its inputs translated, then with fewer, and last as it is written. A number that happens to
    /// equal a ticket may be an amount.
    fn readings(&self, spec: &Spec, written: &Call, is_result: &[bool]) -> Vec<Call> {
        let sorts = &spec.methods[written.method].parameters;
        let translated =
            written.map(|position, value| self.translated(spec, sorts[position], value));
        let differs =
            |&position: &usize| translated.arguments[position] != written.arguments[position];
        let inputs = (0..sorts.len())
            .filter(|&position| !is_result.get(position).is_some_and(|&is_result| is_result));
        let mut readings = vec![translated.clone()];
        for position in inputs.filter(differs).take(VARIED_INPUTS) {
            for mut reading in readings.clone() {
                reading.arguments[position] = written.arguments[position].clone();
                readings.push(reading);
            }
        }
        readings
    }

    /// Forms of a reading in which one number has moved as far as one that the program has chosen.
    fn shifted_readings(&self, model: &Model, reading: &Call, is_result: &[bool]) -> Vec<Call> {
        let sorts = &model.spec.methods[reading.method].parameters;
        let mut readings = Vec::new();
        for &(sort, written, actual) in
            self.chosen_numbers.iter().filter(|(_, written, actual)| written != actual)
        {
            let inputs = (0..sorts.len())
                .filter(|&at| sorts[at] == sort && is_result.get(at) != Some(&true));
            for position in inputs.take(VARIED_INPUTS) {
                let number = reading.arguments[position].as_i128();
                let shifted =
                    number.and_then(|number| number.checked_add(actual.checked_sub(written)?));
                if let Some(shifted) =
                    shifted.filter(|&shifted| model.range(sort).contains(shifted))
                {
                    let mut moved = reading.clone();
                    moved.arguments[position] = Value::number(shifted);
                    readings.push(moved);
                }
            }
        }
        readings
    }

    /// A shifted reading that meets the boundaries that the written call meets, if the `best` so far does not.
    fn on_same_boundaries(
        &self,
        judge: &Judge,
        calling: &dyn Calling,
        written: &Call,
        best: &Expectation,
    ) -> Run<Option<(Call, Expectation)>> {
        let (model, is_result) =
            (judge.model(), calling.results(written.method).unwrap_or_default());
        let readings = self.shifted_readings(model, written, is_result);
        let (Some(state), false) = (best.allowed.before.first(), readings.is_empty()) else {
            return Ok(None);
        };
        let meant = margins(model, &self.written_states[0], written, is_result)?;
        if margins(model, state, &best.written, is_result)? == meant {
            return Ok(None);
        }
        for reading in readings {
            if margins(model, state, &reading, is_result)? == meant
                && let Some(call) = judge.open(calling, &reading)
                && let Some(expectation) = judge.expect(calling, &reading, call)?
            {
                return Ok(Some((reading, expectation)));
            }
        }
        Ok(None)
    }

    /// The reading of a line that comes nearest to what it was meant to do, and whether it can do that.
    pub fn expect(
        &mut self,
        judge: &Judge,
        calling: &dyn Calling,
        line: Line,
    ) -> Run<(Option<Expectation>, bool)> {
        let (model, written) = (judge.model(), line.call);
        let meaning = self.meaning(model, written, line.aside)?;
        // How well a reading fits: whether it can do what was meant, and whether with the very results.
        let fit = |reading: &Call, expectation: &Expectation| {
            let allowed = &expectation.allowed;
            let is_meant = |firing: &&Firing| {
                meaning.iter().any(|meant| meant.fired.first() == firing.fired.first())
            };
            let mut firings = allowed.firings.iter().filter(is_meant).peekable();
            match meaning.is_empty() {
                true => (!allowed.refusing.is_empty(), true),
                false => (
                    firings.peek().is_some(),
                    firings.any(|firing| firing.arguments == reading.arguments),
                ),
            }
        };
        let (mut best, mut best_fit) = (None, (false, false));
        for reading in
            self.readings(model.spec, written, calling.results(written.method).unwrap_or_default())
        {
            let Some(call) = judge.open(calling, &reading) else { continue };
            let Some(expectation) = judge.expect(calling, &reading, call)? else { continue };
            let reading_fit = fit(&reading, &expectation);
            if best.is_none() || reading_fit > best_fit {
                (best, best_fit) = (Some(expectation), reading_fit);
            }
            if best_fit == (true, true) {
                break;
            }
        }
        let Some(mut expectation) = best else {
            return Ok((None, meaning.is_empty() || calling.results(written.method).is_none()));
        };
        if let Some((reading, shifted)) =
            self.on_same_boundaries(judge, calling, written, &expectation)?
            && fit(&reading, &shifted).0
        {
            (expectation, best_fit.0) = (shifted, true);
        }
        let states = line.aside.then(|| self.written_states.clone());
        self.follow(written, meaning, !expectation.is_foreseen);
        if let Some(states) = states {
            self.written_states = states;
        }
        Ok((Some(expectation), best_fit.0))
    }
}
