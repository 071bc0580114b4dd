//! The one executable form of equations and axioms: steps in an order that binds each variable before use.
//!
//! A method has parameters and no results, so an axiom has one schedule for each choice of the arguments that
//! are given. Conditions keep their written order where the bindings allow. An operation inside a pattern is
//! compared only after the conditions, which may be what guards it.

use pertinent_syntax::Span;

use crate::{
    Axiom, FunctionId, Head, MethodId, MethodKind, Operator, PlaceId, Primitive, Request, SortId,
    Spec, Synchronisation, Term, Value,
};

/// Ways through the `+` of one synchronisation.
pub const ALTERNATIVES: usize = 256;

#[derive(Clone, Debug)]
pub enum Pattern {
    Bind(usize),
    /// The value equals this term, whose variables are bound.
    Equal(SortId, Term),
    Construct(FunctionId, Vec<Pattern>),
    /// The number is `inner + offset`, where `inner` is at least `least`.
    Offset {
        offset: Term,
        subtracted: bool,
        least: Option<i64>,
        inner: Box<Pattern>,
    },
    /// The value belongs to a smaller sort than its position has.
    Within(SortId, Box<Pattern>),
}

/// One step. Its `guard` is the piece of source that stops the rule when the step fails.
#[derive(Clone, Debug)]
pub enum RuleStep {
    Test {
        condition: Term,
        guard: Span,
    },
    Match {
        subject: Term,
        pattern: Pattern,
        guard: Span,
    },
    Take {
        place: PlaceId,
        pattern: Pattern,
        read: bool,
        guard: Span,
    },
    Call(Call),
    /// These three bracket and separate the operands of `//`.
    Split,
    Next,
    Join,
    /// Nothing determines these variables: they take any values for which the steps that follow succeed.
    Choose(Vec<(usize, SortId)>),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// An input, or for a creation the pattern that receives the new object.
    pub receiver: Argument,
    pub method: MethodId,
    pub arguments: Vec<Argument>,
    pub guard: Span,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Input(Term),
    Output(Pattern),
}

/// The form of an equation, or of one alternative of an axiom.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// The rule's variables, then temporaries.
    pub slots: usize,
    /// For an equation, one for each argument. An axiom finds argument `i` in slot `variables + i`.
    pub patterns: Vec<Pattern>,
    pub steps: Vec<RuleStep>,
}

impl Rule {
    /// The variables that nothing determines.
    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        let chosen = self.steps.iter().filter_map(|step| match step {
            RuleStep::Choose(variables) => Some(variables),
            _ => None,
        });
        chosen.flatten().map(|&(variable, _)| variable)
    }
}

/// The rule for `conditions => f (arguments) = right`, where `f` takes the given sorts.
pub fn equation(
    spec: &Spec,
    variables: usize,
    sorts: &[SortId],
    arguments: &[Term],
    conditions: &[Term],
    right: &Term,
) -> Rule {
    let mut scheduler = Scheduler::new(spec, variables, conditions);
    let patterns = arguments
        .iter()
        .zip(sorts)
        .map(|(argument, &sort)| scheduler.pattern(argument, sort, None))
        .collect();
    scheduler.finish([right], patterns)
}

/// The rule that matches terms with values of the given sorts under some conditions, when some variables are `bound`.
pub fn matching(
    spec: &Spec,
    bound: Vec<bool>,
    sorts: &[SortId],
    terms: &[Term],
    conditions: &[Term],
) -> Rule {
    let mut scheduler = Scheduler { bound, ..Scheduler::new(spec, 0, conditions) };
    let patterns =
        terms.iter().zip(sorts).map(|(term, &sort)| scheduler.pattern(term, sort, None)).collect();
    scheduler.finish([], patterns)
}

/// The rules of an axiom, one for each way through its `+`, when the arguments marked in `given` are known.
/// With `outputs`, the others are computed at the end.
pub fn axiom(spec: &Spec, axiom: &Axiom, given: &[bool], outputs: bool) -> Vec<Rule> {
    let ways = axiom.synchronisation.as_ref().map_or_else(|| vec![Vec::new()], alternatives);
    let parameters = &spec.methods[axiom.method].parameters;
    let schedule = |way: Vec<Move>| {
        let mut scheduler =
            Scheduler::new(spec, axiom.variables.len() + given.len(), &axiom.conditions);
        scheduler.bound[Axiom::SELF] = true;
        for (index, argument) in
            axiom.arguments.iter().enumerate().filter(|(index, _)| given[*index])
        {
            let slot = axiom.variables.len() + index;
            scheduler.bound[slot] = true;
            let subject = Term::leaf(Head::Variable(slot), parameters[index], argument.span);
            let pattern = scheduler.pattern(argument, parameters[index], None);
            scheduler.steps.push(RuleStep::Match { subject, pattern, guard: argument.span });
        }
        for arc in &axiom.pre {
            let pattern =
                scheduler.pattern(&arc.token, spec.places[arc.place].sort, Some(arc.span));
            scheduler.steps.push(RuleStep::Take {
                place: arc.place,
                pattern,
                read: arc.read,
                guard: arc.span,
            });
        }
        for next in way {
            scheduler.drain();
            match next {
                Move::Call(request) => scheduler.call(request),
                Move::Bracket(step) => scheduler.steps.push(step),
            }
        }
        let results = axiom.arguments.iter().filter(|_| outputs);
        scheduler.finish(results.chain(axiom.post.iter().map(|arc| &arc.token)), Vec::new())
    };
    ways.into_iter().map(schedule).collect()
}

