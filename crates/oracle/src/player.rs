//! Plays classes by their specifications, for a program that needs suppliers which do not exist yet.
//!
//! The played objects have a state of their own, which only calls on them change. So a client that leaves a
//! supplier in the wrong state is found by the supplier's observers, as it would be with real code.

use pertinent_semantics::{Call, Model, Run, State};
use pertinent_spec::{ClassId, ObjectId, Value};
use pertinent_syntax::Diagnostic;

use crate::{Exception, Reply};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Played {
    Returned(Vec<Value>),
    /// With the exception that `Refusals` names, if it names one.
    Refused(Option<String>),
    NoContract,
    Unanswered(Diagnostic),
}

impl Played {
    /// As the reply to a call that the test itself has made.
    pub fn reply(self) -> Result<Reply, Diagnostic> {
        let refusal = |matches: Vec<String>| {
            let (name, message) =
                (matches.first().map_or("a refusal", String::as_str).to_owned(), String::new());
            Reply::Raised(Exception { name, matches, message, listed: true, place: None })
        };
        match self {
            Played::Returned(results) => Ok(Reply::Returned(results)),
            Played::Refused(named) => Ok(refusal(named.into_iter().collect())),
            Played::NoContract => Ok(refusal(Vec::new())),
            Played::Unanswered(why) => Err(why),
        }
    }
}

#[derive(Clone)]
pub struct Player<'m> {
    model: &'m Model<'m>,
    pub state: State,
    history: Vec<Call<Option<Value>>>,
}

impl<'m> Player<'m> {
    pub fn new(model: &'m Model<'m>) -> Self {
        Player { model, state: State::default(), history: Vec::new() }
    }

    pub fn reset(&mut self) {
        *self = Player::new(self.model);
    }

    pub fn class_of(&self, object: ObjectId) -> Option<ClassId> {
        self.state.class_of(object)
    }

    /// The calls so far.
    pub fn history(&self) -> &[Call<Option<Value>>] {
        &self.history
    }

    pub fn play(&mut self, call: &Call<Option<Value>>) -> Played {
        self.history.push(call.clone());
        self.step(call).unwrap_or_else(|stop| Played::Unanswered(stop.diagnostic()))
    }

    fn step(&mut self, call: &Call<Option<Value>>) -> Run<Played> {
        let model = self.model;
        if self.history.len() == 1 {
            self.state = model.engine().start()?.swap_remove(0);
        }
        let mut outcome = model.engine().step(&self.state, call)?;
        if !outcome.admissible {
            return Ok(Played::NoContract);
        }
        if outcome.firings.is_empty() {
            let refusals = model.engine().refusals(&self.state, call)?;
            return Ok(Played::Refused(
                refusals.first().and_then(|&refusal| model.spec.axioms[refusal].raises.clone()),
            ));
        }
        // Where the supplier has a choice, the client should meet each way in time.
        let firing = outcome.firings.swap_remove(self.history.len() % outcome.firings.len());
        self.state = firing.state;
        let results =
            firing.arguments.into_iter().zip(&call.arguments).filter(|(_, given)| given.is_none());
        Ok(Played::Returned(results.map(|(value, _)| value).collect()))
    }
}
