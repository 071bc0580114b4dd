//! Sorts the failed tests of a run by cause, with experiments on only a few of them.
//!
//! Tests that end alike, with the same symptom after the same kind of change, are taken to have one cause. A test
//! that never calls the culprit of that cause has another, and gets experiments of its own.

use pertinent_semantics::Model;

use super::blame::{Blame, blame};
use super::course::{Course, Site};
use super::{Failed, Symptom, symptom};
use crate::replayer::Replayer;
use crate::shrink::CallShrinker;
use crate::{Subject, Trace};

/// The budget of all the experiments, as a number of failures that each use theirs up, and the hangs that end them.
const EXAMINED: usize = 4;
const HANGS: usize = 2;

pub(super) struct Cause {
    pub shortest: Trace,
    pub failed: Vec<Failed>,
}

/// How a test ends.
#[derive(PartialEq)]
struct Outline {
    symptom: Option<Symptom>,
    last_change: Option<Site>,
}

/// A failure on which experiments have been made, and the tests that are taken to be like it.
struct Finding {
    blame: Blame,
    outlines: Vec<Outline>,
    /// The sites of the calls that were left of the first such test, once the needless calls were dropped.
    trimmed: Vec<Site>,
    failed: Vec<Failed>,
}

impl Finding {
    /// The position of the last call of the culprit's method.
    fn culprit_in(&self, trace: &Trace) -> Option<usize> {
        trace.made.iter().rposition(|made| made.call.method == self.blame.culprit.method)
    }
}

struct Search<'a, S> {
    replayer: Replayer<'a, S>,
    findings: Vec<Finding>,
    /// The symptoms of tests that did not fail alike when they were run again.
    unsteady: Vec<Option<Symptom>>,
}

/// The causes of some failed tests, which come shortest first, and the tests for which none was found.
pub(super) fn find<S: Subject>(
    model: &Model,
    subject: &mut S,
    failed: Vec<Failed>,
    tries: usize,
) -> (Vec<Cause>, Vec<Failed>) {
    let replayer = Replayer::new(model, subject, false, tries);
    let mut search = Search { replayer, findings: Vec::new(), unsteady: Vec::new() };
    let mut unexplained = Vec::new();
    for (test, trace) in failed {
        match search.finding_for(&trace) {
            Some(finding) => search.findings[finding].failed.push((test, trace)),
            None => unexplained.push((test, trace)),
        }
    }
    (merged(search.findings), unexplained)
}

impl<S: Subject> Search<'_, S> {
    fn finding_for(&mut self, trace: &Trace) -> Option<usize> {
        if trace.observed.is_some() || trace.made.is_empty() {
            return None;
        }
        if !self.replayer.renew(EXAMINED, HANGS) {
            return self.likeliest(trace);
        }
        let model = self.replayer.model;
        let course = Course::of(model, trace);
        let last_change = course.last_change(model).map(|position| course.site(model, position));
        let outline = Outline { symptom: symptom(trace), last_change };
        let is_alike = |finding: &Finding| {
            finding.outlines.contains(&outline) && finding.culprit_in(trace).is_some()
        };
        if let Some(finding) = self.findings.iter().position(is_alike) {
            return Some(finding);
        }
        if self.unsteady.contains(&outline.symptom) {
            return None;
        }
        let again = self.replayer.failure(&trace.calls(), &trace.names);
        if again.as_ref().and_then(symptom) != outline.symptom {
            self.unsteady.push(outline.symptom);
            return None;
        }
        let finding = self.examine(trace);
        self.findings[finding].outlines.push(outline);
        Some(finding)
    }

    fn examine(&mut self, trace: &Trace) -> usize {
        let model = self.replayer.model;
        let trimmed = self
            .replayer
            .sparing(|replayer| CallShrinker::keeping_symptom(replayer, trace.clone()).trim());
        let course = Course::of(model, &trimmed);
        let sites: Vec<Site> =
            (0..=course.last()).map(|position| course.site(model, position)).collect();
        if let Some(finding) = self.findings.iter().position(|finding| finding.trimmed == sites) {
            return finding;
        }
        let blame = blame(&mut self.replayer, trimmed);
        self.findings.push(Finding {
            blame,
            outlines: Vec::new(),
            trimmed: sites,
            failed: Vec::new(),
        });
        self.findings.len() - 1
    }

    /// With no budget left for experiments: the finding whose culprit a test has called last. That call must be at the
    /// test's end, unless the finding has shown the same symptom.
    fn likeliest(&self, trace: &Trace) -> Option<usize> {
        let symptom = symptom(trace);
        let called = self.findings.iter().enumerate().filter_map(|(at, finding)| {
            let position = finding.culprit_in(trace)?;
            let is_familiar = finding.outlines.iter().any(|outline| outline.symptom == symptom);
            (is_familiar || position + 2 >= trace.made.len()).then_some((position, at))
        });
        called.max().map(|(_, finding)| finding)
    }
}

/// Makes one cause of the findings that agree on a culprit.
fn merged(mut findings: Vec<Finding>) -> Vec<Cause> {
    findings.sort_by_key(|finding| finding.blame.trace.made.len());
    let mut groups: Vec<Vec<Finding>> = Vec::new();
    for finding in findings {
        match groups
            .iter_mut()
            .find(|group| group.iter().any(|other| other.blame.agrees_with(&finding.blame)))
        {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    let cause = |group: Vec<Finding>| Cause {
        shortest: group[0].blame.trace.clone(),
        failed: group.into_iter().flat_map(|finding| finding.failed).collect(),
    };
    groups.into_iter().map(cause).collect()
}
