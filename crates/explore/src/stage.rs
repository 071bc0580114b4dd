//! The program, and the reference if there is one, with the calls that their live objects have had.

use std::collections::BTreeMap;

use pertinent_binding::Denial;
use pertinent_syntax::Diagnostic;

use crate::call::{around, only};
use crate::survey::CLASS;
use crate::{Argument, Call, Look, Outcome, Parameter, Protocol, Reply, Survey};

pub(crate) type Tried<T> = Result<T, Diagnostic>;

/// Calls for a driver to make.
#[derive(Clone, Copy)]
pub struct Play<'p> {
    /// The slot of the first call. At 0, all slots are emptied.
    pub first: usize,
    pub calls: &'p [Call],
    pub look: &'p [usize],
    /// The variable of each slot, if the calls are to be spelt.
    pub names: Option<&'p [String]>,
    /// The last call is only spelt.
    pub unmade: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Played {
    /// One for each call. Those after a crash or a hang are absent.
    pub replies: Vec<Reply>,
    pub looks: Vec<Option<Look>>,
    /// The process has ended, and its objects with it.
    pub is_lost: bool,
    /// Those of the reference, if there is one.
    pub references: Vec<Reply>,
}

/// What a program has done outside any call.
#[derive(Clone, Debug, Default)]
pub struct Aftermath {
    /// The first thing that would have changed something outside an uncontained process.
    pub effect: Option<Denial>,
    /// A thread or a timer still has work in hand.
    pub is_busy: bool,
}

/// A program that makes calls. An error is a fault of the set-up.
pub trait Subject {
    fn survey(&self) -> &Survey;
    /// What the program was kept from doing as it loaded.
    fn denied_in_loading(&self) -> &[Denial];
    fn play(&mut self, play: Play) -> Result<Played, Diagnostic>;
    /// Has the next calls made by a new process.
    fn restart(&mut self);
    /// The same, but the process differs from the last in whatever may vary between runs, and its contacts are noted.
    fn restart_for_rehearsal(&mut self, number: usize);
    /// Ends a rehearsed test as the exported file would, and prepares the next. Before the first, it loads the program.
    fn end_test(&mut self) -> Result<Aftermath, Diagnostic>;
    /// Ends a rehearsal's process in good order, and gives the first effect of that.
    fn end_process(&mut self) -> Option<Denial>;
    /// Has no later process lack the environment variables that an error names. Returns whether any of them is new.
    fn keep_variables_named_in(&mut self, error: &str) -> bool;
}

struct Reference<'s> {
    subject: &'s mut dyn Subject,
    /// Its own for each operation, and for each type, of the program.
    operations: Vec<Option<usize>>,
    types: Vec<Option<usize>>,
}

pub struct Stage<'s> {
    pub survey: Survey,
    /// Has the user's patience run out, so that a violation must be reported with no more shrinking?
    pub must_hurry: &'s dyn Fn() -> bool,
    subject: &'s mut dyn Subject,
    reference: Option<Reference<'s>>,
    /// The calls whose results are in the slots, each with whether it returned.
    live: Vec<(Call, bool)>,
    /// Sequences whose last call was the first to take some branch.
    pub(crate) pioneers: Vec<Vec<Call>>,
    pub(crate) calls: usize,
    /// A process has ended, and the objects with it.
    pub(crate) is_lost: bool,
    /// How often each operation has been denied each thing.
    pub(crate) denials: BTreeMap<(usize, Denial), usize>,
}

impl<'s> Stage<'s> {
    pub fn new(subject: &'s mut dyn Subject, reference: Option<&'s mut dyn Subject>) -> Self {
        let survey = subject.survey().clone();
        let reference = reference.map(|subject| {
            let other = subject.survey();
            // A generic interface is listed once for each set of functions that it has.
            let like = |at: usize| {
                let named = (1..other.types.len())
                    .filter(|&own| other.short_name(own) == survey.short_name(at));
                named.min_by_key(|&own| other.types[own].constants != survey.types[at].constants)
            };
            let types: Vec<_> = (0..survey.types.len())
                .map(|at| if at == CLASS { Some(at) } else { like(at) })
                .collect();
            let operations = survey.operations.iter().map(|own| {
                other.operations.iter().position(|other| {
                    (Some(other.owner), other.role, &other.signature)
                        == (types[own.owner], own.role, &own.signature)
                })
            });
            Reference { operations: operations.collect(), types, subject }
        });
        Stage {
            survey,
            must_hurry: &|| false,
            subject,
            reference,
            live: Vec::new(),
            pioneers: Vec::new(),
            calls: 0,
            is_lost: false,
            denials: BTreeMap::new(),
        }
    }

