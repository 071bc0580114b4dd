//! The result of running the tests of classes and data types.

mod cases;
mod equation;
mod failure;

use pertinent_binding::Binding;
use pertinent_oracle::{Halt, Summary, TestOutcome, Verdict};
use pertinent_select::Selection;
use pertinent_semantics::{Model, Test};
use pertinent_syntax::suite::{Annotation, HypothesisKind};

use super::{hypotheses, lines, test_figures};
use crate::diff::increments;
use crate::picture::Net;
use crate::result::{
    Account, ClassAccount, Coverage, Detail, Outcome, Picture, Report, Run, TestResult,
};
use crate::{counted, coverage_text, increments_text};

const NET: &str = "Bars are methods, grey if they create and white if they fire by themselves. Circles are places. A black \
    arrow takes, reads (?) or puts a token, and a grey one is a call.";

/// How many methods that the specification lacks are named in text.
const UNSPECIFIED_SHOWN: usize = 6;

pub struct ClassRun<'a> {
    pub model: &'a Model<'a>,
    pub binding: &'a Binding,
    pub selection: &'a Selection,
    pub summary: &'a Summary,
    pub seconds: f64,
    /// The number of each test in the whole suite.
    pub numbers: &'a [usize],
    /// The tests that were left out because they have passed before, with their numbers.
    pub unchanged: &'a [(usize, Test)],
    /// What sets it apart from the command's other runs.
    pub title: Option<&'a str>,
}

impl Report {
    /// There must be at least one run.
    pub fn of_classes(runs: &[ClassRun], detail: Detail) -> Report {
        let spec = runs[0].model.spec;
        let mut classes: Vec<_> =
            runs.iter().flat_map(|run| &run.binding.classes).map(|bound| bound.class).collect();
        classes.sort();
        classes.dedup();
        let names: Vec<&str> = classes.iter().map(|&class| &*spec.classes[class].name).collect();
        let mut pictures = Vec::new();
        if detail == Detail::Page {
            let net = Net::of(spec, &classes);
            if !net.is_empty() {
                pictures.push(Picture { caption: NET, svg: net.svg() });
            }
        }
        let runs = runs.iter().map(|run| run.result(detail)).collect();
        Report { subject: names.join(", "), runs, replay: None, pictures }
    }
}

