//! The violations that have been found, each once, and which of them a wrong guess at a type could explain.

use pertinent_binding::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::contract::{Case, Rule, is_guessed};
use crate::listing::Listing;
use crate::shrink::{confirm, shrink};
use crate::stage::{Played, Stage, Tried};
use crate::{Call, Contract, Fault, Raised, Reply, Type};

/// Suspicions of one kind that are looked into before it is dropped.
const ATTEMPTS: usize = 4;
const MOST: usize = 30;

#[derive(Clone, Debug)]
pub struct Finding {
    pub contract: Contract,
    /// The class, or the method that is at fault.
    pub culprit: String,
    pub listing: Listing,
    /// The exception of its last call.
    pub raised: Option<Raised>,
    pub(crate) case: Case,
}

impl Finding {
    /// `last` is what the case's last call did.
    pub(crate) fn of(
        stage: &mut Stage,
        language: Language,
        case: &Case,
        last: &Reply,
    ) -> Tried<Finding> {
        let contract = case.rule.contract();
        let culprit = match contract {
            Contract::Crash | Contract::Against | Contract::Null => {
                stage.survey.qualified(case.calls[case.calls.len() - 1].operation)
            }
            _ => stage.survey.short_name(crate::survey::CLASS).to_owned(),
        };
        let listing = Listing::of(stage, language, &case.calls, case.start(), last)?;
        Ok(Finding {
            contract,
            culprit,
            listing,
            raised: last.raised().cloned(),
            case: case.clone(),
        })
    }
}

/// A call that did not return, or that ended the process in good order. Neither need be a fault.
#[derive(Clone, Debug)]
pub struct Stall {
    pub operation: String,
    pub listing: Listing,
    pub(crate) calls: Vec<Call>,
}

impl Stall {
    /// `last` is what the last call did.
    pub(crate) fn of(
        stage: &mut Stage,
        language: Language,
        calls: Vec<Call>,
        last: &Reply,
    ) -> Tried<Stall> {
        let position = calls.len() - 1;
        let operation = stage.survey.qualified(calls[position].operation);
        Ok(Stall {
            operation,
            listing: Listing::of(stage, language, &calls, position, last)?,
            calls,
        })
    }
}

/// What tells one violation from another: the contract, the operation if that matters, and where it raised.
type Key = (Contract, Option<usize>, String);

pub(crate) struct Findings {
    off: Vec<Contract>,
    /// The program was denied something as it loaded, so it may lack a connection or a file that it counts on.
    is_hampered: bool,
    attempts: FxHashMap<Key, usize>,
    /// Each with what its last call did.
    found: Vec<(Key, Case, Reply)>,
    /// A call like this has returned after a parameter of some operation was given this type.
    fitting: FxHashSet<(Likeness, usize, usize, Type)>,
    /// The counts of items for which something that is only named like a length has been right.
    pub agreed: FxHashSet<usize>,
}

/// The operation of a call, and how many objects it is passed.
type Likeness = (usize, usize);

fn likeness(call: &Call) -> Likeness {
    (call.operation, call.passed().count())
}

fn guesses(calls: &[Call]) -> impl Iterator<Item = (usize, usize, &Type)> {
    calls
        .iter()
        .flat_map(|call| call.guesses.iter().map(|(at, guess)| (call.operation, *at, guess)))
}

