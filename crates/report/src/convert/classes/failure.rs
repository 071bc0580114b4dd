//! A failure or a timeout as source in the program's language, with what was expected and why.

use pertinent_binding::Source;
use pertinent_oracle::{Exception, Failure, Fault, Made, Reply, Trace, explain};
use pertinent_spec::{MethodId, MethodMeaning, Value};

use super::{ClassRun, equation};
use crate::convert::json_name;
use crate::diagnostics::PlaceRecord;
use crate::printable::on_one_line;
use crate::result::{
    ClassFailure, ClassFault, ClassTrace, Finding, FindingKind, Listing, ListingLine,
};

const SHOWN_RESULTS: usize = 5;

impl ClassRun<'_> {
    pub(super) fn failure(&self, failure: &Failure) -> ClassFailure {
        let spec = self.model.spec;
        // It names each object as it first meets it, so the calls come before what was expected.
        let mut source = Source::new(spec, self.binding);
        let listing = self.listing(&failure.trace, &mut source);
        let expected = self.expected(failure, &mut source);
        let reasons = match &failure.trace.observed {
            Some(observed) => equation::reasons(spec, observed),
            None => explain(self.model, failure),
        };
        let fault = fault_in_result(failure.fault);
        let kind = if failure.flaky { FindingKind::Flaky } else { FindingKind::Failure };
        let finding = Finding {
            name: json_name(fault),
            remarks: [vec![format!("expected it {expected}")], self.hints(failure)].concat(),
            places: reasons.into_iter().map(|reason| (reason.span, reason.label)).collect(),
            traceback: failure.traceback.clone(),
            printed: failure.printed.clone(),
            ..Finding::new(kind, self.headline(failure), listing)
        };
        ClassFailure {
            fault,
            expected,
            reasons: PlaceRecord::all(&spec.sources, &finding.places),
            place: raised(failure).and_then(|exception| exception.place.clone()),
            tests: failure.tests.len(),
            flaky: failure.flaky,
            trace: self.trace(&failure.trace, finding),
        }
    }

    pub(super) fn timeout(&self, trace: &Trace) -> ClassTrace {
        let headline =
            format!("{} did not return; `--timeout` gives it longer", self.method(trace));
        let listing = self.listing(trace, &mut Source::new(self.model.spec, self.binding));
        self.trace(trace, Finding::new(FindingKind::Timeout, headline, listing))
    }

    fn trace(&self, trace: &Trace, finding: Finding) -> ClassTrace {
        let class = trace.made.last().map(|made| self.model.spec.methods[made.call.method].class);
        let bound = self.binding.classes.iter().find(|bound| Some(bound.class) == class);
        ClassTrace {
            method: self.method(trace),
            implementation: bound.map(|bound| bound.implementation.clone()),
            imports: self.binding.dialect().imports(self.binding),
            setup: finding.listing.setup.clone(),
            actual: finding
                .listing
                .lines
                .last()
                .and_then(|step| step.happened.clone())
                .unwrap_or_default(),
            formula: trace.test(self.model).formula_text(self.model.spec),
            finding,
        }
    }

    fn method(&self, trace: &Trace) -> String {
        trace
            .made
            .last()
            .map(|made| self.model.spec.method_name(made.call.method))
            .unwrap_or_default()
    }

    pub(super) fn results(
        &self,
        source: &mut Source,
        method: MethodId,
        results: &[Value],
    ) -> String {
        let datum = source.results(method, results);
        datum.map(|datum| self.binding.dialect().value(self.binding, &datum)).unwrap_or_default()
    }

    fn listing(&self, trace: &Trace, source: &mut Source) -> Listing {
        let setup = self
            .binding
            .before
            .iter()
            .filter_map(|statement| source.statement(statement))
            .collect();
        let steps = trace.made.iter().map(|made| self.step(made, source)).collect();
        Listing::of_calls(self.binding.dialect().comment(), setup, steps)
    }

    fn step(&self, made: &Made, source: &mut Source) -> ListingLine {
        let results = if let Reply::Returned(results) = &made.reply { &results[..] } else { &[] };
        let text = source.line(&made.call, results);
        let happened = match &made.reply {
            Reply::Returned(results) if results.is_empty() => None,
            Reply::Returned(results) => {
                Some(format!("returned {}", self.results(source, made.call.method, results)))
            }
            Reply::Unfit(text) | Reply::Declined(text) => Some(format!("returned {text}")),
            Reply::Raised(exception) if exception.message.is_empty() => {
                Some(format!("raised {}", exception.name))
            }
            Reply::Raised(exception) => {
                Some(format!("raised {}: {}", exception.name, exception.message))
            }
            Reply::Crashed(how) => Some(format!("ended the process ({how})")),
            Reply::TimedOut => Some("did not return in time".to_owned()),
        };
        ListingLine { text, happened: happened.as_deref().map(on_one_line) }
    }

    fn headline(&self, failure: &Failure) -> String {
        let spec = self.model.spec;
        if let Some(observed) = &failure.trace.observed
            && let Some(breach) = equation::headline(observed, failure.fault)
        {
            return format!("{} {breach}", spec.classes[observed.instance.class].name);
        }
        let last_method = failure.trace.made.last().map(|made| &spec.methods[made.call.method]);
        match last_method.map(|method| (method.meaning, &spec.classes[method.class].name)) {
            Some((MethodMeaning::Equality, class)) => {
                format!("the equality of {class} does not follow its state")
            }
            Some((MethodMeaning::Hash, class)) => {
                format!("the hash of {class} differs for equal objects")
            }
            _ => format!("{} {}", self.method(&failure.trace), failure.fault),
        }
    }

    /// The end of a sentence that starts with "expected it".
    fn expected(&self, failure: &Failure, source: &mut Source) -> String {
        if let Some(observed) = &failure.trace.observed {
            return self.expected_of(failure, observed, source);
        }
        let Some(last) = failure.trace.made.last() else { return String::new() };
        let mut ways = Vec::from_iter(self.way_to_succeed(failure, last, source));
        if !failure.allowed.refusing.is_empty() {
            ways.extend(self.ways_to_refuse(failure, last.call.method));
        }
        ways.join(", or ")
    }

    fn way_to_succeed(
        &self,
        failure: &Failure,
        Made { call, .. }: &Made,
        source: &mut Source,
    ) -> Option<String> {
        let mut firings: Vec<_> = failure.allowed.firings.iter().collect();
        firings.sort_by_key(|firing| &firing.arguments);
        let mut results = Vec::new();
        for firing in firings {
            let returned =
                firing.arguments.iter().zip(&call.arguments).filter(|(_, given)| given.is_none());
            let values: Vec<Value> = returned.map(|(value, _)| value.clone()).collect();
            results.push(self.results(source, call.method, &values));
        }
        results.dedup();
        let first = results.first()?;
        Some(if first.is_empty() {
            "to succeed".to_owned()
        } else if results.len() <= SHOWN_RESULTS && failure.allowed.complete {
            format!("to return {}", results.join(" or "))
        } else {
            format!("to return an allowed value, such as {first}")
        })
    }

    fn ways_to_refuse(&self, Failure { allowed, .. }: &Failure, method: MethodId) -> Vec<String> {
        let (spec, bound) = (self.model.spec, &self.binding.methods[&method]);
        let mut exceptions: Vec<&str> = allowed
            .refusals
            .iter()
            .filter_map(|&refusal| spec.axioms[refusal].raises.as_deref())
            .collect();
        let mut ways = Vec::new();
        if allowed.as_listed {
            exceptions.extend(bound.exceptions.iter().map(String::as_str));
            let sentinels =
                bound.sentinels.iter().map(|sentinel| self.binding.dialect().sentinel(sentinel));
            ways.extend(sentinels.map(|sentinel| format!("to refuse by returning {sentinel}")));
        }
        exceptions.dedup();
        if !exceptions.is_empty() {
            ways.insert(0, format!("to raise {}", exceptions.join(" or ")));
        }
        if ways.is_empty() {
            ways.push(
                "to be refused, but the binding lists no way to refuse: add `refuses`".to_owned(),
            );
        }
        ways
    }

    /// The lines that follow what was expected.
    fn hints(&self, failure: &Failure) -> Vec<String> {
        let (mut hints, last) = (Vec::new(), failure.trace.made.last());
        if let Some(exception) = raised(failure)
            && let Some(place) = &exception.place
        {
            hints.push(on_one_line(&format!("{} was raised at {place}", exception.name)));
        }
        if let Some(Reply::Unfit(nothing)) = last.map(|made| &made.reply)
            && failure.allowed.firings.is_empty()
            && failure.allowed.as_listed
            && ["None", "null", "undefined"].contains(&nothing.as_str())
        {
            hints.push(format!(
                "if that is how it refuses, add \"{nothing}\" to `refuses` in pertinent.toml"
            ));
        }
        if failure.flaky {
            hints.push(
                "this did not fail again in a new process: the program varies, or its objects share state".into(),
            );
        }
        if last.is_some_and(|made| self.binding.methods[&made.call.method].stubbed) {
            hints.push(
                "its specification plays this class, so an earlier call has used it wrongly".into(),
            );
        }
        if failure.shared {
            hints.push(
                "it takes calls on several objects to show this, so they seem to share state"
                    .into(),
            );
        }
        hints
    }
}

fn raised(failure: &Failure) -> Option<&Exception> {
    if let Reply::Raised(exception) = &failure.trace.made.last()?.reply {
        Some(exception)
    } else {
        None
    }
}

fn fault_in_result(fault: Fault) -> ClassFault {
    match fault {
        Fault::Refused => ClassFault::Refused,
        Fault::Accepted => ClassFault::Accepted,
        Fault::WrongResult => ClassFault::WrongResult,
        Fault::WrongRefusal => ClassFault::WrongRefusal,
        Fault::Raised => ClassFault::Raised,
        Fault::Crashed => ClassFault::Crashed,
    }
}
