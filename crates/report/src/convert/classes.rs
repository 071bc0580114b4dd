//! Converts a run of tests on classes and data types into a report.
//!
//! This file gives the counts, the summary and the list of tests. `failure` spells each failure in
//! the program's language, `equation` adds what a data type's failure needs, and `cases` says how
//! each goal fared.

mod cases;
mod equation;
mod failure;

use pertinent_binding::Binding;
use pertinent_oracle::{Halt, Summary, TestOutcome, Verdict};
use pertinent_select::Selection;
use pertinent_semantics::{Model, Test};
use pertinent_syntax::suite::{Annotation, HypothesisKind};

use super::{INTERRUPTED, hypotheses, lines, test_figures};
use crate::picture::Net;
use crate::result::{
    Account, ClassAccount, CoverageRecord, Detail, IncrementRecord, Picture, Report, RunResult,
    TestResult, TestStatus,
};
use crate::{counted, coverage_text, increments_text, joined_up_to};

const NET_CAPTION: &str = "Bars are methods, grey if they create and white if they fire by \
    themselves. Circles are places. A black arrow takes, reads (?) or puts a token, and a grey one \
    is a call.";

/// How many of the methods that the specification lacks the text names, so that they fit one line.
const SHOWN_UNSPECIFIED: usize = 6;

/// Everything that the report of one run on classes is made from.
pub struct ClassRun<'a> {
    pub model: &'a Model<'a>,
    pub binding: &'a Binding,
    /// The tests that were to run, with their coverage and hypotheses.
    pub selection: &'a Selection,
    /// What came of running them.
    pub summary: &'a Summary,
    pub seconds: f64,
    /// The number of each test in the whole suite.
    pub numbers: &'a [usize],
    /// The tests that were left out because they have passed before, with their numbers.
    pub unchanged: &'a [(usize, Test)],
    /// What sets this run apart from the command's other runs.
    pub title: Option<&'a str>,
}

impl Report {
    /// The report of one run for each choice of implementations. There must be at least one run.
    pub fn of_classes(runs: &[ClassRun], detail: Detail) -> Report {
        let spec = runs[0].model.spec;
        let mut classes: Vec<_> =
            runs.iter().flat_map(|run| &run.binding.classes).map(|bound| bound.class).collect();
        classes.sort();
        classes.dedup();

        let mut pictures = Vec::new();
        if detail == Detail::Page {
            let net = Net::of(spec, &classes);
            if !net.is_empty() {
                pictures.push(Picture { caption: NET_CAPTION, svg: net.svg() });
            }
        }

        let names: Vec<&str> = classes.iter().map(|&class| &*spec.classes[class].name).collect();
        let runs = runs.iter().map(|run| run.result(detail)).collect();
        Report { subject: names.join(", "), runs, replay: None, pictures }
    }
}

