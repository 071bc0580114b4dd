//! Ground values: immutable, shared, and safe to compare and drop at any depth.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{FunctionId, ObjectId, deep};

/// A term in normal form. Every sort of the integer shape uses the numeric variants.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Small(i64),
    /// Only for numbers that do not fit [`Value::Small`].
    Big(Arc<IBig>),
    /// A generator with no arguments.
    Atom(FunctionId),
    Node(Arc<Node>),
    Object(ObjectId),
}

/// A generator applied to arguments.
#[derive(Debug)]
pub struct Node {
    hash: u64,
    generator: FunctionId,
    holds_objects: bool,
    /// The nodes on the longest way down, this one included, up to [`TALL`].
    height: u8,
    /// How many of [`Arguments::Few`] are in use.
    few: u8,
    arguments: Arguments,
}

#[derive(Debug)]
enum Arguments {
    /// Most generators have few, which then take no allocation of their own.
    Few([Value; 3]),
    Many(Box<[Value]>),
}

/// Lower nodes are freed by recursion, which is quicker than a loop.
const TALL: u8 = 64;
/// Stands where there is no argument.
const NOTHING: Value = Value::Small(0);

impl Value {
    pub fn number(number: impl Into<IBig>) -> Value {
        let number = number.into();
        i64::try_from(&number).map_or_else(|_| Value::Big(Arc::new(number)), Value::Small)
    }

    #[inline(always)]
    pub fn construct(generator: FunctionId, arguments: impl IntoIterator<Item = Value>) -> Value {
        let mut arguments = arguments.into_iter();
        let mut few = [NOTHING; 3];
        for (count, slot) in (0..).zip(&mut few) {
            match arguments.next() {
                Some(argument) => *slot = argument,
                None if count == 0 => return Value::Atom(generator),
                None => return Node::value(generator, count, Arguments::Few(few)),
            }
        }
        match arguments.next() {
            None => Node::value(generator, 3, Arguments::Few(few)),
            Some(next) => Node::value(
                generator,
                0,
                Arguments::Many(few.into_iter().chain([next]).chain(arguments).collect()),
            ),
        }
    }

    pub fn as_number(&self) -> Option<IBig> {
        match self {
            Value::Small(number) => Some(IBig::from(*number)),
            Value::Big(number) => Some(IBig::clone(number)),
            _ => None,
        }
    }

    pub fn as_i128(&self) -> Option<i128> {
        match self {
            Value::Small(number) => Some(i128::from(*number)),
            Value::Big(number) => i128::try_from(&**number).ok(),
            _ => None,
        }
    }

    #[inline]
    pub fn as_construction(&self) -> Option<(FunctionId, &[Value])> {
        match self {
            Value::Atom(generator) => Some((*generator, &[])),
            Value::Node(node) => Some((node.generator, node.arguments())),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn generator(&self) -> Option<FunctionId> {
        match self {
            Value::Atom(generator) => Some(*generator),
            Value::Node(node) => Some(node.generator),
            _ => None,
        }
    }

    /// An argument of a generator, which must have it.
    #[inline(always)]
    pub fn argument(&self, at: usize) -> &Value {
        let Value::Node(node) = self else { unreachable!("only a generator has arguments") };
        match &node.arguments {
            Arguments::Few(few) => &few[at],
            Arguments::Many(many) => &many[at],
        }
    }

    /// The memory of the value alone, without that of its arguments, in units of about one node.
    #[inline]
    pub fn weight(&self) -> usize {
        match self {
            Value::Big(number) => 1 + number.bit_len() / 512,
            Value::Node(node) => 1 + node.arguments().len() / 4,
            _ => 0,
        }
    }

    /// The weight of some values and of all their parts. What they share counts once.
    pub fn footprint<'v>(values: impl IntoIterator<Item = &'v Value>) -> usize {
        let (mut seen, mut pending, mut total) = (FxHashSet::default(), Vec::new(), 0);
        for value in values {
            pending.push(value);
            while let Some(value) = pending.pop() {
                let (owners, address) = match value {
                    Value::Big(number) => (Arc::strong_count(number), Arc::as_ptr(number).addr()),
                    Value::Node(node) => (Arc::strong_count(node), Arc::as_ptr(node).addr()),
                    _ => continue,
                };
                if owners == 1 || seen.insert(address) {
                    total += value.weight();
                    pending.extend(
                        value.as_construction().map_or(&[][..], |(_, arguments)| arguments),
                    );
                }
            }
        }
        total
    }

    /// Has it fewer than `parts` generators and numbers? Sharing can make a value far larger than its memory.
    pub fn is_smaller_than(&self, parts: usize) -> bool {
        Value::size([self], parts) < parts
    }

    /// The generators and numbers in some values, counted as far as `most`.
    pub fn size<'v>(values: impl IntoIterator<Item = &'v Value>, most: usize) -> usize {
        let (mut values, mut pending) = (values.into_iter(), Vec::new());
        let next = || {
            let value = pending.pop().or_else(|| values.next())?;
            pending.extend(value.as_construction().map_or(&[][..], |(_, arguments)| arguments));
            Some(())
        };
        std::iter::from_fn(next).take(most).count()
    }

