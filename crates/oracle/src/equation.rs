//! Runs the test of a data type on the program.
//!
//! Such a test is an [`Instance`] of an axiom. Its *premises* must hold on the program for the test
//! to apply. Its *observations* are the boolean terms that must then be true: the claim itself, or,
//! if the claim equates values that cannot be observed, one equation for each observing context.
//! `evaluator` gives each term its value on the program, and this file judges those values.

mod evaluator;
pub(crate) mod shrink;

use pertinent_semantics::Model;
use pertinent_semantics::instance::{Instance, undefined_in};
use pertinent_spec::{Head, MethodId, SortId, Term, Value};
use pertinent_syntax::Diagnostic;

use crate::lowering::Lowering;
use crate::{Adherence, Fault, Reply, Subject, Trace, TraceEnding};
use evaluator::{Evaluator, NoValue};

/// The observation at which the test of a data type ended without passing.
#[derive(Clone, Debug)]
pub struct FailedObservation {
    /// The test, with only the context of this observation, if it has contexts.
    pub instance: Instance,
    /// If the observation is an equation, what the program gave for each side that is defined.
    pub sides: Vec<Option<Value>>,
    /// The value that the axioms give the last call, if that call gave none.
    pub owed: Option<Term>,
}

/// Runs a test up to its first observation that fails. With `isolated`, nothing of earlier tests is
/// left.
///
/// The trace has the calls of the premises and of the last observation that was made. The number
/// counts the calls of all the observations.
pub fn run<S: Subject>(
    model: &Model,
    subject: &mut S,
    instance: &Instance,
    isolated: bool,
) -> Result<(Trace, usize), Diagnostic> {
    subject.begin(isolated)?;
    let mut checker = InstanceChecker {
        model,
        evaluator: Evaluator::new(model, subject),
        adherence: Adherence::Foreseen,
        context: 0,
        sides: Vec::new(),
        discarded_calls: 0,
    };
    let ending = match checker.check(instance) {
        Ok(None) | Err(NoValue::Undefined { .. }) => Ok(TraceEnding::Passed),
        Ok(Some(fault)) => Ok(TraceEnding::Failed(fault, Box::default())),
        Err(NoValue::TestEnded(ending)) => Ok(ending),
        Err(NoValue::SetupError(error)) => Err(error),
    };
    let InstanceChecker { evaluator, adherence, context, sides, discarded_calls, .. } = checker;
    let Evaluator { made, owed, .. } = evaluator;

    let teardown = subject.end();
    let ending = ending?;
    let observed = if let TraceEnding::Passed = ending {
        // A fault may leave too much in disorder for the tear-down, so only a pass needs that.
        teardown?;
        None
    } else {
        let contexts = Vec::from_iter(instance.contexts.get(context).cloned());
        let instance = Instance { contexts, ..instance.clone() };
        Some(Box::new(FailedObservation { instance, sides, owed }))
    };

    let call_count = discarded_calls + made.len();
    Ok((Trace { made, names: Vec::new(), ending, adherence, observed }, call_count))
}

/// The state of one run of a test.
struct InstanceChecker<'a, S> {
    model: &'a Model<'a>,
    evaluator: Evaluator<'a, S>,
    /// This becomes [`Adherence::Diverted`] if the test turns out not to apply.
    adherence: Adherence,
    /// The position of the current observation's context.
    context: usize,
    /// The values of the sides of the current observation, as far as they are known.
    sides: Vec<Option<Value>>,
    /// How many calls the observations that passed have made.
    discarded_calls: usize,
}

impl<S: Subject> InstanceChecker<'_, S> {
    /// The fault of the first observation that fails, if any does.
    fn check(&mut self, instance: &Instance) -> Result<Option<Fault>, NoValue> {
        // An observation whose numbers do not fit the program's types is left out.
        let observations = self.model.bounded_observations(instance);
        if observations.is_empty() || !self.premises_hold(instance)? {
            self.adherence = Adherence::Diverted;
            return Ok(None);
        }

        let premise_calls = self.evaluator.made.len();
        for (context, observation) in observations {
            self.discarded_calls += self.evaluator.made.len() - premise_calls;
            self.evaluator.made.truncate(premise_calls);
            self.context = context;
            self.sides.clear();

            if let Some(fault) = self.judge(&observation)? {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    fn premises_hold(&mut self, instance: &Instance) -> Result<bool, NoValue> {
        for premise in &instance.premises {
            if !self.is_true(&instance.ground(premise))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_true(&mut self, term: &Term) -> Result<bool, NoValue> {
        Ok(self.evaluator.value_if_defined(term)? == Some(self.model.spec.truth(true)))
    }

    /// What is wrong with the program in one observation, if anything is.
    fn judge(&mut self, observation: &Term) -> Result<Option<Fault>, NoValue> {
        if let Some(term) = undefined_in(self.model.spec, observation) {
            return self.judge_undefined(term);
        }

        let holds = if let Head::Equal(sort) = observation.head {
            for side in &observation.arguments {
                let value = self.evaluator.value_if_defined(side)?;
                self.sides.push(value);
            }
            self.sides_agree(sort)?
        } else {
            self.is_true(observation)?
        };
        Ok(if holds { None } else { Some(Fault::WrongResult) })
    }

    /// Judges a term that the axioms say has no value. The program must refuse it in a listed way.
    fn judge_undefined(&mut self, term: &Term) -> Result<Option<Fault>, NoValue> {
        match self.evaluator.lower(term).and_then(|_| self.evaluator.make_pending_calls()) {
            Ok(_) => Ok(Some(Fault::Accepted)),
            Err(NoValue::Undefined { is_listed: true }) => Ok(None),
            Err(NoValue::Undefined { is_listed: false }) => Ok(Some(Fault::WrongRefusal)),
            Err(reason) => Err(reason),
        }
    }

    /// Whether the two sides of an equation have the same value, or are both undefined.
    fn sides_agree(&self, sort: SortId) -> Result<bool, NoValue> {
        let model = self.model;
        if let [Some(left), Some(right)] = &self.sides[..] {
            let left = model.snapped(sort, left, std::iter::once(right));
            return model.engine().same(sort, &left, right).map_err(NoValue::unresolved);
        }

        if sort == model.spec.boolean {
            // A predicate is false of what is undefined.
            let falsehood = model.spec.truth(false);
            return Ok(self.sides.iter().flatten().all(|value| *value == falsehood));
        }
        Ok(self.sides[0] == self.sides[1])
    }
}

/// The operations that give nothing back, and so are taken to change their argument in place. Each
/// is found by running one of the `terms` that ends in it.
pub fn in_place<'t, S: Subject>(
    model: &Model,
    subject: &mut S,
    terms: impl Iterator<Item = &'t Term>,
) -> Result<Vec<MethodId>, Diagnostic> {
    let mut methods = Vec::new();
    for term in terms {
        subject.begin(false)?;
        let mut evaluator = Evaluator::new(model, subject);
        // Whatever else goes wrong here shows again in the run itself.
        _ = evaluator.value_if_defined(term);

        if let Some(last) = evaluator.made.last()
            && matches!(last.reply, Reply::Declined(_))
            && !methods.contains(&last.call.method)
        {
            methods.push(last.call.method);
        }
        _ = subject.end();
    }
    Ok(methods)
}
