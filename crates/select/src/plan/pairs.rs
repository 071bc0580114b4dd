//! Pairs of call sequences, as in Doong and Frankl's ASTOOT: those that lead to one marking, and those that come close
//! to it. Both objects are then observed, and compared by the class's own equality and hash.

use pertinent_analysis::{Participants, types_within};
use pertinent_semantics::{Added, Call, Model, Palette, Picker, Run, Situation};
use pertinent_spec::{MethodMeaning, ObjectId, PlaceId, Value};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, HypothesisKind};
use rustc_hash::FxHashMap;

use super::Planner;
use super::arguments::Style;
use super::observe::Care;
use crate::coverage::opened;
use crate::{Options, Selection, Tally};

/// Random sequences, their most calls, and the pairs of each kind that are kept.
const SEQUENCES: usize = 400;
const LONGEST: usize = 7;
const PAIRS: usize = 60;

type Marking = Vec<(PlaceId, Value)>;

pub(crate) fn pairs(model: &Model, options: &Options) -> Result<Selection, Diagnostic> {
    let (mut selection, mut tally) =
        (Selection::default(), Tally { what: "pairs", ..Tally::default() });
    for (at, &class) in options.focus.iter().enumerate() {
        let participants = Participants::of(model.spec, class, &options.offer);
        let mut planner = Planner::new(
            model,
            &participants,
            Picker::new(options.seed, at as u64),
            &mut selection,
        );
        planner.pairs().map_err(|stop| stop.diagnostic())?;
    }
    for (test, number) in selection.tests.iter_mut().zip(1..) {
        tally.cover(test.tallied_mut(), format!("pair {number}"));
    }
    selection.coverage.tally = Some(tally);
    selection.hypotheses = vec![
        HypothesisKind::Regularity.that(format!(
            "a class that is right on the tested pairs of sequences, of up to {LONGEST} calls, is right on all"
        )),
        HypothesisKind::Assumed.that("the class's own equality, if it has one, is meant to compare all of its state"),
    ];
    Ok(selection)
}

