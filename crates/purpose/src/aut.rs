//! The automaton of a purpose that is an `.aut` file, by the conventions of TGV.
//!
//! A label is a regular expression, `*` is "otherwise", and a state with no `*` stays where it is on an event that it
//! does not list. A test cannot see an internal action, so an edge for one is taken freely.

use pertinent_syntax::aut::{self, Label};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources};

use crate::automaton::{Guard, State};
use crate::{Pattern, Purpose};

#[derive(Clone, Copy)]
enum Meaning {
    Accept,
    Refuse,
    Otherwise,
    Internal,
    Event(usize),
}

impl Purpose {
    pub fn of_aut(
        sources: &Sources,
        file: FileId,
        name: String,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Purpose, Diagnostic> {
        let (written, mut patterns) = (aut::parse(sources, file, warnings)?, Vec::new());
        let meaning = |label: &Label| match label.text.trim() {
            "ACCEPT" | "accept" => Meaning::Accept,
            "REFUSE" | "refuse" => Meaning::Refuse,
            "*" => Meaning::Otherwise,
            "i" | "tau" => Meaning::Internal,
            _ => {
                patterns.push(Pattern::of_label(label));
                Meaning::Event(patterns.len() - 1)
            }
        };
        let meanings: Vec<Meaning> = written.labels.iter().map(meaning).collect();
        let (mut states, mut others) = (vec![State::default(); written.states.len()], Vec::new());
        others.resize(states.len(), Vec::new());
        for transition in &written.transitions {
            let (from, to) = (transition.from as usize, transition.to as usize);
            match meanings[transition.label as usize] {
                Meaning::Accept => states[from].accepts = true,
                Meaning::Refuse => states[from].refuses = true,
                Meaning::Otherwise => others[from].push(to),
                Meaning::Internal => states[from].edges.push((Guard::Silent, to)),
                Meaning::Event(pattern) => states[from].edges.push((Guard::Event(pattern), to)),
            }
        }
        for (at, (state, others)) in states.iter_mut().zip(others).enumerate() {
            let listed: Vec<usize> =
                state.edges.iter().filter_map(|(guard, _)| guard.event()).collect();
            let targets = if others.is_empty() { vec![at] } else { others };
            state.edges.extend(targets.into_iter().map(|to| (Guard::NoneOf(listed.clone()), to)));
        }
        let Some(accept) = meanings.iter().position(|meaning| matches!(meaning, Meaning::Accept))
        else {
            let error = Diagnostic::new(
                Code::Syntax,
                written.states.first().copied(),
                "this purpose has no ACCEPT",
            );
            return Err(
                error.help("mark the state where it is met with a loop, as in `(2, ACCEPT, 2)`")
            );
        };
        Ok(Purpose::new(name, sources.lines_of(written.labels[accept].span), patterns, states, 0))
    }
}
