//! Finds the tests for a purpose, or says why there are none.
//!
//! The cheap things are tried first. A quick search meets most purposes, and a proof settles most
//! of the others. Then come a long search for a shortest test, a greedy search, and searches with
//! more objects. A purpose is *inconsistent* only if that is proved, and otherwise *undecided*.

mod graph;
mod ground;
mod random;

use std::rc::Rc;

use pertinent_analysis::{Participants, guards, least_tokens};
use pertinent_purpose::{Synthesis, Way};
use pertinent_semantics::{FormulaTest, Model, Picker, Run};
use pertinent_spec::{AxiomId, Spec};
use pertinent_syntax::suite::Annotation;
use tracing::debug;

use super::class_purpose::CallPattern;
use super::participants::{classes_concerned, participants_for, with_more_objects};
use super::search::{Product, ProductNode, ProductSearch};
use super::{ClassPurpose, proof};
use crate::SelectionOptions;

/// The work of the search for a shortest test, and more for each call that the purpose itself
/// needs, up to a limit. Its cost grows exponentially with the other calls that a test needs, so
/// further work is better spent on the greedy search.
const WORK: u64 = 1_000_000;
const WORK_PER_CALL: u64 = 20_000;
const CALLS_COUNTED: usize = 2_000;

/// The work of the quick search, which is what an inconsistent purpose wastes before its proof.
const QUICK_WORK: u64 = WORK / 20;

/// The work of the greedy search. It is the last chance for a distant end, so it gets the most, and
/// it sets how long a user waits for "undecided".
const GREEDY_WORK: u64 = 6_000_000;

/// The further objects of each class that is passed, in the last searches. Each object adds moves
/// to every state, so few are tried before many.
const FURTHER_OBJECTS: [usize; 3] = [1, 4, 30];

/// The work of each of those searches. There are six, which together get less than the greedy one.
const FURTHER_OBJECTS_WORK: u64 = 400_000;

/// The work for going on from some node to the end of a purpose that is known to be consistent. It
/// is spent many times, and a failure only loses one detour or one step of a graph.
const FINISHING_WORK: u64 = 40_000;

/// The choices of values for one path. They fail only where the program has a choice or the solver
/// is not exact, so a path that fails a few times is given up for the next.
const CHOICES_PER_PATH: usize = 4;

/// The paths that may fail to get values before a search stops. Picking values is not counted as
/// work, so it needs this bound.
const FAILED_PATHS: usize = 50;

/// The tests for each class that the purpose is about and that has any. The class with the shortest
/// test comes first.
pub(super) fn tests(
    model: &Model,
    options: &SelectionOptions,
    purpose: &ClassPurpose,
    way: Way,
) -> Run<Synthesis<Vec<FormulaTest>>> {
    let mut tests_by_class: Vec<Vec<FormulaTest>> = Vec::new();
    let mut failure = None;
    for class in classes_concerned(model.spec, options, purpose) {
        let participants = participants_for(model.spec, options, purpose, class);
        let product = Product { model, participants: &participants, purpose };
        // The purpose is inconsistent only if it is so for every class.
        match Synthesiser::new(product, options.seed).synthesise(way)? {
            Synthesis::Found(tests) => tests_by_class.push(tests),
            undecided @ Synthesis::Undecided(_) => failure = Some(undecided),
            inconsistent => failure = failure.or(Some(inconsistent)),
        }
    }

    if tests_by_class.is_empty() {
        let no_class = || Synthesis::Inconsistent("no class has what it asks for".to_owned());
        return Ok(failure.unwrap_or_else(no_class));
    }
    tests_by_class.sort_by_key(|tests| tests[0].calls().count());
    Ok(Synthesis::Found(tests_by_class.concat()))
}

/// A test that refines the purpose.
struct Solution {
    /// The node of the search at which the test's path ends.
    end: Rc<ProductNode>,
    test: FormulaTest,
    /// If a greedy search found it, a number of calls that no test is shorter than.
    least_length: Option<usize>,
}

/// Finds the tests of one class for a purpose.
struct Synthesiser<'m> {
    product: Product<'m>,
    picker: Picker,
    seed: u64,
}

impl<'m> Synthesiser<'m> {
    fn new(product: Product<'m>, seed: u64) -> Self {
        Synthesiser { product, picker: Picker::new(seed, 0), seed }
    }

