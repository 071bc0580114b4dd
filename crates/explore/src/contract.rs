//! What any class should keep to. Each rule is a judgement of the last few calls of a sequence, so a violation is
//! plain source, and shrinks as any other sequence does.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::stage::Played;
use crate::survey::CLASS;
use crate::{Argument, Call, Fault, Outcome, Protocol, Reply, Survey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Contract {
    Crash,
    Invariant,
    Against,
    Reflexive,
    Symmetric,
    Transitive,
    EqualHash,
    Ordering,
    HashReturns,
    PrintReturns,
    Length,
    CopyEqual,
    CopyIndependent,
    Null,
}

impl Contract {
    pub const ALL: [(Contract, &str, &str); 14] = [
        (Contract::Crash, "no-crash", "ended the program's process"),
        (Contract::Invariant, "invariant", "breaks an invariant"),
        (Contract::Against, "against", "differs from the reference"),
        (Contract::Reflexive, "equality-reflexive", "has an object that is not equal to itself"),
        (Contract::Symmetric, "equality-symmetric", "has an equality that is not symmetric"),
        (Contract::Transitive, "equality-transitive", "has an equality that is not transitive"),
        (Contract::EqualHash, "equal-hash", "has equal objects with different hashes"),
        (
            Contract::Ordering,
            "ordering",
            "has an ordering that disagrees with its equality, or with itself",
        ),
        (Contract::HashReturns, "hash-returns", "raised an exception when it was hashed"),
        (Contract::PrintReturns, "print-returns", "raised an exception when it was printed"),
        (Contract::Length, "length", "has a length that differs from the number of its items"),
        (Contract::CopyEqual, "copy-equal", "made a copy that differs from the original"),
        (
            Contract::CopyIndependent,
            "copy-independent",
            "made a copy whose change shows in the original",
        ),
        (Contract::Null, "null-dereference", "dereferenced a null that it was not given"),
    ];

    pub fn name(self) -> &'static str {
        Contract::ALL[self as usize].1
    }

    /// The operations that a class must have for it to apply: one of each list.
    pub(crate) fn needs(self) -> &'static [&'static [Protocol]] {
        use Protocol::{
            AtMost, Compare, Copy, Equals, Hash, Invariant, Items, Length, Less, Show, Size,
        };
        match self {
            Contract::Crash | Contract::Against | Contract::Null => &[],
            Contract::Invariant => &[&[Invariant]],
            Contract::Reflexive | Contract::Symmetric | Contract::Transitive => &[&[Equals]],
            Contract::EqualHash => &[&[Equals], &[Hash]],
            Contract::Ordering => &[&[Less, AtMost, Compare]],
            Contract::HashReturns => &[&[Hash]],
            Contract::PrintReturns => &[&[Show]],
            Contract::Length => &[&[Length, Size], &[Items]],
            Contract::CopyEqual | Contract::CopyIndependent => &[&[Copy]],
        }
    }

    /// What a class or a method that breaks it has done.
    pub fn breach(self) -> &'static str {
        Contract::ALL[self as usize].2
    }
}

/// A contract, as the calls that end a sequence. `a`, `b` and `c` are objects of the class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Rule {
    /// Any one call, for the contracts that need no more.
    Call(Contract),
    /// `a == b`, `b == a`
    Symmetric,
    /// `a == b`, `b == c`, `a == c`
    Transitive,
    /// `a == b`, the hash of `a`, that of `b`
    EqualHash,
    /// `a == b`, then `a` in order with `b`
    OrderOfEqual(Protocol),
    /// `a` in order with `b`, then `b` with `a`
    Antisymmetric(Protocol),
    /// `a == b`, `a <= b`, `b <= a`
    BothAtMost,
    /// So many lengths of `a`, then its items. One that agrees is enough, since the others may count something else.
    Length(usize),
    /// The copy `b` of `a`, `b == a`
    CopyEqual,
    /// The copy `b` of `a`, an observer of `a` twice, that of `b`
    CopyAlike,
    /// The copy `b` of `a`, an observer of `a` twice, a call on `b`, that observer of `a`
    CopyIndependent,
}

