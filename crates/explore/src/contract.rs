//! The *contracts*, which any class should keep, and the *rules* by which they are checked.
//!
//! A rule is a judgement of the last few calls of a sequence. So a violation is plain source, is
//! judged here for every language, and shrinks as any other sequence does.

use pertinent_binding::protocol::ExceptionKind;
use serde::{Deserialize, Serialize};

use crate::{CLASS, ContractRole, ExploredReply};

/// The names of the variants are in stored sequences, and their order is that of reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Contract {
    /// No call ends the process with an error.
    Crash,
    /// The user's invariants hold in every state.
    Invariant,
    /// Each call does what it does on the reference.
    Against,
    Reflexive,
    Symmetric,
    Transitive,
    /// Equal objects have one hash.
    EqualHash,
    /// The order agrees with equality, and with itself both ways round.
    Ordering,
    HashReturns,
    PrintReturns,
    /// The length is the number of items that iteration gives.
    Length,
    CopyEqual,
    /// A change to a copy does not show in its original.
    CopyIndependent,
    /// No null is dereferenced, unless one was passed.
    Null,
}

impl Contract {
    pub const ALL: [Contract; 14] = [
        Contract::Crash,
        Contract::Invariant,
        Contract::Against,
        Contract::Reflexive,
        Contract::Symmetric,
        Contract::Transitive,
        Contract::EqualHash,
        Contract::Ordering,
        Contract::HashReturns,
        Contract::PrintReturns,
        Contract::Length,
        Contract::CopyEqual,
        Contract::CopyIndependent,
        Contract::Null,
    ];

    /// Its name in reports and for `--without`.
    pub fn name(self) -> &'static str {
        match self {
            Contract::Crash => "no-crash",
            Contract::Invariant => "invariant",
            Contract::Against => "against",
            Contract::Reflexive => "equality-reflexive",
            Contract::Symmetric => "equality-symmetric",
            Contract::Transitive => "equality-transitive",
            Contract::EqualHash => "equal-hash",
            Contract::Ordering => "ordering",
            Contract::HashReturns => "hash-returns",
            Contract::PrintReturns => "print-returns",
            Contract::Length => "length",
            Contract::CopyEqual => "copy-equal",
            Contract::CopyIndependent => "copy-independent",
            Contract::Null => "null-dereference",
        }
    }

    /// The end of a sentence that says what a class or a method has done to break it.
    pub fn breach(self) -> &'static str {
        match self {
            Contract::Crash => "ended the program's process",
            Contract::Invariant => "breaks an invariant",
            Contract::Against => "differs from the reference",
            Contract::Reflexive => "has an object that is not equal to itself",
            Contract::Symmetric => "has an equality that is not symmetric",
            Contract::Transitive => "has an equality that is not transitive",
            Contract::EqualHash => "has equal objects with different hashes",
            Contract::Ordering => {
                "has an ordering that disagrees with its equality, or with itself"
            }
            Contract::HashReturns => "raised an exception when it was hashed",
            Contract::PrintReturns => "raised an exception when it was printed",
            Contract::Length => "has a length that differs from the number of its items",
            Contract::CopyEqual => "made a copy that differs from the original",
            Contract::CopyIndependent => "made a copy whose change shows in the original",
            Contract::Null => "dereferenced a null that it was not given",
        }
    }

    /// The operations that a class must have for the contract to apply: one of each list.
    pub(crate) fn needs(self) -> &'static [&'static [ContractRole]] {
        use ContractRole::{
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
}

/// A contract, as the calls that end a sequence. `a`, `b` and `c` are objects of the class. The
/// names of the variants are in stored sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ContractRule {
    /// Any one call, for the contracts that need no more.
    Call(Contract),
    /// `a == b`, `b == a`
    Symmetric,
    /// `a == b`, `b == c`, `a == c`
    Transitive,
    /// `a == b`, the hash of `a`, the hash of `b`
    EqualHash,
    /// `a == b`, then `a` in order with `b`
    OrderOfEqual(ContractRole),
    /// `a` in order with `b`, then `b` with `a`
    Antisymmetric(ContractRole),
    /// `a == b`, `a <= b`, `b <= a`
    BothAtMost,
    /// So many lengths of `a`, then its items.
    Length(usize),
    /// The copy `b` of `a`, `b == a`
    CopyEqual,
    /// The copy `b` of `a`, an observer of `a` twice, that observer of `b`
    CopyAlike,
    /// The copy `b` of `a`, an observer of `a` twice, a call on `b`, that observer of `a`
    CopyIndependent,
}

