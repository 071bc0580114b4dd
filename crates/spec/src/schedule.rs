//! The one executable form of equations and axioms: a [`Rule`], whose steps are in an order that
//! binds each variable before it is used.
//!
//! A rule keeps values in numbered *slots*: first its variables, then temporaries. A condition
//! becomes a test once its variables are bound. An equation with one known side becomes a match,
//! which binds the variables of the other side.
//!
//! A method has parameters and no results, so an axiom has one schedule for each choice of the
//! arguments that are given. Conditions keep their written order where the bindings allow. An
//! operation inside a pattern is compared only after the conditions, which may be what guards it.

use pertinent_syntax::Span;

use crate::{
    Axiom, FunctionId, Head, MethodId, MethodKind, Operator, PlaceId, Primitive, Request, SortId,
    SortShape, Spec, Synchronisation, Term, Value,
};

/// The most ways through the `+` of one synchronisation. Each becomes a separate rule, and their
/// number is exponential in the text.
pub const ALTERNATIVES: usize = 256;

/// What a value must look like. Matching it binds slots.
#[derive(Clone, Debug)]
pub enum RulePattern {
    /// Any value, which goes into this slot.
    Bind(usize),
    /// A value that equals this term, whose variables are bound.
    Equal(SortId, Term),
    /// This generator, with arguments that match these patterns.
    Construct(FunctionId, Vec<RulePattern>),
    /// A number that is `inner + offset`, or `inner - offset` if `subtracted`, where `inner` is at
    /// least `least`.
    Offset { offset: Term, subtracted: bool, least: Option<i64>, inner: Box<RulePattern> },
    /// A value that belongs to this subsort of the sort that its position has.
    Within(SortId, Box<RulePattern>),
}

/// One step of a rule. Its `guard` is the piece of source that stops the rule when the step fails.
#[derive(Clone, Debug)]
pub enum RuleStep {
    /// The condition must be true.
    Test {
        condition: Term,
        guard: Span,
    },
    /// The value of `subject` must match the pattern.
    Match {
        subject: Term,
        pattern: RulePattern,
        guard: Span,
    },
    /// A token of the place must match the pattern. It is removed, unless it is only `read`.
    Take {
        place: PlaceId,
        pattern: RulePattern,
        read: bool,
        guard: Span,
    },
    Call(RuleCall),
    /// Starts the first operand of a `//`.
    Split,
    /// Ends one operand of a `//`, and starts the next.
    Next,
    /// Ends the last operand of a `//`.
    Join,
    /// Nothing determines these variables: they take any values for which the steps that follow
    /// succeed.
    Choose(Vec<(usize, SortId)>),
}

/// A call that an axiom synchronises with.
#[derive(Clone, Debug)]
pub struct RuleCall {
    /// An input, or for a creation the pattern that receives the new object.
    pub receiver: RuleArgument,
    pub method: MethodId,
    pub arguments: Vec<RuleArgument>,
    pub guard: Span,
}

/// An argument of a [`RuleCall`]. It is an input if its variables are bound before the call, and
/// otherwise an output.
#[derive(Clone, Debug)]
pub enum RuleArgument {
    Input(Term),
    Output(RulePattern),
}

/// The form of an equation, or of one alternative of an axiom.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// How many slots it needs, for its variables and then its temporaries.
    pub slots: usize,
    /// For an equation, the pattern of each argument. An axiom has none, and finds argument `i` in
    /// slot `variables + i`.
    pub patterns: Vec<RulePattern>,
    pub steps: Vec<RuleStep>,
}

impl Rule {
    /// The variables that nothing determines.
    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        let choices = self.steps.iter().flat_map(|step| match step {
            RuleStep::Choose(variables) => variables.as_slice(),
            _ => &[],
        });
        choices.map(|&(variable, _)| variable)
    }
}

/// The rule for `conditions => f (arguments) = right`, which has so many `variables`, where `f`
/// takes the given sorts.
pub fn equation(
    spec: &Spec,
    variables: usize,
    sorts: &[SortId],
    arguments: &[Term],
    conditions: &[Term],
    right: &Term,
) -> Rule {
    let mut scheduler = Scheduler::new(spec, vec![false; variables], conditions);
    let patterns = scheduler.patterns(arguments, sorts, None);
    scheduler.finish(vec![right], patterns)
}

