//! Turns what a driver says of each call into the reply that the oracle judges.
//!
//! Some outcomes say nothing about the program, and show instead that the binding is wrong: a call
//! names a member that does not exist, or a value cannot be passed. Those become set-up errors.

use pertinent_binding::protocol::{InvocationOutcome, Raised, SourcePosition};
use pertinent_oracle::{Answer, Exception, Reply};
use pertinent_semantics::Call;
use pertinent_spec::{MethodId, Value};
use pertinent_syntax::Diagnostic;

use super::{Driver, Exchange};
use crate::errors::{set_up_error, show_place};
use crate::process::Silence;
use crate::traceback;

impl Driver<'_> {
    /// Adds the replies to some calls. Returns whether the test can go on after them.
    pub(super) fn add_replies(
        &mut self,
        calls: &[Call<Option<Value>>],
        Exchange { outcomes, silence }: Exchange,
        replies: &mut Vec<Answer>,
    ) -> bool {
        self.has_lost_process |= silence.is_some();
        for (call, outcome) in calls.iter().zip(outcomes) {
            if !matches!(outcome, InvocationOutcome::Raised(_)) {
                self.known_to_work.insert(call.method);
            }
            // The traceback is that of the last call. After a crash, it has been gathered already.
            if silence.is_none()
                && let Some(evidence) = &mut self.evidence
            {
                evidence.traceback = match &outcome {
                    InvocationOutcome::Raised(raised) => {
                        traceback::of_exception(&self.program.folder, raised)
                    }
                    _ => Vec::new(),
                };
            }

            // An error goes among the replies, because it counts only if the calls before it were
            // right. It may come from the lack of an object that one of them should have made.
            let reply = self.reply(call.method, outcome);
            let is_error = reply.is_err();
            replies.push(reply);
            if is_error {
                return false;
            }
        }

        match silence {
            None => return true,
            Some(Silence::Ended(how)) => replies.push(Ok(Reply::Crashed(how))),
            Some(Silence::TimedOut) => replies.push(Ok(Reply::TimedOut)),
        }
        false
    }

    fn reply(&mut self, method: MethodId, outcome: InvocationOutcome) -> Result<Reply, Diagnostic> {
        let bound = &self.binding.methods[&method];
        match outcome {
            InvocationOutcome::Value(json) => Ok(match (bound.decode(&json), &bound.returned) {
                (None, Some(returned)) => Reply::Unfit(self.binding.show_wire(returned, &json)),
                (results, _) => Reply::Returned(results.unwrap_or_default()),
            }),
            InvocationOutcome::Unfit(text) => Ok(Reply::Unfit(text)),
            InvocationOutcome::Sentinel(index) => {
                let dialect = self.binding.dialect();
                let spelt = bound.sentinels.get(index).map(|sentinel| dialect.sentinel(sentinel));
                Ok(Reply::Declined(spelt.unwrap_or_default()))
            }
            InvocationOutcome::Raised(raised) if raised.stub => {
                let message = format!("the program needs more of a stub: {}", raised.message);
                Err(set_up_error(bound.span, message).help(
                    "add that to the specification of its class, or bind the class to real code",
                ))
            }
            // Once a call has worked, its source is right, and the exception is the program's.
            InvocationOutcome::Raised(raised)
                if raised.misuse && !self.known_to_work.contains(&method) =>
            {
                Err(self.wrong_call_error(method, &raised))
            }
            InvocationOutcome::Raised(raised) => Ok(Reply::Raised(Exception {
                listed: bound.exceptions.iter().any(|name| raised.matches.contains(name)),
                place: raised.place.map(|place| self.shown_place(place)),
                name: raised.r#type,
                matches: raised.matches,
                message: raised.message,
            })),
            InvocationOutcome::Error(why) => {
                let message = format!("`{}` cannot be tested: {why}", bound.template);
                Err(set_up_error(bound.span, message)
                    .help("change its call, or its sorts under [values]"))
            }
            InvocationOutcome::Stub(_) => unreachable!("a stub's call is answered as it comes"),
        }
    }

    fn shown_place(&mut self, place: SourcePosition) -> String {
        let entry = self.shown_places.entry(place);
        entry.or_insert_with_key(|place| show_place(&self.program.folder, place)).clone()
    }

    /// The error for a call whose source is at fault, as a compiler would have reported it.
    fn wrong_call_error(&self, id: MethodId, raised: &Raised) -> Diagnostic {
        let bound = &self.binding.methods[&id];
        let method = &self.spec.methods[id];
        let class = &self.spec.classes[method.class].name;
        let message = format!(
            "`{}`, the call for `{}`, is wrong: {}: {}",
            bound.template, method.name, raised.r#type, raised.message
        );
        let help = if bound.explicit {
            "correct it; the modules that it names go under `imports`".to_owned()
        } else if bound.crossings.iter().any(|crossing| !crossing.types().is_empty()) {
            format!(
                "check the `type` and `fields` under [values], \
                 or give the call under [bind.{class}.calls]"
            )
        } else {
            let line = self.binding.example_line(self.spec, id);
            format!("give the call under [bind.{class}.calls], as in `{line}`")
        };
        set_up_error(bound.span, message).help(help)
    }
}
