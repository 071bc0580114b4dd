//! Code for terms. Whatever takes no step to get becomes an operand of the instruction that needs
//! it. Any other value is pushed on the stack.

use pertinent_spec::{FunctionId, Head, Primitive, Term, Value, deep};

use super::Compiler;
use crate::code::{CodeForm, Compute, Occurrence, Op, Operand, Slot};

impl Compiler<'_> {
    /// Whether a function is a generator that no equation rewrites.
    fn only_builds(&self, id: FunctionId) -> bool {
        let function = &self.spec.functions[id];
        function.generator && function.equations.is_empty()
    }

    /// The function whose equations give the term its value.
    fn callee(&self, term: &Term) -> Option<FunctionId> {
        term.function()
            .filter(|&id| self.spec.functions[id].primitive.is_none() && !self.only_builds(id))
    }

    /// The term as an operand, if it can be one. A term of generators alone is built here, once.
    pub(super) fn operand(&self, term: &Term) -> Option<Operand> {
        let id = match term.head {
            Head::Variable(variable) => return self.variables[variable].clone(),
            Head::Constant(ref value) => return Some(Operand::Constant(value.clone())),
            Head::Apply(id) => id,
            _ => return None,
        };
        match self.spec.functions[id].primitive {
            Some(Primitive::Numeral(number)) => Some(Operand::Constant(Value::Small(number))),
            Some(Primitive::Successor) if self.form == CodeForm::Tuned => {
                successor(deep(|| self.operand(&term.arguments[0]))?)
            }
            None if self.only_builds(id) => {
                let mut parts = Vec::new();
                for argument in &term.arguments {
                    let Operand::Constant(part) = deep(|| self.operand(argument))? else {
                        return None;
                    };
                    parts.push(part);
                }
                Some(Operand::Constant(Value::construct(id, parts)))
            }
            _ => None,
        }
    }

    /// An operand for the term. If the term is no operand itself, emits code that pushes its value.
    pub(super) fn prepare(&mut self, term: &Term) -> Operand {
        if let Some(operand) = self.operand(term) {
            return operand;
        }
        self.term(term);
        Operand::Move(self.height - 1)
    }

    /// Emits code that ends the call with the value of a term.
    pub(super) fn result(&mut self, term: &Term) {
        let height = self.height;
        if term.head == Head::If {
            let otherwise = self.branch(term);
            deep(|| self.result(&term.arguments[1]));
            self.place(otherwise);
            deep(|| self.result(&term.arguments[2]));
        } else if let Some(callee) = self.callee(term) {
            let assignments = self.tail_assignments(&term.arguments);
            let site = self.spec.in_project(term.span).then_some(term.span);
            self.ops.push(Op::Tail(callee, assignments, site));
        } else {
            // The frame ends here, so its slots need not keep their values.
            let operand = match self.prepare(term) {
                Operand::Copy(slot) => Operand::Move(slot),
                operand => operand,
            };
            self.ops.push(Op::Return(operand));
        }
        self.height = height;
    }

    /// Assignments that, made in order, leave the values of `arguments` in the first slots.
    fn tail_assignments(&mut self, arguments: &[Term]) -> Box<[(Slot, Operand)]> {
        let count = arguments.len() as Slot;

        // The frame lacks some of the slots to assign, so all the arguments are pushed first.
        if count > self.height {
            let first = self.height;
            self.terms(arguments);
            return (0..count).map(|slot| (slot, Operand::Move(first + slot))).collect();
        }

        let mut assignments: Vec<(Slot, Operand)> = Vec::new();
        for (slot, argument) in (0..).zip(arguments) {
            let mut operand = self.prepare(argument);
            // An earlier assignment would overwrite this operand, so its value is saved.
            if assignments.iter().any(|&(assigned, _)| operand.slot() == Some(assigned)) {
                self.ops.push(Op::Push(operand));
                operand = Operand::Move(self.claim(1));
            }
            if operand != Operand::Copy(slot) {
                assignments.push((slot, operand));
            }
        }
        move_last_uses(&mut assignments, count);
        assignments.into()
    }

    /// Emits code that pushes the value of a term.
    pub(super) fn term(&mut self, term: &Term) {
        let height = self.height;
        match self.operand(term) {
            Some(operand) => self.ops.push(Op::Push(operand)),
            None => deep(|| self.compound(term)),
        }
        self.height = height + 1;
    }

    fn terms(&mut self, terms: &[Term]) {
        for term in terms {
            self.term(term);
        }
    }

    /// Emits code that pushes the value of a term that is no operand. The caller sets the height.
    fn compound(&mut self, term: &Term) {
        let arguments = &term.arguments[..];
        match (&term.head, term.primitive(self.spec)) {
            // A variable that has a value would have been an operand.
            (Head::Variable(_) | Head::Constant(_), _) => self.compute(Compute::Unbound),
            (Head::Defined, _) => {
                self.compute(Compute::Defined(term.clone(), self.variables.clone().into()));
            }
            (&(Head::Equal(sort) | Head::Differ(sort)), _) => {
                self.terms(arguments);
                let negated = matches!(term.head, Head::Differ(_));
                self.compute(Compute::Equal { sort, site: term.span, negated });
            }
            (Head::If, _) => self.conditional(term),
            (_, Some(connective @ (Primitive::And | Primitive::Or | Primitive::Implies))) => {
                self.connective(connective, term);
            }
            (_, Some(Primitive::Not)) => {
                self.term(&arguments[0]);
                self.compute(Compute::Truth { negated: true });
            }
            (_, Some(primitive)) => {
                self.terms(arguments);
                let leaf = |term: &Term| Term::leaf(term.head.clone(), term.sort, term.span);
                let shallow =
                    Term { arguments: arguments.iter().map(leaf).collect(), ..leaf(term) };
                self.compute(Compute::Calculate(primitive, shallow));
            }
            (&Head::Apply(generator), None) if self.only_builds(generator) => {
                let slot = self.height;
                let operands = arguments.iter().map(|argument| self.prepare(argument)).collect();
                self.ops.push(Op::Construct(generator, operands, slot));
            }
            (&Head::Apply(callee), None) => self.call(callee, term),
        }
    }

    fn compute(&mut self, compute: Compute) {
        self.ops.push(Op::Compute(Box::new(compute)));
    }

    /// Emits an `if` term.
    fn conditional(&mut self, term: &Term) {
        let height = self.height;
        let otherwise = self.branch(term);
        let end = self.label();
        self.term(&term.arguments[1]);
        self.ops.push(Op::Jump(end));

        self.place(otherwise);
        self.height = height;
        self.term(&term.arguments[2]);
        self.place(end);
    }

    /// Emits `and`, `or` or `implies`, which evaluate the right operand only if they need it.
    fn connective(&mut self, connective: Primitive, term: &Term) {
        let height = self.height;
        let end = self.label();
        self.term(&term.arguments[0]);
        self.ops.push(Op::Shortcut(connective, term.span, end));

        self.height = height;
        self.term(&term.arguments[1]);
        self.compute(Compute::Truth { negated: false });
        self.place(end);
    }

    /// Emits a call that is not in tail position. The call itself pushes the last arguments, as far
    /// as they are operands.
    fn call(&mut self, callee: FunctionId, term: &Term) {
        let mut trailing: Vec<Operand> =
            term.arguments.iter().rev().map_while(|argument| self.operand(argument)).collect();
        trailing.reverse();
        self.terms(&term.arguments[..term.arguments.len() - trailing.len()]);
        self.ops.push(Op::Call(callee, trailing.into(), term.span));
    }
}