/// A sequence that ends in the calls of a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Case {
    pub rule: Rule,
    pub calls: Vec<Call>,
}

/// How many items an iteration gave, if it was read to its end.
pub(crate) fn count(items: &Json) -> Option<usize> {
    [items, &items["set"], &items["map"]].into_iter().find_map(Json::as_array).map(Vec::len)
}

fn has_nan(view: &Json) -> bool {
    match view {
        Json::Array(items) => items.iter().any(has_nan),
        Json::Object(keys) => keys.iter().any(|(key, own)| {
            (key == "number" && own.as_str().is_some_and(|own| own.eq_ignore_ascii_case("nan")))
                || has_nan(own)
        }),
        _ => false,
    }
}

impl Rule {
    pub fn contract(self) -> Contract {
        match self {
            Rule::Call(contract) => contract,
            Rule::Symmetric => Contract::Symmetric,
            Rule::Transitive => Contract::Transitive,
            Rule::EqualHash => Contract::EqualHash,
            Rule::OrderOfEqual(_) | Rule::Antisymmetric(_) | Rule::BothAtMost => Contract::Ordering,
            Rule::Length(_) => Contract::Length,
            Rule::CopyEqual | Rule::CopyAlike => Contract::CopyEqual,
            Rule::CopyIndependent => Contract::CopyIndependent,
        }
    }

    pub fn length(self) -> usize {
        match self {
            Rule::Call(_) => 1,
            Rule::Symmetric | Rule::OrderOfEqual(_) | Rule::Antisymmetric(_) | Rule::CopyEqual => 2,
            Rule::Transitive | Rule::EqualHash | Rule::BothAtMost => 3,
            Rule::Length(lengths) => lengths + 1,
            Rule::CopyAlike => 4,
            Rule::CopyIndependent => 5,
        }
    }

    /// Do these replies to its calls break it? A comparison that raises is no answer, and breaks nothing.
    pub fn is_broken_by(self, replies: &[&Reply]) -> bool {
        let (truth, view) = (|at: usize| replies[at].truth(), |at: usize| replies[at].view());
        let sign = |at: usize| view(at).and_then(Json::as_i64).map(i64::signum);
        let differ = |left: usize, right: usize| {
            view(left).zip(view(right)).is_some_and(|(left, right)| left != right)
        };
        let fault = || replies[0].raised().map(|raised| raised.kind);
        let is_steady = || view(1).is_some() && view(1) == view(2) && replies[0].same.is_none();
        match self {
            // What gives no object of the class is only named like a copy.
            Rule::CopyEqual | Rule::CopyAlike | Rule::CopyIndependent
                if replies[0].r#type != Some(CLASS) =>
            {
                false
            }
            Rule::Call(Contract::Crash) => matches!(replies[0].outcome, Outcome::Ended(_, true)),
            Rule::Call(Contract::Invariant) => truth(0) == Some(false) || fault().is_some(),
            Rule::Call(Contract::Reflexive) => truth(0) == Some(false),
            Rule::Call(Contract::HashReturns | Contract::PrintReturns) => {
                fault().is_some_and(|own| own != Fault::Unsupported)
            }
            Rule::Call(Contract::Null) => fault() == Some(Fault::Null),
            Rule::Call(_) => false,
            Rule::Symmetric => truth(0).zip(truth(1)).is_some_and(|(there, back)| there != back),
            Rule::Transitive => [0, 1, 2].map(truth) == [true, true, false].map(Some),
            Rule::EqualHash => truth(0) == Some(true) && differ(1, 2),
            Rule::OrderOfEqual(Protocol::Compare) => {
                truth(0).zip(sign(1)).is_some_and(|(equal, sign)| equal != (sign == 0))
            }
            Rule::OrderOfEqual(order) => {
                truth(0) == Some(true) && truth(1) == Some(order == Protocol::Less)
            }
            Rule::Antisymmetric(Protocol::Compare) => {
                sign(0).zip(sign(1)).is_some_and(|(there, back)| there != -back)
            }
            Rule::Antisymmetric(_) => [0, 1].map(truth) == [Some(true); 2],
            Rule::BothAtMost => [0, 1, 2].map(truth) == [false, true, true].map(Some),
            Rule::Length(lengths) => view(lengths).and_then(count).is_some_and(|count| {
                (0..lengths).all(|at| {
                    view(at).and_then(Json::as_i64).is_some_and(|length| length != count as i64)
                })
            }),
            Rule::CopyEqual => truth(1) == Some(false),
            Rule::CopyAlike => is_steady() && differ(2, 3),
            // A copy that is the original is right for what cannot change, and then no call on it shows.
            Rule::CopyIndependent => {
                view(1).is_some() && view(1) == view(2) && view(3).is_some() && differ(2, 4)
            }
        }
    }
}

