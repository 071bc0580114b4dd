//! Turns the equations of a function into [`Code`], in either [`Form`].
//!
//! The literal form tries one equation after another. The tuned form finds the equation with a decision tree, and
//! shares the rest of the compiler. A function whose tree would be too large has only its literal form.

mod conditions;
mod terms;
mod tree;
mod tuned;

use pertinent_spec::schedule::{Pattern, RuleStep};
use pertinent_spec::{Equation, Function, FunctionId, Spec, deep};

use crate::Model;
use crate::code::{Code, Form, Label, Match, Op, Operand, Slot};
use crate::rewrite::Sameness;

struct Compiler<'m> {
    model: &'m Model<'m>,
    spec: &'m Spec,
    function: &'m Function,
    form: Form,
    /// Until the end, their labels are indices into `positions`.
    ops: Vec<Op>,
    positions: Vec<Option<Label>>,
    /// Instructions to put at the end, each with its label and with where to go on after it.
    asides: Vec<(Label, Op, Label)>,
    /// Where the value of each variable is.
    variables: Vec<Option<Operand>>,
    /// The slots in use.
    height: Slot,
}

pub(crate) fn compile<'m>(model: &'m Model<'m>, id: FunctionId, form: Form) -> Code {
    let (spec, function) = (model.spec, &model.spec.functions[id]);
    let (ops, positions, asides, variables) = Default::default();
    let mut compiler =
        Compiler { model, spec, function, form, ops, positions, asides, variables, height: 0 };
    match form {
        Form::Literal => compiler.literal(),
        Form::Tuned if compiler.tuned().is_none() => return compile(model, id, Form::Literal),
        Form::Tuned => {}
    }
    let Compiler { mut ops, positions, .. } = compiler;
    for target in ops.iter_mut().flat_map(Op::targets) {
        *target = positions[*target as usize].expect("each label that is used has been placed");
    }
    Code { function: id, arity: function.arguments.len(), ops: ops.into() }
}

impl Compiler<'_> {
    fn label(&mut self) -> Label {
        self.positions.push(None);
        self.positions.len() as Label - 1
    }

    /// Makes a label stand for the next instruction.
    fn place(&mut self, label: Label) {
        self.positions[label as usize] = Some(self.ops.len() as Label);
    }

    /// The first of so many new slots.
    fn claim(&mut self, count: usize) -> Slot {
        self.height += count as Slot;
        self.height - count as Slot
    }

    fn arity(&self) -> Slot {
        self.function.arguments.len() as Slot
    }

    fn literal(&mut self) {
        for (case, equation) in self.function.equations.iter().enumerate() {
            (self.variables, self.height) = (vec![None; equation.rule.slots], self.arity());
            let next = self.label();
            for (slot, pattern) in (0..).zip(&equation.rule.patterns) {
                self.pattern(pattern, slot, Sameness::Identity, next);
            }
            self.conclude(case, equation, &equation.rule.steps, next);
            self.place(next);
        }
        self.ops.push(Op::Otherwise);
    }

    /// Code for some last steps of an equation, which go to `next` if they fail, and for its right side.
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

    fn pattern(&mut self, pattern: &Pattern, slot: Slot, sameness: Sameness, next: Label) {
        let height = self.height;
        let (op, parts) = match *pattern {
            Pattern::Bind(variable) => return self.variables[variable] = Some(Operand::Copy(slot)),
            Pattern::Equal(sort, ref term) => {
                self.term(term);
                (Match::Same { slot, sort, site: term.span, sameness }, &[][..])
            }
            Pattern::Construct(generator, ref parts) => {
                (Match::Open { slot, generator, parts: parts.len() }, &parts[..])
            }
            Pattern::Offset { ref offset, subtracted, least, ref inner } => {
                self.term(offset);
                (Match::Offset { slot, subtracted, least }, std::slice::from_ref(&**inner))
            }
            Pattern::Within(sort, ref inner) => {
                (Match::Within { slot, sort }, std::slice::from_ref(&**inner))
            }
        };
        self.ops.push(Op::Match(Box::new(op), next));
        self.height = height;
        for (slot, part) in (self.claim(parts.len())..).zip(parts) {
            deep(|| self.pattern(part, slot, sameness, next));
        }
    }
}
