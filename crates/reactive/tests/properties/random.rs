//! Small random systems, purposes and traces, and a naive account of a system to hold the real one against.

use std::collections::BTreeSet;

use pertinent_purpose::Purpose;
use pertinent_reactive::{Conventions, SILENCE, System};
use pertinent_syntax::{Sources, aut};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub const EVENTS: [&str; 5] = ["?a", "?b", "!x", "!y", SILENCE];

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
        let (states, labels) = (1 + self.below(5), ["?a", "?b", "?a", "?b", "!x", "!y", "i"]);
        Model(
            (0..2 + self.below(10))
                .map(|_| (self.below(states), self.pick(&labels), self.below(states)))
                .collect(),
        )
    }

    pub fn purpose(&mut self) -> Purpose {
        let mut text = self.pick(&["", "", "^ "]).to_owned();
        for at in 0..1 + self.below(3) {
            text += if at == 0 { "" } else { self.pick(&[" ... ", " . "]) };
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

/// Transitions, from state 0.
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
        System::new(automaton, &Conventions::default(), &mut Vec::new()).unwrap()
    }

    pub fn moves(&self, state: usize) -> impl Iterator<Item = (&'static str, usize)> {
        self.0.iter().filter(move |own| own.0 == state).map(|&(_, label, to)| (label, to))
    }

    fn image(&self, states: &BTreeSet<usize>, label: &str) -> BTreeSet<usize> {
        states
            .iter()
            .flat_map(|&state| self.moves(state))
            .filter(|own| own.0 == label)
            .map(|own| own.1)
            .collect()
    }

    pub fn closure(&self, states: BTreeSet<usize>) -> BTreeSet<usize> {
        (0..self.0.len()).fold(states, |states, _| &states | &self.image(&states, "i"))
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
        !trace
            .iter()
            .fold(self.closure([0].into()), |states, event| self.after(&states, event))
            .is_empty()
    }
}

/// Every sequence of up to so many events, shortest first.
pub fn sequences(longest: u32) -> Vec<Vec<&'static str>> {
    let digits = |length, number: usize| {
        (0..length).map(|at| EVENTS[number / EVENTS.len().pow(at) % EVENTS.len()]).collect()
    };
    (0..=longest)
        .flat_map(|length| (0..EVENTS.len().pow(length)).map(move |number| digits(length, number)))
        .collect()
}
