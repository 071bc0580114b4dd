//! Answers the calls of stubs from their specifications.
//!
//! A program may need *suppliers*, which are classes that it calls, before those exist. A stub then
//! stands in for each, and asks a [`StubPlayer`] what to do. The stubs' state changes only by calls
//! on them. So a client that leaves a supplier in the wrong state is found by the supplier's
//! observers, as it would be with real code.

use pertinent_semantics::{Model, Run, State};
use pertinent_spec::{ClassId, ObjectId, Value};
use pertinent_syntax::Diagnostic;

use crate::{Exception, OpenCall, Reply, results_of};

/// What a stub does with a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StubReply {
    Returned(Vec<Value>),
    /// The call is refused, with the exception that `Refusals` names, if it names one.
    Refused(Option<String>),
    /// The call breaks an assumption of the supplier.
    NoContract,
    /// The specification gave no answer, for this reason.
    Unanswered(Diagnostic),
}

impl StubReply {
    /// The reply to a call that the test itself has made on a stub.
    pub fn reply(self) -> Result<Reply, Diagnostic> {
        let exception_name = match self {
            StubReply::Returned(results) => return Ok(Reply::Returned(results)),
            StubReply::Unanswered(reason) => return Err(reason),
            StubReply::Refused(name) => name,
            StubReply::NoContract => None,
        };
        Ok(Reply::Raised(Exception {
            name: exception_name.as_deref().unwrap_or("a refusal").to_owned(),
            matches: Vec::from_iter(exception_name),
            message: String::new(),
            listed: true,
            place: None,
        }))
    }
}

/// The state of all the stubs of one test.
#[derive(Clone)]
pub struct StubPlayer<'m> {
    model: &'m Model<'m>,
    /// This is empty until the first call.
    pub state: State,
    history: Vec<OpenCall>,
}

impl<'m> StubPlayer<'m> {
    pub fn new(model: &'m Model<'m>) -> Self {
        StubPlayer { model, state: State::default(), history: Vec::new() }
    }

    /// Forgets all objects and calls, for a new test.
    pub fn reset(&mut self) {
        *self = StubPlayer::new(self.model);
    }

    /// The class of an object, if it is a stub.
    pub fn class_of(&self, object: ObjectId) -> Option<ClassId> {
        self.state.class_of(object)
    }

    /// The calls so far.
    pub fn history(&self) -> &[OpenCall] {
        &self.history
    }

    /// Makes a call on a stub.
    pub fn play(&mut self, call: &OpenCall) -> StubReply {
        self.history.push(call.clone());
        self.step(call).unwrap_or_else(|stop| StubReply::Unanswered(stop.diagnostic()))
    }

    fn step(&mut self, call: &OpenCall) -> Run<StubReply> {
        let model = self.model;
        let is_first_call = self.history.len() == 1;
        if is_first_call {
            self.state = model.engine().start()?.swap_remove(0);
        }

        let mut outcome = model.engine().step(&self.state, call)?;
        if !outcome.admissible {
            return Ok(StubReply::NoContract);
        }
        if outcome.firings.is_empty() {
            let refusals = model.engine().refusals(&self.state, call)?;
            let refusal = refusals.first().map(|&refusal| &model.spec.axioms[refusal]);
            return Ok(StubReply::Refused(refusal.and_then(|refusal| refusal.raises.clone())));
        }

        // Where the supplier has a choice, the client should meet each way in time.
        let firing = outcome.firings.swap_remove(self.history.len() % outcome.firings.len());
        self.state = firing.state;
        Ok(StubReply::Returned(results_of(call, &firing.arguments)))
    }
}
