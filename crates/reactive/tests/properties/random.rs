//! Small random systems and purposes, and a naive implementation of a system to compare the real
//! one with.

use std::collections::BTreeSet;

use pertinent_purpose::Purpose;
use pertinent_reactive::{LabelConventions, SILENCE, System};
use pertinent_syntax::{Sources, aut};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub const EVENTS: [&str; 5] = ["?a", "?b", "!x", "!y", SILENCE];

/// A seeded source of random choices.
pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn model(&mut self) -> Model {
        // Inputs are listed twice, so that many states wait for one.
        let labels = ["?a", "?b", "?a", "?b", "!x", "!y", "i"];
        let state_count = 1 + self.below(5);
        let mut transitions = Vec::new();
        for _ in 0..2 + self.below(10) {
            transitions.push((
                self.below(state_count),
                self.pick(&labels),
                self.below(state_count),
            ));
        }
        Model(transitions)
    }

    pub fn purpose(&mut self) -> Purpose {
        let mut text = self.pick(&["", "", "^ "]).to_owned();
        for index in 0..1 + self.below(3) {
            if index > 0 {
                text += self.pick(&[" ... ", " . "]);
            }
            text +=
                self.pick(&["?a", "?b", "!x", "!y", "(?a | !y)", "_", "(not !x)", "?b+", SILENCE]);
        }
        text += self.pick(&["", "", "", " avoid !y", " avoid ?b"]);
        purpose(&text)
    }
}

pub fn purpose(text: &str) -> Purpose {
    let mut sources = Sources::default();
    let file = sources.add("purpose", text);
    Purpose::of_text(&sources, sources.whole(file)).unwrap()
}

/// A system as a plain list of transitions, each a state, a label and the next state. It starts in
/// state 0.
#[derive(Clone, Debug)]
pub struct Model(pub Vec<(usize, &'static str, usize)>);

impl Model {
    pub fn system(&self) -> System {
        let lines: String = self
            .0
            .iter()
            .map(|(from, label, to)| format!("({from}, \"{label}\", {to})\n"))
            .collect();
        let mut sources = Sources::default();
        let file = sources.add("model.aut", &format!("des (0, {}, 9)\n{lines}", self.0.len()));
        let automaton = aut::parse(&sources, file, &mut Vec::new()).unwrap();
        System::new(automaton, &LabelConventions::default(), &mut Vec::new()).unwrap()
    }

    pub fn moves(&self, state: usize) -> impl Iterator<Item = (&'static str, usize)> {
        let leaving = self.0.iter().filter(move |&&(from, ..)| from == state);
        leaving.map(|&(_, label, to)| (label, to))
    }

    /// The states that one transition with this label leads to.
    fn image(&self, states: &BTreeSet<usize>, wanted: &str) -> BTreeSet<usize> {
        states
            .iter()
            .flat_map(|&state| self.moves(state))
            .filter(|&(label, _)| label == wanted)
            .map(|(_, to)| to)
            .collect()
    }

    /// The states, and all that internal actions lead to from them.
    pub fn closure(&self, mut states: BTreeSet<usize>) -> BTreeSet<usize> {
        for _ in 0..self.0.len() {
            states.extend(self.image(&states, "i"));
        }
        states
    }

    /// The states that any transitions lead to from the start.
    pub fn reachable(&self) -> BTreeSet<usize> {
        let mut states = BTreeSet::from([0]);
        for _ in 0..self.0.len() {
            for &(from, _, to) in &self.0 {
                if states.contains(&from) {
                    states.insert(to);
                }
            }
        }
        states
    }

    pub fn is_quiet(&self, state: usize) -> bool {
        self.moves(state).all(|(label, _)| label.starts_with('?'))
            || self.closure(self.image(&[state].into(), "i")).contains(&state)
    }

    pub fn after(&self, states: &BTreeSet<usize>, event: &str) -> BTreeSet<usize> {
        let quiet = || states.iter().copied().filter(|&state| self.is_quiet(state)).collect();
        self.closure(if event == SILENCE { quiet() } else { self.image(states, event) })
    }

    pub fn has(&self, trace: &[&str]) -> bool {
        let mut states = self.closure([0].into());
        for event in trace {
            states = self.after(&states, event);
        }
        !states.is_empty()
    }
}

/// Every sequence of up to so many events, shortest first.
pub fn sequences(longest: u32) -> Vec<Vec<&'static str>> {
    let mut sequences = Vec::new();
    for length in 0..=longest {
        // Each sequence is a number, with the events as its digits.
        for number in 0..EVENTS.len().pow(length) {
            let digit = |place| EVENTS[number / EVENTS.len().pow(place) % EVENTS.len()];
            sequences.push((0..length).map(digit).collect());
        }
    }
    sequences
}
