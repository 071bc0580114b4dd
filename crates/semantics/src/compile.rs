//! Turns the equations of a function into instructions for a stack machine.
//!
//! A call finds its arguments in the first slots of its frame. Matching puts the parts of values above them, so that
//! each variable has a slot that is known here, and the operands of a term go above those.

use pertinent_spec::schedule::{Pattern, Step};
use pertinent_spec::{Function, FunctionId, Head, Primitive, SortId, Spec, Term, Value, deep};
use pertinent_syntax::Span;

use crate::rewrite::Sameness;

/// An instruction that *fails* gives up its equation for the next.
#[derive(Debug)]
pub(crate) enum Op {
    /// Starts an equation. The next one starts at this position.
    Try(usize),
    /// Pushes the parts of the value in a slot, or fails if it has another generator.
    Open {
        slot: usize,
        generator: FunctionId,
        parts: usize,
    },
    /// Pops a value, and fails unless the slot has it too.
    Same {
        slot: usize,
        sort: SortId,
        site: Span,
        sameness: Sameness,
    },
    /// Pops an offset and pushes the slot's number without it, or fails. See [`Pattern::Offset`].
    Offset {
        slot: usize,
        subtracted: bool,
        least: Option<i64>,
    },
    /// Pushes the slot's value, or fails if it is not of this sort.
    Within {
        slot: usize,
        sort: SortId,
    },
    /// Starts a condition of the equation with this position.
    Condition(usize),
    /// Pops a truth value, and fails if it is false.
    Require,
    /// The equation with this position applies.
    Commit(usize),
    /// No equation applies.
    Otherwise,

    Load(usize),
    Constant(Value),
    /// The equation leaves this variable without a value.
    Unbound,
    /// For a generator with no equations.
    Construct(FunctionId, usize),
    Call(FunctionId, Span),
    /// A call that takes over the frame.
    Tail(FunctionId, Span),
    Return,
    /// Pops the condition of an `if`, and jumps if it is false.
    Branch(Span, usize),
    Jump(usize),
    /// Pops the left operand of `and`, `or` or `implies`. If that settles it, pushes the result and jumps.
    Shortcut(Primitive, Span, usize),
    /// Pops a truth value and pushes it, or its opposite.
    Truth {
        negated: bool,
    },
    /// Pops two values and pushes whether they are equal, or whether they differ.
    Equal {
        sort: SortId,
        site: Span,
        negated: bool,
    },
    /// Pops the operands of a term and pushes its value. The term's arguments are only there for their sorts.
    Calculate(Primitive, Box<Term>),
    /// Pushes the value of a `Def`, given the slots of its variables.
    Defined(Box<Term>, Box<[Option<usize>]>),
}

struct Compiler<'s> {
    spec: &'s Spec,
    code: Vec<Op>,
    /// The slot of each variable, and how many slots matching has filled.
    slots: Vec<Option<usize>>,
    height: usize,
}

pub(crate) fn compile(spec: &Spec, function: &Function) -> Box<[Op]> {
    let mut compiler = Compiler { spec, code: Vec::new(), slots: Vec::new(), height: 0 };
    for (case, equation) in function.equations.iter().enumerate() {
        (compiler.slots, compiler.height) = (vec![None; equation.rule.slots], function.arguments.len());
        let start = compiler.leave_room();
        for (slot, pattern) in equation.rule.patterns.iter().enumerate() {
            compiler.pattern(pattern, slot, Sameness::Identity);
        }
        for step in &equation.rule.steps {
            compiler.code.push(Op::Condition(case));
            compiler.step(step);
        }
        compiler.code.push(Op::Commit(case));
        compiler.result(&equation.right);
        compiler.code[start] = Op::Try(compiler.code.len());
    }
    compiler.code.push(Op::Otherwise);
    compiler.code.into()
}

