//! The instructions that equations are compiled to.
//!
//! A call finds its arguments in the first slots of its frame, on a stack of values. Matching and the operands of a
//! term use the slots above, so the height of the stack at each instruction is known when compiling.

use pertinent_spec::{Comparison, FunctionId, Primitive, SortId, Term, Value};
use pertinent_syntax::Span;

use crate::rewrite::Sameness;

/// A position in a frame, or a height of it.
pub(crate) type Slot = u32;
/// The position of an instruction.
pub(crate) type Label = u32;

/// Both forms of a function give the same value, or the same stop, for the same fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Makes each decision in written order, through the domain, and leaves marks.
    Literal,
    /// For ground values when nothing watches: makes as few decisions as it can.
    Tuned,
}

#[derive(Debug)]
pub(crate) struct Code {
    pub function: FunctionId,
    pub arity: usize,
    pub ops: Box<[Op]>,
}

/// A part of the ground value in a slot, which is read where it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub slot: Slot,
    /// The position of an argument at each level, from 1, in four bits each. The outermost is lowest.
    path: u32,
}

impl Place {
    pub fn whole(slot: Slot) -> Place {
        Place { slot, path: 0 }
    }

    /// The place of an argument of this one, unless it is too deep or too far to the right.
    pub fn part(self, at: usize) -> Option<Place> {
        let shift = (u32::BITS - self.path.leading_zeros()).next_multiple_of(4);
        (at < 15 && shift < u32::BITS)
            .then(|| Place { path: self.path | (at as u32 + 1) << shift, ..self })
    }

    pub fn operand(self) -> Operand {
        if self.path == 0 { Operand::Copy(self.slot) } else { Operand::Part(self) }
    }

    #[inline(always)]
    pub fn within(self, mut value: &Value) -> &Value {
        let mut path = self.path;
        while path != 0 {
            value = value.argument((path & 15) as usize - 1);
            path >>= 4;
        }
        value
    }
}

/// A value that takes no step to get, and cannot fail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Operand {
    Copy(Slot),
    /// The last use of a slot.
    Move(Slot),
    Part(Place),
    /// The number in a place, plus a constant.
    Shifted(Place, i32),
    Constant(Value),
}

impl Operand {
    pub fn slot(&self) -> Option<Slot> {
        match *self {
            Operand::Copy(slot) | Operand::Move(slot) => Some(slot),
            Operand::Part(place) | Operand::Shifted(place, _) => Some(place.slot),
            Operand::Constant(_) => None,
        }
    }
}

/// Compares two ground values, and jumps unless the answer is `wanted`.
#[derive(Debug)]
pub(crate) struct Test {
    pub comparison: Comparison,
    pub operands: [Operand; 2],
    pub wanted: bool,
    pub otherwise: Label,
    /// The height to leave on going on, and on jumping.
    pub heights: [Slot; 2],
}

/// Where to jump for each key from `first` up. The two ends also serve for all keys beyond them.
#[derive(Debug)]
pub(crate) struct Table {
    pub first: i64,
    pub targets: Box<[Label]>,
}

impl Table {
    #[inline(always)]
    pub fn target(&self, key: i64) -> Label {
        self.targets[(key.saturating_sub(self.first).max(0) as usize).min(self.targets.len() - 1)]
    }
}

/// An instruction that moves values, jumps or calls.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    /// Jumps unless the place has this generator.
    Is(Place, FunctionId, Label),
    /// Jumps unless the place has at least this number.
    AtLeast(Place, i64, Label),
    ByGenerator(Place, Table),
    ByNumber(Place, Table),
    Test(Box<Test>),
    Jump(Label),

    /// Starts a condition of the equation with this position.
    Condition(usize),
    /// The same, but first pushes the fuel, for [`Op::Again`].
    Metered(usize),
    /// Finds the fuel and the value of a condition on the stack, and pays for it once more in place of evaluating it.
    /// If the fuel is too little, pops both and jumps, so that it runs out at the proper step.
    Again(Label),
    /// The equation with this position applies.
    Commit(usize),
    /// No equation applies.
    Otherwise,

    Push(Operand),
    /// For a generator with no equations. Its value goes in the slot, which becomes the last.
    Construct(FunctionId, Box<[Operand]>, Slot),
    /// Pushes the last arguments, and calls.
    Call(FunctionId, Box<[Operand]>, Span),
    /// Sets slots in order, and makes a call that takes over the frame. It has a site only in the project's own text.
    Tail(FunctionId, Box<[(Slot, Operand)]>, Option<Span>),
    Return(Operand),

    /// If it fails, pops all but the arguments and jumps.
    Match(Box<Match>, Label),
    /// Pops the condition of an `if`, and jumps if it is false.
    Branch(Span, Label),
    /// Pops the left operand of `and`, `or` or `implies`. If that settles it, pushes the result and jumps.
    Shortcut(Primitive, Span, Label),
    Compute(Box<Compute>),
}

/// An instruction that asks the domain whether an equation may go on.
#[derive(Debug)]
pub(crate) enum Match {
    /// Pushes the parts of the value in a slot, or fails if it has another generator.
    Open { slot: Slot, generator: FunctionId, parts: usize },
    /// Pops a value, and fails unless the slot has it too.
    Same { slot: Slot, sort: SortId, site: Span, sameness: Sameness },
    /// Pops an offset and pushes the slot's number without it, or fails.
    Offset { slot: Slot, subtracted: bool, least: Option<i64> },
    /// Pushes the slot's value, or fails if it is not of this sort.
    Within { slot: Slot, sort: SortId },
    /// Pops a truth value, and fails if it is false.
    Require,
}

/// An instruction that asks the domain for a value, and pushes it.
#[derive(Debug)]
pub(crate) enum Compute {
    /// The equation leaves this variable without a value.
    Unbound,
    /// Pops a truth value, for itself or its opposite.
    Truth { negated: bool },
    /// Pops two values, for whether they are equal or whether they differ.
    Equal { sort: SortId, site: Span, negated: bool },
    /// Pops the operands of a term. The term's arguments are only there for their sorts.
    Calculate(Primitive, Term),
    /// A `Def`, with the values of its variables.
    Defined(Term, Box<[Option<Operand>]>),
}

impl Op {
    pub fn targets(&mut self) -> &mut [Label] {
        match self {
            Op::Is(.., to) | Op::AtLeast(.., to) | Op::Jump(to) | Op::Again(to) => {
                std::slice::from_mut(to)
            }
            Op::Match(_, to) | Op::Branch(_, to) | Op::Shortcut(.., to) => std::slice::from_mut(to),
            Op::Test(test) => std::slice::from_mut(&mut test.otherwise),
            Op::ByGenerator(_, table) | Op::ByNumber(_, table) => &mut table.targets,
            _ => &mut [],
        }
    }
}
