//! Calls, their arguments, and ways to cut and join sequences of calls.
//!
//! A *sequence* is a slice of calls that starts from no objects. The result of a call has the
//! call's position in its sequence as its *handle*, by which later calls use it. So whatever moves
//! or drops a call must renumber the handles of the others.

use pertinent_binding::protocol::{Invocation, ShapedContent, ShapedValue, WireInteger, WireText};

use crate::ValueType;

/// A value to pass. The driver converts it to the type of its parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    /// An optional parameter gets no argument, though a later one does.
    Omitted,
    Null,
    Boolean(bool),
    Integer(i64),
    /// The bits of an `f64`, which can be compared and hashed.
    Float(u64),
    Text(String),
    /// The bytes of a text in UTF-8.
    Bytes(String),
    List(Vec<Argument>),
    Tuple(Vec<Argument>),
    Set(Vec<Argument>),
    /// Each part is a tuple of a key and a value.
    Map(Vec<Argument>),
    /// The start, the stop and the step.
    Slice(Vec<Argument>),
    /// The result of an earlier call, by its handle.
    Object(usize),
    /// The constant at a position among those of a surveyed type.
    Constant {
        owner: usize,
        position: usize,
    },
}

impl Argument {
    pub fn float(number: f64) -> Argument {
        Argument::Float(number.to_bits())
    }

    pub fn parts(&self) -> &[Argument] {
        use Argument::{List, Map, Set, Slice, Tuple};
        match self {
            List(parts) | Tuple(parts) | Set(parts) | Map(parts) | Slice(parts) => parts,
            _ => &[],
        }
    }

    pub fn parts_mut(&mut self) -> Option<&mut Vec<Argument>> {
        use Argument::{List, Map, Set, Slice, Tuple};
        match self {
            List(parts) | Tuple(parts) | Set(parts) | Map(parts) | Slice(parts) => Some(parts),
            _ => None,
        }
    }

    fn add_leaves<'a>(&'a self, leaves: &mut Vec<&'a Argument>) {
        if self.parts().is_empty() {
            leaves.push(self);
        }
        for part in self.parts() {
            part.add_leaves(leaves);
        }
    }

    /// Applies a change to the value, and then to each of its parts at any depth.
    fn change(&mut self, change: &mut impl FnMut(&mut Argument)) {
        change(self);
        if let Some(parts) = self.parts_mut() {
            for part in parts {
                part.change(change);
            }
        }
    }

    /// The value as it crosses to a driver.
    fn shaped(&self) -> ShapedValue {
        let shaped_parts = || self.parts().iter().map(Argument::shaped).collect();
        let content = match self {
            Argument::Omitted => ShapedContent::Omitted,
            Argument::Null => ShapedContent::Unit,
            Argument::Boolean(truth) => ShapedContent::Boolean(*truth),
            Argument::Integer(number) => ShapedContent::Integer(WireInteger::Small(*number)),
            Argument::Float(bits) => ShapedContent::Decimal(format!("{:?}", f64::from_bits(*bits))),
            Argument::Text(text) => ShapedContent::String(WireText::WellFormed(text.clone())),
            Argument::Bytes(text) => ShapedContent::Bytes(text.clone().into_bytes()),
            Argument::List(_) => ShapedContent::List(shaped_parts()),
            Argument::Tuple(_) => ShapedContent::Tuple(shaped_parts()),
            Argument::Set(_) => ShapedContent::Set(shaped_parts()),
            Argument::Slice(_) => ShapedContent::Slice(shaped_parts()),
            Argument::Map(pairs) => {
                ShapedContent::Map(pairs.iter().filter_map(Argument::shaped_pair).collect())
            }
            Argument::Object(handle) => ShapedContent::Object(*handle),
            Argument::Constant { owner, position } => ShapedContent::Constant(*owner, *position),
        };
        content.into()
    }

    fn shaped_pair(&self) -> Option<(ShapedValue, ShapedValue)> {
        let [key, value] = self.parts() else { return None };
        Some((key.shaped(), value.shaped()))
    }
}

/// A type that was tried for a parameter whose own type is not declared in full.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guess {
    /// The position of the parameter.
    pub parameter: usize,
    pub r#type: ValueType,
}

/// One call of an operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExploredCall {
    /// The operation's position in the survey.
    pub(crate) operation: usize,
    /// The handle of the object that is called, if the operation has one.
    pub(crate) receiver: Option<usize>,
    /// One for each parameter, up to the last that is not omitted.
    pub(crate) arguments: Vec<Argument>,
    pub(crate) guesses: Vec<Guess>,
}

impl ExploredCall {
    /// The call as it crosses to a driver.
    pub fn invocation(&self) -> Invocation {
        let arguments = self.arguments.iter().map(|argument| serde_json::json!(argument.shaped()));
        let receiver = self.receiver.map(|handle| handle as u32);
        Invocation(self.operation, receiver, arguments.collect())
    }

