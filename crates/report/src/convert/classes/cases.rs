//! The cases that the page lists for a run on classes, each with the tests that pass through it.
//!
//! A case is a *goal* of the plan (an axiom, a refusal or a boundary), a *subdomain* (anything else
//! that a test was selected for), or a case of a constraint that the search left unresolved.

use std::collections::BTreeMap;

use pertinent_oracle::TestOutcome;
use pertinent_select::{Coverage, CoverageEntry, GoalKind, GoalStatus};
use pertinent_semantics::Test;
use pertinent_syntax::Span;

use super::{ClassRun, case_annotations};
use crate::result::{CaseStatus, CoverageCase};

const NOT_AS_PLANNED: &str =
    "the tests that were planned for it did not run, or the program took another way";
const UNRESOLVED: &str = "the search neither found values for it nor proved that there are none";

impl ClassRun<'_> {
    pub(super) fn cases(&self) -> Vec<CoverageCase> {
        let mut cases = self.goal_cases();
        cases.extend(self.subdomain_cases());
        cases.extend(self.unresolved_cases());

        let has_failed =
            |&test: &usize| matches!(self.summary.outcomes[test], TestOutcome::Failed(_));
        for case in &mut cases {
            if !case.tests.is_empty() && case.tests.iter().all(has_failed) {
                case.status = CaseStatus::Failed;
            }
        }
        cases
    }

    fn goal_cases(&self) -> Vec<CoverageCase> {
        let coverage = &self.selection.coverage;
        let planned_tests = coverage.tests_of(self.model, &self.selection.tests);

        let mut cases = Vec::new();
        for (goal, mut tests) in coverage.entries.iter().zip(planned_tests) {
            let mut reason = why_untested(coverage, goal);
            if goal.status == GoalStatus::NotReached && !tests.is_empty() {
                reason = NOT_AS_PLANNED;
                tests.clear();
            }
            tests.retain(|&test| self.summary.outcomes[test] != TestOutcome::NotRun);

            cases.push(CoverageCase {
                description: goal.description.clone(),
                span: Some(goal.span),
                status: match goal.status {
                    GoalStatus::Covered => CaseStatus::Covered,
                    GoalStatus::Infeasible => CaseStatus::Infeasible,
                    GoalStatus::NotReached => CaseStatus::NotReached,
                },
                reason: reason.to_owned(),
                tests,
            });
        }
        cases
    }

    fn subdomain_cases(&self) -> Vec<CoverageCase> {
        // A subdomain is known by its description, and by the axiom if it is a data type's.
        let mut tests_by_subdomain = BTreeMap::<(Option<Span>, String), Vec<usize>>::new();
        for (position, test) in self.selection.tests.iter().enumerate() {
            let axiom = test.instance().and_then(|instance| instance.origin);
            for description in self.subdomains_of(test, axiom) {
                tests_by_subdomain.entry((axiom, description)).or_default().push(position);
            }
        }

        let mut cases = Vec::new();
        for ((span, description), mut tests) in tests_by_subdomain {
            tests.retain(|&test| {
                matches!(self.summary.outcomes[test], TestOutcome::Passed | TestOutcome::Failed(_))
            });
            let status =
                if tests.is_empty() { CaseStatus::NotReached } else { CaseStatus::Covered };
            let reason = NOT_AS_PLANNED.to_owned();
            cases.push(CoverageCase { description, span, status, reason, tests });
        }
        cases
    }

    /// What a test was selected for, apart from a goal that has a case already. A test of a data
    /// type that does not say is described by its axiom.
    fn subdomains_of(&self, test: &Test, axiom: Option<Span>) -> Vec<String> {
        let goals = &self.selection.coverage.entries;
        let is_goal_listed = goals.iter().any(|entry| Some(entry.goal) == test.goal());

        let mut descriptions: Vec<String> = case_annotations(test)
            .filter(|annotation| !is_goal_listed || annotation.as_goal().is_none())
            .map(|annotation| annotation.value().to_owned())
            .collect();
        if descriptions.is_empty()
            && let Some(axiom) = axiom
        {
            descriptions.push(self.model.spec.sources.excerpt(axiom));
        }
        descriptions
    }

    fn unresolved_cases(&self) -> Vec<CoverageCase> {
        let Some(tally) = &self.selection.coverage.tally else { return Vec::new() };
        let case = |example: &String| CoverageCase {
            description: example.clone(),
            span: None,
            status: CaseStatus::NotReached,
            reason: UNRESOLVED.to_owned(),
            tests: Vec::new(),
        };
        tally.examples.iter().map(case).collect()
    }
}

/// Why no test was planned for a goal.
fn why_untested(coverage: &Coverage, goal: &CoverageEntry) -> &'static str {
    match goal.status {
        GoalStatus::Covered => {
            "a test came to it after the program had chosen otherwise than planned"
        }
        GoalStatus::Infeasible => "it is proved that no state and no arguments lead to it",
        GoalStatus::NotReached if coverage.tally.is_some() => {
            "the tests were selected for something else"
        }
        GoalStatus::NotReached if lies_in_unfired_axiom(coverage, goal) => {
            "no test makes its axiom fire"
        }
        GoalStatus::NotReached => {
            "no calls of this suite lead to it, and it is not proved impossible; \
             a plan with a larger --max-calls searches further"
        }
    }
}

/// Whether a goal is a refusal or a boundary inside an axiom that is not covered itself.
fn lies_in_unfired_axiom(coverage: &Coverage, goal: &CoverageEntry) -> bool {
    let mut axioms = coverage.entries.iter().filter(|entry| entry.kind == GoalKind::Axiom);
    goal.kind != GoalKind::Axiom
        && axioms.any(|axiom| axiom.status != GoalStatus::Covered && axiom.span.contains(goal.span))
}