impl Compiler<'_> {
    /// The position for an instruction that jumps to code which is yet to come.
    fn leave_room(&mut self) -> usize {
        self.code.push(Op::Unbound);
        self.code.len() - 1
    }

    /// The first of so many new slots.
    fn claim(&mut self, count: usize) -> usize {
        self.height += count;
        self.height - count
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Test { condition, .. } => {
                self.term(condition);
                self.code.push(Op::Require);
            }
            Step::Match { subject, pattern, .. } => {
                self.term(subject);
                let slot = self.claim(1);
                self.pattern(pattern, slot, Sameness::Equality);
            }
            _ => {}
        }
    }

    fn pattern(&mut self, pattern: &Pattern, slot: usize, sameness: Sameness) {
        let (op, parts) = match *pattern {
            Pattern::Bind(variable) => return self.slots[variable] = Some(slot),
            Pattern::Equal(sort, ref term) => {
                self.term(term);
                (Op::Same { slot, sort, site: term.span, sameness }, &[][..])
            }
            Pattern::Construct(generator, ref parts) => (Op::Open { slot, generator, parts: parts.len() }, &parts[..]),
            Pattern::Offset { ref offset, subtracted, least, ref inner } => {
                self.term(offset);
                (Op::Offset { slot, subtracted, least }, std::slice::from_ref(&**inner))
            }
            Pattern::Within(sort, ref inner) => (Op::Within { slot, sort }, std::slice::from_ref(&**inner)),
        };
        self.code.push(op);
        for (slot, part) in (self.claim(parts.len())..).zip(parts) {
            deep(|| self.pattern(part, slot, sameness));
        }
    }

    /// Code that leaves the call with the value of a term.
    fn result(&mut self, term: &Term) {
        if term.head == Head::If {
            self.term(&term.arguments[0]);
            let branch = self.leave_room();
            deep(|| self.result(&term.arguments[1]));
            self.code[branch] = Op::Branch(term.span, self.code.len());
            return deep(|| self.result(&term.arguments[2]));
        }
        self.term(term);
        match self.code.last_mut() {
            Some(last @ &mut Op::Call(function, site)) => *last = Op::Tail(function, site),
            _ => self.code.push(Op::Return),
        }
    }

    fn terms(&mut self, terms: &[Term]) {
        terms.iter().for_each(|term| deep(|| self.term(term)));
    }

    /// Code that pushes the value of a term.
    fn term(&mut self, term: &Term) {
        let (site, arguments) = (term.span, &term.arguments[..]);
        let op = match term.head {
            Head::Variable(variable) => self.slots[variable].map_or(Op::Unbound, Op::Load),
            Head::Constant(ref value) => Op::Constant(value.clone()),
            Head::Defined => Op::Defined(Box::new(term.clone()), self.slots.clone().into()),
            Head::Equal(sort) | Head::Differ(sort) => {
                self.terms(arguments);
                Op::Equal { sort, site, negated: matches!(term.head, Head::Differ(_)) }
            }
            Head::If => {
                self.terms(&arguments[..1]);
                let branch = self.leave_room();
                self.terms(&arguments[1..2]);
                let jump = self.leave_room();
                self.code[branch] = Op::Branch(site, self.code.len());
                self.terms(&arguments[2..]);
                return self.code[jump] = Op::Jump(self.code.len());
            }
            Head::Apply(id) => match self.spec.functions[id].primitive {
                Some(Primitive::Numeral(number)) => Op::Constant(Value::Small(number)),
                Some(primitive @ (Primitive::And | Primitive::Or | Primitive::Implies)) => {
                    self.terms(&arguments[..1]);
                    let shortcut = self.leave_room();
                    self.terms(&arguments[1..]);
                    self.code[shortcut] = Op::Shortcut(primitive, site, self.code.len() + 1);
                    Op::Truth { negated: false }
                }
                primitive => {
                    self.terms(arguments);
                    self.application(id, primitive, term)
                }
            },
        };
        self.code.push(op);
    }

    fn application(&self, id: FunctionId, primitive: Option<Primitive>, term: &Term) -> Op {
        let function = &self.spec.functions[id];
        match primitive {
            Some(Primitive::Not) => Op::Truth { negated: true },
            Some(primitive) => {
                let leaf = |term: &Term| Term::leaf(term.head.clone(), term.sort, term.span);
                Op::Calculate(
                    primitive,
                    Box::new(Term { arguments: term.arguments.iter().map(leaf).collect(), ..leaf(term) }),
                )
            }
            None if function.generator && function.equations.is_empty() => Op::Construct(id, term.arguments.len()),
            None => Op::Call(id, term.span),
        }
    }
}