    /// A call on an object, whose arguments are all objects too.
    pub(crate) fn on(operation: usize, receiver: usize, operands: &[usize]) -> ExploredCall {
        let arguments = operands.iter().copied().map(Argument::Object).collect();
        ExploredCall { operation, receiver: Some(receiver), arguments, guesses: Vec::new() }
    }

    /// Does the parameter at a position get an argument?
    pub(crate) fn gives(&self, parameter: usize) -> bool {
        self.arguments.get(parameter).is_some_and(|argument| *argument != Argument::Omitted)
    }

    /// The values in its arguments that have no parts.
    pub(crate) fn leaves(&self) -> Vec<&Argument> {
        let mut leaves = Vec::new();
        for argument in &self.arguments {
            argument.add_leaves(&mut leaves);
        }
        leaves
    }

    /// The handles in its arguments, at any depth.
    pub(crate) fn passed(&self) -> impl Iterator<Item = usize> {
        self.leaves().into_iter().filter_map(|leaf| match leaf {
            Argument::Object(handle) => Some(*handle),
            _ => None,
        })
    }

    pub(crate) fn passes_object(&self) -> bool {
        self.passed().next().is_some()
    }

    /// The handles of its receiver and of the objects that it is passed.
    pub(crate) fn handles(&self) -> impl Iterator<Item = usize> {
        self.receiver.into_iter().chain(self.passed())
    }

    pub(crate) fn uses(&self, handle: usize) -> bool {
        self.handles().any(|used| used == handle)
    }

    /// Applies a change to each argument, and to each of its parts at any depth.
    pub(crate) fn change(&mut self, change: &mut impl FnMut(&mut Argument)) {
        for argument in &mut self.arguments {
            argument.change(change);
        }
    }

    pub(crate) fn renumbered(&self, new_handle: impl Fn(usize) -> usize) -> ExploredCall {
        let mut call = ExploredCall { receiver: self.receiver.map(&new_handle), ..self.clone() };
        call.change(&mut |argument| {
            if let Argument::Object(handle) = argument {
                *handle = new_handle(*handle);
            }
        });
        call
    }
}

/// Does any of the calls have an argument whose type was guessed?
pub(crate) fn has_guesses(calls: &[ExploredCall]) -> bool {
    calls.iter().any(|call| !call.guesses.is_empty())
}

/// What is left of a sequence after some of its calls were dropped.
pub(crate) struct Subsequence {
    pub calls: Vec<ExploredCall>,
    /// For each call of the whole sequence, its position here, unless it was dropped.
    pub positions: Vec<Option<usize>>,
}

impl Subsequence {
    /// The calls whose positions are wanted, without those that need the result of a dropped call.
    pub fn of(sequence: &[ExploredCall], is_wanted: impl Fn(usize) -> bool) -> Subsequence {
        let mut kept = Subsequence { calls: Vec::new(), positions: Vec::new() };
        for (position, call) in sequence.iter().enumerate() {
            let renumbered = if is_wanted(position) { kept.renumber(call) } else { None };
            match renumbered {
                Some(call) => {
                    kept.positions.push(Some(kept.calls.len()));
                    kept.calls.push(call);
                }
                None => kept.positions.push(None),
            }
        }
        kept
    }

    /// The calls that share an object with the call at a position, however indirectly.
    pub fn connected_to(sequence: &[ExploredCall], position: usize) -> Subsequence {
        // Each call starts in a group of its own, which then joins those of the objects it uses.
        let mut groups: Vec<usize> = (0..sequence.len()).collect();
        for (user, call) in sequence.iter().enumerate() {
            for handle in call.handles() {
                let (joining, joined) = (groups[user], groups[handle]);
                for group in &mut groups[..=user] {
                    if *group == joining {
                        *group = joined;
                    }
                }
            }
        }
        Subsequence::of(sequence, |candidate| groups[candidate] == groups[position])
    }

    /// A call on results of the whole sequence, as one on the same results here. `None` if it
    /// needs the result of a dropped call.
    pub fn renumber(&self, call: &ExploredCall) -> Option<ExploredCall> {
        if call.handles().any(|handle| self.positions[handle].is_none()) {
            return None;
        }
        Some(call.renumbered(|handle| self.positions[handle].unwrap_or_default()))
    }
}

/// A sequence with one more call at its end.
pub(crate) fn followed_by(sequence: &[ExploredCall], call: &ExploredCall) -> Vec<ExploredCall> {
    [sequence, std::slice::from_ref(call)].concat()
}

/// Adds one sequence after another, and returns the position at which it starts.
pub(crate) fn append(sequence: &mut Vec<ExploredCall>, more: &[ExploredCall]) -> usize {
    let start = sequence.len();
    sequence.extend(more.iter().map(|call| call.renumbered(|handle| handle + start)));
    start
}
