//! The outcome of a run: each failure as source, with what was expected and why.

use std::fmt::Write;

use pertinent_binding::{Binding, Source};
use pertinent_oracle::{Exception, Failure, Fault, Made, Reason, Reply, Summary, Trace, Verdict, explain};
use pertinent_select::Selection;
use pertinent_semantics::Model;
use pertinent_spec::{MethodId, Purpose, Value};
use serde_json::{Value as Json, json};

use crate::diagnostics::{excerpts, place_json};
use crate::diff::{increments_json, increments_text};
use crate::selection::coverage_json;
use crate::{Style, counted, coverage_text, equation};

/// Calls of one failure that are printed; of more, the middle is left out.
pub(crate) const SHOWN_CALLS: usize = 80;
pub(crate) const SHOWN_FAILURES: usize = 10;
const SHOWN_RESULTS: usize = 5;
/// Where the comments beside calls start, unless a call is longer.
const COMMENT_COLUMN: usize = 48;

pub struct RunReport<'a> {
    pub model: &'a Model<'a>,
    pub binding: &'a Binding,
    pub selection: &'a Selection,
    pub summary: &'a Summary,
    pub seconds: f64,
    /// The number of each test in the whole suite.
    pub numbers: &'a [usize],
    /// Tests that were left out because they have passed before.
    pub unchanged: usize,
    /// What sets it apart from the command's other runs.
    pub title: Option<&'a str>,
}

/// A trace in the program's language.
struct Listing<'a> {
    source: Source<'a>,
    setup: Vec<String>,
    /// Each call, with what it did if that is more than to return nothing.
    calls: Vec<(String, Option<String>)>,
}

impl<'a> RunReport<'a> {
    pub(crate) fn results(&self, source: &mut Source, method: MethodId, results: &[Value]) -> String {
        source
            .results(method, results)
            .map(|datum| self.binding.dialect().value(self.binding, &datum))
            .unwrap_or_default()
    }

