//! The calls of a script whose every outcome selection has foreseen.
//!
//! While the program's replies are plainly the written ones, the specification need not be
//! evaluated again, which is most of the cost of a test. A reply that differs is not yet a fault:
//! it only sends the test to the judge.

use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodId, Value};
use rustc_hash::FxHashSet;

use crate::judge::rests_on_assumption;
use crate::script::{ScriptLine, siblings};
use crate::{Answer, CallingConvention, OpenCall, Passing, Reply};

pub struct ForeseenCalls<'t> {
    /// The calls to make.
    pub calls: Vec<OpenCall>,
    /// Each of those calls as it is written, with whether it fires or is refused.
    pub events: Vec<(&'t Call, bool)>,
}

impl<'t> ForeseenCalls<'t> {
    /// The calls of a script, or `None` if some reply would take the specification to judge.
    /// `fires` says for each line whether selection found it to fire.
    pub fn of(
        model: &Model,
        subject: &impl CallingConvention,
        script: &[ScriptLine<'t>],
        fires: &[bool],
    ) -> Option<Self> {
        if fires.len() != script.len() {
            return None;
        }
        let methods: FxHashSet<_> = script.iter().map(|line| line.call.method).collect();
        if !methods.into_iter().all(|method| is_bound_as_planned(model, subject, method)) {
            return None;
        }

        let mut calls = Vec::with_capacity(script.len());
        let mut events = Vec::with_capacity(script.len());
        for (position, (&ScriptLine { call, .. }, &fires)) in script.iter().zip(fires).enumerate() {
            let input_count = model.inputs(call.method);
            let results = &call.arguments[input_count..];

            // Only the judge can name an object that is handed out, or check a named exception.
            let is_refusal_plain = || {
                model.spec.methods[call.method].refusals.is_empty()
                    && subject.survives_refusal(call.method)
            };
            if results.iter().any(Value::holds_objects) || !(fires || is_refusal_plain()) {
                return None;
            }

            // Events that differ only in their results are one call, made for the last of them.
            let is_made_later = !results.is_empty()
                && siblings(script, position)
                    .any(|later| has_same_inputs(later.call, call, input_count));
            if !is_made_later {
                calls.push(call.map(|index, value| (index < input_count).then(|| value.clone())));
                events.push((call, fires));
            }
        }
        Some(ForeseenCalls { calls, events })
    }

    /// Whether all the calls can be made before any reply is looked at.
    pub fn is_safe_unwatched(&self, model: &Model) -> bool {
        self.calls.iter().all(|call| !rests_on_assumption(model.spec, call.method))
    }

    /// Whether some replies, to the calls from `start` on, are the written ones.
    pub fn expects(&self, model: &Model, start: usize, replies: &[Answer]) -> bool {
        replies.iter().zip(&self.events[start..]).all(|(reply, &(written, fires))| match reply {
            Ok(Reply::Returned(results)) => {
                fires && *results == written.arguments[model.inputs(written.method)..]
            }
            Ok(Reply::Raised(exception)) => !fires && exception.listed,
            Ok(Reply::Declined(_)) => !fires,
            _ => false,
        })
    }
}

/// Whether the program takes a method as selection has assumed: it returns just the trailing
/// parameters that the axioms determine, and has no rules of ownership for the objects.
fn is_bound_as_planned(model: &Model, subject: &impl CallingConvention, method: MethodId) -> bool {
    let Some(is_result) = subject.results(method) else { return false };
    let input_count = model.inputs(method);
    is_result.iter().enumerate().all(|(index, &is_result)| is_result == (index >= input_count))
        && subject.passing(method).iter().all(|&passing| passing == Passing::Shared)
}

fn has_same_inputs(left: &Call, right: &Call, input_count: usize) -> bool {
    left.object == right.object
        && left.method == right.method
        && left.arguments[..input_count] == right.arguments[..input_count]
}
