//! Runs the terms of a data type's test on the program, and compares what they give.
//!
//! Each use of a value builds it anew, so an operation may change its argument in place. Operations of observable
//! sorts alone are the specification's, applied to what the program returned. A call that raises is a fault if the
//! axioms give it a value. Otherwise its term is undefined, which only an equation with one defined side holds against it.

pub(crate) mod shrink;

use pertinent_semantics::instance::{Instance, constant, undefined_in};
use pertinent_semantics::{Call, Model, Stop};
use pertinent_spec::{Head, MethodId, MethodKind, MethodMeaning, ObjectId, Term, Value, deep};
use pertinent_syntax::Diagnostic;

use crate::{Course, Ending, Fault, Made, Reply, Subject, Trace};

/// The observation of an instance that a trace is of.
#[derive(Clone, Debug)]
pub struct Observed {
    /// With the one context in which it failed, if it has any.
    pub instance: Instance,
    /// What the program gave for each side of an equation, where that is defined.
    pub sides: Vec<Option<Value>>,
    /// The value that the axioms give the last call, if that raised.
    pub owed: Option<Term>,
}

/// Why a term has no value.
enum Halt {
    /// A call was refused, in a listed way or not.
    Undefined {
        is_listed: bool,
    },
    Over(Ending),
    SetUp(Diagnostic),
}

struct Evaluator<'a, S> {
    model: &'a Model<'a>,
    subject: &'a mut S,
    /// Calls whose replies are not needed yet, each with its term.
    pending: Vec<(Call<Option<Value>>, Term)>,
    made: Vec<Made>,
    objects: u32,
    owed: Option<Term>,
}

fn failed(fault: Fault) -> Ending {
    Ending::Failed(fault, Box::default())
}