    fn listing(&self, trace: &Trace) -> Listing<'a> {
        let mut source = Source::new(self.model.spec, self.binding);
        let setup = self.binding.before.iter().filter_map(|statement| source.statement(statement)).collect();
        let line = |made: &Made| {
            let results = if let Reply::Returned(results) = &made.reply { &results[..] } else { &[] };
            let call = source.line(&made.call, results);
            let happened = match &made.reply {
                Reply::Returned(results) if results.is_empty() => None,
                Reply::Returned(results) => {
                    Some(format!("returned {}", self.results(&mut source, made.call.method, results)))
                }
                Reply::Unfit(text) | Reply::Declined(text) => Some(format!("returned {text}")),
                Reply::Raised(exception) if exception.message.is_empty() => Some(format!("raised {}", exception.name)),
                Reply::Raised(exception) => Some(format!("raised {}: {}", exception.name, exception.message)),
                Reply::Crashed(how) => Some(format!("ended the process ({how})")),
                Reply::TimedOut => Some("did not return in time".to_owned()),
            };
            // The program's text must not break out of its comment, nor steer the terminal.
            (call, happened.map(|text| text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()))
        };
        let calls = trace.made.iter().map(line).collect();
        Listing { source, setup, calls }
    }

    pub(crate) fn method(&self, trace: &Trace) -> String {
        trace.made.last().map(|made| self.model.spec.method_name(made.call.method)).unwrap_or_default()
    }

    fn expected(&self, failure: &Failure, source: &mut Source) -> String {
        if let Some(observed) = &failure.trace.observed {
            return self.expected_of(failure, observed, source);
        }
        let (spec, allowed) = (self.model.spec, &failure.allowed);
        let Some(call) = failure.trace.made.last().map(|made| &made.call) else { return String::new() };
        let results = |firing: &pertinent_semantics::Firing| {
            let values = firing.arguments.iter().zip(&call.arguments).filter(|(_, given)| given.is_none());
            self.results(source, call.method, &values.map(|(value, _)| value.clone()).collect::<Vec<_>>())
        };
        let mut firings: Vec<_> = allowed.firings.iter().collect();
        firings.sort_by_key(|firing| &firing.arguments);
        let mut results: Vec<String> = firings.into_iter().map(results).collect();
        results.dedup();
        let mut ways = Vec::new();
        ways.extend(results.first().map(|first| match results.len() {
            _ if first.is_empty() => "to succeed".to_owned(),
            ..=SHOWN_RESULTS if allowed.complete => format!("to return {}", results.join(" or ")),
            _ => format!("to return an allowed value, such as {first}"),
        }));
        if !allowed.refusing.is_empty() {
            let bound = &self.binding.methods[&call.method];
            let mut exceptions: Vec<&str> =
                allowed.refusals.iter().filter_map(|&refusal| spec.axioms[refusal].raises.as_deref()).collect();
            exceptions.extend(bound.exceptions.iter().map(String::as_str).filter(|_| allowed.as_listed));
            exceptions.dedup();
            let before = ways.len();
            ways.extend((!exceptions.is_empty()).then(|| format!("to raise {}", exceptions.join(" or "))));
            ways.extend(
                bound
                    .sentinels
                    .iter()
                    .filter(|_| allowed.as_listed)
                    .map(|sentinel| format!("to refuse by returning {}", self.binding.dialect().sentinel(sentinel))),
            );
            ways.extend(
                (ways.len() == before)
                    .then(|| "to be refused, but the binding lists no way to refuse: add `refuses`".to_owned()),
            );
        }
        ways.join(", or ")
    }

    fn write_listing(&self, out: &mut String, listing: &Listing) {
        listing.setup.iter().flat_map(|statement| statement.lines()).for_each(|line| _ = writeln!(out, "    {line}"));
        write_calls(out, self.binding.dialect().comment(), &listing.calls);
    }

    pub(crate) fn headline(&self, failure: &Failure) -> String {
        let (spec, observed) = (self.model.spec, failure.trace.observed.as_deref());
        let last = failure.trace.made.last().map(|made| &spec.methods[made.call.method]);
        match (
            observed.and_then(|own| Some((own, equation::headline(own, failure.fault)?))),
            last.map(|own| (own.purpose, own.class)),
        ) {
            (Some((observed, what)), _) => format!("{} {what}", spec.classes[observed.instance.class].name),
            (_, Some((Purpose::Equality, class))) => {
                format!("the equality of {} does not follow its state", spec.classes[class].name)
            }
            (_, Some((Purpose::Hash, class))) => {
                format!("the hash of {} differs for equal objects", spec.classes[class].name)
            }
            _ => format!("{} {}", self.method(&failure.trace), describe(failure.fault).1),
        }
    }

    pub(crate) fn reasons(&self, failure: &Failure) -> Vec<Reason> {
        match &failure.trace.observed {
            Some(observed) => equation::reasons(self.model.spec, observed),
            None => explain(self.model, failure),
        }
    }

    pub(crate) fn write_failure(&self, out: &mut String, failure: &Failure, style: Style) {
        let mut listing = self.listing(&failure.trace);
        _ = writeln!(out, "{}  {}\n", if failure.flaky { "FLAKY" } else { "FAIL" }, self.headline(failure));
        self.write_listing(out, &listing);
        _ = writeln!(out, "\nexpected it {}", self.expected(failure, &mut listing.source));
        if let Some(exception) = raised(failure)
            && let Some(place) = &exception.place
        {
            _ = writeln!(out, "{} was raised at {place}", exception.name);
        }
        if let Some(Reply::Unfit(nothing)) = failure.trace.made.last().map(|made| &made.reply)
            && failure.allowed.firings.is_empty()
            && failure.allowed.as_listed
            && ["None", "null", "undefined"].contains(&nothing.as_str())
        {
            _ = writeln!(out, "if that is how it refuses, add \"{nothing}\" to `refuses` in pertinent.toml");
        }
        if failure.flaky {
            out.push_str("this did not fail again in a new process: the program varies, or its objects share state\n");
        }
        if failure.trace.made.last().is_some_and(|made| self.binding.methods[&made.call.method].stubbed) {
            out.push_str("its specification plays this class, so an earlier call has used it wrongly\n");
        }
        if failure.shared {
            out.push_str("it takes calls on several objects to show this, so they seem to share state\n");
        }
        let reasons = self.reasons(failure);
        let places: Vec<_> = reasons.iter().map(|reason| (reason.span, reason.label.as_str())).collect();
        _ = if places.is_empty() {
            writeln!(out)
        } else {
            writeln!(out, "{}\n", excerpts(&self.model.spec.sources, &places, style))
        };
    }

    pub(crate) fn write_timeout(&self, out: &mut String, trace: &Trace) {
        _ = writeln!(out, "TIMEOUT  {} did not return; `--timeout` gives it longer\n", self.method(trace));
        self.write_listing(out, &self.listing(trace));
        out.push('\n');
    }

    /// The verdict, with what was run and what that covers.
    pub(crate) fn account(&self) -> String {
        let (mut out, summary, spec) = (String::new(), self.summary, self.model.spec);
        _ = write!(out, "{}  {}", verdict(summary.verdict()).to_uppercase(), counted(summary.tests, "test"));
        if summary.failed > 0 {
            _ = write!(out, ", {} failed ({})", summary.failed, counted(summary.failures.len(), "distinct fault"));
        }
        let was_stopped = summary.failed > 0 || !summary.timeouts.is_empty();
        for (count, what) in [
            (summary.timeouts.len(), "timed out"),
            (summary.skipped, if was_stopped { "not run" } else { "not run for want of calls" }),
            (self.unchanged, "unchanged since they passed"),
            (summary.cut_short, "cut short by too many possible states"),
            (summary.diverted, "went another allowed way"),
            (summary.inconclusive, "inconclusive"),
        ] {
            _ = if count > 0 { write!(out, ", {count} {what}") } else { Ok(()) };
        }
        _ = writeln!(out, ", {}, {:.2} s", counted(summary.calls, "call"), self.seconds);
        out.push_str(&increments_text(spec, &self.selection.increments));
        out.push_str(&coverage_text(spec, &self.selection.coverage));
        out
    }

    pub(crate) fn text(&self, style: Style) -> String {
        let (mut out, summary, spec) = (String::new(), self.summary, self.model.spec);
        summary.failures.iter().take(SHOWN_FAILURES).for_each(|failure| self.write_failure(&mut out, failure, style));
        if summary.failures.len() > SHOWN_FAILURES {
            _ = writeln!(out, "and {} more, which `--format json` lists\n", summary.failures.len() - SHOWN_FAILURES);
        }
        summary.timeouts.iter().take(1).for_each(|trace| self.write_timeout(&mut out, trace));
        out.push_str(&self.account());
        let is_relevant =
            |hypothesis: &&String| summary.verdict() == Verdict::Pass || hypothesis.starts_with("assumed");
        for (at, hypothesis) in self.selection.hypotheses.iter().filter(is_relevant).enumerate() {
            _ = writeln!(out, "{}  {hypothesis}", if at == 0 { "hypotheses:\n" } else { "" });
        }
        if let Some(&object) = self.binding.unreset.first() {
            _ = writeln!(
                out,
                "each test had a new process, because `{}` has no `reset` in pertinent.toml",
                spec.objects[object].name
            );
        }
        out
    }

    fn trace_json(&self, trace: &Trace, listing: &Listing) -> Json {
        let class = trace.made.last().map(|made| self.model.spec.methods[made.call.method].class);
        json!({
            "method": self.method(trace),
            "implementation": class.and_then(|class| self.binding.classes.iter().find(|own| own.class == class)).map(|own| &own.implementation),
            "imports": self.binding.dialect().imports(self.binding),
            "setup": listing.setup,
            "calls": listing.calls.iter().map(|(call, _)| call.as_str()).collect::<Json>(),
            "actual": listing.calls.last().and_then(|(_, happened)| happened.as_deref()).unwrap_or("returned normally"),
            "formula": trace.test(self.model).formula_text(self.model.spec),
        })
    }

    pub(crate) fn json(&self) -> Json {
        let (summary, spec) = (self.summary, self.model.spec);
        let failure = |failure: &Failure| {
            let mut listing = self.listing(&failure.trace);
            let mut object = self.trace_json(&failure.trace, &listing);
            let reasons = self
                .reasons(failure)
                .into_iter()
                .map(|reason| place_json(&spec.sources, Some(reason.span), json!({ "label": reason.label })));
            object["fault"] = json!(describe(failure.fault).0);
            object["expected"] = json!(self.expected(failure, &mut listing.source));
            object["reasons"] = reasons.collect();
            object["place"] = json!(raised(failure).and_then(|exception| exception.place.as_ref()));
            object["tests"] = json!(failure.tests.len());
            object["flaky"] = json!(failure.flaky);
            object
        };
        json!({
            "verdict": verdict(summary.verdict()),
            "tests": summary.tests,
            "calls": summary.calls,
            "failed": summary.failed,
            "diverted": summary.diverted,
            "missed_purpose": summary.inconclusive,
            "cut_short": summary.cut_short,
            "skipped": summary.skipped,
            "unchanged": self.unchanged,
            "increments": increments_json(spec, &self.selection.increments, false),
            "failures": summary.failures.iter().map(failure).collect::<Json>(),
            "timeouts": summary.timeouts.iter().map(|trace| self.trace_json(trace, &self.listing(trace))).collect::<Json>(),
            "coverage": coverage_json(spec, &self.selection.coverage),
            "hypotheses": self.selection.hypotheses,
        })
    }
}