/// A part of a synchronisation that has no `+`.
#[derive(Debug)]
pub enum Move<'a, C = Request> {
    Call(&'a C),
    Bracket(RuleStep),
}

impl<C> Clone for Move<'_, C> {
    fn clone(&self) -> Self {
        match self {
            Move::Call(call) => Move::Call(call),
            Move::Bracket(step) => Move::Bracket(step.clone()),
        }
    }
}

/// How many ways lead through the `+` of a synchronisation.
pub fn count_alternatives<C>(synchronisation: &Synchronisation<C>) -> usize {
    match synchronisation {
        Synchronisation::Call(_) => 1,
        Synchronisation::Join(Operator::Alternative, parts) => {
            parts.iter().map(count_alternatives).fold(0, usize::saturating_add)
        }
        Synchronisation::Join(_, parts) => {
            parts.iter().map(count_alternatives).fold(1, usize::saturating_mul)
        }
    }
}

/// Each way through the `+` of a synchronisation, flattened.
pub fn alternatives<C>(synchronisation: &Synchronisation<C>) -> Vec<Vec<Move<'_, C>>> {
    match synchronisation {
        Synchronisation::Call(call) => vec![vec![Move::Call(call)]],
        Synchronisation::Join(Operator::Alternative, parts) => {
            parts.iter().flat_map(alternatives).collect()
        }
        Synchronisation::Join(operator, parts) => {
            let bracket =
                |step| (*operator == Operator::Simultaneity).then_some(Move::Bracket(step));
            let mut ways = vec![Vec::from_iter(bracket(RuleStep::Split))];
            for (index, part) in parts.iter().enumerate() {
                let after =
                    bracket(if index + 1 == parts.len() { RuleStep::Join } else { RuleStep::Next });
                let tails = alternatives(part);
                let extend = |way: &Vec<_>| -> Vec<Vec<_>> {
                    tails
                        .iter()
                        .map(|tail| way.iter().chain(tail).chain(&after).cloned().collect())
                        .collect()
                };
                ways = ways.iter().flat_map(extend).collect();
            }
            ways
        }
    }
}

struct Scheduler<'s> {
    spec: &'s Spec,
    bound: Vec<bool>,
    /// Conditions that wait for their variables, each with its guard.
    pending: Vec<(Term, Span)>,
    steps: Vec<RuleStep>,
}

impl<'s> Scheduler<'s> {
    fn new(spec: &'s Spec, slots: usize, conditions: &[Term]) -> Self {
        let pending =
            conditions.iter().map(|condition| (condition.clone(), condition.span)).collect();
        Scheduler { spec, bound: vec![false; slots], pending, steps: Vec::new() }
    }

    fn is_ready(&self, term: &Term) -> bool {
        term.variables().all(|variable| self.bound[variable])
    }

    fn least(&self, sort: SortId) -> Option<i64> {
        match self.spec.sorts[sort].shape {
            crate::Shape::Numeric { least } => least,
            _ => None,
        }
    }