impl<S: Subject> Evaluator<'_, S> {
    /// Makes the pending calls, and returns the result of the last.
    fn settle(&mut self) -> Result<Option<Value>, Halt> {
        let (pending, mut result) = (std::mem::take(&mut self.pending), None);
        for batch in pending.chunks(self.subject.batch()) {
            let calls: Vec<_> = batch.iter().map(|(call, _)| call.clone()).collect();
            for ((call, term), reply) in
                batch.iter().zip(self.subject.perform(&calls).map_err(Halt::SetUp)?)
            {
                let reply = reply.map_err(Halt::SetUp)?;
                let event = (
                    Call { object: call.object, method: call.method, arguments: Vec::new() },
                    true,
                );
                self.made.push(Made {
                    call: call.clone(),
                    reply: reply.clone(),
                    event,
                    fired: Vec::new(),
                });
                let is_listed = match reply {
                    Reply::Returned(results) => {
                        result = results.into_iter().next();
                        continue;
                    }
                    Reply::TimedOut => return Err(Halt::Over(Ending::TimedOut)),
                    Reply::Crashed(_) => return Err(Halt::Over(failed(Fault::Crashed))),
                    Reply::Declined(_) => true,
                    Reply::Raised(ref exception) => exception.listed,
                    Reply::Unfit(_) => false,
                };
                self.owed = self
                    .model
                    .value_of(term)
                    .ok()
                    .flatten()
                    .map(|value| constant(term.sort, value));
                return Err(match (&self.owed, reply) {
                    (Some(_), Reply::Unfit(_)) => Halt::Over(failed(Fault::WrongResult)),
                    (Some(_), _) => {
                        Halt::Over(failed(if is_listed { Fault::Refused } else { Fault::Raised }))
                    }
                    (None, Reply::Unfit(_)) if self.may_have_any_form(term) => {
                        Halt::Over(self.stuck(term))
                    }
                    (None, Reply::Unfit(_)) if self.must_have_value(term) => {
                        Halt::Over(failed(Fault::WrongResult))
                    }
                    (None, _) => Halt::Undefined { is_listed },
                });
            }
        }
        Ok(result)
    }

    /// Numbers only stand in for the values of a sort that nothing builds, and the program may have others.
    fn may_have_any_form(&self, term: &Term) -> bool {
        let spec = self.model.spec;
        spec.sorts_within(&[term.sort]).into_iter().any(|sort| spec.sorts[sort].is_numbered)
    }

    fn must_have_value(&self, term: &Term) -> bool {
        term.function().is_some_and(|own| !self.model.spec.functions[own].partial)
            && !self.model.is_unspecified(term, true)
    }

    fn stuck(&self, term: &Term) -> Ending {
        Ending::Unresolved(Box::new(Stop::Stuck {
            application: self.model.spec.show_term(term),
            span: term.span,
        }))
    }

    fn call(
        &mut self,
        method: MethodId,
        mut arguments: Vec<Value>,
        receiver: Option<usize>,
        term: &Term,
    ) -> Result<Value, Halt> {
        let creates = self.model.spec.methods[method].kind == MethodKind::Creation;
        let object = match receiver.filter(|_| !creates).map(|at| arguments.remove(at)) {
            Some(Value::Object(object)) => object,
            _ => {
                self.objects += 1;
                ObjectId(self.objects - 1)
            }
        };
        let arguments = arguments.into_iter().map(Some).chain((!creates).then_some(None)).collect();
        self.pending.push((Call { object, method, arguments }, term.clone()));
        if creates {
            return Ok(Value::Object(object));
        }
        let result = self.settle()?.ok_or_else(|| Halt::Over(self.stuck(term)))?;
        let exact =
            self.model.value_of(term).ok().flatten().filter(|_| self.model.tolerance() > 0.0);
        Ok(self.model.snapped(term.sort, &result, exact.iter()))
    }

    /// The value of a term with all its calls made, or `None` if it is undefined.
    fn defined(&mut self, term: &Term) -> Result<Option<Value>, Halt> {
        self.settle()?;
        match self.value(term).and_then(|value| self.settle().map(|_| value)) {
            Err(Halt::Undefined { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    fn value(&mut self, term: &Term) -> Result<Value, Halt> {
        let spec = self.model.spec;
        let method = term.function().and_then(|function| spec.method_for(function));
        let mut arguments = Vec::new();
        match &term.head {
            Head::Constant(value) => return Ok(value.clone()),
            Head::Defined => return Ok(spec.truth(self.defined(&term.arguments[0])?.is_some())),
            Head::If => {
                let branch =
                    if self.value(&term.arguments[0])? == spec.truth(true) { 1 } else { 2 };
                return deep(|| self.value(&term.arguments[branch]));
            }
            _ => {
                for argument in &term.arguments {
                    arguments.push(deep(|| self.value(argument))?);
                }
            }
        }
        let own_equality = spec
            .class_for(term.arguments.first().map_or(term.sort, |first| first.sort))
            .and_then(|class| spec.comparison(class, MethodMeaning::Equality));
        match (method.zip(term.function()), own_equality, &term.head) {
            (Some((method, function)), ..) => {
                self.call(method, arguments, spec.receiver_of(function), term)
            }
            (_, Some(equality), Head::Equal(_) | Head::Differ(_)) => {
                let are_equal = self.call(equality, arguments, Some(0), term)? == spec.truth(true);
                Ok(spec.truth(are_equal == matches!(term.head, Head::Equal(_))))
            }
            _ => {
                let arguments = term
                    .arguments
                    .iter()
                    .zip(arguments)
                    .map(|(part, value)| constant(part.sort, value));
                let applied =
                    Term { head: term.head.clone(), arguments: arguments.collect(), ..*term };
                let value = self
                    .model
                    .value_of(&applied)
                    .map_err(|stop| Halt::Over(Ending::Unresolved(stop)))?;
                value.ok_or_else(|| Halt::Over(self.stuck(term)))
            }
        }
    }

    /// Judges one observation. `sides` gets the values of an equation's.
    fn judge(
        &mut self,
        claim: &Term,
        sides: &mut Vec<Option<Value>>,
    ) -> Result<Option<Fault>, Halt> {
        let spec = self.model.spec;
        if let Some(term) = undefined_in(spec, claim) {
            return match self.value(term).and_then(|_| self.settle()) {
                Ok(_) => Ok(Some(Fault::Accepted)),
                Err(Halt::Undefined { is_listed }) => {
                    Ok((!is_listed).then_some(Fault::WrongRefusal))
                }
                Err(halt) => Err(halt),
            };
        }
        let Head::Equal(sort) = claim.head else {
            return Ok(
                (self.defined(claim)? != Some(spec.truth(true))).then_some(Fault::WrongResult)
            );
        };
        for side in &claim.arguments {
            sides.push(self.defined(side)?);
        }
        let agree = match &sides[..] {
            [Some(left), Some(right)] => {
                let left = self.model.snapped(sort, left, std::iter::once(right));
                self.model
                    .engine()
                    .same(sort, &left, right)
                    .map_err(|stop| Halt::Over(Ending::Unresolved(stop)))?
            }
            // A predicate is false of what is undefined.
            _ if sort == spec.boolean => {
                sides.iter().flatten().all(|value| *value == spec.truth(false))
            }
            _ => sides[0] == sides[1],
        };
        Ok((!agree).then_some(Fault::WrongResult))
    }
}

/// Runs a test up to its first observation that fails. Returns the trace of that one, or else of the last, and the
/// calls that all made.
pub fn run<S: Subject>(
    model: &Model,
    subject: &mut S,
    instance: &Instance,
    isolated: bool,
) -> Result<(Trace, usize), Diagnostic> {
    subject.begin(isolated)?;
    let objects = model.spec.objects.count() as u32;
    let mut evaluator =
        Evaluator { model, subject, pending: Vec::new(), made: Vec::new(), objects, owed: None };
    let (mut calls, mut diverted, mut sides, mut context) = (0, false, Vec::new(), 0);
    let mut follow = || {
        let observations = model.bounded_observations(instance);
        diverted = observations.is_empty();
        for premise in &instance.premises {
            diverted = diverted
                || evaluator.defined(&instance.ground(premise))? != Some(model.spec.truth(true));
        }
        let settled = evaluator.made.len();
        for (at, claim) in observations.into_iter().take_while(|_| !diverted) {
            calls += evaluator.made.drain(settled..).count();
            (context, sides) = (at, Vec::new());
            if let Some(fault) = evaluator.judge(&claim, &mut sides)? {
                return Ok(failed(fault));
            }
        }
        Ok(Ending::Passed)
    };
    let ending = match follow() {
        Ok(ending) | Err(Halt::Over(ending)) => Ok(ending),
        Err(Halt::SetUp(error)) => Err(error),
        Err(Halt::Undefined { .. }) => Ok(Ending::Passed),
    };
    let Evaluator { made, owed, .. } = evaluator;
    let (ended, ending) = (subject.end(), ending?);
    let observed = match ending {
        Ending::Passed => ended.map(|()| None)?,
        _ => {
            let contexts = instance.contexts.get(context).cloned().into_iter().collect();
            Some(Box::new(Observed {
                instance: Instance { contexts, ..instance.clone() },
                sides,
                owed,
            }))
        }
    };
    calls += made.len();
    let course = if diverted { Course::Diverted } else { Course::Foreseen };
    Ok((Trace { made, names: Vec::new(), ending, course, observed }, calls))
}

/// The operations that give nothing back, and so are taken to change their argument in place. Each is found by
/// running one of the `terms` that ends in it.
pub fn in_place<'t, S: Subject>(
    model: &Model,
    subject: &mut S,
    terms: impl Iterator<Item = &'t Term>,
) -> Result<Vec<MethodId>, Diagnostic> {
    let mut found = Vec::new();
    for term in terms {
        subject.begin(false)?;
        let objects = model.spec.objects.count() as u32;
        let mut evaluator = Evaluator {
            model,
            subject,
            pending: Vec::new(),
            made: Vec::new(),
            objects,
            owed: None,
        };
        // Whatever else goes wrong shows again in the run itself.
        _ = evaluator.defined(term);
        let last = evaluator.made.pop().filter(|made| matches!(made.reply, Reply::Declined(_)));
        found.extend(last.map(|made| made.call.method).filter(|method| !found.contains(method)));
        _ = subject.end();
    }
    Ok(found)
}