/// Calls as source, each with what it did in a comment.
pub(crate) fn write_calls(out: &mut String, comment: &str, calls: &[(String, Option<String>)]) {
    let shown =
        |at: usize| calls.len() <= SHOWN_CALLS || at < SHOWN_CALLS / 4 || at + SHOWN_CALLS * 3 / 4 >= calls.len();
    let width =
        calls.iter().map(|(call, _)| call.chars().count()).filter(|&width| width < COMMENT_COLUMN).max().unwrap_or(0);
    for (at, (call, happened)) in calls.iter().enumerate() {
        let happened = happened.as_deref().or((at + 1 == calls.len()).then_some("returned normally"));
        _ = match happened {
            _ if !shown(at) && shown(at - 1) => {
                writeln!(out, "    {comment} ... {} calls, which `--format json` lists", calls.len() - SHOWN_CALLS)
            }
            _ if !shown(at) => Ok(()),
            Some(happened) => writeln!(out, "    {:<width$}    {comment} {happened}", call.replace('\n', "\n    ")),
            None => writeln!(out, "    {}", call.replace('\n', "\n    ")),
        };
    }
}

fn raised(failure: &Failure) -> Option<&Exception> {
    if let Reply::Raised(exception) = &failure.trace.made.last()?.reply { Some(exception) } else { None }
}

pub(crate) fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Undecided => "undecided",
    }
}

/// A fault's name in JSON, and what it says of a method.
pub(crate) fn describe(fault: Fault) -> (&'static str, &'static str) {
    match fault {
        Fault::Refused => ("refused", "refused a call that the specification allows"),
        Fault::Accepted => ("accepted", "accepted a call that the specification refuses"),
        Fault::WrongResult => ("wrong_result", "returned a wrong result"),
        Fault::WrongRefusal => ("wrong_refusal", "refused a call, but not in a listed way"),
        Fault::Raised => ("raised", "raised an exception on a call that the specification allows"),
        Fault::Crashed => ("crashed", "ended the program's process"),
    }
}
