//! Ground values: immutable, shared, and safe to compare and drop at any depth.
//!
//! A value is a number, an object, or a *generator* (a constructor of a sort) applied to values.
//! Cloning takes constant time, and so does hashing, since each node stores its hash. A list of a
//! million elements is a million nodes deep, so every walk here either loops or grows the stack.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{FunctionId, ObjectId, deep};

/// A term in normal form. The values of every sort of numbers use the numeric variants.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Small(i64),
    /// A number that does not fit [`Value::Small`]. So each number has only one form.
    Big(Arc<IBig>),
    /// A generator with no arguments.
    Atom(FunctionId),
    /// A generator with arguments.
    Node(Arc<ValueNode>),
    Object(ObjectId),
}

/// A generator applied to arguments.
#[derive(Debug)]
pub struct ValueNode {
    /// The hash of the generator and the arguments.
    hash: u64,
    generator: FunctionId,
    /// Whether an object lies anywhere among the arguments.
    holds_objects: bool,
    /// The number of nodes on the longest way down, this one included, up to [`TALL`].
    height: u8,
    /// How many slots of [`Arguments::Inline`] are in use. It lies here to fit in the padding.
    inline_count: u8,
    arguments: Arguments,
}

#[derive(Debug)]
enum Arguments {
    /// Most generators have at most three arguments, which then need no second allocation.
    Inline([Value; 3]),
    Boxed(Box<[Value]>),
}

/// The height from which a node is freed by a loop. A lower node is freed by recursion, which is
/// quicker, and at this depth takes little stack.
const TALL: u8 = 64;
/// Fills a slot that holds no argument.
const NOTHING: Value = Value::Small(0);

impl Value {
    /// A number, in the smallest variant that holds it.
    pub fn number(number: impl Into<IBig>) -> Value {
        let number = number.into();
        match i64::try_from(&number) {
            Ok(small) => Value::Small(small),
            Err(_) => Value::Big(Arc::new(number)),
        }
    }