impl<'m> Planner<'m, '_> {
    /// Short sequences on one object, each with the marking that it leads to. Every prefix is one too.
    fn sequences(&mut self) -> Run<Vec<(Vec<Call>, Marking)>> {
        let (spec, mut all) = (self.model.spec, Vec::new());
        let Some(part) = self.participants.part(self.participants.focus) else { return Ok(all) };
        let plain = |methods: &[_]| -> Vec<_> {
            methods
                .iter()
                .copied()
                .filter(|&own: &pertinent_spec::MethodId| {
                    types_within(spec, &spec.methods[own].parameters).is_empty()
                })
                .collect()
        };
        let (creations, mutators) = (plain(&part.creations), plain(&part.mutators));
        for _ in 0..SEQUENCES {
            let few =
                Palette::Few { low: self.picker.below(2) as i128, count: 2 + self.picker.below(3) };
            self.style = Style {
                creation: Palette::Few { low: 2, count: 2 },
                first: few,
                others: few,
                reuse: 2,
                items: 2,
            };
            self.picker.forget();
            let mut draft = Situation::new(self.model, &self.participants.statics)?;
            let object = draft.next_object(self.model);
            for turn in 0..2 + self.picker.below(LONGEST - 1) {
                let Some(&method) =
                    self.picker.one_of(if turn == 0 { &creations } else { &mutators })
                else {
                    break;
                };
                if !matches!(self.call(&mut draft, object, method, usize::MAX)?, Added::Fired(_)) {
                    continue;
                }
                let marking: Marking = draft
                    .state
                    .tokens()
                    .iter()
                    .filter(|token| token.object == object)
                    .map(|token| (token.place, token.value.clone()))
                    .collect();
                // What one object holds of others, or what the program chose, would differ in its twin.
                if !draft.determined
                    || draft.state.class_of(object).is_none()
                    || marking.iter().any(|(_, value)| value.holds_objects())
                {
                    break;
                }
                all.push((
                    draft
                        .calls
                        .iter()
                        .filter(|(_, fires)| *fires)
                        .map(|(call, _)| call.clone())
                        .collect(),
                    marking,
                ));
            }
        }
        all.sort_by_key(|(calls, _)| (calls.len(), calls.clone()));
        all.dedup();
        Ok(all)
    }

    /// Adds the tests of one class.
    fn pairs(&mut self) -> Run<()> {
        let (all, mut by_size) = (self.sequences()?, FxHashMap::<usize, Vec<usize>>::default());
        let (mut chosen, mut kinds): (Vec<(usize, usize, bool)>, FxHashMap<_, usize>) =
            Default::default();
        let methods = |at: usize| all[at].0.iter().map(|call| call.method).collect::<Vec<_>>();
        for (at, (_, marking)) in all.iter().enumerate() {
            let earlier = by_size.entry(marking.len()).or_default();
            let mut is_same = |other: &&usize| {
                let mut tokens = marking.iter().zip(&all[**other].1);
                tokens.all(|((place, value), (own, other))| {
                    place == own
                        && self.engine.same(self.model.spec.places[*place].sort, value, other)
                            == Ok(true)
                })
            };
            let twin = earlier.iter().find(&mut is_same).copied();
            let near = earlier.iter().rev().find(|other| !is_same(other)).copied();
            self.engine.refuel();
            earlier.extend(twin.is_none().then_some(at));
            for (other, is_equivalent) in [(twin, true), (near, false)] {
                // Pairs of the same methods in the same order add little.
                let count = other.map(|other| {
                    kinds
                        .entry((methods(at), methods(other), is_equivalent))
                        .and_modify(|count| *count += 1)
                        .or_insert(1)
                });
                if count.is_some_and(|count| *count <= 2) {
                    chosen.extend(other.map(|other| (other, at, is_equivalent)));
                }
            }
        }
        for kind in [true, false] {
            let own: Vec<_> = chosen.iter().filter(|pair| pair.2 == kind).collect();
            // Half are the shortest, and the others are spread over the rest.
            let spread = own.iter().skip(PAIRS / 2).step_by(1 + own.len() / (PAIRS / 2));
            for &&(one, other, _) in own.iter().take(PAIRS / 2).chain(spread) {
                let test = self
                    .compared([&all[one].0, &all[other].0])?
                    .and_then(|draft| draft.finish(self.model));
                let goal = format!(
                    "two sequences that are {}",
                    if kind { "equivalent" } else { "not equivalent" }
                );
                if let Some(mut test) = test {
                    test.annotations = vec![Annotation::Goal(goal)];
                    self.selection.tests.push(test.into());
                }
            }
        }
        Ok(())
    }

    fn compared(&mut self, sequences: [&[Call]; 2]) -> Run<Option<Situation>> {
        let (mut draft, mut objects) =
            (Situation::new(self.model, &self.participants.statics)?, Vec::<ObjectId>::new());
        for calls in sequences {
            let object = draft.next_object(self.model);
            objects.push(object);
            for call in calls {
                if !self.add(&mut draft, &Call { object, ..opened(self.model, call) })? {
                    return Ok(None);
                }
            }
        }
        self.observe(&mut draft, Care::Full)?;
        for (meaning, from) in
            [(MethodMeaning::Equality, 0), (MethodMeaning::Equality, 1), (MethodMeaning::Hash, 0)]
        {
            let Some(method) = self.model.spec.comparison(self.participants.focus, meaning) else {
                continue;
            };
            let call = Call {
                object: objects[from],
                method,
                arguments: vec![Some(Value::Object(objects[1 - from])), None],
            };
            if self.answer(&draft, &call, false)?.is_some_and(|outcome| outcome.firings.len() == 1)
            {
                self.add(&mut draft, &call)?;
            }
        }
        Ok(Some(draft))
    }
}
