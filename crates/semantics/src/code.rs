//! The instructions that equations are compiled to.
//!
//! A call finds its arguments in the first slots of its *frame*, on a stack of values. Matching and
//! the operands of a term use the slots above, so the *height* of the stack at each instruction is
//! known when compiling.

use pertinent_spec::{Comparison, FunctionId, Primitive, SortId, Term, Value};
use pertinent_syntax::Span;

use crate::equality::Sameness;

/// A position in a frame, or a height of it.
pub(crate) type Slot = u32;
/// The position of an instruction.
pub(crate) type Label = u32;

/// Which code of a function to run. Both forms give the same value, or the same stop, for the same
/// fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CodeForm {
    /// Makes each decision in written order, through the domain, and leaves marks.
    Literal,
    /// Makes as few decisions as it can. It is for ground values, when no marks are wanted.
    Tuned,
}

/// All the equations of one function, compiled.
#[derive(Debug)]
pub(crate) struct FunctionCode {
    pub function: FunctionId,
    pub arity: usize,
    pub ops: Box<[Op]>,
}

/// The bits that [`Occurrence::path`] has for each level. Four allow 15 arguments and 8 levels.
const LEVEL_BITS: u32 = 4;
const LEVEL_MASK: u32 = (1 << LEVEL_BITS) - 1;

/// A part of the ground value in a slot, which can be read without copying the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Occurrence {
    pub slot: Slot,
    /// The position of an argument at each level, counted from 1. The outermost level has the
    /// lowest bits.
    path: u32,
}

impl Occurrence {
    pub fn whole(slot: Slot) -> Occurrence {
        Occurrence { slot, path: 0 }
    }

    /// The occurrence of an argument of this part, unless that is too deep or too far to the right.
    pub fn part(self, index: usize) -> Option<Occurrence> {
        let used_bits = (u32::BITS - self.path.leading_zeros()).next_multiple_of(LEVEL_BITS);
        if index >= LEVEL_MASK as usize || used_bits >= u32::BITS {
            return None;
        }
        let level = (index as u32 + 1) << used_bits;
        Some(Occurrence { path: self.path | level, ..self })
    }

    pub fn operand(self) -> Operand {
        if self.path == 0 { Operand::Copy(self.slot) } else { Operand::Part(self) }
    }

    /// Finds this part in `value`, which is the value of the slot.
    #[inline(always)]
    pub fn within(self, mut value: &Value) -> &Value {
        let mut path = self.path;
        while path != 0 {
            value = value.argument((path & LEVEL_MASK) as usize - 1);
            path >>= LEVEL_BITS;
        }
        value
    }
}

/// A value that takes no step to get, and cannot fail.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Operand {
    Copy(Slot),
    /// Takes the value out of a slot, whose last use this is.
    Move(Slot),
    Part(Occurrence),
    /// The number at an occurrence, plus a constant.
    Shifted(Occurrence, i32),
    Constant(Value),
}

impl Operand {
    /// The slot that the operand reads.
    pub fn slot(&self) -> Option<Slot> {
        match *self {
            Operand::Copy(slot) | Operand::Move(slot) => Some(slot),
            Operand::Part(occurrence) | Operand::Shifted(occurrence, _) => Some(occurrence.slot),
            Operand::Constant(_) => None,
        }
    }
}

/// Compares two ground values, and jumps unless the answer is `wanted`.
#[derive(Debug)]
pub(crate) struct GroundTest {
    pub comparison: Comparison,
    pub operands: [Operand; 2],
    pub wanted: bool,
    pub otherwise: Label,
    pub heights: ExitHeights,
}

/// The height at which a [`GroundTest`] leaves the frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExitHeights {
    /// When the answer is the wanted one.
    pub passed: Slot,
    /// When the test jumps.
    pub failed: Slot,
}

/// Where to jump for each key from `first` up. The two ends also serve for all keys beyond them.
#[derive(Debug)]
pub(crate) struct JumpTable {
    pub first: i64,
    pub targets: Box<[Label]>,
}

