//! Selects pairs of call sequences, as in Doong and Frankl's ASTOOT: pairs that lead to the same
//! tokens, and pairs that lead to as many tokens but not the same.
//!
//! A test runs each sequence of a pair on a separate object. It then observes both objects, and
//! compares them by the class's equality and hash, if it has those.

use pertinent_analysis::search::Move;
use pertinent_analysis::{Participants, types_within};
use pertinent_semantics::{Added, Call, Model, Palette, Picker, Run, Situation};
use pertinent_spec::{MethodId, MethodMeaning, ObjectId, PlaceId, Value};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, HypothesisKind};
use rustc_hash::FxHashMap;

use super::Planner;
use super::arguments::ArgumentStyle;
use super::call::NEVER;
use super::observe::Observation;
use crate::calls::without_results;
use crate::{Selection, SelectionOptions, Tally};

/// The random sequences for one class. There must be enough for some to meet in one state, but each
/// is compared with all the earlier ones.
const SEQUENCES: usize = 400;

/// The most calls in a sequence. Longer random ones seldom meet in one state.
const LONGEST_SEQUENCE: usize = 7;

/// About how many equivalent pairs are kept, and as many others, which keeps the suite short.
const PAIRS: usize = 60;

/// The pairs that are kept with the same methods in the same order. They differ only in their
/// values, so further ones add little.
const PAIRS_PER_SHAPE: usize = 2;

/// Calls on one object from its creation on, and the tokens that it then has.
#[derive(PartialEq)]
struct CallSequence {
    calls: Vec<Call>,
    tokens: Vec<(PlaceId, Value)>,
}

impl CallSequence {
    fn methods(&self) -> Vec<MethodId> {
        self.calls.iter().map(|call| call.method).collect()
    }
}

struct SequencePair<'a> {
    sequences: [&'a CallSequence; 2],
    is_equivalent: bool,
}

pub(crate) fn pairs(model: &Model, options: &SelectionOptions) -> Result<Selection, Diagnostic> {
    let mut selection = Selection::default();
    for (index, &class) in options.focus.iter().enumerate() {
        let participants = Participants::of(model.spec, class, &options.scope);
        let picker = Picker::new(options.seed, index as u64);
        let mut planner = Planner::new(model, &participants, picker, &mut selection);
        planner.add_pair_tests().map_err(|stop| stop.diagnostic())?;
    }

    let mut tally = Tally { what: "pairs", ..Tally::default() };
    for (test, number) in selection.tests.iter_mut().zip(1..) {
        tally.cover(test.tallied_mut(), format!("pair {number}"));
    }
    selection.coverage.tally = Some(tally);
    selection.hypotheses = vec![
        HypothesisKind::Regularity.that(format!(
            "a class that is right on the tested pairs of sequences, of up to {LONGEST_SEQUENCE} \
             calls, is right on all"
        )),
        HypothesisKind::Assumed
            .that("the class's own equality, if it has one, is meant to compare all of its state"),
    ];
    Ok(selection)
}

impl Planner<'_, '_> {
    /// Adds the tests of one class to the selection.
    fn add_pair_tests(&mut self) -> Run<()> {
        let sequences = self.random_sequences()?;
        let pairs = self.pair_up(&sequences);
        for (is_equivalent, relation) in [(true, "equivalent"), (false, "not equivalent")] {
            let of_kind: Vec<&SequencePair> =
                pairs.iter().filter(|pair| pair.is_equivalent == is_equivalent).collect();

            // Half of the tests are the shortest pairs, and the others are spread over the rest.
            let half = PAIRS / 2;
            let spread = of_kind.iter().skip(half).step_by(1 + of_kind.len() / half);
            for pair in of_kind.iter().take(half).chain(spread) {
                if let Some(draft) = self.compare_sequences(pair.sequences)?
                    && let Some(mut test) = draft.finish(self.model)
                {
                    let goal = format!("two sequences that are {relation}");
                    test.annotations = vec![Annotation::Goal(goal)];
                    self.selection.tests.push(test.into());
                }
            }
        }
        Ok(())
    }

    /// Distinct short sequences with very few values, the shortest first. They use only the methods
    /// that take no objects.
    fn random_sequences(&mut self) -> Run<Vec<CallSequence>> {
        let spec = self.model.spec;
        let mut sequences = Vec::new();
        let Some(focus) = self.participants.for_class(self.participants.focus) else {
            return Ok(sequences);
        };
        let [creations, mutators] = [&focus.creations, &focus.mutators].map(|methods| {
            let mut methods = methods.clone();
            methods
                .retain(|&method| types_within(spec, &spec.methods[method].parameters).is_empty());
            methods
        });

        for _ in 0..SEQUENCES {
            let low = self.pick(&[0, 1]);
            let few = Palette::Few { low, count: self.pick(&[2, 3, 4]) };
            self.style = ArgumentStyle {
                creation: Palette::Few { low: 2, count: 2 },
                first: few,
                later: few,
                reuse_in_8: 2,
                items_below: 2,
            };
            self.picker.forget();
            sequences.extend(self.random_prefixes(&creations, &mutators)?);
        }
        sequences.sort_by(|left, right| {
            (left.calls.len(), &left.calls).cmp(&(right.calls.len(), &right.calls))
        });
        sequences.dedup();
        Ok(sequences)
    }

