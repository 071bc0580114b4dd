//! Tests that pin down what a class does today. Each is run in several processes, and says only what they agree on.
//!
//! The tests run uncontained in the user's suite, so none is kept that has used a file or the network.

use pertinent_binding::Language;
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::listing::{Occasion, spell, types};
use crate::stage::Stage;
use crate::{Argument, Call, Contact, Exploration, Fault, Line, Protocol, Role};

const RUNS: usize = 5;
/// Further runs of a test that changes an object by a call whose results vary, since what follows may hang on chance.
const RERUNS: usize = 24;
/// Observers at the end of one test, for each object that its last call has had.
const OBSERVERS: usize = 8;
/// An operation whose results differ in more than one of so many calls is never asserted.
const STEADY: usize = 20;

#[derive(Clone, Debug)]
pub enum Assertion {
    /// Only that it returns.
    Returns,
    /// That an expression, which makes the call, equals another.
    Gives(String, String),
    Raises(String),
}

#[derive(Clone, Debug)]
pub struct Regression {
    /// The operation that it is about.
    pub operation: String,
    pub lines: Vec<(Line, Assertion)>,
}

struct Draft {
    calls: Vec<Call>,
    /// How many of them are the sample's own. The others only observe.
    own: usize,
    types: Vec<Option<usize>>,
    runs: Vec<Vec<Line>>,
    /// The positions of the calls that have used a file or the network.
    contacts: FxHashSet<usize>,
}