impl ContractRule {
    pub fn contract(self) -> Contract {
        match self {
            Self::Call(contract) => contract,
            Self::Symmetric => Contract::Symmetric,
            Self::Transitive => Contract::Transitive,
            Self::EqualHash => Contract::EqualHash,
            Self::OrderOfEqual(_) | Self::Antisymmetric(_) | Self::BothAtMost => Contract::Ordering,
            Self::Length(_) => Contract::Length,
            Self::CopyEqual | Self::CopyAlike => Contract::CopyEqual,
            Self::CopyIndependent => Contract::CopyIndependent,
        }
    }

    pub fn call_count(self) -> usize {
        match self {
            Self::Call(_) => 1,
            Self::Symmetric | Self::OrderOfEqual(_) | Self::Antisymmetric(_) | Self::CopyEqual => 2,
            Self::Transitive | Self::EqualHash | Self::BothAtMost => 3,
            Self::Length(lengths) => lengths + 1,
            Self::CopyAlike => 4,
            Self::CopyIndependent => 5,
        }
    }

    /// Do these replies to the rule's calls break it? A comparison that raises is no answer, and
    /// breaks nothing.
    pub fn is_broken_by(self, replies: &[&ExploredReply]) -> bool {
        match (self, replies) {
            (Self::Call(contract), [reply]) => is_broken_by_one_call(contract, reply),

            (Self::Symmetric, [forth, back]) => differ(forth.truth(), back.truth()),
            (Self::Transitive, [a_b, b_c, a_c]) => holds(a_b) && holds(b_c) && fails(a_c),
            (Self::EqualHash, [equal, first, second]) => {
                holds(equal) && differ(first.view(), second.view())
            }

            (Self::OrderOfEqual(ContractRole::Compare), [equal, order]) => {
                differ(equal.truth(), order.sign().map(|sign| sign == 0))
            }
            (Self::OrderOfEqual(ContractRole::Less), [equal, less]) => holds(equal) && holds(less),
            (Self::OrderOfEqual(_), [equal, at_most]) => holds(equal) && fails(at_most),
            (Self::Antisymmetric(ContractRole::Compare), [forth, back]) => {
                differ(forth.sign(), back.sign().map(|sign| -sign))
            }
            (Self::Antisymmetric(_), [forth, back]) => holds(forth) && holds(back),
            (Self::BothAtMost, [equal, forth, back]) => fails(equal) && holds(forth) && holds(back),

            (Self::Length(_), [lengths @ .., items]) => {
                let Some(count) = items.item_count() else { return false };
                // One length that agrees is enough, since the others may count something else.
                lengths.iter().all(|length| {
                    differ(length.view().and_then(|view| view.as_i64()), Some(count as i64))
                })
            }

            (Self::CopyEqual, [copy, equal]) => is_copy(copy) && fails(equal),
            (Self::CopyAlike, [copy, first, second, of_copy]) => {
                let is_new_object = is_copy(copy) && copy.same.is_none();
                is_new_object && is_steady(first, second) && differ(second.view(), of_copy.view())
            }
            // A copy may be the original itself. That is right for what cannot change, and then no
            // call on it shows.
            (Self::CopyIndependent, [copy, first, second, change, after]) => {
                is_copy(copy)
                    && is_steady(first, second)
                    && change.has_returned()
                    && differ(second.view(), after.view())
            }
            _ => false,
        }
    }
}

fn is_broken_by_one_call(contract: Contract, reply: &ExploredReply) -> bool {
    let exception = reply.exception_kind();
    match contract {
        Contract::Crash => reply.is_crash(),
        Contract::Invariant => fails(reply) || exception.is_some(),
        Contract::Reflexive => fails(reply),
        Contract::HashReturns | Contract::PrintReturns => {
            exception.is_some_and(|kind| kind != ExceptionKind::Unsupported)
        }
        Contract::Null => exception == Some(ExceptionKind::Null),
        // A difference from the reference does not show in one reply.
        _ => false,
    }
}

fn holds(reply: &ExploredReply) -> bool {
    reply.truth() == Some(true)
}

fn fails(reply: &ExploredReply) -> bool {
    reply.truth() == Some(false)
}

/// Are both known, and different?
fn differ<T: PartialEq>(left: Option<T>, right: Option<T>) -> bool {
    left.is_some() && right.is_some() && left != right
}

/// What gives no object of the class is only named like a copy.
fn is_copy(reply: &ExploredReply) -> bool {
    reply.r#type == Some(CLASS)
}

/// Has an observer given the same result twice? Only then does a third result say anything.
fn is_steady(first: &ExploredReply, second: &ExploredReply) -> bool {
    first.has_returned() && first.view() == second.view()
}