    /// Each prefix of one random sequence: a creation, and then some mutators.
    fn random_prefixes(
        &mut self,
        creations: &[MethodId],
        mutators: &[MethodId],
    ) -> Run<Vec<CallSequence>> {
        let mut draft = self.new_draft()?;
        let object = draft.next_object(self.model);
        let mut prefixes = Vec::new();
        let length = 2 + self.picker.below(LONGEST_SEQUENCE - 1);
        for position in 0..length {
            let methods = if position == 0 { creations } else { mutators };
            let Some(&method) = self.picker.one_of(methods) else { break };
            let Added::Fired(_) = self.add_chosen(&mut draft, Move { object, method }, NEVER)?
            else {
                continue;
            };

            let tokens = draft.state.tokens().iter().filter(|token| token.object == object);
            let tokens: Vec<_> = tokens.map(|token| (token.place, token.value.clone())).collect();
            // The other objects that this one holds, or a value that the program chose, would
            // differ between the two objects of a pair.
            if !draft.determined
                || draft.state.class_of(object).is_none()
                || tokens.iter().any(|(_, value)| value.holds_objects())
            {
                break;
            }
            let fired = draft.calls.iter().filter(|(_, fires)| *fires);
            let calls = fired.map(|(call, _)| call.clone()).collect();
            prefixes.push(CallSequence { calls, tokens });
        }
        Ok(prefixes)
    }

    /// Pairs each sequence with the first that has the same tokens, and with the latest that has as
    /// many tokens but not the same.
    fn pair_up<'a>(&mut self, sequences: &'a [CallSequence]) -> Vec<SequencePair<'a>> {
        // The first sequence to each state, by the number of its tokens.
        let mut representatives: FxHashMap<usize, Vec<&CallSequence>> = FxHashMap::default();
        let mut pairs_by_shape = FxHashMap::default();
        let mut pairs = Vec::new();
        for sequence in sequences {
            let known = representatives.entry(sequence.tokens.len()).or_default();
            let same = known.iter().copied().find(|earlier| self.same_tokens(sequence, earlier));
            let different =
                known.iter().copied().rfind(|earlier| !self.same_tokens(sequence, earlier));
            self.engine.refuel();
            if same.is_none() {
                known.push(sequence);
            }

            for (earlier, is_equivalent) in [(same, true), (different, false)] {
                let Some(earlier) = earlier else { continue };
                let shape = (sequence.methods(), earlier.methods(), is_equivalent);
                let count = pairs_by_shape.entry(shape).or_insert(0);
                *count += 1;
                if *count <= PAIRS_PER_SHAPE {
                    pairs.push(SequencePair { sequences: [earlier, sequence], is_equivalent });
                }
            }
        }
        pairs
    }

    /// Are the tokens after two sequences equal, by the `=` of their sorts?
    fn same_tokens(&mut self, left: &CallSequence, right: &CallSequence) -> bool {
        left.tokens.iter().zip(&right.tokens).all(|((place, left), (right_place, right))| {
            let sort = self.model.spec.places[*place].sort;
            place == right_place && self.engine.same(sort, left, right) == Ok(true)
        })
    }

    /// A draft that runs two sequences on two objects, and then observes and compares those.
    fn compare_sequences(&mut self, sequences: [&CallSequence; 2]) -> Run<Option<Situation>> {
        let mut draft = self.new_draft()?;
        let mut objects = [ObjectId::default(); 2];
        for (sequence, object) in sequences.into_iter().zip(&mut objects) {
            *object = draft.next_object(self.model);
            for call in &sequence.calls {
                let call = Call { object: *object, ..without_results(self.model, call) };
                if let Added::Omitted = self.add_call(&mut draft, &call)? {
                    return Ok(None);
                }
            }
        }
        self.observe(&mut draft, Observation::Full)?;

        let [first, second] = objects;
        let comparisons = [
            (MethodMeaning::Equality, first, second),
            (MethodMeaning::Equality, second, first),
            (MethodMeaning::Hash, first, second),
        ];
        for (meaning, object, argument) in comparisons {
            let Some(method) = self.model.spec.comparison(self.participants.focus, meaning) else {
                continue;
            };
            // Where the specification allows both answers, the call would check nothing.
            let call =
                Call { object, method, arguments: vec![Some(Value::Object(argument)), None] };
            if self.answer(&draft, &call)?.is_some_and(|outcome| outcome.firings.len() == 1) {
                self.add_call(&mut draft, &call)?;
            }
        }
        Ok(Some(draft))
    }
}