/// The operand for one more than `number`, if there is such an operand.
fn successor(number: Operand) -> Option<Operand> {
    match number {
        Operand::Copy(slot) => Some(Operand::Shifted(Occurrence::whole(slot), 1)),
        Operand::Part(occurrence) => Some(Operand::Shifted(occurrence, 1)),
        Operand::Shifted(occurrence, -1) => Some(occurrence.operand()),
        Operand::Shifted(occurrence, by) => Some(Operand::Shifted(occurrence, by.checked_add(1)?)),
        Operand::Constant(Value::Small(number)) => {
            Some(Operand::Constant(Value::Small(number.checked_add(1)?)))
        }
        _ => None,
    }
}

/// Turns each copy into a move where nothing needs the slot's value afterwards. The `assignments`
/// are those of a tail call with `arity` arguments.
fn move_last_uses(assignments: &mut [(Slot, Operand)], arity: Slot) {
    for index in 0..assignments.len() {
        let Operand::Copy(slot) = assignments[index].1 else { continue };
        let is_overwritten = assignments[index..].iter().any(|&(assigned, _)| assigned == slot);
        let stays_an_argument = slot < arity && !is_overwritten;
        let is_read_later =
            assignments[index + 1..].iter().any(|(_, later)| later.slot() == Some(slot));
        if !stays_an_argument && !is_read_later {
            assignments[index].1 = Operand::Move(slot);
        }
    }
}
