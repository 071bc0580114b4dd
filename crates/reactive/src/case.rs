//! Writes and reads test cases as `.aut` files, by the conventions of the tool TESTOR.
//!
//! A loop labelled `:PASS:` or `:INCONCLUSIVE:` marks a state with its verdict, and an output that
//! is not listed fails. Labels are written as the specification has them. The `; INPUT` or
//! `; OUTPUT` that other tools add is dropped on reading.

use std::io::{self, Write};
use std::sync::Arc;

use pertinent_syntax::aut::{self, AutTransition, transition_span};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};
use rustc_hash::FxHashMap;

use crate::sets::{Spent, StateSets};
use crate::synthesis::Synthesiser;
use crate::test::{GraphTest, Mark, ROOT, TestEdge};

pub const PASS: &str = ":PASS:";
const INCONCLUSIVE: &str = ":INCONCLUSIVE:";
/// Other tools mark the states that fail. Here the transitions into such a state are left out.
const FAIL: &str = ":FAIL:";

impl Synthesiser<'_> {
    /// Makes a complete test of a trace that conforms. It gains an inconclusive branch for all else
    /// that a right program may show.
    pub fn completed(&self, trace: GraphTest) -> Result<GraphTest, Diagnostic> {
        if trace.is_complete {
            return Ok(trace);
        }
        self.with_branches(&trace).map_err(|Spent| self.too_many_states())
    }

    fn with_branches(&self, trace: &GraphTest) -> Result<GraphTest, Spent> {
        let system = self.system;
        let mut sets = StateSets::new(system, self.budget);
        let mut current = sets.initial()?;
        let inconclusive_node = trace.nodes().end;
        let mut has_branches = false;

        let mut test = GraphTest::graph();
        for step in trace.nodes().flat_map(|node| trace.steps(node)) {
            let label = system.label(&step.label);
            let sends_input = label.is_some_and(|label| system.is_input(label));

            let mut steps = vec![step.clone()];
            for observed in sets.observable(current) {
                // Silence does not keep the tester from sending an input.
                let is_branch =
                    Some(observed) != label && !(sends_input && observed == system.silence());
                if is_branch {
                    steps.push(TestEdge {
                        label: system.text(observed).clone(),
                        to: inconclusive_node,
                    });
                    has_branches = true;
                }
            }
            test.add(Mark::Open, steps);

            if let Some(label) = label
                && let Some(next) = sets.after(current, label)?
            {
                current = next;
            }
        }

        test.add(Mark::Pass, []);
        if has_branches {
            test.add(Mark::Inconclusive, []);
        }
        Ok(test)
    }
}

/// The label of the loop that shows a node's verdict.
fn verdict_label(mark: Mark) -> Option<&'static str> {
    match mark {
        Mark::Open => None,
        Mark::Pass => Some(PASS),
        Mark::Inconclusive => Some(INCONCLUSIVE),
    }
}

/// Writes a complete test.
pub fn write(test: &GraphTest, out: &mut dyn Write) -> io::Result<()> {
    let step_count: usize = test.nodes().map(|node| test.steps(node).len()).sum();
    let verdict_count = test.nodes().filter(|&node| test.mark(node) != Mark::Open).count();
    writeln!(out, "des (0, {}, {})", step_count + verdict_count, test.nodes().len())?;

    for node in test.nodes() {
        for TestEdge { label, to } in test.steps(node) {
            writeln!(out, "({node}, \"{label}\", {to})")?;
        }
        if let Some(verdict) = verdict_label(test.mark(node)) {
            writeln!(out, "({node}, \"{verdict}\", {node})")?;
        }
    }
    Ok(())
}

/// Reads a test. With it comes, for each node, the place of its first transition.
pub fn read(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(GraphTest, Vec<Span>), Diagnostic> {
    let mut written = aut::parse(sources, file, warnings)?;
    written.transitions.sort_by_key(|transition| transition.from);
    let case = CaseFile::new(sources, &written);

    let mut test = GraphTest::graph();
    let mut places = written.states.clone();
    let mut unread = &written.transitions[..];
    for (state, &mark) in case.marks.iter().enumerate() {
        let count = unread.partition_point(|transition| transition.from as usize == state);
        let (leaving, rest) = unread.split_at(count);
        unread = rest;

        if let Some(first) = leaving.first() {
            places[state] = case.place(first);
        }
        // Nothing follows a verdict.
        let is_final = mark != Mark::Open || case.fails[state];
        test.add(mark, if is_final { Vec::new() } else { case.steps(leaving)? });
    }

    if test.distances()[ROOT as usize].is_none() {
        let help = format!(
            "mark a state that it reaches, as in `(2, \"{PASS}\", 2)`; give a purpose to \
             `--purpose`"
        );
        let message = "this test case can never pass";
        return Err(Diagnostic::new(Code::Syntax, written.states[0], message).help(help));
    }
    Ok((test, places))
}

/// The labels and the verdicts of a test case that is being read.
struct CaseFile<'s> {
    sources: &'s Sources,
    file: FileId,
    labels: Vec<Arc<str>>,
    /// The verdict of each state.
    marks: Vec<Mark>,
    /// For each state, whether it is marked as a failure.
    fails: Vec<bool>,
}

impl<'s> CaseFile<'s> {
    fn new(sources: &'s Sources, written: &aut::Automaton) -> Self {
        let labels: Vec<Arc<str>> =
            written.labels.iter().map(|label| without_direction(&label.text).into()).collect();
        let mut marks = vec![Mark::Open; written.states.len()];
        let mut fails = vec![false; written.states.len()];
        for transition in &written.transitions {
            let state = transition.from as usize;
            match &*labels[transition.label as usize] {
                PASS => marks[state] = Mark::Pass,
                INCONCLUSIVE => marks[state] = Mark::Inconclusive,
                FAIL => fails[state] = true,
                _ => {}
            }
        }
        CaseFile { sources, file: written.file, labels, marks, fails }
    }

    fn place(&self, transition: &AutTransition) -> Span {
        transition_span(self.sources, self.file, transition.offset)
    }

    /// The steps for the transitions that leave one state. A repeated transition counts once.
    fn steps(&self, leaving: &[AutTransition]) -> Result<Vec<TestEdge>, Diagnostic> {
        let mut steps = Vec::new();
        let mut by_label = FxHashMap::default();
        for transition in leaving.iter().filter(|transition| !self.fails[transition.to as usize]) {
            let label = &self.labels[transition.label as usize];
            match by_label.insert(label, transition) {
                None => steps.push(TestEdge { label: label.clone(), to: transition.to }),
                Some(earlier) if earlier.to == transition.to => {}
                Some(earlier) => {
                    let message = format!("`{label}` leads two ways");
                    return Err(Diagnostic::new(Code::Duplicate, self.place(transition), message)
                        .related(self.place(earlier), "the other")
                        .help("a test case has one transition for each label of a state"));
                }
            }
        }
        Ok(steps)
    }
}

fn without_direction(label: &str) -> &str {
    label.strip_suffix("; INPUT").or_else(|| label.strip_suffix("; OUTPUT")).unwrap_or(label)
}