fn draft(stage: &mut Stage, exploration: &Exploration, sample: &[Call]) -> Result<Option<Draft>, Diagnostic> {
    let (mut calls, last) = (sample.to_vec(), sample.len() - 1);
    if sample[last].builds_collaborator(&stage.survey) {
        return Ok(None);
    }
    let mut types = types(stage, sample)?;
    let Some(reply) = stage.play(last, &sample[last..], &[])?.replies.pop().filter(|_| !stage.is_lost) else {
        return Ok(None);
    };
    types[last] = reply.r#type.filter(|_| reply.same.is_none());
    let is_fault = |raised: &crate::Raised| {
        matches!(raised.kind, Fault::Resource | Fault::Slip)
            || exploration.faults.iter().any(|own| own.place == raised.place && own.r#type == raised.r#type)
    };
    let mut objects = Vec::from_iter(sample[last].slots().chain([last]));
    objects.dedup();
    objects.retain(|&slot| !sample[slot].builds_collaborator(&stage.survey));
    for (slot, owner) in
        objects.into_iter().filter_map(|slot| Some((slot, types[slot]?))).filter(|_| reply.view().is_some())
    {
        let mut observers = exploration.observers.clone();
        observers.retain(|&own| {
            stage.survey.operations[own].owner == owner
                && (own, Some(slot)) != (sample[last].operation, sample[last].receiver)
        });
        observers.sort_by_key(|&own| stage.survey.operations[own].protocol.is_none());
        calls.extend(observers.into_iter().take(OBSERVERS).map(|own| Call::on(own, slot, &[])));
    }
    types.resize(calls.len(), None);
    Ok((!reply.raised().is_some_and(is_fault)).then_some(Draft {
        calls,
        own: sample.len(),
        types,
        runs: Vec::new(),
        contacts: FxHashSet::default(),
    }))
}

impl Draft {
    /// Runs it once more. An operation that touches something only the first time is added to `tainted`, since any
    /// test of it may come first in the user's suite.
    fn rehearse(
        &mut self,
        stage: &mut Stage,
        language: Language,
        tainted: &mut FxHashSet<usize>,
    ) -> Result<(), Diagnostic> {
        let lines = spell(stage, language, &self.calls, &self.types, Occasion::Test)?;
        if lines.iter().any(|line| line.reply.contact != Contact::None) {
            // A runtime loads its code only once, so what is read again is read by the program.
            let again = spell(stage, language, &self.calls, &self.types, Occasion::Test)?;
            for (position, (first, second)) in lines.iter().zip(&again).enumerate() {
                match (first.reply.contact, second.reply.contact) {
                    (Contact::Touched, Contact::None) => _ = tainted.insert(self.calls[position].operation),
                    (_, Contact::None) => {}
                    _ => _ = self.contacts.insert(position),
                }
            }
        }
        self.runs.push(lines);
        Ok(())
    }

    /// Does one of the sample's own calls use a file or the network? An observer that does is only left out.
    fn needs_contact(&self) -> bool {
        self.contacts.iter().any(|&position| position < self.own)
    }

    /// Is any argument a text of this machine? A result can have become one.
    fn passes_private_text(&self, is_private: &dyn Fn(&str) -> bool) -> bool {
        let mut arguments = self.calls.iter().flat_map(Call::leaves);
        arguments.any(|argument| matches!(argument, Argument::Text(text) | Argument::Bytes(text) if is_private(text)))
    }

    fn varies(&self, at: usize) -> bool {
        self.runs.iter().any(|run| run[at].reply.expected != self.runs[0][at].reply.expected)
    }

    fn finished(self, stage: &Stage, is_stable: &dyn Fn(usize, &str) -> bool) -> Option<Regression> {
        let (survey, mut lines) = (&stage.survey, Vec::new());
        for (at, (call, line)) in self.calls.iter().zip(&self.runs[0]).enumerate() {
            if self.contacts.contains(&at) {
                continue;
            }
            let raised =
                |line: &Line| line.reply.raised().map(|raised| raised.source.clone().unwrap_or(raised.r#type.clone()));
            let has_outcome = line.reply.view().is_some() || line.reply.raised().is_some();
            let is_steady = has_outcome
                && self.runs.iter().all(|run| {
                    (raised(&run[at]), run[at].reply.view().is_some()) == (raised(line), line.reply.view().is_some())
                });
            let own = &survey.operations[call.operation];
            let literal = line.reply.actual.clone().zip(line.reply.expected.clone()).filter(|(_, expected)| {
                // That a change gives nothing goes without saying.
                let says_nothing = line.reply.view().is_some_and(|view| view.is_null())
                    && own.role != Role::Read
                    && (own.result.is_none() || at + 1 < self.own);
                line.variable.is_none()
                    && !says_nothing
                    && own.protocol != Some(Protocol::Hash)
                    && !self.varies(at)
                    && is_stable(call.operation, expected)
            });
            let assertion = match (raised(line), literal) {
                _ if at < self.own && (!is_steady || (raised(line).is_some() && at + 1 < self.own)) => return None,
                (Some(exception), _) if at < self.own => Assertion::Raises(exception),
                (None, Some((actual, expected))) if is_steady => Assertion::Gives(actual, expected),
                (None, None) if at < self.own => Assertion::Returns,
                _ => continue,
            };
            lines.push((line.clone(), assertion));
        }
        let operation = survey.operations[self.calls[self.own - 1].operation].name.clone();
        Some(Regression { operation, lines })
    }
}

/// `is_fleeting` says whether a literal is of this day, which every run would agree on. `is_private` says whether a
/// text tells of this machine or its user.
pub fn regressions(
    stage: &mut Stage,
    exploration: &Exploration,
    language: Language,
    is_fleeting: &dyn Fn(&str) -> bool,
    is_private: &dyn Fn(&str) -> bool,
) -> Result<Vec<Regression>, Diagnostic> {
    stage.dismiss_reference();
    let (mut seen, mut drafts) = (FxHashSet::default(), Vec::new());
    for sample in exploration.samples.iter().filter(|&sample| seen.insert(sample)) {
        drafts.extend(draft(stage, exploration, sample)?);
    }
    let mut tainted = FxHashSet::default();
    for run in 0..RUNS {
        stage.restart_for_rehearsal();
        // In another order, what one test leaves behind for the next shows as a difference.
        let mut order: Vec<&mut Draft> = drafts.iter_mut().collect();
        let shift = order.len() * run / RUNS;
        if run % 2 == 1 {
            order.reverse()
        } else {
            order.rotate_left(shift)
        }
        for draft in order {
            if !draft.needs_contact() {
                draft.rehearse(stage, language, &mut tainted)?;
            }
        }
    }
    for draft in &mut drafts {
        draft
            .contacts
            .extend((0..draft.calls.len()).filter(|&position| tainted.contains(&draft.calls[position].operation)));
    }
    drafts.retain(|draft| !draft.needs_contact() && !draft.passes_private_text(is_private));
    let mut counts = FxHashMap::<usize, (usize, usize)>::default();
    for (draft, at) in drafts.iter().flat_map(|draft| (0..draft.calls.len()).map(move |at| (draft, at))) {
        let (calls, varying) = counts.entry(draft.calls[at].operation).or_default();
        (*calls, *varying) = (*calls + 1, *varying + usize::from(draft.varies(at)));
    }
    let is_erratic = |call: &Call| counts[&call.operation].1 > 0 && exploration.usage[call.operation].changes > 0;
    for draft in drafts.iter_mut().filter(|draft| draft.calls[..draft.own].iter().any(is_erratic)) {
        for _ in 0..RERUNS {
            draft.runs.push(spell(stage, language, &draft.calls, &draft.types, Occasion::Test)?);
        }
    }
    drafts.sort_by_key(|draft| (draft.calls[draft.own - 1].operation, draft.own));
    let finished = |draft: Draft| {
        // The order of a few strings in a set can come out the same in every run.
        let has_text =
            draft.calls.iter().flat_map(Call::leaves).any(|own| matches!(own, Argument::Text(_) | Argument::Bytes(_)));
        draft.finished(stage, &|operation, literal| {
            let (calls, varying) = counts[&operation];
            let is_steady = varying == 0 || (varying * STEADY <= calls && !has_text);
            let holds_text = literal.contains(['"', '\'']);
            is_steady && !is_fleeting(literal) && !(holds_text && is_private(literal))
        })
    };
    Ok(drafts.into_iter().filter_map(finished).collect())
}
