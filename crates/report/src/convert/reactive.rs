//! Converts a run of tests on a reactive program into a report.
//!
//! A reactive program reads lines and writes lines, and its specification is a transition system.
//! Each failure is shown as the events that led to it. A test is *inconclusive* if the program did
//! nothing wrong, but the test could not reach its end.

use std::time::Duration;

use pertinent_oracle::{Halt, Verdict};
use pertinent_reactive::{Direction, Ending, Heard, LabelId, OutputFault, System, TraceFailure};
use pertinent_select::Selection;
use pertinent_spec::Spec;
use pertinent_syntax::aut::transition_span;
use pertinent_syntax::{Span, listing, trace};

use super::{INTERRUPTED, hypotheses, json_name, lines, test_figures};
use crate::diagnostics::PlaceRecord;
use crate::picture::StateSpace;
use crate::printable::shortened;
use crate::reactive::AnnotatedTest;
use crate::result::{
    Account, CaseStatus, CoverageCase, CoverageRecord, Detail, Exchange, Finding, FindingKind,
    Inconclusive, InconclusiveCause, Listing, Picture, ReactiveAccount, ReactiveFailure,
    ReactiveFault, Report, RunResult, TestResult, TestStatus,
};
use crate::{counted, coverage_text};

/// How many allowed transitions a failure points at. Each takes a few lines of the terminal.
const SHOWN_PLACES: usize = 4;
/// How many states the picture on the page has. A system may have far more than can be drawn.
const DRAWN_STATES: usize = 20;

/// A test of a transition system, with how it went.
pub struct ReactiveTestRun<'a> {
    /// The test's number in the whole suite, from 1.
    pub number: usize,
    pub test: &'a AnnotatedTest,
    /// This is `None` if the run stopped before this test.
    pub outcome: Option<pertinent_reactive::TraceOutcome>,
}

impl ReactiveTestRun<'_> {
    fn ending(&self) -> Option<&Ending> {
        self.outcome.as_ref().map(|outcome| &outcome.ending)
    }

    /// Whether the test leaves the verdict open. A test of a purpose must meet that purpose, but
    /// the program does not owe it to a test of a coverage criterion to reach the test's goal.
    fn is_undecided(&self) -> bool {
        match self.ending() {
            Some(Ending::Diverted | Ending::Unspecified(_)) => self.test.goal().is_none(),
            Some(Ending::Withheld(_)) => true,
            Some(Ending::Pass | Ending::Fail(_)) | None => false,
        }
    }
}

/// Everything that the report of a run on a reactive program is made from.
pub struct ReactiveRun<'a> {
    pub spec: &'a Spec,
    pub system: &'a System,
    pub tests: &'a [ReactiveTestRun<'a>],
    /// The distinct failures, which name their tests by position in `tests`.
    pub failures: &'a [TraceFailure],
    /// The coverage and the hypotheses. Its list of tests is not used.
    pub selection: &'a Selection,
    /// There is a good reason to have run no test.
    pub is_excused: bool,
    /// Every goal must be reached for a pass.
    pub is_strict: bool,
    pub halt: Option<Halt>,
    /// How long an output was waited for.
    pub timeout: Duration,
    pub seconds: f64,
}

impl Report {
    pub fn of_reactive(run: &ReactiveRun, detail: Detail) -> Report {
        let mut pictures = Vec::new();
        if detail == Detail::Page {
            let svg = StateSpace::of_system(run.system, DRAWN_STATES).svg();
            pictures.push(Picture { caption: "The states nearest to the start.", svg });
        }
        Report {
            subject: run.name().to_owned(),
            runs: vec![run.result(detail)],
            replay: None,
            pictures,
        }
    }
}

