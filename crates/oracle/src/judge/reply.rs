//! Judges the program's reply to a call, and moves the judge's situation on past that call.
//!
//! A reply with results is right if the specification can fire with those results, and the states
//! that can are the ones that are kept. A refusal is right if some possible state refuses the call,
//! and the program has refused in a way that the specification or the binding names. A reply counts
//! as a fault only if that is certain; otherwise the test is unresolved.

use pertinent_semantics::{Call, Firing, Run, Stop};
use pertinent_spec::{AxiomId, Spec, Value};

use super::{Expectation, Judge, certain_axioms, distinct_states};
use crate::{Exception, Fault, MadeCall, Reply, TraceEnding};

/// What a reply comes to.
pub(crate) struct Judgement {
    pub made: MadeCall,
    /// How the test ends. This is `None` if the test can go on.
    pub ending: Option<TraceEnding>,
    /// The program had a choice, and has not made the choice that was written.
    pub chose_otherwise: bool,
}

impl Judge<'_> {
    /// Judges the reply to a call that has been committed. Replies must come in the order of their
    /// calls.
    pub(crate) fn judge(&mut self, expectation: Expectation, mut reply: Reply) -> Run<Judgement> {
        if let Reply::Returned(results) = &mut reply {
            let actual = self.with_results(&expectation, results);
            let firings = self.firings_that_allow(&expectation, &actual)?;
            if !firings.is_empty() {
                return Ok(self.accept_results(expectation, reply, actual, &firings));
            }
        }

        Ok(match fault_in(self.model.spec, &expectation, &reply) {
            Some(fault) => self.reject(expectation, reply, fault),
            None => self.accept_without_results(expectation, reply),
        })
    }

    /// Moves on as if the program had returned `results` that came from the specification, or with
    /// `None` had refused. The new objects among the results get the test's names.
    pub(crate) fn suppose(
        &mut self,
        expectation: &Expectation,
        results: Option<&mut Vec<Value>>,
    ) -> Run<()> {
        let ((call, fires), states) = match results {
            Some(results) => {
                let call = self.with_results(expectation, results);
                self.handles.forget_anonymous();
                let states = distinct_states(&self.firings_that_allow(expectation, &call)?);
                ((call, true), states)
            }
            None => (expectation.event_for(None), Vec::new()),
        };

        // A foreseen call was recorded when it was committed.
        if !expectation.is_foreseen {
            self.situation.record(self.model.spec, call, fires, states);
        }
        Ok(())
    }

    /// The judgement of results that `firings` allow. `actual` is the call with those results.
    fn accept_results(
        &mut self,
        expectation: Expectation,
        reply: Reply,
        actual: Call,
        firings: &[Firing],
    ) -> Judgement {
        let fired = certain_axioms(firings);
        let mut chose_otherwise = false;
        if !expectation.is_foreseen {
            chose_otherwise = actual != expectation.written;
            self.situation.determined = false;
            self.situation.record(self.model.spec, actual.clone(), true, distinct_states(firings));
            self.last_fired.clone_from(&fired);
        }

        let made = MadeCall { call: expectation.call, reply, event: (actual, true), fired };
        Judgement { made, ending: None, chose_otherwise }
    }

    /// The judgement of a refusal that is allowed, or of a timeout, which is no fault either.
    fn accept_without_results(&mut self, expectation: Expectation, reply: Reply) -> Judgement {
        let allowed = &expectation.allowed;
        let owed = if allowed.refusing.is_empty() { allowed.firings.first() } else { None };
        let made = made_as_owed(&expectation, reply, owed);

        if !expectation.is_foreseen {
            let (call, fires) = made.event.clone();
            self.situation.determined = false;
            self.situation.record(self.model.spec, call, fires, allowed.refusing.clone());
            self.last_fired.clone_from(&made.fired);
        }

        let ending = (made.reply == Reply::TimedOut).then_some(TraceEnding::TimedOut);
        Judgement { made, ending, chose_otherwise: could_have_fired(&expectation) }
    }

    /// The judgement of a reply that fits none of the known firings and refusals.
    fn reject(&self, expectation: Expectation, reply: Reply, fault: Fault) -> Judgement {
        // If firings may be missing and none is known, the call may or may not be one to refuse.
        // Only a result is then sure to be wrong, since it was put to the specification itself.
        let allowed = &expectation.allowed;
        let is_outcome_known =
            allowed.complete || !allowed.firings.is_empty() || matches!(reply, Reply::Returned(_));
        let is_certain = fault == Fault::Crashed || (self.has_all_states && is_outcome_known);

        let made = made_as_owed(&expectation, reply, allowed.firings.first());
        let chose_otherwise = could_have_fired(&expectation);
        let ending = if is_certain {
            TraceEnding::Failed(fault, Box::new(expectation.allowed))
        } else {
            TraceEnding::Unresolved(Box::new(Stop::TooManyChoices))
        };
        Judgement { made, ending: Some(ending), chose_otherwise }
    }

    /// The call with the `results` that the program returned. The results are changed to match:
    /// their objects get the test's names, and a fraction near an allowed value becomes that value.
    fn with_results(&mut self, expectation: &Expectation, results: &mut [Value]) -> Call {
        let model = self.model;
        let Expectation { written, call, allowed, .. } = expectation;
        let result_positions =
            (0..call.arguments.len()).filter(|&position| call.arguments[position].is_none());

        for (position, result) in result_positions.zip(results.iter_mut()) {
            let sort = model.spec.methods[call.method].parameters[position];
            let allowed_values = allowed.firings.iter().map(|firing| &firing.arguments[position]);
            *result = model.snapped(sort, result, allowed_values);

            if result.holds_objects() {
                *result = self.handles.name_objects(
                    model.spec,
                    &allowed.before[0],
                    &mut self.situation.namer,
                    sort,
                    result,
                    &written.arguments[position],
                );
            }
        }

        let mut results = results.iter();
        call.map(|position, input| match input {
            Some(input) => input.clone(),
            None => results.next().unwrap_or(&written.arguments[position]).clone(),
        })
    }

    /// The ways in which the specification allows a call with the results that `actual` has.
    fn firings_that_allow(&mut self, expectation: &Expectation, actual: &Call) -> Run<Vec<Firing>> {
        let allowed = &expectation.allowed;
        if expectation.is_foreseen {
            let Some(owed) = allowed.firings.first() else { return Ok(Vec::new()) };
            let is_right = self.has_arguments(actual, &owed.arguments)?;
            return Ok(if is_right { allowed.firings.clone() } else { Vec::new() });
        }

        // The known firings may be only a sample, so the specification is asked again.
        let mut firings = Vec::new();
        for state in &allowed.before {
            let mut outcome = self.model.perform(state, actual)?;
            self.has_all_states &= outcome.complete;
            firings.append(&mut outcome.firings);
        }
        Ok(firings)
    }

    /// Whether a call's arguments equal some values, by the `=` of each sort.
    fn has_arguments(&self, call: &Call, values: &[Value]) -> Run<bool> {
        let sorts = &self.model.spec.methods[call.method].parameters;
        for ((actual, expected), &sort) in call.arguments.iter().zip(values).zip(sorts) {
            if actual != expected && !self.model.engine().same(sort, actual, expected)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The record of a call that gave no allowed results. Its event is what the specification asked
/// for: the firing that was `owed`, or with none a refusal.
fn made_as_owed(expectation: &Expectation, reply: Reply, owed: Option<&Firing>) -> MadeCall {
    MadeCall {
        call: expectation.call.clone(),
        reply,
        event: expectation.event_for(owed),
        fired: owed.map(|firing| firing.fired.clone()).unwrap_or_default(),
    }
}

/// Whether the program had a choice in a call, and one of the ways was to succeed.
fn could_have_fired(expectation: &Expectation) -> bool {
    !expectation.is_foreseen && !expectation.allowed.firings.is_empty()
}

/// What is wrong with a reply that has no allowed results, if anything is.
fn fault_in(spec: &Spec, expectation: &Expectation, reply: &Reply) -> Option<Fault> {
    let allowed = &expectation.allowed;
    match reply {
        Reply::TimedOut => None,
        Reply::Crashed(_) => Some(Fault::Crashed),
        Reply::Returned(_) | Reply::Unfit(_) if allowed.firings.is_empty() => Some(Fault::Accepted),
        Reply::Returned(_) | Reply::Unfit(_) => Some(Fault::WrongResult),
        Reply::Declined(_) if allowed.refusing.is_empty() => Some(Fault::Refused),
        Reply::Declined(_) if allowed.as_listed => None,
        Reply::Declined(_) => Some(Fault::WrongRefusal),
        Reply::Raised(exception) => fault_in_exception(spec, expectation, exception),
    }
}

fn fault_in_exception(
    spec: &Spec,
    Expectation { call, allowed, .. }: &Expectation,
    exception: &Exception,
) -> Option<Fault> {
    let is_named_by = |refusals: &[AxiomId]| {
        let mut names = refusals.iter().filter_map(|&refusal| spec.axioms[refusal].raises.as_ref());
        names.any(|name| exception.matches.contains(name))
    };

    if allowed.refusing.is_empty() {
        let is_a_refusal = exception.listed || is_named_by(&spec.methods[call.method].refusals);
        return Some(if is_a_refusal { Fault::Refused } else { Fault::Raised });
    }

    let is_right_refusal =
        is_named_by(&allowed.refusals) || (allowed.as_listed && exception.listed);
    if is_right_refusal { None } else { Some(Fault::WrongRefusal) }
}
