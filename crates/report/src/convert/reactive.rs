//! The result of running tests on a reactive program: each failure as the events that led to it.

use std::time::Duration;

use pertinent_oracle::{Halt, Verdict};
use pertinent_reactive::{Direction, Ending, Failure, Fault, Heard, LabelId, System};
use pertinent_select::Selection;
use pertinent_spec::Spec;
use pertinent_syntax::aut::transition_span;
use pertinent_syntax::{Span, listing, trace};

use super::{INTERRUPTED, hypotheses, json_name, lines, test_figures};
use crate::diagnostics::Reason;
use crate::picture::StateSpace;
use crate::printable::shortened;
use crate::reactive::Annotated;
use crate::result::{
    Account, Case, Cause, Coverage, Detail, Exchange, Finding, Inconclusive, Kind, Listing,
    Outcome, Picture, ReactiveAccount, ReactiveFailure, ReactiveFault, Report, Run, Shade,
    TestResult,
};
use crate::{counted, coverage_text};

/// Transitions that a failure points at.
const SHOWN_PLACES: usize = 4;
/// States in the picture on a page.
const DRAWN: usize = 20;

pub struct Ran<'a> {
    /// In the whole suite, from 1.
    pub number: usize,
    pub test: &'a Annotated,
    /// None if the run stopped before this test.
    pub outcome: Option<pertinent_reactive::Outcome>,
}

impl Ran<'_> {
    fn ending(&self) -> Option<&Ending> {
        self.outcome.as_ref().map(|outcome| &outcome.ending)
    }

    /// Does it leave the verdict open? A test of a criterion is not owed its goal, as one of a purpose is.
    fn is_undecided(&self) -> bool {
        match self.ending() {
            Some(Ending::Diverted | Ending::Unspecified(_)) => self.test.goal().is_none(),
            Some(Ending::Withheld(_)) => true,
            Some(Ending::Pass | Ending::Fail(_)) | None => false,
        }
    }
}

