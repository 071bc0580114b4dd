//! Runs tests on simulated programs, which delay and choose at random as far as their model allows.

use std::collections::VecDeque;

use pertinent_purpose::{Synthesis, Way};
use pertinent_reactive::cover::{TourCriterion, cover};
use pertinent_reactive::{Budget, Ending, Heard, RunningProgram, Wait, run};

use crate::random::{Dice, Model};
use crate::{cases, synthesiser};

/// A program that follows a model. Once it has read an input that its state does not list, it
/// writes nonsense, as the specification allows.
struct Simulated<'m> {
    model: &'m Model,
    state: usize,
    unread: VecDeque<String>,
    dice: Dice,
}

impl<'m> Simulated<'m> {
    fn new(model: &'m Model, seed: u64) -> Self {
        Simulated { model, state: 0, unread: VecDeque::new(), dice: Dice::new(seed) }
    }
}

impl RunningProgram for Simulated<'_> {
    fn send(&mut self, line: &str) {
        self.unread.push_back(format!("?{line}"));
    }

    fn listen(&mut self, wait: Wait) -> Heard {
        if wait == Wait::Short && self.dice.below(2) == 0 {
            return Heard::Silence;
        }
        loop {
            let input = self.unread.front().map(String::as_str);
            if input.is_none() && self.model.is_quiet(self.state) && self.dice.below(2) == 0 {
                return Heard::Silence;
            }
            let near = self.model.closure([self.state].into());
            if input.is_some_and(|input| self.model.after(&near, input).is_empty()) {
                return Heard::Line("nonsense".to_owned());
            }
            let is_possible =
                |&(label, _): &(&str, usize)| !label.starts_with('?') || Some(label) == input;
            let moves: Vec<_> = self.model.moves(self.state).filter(is_possible).collect();
            if moves.is_empty() {
                return Heard::Silence;
            }
            let label;
            (label, self.state) = self.dice.pick(&moves);
            match label.split_at(1) {
                ("!", line) => return Heard::Line(line.to_owned()),
                ("?", _) => _ = self.unread.pop_front(),
                _ => {}
            }
        }
    }

    fn hang_up(&mut self) -> Heard {
        Heard::Silence
    }
}

#[test]
fn a_specification_that_runs_as_its_own_program_never_fails() {
    let mut passes = 0;
    for (seed, model, purpose) in cases(5_000) {
        let system = model.system();
        let reference = synthesiser(&system);
        let mut tests = Vec::new();
        for tour in cover(&system, TourCriterion::Switch(0), Budget::DEFAULT).tours {
            tests.push((tour.test, None));
        }
        for way in [Way::Shortest, Way::Random, Way::Graph] {
            if let Synthesis::Found(test) = reference.test(&purpose, way, seed) {
                tests.push((test, Some(&purpose)));
            }
        }

        let mut program_seeds = seed << 16..;
        for (test, purpose) in tests {
            let start = || Ok(Simulated::new(&model, program_seeds.next().unwrap()));
            let outcome = run(reference, &test, purpose, start).unwrap();
            assert!(
                !matches!(outcome.ending, Ending::Fail(_)),
                "seed {seed}: {model:?} {outcome:?}"
            );
            if outcome.ending == Ending::Pass {
                passes += 1;
            }
        }
    }
    assert!(passes > 7_500, "{passes}");
}

#[test]
fn covering_the_transitions_finds_each_wrong_or_missing_output() {
    let model = Model(vec![
        (0, "?a", 1),
        (0, "?b", 0),
        (1, "!x", 2),
        (2, "?a", 3),
        (2, "?b", 4),
        (3, "!y", 4),
        (4, "i", 5),
        (5, "!x", 0),
    ]);
    let system = model.system();
    let tours = cover(&system, TourCriterion::Switch(0), Budget::DEFAULT).tours;
    for (transition, wrong_label) in
        [(2, "!y"), (2, "i"), (5, "!x"), (5, "?b"), (7, "!y"), (7, "i")]
    {
        let mut mutant = model.clone();
        mutant.0[transition].1 = wrong_label;
        let mut outcomes = tours.iter().map(|tour| {
            run(synthesiser(&system), &tour.test, None, || Ok(Simulated::new(&mutant, 0)))
        });
        assert!(
            outcomes.any(|outcome| matches!(outcome.unwrap().ending, Ending::Fail(_))),
            "{mutant:?}"
        );
    }
}
