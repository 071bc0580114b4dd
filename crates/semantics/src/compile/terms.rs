//! Code for terms. Whatever takes no step to get becomes an operand of the instruction that needs it.

use pertinent_spec::{FunctionId, Head, Primitive, Term, Value, deep};

use super::Compiler;
use crate::code::{Compute, Form, Op, Operand, Place, Slot};

impl Compiler<'_> {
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
        let part = |term| deep(|| self.operand(term));
        match self.spec.functions[id].primitive {
            Some(Primitive::Numeral(number)) => Some(Operand::Constant(Value::Small(number))),
            Some(Primitive::Successor) if self.form == Form::Tuned => {
                match part(&term.arguments[0])? {
                    Operand::Copy(slot) => Some(Operand::Shifted(Place::whole(slot), 1)),
                    Operand::Part(place) => Some(Operand::Shifted(place, 1)),
                    Operand::Shifted(place, -1) => Some(place.operand()),
                    Operand::Shifted(place, by) => {
                        Some(Operand::Shifted(place, by.checked_add(1)?))
                    }
                    Operand::Constant(Value::Small(number)) => {
                        Some(Operand::Constant(Value::Small(number.checked_add(1)?)))
                    }
                    _ => None,
                }
            }
            None if self.only_builds(id) => {
                let constant = |term| {
                    if let Operand::Constant(value) = part(term)? { Some(value) } else { None }
                };
                let parts: Vec<Value> =
                    term.arguments.iter().map(constant).collect::<Option<_>>()?;
                Some(Operand::Constant(Value::construct(id, parts)))
            }
            _ => None,
        }
    }

    /// The term as an operand, after code that pushes its value if it needs that.
    pub(super) fn prepare(&mut self, term: &Term) -> Operand {
        self.operand(term).unwrap_or_else(|| {
            self.term(term);
            Operand::Move(self.height - 1)
        })
    }

    /// Code that leaves the call with the value of a term.
    pub(super) fn result(&mut self, term: &Term) {
        let height = self.height;
        if term.head == Head::If {
            let otherwise = self.branch(term);
            deep(|| self.result(&term.arguments[1]));
            self.place(otherwise);
            deep(|| self.result(&term.arguments[2]));
        } else if let Some(callee) = self.callee(term) {
            let moves = self.moves(&term.arguments);
            self.ops.push(Op::Tail(
                callee,
                moves,
                Some(term.span).filter(|&site| self.spec.in_project(site)),
            ));
        } else {
            let operand = match self.prepare(term) {
                Operand::Copy(slot) => Operand::Move(slot),
                other => other,
            };
            self.ops.push(Op::Return(operand));
        }
        self.height = height;
    }

    /// Assignments that, made in order, leave the values of `arguments` in the first slots.
    fn moves(&mut self, arguments: &[Term]) -> Box<[(Slot, Operand)]> {
        if arguments.len() > self.height as usize {
            let first = self.height;
            arguments.iter().for_each(|argument| self.term(argument));
            return (0..arguments.len() as Slot)
                .map(|at| (at, Operand::Move(first + at)))
                .collect();
        }
        let mut moves: Vec<(Slot, Operand)> = Vec::new();
        for (slot, argument) in (0..).zip(arguments) {
            let mut operand = self.prepare(argument);
            if moves.iter().any(|&(set, _)| operand.slot() == Some(set)) {
                self.ops.push(Op::Push(operand));
                operand = Operand::Move(self.claim(1));
            }
            if operand != Operand::Copy(slot) {
                moves.push((slot, operand));
            }
        }
        for at in 0..moves.len() {
            if let Operand::Copy(slot) = moves[at].1
                && (slot as usize >= arguments.len()
                    || moves[at..].iter().any(|&(set, _)| set == slot))
                && moves[at + 1..].iter().all(|(_, later)| later.slot() != Some(slot))
            {
                moves[at].1 = Operand::Move(slot);
            }
        }
        moves.into()
    }

    /// Code that pushes the value of a term.
    pub(super) fn term(&mut self, term: &Term) {
        let height = self.height;
        match self.operand(term) {
            Some(operand) => self.ops.push(Op::Push(operand)),
            None => deep(|| self.compound(term)),
        }
        self.height = height + 1;
    }

    fn compound(&mut self, term: &Term) {
        let (site, arguments, height) = (term.span, &term.arguments[..], self.height);
        let compute = match (&term.head, term.primitive(self.spec)) {
            (Head::Variable(_) | Head::Constant(_), _) => Compute::Unbound,
            (Head::Defined, _) => Compute::Defined(term.clone(), self.variables.clone().into()),
            (&(Head::Equal(sort) | Head::Differ(sort)), _) => {
                arguments.iter().for_each(|argument| self.term(argument));
                Compute::Equal { sort, site, negated: matches!(term.head, Head::Differ(_)) }
            }
            (Head::If, _) => {
                let (otherwise, end) = (self.branch(term), self.label());
                self.term(&arguments[1]);
                self.ops.push(Op::Jump(end));
                self.place(otherwise);
                self.height = height;
                self.term(&arguments[2]);
                return self.place(end);
            }
            (_, Some(primitive @ (Primitive::And | Primitive::Or | Primitive::Implies))) => {
                let end = self.label();
                self.term(&arguments[0]);
                self.ops.push(Op::Shortcut(primitive, site, end));
                self.height = height;
                self.term(&arguments[1]);
                self.ops.push(Op::Compute(Box::new(Compute::Truth { negated: false })));
                return self.place(end);
            }
            (_, Some(Primitive::Not)) => {
                self.term(&arguments[0]);
                Compute::Truth { negated: true }
            }
            (_, Some(primitive)) => {
                arguments.iter().for_each(|argument| self.term(argument));
                let leaf = |term: &Term| Term::leaf(term.head.clone(), term.sort, term.span);
                Compute::Calculate(
                    primitive,
                    Term { arguments: arguments.iter().map(leaf).collect(), ..leaf(term) },
                )
            }
            (&Head::Apply(id), None) if self.only_builds(id) => {
                let operands = arguments.iter().map(|argument| self.prepare(argument)).collect();
                return self.ops.push(Op::Construct(id, operands, height));
            }
            (&Head::Apply(id), None) => {
                let mut last: Vec<Operand> =
                    arguments.iter().rev().map_while(|last| self.operand(last)).collect();
                last.reverse();
                arguments[..arguments.len() - last.len()]
                    .iter()
                    .for_each(|argument| self.term(argument));
                return self.ops.push(Op::Call(id, last.into(), site));
            }
        };
        self.ops.push(Op::Compute(Box::new(compute)));
    }
}