    pub(crate) fn denied_in_loading(&self) -> Vec<Denial> {
        let of_reference =
            self.reference.iter().flat_map(|reference| reference.subject.denied_in_loading());
        self.subject.denied_in_loading().iter().chain(of_reference).cloned().collect()
    }

    pub(crate) fn has_reference(&self) -> bool {
        self.reference.is_some()
    }

    /// Does the reference have it too, if there is one?
    pub fn is_shared(&self, operation: usize) -> bool {
        let is_invariant = self.survey.operations[operation].protocol == Some(Protocol::Invariant);
        is_invariant
            || self
                .reference
                .as_ref()
                .is_none_or(|reference| reference.operations[operation].is_some())
    }

    pub(crate) fn restart(&mut self) {
        self.subject.restart();
        self.reference.iter_mut().for_each(|reference| reference.subject.restart());
    }

    pub(crate) fn subject(&mut self) -> &mut dyn Subject {
        self.subject
    }

    /// From here on, only the program is called.
    pub(crate) fn dismiss_reference(&mut self) {
        self.reference = None;
    }

    /// Makes calls after the first so many of the live ones.
    pub(crate) fn play(&mut self, first: usize, calls: &[Call], look: &[usize]) -> Tried<Played> {
        self.perform(Play { first, calls, look, names: None, unmade: false })
    }

    pub(crate) fn perform(&mut self, play: Play) -> Tried<Played> {
        let mut played = self.subject.play(play)?;
        self.calls += play.calls.len();
        if let Some(reference) = &mut self.reference {
            let theirs =
                play.calls.iter().map_while(|call| reference.translated(call, &self.survey));
            let theirs = reference.subject.play(Play {
                calls: &Vec::from_iter(theirs),
                look: &[],
                ..play
            })?;
            (played.references, played.is_lost) =
                (theirs.replies, played.is_lost || theirs.is_lost);
            played.references.resize(play.calls.len(), Reply::default());
        }
        self.is_lost = (self.is_lost && play.first > 0) || played.is_lost;
        self.live.truncate(play.first);
        for (call, reply) in play.calls.iter().zip(&played.replies) {
            self.live.push((call.clone(), reply.view().is_some()));
            if let Outcome::Denied(denial) = &reply.outcome {
                *self.denials.entry((call.operation, denial.clone())).or_default() += 1;
            }
            if reply.reached > 0 {
                let (calls, last) = (
                    Vec::from_iter(self.live.iter().map(|(call, _)| call.clone())),
                    self.live.len() - 1,
                );
                let (calls, positions) = only(&calls, |at| self.live[at].1 || at == last);
                self.pioneers.extend(positions[last].map(|last| around(&calls, last).0));
            }
        }
        Ok(played)
    }
}

impl Reference<'_> {
    /// The arguments of a call in the reference's order, since two versions need not list the same options.
    fn arranged(&self, call: &Call, parameters: &[Parameter]) -> Option<Vec<Argument>> {
        let (theirs, mut arguments) =
            (&self.subject.survey().operations[call.operation].parameters, Vec::new());
        for (at, argument) in
            call.arguments.iter().enumerate().filter(|(_, own)| **own != Argument::Omitted)
        {
            let at = match &parameters[at].key {
                None => theirs.get(at).is_none_or(|own| own.key.is_none()).then_some(at)?,
                key => theirs.iter().position(|own| own.key == *key)?,
            };
            arguments.resize(arguments.len().max(at + 1), Argument::Omitted);
            arguments[at] = argument.clone();
        }
        Some(arguments)
    }

    fn translated(&self, call: &Call, survey: &Survey) -> Option<Call> {
        let (mut theirs, mut is_whole) =
            (Call { operation: self.operations[call.operation]?, ..call.clone() }, true);
        theirs.arguments = self.arranged(&theirs, &survey.operations[call.operation].parameters)?;
        theirs.change(&mut |argument| {
            if let Argument::Constant(owner, at) = argument {
                // The source of a member of an enumeration starts with its package, which two versions need not share.
                let end =
                    |source: &'_ String| source.rsplit('.').next().unwrap_or_default().to_owned();
                let (source, other) = (&survey.types[*owner].constants[*at], self.subject.survey());
                let found = self.types[*owner].and_then(|owner| {
                    let constants = || other.types[owner].constants.iter();
                    let same = constants().position(|own| own == source);
                    Some((
                        owner,
                        same.or_else(|| constants().position(|own| end(own) == end(source)))?,
                    ))
                });
                is_whole &= found.is_some();
                (*owner, *at) = found.unwrap_or_default();
            }
        });
        is_whole.then_some(theirs)
    }
}
