//! The automaton of a purpose that is written as text, by Thompson's construction.

use pertinent_syntax::purpose::{Sequence, parse};
use pertinent_syntax::{Code, Diagnostic, Sources, Span};

use crate::automaton::{Guard, State};
use crate::{Pattern, Purpose};

/// States and edges, once counted repetitions are written out.
const SIZE: usize = 200_000;

#[derive(Default)]
struct Builder {
    states: Vec<State>,
    size: usize,
}

impl Builder {
    fn edge(&mut self, from: usize, guard: Guard, to: Option<usize>) -> Option<usize> {
        let to = to.unwrap_or_else(|| {
            self.states.push(State::default());
            self.states.len() - 1
        });
        self.states[from].edges.push((guard, to));
        self.size += 1;
        (self.size <= SIZE).then_some(to)
    }

    /// Adds a sequence after a state, and returns the state at its end, which has no edges yet.
    fn add(&mut self, from: usize, sequence: &Sequence) -> Option<usize> {
        match sequence {
            Sequence::Event(pattern) => self.edge(from, Guard::Event(*pattern), None),
            Sequence::NoneOf(patterns) => self.edge(from, Guard::NoneOf(patterns.clone()), None),
            Sequence::Then(items) => items.iter().try_fold(from, |at, item| self.add(at, item)),
            Sequence::Either(items) => items.iter().try_fold(None, |end, item| {
                let last = self.add(from, item)?;
                self.edge(last, Guard::Silent, end).map(Some)
            })?,
            Sequence::Repeat(inner, least, most) => {
                let mut at = (0..*least).try_fold(from, |at, _| self.add(at, inner))?;
                if most.is_none() {
                    at = self.edge(at, Guard::Silent, None)?;
                    let last = self.add(at, inner)?;
                    self.edge(last, Guard::Silent, Some(at))?;
                }
                let end = self.edge(at, Guard::Silent, None)?;
                for _ in *least..most.unwrap_or(0) {
                    at = self.add(at, inner)?;
                    self.edge(at, Guard::Silent, Some(end))?;
                }
                Some(end)
            }
        }
    }
}

impl Purpose {
    pub fn of_text(sources: &Sources, span: Span) -> Result<Purpose, Diagnostic> {
        let written = parse(sources, span)?;
        let patterns = written.events.into_iter().map(Pattern::new).collect::<Result<_, _>>()?;
        let mut builder = Builder { states: vec![State::default()], size: 0 };
        let end = builder.add(0, &written.sequence).ok_or_else(|| {
            Diagnostic::new(
                Code::Limit,
                span,
                format!("written out, this purpose passes the limit of {SIZE} steps"),
            )
            .help("use smaller counts")
        })?;
        builder.states[end].accepts = true;
        let mut purpose = Purpose::new(written.line, span, patterns, builder.states, 0);
        purpose.avoided = written.avoided;
        Ok(purpose)
    }
}
