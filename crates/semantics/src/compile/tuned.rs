//! Lays out the tuned form of a function: its decision tree, with each equation's code once.
//!
//! The tree checks generators and numbers, and copies nothing: a variable is a place in an argument. What it cannot
//! check, such as a repeated variable or a subsort, is matched afterwards as in the literal form. An equation that
//! fails from there on leads to a tree of the later ones, which starts from what its own left side has shown.

use pertinent_spec::schedule::{Pattern, RuleStep};
use pertinent_spec::{Equation, Head, SortId, Term, Value, deep};

use super::Compiler;
use super::conditions::Question;
use super::tree::{Demand, Row, Tree};
use crate::code::{Label, Op, Operand, Place};
use crate::rewrite::Sameness;

/// The left side of an equation, taken apart.
#[derive(Default)]
struct Left<'m> {
    demands: Vec<(Place, Demand)>,
    variables: Vec<Option<Operand>>,
    /// The patterns that the tree cannot check, each with its subject.
    rest: Vec<(Operand, &'m Pattern)>,
}

struct Case<'m> {
    equation: &'m Equation,
    left: Left<'m>,
    /// The equations that may apply if this one fails.
    later: Vec<Row>,
    /// The one that surely comes next, if its first condition starts by evaluating the same term.
    heir: Option<usize>,
    /// Where an equation that has such a value finds it on the stack.
    inherits: Option<Label>,
}

/// The number that a term is, if it leaves room to count on from it.
fn small(term: &Term) -> Option<i32> {
    if let Head::Constant(Value::Small(number)) = term.head { number.try_into().ok() } else { None }
}

/// Are two terms the same, given where the variables of each are?
fn are_alike(one: (&Term, &Left), other: (&Term, &Left)) -> bool {
    let place = |term: &Term, left: &Left| match term.head {
        Head::Variable(variable) => Ok(left.variables[variable].clone()),
        ref head => Err((head.clone(), term.sort)),
    };
    one.0
        .subterms()
        .zip(other.0.subterms())
        .all(|(own, theirs)| place(own, one.1) == place(theirs, other.1))
}

impl<'m> Compiler<'m> {
    /// Gives up if the tree is too large.
    pub(super) fn tuned(&mut self) -> Option<()> {
        let mut tree = Tree::default();
        let (rows, cases) = self.cases(&mut tree)?;
        let rows = tree.narrow(&rows, &[])?;
        self.subtree(&mut tree, rows);
        let mut falls_to = None;
        while let Some((label, rows)) = tree.pending.pop() {
            if self.positions[label as usize].is_some() {
                continue;
            }
            self.ops.extend(falls_to.take().filter(|&to| to != label).map(Op::Jump));
            self.place(label);
            match rows.first().map(|row| (row.case, row.demands.first())) {
                None => self.ops.push(Op::Otherwise),
                Some((case, None)) => self.case(&mut tree, &cases, case),
                Some((_, Some(&(place, _)))) => {
                    falls_to = Some(self.switch(&mut tree, &rows, place)?)
                }
            }
        }
        self.ops.extend(falls_to.map(Op::Jump));
        for (label, test, to) in std::mem::take(&mut self.asides) {
            self.place(label);
            self.ops.extend([test, Op::Jump(to)]);
        }
        Some(())
    }

    fn cases(&mut self, tree: &mut Tree) -> Option<(Vec<Row>, Vec<Case<'m>>)> {
        let (mut rows, mut cases) = (Vec::new(), Vec::new());
        for (case, equation) in self.function.equations.iter().enumerate() {
            let mut left = Left { variables: vec![None; equation.rule.slots], ..Left::default() };
            for ((slot, pattern), &sort) in
                (0..).zip(&equation.rule.patterns).zip(&self.function.arguments)
            {
                self.take_apart(pattern, sort, Place::whole(slot), &mut left);
            }
            rows.push(Row { case, demands: left.demands.clone() });
            cases.push(Case { equation, left, later: Vec::new(), heir: None, inherits: None });
        }
        for at in 0..cases.len() {
            let own = &cases[at];
            if own.left.rest.is_empty() && own.equation.rule.steps.is_empty() {
                continue;
            }
            let known: Vec<_> =
                own.left.demands.iter().map(|&(place, demand)| (place, Some(demand))).collect();
            let later = tree.narrow(&rows[at + 1..], &known)?;
            let next = later.first().filter(|row| row.demands.is_empty()).map(|row| row.case);
            let heir = next.filter(|&next| self.can_share(own, &cases[next]));
            (cases[at].later, cases[at].heir) = (later, heir);
            if let Some(heir) = heir {
                cases[heir].inherits = Some(self.label());
            }
        }
        Some((rows, cases))
    }

