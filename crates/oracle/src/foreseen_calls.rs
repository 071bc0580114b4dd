//! The calls of a script whose every outcome selection has foreseen. While the replies are plainly the written ones,
//! the specification need not be evaluated again.

use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodId, Value};
use rustc_hash::FxHashSet;

use crate::judge::rests_on_assumption;
use crate::script::{Line, siblings};
use crate::{Answer, Calling, Passing, Reply};

pub struct ForeseenCalls<'t> {
    /// With their inputs alone.
    pub calls: Vec<Call<Option<Value>>>,
    /// Each as it is written, with whether it happens.
    pub events: Vec<(&'t Call, bool)>,
}

impl<'t> ForeseenCalls<'t> {
    /// `None` if some reply would take the specification to judge. `fires` is [`pertinent_semantics::FormulaTest::foreseen`].
    pub fn of(
        model: &Model,
        subject: &impl Calling,
        script: &[Line<'t>],
        fires: &[bool],
    ) -> Option<Self> {
        let is_usual = |method: MethodId| {
            let is_result = |(at, &result): (usize, &bool)| result == (at >= model.inputs(method));
            subject.results(method).is_some_and(|results| results.iter().enumerate().all(is_result))
                && subject.passing(method).iter().all(|&way| way == Passing::Shared)
        };
        let methods: FxHashSet<_> = script.iter().map(|line| line.call.method).collect();
        (fires.len() == script.len() && methods.into_iter().all(is_usual)).then_some(())?;
        let mut foreseen_calls = ForeseenCalls {
            calls: Vec::with_capacity(script.len()),
            events: Vec::with_capacity(script.len()),
        };
        for (at, (line, &fires)) in script.iter().zip(fires).enumerate() {
            let (method, inputs) = (line.call.method, model.inputs(line.call.method));
            let is_plain = !line.call.arguments[inputs..].iter().any(Value::holds_objects)
                && (fires
                    || (model.spec.methods[method].refusals.is_empty()
                        && subject.survives_refusal(method)));
            is_plain.then_some(())?;
            let is_alike = |other: &Line| {
                (other.call.object, other.call.method) == (line.call.object, method)
                    && other.call.arguments[..inputs] == line.call.arguments[..inputs]
            };
            if inputs == line.call.arguments.len() || !siblings(script, at).any(is_alike) {
                foreseen_calls
                    .calls
                    .push(line.call.map(|at, value| (at < inputs).then(|| value.clone())));
                foreseen_calls.events.push((line.call, fires));
            }
        }
        Some(foreseen_calls)
    }

    /// Can all its calls be made before any is judged?
    pub fn is_safe_unwatched(&self, model: &Model) -> bool {
        self.calls.iter().all(|call| !rests_on_assumption(model.spec, call.method))
    }

    /// Are the replies, to the calls from `start` on, the written ones?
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