    /// Applies a generator to arguments.
    #[inline(always)]
    pub fn construct(generator: FunctionId, arguments: impl IntoIterator<Item = Value>) -> Value {
        let mut arguments = arguments.into_iter();
        let mut inline = [NOTHING; 3];
        for (count, slot) in (0..).zip(&mut inline) {
            match arguments.next() {
                Some(argument) => *slot = argument,
                None if count == 0 => return Value::Atom(generator),
                None => return ValueNode::value(generator, count, Arguments::Inline(inline)),
            }
        }

        let Some(fourth) = arguments.next() else {
            return ValueNode::value(generator, 3, Arguments::Inline(inline));
        };
        let all = inline.into_iter().chain([fourth]).chain(arguments).collect();
        ValueNode::value(generator, 0, Arguments::Boxed(all))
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

    /// The generator and its arguments, unless the value is a number or an object.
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

    /// The argument at `index`. The value must be a generator that has it.
    #[inline(always)]
    pub fn argument(&self, index: usize) -> &Value {
        let Value::Node(node) = self else { unreachable!("only a generator has arguments") };
        match &node.arguments {
            Arguments::Inline(inline) => &inline[index],
            Arguments::Boxed(boxed) => &boxed[index],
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

    /// The arguments of a generator. Any other value has none.
    #[inline]
    fn parts(&self) -> &[Value] {
        match self {
            Value::Node(node) => node.arguments(),
            _ => &[],
        }
    }

    /// The [`Value::weight`] of some values and of all their parts. What they share counts once.
    pub fn footprint<'v>(values: impl IntoIterator<Item = &'v Value>) -> usize {
        let mut seen = FxHashSet::default();
        let mut pending = Vec::new();
        let mut total = 0;
        for value in values {
            pending.push(value);
            while let Some(value) = pending.pop() {
                let (owners, address) = match value {
                    Value::Big(number) => (Arc::strong_count(number), Arc::as_ptr(number).addr()),
                    Value::Node(node) => (Arc::strong_count(node), Arc::as_ptr(node).addr()),
                    _ => continue,
                };
                // A node with one owner cannot be met again, so it need not be remembered.
                if owners == 1 || seen.insert(address) {
                    total += value.weight();
                    pending.extend(value.parts());
                }
            }
        }
        total
    }

    /// Whether the value has fewer than `parts` generators and numbers. Sharing can make a value
    /// far larger than its memory, so the count stops there.
    pub fn is_smaller_than(&self, parts: usize) -> bool {
        Value::size([self], parts) < parts
    }

    /// The number of generators and numbers in some values, counted as far as `most`.
    pub fn size<'v>(values: impl IntoIterator<Item = &'v Value>, most: usize) -> usize {
        let mut values = values.into_iter();
        let mut pending = Vec::new();
        let mut size = 0;
        while size < most
            && let Some(value) = pending.pop().or_else(|| values.next())
        {
            pending.extend(value.parts());
            size += 1;
        }
        size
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

    /// The value with each object replaced by what `rename` gives for it.
    pub fn map_objects(&self, rename: &mut impl FnMut(ObjectId) -> ObjectId) -> Value {
        match self {
            Value::Object(object) => Value::Object(rename(*object)),
            Value::Node(node) if node.holds_objects => deep(|| {
                Value::construct(
                    node.generator,
                    node.arguments().iter().map(|argument| argument.map_objects(rename)),
                )
            }),
            _ => self.clone(),
        }
    }
}

impl ValueNode {
    /// Makes a node, and works out what it stores about its arguments.
    #[inline(always)]
    fn value(generator: FunctionId, inline_count: u8, arguments: Arguments) -> Value {
        let mut node = ValueNode {
            hash: 0,
            generator,
            holds_objects: false,
            height: 0,
            inline_count,
            arguments,
        };

        let mut holds_objects = false;
        let mut height_below = 0;
        for argument in node.arguments() {
            holds_objects |= argument.holds_objects();
            if let Value::Node(part) = argument {
                height_below = part.height.max(height_below);
            }
        }

        node.hash = rustc_hash::FxBuildHasher.hash_one((generator, node.arguments()));
        node.holds_objects = holds_objects;
        node.height = TALL.min(height_below + 1);
        Value::Node(Arc::new(node))
    }

    #[inline(always)]
    fn arguments(&self) -> &[Value] {
        match &self.arguments {
            Arguments::Inline(inline) => &inline[..usize::from(self.inline_count)],
            Arguments::Boxed(boxed) => boxed,
        }
    }

    /// Frees the tall nodes below this one in a loop, where recursion would overflow the stack.
    fn free_tall_parts(&mut self) {
        let mut pending = SmallVec::<[Arc<ValueNode>; 4]>::new();
        self.give_up_tall_parts(&mut pending);
        while let Some(part) = pending.pop() {
            if let Some(mut part) = Arc::into_inner(part) {
                part.give_up_tall_parts(&mut pending);
            }
        }
    }

    /// Moves the tall arguments to `pending`, after which this node can be dropped by recursion.
    #[inline]
    fn give_up_tall_parts(&mut self, pending: &mut SmallVec<[Arc<ValueNode>; 4]>) {
        let arguments = match &mut self.arguments {
            Arguments::Inline(inline) => &mut inline[..],
            Arguments::Boxed(boxed) => boxed,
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

impl PartialEq for ValueNode {
    fn eq(&self, other: &ValueNode) -> bool {
        self.hash == other.hash
            && self.generator == other.generator
            && deep(|| self.arguments() == other.arguments())
    }
}

impl Eq for ValueNode {}

impl Hash for ValueNode {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Ord for ValueNode {
    fn cmp(&self, other: &ValueNode) -> Ordering {
        if std::ptr::eq(self, other) {
            return Ordering::Equal;
        }
        self.generator
            .cmp(&other.generator)
            .then_with(|| deep(|| self.arguments().cmp(other.arguments())))
    }
}

impl PartialOrd for ValueNode {
    fn partial_cmp(&self, other: &ValueNode) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Drop for ValueNode {
    #[inline]
    fn drop(&mut self) {
        if self.height == TALL {
            self.free_tall_parts();
        }
    }
}
