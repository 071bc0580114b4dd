//! The outcome of running tests on a reactive program: each failure as the events that led to it.

use std::fmt::Write;
use std::time::Duration;

use pertinent_oracle::Verdict;
use pertinent_reactive::{Direction, Ending, Fault, Heard, LabelId, Outcome, System};
use pertinent_select::Selection;
use pertinent_spec::Spec;
use pertinent_syntax::aut::transition_span;
use pertinent_syntax::{Span, listing, trace};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value as Json, json};

use super::Annotated;
use crate::diagnostics::{excerpts, place_json};
use crate::html::{Case, Page, Shade, TestRow};
use crate::picture::StateSpace;
use crate::run::{SHOWN_CALLS, SHOWN_FAILURES, verdict};
use crate::selection::coverage_json;
use crate::{Style, counted, coverage_text, junit};
use pertinent_syntax::Diagnostic;

/// Transitions that a failure points at.
const SHOWN_PLACES: usize = 4;
/// Characters of a line from the program that are printed.
const SHOWN_TEXT: usize = 200;
/// States in the picture on a page.
const DRAWN: usize = 20;

pub struct Ran<'a> {
    /// In the whole suite, from 1.
    pub number: usize,
    pub test: &'a Annotated,
    /// None if the run stopped before this test.
    pub outcome: Option<Outcome>,
}

impl Ran<'_> {
    /// A test of a criterion is not owed its goal, as one of a purpose is.
    fn verdict(&self) -> Verdict {
        match self.outcome.as_ref().map(|outcome| &outcome.ending) {
            Some(Ending::Pass) => Verdict::Pass,
            Some(Ending::Fail(_)) => Verdict::Fail,
            Some(Ending::Diverted | Ending::Unspecified(_)) if self.test.annotation("goal").is_some() => Verdict::Pass,
            _ => Verdict::Undecided,
        }
    }
}

pub struct ReactiveReport<'a> {
    pub spec: &'a Spec,
    pub system: &'a System,
    pub runs: &'a [Ran<'a>],
    /// The coverage and the hypotheses.
    pub account: &'a Selection,
    /// Is it right that no test ran?
    pub is_excused: bool,
    /// How long an output was waited for.
    pub timeout: Duration,
    pub seconds: f64,
    pub replay: Option<String>,
}

/// The program's text must not steer the terminal, nor fill it.
fn printable(text: &str) -> String {
    let shown = text.chars().take(SHOWN_TEXT).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    shown.chain(text.chars().nth(SHOWN_TEXT).map(|_| '…')).collect()
}

impl<'a> ReactiveReport<'a> {
    pub fn verdict(&self) -> Verdict {
        let has = |verdict| self.runs.iter().any(|ran| ran.verdict() == verdict);
        match [Verdict::Fail, Verdict::Undecided].into_iter().find(|&verdict| has(verdict)) {
            None if self.count(|ending| *ending == Ending::Pass) == 0 && !self.is_excused => Verdict::Undecided,
            worst => worst.unwrap_or(Verdict::Pass),
        }
    }

