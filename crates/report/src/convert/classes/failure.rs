//! Spells a failure or a timeout in the program's language, with what was expected and why.

use pertinent_binding::CallSpeller;
use pertinent_oracle::{Allowed, Exception, Failure, Fault, MadeCall, Reply, Trace, explain};
use pertinent_spec::{MethodId, MethodMeaning, Value};

use super::{ClassRun, equation};
use crate::convert::json_name;
use crate::diagnostics::PlaceRecord;
use crate::printable::on_one_line;
use crate::result::{
    ClassFailure, ClassFault, ClassTrace, Finding, FindingKind, Listing, ListingLine,
};

/// How many allowed results fit in a sentence. Of more results, one is given as an example.
const SHOWN_RESULTS: usize = 5;

impl ClassRun<'_> {
    pub(super) fn failure(&self, failure: &Failure) -> ClassFailure {
        let spec = self.model.spec;
        // A `CallSpeller` names each object as it first meets it, so the calls are spelt first.
        let mut source = CallSpeller::new(spec, self.binding);
        let listing = self.listing(&failure.trace, &mut source);
        let expected = self.expected(failure, &mut source);

        let mut remarks = vec![format!("expected it {expected}")];
        remarks.extend(self.hints(failure));
        let reasons = match &failure.trace.observed {
            Some(observed) => equation::reasons(spec, observed),
            None => explain(self.model, failure),
        };

        let fault = class_fault(failure.fault);
        let kind = if failure.flaky { FindingKind::Flaky } else { FindingKind::Failure };
        let finding = Finding {
            name: json_name(fault),
            remarks,
            places: reasons.into_iter().map(|reason| (reason.span, reason.label)).collect(),
            traceback: failure.traceback.clone(),
            printed: failure.printed.clone(),
            ..Finding::new(kind, self.headline(failure), listing)
        };
        ClassFailure {
            fault,
            expected,
            reasons: PlaceRecord::all(&spec.sources, &finding.places),
            place: last_exception(failure).and_then(|exception| exception.place.clone()),
            tests: failure.tests.len(),
            flaky: failure.flaky,
            trace: self.class_trace(&failure.trace, finding),
        }
    }

    pub(super) fn timeout(&self, trace: &Trace) -> ClassTrace {
        let method = self.last_method_name(trace);
        let headline = format!("{method} did not return; `--timeout` gives it longer");
        let listing = self.listing(trace, &mut CallSpeller::new(self.model.spec, self.binding));
        self.class_trace(trace, Finding::new(FindingKind::Timeout, headline, listing))
    }

    fn class_trace(&self, trace: &Trace, finding: Finding) -> ClassTrace {
        let spec = self.model.spec;
        let last_class = trace.made.last().map(|made| spec.methods[made.call.method].class);
        let bound = self.binding.classes.iter().find(|bound| Some(bound.class) == last_class);
        let last_line = finding.listing.lines.last();

        ClassTrace {
            method: self.last_method_name(trace),
            implementation: bound.map(|bound| bound.implementation.clone()),
            imports: self.binding.dialect().imports(self.binding),
            setup: finding.listing.setup.clone(),
            actual: last_line.and_then(|line| line.happened.clone()).unwrap_or_default(),
            formula: trace.test(self.model).formula_text(spec),
            finding,
        }
    }

    /// The method of a trace's last call, as `Class.method`.
    fn last_method_name(&self, trace: &Trace) -> String {
        let Some(last) = trace.made.last() else { return String::new() };
        self.model.spec.method_name(last.call.method)
    }

    /// The results of a method as a value in the program's language, or nothing if it has none.
    pub(super) fn spell_results(
        &self,
        source: &mut CallSpeller,
        method: MethodId,
        results: &[Value],
    ) -> String {
        let Some(datum) = source.results(method, results) else { return String::new() };
        self.binding.dialect().value(self.binding, &datum)
    }

    fn listing(&self, trace: &Trace, source: &mut CallSpeller) -> Listing {
        let statements = self.binding.before.iter();
        let setup = statements.filter_map(|statement| source.statement(statement)).collect();
        let lines = trace.made.iter().map(|made| self.listing_line(made, source)).collect();
        Listing::of_calls(self.binding.dialect().comment(), setup, lines)
    }

    fn listing_line(&self, made: &MadeCall, source: &mut CallSpeller) -> ListingLine {
        let results = if let Reply::Returned(results) = &made.reply { &results[..] } else { &[] };
        let text = source.line(&made.call, results);

        let happened = match &made.reply {
            Reply::Returned(results) if results.is_empty() => {
                return ListingLine { text, happened: None };
            }
            Reply::Returned(results) => {
                format!("returned {}", self.spell_results(source, made.call.method, results))
            }
            Reply::Unfit(value) | Reply::Declined(value) => format!("returned {value}"),
            Reply::Raised(exception) if exception.message.is_empty() => {
                format!("raised {}", exception.name)
            }
            Reply::Raised(exception) => format!("raised {}: {}", exception.name, exception.message),
            Reply::Crashed(how) => format!("ended the process ({how})"),
            Reply::TimedOut => "did not return in time".to_owned(),
        };
        ListingLine { text, happened: Some(on_one_line(&happened)) }
    }

    fn headline(&self, failure: &Failure) -> String {
        let spec = self.model.spec;
        if let Some(observed) = &failure.trace.observed
            && let Some(breach) = equation::headline(observed, failure.fault)
        {
            return format!("{} {breach}", spec.classes[observed.instance.class].name);
        }

        if let Some(last) = failure.trace.made.last() {
            let method = &spec.methods[last.call.method];
            let class = &spec.classes[method.class].name;
            if method.meaning == MethodMeaning::Equality {
                return format!("the equality of {class} does not follow its state");
            }
            if method.meaning == MethodMeaning::Hash {
                return format!("the hash of {class} differs for equal objects");
            }
        }
        format!("{} {}", self.last_method_name(&failure.trace), failure.fault)
    }

    /// What the last call should have done, as the end of a sentence that starts with "expected
    /// it".
    fn expected(&self, failure: &Failure, source: &mut CallSpeller) -> String {
        if let Some(observed) = &failure.trace.observed {
            return self.expected_of_data_type(failure, observed, source);
        }
        let Some(last) = failure.trace.made.last() else { return String::new() };

        let mut ways = Vec::new();
        ways.extend(self.way_to_succeed(&failure.allowed, last, source));
        if !failure.allowed.refusing.is_empty() {
            ways.extend(self.ways_to_refuse(&failure.allowed, last.call.method));
        }
        ways.join(", or ")
    }

    /// What a call may return, unless it must be refused.
    fn way_to_succeed(
        &self,
        allowed: &Allowed,
        MadeCall { call, .. }: &MadeCall,
        source: &mut CallSpeller,
    ) -> Option<String> {
        let mut firings: Vec<_> = allowed.firings.iter().collect();
        firings.sort_by_key(|firing| &firing.arguments);

        let mut results = Vec::new();
        for firing in firings {
            let arguments = firing.arguments.iter().zip(&call.arguments);
            let returned = arguments.filter(|(_, input)| input.is_none());
            let values: Vec<Value> = returned.map(|(value, _)| value.clone()).collect();
            results.push(self.spell_results(source, call.method, &values));
        }
        results.dedup();

        let first = results.first()?;
        Some(if first.is_empty() {
            "to succeed".to_owned()
        } else if results.len() <= SHOWN_RESULTS && allowed.complete {
            format!("to return {}", results.join(" or "))
        } else {
            format!("to return an allowed value, such as {first}")
        })
    }

    /// How a call may be refused: by exceptions, or by returning values that the binding lists.
    fn ways_to_refuse(&self, allowed: &Allowed, method: MethodId) -> Vec<String> {
        let axioms = &self.model.spec.axioms;
        let bound = &self.binding.methods[&method];

        let mut exceptions: Vec<&str> = Vec::new();
        for &refusal in &allowed.refusals {
            exceptions.extend(axioms[refusal].raises.as_deref());
        }
        if allowed.as_listed {
            exceptions.extend(bound.exceptions.iter().map(String::as_str));
        }
        exceptions.dedup();

        let mut ways = Vec::new();
        if !exceptions.is_empty() {
            ways.push(format!("to raise {}", exceptions.join(" or ")));
        }
        if allowed.as_listed {
            for sentinel in &bound.sentinels {
                let sentinel = self.binding.dialect().sentinel(sentinel);
                ways.push(format!("to refuse by returning {sentinel}"));
            }
        }
        if ways.is_empty() {
            let advice = "to be refused, but the binding lists no way to refuse: add `refuses`";
            ways.push(advice.to_owned());
        }
        ways
    }

    /// The lines that follow what was expected.
    fn hints(&self, failure: &Failure) -> Vec<String> {
        let mut hints = Vec::new();
        let last = failure.trace.made.last();

        if let Some(exception) = last_exception(failure)
            && let Some(place) = &exception.place
        {
            hints.push(on_one_line(&format!("{} was raised at {place}", exception.name)));
        }

        let must_be_refused = failure.allowed.firings.is_empty() && failure.allowed.as_listed;
        if must_be_refused
            && let Some(MadeCall { reply: Reply::Unfit(returned), .. }) = last
            && ["None", "null", "undefined"].contains(&returned.as_str())
        {
            hints.push(format!(
                "if that is how it refuses, add \"{returned}\" to `refuses` in pertinent.toml"
            ));
        }

        if failure.flaky {
            let hint = "this did not fail again in a new process: \
                        the program varies, or its objects share state";
            hints.push(hint.to_owned());
        }
        if last.is_some_and(|made| self.binding.methods[&made.call.method].stubbed) {
            let hint = "its specification plays this class, so an earlier call has used it wrongly";
            hints.push(hint.to_owned());
        }
        if failure.shared {
            let hint =
                "it takes calls on several objects to show this, so they seem to share state";
            hints.push(hint.to_owned());
        }
        hints
    }
}

/// The exception that the failing call raised, if it raised one.
fn last_exception(failure: &Failure) -> Option<&Exception> {
    match &failure.trace.made.last()?.reply {
        Reply::Raised(exception) => Some(exception),
        _ => None,
    }
}

/// The fault as JSON has it. That is a type apart, so that the oracle cannot change the format.
fn class_fault(fault: Fault) -> ClassFault {
    match fault {
        Fault::Refused => ClassFault::Refused,
        Fault::Accepted => ClassFault::Accepted,
        Fault::WrongResult => ClassFault::WrongResult,
        Fault::WrongRefusal => ClassFault::WrongRefusal,
        Fault::Raised => ClassFault::Raised,
        Fault::Crashed => ClassFault::Crashed,
    }
}
