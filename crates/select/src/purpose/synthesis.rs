//! From a purpose to tests: the search, and values for the path that it finds.

mod graph;
mod random;

use std::rc::Rc;

use pertinent_analysis::{guards, least_tokens};
use pertinent_purpose::{Synthesis, Way};
use pertinent_semantics::{Added, Firing, FormulaTest, Model, Picker, Run, Situation};
use pertinent_spec::AxiomId;
use pertinent_syntax::suite::Annotation;

use super::aim::Reading;
use super::participants::{crowded, participants, subjects};
use super::search::{Point, Product, Search};
use super::step::Fate;
use super::{Aim, proof, relations};
use crate::Options;
use crate::coverage::opened;

/// Work for the search that finds a shortest test, for each call that the purpose itself needs on top of that, and
/// for the greedy search after it.
const WORK: u64 = 1_000_000;
const WORK_PER_CALL: u64 = 20_000;
const GREEDY_WORK: u64 = 6_000_000;
/// Further objects of each class that is passed, in the searches after those, and the work for each search.
const CROWDS: [usize; 3] = [1, 4, 30];
const CROWDED_WORK: u64 = 400_000;
/// Work for going on from some point to the end of a purpose that is known to be consistent.
const FINISHING: u64 = 40_000;
/// Choices of values for one path, and paths that may fail them all.
const TRIES: usize = 4;
const FAILURES: usize = 50;

/// Tests for each class that the purpose is about and that has any, those of the class with the shortest first.
pub(super) fn tests(
    model: &Model,
    options: &Options,
    aim: &Aim,
    way: Way,
) -> Run<Synthesis<Vec<FormulaTest>>> {
    let (mut found, mut unmet) = (Vec::<Vec<FormulaTest>>::new(), None);
    for class in subjects(model.spec, options, aim) {
        let participants = participants(model.spec, options, aim, class);
        let mut builder = Builder {
            product: Product { model, participants: &participants, aim },
            picker: Picker::new(options.seed, 0),
            seed: options.seed,
        };
        match builder.tests(way)? {
            Synthesis::Found(tests) => found.push(tests),
            undecided @ Synthesis::Undecided(_) => unmet = Some(undecided),
            inconsistent => unmet = unmet.or(Some(inconsistent)),
        }
    }
    found.sort_by_key(|tests| tests[0].calls().count());
    Ok(match unmet {
        _ if !found.is_empty() => Synthesis::Found(found.concat()),
        Some(unmet) => unmet,
        None => Synthesis::Inconsistent("no class has what it asks for".to_owned()),
    })
}

struct Builder<'m> {
    product: Product<'m>,
    picker: Picker,
    seed: u64,
}