    fn outcomes(&self) -> impl Iterator<Item = &'a Outcome> {
        self.runs.iter().filter_map(|ran| ran.outcome.as_ref())
    }

    fn count(&self, is_counted: impl Fn(&Ending) -> bool) -> usize {
        self.outcomes().filter(|outcome| is_counted(&outcome.ending)).count()
    }

    /// Each distinct fault, shortest first, with how many tests showed it.
    pub fn failures(&self) -> Vec<(&'a Ran<'a>, &'a Outcome, &'a Fault, usize)> {
        let (mut outcomes, mut failures) = (Vec::new(), Vec::<(_, _, &Fault, _)>::new());
        outcomes.extend(self.runs.iter().filter_map(|ran| Some((ran, ran.outcome.as_ref()?))));
        outcomes.sort_by_key(|(_, outcome)| outcome.trace.len());
        for (ran, outcome) in outcomes {
            let Ending::Fail(fault) = &outcome.ending else { continue };
            let is_same = |other: &Fault| other.heard == fault.heard && other.outputs == fault.outputs;
            match failures.iter_mut().find(|(_, _, other, _)| is_same(other)) {
                Some((.., count)) => *count += 1,
                None => failures.push((ran, outcome, fault, 1)),
            }
        }
        failures
    }

    /// The tests that have no verdict. They are few enough to show where they make the run undecided.
    fn inconclusive(&self) -> impl Iterator<Item = (&'a Ran<'a>, &'a Outcome)> {
        let outcomes = self.runs.iter().filter_map(|ran| Some((ran, ran.outcome.as_ref()?)));
        outcomes.filter(|(_, outcome)| !matches!(outcome.ending, Ending::Pass | Ending::Fail(_)))
    }

    fn line(&self, label: LabelId) -> &str {
        self.system.labels[label as usize].line()
    }

    fn headline(&self, ending: &Ending) -> String {
        match ending {
            Ending::Pass => String::new(),
            Ending::Fail(Fault { heard, .. }) => match heard {
                Heard::Line(_) => "the program gave an output that the specification does not allow",
                Heard::Silence => "the program was silent where it owes an output",
                Heard::Ended { .. } => "the program ended where the specification goes on",
            }
            .to_owned(),
            Ending::Diverted => "the program took another way that the specification allows".to_owned(),
            Ending::Unspecified(input) => {
                format!("the program may have got `{}` in a state that does not list it", self.line(*input))
            }
            Ending::Withheld(output) => {
                format!("`{}` came only once the program's input was closed", self.line(*output))
            }
        }
    }

    fn actual(&self, fault: &Fault) -> String {
        match &fault.heard {
            Heard::Line(line) => format!("got   {}", printable(line)),
            Heard::Silence => format!("got   nothing for {} s", self.timeout.as_secs_f64()),
            Heard::Ended { how, .. } => format!("ended ({})", printable(how)),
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

    fn places(&self, fault: &Fault) -> Vec<(Span, &'static str)> {
        let place = |at| transition_span(&self.spec.sources, self.system.file, at);
        match (&fault.outputs[..], fault.after) {
            ([], None) => vec![(self.system.states[0], "this state has no output")],
            ([], Some(at)) => vec![(place(at), "no output follows this")],
            (outputs, _) => outputs.iter().take(SHOWN_PLACES).map(|&(_, at)| (place(at), "allowed here")).collect(),
        }
    }

    fn events(&self, outcome: &Outcome) -> Vec<String> {
        let event = |&label: &LabelId| match self.system.direction(label) {
            Direction::Input => format!("sent  {}", self.line(label)),
            Direction::Silence => "got   nothing".to_owned(),
            _ => format!("got   {}", self.line(label)),
        };
        let last = if let Ending::Fail(fault) = &outcome.ending { Some(self.actual(fault)) } else { None };
        outcome.trace.iter().map(event).chain(last).collect()
    }

    fn details(&self, ran: &Ran, outcome: &Outcome, style: Style) -> String {
        let title = if matches!(outcome.ending, Ending::Fail(_)) { "FAIL" } else { "INCONCLUSIVE" };
        let (mut out, mut events) = (format!("{title}  {}\n\n", self.headline(&outcome.ending)), self.events(outcome));
        if let Some(hidden @ 1..) = events.len().checked_sub(SHOWN_CALLS) {
            let gap = format!("... {}, which `--format json` lists", counted(hidden, "event"));
            events.splice(SHOWN_CALLS / 4..SHOWN_CALLS / 4 + hidden, [gap]);
        }
        events.iter().for_each(|event| _ = writeln!(out, "    {event}"));
        _ = match &outcome.ending {
            Ending::Fail(fault) => {
                let hint = match fault.heard {
                    Heard::Line(_) if !fault.is_known => {
                        "that line is no output of the specification; prompts and logs go to standard error\n"
                    }
                    Heard::Silence => "if the program is only slow, `--timeout` gives it longer\n",
                    _ => "",
                };
                let places = excerpts(&self.spec.sources, &self.places(fault), style);
                writeln!(out, "\nexpected {}\n{hint}{places}", self.expected(fault))
            }
            Ending::Withheld(_) => {
                writeln!(out, "\nend each output with a newline and flush it; if it does, raise `--timeout`")
            }
            Ending::Unspecified(_) => {
                writeln!(out, "\nwhat it did next fits no other state; list that input in each to judge it")
            }
            _ => match ran.test.annotation("purpose") {
                Some(purpose) => {
                    writeln!(out, "\nit did nothing wrong, but did not meet the purpose `{}`", printable(purpose))
                }
                None => writeln!(out, "\nit did nothing wrong, but test {} did not reach its end", ran.number),
            },
        };
        out
    }

    fn events_count(&self) -> usize {
        self.outcomes()
            .map(|outcome| outcome.trace.len() + usize::from(matches!(outcome.ending, Ending::Fail(_))))
            .sum()
    }

    /// The failures, then the runs that leave the verdict open.
    fn notable(&self) -> Vec<(&Ran<'a>, &Outcome)> {
        let is_undecided = self.verdict() == Verdict::Undecided;
        let undecided = self.inconclusive().filter(|(ran, _)| is_undecided || ran.verdict() == Verdict::Undecided);
        self.failures().into_iter().map(|(ran, outcome, ..)| (ran, outcome)).chain(undecided).collect()
    }

    pub fn text(&self, style: Style) -> String {
        let (mut out, shown) = (String::new(), self.notable());
        shown
            .iter()
            .take(SHOWN_FAILURES)
            .for_each(|(ran, outcome)| _ = writeln!(out, "{}", self.details(ran, outcome, style)));
        if let Some(more @ 1..) = shown.len().checked_sub(SHOWN_FAILURES) {
            _ = writeln!(out, "and {more} more, which `--format json` lists\n");
        }
        out + &self.summary()
    }

    fn summary(&self) -> String {
        let (mut out, failures, ran) = (String::new(), self.failures(), self.outcomes().count());
        _ = write!(out, "{}  {}", verdict(self.verdict()).to_uppercase(), counted(ran, "test"));
        if let failed @ 1.. = self.count(|ending| matches!(ending, Ending::Fail(_))) {
            _ = write!(out, ", {failed} failed ({})", counted(failures.len(), "distinct fault"));
        }
        for (count, what) in [(self.inconclusive().count(), "inconclusive"), (self.runs.len() - ran, "not run")] {
            _ = if count > 0 { write!(out, ", {count} {what}") } else { Ok(()) };
        }
        _ = writeln!(out, ", {}, {:.2} s", counted(self.events_count(), "event"), self.seconds);
        out.push_str(&coverage_text(self.spec, &self.account.coverage));
        self.replay.iter().for_each(|replay| _ = writeln!(out, "replay: {replay}"));
        out
    }

    pub fn html(&self, diagnostics: &[Diagnostic]) -> String {
        let row = |ran: &Ran| TestRow {
            number: ran.number,
            outcome: match ran.verdict() {
                _ if ran.outcome.is_none() => "skipped",
                Verdict::Pass => "passed",
                Verdict::Fail => "failed",
                Verdict::Undecided => "undecided",
            },
            about: ran.test.annotation("purpose").or(ran.test.annotation("goal")).unwrap_or_default().to_owned(),
            formula: trace::formula(ran.test.test.events().iter().copied()),
        };
        let unresolved = self.account.coverage.tally.iter().flat_map(|tally| &tally.examples).cloned();
        let case = |description| Case {
            description,
            span: None,
            shade: Shade::NotReached,
            reason: "no run went that way".to_owned(),
            tests: Vec::new(),
        };
        let page = Page {
            sources: &self.spec.sources,
            title: self.spec.sources.name(self.system.file).to_owned(),
            verdict: self.verdict(),
            summary: self.summary(),
            failures: self
                .notable()
                .into_iter()
                .map(|(ran, outcome)| self.details(ran, outcome, Style::Plain))
                .collect(),
            blamed: Vec::new(),
            hypotheses: self.account.hypotheses.clone(),
            cases: unresolved.map(case).collect(),
            tests: self.runs.iter().map(row).collect(),
            pictures: vec![("The states nearest to the start.", StateSpace::of_system(self.system, DRAWN).svg())],
        };
        page.html(diagnostics)
    }

    fn kind(ending: &Ending) -> &'static str {
        match ending {
            Ending::Pass => "pass",
            Ending::Fail(Fault { heard: Heard::Line(_), .. }) => "wrong_output",
            Ending::Fail(Fault { heard: Heard::Silence, .. }) => "silent",
            Ending::Fail(_) => "ended",
            Ending::Diverted => "diverted",
            Ending::Unspecified(_) => "unspecified",
            Ending::Withheld(_) => "withheld",
        }
    }

    pub fn json(&self) -> Json {
        let outline = |ran: &Ran, outcome: &Outcome| {
            let events: Vec<&str> = outcome.trace.iter().map(|&label| &**self.system.text(label)).collect();
            let (formula, purpose) = (trace::formula(events.iter().copied()), ran.test.annotation("purpose"));
            json!({ "calls": self.events(outcome), "events": events, "formula": formula, "purpose": purpose })
        };
        let failure = |(ran, outcome, fault, tests): (&Ran, &Outcome, &Fault, usize)| {
            let mut object = outline(ran, outcome);
            let reason = |(span, label)| place_json(&self.spec.sources, Some(span), json!({ "label": label }));
            object["fault"] = json!(Self::kind(&outcome.ending));
            object["actual"] = json!(self.actual(fault).trim_start_matches("got   "));
            object["expected"] = json!(self.expected(fault));
            object["reasons"] = self.places(fault).into_iter().map(reason).collect();
            object["tests"] = json!(tests);
            object
        };
        let inconclusive = self.inconclusive().map(|(ran, outcome)| {
            let mut object = outline(ran, outcome);
            object["cause"] = json!(Self::kind(&outcome.ending));
            object
        });
        json!({
            "tests": self.outcomes().count(),
            "calls": self.events_count(),
            "failed": self.count(|ending| matches!(ending, Ending::Fail(_))),
            "diverted": self.count(|ending| *ending == Ending::Diverted),
            "skipped": self.runs.len() - self.outcomes().count(),
            "failures": self.failures().into_iter().map(failure).collect::<Json>(),
            "inconclusive": inconclusive.collect::<Json>(),
            "coverage": coverage_json(self.spec, &self.account.coverage),
            "hypotheses": self.account.hypotheses,
        })
    }

    pub fn junit(&self) -> String {
        let name = self.spec.sources.name(self.system.file);
        let case = |ran: &Ran| {
            let mut status = match (ran.verdict(), &ran.outcome) {
                (Verdict::Fail, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
                (Verdict::Undecided, Some(_)) => TestCaseStatus::non_success(NonSuccessKind::Error),
                (_, Some(Outcome { ending: Ending::Pass, .. })) => TestCaseStatus::success(),
                _ => TestCaseStatus::skipped(),
            };
            match &ran.outcome {
                Some(outcome) => status
                    .set_message(self.headline(&outcome.ending))
                    .set_type(Self::kind(&outcome.ending))
                    .set_description(self.details(ran, outcome, Style::Plain)),
                None => status.set_message("the run stopped before this test"),
            };
            let about = ran
                .test
                .annotation("purpose")
                .map_or_else(|| counted(ran.test.test.events().len(), "event"), printable);
            let mut case = TestCase::new(format!("{}: {about}", ran.number), status);
            case.set_classname(name);
            case
        };
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(self.runs.iter().map(case));
        junit::document(self.seconds, [suite])
    }
}