    #[inline]
    pub fn holds_objects(&self) -> bool {
        match self {
            Value::Object(_) => true,
            Value::Node(node) => node.holds_objects,
            _ => false,
        }
    }

    /// The objects that the value mentions, in written order.
    pub fn objects(&self) -> Vec<ObjectId> {
        let mut found = Vec::new();
        self.map_objects(&mut |object| {
            found.push(object);
            object
        });
        found
    }

    pub fn map_objects(&self, f: &mut impl FnMut(ObjectId) -> ObjectId) -> Value {
        match self {
            Value::Object(object) => Value::Object(f(*object)),
            Value::Node(node) if node.holds_objects => deep(|| {
                Value::construct(
                    node.generator,
                    node.arguments().iter().map(|argument| argument.map_objects(f)),
                )
            }),
            _ => self.clone(),
        }
    }
}

impl Node {
    #[inline(always)]
    fn value(generator: FunctionId, few: u8, arguments: Arguments) -> Value {
        let mut node = Node { hash: 0, generator, holds_objects: false, height: 0, few, arguments };
        let (mut holds_objects, mut below) = (false, 0);
        for argument in node.arguments() {
            holds_objects |= argument.holds_objects();
            if let Value::Node(part) = argument {
                below = part.height.max(below);
            }
        }
        node.hash = rustc_hash::FxBuildHasher.hash_one((generator, node.arguments()));
        (node.holds_objects, node.height) = (holds_objects, TALL.min(below + 1));
        Value::Node(Arc::new(node))
    }

    #[inline(always)]
    fn arguments(&self) -> &[Value] {
        match &self.arguments {
            Arguments::Few(few) => &few[..usize::from(self.few)],
            Arguments::Many(many) => many,
        }
    }

    /// Frees the tall nodes below in a loop: a list of a million items is a million nodes deep.
    fn free_tall_parts(&mut self) {
        let mut pending = SmallVec::<[Arc<Node>; 4]>::new();
        self.give_up_tall_parts(&mut pending);
        while let Some(part) = pending.pop() {
            if let Some(mut part) = Arc::into_inner(part) {
                part.give_up_tall_parts(&mut pending);
            }
        }
    }

    #[inline]
    fn give_up_tall_parts(&mut self, pending: &mut SmallVec<[Arc<Node>; 4]>) {
        let arguments = match &mut self.arguments {
            Arguments::Few(few) => &mut few[..],
            Arguments::Many(many) => many,
        };
        for argument in arguments {
            if matches!(argument, Value::Node(part) if part.height == TALL)
                && let Value::Node(part) = std::mem::replace(argument, NOTHING)
            {
                pending.push(part);
            }
        }
        self.height = 0;
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.hash == other.hash
            && self.generator == other.generator
            && deep(|| self.arguments() == other.arguments())
    }
}

impl Eq for Node {}

impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Node) -> Ordering {
        if std::ptr::eq(self, other) {
            return Ordering::Equal;
        }
        self.generator
            .cmp(&other.generator)
            .then_with(|| deep(|| self.arguments().cmp(other.arguments())))
    }
}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Node) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Drop for Node {
    #[inline]
    fn drop(&mut self) {
        if self.height == TALL {
            self.free_tall_parts();
        }
    }
}