/// The rule that matches terms with values of the given sorts, under some conditions. `bound` says
/// of each variable whether it has a value already.
pub fn matching(
    spec: &Spec,
    bound: Vec<bool>,
    sorts: &[SortId],
    terms: &[Term],
    conditions: &[Term],
) -> Rule {
    let mut scheduler = Scheduler::new(spec, bound, conditions);
    let patterns = scheduler.patterns(terms, sorts, None);
    scheduler.finish(Vec::new(), patterns)
}

/// The rules of an axiom, one for each way through its `+`, when the arguments marked in `given`
/// are known. With `outputs`, each rule also binds the variables of the other arguments.
pub fn axiom(spec: &Spec, axiom: &Axiom, given: &[bool], outputs: bool) -> Vec<Rule> {
    let ways = match &axiom.synchronisation {
        Some(synchronisation) => alternatives(synchronisation),
        None => vec![Vec::new()],
    };
    ways.into_iter().map(|way| axiom_rule(spec, axiom, way, given, outputs)).collect()
}

/// The rule for one way through an axiom: the given arguments, then the tokens, then the calls.
fn axiom_rule(
    spec: &Spec,
    axiom: &Axiom,
    way: Vec<SyncMove>,
    given: &[bool],
    outputs: bool,
) -> Rule {
    let slots = axiom.variables.len() + given.len();
    let mut scheduler = Scheduler::new(spec, vec![false; slots], &axiom.conditions);
    scheduler.bound[Axiom::SELF] = true;

    let parameters = &spec.methods[axiom.method].parameters;
    for (index, argument) in axiom.arguments.iter().enumerate() {
        if given[index] {
            let slot = axiom.variables.len() + index;
            scheduler.bound[slot] = true;
            let subject = Term::leaf(Head::Variable(slot), parameters[index], argument.span);
            let pattern = scheduler.pattern(argument, parameters[index], None);
            scheduler.steps.push(RuleStep::Match { subject, pattern, guard: argument.span });
        }
    }

    for arc in &axiom.pre {
        let pattern = scheduler.pattern(&arc.token, spec.places[arc.place].sort, Some(arc.span));
        scheduler.steps.push(RuleStep::Take {
            place: arc.place,
            pattern,
            read: arc.read,
            guard: arc.span,
        });
    }

    for next in way {
        scheduler.schedule_ready_conditions();
        match next {
            SyncMove::Call(request) => scheduler.call(request),
            SyncMove::Bracket(step) => scheduler.steps.push(step),
        }
    }

    let mut needed = Vec::new();
    if outputs {
        needed.extend(&axiom.arguments);
    }
    needed.extend(axiom.post.iter().map(|arc| &arc.token));
    scheduler.finish(needed, Vec::new())
}

/// One element of a way through a synchronisation: a call, or a `Split`, `Next` or `Join`.
#[derive(Debug)]
pub enum SyncMove<'a, C = Request> {
    Call(&'a C),
    Bracket(RuleStep),
}

/// A derived `Clone` would needlessly ask for `C: Clone`.
impl<C> Clone for SyncMove<'_, C> {
    fn clone(&self) -> Self {
        match self {
            SyncMove::Call(call) => SyncMove::Call(call),
            SyncMove::Bracket(step) => SyncMove::Bracket(step.clone()),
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

/// Each way through the `+` of a synchronisation, as a flat list of moves.
pub fn alternatives<C>(synchronisation: &Synchronisation<C>) -> Vec<Vec<SyncMove<'_, C>>> {
    match synchronisation {
        Synchronisation::Call(call) => vec![vec![SyncMove::Call(call)]],
        Synchronisation::Join(Operator::Alternative, parts) => {
            parts.iter().flat_map(alternatives).collect()
        }
        Synchronisation::Join(Operator::Sequence, parts) => {
            let mut ways = vec![Vec::new()];
            for part in parts {
                ways = continue_ways(&ways, part, None);
            }
            ways
        }
        Synchronisation::Join(Operator::Simultaneity, parts) => {
            let mut ways = vec![vec![SyncMove::Bracket(RuleStep::Split)]];
            for (index, part) in parts.iter().enumerate() {
                let bracket =
                    if index + 1 == parts.len() { RuleStep::Join } else { RuleStep::Next };
                ways = continue_ways(&ways, part, Some(SyncMove::Bracket(bracket)));
            }
            ways
        }
    }
}

/// Each of `ways` followed by each way through `part`, and then by `bracket` if there is one.
fn continue_ways<'a, C>(
    ways: &[Vec<SyncMove<'a, C>>],
    part: &'a Synchronisation<C>,
    bracket: Option<SyncMove<'a, C>>,
) -> Vec<Vec<SyncMove<'a, C>>> {
    let tails = alternatives(part);
    let mut longer = Vec::new();
    for way in ways {
        for tail in &tails {
            longer.push(way.iter().chain(tail).chain(&bracket).cloned().collect());
        }
    }
    longer
}

