//! Gives the ground terms of a data type their values on the program.
//!
//! An operation on a sort that the program implements becomes a call. Any other operation is the
//! specification's, applied to what the program returned. A call that gives no value is a fault if
//! the axioms give its term a value. Otherwise the term is merely *undefined*, and the caller
//! decides what that means.

use pertinent_semantics::instance::constant;
use pertinent_semantics::{Call, Model, Stop};
use pertinent_spec::{Head, Spec, Term, Value};
use pertinent_syntax::Diagnostic;

use crate::lowering::{LoweredCall, Lowering, NewObjects, applied_to_values, negated_equality};
use crate::{Fault, MadeCall, OpenCall, Reply, Subject, TraceEnding};

/// Why a term has no value.
pub(super) enum NoValue {
    /// The program refused a call to which the axioms give no value. `is_listed` says whether it
    /// refused in a way that the binding lists.
    Undefined {
        is_listed: bool,
    },
    /// The test is over, whatever was to be done with the term.
    TestEnded(TraceEnding),
    SetupError(Diagnostic),
}

impl NoValue {
    fn fault(fault: Fault) -> NoValue {
        NoValue::TestEnded(TraceEnding::Failed(fault, Box::default()))
    }

    /// The specification gave no answer.
    pub fn unresolved(stop: Box<Stop>) -> NoValue {
        NoValue::TestEnded(TraceEnding::Unresolved(stop))
    }
}

/// Evaluates the terms of one test.
pub(super) struct Evaluator<'a, S> {
    model: &'a Model<'a>,
    subject: &'a mut S,
    new_objects: NewObjects,
    /// Calls that have not been sent yet, each with its term. A creation has no result to wait for,
    /// so it goes to the program in one batch with the next call that has.
    pending: Vec<(OpenCall, Term)>,
    pub made: Vec<MadeCall>,
    /// The value that the axioms give the last call to have given none.
    pub owed: Option<Term>,
}

impl<'a, S: Subject> Evaluator<'a, S> {
    pub fn new(model: &'a Model<'a>, subject: &'a mut S) -> Self {
        Evaluator {
            model,
            subject,
            new_objects: NewObjects::after_statics(model.spec),
            pending: Vec::new(),
            made: Vec::new(),
            owed: None,
        }
    }

    /// The value of a term with all its calls made, or `None` if the term is undefined.
    pub fn value_if_defined(&mut self, term: &Term) -> Result<Option<Value>, NoValue> {
        // A refusal of an earlier term's call must not be put down to this term.
        self.make_pending_calls()?;

        let result = self.lower(term).and_then(|value| {
            self.make_pending_calls()?;
            Ok(value)
        });
        match result {
            Ok(value) => Ok(Some(value)),
            Err(NoValue::Undefined { .. }) => Ok(None),
            Err(reason) => Err(reason),
        }
    }

    /// Makes the pending calls, and returns the result of the last.
    pub fn make_pending_calls(&mut self) -> Result<Option<Value>, NoValue> {
        let pending = std::mem::take(&mut self.pending);
        let mut last_result = None;
        for batch in pending.chunks(self.subject.batch()) {
            let calls: Vec<OpenCall> = batch.iter().map(|(call, _)| call.clone()).collect();
            let answers = self.subject.perform(&calls).map_err(NoValue::SetupError)?;

            for ((call, term), answer) in batch.iter().zip(answers) {
                let reply = answer.map_err(NoValue::SetupError)?;
                self.record(call, reply.clone());
                match reply {
                    Reply::Returned(results) => last_result = results.into_iter().next(),
                    _ => return Err(self.judge_missing_value(term, &reply)),
                }
            }
        }
        Ok(last_result)
    }

    fn record(&mut self, call: &OpenCall, reply: Reply) {
        // The methods of a data type have no axioms of a net, so the event only names the method.
        let event = Call { object: call.object, method: call.method, arguments: Vec::new() };
        self.made.push(MadeCall {
            call: call.clone(),
            reply,
            event: (event, true),
            fired: Vec::new(),
        });
    }