    fn take_apart(&self, pattern: &'m Pattern, sort: SortId, place: Place, left: &mut Left<'m>) {
        match pattern {
            Pattern::Construct(generator, parts)
                if place.part(parts.len().saturating_sub(1)).is_some() =>
            {
                left.demands.push((place, Demand::Generator(*generator)));
                let places = (0..).map_while(|at| place.part(at));
                for ((part, &sort), place) in
                    parts.iter().zip(&self.spec.functions[*generator].arguments).zip(places)
                {
                    deep(|| self.take_apart(part, sort, place, left));
                }
            }
            _ if self.spec.subsorts(sort).all(|sort| self.spec.sorts[sort].is_numeric()) => {
                Self::take_number_apart(pattern, place, left);
            }
            _ => left.bind(pattern, place.operand()),
        }
    }

    fn take_number_apart(mut pattern: &'m Pattern, place: Place, left: &mut Left<'m>) {
        let (mut taken, mut low, mut high) = (0, i64::MIN, i64::MAX);
        while let Pattern::Offset { offset, subtracted: false, least, inner } = pattern
            && small(offset) == Some(1)
        {
            (taken, pattern) = (taken + 1, inner);
            low = least.map_or(low, |least| low.max(least + i64::from(taken)));
        }
        let exact = if let Pattern::Equal(_, term) = pattern { small(term) } else { None };
        match exact
            .map(|number| i64::from(number) + i64::from(taken))
            .filter(|&number| number >= low)
        {
            Some(number) => (low, high) = (number, number),
            None => left.bind(
                pattern,
                if taken == 0 { place.operand() } else { Operand::Shifted(place, -taken) },
            ),
        }
        left.demands.extend((low > i64::MIN).then_some((place, Demand::Between(low, high))));
    }

    /// The condition that an equation starts with, once the tree has chosen it.
    fn opening(&self, case: &Case<'m>) -> Option<Question<'m>> {
        match case.equation.rule.steps.first() {
            Some(RuleStep::Test { condition, .. }) if case.left.rest.is_empty() => {
                Some(self.question(condition, true))
            }
            _ => None,
        }
    }

    fn can_share(&self, one: &Case<'m>, other: &Case<'m>) -> bool {
        let calls = |term: &Term| {
            let mut functions = term.subterms().filter_map(Term::function);
            functions.any(|function| !self.spec.functions[function].equations.is_empty())
        };
        let is_fixed = |right: &Term| matches!(right.head, Head::Constant(_) | Head::Variable(_));
        // Each comparison of fractions is counted, and may be made to fall its own way.
        !self.model.has_fractions()
            && self.opening(one).zip(self.opening(other)).is_some_and(|(own, theirs)| {
                calls(own.left)
                    && own.right.is_none_or(is_fixed)
                    && are_alike((own.left, &one.left), (theirs.left, &other.left))
            })
    }

    /// Code for an equation whose demands are met.
    fn case(&mut self, tree: &mut Tree, cases: &[Case<'m>], at: usize) {
        let (case, arity) = (&cases[at], self.arity());
        (self.variables, self.height) = (case.left.variables.clone(), arity);
        let (mut steps, next) =
            (&case.equation.rule.steps[..], self.subtree(tree, case.later.clone()));
        for (subject, pattern) in &case.left.rest {
            let slot = if let Operand::Copy(slot) = *subject {
                slot
            } else {
                self.ops.push(Op::Push(subject.clone()));
                self.claim(1)
            };
            self.pattern(pattern, slot, Sameness::Identity, next);
        }
        if let Some(question) =
            self.opening(case).filter(|_| case.heir.is_some() || case.inherits.is_some())
        {
            self.ops.push(Op::Metered(at));
            self.claim(1);
            self.term(question.left);
            case.inherits.into_iter().for_each(|label| self.place(label));
            let (mut otherwise, mut kept) = (next, arity);
            if let Some(heir) = case.heir.and_then(|heir| cases[heir].inherits) {
                (otherwise, kept) = (self.label(), arity + 2);
                self.asides.push((otherwise, Op::Again(next), heir));
            }
            self.ask(&question, Operand::Copy(arity + 1), otherwise, [arity, kept]);
            steps = &steps[1..];
        }
        self.conclude(at, case.equation, steps, next);
    }
}

impl<'m> Left<'m> {
    fn bind(&mut self, pattern: &'m Pattern, subject: Operand) {
        match *pattern {
            Pattern::Bind(variable) => self.variables[variable] = Some(subject),
            _ => self.rest.push((subject, pattern)),
        }
    }
}