impl ReactiveRun<'_> {
    /// What a program that has this fault has done.
    pub fn headline(fault: &OutputFault) -> &'static str {
        match fault.heard {
            Heard::Line(_) => "the program gave an output that the specification does not allow",
            Heard::Silence => "the program was silent where it owes an output",
            Heard::Ended { .. } => "the program ended where the specification goes on",
        }
    }

    /// The name of the specification's file.
    fn name(&self) -> &str {
        self.spec.sources.name(self.system.file)
    }

    /// How each test that was run has ended.
    fn endings(&self) -> impl Iterator<Item = &Ending> {
        self.tests.iter().filter_map(ReactiveTestRun::ending)
    }

    fn passed_count(&self) -> usize {
        self.endings().filter(|ending| **ending == Ending::Pass).count()
    }

    fn result(&self, detail: Detail) -> RunResult {
        let undecided = self.why_undecided();
        let has_no_pass = self.passed_count() == 0 && !self.is_excused;
        let verdict = if !self.failures.is_empty() {
            Verdict::Fail
        } else if has_no_pass
            || !undecided.is_empty()
            || self.tests.iter().any(ReactiveTestRun::is_undecided)
        {
            Verdict::Undecided
        } else {
            Verdict::Pass
        };

        let account = self.reactive_account(verdict);
        let other_counts =
            [(account.inconclusive.len(), "inconclusive"), (account.skipped, "not run")];
        let mut figures =
            test_figures(account.tests, account.failed, account.failures.len(), &other_counts);
        figures.push(counted(account.calls, "event"));

        RunResult {
            title: None,
            verdict,
            halt: self.halt,
            undecided,
            seconds: self.seconds,
            figures,
            notes: lines(&coverage_text(self.spec, &self.selection.coverage)),
            footnotes: Vec::new(),
            tests: if detail >= Detail::Tests { self.test_results(&account) } else { Vec::new() },
            cases: self.unreached_cases(),
            account: Account::Reactive(account),
        }
    }

    /// The reasons for an undecided verdict that belong to the whole run, and not to one test.
    fn why_undecided(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        if !self.failures.is_empty() {
            return reasons;
        }

        if self.halt == Some(Halt::Interrupted) {
            reasons.push(INTERRUPTED.to_owned());
        }
        if self.halt == Some(Halt::OutOfTime) && self.endings().next().is_none() {
            reasons.push("no test came to its end in the time that `--seconds` gives".to_owned());
        }

        // A stored suite has no tally, and the goal of each of its tests is to reach its end.
        let unreached = match &self.selection.coverage.tally {
            Some(tally) => tally.unresolved,
            None => self.tests.len() - self.passed_count(),
        };
        if self.is_strict && unreached > 0 {
            reasons.push(format!(
                "`--strict` asks for every goal, and the run did not reach {unreached} of them"
            ));
        }
        reasons
    }

    fn reactive_account(&self, verdict: Verdict) -> ReactiveAccount {
        let tests_run = self.endings().count();
        let failed = self.endings().filter(|ending| matches!(ending, Ending::Fail(_))).count();
        let outcomes = self.tests.iter().filter_map(|ran| ran.outcome.as_ref());
        let allowed_events: usize = outcomes.map(|outcome| outcome.trace.len()).sum();
        let inconclusive = self.tests.iter().filter_map(|ran| self.inconclusive(ran, verdict));

        ReactiveAccount {
            tests: tests_run,
            // A trace lacks the event that failed.
            calls: allowed_events + failed,
            failed,
            diverted: self.endings().filter(|ending| **ending == Ending::Diverted).count(),
            skipped: self.tests.len() - tests_run,
            failures: self.failures.iter().map(|failure| self.failure(failure)).collect(),
            inconclusive: inconclusive.collect(),
            coverage: CoverageRecord::of(self.spec, &self.selection.coverage),
            hypotheses: hypotheses(self.selection),
        }
    }

    /// The line that the program reads or writes for a label.
    fn line(&self, label: LabelId) -> &str {
        self.system.labels[label as usize].line()
    }

    /// Each event of a trace, as what was sent or got.
    fn event_lines(&self, trace: &[LabelId]) -> Vec<String> {
        let event_line = |&label: &LabelId| match self.system.direction(label) {
            Direction::Input => format!("sent  {}", self.line(label)),
            Direction::Silence => "got   nothing".to_owned(),
            _ => format!("got   {}", self.line(label)),
        };
        trace.iter().map(event_line).collect()
    }

    fn exchange(&self, ran: &ReactiveTestRun, trace: &[LabelId], finding: Finding) -> Exchange {
        let events: Vec<String> =
            trace.iter().map(|&label| self.system.text(label).to_string()).collect();
        let formula = trace::formula(events.iter().map(String::as_str));
        Exchange { finding, events, formula, purpose: ran.test.purpose().map(str::to_owned) }
    }

    fn failure(&self, TraceFailure { trace, fault, tests }: &TraceFailure) -> ReactiveFailure {
        let (kind, actual) = match &fault.heard {
            Heard::Line(line) => (ReactiveFault::WrongOutput, shortened(line)),
            Heard::Silence => {
                (ReactiveFault::Silent, format!("nothing for {} s", self.timeout.as_secs_f64()))
            }
            Heard::Ended { how, .. } => {
                (ReactiveFault::Ended, format!("ended ({})", shortened(how)))
            }
        };
        let mut events = self.event_lines(trace);
        events.push(match kind {
            ReactiveFault::WrongOutput | ReactiveFault::Silent => format!("got   {actual}"),
            ReactiveFault::Ended => actual.clone(),
        });

        let expected = self.expected(fault);
        let mut remarks = vec![format!("expected {expected}")];
        if let Some(hint) = hint(fault) {
            remarks.push(hint.to_owned());
        }

        let headline = Self::headline(fault).to_owned();
        let finding = Finding {
            name: json_name(kind),
            remarks,
            places: self.places(fault),
            printed: fault.printed.clone(),
            ..Finding::new(FindingKind::Failure, headline, Listing::of_events(events))
        };
        ReactiveFailure {
            fault: kind,
            actual,
            expected,
            reasons: PlaceRecord::all(&self.spec.sources, &finding.places),
            tests: tests.len(),
            exchange: self.exchange(&self.tests[tests[0]], trace, finding),
        }
    }

    /// The end of a sentence that starts with "expected".
    fn expected(&self, fault: &OutputFault) -> String {
        let outputs = listing(fault.outputs.iter().map(|&(label, _)| self.line(label)));
        match fault.outputs.len() {
            0 => "it to wait in silence".to_owned(),
            1 if fault.may_be_silent => format!("{outputs}, or silence"),
            1 => outputs,
            _ if fault.may_be_silent => format!("silence, or one of {outputs}"),
            _ => format!("one of {outputs}"),
        }
    }

    /// The transitions of the outputs that were allowed, or else the place where none is allowed.
    fn places(&self, fault: &OutputFault) -> Vec<(Span, String)> {
        let transition_at = |offset| transition_span(&self.spec.sources, self.system.file, offset);

        if fault.outputs.is_empty() {
            let (span, label) = match fault.after {
                Some(offset) => (transition_at(offset), "no output follows this"),
                None => (self.system.states[0], "this state has no output"),
            };
            return vec![(span, label.to_owned())];
        }

        let shown = fault.outputs.iter().take(SHOWN_PLACES);
        shown.map(|&(_, offset)| (transition_at(offset), "allowed here".to_owned())).collect()
    }

    /// The finding for an inconclusive test. A test that passed, failed or was not run has none.
    fn inconclusive(&self, ran: &ReactiveTestRun, verdict: Verdict) -> Option<Inconclusive> {
        let outcome = ran.outcome.as_ref()?;
        let (cause, headline) = match outcome.ending {
            Ending::Pass | Ending::Fail(_) => return None,
            Ending::Diverted => (
                InconclusiveCause::Diverted,
                "the program took another way that the specification allows".to_owned(),
            ),
            Ending::Unspecified(input) => (
                InconclusiveCause::Unspecified,
                format!(
                    "the program may have got `{}` in a state that does not list it",
                    self.line(input)
                ),
            ),
            Ending::Withheld(output) => (
                InconclusiveCause::Withheld,
                format!("`{}` came only once the program's input was closed", self.line(output)),
            ),
        };

        let listing = Listing::of_events(self.event_lines(&outcome.trace));
        let finding = Finding {
            name: json_name(cause),
            remarks: vec![inconclusive_remark(ran, cause)],
            is_minor: verdict != Verdict::Undecided && !ran.is_undecided(),
            ..Finding::new(FindingKind::Inconclusive, headline, listing)
        };
        Some(Inconclusive { exchange: self.exchange(ran, &outcome.trace, finding), cause })
    }

    fn test_results(&self, account: &ReactiveAccount) -> Vec<TestResult> {
        let mut results = Vec::new();
        let mut inconclusive_count = 0;
        for (position, ran) in self.tests.iter().enumerate() {
            let (status, finding) = match ran.ending() {
                None => (TestStatus::not_begun(self.halt), None),
                Some(Ending::Pass) => (TestStatus::Passed, None),
                Some(Ending::Fail(_)) => {
                    let mut failures = self.failures.iter();
                    let failure = failures.position(|failure| failure.tests.contains(&position));
                    (TestStatus::Failed, failure)
                }
                Some(Ending::Diverted | Ending::Unspecified(_) | Ending::Withheld(_)) => {
                    let inconclusive = &account.inconclusive[inconclusive_count];
                    let reason = inconclusive.exchange.finding.headline.clone();
                    let status = if ran.is_undecided() {
                        TestStatus::Undecided(reason)
                    } else {
                        TestStatus::NotJudged(reason)
                    };

                    // Among the run's findings, the inconclusive tests follow the failures.
                    let finding = self.failures.len() + inconclusive_count;
                    inconclusive_count += 1;
                    (status, Some(finding))
                }
            };
            results.push(self.test_result(ran, status, finding));
        }
        results
    }

    fn test_result(
        &self,
        ran: &ReactiveTestRun,
        status: TestStatus,
        finding: Option<usize>,
    ) -> TestResult {
        let events = ran.test.test.events();
        let purpose = ran.test.purpose();
        let name = match purpose {
            Some(purpose) => shortened(purpose),
            None => counted(events.len(), "event"),
        };
        TestResult {
            number: ran.number,
            group: self.name().to_owned(),
            name,
            about: purpose.or(ran.test.goal()).unwrap_or_default().to_owned(),
            formula: trace::formula(events.iter().copied()),
            status,
            finding,
        }
    }

    /// The goals of the coverage criterion that no test has reached.
    fn unreached_cases(&self) -> Vec<CoverageCase> {
        let Some(tally) = &self.selection.coverage.tally else { return Vec::new() };
        let case = |description: &String| CoverageCase {
            description: description.clone(),
            span: None,
            status: CaseStatus::NotReached,
            reason: "no run went that way".to_owned(),
            tests: Vec::new(),
        };
        tally.examples.iter().map(case).collect()
    }
}

/// A likely cause of a fault that is not in the program's logic.
fn hint(fault: &OutputFault) -> Option<&'static str> {
    match fault.heard {
        Heard::Line(_) if !fault.is_known => Some(
            "that line is no output of the specification; prompts and logs go to standard error",
        ),
        Heard::Silence => Some("if the program is only slow, `--timeout` gives it longer"),
        _ => None,
    }
}

/// What an inconclusive test means, or what can be done about it.
fn inconclusive_remark(ran: &ReactiveTestRun, cause: InconclusiveCause) -> String {
    match (cause, ran.test.purpose()) {
        (InconclusiveCause::Diverted, Some(purpose)) => {
            format!("it did nothing wrong, but did not meet the purpose `{}`", shortened(purpose))
        }
        (InconclusiveCause::Diverted, None) => {
            format!("it did nothing wrong, but test {} did not reach its end", ran.number)
        }
        (InconclusiveCause::Unspecified, _) => {
            "what it did next fits no other state; list that input in each to judge it".to_owned()
        }
        (InconclusiveCause::Withheld, _) => {
            "end each output with a newline and flush it; if it does, raise `--timeout`".to_owned()
        }
    }
}
