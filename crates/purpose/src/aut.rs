//! The automaton of a purpose that is an `.aut` file, by the conventions of TGV.
//!
//! A label is a regular expression, and `*` means "otherwise". A state with no `*` stays where it
//! is on an event that it does not list. A test cannot see an internal action, so an edge for one
//! is taken freely.

use pertinent_syntax::aut::{self, Automaton, WrittenLabel};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources};

use crate::automaton::{Guard, PurposeState};
use crate::{Pattern, Purpose};

/// What a label of the file says about the transitions that carry it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LabelMeaning {
    /// The purpose is met in the state that the transition leaves.
    Accept,
    /// A test is cut in the state that the transition leaves.
    Refuse,
    /// The transition takes each event that no other transition of its state takes.
    Otherwise,
    Internal,
    /// The transition takes the events that match the pattern with this index.
    Event(usize),
}

impl Purpose {
    /// Reads a purpose from an `.aut` file. Suites will refer to it by `name`.
    pub fn of_aut(
        sources: &Sources,
        file: FileId,
        name: String,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Purpose, Diagnostic> {
        let automaton = aut::parse(sources, file, warnings)?;
        let mut patterns = Vec::new();
        let meanings: Vec<LabelMeaning> =
            automaton.labels.iter().map(|label| read_label(label, &mut patterns)).collect();

        let Some(accept) = meanings.iter().position(|&meaning| meaning == LabelMeaning::Accept)
        else {
            let first_state = automaton.states.first().copied();
            return Err(Diagnostic::new(Code::Syntax, first_state, "this purpose has no ACCEPT")
                .help("mark the state where it is met with a loop, as in `(2, ACCEPT, 2)`"));
        };

        let span = sources.lines_of(automaton.labels[accept].span);
        Ok(Purpose::new(name, span, patterns, states(&automaton, &meanings)))
    }
}

/// The meaning of a label. If it stands for events, its pattern is added to `patterns`.
fn read_label(label: &WrittenLabel, patterns: &mut Vec<Pattern>) -> LabelMeaning {
    match label.text.trim() {
        "ACCEPT" | "accept" => LabelMeaning::Accept,
        "REFUSE" | "refuse" => LabelMeaning::Refuse,
        "*" => LabelMeaning::Otherwise,
        "i" | "tau" => LabelMeaning::Internal,
        _ => {
            patterns.push(Pattern::of_label(label));
            LabelMeaning::Event(patterns.len() - 1)
        }
    }
}

/// The states of the purpose, given the meaning of each of the file's labels.
fn states(automaton: &Automaton, meanings: &[LabelMeaning]) -> Vec<PurposeState> {
    let mut states = vec![PurposeState::default(); automaton.states.len()];
    let mut otherwise_targets = vec![Vec::new(); states.len()];
    for transition in &automaton.transitions {
        let from = transition.from as usize;
        let to = transition.to as usize;
        match meanings[transition.label as usize] {
            LabelMeaning::Accept => states[from].accepts = true,
            LabelMeaning::Refuse => states[from].refuses = true,
            LabelMeaning::Otherwise => otherwise_targets[from].push(to),
            LabelMeaning::Internal => states[from].edges.push((Guard::Silent, to)),
            LabelMeaning::Event(pattern) => states[from].edges.push((Guard::Event(pattern), to)),
        }
    }

    // What "otherwise" excludes is known only once a state has all of its other edges.
    for (index, (state, mut targets)) in states.iter_mut().zip(otherwise_targets).enumerate() {
        let listed: Vec<usize> =
            state.edges.iter().filter_map(|(guard, _)| guard.pattern()).collect();
        if targets.is_empty() {
            targets.push(index);
        }
        for target in targets {
            state.edges.push((Guard::NoneOf(listed.clone()), target));
        }
    }
    states
}
