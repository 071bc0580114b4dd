//! Test cases as `.aut` files, by the conventions of TESTOR.
//!
//! `:PASS:` and `:INCONCLUSIVE:` mark states, and an output that is not listed fails. Labels are written as the
//! specification has them. The `; INPUT` or `; OUTPUT` that other tools add is dropped on reading.

use std::io::{self, Write};

use pertinent_syntax::aut::{self, transition_span};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use crate::sets::{Sets, Spent};
use crate::synthesis::Synthesiser;
use crate::test::{Mark, Step, Test};

pub const PASS: &str = ":PASS:";
const INCONCLUSIVE: &str = ":INCONCLUSIVE:";
const FAIL: &str = ":FAIL:";

impl Synthesiser<'_> {
    /// A trace that conforms, with an inconclusive branch for all else that a right program may show.
    pub fn completed(&self, trace: Test) -> Result<Test, Diagnostic> {
        if trace.is_complete {
            Ok(trace)
        } else {
            self.with_branches(&trace).map_err(|spent| self.spent(spent))
        }
    }

    fn with_branches(&self, trace: &Test) -> Result<Test, Spent> {
        let (system, mut sets) = (self.system, Sets::new(self.system, self.budget));
        let (mut test, mut set, aside, mut is_needed) =
            (Test::graph(), sets.initial()?, trace.nodes().end, false);
        for step in trace.nodes().flat_map(|node| trace.steps(node)) {
            let own = system.label(&step.label);
            let is_sent = own.is_some_and(|own| system.is_input(own));
            let mut others = sets.observable(set);
            others.retain(|&other| Some(other) != own && !(is_sent && other == system.silence()));
            is_needed |= !others.is_empty();
            let others = others
                .into_iter()
                .map(|other| Step { label: system.text(other).clone(), to: aside });
            test.add(Mark::Open, [step.clone()].into_iter().chain(others));
            set = own.map(|own| sets.after(set, own)).transpose()?.flatten().unwrap_or(set);
        }
        test.add(Mark::Pass, []);
        if is_needed {
            test.add(Mark::Inconclusive, []);
        }
        Ok(test)
    }
}

/// Writes a complete test.
pub fn write(test: &Test, out: &mut dyn Write) -> io::Result<()> {
    let lines = test
        .nodes()
        .map(|node| test.steps(node).len() + usize::from(test.mark(node) != Mark::Open));
    writeln!(out, "des (0, {}, {})", lines.sum::<usize>(), test.nodes().len())?;
    for node in test.nodes() {
        test.steps(node)
            .iter()
            .try_for_each(|Step { label, to }| writeln!(out, "({node}, \"{label}\", {to})"))?;
        match test.mark(node) {
            Mark::Open => {}
            Mark::Pass => writeln!(out, "({node}, \"{PASS}\", {node})")?,
            Mark::Inconclusive => writeln!(out, "({node}, \"{INCONCLUSIVE}\", {node})")?,
        }
    }
    Ok(())
}

/// Reads a test, with the place of the first transition of each node.
pub fn read(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Test, Vec<Span>), Diagnostic> {
    let mut written = aut::parse(sources, file, warnings)?;
    let bare = |text: &str| {
        ["; INPUT", "; OUTPUT"]
            .iter()
            .find_map(|side| text.strip_suffix(side))
            .unwrap_or(text)
            .into()
    };
    let labels: Vec<std::sync::Arc<str>> =
        written.labels.iter().map(|label| bare(&label.text)).collect();
    written.transitions.sort_by_key(|transition| transition.from);
    let (mut marks, mut fails) =
        (vec![Mark::Open; written.states.len()], vec![false; written.states.len()]);
    for transition in &written.transitions {
        match &*labels[transition.label as usize] {
            PASS => marks[transition.from as usize] = Mark::Pass,
            INCONCLUSIVE => marks[transition.from as usize] = Mark::Inconclusive,
            FAIL => fails[transition.from as usize] = true,
            _ => {}
        }
    }
    let (mut test, mut places, mut rest) =
        (Test::graph(), written.states.clone(), &written.transitions[..]);
    for (state, mark) in marks.into_iter().enumerate() {
        let own;
        (own, rest) =
            rest.split_at(rest.partition_point(|transition| transition.from as usize == state));
        let place = |at| transition_span(sources, file, at);
        places[state] = own.first().map_or(places[state], |first| place(first.at));
        let (mut steps, mut taken) = (Vec::new(), FxHashMap::default());
        for transition in
            own.iter().filter(|own| mark == Mark::Open && !fails[state] && !fails[own.to as usize])
        {
            let label = &labels[transition.label as usize];
            match taken.insert(label, transition) {
                None => steps.push(Step { label: label.clone(), to: transition.to }),
                Some(earlier) if earlier.to == transition.to => {}
                Some(earlier) => {
                    return Err(Diagnostic::new(
                        Code::Duplicate,
                        place(transition.at),
                        format!("`{label}` leads two ways"),
                    )
                    .related(place(earlier.at), "the other")
                    .help("a test case has one transition for each label of a state"));
                }
            }
        }
        test.add(mark, steps);
    }
    if test.distances()[0].is_none() {
        return Err(Diagnostic::new(Code::Syntax, written.states[0], "this test case can never pass")
            .help(format!("mark a state that it reaches, as in `(2, \"{PASS}\", 2)`; give a purpose to `--purpose`")));
    }
    Ok((test, places))
}
