//! The goals and subdomains of a run, each with the tests that pass through it.

use std::collections::BTreeMap;

use pertinent_oracle::TestOutcome;
use pertinent_select::{Coverage, Entry, Kind, Status};
use pertinent_syntax::Span;

use super::{ClassRun, case_annotations};
use crate::result::{Case, Shade};

const NOT_AS_PLANNED: &str =
    "the tests that were planned for it did not run, or the program took another way";

impl ClassRun<'_> {
    pub(super) fn cases(&self) -> Vec<Case> {
        let coverage = &self.selection.coverage;
        let mut cases = Vec::new();
        for (entry, mut tests) in
            coverage.entries.iter().zip(coverage.tests_of(self.model, &self.selection.tests))
        {
            let shade = match entry.status {
                Status::Covered => Shade::Covered,
                Status::Infeasible => Shade::Infeasible,
                Status::NotReached => Shade::NotReached,
            };
            let (description, mut reason) =
                (entry.description.clone(), why_untested(coverage, entry).to_owned());
            if entry.status == Status::NotReached && !std::mem::take(&mut tests).is_empty() {
                reason = NOT_AS_PLANNED.to_owned();
            }
            tests.retain(|&test| self.summary.outcomes[test] != TestOutcome::NotRun);
            cases.push(Case { description, span: Some(entry.span), shade, reason, tests });
        }
        for ((span, description), tests) in self.subdomains() {
            let is_judged = |&test: &usize| {
                matches!(self.summary.outcomes[test], TestOutcome::Passed | TestOutcome::Failed(_))
            };
            let tests: Vec<usize> = tests.into_iter().filter(is_judged).collect();
            let shade = if tests.is_empty() { Shade::NotReached } else { Shade::Covered };
            cases.push(Case { description, span, shade, reason: NOT_AS_PLANNED.to_owned(), tests });
        }
        for example in coverage.tally.iter().flat_map(|tally| &tally.examples) {
            let reason =
                "the search neither found values for it nor proved that there are none".to_owned();
            let description = example.clone();
            cases.push(Case {
                description,
                span: None,
                shade: Shade::NotReached,
                reason,
                tests: Vec::new(),
            });
        }
        let has_failed =
            |&test: &usize| matches!(self.summary.outcomes[test], TestOutcome::Failed(_));
        for case in &mut cases {
            if !case.tests.is_empty() && case.tests.iter().all(has_failed) {
                case.shade = Shade::Failed;
            }
        }
        cases
    }

    /// What the tests were selected for, apart from the goals, with the positions of those tests.
    fn subdomains(&self) -> BTreeMap<(Option<Span>, String), Vec<usize>> {
        let mut subdomains = BTreeMap::<_, Vec<usize>>::new();
        for (position, test) in self.selection.tests.iter().enumerate() {
            let axiom = test.instance().and_then(|instance| instance.origin);
            let has_listed_goal =
                self.selection.coverage.entries.iter().any(|entry| Some(entry.goal) == test.goal());
            let others = case_annotations(test)
                .filter(|annotation| !has_listed_goal || annotation.as_goal().is_none());
            let mut descriptions: Vec<String> =
                others.map(|annotation| annotation.value().to_owned()).collect();
            if descriptions.is_empty() {
                descriptions.extend(axiom.map(|span| self.model.spec.sources.excerpt(span)));
            }
            for description in descriptions {
                subdomains.entry((axiom, description)).or_default().push(position);
            }
        }
        subdomains
    }
}

fn why_untested(coverage: &Coverage, entry: &Entry) -> &'static str {
    let never_fires = |axiom: &Entry| {
        axiom.kind == Kind::Axiom
            && axiom.status != Status::Covered
            && axiom.span.contains(entry.span)
    };
    match entry.status {
        Status::Covered => "a test came to it after the program had chosen otherwise than planned",
        Status::Infeasible => "it is proved that no state and no arguments lead to it",
        Status::NotReached if coverage.tally.is_some() => {
            "the tests were selected for something else"
        }
        Status::NotReached
            if entry.kind != Kind::Axiom && coverage.entries.iter().any(never_fires) =>
        {
            "no test makes its axiom fire"
        }
        Status::NotReached => {
            "no calls of this suite lead to it, and it is not proved impossible; a plan with a larger --max-calls searches further"
        }
    }
}