pub struct ReactiveRun<'a> {
    pub spec: &'a Spec,
    pub system: &'a System,
    pub tests: &'a [Ran<'a>],
    /// They name their tests by position in `tests`.
    pub failures: &'a [Failure],
    /// The coverage and the hypotheses.
    pub account: &'a Selection,
    /// Is it right that no test ran?
    pub is_excused: bool,
    /// Must every goal be reached?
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
            let svg = StateSpace::of_system(run.system, DRAWN).svg();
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
    pub fn headline(fault: &Fault) -> &'static str {
        match fault.heard {
            Heard::Line(_) => "the program gave an output that the specification does not allow",
            Heard::Silence => "the program was silent where it owes an output",
            Heard::Ended { .. } => "the program ended where the specification goes on",
        }
    }

    fn name(&self) -> &str {
        self.spec.sources.name(self.system.file)
    }

    fn count(&self, is_counted: impl Fn(&Ending) -> bool) -> usize {
        self.tests.iter().filter_map(Ran::ending).filter(|ending| is_counted(ending)).count()
    }

    fn result(&self, detail: Detail) -> Run {
        let undecided = self.why_undecided();
        let has_no_pass = self.count(|ending| *ending == Ending::Pass) == 0 && !self.is_excused;
        let verdict = if !self.failures.is_empty() {
            Verdict::Fail
        } else if has_no_pass || !undecided.is_empty() || self.tests.iter().any(Ran::is_undecided) {
            Verdict::Undecided
        } else {
            Verdict::Pass
        };
        let account = self.account(verdict);
        let other_counts =
            [(account.inconclusive.len(), "inconclusive"), (account.skipped, "not run")];
        let mut figures =
            test_figures(account.tests, account.failed, account.failures.len(), &other_counts);
        figures.push(counted(account.calls, "event"));
        Run {
            title: None,
            verdict,
            halt: self.halt,
            undecided,
            seconds: self.seconds,
            figures,
            notes: lines(&coverage_text(self.spec, &self.account.coverage)),
            footnotes: Vec::new(),
            tests: if detail >= Detail::Tests { self.test_results(&account) } else { Vec::new() },
            cases: self.unreached_cases(),
            account: Account::Reactive(account),
        }
    }

    /// The reasons that no test's own outcome gives.
    fn why_undecided(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        if !self.failures.is_empty() {
            return reasons;
        }
        match self.halt {
            Some(Halt::Interrupted) => reasons.push(INTERRUPTED.to_owned()),
            Some(Halt::OutOfTime) if self.count(|_| true) == 0 => {
                reasons
                    .push("no test came to its end in the time that `--seconds` gives".to_owned());
            }
            _ => {}
        }
        // A stored suite has no tally, and the goal of each of its tests is to reach its end.
        let unreached = match &self.account.coverage.tally {
            Some(tally) => tally.unresolved,
            None => self.tests.len() - self.count(|ending| *ending == Ending::Pass),
        };
        if self.is_strict && unreached > 0 {
            reasons.push(format!(
                "`--strict` asks for every goal, and the run did not reach {unreached} of them"
            ));
        }
        reasons
    }

    fn account(&self, verdict: Verdict) -> ReactiveAccount {
        let outcomes = || self.tests.iter().filter_map(|ran| ran.outcome.as_ref());
        let failed = self.count(|ending| matches!(ending, Ending::Fail(_)));
        ReactiveAccount {
            tests: outcomes().count(),
            // A trace lacks the event that failed.
            calls: outcomes().map(|outcome| outcome.trace.len()).sum::<usize>() + failed,
            failed,
            diverted: self.count(|ending| *ending == Ending::Diverted),
            skipped: self.tests.len() - outcomes().count(),
            failures: self.failures.iter().map(|failure| self.failure(failure)).collect(),
            inconclusive: self
                .tests
                .iter()
                .filter_map(|ran| self.inconclusive(ran, verdict))
                .collect(),
            coverage: Coverage::of(self.spec, &self.account.coverage),
            hypotheses: hypotheses(self.account),
        }
    }

    fn line(&self, label: LabelId) -> &str {
        self.system.labels[label as usize].line()
    }

    fn events<'e>(&'e self, trace: &'e [LabelId]) -> impl Iterator<Item = String> {
        trace.iter().map(|&label| match self.system.direction(label) {
            Direction::Input => format!("sent  {}", self.line(label)),
            Direction::Silence => "got   nothing".to_owned(),
            _ => format!("got   {}", self.line(label)),
        })
    }

    fn exchange(&self, ran: &Ran, trace: &[LabelId], finding: Finding) -> Exchange {
        let events: Vec<String> =
            trace.iter().map(|&label| self.system.text(label).to_string()).collect();
        let formula = trace::formula(events.iter().map(String::as_str));
        Exchange { finding, events, formula, purpose: ran.test.purpose().map(str::to_owned) }
    }

    fn failure(&self, Failure { trace, fault, tests }: &Failure) -> ReactiveFailure {
        let (kind, verb, actual) = match &fault.heard {
            Heard::Line(line) => (ReactiveFault::WrongOutput, "got   ", shortened(line)),
            Heard::Silence => (
                ReactiveFault::Silent,
                "got   ",
                format!("nothing for {} s", self.timeout.as_secs_f64()),
            ),
            Heard::Ended { how, .. } => {
                (ReactiveFault::Ended, "", format!("ended ({})", shortened(how)))
            }
        };
        let expected = self.expected(fault);
        let hint = match fault.heard {
            Heard::Line(_) if !fault.is_known => Some(
                "that line is no output of the specification; prompts and logs go to standard error",
            ),
            Heard::Silence => Some("if the program is only slow, `--timeout` gives it longer"),
            _ => None,
        };
        let listing = Listing::of_events(self.events(trace).chain([format!("{verb}{actual}")]));
        let finding = Finding {
            name: json_name(kind),
            remarks: [format!("expected {expected}")]
                .into_iter()
                .chain(hint.map(str::to_owned))
                .collect(),
            places: self.places(fault),
            printed: fault.printed.clone(),
            ..Finding::new(Kind::Failure, Self::headline(fault).to_owned(), listing)
        };
        ReactiveFailure {
            fault: kind,
            actual,
            expected,
            reasons: Reason::all(&self.spec.sources, &finding.places),
            tests: tests.len(),
            exchange: self.exchange(&self.tests[tests[0]], trace, finding),
        }
    }

    fn expected(&self, fault: &Fault) -> String {
        let outputs = listing(fault.outputs.iter().map(|&(label, _)| self.line(label)));
        match (fault.outputs.len(), fault.may_be_silent) {
            (0, _) => "it to wait in silence".to_owned(),
            (1, false) => outputs,
            (1, true) => format!("{outputs}, or silence"),
            (_, false) => format!("one of {outputs}"),
            (_, true) => format!("silence, or one of {outputs}"),
        }
    }

    fn places(&self, fault: &Fault) -> Vec<(Span, String)> {
        let place = |offset, label: &str| {
            (transition_span(&self.spec.sources, self.system.file, offset), label.to_owned())
        };
        match (&fault.outputs[..], fault.after) {
            ([], None) => vec![(self.system.states[0], "this state has no output".to_owned())],
            ([], Some(offset)) => vec![place(offset, "no output follows this")],
            (outputs, _) => outputs
                .iter()
                .take(SHOWN_PLACES)
                .map(|&(_, offset)| place(offset, "allowed here"))
                .collect(),
        }
    }

    /// None for a test that has passed, has failed or was not run.
    fn inconclusive(&self, ran: &Ran, verdict: Verdict) -> Option<Inconclusive> {
        let outcome = ran.outcome.as_ref()?;
        let (cause, headline, remark) = match outcome.ending {
            Ending::Pass | Ending::Fail(_) => return None,
            Ending::Diverted => (
                Cause::Diverted,
                "the program took another way that the specification allows".to_owned(),
                match ran.test.purpose() {
                    Some(purpose) => {
                        format!(
                            "it did nothing wrong, but did not meet the purpose `{}`",
                            shortened(purpose)
                        )
                    }
                    None => format!(
                        "it did nothing wrong, but test {} did not reach its end",
                        ran.number
                    ),
                },
            ),
            Ending::Unspecified(input) => (
                Cause::Unspecified,
                format!(
                    "the program may have got `{}` in a state that does not list it",
                    self.line(input)
                ),
                "what it did next fits no other state; list that input in each to judge it"
                    .to_owned(),
            ),
            Ending::Withheld(output) => (
                Cause::Withheld,
                format!("`{}` came only once the program's input was closed", self.line(output)),
                "end each output with a newline and flush it; if it does, raise `--timeout`"
                    .to_owned(),
            ),
        };
        let finding = Finding {
            name: json_name(cause),
            remarks: vec![remark],
            is_minor: verdict != Verdict::Undecided && !ran.is_undecided(),
            ..Finding::new(
                Kind::Inconclusive,
                headline,
                Listing::of_events(self.events(&outcome.trace)),
            )
        };
        Some(Inconclusive { exchange: self.exchange(ran, &outcome.trace, finding), cause })
    }

    fn test_results(&self, account: &ReactiveAccount) -> Vec<TestResult> {
        // Among a run's findings, those of the inconclusive tests follow the failures, in the order of the tests.
        let mut inconclusive = account.inconclusive.iter().zip(self.failures.len()..);
        let mut results = Vec::new();
        for (position, ran) in self.tests.iter().enumerate() {
            let (outcome, finding) = match ran.ending() {
                None => (Outcome::not_begun(self.halt), None),
                Some(Ending::Pass) => (Outcome::Passed, None),
                Some(Ending::Fail(_)) => (
                    Outcome::Failed,
                    self.failures.iter().position(|failure| failure.tests.contains(&position)),
                ),
                Some(_) => {
                    let (test, finding) = inconclusive.next().unzip();
                    let reason =
                        test.map(|test| test.exchange.finding.headline.clone()).unwrap_or_default();
                    (
                        if ran.is_undecided() {
                            Outcome::Undecided(reason)
                        } else {
                            Outcome::NotJudged(reason)
                        },
                        finding,
                    )
                }
            };
            let (events, purpose) = (ran.test.test.events(), ran.test.purpose());
            results.push(TestResult {
                number: ran.number,
                group: self.name().to_owned(),
                name: purpose.map_or_else(|| counted(events.len(), "event"), shortened),
                about: purpose.or(ran.test.goal()).unwrap_or_default().to_owned(),
                formula: trace::formula(events.iter().copied()),
                outcome,
                finding,
            });
        }
        results
    }

    fn unreached_cases(&self) -> Vec<Case> {
        let case = |description: &String| Case {
            description: description.clone(),
            span: None,
            shade: Shade::NotReached,
            reason: "no run went that way".to_owned(),
            tests: Vec::new(),
        };
        self.account.coverage.tally.iter().flat_map(|tally| &tally.examples).map(case).collect()
    }
}