    fn synthesise(&mut self, way: Way) -> Run<Synthesis<Vec<FormulaTest>>> {
        let Product { model, participants, purpose } = self.product;
        let name = &purpose.automaton.name;
        if let Some(reason) = plain_inconsistency(model, purpose) {
            return Ok(Synthesis::Inconsistent(reason.to_owned()));
        }

        let starts = self.product.starts()?;
        let purpose_calls = starts.first().map_or(0, |start| start.distance.min(CALLS_COUNTED));
        let mut search = ProductSearch::new(self.product, starts, QUICK_WORK);
        if let Some(solution) = self.next_solution(&mut search) {
            return self.tests_from(solution, way);
        }

        let is_proved = search.is_exhausted() || proof::is_inconsistent(self.product)?;
        debug!(name, proved_inconsistent = is_proved, "the quick search found no test");
        let work = WORK + WORK_PER_CALL * purpose_calls as u64;
        if !is_proved && let Some(solution) = self.search_in_full(&mut search, work, GREEDY_WORK) {
            return self.tests_from(solution, way);
        }

        let mut could_use_more_objects = false;
        for further in FURTHER_OBJECTS {
            let Some(participants) = with_more_objects(model.spec, participants, further) else {
                continue;
            };
            could_use_more_objects = true;
            debug!(name, further, "searching with more objects");
            let product = Product { model, participants: &participants, purpose };
            let mut wider = Synthesiser::new(product, self.seed);
            let mut search = ProductSearch::new(product, product.starts()?, 0);
            let work = FURTHER_OBJECTS_WORK;
            if let Some(solution) = wider.search_in_full(&mut search, work, work) {
                return wider.tests_from(solution, way);
            }
        }

        if !is_proved && !search.is_exhausted() {
            return Ok(Synthesis::Undecided(why_undecided(&search)));
        }
        let objects = describe_objects(model.spec, participants);
        Ok(if could_use_more_objects {
            Synthesis::Undecided(format!(
                "there is none that creates {objects}, and the search with more objects ran out; \
                 if there is one, write out more of its events"
            ))
        } else {
            Synthesis::Inconsistent(format!(
                "the specification allows no such calls, in a test of any length that creates \
                 {objects}"
            ))
        })
    }

    /// Goes on with a search for a shortest test, and then greedily.
    fn search_in_full(
        &mut self,
        search: &mut ProductSearch,
        work: u64,
        greedy_work: u64,
    ) -> Option<Solution> {
        search.work = work;
        if let Some(solution) = self.next_solution(search) {
            return Some(solution);
        }

        let least_length = search.least_length();
        debug!(least_length, "the search for a shortest test ran out, and turns greedy");
        search.turn_greedy();
        search.work = greedy_work;
        Some(Solution { least_length, ..self.next_solution(search)? })
    }

    /// Goes on with a search until one of its paths gets values that make a test.
    fn next_solution(&mut self, search: &mut ProductSearch) -> Option<Solution> {
        for _ in 0..FAILED_PATHS {
            let end = search.next_end()?;
            for _ in 0..CHOICES_PER_PATH {
                if let Some(test) = ground::test_along(self.product, &end, &mut self.picker) {
                    return Some(Solution { end, test, least_length: None });
                }
            }
            // Other values might have worked, so a failed search no longer proves anything.
            search.is_exact = false;
        }
        None
    }

    /// The tests that a way of synthesis asks for, from the first that was found.
    fn tests_from(&mut self, solution: Solution, way: Way) -> Run<Synthesis<Vec<FormulaTest>>> {
        let tests = match way {
            Way::Shortest => {
                let Solution { end, mut test, least_length } = solution;
                if let Some(least) = least_length
                    && least < end.system.depth
                {
                    let bound = format!("a shorter test may exist, of {least} calls or more");
                    test.annotations.push(Annotation::Bound(bound));
                }
                vec![test]
            }
            Way::Random => vec![self.with_detours(solution)],
            Way::Graph => self.through_every_step(solution)?,
        };
        Ok(Synthesis::Found(tests))
    }
}

/// Why no test can meet a purpose, if that shows without a search.
fn plain_inconsistency(model: &Model, purpose: &ClassPurpose) -> Option<&'static str> {
    if !purpose.automaton.can_be_met(|pattern| !purpose.call_patterns[pattern].is_empty()) {
        return Some("it needs an event that the specification lacks");
    }

    let least = least_tokens(model.spec);
    let can_match =
        |pattern: &CallPattern| !pattern.refused || !always_fires(model, &least, pattern);
    if !purpose.automaton.can_be_met(|pattern| purpose.call_patterns[pattern].iter().any(can_match))
    {
        return Some(
            "it needs the refusal of a call that is always allowed; for a wrong result, write one, \
             as in `refused size(n)`",
        );
    }
    None
}

/// Has the method of a pattern an axiom that nothing can stop, with the arguments that it gives?
fn always_fires(model: &Model, least_tokens: &[usize], pattern: &CallPattern) -> bool {
    let given = (1 << pattern.given_arguments(model)) - 1;
    let cannot_fail = |&axiom: &AxiomId| {
        model.spec.axioms[axiom].synchronisation.is_none()
            && guards(model, least_tokens, axiom, given).is_empty()
    };
    model.spec.methods[pattern.method].axioms.iter().any(cannot_fail)
}

/// What a search that has found nothing, and is not exhausted, can tell the user.
fn why_undecided(search: &ProductSearch) -> String {
    match search.least_length() {
        Some(length) if search.is_exact => format!(
            "none has fewer than {length} calls, and the search of longer ones ran out; if there \
             is one, write out more of its events"
        ),
        _ => "some conditions are beyond the solver, or have no value; write out more of its \
              events and values"
            .to_owned(),
    }
}

/// The objects that a test may create, as in "up to 1 `Desk` and 2 `Book`".
fn describe_objects(spec: &Spec, participants: &Participants) -> String {
    let mut counts = Vec::new();
    for participant in &participants.classes {
        if participant.most_objects > 0 && !participant.creations.is_empty() {
            let class = &spec.classes[participant.class].name;
            counts.push(format!("{} `{class}`", participant.most_objects));
        }
    }
    if counts.is_empty() {
        "no object".to_owned()
    } else {
        format!("up to {}", counts.join(" and "))
    }
}
