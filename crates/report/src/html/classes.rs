//! The page for the tests of classes and data types.

use std::collections::BTreeMap;

use pertinent_oracle::TestOutcome;
use pertinent_select::{Coverage, Entry, Kind, Status};
use pertinent_semantics::Test;
use pertinent_syntax::Diagnostic;

use super::{Case, Page, Shade, TestRow};
use crate::picture::Net;
use crate::{RunReport, Runs, Style};

const NET: &str = "Bars are methods, grey if they create and white if they fire by themselves. Circles are places. A black \
    arrow takes, reads (?) or puts a token, and a grey one is a call.";

/// The annotations that say which case a test is for.
const CASES: [&str; 4] = ["purpose", "subdomain", "boundary", "goal"];

fn row(run: &RunReport, at: usize, test: &Test) -> TestRow {
    let outcome = match run.summary.outcomes[at] {
        TestOutcome::Passed => "passed",
        TestOutcome::Failed(_) => "failed",
        TestOutcome::TimedOut | TestOutcome::Unresolved | TestOutcome::Inconclusive => "undecided",
        TestOutcome::NotRun | TestOutcome::NotJudged(_) => "skipped",
    };
    let notes =
        test.annotations.iter().filter(|(key, _)| CASES.contains(&key.as_str())).map(|(_, value)| value.as_str());
    let about = Vec::from_iter(run.title.into_iter().chain(notes)).join("; ");
    TestRow {
        number: run.numbers[at],
        outcome,
        about,
        formula: format!("{}, {}", test.formula_text(run.model.spec), test.expected),
    }
}

fn reason(coverage: &Coverage, entry: &Entry) -> &'static str {
    let never_fires =
        |own: &Entry| own.kind == Kind::Axiom && own.status != Status::Covered && own.span.contains(entry.span);
    match entry.status {
        Status::Covered => "its tests were left out of this run",
        Status::Infeasible => "it is proved that no state and no arguments lead to it",
        Status::NotReached if coverage.tally.is_some() => "the tests were selected for something else",
        Status::NotReached if entry.kind != Kind::Axiom && coverage.entries.iter().any(never_fires) => {
            "no test makes its axiom fire"
        }
        Status::NotReached => {
            "no calls of this suite lead to it, and it is not proved impossible; a plan with a larger --max-calls searches further"
        }
    }
}

/// `first` is the position on the page of the run's first test.
fn cases(run: &RunReport, first: usize) -> Vec<Case> {
    let (coverage, tests) = (&run.selection.coverage, &run.selection.tests);
    let case = |description: &str, span, shade, reason: &str, own: Vec<usize>| {
        let has_failed =
            !own.is_empty() && own.iter().all(|&at| matches!(run.summary.outcomes[at], TestOutcome::Failed(_)));
        let description = run.title.map_or(description.to_owned(), |title| format!("{title}: {description}"));
        Case {
            description,
            span,
            shade: if has_failed { Shade::Failed } else { shade },
            reason: reason.to_owned(),
            tests: own.into_iter().map(|at| first + at).collect(),
        }
    };
    let mut noted = BTreeMap::<_, Vec<usize>>::new();
    for (at, test) in tests.iter().enumerate() {
        let span = test.instance.as_ref().and_then(|own| own.origin);
        let is_case = |(key, value): &&(String, String)| {
            CASES.contains(&key.as_str()) && coverage.entries.iter().all(|own| own.description != *value)
        };
        let mut notes = Vec::from_iter(test.annotations.iter().filter(is_case).map(|(_, value)| value.clone()));
        notes.extend(span.filter(|_| notes.is_empty()).map(|span| run.model.spec.sources.excerpt(span)));
        notes.into_iter().for_each(|note| noted.entry((span, note)).or_default().push(at));
    }
    let goals = coverage.entries.iter().zip(coverage.tests_of(run.model, tests)).map(|(entry, own)| {
        let shade = match entry.status {
            Status::Covered => Shade::Covered,
            Status::Infeasible => Shade::Infeasible,
            Status::NotReached => Shade::NotReached,
        };
        case(&entry.description, Some(entry.span), shade, reason(coverage, entry), own)
    });
    let subdomains = noted.into_iter().map(|((span, note), own)| case(&note, span, Shade::Covered, "", own));
    let unresolved = coverage.tally.iter().flat_map(|tally| &tally.examples);
    let unresolved = unresolved.map(|own| {
        case(
            own,
            None,
            Shade::NotReached,
            "the search neither found values for it nor proved that there are none",
            Vec::new(),
        )
    });
    goals.chain(subdomains).chain(unresolved).collect()
}

impl Runs<'_> {
    pub fn html(&self, diagnostics: &[Diagnostic]) -> String {
        let (spec, mut classes) = (self.runs[0].model.spec, Vec::new());
        let (title, summary, failures, blamed, hypotheses, cases, tests, pictures) = Default::default();
        let mut page = Page {
            sources: &spec.sources,
            verdict: self.verdict(),
            title,
            summary,
            failures,
            blamed,
            hypotheses,
            cases,
            tests,
            pictures,
        };
        for run in &self.runs {
            let title = run.title.map(|title| format!("{title}: ")).unwrap_or_default();
            page.summary += &format!("{title}{}", run.account());
            for failure in &run.summary.failures {
                run.write_failure(page.failures.push_mut(title.clone()), failure, Style::Plain);
                page.blamed.extend(run.reasons(failure).into_iter().take(1).map(|reason| (reason.span, reason.label)));
            }
            run.summary
                .timeouts
                .iter()
                .for_each(|trace| run.write_timeout(page.failures.push_mut(title.clone()), trace));
            page.hypotheses.extend(Vec::from_iter(
                run.selection.hypotheses.iter().filter(|own| !page.hypotheses.contains(own)).cloned(),
            ));
            page.cases.extend(self::cases(run, page.tests.len()));
            page.tests.extend(run.selection.tests.iter().enumerate().map(|(at, test)| row(run, at, test)));
            classes.extend(run.binding.classes.iter().map(|own| own.class));
        }
        classes.sort();
        classes.dedup();
        page.title = Vec::from_iter(classes.iter().map(|&class| &*spec.classes[class].name)).join(", ");
        page.summary.extend(self.replay.iter().map(|replay| format!("replay: {replay}")));
        page.pictures.extend(Some(Net::of(spec, &classes)).filter(|net| !net.is_empty()).map(|net| (NET, net.svg())));
        page.html(diagnostics)
    }
}
