//! The test of a data type: a ground instance of an axiom, or a term with its normal form.

use pertinent_spec::{ClassId, FunctionId, Head, Primitive, SortId, Spec, Term, Value, deep};
use pertinent_syntax::Span;

use crate::equality::Sameness;
use crate::{Concrete, Domain, Engine, Model, Run, Stop};

/// Steps for the value of a ground term of a test.
const STEPS: u64 = 200_000;

#[derive(Clone, Debug)]
pub struct Instance {
    /// The data type that it tests.
    pub class: ClassId,
    /// Where the axiom or the stored equation is written. With none, the claim is that the first value has a normal form.
    pub origin: Option<Span>,
    /// The premises that the axioms make true.
    pub conditions: Vec<Term>,
    /// Those that the axioms leave open, so that the program must settle them.
    pub premises: Vec<Term>,
    /// A boolean term.
    pub claim: Term,
    /// A ground term for each variable, with its name.
    pub values: Vec<(String, Term)>,
    /// For an equation of a sort that the program implements: observations of [`Instance::HOLE`], in each of which
    /// the two sides must agree.
    pub contexts: Vec<Term>,
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        self.class == other.class && self.ground(&self.claim).same(&other.ground(&other.claim))
    }
}

impl Eq for Instance {}

pub fn constant(sort: SortId, value: Value) -> Term {
    Term::leaf(Head::Constant(value), sort, Span::default())
}

pub fn application(spec: &Spec, function: FunctionId, arguments: Vec<Term>) -> Term {
    let own = &spec.functions[function];
    Term { head: Head::Apply(function), arguments, sort: own.result, span: own.span }
}

pub fn equation(spec: &Spec, left: Term, right: Term) -> Term {
    Term {
        head: Head::Equal(left.sort),
        sort: spec.boolean,
        span: left.span,
        arguments: vec![left, right],
    }
}

/// A value as a term in which each generator of an implemented sort is applied, since the program must build those.
pub fn term_of(spec: &Spec, sort: SortId, value: &Value) -> Term {
    match value.as_construction().filter(|_| spec.class_for(sort).is_some()) {
        Some((generator, parts)) => {
            let parts = spec.functions[generator].arguments.iter().zip(parts);
            application(
                spec,
                generator,
                parts.map(|(&sort, part)| deep(|| term_of(spec, sort, part))).collect(),
            )
        }
        None => constant(sort, value.clone()),
    }
}

/// A ground term with the value of each part such as `length ([])`, whose text does not say which sort it is about.
fn unambiguous(spec: &Spec, mut term: Term) -> Term {
    term.arguments =
        term.arguments.into_iter().map(|part| deep(|| unambiguous(spec, part))).collect();
    let is_constant = |part: &Term| matches!(part.head, Head::Constant(_));
    let is_bare = |part: &Term| {
        let is_generic =
            |sort: SortId| spec.sorts[sort].role.is_some() && !spec.sorts[sort].is_numeric();
        part.sort != spec.boolean
            && is_generic(part.sort)
            && !spec.show_term(part).contains(char::is_numeric)
    };
    let is_due = term.function().is_none_or(|function| spec.method_for(function).is_none())
        && term.arguments.iter().all(is_constant)
        && term.arguments.iter().any(is_bare);
    let value =
        is_due.then(|| Model::new(spec, Default::default()).value_of(&term).ok()?).flatten();
    value.map(|value| constant(term.sort, value)).unwrap_or(term)
}

impl Instance {
    /// One that the axioms leave open is taken to be true.
    pub fn is_true(&self, model: &crate::Model) -> bool {
        model.truth_of(&self.claim).unwrap_or(true)
            || self.premises.iter().any(|own| model.truth_of(own) == Some(false))
    }

    /// The variable of a context.
    pub const HOLE: usize = 0;

    pub fn ground(&self, term: &Term) -> Term {
        term.substituted(&|variable| Some(self.values.get(variable)?.1.clone()))
    }

    /// The two sides, if the claim is an equation.
    pub fn sides(&self) -> Option<[Term; 2]> {
        match (&self.claim.head, &self.claim.arguments[..]) {
            (Head::Equal(_), [left, right]) => Some([self.ground(left), self.ground(right)]),
            _ => None,
        }
    }