impl ClassRun<'_> {
    fn result(&self, detail: Detail) -> RunResult {
        RunResult {
            title: self.title.map(str::to_owned),
            verdict: self.summary.verdict(),
            halt: self.summary.halt,
            undecided: self.why_undecided(),
            seconds: self.seconds,
            figures: self.figures(),
            notes: self.notes(),
            footnotes: self.footnotes(),
            account: Account::Classes(self.account()),
            tests: if detail >= Detail::Tests { self.tests(detail) } else { Vec::new() },
            cases: if detail == Detail::Page { self.cases() } else { Vec::new() },
        }
    }

    fn account(&self) -> ClassAccount {
        let spec = self.model.spec;
        let summary = self.summary;
        let increments = self.selection.increments.iter();
        let bound_classes = self.binding.classes.iter();

        ClassAccount {
            tests: summary.tests,
            calls: summary.calls,
            failed: summary.failed,
            diverted: summary.diverted,
            missed_purpose: summary.inconclusive,
            cut_short: summary.cut_short,
            skipped: summary.skipped,
            unchanged: self.unchanged.len(),
            increments: increments.map(|increment| IncrementRecord::of(spec, increment)).collect(),
            failures: summary.failures.iter().map(|failure| self.failure(failure)).collect(),
            timeouts: summary.timeouts.iter().map(|trace| self.timeout(trace)).collect(),
            coverage: CoverageRecord::of(spec, &self.selection.coverage),
            hypotheses: hypotheses(self.selection),
            unspecified: self.unspecified_methods(),
            implementations: bound_classes.map(|bound| bound.implementation.clone()).collect(),
            runs: Vec::new(),
        }
    }

    /// The program's public methods that the specification lacks, each as `Class.method`.
    fn unspecified_methods(&self) -> Vec<String> {
        let spec = self.model.spec;
        let mut qualified_names = Vec::new();
        for bound in &self.binding.classes {
            let class = &spec.classes[bound.class].name;
            for method in self.binding.unspecified(spec, bound.class) {
                qualified_names.push(format!("{class}.{method}"));
            }
        }
        qualified_names
    }

    /// The parts of the summary line.
    fn figures(&self) -> Vec<String> {
        let summary = self.summary;
        // If nothing stopped the run, only the limit on calls can have left tests out.
        let was_stopped =
            summary.failed > 0 || !summary.timeouts.is_empty() || summary.halt.is_some();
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

    /// The lines under the summary line.
    fn notes(&self) -> Vec<String> {
        let spec = self.model.spec;
        let mut notes = lines(&increments_text(spec, &self.selection.increments));
        notes.extend(lines(&coverage_text(spec, &self.selection.coverage)));

        let unspecified = self.unspecified_methods();
        if !unspecified.is_empty() {
            notes.push(format!("not specified: {}", joined_up_to(&unspecified, SHOWN_UNSPECIFIED)));
        }
        notes
    }

    /// The lines that end the text: the hypotheses, and why the run was slow if it was.
    fn footnotes(&self) -> Vec<String> {
        let mut footnotes = Vec::new();
        let has_passed = self.summary.verdict() == Verdict::Pass;
        for hypothesis in &self.selection.hypotheses {
            // Only an assumption bears on a run that has not passed.
            if has_passed || hypothesis.kind == Some(HypothesisKind::Assumed) {
                footnotes.push(format!("  {hypothesis}"));
            }
        }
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

    /// Sentences that say why the verdict is undecided.
    fn why_undecided(&self) -> Vec<String> {
        let summary = self.summary;
        let mut reasons: Vec<String> = summary.shortfalls.iter().map(ToString::to_string).collect();
        if !summary.failures.is_empty() {
            return reasons;
        }
        if summary.halt == Some(Halt::Interrupted) {
            return vec![INTERRUPTED.to_owned()];
        }

        for outcome in [TestOutcome::TimedOut, TestOutcome::Unresolved, TestOutcome::Inconclusive] {
            if summary.outcomes.contains(&outcome)
                && let TestStatus::Undecided(reason) = self.status(&outcome)
            {
                reasons.push(reason);
            }
        }
        reasons
    }

    /// The tests that were to run, in the order of the selection, and then the tests that
    /// `--changed` left out.
    fn tests(&self, detail: Detail) -> Vec<TestResult> {
        let mut results = Vec::new();
        let tests_with_outcomes = self.selection.tests.iter().zip(&self.summary.outcomes);
        for ((test, outcome), &number) in tests_with_outcomes.zip(self.numbers) {
            let mut result = self.test(number, test, self.status(outcome), detail);
            if let TestOutcome::Failed(position) = outcome {
                result.finding = Some(*position);
            }
            results.push(result);
        }

        for (number, test) in self.unchanged {
            let reason = "nothing that it depends on has changed since it passed".to_owned();
            results.push(self.test(*number, test, TestStatus::NotRun(reason), detail));
        }
        results
    }

    fn status(&self, outcome: &TestOutcome) -> TestStatus {
        let undecided = |reason: &str| TestStatus::Undecided(reason.to_owned());
        match outcome {
            TestOutcome::Passed => TestStatus::Passed,
            TestOutcome::Failed(_) => TestStatus::Failed,
            TestOutcome::NotRun => TestStatus::not_begun(self.summary.halt),
            TestOutcome::NotJudged(obstacle) => TestStatus::NotJudged(obstacle.to_string()),
            TestOutcome::TimedOut => undecided("a call did not return in time"),
            TestOutcome::Unresolved => undecided("the specification had no answer for a call"),
            TestOutcome::Inconclusive => {
                undecided("the program went an allowed way that misses the purpose")
            }
        }
    }

    fn test(&self, number: usize, test: &Test, status: TestStatus, detail: Detail) -> TestResult {
        let spec = self.model.spec;
        let methods = test.methods(spec);
        // A class comes after the classes that it uses, so the last is the one under test.
        let class = methods.iter().map(|&method| spec.methods[method].class).max();

        let is_name = |annotation: &&Annotation| !matches!(annotation, Annotation::Boundary(_));
        let name = match case_annotations(test).find(is_name) {
            Some(annotation) => annotation.value().to_owned(),
            None => format!("{} events", methods.len()),
        };
        let formula = match detail {
            Detail::Page => format!("{}, {}", test.formula_text(spec), test.expected()),
            Detail::Summary | Detail::Tests => String::new(),
        };
        let cases: Vec<&str> = case_annotations(test).map(Annotation::value).collect();

        TestResult {
            number,
            group: class.map_or("suite", |class| &spec.classes[class].name).to_owned(),
            name,
            about: cases.join("; "),
            formula,
            status,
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