/// Is the state already wrong before a case's last call, by the same method and observer as in a known difference?
fn is_shown_by(stage: &mut Stage, case: &Case, known: &[&Case]) -> Tried<bool> {
    let (before, last) = (&case.calls[..case.start()], &case.calls[case.start()]);
    for known in known {
        let [.., spoiler, observer] = &known.calls[..] else { continue };
        let spoilt = before
            .iter()
            .rfind(|own| own.operation == spoiler.operation)
            .and_then(|own| own.receiver);
        if spoilt.is_some()
            && last.slots().any(|own| Some(own) == spoilt)
            && observer.arguments.is_empty()
        {
            let calls = [before, &[Call { receiver: spoilt, ..observer.clone() }]].concat();
            if confirm(stage, &Case { rule: case.rule, calls })?.is_some() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

impl Findings {
    pub fn new(off: &[Contract], is_hampered: bool) -> Self {
        let (attempts, found, fitting, agreed) = Default::default();
        Findings { off: off.to_vec(), is_hampered, attempts, found, fitting, agreed }
    }

    pub fn count(&self) -> usize {
        self.found.iter().filter(|(_, case, last)| !self.is_doubtful(case, last.raised())).count()
    }

    pub fn checks(&self, contract: Contract) -> bool {
        !self.off.contains(&contract)
    }

    pub fn note_success(&mut self, before: &[Call], call: &Call) {
        let like = likeness(call);
        let all = guesses(before).chain(guesses(std::slice::from_ref(call)));
        self.fitting.extend(all.map(|(operation, at, guess)| (like, operation, at, guess.clone())));
    }

    /// Has this very exception been reported?
    pub fn explains(&self, raised: &Raised) -> bool {
        let is_it = |own: &Raised| (&own.r#type, &own.place) == (&raised.r#type, &raised.place);
        self.found.iter().any(|(_, case, own)| {
            own.raised().is_some_and(is_it) && !self.is_doubtful(case, own.raised())
        })
    }

    /// Could the exception that breaks a contract come from a value that the class was never meant to get, or
    /// from a denial?
    fn is_doubtful(&self, case: &Case, raised: Option<&Raised>) -> bool {
        let last = likeness(&case.calls[case.calls.len() - 1]);
        // A list or a function may stand in for an object of a class that does more.
        let is_plain = |guess: &Type| guess.parts().is_empty() && !guess.holds_objects();
        let has_fitted = || {
            guesses(&case.calls).all(|(own, at, guess)| {
                is_plain(guess) && self.fitting.contains(&(last, own, at, guess.clone()))
            })
        };
        match raised.map(|raised| raised.kind) {
            _ if self.is_hampered
                && (raised.is_some() || case.rule.contract() == Contract::Crash) =>
            {
                true
            }
            _ if !is_guessed(&case.calls) || case.rule.contract() == Contract::Against => false,
            None | Some(Fault::Slip) => false,
            Some(Fault::Type | Fault::Resource) => true,
            Some(_) => !has_fitted(),
        }
    }

    /// Looks into calls that seem to break a rule. Returns whether it has run any, so that the live objects are gone.
    pub fn suspect(&mut self, stage: &mut Stage, case: Case, last: &Reply) -> Tried<bool> {
        let (contract, operation) =
            (case.rule.contract(), case.calls[case.calls.len() - 1].operation);
        let place = last
            .raised()
            .filter(|_| contract != Contract::Against)
            .map(|raised| (&raised.r#type, &raised.place));
        let by_operation =
            matches!(contract, Contract::Crash | Contract::Invariant | Contract::Against)
                || place.is_some_and(|(_, place)| place.is_none());
        let key = (contract, by_operation.then_some(operation), format!("{place:?}"));
        let is_settled = self
            .found
            .iter()
            .any(|(own, case, last)| *own == key && !self.is_doubtful(case, last.raised()));
        // An exception with no guess before it is the one that can settle a doubt.
        let is_sure = place.is_some() && !is_guessed(&case.calls);
        let attempts = self.attempts.get(&key).copied().unwrap_or(0);
        if is_settled
            || attempts >= ATTEMPTS * (1 + usize::from(is_sure))
            || !self.checks(contract)
            || self.count() >= MOST
            || case.is_exempt(&stage.survey)
        {
            return Ok(false);
        }
        self.attempts.insert(key.clone(), attempts + 1);
        let spent = stage.calls;
        if let Some(played) = confirm(stage, &case)? {
            let shortest = shrink(stage, case.clone(), &played)?;
            // Chance may have led the shrinking astray.
            let (case, played) =
                confirm(stage, &shortest)?.map_or((case, played), |again| (shortest, again));
            self.found.retain(|(own, ..)| *own != key);
            self.found.push((key, case, played.replies.last().cloned().unwrap_or_default()));
        }
        stage.calls = spent;
        Ok(true)
    }

    /// What is sure, shortest first, then what is doubtful.
    pub fn listed(&self, stage: &mut Stage, language: Language) -> Tried<[Vec<Finding>; 2]> {
        let mut found: Vec<_> = self.found.iter().collect();
        found.sort_by_key(|(_, case, _)| {
            (!case.calls[case.start()].arguments.is_empty(), case.calls.len())
        });
        let (mut lists, mut causes, mut differences) =
            ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        let has_denials = !stage.denials.is_empty();
        if has_denials || found.iter().any(|(_, case, _)| case.rule.contract() == Contract::Against)
        {
            stage.restart();
        }
        for (_, case, reply) in found {
            // A denied call may have left the state of a module or a class broken, which a new process does not have.
            if has_denials && confirm(stage, case)?.is_none() {
                continue;
            }
            if case.rule.contract() == Contract::Against {
                // What comes of an address is the same all through one process, and so passes for a difference there.
                let is_repeated = |played: Played| {
                    played.replies.last().is_some_and(|again| again.repeats(reply))
                };
                if !confirm(stage, case)?.is_some_and(is_repeated)
                    || is_shown_by(stage, case, &differences)?
                {
                    continue;
                }
                differences.push(case);
            }
            let raised = reply.raised().cloned();
            let (contract, last) = (case.rule.contract(), &case.calls[case.calls.len() - 1]);
            let names_only = |&at: &usize| {
                stage.survey.operations[case.calls[at].operation].protocol
                    == Some(crate::Protocol::Size)
            };
            if matches!(case.rule, Rule::Length(_))
                && (case.start()..case.calls.len() - 1).all(|at| names_only(&at))
                && self.agreed.len() < 2
            {
                continue;
            }
            // Several observers show one wrong state, and one exception breaks several contracts.
            let before =
                Vec::from_iter(case.calls[..case.start()].iter().map(|call| call.operation));
            let cause = match raised
                .as_ref()
                .filter(|own| own.place.is_some() && contract != Contract::Against)
            {
                Some(raised) => format!("{} {:?}", raised.r#type, raised.place),
                None if contract == Contract::Against
                    && last.arguments.is_empty()
                    && before.len() > 1 =>
                {
                    format!("{before:?}")
                }
                None => format!("{contract:?} {}", last.operation),
            };
            let is_doubtful = self.is_doubtful(case, raised.as_ref());
            if !causes.contains(&(is_doubtful, cause.clone())) {
                lists[usize::from(is_doubtful)].push(Finding::of(stage, language, case, reply)?);
                causes.push((is_doubtful, cause));
            }
        }
        lists.iter_mut().for_each(|list| {
            list.sort_by_key(|own: &Finding| (own.listing.lines.len(), own.contract))
        });
        Ok(lists)
    }
}