    /// The ground claims that the program can be asked: this one, or one for each context.
    pub fn observations(&self, spec: &Spec) -> Vec<Term> {
        match self.sides().filter(|[left, _]| spec.class_for(left.sort).is_some()) {
            Some(sides) => {
                let within = |context: &Term| {
                    sides.each_ref().map(|side| context.substituted(&|_| Some(side.clone())))
                };
                self.contexts
                    .iter()
                    .map(within)
                    .map(|[left, right]| equation(spec, left, right))
                    .collect()
            }
            None => vec![self.ground(&self.claim)],
        }
    }

    /// The operations that a run of it has the program perform, one for each call.
    pub fn operations(&self, spec: &Spec) -> Vec<FunctionId> {
        let terms: Vec<Term> = self
            .premises
            .iter()
            .map(|premise| self.ground(premise))
            .chain(self.observations(spec))
            .collect();
        let functions = terms.iter().flat_map(Term::subterms).filter_map(Term::function);
        functions.filter(|&function| spec.method_for(function).is_some()).collect()
    }

    /// As a suite has it.
    pub fn text(&self, spec: &Spec) -> String {
        let shown = |term: &Term| spec.show_term(&unambiguous(spec, self.ground(term)));
        let (premises, claim): (Vec<String>, _) =
            (self.premises.iter().map(shown).collect(), shown(&self.claim));
        if premises.is_empty() { claim } else { format!("{} => {claim}", premises.join(" & ")) }
    }
}

impl<D: Domain> Engine<'_, D> {
    /// The first of so many equations of a function that applies to some values.
    pub fn first_equation(
        &mut self,
        function: FunctionId,
        arguments: &[D::Value],
        count: usize,
    ) -> Run<Option<usize>> {
        'equations: for (at, equation) in
            self.spec.functions[function].equations.iter().enumerate().take(count)
        {
            let mut bindings = vec![None; equation.rule.slots];
            for (pattern, argument) in equation.rule.patterns.iter().zip(arguments) {
                if !self.matches(pattern, argument, &mut bindings, Sameness::Identity)? {
                    continue 'equations;
                }
            }
            for step in &equation.rule.steps {
                if !self.check(step, &mut bindings)? {
                    continue 'equations;
                }
            }
            return Ok(Some(at));
        }
        Ok(None)
    }
}

impl<'m> Model<'m> {
    /// The value of a ground term, `None` if the axioms give it none, or the limit that it has passed.
    pub fn value_of(&'m self, term: &Term) -> Run<Option<Value>> {
        match Engine::new(self, Concrete, STEPS).evaluate(term, &[]) {
            Err(stop) if matches!(*stop, Stop::Stuck { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Does a ground term come to a case that the axioms leave out? A program may do anything there. With `is_claimed`,
    /// an axiom speaks of the term, and so of each partial operation in it that nothing else says is undefined.
    pub fn is_unspecified(&'m self, term: &Term, is_claimed: bool) -> bool {
        let has_value = |term: &Term| matches!(self.value_of(term), Ok(Some(_)));
        let is_gap = |part: &Term| {
            let Some((id, function)) = part.function().map(|id| (id, &self.spec.functions[id]))
            else {
                return false;
            };
            let is_defined = || {
                self.truth_of(&self.spec.definedness(part).filter(|_| self.spec.has_domain(id))?)
            };
            let lacks_equation =
                || !function.equations.is_empty() && part.arguments.iter().all(has_value);
            (function.partial || !function.equations.is_empty())
                && !has_value(part)
                && match function.partial {
                    true => is_defined()
                        .map_or_else(|| !is_claimed || lacks_equation(), |is_defined| !is_defined),
                    false => lacks_equation(),
                }
        };
        !has_value(term) && term.subterms().any(is_gap)
    }

    /// The truth of a ground boolean term, if the axioms settle it.
    pub fn truth_of(&'m self, term: &Term) -> Option<bool> {
        self.value_of(term).ok()?.map(|value| value == self.spec.truth(true))
    }
}

/// The term that a claim says has no value, if it says so.
pub fn undefined_in<'t>(spec: &Spec, claim: &'t Term) -> Option<&'t Term> {
    let inner =
        claim.arguments.first().filter(|_| claim.primitive(spec) == Some(Primitive::Not))?;
    (inner.head == Head::Defined).then(|| &inner.arguments[0])
}
