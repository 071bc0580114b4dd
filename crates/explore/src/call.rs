//! Calls and their sequences. The result of a call is in the slot of its position.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::Type;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Argument {
    Omitted,
    Null,
    Boolean(bool),
    Integer(i64),
    /// Its bits.
    Float(u64),
    Text(String),
    Bytes(String),
    List(Vec<Argument>),
    Tuple(Vec<Argument>),
    Set(Vec<Argument>),
    /// Of tuples of a key and a value.
    Map(Vec<Argument>),
    Slice(Vec<Argument>),
    Slot(usize),
    Constant(usize, usize),
}

impl Serialize for Argument {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Argument::Null => return out.serialize_unit(),
            Argument::Boolean(own) => return out.serialize_bool(*own),
            Argument::Integer(own) => return out.serialize_i64(*own),
            Argument::Text(own) => return out.serialize_str(own),
            Argument::Omitted => json!({ "omitted": true }),
            Argument::Float(bits) => json!({ "float": f64::from_bits(*bits) }),
            Argument::Bytes(own) => json!({ "bytes": own }),
            Argument::List(items) => json!({ "list": items }),
            Argument::Tuple(items) => json!({ "tuple": items }),
            Argument::Set(items) => json!({ "set": items }),
            Argument::Map(pairs) => {
                json!({ "map": pairs.iter().map(Argument::parts).collect::<Vec<_>>() })
            }
            Argument::Slice(ends) => json!({ "slice": ends }),
            Argument::Slot(slot) => json!({ "slot": slot }),
            Argument::Constant(owner, at) => json!({ "constant": [owner, at] }),
        }
        .serialize(out)
    }
}

impl Argument {
    pub(crate) fn float(value: f64) -> Argument {
        Argument::Float(value.to_bits())
    }

    pub(crate) fn parts(&self) -> &[Argument] {
        use Argument::{List, Map, Set, Slice, Tuple};
        if let List(parts) | Tuple(parts) | Set(parts) | Map(parts) | Slice(parts) = self {
            parts
        } else {
            &[]
        }
    }

    pub(crate) fn parts_mut(&mut self) -> Option<&mut Vec<Argument>> {
        use Argument::{List, Map, Set, Slice, Tuple};
        if let List(parts) | Tuple(parts) | Set(parts) | Map(parts) | Slice(parts) = self {
            Some(parts)
        } else {
            None
        }
    }

    fn add_leaves<'a>(&'a self, leaves: &mut Vec<&'a Argument>) {
        leaves.extend(self.parts().is_empty().then_some(self));
        self.parts().iter().for_each(|part| part.add_leaves(leaves));
    }

    /// Changes it, then each of its parts.
    pub(crate) fn change(&mut self, f: &mut impl FnMut(&mut Argument)) {
        f(self);
        self.parts_mut().into_iter().flatten().for_each(|part| part.change(f));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub operation: usize,
    pub receiver: Option<usize>,
    /// Up to the last that is not omitted.
    pub arguments: Vec<Argument>,
    /// For each argument whose type was not declared in full, its position and the type that was tried.
    pub(crate) guesses: Vec<(usize, Type)>,
}

impl Call {
    /// A call whose arguments are all objects.
    pub(crate) fn on(operation: usize, receiver: usize, others: &[usize]) -> Call {
        let arguments = others.iter().copied().map(Argument::Slot).collect();
        Call { operation, receiver: Some(receiver), arguments, guesses: Vec::new() }
    }

    pub(crate) fn leaves(&self) -> Vec<&Argument> {
        let mut leaves = Vec::new();
        self.arguments.iter().for_each(|argument| argument.add_leaves(&mut leaves));
        leaves
    }

    /// The slots that are passed to it.
    pub(crate) fn passed(&self) -> impl Iterator<Item = usize> {
        self.leaves()
            .into_iter()
            .filter_map(|leaf| if let Argument::Slot(slot) = leaf { Some(*slot) } else { None })
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = usize> {
        self.receiver.into_iter().chain(self.passed())
    }

    pub(crate) fn change(&mut self, f: &mut impl FnMut(&mut Argument)) {
        self.arguments.iter_mut().for_each(|argument| argument.change(f));
    }

    pub(crate) fn renumbered(&self, new: impl Fn(usize) -> usize) -> Call {
        let mut call = Call { receiver: self.receiver.map(&new), ..self.clone() };
        call.change(&mut |argument| {
            if let Argument::Slot(slot) = argument {
                *slot = new(*slot);
            }
        });
        call
    }
}

/// The calls that are `wanted` and need no other, with the new position of each.
pub(crate) fn only(
    calls: &[Call],
    wanted: impl Fn(usize) -> bool,
) -> (Vec<Call>, Vec<Option<usize>>) {
    let (mut kept, mut positions) = (Vec::new(), Vec::<Option<usize>>::new());
    for (at, call) in calls.iter().enumerate() {
        let stays = wanted(at) && call.slots().all(|slot| positions[slot].is_some());
        kept.extend(stays.then(|| call.renumbered(|slot| positions[slot].unwrap_or_default())));
        positions.push(stays.then(|| kept.len() - 1));
    }
    (kept, positions)
}

/// The calls that are joined to the one at a position by the objects that they share.
pub(crate) fn around(calls: &[Call], position: usize) -> (Vec<Call>, Vec<Option<usize>>) {
    let mut groups: Vec<usize> = (0..calls.len()).collect();
    for (at, slot) in
        calls.iter().enumerate().flat_map(|(at, call)| call.slots().map(move |slot| (at, slot)))
    {
        let (old, new) = (groups[at], groups[slot]);
        groups[..=at].iter_mut().filter(|group| **group == old).for_each(|group| *group = new);
    }
    only(calls, |at| groups[at] == groups[position])
}

/// Adds one sequence after another, and returns where it starts.
pub(crate) fn append(calls: &mut Vec<Call>, more: &[Call]) -> usize {
    let start = calls.len();
    calls.extend(more.iter().map(|call| call.renumbered(|slot| slot + start)));
    start
}