    /// What it means that the call for a term has given no value.
    fn judge_missing_value(&mut self, term: &Term, reply: &Reply) -> NoValue {
        let is_listed = match reply {
            Reply::TimedOut => return NoValue::TestEnded(TraceEnding::TimedOut),
            Reply::Crashed(_) => return NoValue::fault(Fault::Crashed),
            Reply::Declined(_) => true,
            Reply::Raised(exception) => exception.listed,
            Reply::Unfit(_) | Reply::Returned(_) => false,
        };
        let is_unfit = matches!(reply, Reply::Unfit(_));

        self.owed = self.specified_value(term).map(|value| constant(term.sort, value));
        if self.owed.is_some() {
            return NoValue::fault(if is_unfit {
                Fault::WrongResult
            } else if is_listed {
                Fault::Refused
            } else {
                Fault::Raised
            });
        }

        if is_unfit && self.may_have_any_form(term) {
            self.stuck(term)
        } else if is_unfit && self.must_have_value(term) {
            NoValue::fault(Fault::WrongResult)
        } else {
            NoValue::Undefined { is_listed }
        }
    }

    /// The value that the axioms give a term, if they give one within their budget.
    fn specified_value(&self, term: &Term) -> Option<Value> {
        self.model.value_of(term).ok().flatten()
    }

    /// Whether a term's value may be one that the binding cannot read. Numbers only stand in for
    /// the values of a sort that nothing builds, and the program may have other values of it.
    fn may_have_any_form(&self, term: &Term) -> bool {
        let spec = self.model.spec;
        spec.sorts_within(&[term.sort]).into_iter().any(|sort| spec.sorts[sort].is_numbered)
    }

    /// Whether a term must have some value, though the axioms do not say which.
    fn must_have_value(&self, term: &Term) -> bool {
        let functions = &self.model.spec.functions;
        let is_total = term.function().is_some_and(|function| !functions[function].partial);
        is_total && !self.model.is_unspecified(term, true)
    }

    /// Ends the test as unresolved, since nothing gives a term a value.
    fn stuck(&self, term: &Term) -> NoValue {
        let application = self.model.spec.show_term(term);
        NoValue::unresolved(Box::new(Stop::Stuck { application, span: term.span }))
    }

    /// Has the specification apply the outermost operation of a term to its arguments' values.
    fn apply_in_specification(&mut self, term: &Term) -> Result<Value, NoValue> {
        let mut values = Vec::new();
        for argument in &term.arguments {
            values.push(self.lower(argument)?);
        }

        let applied = applied_to_values(term, values);
        let value = self.model.value_of(&applied).map_err(NoValue::unresolved)?;
        value.ok_or_else(|| self.stuck(term))
    }
}

impl<S: Subject> Lowering for Evaluator<'_, S> {
    type Operand = Value;
    type Error = NoValue;

    fn spec(&self) -> &Spec {
        self.model.spec
    }

    fn new_objects(&mut self) -> &mut NewObjects {
        &mut self.new_objects
    }

    fn known_value(operand: &Value) -> Option<&Value> {
        Some(operand)
    }

    fn perform(&mut self, term: &Term, lowered: LoweredCall<Value>) -> Result<Value, NoValue> {
        let object = lowered.call.object;
        self.pending.push((lowered.call, term.clone()));
        if lowered.creates {
            return Ok(Value::Object(object));
        }

        let result = self.make_pending_calls()?.ok_or_else(|| self.stuck(term))?;
        // A fraction within the tolerance counts as exact, so that rounding errors do not add up.
        let exact = if self.model.tolerance() > 0.0 { self.specified_value(term) } else { None };
        Ok(self.model.snapped(term.sort, &result, exact.iter()))
    }

    fn compute(&mut self, term: &Term) -> Result<Value, NoValue> {
        let spec = self.model.spec;
        match term.head {
            Head::Defined => Ok(spec.truth(self.value_if_defined(&term.arguments[0])?.is_some())),
            Head::If => {
                // Only the branch that is taken is run, since the other may be undefined.
                let is_true = self.lower(&term.arguments[0])? == spec.truth(true);
                self.lower(if is_true { &term.arguments[1] } else { &term.arguments[2] })
            }
            Head::Differ(_) if let Some(equality) = negated_equality(spec, term) => {
                let are_equal = self.lower(&equality)? == spec.truth(true);
                Ok(spec.truth(!are_equal))
            }
            _ => self.apply_in_specification(term),
        }
    }
}