impl Builder<'_> {
    fn tests(&mut self, way: Way) -> Run<Synthesis<Vec<FormulaTest>>> {
        let Product { model, participants, aim } = self.product;
        if !aim.purpose.can_be_met(|pattern| !aim.readings[pattern].is_empty()) {
            return Ok(Synthesis::Inconsistent(
                "it needs an event that the specification lacks".to_owned(),
            ));
        }
        let least = least_tokens(model.spec);
        let always_fires = |own: &Reading| {
            let is_sure = |&axiom: &AxiomId| {
                model.spec.axioms[axiom].synchronisation.is_none()
                    && guards(model, &least, axiom, (1 << own.given(model)) - 1).is_empty()
            };
            model.spec.methods[own.method].axioms.iter().any(is_sure)
        };
        if !aim.purpose.can_be_met(|pattern| {
            aim.readings[pattern].iter().any(|own| !own.refused || !always_fires(own))
        }) {
            let help = "it needs the refusal of a call that is always allowed; for a wrong result, write one, as in `refused size(n)`";
            return Ok(Synthesis::Inconsistent(help.to_owned()));
        }
        let starts = self.product.starts()?;
        let extra =
            WORK_PER_CALL * starts.first().map_or(0, |start| start.distance.min(2_000)) as u64;
        let mut search = Search::new(self.product, starts, WORK / 20);
        // Most purposes are met at once, and most others are soon proved inconsistent.
        let mut found = self.finish(&mut search)?;
        let is_exhausted = |search: &Search| search.is_exact && search.least_length().is_none();
        let is_proved =
            found.is_none() && (is_exhausted(&search) || proof::is_inconsistent(self.product)?);
        let mut least = None;
        for (is_greedy, work) in [(false, WORK + extra), (true, GREEDY_WORK)] {
            if found.is_none() && !is_proved {
                (search.is_greedy, search.work, least) =
                    (is_greedy, work, search.least_length().filter(|_| is_greedy));
                found = self.finish(&mut search)?;
            }
        }
        let Some((end, test)) = found else {
            let crowds: Vec<_> =
                CROWDS.iter().filter_map(|&more| crowded(model.spec, participants, more)).collect();
            for participants in &crowds {
                let mut wider = Builder {
                    product: Product { model, participants, aim },
                    picker: Picker::new(self.seed, 0),
                    seed: self.seed,
                };
                let mut search = Search::new(wider.product, wider.product.starts()?, 0);
                for is_greedy in [false, true] {
                    (search.is_greedy, search.work) = (is_greedy, CROWDED_WORK);
                    let own = search.least_length().filter(|_| is_greedy);
                    if let Some((end, test)) = wider.finish(&mut search)? {
                        return wider.elaborate(way, end, test, own);
                    }
                }
            }
            let objects = participants
                .parts
                .iter()
                .filter(|part| part.most > 0 && !part.creations.is_empty());
            let objects: Vec<_> = objects
                .map(|part| format!("{} `{}`", part.most, model.spec.classes[part.class].name))
                .collect();
            let objects = if objects.is_empty() {
                "no object".to_owned()
            } else {
                format!("up to {}", objects.join(" and "))
            };
            return Ok(match search.least_length().filter(|_| search.is_exact) {
                _ if (is_proved || is_exhausted(&search)) && !crowds.is_empty() => Synthesis::Undecided(format!(
                    "there is none that creates {objects}, and the search with more objects ran out; if there is one, write out more of its events"
                )),
                _ if is_proved || is_exhausted(&search) => Synthesis::Inconsistent(format!(
                    "the specification allows no such calls, in a test of any length that creates {objects}"
                )),
                Some(length) => Synthesis::Undecided(format!(
                    "none has fewer than {length} calls, and the search of longer ones ran out; if there is one, write out more of its events"
                )),
                None => Synthesis::Undecided(
                    "some conditions are beyond the solver, or have no value; write out more of its events and values"
                        .to_owned(),
                ),
            });
        };
        self.elaborate(way, end, test, least)
    }

    /// The tests of a way, from the first that was found. If that was by a greedy search, none is shorter than `least`.
    fn elaborate(
        &mut self,
        way: Way,
        end: Rc<Point>,
        mut test: FormulaTest,
        least: Option<usize>,
    ) -> Run<Synthesis<Vec<FormulaTest>>> {
        let bound = least.filter(|&least| least < end.node.depth && way == Way::Shortest);
        test.annotations.extend(bound.map(|least| {
            Annotation::Bound(format!("a shorter test may exist, of {least} calls or more"))
        }));
        Ok(Synthesis::Found(match way {
            Way::Shortest => vec![test],
            Way::Random => vec![self.wander(end, test)?],
            Way::Graph => self.graph(end, test)?,
        }))
    }

    /// Goes on with a search until one of its paths has a test.
    fn finish(&mut self, search: &mut Search) -> Run<Option<(Rc<Point>, FormulaTest)>> {
        for _ in 0..FAILURES {
            let Some(end) = search.next_end() else { break };
            for _ in 0..TRIES {
                if let Some(test) = self.ground(&end) {
                    return Ok(Some((end, test)));
                }
            }
            search.is_exact = false;
        }
        Ok(None)
    }

    /// Picks values for a path, and makes its calls on the concrete step.
    fn ground(&mut self, end: &Rc<Point>) -> Option<FormulaTest> {
        let Product { model, participants, aim } = self.product;
        let path = end.node.ground(model, &end.node.store, &[], &mut self.picker)?.0;
        let fates: Vec<Fate> =
            end.path().filter_map(|point| Some(point.before.as_ref()?.1)).collect();
        let mut draft = Situation::new(model, &participants.statics).ok()?;
        for (call, &fate) in path.iter().zip(fates.iter().rev()) {
            let mut full = draft.localised(model, &call.map(|_, value| Some(value.clone())));
            full.arguments.resize(model.spec.methods[call.method].parameters.len(), None);
            let score = |firing: &Firing| {
                let agreeing = firing
                    .arguments
                    .iter()
                    .zip(&full.arguments)
                    .filter(|(a, b)| Some(*a) == b.as_ref());
                2 * agreeing.count()
                    + usize::from(Fate::Fired(firing.fired.first().copied()) == fate)
            };
            let mut made = if let Fate::Fired(_) = fate {
                draft.localised(model, &opened(model, call))
            } else {
                full.clone()
            };
            let mut outcome = draft.try_call(model, &made).ok()?;
            // A wrong result is no refusal to the program, and of a result that it chooses only a few values are tried.
            draft.determined &=
                !matches!(fate, Fate::Refused(given) if given > model.inputs(call.method));
            if !outcome.complete && !call.arguments.iter().any(|value| value.holds_objects()) {
                (made, draft.determined) = (full.clone(), false);
                outcome = draft.try_call(model, &made).ok()?;
            }
            if let Added::Omitted =
                draft.add(model, &made, outcome, &mut self.picker, score).ok()?
            {
                return None;
            }
        }
        draft.finish(model).filter(|test| relations::refines(model, aim, test) == Ok(true))
    }
}