impl ClassRun<'_> {
    fn result(&self, detail: Detail) -> Run {
        let (spec, selection) = (self.model.spec, self.selection);
        let mut notes = lines(
            &(increments_text(spec, &selection.increments)
                + &coverage_text(spec, &selection.coverage)),
        );
        notes.extend(self.unspecified_note());
        Run {
            title: self.title.map(str::to_owned),
            verdict: self.summary.verdict(),
            halt: self.summary.halt,
            undecided: self.why_undecided(),
            seconds: self.seconds,
            figures: self.figures(),
            notes,
            footnotes: self.footnotes(),
            account: Account::Classes(self.account()),
            tests: if detail >= Detail::Tests { self.tests(detail) } else { Vec::new() },
            cases: if detail == Detail::Page { self.cases() } else { Vec::new() },
        }
    }

    fn account(&self) -> ClassAccount {
        let (spec, summary) = (self.model.spec, self.summary);
        ClassAccount {
            tests: summary.tests,
            calls: summary.calls,
            failed: summary.failed,
            diverted: summary.diverted,
            missed_purpose: summary.inconclusive,
            cut_short: summary.cut_short,
            skipped: summary.skipped,
            unchanged: self.unchanged.len(),
            increments: increments(spec, &self.selection.increments, false),
            failures: summary.failures.iter().map(|failure| self.failure(failure)).collect(),
            timeouts: summary.timeouts.iter().map(|trace| self.timeout(trace)).collect(),
            coverage: Coverage::of(spec, &self.selection.coverage),
            hypotheses: hypotheses(self.selection),
            unspecified: self.unspecified(),
            implementations: self
                .binding
                .classes
                .iter()
                .map(|bound| bound.implementation.clone())
                .collect(),
            runs: Vec::new(),
        }
    }

    fn unspecified(&self) -> Vec<String> {
        let spec = self.model.spec;
        let mut qualified = Vec::new();
        for bound in &self.binding.classes {
            let class = &spec.classes[bound.class].name;
            qualified.extend(
                self.binding
                    .unspecified(spec, bound.class)
                    .iter()
                    .map(|name| format!("{class}.{name}")),
            );
        }
        qualified
    }

    fn unspecified_note(&self) -> Option<String> {
        let names = self.unspecified();
        match names.len() {
            0 => None,
            1..=UNSPECIFIED_SHOWN => Some(format!("not specified: {}", names.join(", "))),
            count => {
                let (shown, others) =
                    (names[..UNSPECIFIED_SHOWN].join(", "), count - UNSPECIFIED_SHOWN);
                Some(format!("not specified: {shown}, and {others} more"))
            }
        }
    }

    fn figures(&self) -> Vec<String> {
        let summary = self.summary;
        let was_stopped =
            summary.failed > 0 || !summary.timeouts.is_empty() || self.summary.halt.is_some();
        let other_counts = [
            (summary.timeouts.len(), "timed out"),
            (summary.skipped, if was_stopped { "not run" } else { "not run for want of calls" }),
            (self.unchanged.len(), "unchanged since they passed"),
            (summary.cut_short, "cut short by too many possible states"),
            (summary.diverted, "went another allowed way"),
            (summary.inconclusive, "inconclusive"),
        ];
        let mut figures =
            test_figures(summary.tests, summary.failed, summary.failures.len(), &other_counts);
        figures.push(counted(summary.calls, "call"));
        figures
    }

    fn footnotes(&self) -> Vec<String> {
        let mut footnotes = Vec::new();
        // Only an assumption bears on a run that has not passed.
        let has_passed = self.summary.verdict() == Verdict::Pass;
        let relevant =
            self.selection.hypotheses.iter().filter(|hypothesis| {
                has_passed || hypothesis.kind == Some(HypothesisKind::Assumed)
            });
        footnotes.extend(relevant.map(|hypothesis| format!("  {hypothesis}")));
        if !footnotes.is_empty() {
            footnotes.insert(0, "hypotheses:".to_owned());
        }
        if let Some(&object) = self.binding.unreset.first() {
            let name = &self.model.spec.objects[object].name;
            footnotes.push(format!(
                "each test had a new process, because `{name}` has no `reset` in pertinent.toml"
            ));
        }
        footnotes
    }

    /// Those that were to run, in the order of the selection, and then those that `--changed` left out.
    fn tests(&self, detail: Detail) -> Vec<TestResult> {
        let mut results = Vec::new();
        for ((test, outcome), &number) in
            self.selection.tests.iter().zip(&self.summary.outcomes).zip(self.numbers)
        {
            let finding =
                if let TestOutcome::Failed(position) = outcome { Some(*position) } else { None };
            results.push(TestResult {
                finding,
                ..self.test(number, test, self.outcome(outcome), detail)
            });
        }
        for (number, test) in self.unchanged {
            let outcome = Outcome::NotRun(
                "nothing that it depends on has changed since it passed".to_owned(),
            );
            results.push(self.test(*number, test, outcome, detail));
        }
        results
    }

    fn why_undecided(&self) -> Vec<String> {
        let summary = self.summary;
        if summary.halt == Some(Halt::Interrupted) && summary.failures.is_empty() {
            return vec![super::INTERRUPTED.to_owned()];
        }
        let mut reasons: Vec<String> = summary.shortfalls.iter().map(ToString::to_string).collect();
        if summary.failures.is_empty() {
            let outcomes =
                [TestOutcome::TimedOut, TestOutcome::Unresolved, TestOutcome::Inconclusive];
            for outcome in outcomes.iter().filter(|outcome| summary.outcomes.contains(outcome)) {
                if let Outcome::Undecided(reason) = self.outcome(outcome) {
                    reasons.push(reason);
                }
            }
        }
        reasons
    }

    fn outcome(&self, outcome: &TestOutcome) -> Outcome {
        let undecided = |reason: &str| Outcome::Undecided(reason.to_owned());
        match outcome {
            TestOutcome::Passed => Outcome::Passed,
            TestOutcome::Failed(_) => Outcome::Failed,
            TestOutcome::NotRun => Outcome::not_begun(self.summary.halt),
            TestOutcome::NotJudged(obstacle) => Outcome::NotJudged(obstacle.to_string()),
            TestOutcome::TimedOut => undecided("a call did not return in time"),
            TestOutcome::Unresolved => undecided("the specification had no answer for a call"),
            TestOutcome::Inconclusive => {
                undecided("the program went an allowed way that misses the purpose")
            }
        }
    }

    fn test(&self, number: usize, test: &Test, outcome: Outcome, detail: Detail) -> TestResult {
        let spec = self.model.spec;
        let methods = test.methods(spec);
        let class = methods.iter().map(|&method| spec.methods[method].class).max();
        let naming = case_annotations(test)
            .find(|annotation| !matches!(annotation, Annotation::Boundary(_)));
        let name = naming.map_or_else(
            || format!("{} events", methods.len()),
            |annotation| annotation.value().to_owned(),
        );
        let formula = match detail {
            Detail::Page => format!("{}, {}", test.formula_text(spec), test.expected()),
            _ => String::new(),
        };
        TestResult {
            number,
            group: class.map_or("suite", |class| &spec.classes[class].name).to_owned(),
            name,
            about: Vec::from_iter(case_annotations(test).map(Annotation::value)).join("; "),
            formula,
            outcome,
            finding: None,
        }
    }
}

/// The annotations that say which case a test is for.
fn case_annotations(test: &Test) -> impl Iterator<Item = &Annotation> {
    use Annotation::{Boundary, Goal, Purpose, Subdomain};
    test.annotations().iter().filter(|annotation| {
        matches!(annotation, Purpose(_) | Subdomain(_) | Boundary(_) | Goal(_))
    })
}