/// The way into two views to the first part that differs, as in `.next[0]`. An object that shows nothing of itself may
/// stand for any value, as a subclass of a list does for a list.
pub fn difference(own: &Json, other: &Json) -> Option<String> {
    let here = |differs: bool| differs.then(String::new);
    match (own, other) {
        _ if own["object"] == true || other["object"] == true => {
            here(own.is_null() || other.is_null())
        }
        (Json::Array(own), Json::Array(other)) if own.len() == other.len() => {
            let mut items = own.iter().zip(other).enumerate();
            items.find_map(|(at, (own, other))| Some(format!("[{at}]{}", difference(own, other)?)))
        }
        (Json::Object(own), Json::Object(other)) if own.len() == other.len() => {
            own.iter().find_map(|(key, own)| {
                let Some(other) = other.get(key) else { return here(true) };
                let way = difference(own, other)?;
                Some(match key.as_str() {
                    "fields" | "many" => way,
                    "set" | "map" => String::new(),
                    name => format!(".{}{way}", name.escape_debug()),
                })
            })
        }
        _ => here(own != other),
    }
}

/// Does a call do something else on the program than on the reference?
pub(crate) fn diverges(
    survey: &Survey,
    call: &Call,
    is_guessed: bool,
    own: &Reply,
    other: &Reply,
) -> bool {
    use Protocol::{Compare, Hash, Invariant, Show};
    let protocol = survey.operations[call.operation].protocol;
    // Neither class promises anything for a value of the wrong type.
    let is_misuse = |reply: &Reply| {
        reply.raised().is_some_and(|own| {
            own.kind == Fault::Resource
                || (is_guessed && matches!(own.kind, Fault::Type | Fault::Null))
        })
    };
    match (&own.outcome, &other.outcome) {
        _ if is_misuse(own)
            || is_misuse(other)
            || matches!(protocol, Some(Hash | Show | Invariant)) =>
        {
            false
        }
        _ if own.same.is_some() && own.same == other.same && own.r#type != Some(CLASS) => false,
        (Outcome::Returned(own), Outcome::Returned(other)) if protocol == Some(Compare) => {
            own.as_i64().map(i64::signum) != other.as_i64().map(i64::signum)
        }
        (Outcome::Returned(own), Outcome::Returned(other)) => difference(own, other).is_some(),
        (Outcome::Raised(own), Outcome::Raised(other)) => {
            let names = |raised: &'_ crate::Raised| {
                [raised.bases.clone(), vec![raised.r#type.clone()]].concat()
            };
            !names(own).contains(&other.r#type) && !names(other).contains(&own.r#type)
        }
        (Outcome::Raised(_), Outcome::Returned(_)) | (Outcome::Returned(_), Outcome::Raised(_)) => {
            true
        }
        _ => false,
    }
}

pub(crate) fn is_guessed(calls: &[Call]) -> bool {
    calls.iter().any(|call| !call.guesses.is_empty())
}

fn is_mutable(value: &Argument) -> bool {
    matches!(value, Argument::List(_) | Argument::Set(_) | Argument::Map(_))
        || value.parts().iter().any(is_mutable)
}

impl Case {
    /// The position of the rule's first call.
    pub fn start(&self) -> usize {
        self.calls.len() - self.rule.length()
    }

    /// Are these calls that the contract says nothing of?
    pub fn is_exempt(&self, survey: &Survey) -> bool {
        let gives_null = |call: &Call| {
            let parameters = survey.operations[call.operation].parameters.iter().enumerate();
            let mut omitted = parameters.filter(|&(at, _)| {
                call.arguments.get(at).is_none_or(|own| *own == Argument::Omitted)
            });
            let is_null = |own: &Argument| {
                *own == Argument::Null
                    || (!matches!(own, Argument::Slice(_)) && own.parts().contains(&Argument::Null))
            };
            call.arguments.iter().any(is_null) || omitted.any(|(_, own)| own.r#type.suggests_null())
        };
        // A container may then hold itself, or a key that changes.
        let stores_object = |call: &Call| {
            call.guesses.iter().any(|(_, guess)| guess.holds_objects())
                && call.passed().next().is_some()
        };
        let is_far_fetched = |call: &Call| {
            let parameters = &survey.operations[call.operation].parameters;
            call.guesses.iter().any(|(at, guess)| !parameters[*at].r#type.expects(guess))
        };
        match self.rule.contract() {
            _ if survey.coerces && self.calls.iter().any(is_far_fetched) => true,
            Contract::Crash | Contract::Against => false,
            Contract::Null => self.calls.iter().any(|call| gives_null(call) || stores_object(call)),
            _ => self.calls.iter().any(stores_object),
        }
    }

    /// Does a run of the whole sequence, which looked at the objects of the rule, break it?
    pub fn is_broken_by(&self, survey: &Survey, played: &Played) -> bool {
        let ((before, own), contract) =
            (played.replies.split_at(self.start()), self.rule.contract());
        let differs = |at: usize| {
            let is_guessed = is_guessed(&self.calls[..=at]);
            played.references.get(at).is_some_and(|other| {
                diverges(survey, &self.calls[at], is_guessed, &played.replies[at], other)
            })
        };
        if contract == Contract::Against {
            let both_go_on = |at: usize| {
                before[at].repeats(&played.references[at])
                    || (before[at].view().is_some()
                        && !differs(at)
                        && played.references[at].view().is_some())
            };
            return (0..before.len()).all(both_go_on) && differs(before.len());
        }
        let fault = own[0].raised().map(|raised| raised.kind);
        let is_excused = match contract {
            Contract::Crash | Contract::Invariant | Contract::Length | Contract::Null => false,
            Contract::HashReturns | Contract::PrintReturns => {
                let is_given_null = || {
                    Case { rule: Rule::Call(Contract::Null), calls: self.calls.clone() }
                        .is_exempt(survey)
                };
                // An object that is led back to itself has no finite hash or text.
                (fault == Some(Fault::Resource) && self.calls.iter().any(|call| call.passed().next().is_some()))
                    || (matches!(fault, Some(Fault::Null | Fault::Type)) && is_given_null())
                    // What holds a list has no hash, as a tuple that does has none.
                    || (contract == Contract::HashReturns && fault == Some(Fault::Type) && self.calls.iter().flat_map(|call| &call.arguments).any(is_mutable))
            }
            _ => {
                played.looks.iter().flatten().any(|look| look.nan)
                    || played.replies.iter().filter_map(Reply::view).any(has_nan)
            }
        };
        // A refusal must not break an invariant either.
        let is_refusal =
            |reply: &Reply| reply.raised().is_some_and(|raised| raised.kind == Fault::Other);
        let goes_on = |reply: &Reply| {
            reply.view().is_some() || (contract == Contract::Invariant && is_refusal(reply))
        };
        before.iter().all(goes_on) && !is_excused && self.rule.is_broken_by(&Vec::from_iter(own))
    }
}