/// A rule in the making.
struct Scheduler<'s> {
    spec: &'s Spec,
    /// For each slot, whether the steps so far bind it.
    bound: Vec<bool>,
    /// The conditions that wait for their variables, each with its guard.
    pending: Vec<(Term, Span)>,
    steps: Vec<RuleStep>,
}

/// `unknown + known`, `known + unknown` or `unknown - known`, which can be solved for `unknown`.
struct Invertible<'t> {
    unknown: &'t Term,
    known: &'t Term,
    subtracted: bool,
}

impl<'s> Scheduler<'s> {
    fn new(spec: &'s Spec, bound: Vec<bool>, conditions: &[Term]) -> Self {
        let pending =
            conditions.iter().map(|condition| (condition.clone(), condition.span)).collect();
        Scheduler { spec, bound, pending, steps: Vec::new() }
    }

    /// Whether all the variables of a term are bound, so that it can be evaluated.
    fn is_ready(&self, term: &Term) -> bool {
        term.variables().all(|variable| self.bound[variable])
    }

    /// The least number of a sort, if it has one.
    fn least(&self, sort: SortId) -> Option<i64> {
        match self.spec.sorts[sort].shape {
            SortShape::Numeric { least } => least,
            _ => None,
        }
    }

    /// Takes apart a sum or a difference that has one unknown operand. The subtraction of naturals
    /// stops at 0, so it cannot be undone.
    fn invertible<'t>(&self, term: &'t Term) -> Option<Invertible<'t>> {
        let [left, right] = &term.arguments[..] else { return None };
        let invertible =
            match (term.primitive(self.spec)?, self.is_ready(left), self.is_ready(right)) {
                (Primitive::Add, true, false) => {
                    Invertible { unknown: right, known: left, subtracted: false }
                }
                (Primitive::Add, false, true) => {
                    Invertible { unknown: left, known: right, subtracted: false }
                }
                (Primitive::Subtract, false, true) => {
                    Invertible { unknown: left, known: right, subtracted: true }
                }
                _ => return None,
            };
        self.can_match(invertible.unknown).then_some(invertible)
    }

    /// Would matching against this term take it apart, rather than put the same question off?
    fn can_match(&self, term: &Term) -> bool {
        term.is_variable() || term.applies_generator(self.spec) || self.invertible(term).is_some()
    }

    fn patterns(
        &mut self,
        terms: &[Term],
        sorts: &[SortId],
        guard: Option<Span>,
    ) -> Vec<RulePattern> {
        terms.iter().zip(sorts).map(|(term, &sort)| self.pattern(term, sort, guard)).collect()
    }

    /// The pattern for a term that stands where a value of `sort` is expected. Its new variables
    /// count as bound from here on.
    ///
    /// `guard` is blamed for a part that has to be compared later. Without it, that part itself is
    /// blamed.
    fn pattern(&mut self, term: &Term, sort: SortId, guard: Option<Span>) -> RulePattern {
        let narrowed = |pattern| {
            if term.sort == sort {
                pattern
            } else {
                RulePattern::Within(term.sort, Box::new(pattern))
            }
        };

        match &term.head {
            &Head::Variable(variable) if !self.bound[variable] => {
                self.bound[variable] = true;
                narrowed(RulePattern::Bind(variable))
            }
            Head::Constant(Value::Atom(generator)) => {
                RulePattern::Construct(*generator, Vec::new())
            }
            Head::Variable(_) | Head::Constant(_) => RulePattern::Equal(sort, term.clone()),
            &Head::Apply(function) if self.spec.functions[function].generator => {
                let generator = &self.spec.functions[function];
                let mut parts = self.patterns(&term.arguments, &generator.arguments, guard);
                if generator.primitive != Some(Primitive::Successor) {
                    return RulePattern::Construct(function, parts);
                }
                // Numbers are native, so `succ n` is matched as `n + 1`.
                narrowed(RulePattern::Offset {
                    offset: Term::leaf(Head::Constant(Value::Small(1)), term.sort, term.span),
                    subtracted: false,
                    least: self.least(term.sort),
                    inner: Box::new(parts.remove(0)),
                })
            }
            _ => self.compare_later(term, sort, guard.unwrap_or(term.span)),
        }
    }

    /// The pattern for a term that cannot be matched, such as an operation. It binds a temporary,
    /// and a new condition compares that with the term.
    fn compare_later(&mut self, term: &Term, sort: SortId, guard: Span) -> RulePattern {
        let slot = self.bound.len();
        self.bound.push(true);

        let temporary = Term::leaf(Head::Variable(slot), sort, term.span);
        let equation = Term {
            head: Head::Equal(sort),
            arguments: vec![temporary, term.clone()],
            sort: self.spec.boolean,
            span: term.span,
        };
        self.pending.push((equation, guard));
        RulePattern::Bind(slot)
    }

    /// The step for a condition, if its variables allow one yet.
    fn step_for(&mut self, condition: &Term, guard: Span) -> Option<RuleStep> {
        if self.is_ready(condition) {
            return Some(RuleStep::Test { condition: condition.clone(), guard });
        }

        let (Head::Equal(sort), [left, right]) = (&condition.head, &condition.arguments[..]) else {
            return None;
        };
        let (subject, unknown_side) =
            if self.is_ready(left) { (left, right) } else { (right, left) };
        if !self.is_ready(subject) || !self.can_match(unknown_side) {
            return None;
        }

        let pattern = match self.invertible(unknown_side) {
            Some(Invertible { unknown, known, subtracted }) => RulePattern::Offset {
                offset: known.clone(),
                subtracted,
                least: self.least(unknown_side.sort),
                inner: Box::new(self.pattern(unknown, unknown_side.sort, Some(guard))),
            },
            None => self.pattern(unknown_side, *sort, Some(guard)),
        };
        Some(RuleStep::Match { subject: subject.clone(), pattern, guard })
    }

    /// Makes a step of each pending condition that can be one now.
    fn schedule_ready_conditions(&mut self) {
        let mut index = 0;
        while index < self.pending.len() {
            let (condition, guard) = self.pending.remove(index);
            let Some(step) = self.step_for(&condition, guard) else {
                self.pending.insert(index, (condition, guard));
                index += 1;
                continue;
            };
            // A match binds variables, which an earlier condition may be waiting for.
            if matches!(step, RuleStep::Match { .. }) {
                index = 0;
            }
            self.steps.push(step);
        }
    }

    /// Adds a step that chooses the variables of these terms that are still unbound, if any are.
    fn choose<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) {
        let mut chosen = Vec::new();
        for term in terms.into_iter().flat_map(Term::subterms) {
            if let Head::Variable(variable) = term.head
                && !self.bound[variable]
            {
                self.bound[variable] = true;
                chosen.push((variable, term.sort));
            }
        }
        if !chosen.is_empty() {
            self.steps.push(RuleStep::Choose(chosen));
        }
    }

    /// Adds the step for a call of the synchronisation.
    fn call(&mut self, request: &Request) {
        let method = &self.spec.methods[request.method];
        let guard = request.span;
        let creates = method.kind == MethodKind::Creation;
        if !creates {
            self.choose([&request.receiver]);
        }
        // This is settled before any pattern is made, since what an output binds is not known until
        // the call returns.
        let are_inputs: Vec<bool> =
            request.arguments.iter().map(|argument| self.is_ready(argument)).collect();

        let receiver = if creates {
            RuleArgument::Output(self.pattern(
                &request.receiver,
                request.receiver.sort,
                Some(guard),
            ))
        } else {
            RuleArgument::Input(request.receiver.clone())
        };
        let mut arguments = Vec::with_capacity(request.arguments.len());
        for (index, (term, &sort)) in request.arguments.iter().zip(&method.parameters).enumerate() {
            arguments.push(if are_inputs[index] {
                RuleArgument::Input(term.clone())
            } else {
                RuleArgument::Output(self.pattern(term, sort, Some(guard)))
            });
        }
        self.steps.push(RuleStep::Call(RuleCall {
            receiver,
            method: request.method,
            arguments,
            guard,
        }));
    }

    /// Schedules the conditions that are left, and sees to it that the `needed` terms can be
    /// evaluated after the last step.
    fn finish(mut self, needed: Vec<&Term>, patterns: Vec<RulePattern>) -> Rule {
        self.schedule_ready_conditions();

        let waiting: Vec<Term> =
            self.pending.iter().map(|(condition, _)| condition.clone()).collect();
        self.choose(waiting.iter().chain(needed));
        self.schedule_ready_conditions();

        Rule { slots: self.bound.len(), patterns, steps: self.steps }
    }
}