    /// For `x + k`, `k + x` and, over integers, `x - k`: the unknown operand, the known one, and its sign.
    fn invertible<'t>(&self, term: &'t Term) -> Option<(&'t Term, &'t Term, bool)> {
        let [left, right] = &term.arguments[..] else { return None };
        let (unknown, known, subtracted) =
            match (term.primitive(self.spec)?, self.is_ready(left), self.is_ready(right)) {
                (Primitive::Add, true, false) => (right, left, false),
                (Primitive::Add, false, true) => (left, right, false),
                (Primitive::Subtract, false, true) => (left, right, true),
                _ => return None,
            };
        self.can_match(unknown).then_some((unknown, known, subtracted))
    }

    /// Would matching against this term take it apart, rather than put the same question off?
    fn can_match(&self, term: &Term) -> bool {
        match term.head {
            Head::Variable(_) => true,
            Head::Apply(function) => {
                self.spec.functions[function].generator || self.invertible(term).is_some()
            }
            _ => false,
        }
    }

    /// The pattern for a term that stands where a value of `sort` is expected.
    fn pattern(&mut self, term: &Term, sort: SortId, guard: Option<Span>) -> Pattern {
        let narrowed = |pattern| {
            if term.sort == sort { pattern } else { Pattern::Within(term.sort, Box::new(pattern)) }
        };
        match &term.head {
            &Head::Variable(variable) if !self.bound[variable] => {
                self.bound[variable] = true;
                narrowed(Pattern::Bind(variable))
            }
            Head::Constant(Value::Atom(generator)) => Pattern::Construct(*generator, Vec::new()),
            Head::Variable(_) | Head::Constant(_) => Pattern::Equal(sort, term.clone()),
            &Head::Apply(function) if self.spec.functions[function].generator => {
                let function_sorts = &self.spec.functions[function].arguments;
                let mut parts: Vec<Pattern> = term
                    .arguments
                    .iter()
                    .zip(function_sorts)
                    .map(|(part, &sort)| self.pattern(part, sort, guard))
                    .collect();
                if term.primitive(self.spec) != Some(Primitive::Successor) {
                    return Pattern::Construct(function, parts);
                }
                let offset = Term::leaf(Head::Constant(Value::Small(1)), term.sort, term.span);
                let inner = Box::new(parts.remove(0));
                narrowed(Pattern::Offset {
                    offset,
                    subtracted: false,
                    least: self.least(term.sort),
                    inner,
                })
            }
            _ => {
                let slot = self.bound.len();
                self.bound.push(true);
                let arguments =
                    vec![Term::leaf(Head::Variable(slot), sort, term.span), term.clone()];
                let equation = Term {
                    head: Head::Equal(sort),
                    arguments,
                    sort: self.spec.boolean,
                    span: term.span,
                };
                self.pending.push((equation, guard.unwrap_or(term.span)));
                Pattern::Bind(slot)
            }
        }
    }

    /// The step for a condition, if its variables allow one yet.
    fn attempt(&mut self, condition: &Term, guard: Span) -> Option<RuleStep> {
        if self.is_ready(condition) {
            return Some(RuleStep::Test { condition: condition.clone(), guard });
        }
        let (Head::Equal(sort), [left, right]) = (&condition.head, &condition.arguments[..]) else {
            return None;
        };
        let (subject, unknown) = if self.is_ready(left) { (left, right) } else { (right, left) };
        if !self.is_ready(subject) || !self.can_match(unknown) {
            return None;
        }
        let pattern = match self.invertible(unknown) {
            Some((inner, offset, subtracted)) => {
                let inner = Box::new(self.pattern(inner, unknown.sort, Some(guard)));
                Pattern::Offset {
                    offset: offset.clone(),
                    subtracted,
                    least: self.least(unknown.sort),
                    inner,
                }
            }
            None => self.pattern(unknown, *sort, Some(guard)),
        };
        Some(RuleStep::Match { subject: subject.clone(), pattern, guard })
    }

    fn drain(&mut self) {
        let mut at = 0;
        while at < self.pending.len() {
            let (condition, guard) = self.pending.remove(at);
            match self.attempt(&condition, guard) {
                Some(step) => {
                    if matches!(step, RuleStep::Match { .. }) {
                        at = 0;
                    }
                    self.steps.push(step);
                }
                None => {
                    self.pending.insert(at, (condition, guard));
                    at += 1;
                }
            }
        }
    }

    fn choose<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) {
        let mut chosen = Vec::new();
        for term in terms.into_iter().flat_map(Term::subterms) {
            if let Head::Variable(variable) = term.head
                && !std::mem::replace(&mut self.bound[variable], true)
            {
                chosen.push((variable, term.sort));
            }
        }
        if !chosen.is_empty() {
            self.steps.push(RuleStep::Choose(chosen));
        }
    }

    fn call(&mut self, request: &Request) {
        let method = &self.spec.methods[request.method];
        let creates = method.kind == MethodKind::Creation;
        if !creates {
            self.choose([&request.receiver]);
        }
        let inputs: Vec<bool> =
            request.arguments.iter().map(|argument| self.is_ready(argument)).collect();
        let receiver = if creates {
            Argument::Output(self.pattern(
                &request.receiver,
                request.receiver.sort,
                Some(request.span),
            ))
        } else {
            Argument::Input(request.receiver.clone())
        };
        let arguments = request.arguments.iter().zip(&method.parameters).zip(inputs).map(
            |((term, &sort), input)| {
                if input {
                    Argument::Input(term.clone())
                } else {
                    Argument::Output(self.pattern(term, sort, Some(request.span)))
                }
            },
        );
        let call = Call {
            receiver,
            method: request.method,
            arguments: arguments.collect(),
            guard: request.span,
        };
        self.steps.push(RuleStep::Call(call));
    }

    fn finish<'t>(
        mut self,
        needed: impl IntoIterator<Item = &'t Term>,
        patterns: Vec<Pattern>,
    ) -> Rule {
        self.drain();
        let waiting: Vec<Term> =
            self.pending.iter().map(|(condition, _)| condition.clone()).collect();
        let needed: Vec<&Term> = needed.into_iter().collect();
        self.choose(waiting.iter().chain(needed));
        self.drain();
        Rule { slots: self.bound.len(), patterns, steps: self.steps }
    }
}
