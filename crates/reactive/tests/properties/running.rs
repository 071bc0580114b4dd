//! Runs tests on simulated programs, which are as slow and as wilful as their model lets them be.

use std::collections::VecDeque;

use pertinent_purpose::{Synthesis, Way};
use pertinent_reactive::cover::{Criterion, cover};
use pertinent_reactive::{Budget, Ending, Heard, Subject, Wait, run};

use crate::random::{Dice, Model};
use crate::{cases, synthesiser};

/// It follows a model, and does anything at all once it has read an input that its state does not list.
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

impl Subject for Simulated<'_> {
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
        let tours = cover(&system, Criterion::Switch(0), Budget::DEFAULT)
            .tours
            .into_iter()
            .map(|tour| (tour.test, None));
        let synthesised = [Way::Shortest, Way::Random, Way::Graph].map(|way| {
            match reference.test(&purpose, way, seed) {
                Synthesis::Found(test) => Some((test, Some(&purpose))),
                _ => None,
            }
        });
        let mut starts = seed << 16..;
        for (test, purpose) in tours.chain(synthesised.into_iter().flatten()) {
            let outcome = run(reference, &test, purpose, || {
                Ok(Simulated::new(&model, starts.next().unwrap()))
            })
            .unwrap();
            assert!(
                !matches!(outcome.ending, Ending::Fail(_)),
                "seed {seed}: {model:?} {outcome:?}"
            );
            passes += usize::from(outcome.ending == Ending::Pass);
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
    let tours = cover(&system, Criterion::Switch(0), Budget::DEFAULT).tours;
    for (at, wrong) in [(2, "!y"), (2, "i"), (5, "!x"), (5, "?b"), (7, "!y"), (7, "i")] {
        let mut mutant = model.clone();
        mutant.0[at].1 = wrong;
        let mut outcomes = tours.iter().map(|tour| {
            run(synthesiser(&system), &tour.test, None, || Ok(Simulated::new(&mutant, 0)))
        });
        assert!(
            outcomes.any(|outcome| matches!(outcome.unwrap().ending, Ending::Fail(_))),
            "{mutant:?}"
        );
    }
}
