//! Turns the equations of a function into [`FunctionCode`], in either [`CodeForm`].
//!
//! The literal form tries one equation after another. The tuned form finds the equation with a
//! decision tree, and shares the rest of the compiler. A function whose tree would be too large has
//! only its literal form. A *case* is the position of an equation among those of its function.

mod conditions;
mod terms;
mod tree;
mod tuned;

use pertinent_spec::schedule::{RulePattern, RuleStep};
use pertinent_spec::{Equation, Function, FunctionId, Spec, deep};

use crate::Model;
use crate::code::{CodeForm, FunctionCode, Label, Match, Op, Operand, Slot};
use crate::equality::Sameness;

/// The code of one function, while it is being written.
struct Compiler<'m> {
    model: &'m Model<'m>,
    spec: &'m Spec,
    function: &'m Function,
    form: CodeForm,
    /// The instructions so far. Until the end, their labels are indices into `positions`.
    ops: Vec<Op>,
    /// The instruction that each label stands for, once the label is placed.
    positions: Vec<Option<Label>>,
    out_of_line: Vec<OutOfLine>,
    /// Where the value of each variable of the current equation is.
    variables: Vec<Option<Operand>>,
    /// How many slots of the frame are in use.
    height: Slot,
}

/// An instruction that goes at the end of the code, and is reached by a jump.
struct OutOfLine {
    label: Label,
    op: Op,
    /// Where to go on if the instruction does not jump.
    then: Label,
}

pub(crate) fn compile<'m>(model: &'m Model<'m>, id: FunctionId, form: CodeForm) -> FunctionCode {
    let function = &model.spec.functions[id];
    let mut compiler = Compiler {
        model,
        spec: model.spec,
        function,
        form,
        ops: Vec::new(),
        positions: Vec::new(),
        out_of_line: Vec::new(),
        variables: Vec::new(),
        height: 0,
    };
    match form {
        CodeForm::Literal => compiler.literal(),
        CodeForm::Tuned => {
            if compiler.tuned().is_none() {
                return compile(model, id, CodeForm::Literal);
            }
        }
    }

    let Compiler { mut ops, positions, .. } = compiler;
    for target in ops.iter_mut().flat_map(Op::targets) {
        *target = positions[*target as usize].expect("each label that is used has been placed");
    }
    FunctionCode { function: id, arity: function.arguments.len(), ops: ops.into() }
}

impl Compiler<'_> {
    /// A new label, which is not placed yet.
    fn label(&mut self) -> Label {
        self.positions.push(None);
        self.positions.len() as Label - 1
    }

    /// Makes a label stand for the next instruction.
    fn place(&mut self, label: Label) {
        self.positions[label as usize] = Some(self.ops.len() as Label);
    }

    /// Takes `count` new slots into use, and returns the first.
    fn claim(&mut self, count: usize) -> Slot {
        let first = self.height;
        self.height += count as Slot;
        first
    }

    fn arity(&self) -> Slot {
        self.function.arguments.len() as Slot
    }

    /// Emits the literal form of the function.
    fn literal(&mut self) {
        for (case, equation) in self.function.equations.iter().enumerate() {
            self.variables = vec![None; equation.rule.slots];
            self.height = self.arity();

            let next = self.label();
            for (slot, pattern) in (0..).zip(&equation.rule.patterns) {
                self.pattern(pattern, slot, Sameness::Identity, next);
            }
            self.conclude(case, equation, &equation.rule.steps, next);
            self.place(next);
        }
        self.ops.push(Op::Otherwise);
    }

    /// Emits the remaining `steps` of an equation, which jump to `next` if they fail, and then its
    /// right side.
    fn conclude(&mut self, case: usize, equation: &Equation, steps: &[RuleStep], next: Label) {
        for step in steps {
            self.ops.push(Op::Condition(case));
            match step {
                RuleStep::Test { condition, .. } => self.require(condition, next),
                RuleStep::Match { subject, pattern, .. } => {
                    self.term(subject);
                    self.pattern(pattern, self.height - 1, Sameness::Equality, next);
                }
                _ => {}
            }
        }
        self.ops.push(Op::Commit(case));
        self.result(&equation.right);
    }

    /// Emits code that matches the value in `slot` with `pattern`, and jumps to `next` if it fails.
    fn pattern(&mut self, pattern: &RulePattern, slot: Slot, sameness: Sameness, next: Label) {
        let height = self.height;
        let (op, parts) = match *pattern {
            RulePattern::Bind(variable) => {
                self.variables[variable] = Some(Operand::Copy(slot));
                return;
            }
            RulePattern::Equal(sort, ref term) => {
                self.term(term);
                (Match::Same { slot, sort, site: term.span, sameness }, &[][..])
            }
            RulePattern::Construct(generator, ref parts) => {
                (Match::Open { slot, generator, parts: parts.len() }, &parts[..])
            }
            RulePattern::Offset { ref offset, subtracted, least, ref inner } => {
                self.term(offset);
                (Match::Offset { slot, subtracted, least }, std::slice::from_ref(&**inner))
            }
            RulePattern::Within(sort, ref inner) => {
                (Match::Within { slot, sort }, std::slice::from_ref(&**inner))
            }
        };
        self.ops.push(Op::Match(Box::new(op), next));

        // The instruction has popped its operand, and pushed a value for each inner pattern.
        self.height = height;
        let first = self.claim(parts.len());
        for (slot, part) in (first..).zip(parts) {
            deep(|| self.pattern(part, slot, sameness, next));
        }
    }
}