impl JumpTable {
    #[inline(always)]
    pub fn target(&self, key: i64) -> Label {
        let index = key.saturating_sub(self.first).max(0) as usize;
        self.targets[index.min(self.targets.len() - 1)]
    }
}

/// An instruction that moves values, jumps or calls.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    /// Jumps unless the value at the occurrence has this generator.
    Is(Occurrence, FunctionId, Label),
    /// Jumps unless the number at the occurrence is at least this one.
    AtLeast(Occurrence, i64, Label),
    /// Jumps by the generator of the value at the occurrence.
    ByGenerator(Occurrence, JumpTable),
    /// Jumps by the number at the occurrence.
    ByNumber(Occurrence, JumpTable),
    Test(Box<GroundTest>),
    Jump(Label),

    /// Takes the fuel for a condition of the equation with this position.
    Condition(usize),
    /// As [`Op::Condition`], but first pushes the fuel that is left, for [`Op::Again`].
    Metered(usize),
    /// Reuses the value of a condition, which is on the stack above the fuel that [`Op::Metered`]
    /// pushed, and pays for it once more. If too little fuel is left, it pops both and jumps, so
    /// that the fuel runs out at the proper step.
    Again(Label),
    /// Takes the fuel for the equation with this position, which applies.
    Commit(usize),
    /// No equation applies. A generator then builds its value, and any other function is stuck.
    Otherwise,

    Push(Operand),
    /// Applies a generator that has no equations. Its value goes in the slot, which becomes the
    /// last of the frame.
    Construct(FunctionId, Box<[Operand]>, Slot),
    /// Pushes the last arguments, and calls. The earlier arguments are on the stack already.
    Call(FunctionId, Box<[Operand]>, Span),
    /// Sets slots in order, and makes a call that takes over the frame. The call has a span only
    /// if it is written in the project, and not in the library.
    Tail(FunctionId, Box<[(Slot, Operand)]>, Option<Span>),
    Return(Operand),

    /// If the match fails, pops all but the function's arguments and jumps.
    Match(Box<Match>, Label),
    /// Pops the condition of an `if`, and jumps if it is false.
    Branch(Span, Label),
    /// Pops the left operand of `and`, `or` or `implies`. If that settles the result, pushes the
    /// result and jumps.
    Shortcut(Primitive, Span, Label),
    Compute(Box<Compute>),
}

/// An instruction that asks the domain whether an equation may go on.
#[derive(Debug)]
pub(crate) enum Match {
    /// Pushes the parts of the value in a slot, or fails if it has another generator.
    Open { slot: Slot, generator: FunctionId, parts: usize },
    /// Pops a value, and fails unless the slot has the same value.
    Same { slot: Slot, sort: SortId, site: Span, sameness: Sameness },
    /// Pops an offset and pushes the slot's number without it, or fails if that is below `least`.
    Offset { slot: Slot, subtracted: bool, least: Option<i64> },
    /// Pushes the slot's value, or fails if it is not of this sort.
    Within { slot: Slot, sort: SortId },
    /// Pops a truth value, and fails if it is false.
    Require,
}

/// An instruction that asks the domain for a value, and pushes it.
#[derive(Debug)]
pub(crate) enum Compute {
    /// Stops, because the equation leaves a variable without a value.
    Unbound,
    /// Pops a truth value, and gives it or its opposite.
    Truth { negated: bool },
    /// Pops two values, and gives whether they are equal, or whether they differ.
    Equal { sort: SortId, site: Span, negated: bool },
    /// Pops the operands of a term, and applies the primitive. The term's arguments are only there
    /// for their sorts.
    Calculate(Primitive, Term),
    /// Evaluates a `Def` term, whose variables have these values.
    Defined(Term, Box<[Option<Operand>]>),
}

impl Op {
    /// The labels to which the instruction may jump.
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
