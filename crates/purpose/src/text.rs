//! The automaton of a purpose that is written as text, by Thompson's construction.

use pertinent_syntax::purpose::{PurposeExpr, parse};
use pertinent_syntax::{Code, Diagnostic, Sources, Span};

use crate::automaton::{Guard, INITIAL, PurposeState};
use crate::{Pattern, Purpose};

/// How many edges an automaton may have. Counted repetitions are written out, so a few nested
/// counts could otherwise fill the memory.
const MOST_EDGES: usize = 200_000;

impl Purpose {
    /// Reads the purpose that is written at `span`.
    pub fn of_text(sources: &Sources, span: Span) -> Result<Purpose, Diagnostic> {
        let written = parse(sources, span)?;
        let patterns = written.events.into_iter().map(Pattern::new).collect::<Result<_, _>>()?;

        let mut builder = AutomatonBuilder { states: vec![PurposeState::default()], edge_count: 0 };
        let Ok(end) = builder.add(INITIAL, &written.sequence) else {
            let message =
                format!("written out, this purpose passes the limit of {MOST_EDGES} steps");
            return Err(Diagnostic::new(Code::Limit, span, message).help("use smaller counts"));
        };
        builder.states[end].accepts = true;

        let mut purpose = Purpose::new(written.line, span, patterns, builder.states);
        purpose.avoided = written.avoided;
        Ok(purpose)
    }
}

/// The automaton has more than [`MOST_EDGES`] edges.
struct TooLarge;

/// An automaton under construction. A state is named by its index.
struct AutomatonBuilder {
    states: Vec<PurposeState>,
    edge_count: usize,
}

impl AutomatonBuilder {
    fn connect(&mut self, from: usize, guard: Guard, to: usize) -> Result<(), TooLarge> {
        self.states[from].edges.push((guard, to));
        self.edge_count += 1;
        if self.edge_count > MOST_EDGES { Err(TooLarge) } else { Ok(()) }
    }

    /// Adds an edge to a new state, and returns that state.
    fn extend(&mut self, from: usize, guard: Guard) -> Result<usize, TooLarge> {
        let new_state = self.states.len();
        self.states.push(PurposeState::default());
        self.connect(from, guard, new_state)?;
        Ok(new_state)
    }

    /// Adds a sequence after a state, and returns the state at its end, which has no edges yet.
    fn add(&mut self, from: usize, sequence: &PurposeExpr) -> Result<usize, TooLarge> {
        match sequence {
            PurposeExpr::Event(pattern) => self.extend(from, Guard::Event(*pattern)),
            PurposeExpr::NoneOf(patterns) => self.extend(from, Guard::NoneOf(patterns.clone())),
            PurposeExpr::Then(parts) => {
                parts.iter().try_fold(from, |end, part| self.add(end, part))
            }
            PurposeExpr::Either(alternatives) => self.add_alternatives(from, alternatives),
            PurposeExpr::Repeat(body, least, most) => {
                let mut end = from;
                for _ in 0..*least {
                    end = self.add(end, body)?;
                }
                match most {
                    Some(most) => self.add_optional(end, body, most.saturating_sub(*least)),
                    None => self.add_loop(end, body),
                }
            }
        }
    }

    fn add_alternatives(
        &mut self,
        from: usize,
        alternatives: &[PurposeExpr],
    ) -> Result<usize, TooLarge> {
        let Some((first, others)) = alternatives.split_first() else { return Ok(from) };
        let end_of_first = self.add(from, first)?;
        let end = self.extend(end_of_first, Guard::Silent)?;
        for alternative in others {
            let end_of_alternative = self.add(from, alternative)?;
            self.connect(end_of_alternative, Guard::Silent, end)?;
        }
        Ok(end)
    }

    /// Adds up to `count` repetitions. After each, a silent edge skips the rest.
    fn add_optional(
        &mut self,
        from: usize,
        body: &PurposeExpr,
        count: usize,
    ) -> Result<usize, TooLarge> {
        let end = self.extend(from, Guard::Silent)?;
        let mut last = from;
        for _ in 0..count {
            last = self.add(last, body)?;
            self.connect(last, Guard::Silent, end)?;
        }
        Ok(end)
    }

    /// Adds any number of repetitions.
    fn add_loop(&mut self, from: usize, body: &PurposeExpr) -> Result<usize, TooLarge> {
        // The loop returns to a state of its own, since `from` may have edges for other
        // alternatives.
        let start = self.extend(from, Guard::Silent)?;
        let end_of_body = self.add(start, body)?;
        self.connect(end_of_body, Guard::Silent, start)?;
        self.extend(start, Guard::Silent)
    }
}
