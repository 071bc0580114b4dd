//! A sequence that may become a regression test, with what it did in each rehearsal.

use pertinent_syntax::Diagnostic;

use super::{Assertion, Regression};
use crate::call::only;
use crate::listing::types;
use crate::stage::Stage;
use crate::{Argument, Call, Exploration, Fault, Line, Protocol, Raised, Role};

/// Observers at the end of one test, for each object that its last call has had.
const OBSERVERS: usize = 8;

pub(super) struct Draft {
    pub calls: Vec<Call>,
    /// How many of the calls are the sample's. The others only observe.
    pub sampled: usize,
    pub types: Vec<Option<usize>>,
    pub runs: Vec<Vec<Line>>,
}

/// No test pins down an exception that is a fault of the class.
fn is_fault(raised: &Raised, exploration: &Exploration) -> bool {
    matches!(raised.kind, Fault::Resource | Fault::Slip)
        || exploration
            .faults
            .iter()
            .any(|fault| fault.place == raised.place && fault.r#type == raised.r#type)
}

impl Draft {
    pub fn of(
        stage: &mut Stage,
        exploration: &Exploration,
        sample: &[Call],
    ) -> Result<Option<Draft>, Diagnostic> {
        let (mut calls, last) = (sample.to_vec(), sample.len() - 1);
        if sample[last].builds_collaborator(&stage.survey) {
            return Ok(None);
        }
        let mut types = types(stage, sample)?;
        let Some(reply) =
            stage.play(last, &sample[last..], &[])?.replies.pop().filter(|_| !stage.is_lost)
        else {
            return Ok(None);
        };
        types[last] = reply.r#type.filter(|_| reply.same.is_none());
        let mut objects = Vec::from_iter(sample[last].slots().chain([last]));
        objects.dedup();
        objects.retain(|&slot| !sample[slot].builds_collaborator(&stage.survey));
        for (slot, owner) in objects
            .into_iter()
            .filter_map(|slot| Some((slot, types[slot]?)))
            .filter(|_| reply.view().is_some())
        {
            let mut observers = exploration.observers.clone();
            observers.retain(|&observer| {
                stage.survey.operations[observer].owner == owner
                    && (observer, Some(slot)) != (sample[last].operation, sample[last].receiver)
            });
            observers.sort_by_key(|&observer| stage.survey.operations[observer].protocol.is_none());
            calls.extend(
                observers.into_iter().take(OBSERVERS).map(|observer| Call::on(observer, slot, &[])),
            );
        }
        types.resize(calls.len(), None);
        if reply.raised().is_some_and(|raised| is_fault(raised, exploration)) {
            return Ok(None);
        }
        Ok(Some(Draft { calls, sampled: sample.len(), types, runs: Vec::new() }))
    }

    /// The calls before those that only observe.
    pub fn sample(&self) -> &[Call] {
        &self.calls[..self.sampled]
    }

    /// The call that the test is about.
    pub fn subject(&self) -> &Call {
        &self.calls[self.sampled - 1]
    }

    /// The same without the calls at some positions, and those that need their results. `None` if its subject goes.
    pub fn without(&self, unwanted: &[usize]) -> Option<Draft> {
        let (calls, positions) = only(&self.calls, |position| !unwanted.contains(&position));
        let sampled = positions[self.sampled - 1]? + 1;
        let kept = self.types.iter().zip(&positions).filter(|(_, position)| position.is_some());
        Some(Draft {
            calls,
            sampled,
            types: kept.map(|(r#type, _)| *r#type).collect(),
            runs: Vec::new(),
        })
    }

    /// A call can come to fail once another has been taken out before it.
    pub fn ends_in_fault(&self, exploration: &Exploration) -> bool {
        self.runs[0][self.sampled - 1]
            .reply
            .raised()
            .is_some_and(|raised| is_fault(raised, exploration))
    }

    /// Is any argument a text of this machine? A result can have become one.
    pub fn passes_private_text(&self, is_private: &dyn Fn(&str) -> bool) -> bool {
        let mut arguments = self.calls.iter().flat_map(Call::leaves);
        arguments.any(|argument| matches!(argument, Argument::Text(text) | Argument::Bytes(text) if is_private(text)))
    }

    pub fn varies(&self, at: usize) -> bool {
        self.runs.iter().any(|run| run[at].reply.expected != self.runs[0][at].reply.expected)
    }

    pub fn finished(
        self,
        stage: &Stage,
        is_stable: &dyn Fn(usize, &str) -> bool,
    ) -> Option<Regression> {
        let (survey, mut lines) = (&stage.survey, Vec::new());
        for (at, (call, line)) in self.calls.iter().zip(&self.runs[0]).enumerate() {
            let raised = |line: &Line| {
                line.reply
                    .raised()
                    .map(|raised| raised.source.clone().unwrap_or(raised.r#type.clone()))
            };
            let has_outcome = line.reply.view().is_some() || line.reply.raised().is_some();
            let is_steady = has_outcome
                && self.runs.iter().all(|run| {
                    (raised(&run[at]), run[at].reply.view().is_some())
                        == (raised(line), line.reply.view().is_some())
                });
            let operation = &survey.operations[call.operation];
            let literal = line.reply.actual.clone().zip(line.reply.expected.clone()).filter(
                |(_, expected)| {
                    // That a change gives nothing goes without saying.
                    let says_nothing = line.reply.view().is_some_and(|view| view.is_null())
                        && operation.role != Role::Read
                        && (operation.result.is_none() || at + 1 < self.sampled);
                    line.variable.is_none()
                        && !says_nothing
                        && operation.protocol != Some(Protocol::Hash)
                        && !self.varies(at)
                        && is_stable(call.operation, expected)
                },
            );
            let assertion = match (raised(line), literal) {
                _ if at < self.sampled
                    && (!is_steady || (raised(line).is_some() && at + 1 < self.sampled)) =>
                {
                    return None;
                }
                (Some(exception), _) if at < self.sampled => Assertion::Raises(exception),
                (None, Some((actual, expected))) if is_steady => Assertion::Gives(actual, expected),
                (None, None) if at < self.sampled => Assertion::Returns,
                _ => continue,
            };
            lines.push((line.clone(), assertion));
        }
        let operation = survey.operations[self.subject().operation].name.clone();
        Some(Regression { operation, lines })
    }
}
